"""Problems, their fixes, the two verdicts, targets and declared ops."""

import json

import onnx
import pytest

from support import floats, run_reference, write_model


def problems(graft, model, *options):
    result = graft.start("check", model, "--json", *options)
    found = json.loads(result.stdout)["problems"]
    assert result.returncode == any(problem["severity"] == "error" for problem in found)
    return found


def test_a_conflict_names_both_sides_and_is_told_once(graft, tmp_path):
    model = write_model(tmp_path, """g (float[N, 8] x, float[N, 5] other) => (float[] y) {
        [project] p = MatMul (x, w)\n r = Relu (p)\n t = Transpose (r)\n u = Transpose (t)\n [sum] s = Add (u, other)\n y = Relu (s) }""", w=floats(8, 6))
    (problem,) = problems(graft, model)
    assert problem["node"] == "sum"
    assert '6 comes from axis 1 of the weight "w" of MatMul "project"' in problem["message"]
    assert '5 comes from axis 1 of the input "other"' in problem["message"]


FIXABLE = {
    "types": "g (float[2] x, double[2] d) => (float[2] y) { y = Add (x, d) }",
    "whole numbers give way": "g (int64[2] i) => (float[2] y) <float h = {0.5}> { y = Mul (i, h) }",
    "order": "g (float[2] x) => (float[2] y) { y = Relu (t)\n t = Neg (x) }",
    "names": "g (float[2] x) => (float[2] y) { [n] t = Neg (x)\n [n] y = Relu (t) }",
    "dead": "g (float[2] x) => (float[2] y) <float k = {2}> { a = Mul (x, k)\n b = Neg (a)\n y = Relu (x) }",
    "unused": "g (float[2] x) => (float[2] y) <float k = {2}> { y = Relu (x) }",
    "stale": "g (float[2] x) => (float[3] y) <float[3] t> { t = Neg (x)\n y = Relu (t) }",
    "domain": "g (float[2] x) => (float[2] y) { y = com.microsoft.Gelu (x) }",
    "reshape": "g (float[N, 2, 3] x) => (float[N, 6] y) <int64[2] to = {1, 6}> { y = Reshape (x, to) }",
    "reshape, felt later": "g (float[N, 2, 1] x) => (float[N, 1] y) <int64[2] to = {1, -1}, float[2, 1] w = {1, 2}> { f = Reshape (x, to)\n y = MatMul (f, w) }",
}


@pytest.mark.parametrize("name", FIXABLE)
def test_the_one_problem_has_a_fix_that_leaves_none(graft, tmp_path, name):
    model = write_model(tmp_path, FIXABLE[name])
    (problem,) = problems(graft, model, "--no-verdicts")
    mended = graft.edit(model, problem["fix"])
    report = graft.json("check", mended)
    assert report["problems"] == [] and all(verdict["accepts"] for verdict in report["verdicts"].values())
    if name == "reshape":
        assert run_reference(mended, x=floats(5, 2, 3))["y"].shape == (5, 6)


@pytest.mark.parametrize(
    "text, opset, checker, runtime",
    [
        ("g (float[2] x) => (float[2] y) { y = Relu (t)\n t = Neg (x) }", 18, False, True),
        ("g (bfloat16[2] x) => (bfloat16[2] y) { y = Add (x, x) }", 18, True, False),
        ("g (float[2] x) => (float[2] y) { y = Relu (x) }", 27, True, False),
        ("g (float[1, 2] x, float[2] s) => (float[1, 2] y) { y = SimplifiedLayerNormalization (x, s) }", 18, False, True),
    ],
)
def test_the_checker_and_the_runtime_give_separate_verdicts(graft, tmp_path, text, opset, checker, runtime):
    report = graft.json("check", write_model(tmp_path, text, f'ir_version: 10, opset_import: ["" : {opset}]'))
    assert {judge: verdict["accepts"] for judge, verdict in report["verdicts"].items()} == {"checker": checker, "runtime": runtime}
    told = " ".join(problem["message"] for problem in report["problems"])
    assert ("checker refuses this" in told, "runtime cannot load this" in told) == (not checker, not runtime)


@pytest.mark.parametrize(
    "text, severity, words",
    [
        ('g (float[2] x) => (float[2] y) { y = local.F (x) }\n<domain: "local", opset_import: ["" : 11]> F (a) => (b) { b = Softmax <axis = 0> (a) }', "error", "imports opset 11"),
        ('g (float[2] x) => (float[2] y) { y = ATen <operator = "abs"> (x) }', "warning", "experimental"),
        ("g (float[2] x) => (float[2] y) { y = LeakyRelu <alpha = 0.1, alpha = 0.2> (x) }", "error", "twice"),
        ("g (float[2] x, float[1] s) => (float[2] y) { y = Upsample (x, s) }", "error", "deprecated"),
        ("g (float[2] x) => (float y) <int64 i = {7}> { y = Gather (x, i) }", "error", "index 7"),
        ("g (float[2] x) => (float[2] y) { y = Affine (x) }", "warning", "deprecated"),
    ],
)
def test_what_the_checker_looks_for_is_found_without_it(graft, tmp_path, text, severity, words):
    (problem,) = problems(graft, write_model(tmp_path, text), "--no-verdicts")
    assert problem["severity"] == severity and words in problem["message"]


def test_a_target_marks_where_the_model_leaves_it(graft, tmp_path):
    model = write_model(tmp_path, """g (float[N, 4] x) => (double[N, 1, 4] y) <int64[1] axes = {1}> {
        [grow] u = Unsqueeze (x, axes)\n [widen] d = Cast <to = 11> (u)\n [root] y = Sqrt (d) }""")
    target = tmp_path / "npu.target"
    target.write_bytes("\ufeff# Ours\r\n\r\n Ops: unsqueeze, Cast\r\ntypes = float32\r\nopset: 11-13\r\nmax rank: 2\r\nstatic-shapes: YES\r\n".encode())
    found = problems(graft, model, "--target", target)
    assert sorted(problem["node"] or problem.get("value", "") for problem in found) == ["", "grow", "root", "widen", "x"]
    target.write_text("ops: Unsqueeze Cast Sqrt\nopset: 18\n")
    assert problems(graft, model, "--target", target) == []
    target.write_text("opset: many\ncolour: red\n")
    message = graft.refuses("check", model, "--target", target)
    assert "npu.target, line 1" in message and "npu.target, line 2" in message


PLUGIN = """# A plugin.
op local::BatchedNMS
    attr T: {float, half}
    attr keep: int >= 1 = 100
    attr mode: {'a', 'b'} = 'a'
    input boxes: T
    input scores: T
    output count: int32
    output kept: T
    require boxes[1] == scores[1]
    let columns = 4 if mode == 'a' else 5
    shape count = [boxes[0], data]
    shape kept = boxes[:1] + [2*keep, columns]
    flops prod(boxes)
"""


def use_plugin(folder, attributes="", scores="B, 7"):
    return write_model(folder, f"g (float[B, 7, 4] x, float[{scores}] s) => (int32[B, ?] n, float[B, ?, ?] y) {{ n, k = local.BatchedNMS {attributes} (x, s)\n y = Relu (k) }}")


@pytest.mark.parametrize("encoding, newline", [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n"), ("utf-16", " \r\n")])
def test_shapes_flow_through_a_declared_op(graft, tmp_path, encoding, newline):
    ops = tmp_path / "plugin.ops"
    ops.write_bytes(PLUGIN.replace("\n", newline).encode(encoding))
    shapes = graft.shapes(use_plugin(tmp_path, '<keep = 3, mode = "b">'), "--ops", ops)
    assert (shapes["n"], shapes["y"]) == (["B", None], ["B", 6, 5])


@pytest.mark.parametrize("attributes, scores, words", [("<keep = 0>", "B, 7", "1 or more"), ('<mode = "c">', "B, 7", "one of a, b"), ("", "B, 8", "those are 7 and 8")])
def test_a_node_is_held_to_its_declaration(graft, tmp_path, attributes, scores, words):
    (tmp_path / "plugin.ops").write_text(PLUGIN)
    (problem,) = problems(graft, use_plugin(tmp_path, attributes, scores), "--ops", tmp_path / "plugin.ops")
    assert words in problem["message"]


def test_a_declared_op_can_be_added_and_imports_its_domain(graft, tmp_path):
    model = write_model(tmp_path, "g (float[2] x) => (float[2] y) { y = Relu (x) }")
    edited = graft.edit(model, "add FastGelu --after x")
    assert "com.microsoft" in [opset.domain for opset in onnx.load(edited).opset_import]
    assert run_reference(edited, x=floats(2))["y"].shape == (2,)


def test_every_mistake_in_declarations_is_told_with_its_line(graft, tmp_path):
    ops = tmp_path / "bad.ops"
    ops.write_text("op a::B\n input x: U\n attr k: int >= 2 = 1\n output y: float\nop a::C\n output y: float\n shape y = [nope]\n shape z = []\n shape y = " + "(" * 500)
    message = graft.refuses("check", use_plugin(tmp_path), "--ops", ops)
    assert [int(line.split("line ")[1].split(":")[0]) for line in message.splitlines()] == [2, 3, 7, 8, 9]
