"""The silent faults of models that other tools have quantized."""

import numpy as np
import onnxruntime
import pytest

from support import floats, run_reference, weights_of, write_model
from test_quantize import kernels_of

BLOCK = """
block (float[1, 8, 6, 6] x) => (float[1, 8, 6, 6] y) {
  xq = QuantizeLinear (x, xs, zero)
  xd = DequantizeLinear (xq, xs, zero)
  wd = DequantizeLinear <axis = AXIS> (w, ws, wz)
  bd = DequantizeLinear <axis = 0> (b, bs)
  [conv] c = Conv <pads = [1, 1, 1, 1]> (xd, wd, bd)
  cq = QuantizeLinear (c, cs, zero)
  cd = DequantizeLinear (cq, cs, zero)
  s = Add (cd, xd)
  sq = QuantizeLinear (s, cs, zero)
  y = DequantizeLinear (sq, cs, zero)
}"""


def write_block(folder, axis=0, bias_factor=1, largest=64, is_signed=False):
    random = np.random.default_rng(0)
    scales = (np.linspace(0.05, 0.3, 8) / largest).astype(np.float32)
    weights = {
        "xs": np.float32(0.03),
        "cs": np.float32(0.05),
        "zero": np.int8(0) if is_signed else np.uint8(128),
        "w": random.integers(-largest, largest + 1, (8, 8, 3, 3)).astype(np.int8),
        "ws": scales,
        "wz": np.zeros(8, np.int8),
        "b": random.integers(-3000, 3000, 8).astype(np.int32),
        "bs": scales * np.float32(0.03 * bias_factor),
    }
    return write_model(
        folder, BLOCK.replace("AXIS", str(axis)), **{name: np.array(value) for name, value in weights.items()}
    )


def test_a_sound_model_has_no_problem(graft, tmp_path):
    assert graft.json("check", write_block(tmp_path))["problems"] == []


@pytest.mark.parametrize(
    ("fault", "options", "words"),
    [
        ("weight-axes", {"axis": 1}, "another axis"),
        ("bias-scales", {"bias_factor": 3}, "scale of its bias"),
        ("saturation", {"largest": 127}, "without VNNI"),
        ("signed-activations", {"is_signed": True}, "in float"),
    ],
)
def test_each_fault_is_found_and_its_fix_makes_the_fused_model_right(graft, tmp_path, fault, options, words):
    model = write_block(tmp_path, **options)
    (problem,) = graft.json("check", model)["problems"]
    assert words in problem["message"]
    assert f"mend-quantized {fault}" in graft("check", model).stdout
    mended = graft.edit(model, f"mend-quantized {fault}")
    assert graft.json("check", mended)["problems"] == []
    assert kernels_of(mended)["QLinearConv"] == 1
    x = floats(1, 8, 6, 6)
    steps = np.abs(onnxruntime.InferenceSession(mended).run(None, {"x": x})[0] - run_reference(model, x=x)["y"]) / 0.05
    assert steps.max() < (2.5 if fault == "weight-axes" else 1.5)


def test_a_dynamic_product_is_mended_exactly(graft, tmp_path):
    text = "product (uint8[2, 64] x) => (int32[2, 3] y) { y = MatMulInteger (x, w) }"
    model = write_model(tmp_path, text, w=np.full((64, 3), 127, np.int8))
    mended = graft.edit(model, "mend-quantized saturation")
    assert weights_of(mended)["w"].dtype == np.uint8
    assert (run_reference(mended, x=np.full((2, 64), 255, np.uint8))["y"] == 255 * 127 * 64).all()
