"""Pictures as cameras, scanners and editors save them. Pillow is the judge of what they show."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from support import write_model

COLOURS = np.random.default_rng(0).integers(0, 256, (6, 8, 3), dtype=np.uint8)
DEEP = (np.arange(48, dtype=np.uint16) * 1301 + 7).reshape(6, 8)
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16)


def arguments(path, declared, options):
    model = write_model(path.parent, f"g ({declared} x) => ({declared} y) {{ y = Identity (x) }}")
    return "run", model, "--input", f"x={path}", *(word for option in options for word in ("--image", option))


def fed(graft, path, declared="uint8[H, W, 3]", *options):
    """What the model is given, and the notes."""
    notes = graft(*arguments(path, declared, options), "-o", path.with_name("out.npz")).stderr
    return np.load(path.with_name("out.npz"))["y"], notes


def saved(path, picture, **options):
    (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(path, **options)
    return path


@pytest.mark.parametrize(
    "name, mode",
    [
        ("a.TIF", "RGB"),
        ("a.tiff", "L"),
        ("a.tif", "P"),
        ("a.tif", "CMYK"),
        ("a.tif", "1"),
        ("a.JPG", "CMYK"),
        ("a.jfif", "L"),
        ("a.PNG", "P"),
        ("a.png", "1"),
        ("a.bmp", "P"),
    ],
)
def test_each_colour_mode_gives_its_colours(graft, tmp_path, name, mode):
    path = saved(tmp_path / name, Image.fromarray(COLOURS).convert(mode))
    np.testing.assert_allclose(fed(graft, path)[0], np.asarray(Image.open(path).convert("RGB"), int), atol=1)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_sixteen_bits_are_kept(graft, tmp_path, name):
    path = saved(tmp_path / name, DEEP)
    np.testing.assert_allclose(fed(graft, path, "float[1, 1, 6, 8]")[0][0, 0], DEEP / 65535, rtol=1e-6)
    np.testing.assert_array_equal(fed(graft, path, "uint16[6, 8]")[0], DEEP)
    narrowed, notes = fed(graft, path, "uint8[6, 8]")
    np.testing.assert_array_equal(narrowed, np.round(DEEP / 257))
    assert "16 bits" in notes


def test_sixteen_bits_outlive_scaling(graft, tmp_path):
    path = saved(tmp_path / "dark.png", np.full((20, 20), 100, np.uint16))
    np.testing.assert_allclose(fed(graft, path, "float[5, 5]", "range=65535")[0], 100, atol=1)


def test_a_kind_that_would_lose_something_is_refused(graft, tmp_path):
    assert "8 bits" in graft.refuses(*arguments(saved(tmp_path / "a.pgm", DEEP), "float[6, 8]", []))
    grey_and_alpha = saved(tmp_path / "a.tif", np.dstack([RAMP, RAMP]))
    assert "2 channels of 8 bits and transparency" in graft.refuses(*arguments(grey_and_alpha, "float[6, 8]", []))
    signed = saved(tmp_path / "a.tif", DEEP, tiffinfo={339: 2})
    assert "16 signed bits" in graft.refuses(*arguments(signed, "float[6, 8]", []))


def test_a_tiff_of_floats_keeps_its_values(graft, tmp_path):
    values = np.float32(DEEP) / 1000 - 5
    np.testing.assert_allclose(fed(graft, saved(tmp_path / "a.tif", values), "float[6, 8]")[0], values, rtol=1e-6)


@pytest.mark.parametrize("name, mode", [("a.png", "RGBA"), ("a.png", "LA"), ("a.tif", "RGBA")])
def test_a_transparent_picture_is_laid_over_white(graft, tmp_path, name, mode):
    picture = Image.fromarray(np.dstack([COLOURS, RAMP[:6, :8] * 2])).convert(mode)
    path = saved(tmp_path / name, picture)
    for options, colour in [([], "white"), (["background=black"], "black")]:
        wanted = Image.alpha_composite(Image.new("RGBA", picture.size, colour), picture.convert("RGBA")).convert("RGB")
        got, notes = fed(graft, path, "uint8[H, W, 3]", *options)
        np.testing.assert_allclose(got, np.asarray(wanted, int), atol=1)
        assert ("taken as white" in notes) == (not options)


def test_a_white_drawing_does_not_vanish(graft, tmp_path):
    got, notes = fed(graft, saved(tmp_path / "a.png", np.dstack([np.full_like(RAMP, 255), RAMP])), "uint8[16, 16]")
    np.testing.assert_array_equal(got, RAMP)
    assert "taken as black" in notes


@pytest.mark.parametrize(
    "name, orientation", [("a.jpg", 6), ("a.tif", 8), ("a.webp", 5), *(("a.png", each) for each in range(2, 9))]
)
def test_a_photo_stands_as_its_exif_says(graft, tmp_path, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(tmp_path / name, COLOURS[..., 0], exif=exif, lossless=True)
    with open(path, "rb") as file:
        wanted = ImageOps.exif_transpose(Image.open(file)).convert("RGB")
    np.testing.assert_allclose(fed(graft, path)[0], np.asarray(wanted, int), atol=1)


def test_of_several_pages_the_first_is_used_and_that_is_said(graft, tmp_path):
    path = saved(tmp_path / "scan.tif", COLOURS, save_all=True, append_images=[Image.fromarray(255 - COLOURS)])
    got, notes = fed(graft, path)
    np.testing.assert_array_equal(got, COLOURS)
    assert "holds 2 pictures" in notes


def test_a_photo_of_80_megapixels_is_read(graft, tmp_path):
    photo = Image.new("RGB", (10000, 8000), (200, 100, 50))
    photo.paste((10, 20, 240), (5000, 0, 10000, 8000))
    got, _ = fed(graft, saved(tmp_path / "large.jpg", photo), "uint8[1, 8, 10, 3]")
    np.testing.assert_allclose(got[0, 4, [1, 8]], [[200, 100, 50], [10, 20, 240]], atol=2)


def test_an_int8_input_gets_every_level(graft, tmp_path):
    path = saved(tmp_path / "a.png", RAMP)
    got, notes = fed(graft, path, "int8[1, 16, 16, 3]")
    np.testing.assert_array_equal(got[0, ..., 1], RAMP.astype(int) - 128)
    assert "-128 for black" in notes
    assert "0 to 255, which int8 cannot hold" in graft.refuses(*arguments(path, "int8[1, 16, 16, 3]", ["range=255"]))


@pytest.mark.parametrize(
    "declared, shape",
    [
        ("[batch, 16, 16]", (1, 16, 16)),
        ("[?, 16, 16]", (1, 16, 16)),
        ("[N, H, W]", (1, 16, 16)),
        ("[channels, 16, 16]", (3, 16, 16)),
        ("[batch, height, width, channels]", (1, 16, 16, 3)),
        ("[batch, 256]", (1, 256)),
        ("[1, 256]", (1, 256)),
    ],
)
def test_the_axes_of_an_input_are_told_apart(graft, tmp_path, declared, shape):
    got, _ = fed(graft, saved(tmp_path / "a.png", RAMP), f"uint8{declared}")
    assert got.shape == shape
    np.testing.assert_array_equal((got[..., 0] if got.ndim == 4 else got[0]).ravel(), RAMP.ravel())


def test_what_is_no_picture_or_takes_none_is_refused_with_the_cause(graft, tmp_path):
    path = saved(tmp_path / "a.png", RAMP)
    assert "no square picture" in graft.refuses(*arguments(path, "float[batch, 10]", []))
    path.write_bytes(path.read_bytes()[:60])
    assert "damaged" in graft.refuses(*arguments(path, "float[16, 16]", []))
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(20))
    assert "PNG, JPEG, TIFF" in graft.refuses(*arguments(tmp_path / "a.heic", "float[16, 16]", []))
