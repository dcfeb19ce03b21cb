"""The programs and the Python packages that the other tools need."""

import shutil
import subprocess
import sys
from pathlib import Path

PACKAGES = ["netron==9.2.9", "onnx-shape-inference==0.4.0", "onnx-ir==1.2.0", "onnxslim==0.1.98", "onnxsim==0.8.1"]


def find_program(name: str, debian_package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"The benchmark needs the program {name} on PATH. On Debian: apt install {debian_package}")
    return path


def peer_python(work: Path) -> Path:
    """A Python that has PACKAGES on top of this one's packages. It is made again only when either of them changes."""
    folder = work.resolve() / "peers-venv"
    python = folder / "bin/python"
    stamp = folder / "made-from.txt"
    recipe = "\n".join([sys.base_prefix, sys.version, *PACKAGES])
    if not (python.exists() and stamp.exists() and stamp.read_text() == recipe):
        subprocess.run([sys.executable, "-m", "venv", "--clear", "--system-site-packages", folder], check=True, stdout=sys.stderr)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *PACKAGES], check=True, stdout=sys.stderr)
        stamp.write_text(recipe)
    return python
