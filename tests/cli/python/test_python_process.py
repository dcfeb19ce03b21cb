"""The process behind a model: crashes, interrupts, its end, and its window."""

import gc
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest

import onnx_graft
from onnx_graft import Model
from support import floats, write_model

ENDLESS_LOOP = """g (float[1] x) => (float[1] y) {
    always = Constant <value = bool {1}> ()
    y = Loop ("", always, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
        d = Identity (c) w = Neg (v) }> }"""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def journals() -> list[Path]:
    return list(Path.home().glob(".local/state/graft/recovery/*.journal"))


def crash(model: Model) -> None:
    os.kill(model.pid, signal.SIGKILL)
    with pytest.raises(onnx_graft.Crashed, match="ended by a signal"):
        model.info()


def test_a_crash_is_an_exception_and_loses_no_edit(sample: Path, model: Model) -> None:
    crash(model)
    added = model.add("Tanh", after="features").node
    model.weights["linear.bias"] = floats(10)
    expected = model.to_proto()
    sample.unlink()
    crash(model)
    assert model.to_proto() == expected

    model.save("saved.onnx")
    crash(model)
    assert not model.is_modified
    crash(model)
    assert added.inputs[0] == model.values["features"]
    assert model.undo()
    assert model.undo()
    assert model.nodes.of_type("Tanh") == []


def test_a_crash_inside_a_transaction_rolls_it_back(model: Model) -> None:
    model.rename("scores", "kept")
    with pytest.raises(onnx_graft.Crashed), model.transaction():
        model.rename("kept", "dropped")
        os.kill(model.pid, signal.SIGKILL)
        model.simplify()
    assert model.history == ["rename scores kept"]


def test_handles_do_not_outlive_their_journal(model: Model) -> None:
    node = model.nodes[1]
    model.remove(model.nodes[0], bypass=True)
    crash(model)
    journals()[0].unlink()
    with pytest.raises(onnx_graft.Error, match="as .*model.onnx holds it"):
        model.info()
    with pytest.raises(onnx_graft.NotFound):
        model.remove(node)


def test_kills_at_random_moments_lose_no_finished_edit(model: Model) -> None:
    chance = random.Random(1)
    done = 0
    for _ in range(5):
        killer = threading.Timer(chance.uniform(0, 0.1), os.kill, (model.pid, signal.SIGKILL))
        killer.start()
        with pytest.raises(onnx_graft.Crashed):
            while True:
                model.weights["conv1.weight"] = np.full((16, 16, 3, 3), done + 1)
                done += 1
        killer.join()
        # The edit that was under way may have been made too.
        assert len(model.history) in (done, done + 1)
        done = len(model.history)
        assert done == 0 or (model.weights["conv1.weight"] == done).all()


def test_an_interrupt_stops_the_work_and_keeps_the_model(tmp_path: Path) -> None:
    with onnx_graft.open(write_model(tmp_path, ENDLESS_LOOP)) as model:
        model.rename("y", "z", verify=False)
        before = signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(KeyboardInterrupt):
            model.run()
        signal.signal(signal.SIGALRM, before)
        assert model.outputs[0].name == "z"


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_no_process_outlives_its_python(tmp_path: Path, ending: str) -> None:
    write_model(tmp_path, ENDLESS_LOOP)
    script = """if True:
        import os, sys, threading, onnx_graft
        model = onnx_graft.open("model.onnx")
        model.rename("y", "z", verify=False)
        print(model.pid, flush=True)
        if sys.argv[1] == "kill":
            if os.fork() == 0:
                sys.exit(sys.stdin.read())
            model.run()
        sys.stdin.readline()"""
    with subprocess.Popen([sys.executable, "-c", script, ending], stdin=-1, stdout=-1) as python:
        server = psutil.Process(int(python.stdout.readline()))
        if ending == "kill":
            wait_until(server.children)
        family = [server, *server.children()]
        if ending == "kill":
            python.kill()
        else:
            python.stdin.close()
        wait_until(lambda: not any(map(is_running, family)))
    # The window offers the edits of a Python that was killed.
    assert len(journals()) == (ending == "kill")


def test_a_model_that_is_let_go_ends_its_process(sample: Path) -> None:
    model = onnx_graft.open(sample)
    server = psutil.Process(model.pid)
    node = model.nodes[0]
    del model
    assert node.attributes["strides"] == [2, 2]
    del node
    gc.collect()
    assert not is_running(server)
    assert list(Path.home().glob(".cache/graft/runs/*")) == []


def test_the_window_takes_the_model_over_with_its_history(sample: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with onnx_graft.open(onnx.load(sample)) as model:
        added = model.add("Tanh", after="features").node
        with pytest.raises(onnx_graft.Error, match="no display"):
            model.show()
        monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
        model.show(wait=False)
        assert "--window" in psutil.Process(model.pid).cmdline()
        model.set_op(added, "Sigmoid")
        # The window's own verification would take this one back.
        model.replace("stem/relu", with_="Abs", verify=False)
        assert model.compare()["first_divergence"]["value"] == "features"
        assert (added.op_type, len(model.history)) == ("Sigmoid", 3)
        crash(model)
        assert len(model.history) == 3
    assert journals() == []


def test_a_model_that_is_dropped_ends_its_process_at_once(sample: Path) -> None:
    gc.disable()
    try:
        model = onnx_graft.open(sample)
        model.run({"image": floats(1, 3, 32, 32), "probabilities": True})
        model.set_batch(2)
        pid = model.pid
        del model
        assert not psutil.pid_exists(pid)
    finally:
        gc.enable()
