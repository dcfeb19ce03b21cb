import re
import shlex
import xml.etree.ElementTree as ElementTree

import onnx
import pytest

from support import ROOT, floats, write_model

MODEL = """g (float[batch, ?] x, int64 trips) => (float[] y, float[] rows) <int64[1] first = {0}, int64[1] rest = {-1}> {
    s = Shape (x)
    n = Gather (s, first)
    target = Concat <axis = 0> (n, rest)
    flat = Reshape (x, target)
    y = local.Project <axis = 0> (w)
    rows = Loop (trips, "") <body = each (int64 i, bool go) => (bool again, float[] row) { again = Identity (go)\n row = Relu (w) }>
}
<domain: "local", opset_import: ["" : 18]>
Project <axis, keep : int = 0> (p) => (q) { q = ArgMax <axis : int = @axis, keepdims : int = @keep> (p) }"""


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path, MODEL.replace("float[] y", "int64[] y"), w=floats(5, 7))


def test_shapes_go_through_shape_arithmetic_bodies_and_functions(graft, model):
    report = graft.json("shapes", model)
    values = {value["name"]: value for value in report["values"]}
    assert report["symbols"] == {"batch": {"input": "x", "axis": 0}, "x_1": {"input": "x", "axis": 1}}
    assert values["flat"]["shape"][0] == "batch"
    assert values["y"] == {"name": "y", "type": "int64", "shape": [7]}
    assert values["rows"]["shape"] == [None, 5, 7]
    assert values["row"] == {"name": "row", "type": "float32", "shape": [5, 7], "graph": "@rows/body"}
    assert values["p"]["graph"] == "local::Project"
    assert graft.shapes(model, "--dim", "batch=4", "--dim", "x_1=6")["flat"] == [4, 6]


def test_info_counts_what_is_in_the_model(graft, model):
    info = graft.json("info", model)
    assert (info["nodes"], info["parameters"], info["weight_bytes"], info["ir_version"]) == (9, 37, 156, 10)
    assert info["inputs"][0] == {"name": "x", "type": "float32", "shape": ["batch", None]}
    assert (info["opsets"], info["functions"], info["bodies"]) == ({"ai.onnx": 18, "local": 1}, ["local::Project"], ["@rows/body"])
    assert re.search(r"x +float32 batch×\?", graft("info", model).stdout)


@pytest.mark.parametrize("name, magic", [("graph.PNG", b"\x89PNG"), ("graph.pdf", b"%PDF"), ("graph.svg", b"<?xml")])
def test_render_writes_each_format(graft, model, tmp_path, name, magic):
    graft("render", model, "-o", tmp_path / name, "--expand")
    assert (tmp_path / name).read_bytes().startswith(magic)
    assert ".svg, .png or .pdf" in graft.refuses("render", model, "-o", tmp_path / "graph.gif")


def test_names_stay_text(graft, model, tmp_path):
    name = '<b>&"\x1b[2J'
    proto = onnx.load(model)
    proto.graph.input[1].name = proto.graph.node[-1].input[0] = name
    onnx.save(proto, model)
    graft("render", model, "-o", tmp_path / "graph.svg")
    assert '<b>&"\\x1b[2J' in [element.text for element in ElementTree.parse(tmp_path / "graph.svg").iter()]
    assert name in graft.shapes(model)
    assert "\x1b" not in graft("info", model).stdout


@pytest.mark.parametrize("subcommand", ["info", "check", "shapes", "edit", "find", "weight", "run", "render"])
def test_help_has_examples_that_parse(graft, tmp_path, subcommand):
    examples = re.findall(rf"^  graft ({subcommand} .*)$", graft(subcommand, "--help").stdout, re.MULTILINE)
    assert examples
    for example in examples:
        assert "Cannot open" in graft.refuses(*shlex.split(example), cwd=tmp_path)
    assert "--help" in graft.refuses(subcommand)


def test_the_manual_lists_every_command_as_help_does(graft):
    usages = re.findall(r"^  ([a-z0-9-]+(?: [A-Z\[]\S*)*) *\n {6}[A-Z]", graft("edit", "--help").stdout, re.MULTILINE)
    manual = (ROOT / "docs/commands.md").read_text().replace("\\|", "|")
    assert len(usages) > 50
    assert [usage for usage in usages if f"`{usage}" not in manual] == []


def test_the_window_without_a_display_is_a_message(graft):
    assert "no display" in graft.refuses()


def test_a_long_chain_opens_folded_and_its_groups_have_costs(graft, tmp_path):
    count = 100_000
    nodes = [onnx.NodeProto(op_type="Relu", input=[f"v{i}"], output=[f"v{i + 1}"]) for i in range(count)]
    ends = [[onnx.helper.make_tensor_value_info(f"v{i}", onnx.TensorProto.FLOAT, [2])] for i in (0, count)]
    onnx.save(onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", *ends)), tmp_path / "chain.onnx")
    graft("render", tmp_path / "chain.onnx", "-o", tmp_path / "graph.svg")
    assert (tmp_path / "graph.svg").stat().st_size < 1e6
    groups = graft.json("info", tmp_path / "chain.onnx", "--groups")["group_costs"]
    assert sum(group["flops"] for group in groups) == 2 * count


def test_a_large_model_is_drawn_folded(graft, shared, tmp_path):
    graft("render", shared / "llama-32-layers-kv-cache.onnx", "-o", tmp_path / "graph.svg")
    root = ElementTree.parse(tmp_path / "graph.svg").getroot()
    assert "× 32" in [element.text for element in root.iter()]
    width, height = map(float, root.get("viewBox").split()[2:])
    assert width < 1920 and height < 2 * 1080
