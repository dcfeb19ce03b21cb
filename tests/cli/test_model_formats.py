"""Models in the other forms that onnx.save writes, and files that are models of another kind."""

import numpy as np
import onnx
import onnxruntime
import pytest

from support import floats, weights_of, write_model

EXTENSIONS = [".json", ".onnxjson", ".textproto", ".txtpb", ".prototxt", ".pbtxt"]
LIMITS = np.finfo(np.float32)
EXTREMES = [LIMITS.max, LIMITS.min, LIMITS.smallest_subnormal, -0.0, 0.1, np.inf, -np.inf]


@pytest.fixture
def proto(tmp_path):
    text = "g (float[N, 900] x) => (float[N, 900] y) { [add] y = Add (x, w) }"
    model = onnx.load(write_model(tmp_path, text, w=floats(900)))
    model.doc_string = "Größe\u00a0“1” # it's\r\n\t\\"
    model.graph.node[0].doc_string = "Kept, unlike in ONNX's own text"
    model.graph.initializer.append(onnx.helper.make_tensor("extremes", onnx.TensorProto.FLOAT, [7], EXTREMES))
    model.graph.initializer.append(onnx.helper.make_tensor("large", onnx.TensorProto.INT64, [1], [2**63 - 1]))
    return model


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_model_opens_and_is_saved_back_in_its_form(graft, proto, tmp_path, extension):
    path = tmp_path / f"text{extension}"
    onnx.save(proto, path)
    assert graft("edit", path, "-e", "rename x image", "-o", path).stderr.startswith("graft: Saved")
    proto.graph.input[0].name = proto.graph.node[0].input[0] = "image"
    assert onnx.load(path).SerializeToString() == proto.SerializeToString()


@pytest.mark.parametrize("form", ["json", "textproto"])
def test_weights_in_a_data_file_go_into_the_text(graft, proto, tmp_path, form):
    onnx.save(proto, tmp_path / f"text.{form}", save_as_external_data=True, location="weights")
    graft("edit", tmp_path / f"text.{form}", "-o", tmp_path / f"out.{form}")
    (tmp_path / "weights").unlink()
    np.testing.assert_array_equal(weights_of(tmp_path / f"out.{form}")["w"], floats(900))


@pytest.mark.parametrize("form", ["json", "textproto", "onnxtxt"])
def test_text_opens_under_the_name_of_a_binary_model(graft, tmp_path, form):
    path = write_model(tmp_path, "g (float[2] x) => (float[2] y) { y = Relu (x) }")
    onnx.save(onnx.load(path), path, format=form)
    assert graft.json("info", path)["ops"] == {"Relu": 1}


@pytest.mark.parametrize("extension", [".json", ".textproto"])
def test_what_the_text_cannot_hold_is_refused(graft, proto, tmp_path, extension):
    source, target = tmp_path / "source.onnx", tmp_path / f"out{extension}"
    source.write_bytes(proto.SerializeToString())
    assert "not UTF-8" in graft.refuses("edit", source, "-e", r"rename x $'\xff'", "-o", target)
    field_99_of_value_1 = b"\x98\x06\x01"
    source.write_bytes(proto.SerializeToString() + field_99_of_value_1)
    assert "newer ONNX" in graft.refuses("edit", source, "-o", target)
    assert not target.exists()


@pytest.mark.parametrize(
    "name, content, causes",
    [
        ("config.json", '{"id2label": {}}', ["not an ONNX model in JSON", "id2label"]),
        ("caffe.prototxt", '\nlayer { name: "a" }', ["not an ONNX model in textproto", "Line 2", "layer"]),
        ("deep.textproto", "graph {" + "node { attribute { g {" * 5000, ["too deep"]),
    ],
    ids=["json", "caffe", "deep"],
)
def test_other_text_is_refused_with_the_place(graft, tmp_path, name, content, causes):
    (tmp_path / name).write_text(content)
    message = graft.refuses("info", tmp_path / name)
    assert all(cause in message for cause in causes), message


def test_the_runtimes_own_format_is_named(graft, tmp_path):
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(tmp_path / "model.ort")
    onnxruntime.InferenceSession(write_model(tmp_path, "g (float[2] x) => (float[2] y) { y = Relu (x) }"), options)
    assert "ONNX Runtime's own ORT format" in graft.refuses("info", tmp_path / "model.ort")
