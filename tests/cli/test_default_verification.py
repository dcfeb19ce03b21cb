"""With no option given, each command is held to what it promises."""

import numpy as np
import onnx
import pytest

from support import assert_same_outputs, floats, write_model

LAYER = "g (float[N, 4] x) => (float[N, 4] y) { a = Mul (x, w) [act] b = Relu (a) [shift] y = Add (b, x) }"


def edit(graft, source, *commands, code=0, options=()):
    target = source.with_name("out.onnx")
    words = [word for command in commands for word in ("-e", command)]
    said = graft("edit", source, "-o", target, *options, *words, code=code).stderr
    assert target.exists() == (code == 0)
    target.unlink(missing_ok=True)
    return said


@pytest.fixture
def layer(tmp_path):
    return write_model(tmp_path, LAYER, w=floats(4))


def test_a_rewrite_that_changes_the_outputs_is_refused_with_its_command_and_node(graft, layer):
    said = edit(graft, layer, "simplify", "replace act --with Abs", "set-opset 20", code=1)
    assert '"replace act --with Abs" fails' in said and "first node that differs is Abs" in said
    edit(graft, layer, "replace act --with Abs", options=["--no-verify"])


@pytest.mark.parametrize("command", ["remove act --bypass", "set-op act Abs", "scale-weight w 2"])
def test_an_edit_that_is_meant_to_change_the_outputs_works_among_rewrites(graft, layer, command):
    assert "verified: The outputs agree" in edit(graft, layer, "set-opset 19", command, "set-opset 21", "to-fp16")
    edit(graft, layer, command, code=1, options=["--verify"])


def test_the_verdict_names_the_sizes(graft, layer):
    assert "at N=1 and at N=2" in edit(graft, layer, "replace act --text 'b = LeakyRelu <alpha = 0.0> (a)'")


def test_a_rename_runs_nothing(graft, tmp_path):
    source = write_model(tmp_path, "g (float[4] x) => (float[4] y) { y = local.Mystery (x) }")
    assert "not verified" not in edit(graft, source, "rename x image")


def test_a_model_that_never_ran_is_edited_with_one_line_of_why(graft, tmp_path):
    source = write_model(tmp_path, "g (float[4] x) => (float[4] y) { a = Identity (x) y = local.Mystery (a) }")
    lines = [line for line in edit(graft, source, "simplify").splitlines() if "verified" in line]
    assert len(lines) == 1 and "not verified" in lines[0] and "Mystery" in lines[0]


def test_outputs_that_were_all_nan_verify_nothing(graft, tmp_path):
    text = "g (float[4] x) => (float[4] y) { a = Identity (x) b = Sub (a, ten) y = Sqrt (b) }"
    assert "not verified" in edit(graft, write_model(tmp_path, text, ten=np.float32(10)), "simplify")


def test_a_mask_hides_no_other_element(graft, tmp_path):
    text = "g (float[8] x) => (float[8] y) { [act] a = Sigmoid (x) y = Add (a, mask) }"
    source = write_model(tmp_path, text, mask=np.float32([0] * 7 + [-1e9]))
    edit(graft, source, "replace act --with Tanh", code=1)


def test_one_index_that_differs_is_found_among_large_ones(graft, tmp_path):
    text = "g (float[1, 8] x) => (int64[1, 1] y) { [pick] a = ArgMax <axis = 1> (x) y = Add (a, far) }"
    source = write_model(tmp_path, text, far=np.int64(10**9))
    assert "differs in 1 of 1" in edit(graft, source, "replace pick --with ArgMin --attr axis=1", code=1)


@pytest.mark.parametrize(
    "noise", ["n = RandomNormalLike (x)", "n = RandomUniform <shape = [8]> ()", "n = Dropout (x, half, yes)"]
)
def test_random_ops_raise_no_false_alarm_and_hide_no_change(graft, tmp_path, noise):
    text = f"g (float[8] x) => (float[8] y) {{ {noise} a = Identity (n) [act] b = Sigmoid (x) y = Add (a, b) }}"
    source = write_model(tmp_path, text, half=np.float32(0.5), yes=np.array(True))
    assert "The outputs agree" in edit(graft, source, "simplify")
    edit(graft, source, "replace act --with Tanh", code=1)


def test_samples_that_mix_in_a_way_that_no_rule_knows_are_found(graft, tmp_path):
    text = 'g (float[1, 4] x) => (float[1, 4] y) { [mix] s = Einsum <equation = "bc->c"> (x) y = Add (x, s) }'
    assert 'The output "y" differs' in edit(graft, write_model(tmp_path, text), "set-batch n", code=1)


SPELT_OUT_NORM = """g (float[2, 16] x) => (float[2, 16] y) {
    m = ReduceMean (x, last) d = Sub (x, m) p = Pow (d, two) v = ReduceMean (p, last) e = Add (v, epsilon)
    s = Sqrt (e) n = Div (d, s) t = Mul (n, gamma) y = Add (t, beta) }"""


def test_replace_keeps_the_epsilon_and_shows_its_wiring(graft, tmp_path):
    numbers = dict(last=np.array([-1]), two=np.float32(2), epsilon=np.float32(1e-10))
    source = write_model(tmp_path, SPELT_OUT_NORM, gamma=floats(16), beta=floats(16, seed=1), **numbers)
    command = "replace @m @d @p @v @e @s @n @t @y --with LayerNormalization"
    said = edit(graft, source, command)
    assert all(name in said for name in ("gamma", "beta", "Scale"))
    edited = graft.edit(source, command)
    assert [node.op_type for node in onnx.load(edited).graph.node] == ["LayerNormalization"]
    assert_same_outputs(edited, source, x=floats(2, 16) * 1e-3)


def test_a_bound_that_only_large_inputs_reach_is_not_lost(graft, tmp_path):
    text = "g (float[16] x) => (float[16] y) { [act] y = Clip (x, low, high) }"
    source = write_model(tmp_path, text, low=np.float32(0), high=np.float32(6))
    edit(graft, source, "replace act --with Relu --input x", code=1)
