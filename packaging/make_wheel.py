"""Pack a build into the wheel onnx-graft: the Python client, with the portable bundle inside it.

Usage: make_wheel.py BUILD OUTPUT_FOLDER

The bundle brings its own C++ library and links to nothing of Python's, so one wheel serves every version of Python.
"""

import base64
import csv
import hashlib
import shutil
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path
from typing import Any

import bundle

ROOT = Path(__file__).resolve().parents[1]
TAG = "py3-none-manylinux_2_34_x86_64"
LARGEST_WHEEL = 100_000_000


def write_metadata(project: dict[str, Any], folder: Path) -> None:
    """The licenses must lie in `folder` already."""
    licenses = sorted(path for path in (folder / "licenses").rglob("*") if path.is_file())
    fields = [
        "Metadata-Version: 2.4",
        f"Name: {project['name']}",
        f"Version: {project['version']}",
        f"Summary: {project['description']}",
        f"Requires-Python: {project['requires-python']}",
        "License: Apache-2.0 for Graft. third-party/README.txt lists the libraries in it, each with its license.",
        *(f"License-File: {path.relative_to(folder / 'licenses')}" for path in licenses),
        *(f"Requires-Dist: {requirement}" for requirement in project["dependencies"]),
        "Description-Content-Type: text/markdown",
    ]
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    (folder / "METADATA").write_text("\n".join(fields) + "\n\n" + readme, encoding="utf-8")
    (folder / "WHEEL").write_text(f"Wheel-Version: 1.0\nGenerator: graft\nRoot-Is-Purelib: false\nTag: {TAG}\n")
    scripts = "".join(f"{name} = {function}\n" for name, function in project["scripts"].items())
    (folder / "entry_points.txt").write_text("[console_scripts]\n" + scripts)


def write_archive(tree: Path, record: Path, wheel: Path) -> None:
    files = sorted(path for path in tree.rglob("*") if path.is_file())
    with record.open("w", encoding="utf-8", newline="") as table:
        rows = csv.writer(table, lineterminator="\n")
        for path in files:
            digest = base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=")
            rows.writerow([path.relative_to(tree), f"sha256={digest.decode()}", path.stat().st_size])
        rows.writerow([record.relative_to(tree), "", ""])
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in [*files, record]:
            archive.write(path, path.relative_to(tree))


def main(build: Path, output: Path) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    built_version = bundle.output_of(build / "bin/graft", "--version").split()[-1]
    if built_version != project["version"]:
        sys.exit(f"{build} holds Graft {built_version}, and pyproject.toml says {project['version']}.")
    stem = f"{project['name'].replace('-', '_')}-{project['version']}"
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder, "wheel")
        program = Path(folder, "bundle")
        bundle.assemble(build, program)
        (program / "share/graft/python").rename(tree)
        metadata = tree / f"{stem}.dist-info"
        (metadata / "licenses").mkdir(parents=True)
        (program / "share/doc/graft/third-party").rename(metadata / "licenses/third-party")
        shutil.copy(ROOT / "LICENSE", metadata / "licenses")
        program.rename(tree / "onnx_graft/bundle")
        write_metadata(project, metadata)

        packed = Path(folder, f"{stem}-{TAG}.whl")
        write_archive(tree, metadata / "RECORD", packed)
        if packed.stat().st_size > LARGEST_WHEEL:
            sys.exit(f"The wheel has {packed.stat().st_size:,} bytes, and may have {LARGEST_WHEEL:,}.")
        output.mkdir(parents=True, exist_ok=True)
        print(shutil.move(packed, output / packed.name))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
