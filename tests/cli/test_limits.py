"""Models that would never end are refused, runs can be stopped, and a killed Graft leaves nothing behind."""

import os
import signal
import stat
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

from support import BINARY, op_counts, run_reference, write_model

FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'


def doubling_calls(folder, levels, leaf="b = Neg (a)"):
    text = f"g (float[1] x) => (float[n] y) {{ [top] y = local.F{levels} (x) }}\n{FUNCTION} F0 (a) => (b) {{ {leaf} }}"
    for level in range(1, levels + 1):
        text += f"\n{FUNCTION} F{level} (a) => (b) {{ t = local.F{level - 1} (a) b = local.F{level - 1} (t) }}"
    return write_model(folder, text)


def loop_text(trips, body, size):
    return f"""[again] y = Loop ({trips}, go, x) <body = b (int64 i, bool ci, float[{size}] s)
        => (bool co, float[{size}] so) {{ {body} }}>"""


def loop_model(folder, body, trips=None, size=1, **weights):
    if trips is not None:
        weights["trips"] = np.array(trips)
    loop = loop_text('""' if trips is None else "trips", body, size)
    return write_model(folder, f"g (float[{size}] x) => (float[{size}] y) {{ {loop} }}", go=np.array(True), **weights)


ENDLESS = "co = Identity (ci) so = Neg (s)"


def verify(graft, model, code):
    result = graft("edit", model, "-o", model.with_name("out.onnx"), "-e", "rename y z", "--verify", code=code)
    assert model.with_name("out.onnx").exists() == (code == 0)
    return result.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["edit", "-e", "inline"],
        ["edit", "-e", "simplify", "--verify"],
        ["run"],
        ["run", "--break", "nan"],
        ["profile"],
    ],
    ids=" ".join,
)
def test_calls_that_double_are_refused_where_they_would_be_expanded(graft, tmp_path, words):
    output = ["-o", tmp_path / "out.onnx"] if words[0] == "edit" else []
    message = graft.refuses(words[0], doubling_calls(tmp_path, 30), *words[1:], *output)
    # 2^31 - 1 calls, and a Neg in each of the 2^30 innermost.
    assert "3,221,225,471 nodes" in message and '"top"' in message


def test_calls_that_double_can_still_be_checked_drawn_and_edited(graft, tmp_path):
    model = doubling_calls(tmp_path, 30)
    for options in ([], ["--verdicts"]):
        report = graft.json("check", model, *options)
        assert [verdict["accepts"] for verdict in report["verdicts"].values()] == [None, None]
        assert "3,221,225,471 nodes" in report["verdicts"]["runtime"]["reason"]
    assert graft.shapes(model)["y"] == [1]
    graft("info", model)
    graft("render", model, "--expand", "-o", tmp_path / "model.svg")
    graft("edit", model, "-o", tmp_path / "out.onnx", "-e", "inline top", "-e", "set-opset 19", "-e", "simplify")


def test_inference_gives_up_on_calls_that_double_and_all_differ(graft, tmp_path):
    grows = "one = Constant <value = float[1] {1}> () b = Concat <axis = 0> (a, one)"
    problems = graft.json("check", doubling_calls(tmp_path, 30, grows), code=1)["problems"]
    assert any("shapes were not inferred" in problem["message"] for problem in problems)


def test_a_few_levels_of_doubling_are_inlined_and_verified(graft, tmp_path):
    graft("edit", doubling_calls(tmp_path, 6), "-o", tmp_path / "out.onnx", "-e", "inline", "--verify")
    assert op_counts(tmp_path / "out.onnx") == {"Neg": 64}


def test_verification_refuses_a_loop_that_cannot_end(graft, tmp_path):
    assert 'Loop "again" never ends' in verify(graft, loop_model(tmp_path, ENDLESS), 2)
    assert "4,611,686,018,427,387,904 trips" in verify(graft, loop_model(tmp_path, ENDLESS, trips=2**62), 2)


def test_verification_refuses_such_a_loop_inside_a_function(graft, tmp_path):
    loop = loop_text('""', ENDLESS, 1)
    text = f"""g (float[1] x) => (float[1] y) {{ y = local.F (x) }}
        {FUNCTION} F (x) => (y) {{ go = Constant <value = bool {{1}}> () {loop} }}"""
    assert 'Loop "again" never ends' in verify(graft, write_model(tmp_path, text), 2)


def test_verification_ends_a_loop_whose_data_never_stops_it(graft, tmp_path):
    # The branch that is never taken counts as work, so the allowance is soon used up.
    body = """top = ReduceMax <keepdims = 0> (s) co = Less (top, huge)
        so = If (co) <then_branch = t () => (float[1] a) { a = Neg (s) },
                      else_branch = e () => (float[1] b) { wide = Expand (s, many) b = ReduceMax (wide) }>"""
    model = loop_model(tmp_path, body, huge=np.float32(1e9), many=np.array([10**7]))
    assert 'Loop "again" may never end' in verify(graft, model, 2)


def test_verification_runs_long_loops_that_end(graft, tmp_path):
    counting = "co = Less (i, last) so = Add (s, one)"
    model = loop_model(tmp_path, counting, last=np.array(19_999), one=np.ones(1, np.float32))
    assert run_reference(model, x=np.zeros(1, np.float32))["y"] == 20_000
    assert "The outputs agree" in verify(graft, model, 0)
    assert "The outputs agree" in verify(graft, loop_model(tmp_path, ENDLESS, trips=20_000), 0)


def test_an_edit_that_makes_a_loop_endless_fails_the_verification(graft, tmp_path):
    model = loop_model(tmp_path, ENDLESS, trips=3)
    result = graft("edit", model, "-o", tmp_path / "out.onnx", "-e", "disconnect again M", "--verify", code=1)
    assert 'Loop "again" never ends' in result.stderr


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@contextmanager
def endless_run(graft, folder, scratch):
    """Gives the process, the id of its worker and its scratch folder, once its input has been written there."""
    model = loop_model(folder, ENDLESS, size=100_000)
    command = [BINARY, "run", model]
    with subprocess.Popen(command, env=graft.env, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            given = wait_for(lambda: list(scratch.glob("*/graft-in-*")))
            children = Path(f"/proc/{process.pid}/task").glob("*/children")
            (worker,) = [int(child) for listing in children for child in listing.read_text().split()]
            yield process, worker, given[0].parent
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def runs_folder(graft):
    return Path(graft.env["HOME"]) / ".cache/graft/runs"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_ending_graft_ends_its_worker_and_removes_its_files(graft, tmp_path, ending):
    with endless_run(graft, tmp_path, runs_folder(graft)) as (process, worker, scratch):
        process.send_signal(ending)
        assert process.wait(60) == -ending
        wait_for(lambda: has_ended(worker))
        assert not scratch.exists()


@pytest.mark.parametrize("has_cache", [True, False], ids=["cache", "temporary folder"])
def test_the_next_start_removes_the_scratch_of_a_killed_graft_and_of_no_living_one(graft, tmp_path, has_cache):
    parent = runs_folder(graft)
    if not has_cache:
        parent = tmp_path / "tmp"
        parent.mkdir()
        (tmp_path / "file").touch()
        graft.env |= {"XDG_CACHE_HOME": str(tmp_path / "file" / "cache"), "TMPDIR": str(parent)}
    with endless_run(graft, tmp_path, parent) as (process, worker, scratch):
        files = set(scratch.iterdir())
        assert [stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [scratch, *files]] == [0] * (len(files) + 1)
        graft("info", tmp_path / "model.onnx")
        assert set(scratch.iterdir()) == files

        # Stopped first, the worker has no chance to clean up.
        os.kill(worker, signal.SIGSTOP)
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        wait_for(lambda: has_ended(worker))
        assert set(scratch.iterdir()) == files
        graft("info", tmp_path / "model.onnx")
        assert list(parent.iterdir()) == []


def test_a_folder_with_no_lock_is_removed_only_when_it_is_old(graft, tmp_path):
    for name in ("old", "recent"):
        (runs_folder(graft) / name).mkdir(parents=True)
        (runs_folder(graft) / name / "graft-in-0").touch()
    os.utime(runs_folder(graft) / "old", (0, 0))
    graft("info", loop_model(tmp_path, ENDLESS))
    assert [path.name for path in runs_folder(graft).iterdir()] == ["recent"]
