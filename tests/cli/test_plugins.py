"""Custom-op libraries: stock ones, faulty ones, and the SDK's example built outside the tree."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

from support import BINARY, ROOT, floats, write_model

BUILD = Path(BINARY).parents[1]
STOCK = BUILD / "lib/tests/libstock.so"
HEADER = 'ir_version: 10, opset_import: ["" : 18, "test.ops" : 1, "example" : 1]'
BOTH = """g (float[N, 3] x) => (float[N, 3, 4] y) {
    [size] a = Abs (x)
    [wide] b = test.ops.Repeat <times = 4> (a)
    [double] c = test.ops.Twice (b)
    [last] y = Neg (c) }"""


def faulty(folder, name):
    return shutil.copy(BUILD / "lib/tests/libfaulty.so", folder / f"{name}.so")


def test_ops_are_listed_from_their_callbacks(graft):
    report = graft.json("plugins", STOCK)
    assert "CPU" in report["providers"]
    ops = [(op["domain"], op["name"], op["api_version"], op["is_v2"], op["inputs"], op["outputs"], op["provider"]) for op in report["plugins"][0]["ops"]]
    assert ops == [
        ("test.ops", "Twice", 8, False, ["float32"], ["float32"], "CPUExecutionProvider"),
        ("test.ops", "Twice", 8, False, ["int32"], ["int32"], "CPUExecutionProvider"),
        ("test.ops", "Repeat", 24, True, ["float32"], ["float32"], "CPUExecutionProvider"),
    ]
    assert "test.ops::Repeat" in graft("plugins", STOCK).stdout


@pytest.mark.parametrize("mode", [[], ["--step"], ["--optimisation", "all"], ["--engine", "onednn"]])
def test_both_styles_run(graft, tmp_path, mode):
    x = floats(2, 3)
    np.savez(tmp_path / "in.npz", x=x)
    graft("run", write_model(tmp_path, BOTH, HEADER), "--plugin", STOCK, "--inputs", tmp_path / "in.npz", "-o", tmp_path / "out.npz", *mode)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], -2 * np.abs(x)[..., None].repeat(4, -1))


def test_an_op_runs_inside_a_function(graft, tmp_path):
    model = write_model(tmp_path, """g (float[2] x) => (float[2] y) { a = example.Wrap (x)  y = example.Wrap (a) }
        <domain: "example", opset_import: ["" : 18, "test.ops" : 1]>
        Wrap (p) => (q) { q = test.ops.Twice (p) }""", HEADER)
    assert "max 6" in graft("run", model, "--plugin", STOCK, "--input-value", "x=1.5").stdout
    assert graft.json("profile", model, "--plugin", STOCK, "--repeats", 1)["runtime_ms"] == 0


def test_both_styles_are_profiled(graft, tmp_path):
    report = graft.json("profile", write_model(tmp_path, BOTH, HEADER), "--plugin", STOCK, "--dim", "N=5000", "--repeats", 3)
    assert {node["name"]: node["kernel"] for node in report["nodes"] if node["time_ms"] > 0} == {"size": "Abs", "wide": "Repeat", "double": "Twice", "last": "Neg"}


def test_shapes_come_from_the_library_and_a_declaration_wins(graft, tmp_path):
    model = write_model(tmp_path, BOTH, HEADER)
    values = {value["name"]: (value["type"], value["shape"]) for value in graft.json("shapes", model, "--plugin", STOCK)["values"]}
    assert values["b"] == ("float32", ["N", 3, 4]) and values["c"] == ("float32", None)
    (tmp_path / "twice.ops").write_text("op test.ops::Twice\ninput x: float\noutput y: float\nshape y = x")
    assert graft.shapes(model, "--plugin", STOCK, "--ops", tmp_path / "twice.ops")["c"] == ["N", 3, 4]


def test_the_checker_knows_the_ops(graft, tmp_path):
    model = write_model(tmp_path, BOTH, HEADER)
    assert graft.json("check", model, "--plugin", STOCK)["problems"] == []
    assert "load its plugin" in graft("check", model).stdout
    assert "Load the plugin" in graft.refuses("run", model)
    wrong = write_model(tmp_path, "g (double[2] x) => (double[2] y) { [double] y = test.ops.Twice (x) }", HEADER)
    (problem,) = graft.json("check", wrong, "--plugin", STOCK, code=1)["problems"]
    assert problem["node"] == "double" and "int32" in problem["message"]


def test_a_node_of_a_plugin_is_added_and_given_an_attribute(graft, tmp_path):
    model = write_model(tmp_path, "g (float[2] x) => (float[2] y) { y = Abs (x) }")
    graft("edit", model, "--plugin", STOCK, "-o", model, "-e", "add test.ops::Repeat --name wide --after y", "-e", "set-attr wide times 5")
    assert [2, 5] in graft.shapes(model, "--plugin", STOCK).values()


@pytest.mark.parametrize("value, cause", [("-1", "Repeat takes nothing negative"), ("13", "crashed")])
def test_a_failing_kernel_names_its_node(graft, tmp_path, value, cause):
    model = write_model(tmp_path, "g (float[1] x) => (float[1, 2] y) { [wide] y = test.ops.Repeat <times = 2> (x) }", HEADER)
    message = graft.refuses("run", model, "--plugin", STOCK, "--step", f"--input-value=x={value}")
    assert 'Repeat "wide"' in message and cause in message


@pytest.mark.parametrize("name, cause", [("crashes", "crashed (signal 6)"), ("hangs", "It hangs"), ("refuses", "no licence"), ("empty", "registers no op"), ("newer", "needs version 25")])
def test_a_faulty_library_is_refused_with_its_cause(graft, tmp_path, name, cause):
    message = graft.refuses("plugins", faulty(tmp_path, name))
    assert f"{name}.so" in message and cause in message


def test_what_is_no_plugin_is_refused_with_its_cause(graft, tmp_path):
    (tmp_path / "text.so").write_text("not a library\n" * 20)
    for path, cause in [
        (tmp_path / "absent.so", "No such file"),
        (tmp_path, "a folder"),
        (tmp_path / "text.so", "no shared library"),
        (Path(sys.prefix) / "lib/libzip.so", "no function RegisterCustomOps"),
        (np.random.mtrand.__file__, "built as a Python module"),
    ]:
        assert cause in graft.refuses("plugins", path)


def test_two_libraries_may_share_a_domain_and_no_op(graft, tmp_path):
    model = write_model(tmp_path, BOTH, HEADER)
    graft("run", model, "--plugin", STOCK, "--plugin", STOCK, "--plugin", faulty(tmp_path, "linked"))
    message = graft.refuses("run", model, "--plugin", STOCK, "--plugin", shutil.copy(STOCK, tmp_path / "rival.so"))
    assert "clashes with" in message and "libstock.so" in message and "test.ops::Repeat" in message


def test_a_crashing_shape_function_is_a_problem_of_its_node(graft, tmp_path):
    model = write_model(tmp_path, "g (float[2] x) => (float[2] y) { [odd] y = test.ops.Shapeless (x) }", HEADER)
    (problem,) = graft.json("check", model, "--plugin", faulty(tmp_path, "linked"), code=1)["problems"]
    assert problem["node"] == "odd" and "crashed" in problem["message"]


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """Built from a copy of its folder, against the installed SDK."""
    folder, env = tmp_path_factory.mktemp("outside"), Path(sys.prefix)
    shutil.copytree(ROOT / "plugins/example", folder / "source")
    for command in (
        ["--install", BUILD, "--component", "sdk", "--prefix", folder / "graft"],
        ["-S", folder / "source", "-B", folder / "build", "-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={env}/bin/ninja", "-DCMAKE_CXX_STANDARD=17",
         f"-DCMAKE_PREFIX_PATH={folder}/graft;{env}", f"-DCMAKE_CXX_COMPILER={env}/bin/x86_64-conda-linux-gnu-g++"],
        ["--build", folder / "build"],
    ):
        subprocess.run([env / "bin/cmake", *command], check=True)
    return folder / "build/libexample.so"


@pytest.mark.parametrize("kind, attributes, order, scale", [("float", "", 2, 1), ("double", '<metric = "manhattan", scale = 0.5>', 1, 0.5)])
def test_the_example_runs_in_graft_and_in_plain_onnx_runtime(graft, tmp_path, example, kind, attributes, order, scale):
    model = write_model(tmp_path, f"g ({kind}[N, 4] a, {kind}[3, 4] b) => ({kind}[N, 3] y) {{ y = example.Distance {attributes} (a, b) }}", HEADER)
    feeds = {name: floats(rows, 4, seed=rows).astype(np.float32 if kind == "float" else np.float64) for name, rows in (("a", 5), ("b", 3))}
    wanted = scale * np.linalg.norm(feeds["a"][:, None] - feeds["b"], order, axis=-1)
    options = onnxruntime.SessionOptions()
    options.register_custom_ops_library(str(example))
    np.testing.assert_allclose(onnxruntime.InferenceSession(model, options).run(None, feeds)[0], wanted, rtol=1e-6)
    np.savez(tmp_path / "in.npz", **feeds)
    graft("run", model, "--plugin", example, "--inputs", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    np.testing.assert_allclose(np.load(tmp_path / "out.npz")["y"], wanted, rtol=1e-6)


def test_the_example_declares_its_shapes_cost_and_conditions(graft, tmp_path, example):
    text = "g (float[N, 4] a, float[3, %d] b) => (float[N, 3] y) { [far] d = example.Distance (a, b)  y = Neg (d) }"
    model = write_model(tmp_path, text % 4, HEADER)
    assert graft.shapes(model, "--plugin", example)["d"] == ["N", 3]
    flops = {node["name"]: node["flops"] for node in graft.json("profile", model, "--plugin", example, "--dim", "N=7", "--repeats", 1)["nodes"]}
    assert flops["far"] == 3 * 7 * 3 * 4
    assert "a[1] == b[1]" in graft("check", write_model(tmp_path, text % 5, HEADER), "--plugin", example, code=1).stdout
