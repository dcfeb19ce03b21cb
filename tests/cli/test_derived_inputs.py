"""Inputs that follow from the given ones, what is said about them, and the sizes of those that are made up."""

import numpy as np
import pytest

from support import floats, run_reference, write_model

DECODER = """g (int64[B, S] input_ids, int64[B, T] attention_mask, int64[B, S] position_ids,
    float[B, 2, P, 4] past_key, int64[S] cache_position, bool[1] use_cache_branch) => (int64[B, S] y) {
    y = Identity (input_ids) }"""


def completed(graft, folder, model, wanted, *options, **given):
    """The inputs called `wanted` as the model got them, and the notes."""
    np.savez(folder / "given.npz", **given)
    values = [word for name in wanted.split() for word in ("--value", name)]
    notes = graft("run", model, "--inputs", folder / "given.npz", *values, "-o", folder / "out.npz", *options).stderr
    return dict(np.load(folder / "out.npz")), notes


def decoded(graft, folder, text=DECODER, **given):
    wanted = "attention_mask position_ids past_key cache_position use_cache_branch"
    return completed(graft, folder, write_model(folder, text), wanted, **given)


@pytest.mark.parametrize("names_sizes", [True, False])
def test_tokens_alone_are_a_first_step(graft, tmp_path, names_sizes):
    text = DECODER if names_sizes else DECODER.translate(str.maketrans("BSTP", "????"))
    got, notes = decoded(graft, tmp_path, text, input_ids=[[7, 8, 9], [4, 5, 6]])
    assert got["attention_mask"].tolist() == [[1, 1, 1]] * 2
    assert got["position_ids"].tolist() == [[0, 1, 2]] * 2
    assert got["cache_position"].tolist() == [0, 1, 2]
    assert got["past_key"].shape == (2, 2, 0, 4) and got["use_cache_branch"].tolist() == [False]
    assert 'Derived "attention_mask": all ones' in notes and "Made up" not in notes


def test_positions_and_mask_go_on_from_a_past(graft, tmp_path):
    got, _ = decoded(graft, tmp_path, input_ids=[[7, 8]], past_key=floats(1, 2, 3, 4))
    assert got["attention_mask"].tolist() == [[1] * 5]
    assert got["position_ids"].tolist() == [[3, 4]] and got["cache_position"].tolist() == [3, 4]
    assert got["use_cache_branch"].tolist() == [True]


def test_positions_skip_padding(graft, tmp_path):
    mask = np.array([[0, 0, 1, 1, 1], [1, 1, 1, 1, 1], [1, 1, 1, 1, 0]])
    # As transformers computes them in prepare_inputs_for_generation.
    wanted = np.where(mask == 0, 1, mask.cumsum(-1) - 1)
    got, _ = decoded(graft, tmp_path, input_ids=np.ones((3, 5), int), attention_mask=mask)
    np.testing.assert_array_equal(got["position_ids"], wanted)
    got, _ = decoded(graft, tmp_path, input_ids=np.ones((3, 2), int), attention_mask=mask, past_key=floats(3, 2, 3, 4))
    np.testing.assert_array_equal(got["position_ids"], wanted[:, 3:])


def test_a_past_that_the_mask_implies_is_said_to_be_made_up(graft, tmp_path):
    got, notes = decoded(graft, tmp_path, input_ids=[[7]], attention_mask=[[1, 1, 1]])
    assert got["past_key"].shape == (1, 2, 2, 4) and got["position_ids"].tolist() == [[2]]
    assert 'Made up "past_key"' in notes


@pytest.mark.parametrize("total, mask", [(6, [0, 0, 0, 0, 1, 1]), (4, [1, 1, 0, 0])])
def test_a_past_of_fixed_size_is_hidden(graft, tmp_path, total, mask):
    got, _ = decoded(graft, tmp_path, DECODER.replace("P", "4").replace("T", str(total)), input_ids=[[7, 8]])
    assert got["attention_mask"].tolist() == [mask] and got["position_ids"].tolist() == [[0, 1]]
    assert not got["past_key"].any()


def test_an_encoders_inputs_are_derived_under_tensorflows_names(graft, tmp_path):
    text = """g (int32[?, ?] "input_word_ids:0", int32[?, ?] "input_mask:0", int32[?, ?] "segment_ids:0")
        => (int32[?, ?] y) { y = Identity ("input_word_ids:0") }"""
    given = {"input_word_ids:0": np.arange(40).reshape(2, 20)}
    got, _ = completed(graft, tmp_path, write_model(tmp_path, text), "input_mask:0 segment_ids:0", **given)
    assert got["input_mask:0"].tolist() == [[1] * 20] * 2 and got["segment_ids:0"].tolist() == [[0] * 20] * 2


def test_lengths_and_first_states_are_derived_and_the_rest_is_made_up(graft, tmp_path):
    text = """g (float[T, batch, 3] audio, int32[batch] audio_lens, float[1, batch, 2] start, float[4] conv_cache,
        float[4] noise, int64[1] max_length) => (float[T, 1, batch, 2] y) {
        y = RNN <hidden_size = 2> (audio, w, r, "", audio_lens, start) }"""
    model = write_model(tmp_path, text, w=floats(1, 2, 3), r=floats(1, 2, 2))
    got, notes = completed(graft, tmp_path, model, "audio_lens start conv_cache", audio=floats(5, 2, 3))
    assert got["audio_lens"].tolist() == [5, 5] and not got["start"].any() and not got["conv_cache"].any()
    assert 'Made up "noise", "max_length"' in notes


@pytest.mark.parametrize(
    "command", [["run"], ["profile", "--repeats", 3], ["compare", "--optimised"], ["edit", "--verify", "-o", "o.onnx"]]
)
def test_every_command_says_once_what_it_made_up(graft, tmp_path, command):
    model = write_model(tmp_path, "g (float[N] a, float[N] b) => (float[N] y) { y = Add (a, b) }")
    notes = graft(command[0], model, *command[1:], "--input-value", "a=1, 2", cwd=tmp_path).stderr
    assert notes.count('Made up "b", which was not given.') == 1


@pytest.mark.parametrize("name", ["gpt2-12-layers-kv-cache", "llama-dynamo-opset23"])
def test_a_real_decoder_given_only_tokens_gives_the_right_logits(graft, shared, tmp_path, name):
    model, tokens = shared / f"{name}.onnx", np.array([[5, 9, 2, 7]])
    ports = graft.json("info", model)["inputs"][3:]
    past = {port["name"]: np.zeros((1, port["shape"][1], 0, port["shape"][3]), np.float32) for port in ports}
    wanted = run_reference(
        model, input_ids=tokens, attention_mask=np.ones_like(tokens), position_ids=np.arange(4)[None], **past
    )
    got, _ = completed(graft, tmp_path, model, "", input_ids=tokens)
    np.testing.assert_allclose(got["logits"], wanted["logits"], atol=1e-4)


@pytest.mark.parametrize(
    "nodes",
    [
        'p = Constant <value = int64[4] {0, 70, 0, 3}> ()\n y = Pad <mode = "reflect"> (x, p)',
        "k = Constant <value = int64[1] {20000}> ()\n y, i = TopK (x, k)",
        """hop = Constant <value = int64 {16}> ()\n frame = Constant <value = int64 {64}> ()
           s = STFT (x, hop, "", frame)\n y = Flatten (s)""",
        """total = ReduceSum <keepdims = 0> (x)\n c = Cast <to = 9> (total)
           y = If (c) <then_branch = a () => (float[?, ?] z) {
               k = Constant <value = int64[1] {30}> ()\n z, i = TopK (x, k) },
           else_branch = b () => (float[?, ?] same) { same = Identity (x) }>""",
    ],
)
def test_a_made_up_length_is_one_at_which_the_model_runs(graft, tmp_path, nodes):
    graft("run", write_model(tmp_path, f"g (float[batch, length] x) => (float[?, ?] y) {{ {nodes} }}"))


PICKS = (
    "g (float[batch, length] x) => (float[?, ?] y) <int64[1, 1] at = {%d}> { y = GatherElements <axis = 1> (x, at) }"
)


@pytest.mark.parametrize("command", [["run"], ["run", "--step"], ["compare", "--optimised"]])
def test_a_length_that_only_a_kernel_knows_is_found_by_trying(graft, tmp_path, command):
    model = write_model(tmp_path, PICKS % 50)
    assert "does not run at length=1, so inputs are made up at length=96" in graft(*command, model).stderr
    assert "GatherElements" in graft.refuses(*command, model, "--dim", "length=1")


def test_longer_inputs_do_not_hide_that_the_other_model_fails(graft, tmp_path):
    first = write_model(tmp_path, PICKS % 0).rename(tmp_path / "first.onnx")
    result = graft.start("compare", first, write_model(tmp_path, PICKS % 5))
    assert result.returncode != 0 and "GatherElements" in result.stderr and "made up at" not in result.stderr
