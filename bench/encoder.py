"""Compares the encoder's tokens per second with ONNX Runtime's dynamic int8, on one thread.

Both run random weights in the shipped model's shape, in turns. Each figure is that of the call
that took the least CPU time. Needs Go and `pip install numpy onnx onnxruntime`.
"""

import logging
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

LAYERS, WIDTH, HEADS, INNER, TOKENS = 9, 384, 12, 1536, 66
ROUNDS, CALLS = 5, 60
ROOT = Path(__file__).resolve().parent.parent


class Bert:
    """The encoder's layers, with attention and GELU fused as ONNX Runtime's optimiser does."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(1)

    def weight(self, *shape: int, mean: float = 0) -> str:
        values = self.random.normal(mean, shape[0] ** -0.5, shape).astype(np.float32)
        self.weights.append(numpy_helper.from_array(values, f"weight{len(self.weights)}"))
        return self.weights[-1].name

    def node(self, operator: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, inputs, [output], output, domain=domain, **attributes)
        )
        return output

    def fused(self, operator: str, *inputs: str, **attributes: Any) -> str:
        return self.node(operator, *inputs, domain="com.microsoft", **attributes)

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        product = self.node("MatMul", x, self.weight(inputs, outputs))
        return self.node("Add", product, self.weight(outputs))

    def norm(self, x: str, residual: str) -> str:
        weights = self.weight(WIDTH, mean=1), self.weight(WIDTH)
        total = self.node("Add", x, residual)
        return self.node("LayerNormalization", total, *weights, epsilon=1e-12)

    def layer(self, x: str) -> str:
        qkv = self.weight(WIDTH, 3 * WIDTH), self.weight(3 * WIDTH)
        attended = self.fused("Attention", x, *qkv, num_heads=HEADS)
        x = self.norm(self.linear(attended, WIDTH, WIDTH), x)
        inner = self.fused("FastGelu", self.linear(x, WIDTH, INNER))
        return self.norm(self.linear(inner, INNER, WIDTH), x)

    def model(self) -> onnx.ModelProto:
        x = "hidden"
        for _ in range(LAYERS):
            x = self.layer(x)
        first, last = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, TOKENS, WIDTH])
            for name in ("hidden", x)
        )
        graph = helper.make_graph(self.nodes, "bert", [first], [last], self.weights)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=9)


def int8_sessions(path: Path) -> dict[str, onnxruntime.InferenceSession]:
    logging.disable(logging.WARNING)  # advice to run the optimiser, whose work is already done
    quantize_dynamic(
        Bert().model(),
        path,
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # That fusion's kernel is slower than the two that it replaces.
    unfused = ["SkipLayerNormFusion"]
    return {
        "default": onnxruntime.InferenceSession(path, options),
        "tuned": onnxruntime.InferenceSession(path, options, disabled_optimizers=unfused),
    }


def onnxruntime_rate(session: onnxruntime.InferenceSession) -> float:
    hidden = np.random.default_rng(2).normal(size=(1, TOKENS, WIDTH)).astype(np.float32)
    seconds = []
    for _ in range(CALLS):
        start = time.thread_time()
        session.run(None, {"hidden": hidden})
        seconds.append(time.thread_time() - start)
    return TOKENS / min(seconds)


def cordon_rate(binary: Path) -> tuple[float, str]:
    flags = ["-test.run=^$", f"-test.bench=Score/./{TOKENS}", f"-test.benchtime={CALLS}x"]
    output = subprocess.check_output([binary, *flags], text=True)
    [(kernel, rate)] = re.findall(r"Score/(\w+)/.*\s([\d.]+) tokens/s", output)
    return float(rate), kernel


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        binary = Path(folder, "encoder.test")
        subprocess.check_call(["go", "test", "-c", "-o", binary, "./internal/encoder"], cwd=ROOT)
        sessions = int8_sessions(Path(folder, "int8.onnx"))
        ours, theirs = 0.0, dict.fromkeys(sessions, 0.0)
        for _ in range(ROUNDS):
            rate, kernel = cordon_rate(binary)
            ours = max(ours, rate)
            for name, session in sessions.items():
                theirs[name] = max(theirs[name], onnxruntime_rate(session))
    print(f"Cordon, {kernel}: {ours:,.0f} tokens/s")
    for name, rate in theirs.items():
        print(
            f"ONNX Runtime {onnxruntime.__version__}, {name}: {rate:,.0f} tokens/s;"
            f" Cordon is {ours / rate:.2f} times as fast"
        )


if __name__ == "__main__":
    main()
