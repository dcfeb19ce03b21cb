"""Running node by node: breakpoints, inner values, the memory budget and reproducers."""

import numpy as np
import onnx
import pytest

from support import floats, read_tensor, run_reference, write_model

GROWING = """g (float[2] x) => (float[2] y) <int64 trips = {9}> {
    [loop] big = Loop (trips, "", x) <body = turn (int64 i, bool go, float[2] v) => (bool on, float[2] w) {
        on = Identity (go)
        [square] w = Mul (v, v) }>
    [gap] y = Sub (big, big) }"""


@pytest.mark.parametrize("condition, node, iteration", [("bound=50", "square", 1), ("fp16", "square", 3), ("INF", "square", 6), ("op=mul", "square", 0), ("nan", "gap", None), ("node=loop", "loop", None)])
def test_a_break_names_its_node_and_iteration(graft, tmp_path, condition, node, iteration):
    told = graft("run", write_model(tmp_path, GROWING), "--input-value", "x=1, 3", "--break", condition, code=1).stdout
    assert f'"{node}"' in told.splitlines()[0]
    assert f"In iteration {iteration} " in told if iteration is not None else "iteration" not in told


def test_an_unknown_breakpoint_lists_those_that_exist(graft, tmp_path):
    assert "bound=X" in graft.refuses("run", write_model(tmp_path, GROWING), "--break", "big")


def test_a_value_inside_a_body_is_that_of_the_first_iteration(graft, tmp_path):
    graft("run", write_model(tmp_path, GROWING), "--input-value", "x=1, 3", "--value", "w", "-o", tmp_path / "out.npz")
    assert np.load(tmp_path / "out.npz")["w"].tolist() == [1, 9]


def test_an_overflow_that_only_stepping_has_is_told(graft, tmp_path):
    model = write_model(tmp_path, "g (float16[1] x) => (float16[1] y) { [square] s = Mul (x, x)\n y = Div (s, x) }")
    assert "max 300" in graft("run", model, "--input-value", "x=300").stdout
    assert 'overflows at Mul "square" only in stepping' in graft("run", model, "--input-value", "x=300", "--step").stderr
    assert graft("run", model, "--input-value", "x=3", "--step").stderr == ""


def test_steps_that_prepack_give_the_very_bits_of_a_plain_run(graft, tmp_path):
    model = write_model(tmp_path, "g (float[1, 300] x) => (float[1, 20] y) { y = MatMul (x, w) }", w=floats(300, 20))
    graft("run", model, "--optimisation", "off", "-o", tmp_path / "plain.npz")
    graft("run", model, "--step", "--session-option", "session.disable_prepacking=0", "-o", tmp_path / "stepped.npz")
    np.testing.assert_array_equal(np.load(tmp_path / "stepped.npz")["y"], np.load(tmp_path / "plain.npz")["y"])


def test_no_memory_for_values_changes_no_output(graft, shared, tmp_path):
    for name, budget in (("usual", []), ("none", ["--memory", 0])):
        graft("run", shared / "yunet-dynamic.onnx", "--step", "-o", tmp_path / f"{name}.npz", *budget)
    np.testing.assert_equal(dict(np.load(tmp_path / "none.npz")), dict(np.load(tmp_path / "usual.npz")))


def test_a_reproducer_fails_in_the_runtime_as_the_model_did(graft, tmp_path):
    model = write_model(tmp_path, "g (int64[1] x) => (float[1, 300] y) { far = Neg (x)\n [look] y = Gather (table, far) }", table=floats(4, 300))
    assert 'Gather "look"' in graft.refuses("run", model, "--input-value", "x=-9", "--reproducer", tmp_path / "case")
    onnx.checker.check_model(tmp_path / "case/model.onnx", full_check=True)
    assert [node.name for node in onnx.load(tmp_path / "case/model.onnx").graph.node] == ["look"]
    with pytest.raises(Exception, match="idx=9"):
        run_reference(tmp_path / "case/model.onnx", **dict([read_tensor(tmp_path / "case/test_data_set_0/input_0.pb")]))


def test_a_reproducer_of_a_break_has_the_inputs_and_outputs_of_that_iteration(graft, tmp_path):
    graft("run", write_model(tmp_path, GROWING), "--input-value", "x=1, 3", "--break", "bound=50", "--reproducer", tmp_path / "case", code=1)
    given, wanted = (dict([read_tensor(tmp_path / f"case/test_data_set_0/{side}_0.pb")]) for side in ("input", "output"))
    np.testing.assert_equal(run_reference(tmp_path / "case/model.onnx", **given), wanted)
    assert wanted["w"].tolist() == [1, 81]


def test_a_nan_that_was_there_already_is_traced_to_its_input_or_weight(graft, tmp_path):
    model = write_model(tmp_path, "g (float[1] x) => (float[1] y) { a = Relu (x)  y = Add (a, w) }", w=np.array([np.nan], np.float32))
    assert 'The weight "w" has one already' in graft("run", model, "--break", "nan", code=1).stdout
    assert 'The input "x" has one already' in graft("run", model, "--break", "nan", "--input-value", "x=nan", code=1).stdout
