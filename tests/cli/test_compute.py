"""`compute` and the commands that append outputs, held against NumPy."""

import shlex

import numpy as np
import pytest

from support import floats, reference_inputs, run_reference, write_model

FEEDS = {
    "h": floats(2, 3, 4),
    "w": floats(4, 5, seed=1),
    "mask": np.array([[1, 1, 0], [1, 0, 0]]),
    "pixels": np.array([0, 7, 200, 255], np.uint8),
}
SIGNATURE = "(float[B, S, 4] h, float[4, 5] w, int64[B, S] mask, uint8[4] pixels) => (float[B, S, 4] y)"


def model_at(folder, opset=18):
    return write_model(folder, f"g {SIGNATURE} {{ y = Neg (h) }}", f'ir_version: 8, opset_import: ["" : {opset}]')


def computing(expression):
    return f"compute z {shlex.quote(expression)} --output"


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


NUMPY = {
    **vars(np),
    "softmax": softmax,
    "concat": np.concatenate,
    "normalize": lambda x, axis=-1: x / np.linalg.norm(x, axis=axis, keepdims=True),
    "norm": lambda x, axis: np.linalg.norm(x, axis=axis),
    **FEEDS,
}


@pytest.mark.parametrize("opset", [12, 18, 23])
@pytest.mark.parametrize(
    "expression",
    [
        "normalize(sum(h * mask[..., None], 1) / clip(sum(mask, 1, keepdims=True), 1e-9, None))",
        "-h ** 2 + 2 ** -1 * h - -.5",
        "(h - mean(h, (0, -1), keepdims=True)) / sqrt(abs(h) + 1e-3) @ w",
        "h[:, -1, ::-1] + h[0, 1:2] - h[..., None, 1:3][1, 0, 0, 1]",
        "where((h > 0) != (mask[:, :, None] == 1), h, -inf)",
        "pixels / 255 * 2 - 1",
        "mask / 2 + sum(pixels)",
        "softmax(h, 1) + softmax(h) * max(h) + norm(h, 0)",
        "argmax(transpose(h, [2, 0, -2]), 0) * 3 - min(mask, axis=0)",
        "reshape(concat([h, maximum(h, 0)], -1), [-1, 2])",
        "concat([h[:, -9::-1], h[:, -2::-1], h[:, -2:0:-1], h[:, 9:-9:-2]], 1)",
        "argmax(h > 0, 1)",
        "h",
    ],
)
def test_an_expression_computes_what_numpy_does(graft, tmp_path, opset, expression):
    got = run_reference(graft.edit(model_at(tmp_path, opset), computing(expression)), **FEEDS)["z"]
    wanted = eval(expression, NUMPY)
    assert got.shape == wanted.shape and got.dtype.kind == wanted.dtype.kind
    np.testing.assert_allclose(got, wanted, rtol=1e-5, atol=1e-6)


def test_a_count_for_each_sample_is_lined_up_with_the_samples(graft, tmp_path):
    edited = graft.edit(model_at(tmp_path), computing("sum(h * mask[..., None], 1) / sum(mask, 1)"))
    # With as many samples as features, NumPy's rule would run too, and divide by the wrong counts.
    feeds = FEEDS | {"h": floats(4, 3, 4), "mask": np.array([[1, 1, 0], [1, 0, 0], [1, 1, 1], [1, 0, 1]])}
    wanted = [row[kept == 1].mean(0) for row, kept in zip(feeds["h"], feeds["mask"], strict=True)]
    np.testing.assert_allclose(run_reference(edited, **feeds)["z"], wanted, rtol=1e-5)


@pytest.mark.parametrize(
    "expression, cause",
    [
        ("h +", "A value is missing at the end"),
        ("h + masc", '"mask"'),
        ("w + pixels", "Add does not fit"),
        ("sum(h, 3)", "has no axis 3"),
        ("sum(h, 1, 1, 1)", "sum(x, axis, keepdims)"),
        ("h[0, 0, 4]", "index 4 lies outside"),
        ("h[0, 0, 0, 0]", "too many"),
        ("mask // 2", "floor(a / b)"),
        ("pixels + 300", "300"),
        ("cast(h, float16) + 1e-9", "float16 cannot hold"),
        ("median(h)", "There is no function"),
    ],
)
def test_a_mistake_is_named(graft, tmp_path, expression, cause):
    assert cause in graft.refuses("edit", model_at(tmp_path), "--dry-run", "-e", computing(expression))


def test_a_name_that_is_taken_is_refused(graft, tmp_path):
    assert 'already a value named "y"' in graft.refuses("edit", model_at(tmp_path), "--dry-run", "-e", "compute y h+1")


def test_pooling_is_added_to_a_real_encoder(graft, shared):
    pooling = "normalize(sum(last_hidden_state * attention_mask[..., None], 1) / sum(attention_mask, 1))"
    feeds = reference_inputs("bert-dynamic")
    got = run_reference(graft.edit(shared / "bert-dynamic.onnx", computing(pooling)), **feeds)
    sums = (got["last_hidden_state"] * feeds["attention_mask"][..., None]).sum(1)
    np.testing.assert_allclose(got["z"], NUMPY["normalize"](sums), atol=1e-5)


@pytest.mark.parametrize("opset", [9, 18])
def test_softmax_and_top_k_are_appended(graft, tmp_path, opset):
    got = run_reference(
        graft.edit(model_at(tmp_path, opset), "append-softmax y", "append-top-k y 2 --softmax"), **FEEDS
    )
    wanted = softmax(-FEEDS["h"])
    np.testing.assert_allclose(got["probabilities"], wanted, rtol=1e-5)
    np.testing.assert_allclose(got["top_scores"], -np.sort(-wanted)[..., :2], rtol=1e-5)
    np.testing.assert_array_equal(got["top_indices"], np.argsort(-wanted)[..., :2])
    assert "only 4 scores" in graft.refuses("edit", model_at(tmp_path), "--dry-run", "-e", "append-top-k y 5")


@pytest.mark.parametrize("form", ["corners", "centers"])
@pytest.mark.parametrize("are_classes_last", [False, True])
def test_nms_keeps_the_best_of_boxes_that_overlap(graft, tmp_path, form, are_classes_last):
    corners = np.array([[[0, 0, 10, 10], [1, 1, 11, 11], [50, 50, 60, 60]]], np.float32)
    centers = np.concatenate([(corners[..., :2] + corners[..., 2:]) / 2, corners[..., 2:] - corners[..., :2]], -1)
    boxes = corners if form == "corners" else centers
    scores = np.array([[[0.6, 0.9, 0.1], [0.0, 0.2, 0.5]]], np.float32)
    scores = scores.transpose(0, 2, 1).copy() if are_classes_last else scores
    dims = "1, 3, 2" if are_classes_last else "1, 2, 3"
    source = write_model(
        tmp_path, f"g (float[1, 3, 4] b, float[{dims}] s) => (float[1, 3, 4] y) {{ y = Identity (b) }}"
    )
    got = run_reference(graft.edit(source, f"append-nms y s {form}"), b=boxes, s=scores)
    np.testing.assert_array_equal(got["detected_boxes"], boxes[0, [1, 2]])
    np.testing.assert_allclose(got["detected_scores"], [0.9, 0.5])
    assert got["detected_classes"].tolist() == [0, 1] and got["detected_samples"].tolist() == [0, 0]


def test_nms_asks_where_the_classes_lie_if_the_shape_does_not_tell(graft, tmp_path):
    source = write_model(tmp_path, "g (float[1, 3, 4] b, float[1, 3, 3] s) => (float[1, 3, 4] y) { y = Identity (b) }")
    assert "--classes first" in graft.refuses("edit", source, "--dry-run", "-e", "append-nms y s corners")
    graft.edit(source, "append-nms y s corners --classes last")
