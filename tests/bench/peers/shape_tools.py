"""Ask other shape inference tools what they know of a model."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

TOOLS = ("libonnx", "symbolic_shape_infer", "symbolic_shape_infer --auto_merge", "onnx-shape-inference")
LIMIT_SECONDS = 120

Dimension = int | str | None
Shapes = dict[str, list[Dimension] | None]


def _known(dimension: Dimension, input_names: list[str]) -> Dimension:
    """The dimension, if it is a size or a formula over the input names, which come longest first as one may contain another."""
    if dimension is None or dimension in input_names:
        return dimension
    if isinstance(dimension, int) or re.fullmatch(r"-?\d+", dimension):
        return int(dimension) if int(dimension) >= 0 else None
    rest = dimension
    for name in input_names:
        rest = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "1", rest)
    rest = re.sub(r"\b[A-Za-z]+\(", "(", rest)  # Functions, such as floor and Min.
    return dimension if re.fullmatch(r"[-+*/%(),.\d ]+", rest) else None


def known_dimensions(python: Path, tool: str, model: Path) -> tuple[float, Shapes] | None:
    """The seconds that a tool takes to infer, from the inputs' shapes alone, and the shape of each node output of the main graph.

    A shape is None if its rank is unknown or the value is no tensor. A dimension is a size, a formula over the names of the
    inputs' dimensions, or None, which includes the symbols that the tool made up. Gives None, and says why on standard error, if
    the tool fails or takes over LIMIT_SECONDS.
    """
    if tool not in TOOLS:
        raise ValueError(f"{tool} is not one of {', '.join(TOOLS)}")
    with tempfile.TemporaryDirectory() as folder:  # symbolic_shape_infer leaves files where it runs.
        result = Path(folder) / "result.json"
        command = [str(python.absolute()), str(Path(__file__).resolve().with_name("shape_worker.py")), tool, str(model.resolve(strict=True)), str(result)]
        try:
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            print(f"{tool} took over {LIMIT_SECONDS} s on {model.name}", file=sys.stderr)
            return None
        if run.returncode != 0:
            reason = run.stderr.strip().rpartition("\n")[2] or f"exit status {run.returncode}"
            print(f"{tool} failed on {model.name}: {reason}", file=sys.stderr)
            return None
        answer = json.loads(result.read_text())
    input_names = sorted(answer["input_names"], key=len, reverse=True)
    shapes: Shapes = answer["shapes"]
    known = {d: _known(d, input_names) for d in {d for shape in shapes.values() for d in shape or []}}
    return answer["seconds"], {name: None if shape is None else [known[d] for d in shape] for name, shape in shapes.items()}
