"""to-fp16 with default options, judged with every value rounded, as a GPU rounds it."""

import shutil

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper

from support import assert_close, floats, reference_inputs, run_reference, session, weights_of, write_model


def run_rounded(path, **feeds):
    """Runs each node in a session of its own, since within one the CPU provider keeps float32."""
    model = onnx.load(path)
    values = {**weights_of(path), **feeds}
    for node in model.graph.node:
        names = sorted(set(node.input) - {""})
        inputs = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(values[name].dtype), values[name].shape)
            for name in names
        ]
        graph = helper.make_graph([node], "step", inputs, [onnx.ValueInfoProto(name=name) for name in node.output])
        step = helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)
        values.update(run_reference(step.SerializeToString(), **{name: values[name] for name in names}))
    return {output.name: values[output.name] for output in model.graph.output}


def halved_share(edited, source):
    def singles(path):
        graph = onnx.load(path).graph
        tensors = [*graph.initializer, *(attribute.t for node in graph.node for attribute in node.attribute)]
        return sum(np.prod(tensor.dims) for tensor in tensors if tensor.data_type == onnx.TensorProto.FLOAT)

    return 1 - singles(edited) / singles(source)


LAST = np.array([-1])
CASES = {
    "a constant beyond the range": ("a = Mul (x, k) y = Div (a, k)", dict(k=np.float32(1e6)), 1),
    "squares that overflow": (
        "p = Mul (x, x) m = ReduceMean (p, last) e = Add (m, k) s = Sqrt (e) y = Div (x, s)",
        dict(last=LAST, k=np.float32(1e-6)),
        400,
    ),
    "an epsilon that vanishes": (
        "p = Mul (x, x) m = ReduceSum (p, last) e = Add (m, k) s = Sqrt (e) y = Div (x, s)",
        dict(last=LAST, k=np.full(64, 1e-9, np.float32)),
        1e-6,
    ),
    "a product that vanishes": (
        "a = Mul (x, k) b = Mul (a, k) y = Div (b, kk)",
        dict(k=np.float32(2e-4), kk=np.float32(4e-8)),
        1,
    ),
    "a mask": ("a = Add (x, k) b = Add (a, k) y = Softmax (b)", dict(k=np.float32([0] * 60 + [-1e9] * 4)), 1),
    "a running sum that feeds a wave": (
        "a = Abs (x) b = CumSum (a, one) c = Mul (b, k) y = Sin (c)",
        dict(one=np.array(1), k=np.float32(3000)),
        0,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_what_float16_cannot_hold_stays_float32(graft, tmp_path, case):
    text, weights, scale = CASES[case]
    source = write_model(tmp_path, f"g (float[2, 64] x) => (float[2, 64] y) {{ {text} }}", **weights)
    # A scale of 0 stands for inputs that float16 holds exactly.
    x = floats(2, 64) * np.float32(scale) if scale else np.round(floats(2, 64) * 4) / 4
    assert_close(run_rounded(graft.edit(source, "to-fp16"), x=x), run_reference(source, x=x), 1e-2)


def test_large_indices_stay_whole(graft, tmp_path):
    text = """g (int64[N] at, float[N] x) => (int64[N] y, float[N] z) {
        f = Cast <to = 1> (at) g = Mul (f, k) y = Cast <to = 7> (g) z = Relu (x) }"""
    edited = graft.edit(write_model(tmp_path, text, k=np.float32(3)), "to-fp16")
    at = np.array([1, 2049, 30001])
    np.testing.assert_equal(run_rounded(edited, at=at, x=floats(3))["y"], at * 3)


def test_ranges_are_measured_on_the_given_inputs(graft, tmp_path):
    text = "g (float[2, 64] x) => (float[2, 64] y) { a = MatMul (x, v) y = MatMul (a, w) }"
    source = write_model(tmp_path, text, v=floats(64, 64) * 20, w=floats(64, 64, seed=1) / 100)
    x = floats(2, 64) * 1000
    np.save(tmp_path / "x.npy", x)
    edited = tmp_path / "half.onnx"
    said = graft("edit", source, "-o", edited, "-e", "to-fp16", "--input", f"x={tmp_path / 'x.npy'}").stderr
    assert "the given inputs" in said
    assert_close(run_rounded(edited, x=x), run_reference(source, x=x), 1e-2)
    assert halved_share(edited, source) == 1


def test_a_variance_beyond_float16_flips_no_pixel_of_a_text_mask(graft, shared, tmp_path):
    source = shutil.copy(shared.parent / "faults" / "ppocr-det.onnx", tmp_path / "source.onnx")
    edited = graft.edit(source, "to-fp16")
    page = np.ones((1, 3, 96, 160), np.float32)
    page[..., 40:56, 16:144] = np.sign(floats(16, 128))
    (got,), (wanted,) = run_rounded(edited, x=page).values(), run_reference(source, x=page).values()
    assert np.abs(got - wanted).max() < 0.1 and halved_share(edited, source) > 0.9


def test_a_recurrent_model_in_float16_survives_the_optimiser(graft, shared):
    source = shared / "lstm-bidirectional.onnx"
    edited = graft.edit(source, "to-fp16")
    names = [output.name for output in session(edited).get_outputs()]
    feeds = reference_inputs("lstm-bidirectional")
    optimised = onnxruntime.InferenceSession(edited).run(None, feeds)
    assert_close(dict(zip(names, optimised, strict=True)), run_reference(source, **feeds), 2e-2)


def test_a_product_over_a_dynamic_axis_holds_at_any_length(graft, tmp_path):
    text = """g (float[T, 4] x) => (float[4, 4] y) {
        t = Transpose (x) p = MatMul (t, x) m = ReduceMax (p) y = Div (p, m) }"""
    source = write_model(tmp_path, text)
    x = floats(100_000, 4)
    assert_close(run_rounded(graft.edit(source, "to-fp16"), x=x), run_reference(source, x=x), 1e-2)
