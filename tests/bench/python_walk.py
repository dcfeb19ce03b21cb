"""Time a walk through all nodes and their shapes, beside onnx-ir's load and inference. Exits 1 if Graft is slower.

Usage: python_walk.py MODEL, in a Python that has onnx-graft and onnx-ir
"""

import statistics
import sys
import time

import onnx_ir
from onnx_ir.passes.common import ShapeInferencePass

import onnx_graft

ROUNDS = 7


def seconds_of_graft(path: str) -> float:
    """With the start of its process."""
    start = time.perf_counter()
    with onnx_graft.open(path) as model:
        shapes = [value.shape for node in model.nodes for value in node.outputs if value]
        seconds = time.perf_counter() - start
    if not any(shapes):
        sys.exit(f"No value of {path} has a shape.")
    return seconds


def seconds_of_onnx_ir(path: str) -> float:
    start = time.perf_counter()
    ShapeInferencePass()(onnx_ir.load(path))
    return time.perf_counter() - start


if __name__ == "__main__":
    rounds = [(seconds_of_graft(sys.argv[1]), seconds_of_onnx_ir(sys.argv[1])) for _ in range(ROUNDS)]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"Graft {ours:.2f} s, onnx-ir {onnx_ir.__version__} {theirs:.2f} s")
    sys.exit(ours > theirs)
