"""Rewrites of nodes at the edges of what their ops allow."""

import numpy as np
import onnx
import onnxruntime
import pytest

from support import assert_close, assert_same_outputs, floats, op_counts, run_reference, write_model


def ints(*numbers):
    return np.array(numbers, np.int64)


def at_opset(folder, opset, text, **weights):
    return write_model(folder, text, f'ir_version: 10, opset_import: ["" : {opset}]', **weights)


POOL = "AveragePool <kernel_shape = [3], strides = [2], pads = [1, 1], ceil_mode = 1, count_include_pad = 1>"
CONVERSIONS = {
    "the last window of an average": (18, 19, f"y = {POOL} (x)", {}),
    "the same, going down": (19, 18, f"y = {POOL} (x)", {}),
    "an uneven split": (18, 12, "a, b, y = Split <axis = 2, num_outputs = 3> (x)", {}),
    "a group norm with a scale for each group": (
        18,
        21,
        "y = GroupNormalization <num_groups = 2> (x, k, k)",
        dict(k=floats(2)),
    ),
    "the mask of a dropout": (9, 13, "y, mask = Dropout (x)", {}),
    "a resize that shrinks": (10, 11, "y = Resize (x, k)", dict(k=np.float32([1, 1, 0.6]))),
    "a reshape to a computed target": (14, 13, "s = Shape (x) y = Reshape <allowzero = 1> (x, s)", {}),
}


@pytest.mark.parametrize("length", ["8", "L"])
@pytest.mark.parametrize("case", CONVERSIONS)
def test_a_conversion_keeps_the_numbers(graft, tmp_path, case, length):
    old, new, text, weights = CONVERSIONS[case]
    source = at_opset(tmp_path, old, f"g (float[2, 4, {length}] x) => (float[2, 4, ?] y) {{ {text} }}", **weights)
    assert_same_outputs(graft.edit(source, f"set-opset {new}"), source, x=floats(2, 4, 8))


def test_computed_scales_that_shrink_pick_the_same_elements(graft, tmp_path):
    source = at_opset(
        tmp_path, 10, "g (float[1, 1, 1, 8] x, float[4] k) => (float[1, 1, 1, ?] y) { y = Resize (x, k) }"
    )
    edited = graft.edit(source, "set-opset 11")
    for scale in (0.6, 1.5):
        assert_same_outputs(edited, source, x=floats(1, 1, 1, 8), k=np.float32([1, 1, 1, scale]))


def test_an_old_softmax_still_takes_an_empty_input(graft, tmp_path):
    source = at_opset(tmp_path, 11, "g (float[N, 3, M] x) => (float[N, 3, M] y) { y = Softmax (x) }")
    assert run_reference(graft.edit(source, "set-opset 17"), x=floats(1, 3, 0))["y"].shape == (1, 3, 0)


def test_an_unknown_rank_is_not_a_rank(graft, tmp_path):
    text = "g (float[24] x, int64[R] s) => (float[24] y) { a = Reshape (x, s) b = Softmax (a) y = Reshape (b, flat) }"
    source = at_opset(tmp_path, 11, text, flat=ints(24))
    assert_same_outputs(graft.edit(source, "set-opset 13"), source, x=floats(24), s=ints(2, 3, 4))


def test_a_padding_value_that_float32_cannot_hold_is_refused_below_11(graft, tmp_path):
    text = "g (double[2] x) => (double[3] y) { [pad] y = Pad (x, pads, k) }"
    source = at_opset(tmp_path, 11, text, pads=ints(0, 1), k=np.float64(1e300))
    assert 'Pad "pad"' in graft.refuses("edit", source, "-o", source, "-e", "set-opset 10")


def test_a_row_that_is_all_masked_gets_what_it_got_in_expanded_attention(graft, tmp_path):
    text = "g (float[1, 2, 3, 4] x) => (float[1, 2, 3, 4] y) { y = Attention (x, x, x, mask) }"
    source = at_opset(tmp_path, 23, text, mask=np.tri(3, k=-1, dtype=bool))
    assert_same_outputs(graft.edit(source, "set-opset 20"), source, x=floats(1, 2, 3, 4))


def test_attention_on_which_the_runtime_and_the_definition_disagree_is_refused(graft, tmp_path):
    text = """g (float[1, 2, 3, 4] x) => (float[1, 2, 3, 4] y) {
        [attend] y = Attention <softcap = 1.0, is_causal = 1> (x, x, x) }"""
    source = at_opset(tmp_path, 23, text)
    assert 'Attention "attend"' in graft.refuses("edit", source, "-o", source, "-e", "set-opset 20")


@pytest.mark.parametrize("name", ["-1", "None", "?"])
def test_a_placeholder_is_no_name_of_one_size(graft, tmp_path, name):
    text = f"""g (float["{name}"] a, float["{name}"] b) => (int64[2] y) {{
        s = Shape (a) t = Shape (b) y = Concat <axis = 0> (s, t) }}"""
    edited = graft.edit(write_model(tmp_path, text), "simplify")
    assert_close(run_reference(edited, a=floats(2), b=floats(5)), {"y": ints(2, 5)})


@pytest.mark.parametrize("command", ["simplify", "set-opset 20", "to-fp16", "set-batch 3"])
@pytest.mark.parametrize(
    "text",
    [
        "a = MaxPool <kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1> (x)",
        'a = Resize (x, "", scales)',
        "a = Slice (x, start, end, axes, start)",
    ],
)
def test_a_size_on_which_the_checker_and_the_runtime_disagree_breaks_neither(graft, tmp_path, text, command):
    weights = dict(scales=np.float32([1, 1, 0.7]), start=ints(-1), end=ints(-100), axes=ints(2))
    length = 10 if "Resize" in text else 5
    text = f"g (float[1, 2, {length}] x) => (float[?, ?, ?] y) {{ {text} b = Identity (a) y = Relu (b) }}"
    source = write_model(tmp_path, text, **weights)
    edited = graft.edit(source, command)
    x = floats(3 if "batch" in command else 1, 2, length)
    (got,) = onnxruntime.InferenceSession(edited).run(None, {"x": x})
    assert_close({"y": got[:1]}, run_reference(source, x=x[:1]), 1e-2)
    declared = onnx.load(edited).graph.output[0].type.tensor_type.shape.dim[2]
    assert not declared.HasField("dim_value") or declared.dim_value == got.shape[2]


MERGES = {
    "a = Pad (x, pads) y = Conv (a, kernel)": {"Conv": 1},
    "a = ConvTranspose <group = 2> (x, kernel) y = Mul (a, channels)": {"ConvTranspose": 1},
    "a = Mul (x, half) y = Mul (a, half)": {"Mul": 1},
    "a = ReduceMax <keepdims = 0> (x, one) y = Unsqueeze (a, one)": {"ReduceMax": 1},
    "a = Reshape (x, rows) b = Erf (a) c = Mul (a, b) y = Reshape (c, whole)": {"Erf": 1, "Mul": 1},
    """a = Transpose <perm = [0, 2, 1, 3]> (x) b = Reshape (a, flat)
       c = Transpose <perm = [0, 2, 1]> (b) y = Unsqueeze (c, zero)""": {"Transpose": 1},
    "a = Mul (x, half) t = Transpose <perm = [0, 1, 3, 2]> (x) b = Mul (t, half) y = MatMul (a, b)": {
        "Transpose": 1,
        "MatMul": 1,
        "Mul": 1,
    },
}


@pytest.mark.parametrize("text", MERGES)
def test_simplify_merges_neighbours(graft, tmp_path, text):
    lists = dict(
        pads=ints(0, 0, 1, 0, 0, 0, 2, 1),
        zero=ints(0),
        one=ints(1),
        rows=ints(24, 5),
        whole=ints(1, 4, 6, 5),
        flat=ints(6, 4, 5),
    )
    weights = dict(kernel=floats(4, 4, 2, 2), channels=floats(8, 1, 1), half=np.float32(0.5))
    source = write_model(tmp_path, f"g (float[1, 4, 6, 5] x) => (float[?, ?, ?, ?] y) {{ {text} }}", **lists, **weights)
    edited = graft.edit(source, "simplify")
    assert op_counts(edited) == MERGES[text]
    assert_same_outputs(edited, source, x=floats(1, 4, 6, 5))


def test_simplify_leaves_the_mask_as_the_runtime_tools_know_it(graft, shared):
    graph = onnx.load(graft.edit(shared / "bert-dynamic.onnx", "simplify")).graph
    readers = {name: node for node in graph.node for name in node.input}
    first = readers["attention_mask"]
    assert (first.op_type, readers[first.output[0]].op_type) == ("Unsqueeze", "Unsqueeze")
