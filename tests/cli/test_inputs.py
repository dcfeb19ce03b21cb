"""Generated, typed and image inputs, and the runtime's options."""

import numpy as np
import pytest

from support import RUNNABLE_NAMES, floats, write_model


def passing(folder, declared):
    return write_model(folder, f"g ({declared} x) => ({declared} y) {{ y = Identity (x) }}")


def value_of(graft, model, *arguments, name="y"):
    graft("run", model, "--value", name, "-o", model.with_name("out.npz"), *arguments)
    return np.load(model.with_name("out.npz"))[name]


def write_picture(path, pixels):
    path.write_bytes(f"P6 {pixels.shape[1]} {pixels.shape[0]} 255\n".encode() + pixels.astype(np.uint8).tobytes())
    return f"x={path}"


@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_a_shared_model_runs_unaided_or_names_the_input_that_it_needs(graft, shared, name):
    assert "NaN" not in graft("run", shared / f"{name}.onnx", "--seed", 3).stdout
    if name == "silero-vad":
        assert 'The input "input"' in graft.refuses("run", shared / f"{name}.onnx", "--dim", "input_1=1")


def test_generated_ids_fit_their_table_masks_are_ones_and_sizes_meet_the_graph(graft, tmp_path):
    model = write_model(tmp_path, """g (int64[N] ids, int64[N] attention_mask, float[M] x) => (float[N, 2] y, float[?, 3] z) <int64[2] s = {-1, 3}> {
        same = Identity (ids)
        y = Gather (table, same)
        z = Reshape (x, s) }""", table=floats(7, 2))
    assert set(value_of(graft, model, "--dim", "N=200", name="ids")) == set(range(7))
    assert value_of(graft, model, "--dim", "N=3", name="attention_mask").tolist() == [1, 1, 1]
    assert value_of(graft, model, name="x").shape == (3,)


@pytest.mark.parametrize("declared, text, wanted", [
    ("int64", "9007199254740993", 9007199254740993),
    ("float[2, 2]", " 0.5 ", [[0.5, 0.5], [0.5, 0.5]]),
    ("int64[B, S]", "1, 2, 3", [[1, 2, 3]]),
    ("int64[B, S]", "[[1, 2], [3, 4], [5, 6]]", [[1, 2], [3, 4], [5, 6]]),
    ("bool[2]", "true false", [True, False]),
])
def test_typed_values_take_the_inputs_shape(graft, tmp_path, declared, text, wanted):
    assert value_of(graft, passing(tmp_path, declared), "--input-value", f"x={text}").tolist() == wanted


def test_wrong_typed_values_are_told_with_what_was_expected(graft, tmp_path):
    for text in ("1, 2, 3", "[[1, 2], [3]]", "many", "0.5"):
        assert "takes int64 2×2" in graft.refuses("run", passing(tmp_path, "int64[2, 2]"), "--input-value", f"x={text}")


def test_an_image_is_laid_out_ordered_and_normalised(graft, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (4, 6, 3))
    given = write_picture(tmp_path / "a picture.PPM", pixels)
    got = value_of(graft, passing(tmp_path, "float[2, 3, H, W]"), "--input", given, "--image", "channels=BGR", "--image", "mean=0.1,0.2,0.3", "--image", "std=0.5")
    wanted = ((pixels[..., ::-1] / 255 - [0.1, 0.2, 0.3]) / 0.5).transpose(2, 0, 1)
    np.testing.assert_allclose(got, [wanted, wanted], atol=1e-6)
    np.testing.assert_array_equal(value_of(graft, passing(tmp_path, "uint8[N, 4, 6, 3]"), "--input", given), [pixels])
    assert "takes float32 1×5×4×6" in graft.refuses("run", passing(tmp_path, "float[1, 5, 4, 6]"), "--input", given)


def test_an_image_is_stretched_cropped_or_padded(graft, tmp_path):
    pixels = np.full((8, 24, 3), 100)
    pixels[:, 8:16] = 200
    given, model = write_picture(tmp_path / "wide.ppm", pixels), passing(tmp_path, "uint8[1, 1, 6, 6]")
    stretched, cropped, padded = (value_of(graft, model, "--input", given, "--image", f"fit={fit}")[0, 0] for fit in ("stretch", "crop", "pad"))
    assert stretched[:, 0].tolist() == [100] * 6 and stretched[0, 2] > 190
    assert cropped.min() > 190
    assert padded[:, 0].tolist() == [0, 0, 100, 100, 0, 0]


def test_the_runtimes_options_reach_it(graft, tmp_path):
    model = write_model(tmp_path, "g (float[1] x) => (float[1] y) { y = Add (x, x) }")
    tiny = ("--input-value", "x=1e-40", "--threads", 1, "--optimisation", "ALL")
    assert value_of(graft, model, *tiny) > 0
    assert value_of(graft, model, *tiny, "--session-option", "session.set_denormal_as_zero=1") == 0
    # Graft sets this one too.
    assert value_of(graft, model, *tiny, "--session-option", "session.disable_prepacking=1") != 0
    assert "off, basic, extended, all" in graft.refuses("run", model, "--optimisation", "most")


def test_typed_strings_may_stand_in_quotes(graft, tmp_path):
    model = write_model(tmp_path, "g (string[N] x) => (string[N] y) { y = Identity (x) }")
    for text, wanted in [('["a,b", "c"]', ["a,b", "c"]), ('"a,b"', ["a,b"]), ("a, b", ["a", "b"])]:
        graft("run", model, "--input-value", f"x={text}", "-o", tmp_path / "out.npz")
        assert list(np.load(tmp_path / "out.npz")["y"]) == wanted
