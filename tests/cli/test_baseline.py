"""graft profile --baseline: what it refuses and what it states. No test here depends on how long anything takes."""

import json

import numpy as np
import pytest

from support import floats, write_model

BRIEF = ["--warm-up", 0, "--repeats", 1]
NEWER_KEYS = ["inputs", "sizes", "machine", "more_settings"]


@pytest.fixture
def model(tmp_path):
    text = "g (float[N, 64] x) => (float[N, 64] y) { [product] a = MatMul (x, w)  [sine] b = Sin (a)  y = Cos (b) }"
    return write_model(tmp_path, text, w=floats(64, 64))


def write_baseline(graft, model, *options, median=1e6, without=(), encoding="utf-8"):
    """By default it is so slow that no later profile can be slower."""
    profile = graft.json("profile", model, *BRIEF, *options)
    profile["latency_ms"]["median"] = median
    path = model.with_name("baseline.json")
    path.write_text(json.dumps({key: profile[key] for key in profile if key not in without}), encoding=encoding)
    return path


def test_other_sizes_are_refused_and_nothing_is_written(graft, model, tmp_path):
    baseline = write_baseline(graft, model, "--dim", "N=2")
    options = [*BRIEF, "--baseline", baseline, "--csv", tmp_path / "times.csv"]
    assert "at N=2, and this profile at N=3" in graft.refuses("profile", model, "--dim", "N=3", *options)
    fixed = graft.edit(model, "set-batch 4", "rename x image")
    assert '"image" was 2×64 in the baseline, and is 4×64 now' in graft.refuses("profile", fixed, *options)
    assert not (tmp_path / "times.csv").exists()
    same = graft.edit(model, "set-batch 2", "rename x image")
    assert graft.json("profile", same, *options)["before"]["differences"] == []


def test_a_baseline_that_records_no_sizes_serves_at_its_own_only(graft, model):
    baseline = write_baseline(graft, model, "--dim", "N=2", without=NEWER_KEYS)
    options = [*BRIEF, "--baseline", baseline]
    assert "has 4 times the work" in graft.refuses("profile", model, "--dim", "N=8", *options)
    printed = graft("profile", model, "--dim", "N=2", "--threads", 1, *options).stdout
    assert "The model is faster." in printed and "threads: one for each core then, 1 now" in printed


def test_each_other_setting_is_stated(graft, model, tmp_path):
    baseline = write_baseline(graft, model, "--threads", 1)
    np.save(tmp_path / "x.npy", floats(1, 64))
    changed = ["--threads", 2, "--optimisation", "basic", "--engine", "onednn", "--engine-node", "product"]
    changed += ["--session-option", "a.b=1", "--warm-up", 1, "--input", f"x={tmp_path / 'x.npy'}"]
    assert graft.json("profile", model, "--repeats", 1, *changed, "--baseline", baseline)["before"]["differences"] == [
        "engine: ort then, onednn now",
        "engine nodes: all then, product now",
        "optimisation: all then, basic now",
        "session options: none then, a.b=1 now",
        "threads: 1 then, 2 now",
        "warm up: 0 then, 1 now",
        'input "x": other elements',
    ]


def test_a_slower_model_is_called_slower(graft, model):
    baseline = write_baseline(graft, model, "--dim", "N=4096", median=1e-9)
    after = graft.json("profile", model, "--dim", "N=4096", *BRIEF, "--baseline", baseline)
    assert after["before"]["verdict"] == "slower"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_baseline_that_powershell_redirected_is_read(graft, model, encoding):
    baseline = write_baseline(graft, model, encoding=encoding)
    assert graft.json("profile", model, *BRIEF, "--baseline", baseline)["before"]["time_ms"] == 1e6


def test_a_file_that_is_no_profile_is_named_for_what_it_is(graft, model, tmp_path):
    graft("profile", model, *BRIEF, "--trace", tmp_path / "trace.json")
    (tmp_path / "sweep.json").write_text(graft("profile", model, *BRIEF, "--sweep", "N=1", "--json").stdout)
    (tmp_path / "text.json").write_text("Median 3 ms")
    for name, cause in [("trace", "It is a trace."), ("sweep", "It is a sweep."), ("text", "It is not JSON")]:
        assert cause in graft.refuses("profile", model, "--baseline", tmp_path / f"{name}.json")


def test_rounds_make_just_the_runs_that_were_asked_for(graft, model):
    profile = graft.json("profile", model, "--repeats", 13)
    assert profile["latency_ms"]["runs"] == 13
    assert "noise" in profile["latency_ms"] and all("noise_ms" in node for node in profile["nodes"])
