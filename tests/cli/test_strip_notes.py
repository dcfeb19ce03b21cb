import onnx
import pytest

from support import all_nodes, write_model

NESTED = """g (float[N, 4] x, bool c) => (float[N, 4] y) <float[N, 4] a> {
    [outer] a = local.Twice (x)
    [choose] y = If (c) <
        then_branch = yes () => (float[N, 4] t) { [positive] t = Relu (a) },
        else_branch = no () => (float[N, 4] t) { [negative] t = Neg (a) }>
}
<domain: "local", opset_import: ["" : 18]>
Twice (x) => (y) { [sum] y = Add (x, x) }"""


@pytest.fixture
def noted(tmp_path):
    path = write_model(tmp_path, NESTED)
    model = onnx.load(path)
    model.doc_string = "Stays"
    nodes = {node.name: node for node in all_nodes(model)}
    for name in ("outer", "positive"):
        nodes[name].doc_string = "net.py, line 7"
    for name in ("outer", "sum"):
        nodes[name].metadata_props.add(key="stack_trace", value="net.py, line 7")
    onnx.save(model, path)
    return path


def strip(graft, source, command="strip-notes"):
    target = source.with_name(f"stripped-{source.name}")
    result = graft("edit", source, "-o", target, "-e", command)
    return target, result.stdout + result.stderr


def test_strip_notes_clears_all_nodes_and_nothing_else(graft, noted):
    target, report = strip(graft, noted)
    wanted = onnx.load(noted)
    for node in all_nodes(wanted):
        node.ClearField("doc_string")
        node.ClearField("metadata_props")
    assert onnx.load(target) == wanted
    assert "Stripped the notes of 3 nodes." in report


def test_strip_notes_changes_nothing_the_second_time(graft, noted):
    once, _ = strip(graft, noted)
    twice, report = strip(graft, once)
    assert twice.read_bytes() == once.read_bytes()
    assert "Stripped the notes of 0 nodes." in report


def test_strip_notes_keeps_to_the_given_graph(graft, noted):
    target, report = strip(graft, noted, "strip-notes --in choose/then_branch")
    left = {node.name for node in all_nodes(onnx.load(target)) if node.doc_string or node.metadata_props}
    assert left == {"outer", "sum"}
    assert "Stripped the notes of 1 node." in report
