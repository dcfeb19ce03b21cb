"""graft compare, judged by NumPy on ONNX Runtime's values, and graft diff."""

import json
import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

from support import BINARY, MODEL_NAMES, RUNNABLE_NAMES, all_nodes, floats, run_exposed, run_reference, write_model

LAYERS = """g (float[4, 8] x) => (float[4, 8] y) {
    [first] a = MatMul (x, v)
    [act] b = LeakyRelu <alpha = 0.5> (a)
    [second] c = MatMul (b, w)
    [last] y = Tanh (c) }"""


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path, LAYERS, v=floats(8, 8), w=floats(8, 8, seed=1))


def renamed(source, target):
    """With other names for all nodes, weights and inner values."""
    model = onnx.load(source)
    graphs = [model.graph, *(attribute.g for node in all_nodes(model) for attribute in node.attribute if attribute.HasField("g"))]
    names = {info.name: info.name for info in [*model.graph.input, *model.graph.output]} | {"": ""}

    def other(name):
        return names.setdefault(name, f"n{len(names)}")

    for graph in graphs:
        for named in [*graph.input, *graph.output, *graph.initializer, *graph.value_info]:
            named.name = other(named.name)
        for node in graph.node:
            node.name, node.input[:], node.output[:] = "", [*map(other, node.input)], [*map(other, node.output)]
    onnx.save(model, target)
    return target


def rows(report):
    return {row["value"]: row for row in report["values"]}


def test_the_figures_are_numpys_and_own_error_is_told_from_inherited(graft, model, tmp_path):
    edited, x = graft.edit(model, "set-attr act alpha 0.25"), floats(4, 8, seed=2)
    np.savez(tmp_path / "x.npz", x=x)
    report = graft.json("compare", model, renamed(edited, tmp_path / "renamed.onnx"), "--inputs", tmp_path / "x.npz", code=1)
    assert report["first_divergence"] == {"node": "act", "value": "b"}
    first, second = run_exposed(model, {"x": x}), run_exposed(edited, {"x": x})
    for name in "bcy":
        a, b, row = first[name].astype(float).ravel(), second[name].astype(float).ravel(), rows(report)[name]
        wanted = abs(a - b).max(), a @ b / np.linalg.norm(a) / np.linalg.norm(b), 10 * np.log10(a @ a / ((a - b) @ (a - b)))
        assert (row["max_error"], row["cosine"], row["sqnr_db"]) == pytest.approx(wanted, rel=1e-4)
        assert row["own"]["max_error"] == (row["max_error"] if name == "b" else 0)
    assert graft.json("compare", model, edited, "--atol", 100)["first_divergence"] is None


def test_many_sets_give_the_worst_the_mean_and_top_1(graft, model, tmp_path):
    edited, errors, agreeing = graft.edit(model, "set-attr act alpha 0.1"), [], []
    for index in range(3):
        x = floats(4, 8, seed=index) / 8
        (tmp_path / f"sets/{index}").mkdir(parents=True)
        onnx.save_tensor(numpy_helper.from_array(x), tmp_path / f"sets/{index}/input_0.pb")
        a, b = (run_reference(each, x=x)["y"] for each in (model, edited))
        errors.append(abs(a - b).max())
        agreeing.extend(a.argmax(1) == b.argmax(1))
    row = rows(graft.json("compare", model, edited, "--inputs", tmp_path / "sets", code=1))["y"]
    assert (row["max_error"], row["mean"]["max_error"], row["top1_agreement"]) == pytest.approx((max(errors), np.mean(errors), np.mean(agreeing)), rel=1e-4)


def test_unrelated_weights_are_warned_of(graft, tmp_path):
    paths = []
    for seed in (0, 2):
        (tmp_path / str(seed)).mkdir()
        paths.append(write_model(tmp_path / str(seed), LAYERS.replace("8]", "64]"), v=floats(64, 64, seed=seed), w=floats(64, 64, seed=seed + 1)))
    assert "unrelated" in graft("compare", *paths, code=1).stderr
    assert "warning" not in graft("compare", paths[0], graft.edit(paths[0], "scale-weight v 1.1"), code=1).stderr


@pytest.mark.parametrize("name", ["resnet18-batch1", "silero-vad", "distilbert-local-functions", "mask-rcnn-nms-loop", "sklearn-pipeline-zipmap"])
def test_a_model_agrees_with_itself_renamed(graft, shared, tmp_path, name):
    report = graft.json("compare", shared / f"{name}.onnx", renamed(shared / f"{name}.onnx", tmp_path / "other.onnx"), "--inputs", shared / "expected" / name)
    assert report["unmatched"] == 0 and {row["max_error"] for row in report["values"]} == {0}


@pytest.mark.parametrize("name, command", [("resnet18-batch1", "simplify"), ("bert-dynamic", "simplify"), ("resnet18-batch1", "to-fp16"), ("distilbert-local-functions", "inline")])
def test_a_model_agrees_with_itself_rewritten(graft, shared, name, command):
    source = shared / f"{name}.onnx"
    assert len(graft.json("compare", source, graft.edit(source, command), "--inputs", shared / "expected" / name)["values"]) > 10


@pytest.mark.parametrize("name", [name for name in RUNNABLE_NAMES if "int8" not in name and "32-layers" not in name])
def test_a_model_agrees_with_itself_optimised(graft, shared, name):
    result = graft.start("compare", shared / f"{name}.onnx", "--optimised", "--inputs", shared / "expected" / name, "--json")
    report = json.loads(result.stdout)
    # The logarithm of a spectrum turns rounding near zero into an error beyond the tolerance.
    assert all(row["sqnr_db"] > 40 for row in report["values"] if row["diverges"]) if name == "basic-pitch" else result.returncode == 0
    assert any(row["is_output"] for row in report["values"]) and not any("nothing for" in warning for warning in report["warnings"])


def test_the_coarsest_pair_is_ranked_first(graft, tmp_path):
    model = write_model(tmp_path, """g (float[64] x) => (float[64] y) <float fine = {0.01}, float coarse = {0.3}> {
        [one] q1 = QuantizeLinear (x, fine)
        d1 = DequantizeLinear (q1, fine)
        a = Sqrt (d1)
        [two] q2 = QuantizeLinear (a, coarse)
        d2 = DequantizeLinear (q2, coarse)
        y = Neg (d2) }""")
    worst, least = graft.json("compare", model, "--quantised", code=1)["pairs"]
    assert (worst["node"], least["node"]) == ("two", "one") and worst["max_error"] == pytest.approx(0.15, abs=0.02)


def test_every_activation_pair_of_a_real_model_is_ranked(graft, shared):
    source = shared / "resnet18-qdq-int8.onnx"
    pairs = graft.json("compare", source, "--quantised", "--inputs", shared / "expected" / source.stem, code=1)["pairs"]
    assert sorted(pair["node"] for pair in pairs) == sorted(node.name for node in onnx.load(source).graph.node if node.op_type == "QuantizeLinear")
    assert [pair["sqnr_db"] for pair in pairs] == sorted(pair["sqnr_db"] for pair in pairs)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_renaming_is_no_difference(graft, shared, tmp_path, name):
    report = graft.json("diff", shared / f"{name}.onnx", renamed(shared / f"{name}.onnx", tmp_path / "other.onnx"))
    assert report["changes"] == [] and report["renamed_values"] > 0


def test_a_diff_lists_nodes_attributes_and_weights_through_renaming(graft, model, tmp_path):
    edited = graft.edit(model, "set-attr act alpha 0.25", "set-cell w 1,2 9", "remove last --bypass", "add Abs --after x")
    changes = graft.json("diff", model, renamed(edited, tmp_path / "renamed.onnx"), code=1)["changes"]
    assert [(change["change"], change.get("op_type", change["of"])) for change in changes] == [("added", "Abs"), ("changed", "LeakyRelu"), ("changed", "weight"), ("removed", "Tanh")]
    assert changes[1]["details"] == ["alpha: 0.5 → 0.25"]


def test_it_serves_as_gits_difftool(graft, model, tmp_path):
    def git(*arguments):
        return subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], cwd=tmp_path, env=graft.env, capture_output=True, text=True, check=True).stdout

    git("init")
    git("add", model.name)
    assert '+ Tanh "last"' in git("difftool", "--cached", "-y", "-x", f"'{BINARY}' diff")
    git("commit", "-m", "Add it")
    graft("edit", model, "-o", model, "-e", "set-attr act alpha 0.25")
    assert "alpha: 0.5 → 0.25" in git("difftool", "-y", "-x", f"'{BINARY}' diff")


def saved_as(folder, name, text):
    return write_model(folder, text).rename(folder / name)


def test_an_inserted_node_is_named(graft, tmp_path):
    a = saved_as(tmp_path, "a.onnx", "g (float[4] x) => (float[4] y) { r = Relu (x)  y = Neg (r) }")
    b = saved_as(tmp_path, "b.onnx", "g (float[4] x) => (float[4] y) { r = Relu (x)  [new] s = Sigmoid (r)  y = Neg (s) }")
    assert 'has Sigmoid "new" just before it' in graft("compare", a, b, code=1).stdout


def test_large_integers_are_measured_exactly(graft, tmp_path):
    text = "g (int64[1] x) => (int64[1] y) <int64[1] w = {%d}> { y = Add (x, w) }"
    a, b = (saved_as(tmp_path, f"{step}.onnx", text % (2**60 + step)) for step in (0, 1))
    assert graft.json("compare", a, b, code=1)["values"][0]["max_error"] == 1


def test_an_overflow_of_rounded_halves_comes_with_a_warning(graft, tmp_path):
    text = "g (float[1] x) => (float[1] y) { h = Cast <to = %d> (x)  s = Mul (h, h)  d = Div (s, h)  y = Cast <to = 1> (d) }"
    a, b = (saved_as(tmp_path, f"{kind}.onnx", text % kind) for kind in (1, 10))
    assert "perhaps only because" in graft("compare", a, b, "--input-value", "x=300", code=1).stderr


def test_swapped_outputs_are_told_by_their_nodes(graft, tmp_path):
    text = "g (float[1] x) => (float[1] y, float[1] z) { [sine] %s = Sin (x)  [cosine] %s = Cos (x) }"
    changes = graft("diff", saved_as(tmp_path, "a.onnx", text % ("y", "z")), saved_as(tmp_path, "b.onnx", text % ("z", "y")), code=1).stdout
    assert 'from Sin "sine" → from Cos "cosine"' in changes


def test_nan_in_both_outputs_is_equal_and_told(graft, tmp_path):
    graft("sample", "-o", tmp_path / "spoilt.onnx", "-e", "set-cell conv2.bias 3 nan")
    graft("sample", "-o", tmp_path / "sound.onnx")
    (warning,) = graft.json("compare", tmp_path / "spoilt.onnx", tmp_path / "spoilt.onnx")["warnings"]
    assert '"scores" has NaN in both' in warning
    assert graft.json("compare", tmp_path / "sound.onnx", tmp_path / "sound.onnx")["warnings"] == []
