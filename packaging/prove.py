"""Show that Graft works as users get it, with the checkout out of sight and an empty environment.

Usage: python3 packaging/prove.py [bundle] [conda] [clone]

Run `./dev package` first. Needs Xvfb, xdotool, weston, unshare and, for the conda package, micromamba.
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
    ways = {way.__name__: way for way in (bundle, conda, clone)}
    if missing := [tool for tool in ("Xvfb", "xdotool", "weston", "unshare") if not shutil.which(tool)]:
        sys.exit("Install " + ", ".join(missing))
    for name in names or ways:
        with tempfile.TemporaryDirectory() as folder:
            os.mkdir(home := Path(folder, "home"), 0o700)
            user = User(ways[name](Path(folder)), home)
            user.work_headless()
            user.work_on_x11()
            user.open_on_wayland()
            print(f"{name}: {user.graft('--version').strip()} works headless, on X11 and on Wayland", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
