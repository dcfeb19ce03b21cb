"""The targets that are built in, and their fixes."""

import numpy as np
import onnx
import pytest

from runtimes import openvino
from support import assert_same_outputs, declared_shape, floats, op_counts, write_model

DYNAMIC = """g (float[batch, 4, 6] x) => (float[batch, 24] y) <int64[1] zero = {0}, int64[1] rest = {-1}> {
    [shape] s = Shape (x)
    [batch] b = Gather (s, zero)
    [target] t = Concat <axis = 0> (b, rest)
    [flat] f = Reshape (x, t)
    [act] y = Softsign (f) }"""


def problems_of(graft, model, target, *options, code=1):
    return graft.json("check", model, "--target", target, "--no-verdicts", *options, code=code)["problems"]


@pytest.mark.parametrize("name", ["tensorrt", "openvino", "qnn", "coreml", "WebGPU"])
def test_each_takes_a_plain_model_and_names_its_facts(graft, tmp_path, name):
    model = write_model(
        tmp_path,
        "g (float[1, 3, 8, 8] x) => (float[1, 2, 6, 6] y) { c = Conv (x, w) y = Relu (c) }",
        w=floats(2, 3, 3, 3),
    )
    report = graft.json("check", model, "--target", name)
    assert report["problems"] == [] and report["target"]["version"] and report["target"]["source"]


def test_an_unknown_name_lists_the_known(graft, tmp_path):
    assert "coreml, openvino, qnn, tensorrt, webgpu" in graft.refuses(
        "check", write_model(tmp_path, DYNAMIC), "--target", "tpu"
    )


def test_problems_have_fixes_and_one_edit_applies_them_all(graft, tmp_path):
    model = write_model(tmp_path, DYNAMIC)
    assert {problem.get("fix") for problem in problems_of(graft, model, "qnn", "--dim", "batch=3")} == {
        "make-static batch=3",
        "expand --op Softsign",
    }
    fitted = graft.edit(model, "fit-target qnn batch=3")
    assert problems_of(graft, fitted, "qnn", code=0) == []
    assert declared_shape(onnx.load(fitted).graph.input[0]) == [3, 4, 6] and "Shape" not in op_counts(fitted)
    assert_same_outputs(fitted, model, x=floats(3, 4, 6))


def test_webgpu_leaves_sizes_to_the_cpu(graft, tmp_path):
    report = graft.json("check", write_model(tmp_path, DYNAMIC), "--target", "webgpu", code=1)
    assert report["target"]["refused_nodes"] == ["batch", "target", "act"]


def test_the_opset_and_the_form_of_quantization_count(graft, tmp_path):
    text = """g (float[4] x) => (float[4] y) { [q] a = QuantizeLinear (x, scale, point)
        [dq] y = DequantizeLinear (a, scale, point) }"""

    def messages(point, opset=18, code=1):
        model = write_model(
            tmp_path, text, f'ir_version: 10, opset_import: ["" : {opset}]', scale=np.float32(0.1), point=point
        )
        return " ".join(
            f"{problem['message']} {problem['fix']}" for problem in problems_of(graft, model, "tensorrt", code=code)
        )

    assert messages(np.int8(0), code=0) == ""
    assert "only symmetric quantization, whose zero points are 0. remove-qdq q" in messages(np.int8(3))
    assert "does not take quantization to uint8" in messages(np.uint8(0))
    assert messages(np.int8(0), 21).endswith("set-opset 20")


def test_a_fix_that_changes_the_outputs_is_not_applied_unasked(graft, tmp_path):
    text = (
        "g (float[4] x) => (float[4] y) { a = QuantizeLinear (x, scale, point) y = DequantizeLinear (a, scale, point) }"
    )
    model = write_model(tmp_path, text, scale=np.float32(0.1), point=np.int8(3))
    assert op_counts(graft.edit(model, "fit-target tensorrt")) == op_counts(model)


def test_a_file_has_the_same_rules(graft, tmp_path):
    model = write_model(tmp_path, DYNAMIC)
    (tmp_path / "npu.target").write_text(
        "op-types: Gather = float32\nop-ranks: Softsign = 4\nconstant-inputs: Reshape = 1\n"
    )
    assert [problem["node"] for problem in problems_of(graft, model, tmp_path / "npu.target")] == [
        "batch",
        "flat",
        "act",
    ]
    (tmp_path / "npu.target").write_text("op-types: Gather float32\n")
    assert 'then "="' in graft.refuses("check", model, "--target", tmp_path / "npu.target")


@pytest.mark.parametrize("name", ["bert-dynamic", "ultraface-rfb-320"])
def test_openvino_is_predicted_on_real_models(graft, shared, name):
    model = shared / f"{name}.onnx"
    nodes = [node for node in graft.json("placement", model, *openvino())["nodes"] if not node["is_removed"]]
    refused = set(graft.json("check", model, "--target", "openvino", "--no-verdicts")["target"]["refused_nodes"])
    assert sum((node["provider"] == "CPU") == (node["name"] in refused) for node in nodes) >= 0.95 * len(nodes) > 0
