"""Files that are stamped newer than the runtime. NumPy has the answers, by the formulas of ONNX's specification."""

import math

import numpy as np
import onnx
import pytest

from runtimes import outputs_of, runtime
from support import floats, run_reference, write_model

TODAY = 'ir_version: 14, opset_import: ["" : 29, "local" : 1]'
X = floats(2, 3, 4)
W = floats(5, 4, seed=1)
BYTES = np.array([1, 200, 255, 7], np.uint8)
CENTERED = X - X.mean((0, 2), keepdims=True)
SCATTERED = X.copy()
SCATTERED[1] = 9
DIVISORS = np.array([0.3, -0.3, 2, -np.inf], np.float32)
BLOCKS = X.reshape(1, 3, 1, 2, 2, 2).transpose(0, 1, 3, 5, 2, 4).reshape(1, 12, 1, 2)
CASES = {
    "plain": ("y = Relu (x)", {}, np.maximum(X, 0)),
    "gemm": (
        "y = Gemm <transB = 1, alpha = 0.5, beta = 2.0> (x, w, c)",
        {"w": W, "c": W[:, 0]},
        0.5 * X @ W.T + 2 * W[:, 0],
    ),
    "gemm-transposed": ("y = Gemm <transA = 1> (x, w)", {"w": W[:3]}, X.transpose(0, 2, 1) @ W[:3]),
    "swish": ("y = Swish <alpha = 2.0> (x)", {}, X / (1 + np.exp(-2 * X))),
    "swiglu": ("y = SwiGLU <alpha = 2.0> (x, x)", {}, X * X / (1 + np.exp(-2 * X))),
    "geglu": ("y = GeGLU (x, x)", {}, X * X * 0.5 * (1 + np.vectorize(math.erf)(X / math.sqrt(2)))),
    "gather": ("y = GatherND (x, i)", {"i": np.array([[1, 2]], np.int32)}, X[1:, 2]),
    "scatter": (
        "y = ScatterND (x, i, u)",
        {"i": np.array([[1]], np.int32), "u": np.full((1, 3, 4), 9, np.float32)},
        SCATTERED,
    ),
    "normalization": (
        "y = MeanVarianceNormalization <axes = [0, 2], epsilon = 0.5> (x)",
        {},
        CENTERED / (X.std((0, 2), keepdims=True) + 0.5),
    ),
    "mod": ("y = Mod (x, d)", {"d": DIVISORS}, np.mod(X, DIVISORS)),
    "blocks": (
        'r = Reshape (x, s) y = SpaceToDepth <blocksize = 2, mode = "CRD"> (r)',
        {"s": np.array([1, 3, 2, 4])},
        BLOCKS,
    ),
    "hamming": ("h = HammingWindow <periodic = 0> (n) y = Mul (x, h)", {"n": np.array(4)}, X * np.hamming(4)),
    "shift": (
        's = BitShift <direction = "RIGHT"> (b, n) f = Cast <to = 1> (s) y = Add (x, f)',
        {"b": BYTES, "n": np.array([0, 3, 8, 33], np.uint8)},
        X + [1, 25, 0, 0],
    ),
}


def today(folder, nodes, header=TODAY, rest="", **weights):
    return write_model(folder, f"g (float[2, 3, 4] x) => (float[] y) {{ {nodes} }} {rest}", header, **weights)


@pytest.mark.parametrize("way", ["plain", "step", "newest"])
@pytest.mark.parametrize("case", CASES)
def test_a_newer_model_computes_what_its_opset_says(graft, tmp_path, case, way):
    nodes, weights, expected = CASES[case]
    model = today(tmp_path, nodes, **weights)
    options = runtime("newest") if way == "newest" else {"plain": [], "step": ["--step"]}[way]
    np.testing.assert_allclose(outputs_of(graft, model, *options, x=X)["y"], expected, rtol=1e-5, atol=1e-5)


def test_functions_and_bodies_are_lowered_too(graft, tmp_path):
    gate = '<domain: "local", opset_import: ["" : 29]> Gate (a) => (b) { b = SwiGLU (a, a) }'
    branches = """then_branch = t () => (float[] p) { p = local.Gate (x) }, else_branch = e ()
        => (float[] q) { q = GeGLU (x, x) }"""
    model = today(tmp_path, f"y = If <{branches}> (yes)", rest=gate, yes=np.array(True))
    np.testing.assert_allclose(outputs_of(graft, model, x=X)["y"], X * X / (1 + np.exp(-X)), rtol=1e-5, atol=1e-6)


def test_it_is_profiled_edited_and_saved_as_it_is_stamped(graft, tmp_path):
    model = today(tmp_path, "[gate] a = SwiGLU (x, x) [same] b = Identity (a) [last] y = Relu (b)")
    assert {node["name"] for node in graft.json("profile", model, "--repeats", 1)["nodes"]} == {"gate", "same", "last"}
    assert graft.shapes(model)["y"] == [2, 3, 4]
    graft("edit", model, "-e", "drop-no-ops", "-o", tmp_path / "edited.onnx")
    edited = onnx.load(tmp_path / "edited.onnx")
    assert (edited.ir_version, edited.opset_import[0].version, [node.op_type for node in edited.graph.node]) == (
        14,
        29,
        ["SwiGLU", "Relu"],
    )


def test_an_op_that_changed_keeps_its_shapes_and_its_errors(graft, tmp_path):
    nodes = """r = Reshape (x, s) n = SpaceToDepth <blocksize = 2, mode = "CRD"> (r)
        h = Cast <to = 16> (n) c = Celu (h) y = GatherND (c, i)"""
    values = graft.json("shapes", today(tmp_path, nodes, s=np.array([1, 3, 2, 4]), i=np.array([[0, 2]], np.int32)))[
        "values"
    ]
    assert [(value["type"], value["shape"]) for value in values if value["name"] == "y"] == [("bfloat16", [1, 1, 2])]
    problems = graft.json("check", today(tmp_path, "f = Flatten (x) [product] y = Gemm (f, w)", w=W), code=1)[
        "problems"
    ]
    assert problems[0]["node"] == "product"


def test_it_is_converted_to_an_older_opset_unless_it_uses_what_is_new(graft, tmp_path):
    text = "g (float[2, 3, 4] x) => (float[6, 5] y) { f = Flatten <axis = 2> (x) y = Gemm <transB = 1> (f, w) }"
    older = graft.edit(write_model(tmp_path, text, TODAY, w=W), "set-opset 20", "set-ir-version 10")
    np.testing.assert_allclose(run_reference(older, x=X)["y"], X.reshape(6, 4) @ W.T, rtol=1e-5, atol=1e-5)
    for nodes in (
        "[new] y = Gemm <transB = 1> (x, w)",
        "[new] y = MeanVarianceNormalization (x)",
        "h = Cast <to = 16> (x) [new] y = Celu (h)",
    ):
        assert '"new"' in graft.refuses(
            "edit", today(tmp_path, nodes, w=W), "-e", "set-opset 20", "-o", tmp_path / "no.onnx"
        )


def test_check_tells_that_the_file_itself_does_not_load_and_invents_no_error(graft, tmp_path):
    report = graft.json("check", today(tmp_path, "y = Gemm <transB = 1> (x, w)", w=W))
    assert report["verdicts"]["runtime"]["accepts"] is False and report["verdicts"]["checker"]["accepts"] is None


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ("[odd] y = CumProd (x, axis)", ['CumProd "odd"', "opset 26", "ONNX Runtime 1.32 loads"]),
        ("[odd] y = Log1p (x)", ['Log1p "odd"', "opset 29", "later than 1.32"]),
        (
            '[odd] y = ScatterElements <reduction = "mean"> (x, axis, x)',
            ['ScatterElements "odd"', 'the reduction "mean"'],
        ),
        ("[odd] a = Cast <to = 27> (x) y = Cast <to = 1> (a)", ['Cast "odd"', "float6e2m3"]),
    ],
)
def test_what_cannot_be_said_is_named_with_the_runtime_that_takes_it(graft, tmp_path, nodes, words):
    message = graft.refuses("run", today(tmp_path, nodes, axis=np.array(1)))
    assert [word for word in words if word not in message] == [], message


def test_the_runtime_that_is_named_does_take_it(graft, tmp_path):
    model = today(tmp_path, "y = CumProd (x, axis)", axis=np.array(1))
    np.testing.assert_allclose(outputs_of(graft, model, *runtime("newest"), x=X)["y"], X.cumprod(1), rtol=1e-6)


def test_an_opset_of_which_nothing_is_known_is_refused(graft, tmp_path):
    assert "imports opset 40" in graft.refuses(
        "run", today(tmp_path, "y = Relu (x)", 'ir_version: 14, opset_import: ["" : 40]')
    )
