"""Opening and walking a model from Python, and its weights."""

import mmap
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import onnx
import pytest

import onnx_graft
from onnx_graft import Model
from support import Graft, floats, weights_of, write_model


def test_the_walk_gives_what_the_file_and_the_command_line_do(graft: Graft, shared: Path) -> None:
    path = shared / "llama-32-layers-kv-cache.onnx"
    shapes = graft.shapes(path)
    with onnx_graft.open(path) as model:
        for node, proto in zip(model.nodes, onnx.load(path).graph.node, strict=True):
            assert (node.name, node.op_type) == (proto.name, proto.op_type)
            assert [value.name if value else "" for value in node.inputs] == list(proto.input)
            assert list(node.output.shape) == shapes[node.output.name]
            assert node.output.producer == node
            assert all(node in value.users for value in node.inputs if value)


def test_bodies_functions_and_attributes_are_reached(model: Model) -> None:
    assert [value.name for value in model.inputs] == ["image", "probabilities"]
    assert (model.outputs[0].type, model.outputs[0].shape) == ("float32", ("batch", 10))
    assert model.nodes["stem/conv"].attributes == {"kernel_shape": [3, 3], "pads": [1, 1, 1, 1], "strides": [2, 2]}
    branch = model.nodes["@scores"].attributes["then_branch"]
    assert [node.op_type for node in branch.nodes] == ["Softmax"]
    assert {node.graph.path for node in model.values["logits"].users} == {branch.path, "head/choose/else_branch"}
    assert model.graphs["sample::Swish"].nodes["gate"] == model.nodes["gate"]


def test_a_wrong_name_gets_the_nearest(model: Model) -> None:
    with pytest.raises(KeyError, match='"logit".*Did you mean "logits"'):
        model.values["logit"]
    assert "stem/conv" in model.nodes
    assert "stem" not in model.nodes
    assert "logits" not in model.weights


def test_handles_follow_edits_and_undo(model: Model) -> None:
    relu = model.nodes["stem/relu"]
    features = relu.output
    model.set_attr("stem/conv", "strides", [1, 1])
    model.rename(features, "maps")
    assert (features.name, features.shape) == ("maps", ("batch", 16, 32, 32))
    model.remove(relu, bypass=True)
    assert [node.name for node in model.values["stem"].users] == ["block/conv1", "block/skip"]
    with pytest.raises(onnx_graft.NotFound, match="no longer in the model"):
        relu.op_type  # noqa: B018
    with pytest.raises(onnx_graft.Error, match="no node with the id"):
        model.remove(relu)
    while model.undo():
        pass
    assert (relu.op_type, features.name, features.shape) == ("Relu", "features", ("batch", 16, 16, 16))


def test_a_proto_goes_in_and_comes_out(sample: Path) -> None:
    proto = onnx.load(sample)
    with onnx_graft.open(proto) as model:
        assert model.to_proto() == proto
        model.rename("scores", "result")
        assert model.to_proto().graph.output[0].name == "result"
        assert model.path is None
        model.save(sample.with_name("named.onnx"))
        assert model.path == sample.with_name("named.onnx")
    assert proto == onnx.load(sample)


@pytest.mark.parametrize(
    ("source", "message"), [("absent.onnx", "absent.onnx"), (__file__, "ONNX"), (onnx.GraphProto(), "GraphProto")]
)
def test_what_is_no_model_is_refused_and_leaves_nothing(source: Any, message: str) -> None:
    with pytest.raises(onnx_graft.Error, match=message):
        onnx_graft.open(source)
    assert list(Path.home().glob(".cache/graft/runs/*")) == []


def test_weights_of_every_kind_are_read_and_written(tmp_path: Path) -> None:
    kinds = [np.float16, np.int64, np.bool_, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.int4]
    weights = {np.dtype(kind).name: np.array([[1, 0, -2]]).astype(kind) for kind in kinds}
    weights["texts"] = np.array(["a,b", "é", ""], dtype=object)
    path = write_model(tmp_path, "g (float x) => (float y) { y = Relu (x) }", **weights)
    with onnx_graft.open(path) as model:
        for name, array in weights.items():
            np.testing.assert_array_equal(model.weights[name], array, strict=True)
            model.weights[name] = array[..., ::-1]
        model.save(path)
    for name, array in weights_of(path).items():
        np.testing.assert_array_equal(array, weights[name][..., ::-1], strict=True)


def test_a_large_weight_is_mapped_and_leaves_no_file(tmp_path: Path) -> None:
    large = floats(300, 300)
    path = write_model(tmp_path, "g (float[300, 300] x) => (float[300, 300] y) { y = Add (x, w) }", w=large)
    with onnx_graft.open(path) as model:
        weight = model.weights["w"]
        np.testing.assert_array_equal(model.run({"x": large})["y"], 2 * large)
        assert [file.name for file in Path.home().glob(".cache/graft/runs/*/re*")] == []
        with pytest.raises(ValueError, match="read-only"):
            weight[0] = 0
        with pytest.raises(onnx_graft.Error, match=r'"w" has the shape \(300, 300\)'):
            model.weights["w"] = large[1:]
    owner = weight
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)
    np.testing.assert_array_equal(weight, large)


def test_a_model_and_a_graph_show_as_pictures(model: Model) -> None:
    assert ">Gemm<" in model._repr_svg_()
    assert ">Sigmoid<" in model.graphs["sample::Swish"].picture(expand=True).svg()
    model.picture(dark=True).save("graph.png")
    assert Path("graph.png").read_bytes().startswith(b"\x89PNG")


def test_a_block_shows_alone_and_can_be_cut_out(model: Model) -> None:
    model.inline()
    (block,) = (block for block in model.blocks.values() if block.name == "SiLU")
    assert [node.op_type for node in block.nodes] == ["Sigmoid", "Mul"]
    assert ">Sigmoid<" in block._repr_svg_()
    assert ">Gemm<" not in block._repr_svg_()
    model.extract(block)
    assert list(model.nodes) == block.nodes
