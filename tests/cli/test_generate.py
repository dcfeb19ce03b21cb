"""`graft generate`, against a plain loop in NumPy."""

import numpy as np
import pytest

from exports import WORDS, decoder_logits, decoder_weights, write_decoder, write_json, write_pair

PROMPT = "the film is"
PROMPT_IDS = [WORDS.index(word) for word in PROMPT.split()]


def plain_loop(tokens, count, shift=0.0, suppressed=()):
    tokens = list(tokens)
    for _ in range(count):
        scores = decoder_logits(tokens, shift)[-1]
        scores[list(suppressed)] = -np.inf
        tokens.append(int(scores.argmax()))
    return tokens[-count:]


def generated(graft, model, *arguments, **options):
    return graft.json("generate", model, "--text", PROMPT, *arguments, **options)


@pytest.mark.parametrize("has_cache", [True, False])
def test_greedy_tokens_are_those_of_a_plain_loop(graft, tmp_path, has_cache):
    model = write_decoder(tmp_path, has_cache)
    wanted = plain_loop(PROMPT_IDS, 30)
    result = generated(graft, model, "--max-tokens", 30)
    assert result["tokens"] == wanted and len(set(wanted)) > 5
    assert result["text"] == " ".join(WORDS[token] for token in wanted if token > 4)
    assert graft("generate", tmp_path, "--text", PROMPT, "--max-tokens", 30).stdout == f" {result['text']}\n"


def test_it_ends_at_an_end_token_or_where_the_model_has_no_more_room(graft, tmp_path):
    model = write_decoder(tmp_path)
    result = generated(graft, model)
    assert (result["ending"], len(result["tokens"])) == ("context_full", 64 - len(PROMPT_IDS) + 1)
    assert "room for 64" in graft.refuses("generate", model, "--text", "a " * 65)
    end = result["tokens"][4]
    write_json(tmp_path / "generation_config.json", eos_token_id=[end])
    assert generated(graft, model)["tokens"] == result["tokens"][: result["tokens"].index(end) + 1]


def test_it_is_greedy_unless_asked_otherwise(graft, tmp_path):
    model = write_decoder(tmp_path)
    wanted = plain_loop(PROMPT_IDS, 20, suppressed=[7])
    write_json(tmp_path / "generation_config.json", do_sample=True, temperature=3, num_beams=4, suppress_tokens=[7])
    assert generated(graft, model, "--max-tokens", 20)["tokens"] == wanted
    assert "num_beams" in graft("generate", model, "--text", PROMPT).stderr
    sampling = ("--max-tokens", 20, "--setting", "do_sample=true")
    assert "num_beams=4" in graft.refuses("generate", model, "--text", PROMPT, *sampling)
    sampling += ("--setting", "num_beams=null")
    runs = [generated(graft, model, *sampling, "--seed", seed)["tokens"] for seed in (1, 1, 2)]
    assert wanted != runs[0] == runs[1] != runs[2]
    assert generated(graft, model, *sampling, "--setting", "top_k=1")["tokens"] == wanted
    unrepeated = generated(graft, model, "--max-tokens", 12, "--setting", "no_repeat_ngram_size=1")["tokens"]
    assert len({*PROMPT_IDS, *unrepeated}) == 15
    write_json(tmp_path / "generation_config.json", bad_words_ids=[[5]])
    assert "bad_words_ids" in graft.refuses("generate", model, "--text", PROMPT)


@pytest.mark.parametrize("part", ["encoder_model", "decoder_model", "decoder_with_past_model", "decoder_model_merged"])
def test_an_encoder_and_its_decoder_work_from_any_of_their_files(graft, tmp_path, part):
    write_pair(tmp_path)
    wanted = plain_loop([1], 12, decoder_weights()["table"][PROMPT_IDS].sum(0))
    assert generated(graft, tmp_path / f"{part}.onnx")["tokens"] == wanted


def test_a_language_and_a_task_set_the_decoder_up_as_for_whisper(graft, tmp_path):
    write_pair(tmp_path)
    tables = {"lang_to_id": {"<|en|>": 5, "<|de|>": 6}, "task_to_id": {"transcribe": 7, "translate": 8}}
    write_json(tmp_path / "generation_config.json", decoder_start_token_id=1, no_timestamps_token_id=9, **tables)
    shift = decoder_weights()["table"][PROMPT_IDS].sum(0)
    language = 5 + int(decoder_logits([1], shift)[0, 5:7].argmax())
    assert generated(graft, tmp_path, "--max-tokens", 6)["tokens"] == plain_loop([1, language, 7, 9], 6, shift)
    chosen = ("--setting", "language=de", "--setting", "task=translate")
    assert generated(graft, tmp_path, "--max-tokens", 6, *chosen)["tokens"] == plain_loop([1, 6, 8, 9], 6, shift)
    (tmp_path / "encoder_model.onnx").unlink()
    assert "no encoder_model.onnx" in graft.refuses("generate", tmp_path, "--text", PROMPT)


def test_a_break_gives_the_pass_which_can_then_be_stepped(graft, tmp_path):
    model = write_decoder(tmp_path)
    wanted = plain_loop(PROMPT_IDS, 6)
    result = generated(graft, model, "--break", "token=6", "-o", tmp_path / "pass.npz", code=1)
    assert (result["tokens"], result["break"]["token"]) == (wanted[:5], 6)
    graft("run", model, "--inputs", tmp_path / "pass.npz", "--step", "-o", tmp_path / "out.npz")
    logits = np.load(tmp_path / "out.npz")["logits"]
    np.testing.assert_allclose(logits[0], decoder_logits(PROMPT_IDS + wanted[:5])[-1:], atol=1e-4)
    stop = generated(graft, model, "--break", "token=3", "--break", "node=wave", code=1)["break"]
    assert stop["token"] == 3 and "wave" in stop["reason"]
    assert generated(graft, model, "--break", "nan", "--max-tokens", 6)["tokens"] == wanted
