"""Answers corpus records with StackOne Defender: JSON Lines in, JSON Lines out."""

import json
import sys
import time
from functools import partial
from typing import Any

import onnxruntime
from stackone_defender import create_prompt_defense


def use_one_thread() -> None:
    """ONNX Runtime sizes and pins its pool by the machine, whatever core we were given."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession = partial(onnxruntime.InferenceSession, sess_options=options)


def tool_result(record: dict[str, Any]) -> Any:
    if record.get("format") == "json":
        try:
            return json.loads(record["text"])
        except ValueError:
            pass
    return record["text"]


def main() -> None:
    use_one_thread()
    defense = create_prompt_defense(block_high_risk=True, require_tier2=True)
    defense.warmup_tier2()
    for line in sys.stdin.buffer:
        record = json.loads(line)
        value = tool_result(record)
        start = time.perf_counter()
        result = defense.defend_tool_result(value, "tool")
        seconds = time.perf_counter() - start
        answer = {
            "id": record["id"],
            "flagged": not result.allowed,
            "score": result.tier2_score or 0.0,
            "seconds": seconds,
        }
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
