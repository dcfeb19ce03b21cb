"""What a release stored opens whole. tests/fixtures/README.md says what the files are."""

import json

import numpy as np
import onnx

from support import ROOT, weights_of

FILES = ROOT / "tests/fixtures/release-cde4902"
MODEL = FILES / "model.onnx"


def test_a_recipe_applies(graft, tmp_path):
    graft("edit", MODEL, "--recipe", FILES / "edits.graft", "-o", tmp_path / "out.onnx")
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert (graph.input[0].name, graph.output[0].name) == ("image", "the result")
    np.testing.assert_array_equal(weights_of(tmp_path / "out.onnx")["w"], np.eye(16) * 6)


def test_an_op_declaration_gives_shapes(graft):
    assert graft.shapes(FILES / "custom.onnx", "--ops", FILES / "acme.Halve.ops")["y"] == [2, 8]


def test_a_target_finds_what_it_found(graft):
    said = graft("check", MODEL, "--target", FILES / "npu.target", code=1).stdout
    for finding in ("Small NPU takes opset 11 to 17", "does not take Relu", "only static shapes", "3 errors"):
        assert finding in said


def test_a_profile_serves_as_a_baseline(graft):
    earlier = json.loads((FILES / "profile.json").read_text())
    result = graft.start(
        "profile", MODEL, "--dim", "n=3", "--repeats", 20, "--baseline", FILES / "profile.json", "--json"
    )
    report = json.loads(result.stdout)
    assert report["before"]["time_ms"] == earlier["latency_ms"]["median"]
    times = {node["name"]: node["before"]["time_ms"] for node in report["nodes"]}
    assert times == {node["name"]: node["time_ms"] for node in earlier["nodes"]}
