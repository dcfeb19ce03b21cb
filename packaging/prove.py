"""Show that Graft works as users get it, with the checkout out of sight and an empty environment.

Usage: python3 packaging/prove.py [wheel] [bundle] [conda] [clone] [git]

Run `./dev package` first. `clone` and `git`, which is pip on the repository, each build from nothing.
Needs Xvfb, xdotool, weston, unshare and, for the conda package, micromamba.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ROOT / "build/packages"
# In a mount namespace of its own, an empty folder lies over the checkout.
HIDDEN = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(ROOT)]


# Each way of installing is tried with this, where it brings the client. The first argument names what to import before it.
CLIENT_TRIAL = """
import contextlib, importlib, importlib.util, subprocess, sys
others = [name for name in ("onnx", "onnxruntime", "torch", "PySide6.QtWidgets") if importlib.util.find_spec(name.split(".")[0])]
for name in others if sys.argv[1] == "others" else []:
    importlib.import_module(name)
import numpy, onnx_graft, tokenizers
model = onnx_graft.open("model.onnx")
for name in others:
    importlib.import_module(name)
model.set_batch(2)
assert model.outputs[0].shape == (2, 10)
feeds = {"image": numpy.ones((2, 3, 32, 32)), "probabilities": True}
assert numpy.allclose(model.run(feeds)[model.outputs[0].name].sum(), 2)
assert "<svg" in model.picture().svg()
if "onnxruntime" in others:
    assert onnx_graft.open(model.to_proto(), runtime="installed").run(feeds)
model.show(wait=False)
model.extract(outputs="flat")
subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--name", "model.onnx", "windowfocus", "--sync"], check=True)
with subprocess.Popen(["sh", "-c", "sleep 1; xdotool key ctrl+j sleep 1 type 'add-output pooled'; xdotool key Return sleep 1 key ctrl+q"]):
    model.show(wait=True)
assert [value.name for value in model.outputs] == ["flat", "pooled"]
model.save("cut.onnx")

model.show(wait=False)
subprocess.run(["xdotool", "search", "--sync", "--onlyvisible", "--name", "cut.onnx", "windowfocus", "--sync"], check=True)
with contextlib.suppress(ZeroDivisionError), model.transaction():
    model.rename("flat", "scripted")
    subprocess.run(["sh", "-c", "sleep 1; xdotool key ctrl+j sleep 1 type 'rename pooled by_hand'; xdotool key Return sleep 1"], check=True)
    1 / 0
assert [value.name for value in model.outputs] == ["flat", "by_hand"]
model.save("cut.onnx")

words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0, "good": 1, "day": 2}, "?"))
words.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
words.save("tokenizer.json")
"""
TEXT_MODEL = '<ir_version: 8, opset_import: ["" : 17]> g (int64[1, n] input_ids) => (int64[1, n] y) { y = Identity (input_ids) }'


def install_with_pip(folder: Path, requirement: str | Path) -> Path:
    """Beside packages that have their own copies of libraries in the wheel."""
    environment = folder / "我的 环境"
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    if ROOT in (environment / "bin/python").resolve().parents:
        sys.exit("Run this with a Python from outside the checkout, which is about to be hidden.")
    subprocess.run([environment / "bin/python", "-m", "pip", "install", "-q", requirement, "onnx", "onnxruntime", "PySide6-Essentials"], check=True)
    assert list(environment.glob("lib/*/site-packages/onnx_graft-*/licenses/third-party/qt6-main/*"))
    return environment / "bin/graft"


def wheel(folder: Path) -> Path:
    (archive,) = PACKAGES.glob("onnx_graft-*.whl")
    return install_with_pip(folder, archive)


def git(folder: Path) -> Path:
    return install_with_pip(folder, f"git+{ROOT.as_uri()}")


def bundle(folder: Path) -> Path:
    (archive,) = PACKAGES.glob("graft-*.tar.gz")
    with tarfile.open(archive) as packed:
        packed.extractall(folder / "我的 程序", filter="data")
    return next(folder.glob("我的 程序/*/graft"))


def conda(folder: Path) -> Path:
    subprocess.run(["micromamba", "create", "-qy", "-p", folder / "env", "-c", PACKAGES.as_uri(), "-c", "conda-forge", f"{PACKAGES.as_uri()}::graft"], check=True)
    return folder / "env/bin/graft"


def clone(folder: Path) -> Path:
    subprocess.run(["git", "clone", "-q", ROOT.as_uri(), folder / "graft"], check=True)
    subprocess.run([folder / "graft/dev", "run", "--version"], check=True)
    return folder / "graft/build/release/bin/graft"


@contextmanager
def started(*command: str | Path, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def first_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return str(process.stdout.readline()).strip()


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"Waited in vain for {what}.")
        time.sleep(0.2)


class User:
    def __init__(self, program: Path, home: Path) -> None:
        self.command = [*HIDDEN, str(program)]
        self.home = home
        self.env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}

    def graft(self, *arguments: str) -> str:
        result = subprocess.run([*self.command, *arguments], env=self.env, cwd=self.home, capture_output=True, text=True)
        # A library that misses its files only complains.
        if result.returncode != 0 or any(not line.startswith("graft:") for line in result.stderr.splitlines()):
            sys.exit(f"graft {arguments[0]} said:\n{result.stderr}")
        return result.stdout

    def output_name(self) -> str:
        return str(json.loads(self.graft("info", "model.onnx", "--json"))["outputs"][0]["name"])

    @contextmanager
    def window(self, **display: str) -> Iterator[int]:
        with started(*self.command, "model.onnx", env={**self.env, **display, "GRAFT_REPORT_DRAWN": "1"}, cwd=self.home) as process:
            assert first_line(process) == "drawn"
            yield process.pid

    def work_headless(self) -> None:
        self.graft("sample", "-o", "model.onnx")
        self.graft("edit", "model.onnx", "-o", "model.onnx", "-e", "rename scores edited", "--verify")
        assert "edited" in self.graft("run", "model.onnx")
        profile = json.loads(self.graft("profile", "model.onnx", "--engine", "onednn", "--repeats", "1", "--json"))
        assert any("oneDNN" in node["ran_on"] for node in profile["nodes"])
        self.graft("render", "model.onnx", "-o", "graph.svg")
        assert ">Conv<" in (self.home / "graph.svg").read_text()

    def work_on_x11(self) -> None:
        with started("Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24") as server:
            display = f":{first_line(server)}"

            def enter(keys: str, text: str) -> None:
                for words in (["key", keys], ["type", text], ["key", "Return"]):
                    subprocess.run(["xdotool", *words], env={**self.env, "DISPLAY": display}, check=True)
                    time.sleep(0.5)

            with self.window(DISPLAY=display) as pid:
                # There is no window manager to do it.
                subprocess.run(["xdotool", "search", "--onlyvisible", "--name", "model.onnx", "windowfocus", "--sync"], env={**self.env, "DISPLAY": display}, check=True)
                enter("ctrl+j", "rename edited typed")
                enter("ctrl+k", "Run on oneDNN")
                enter("ctrl+k", "Run")
                wait_until(lambda: "libgraft-onednn" in libraries_of_children(pid), "a run on oneDNN")
                enter("ctrl+k", "Save")
                wait_until(lambda: self.output_name() == "typed", "the saved edit")

    def work_from_python(self, python: Path) -> None:
        with started("Xvfb", "-displayfd", "1") as server:
            display = f":{first_line(server)}"
            for first in ("others", "graft"):
                subprocess.run([*HIDDEN, python, "-c", CLIENT_TRIAL, first], env={**self.env, "DISPLAY": display}, cwd=self.home, check=True, timeout=120)
        (self.home / "text.onnxtxt").write_text(TEXT_MODEL)
        assert json.loads(self.graft("run", "text.onnxtxt", "--text", "good day day", "--json"))["outputs"][0]["shape"] == [1, 3]

    def open_on_wayland(self) -> None:
        display = {"XDG_RUNTIME_DIR": str(self.home), "WAYLAND_DISPLAY": "proof"}
        with started("weston", "--backend=headless-backend.so", "--socket=proof", f"--log={self.home / 'weston.log'}", env={**self.env, **display}):
            wait_until((self.home / "proof").exists, "weston")
            with self.window(**display) as pid:
                assert "libqwayland" in Path(f"/proc/{pid}/maps").read_text()


def libraries_of_children(pid: int) -> str:
    children = [child for listing in Path(f"/proc/{pid}/task").glob("*/children") for child in listing.read_text().split()]
    return "".join(Path(f"/proc/{child}/maps").read_text() for child in children)


def main(names: list[str]) -> None:
    ways = {way.__name__: way for way in (wheel, bundle, conda, clone, git)}
    if missing := [tool for tool in ("Xvfb", "xdotool", "weston", "unshare") if not shutil.which(tool)]:
        sys.exit("Install " + ", ".join(missing))
    for name in names or ways:
        with tempfile.TemporaryDirectory() as folder:
            os.mkdir(home := Path(folder, "home"), 0o700)
            program = ways[name](Path(folder))
            user = User(program, home)
            user.work_headless()
            user.work_on_x11()
            user.open_on_wayland()
            has_client = name in ("wheel", "conda", "git")
            if has_client:
                user.work_from_python(program.with_name("python"))
            print(f"{name}: {user.graft('--version').strip()} works headless, on X11 and on Wayland{', and from Python' * has_client}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
