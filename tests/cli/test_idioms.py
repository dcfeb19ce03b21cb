"""The boxes that a picture has for what exporters spell out."""

import xml.etree.ElementTree as ElementTree

import numpy as np
import pytest

from support import floats, write_model

IMAGE = "(float[N, 8, 4, 4] x) => (float[N, 8, 4, 4] y)"
WEIGHTS = {
    "narrow": floats(2, 8, 1, 1),
    "wide": floats(8, 2, 1, 1),
    "up": floats(4, 6),
    "down": floats(6, 4),
    "groups": np.array([0, 2, -1]),
    "pair": floats(2),
    "slope": np.array(1.702, np.float32),
    "step": np.array(0.1, np.float32),
    "origin": np.array(0, np.int8),
}


def texts_of(graft, source, folder):
    graft("render", source, "-o", folder / "picture.svg")
    return [text.strip() for text in ElementTree.parse(folder / "picture.svg").getroot().itertext()]


@pytest.mark.parametrize(
    "body, title, details",
    [
        ("s = Mul (x, slope) g = Sigmoid (s) y = Mul (g, x)", "GELU", "sigmoid form"),
        (
            "p = GlobalAveragePool (x) a = Conv (p, narrow) r = Relu (a) b = Conv (r, wide) "
            "g = HardSigmoid (b) y = Mul (g, x)",
            "Squeeze and excite",
            "8 → 2 → 8",
        ),
        (
            "a = MatMul (x, up) b = MatMul (x, up) s = Sigmoid (a) g = Mul (a, s) p = Mul (b, g) y = MatMul (p, down)",
            "Gated MLP",
            "4 → 6 → 4, SiLU",
        ),
        (
            "r = Reshape (x, groups) n = InstanceNormalization (r, pair, pair) s = Shape (x) y = Reshape (n, s)",
            "GroupNorm",
            "8 channels in 2 groups, epsilon 1e-05",
        ),
        (
            """q = QuantizeLinear (x, step, origin) d = DequantizeLinear (q, step, origin) r = Relu (d)
               p = QuantizeLinear (r, step, origin) y = DequantizeLinear (p, step, origin)""",
            "Quantized",
            "Relu, int8",
        ),
    ],
)
def test_an_idiom_is_one_box_with_its_parameters(graft, tmp_path, body, title, details):
    used = {name: array for name, array in WEIGHTS.items() if name in body}
    texts = texts_of(graft, write_model(tmp_path, f"g {IMAGE} {{ {body} }}", **used), tmp_path)
    assert f"▸ {title}" in texts and details in texts
