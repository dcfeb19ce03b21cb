"""Run one shape inference tool, in the Python that has it: shape_worker.py TOOL MODEL RESULT.json"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import onnx

T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def libonnx(model: onnx.ModelProto) -> tuple[float, onnx.ModelProto]:
    return timed(lambda: onnx.shape_inference.infer_shapes(model, data_prop=True))


def symbolic_shape_infer(model: onnx.ModelProto, auto_merge: bool = False) -> tuple[float, onnx.ModelProto]:
    from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

    seconds, inferred = timed(lambda: SymbolicShapeInference.infer_shapes(model, auto_merge=auto_merge))
    if inferred is None:
        sys.exit("it does not support the model's opset")
    return seconds, inferred


def onnx_shape_inference(model: onnx.ModelProto) -> tuple[float, onnx.ModelProto]:
    import onnx_ir
    from onnx_shape_inference import infer_symbolic_shapes, registry

    registry.collect()  # Imports the rules, which the first inference would otherwise do on the clock.
    converted = onnx_ir.from_proto(model)
    seconds, inferred = timed(lambda: infer_symbolic_shapes(converted))
    return seconds, onnx_ir.to_proto(inferred)


TOOLS: dict[str, Callable[[onnx.ModelProto], tuple[float, onnx.ModelProto]]] = {
    "libonnx": libonnx,
    "symbolic_shape_infer": symbolic_shape_infer,
    "symbolic_shape_infer --auto_merge": lambda model: symbolic_shape_infer(model, auto_merge=True),
    "onnx-shape-inference": onnx_shape_inference,
}


def clear_declared_shapes(graph: onnx.GraphProto) -> None:
    """Leaves only the shapes of the inputs, here and in the subgraphs."""
    graph.ClearField("value_info")
    for output in graph.output:
        if output.type.HasField("tensor_type"):
            output.type.tensor_type.ClearField("shape")
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                clear_declared_shapes(attribute.g)


def shape_of(value: onnx.ValueInfoProto) -> list[int | str | None] | None:
    if not value.type.tensor_type.HasField("shape"):
        return None
    return [d.dim_value if d.HasField("dim_value") else d.dim_param or None for d in value.type.tensor_type.shape.dim]


def main() -> None:
    tool, path, result = sys.argv[1:]
    model = onnx.load(path)
    clear_declared_shapes(model.graph)
    for function in model.functions:
        function.ClearField("value_info")
    input_names = sorted({d for value in model.graph.input for d in shape_of(value) or [] if isinstance(d, str)})
    outputs = [name for node in model.graph.node for name in node.output if name]

    seconds, inferred = TOOLS[tool](model)

    found = {value.name: shape for value in [*inferred.graph.value_info, *inferred.graph.output] if (shape := shape_of(value)) is not None}
    Path(result).write_text(json.dumps({"seconds": seconds, "input_names": input_names, "shapes": {name: found.get(name) for name in outputs}}))


if __name__ == "__main__":
    main()
