"""Small nets as exporters trace them: every size that the framework knew is a constant.

Each function takes the sizes of its input, and returns its nodes as ONNX text with its constants. Weights depend on
nothing but their own shape, so that one net can be built at two sizes.
"""

import numpy as np

from support import floats

MAPS = {}
PICTURES = {}
SEQUENCES = {}


def among(nets):
    return lambda build: nets.setdefault(build.__name__, build)


def ints(*numbers):
    return np.array(numbers, np.int64)


def singles(array):
    return np.asarray(array, np.float32)


def grid(height, width):
    """Shape height × width × 2, with x first."""
    return singles(np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1))


HALVE = "MaxPool <kernel_shape = [2, 2], strides = [2, 2]>"
TO_LAST = "Transpose <perm = [0, 2, 3, 1]>"
TO_FIRST = "Transpose <perm = [0, 3, 1, 2]>"

# PyTorch's style. The input is 1 × 4 × h × w.


@among(MAPS)
def classifier_head(h, w):
    text = f"p = AveragePool <kernel_shape = [{h}, {w}]> (x) f = Reshape (p, s) y = Gemm (f, k)"
    return text, dict(s=ints(1, 4), k=floats(4, 3))


@among(MAPS)
def strip_pool(h, w):
    return f"p = MaxPool <kernel_shape = [{h}, 1]> (x) y = Mul (x, p)", {}


@among(MAPS)
def skip_connection(h, w):
    text = f'p = {HALVE} (x) u = Resize <mode = "linear"> (p, "", "", s) y = Concat <axis = 1> (u, x)'
    return text, dict(s=ints(1, 4, h, w))


@among(MAPS)
def pyramid_of_pools(h, w):
    window = f"[{h // 2}, {w // 2}]"
    text = f"""g = GlobalAveragePool (x) p = AveragePool <kernel_shape = {window}, strides = {window}> (x)
        a = Resize (g, "", "", s) b = Resize (p, "", "", s) y = Concat <axis = 1> (x, a, b)"""
    return text, dict(s=ints(1, 4, h, w))


@among(MAPS)
def pooled_and_spread(h, w):
    return "g = GlobalMaxPool (x) y = Expand (g, s)", dict(s=ints(1, 4, h, w))


@among(MAPS)
def channel_shuffle(h, w):
    text = "a = Reshape (x, s) b = Transpose <perm = [0, 2, 1, 3, 4]> (a) y = Reshape (b, t)"
    return text, dict(s=ints(1, 2, 2, h, w), t=ints(1, 4, h, w))


@among(MAPS)
def pixel_shuffle(h, w):
    text = "a = Reshape (x, s) b = Transpose <perm = [0, 1, 4, 2, 5, 3]> (a) y = Reshape (b, t)"
    return text, dict(s=ints(1, 1, 2, 2, h, w), t=ints(1, 1, 2 * h, 2 * w))


@among(MAPS)
def attention_over_the_map(h, w):
    text = """a = Reshape (x, s) b = Transpose <perm = [0, 2, 1]> (a) c = MatMul (b, a) d = Softmax (c)
        e = MatMul (a, d) y = Reshape (e, t)"""
    return text, dict(s=ints(1, 4, h * w), t=ints(1, 4, h, w))


@among(MAPS)
def columns_first(h, w):
    text = """a = Transpose <perm = [0, 1, 3, 2]> (x) b = Reshape (a, s) c = CumSum (b, axis) d = Reshape (c, t)
        y = Transpose <perm = [0, 1, 3, 2]> (d)"""
    return text, dict(s=ints(1, 4, h * w), t=ints(1, 4, w, h), axis=np.array(2))


@among(MAPS)
def group_norm(h, w):
    text = "a = Reshape (x, s) b = InstanceNormalization (a, k, k) y = Reshape (b, t)"
    return text, dict(s=ints(0, 2, -1), t=ints(1, 4, h, w), k=floats(2))


@among(MAPS)
def windows(h, w):
    text = f"""a = {TO_LAST} (x) b = Reshape (a, s) c = Transpose <perm = [0, 1, 3, 2, 4, 5]> (b) d = Reshape (c, t)
        y = Softmax <axis = 1> (d)"""
    return text, dict(s=ints(1, h // 4, 4, w // 4, 4, 4), t=ints(-1, 16, 4))


@among(MAPS)
def coordinate_attention(h, w):
    text = """a = ReduceMean (x, columns) b = ReduceMean (x, rows) c = Transpose <perm = [0, 1, 3, 2]> (b)
        d = Concat <axis = 2> (a, c) e = Sigmoid (d) f, g = Split <axis = 2> (e, parts)
        i = Transpose <perm = [0, 1, 3, 2]> (g) j = Mul (x, f) y = Mul (j, i)"""
    return text, dict(columns=ints(3), rows=ints(2), parts=ints(h, w))


@among(MAPS)
def mean_as_a_sum(h, w):
    return "a = ReduceSum (x, axes) y = Div (a, area)", dict(axes=ints(2, 3), area=singles(h * w))


@among(MAPS)
def padded_and_cropped(h, w):
    text = "a = Pad (x, pads) b = Relu (a) y = Slice (b, starts, ends, axes)"
    return text, dict(pads=ints(0, 0, 0, 0, 0, 0, 3, 3), starts=ints(0, 0), ends=ints(h, w), axes=ints(2, 3))


@among(MAPS)
def detection_heads(h, w):
    text = f"""p = {HALVE} (x) a = {TO_LAST} (x) b = {TO_LAST} (p) c = Reshape (a, s) d = Reshape (b, t)
        y = Concat <axis = 1> (c, d)"""
    return text, dict(s=ints(1, h * w * 2, 2), t=ints(1, h * w // 2, 2))


@among(MAPS)
def cell_grid(h, w):
    text = "a = Reshape (x, s) b = Transpose <perm = [0, 1, 3, 4, 2]> (a) c = Add (b, cells) y = Reshape (c, t)"
    return text, dict(s=ints(1, 2, 2, h, w), t=ints(1, -1, 2), cells=grid(h, w) - 0.5)


@among(MAPS)
def anchor_points(h, w):
    text = f"""p = {HALVE} (x) a = Reshape (x, s) b = Reshape (p, s) c = Concat <axis = 2> (a, b)
        d, e = Split <axis = 1> (c, parts) f = Sub (points, d) y = Mul (f, strides)"""
    points = np.concatenate([grid(h, w).reshape(-1, 2), grid(h // 2, w // 2).reshape(-1, 2)]).T[None] + 0.5
    strides = singles([[8] * (h * w) + [16] * (h * w // 4)])
    return text, dict(s=ints(1, 4, -1), parts=ints(2, 2), points=points, strides=strides)


@among(MAPS)
def coordinate_channels(h, w):
    channels = np.stack(np.meshgrid(np.linspace(-1, 1, w), np.linspace(0, 1, h)))[None]
    return "y = Concat <axis = 1> (x, k)", dict(k=singles(channels))


@among(MAPS)
def mask_of_ones(h, w):
    text = "m = ConstantOfShape <value = float[1] {1}> (s) c = CumSum (m, axis) y = Add (x, c)"
    return text, dict(s=ints(1, 1, h, w), axis=np.array(3))


@among(MAPS)
def interpolated_positions(h, w):
    text = 'a = Resize <mode = "cubic"> (k, "", "", s) b = Reshape (a, t) c = Reshape (x, t) y = Add (b, c)'
    return text, dict(k=floats(1, 4, 5, 5), s=ints(1, 4, h, w), t=ints(1, 4, -1))


@among(MAPS)
def learned_positions(h, w):
    return "a = Reshape (x, s) y = Add (a, k)", dict(s=ints(1, 4, -1), k=floats(1, 4, h * w))


@among(MAPS)
def scaled_flow(h, w):
    text = f"a = Slice (x, starts, ends, axes) b = {TO_LAST} (a) c = Add (b, cells) y = Div (c, sides)"
    return text, dict(starts=ints(0), ends=ints(2), axes=ints(1), cells=grid(h, w), sides=singles([w - 1, h - 1]))


@among(MAPS)
def scaled_priors(h, w):
    text = f"a = {TO_LAST} (x) b = Reshape (a, s) y = Add (b, priors)"
    priors = np.concatenate([(grid(h, w) + 0.5) / [w, h], np.ones((h, w, 2)) * 3 / [w, h]], -1)
    return text, dict(s=ints(1, -1, 4), priors=singles(priors).reshape(1, -1, 4))


# TensorFlow's style. The input is 1 × h × w × 4.


def same_pads(*sizes):
    totals = [(size - 1) // 2 * 2 + 3 - size for size in sizes]
    return [total // 2 for total in totals] + [total - total // 2 for total in totals]


@among(PICTURES)
def same_padding(h, w):
    text = f"""a = {TO_FIRST} (x) b = Conv <strides = [2, 2], pads = {same_pads(h, w)}> (a, k)
        c = MaxPool <kernel_shape = [3, 3], strides = [2, 2], pads = {same_pads((h + 1) // 2, (w + 1) // 2)}> (b)
        y = {TO_LAST} (c)"""
    return text, dict(k=floats(4, 4, 3, 3))


@among(PICTURES)
def squeeze_and_excite(h, w):
    text = f"""a = {TO_FIRST} (x) b = GlobalAveragePool (a) c = Squeeze (b, axes) d = MatMul (c, k)
        e = Reshape (d, s) y = Mul (x, e)"""
    return text, dict(axes=ints(2, 3), k=floats(4, 4), s=ints(1, 1, 1, 4))


@among(PICTURES)
def image_pooling(h, w):
    text = f"""a = {TO_FIRST} (x) b = AveragePool <kernel_shape = [{h}, {w}], strides = [{h}, {w}]> (a)
        c = Resize (b, "", scales) y = Concat <axis = 1> (a, c)"""
    return text, dict(scales=singles([1, 1, h, w]))


@among(PICTURES)
def dense_on_each_pixel(h, w):
    return "a = Reshape (x, s) b = MatMul (a, k) y = Reshape (b, t)", dict(
        s=ints(h * w, 4), k=floats(4, 3), t=ints(1, h, w, 3)
    )


@among(PICTURES)
def layer_norm_as_batch_norm(h, w):
    text = """a = Reshape (x, s) m = ReduceMean <keepdims = 0> (a, axes) q = ReduceSumSquare <keepdims = 0> (a, axes)
        b = BatchNormalization (a, ones, zeros, m, q) y = Reshape (b, t)"""
    ones = np.ones(h * w, np.float32)
    return text, dict(s=ints(1, h * w, 4, 1), axes=ints(0, 2, 3), ones=ones, zeros=0 * ones, t=ints(1, h, w, 4))


# Both styles. The input is 1 × n × 8.


@among(SEQUENCES)
def heads(n):
    text = """a = Reshape (x, s) q = Transpose <perm = [1, 0, 2]> (a) k = Transpose <perm = [1, 2, 0]> (a)
        b = MatMul (q, k) c = Softmax (b) d = MatMul (c, q) e = Transpose <perm = [1, 0, 2]> (d) y = Reshape (e, t)"""
    return text, dict(s=ints(n, 2, 4), t=ints(1, n, 8))


@among(SEQUENCES)
def causal_mask(n):
    text = "k = Transpose <perm = [0, 2, 1]> (x) a = MatMul (x, k) b = Add (a, mask) c = Softmax (b) y = MatMul (c, x)"
    return text, dict(mask=singles(np.triu(np.full((1, n, n), -1e9), 1)))


@among(SEQUENCES)
def mask_with_keys_first(n):
    text = "k = Transpose <perm = [0, 2, 1]> (x) a = MatMul (x, k) b = Where (mask, a, low) y = Softmax <axis = 1> (b)"
    return text, dict(mask=np.triu(np.ones((n, n), bool)), low=singles(-1e4))


def angles(n):
    return singles(np.arange(n))[:, None] * singles(100.0 ** -(np.arange(4) / 4))


@among(SEQUENCES)
def sinusoids(n):
    return "y = Add (x, k)", dict(k=np.stack([np.sin(angles(n)), np.cos(angles(n))], -1).reshape(1, n, 8))


@among(SEQUENCES)
def rotary_tables(n):
    text = "a = Mul (x, cos) b = Neg (x) c = Mul (b, sin) y = Add (a, c)"
    return text, dict(cos=np.cos(np.tile(angles(n), 2)), sin=np.sin(np.tile(angles(n), 2)))


@among(SEQUENCES)
def position_ids(n):
    return "a = Gather (k, ids) y = Add (x, a)", dict(k=floats(64, 8), ids=np.arange(n)[None])


@among(SEQUENCES)
def first_rows_of_a_table(n):
    return "a = Slice (k, start, end) y = Add (x, a)", dict(k=floats(64, 8), start=ints(0), end=ints(n))


@among(SEQUENCES)
def last_state(n):
    text = """a = Transpose <perm = [1, 0, 2]> (x) b = GRU <hidden_size = 3> (a, k, r) c = Reshape (b, s)
        y = Gather (c, last)"""
    return text, dict(k=floats(1, 9, 8), r=floats(1, 9, 3), s=ints(n, 1, 3), last=np.array(n - 1))


@among(SEQUENCES)
def time_first_by_reshape(n):
    text = 'a = Reshape (x, s) b = LSTM <hidden_size = 3> (a, k, r, "", "", state, state) y = Reshape (b, t)'
    state = np.zeros((1, 1, 3), np.float32)
    return text, dict(s=ints(n, 1, 8), k=floats(1, 12, 8), r=floats(1, 12, 3), state=state, t=ints(1, n, 3))


@among(SEQUENCES)
def sorted_steps(n):
    return "y, order = TopK <axis = 1> (x, k)", dict(k=ints(n))


@among(SEQUENCES)
def last_three(n):
    return "y = Slice (x, start, end, axes)", dict(start=ints(n - 3), end=ints(2**62), axes=ints(1))


@among(SEQUENCES)
def covariance(n):
    return "t = Transpose <perm = [0, 2, 1]> (x) a = MatMul (t, x) y = Div (a, count)", dict(count=singles(n - 1))


@among(SEQUENCES)
def class_token(n):
    text = "a = Concat <axis = 1> (k, x) b = Softmax <axis = 1> (a) y = Slice (b, start, end, start)"
    return text, dict(k=floats(1, 1, 8), start=ints(1), end=ints(n + 1))
