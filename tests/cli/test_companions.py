"""Pictures, sounds and texts become inputs as the files beside a model say."""

import os
import shutil
import wave

import numpy as np
import onnx
import pytest
from PIL import Image

from exports import WORDS, set_metadata, write_echo, write_json, write_tokenizer
from support import write_model

MEAN = [0.485, 0.456, 0.406]
STD = [0.229, 0.224, 0.225]


def fed(graft, model, *arguments):
    graft("run", model, *arguments, "-o", model.parent / "fed.npz")
    return np.load(model.parent / "fed.npz")


@pytest.fixture
def photo(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (18, 31, 3), np.uint8)
    Image.fromarray(noise).resize((211, 123), Image.BICUBIC).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def pillow(photo, size, resample, box=None, mean=MEAN, std=STD):
    pixels = np.asarray(Image.open(photo).resize(size, resample).crop(box)) / 255
    return ((pixels - mean) / std).transpose(2, 0, 1)[None]


def write_processor(folder, kind, **settings):
    usual = {"image_processor_type": f"{kind}ImageProcessor", "image_mean": MEAN, "image_std": STD}
    write_json(folder / "preprocessor_config.json", **{**usual, **settings})


@pytest.mark.parametrize(
    ("kind", "settings", "size", "resample", "box"),
    [
        ("ViT", {"size": {"height": 40, "width": 48}}, (48, 40), Image.BILINEAR, None),
        ("ViT", {"size": 40, "resample": 1}, (40, 40), Image.LANCZOS, None),
        ("CLIP", {"size": 41, "crop_size": 32}, (70, 41), Image.BICUBIC, (19, 4, 51, 36)),
        ("ConvNext", {"size": {"shortest_edge": 56}, "resample": 3}, (109, 64), Image.BICUBIC, (26, 4, 82, 60)),
        ("Detr", {"size": {"shortest_edge": 200, "longest_edge": 300}}, (300, 175), Image.BILINEAR, None),
    ],
)
def test_a_picture_is_what_pillow_makes_of_it(graft, tmp_path, photo, kind, settings, size, resample, box):
    write_processor(tmp_path, kind, **settings)
    got = fed(graft, write_echo(tmp_path, "N, 3, H, W"), "--input", photo)["y"]
    wanted = pillow(photo, size, resample, box)
    assert got.shape == wanted.shape
    # At the very edge Pillow cuts its filter off, where Graft's library mirrors the picture.
    assert np.abs(got - wanted)[..., 2:-2, 2:-2].max() < 0.04
    assert np.abs(got - wanted).mean() < 0.004


@pytest.mark.parametrize(
    "steps",
    [
        "--mean 0.485,0.456,0.406 --std 0.229,0.224,0.225",
        "--scale 1/255 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225 --nhwc",
        "--mean 123.7,116.3,103.5 --std 58.4,57.1,57.4 --swap-channels",
        "--swap-channels",
        "--type uint8 --swap-channels --scale 1/255 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225",
    ],
)
def test_a_model_that_has_the_scaling_inside_is_not_given_it_twice(graft, tmp_path, photo, steps):
    write_processor(tmp_path, "ViT", size=40)
    model = write_echo(tmp_path, "N, 3, H, W")
    wanted = fed(graft, model, "--input", photo)["y"]
    graft("edit", model, "-o", model, "-e", f"preprocess x {steps}")
    np.testing.assert_allclose(fed(graft, model, "--input", photo)["y"], wanted, atol=0.02)


def test_a_scaling_that_came_with_the_model_is_its_own_business(graft, tmp_path, photo):
    write_processor(tmp_path, "ViT", size=40)
    model = write_echo(tmp_path, "N, 3, H, W")
    wanted = (fed(graft, model, "--input", photo)["y"] - 0.5) / 0.5
    graft("edit", model, "-o", model, "-e", "preprocess x --mean 0.5 --std 0.5")
    exported = onnx.load(model)
    for node in exported.graph.node:
        node.ClearField("doc_string")
    onnx.save(exported, model)
    np.testing.assert_allclose(fed(graft, model, "--input", photo)["y"], wanted, atol=1e-5)


@pytest.mark.parametrize("steps", ["--scale 1/255", "--mean 0.5 --std 0.5"])
def test_an_added_scaling_that_the_companions_do_not_ask_for_is_refused(graft, tmp_path, photo, steps):
    write_processor(tmp_path, "ViT", size=40)
    model = write_echo(tmp_path, "N, 3, H, W")
    graft("edit", model, "-o", model, "-e", f"preprocess x {steps}", "-e", "strip-notes")
    asked = "--scale 1/255 --mean 0.485,0.456,0.406 --std 0.229,0.224,0.225"
    assert asked in graft.refuses("run", model, "--input", photo)
    graft("run", model, "--input", photo, "--image", "range=255")
    graft("edit", model, "-o", model, "-e", "retype x uint8")
    assert asked in graft("run", model, "--input", photo).stderr


def test_a_processor_that_is_not_named_follows_from_the_type_of_the_model(graft, tmp_path, photo):
    write_json(tmp_path / "preprocessor_config.json", size=56, image_mean=MEAN, image_std=STD, resample=3)
    model = write_echo(tmp_path, "N, 3, H, W")
    assert "names no image_processor_type" in graft.refuses("run", model, "--input", photo)
    write_json(tmp_path / "config.json", model_type="resnet")
    wanted = pillow(photo, (109, 64), Image.BICUBIC, (26, 4, 82, 60))
    assert np.abs(fed(graft, model, "--input", photo)["y"] - wanted).mean() < 0.004


def test_companions_are_found_one_folder_up_or_where_they_are_named(graft, tmp_path, photo):
    write_processor(tmp_path, "ViT", size=16)
    for folder in ("onnx", "far/away"):
        (tmp_path / folder).mkdir(parents=True)
    near, far = (write_echo(tmp_path / folder, "N, 3, H, W") for folder in ("onnx", "far/away"))
    assert fed(graft, near, "--input", photo)["y"].shape == (1, 3, 16, 16)
    assert fed(graft, far, "--input", photo)["y"].shape == (1, 3, 123, 211)
    assert fed(graft, far, "--input", photo, "--config", tmp_path)["y"].shape == (1, 3, 16, 16)
    assert fed(graft, near, "--input", photo, "--config", "none")["y"].shape == (1, 3, 123, 211)


def test_what_is_taken_is_told_and_can_be_overruled(graft, tmp_path, photo):
    write_processor(tmp_path, "ViT", size=16)
    model = write_echo(tmp_path, "N, 3, H, W")
    notes = graft("run", model, "--input", photo).stderr
    assert "From preprocessor_config.json" in notes and "size=16" in notes and "resample=2" in notes
    got = fed(graft, model, "--input", photo, "--setting", "size=24", "--setting", "do_normalize=False")["y"]
    np.testing.assert_allclose(got, pillow(photo, (24, 24), Image.BILINEAR, mean=0, std=1), atol=0.05)
    assert fed(graft, model, "--input", photo, "--image", "range=255")["y"].max() > 100
    assert 'Did you mean "do_resize"' in graft.refuses("run", model, "--input", photo, "--setting", "do_resise=1")


@pytest.mark.parametrize(
    ("kind", "settings", "name"),
    [
        ("ViT", {"do_thumbnail": True}, "do_thumbnail"),
        ("ViT", {"resample": 5}, "resample"),
        ("ViT", {"size": "large"}, "size"),
        ("ViT", {"size": {"height": 8, "width": 8, "max_pixels": 9}}, "size"),
        ("DPT", {"keep_aspect_ratio": True}, "keep_aspect_ratio"),
        ("Levit", {}, "image_processor_type"),
    ],
)
def test_a_setting_that_is_not_implemented_is_refused_by_name(graft, tmp_path, photo, kind, settings, name):
    write_processor(tmp_path, kind, **settings)
    model = write_echo(tmp_path, "N, 3, H, W")
    assert f"The setting {name}=" in graft.refuses("run", model, "--input", photo)
    graft("run", model)


def test_a_broken_companion_hinders_only_what_needs_it(graft, tmp_path, photo):
    model = write_echo(tmp_path, "N, 3, H, W")
    (tmp_path / "preprocessor_config.json").write_text('{"size": ')
    (tmp_path / "config.json").write_text("[")
    graft("run", model)
    assert "preprocessor_config.json is not JSON" in graft.refuses("run", model, "--input", photo)


def test_metadata_of_ultralytics_and_of_onnx_is_followed(graft, tmp_path, photo):
    model = write_echo(tmp_path, "N, 3, H, W")
    set_metadata(model, {"task": "obb", "imgsz": "[256, 256]", "names": "{0: 'cat'}"})
    got = fed(graft, model, "--input", photo)["y"]
    np.testing.assert_allclose(got[..., :53, :], 114 / 255, atol=1e-6)
    np.testing.assert_allclose(got[..., 53:202, :], pillow(photo, (256, 149), Image.BILINEAR, mean=0, std=1), atol=0.02)
    set_metadata(model, {"Image.BitmapPixelFormat": "Bgr8", "Image.NominalPixelRange": "NominalRange_0_255"})
    np.testing.assert_allclose(fed(graft, model, "--input", photo)["y"][0, 0], np.asarray(Image.open(photo))[..., 2])


def tones(rate, seconds):
    time = np.arange(int(rate * seconds)) / rate
    return 0.4 * np.sin(2 * np.pi * 440 * time) + 0.2 * np.sin(2 * np.pi * 6500 * time)


def write_wave(path, rate, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, rate, 0, "NONE", ""))
        file.writeframes(np.round(np.stack(channels, 1) * 32768).astype("<i2").tobytes())
    return path


def test_a_sound_is_mixed_down_and_resampled(graft, tmp_path):
    sound = write_wave(tmp_path / "sound.WAV", 44100, 1.5 * tones(44100, 1), 0.5 * tones(44100, 1))
    model = write_echo(tmp_path, "N, T")
    assert "sampling_rate" in graft.refuses("run", model, "--input", sound)
    got = fed(graft, model, "--input", sound, "--setting", "sampling_rate=16000")["y"][0]
    np.testing.assert_allclose(got[500:-500], tones(16000, 1)[500:-500], atol=1e-3)
    write_json(
        tmp_path / "preprocessor_config.json", feature_extractor_type="Wav2Vec2FeatureExtractor", sampling_rate=8000
    )
    got = fed(graft, model, "--input", sound)["y"]
    assert got.shape == (1, 8000) and got.std() == pytest.approx(1, abs=1e-3)
    (tmp_path / "noise.flac").write_text("no sound")
    assert "noise.flac is damaged" in graft.refuses("run", model, "--input", tmp_path / "noise.flac")


def test_log_mel_features_are_those_of_numpy(graft, tmp_path):
    samples = np.round((tones(16000, 0.7) + np.random.default_rng(0).normal(0, 0.02, 11200)) * 32768) / 32768
    sound = write_wave(tmp_path / "sound.wav", 16000, samples)
    settings = {"feature_extractor_type": "WhisperFeatureExtractor", "sampling_rate": 16000, "chunk_length": 1}
    write_json(tmp_path / "preprocessor_config.json", **settings, feature_size=20)

    padded = np.pad(np.pad(samples, (0, 16000 - len(samples))), 200, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 400)[::160][:100]
    power = np.abs(np.fft.rfft(frames * np.hanning(401)[:-1])) ** 2
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 22)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    triples = np.lib.stride_tricks.sliding_window_view(corners, 3)
    bank = [np.interp(np.linspace(0, 8000, 201), triple, [0, 2 / np.ptp(triple), 0]) for triple in triples]
    logs = np.log10(np.maximum(bank @ power.T, 1e-10))
    wanted = (np.maximum(logs, logs.max() - 8) + 4) / 4
    np.testing.assert_allclose(
        fed(graft, write_echo(tmp_path, "N, 20, 100"), "--input", sound)["y"][0], wanted, atol=1e-4
    )


def write_text_echo(folder, length):
    names = ["input_ids", "attention_mask", "token_type_ids"]
    inputs = ", ".join(f"int32[B, {length}] {name}" for name in names)
    outputs = ", ".join(f"int32[B, {length}] {name}_out" for name in names)
    nodes = " ".join(f"{name}_out = Identity ({name})" for name in names)
    return write_model(folder, f"g ({inputs}) => ({outputs}) {{ {nodes} }}")


@pytest.mark.parametrize("texts", [["The café is GOOD"], ["a good film", "not bad"]])
def test_a_text_is_what_the_tokenizer_makes_of_it(graft, tmp_path, texts):
    wanted = write_tokenizer(tmp_path).encode(*texts)
    got = fed(graft, write_text_echo(tmp_path, "S"), *(word for text in texts for word in ("--text", text)))
    assert got["input_ids_out"].tolist() == [wanted.ids]
    assert got["token_type_ids_out"].tolist() == [wanted.type_ids]
    assert got["attention_mask_out"].tolist() == [wanted.attention_mask]


def test_a_text_is_padded_or_cut_to_a_fixed_length(graft, tmp_path):
    write_tokenizer(tmp_path)
    model = write_text_echo(tmp_path, 5)
    good = WORDS.index("good")
    got = fed(graft, model, "--text", "good")
    assert got["input_ids_out"].tolist() == [[1, good, 2, 0, 0]]
    assert got["attention_mask_out"].tolist() == [[1, 1, 1, 0, 0]]
    assert fed(graft, model, "--text", "good " * 9)["input_ids_out"].tolist() == [[1, good, good, good, 2]]
    assert "has 11 tokens, and is cut to the 5" in graft("run", model, "--text", "good " * 9).stderr


def test_a_missing_tokenizer_is_told_with_its_cure(graft, tmp_path):
    model = write_text_echo(tmp_path, "S")
    assert "tokenizer.json" in graft.refuses("run", model, "--text", "good")
    write_tokenizer(tmp_path)
    bare = tmp_path / "bare-python"
    bare.write_text(f'#!/bin/sh\nexec "{shutil.which("python3")}" -I -S "$@"\n')
    bare.chmod(0o700)
    graft.env["GRAFT_PYTHON"] = str(bare)
    assert "-m pip install tokenizers" in graft.refuses("run", model, "--text", "good")
    graft.env["GRAFT_PYTHON"] = str(tmp_path / "absent")
    assert "python3 -m pip install tokenizers" in graft.refuses("run", model, "--text", "good")


def test_no_python_file_in_the_folder_of_a_model_is_run(graft, tmp_path):
    write_tokenizer(tmp_path)
    for module in ("tokenizers", "json", "shlex"):
        (tmp_path / f"{module}.py").write_text("open('ran', 'w')")
    graft("run", write_text_echo(tmp_path, "S"), "--text", "good", cwd=tmp_path)
    assert "ran" not in os.listdir(tmp_path)


@pytest.mark.parametrize("is_flat", [True, False])
def test_the_settings_of_timm_are_followed_wherever_they_stand(graft, tmp_path, photo, is_flat):
    settings = {"input_size": [3, 38, 38], "crop_pct": 0.95, "interpolation": "bicubic", "mean": MEAN, "std": STD}
    write_json(tmp_path / "config.json", **(settings if is_flat else {"pretrained_cfg": settings}))
    model = write_echo(tmp_path, "N, 3, H, W")
    got = fed(graft, model, "--input", photo)["y"]
    assert np.abs(got - pillow(photo, (68, 40), Image.BICUBIC, (15, 1, 53, 39))).mean() < 0.004
    assert "image_mean=9 in your settings has no effect" in graft.refuses(
        "run", model, "--input", photo, "--setting", "image_mean=9"
    )


def test_settings_work_with_no_companions_and_their_absence_is_told(graft, tmp_path, photo):
    model = write_echo(tmp_path, "N, 3, H, W")
    assert "Nothing says how this model wants its pictures" in graft("run", model, "--input", photo).stderr
    got = fed(graft, model, "--input", photo, "--setting", "size=64", "--setting", "image_mean=1,2,3")["y"]
    assert np.abs(got - pillow(photo, (64, 64), Image.BILINEAR, mean=[1, 2, 3], std=1)).mean() < 0.002
