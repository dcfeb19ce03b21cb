"""Graft on machines that are not the developer's."""

import csv
import json
import os
import resource
import shlex
import subprocess

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from support import BINARY, floats, write_model
from test_bad_input import nested_ifs

LEAKY = "g (float[2] x) => (float[2] y) { [act] t = LeakyRelu <alpha = 0.5> (x)\n [scale] y = Mul (t, w) }"


def test_numbers_keep_their_point_under_a_decimal_comma_locale(graft, tmp_path):
    (tmp_path / "ascii").write_text("<code_set_name> ASCII\nCHARMAP\n" + "".join(f"<U{code:04X}> \\x{code:02x}\n" for code in range(128)) + "END CHARMAP\n")
    (tmp_path / "comma").write_text('LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n')
    subprocess.run(["localedef", "-c", "-f", tmp_path / "ascii", "-i", tmp_path / "comma", tmp_path / "de_DE"], capture_output=True)
    graft.env.pop("LC_ALL", None)
    german = {**graft.env, "LOCPATH": str(tmp_path), "LANG": "C", "LC_NUMERIC": "de_DE"}
    assert subprocess.run(["env", "printf", "%.1f", "1"], env=german, capture_output=True).stdout == b"1,0"

    def work():
        model = write_model(tmp_path, LEAKY, w=np.float32([1.5, 2.25]))
        text = tmp_path / "text.onnxtxt"
        graft("edit", model, "-o", text, "-e", "set-attr act alpha 0.25", "-e", "set-cell w 0 0.75", "-e", "rewrite 'y = Elu <alpha = 1.5> (y0)\ny0 = Mul (t, w)' scale")
        graft("weight", text, "w", "-o", tmp_path / "w.csv")
        graft("render", text, "-o", tmp_path / "graph.svg")
        run = graft("run", text, "--input-value", "x=-1.5, 2.5", "--break", "bound=100.5").stdout
        compared = graft("compare", model, text, "--atol", "0.5", "--rtol", "0.001", "--json").stdout
        return [run, compared, *(path.read_text() for path in (text, tmp_path / "w.csv", tmp_path / "graph.svg"))]

    usual = work()
    graft.env = german
    assert work() == usual
    assert "5.625" in usual[0]


@pytest.mark.parametrize("locale", [{}, {"LANG": "C"}, {"LC_ALL": "POSIX"}, {"LANG": "xx_XX.UTF-8"}])
def test_a_machine_with_no_locale_gets_no_warning(graft, tmp_path, locale):
    graft.env = {name: value for name, value in graft.env.items() if not name.startswith(("LC_", "LANG"))} | locale
    (tmp_path / "模型").mkdir()
    assert graft("run", write_model(tmp_path / "模型", LEAKY, w=floats(2)), "--input-value", "x=1").stderr == ""


def test_a_read_only_folder_is_read_from_and_not_written_to(graft, tmp_path):
    folder = tmp_path / "locked"
    folder.mkdir()
    model = write_model(folder, LEAKY, w=floats(2))
    before = model.read_bytes()
    graft.env["HOME"] = str(tmp_path)
    folder.chmod(0o555)
    # Root could write there anyway.
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []

    def start(*arguments):
        return subprocess.run([*as_user, BINARY, *arguments], env=graft.env, capture_output=True, text=True)

    assert start("run", model).returncode == 0
    refusal = start("edit", model, "-o", model, "-e", "rename t u")
    assert (refusal.returncode, "Permission denied" in refusal.stderr, "model.onnx" in refusal.stderr) == (2, True, True)
    assert (list(folder.iterdir()), model.read_bytes()) == ([model], before)


def too_many_nodes():
    nodes = b"\x0a\x00" * 20_000_000
    return b"\x08\x08\x3a" + bytes([len(nodes) >> shift & 127 | (128 if shift < 21 else 0) for shift in (0, 7, 14, 21)]) + nodes


def with_weight(**fields):
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([helper.make_node("Neg", ["w"], ["y"])], "g", [], [output], [TensorProto(name="w", data_type=TensorProto.FLOAT, **fields)])
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]).SerializeToString()


def nested_calls():
    header = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    levels = "".join(f"{header} F{i} (x) => (y) {{ y = local.F{i + 1} (x) }}\n" for i in range(5000))
    text = f'<ir_version: 10, opset_import: ["" : 18, "local" : 1]> g (float[2] x) => (float[2] y) {{ y = local.F0 (x) }}\n{levels}{header} F5000 (x) => (y) {{ y = Neg (x) }}'
    return onnx.parser.parse_model(text).SerializeToString()


@pytest.mark.parametrize(
    "make, cause",
    [
        (too_many_nodes, "more than 2000000 nodes"),
        (lambda: nested_ifs(3000), "more than 64 deep"),
        (nested_calls, "more than 64 deep"),
        (lambda: with_weight(dims=[1] * 100_000, raw_data=bytes(4)), "64"),
        (lambda: with_weight(dims=[1 << 20, 1 << 20], raw_data=bytes(4)), "bytes"),
    ],
)
def test_a_model_past_a_limit_is_refused_under_a_cap_on_memory_and_time(graft, tmp_path, make, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))

    (tmp_path / "model.onnx").write_bytes(make())
    # A sanitizer reserves terabytes.
    assert cause in graft.refuses("run", tmp_path / "model.onnx", preexec_fn=None if os.environ.get("GRAFT_SANITIZED") else cap)


def test_names_that_look_like_paths_formulas_or_markup_stay_text(graft, tmp_path):
    name = "=../<b>'\"$(x)"
    work = tmp_path / "work"
    work.mkdir()
    model = onnx.load(write_model(work, LEAKY, w=floats(2)))
    model.graph.node[1].name = model.graph.node[1].output[0] = model.graph.output[0].name = name
    onnx.save(model, work / "model.onnx")
    graft("run", "model.onnx", "-o", "outputs", cwd=work)
    graft("run", "model.onnx", "-o", "outputs.npz", cwd=work)
    graft("run", "model.onnx", "--break", f"node={name}", "--reproducer", "case", cwd=work, code=1)
    graft("profile", "model.onnx", "--repeats", 1, "--csv", "nodes.csv", "--trace", "trace.json", cwd=work)
    assert list(tmp_path.iterdir()) == [work]
    assert sorted(str(path.relative_to(work)) for path in work.rglob("*.pb")) == ["case/test_data_set_0/input_0.pb", "case/test_data_set_0/output_0.pb", "outputs/output_0.pb"]
    assert onnx.load_tensor(work / "outputs/output_0.pb").name == name
    with (work / "nodes.csv").open() as table:
        assert "'" + name in [row[0] for row in csv.reader(table)]
    assert name in [event["name"] for event in json.loads((work / "trace.json").read_text())["traceEvents"]]
    (work / "back.graft").write_text(f"rename {shlex.quote(name)} y")
    graft("edit", "model.onnx", "-o", "back.onnx", "--recipe", "back.graft", cwd=work)
    assert onnx.load(work / "back.onnx").graph.output[0].name == "y"
