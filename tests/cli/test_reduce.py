"""Shrinking a model to the smallest that still shows a fault."""

import signal
import subprocess
import time

import numpy as np
import onnx
import onnxruntime
import pytest

from runtimes import openvino
from support import BINARY, floats, op_counts, read_tensor, run_exposed, write_model

HAS_ERF = "! grep -q Erf {}"


def chain(folder, ops, rows="N", **weights):
    nodes = " ".join(
        f"[n{k}] v{k + 1} = " + (op if "(" in op else op + " ({})").replace("{}", f"v{k}") for k, op in enumerate(ops)
    )
    return write_model(folder, f"g (float[{rows}, 4] v0) => (float[{rows}, 4] v{len(ops)}) {{ {nodes} }}", **weights)


def test_one_node_among_5000_takes_at_most_30_trials(graft, tmp_path):
    ops = ["Neg", "Abs"] * 2500
    ops[1234] = "Erf"
    check = f"echo >> {tmp_path}/calls; {HAS_ERF}"
    report = graft.json("reduce", chain(tmp_path, ops), "--check", check, "-o", tmp_path / "out")
    assert report["nodes"] == ["n1234"] and op_counts(tmp_path / "out/model.onnx") == {"Erf": 1}
    assert report["trials"] == len((tmp_path / "calls").read_text()) <= 30


def test_the_folder_has_the_real_values_at_the_cut(graft, tmp_path):
    model, x = chain(tmp_path, ["Sin", "Mul ({}, w)", "Erf", "Cos"], w=floats(4)), floats(3, 4)
    np.save(tmp_path / "x.npy", x)
    graft("reduce", model, "--input", f"v0={tmp_path}/x.npy", "--check", HAS_ERF, "-o", tmp_path / "out")
    onnx.checker.check_model(tmp_path / "out/model.onnx", full_check=True)
    real = run_exposed(model, {"v0": x})
    for file, value in (("input_0.pb", "v2"), ("output_0.pb", "v3")):
        name, array = read_tensor(tmp_path / "out/test_data_set_0" / file)
        assert name == value
        np.testing.assert_allclose(array, real[value], rtol=1e-6)
    assert "Reduced 4 nodes to 1" in (tmp_path / "out/README.txt").read_text()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["README.txt", "model.onnx", "test_data_set_0"]
    assert "Choose a new folder" in graft.refuses("reduce", model, "--check", HAS_ERF, "-o", tmp_path / "out")


def test_a_fault_of_two_distant_nodes_keeps_both(graft, tmp_path):
    model = chain(tmp_path, ["Neg", "Erf", *["Abs", "Neg"] * 6, "Tanh", "Neg"])
    assert graft.json(
        "reduce", model, "--check", "! (grep -q Erf '{}' && grep -q Tanh \"{}\")", "-o", tmp_path / "out"
    )["nodes"] == ["n1", "n14"]


def test_a_path_is_never_read_by_the_shell(graft, tmp_path):
    graft.env["XDG_CACHE_HOME"] = str(tmp_path / "a b'$(touch made)")
    graft("reduce", chain(tmp_path, ["Neg", "Erf"]), "--check", f"test -f {{}} && {HAS_ERF}", "-o", "out", cwd=tmp_path)
    assert op_counts(tmp_path / "out/model.onnx") == {"Erf": 1} and not (tmp_path / "made").exists()


def test_a_kernel_that_fails_is_found_and_still_fails(graft, tmp_path):
    text = """g (float[4] x) => (float[4] y) { a = Exp (x) b = Mul (a, big) i = Cast <to = 7> (b)
        [pick] c = Gather (x, i) y = Neg (c) }"""
    report = graft.json("reduce", write_model(tmp_path, text, big=np.float32(100)), "-o", tmp_path / "out")
    assert (report["fault"], report["nodes"]) == ("fails", ["pick"])
    feeds = dict(map(read_tensor, (tmp_path / "out/test_data_set_0").glob("input_*.pb")))
    with pytest.raises(Exception, match="out of data bounds"):
        onnxruntime.InferenceSession(tmp_path / "out/model.onnx").run(None, feeds)


def test_a_node_that_hangs_is_found(graft, tmp_path):
    body = "b (int64 i, bool c, float[4] s) => (bool d, float[4] t) { d = Identity (c) t = Neg (s) }"
    text = f"g (float[4] x) => (float[4] y) {{ a = Abs (x) [spin] y = Loop <body = {body}> (many, yes, a) }}"
    model = write_model(tmp_path, text, many=np.array(2**60), yes=np.array(True))
    report = graft.json("reduce", model, "--timeout", 2, "-o", tmp_path / "out")
    assert (report["fault"], report["nodes"]) == ("hangs", ["spin"])


def test_a_node_inside_a_function_is_found(graft, tmp_path):
    text = """g (float[4] x) => (float[4] y) { a = Abs (x) y = local.F (a) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (s) { q = Neg (p) r = Erf (q) s = Sin (r) }"""
    graft("reduce", write_model(tmp_path, text), "--check", HAS_ERF, "-o", tmp_path / "out")
    assert op_counts(tmp_path / "out/model.onnx") == {"Erf": 1}


def test_a_difference_of_a_fusion_keeps_its_nodes_together(graft, tmp_path):
    model = chain(
        tmp_path,
        ["Abs", "Exp", "Mul ({}, big)", "Mul ({}, small)", "Sqrt"],
        1,
        big=np.float32(1e30),
        small=np.float32(1e-30),
    )
    report = graft.json("reduce", model, *openvino(), "--input-value", "v0=30,31,32,33", "-o", tmp_path / "out")
    assert (report["fault"], report["nodes"]) == ("differs", ["n2", "n3"])


def test_with_no_fault_nothing_is_written(graft, tmp_path):
    model = chain(tmp_path, ["Neg", "Abs"])
    assert "nothing to reduce" in graft.refuses("reduce", model, "-o", tmp_path / "out")
    assert "check passes" in graft.refuses("reduce", model, "--check", "true", "-o", tmp_path / "out")
    assert "could not be started" in graft.refuses(
        "reduce", model, "--check", "./no-such-judge {}", "-o", tmp_path / "out"
    )
    assert not (tmp_path / "out").exists()


def test_it_can_be_stopped_with_its_best_so_far(graft, tmp_path):
    model = chain(tmp_path, ["Erf", *["Neg"] * 63])
    report = graft.json("reduce", model, "--check", HAS_ERF, "--max-trials", 3, "-o", tmp_path / "few")
    assert (report["trials"], report["is_minimal"], len(report["nodes"])) == (3, False, 16)

    check = f"echo >> calls; [ $(wc -l < calls) -lt 3 ] || {{ touch waiting; sleep 600; }}; {HAS_ERF}"
    command = [BINARY, "reduce", model, "--check", check, "-o", "out"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=graft.env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (tmp_path / "waiting").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
    assert op_counts(tmp_path / "out/model.onnx") == {"Erf": 1, "Neg": 31}
