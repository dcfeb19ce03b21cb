import numpy as np
import onnx
import pytest
from support import RUNNABLE_NAMES, assert_close, assert_same_outputs, floats, op_counts, reference_inputs, run_reference, weights_of, write_model

IMAGE = floats(2, 3, 6, 6)
NORM = dict(s=floats(3, seed=1), b=floats(3, seed=2), m=floats(3, seed=3), v=abs(floats(3, seed=4)) + 0.1)


@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_a_simplified_model_computes_the_same_and_is_no_larger(graft, shared, tmp_path, name):
    source, target = shared / f"{name}.onnx", tmp_path / "simple.onnx"
    graft("edit", source, "-o", target, "-e", "simplify")
    if name != "bert-fused-ort":
        onnx.checker.check_model(target, full_check=True)
    assert_same_outputs(target, source, 1e-2 if "fp16" in name else 1e-4, **reference_inputs(name))
    assert op_counts(target).total() <= op_counts(source).total()
    size = lambda folder, stem: sum(path.stat().st_size for path in folder.glob(f"{stem}.onnx*"))
    assert size(tmp_path, "simple") <= size(shared, name) * 1.02 + 200_000


@pytest.mark.parametrize(
    "command, text, weights, left",
    [
        ("fold-constants", "c = Sqrt (v) d = Unsqueeze (c, two) y = Mul (x, d)", dict(v=NORM["v"], two=np.array([1, 2])), ["Mul"]),
        ("fold-constants", "s = Shape (x) n = Gather (s, zero) t = Concat <axis = 0> (n, rest) r = Reshape (x, t) y = Reshape (r, s)", dict(zero=np.array([0]), rest=np.array([-1])), ["Reshape"] * 2),
        ("drop-no-ops", "a = Identity (x) b = Dropout (a) c = Cast <to = 1> (b) d = Mul (one, c) e = Transpose <perm = [0, 1, 2, 3]> (d) f = Relu (e) y = Identity (f)", dict(one=np.float32(1).reshape(())), ["Relu"]),
        ("merge-duplicates", "a = Mul (x, p) b = Mul (q, x) y = Add (a, b)", dict(p=floats(6), q=floats(6)), ["Mul", "Add"]),
        ("inline-ifs", "y = If (yes) <then_branch = t () => (float[] u) { u = Neg (x) }, else_branch = e () => (float[] u) { u = Abs (x) }>", dict(yes=np.array(True)), ["Neg"]),
        ("fold-batchnorm", "c = Conv (x, w) n = BatchNormalization (c, s, b, m, v) y = Mul (n, k)", dict(w=floats(3, 3, 1, 1), k=floats(3, 1, 1), **NORM), ["Conv"]),
        ("fold-batchnorm", "c = ConvTranspose (x, w, b) y = BatchNormalization (c, s, b, m, v)", dict(w=floats(3, 3, 1, 1), **NORM), ["ConvTranspose"]),
        ("fold-batchnorm", "c = Conv (x, w) n = BatchNormalization (c, s, b, m, v) y = Add (n, c)", dict(w=floats(3, 3, 1, 1), **NORM), ["Conv", "BatchNormalization", "Add"]),
        ("merge-chains", "a = Transpose <perm = [0, 2, 1, 3]> (x) y = Transpose <perm = [0, 2, 3, 1]> (a)", {}, ["Transpose"]),
        ("merge-chains", "a = Cast <to = 10> (x) y = Cast <to = 1> (a)", {}, ["Cast", "Cast"]),
        ("simplify", "a = Slice (x, last, first, axis, back) y = Relu (a)", dict(last=np.array([-1]), first=np.array([-99]), axis=np.array([3]), back=np.array([-1])), ["Slice", "Relu"]),
    ],
)
def test_each_pass_alone(graft, tmp_path, command, text, weights, left):
    source = write_model(tmp_path, f"g (float[N, 3, 6, 6] x) => (float[N, 3, 6, 6] y) {{ {text} }}", **weights)
    edited = graft.edit(source, command)
    assert [node.op_type for node in onnx.load(edited).graph.node] == left
    assert_same_outputs(edited, source, x=IMAGE)


def test_folding_neither_blows_up_nor_unties_weights(graft, tmp_path):
    text = """g (float[64, 256] x) => (float[64, 64] y, float[64, 256] tied, float[900, 900] big, float total) {
        t = Transpose (w) y = MatMul (x, t) tied = Add (x, w)
        ones = ConstantOfShape <value = float[1] {1}> (size) big = Neg (ones) total = ReduceSum <keepdims = 0> (ones) }"""
    source = write_model(tmp_path, text, w=floats(64, 256), size=np.array([900, 900]))
    edited = graft.edit(source, "simplify")
    assert edited.stat().st_size < source.stat().st_size + 1000
    assert "ReduceSum" not in op_counts(edited)
    assert_same_outputs(edited, source, x=floats(64, 256))


def test_an_empty_axis_still_reshapes(graft, tmp_path):
    text = "g (float[B, L, W, 4] x) => (float[B, L, M] y) { s = Shape <end = 2> (x) w = Shape <start = 2, end = 3> (x) m = Mul (w, four) t = Concat <axis = 0> (s, m) y = Reshape <allowzero = 1> (x, t) }"
    source = write_model(tmp_path, text, four=np.array([4]))
    assert_same_outputs(graft.edit(source, "simplify"), source, x=floats(2, 0, 3, 4))


def test_random_ops_are_neither_folded_nor_merged(graft, tmp_path):
    source = write_model(tmp_path, "g (float[4] x) => (float[4] y) { a = RandomNormal <shape = [4]> () b = RandomNormal <shape = [4]> () y = Sub (a, b) }")
    assert op_counts(graft.edit(source, "simplify"))["RandomNormal"] == 2


def test_absent_and_empty_inputs_stay_apart(graft, tmp_path):
    text = 'g (float[1, 1, 2, 2] x) => (float[1, 1, 4, 4] y) { r = Resize (w, "", "", sizes) s = Resize (x, none, none, sizes) c = Clip (s, "", top) y = Add (r, c) }'
    source = write_model(tmp_path, text, 'ir_version: 7, opset_import: ["" : 13]', w=floats(1, 1, 2, 2), sizes=np.array([1, 1, 4, 4]), none=floats(0), top=np.array(0.1, np.float32))
    edited = graft.edit(source, "simplify")
    assert op_counts(edited)["Resize"] == 1
    assert_same_outputs(edited, source, x=floats(1, 1, 2, 2))


def test_a_weight_that_only_a_body_reads_stays(graft, tmp_path):
    text = "g (float[4000] x, bool c) => (float[4000] y) { y = If (c) <then_branch = t () => (float[4000] u) { n = Neg (w) u = Add (x, n) }, else_branch = e () => (float[4000] u) { u = Identity (w) }> }"
    source = write_model(tmp_path, text, w=floats(4000), unused=floats(5))
    edited = graft.edit(source, "simplify")
    assert list(weights_of(edited)) == ["w"]
    for c in (True, False):
        assert_same_outputs(edited, source, x=floats(4000), c=np.array(c))


@pytest.mark.parametrize("first, second", [('"past + 1"', "past"), ("N", "N")])
def test_names_of_sizes_that_runs_do_not_keep_to_are_not_trusted(graft, tmp_path, first, second):
    text = f"g (float[{first}, {second}] x) => (int64[1] y) {{ a = Shape <end = 1> (x) b = Shape <start = 1> (x) y = Sub (a, b) }}"
    assert run_reference(graft.edit(write_model(tmp_path, text), "simplify"), x=floats(7, 3))["y"] == [4]


def test_a_weight_that_the_caller_may_override_is_folded_only_once_it_is_no_input(graft, tmp_path):
    source = write_model(tmp_path, "g (float[4] x, float[4] w) => (float[4] y) { n = Neg (w) y = Add (x, n) }", w=floats(4))
    assert "Neg" in op_counts(graft.edit(source, "fold-constants"))
    edited = graft.edit(source, "weights-out-of-inputs", "fold-constants")
    assert "Neg" not in op_counts(edited) and len(onnx.load(edited).graph.input) == 1


def test_a_frozen_silero_loses_its_branches(graft, shared, tmp_path):
    source, target = shared / "silero-vad.onnx", tmp_path / "out.onnx"
    graft("edit", source, "-o", target, "-e", "freeze sr 16000", "-e", "simplify", "--verify")
    assert "If" not in op_counts(target)
    feeds = reference_inputs("silero-vad")
    assert_close(run_reference(target, input=feeds["input"], state=feeds["state"]), run_reference(source, **feeds))


def test_a_static_llama_has_no_shape_node(graft, shared):
    source = shared / "llama-32-layers-kv-cache.onnx"
    edited = graft.edit(source, "set-dim batch_size=1 sequence_length=1 past_sequence_length=127 total_sequence_length=128", "simplify")
    assert "Shape" not in op_counts(edited)
    cache = {f"past_key_values.{i}.{kind}": floats(1, 2, 127, 8, seed=i) for i in range(32) for kind in ("key", "value")}
    assert_same_outputs(edited, source, input_ids=np.array([[5]]), attention_mask=np.ones((1, 128), np.int64), position_ids=np.array([[127]]), **cache)
