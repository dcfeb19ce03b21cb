"""The programs and the Python packages that the other tools need."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

PACKAGES = ["netron", "onnx-shape-inference", "onnx-ir", "onnxslim", "onnxsim"]


def find_program(name: str, debian_package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"The benchmark needs the program {name} on PATH. On Debian: apt install {debian_package}")
    return path


@cache
def peer_python(work: Path, packages: tuple[str, ...] = tuple(PACKAGES), name: str = "peers") -> Path:
    """A Python that has the current version of each of PACKAGES on top of this one's packages. It prints those versions."""
    folder = work.resolve() / f"{name}-venv"
    python = folder / "bin/python"
    stamp = folder / "made-from.txt"
    recipe = "\n".join([sys.base_prefix, sys.version, *packages])
    if not (python.exists() and stamp.exists() and stamp.read_text() == recipe):
        subprocess.run([sys.executable, "-m", "venv", "--clear", "--system-site-packages", folder], check=True, stdout=sys.stderr)
        stamp.write_text(recipe)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "--upgrade", "--disable-pip-version-check", *packages], check=True, stdout=sys.stderr)
    report = "import sys; from importlib.metadata import version; print(', '.join(f'{name} {version(name)}' for name in sys.argv[1:]))"
    print("The peers are", subprocess.run([python, "-c", report, *packages], check=True, capture_output=True, text=True).stdout, file=sys.stderr)
    return python
