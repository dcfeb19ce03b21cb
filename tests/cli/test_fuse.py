"""`fuse`, held against ONNX Runtime on the model as it was."""

import numpy as np
import onnx
import pytest

from support import assert_same_outputs, floats, op_counts, reference_inputs, write_model

OPSET_23 = 'ir_version: 11, opset_import: ["" : 23]'
LOWEST = np.finfo(np.float32).min


def number(value, dtype=np.float32):
    return np.array(value, dtype)


CONSTANTS = {
    "zero": number(0),
    "half": number(0.5),
    "one": number(1),
    "two": number(2),
    "three": number(3),
    "root2": number(2**0.5),
    "inverse_root2": number(2**-0.5),
    "cubic": number(0.044715),
    "slope": number((2 / np.pi) ** 0.5),
    "minus_half": number(-0.5),
    "epsilon": number(1e-3),
    "lowest": number(LOWEST),
    "minus_infinity": number(-np.inf),
    "minus_10000": number(-1e4),
    "last": np.array([-1]),
    "start": np.array([0]),
    "second": np.array([1]),
    "third": np.array([2]),
    "middle": np.array([4]),
    "end": np.array([8]),
    "gamma": floats(8, seed=1),
    "beta": floats(8, seed=2),
    "doubled": np.array([1, 1, 2, 1, 1]),
    "four_heads": np.array([0, 4, -1, 8]),
}


def model_of(folder, signature, body, header=OPSET_23, **weights):
    words = set(body.replace(",", " ").replace("(", " ").replace(")", " ").split())
    used = {name: array for name, array in CONSTANTS.items() if name in words}
    return write_model(folder, f"g {signature} {{ {body} }}", header, **used | weights)


def fused(graft, source, command="fuse", tolerance=1e-5, **feeds):
    """The ops of the result and what Graft said. It is checked here alone, since Graft's own check is switched off."""
    target = source.with_name("fused.onnx")
    said = graft("edit", source, "-o", target, "--no-verify", "-e", command).stderr
    onnx.checker.check_model(target, full_check=True)
    assert_same_outputs(target, source, tolerance, **feeds)
    return op_counts(target), said


ROWS = "(float[N, 3, 8] x) => (float[N, 3, 8] y)"
X = floats(2, 3, 8) * 3
ERF = "s = Div (x, root2) e = Erf (s) p = Add (e, one)"
TANH = """k = Mul (c, cubic) i = Add (x, k) j = Mul (slope, i) t = Tanh (j)
          p = Add (one, t) h = Mul (x, half) y = Mul (h, p)"""
CENTERED = "m = ReduceMean (x, last) d = Sub (x, m) q = Pow (d, two) v = ReduceMean (q, last) w = Add (v, epsilon)"
SQUARED = "q = Mul (x, x) v = ReduceMean (q, last) w = Add (epsilon, v)"


@pytest.mark.parametrize(
    "body, left",
    [
        (f"{ERF} a = Mul (x, p) y = Mul (a, half)", "Gelu"),
        (f"{ERF} a = Mul (half, p) y = Mul (a, x)", "Gelu"),
        ("s = Mul (inverse_root2, x) e = Erf (s) p = Add (one, e) a = Div (x, two) y = Mul (p, a)", "Gelu"),
        ("s = Div (x, root2) e = Erf (s) a = Mul (x, e) b = Add (a, x) y = Mul (b, half)", "Gelu"),
        (f"c = Pow (x, three) {TANH}", "Gelu"),
        (f"b = Mul (x, x) c = Mul (b, x) {TANH}", "Gelu"),
        (f"{CENTERED} r = Sqrt (w) n = Div (d, r) s = Mul (n, gamma) y = Add (s, beta)", "LayerNormalization"),
        (
            "m = GlobalAveragePool (x) d = Sub (x, m) q = Mul (d, d) v = GlobalAveragePool (q) "
            "w = Add (v, epsilon) r = Sqrt (w) y = Div (d, r)",
            "LayerNormalization",
        ),
        (f"{CENTERED} r = Pow (w, minus_half) again = Sub (x, m) y = Mul (r, again)", "LayerNormalization"),
        (
            f"{CENTERED} r = Sqrt (w) i = Reciprocal (r) f = Mul (i, gamma) "
            "a = Mul (x, f) b = Mul (m, f) c = Sub (beta, b) y = Add (a, c)",
            "LayerNormalization",
        ),
        (
            f"{SQUARED} r = Sqrt (w) i = Div (one, r) n = Mul (x, i) c = Cast <to = 1> (n) y = Mul (gamma, c)",
            "RMSNormalization",
        ),
        (f"{SQUARED} r = Sqrt (w) n = Div (x, r) s = Mul (n, gamma) y = Add (s, beta)", "RMSNormalization Add"),
    ],
)
def test_each_spelling_becomes_one_op(graft, tmp_path, body, left):
    counts, _ = fused(graft, model_of(tmp_path, ROWS, body), x=X)
    assert list(counts.elements()) == left.split()


@pytest.mark.parametrize(
    "body",
    [
        "s = Div (x, two) e = Erf (s) p = Add (e, one) a = Mul (x, p) y = Mul (a, half)",
        f"{ERF} y = Mul (x, p)",
        f"c = Pow (x, two) {TANH}",
        f"{ERF} a = Mul (x, p) b = Mul (a, half) y = Add (b, e)",
        f"{SQUARED} r = Sqrt (w) y = Div (r, x)",
        f"{SQUARED} r = Sqrt (w) o = Neg (x) y = Div (o, r)",
        f"{CENTERED} r = Sqrt (w) y = Div (x, r)",
    ],
)
def test_what_only_looks_like_an_idiom_stays(graft, tmp_path, body):
    source = model_of(tmp_path, ROWS, body)
    counts, said = fused(graft, source, x=X)
    assert counts == op_counts(source) and "nothing that could be fused" in said


def test_a_constant_that_a_caller_may_override_is_not_relied_on(graft, tmp_path):
    source = model_of(
        tmp_path, "(float[N, 3, 8] x, float half) => (float[N, 3, 8] y)", f"{ERF} a = Mul (x, p) y = Mul (a, half)"
    )
    counts, _ = fused(graft, source, x=X, half=number(2))
    assert "Gelu" not in counts


def test_a_norm_over_the_channels_is_left_with_its_reason(graft, tmp_path):
    body = f"{CENTERED} r = Sqrt (w) y = Div (d, r)".replace("last", "second")
    counts, said = fused(graft, model_of(tmp_path, ROWS, body), x=X)
    assert counts["ReduceMean"] == 2 and "other axes than the last" in said


def test_a_norm_of_float16_takes_its_casts_in(graft, tmp_path):
    body = f"x = Cast <to = 1> (h) {SQUARED} r = Sqrt (w) n = Div (x, r) c = Cast <to = 10> (n) y = Mul (c, scale)"
    source = model_of(
        tmp_path, "(float16[N, 3, 8] h) => (float16[N, 3, 8] y)", body, scale=floats(8).astype(np.float16)
    )
    # The squares of these do not fit float16.
    counts, _ = fused(graft, source, tolerance=2e-3, h=(X * 500).astype(np.float16))
    assert list(counts) == ["RMSNormalization"]


HEADS = {"q": floats(2, 4, 3, 8, seed=1), "k": floats(2, 4, 5, 8, seed=2), "v": floats(2, 4, 5, 8, seed=3)}
PRODUCT = "t = Transpose <perm = [0, 1, 3, 2]> (k) raw = MatMul (q, t) s = Div (raw, three)"
WEIGHTED = "w = Softmax (z) y = MatMul (w, v)"


def attention_of(folder, mask_type, body, key_heads=4):
    keys = f"float[B, {key_heads}, T, 8]"
    return model_of(folder, f"(float[B, 4, S, 8] q, {keys} k, {keys} v, {mask_type} m) => (float[B, 4, S, 8] y)", body)


def hiding(*shape):
    """True in about half of the places, and in the whole first row."""
    hidden = floats(*shape, seed=5) > 0
    hidden.reshape(-1, shape[-1])[0] = True
    return hidden


@pytest.mark.parametrize(
    "dims, shape",
    [("B, 1, 1, T", (2, 1, 1, 5)), ("B, 1, S, T", (2, 1, 3, 5)), ("4, S, T", (4, 3, 5)), ("S, T", (3, 5)), ("T", (5,))],
)
@pytest.mark.parametrize(
    "mask_type, masking",
    [
        ("float", "z = Add (s, m)"),
        ("float", "a = Add (m, s) z = Mul (a, half)"),
        ("bool", "z = Where (m, lowest, s)"),
        ("bool", "z = Where (m, s, lowest)"),
        ("bool", "c = Cast <to = 1> (m) z = Sub (s, c)"),
    ],
)
def test_attention_with_each_kind_of_mask(graft, tmp_path, dims, shape, mask_type, masking):
    source = attention_of(tmp_path, f"{mask_type}[{dims}]", f"{PRODUCT} {masking} {WEIGHTED}")
    mask = hiding(*shape) if mask_type == "bool" else np.where(hiding(*shape), LOWEST, floats(*shape))
    counts, _ = fused(graft, source, m=mask, **HEADS)
    assert counts["Attention"] == 1 and "Softmax" not in counts and "MatMul" not in counts


def test_a_row_that_is_wholly_masked_stays_zero(graft, tmp_path):
    guard = "p = Softmax (z) nan = IsNaN (p) w = Where (nan, zero, p) y = MatMul (w, v)"
    source = attention_of(tmp_path, "bool[B, 1, S, T]", f"{PRODUCT} z = Where (m, minus_infinity, s) {guard}")
    counts, _ = fused(graft, source, m=hiding(2, 1, 3, 5), **HEADS)
    assert counts["Attention"] == 1


@pytest.mark.parametrize("mask_heads, repeats_left", [(1, 0), (4, 2)])
def test_heads_that_share_keys_are_repeated_only_where_the_runtime_needs_it(graft, tmp_path, mask_heads, repeats_left):
    repeating = "".join(
        f"""{name}1 = Unsqueeze ({name}, third) {name}2 = Expand ({name}1, doubled)
            {name}3 = Reshape ({name}2, four_heads) """
        for name in "kv"
    )
    body = f"{repeating} {PRODUCT.replace('(k)', '(k3)')} z = Add (s, m) w = Softmax (z) y = MatMul (w, v3)"
    source = attention_of(tmp_path, f"float[B, {mask_heads}, S, T]", body, key_heads=2)
    counts, _ = fused(
        graft, source, q=HEADS["q"], k=HEADS["k"][:, :2], v=HEADS["v"][:, :2], m=floats(2, mask_heads, 3, 5)
    )
    assert counts["Attention"] == 1 and counts["Unsqueeze"] == repeats_left


def test_attention_with_three_axes(graft, tmp_path):
    signature = "(float[B, S, 8] q, float[B, 8, T] k, float[B, T, 8] v, float[B, 1, T] m) => (float[B, S, 8] y)"
    source = model_of(tmp_path, signature, f"s = MatMul (q, k) z = Add (s, m) {WEIGHTED}")
    counts, _ = fused(graft, source, q=floats(2, 3, 8), k=floats(2, 8, 5), v=floats(2, 5, 8), m=floats(2, 1, 5))
    assert counts["Attention"] == 1


@pytest.mark.parametrize(
    "axes, scoring, weighting",
    [
        ("BHSD", '"bhid,bhjd->bhij"> (q, k)', '"bhij,bhjd->bhid"> (w, v)'),
        ("BHSD", '"...id, ...jd -> ...ij"> (q, k)', '"...jd,...ij->...id"> (v, w)'),
        ("BSHD", '"aecd,abcd->acbe"> (k, q)', '"acbe,aecd->abcd"> (w, v)'),
        ("BSD", '"bid,bjd->bij"> (q, k)', '"bij,bjd->bid"> (w, v)'),
        ("SBD", '"ibd,jbd->bij"> (q, k)', '"bij,jbd->ibd"> (w, v)'),
    ],
)
@pytest.mark.parametrize("key_count", [3, 5])
def test_attention_written_with_einsum(graft, tmp_path, axes, scoring, weighting, key_count):
    def declared(tokens):
        return "float[" + ", ".join({"H": "4", "D": "8", "S": tokens}.get(axis, axis) for axis in axes) + "]"

    def data(tokens, seed):
        return floats(*({"B": 2, "H": 4, "D": 8, "S": tokens}[axis] for axis in axes), seed=seed)

    signature = f"({declared('S')} q, {declared('T')} k, {declared('T')} v, float[T] m) => ({declared('S')} y)"
    body = f"""r = Einsum <equation = {scoring} s = Div (r, three) z = Add (s, m) w = Softmax (z)
               y = Einsum <equation = {weighting}"""
    feeds = {"q": data(3, 1), "k": data(key_count, 2), "v": data(key_count, 3), "m": floats(key_count)}
    counts, _ = fused(graft, model_of(tmp_path, signature, body), **feeds)
    assert counts["Attention"] == 1 and "Einsum" not in counts


@pytest.mark.parametrize(
    "body, reason",
    [
        (f"{PRODUCT} z = Where (m, minus_10000, s) {WEIGHTED}", "replaces scores by -10000"),
        (f"{PRODUCT} z = Mul (s, minus_half) {WEIGHTED}", "scale is not above 0"),
        (f"{PRODUCT} c = Tanh (s) z = Mul (c, three) {WEIGHTED}", "caps its scores"),
        (
            f'{PRODUCT} w = Softmax (s) y = Einsum <equation = "bhij,bhkd->bhid"> (w, v)',
            "a form that Graft does not know",
        ),
        (f"{PRODUCT} w = Softmax <axis = 2> (s) y = MatMul (w, v)", "a form that Graft does not know"),
    ],
)
def test_an_attention_that_the_op_would_change_is_left(graft, tmp_path, body, reason):
    counts, said = fused(graft, attention_of(tmp_path, "bool[B, 1, S, T]", body), m=hiding(2, 1, 3, 5), **HEADS)
    assert "Attention" not in counts and reason in said


@pytest.mark.parametrize("keys, mask", [("N", "B"), ("B", "N")])
def test_a_batch_with_another_name_may_be_broadcast_and_is_left(graft, tmp_path, keys, mask):
    inputs = f"float[B, 4, S, 8] q, float[{keys}, 4, T, 8] k, float[{keys}, 4, T, 8] v, float[{mask}, 1, S, T] m"
    signature = f"({inputs}) => (float[?, 4, S, 8] y)"
    source = model_of(tmp_path, signature, f"{PRODUCT} z = Add (s, m) {WEIGHTED}")
    samples = {"B": 1, "N": 2}
    feeds = {
        "q": HEADS["q"][:1],
        "k": HEADS["k"][: samples[keys]],
        "v": HEADS["v"][: samples[keys]],
        "m": floats(samples[mask], 1, 3, 5),
    }
    counts, said = fused(graft, source, **feeds)
    assert "Attention" not in counts and "was left as it is" in said


ROTATING = """low = Slice (x, start, middle, last) high = Slice (x, middle, end, last) minus = Neg (high)
              turned = Concat <axis = -1> (minus, low) a = Mul (x, cos) b = Mul (turned, sin) y = Add (a, b)"""


@pytest.mark.parametrize("second_half, is_fused", [("angles", True), ("others", False)])
def test_rotary_embedding_is_fused_only_if_both_halves_have_the_same_angles(graft, tmp_path, second_half, is_fused):
    signature = "(float[B, 4, S, 8] x, float[S, 4] angles, float[S, 4] others) => (float[B, 4, S, 8] y)"
    body = f"both = Concat <axis = 1> (angles, {second_half}) cos = Cos (both) sin = Sin (both) {ROTATING}"
    counts, said = fused(
        graft, model_of(tmp_path, signature, body), x=HEADS["q"], angles=floats(3, 4), others=floats(3, 4, seed=1)
    )
    assert ("RotaryEmbedding" in counts) == is_fused
    assert ("two halves" in said) != is_fused


@pytest.mark.parametrize("table, is_fused", [(np.tile(floats(3, 4), 2), True), (floats(3, 8), False)])
def test_stored_angles_are_read_to_compare_their_halves(graft, tmp_path, table, is_fused):
    source = model_of(
        tmp_path, "(float[B, 4, 3, 8] x) => (float[B, 4, 3, 8] y)", ROTATING, cos=np.cos(table), sin=np.sin(table)
    )
    counts, _ = fused(graft, source, x=HEADS["q"])
    assert ("RotaryEmbedding" in counts) == is_fused


def test_a_rotary_embedding_of_neighbors_is_recognized_and_left(graft, tmp_path):
    body = """even = Slice (x, start, end, last, third) odd = Slice (x, second, end, last, third) minus = Neg (odd)
              a = Unsqueeze (minus, last) b = Unsqueeze (even, last) pairs = Concat <axis = -1> (a, b)
              turned = Reshape (pairs, four_heads) c = Mul (x, cos) d = Mul (turned, sin) y = Add (c, d)"""
    source = model_of(
        tmp_path,
        "(float[B, 4, 3, 8] x) => (float[B, 4, 3, 8] y)",
        body,
        cos=np.ones((3, 8), np.float32),
        sin=np.ones((3, 8), np.float32),
    )
    counts, said = fused(graft, source, x=HEADS["q"])
    assert "RotaryEmbedding" not in counts and "neighboring" in said


def test_an_opset_that_lacks_an_op_is_named_and_only_chooses_the_kinds(graft, tmp_path):
    body = f"""{CENTERED} r = Sqrt (w) n = Div (d, r)
               s = Div (n, root2) e = Erf (s) p = Add (e, one) a = Mul (n, p) y = Mul (a, half)"""
    source = model_of(tmp_path, ROWS, body, 'ir_version: 10, opset_import: ["" : 18]')
    counts, said = fused(graft, source, x=X)
    assert counts["LayerNormalization"] == 1 and counts["Erf"] == 1 and '"set-opset 20"' in said
    assert '"set-opset 20" converts it' in graft.refuses("edit", source, "--dry-run", "-e", "fuse --only gelu")
    assert "layernorm, rmsnorm, gelu, rope, attention" in graft.refuses(
        "edit", source, "--dry-run", "-e", "fuse --only relu"
    )
    counts = op_counts(graft.edit(source, "set-opset 20", "fuse --only GELU"))
    assert counts["Gelu"] == 1 and counts["ReduceMean"] == 2


@pytest.mark.parametrize(
    "name",
    [
        "bert-dynamic",
        "distilbert-local-functions",
        "gpt2-12-layers-kv-cache",
        "llama-32-layers-kv-cache",
        "llama-int4-matmulnbits",
        "vit-dynamo",
        "vit-fp16",
    ],
)
def test_nothing_is_left_spelled_out_in_a_real_transformer(graft, shared, name):
    source = shared / f"{name}.onnx"
    target = graft.edit(source, "set-opset 23", "fuse")
    assert not {"Softmax", "Erf", "ReduceMean", "Tanh", "Neg"} & set(op_counts(target))
    assert_same_outputs(target, source, 1e-2 if "fp16" in name else 1e-4, **reference_inputs(name))
