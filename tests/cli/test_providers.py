"""The user's own runtime, and where its providers put the nodes."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from runtimes import openvino, outputs_of, runtime
from support import floats, run_reference, write_model

BRIEF = ["--warm-up", 0, "--repeats", 1]
# OpenVINO's provider has no Det, which cuts this in two.
SPLIT = """g (float[4, 8, 8] x) => (float[4] y) {
    [first] a = MatMul (x, w)
    [squash] b = Tanh (a)
    [odd] c = Det (b)
    [size] d = Abs (c)
    [last] y = Sqrt (d) }"""
PEER = """
import json, sys, numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.enable_profiling = True
session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["OpenVINOExecutionProvider"])
for _ in range(3):
    session.run(None, {"x": numpy.ones((4, 8, 8), "f")})
print(session.end_profiling())
"""


@pytest.fixture
def split(tmp_path):
    return write_model(tmp_path, SPLIT, w=floats(8, 8))


def test_a_runtime_is_found_from_each_thing_that_a_user_may_name(graft, tmp_path):
    packages = runtime("newest")[1]
    environment = tmp_path / "my env"
    (environment / "lib/python3.12").mkdir(parents=True)
    (environment / "lib/python3.12/site-packages").symlink_to(packages)
    (environment / "bin").mkdir()
    (environment / "bin/python").symlink_to(sys.executable)
    library = next(packages.glob("onnxruntime/capi/libonnxruntime.so*"))
    for path in (packages, packages / "onnxruntime", library, environment, environment / "bin/python"):
        assert graft.json("plugins", "--runtime", path)["runtime"]["version"] == "1.32.0", path
    assert graft.json("plugins", "--runtime", "builtin")["runtime"]["library"] is None


def test_what_is_no_usable_runtime_is_refused(graft, split, tmp_path):
    assert "1.20.1, which is too old" in graft.refuses("run", split, *runtime("old"))
    assert "no such file" in graft.refuses("run", split, "--runtime", tmp_path / "absent")
    assert "holds no library" in graft.refuses("run", split, "--runtime", tmp_path)
    assert "Cannot load the runtime" in graft.refuses("run", split, "--runtime", split)
    other = next(runtime("newest")[1].glob("onnxruntime/capi/*providers_shared.so"))
    assert "exports no function OrtGetApiBase" in graft.refuses("run", split, "--runtime", other)


def test_a_plugin_provider_that_does_not_load_is_told_with_its_cause(graft, split, tmp_path):
    packages = tmp_path / "packages"
    (packages / "onnxruntime_qnn").mkdir(parents=True)
    (packages / "onnxruntime").symlink_to(runtime("newest")[1] / "onnxruntime")
    (packages / "onnxruntime_qnn/libonnxruntime_providers_qnn.so").write_text("This is no library.")
    assert "QNN cannot start" in graft.json("plugins", "--runtime", packages)["runtime"]["plugin_failures"][0]
    message = graft.refuses("run", split, "--runtime", packages, "--provider", "qnn")
    assert "The provider QNN cannot start" in message and "libonnxruntime_providers_qnn.so" in message


@pytest.mark.parametrize("where", ["newest", "openvino"])
def test_a_model_runs_steps_profiles_and_compares_there(graft, split, where):
    options = openvino() if where == "openvino" else runtime("newest")
    x = floats(4, 8, 8)
    for way in ([], ["--step"]):
        np.testing.assert_allclose(
            outputs_of(graft, split, *options, *way, x=x)["y"], run_reference(split, x=x)["y"], rtol=1e-2
        )
    profile = graft.json("profile", split, *options, *BRIEF)
    assert profile["more_settings"]["runtime_version"] == {"newest": "1.32.0", "openvino": "1.24.1"}[where]
    assert all(node["ran_on"] for node in profile["nodes"])
    assert graft.json("compare", split, *options, "--rtol", 0.1, "--atol", 0.01)["first_divergence"] is None
    assert graft.json("placement", split, *options)["partitions"] == {"newest": 1, "openvino": 2}[where]


def test_providers_go_by_the_names_that_users_type(graft, split):
    for name in ("openvino", "OpenVINOExecutionProvider"):
        assert graft.json("placement", split, *runtime("openvino"), "--provider", name)["provider"] == "OpenVINO"
    assert "It has: CPU, OpenVINO" in graft.refuses("run", split, *runtime("openvino"), "--provider", "cuda")


def test_a_provider_that_cannot_start_is_an_error(graft, split):
    for subcommand in (["run"], ["run", "--step"], ["placement"], ["profile"], ["compare"]):
        message = graft.refuses(*subcommand, split, *openvino(), "--provider-option", "device_type=TOASTER")
        assert "The provider OpenVINO cannot start" in message and "TOASTER" in message, subcommand
    assert "bogus" in graft.refuses("run", split, *openvino(), "--provider-option", "bogus=1")
    assert "needs --provider" in graft.refuses("run", split, "--provider-option", "device_id=0")


def test_a_provider_is_not_blamed_for_a_graph_that_cannot_be_written(graft, tmp_path, split):
    assert "OpenVINO compiles the model" in graft.refuses("compare", split, "--optimized", *openvino())
    model = write_model(
        tmp_path, "g (double[1, 1, 2] x) => (double[1, 1, 2] y) <double[1, 1, 1] w = {2}> { y = Conv (x, w) }"
    )
    message = graft.refuses("compare", model, "--optimized", *openvino())
    assert "Conv" in message and "cannot start" not in message


def test_a_provider_that_takes_nothing_is_not_silent(graft, tmp_path):
    model = write_model(tmp_path, "g (float[3, 3] x) => (float y) { y = Det (x) }")
    for way in ([], ["--step"]):
        assert "OpenVINO took none of the nodes" in graft("run", model, *openvino(), *way).stderr
    assert "OpenVINO takes none of the nodes" in graft.refuses("compare", model, *openvino())


def test_placement_has_the_partitions_the_copies_and_the_reason(graft, split):
    report = graft.json("placement", split, *openvino())
    places = {node["name"]: (node["provider"], node["partition"]) for node in report["nodes"]}
    assert places == {
        "first": ("OpenVINO", 1),
        "squash": ("OpenVINO", 1),
        "odd": ("CPU", None),
        "size": ("OpenVINO", 2),
        "last": ("OpenVINO", 2),
    }
    assert report["copies"] == [
        {"value": "b", "from": "OpenVINO", "to": "CPU"},
        {"value": "c", "from": "CPU", "to": "OpenVINO"},
    ]
    assert report["nodes"][2]["reason"] == "OpenVINO does not take Det."
    assert "OpenVINO takes 4 of 5 nodes, in 2 partitions" in graft("placement", split, *openvino()).stdout
    assert graft.json("check", split, "--target", "openvino", code=1)["target"]["refused_nodes"] == ["odd"]


def test_placement_is_of_the_users_own_nodes(graft, tmp_path):
    text = """g (float[4, 8, 8] x) => (float[4] y) { [fold] v = Neg (w) [same] i = Identity (x)
        [first] a = MatMul (i, v) [call] y = local.F (a) }
        <domain: "local", opset_import: ["" : 18]> F (p) => (r) { [squash] q = Tanh (p) [odd] r = Det (q) }"""
    report = graft.json("placement", write_model(tmp_path, text, w=floats(8, 8)), *openvino())
    places = {node["name"]: (node["provider"], node["is_removed"]) for node in report["nodes"] + report["inner_nodes"]}
    on, removed, off = ("OpenVINO", False), ("OpenVINO", True), ("CPU", False)
    assert places == {"fold": removed, "same": removed, "first": on, "call": off, "squash": on, "odd": off}


def test_each_partition_has_a_time_whether_measured_here_or_imported(graft, split, tmp_path):
    env = {**os.environ, "PYTHONPATH": str(runtime("openvino")[1]), "ORT_DISABLE_TELEMETRY": "1"}
    peer = subprocess.run(
        [sys.executable, "-c", PEER, split], cwd=tmp_path, env=env, check=True, capture_output=True, text=True
    )
    recorded = tmp_path / peer.stdout.splitlines()[-1]
    assert sum("OpenVINO" in event["name"] for event in json.loads(recorded.read_text())) == 2 * 3
    for options in ([*openvino(), *BRIEF], ["--import", recorded]):
        profile = graft.json("profile", split, *options)
        assert sorted(row["name"] for row in profile["partitions"] if row["time_ms"] > 0) == [
            "OpenVINO partition 1",
            "OpenVINO partition 2",
        ]
        kernels = {node["name"]: node["kernel"] for node in profile["nodes"]}
        assert kernels == {
            "first": "in partition 1",
            "squash": "in partition 1",
            "odd": "Det",
            "size": "in partition 2",
            "last": "in partition 2",
        }


def test_compare_finds_the_node_at_which_a_provider_parts(graft, tmp_path):
    """OpenVINO computes int64 in 32 bits."""
    steps = " ".join(f"v{k + 1} = {'Add' if k % 2 else 'Sub'} (v{k}, x)" for k in range(12))
    text = f"""g (int64[4] x) => (float[4] y) {{ v0 = Add (x, x) {steps} [wide] p = Mul (v12, x)
        q = Add (p, x) r = Cast <to = 1> (q) y = Abs (r) }}"""
    report = graft.json(
        "compare", write_model(tmp_path, text), *openvino(), "--input-value", "x=100000,200000,3,4", code=1
    )
    assert report["first_divergence"] == {"node": "wide", "value": "p", "nodes": ["wide"], "partition": 1}


def test_looking_inside_does_not_hide_a_fault_of_a_fusion(graft, tmp_path):
    """OpenVINO joins the two factors, so only the CPU overflows. With the value between them as an output, both do."""
    text = """g (float[4] x) => (float[4] y) { a = Exp (x) [up] b = Mul (a, big)
        [down] c = Mul (b, small) d = Neg (c) y = Abs (d) }"""
    model = write_model(tmp_path, text, big=np.float32(1e30), small=np.float32(1e-30))
    report = graft.json("compare", model, *openvino(), "--input-value", "x=30,31,32,33", code=1)
    assert report["first_divergence"]["value"] == "c" and report["first_divergence"]["nodes"] == ["up", "down"]


def test_each_side_of_a_comparison_has_its_own_runtime(graft, split, tmp_path):
    reference = ["--reference-runtime", runtime("openvino")[1], "--reference-provider", "openvino"]
    graft("edit", split, "-e", "set-op size Relu", "-o", tmp_path / "other.onnx")
    said = graft(
        "compare", split, tmp_path / "other.onnx", *reference, *runtime("newest"), "--rtol", 0.1, "--atol", 0.01, code=1
    ).stdout
    assert (
        'from Abs "size"' in said and "CPU on ONNX Runtime 1.32.0 was held to OpenVINO on ONNX Runtime 1.24.1" in said
    )
    assert "same runtime and provider" in graft.refuses("compare", split, "--reference-provider", "cpu")
