import json

import onnx
import pytest

from support import floats, write_model

BRIEF = ["--warm-up", 0, "--repeats", 1]


@pytest.fixture
def against(graft, tmp_path):
    """Gives the arguments that hold a model to a baseline with that latency, so far off that no machine matters."""
    model = write_model(
        tmp_path, "g (float[256, 256] x) => (float[256, 256] y) { y = MatMul (x, w) }", w=floats(256, 256)
    )
    measured = graft.json("profile", model, *BRIEF)

    def arguments(median, spread):
        measured["latency_ms"].update(median=median, spread=spread)
        (tmp_path / "before.json").write_text(json.dumps(measured))
        return ["profile", model, *BRIEF, "--baseline", tmp_path / "before.json", "--max-slowdown"]

    return arguments


def test_a_slower_model_fails_and_a_faster_one_passes(graft, against):
    slower = graft(*against(1e-9, 0), "10%", "--json", code=1)
    assert "more than the allowed 10 %" in slower.stderr and json.loads(slower.stdout)["slowdown"]["is_within"] is False
    assert "keeps within the allowed slowdown of 25 %" in graft(*against(1e9, 0), "0.25").stdout


def test_noise_that_hides_the_answer_is_told(graft, against):
    assert "Cannot tell" in graft(*against(1e-9, 1e9), "10%", code=2).stderr
    hidden = graft(*against(1e6, 1e12), "10%", "--json")
    assert "warning: Cannot tell" in hidden.stderr and json.loads(hidden.stdout)["slowdown"]["is_within"] is None


def test_the_limit_needs_a_baseline_and_a_number(graft, against):
    arguments = against(1, 0)
    for limit in ("fast", "-1", "nan"):
        assert "A slowdown is a share" in graft.refuses(*arguments, limit)
    assert "--baseline" in graft.refuses(*arguments[:2], "--max-slowdown", "1")
    assert "must not be empty" in graft.refuses(*arguments, "")


def test_a_profile_says_that_it_times_only_the_first_sample(graft, tmp_path):
    model = write_model(tmp_path, "g (float[4] x) => (float[4] y) { y = Neg (x) }")
    for name in ("a", "b"):
        (tmp_path / "sets" / name).mkdir(parents=True)
        onnx.save_tensor(onnx.numpy_helper.from_array(floats(4), "x"), tmp_path / "sets" / name / "input_0.pb")
    assert (
        "Only the first of the 2 samples is timed."
        in graft("profile", model, *BRIEF, "--inputs", tmp_path / "sets").stderr
    )
