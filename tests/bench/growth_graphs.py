"""Models of any size for the growth benchmark: one small unit, repeated in one of five layouts."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper, parser

LAYOUTS = ("long", "wide", "inputs", "bodies", "functions")
OPSET = 17
SAMPLE_SHAPE = (2, 2, 2)
ONE_BATCH = (1, *SAMPLE_SHAPE)


@dataclass(frozen=True, eq=False)
class Unit:
    """Nodes that make `y` from `x`, both of shape [batch, 2, 2, 2]. A node has the name of its output, with `_node`."""

    name: str
    text: str
    weights: dict[str, np.ndarray] = field(default_factory=dict)
    # Each input's batch has a name of its own.
    has_named_batch: bool = False
    # Makes the finished model untidy in some way.
    spoil: Callable[[onnx.ModelProto], None] | None = None


@dataclass(frozen=True)
class Place:
    """Where one copy of the unit is. In bodies and functions all copies have the same names, as in exports."""

    prefix: str
    graph: str | None


def places(layout: str, count: int) -> list[Place]:
    if layout == "bodies":
        return [Place("", f"if{k}/then_branch") for k in range(count)]
    if layout == "functions":
        return [Place("", f"local::F{k}") for k in range(count)]
    return [Place(f"block.{k}/", None) for k in range(count)]


def input_names(layout: str, count: int) -> list[str]:
    return [f"input{k}" for k in range(count if layout == "inputs" else 1)]


def output_names(layout: str, count: int) -> list[str]:
    if layout == "inputs":
        return [f"block.{k}/y" for k in range(count)]
    return ["output"]


def graphs_of(model: onnx.ModelProto) -> list[onnx.GraphProto | onnx.FunctionProto]:
    bodies = [attribute.g for node in model.graph.node for attribute in node.attribute if attribute.HasField("g")]
    return [model.graph, *bodies, *model.functions]


def reverse_nodes(model: onnx.ModelProto) -> None:
    for graph in graphs_of(model):
        graph.node.reverse()


def name_nodes_alike(model: onnx.ModelProto) -> None:
    for graph in graphs_of(model):
        for node in graph.node:
            node.name = "same"


def list_weights_as_inputs(model: onnx.ModelProto) -> None:
    for weight in model.graph.initializer:
        model.graph.input.append(helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims))


def declare_wrong_shapes(model: onnx.ModelProto) -> None:
    for info in model.graph.value_info:
        info.type.tensor_type.shape.dim[1].dim_value = 7


def floats(*shape: int) -> np.ndarray:
    return np.full(shape, 0.5, np.float32)


PLAIN_TEXT = "sum = Add(x, w) y = LeakyRelu <alpha = 0.1> (sum)"
PLAIN = Unit("plain", PLAIN_TEXT, {"w": floats(2, 2)})
NAMED_BATCH = Unit("named-batch", PLAIN_TEXT, PLAIN.weights, has_named_batch=True)
UNSORTED = Unit("unsorted", PLAIN_TEXT, PLAIN.weights, spoil=reverse_nodes)
SAME_NAMES = Unit("same-names", PLAIN_TEXT, PLAIN.weights, spoil=name_nodes_alike)
WEIGHT_INPUTS = Unit("weight-inputs", PLAIN_TEXT, PLAIN.weights, spoil=list_weights_as_inputs)
MISDECLARED = Unit("misdeclared", PLAIN_TEXT, PLAIN.weights, spoil=declare_wrong_shapes)
SPARE = Unit("spare", "dead = Add(x, w) y = Tanh(x)", {"w": floats(2, 2), "unused": floats(2)})
NO_OP = Unit("no-op", "bent = Tanh(x) y = Identity(bent)")
FOLDABLE = Unit("foldable", "negative = Neg(w) y = Add(x, negative)", PLAIN.weights)
DUPLICATES = Unit("duplicates", "a = Add(x, w) b = Add(x, twin) y = Mul(a, b)", {"w": floats(2), "twin": floats(2)})
TRANSPOSES = Unit("transposes", "a = Transpose <perm = [0, 2, 3, 1]> (x) y = Transpose <perm = [0, 2, 3, 1]> (a)")
RESHAPE = Unit("reshape", "a = Tanh(x) y = Reshape(a, shape)", {"shape": np.array(ONE_BATCH, np.int64)})
DEFINED_OP = Unit("defined-op", "y = HardSwish(x)")
OLD_FORM = Unit("old-form", "mean = ReduceMean <axes = [1]> (x) y = Sub(x, mean)")
KNOWN_IF = Unit(
    "known-if",
    "y = If(yes) <then_branch = a () => (float[1, 2, 2, 2] p) { inner = Tanh(x) p = Neg(inner) },"
    " else_branch = b () => (float[1, 2, 2, 2] q) { q = Abs(x) }>",
    {"yes": np.array(True)},
)
BATCHNORM = Unit(
    "batchnorm",
    "conv = Conv(x, w) y = BatchNormalization(conv, c, c, c, c)",
    {"w": floats(2, 2, 1, 1), "c": floats(2)},
)
QDQ = Unit(
    "qdq",
    "a = Add(x, scale) q = QuantizeLinear(a, scale) y = DequantizeLinear(q, scale)",
    {"scale": floats()},
)


def renamed(node: onnx.NodeProto, names: dict[str, str]) -> onnx.NodeProto:
    copy = onnx.NodeProto()
    copy.CopyFrom(node)
    for each in [copy, *(inner for attribute in copy.attribute for inner in attribute.g.node)]:
        each.input[:] = [names.get(name, name) for name in each.input]
        each.output[:] = [names.get(name, name) for name in each.output]
    return copy


class Builder:
    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.template = parser.parse_graph(f"unit (x) => (y) {{ {unit.text} }}").node
        self.main = onnx.GraphProto(name="growth")
        self.functions: list[onnx.FunctionProto] = []

    def declared(self, name: str, batch: int | str | None = 1) -> onnx.ValueInfoProto:
        if self.unit.has_named_batch and batch == 1:
            batch = None
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [batch, *SAMPLE_SHAPE])

    def nodes(self, prefix: str, source: str) -> list[onnx.NodeProto]:
        own = [*self.unit.weights, *(node.output[0] for node in self.template)]
        names = {name: prefix + name for name in own} | {"x": source}
        nodes = [renamed(node, names) for node in self.template]
        for node in nodes:
            node.name = node.output[0] + "_node"
        return nodes

    def weights(self, prefix: str) -> list[onnx.TensorProto]:
        return [numpy_helper.from_array(array, prefix + name) for name, array in self.unit.weights.items()]

    def add_flat(self, k: int, source: str) -> str:
        prefix = f"block.{k}/"
        self.main.node.extend(self.nodes(prefix, source))
        self.main.initializer.extend(self.weights(prefix))
        return prefix + "y"

    def add_body(self, k: int, source: str) -> str:
        taken = helper.make_graph(self.nodes("", source), "then", [], [self.declared("y")], self.weights(""))
        other = helper.make_graph([helper.make_node("Neg", [source], ["y"])], "else", [], [self.declared("y")])
        self.main.node.append(
            helper.make_node("If", ["flag"], [f"v{k}"], f"if{k}", then_branch=taken, else_branch=other)
        )
        return f"v{k}"

    def add_function(self, k: int, source: str) -> str:
        constants = [helper.make_node("Constant", [], [weight.name], value=weight) for weight in self.weights("")]
        opsets = [helper.make_opsetid("", OPSET)]
        self.functions.append(
            helper.make_function("local", f"F{k}", ["x"], ["y"], constants + self.nodes("", "x"), opsets)
        )
        self.main.node.append(helper.make_node(f"F{k}", [source], [f"v{k}"], f"call{k}", domain="local"))
        return f"v{k}"


def make_model(unit: Unit, layout: str, count: int) -> onnx.ModelProto:
    builder = Builder(unit)
    main = builder.main
    inputs = input_names(layout, count)
    main.input.extend(builder.declared(name, f"{name}_batch" if unit.has_named_batch else 1) for name in inputs)
    if layout == "bodies":
        main.input.append(helper.make_tensor_value_info("flag", TensorProto.BOOL, []))

    add = {"bodies": builder.add_body, "functions": builder.add_function}.get(layout, builder.add_flat)
    results: list[str] = []
    for k in range(count):
        is_chained = k > 0 and layout not in ("wide", "inputs")
        results.append(add(k, results[-1] if is_chained else inputs[k % len(inputs)]))

    if layout == "inputs":
        main.output.extend(map(builder.declared, results))
    else:
        main.value_info.extend(map(builder.declared, results))
        ends = results if layout == "wide" else results[-1:]
        main.node.append(helper.make_node("Sum", ends, ["output"], "end"))
        main.output.append(builder.declared("output"))

    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("local", 1)]
    model = helper.make_model(main, opset_imports=opsets, functions=builder.functions, ir_version=9)
    if unit.spoil:
        unit.spoil(model)
    return model
