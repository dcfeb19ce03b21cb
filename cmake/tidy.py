"""Run clang-tidy on every source file of a build, or on the folders in which a file's path holds one of the words.

Usage: tidy.py BUILD [WORD...]

The build's commands are GCC's. Clang cannot read its precompiled headers, and parsing ONNX's and Qt's headers for each
file would take most of the time, so each is compiled again for Clang.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENV = ROOT / ".deps/env"
TARGET = "x86_64-conda-linux-gnu"
CLANG = [f"--target={TARGET}", f"--sysroot={ENV / TARGET / 'sysroot'}", f"--gcc-toolchain={ENV}"]


def flags_and_header(command: str) -> tuple[list[str], str | None]:
    flags, header = list(CLANG), None
    words = iter(shlex.split(command))
    for word in words:
        if word == "-include":
            header = next(words)
        elif word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith(("-D", "-I", "-std=", "-fPIC")):
            flags.append(word)
    return flags, header


def run(command: list[str]) -> bool:
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def sources_in(unit: Path, build: Path) -> list[str]:
    """The project's files that a unit of compilation holds. CMake's unity files include the sources of one folder."""
    if build not in unit.parents:
        return [str(unit)]
    if unit.parent.name != "Unity":
        return []
    included = re.findall(r'^#include "(.*)"$', unit.read_text(), re.MULTILINE)
    return [source for source in included if build not in Path(source).parents]


def main(build: Path, words: list[str]) -> int:
    precompile: dict[str, list[str]] = {}
    checks: dict[str, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if not any(word in path for path in sources_in(source, build) for word in words or [""]):
            continue
        flags, header = flags_and_header(entry["command"])
        if header:
            compiled = f"{header}.clang"
            precompile[header] = ["clang-22", *flags, "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", compiled]
            flags = [*flags, "-include-pch", compiled]
        checks[str(source)] = ["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(source), "--", *flags]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if not all(list(pool.map(run, precompile.values()))):
            return 1
        failures = list(pool.map(run, checks.values())).count(False)
    print(f"clang-tidy: {len(checks)} units, {failures} with findings")
    return 1 if failures or not checks else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
