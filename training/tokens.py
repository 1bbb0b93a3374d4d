"""Token ids from the Go code, so that extraction and tokenizing exist once."""

import json
import subprocess
from collections.abc import Iterable

import numpy as np
from files import MODEL_DIR, ROOT
from numpy.typing import NDArray

Ids = NDArray[np.uint16]


def tokenize(records: Iterable[tuple[str, str]]) -> list[Ids]:
    """Takes (text, format) pairs."""
    lines = "".join(json.dumps({"text": text, "format": form}) + "\n" for text, form in records)
    command = ["go", "run", "./training/tokenids", str(MODEL_DIR / "vocabulary.weights")]
    output = subprocess.check_output(command, input=lines.encode(), cwd=ROOT)
    result, at = [], 0
    while at < len(output):
        count = int.from_bytes(output[at : at + 4], "little")
        result.append(np.frombuffer(output, "<u2", count, at + 4))
        at += 4 + 2 * count
    return result


def shared_prefix(a: Ids, b: Ids) -> int:
    length = min(len(a), len(b))
    differing = np.flatnonzero(a[:length] != b[:length])
    return int(differing[0]) if len(differing) else length
