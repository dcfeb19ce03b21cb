"""ResNet-50 and BERT-base at their full size, with random weights."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Network:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(0)

    def constant(self, array: Any) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape: int, inputs: int = 100) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) / np.float32(inputs**0.5))

    def op(self, op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def model(self, source: onnx.ValueInfoProto, result: str) -> onnx.ModelProto:
        graph = helper.make_graph(self.nodes, "network", [source], [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)], self.weights)
        return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])


def resnet50() -> onnx.ModelProto:
    net = Network()

    def conv(x: str, inputs: int, outputs: int, side: int, stride: int = 1) -> str:
        filters = net.weight(outputs, inputs, side, side, inputs=inputs * side * side)
        return net.op("Conv", x, filters, net.weight(outputs), strides=[stride] * 2, pads=[side // 2] * 4)

    x = net.op("MaxPool", net.op("Relu", conv("image", 3, 64, 7, 2)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    channels = 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for block in range(blocks):
            stride = 2 if block == 0 and width > 64 else 1
            inner = net.op("Relu", conv(net.op("Relu", conv(x, channels, width, 1)), width, width, 3, stride))
            x = net.op("Relu", net.op("Add", conv(inner, width, 4 * width, 1), conv(x, channels, 4 * width, 1, stride) if block == 0 else x))
            channels = 4 * width
    scores = net.op("Gemm", net.op("Flatten", net.op("GlobalAveragePool", x)), net.weight(1000, 2048, inputs=2048), net.weight(1000), transB=1)
    return net.model(helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, 224, 224]), scores)


def bert_base() -> onnx.ModelProto:
    net, tokens, width, heads = Network(), 128, 768, 12

    def dense(x: str, inputs: int, outputs: int) -> str:
        return net.op("Add", net.op("MatMul", x, net.weight(inputs, outputs, inputs=inputs)), net.weight(outputs))

    def norm(x: str, other: str) -> str:
        return net.op("LayerNormalization", net.op("Add", x, other), net.constant(np.ones(width, np.float32)), net.weight(width))

    def by_head(x: str, order: list[int]) -> str:
        return net.op("Transpose", net.op("Reshape", dense(x, width, width), net.constant([1, tokens, heads, -1])), perm=order)

    x = norm(net.op("Gather", net.weight(30522, width), "ids"), net.weight(1, tokens, width))
    for _ in range(12):
        scores = net.op("Mul", net.op("MatMul", by_head(x, [0, 2, 1, 3]), by_head(x, [0, 2, 3, 1])), net.constant(np.float32(0.125)))
        mixed = net.op("Transpose", net.op("MatMul", net.op("Softmax", scores), by_head(x, [0, 2, 1, 3])), perm=[0, 2, 1, 3])
        x = norm(dense(net.op("Reshape", mixed, net.constant([1, tokens, width])), width, width), x)
        x = norm(dense(net.op("Gelu", dense(x, width, 4 * width)), 4 * width, width), x)
    return net.model(helper.make_tensor_value_info("ids", TensorProto.INT64, [1, tokens]), x)
