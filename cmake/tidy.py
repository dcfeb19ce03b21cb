"""Run clang-tidy on every source file of a build, or on those whose path holds one of the given words.

Usage: tidy.py BUILD [WORD...]

The build's commands are GCC's. Clang cannot read its precompiled headers, and parsing ONNX's and Qt's headers for each
file would take most of the time, so each is compiled again for Clang.
"""

import json
import os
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


def main(build: Path, words: list[str]) -> int:
    precompile: dict[str, list[str]] = {}
    checks: dict[str, list[str]] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"])
        if build in source.parents or (words and not any(word in str(source) for word in words)):
            continue
        flags, header = flags_and_header(entry["command"])
        if header:
            compiled = f"{header}.clang"
            precompile[header] = ["clang-22", *flags, "-fpch-instantiate-templates", "-x", "c++-header", header, "-o", compiled]
            flags = [*flags, "-include-pch", compiled]
        checks[str(source)] = ["clang-tidy", "--quiet", str(source), "--", *flags]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if not all(list(pool.map(run, precompile.values()))):
            return 1
        failures = list(pool.map(run, checks.values())).count(False)
    print(f"clang-tidy: {len(checks)} files, {failures} with findings")
    return 1 if failures or not checks else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
