"""Transformer decoders of any size, with random weights, written as PyTorch's TorchScript exporter writes them."""

from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

HEADS = 8
MLP_FACTOR = 4


@dataclass(frozen=True)
class DecoderSize:
    """A layer has 50 nodes, and 12 × width² weights of 4 bytes."""

    layers: int
    width: int = 16
    has_scopes: bool = True
    has_data_file: bool = False


DECODERS = {
    "1k": DecoderSize(20),
    "10k": DecoderSize(200),
    "100k": DecoderSize(2000),
    "100k-flat": DecoderSize(2000, has_scopes=False),
    "1g": DecoderSize(20, 1024),
    "6g": DecoderSize(30, 2048, has_data_file=True),
    "6g-tiny": DecoderSize(30, has_data_file=True),
}


class DecoderWriter:
    """With a data file, each weight goes there at once, so that only one is in memory."""

    def __init__(self, size: DecoderSize, data_file: BinaryIO | None) -> None:
        self.size = size
        self.data_file = data_file
        self.scope = ""
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(0)

    def add(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        prefix = f"/{self.scope}/" if self.size.has_scopes else ""
        name = f"{prefix}{op_type}_{len(self.nodes)}"
        output = f"{name}_output_0"
        self.nodes.append(helper.make_node(op_type, inputs, [output], name, **attributes))
        return output

    def integers(self, *numbers: int) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(numbers, np.int64)))

    def real(self, number: float) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(number, np.float32)))

    def weight(self, array: np.typing.NDArray[np.float32]) -> str:
        tensor = numpy_helper.from_array(array, f"weight_{len(self.weights)}")
        if self.data_file:
            location = Path(self.data_file.name).name
            onnx.external_data_helper.set_external_data(tensor, location, self.data_file.tell(), array.nbytes)
            self.data_file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        self.weights.append(tensor)
        return tensor.name

    def linear(self, x: str, inputs: int, outputs: int) -> str:
        matrix = self.random.standard_normal((inputs, outputs), np.float32) / np.float32(inputs**0.5)
        return self.add("MatMul", x, self.weight(matrix))

    def rms_norm(self, x: str) -> str:
        mean_square = self.add("ReduceMean", self.add("Pow", x, self.real(2)), axes=[-1])
        root = self.add("Sqrt", self.add("Add", mean_square, self.real(1e-6)))
        return self.add("Mul", self.add("Div", x, root), self.weight(np.ones(self.size.width, np.float32)))

    def attention(self, x: str, mask: str) -> str:
        width = self.size.width
        head_size = width // HEADS
        shape = self.add("Shape", x)
        batch_and_sequence = self.add("Slice", shape, self.integers(0), self.integers(2))
        shape_by_head = self.add("Concat", batch_and_sequence, self.integers(HEADS, head_size), axis=0)

        def project() -> str:
            by_head = self.add("Reshape", self.linear(x, width, width), shape_by_head)
            return self.add("Transpose", by_head, perm=[0, 2, 1, 3])

        query = project()
        key = self.add("Concat", "past_key", project(), axis=2)
        value = self.add("Concat", "past_value", project(), axis=2)
        scores = self.add("MatMul", query, self.add("Transpose", key, perm=[0, 1, 3, 2]))
        scores = self.add("Add", self.add("Mul", scores, self.real(head_size**-0.5)), mask)
        mixed = self.add("MatMul", self.add("Softmax", scores, axis=-1), value)
        merged = self.add("Reshape", self.add("Transpose", mixed, perm=[0, 2, 1, 3]), shape)
        return self.linear(merged, width, width)

    def mlp(self, x: str) -> str:
        width = self.size.width
        inner = self.linear(x, width, MLP_FACTOR * width)
        inner = self.add("Add", inner, self.weight(np.zeros(MLP_FACTOR * width, np.float32)))
        return self.linear(self.add("Mul", inner, self.add("Sigmoid", inner)), MLP_FACTOR * width, width)

    def layer(self, number: int, x: str, mask: str) -> str:
        for name, block in (("attention", lambda normal: self.attention(normal, mask)), ("mlp", self.mlp)):
            self.scope = f"layers.{number}/{name}_norm"
            normal = self.rms_norm(x)
            self.scope = f"layers.{number}/{name}"
            change = block(normal)
            self.scope = f"layers.{number}"
            x = self.add("Add", x, change)
        return x

    def model(self) -> onnx.ModelProto:
        self.scope = "mask"
        hidden = self.add("Sub", self.real(1), self.add("Unsqueeze", "mask", self.integers(1, 2)))
        additive_mask = self.add("Mul", hidden, self.real(-1e4))
        x = "x"
        for number in range(self.size.layers):
            x = self.layer(number, x, additive_mask)

        def declared(name: str, *shape: int | str) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        width = self.size.width
        cache = [declared(name, "batch", HEADS, "past", width // HEADS) for name in ("past_key", "past_value")]
        inputs = [declared("x", "batch", "seq", width), declared("mask", "batch", "past + seq"), *cache]
        graph = helper.make_graph(self.nodes, "decoder", inputs, [declared(x, "batch", "seq", width)], self.weights)
        return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def write_decoder(size: DecoderSize, path: Path) -> None:
    with path.with_name(path.name + ".data").open("wb") if size.has_data_file else nullcontext() as data_file:
        model = DecoderWriter(size, data_file).model()
    path.write_bytes(model.SerializeToString())
