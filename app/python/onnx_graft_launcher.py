"""Find the Graft program, and start it. This is the `graft` command of the wheel.

It stands beside the package `onnx_graft` so that the command starts without importing NumPy.
"""

import importlib.util
import os
import shutil
import signal
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
# OpenCV and other packages set these for their own copies of Qt, whose plugins Graft's copy cannot load.
FOREIGN_QT_VARIABLES = ("QT_PLUGIN_PATH", "QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR")


def find_program() -> Path | None:
    """The one that GRAFT_BINARY names, else the one that came with this file, else the one on the PATH."""
    if named := os.environ.get("GRAFT_BINARY"):
        return Path(named)
    in_wheel = HERE / "onnx_graft/bundle/graft"
    in_bundle = HERE.parent.parent.parent / "graft"
    in_checkout = HERE.parent.parent / "build/release/bin/graft"
    in_environment = Path(sys.prefix, "bin/graft")
    candidates = [in_wheel, in_environment]
    if HERE.parts[-3:] == ("share", "graft", "python"):
        candidates.insert(0, in_bundle)
    if HERE.parts[-2:] == ("app", "python"):
        candidates.insert(0, in_checkout)
    for path in candidates:
        if path.is_file():
            return path
    on_path = shutil.which("graft")
    return Path(on_path) if on_path else None


def program_environment() -> dict[str, str]:
    """This one, with this Python named for the tokenizer, and its ONNX Runtime on offer."""
    environment = {name: value for name, value in os.environ.items() if name not in FOREIGN_QT_VARIABLES}
    environment.setdefault("GRAFT_PYTHON", sys.executable)
    if runtime := installed_runtime():
        environment.setdefault("GRAFT_OFFERED_RUNTIME", str(runtime))
    return environment


def installed_runtime() -> Path | None:
    """The folder of packages that holds this Python's `onnxruntime`, which is not imported."""
    package = importlib.util.find_spec("onnxruntime")
    if package is None or package.origin is None:
        return None
    return Path(package.origin).parent.parent


def main() -> None:
    program = HERE / "onnx_graft/bundle/graft"
    if not program.is_file():
        sys.exit(f"graft: {program} is missing. Install onnx-graft again.")
    # Python ignores these, and a program that it starts would too.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execve(program, [str(program), *sys.argv[1:]], program_environment())
