"""Real exports, judged by ONNX and ONNX Runtime."""

import xml.etree.ElementTree as ElementTree

import numpy as np
import onnx
import pytest

from support import MODEL_NAMES, RUNNABLE_NAMES, dim_options, judge_shapes, read_tensor, reference_inputs, run_exposed, run_reference, sizes_of


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_an_unedited_save_is_the_same_model(graft, shared, tmp_path, name):
    source, target = shared / f"{name}.onnx", tmp_path / "copy.onnx"
    graft("edit", source, "-o", target)
    for with_data in (False, True):
        assert onnx.load(target, load_external_data=with_data) == onnx.load(source, load_external_data=with_data)


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_a_valid_model_has_no_errors_and_draws_its_ops(graft, shared, tmp_path, name):
    source = shared / f"{name}.onnx"
    assert [problem for problem in graft.json("check", source)["problems"] if problem["severity"] == "error"] == []
    graft("render", source, "-o", tmp_path / "graph.svg", "--expand")
    texts = [element.text for element in ElementTree.parse(tmp_path / "graph.svg").iter("{http://www.w3.org/2000/svg}text")]
    ops = [node.op_type for node in onnx.load(source).graph.node if node.op_type != "Constant"]
    for op in set(ops):
        assert texts.count(op) >= ops.count(op), op


@pytest.mark.parametrize("how", [[], ["--step"]], ids=["plain", "stepped"])
@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_a_run_gives_the_reference_outputs(graft, shared, tmp_path, name, how):
    expected = shared / "expected" / name
    graft("run", shared / f"{name}.onnx", "--inputs", expected, "-o", tmp_path, *how)
    references = list(expected.glob("output_*.pb"))
    assert references
    for reference in references:
        (wanted_name, wanted), (got_name, got) = read_tensor(reference), read_tensor(tmp_path / reference.name)
        assert (got_name, got.dtype, got.shape) == (wanted_name, wanted.dtype, wanted.shape)
        if wanted.dtype.kind != "f":
            np.testing.assert_array_equal(got, wanted)
            continue
        share = 1e-2 if "fp16" in name else 2e-2 if "int8" in name else 1e-4
        np.testing.assert_allclose(got, wanted, rtol=0, atol=share * max(np.abs(wanted).max(initial=0), 1e-3))


def grown(feeds, report):
    """The inputs, repeated to twice the length along each dynamic axis."""
    shapes = {value["name"]: value["shape"] for value in report["values"] if "graph" not in value}
    # Silero takes only one length of audio.
    fixed = {"input_1"}
    return {name: np.tile(array, [2 if isinstance(dim, str) and dim not in fixed else 1 for dim in shapes[name]]) for name, array in feeds.items()}


def sized_by_data(graph):
    """The values that follow from an op whose output size depends on what is in a tensor."""
    values = set()
    for node in graph.node:
        inner = [inner for attribute in node.attribute for inner in attribute.g.node]
        if any(each.op_type in ("NonZero", "NonMaxSuppression", "Unique", "Compress") or values.intersection(each.input) for each in [node, *inner]):
            values.update(node.output)
    return values


@pytest.mark.parametrize("other_sizes", [False, True], ids=["reference", "other"])
@pytest.mark.parametrize("name", RUNNABLE_NAMES)
def test_inferred_shapes_are_known_and_are_the_runtimes(graft, shared, name, other_sizes):
    source, feeds = shared / f"{name}.onnx", reference_inputs(name)
    report = graft.json("shapes", source)
    if other_sizes:
        feeds = grown(feeds, report)
    real = run_exposed(source, feeds)
    excused = sized_by_data(onnx.load(source).graph)
    sizes = sizes_of(report, feeds)
    known, total = judge_shapes(report, real, sizes, excused)
    if name == "mask-rcnn-nms-loop":
        # It scales its image in float32, whose rounding no formula over whole numbers follows. With sizes it is exact.
        known, total = judge_shapes(graft.json("shapes", source, *dim_options(sizes)), real, sizes, excused)
    assert known >= 0.99 * total > 0
    assert graft("shapes", source, *dim_options(sizes)).stderr == ""


@pytest.mark.parametrize(
    "name, required, assumed",
    [
        ("yunet-dynamic", ["height is a multiple of 32", "width is a multiple of 32"], []),
        ("bert-dynamic", ["sequence_length ≤ 128"], []),
        ("llama-32-layers-kv-cache", [], ["total_sequence_length = past_sequence_length + sequence_length"]),
    ],
)
def test_what_a_graph_requires_is_learnt(graft, shared, name, required, assumed):
    found = graft.json("info", shared / f"{name}.onnx")["requirements"]
    for texts, is_assumed in ((required, False), (assumed, True)):
        for text in texts:
            assert any(one["text"].startswith(text) and one["assumed"] == is_assumed for one in found), found


def test_an_op_that_the_runtime_lacks_is_named(graft, shared):
    assert "DecodeImage" in graft.refuses("run", shared / "super-resolution-custom-ops.onnx")


def test_a_sequence_of_maps_is_written_as_a_proto(graft, shared, tmp_path):
    name = "sklearn-pipeline-zipmap"
    arguments = ("run", shared / f"{name}.onnx", "--inputs", shared / "expected" / name)
    graft(*arguments, "-o", tmp_path)
    got = onnx.numpy_helper.to_list(onnx.SequenceProto.FromString((tmp_path / "output_1.pb").read_bytes()))
    wanted = list(run_reference(shared / f"{name}.onnx", **reference_inputs(name)).values())[1]
    assert [{key.decode(): pytest.approx(float(share)) for key, share in row.items()} for row in got] == wanted
    assert "cannot hold" in graft.refuses(*arguments, "-o", tmp_path / "out.npz")


def test_a_new_input_shape_replaces_the_stale_declarations(graft, shared):
    edited = graft.edit(shared / "efficientnet-external-data.onnx", f"set-shape {next(iter(reference_inputs('efficientnet-external-data')))} 2,3,160,128")
    model = onnx.load(edited)
    assert model.graph.value_info
    outputs = run_reference(edited, **{model.graph.input[0].name: np.ones((2, 3, 160, 128), np.float32)})
    assert [dim.dim_value for dim in model.graph.output[0].type.tensor_type.shape.dim] == list(next(iter(outputs.values())).shape)


def test_renaming_an_input_reaches_into_nested_bodies(graft, shared):
    feeds = reference_inputs("silero-vad")
    wanted = run_reference(shared / "silero-vad.onnx", **feeds)
    target = graft.env["HOME"] + "/renamed.onnx"
    graft("edit", shared / "silero-vad.onnx", "-o", target, "-e", "rename state 'hidden state'")
    feeds["hidden state"] = feeds.pop("state")
    np.testing.assert_equal(run_reference(target, **feeds), wanted)
