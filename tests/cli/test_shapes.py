"""Small graphs whose formulas, requirements and costs ONNX Runtime or arithmetic judges."""

import numpy as np
import pytest

from support import dim_options, floats, judge_shapes, run_exposed, write_model

CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] v0 = {0}, int64[1] v1 = {1}, int64[1] v2 = {2},
                int64[1] v7 = {7}, int64[1] last = {-1}, int64[1] end = {9223372036854775807}, bool yes = {1},
                float half = {0.5}, float three = {3}, float four = {4}>"""
SIZES = "s = Shape (x)\n h = Gather (s, v0)\n w = Gather (s, v1)\n"
# Each reads x, of H×W, and has no size that depends on data.
GRAPHS = {
    "floats": "f = Cast <to = 1> (s)\n q = Div (f, three)\n c = Ceil (q)\n m = Mul (c, four)\n p = Mul (m, half)\n t = Cast <to = 7> (p)\n y = ConstantOfShape (t)",
    "ratio": "a = Cast <to = 1> (h)\n b = Cast <to = 1> (w)\n q = Div (a, b)\n t = Cast <to = 7> (q)\n y = ConstantOfShape (t)",
    "truncation": "d = Sub (h, w)\n q = Div (d, v2)\n t = Abs (q)\n y = ConstantOfShape (t)",
    "choice": "c = Less (h, w)\n t = Where (c, h, v7)\n y = ConstantOfShape (t)",
    "split shape": "a, b = Split <num_outputs = 2> (s)\n t = Concat <axis = 0> (b, a)\n y = Reshape (x, t)",
    "either end": "d = Sub (h, w)\n y = Slice (x, d, end, v0)",
    "from the end": "d = Neg (w)\n y = Slice (x, d, end, v0)",
    "if": "c = Less (h, w)\n y = If (c) <then_branch = a () => (float[] p) { p = Transpose (x) }, else_branch = b () => (float[] q) { q = Identity (x) }>",
    "loop": """n = Gather (s, zero)
        y, rows = Loop (n, yes, x) <body = b (int64 i, bool go, float[] c) => (bool again, float[] d, float[] row) {
            again = Identity (go)\n d = Relu (c)\n row = Gather (x, i) }>""",
    "scan": "y = Scan <num_scan_inputs = 1, body = b (float[] row) => (float[] twice) { twice = Concat <axis = 0> (row, row) }> (x)",
    "sequence": """t = Transpose (x)\n e = Concat <axis = 0> (x, x)\n list = SequenceConstruct (x, t)\n more = SequenceInsert (list, e)
        y = SequenceAt (more, one)\n fewer = SequenceErase (more, one)\n z = ConcatFromSequence <axis = 0> (fewer)""",
    "einsum": """u = Unsqueeze (x, v0)\n y = Einsum <equation = "...j,...j->..."> (u, u)\n z = Einsum <equation = "aij,bij"> (u, u)""",
    "backwards": "y = Slice (x, last, end, v0, last)",
    "optional": "o = Optional (x)\n y = OptionalGetElement (o)",
    "ml": "n = ai.onnx.ml.Normalizer <norm = \"L1\"> (x)\n y = ai.onnx.ml.Scaler <offset = [0.0], scale = [2.0]> (n)",
}


def write(folder, nodes, inputs="float[H, W] x"):
    header = 'ir_version: 10, opset_import: ["" : 18, "ai.onnx.ml" : 3, "local" : 1]'
    return write_model(folder, f"g ({inputs}) => () {CONSTANTS} {{ {nodes} }}", header)


@pytest.mark.parametrize("name", GRAPHS)
def test_every_size_is_known_and_true(graft, tmp_path, name):
    model = write(tmp_path, SIZES + GRAPHS[name])
    report = graft.json("shapes", model)
    for height, width in [(1, 1), (2, 9), (9, 2), (7, 8), (12, 3)]:
        known, total = judge_shapes(report, run_exposed(model, {"x": floats(height, width)}), {"H": height, "W": width})
        assert known == total > 0


def test_float_rounding_is_followed_exactly_with_sizes_and_left_unknown_without(graft, tmp_path):
    model = write(tmp_path, SIZES + "f = Cast <to = 1> (h)\n r = Reciprocal (f)\n m = Mul (r, f)\n t = Cast <to = 7> (m)\n y = ConstantOfShape (t)")
    assert graft.shapes(model)["y"] == [None]
    results = {height: run_exposed(model, {"x": floats(height, 1)})["y"].shape for height in (40, 41)}
    assert len(set(results.values())) == 2
    for height, shape in results.items():
        assert tuple(graft.shapes(model, "--dim", f"H={height}")["y"]) == shape


@pytest.mark.parametrize(
    "node",
    [
        "MaxPool <kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1> (x)",
        'ConvTranspose <strides = [2], auto_pad = "SAME_UPPER", output_padding = [1]> (x, wide)',
        'ConvTranspose <strides = [2], auto_pad = "SAME_UPPER"> (x, narrow)',
        'Resize (x, "", scales)',
    ],
)
def test_sizes_are_the_runtimes_where_libonnx_differs(graft, tmp_path, node):
    model = write_model(tmp_path, f"g (float[1, 1, L] x) => () <float[3] scales = {{1, 1, 0.7}}> {{ y = {node} }}", wide=floats(1, 1, 3), narrow=floats(1, 1, 1))
    for length in (5, 10):
        assert tuple(graft.shapes(model, "--dim", f"L={length}")["y"]) == run_exposed(model, {"x": floats(1, 1, length)})["y"].shape


@pytest.mark.parametrize("last", [(), (1,)])
def test_a_signal_is_framed_with_or_without_its_last_axis(graft, tmp_path, last):
    model = write_model(tmp_path, f"g (float[1, L{', 1' * len(last)}] x) => () <int64 step = {{5}}> {{ y = STFT (x, step, window) }}", window=floats(20))
    known, total = judge_shapes(graft.json("shapes", model), run_exposed(model, {"x": floats(1, 63, *last)}), {"L": 63})
    assert known == total >= 4


def test_a_size_that_depends_on_data_is_unknown_but_cancels(graft, tmp_path):
    model = write(tmp_path, "n = NonZero (x)\n s = Shape <start = 1> (n)\n t = Concat <axis = 0> (s, last)\n y = Reshape (n, t)")
    assert graft.shapes(model)["y"] == [None, 2]
    assert "‹data›×2" in graft("shapes", model).stdout


def test_two_calls_do_not_share_a_size_that_depends_on_data(graft, tmp_path):
    model = write_model(tmp_path, """g (float[4] p, float[4] q) => () { a = local.F (p)\n b = local.F (q)\n m = Size (a)\n n = Size (b)
        d = Sub (m, n)\n one = Constant <value_int = 1> ()\n y = Range (m, n, one) }
        <domain: "local", opset_import: ["" : 18]> F (x) => (z) { z = NonZero (x) }""")
    assert graft.shapes(model)["y"] == [None]


def test_a_value_that_grows_in_a_loop_keeps_its_other_sizes(graft, tmp_path):
    model = write(tmp_path, """y = Loop (two, yes, x) <body = b (int64 i, bool go, float[] c) => (bool again, float[] d) {
        again = Identity (go)\n d = Concat <axis = 0> (c, x) }>""")
    assert graft.shapes(model)["y"] == [None, "W"]


def test_a_branch_after_which_the_graph_would_fail_is_ruled_out(graft, tmp_path):
    model = write(tmp_path, SIZES + """c = Equal (w, v1)
        y = If (c) <then_branch = a () => (float[] p) { p = Squeeze (x, v1) }, else_branch = b () => (float[] q) { q = Identity (x) }>
        u = Unsqueeze (y, v0)\n z = Gemm <transB = 1> (u, u)""")
    report = graft.json("shapes", model)
    assert graft.shapes(model)["u"] == [1, "H"]
    assert [one["text"] for one in report["requirements"]] == ["W = 1"]


def test_the_names_that_a_file_makes_up_are_not_shown_as_formulas(graft, tmp_path):
    model = write_model(tmp_path, "g (float[N] x) => (float[N, unk__1] y) { y = local.Mystery (x) }")
    assert graft.shapes(model)["y"] == ["N", None]
    assert graft.shapes(model, "--dim", "N=3")["y"] == [3, None]


def test_a_requirement_holds_exactly_where_the_runtime_runs(graft, tmp_path):
    pool = "MaxPool <kernel_shape = [4], strides = [4]>"
    model = write_model(tmp_path, f"""g (float[1, 1, L] x) => (float[] y) <float[3] up = {{1, 1, 4}}> {{
        small = {pool} (x)\n big = Resize (small, "", up)\n y = Concat <axis = 1> (x, big) }}""")
    assert [one["text"] for one in graft.json("shapes", model)["requirements"]] == ["L is a multiple of 4"]
    for length in (4, 6, 8, 9):
        try:
            runs = bool(run_exposed(model, {"x": floats(1, 1, length)}))
        except Exception:
            runs = False
        assert runs == ("multiple of 4" not in graft("shapes", model, "--dim", f"L={length}").stderr)


def test_breaking_what_is_assumed_is_a_warning(graft, tmp_path):
    model = write_model(tmp_path, "g (float[past] p, float[seq] s, float[total] mask) => (float[total] y) { all = Concat <axis = 0> (p, s)\n y = Add (all, mask) }")
    assert graft.json("shapes", model)["requirements"] == [{"text": "total = past + seq", "assumed": True, "node": "@y"}]
    assert graft.json("check", model, *dim_options({"past": 2, "seq": 1, "total": 3}))["problems"] == []
    (problem,) = graft.json("check", model, *dim_options({"past": 2, "seq": 1, "total": 1}))["problems"]
    assert problem["severity"] == "warning" and "assumed" in problem["message"]


def test_costs_are_formulas_and_with_sizes_numbers(graft, tmp_path):
    model = write_model(
        tmp_path,
        """g (float[N, 3, 8, 8] x) => (float[N, 10] y) {
            [conv] c = Conv (x, w)\n r = Relu (c)\n f = Flatten (r)\n y = local.Dense (f, v) }
        <domain: "local", opset_import: ["" : 18]> Dense (a, b) => (p) { p = MatMul (a, b) }""",
        w=floats(4, 3, 3, 3),
        v=floats(144, 10),
    )
    conv, relu, dense = 2 * 144 * 27, 144, 2 * 144 * 10
    assert graft.json("info", model)["costs"]["flops"] == f"{conv + relu + dense}*N"
    info = graft.json("info", model, "--dim", "N=2", "--nodes")
    assert (info["costs"]["flops"], info["costs"]["peak_activation_bytes"]) == (2 * (conv + relu + dense), 2 * 4 * (192 + 144))
    first = info["node_costs"][0]
    assert (first["name"], first["flops"], first["parameters"], first["activation_bytes"]) == ("conv", 2 * conv, 108, 2 * 4 * 144)


def test_costs_count_each_trip_and_say_what_they_leave_out(graft, tmp_path):
    model = write(tmp_path, SIZES + GRAPHS["loop"] + "\n u = local.Mystery (x)")
    costs = graft.json("info", model)["costs"]
    assert (costs["flops"], costs["uncounted_nodes"]) == ("H*H*W", 1)


def test_a_fused_model_costs_about_what_its_matrix_products_do(graft, tmp_path):
    header = 'ir_version: 10, opset_import: ["" : 18, "com.microsoft" : 1]'
    model = write_model(tmp_path, "g (float[S, 32] x) => () { y = com.microsoft.MatMulNBits <K = 32, N = 8, bits = 4, block_size = 32> (x, b, s) }",
                        header, b=np.zeros((8, 1, 16), np.uint8), s=floats(8))
    assert graft.json("info", model)["costs"]["flops"] == "512*S"
