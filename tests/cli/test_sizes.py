import numpy as np
import onnx
import pytest
from support import assert_close, assert_same_outputs, declared_shape, floats, reference_inputs, run_reference, write_model


def ints(*numbers):
    return np.array(numbers, np.int64)


def assert_batched(edited, source, shape, axis=0, name="x"):
    """Three samples at once give what each gave alone."""
    samples = [floats(*shape, seed=seed) for seed in range(3)]
    alone = [run_reference(source, **{name: sample}) for sample in samples]
    assert_close(run_reference(edited, **{name: np.concatenate(samples)}), {key: np.concatenate([each[key] for each in alone], axis) for key in alone[0]})


@pytest.mark.parametrize("batch", ["3", "n"])
@pytest.mark.parametrize(
    "text, weights",
    [
        ("y = Reshape (x, a)", dict(a=ints(1, -1))),
        ("y = Reshape (x, a)", dict(a=ints(1, 2, 2, 36))),
        ("y = Reshape (x, a)", dict(a=ints(-1, 144))),
        ("p = Reshape (x, a) q = Softmax (p) y = Reshape (q, b)", dict(a=ints(4, 36), b=ints(1, 4, 36))),
        ("p = Reshape (x, a) t = Transpose <perm = [1, 0, 2]> (p) h = Reshape (t, b) s = Softmax <axis = 0> (h) f = Reshape (s, c) r = Reshape (f, d) y = Transpose <perm = [1, 0, 2]> (r)",
         dict(a=ints(1, 24, 6), b=ints(24, 2, 3), c=ints(24, 6), d=ints(24, 1, 6))),
        ('y = Resize (x, "", "", a)', dict(a=ints(1, 4, 12, 12))),
        ("y = Concat <axis = 1> (token, x)", dict(token=floats(1, 1, 6, 6))),
        ("y = Slice (x, a, b)", dict(a=ints(0, 1), b=ints(1, 3))),
        ("c = Concat <axis = 0> (a, b) y = Reshape (x, c)", dict(a=ints(1), b=ints(12, 12))),
        ("p = Reshape (x, a) t = Transpose <perm = [1, 0, 2]> (p) h = Reshape (t, b) f = Reshape (h, c) g = MatMul (f, w) r = Reshape (g, d) y = Transpose <perm = [1, 0, 2]> (r)",
         dict(a=ints(1, 24, 6), b=ints(24, 2, 3), c=ints(24, 6), w=floats(6, 6), d=ints(24, 1, 6))),
        ("y = local.Flat (x)", {}),
        ("y = If (yes) <then_branch = t () => (float[] u) { u = Reshape (x, a) }, else_branch = e () => (float[] u) { u = Reshape (x, a) }>", dict(a=ints(1, 144), yes=np.array(True))),
    ],
)
def test_set_batch_mends_what_hard_codes_it(graft, tmp_path, text, weights, batch):
    function = '<domain: "local", opset_import: ["" : 18]> Flat (a) => (b) { s = Constant <value_ints = [1, 144]> () b = Reshape (a, s) }'
    source = write_model(tmp_path, f"g (float[1, 4, 6, 6] x) => (float[] y) {{ {text} }} {function}", **weights)
    edited = graft.edit(source, f"set-batch {batch}")
    assert declared_shape(onnx.load(edited).graph.output[0])[0] == (3 if batch == "3" else "n")
    assert_batched(edited, source, (1, 4, 6, 6))


def test_a_target_that_another_node_shares_stays_as_it_is_there(graft, tmp_path):
    source = write_model(tmp_path, "g (float[1, 6] x) => (float[1, 2, 3] y) { a = Reshape (x, s) b = Reshape (w, s) y = Add (a, b) }", s=ints(1, 2, 3), w=floats(6))
    assert_batched(graft.edit(source, "set-batch n"), source, (1, 6))


@pytest.mark.parametrize("name, input_name", [("mobilenetv2-hard-reshape", "input"), ("resnet18-batch1", "input"), ("ultraface-rfb-320", "input"), ("mnist-cntk", "Input3")])
@pytest.mark.parametrize("batch", ["3", "batch"])
def test_real_models_take_any_batch(graft, shared, name, input_name, batch):
    source = shared / f"{name}.onnx"
    assert_batched(graft.edit(source, f"set-batch {batch}"), source, reference_inputs(name)[input_name].shape, name=input_name)


@pytest.mark.parametrize("shape", ["1,4,8,10", "n,4,h,w"])
def test_set_shape_follows_height_and_width(graft, tmp_path, shape):
    text = 'g (float[1, 4, 6, 6] x) => (float[] y) { p = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (x) u = Resize (p, "", "", big) t = Reshape (u, tokens) s = Softmax (t) b = Reshape (s, big) y = Add (b, x) }'
    edited = graft.edit(write_model(tmp_path, text, big=ints(1, 4, 6, 6), tokens=ints(1, 4, 36)), f"set-shape x {shape}")
    (tmp_path / "by_hand").mkdir()
    by_hand = write_model(tmp_path / "by_hand", text.replace("6, 6] x", "8, 10] x"), big=ints(1, 4, 8, 10), tokens=ints(1, 4, 80))
    assert_same_outputs(edited, by_hand, x=floats(1, 4, 8, 10))


@pytest.mark.parametrize("command", ["set-batch 4", "set-batch n", "set-shape x 4,6"])
def test_a_node_that_cannot_take_the_size_is_named(graft, tmp_path, command):
    source = write_model(tmp_path, "g (float[1, 6] x) => (float[1, 6] y) { [mix] y = Softmax <axis = 0> (x) }")
    assert 'Softmax "mix"' in graft.refuses("edit", source, "-o", tmp_path / "out.onnx", "-e", command)
    graft("edit", source, "-o", tmp_path / "out.onnx", "-e", command + " --force")


def test_the_node_that_loses_the_batch_is_named(graft, tmp_path):
    source = write_model(tmp_path, "g (float[1, 6] x) => (float[1, 6] y) { [mean] a = ReduceMean (x, zero) y = Relu (a) }", zero=ints(0))
    assert 'ReduceMean "mean"' in graft.refuses("edit", source, "-o", source, "-e", "set-batch 4")
    source = write_model(tmp_path, "g (float[1, 6] x) => (float[1, 6] y) { [first] a = Gather (x, zero) y = Add (a, x) }", zero=ints(0))
    assert 'Gather "first"' in graft.refuses("edit", source, "-o", source, "-e", "set-batch 4")


@pytest.mark.parametrize("target", [(1, 4, -1), (1, -1, 2, 2)])
def test_other_dynamic_axes_stay_dynamic(graft, tmp_path, target):
    source = write_model(tmp_path, "g (float[1, 4, H, W] x) => (float[] y) { y = Reshape (x, a) }", a=ints(*target))
    assert_batched(graft.edit(source, "set-batch n"), source, (1, 4, 3, 5))


def test_a_length_that_was_1_stays_behind_the_batch_and_a_slice_of_one_place_stays(graft, tmp_path):
    text = "g (float[1, 1, 8] x) => (float[] y, float[] first) { f = Reshape (x, a) r = Relu (f) y = Reshape (r, b) first = Slice (x, zero, one, one) }"
    edited = graft.edit(write_model(tmp_path, text, a=ints(1, 8), b=ints(1, 1, 8), zero=ints(0), one=ints(1)), "set-shape x 1,5,8")
    x = floats(1, 5, 8)
    assert_close(run_reference(edited, x=x), {"y": np.maximum(x, 0), "first": x[:, :1]})


@pytest.mark.parametrize("name", ["yunet-dynamic", "bert-dynamic", "llama-dynamo-opset23"])
def test_a_batch_that_was_folded_in_comes_back(graft, shared, tmp_path, name):
    graft("edit", shared / f"{name}.onnx", "-o", tmp_path / "out.onnx", "-e", "set-batch 1", "-e", "simplify", "-e", "set-batch n", "--verify")


def test_two_inputs_are_resized_one_after_the_other(graft, tmp_path):
    source = write_model(tmp_path, "g (float[2, 6] a, float[2, 6] b) => (float[2, 6] y) { y = Add (a, b) }")
    assert declared_shape(onnx.load(graft.edit(source, "set-shape a 5,6", "set-shape b 5,6")).graph.output[0]) == [5, 6]


def test_the_batch_is_found_on_other_axes_and_digits_are_sizes(graft, shared):
    source = shared / "lstm-bidirectional.onnx"
    feeds = reference_inputs("lstm-bidirectional")
    batch, length = feeds["tokens"].shape
    edited = graft.edit(source, f"set-batch {batch}", f"set-dim sequence={length}")
    assert [declared_shape(info) for info in onnx.load(edited).graph.input] == [list(feeds[name].shape) for name in ("tokens", "h0", "c0")]
    assert_same_outputs(edited, source, **feeds)


@pytest.mark.parametrize(
    "text, old, new",
    [("p = Reshape (x, a) t = Transpose <perm = [0, 2, 4, 1, 3, 5]> (p) y = Reshape (t, b)", [(1, 4, 3, 2, 3, 2), (1, 9, 16)], [(1, 4, 4, 2, 5, 2), (1, 20, 16)]),
     ('p = GlobalAveragePool (x) r = Resize (p, "", "", a) y = Add (r, x)', [(1, 4, 6, 6)], [(1, 4, 8, 10)])],
)
def test_patches_and_pooled_maps_follow_a_new_image_size(graft, tmp_path, text, old, new):
    (tmp_path / "by_hand").mkdir()
    by_hand = write_model(tmp_path / "by_hand", f"g (float[1, 4, 8, 10] x) => (float[] y) {{ {text} }}", **{name: ints(*sizes) for name, sizes in zip("ab", new)})
    source = write_model(tmp_path, f"g (float[1, 4, 6, 6] x) => (float[] y) {{ {text} }}", **{name: ints(*sizes) for name, sizes in zip("ab", old)})
    assert_same_outputs(graft.edit(source, "set-shape x 1,4,8,10"), by_hand, x=floats(1, 4, 8, 10))
