"""`graft compare --reference`, on a small network with a planted fault."""

import json
import struct

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from support import floats, write_model

WEIGHTS = [floats(6, 6, seed=seed) for seed in range(3)]
SCALE = floats(6, seed=9)


def recording():
    """As hooks on a PyTorch model of three blocks would record it."""
    tensors = {"x": floats(2, 6, seed=7)}
    hidden = tensors["x"]
    for index, weight in enumerate(WEIGHTS):
        tensors[f"blocks.{index}.linear"] = hidden @ weight
        tensors[f"blocks.{index}.norm"] = tensors[f"blocks.{index}.linear"] * SCALE
        tensors[f"blocks.{index}.act"] = np.tanh(tensors[f"blocks.{index}.norm"])
        hidden = tensors[f"blocks.{index}"] = hidden + tensors[f"blocks.{index}.act"]
    return tensors


def write_export(folder, naming, fault=None, factors=(1, 1, 1)):
    """The exporter has folded each norm into the linear layer before it, and had a wrapper called "net"."""
    nodes, hidden = [], "x"
    for index in range(len(WEIGHTS)):
        act = "Softsign" if fault == f"blocks.{index}.act" else "Tanh"
        joining = "Sub" if fault == f"blocks.{index}" else "Add"
        steps = [("linear", "MatMul", [hidden, f"w{index}"]), ("act", act, [f"linear{index}"])]
        for module, op, inputs in [*steps, ("", joining, [hidden, f"act{index}"])]:
            node = helper.make_node(op, inputs, [f"{module or 'sum'}{index}"])
            if naming == "torchscript":
                node.name = "/".join(["", "net", "blocks", f"blocks.{index}", *filter(None, [module]), op])
            elif naming == "dynamo" or (naming == "dynamo-fused" and module != "linear"):
                paths = ["", "net", f"net.blocks.{index}", *([f"net.blocks.{index}.{module}"] if module else []), "op"]
                node.metadata_props.add(key="namespace", value="/".join(f"{path}: a.Class" for path in paths))
            nodes.append(node)
        hidden = f"sum{index}"
    weights = [
        numpy_helper.from_array(WEIGHTS[index] * SCALE * factor, f"w{index}") for index, factor in enumerate(factors)
    ]
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", 6])] for name in ("x", hidden)]
    graph = helper.make_graph(nodes, "g", *ports, weights)
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 18)]), folder / "model.onnx"
    )
    return folder / "model.onnx"


def write_safetensors(path, tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in sorted(tensors.items()):
        header[name] = {"dtype": "F32", "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


@pytest.mark.parametrize("naming", ["torchscript", "dynamo", "none"])
@pytest.mark.parametrize("file", ["modules.npz", "modules.safetensors"])
def test_the_first_module_that_parts_is_named(graft, tmp_path, naming, file):
    np.savez(tmp_path / "modules.npz", **recording())
    write_safetensors(tmp_path / "modules.safetensors", recording())
    sound = graft.json("compare", write_export(tmp_path, naming), "--reference", tmp_path / file)
    assert (sound["first_divergence"], len(sound["values"]), sound["unmatched"]) == (None, 9, 3)
    faulty = write_export(tmp_path, naming, "blocks.1.act")
    first = graft.json("compare", faulty, "--reference", tmp_path / file, code=1)["first_divergence"]
    assert (first["module"], first["value"]) == ("blocks.1.act", "act1")


@pytest.mark.parametrize("naming", ["torchscript", "dynamo", "none"])
def test_a_fault_that_leaves_no_likeness_is_found_too(graft, tmp_path, naming):
    np.savez(tmp_path / "modules.npz", **recording())
    faulty = write_export(tmp_path, naming, "blocks.2")
    assert 'the module "blocks.2"' in graft("compare", faulty, "--reference", tmp_path / "modules.npz", code=1).stdout


def test_an_error_that_passes_the_tolerance_later_is_traced_to_its_start(graft, tmp_path):
    text = """g (float[2, 6] x) => (float[2, 6] first, float[2, 6] second, float[2, 6] third) {
        first = Neg (x)
        second = Mul (first, almost_two)
        third = Pow (second, power) }"""
    model = write_model(tmp_path, text, almost_two=np.float32(2.001), power=np.float32(8))
    x = 1 + floats(2, 6) / 100
    np.savez(tmp_path / "modules.npz", x=x, first=-x, second=-2 * x, third=(2 * x) ** 8)
    result = graft.json("compare", model, "--reference", tmp_path / "modules.npz", code=1)
    assert result["first_divergence"]["module"] == "third"
    assert 'at the module "second" the SQNR falls to 66.0 dB' in result["warnings"][0]


@pytest.mark.parametrize("naming", ["torchscript", "dynamo", "dynamo-fused", "none"])
@pytest.mark.parametrize("factor", [1.05, -1, 0.1])
@pytest.mark.parametrize("block", range(3))
def test_a_fault_in_a_folded_layer_is_put_on_no_other(graft, tmp_path, naming, factor, block):
    np.savez(tmp_path / "modules.npz", **recording())
    faulty = write_export(tmp_path, naming, factors=[factor if index == block else 1 for index in range(3)])
    result = graft.json("compare", faulty, "--reference", tmp_path / "modules.npz", code=1)
    if result["first_divergence"]["value"] != f"linear{block}":
        assert naming in ("dynamo-fused", "none")
        assert f'from MatMul "@linear{block}" on' in result["warnings"][0]


def test_a_recording_that_cannot_serve_is_refused(graft, tmp_path):
    model = write_export(tmp_path, "none")
    np.savez(tmp_path / "no-input.npz", **{name: array for name, array in recording().items() if name != "x"})
    assert 'no tensor for the input "x"' in graft.refuses("compare", model, "--reference", tmp_path / "no-input.npz")
    cut = tmp_path / "cut.safetensors"
    write_safetensors(cut, recording())
    cut.write_bytes(cut.read_bytes()[:-4])
    assert "is cut off" in graft.refuses("compare", model, "--reference", cut)


def test_the_output_of_the_whole_model_is_held_against_the_output_of_the_export(graft, tmp_path):
    np.savez(tmp_path / "modules.npz", **recording(), output=recording()["blocks.2"])
    path = write_export(tmp_path, "torchscript")
    graft("compare", path, "--reference", tmp_path / "modules.npz")
    model = onnx.load(path)
    model.graph.node.append(helper.make_node("Neg", ["sum2"], ["negated"]))
    model.graph.output[0].name = "negated"
    onnx.save(model, path)
    assert (
        graft.json("compare", path, "--reference", tmp_path / "modules.npz", code=1)["first_divergence"]["module"]
        == "output"
    )
