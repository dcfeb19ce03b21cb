import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper, parser

ROOT = Path(__file__).resolve().parents[2]
SHARED_MODELS = ROOT.parent / "shared" / "models"
BINARY = os.environ.get("GRAFT_BINARY", ROOT / "build/release/bin/graft")
# With no shared folder, one placeholder keeps each test visible as skipped.
MODEL_NAMES = sorted(path.stem for path in SHARED_MODELS.glob("*.onnx")) or ["absent"]
RUNNABLE_NAMES = sorted(path.name for path in SHARED_MODELS.glob("expected/*")) or ["absent"]


class Graft:
    """Runs the command line with no display and a home folder of its own."""

    def __init__(self, home):
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "DISPLAY", "WAYLAND", "QT_"))}
        self.env["HOME"] = str(home)

    def start(self, *arguments, **options):
        command = [str(BINARY), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, env=self.env, timeout=300, **options)

    def exit_code(self, *arguments):
        return self.start(*arguments).returncode

    def __call__(self, *arguments, code=0, **options):
        result = self.start(*arguments, **options)
        assert result.returncode == code, result.stderr + result.stdout
        return result

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--json", code=code).stdout)

    def refuses(self, *arguments, **options):
        result = self(*arguments, code=2, **options)
        assert result.stdout == ""
        return result.stderr

    def edit(self, source, *commands):
        """Returns the edited file, which has passed ONNX's checker."""
        target = source.with_name("edited.onnx") if SHARED_MODELS not in source.parents else Path(self.env["HOME"]) / "edited.onnx"
        self("edit", source, "-o", target, *(word for command in commands for word in ("-e", command)))
        onnx.checker.check_model(target, full_check=True)
        return target

    def shapes(self, model, *arguments):
        return {value["name"]: value["shape"] for value in self.json("shapes", model, *arguments)["values"]}


def write_model(folder, text, header='ir_version: 10, opset_import: ["" : 18, "local" : 1]', **weights):
    model = parser.parse_model(f"<{header}>\n{text}")
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    path = folder / "model.onnx"
    onnx.save(model, path)
    return path


def session(path):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path if isinstance(path, bytes) else str(path), options)


def run_reference(path, **feeds):
    runner = session(path)
    return dict(zip((output.name for output in runner.get_outputs()), runner.run(None, feeds)))


def read_tensor(path):
    proto = onnx.load_tensor(path)
    return proto.name, numpy_helper.to_array(proto)


def reference_inputs(name):
    return dict(map(read_tensor, (SHARED_MODELS / "expected" / name).glob("input_*.pb")))


def floats(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def evaluate(dim, sizes):
    """A dimension of `graft shapes --json`: a number, a symbol, or a formula in Python's syntax."""
    if isinstance(dim, int) or dim in sizes:
        return sizes.get(dim, dim)
    return eval(dim, {"__builtins__": {"min": min, "max": max}}, sizes)


def run_exposed(path, feeds):
    """Every value of the main graph, by ONNX Runtime."""
    model = onnx.load(path)
    outputs = {output.name for output in model.graph.output}
    model.graph.output.extend(onnx.ValueInfoProto(name=value) for node in model.graph.node for value in node.output if value and value not in outputs)
    return run_reference(model.SerializeToString(), **feeds)


def sizes_of(report, feeds):
    return {symbol: feeds[place["input"]].shape[place["axis"]] for symbol, place in report["symbols"].items()}


def dim_options(sizes):
    return [word for name, size in sizes.items() for word in ("--dim", f"{name}={size}")]


def judge_shapes(report, real, sizes, excused=()):
    """Asserts that nothing in a report of `graft shapes` is wrong. Counts the known dimensions, and all, but for `excused`."""
    inferred = {value["name"]: value for value in report["values"] if "graph" not in value}
    known = total = 0
    for value, array in real.items():
        claim = inferred[value]
        if not isinstance(array, np.ndarray) or str(claim["type"]).startswith("optional"):
            continue
        assert claim["type"] in (None, "string" if array.dtype == object else array.dtype.name), value
        shape = [None] * array.ndim if claim["shape"] is None else claim["shape"]
        assert len(shape) == array.ndim, value
        for dim, size in zip(shape, array.shape):
            assert dim is None or evaluate(dim, sizes) == size, (value, shape, array.shape, sizes)
        if value not in excused:
            known += sum(dim is not None for dim in shape)
            total += array.ndim
    return known, total


def all_nodes(model):
    """Those of bodies and functions too."""
    pending = [*model.graph.node, *(node for function in model.functions for node in function.node)]
    for node in pending:
        pending += [inner for attribute in node.attribute for inner in attribute.g.node]
    return pending


def op_counts(path):
    return Counter(node.op_type for node in all_nodes(onnx.load(path, load_external_data=False)))


def declared_shape(info):
    return [dim.dim_value or dim.dim_param or None for dim in info.type.tensor_type.shape.dim]


def weights_of(path):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def assert_close(got, wanted, tolerance=1e-4):
    """Outputs by name, within a share of each one's largest element."""
    assert list(got) == list(wanted)
    for name, array in wanted.items():
        if isinstance(array, np.ndarray) and array.dtype.kind == "f":
            np.testing.assert_allclose(got[name], array, rtol=0, atol=tolerance * np.abs(array).max(initial=0) + 1e-7, strict=True, err_msg=name)
        else:
            np.testing.assert_equal(got[name], array)


def assert_same_outputs(edited, source, tolerance=1e-4, **feeds):
    assert_close(run_reference(edited, **feeds), run_reference(source, **feeds), tolerance)
