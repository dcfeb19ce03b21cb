"""What `graft run` makes of the outputs."""

import numpy as np
import pytest
from PIL import Image

from exports import (
    WIDTH,
    WORDS,
    decoder_logits,
    set_metadata,
    softmax,
    write_constant,
    write_decoder,
    write_echo,
    write_json,
    write_judge,
    write_tokenizer,
)
from support import floats, write_model

PICTURE_INPUT = "float[1, 3, 64, 64] images"


@pytest.fixture
def photo(tmp_path):
    Image.new("RGB", (200, 100), "gray").save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def answer(graft, model, *arguments):
    return graft.json("run", model, *arguments)["answer"]


def test_classes_have_names_and_probabilities(graft, tmp_path):
    model = write_judge(tmp_path)
    top = graft.json("run", model, "--text", "good good bad")["outputs"][0]["top"]
    assert [(each["index"], each["label"]) for each in top] == [(1, "POSITIVE"), (0, "NEGATIVE")]
    assert top[0]["probability"] == pytest.approx(softmax(np.array([1.0, 2.0]))[1])
    assert "73.1 %  POSITIVE" in graft("run", model, "--text", "good").stdout
    (tmp_path / "names.txt").write_text("no\r\nyes\r\n")
    named = answer(graft, model, "--text", "bad", "--labels", tmp_path / "names.txt", "--top", "1")
    assert [each["label"] for each in named["top"]] == ["no"]
    alone = answer(graft, model, "--text", "good", "--setting", "problem_type=multi_label_classification")
    assert alone["top"][1]["probability"] == pytest.approx(0.5)


def test_probabilities_are_not_squashed_twice_and_nan_is_no_class(graft, tmp_path, photo):
    model = write_constant(tmp_path, PICTURE_INPUT, output=np.float32([[0.1, 0.7, 0.2]]))
    assert answer(graft, model, "--input", photo)["top"][0] == {
        "index": 1,
        "label": None,
        "probability": pytest.approx(0.7),
    }
    model = write_constant(tmp_path, PICTURE_INPUT, logits=np.float32([[0.1, np.nan, 0.2]]))
    result = graft("run", model, "--input", photo, "--json")
    assert "holds NaN" in result.stderr and "top" not in result.stdout


def test_next_tokens(graft, tmp_path):
    top = answer(graft, write_decoder(tmp_path), "--text", "the film is")["top"]
    wanted = softmax(decoder_logits([WORDS.index(word) for word in ("the", "film", "is")])[-1])
    assert [each["label"] for each in top] == [WORDS[index] for index in np.argsort(-wanted)[:5]]
    assert top[0]["probability"] == pytest.approx(wanted.max(), abs=1e-5)


def write_lookup(folder, name, table, **config):
    write_tokenizer(folder)
    write_json(folder / "config.json", **config)
    text = (
        f"g (int64[B, S] input_ids) => (float[B, S, {table.shape[1]}] {name}) {{ {name} = Gather (table, input_ids) }}"
    )
    return write_model(folder, text, table=table)


def test_a_label_for_each_token_and_a_word_for_each_mask(graft, tmp_path):
    table = np.float32([[0, 1] if word in ("film", "plot") else [1, 0] for word in WORDS])
    model = write_lookup(tmp_path, "logits", table, id2label={0: "O", 1: "NOUN"})
    tokens = answer(graft, model, "--text", "a good film")["tokens"]
    assert [(each["token"], each["top"][0]["label"]) for each in tokens] == [
        ("a", "O"),
        ("good", "O"),
        ("film", "NOUN"),
    ]
    shifted = np.roll(np.eye(len(WORDS), dtype=np.float32), 2, 1)
    model = write_lookup(tmp_path, "logits", shifted, architectures=["ToyForMaskedLM"])
    assert [each["top"][0]["label"] for each in answer(graft, model, "--text", "a [MASK] film")["tokens"]] == ["good"]


def test_the_similarity_of_two_texts_follows_their_pooling(graft, tmp_path):
    table = floats(len(WORDS), WIDTH)
    model = write_lookup(tmp_path, "last_hidden_state", table)
    first, second = (table[[1, *map(WORDS.index, text.split()), 2]].mean(0) for text in ("a good film", "bad plot"))
    texts = ("--text", "a good film", "--text", "bad plot")
    wanted = first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    assert answer(graft, model, *texts)["similarity"] == pytest.approx(wanted, abs=1e-6)
    (tmp_path / "1_Pooling").mkdir()
    write_json(tmp_path / "1_Pooling/config.json", pooling_mode_cls_token=True)
    assert answer(graft, model, *texts)["similarity"] == pytest.approx(1)


def test_the_span_that_answers_a_question(graft, tmp_path):
    write_tokenizer(tmp_path)
    starts, ends = np.float32([[9, 0, 0, 0, 5, 0, 0, 0]]), np.float32([[9, 0, 0, 7, 0, 5, 0, 0]])
    model = write_constant(tmp_path, "int64[1, 8] input_ids", start_logits=starts, end_logits=ends)
    assert answer(graft, model, "--text", "is", "--text", "a good film and")["text"] == "good film"


def test_a_ctc_transcript(graft, tmp_path):
    write_json(tmp_path / "config.json", architectures=["ToyForCTC"], pad_token_id=0)
    write_json(tmp_path / "vocab.json", **{"<pad>": 0, "|": 1, "A": 2, "L": 3})
    model = write_constant(tmp_path, "float[1] x", logits=np.eye(4, dtype=np.float32)[[[2, 2, 3, 0, 3, 1, 1, 2]]])
    assert answer(graft, model, "--input-value", "x=0")["text"] == "ALL A"


def test_boxes_of_detr_are_in_the_pixels_of_the_photo_and_are_drawn(graft, tmp_path, photo):
    write_json(tmp_path / "config.json", architectures=["DetrForObjectDetection"], id2label={0: "cat", 1: "dog"})
    logits = np.float32([[[0, 9, 0], [0, 0, 9]]])
    model = write_constant(tmp_path, PICTURE_INPUT, logits=logits, boxes=np.float32([[[0.5, 0.6, 0.5, 0.4]] * 2]))
    (box,) = answer(graft, model, "--input", photo, "--save-answer", tmp_path / "drawn.png")["boxes"]
    assert box["label"] == "dog" and box["box"] == pytest.approx([50, 40, 150, 80], abs=1e-3)
    drawn = Image.open(tmp_path / "drawn.png").convert("RGB")
    gray = Image.open(photo).getpixel((0, 0))
    assert drawn.getpixel((100, 80)) != gray == drawn.getpixel((100, 60))
    assert "would replace" in graft("run", model, "--input", photo, "--save-answer", photo, code=2).stderr


def test_boxes_of_yolo_lose_their_padding_and_their_doubles(graft, tmp_path, photo):
    anchors = np.zeros((10, 7), np.float32)
    anchors[:3] = [[32, 32, 32, 16, 0.9, 0, 1], [33, 32, 32, 16, 0.8, 0, 1], [8, 24, 16, 16, 0.1, 0.6, -1]]
    planes = np.ones((1, 1, 16, 16), np.float32)
    model = write_constant(tmp_path, PICTURE_INPUT, output0=anchors.T[None].copy(), output1=planes)
    set_metadata(model, {"task": "segment", "imgsz": "[64, 64]", "names": """{0: 'cat', 1: "men's shirt"}"""})
    boxes = answer(graft, model, "--input", photo, "--save-answer", tmp_path / "drawn.png")["boxes"]
    assert [(box["label"], box["box"]) for box in boxes] == [
        ("cat", [50, 25, 150, 75]),
        ("men's shirt", [0, 0, 50, 50]),
    ]
    drawn = Image.open(tmp_path / "drawn.png").convert("RGB")
    assert drawn.getpixel((100, 60)) != Image.open(photo).getpixel((0, 0)) == drawn.getpixel((20, 42))
    assert len(answer(graft, model, "--input", photo, "--setting", "threshold=0.7")["boxes"]) == 1


def test_masks_give_each_class_its_share(graft, tmp_path, photo):
    write_json(tmp_path / "config.json", id2label={0: "sky", 1: "grass"})
    logits = np.zeros((1, 2, 4, 4), np.float32)
    logits[0, 1, 3] = 1
    top = answer(graft, write_constant(tmp_path, PICTURE_INPUT, logits=logits), "--input", photo)["top"]
    assert [(each["label"], each["probability"]) for each in top] == [("sky", 0.75), ("grass", 0.25)]


@pytest.mark.parametrize("ending", ["wav", "flac", "ogg"])
def test_a_sound_is_saved_and_can_be_read_again(graft, tmp_path, ending):
    samples = np.float32([0.5 * np.sin(np.arange(8000) / 5)])
    model = write_constant(tmp_path, "float[1] x", waveform=samples)
    saved = tmp_path / f"made.{ending}"
    arguments = ("--input-value", "x=0", "--save-answer")
    assert "sampling_rate" in graft("run", model, *arguments, saved, code=2).stderr
    write_json(tmp_path / "config.json", sampling_rate=8000)
    assert answer(graft, model, *arguments, saved) == {"kind": "sound", "samples": 8000, "sampling_rate": 8000}
    graft("run", model, *arguments, tmp_path / "plot.png")
    assert len(Image.open(tmp_path / "plot.png").convert("RGB").getcolors(1 << 20)) > 50
    graft("run", write_echo(tmp_path, "N, T"), "--input", saved, "-o", tmp_path / "read.npz")
    np.testing.assert_allclose(np.load(tmp_path / "read.npz")["y"], samples, atol=0.1 if ending == "ogg" else 1e-6)


def test_the_kind_of_answer_can_be_chosen(graft, tmp_path):
    model = write_judge(tmp_path)
    assert answer(graft, model, "--text", "good", "--answer", "embedding")["size"] == 2
    assert "answer=boxes" in graft.refuses("run", model, "--text", "good", "--answer", "boxes")
