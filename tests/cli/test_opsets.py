from pathlib import Path

import numpy as np
import onnx
import pytest
from support import RUNNABLE_NAMES, assert_close, assert_same_outputs, floats, op_counts, read_tensor, reference_inputs, run_reference, weights_of, write_model

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"


def opset_of(path):
    return next(opset.version for opset in onnx.load(path, load_external_data=False).opset_import if not opset.domain)


@pytest.mark.parametrize(
    "name, opset",
    [(name, 21) for name in RUNNABLE_NAMES]
    + [("vit-dynamo", 17), ("vit-dynamo", 11), ("gpt2-12-layers-kv-cache", 13), ("llama-dynamo-opset23", 17), ("distilbert-local-functions", 13), ("bert-dynamic", 11),
       ("efficientnet-external-data", 9), ("yunet-dynamic", 10), ("mobilenetv2-hard-reshape", 7)],
)
def test_a_real_model_computes_the_same_at_another_opset(graft, shared, name, opset):
    source = shared / f"{name}.onnx"
    edited = graft.edit(source, f"set-opset {opset}")
    assert opset_of(edited) == opset
    assert_same_outputs(edited, source, 1e-2 if "fp16" in name else 1e-4, **reference_inputs(name))


def test_functions_metadata_and_the_data_file_survive(graft, shared):
    for name in ("distilbert-local-functions", "efficientnet-external-data"):
        before, after = (onnx.load(path, load_external_data=False) for path in (shared / f"{name}.onnx", graft.edit(shared / f"{name}.onnx", "set-opset 21")))
        assert [function.name for function in after.functions] == [function.name for function in before.functions]
        assert [node.metadata_props for node in after.graph.node] == [node.metadata_props for node in before.graph.node]
        assert [tensor.data_location for tensor in after.graph.initializer] == [tensor.data_location for tensor in before.graph.initializer]


@pytest.mark.parametrize(
    "old, new, text",
    [
        (11, 13, "y = Softmax <axis = 1> (x)"),
        (13, 11, "y = LogSoftmax <axis = 1> (x)"),
        (9, 18, "a = Pad <pads = [0, 0, 1, 0, 0, 0, 0, 1], value = 0.5> (x) b = Slice <starts = [1], ends = [4], axes = [2]> (a) c = Clip <max = 0.25> (b) y, i = TopK <k = 2> (c)"),
        (7, 13, "y = Upsample <scales = [1.0, 1.0, 2.0, 1.5]> (x)"),
        (10, 13, "s = Constant <value = float[4] {1, 1, 0.6, 0.6}> () y = Resize (x, s)"),
        (11, 18, "a, b = Split <axis = 3> (x) c = ReduceMean <axes = [-1]> (a) y = Squeeze <axes = [3]> (c)"),
        (18, 13, "a, y = Split <axis = 2, num_outputs = 2> (x)"),
        (18, 13, "a, y = Split <axis = 0, num_outputs = 2> (x)"),
        (18, 9, "s = Shape <start = 1, end = -1> (x) k = Constant <value_ints = [-1]> () r = ReduceSum (x, k) f = Cast <to = 1> (s) m = ReduceMax <keepdims = 0> (f) y = Mul (r, m)"),
        (14, 11, "k = Constant <value_int = -1> () y = Trilu <upper = 0> (x, k)"),
        (20, 11, 'a = Gelu <approximate = "tanh"> (x) b = HardSwish (a) y = Mish (b)'),
        (13, 18, 'y = local.Mean <over = [1]> (x) } <domain: "local", opset_import: ["" : 13]> Mean <over> (a) => (b) { b = ReduceMean <axes: ints = @over> (a)'),
    ],
)
def test_ops_whose_meaning_changed(graft, tmp_path, old, new, text):
    source = write_model(tmp_path, f"g (float[N, 2, 5, 4] x) => (float[] y) {{ {text} }}", f'ir_version: 8, opset_import: ["" : {old}, "local" : 1]')
    model = onnx.shape_inference.infer_shapes(onnx.load(source))
    model.graph.output[0].type.tensor_type.shape.SetInParent()
    onnx.save(model, source)
    assert_same_outputs(graft.edit(source, f"set-opset {new}"), source, x=floats(3, 2, 5, 4))


def agree(a, b):
    if not isinstance(a, np.ndarray) or a.dtype.kind != "f":
        return np.array_equal(a, b)
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-2, atol=1e-3, equal_nan=True)


def test_backend_tests_are_converted_right_or_refused(graft, tmp_path):
    """Down to 13, and from there up again."""
    converted = 0
    for folder in sorted(NODE_TESTS.iterdir())[::4]:
        model = onnx.load(folder / "model.onnx")
        try:
            feeds = {info.name: read_tensor(folder / f"test_data_set_0/input_{k}.pb")[1] for k, info in enumerate(model.graph.input)}
            by_runtime = run_reference(folder / "model.onnx", **feeds)
            wanted = {info.name: read_tensor(folder / f"test_data_set_0/output_{k}.pb")[1] for k, info in enumerate(model.graph.output)}
        except Exception:
            continue
        if any(node.op_type in ("Dropout", "Bernoulli") or node.op_type.startswith("Random") for node in model.graph.node):
            continue
        for commands in (["set-opset 13"], ["set-opset 13", "set-opset 21"]):
            result = graft.start("edit", folder / "model.onnx", "-o", tmp_path / "out.onnx", *(word for command in commands for word in ("-e", command)))
            if result.returncode != 0:
                assert "cannot be" in result.stderr or "does not import" in result.stderr or "Graft converts" in result.stderr, folder.name
                break
            onnx.checker.check_model(tmp_path / "out.onnx")
            try:
                got = run_reference(tmp_path / "out.onnx", **feeds)
            except Exception as error:
                assert "NOT_IMPLEMENTED" in str(error), folder.name
                continue
            # Where the runtime departs from ONNX, an expanded op follows ONNX and any other the runtime.
            assert all(agree(got[name], wanted[name]) or agree(got[name], by_runtime[name]) for name in wanted), folder.name
            converted += 1
    assert converted > 400


def test_an_op_with_no_older_form_is_named(graft, tmp_path):
    source = write_model(tmp_path, "g (int32[4] x) => (int32[4] y) { [flip] y = BitwiseNot (x) }")
    assert 'BitwiseNot "flip" cannot be written at opset 17' in graft.refuses("edit", source, "-o", source, "-e", "set-opset 17")


@pytest.mark.parametrize("text, op", [("y = Gelu (x)", "Gelu"), ("y = LayerNormalization <axis = 1> (x, w)", "LayerNormalization"), ("y = Selu (x)", "Selu"), ("y = Softmax <axis = 0> (x)", "Softmax")])
def test_expanding_an_op(graft, tmp_path, text, op):
    source = write_model(tmp_path, f"g (float[N, 4] x) => (float[N, 4] y) {{ {text} }}", 'ir_version: 9, opset_import: ["" : 20]', w=floats(4))
    edited = graft.edit(source, f"expand --op {op}")
    assert op not in op_counts(edited)
    assert_same_outputs(edited, source, x=floats(3, 4))


def test_the_ir_version_changes_unless_the_model_needs_it(graft, shared, tmp_path):
    source = write_model(tmp_path, "g (float[4] x) => (float[4] y) { y = Mul (x, w) }", 'ir_version: 10, opset_import: ["" : 8]', w=floats(4))
    edited = graft.edit(source, "set-ir-version 3")
    assert onnx.load(edited).ir_version == 3
    assert_same_outputs(edited, source, x=floats(4))
    assert "local functions" in graft.refuses("edit", shared / "distilbert-local-functions.onnx", "-o", source, "-e", "set-ir-version 7")


@pytest.mark.parametrize("name", ["resnet18-batch1", "mnist-cntk", "bert-dynamic", "bert-fused-ort", "distilbert-local-functions", "llama-dynamo-opset23", "gpt2-12-layers-kv-cache", "silero-vad", "yunet-dynamic", "efficientnet-external-data"])
def test_a_real_model_in_float16(graft, shared, name):
    source = shared / f"{name}.onnx"
    edited = graft.edit(source, "to-fp16")
    assert_same_outputs(edited, source, 3e-2, **reference_inputs(name))
    large = [array for array in weights_of(edited).values() if array.size > 500]
    assert all(array.dtype != np.float32 for array in large)


def test_float16_keeps_named_nodes_with_their_weights(graft, tmp_path):
    text = "g (float[4, 64] x) => (float[4, 64] y) { [first] a = MatMul (x, v) y = MatMul (a, w) }"
    source = write_model(tmp_path, text, v=floats(64, 64), w=floats(64, 64, seed=1))
    edited = graft.edit(source, "to-fp16 --keep first")
    assert {name: array.dtype.name for name, array in weights_of(edited).items()} == dict(v="float32", w="float16")
    assert_same_outputs(edited, source, 1e-2, x=floats(4, 64))


@pytest.mark.parametrize("name", ["bert-dynamic", "llama-int4-matmulnbits", "vit-dynamo"])
def test_a_transformer_in_float16_loads_with_optimisation_on(graft, shared, tmp_path, name):
    graft("edit", shared / f"{name}.onnx", "-o", tmp_path / "half.onnx", "-e", "to-fp16", "--verify")


def test_positions_are_not_computed_in_float16(graft, tmp_path):
    source = write_model(tmp_path, "g (float[N] x, int64[N] at) => (float[N] y) { f = Cast <to = 1> (at) a = Mul (f, w) s = Sin (a) y = Mul (s, x) }", w=np.array(0.7, np.float32))
    assert_same_outputs(graft.edit(source, "to-fp16"), source, 1e-2, x=floats(4000), at=np.arange(4000))


def test_sizes_are_not_computed_in_float16(graft, tmp_path):
    text = "g (float[N] x) => (float[M] y) { s = Shape (x) f = Cast <to = 1> (s) h = Mul (f, one) n = Cast <to = 7> (h) y = Reshape (x, n) }"
    source = write_model(tmp_path, text, one=np.array(1, np.float32))
    assert_same_outputs(graft.edit(source, "to-fp16"), source, 1e-2, x=floats(4099))


@pytest.mark.parametrize("scale, zero, activation", [(0.01, -128, lambda x: np.clip(x, 0, 2.55)), (4 / 254, 0, lambda x: np.clip(x, -128 * 4 / 254, 2)), (6 / 255, -128, lambda x: np.clip(x, 0, 6)), (0.1, 0, lambda x: x)])
def test_removing_a_qdq_pair_restores_the_activation(graft, tmp_path, scale, zero, activation):
    text = "g (float[64] x) => (float[64] y) { a = Mul (x, w) [q] b = QuantizeLinear (a, s, z) y = DequantizeLinear (b, s, z) }"
    source = write_model(tmp_path, text, w=np.array(5, np.float32), s=np.array(scale, np.float32), z=np.array(zero, np.int8))
    edited = graft.edit(source, "remove-qdq q")
    assert_close(run_reference(edited, x=floats(64)), {"y": activation(floats(64) * 5)})
    assert "s" not in weights_of(edited)


def test_a_resnet_without_its_pairs_still_clips_where_its_relus_were(graft, shared):
    source = shared / "resnet18-qdq-int8.onnx"
    edited = graft.edit(source, "remove-qdq --all")
    assert op_counts(edited)["QuantizeLinear"] == 0 and op_counts(edited)["Clip"] >= 17
    assert_same_outputs(edited, source, 0.1, **reference_inputs("resnet18-qdq-int8"))
