"""Each kind of text that users write, as Windows, word processors and web pages leave it."""

import re

import numpy as np
import onnx
import pytest

from support import write_model


def curled(text):
    return re.sub(r"'([^']*)'", r"‘\1’", re.sub(r'"([^"]*)"', r"“\1”", text))


FORMS = {
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "crlf and mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "invisible": lambda text: text.replace("\n", "\u200b\n\ufeff").encode(),
    "word processor": lambda text: curled(text).replace("--", "\u2013").replace("-1", "\u22121").encode(),
}


@pytest.fixture(params=FORMS)
def write(request, tmp_path):
    def write_text(name, text):
        (tmp_path / name).write_bytes(FORMS[request.param](text))
        return tmp_path / name

    return write_text


@pytest.fixture
def model(tmp_path):
    text = "g (float[1, 3] x) => (float[1, 3] y) { [act] a = LeakyRelu (x)\n y = Neg (a) }"
    return write_model(tmp_path, text)


def test_a_recipe(graft, model, write, tmp_path):
    text = "# A fix\nrename x \"größe\"\nset-attr act alpha -1.5\n\nextract --outputs 'a'\n"
    graft("edit", model, "--recipe", write("fix.graft", text), "-o", tmp_path / "out.onnx")
    graph = onnx.load(tmp_path / "out.onnx").graph
    assert (graph.input[0].name, graph.output[0].name, graph.node[0].attribute[0].f) == ("größe", "a", -1.5)


def test_a_target(graft, model, write):
    target = write("npu.target", '# Ours\nname: NPU\nops: Conv, "LeakyRelu"\nmax-rank: 4\n')
    problems = graft.json("check", model, "--target", target, code=1)["problems"]
    assert [problem["message"] for problem in problems] == ["The target NPU does not take Neg."]


def test_an_op_declaration(graft, write, tmp_path):
    model = write_model(tmp_path, "g (float[2, 3] x) => (float[?, ?] y) { y = local.Grow (x) }")
    text = """# Ours
op local::Grow
    attr mode: {'a', 'b'} = 'a'
    input x: float
    output y: float
    shape y = [x[0], 2 * x[-1]]
"""
    assert graft.shapes(model, "--ops", write("our.ops", text))["y"] == [2, 6]


@pytest.mark.parametrize("name", ["m.onnxtxt", "m.json", "m.textproto"])
def test_a_model(graft, model, write, tmp_path, name):
    proto = onnx.load(model)
    proto.graph.node[0].attribute.append(onnx.helper.make_attribute("alpha", -1.5))
    onnx.save(proto, tmp_path / name)
    comment = "" if name.endswith("json") else "# Ours\n"
    text = comment + (tmp_path / name).read_text()
    graft("edit", write(name, text), "-o", tmp_path / "out.onnx")
    assert onnx.load(tmp_path / "out.onnx").graph.node[0].attribute[0].f == -1.5
    assert graft.json("diff", tmp_path / "out.onnx", model, code=1)["changes"][0]["name"] == "act"


@pytest.mark.parametrize("text", ["-1\t2\t3", "\u22121,\u00a02,\u00a03", "-1\r\n2\r\n3\r\n", "[[-1,\r 2,\u202f3]]"])
def test_typed_values(graft, model, tmp_path, text):
    graft("run", model, "--input-value", f"x={text}", "--value", "x", "-o", tmp_path / "out.npz")
    assert np.load(tmp_path / "out.npz")["x"].tolist() == [[-1, 2, 3]]


def test_what_stands_in_quotes_stays_as_it_is(graft, model):
    name = "a\u00a0“b”\u2013\t1"
    assert onnx.load(graft.edit(model, f"rename\u00a0x '{name}'")).graph.input[0].name == name
    assert onnx.load(graft.edit(model, "rename x “a b”")).graph.input[0].name == "a b"
    assert onnx.load(graft.edit(model, "rename x it’s\u20131")).graph.input[0].name == "it’s\u20131"


def test_another_encoding_is_refused_where_it_would_change_the_meaning(graft, model, tmp_path):
    path, edit = tmp_path / "text", ("edit", model, "-o", tmp_path / "out.onnx", "--recipe")
    path.write_bytes("# Größe\nrename x size\n".encode("cp1252"))
    graft(*edit, path)
    path.write_bytes("# Größe\nrename x größe\n".encode("cp1252"))
    assert re.search("line 2: .* is not UTF-8", graft.refuses(*edit, path))
    path.write_bytes("not-ops: Conv,\u00a0Neg\n".encode("cp1252"))
    assert "line 1: The line is not UTF-8" in graft.refuses("check", model, "--target", path)
    path.write_bytes("rename x size\n".encode("utf-16-le"))
    assert "UTF-16 with no byte-order mark" in graft.refuses(*edit, path)
