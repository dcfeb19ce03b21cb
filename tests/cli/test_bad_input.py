import os
import random

import onnx
import pytest
from onnx import TensorProto, helper

from support import floats, write_model

GOOD = "g (float[1, 32] x) => (float[1, 32] y) { [layer] y = MatMul (x, w) }"
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 1234\n"


@pytest.fixture
def good(tmp_path):
    return write_model(tmp_path, GOOD, w=floats(32, 32))


def every_subcommand(model, folder):
    return [("info", model), ("check", model), ("shapes", model), ("run", model),
            ("edit", model, "-o", folder / "out.onnx"), ("render", model, "-o", folder / "out.svg")]


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[: len(data) // 2], "is truncated"),
        (lambda data: data[:2], "truncated"),
        (lambda data: b"Just some text.\n", "not an ONNX model"),
        (lambda data: b"PK\x03\x04" + data, "zip archive"),
        (lambda data: onnx.numpy_helper.from_array(floats(3), "t").SerializeToString(), "not an ONNX model"),
        (lambda data: LFS, "git lfs pull"),
        (lambda data: LFS.replace(b"\n", b"\r\n"), "git lfs pull"),
        (lambda data: b"\x08\x08\x3a\xff\xff\xff\xff\xff\xff\xff\xff\x7f", "is truncated"),
    ],
)
def test_a_file_that_is_no_model_is_refused_by_cause(graft, good, tmp_path, spoil, cause):
    good.write_bytes(spoil(good.read_bytes()))
    for arguments in every_subcommand(good, tmp_path):
        message = graft.refuses(*arguments)
        assert cause in message and "model.onnx" in message


def test_what_is_not_a_file_is_refused_at_once(graft, tmp_path):
    os.mkfifo(tmp_path / "pipe.onnx")
    assert "not a regular file" in graft.refuses("info", tmp_path / "pipe.onnx")
    assert "a folder" in graft.refuses("info", tmp_path)
    assert "No such file" in graft.refuses("info", tmp_path / "none.onnx")


@pytest.mark.parametrize(
    "location, offset, cause",
    [
        ("none.bin", "0", "is missing"),
        ("short.bin", "0", "too short"),
        ("whole.bin", "18446744073709551615", "too short"),
        ("whole.bin", "-4", "not a size"),
        ("../outside.bin", "0", "leaves the model's folder"),
        ("sub/../../outside.bin", "0", "leaves the model's folder"),
        ("{outside}", "0", "leaves the model's folder"),
        ("link.bin", "0", "leaves the model's folder"),
    ],
)
def test_a_model_with_unreachable_weights_opens_and_says_why(graft, tmp_path, location, offset, cause):
    folder = tmp_path / "models"
    folder.mkdir()
    for path, size in ((folder / "short.bin", 100), (folder / "whole.bin", 4096), (tmp_path / "outside.bin", 4096)):
        path.write_bytes(bytes(size))
    (folder / "link.bin").symlink_to(tmp_path / "outside.bin")
    path = write_model(folder, GOOD)
    model = onnx.load(path)
    weight = model.graph.initializer.add(name="w", dims=[32, 32], data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    weight.external_data.add(key="location", value=location.format(outside=tmp_path / "outside.bin"))
    weight.external_data.add(key="offset", value=offset)
    path.write_bytes(model.SerializeToString())

    assert cause in graft("info", path).stderr
    assert graft.shapes(path)["y"] == [1, 32]
    (problem,) = graft.json("check", path, code=1)["problems"]
    assert (problem["node"], cause in problem["message"]) == ("layer", True)
    assert cause in graft.refuses("run", path)


@pytest.mark.parametrize(
    "nodes, severity, node, cause",
    [
        ("[b] y = Relu (t)\n [a] t = Neg (x)", "warning", "b", "not sorted"),
        ("[a] y = Add (x, ghost)", "error", "a", '"ghost" is dangling'),
        ("[a] t = Add (x, y)\n [b] y = Relu (t)", "error", "a", "cycle"),
        ("[a] y = Add (x, y)", "error", "a", "cycle"),
        ("[a] y = Frobnicate (x)", "error", "a", "unknown op"),
        ("[a] y = local.Frobnicate (x)", "warning", "a", "unknown op"),
        ("[a] y = other.Frobnicate (x)", "error", "a", "not among the imported"),
        ("[a] y = Relu (x)\n [b] y = Neg (x)", "error", "b", "more than once"),
        ("[a] t = Relu (x)\n [a] y = Neg (t)", "warning", "a", "also called"),
        ("[a] y = Add (x)", "error", "a", "input B is not connected"),
        ("[a] y = Cast (x)", "error", "a", 'attribute "to"'),
        ("[a] t = Shape (x)\n [b] y = Add (x, t)", "error", "b", "A is float32 and B is int64"),
    ],
)
def test_a_broken_model_opens_with_its_problem_marked(graft, tmp_path, nodes, severity, node, cause):
    path = write_model(tmp_path, f"g (float[2] x) => (float[2] y) {{ {nodes} }}")
    problems = graft.json("check", path, code=1 if severity == "error" else 0)["problems"]
    assert any((p["severity"], p["node"]) == (severity, node) and cause in p["message"] for p in problems), problems
    graft("render", path, "-o", tmp_path / "graph.png")
    graft("edit", path, "-o", tmp_path / "copy.onnx")
    assert (tmp_path / "copy.onnx").read_bytes() == path.read_bytes()


def test_unsorted_and_cyclic_models_can_be_mended(graft, tmp_path):
    path = write_model(tmp_path, "g (float[2] x) => (float[2] y) { [b] y = Relu (t)\n [a] t = Add (x, y) }")
    assert "cycle" in graft.refuses("run", path)
    assert "cycle" in graft.refuses("edit", path, "-o", path, "-e", "sort")
    assert graft.json("check", graft.edit(path, "connect x a B", "sort"))["problems"] == []


def nested_ifs(depth):
    """As bytes, because protobuf refuses to build messages this deep."""

    def field(number, payload):
        length, size = b"", len(payload)
        while size > 127:
            length, size = length + bytes([size & 127 | 128]), size >> 7
        return bytes([number << 3 | 2]) + length + bytes([size]) + payload

    output = helper.make_graph([], "g", [], [helper.make_tensor_value_info("y", TensorProto.BOOL, [])]).SerializeToString()
    graph = leaf = field(1, helper.make_node("Identity", ["c"], ["y"]).SerializeToString()) + output
    for _ in range(depth):
        branches = (onnx.AttributeProto(name=name, type=5).SerializeToString() + field(6, body) for name, body in (("then_branch", graph), ("else_branch", leaf)))
        graph = field(1, helper.make_node("If", ["c"], ["y"]).SerializeToString() + b"".join(field(5, branch) for branch in branches)) + output
    graph += onnx.GraphProto(input=[helper.make_tensor_value_info("c", TensorProto.BOOL, [])]).SerializeToString()
    return onnx.ModelProto(ir_version=8, opset_import=[helper.make_opsetid("", 17)]).SerializeToString() + field(7, graph)


def test_bodies_nest_up_to_the_limit_and_no_further(graft, tmp_path):
    path = tmp_path / "deep.onnx"
    path.write_bytes(nested_ifs(64))
    assert graft.json("check", path, "--no-verdicts")["problems"] == []
    for depth in (65, 2000):
        path.write_bytes(nested_ifs(depth))
        assert "nested more than 64 deep" in graft.refuses("info", path)


def test_too_many_nodes_are_refused(graft, tmp_path):
    nodes = b"\x0a\x00" * 2_000_001
    (tmp_path / "many.onnx").write_bytes(b"\x08\x08\x3a" + bytes([len(nodes) >> shift & 127 | (128 if shift < 21 else 0) for shift in (0, 7, 14, 21)]) + nodes)
    assert "more than 2000000 nodes" in graft.refuses("info", tmp_path / "many.onnx")


def test_functions_that_double_at_each_level_or_recurse_end_quickly(graft, tmp_path):
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    levels = "".join(f"{header} F{i} (x) => (y) {{ t = local.F{i + 1} (x)\n y = local.F{i + 1} (t) }}\n" for i in range(50))
    main = "g (float[2] x) => (float[] y) { y = local.F0 (x) }\n"
    assert graft.shapes(write_model(tmp_path, f"{main}{levels}{header} F50 (x) => (y) {{ y = Relu (x) }}"))["t"] == [2]
    path = write_model(tmp_path, f"{main}{levels}{header} F50 (x) => (y) {{ y = local.F0 (x) }}")
    assert "calls itself" in graft("check", path, code=1).stdout


def test_damaged_bytes_never_crash(graft, tmp_path):
    path = write_model(tmp_path, "g (float[N, 4] x, bool c) => (float[N, 2] y) <int64[2] s = {-1, 2}> { r = Reshape (x, s)\n"
                       "y = If (c) <then_branch = a () => (float[] t) { t = Concat <axis = 0> (r, r) }, else_branch = b () => (float[] e) { e = Neg (r) }> }")
    clean, chance = path.read_bytes(), random.Random(1)
    codes = set()
    for _ in range(150):
        damaged = bytearray(clean)
        damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 2, 7, 0x7F, 0xFF, chance.randrange(256)])
        path.write_bytes(damaged)
        codes.add(graft.exit_code("check", path))
    assert codes == {0, 1, 2}
