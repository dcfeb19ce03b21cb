"""Tables and folders of samples, `graft eval`, and thresholds."""

import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from exports import WIDTH, WORDS, decoder_logits, softmax, write_decoder, write_json, write_judge, write_tokenizer
from support import floats, write_model

ROWS = [
    ("a good film", 1),
    ('bad , " very " bad ; not good', 0),
    ("the café is\ngood", 1),
    ("good good bad", 0),
    ("bad plot", 0),
]


def table_text(rows, header=("text", "label"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def write_table(folder, text, name="samples.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


NAMED = [(text, ["negative", "Positive "][label]) for text, label in ROWS]
VARIANTS = {
    "clean": (table_text(ROWS), "samples.csv", "utf-8"),
    "semicolons and a mark": (table_text(ROWS, delimiter=";"), "SAMPLES.CSV", "utf-8-sig"),
    "tabs in UTF-16": (table_text(ROWS, delimiter="\t"), "samples.tsv", "utf-16"),
    "old line ends": (table_text(ROWS, lineterminator="\r", quoting=csv.QUOTE_ALL), "samples.csv", "utf-8"),
    "names": (table_text(NAMED, header=(" Text", "LABEL")), "samples.csv", "utf-8"),
    "decimals": (table_text([(text, f"{label}.0") for text, label in ROWS]), "samples.csv", "utf-8"),
    "title and blanks": ("Reviews, text and all,\n,\n" + table_text(ROWS) + "\n,\n \n", "samples.csv", "utf-8"),
    "more columns": (table_text([(7, b, a) for a, b in ROWS], header=("", "label", "sentence")), "s.csv", "utf-8"),
    "lines of JSON": ("".join(json.dumps({"Text": a, "label": b}) + "\n\n" for a, b in ROWS), "s.jsonl", "utf-8-sig"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_table_reads_alike_however_it_was_saved(graft, tmp_path, variant):
    result = graft.json("eval", write_judge(tmp_path), "--inputs", write_table(tmp_path, *VARIANTS[variant]))
    assert (result["samples"], result["skipped"], result["models"][0]["accuracy"]) == (5, [], 0.8)
    assert [sample["input"] for sample in result["wrong"]] == ["good good bad"]


def test_the_figures_have_wilsons_interval_and_null_where_they_do_not_apply(graft, tmp_path):
    model = write_judge(tmp_path)
    (figures,) = graft.json("eval", model, "--inputs", write_table(tmp_path, table_text(ROWS * 20)))["models"]
    assert (figures["path"], figures["perplexity"], figures["agreement"]) == (str(model), None, None)
    assert figures["accuracy_interval"] == pytest.approx([0.7112, 0.8666], abs=1e-4)


def test_what_cannot_be_read_is_named_with_its_row_and_counts_for_nothing(graft, tmp_path):
    model = write_judge(tmp_path)
    table = tmp_path / "samples.csv"
    table.write_bytes(b"text,label\n,1\ngood,1\n\ngood, bad,0\ncaf\xe9,0\nbad,neutral\nbad,\nbad,1\n")
    result = graft.json("eval", model, "--inputs", table)
    assert (result["samples"], result["models"][0]["accuracy"]) == (4, 0.5)
    reasons = {sample["row"]: sample["reason"] for sample in result["skipped"]}
    assert list(reasons) == [2, 5, 6, 7]
    assert "needs quotes" in reasons[5] and "UTF-8" in reasons[6] and '"neutral"' in reasons[7]
    told = graft("eval", model, "--inputs", table, "-q").stderr
    assert all(f"samples.csv, row {row}:" in told for row in reasons) and "1 sample with no label" in told
    graft("eval", model, "--inputs", table, "--min-accuracy", "0.1", code=1)
    assert graft("run", model, "--inputs", table, code=2).stdout.count("POSITIVE") == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("review,stars\ngood,1\n", '"file" or "text" column'),
        ("text,label\n", "holds no samples"),
        ("text,label,Label\ngood,1,0\n", 'two columns called "label"'),
        ("text,label\ngood,2\nbad,1\n", "count from 1"),
        ("file\nabsent.png\ngone.png\n", "row 2"),
        ("text\n" + "a" * 1_100_000, "longer than a million"),
    ],
    ids=range(6),
)
def test_a_table_that_cannot_be_meant_is_refused_with_the_cause(graft, tmp_path, text, cause):
    assert cause in graft.refuses("eval", write_judge(tmp_path), "--inputs", write_table(tmp_path, text))


def test_two_models_are_held_against_each_other_and_against_thresholds(graft, tmp_path):
    first, second = write_judge(tmp_path / "a"), write_judge(tmp_path / "b", good=3)
    arguments = ("eval", first, second, "--inputs", write_table(tmp_path, table_text(ROWS)))
    result = graft.json(*arguments)
    assert [(model["accuracy"], model["agreement"]) for model in result["models"]] == [(0.8, 1), (0.6, 0.8)]
    assert [(sample["row"], sample["answers"]) for sample in result["changed"]] == [(3, ["NEGATIVE", "POSITIVE"])]
    for option, met, missed in [
        ("--min-accuracy", "0.6", "61%"),
        ("--min-agreement", "80%", "0.81"),
        ("--max-accuracy-drop", "0.2", "0.19"),
    ]:
        graft(*arguments, option, met)
        assert str(second) in graft(*arguments, option, missed, code=1).stdout.splitlines()[-1]
    assert "no perplexity" in graft.refuses(*arguments, "--max-perplexity", "9")
    assert "0.99 or 99%" in graft.refuses(*arguments, "--min-accuracy", "99")


def test_nan_counts_against_the_model(graft, tmp_path):
    first, second = write_judge(tmp_path / "a"), write_judge(tmp_path / "b", good=np.nan)
    broken = graft.json("eval", first, second, "--inputs", write_table(tmp_path, table_text(ROWS)))["models"][1]
    assert (broken["accuracy"], broken["agreement"], broken["faults"]) == (0.2, 0.2, 4)


def test_perplexity_and_the_agreement_of_tokens_are_those_of_numpy(graft, tmp_path):
    texts = ["the film is good , very good", "a bad plot", "not"]
    table = write_table(tmp_path, "text\n" + "\n".join(texts))
    models = [write_decoder(tmp_path / str(seed), seed=seed) for seed in (0, 5)]
    figures = graft.json("eval", *models, "--inputs", table)["models"]
    rows = [[WORDS.index(word) for word in text.split()] for text in texts]
    chances = np.concatenate([softmax(decoder_logits(ids))[range(len(ids) - 1), ids[1:]] for ids in rows[:2]])
    assert figures[0]["perplexity"] == pytest.approx(np.exp(-np.log(chances).mean()), rel=1e-4)
    choices = [np.concatenate([decoder_logits(ids, seed=seed).argmax(1) for ids in rows]) for seed in (0, 5)]
    assert figures[1]["agreement"] == pytest.approx((choices[0] == choices[1]).mean())


def test_pairs_with_scores_give_a_rank_correlation(graft, tmp_path):
    write_tokenizer(tmp_path, marks_ends=False)
    rows = floats(len(WORDS), WIDTH)
    text = f"g (int64[B, S] input_ids) => (float[B, S, {WIDTH}] hidden) {{ hidden = Gather (rows, input_ids) }}"
    model = write_model(tmp_path, text, rows=rows)
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    pairs = [("good", WORDS[index], f"{index},5") for index in range(6, 15)]
    table = write_table(tmp_path, table_text(pairs, header=("text", "other_text", "score"), delimiter=";"))
    wanted = np.corrcoef((units[6:15] @ units[5]).argsort().argsort(), range(9))[0, 1]
    assert graft.json("eval", model, "--inputs", table)["models"][0]["correlation"] == pytest.approx(wanted)


@pytest.fixture
def pictures(tmp_path):
    for folder, colors in {"Red": ["red", "maroon", "blue"], "light_green": ["lime"], ".hidden": ["red"]}.items():
        (tmp_path / "pictures" / folder).mkdir(parents=True)
        for color in colors:
            Image.new("RGB", (9, 7), color).save(tmp_path / "pictures" / folder / f"{color}.png")
    write_json(tmp_path / "config.json", id2label={0: "red, crimson", 1: "light green", 2: "blue"})
    text = """g (float[N, 3, 4, 4] x) => (float[N, 3] logits) <int64[2] axes = {2, 3}> {
        [same] kept = Identity (x)
        logits = ReduceMean <keepdims = 0> (kept, axes) }"""
    return write_model(tmp_path, text), tmp_path / "pictures"


def test_a_folder_has_its_classes_as_subfolders(graft, pictures):
    model, folder = pictures
    (folder / "Red/broken.jpg").write_text("no picture")
    result = graft.json("eval", model, "--inputs", folder)
    assert (result["samples"], result["models"][0]["accuracy"]) == (4, 0.75)
    assert [sample["name"] for sample in result["wrong"] + result["skipped"]] == ["Red/blue.png", "Red/broken.jpg"]


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_each_array_file_of_a_folder_is_a_sample(graft, tmp_path, pictures, suffix):
    model, _ = pictures
    for name, channel in {"red/a": 0, "red/b": 2, "blue/c": 2, "blue/d": 2}.items():
        path = tmp_path / "arrays" / f"{name}{suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        x = np.zeros((1, 3, 4, 4), np.float32)
        x[0, channel] = 1
        if suffix == ".npy":
            np.save(path, x)
        else:
            np.savez(path, x=x)
    result = graft.json("eval", model, "--inputs", tmp_path / "arrays")
    assert (result["samples"], result["models"][0]["accuracy"]) == (4, 0.75)
    assert [sample["name"] for sample in result["wrong"]] == [f"red/b{suffix}"]


def test_each_row_of_a_batch_counts(graft, tmp_path):
    model = write_model(tmp_path, "g (float[N, 3] x) => (float[N, 3] logits) { [same] logits = Identity (x) }")
    swapped = tmp_path / "swapped.onnx"
    graft("edit", model, "-o", swapped, "-e", "set-op same Abs")
    np.save(tmp_path / "a.npy", np.float32([[1, 0, 0], [0, 1, 0], [1, 0, -2]]))
    np.save(tmp_path / "b.npy", np.float32([[0, 1, 0], [-2, 1, 0]]))
    table = write_table(tmp_path, 'file,label\na.npy,"0,2,0"\nb.npy,1\n')
    result = graft.json("eval", model, swapped, "--inputs", table, "--min-agreement", "99%", code=1)
    assert result["samples"] == 5
    assert [(each["accuracy"], each["agreement"]) for each in result["models"]] == [(0.8, 1), (0.4, 0.6)]
    table = write_table(tmp_path, 'file,label\na.npy,"0,2"\nb.npy,"1,1"\n')
    assert "There are 2 labels for a batch of 3" in graft("eval", model, "--inputs", table).stderr


def test_padding_in_arrays_has_no_part_in_an_embedding(graft, tmp_path):
    text = """g (float[N, T, 2] x, int64[N, T] attention_mask) => (float[N, T, 2] hidden) {
        [same] hidden = Identity (x) }"""
    model = write_model(tmp_path, text)
    graft("edit", model, "-o", tmp_path / "other.onnx", "-e", "set-op same Abs")
    x = np.float32([[[1, 2], [3, 4], [-9, 9]], [[9, -9], [1, 1], [2, 0]]])
    np.savez(tmp_path / "batch.npz", x=x, attention_mask=[[1, 1, 0], [0, 1, 1]])
    result = graft.json("eval", model, tmp_path / "other.onnx", "--inputs", tmp_path / "batch.npz")
    assert (result["samples"], result["models"][1]["cosine"]) == (2, pytest.approx(1))


def test_arrays_of_tokens_are_not_judged_by_berts_pooler(graft, tmp_path):
    text = """g (int64[N, T] input_ids) => (float[N, 2] pooler_output, float[N, T, 2] last_hidden_state) {
        last_hidden_state = Gather (table, input_ids)
        mean = ReduceMean <keepdims = 0> (last_hidden_state, axes)
        [pooler] pooler_output = Identity (mean) }"""
    model = write_model(tmp_path, text, table=floats(5, 2), axes=np.int64([1]))
    other = tmp_path / "other.onnx"
    graft("edit", model, "-o", other, "-e", "set-op pooler Neg")
    np.savez(tmp_path / "batch.npz", input_ids=[[1, 2, 3], [4, 0, 0]])
    for settings, cosine in [((), 1), (("--setting", "output=pooler_output"), -1)]:
        result = graft.json("eval", model, other, "--inputs", tmp_path / "batch.npz", *settings)
        assert result["models"][1]["cosine"] == pytest.approx(cosine)


def test_a_chosen_pooling_wins_over_the_models_own(graft, tmp_path):
    text = """g (float[N, T, 2] x) => (float[N, 2] pooled, float[N, T, 2] hidden) {
        hidden = Identity (x)
        [pool] pooled = ReduceMax <keepdims = 0> (x, axes) }"""
    model = write_model(tmp_path, text, axes=np.int64([1]))
    other = tmp_path / "other.onnx"
    graft("edit", model, "-o", other, "-e", "set-op pool ReduceMin")
    np.savez(tmp_path / "batch.npz", x=np.float32([[[1, 2], [-1, -2]]]))
    for settings, cosine in [((), -1), (("--setting", "pooling=cls"), 1)]:
        result = graft.json("eval", model, other, "--inputs", tmp_path / "batch.npz", *settings)
        assert result["models"][1]["cosine"] == pytest.approx(cosine)


def test_labels_that_no_output_answers_are_remarked_on(graft, tmp_path):
    model = write_model(tmp_path, "g (float[1, 3] x) => (float[1, 3] y) { y = Identity (x) }")
    np.save(tmp_path / "a.npy", np.float32([[0, 1, 0]]))
    table = write_table(tmp_path, "file,label\na.npy,1\n")
    assert "set answer=classes" in graft.json("eval", model, "--inputs", table)["remarks"][0]
    assert graft.json("eval", model, "--inputs", table, "--setting", "answer=classes")["models"][0]["accuracy"] == 1


@pytest.mark.parametrize(("label", "is_remarked"), [(1, False), (2, True)])
def test_an_accuracy_that_guessing_would_reach_is_remarked_on(graft, tmp_path, label, is_remarked):
    model = write_model(tmp_path, "g (float[1, 3] x) => (float[1, 3] y) { y = Softmax (x) }")
    np.save(tmp_path / "a.npy", np.float32([[0, 1, 0]]))
    table = write_table(tmp_path, "file,label\n" + f"a.npy,{label}\n" * 10)
    remarks = graft.json("eval", model, "--inputs", table)["remarks"]
    assert any("no better than a guess among 3 classes" in remark for remark in remarks) == is_remarked


def test_an_array_that_is_named_after_an_input_goes_to_no_other(graft, tmp_path):
    model = write_model(
        tmp_path,
        """g (int64[1, 2] input_ids, int64[1, 2] attention_mask) => (int64[1, 2] y) {
        y = Mul (input_ids, attention_mask) }""",
    )
    folder = tmp_path / "arrays"
    folder.mkdir()
    np.save(folder / "input_ids.npy", np.array([[5, 7]]))
    np.save(folder / "attention_mask.npy", np.array([[1, 0]]))
    graft(
        "run",
        model,
        "--input",
        folder / "attention_mask.npy",
        "--input",
        folder / "input_ids.npy",
        "-o",
        tmp_path / "out.npz",
    )
    assert np.load(tmp_path / "out.npz")["y"].tolist() == [[5, 0]]
    assert "each file of a folder is a sample by itself" in graft.refuses("run", model, "--inputs", folder)


def test_the_same_samples_serve_each_subcommand(graft, tmp_path, pictures):
    model, _ = pictures
    table = write_table(tmp_path, "file\npictures\\Red\\red.png\npictures/light_green/lime.png\n")
    sets = graft.json("run", model, "--inputs", table, "-o", tmp_path / "out")["sets"]
    assert [each["answer"]["top"][0]["index"] for each in sets] == [0, 1]
    assert (tmp_path / "out/row_3/output_0.pb").exists()
    assert graft.json("compare", model, model, "--inputs", table)["input_sets"] == 2
    edit = graft.json("edit", model, "-o", tmp_path / "edited.onnx", "-e", "simplify", "--inputs", table)
    assert "the given inputs" in edit["verification"]["text"]
    assert graft.json("profile", model, "--inputs", table, "--repeats", 1)["inputs"][0]["shape"] == [1, 3, 4, 4]


def test_thresholds_of_compare_judge_the_outputs_alone(graft, tmp_path):
    first, second = write_judge(tmp_path / "a"), write_judge(tmp_path / "b", good=3)
    arguments = ("compare", first, second, "--inputs", write_table(tmp_path, table_text(ROWS)))
    graft(*arguments, code=1)
    for option, met, missed in [("--max-error", 4, 3.9), ("--min-cosine", 0.8, 0.9), ("--min-agreement", 0.8, 0.9)]:
        graft(*arguments, option, met)
        (failure,) = graft.json(*arguments, option, missed, code=1)["failed_thresholds"]
        assert '"logits"' in failure
    broken = write_judge(tmp_path / "c", good=np.nan)
    graft("compare", first, broken, *arguments[3:], "--min-cosine", 0, code=1)


@pytest.mark.parametrize("header", ["question,sentence,labels,idx", "Premise,Hypothesis,label,idx"])
def test_both_texts_of_a_pair_are_read_and_other_columns_are_named(graft, tmp_path, header):
    arguments = (
        "eval",
        write_judge(tmp_path),
        "--inputs",
        write_table(tmp_path, f"{header}\ngood good,bad,1,7\ngood,bad bad,0,8\n"),
    )
    assert graft.json(*arguments)["models"][0]["accuracy"] == 1
    assert "are not used: idx" in graft(*arguments).stderr
