"""Time Netron, served by its Python package and shown in headless Chromium."""

import base64
import json
import os
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .environment import find_program

SERVER = "import sys, netron; print(netron.start(sys.argv[1], ('127.0.0.1', 0), browse=False)[1], flush=True); sys.stdin.read()"
# Chromium reads DevTools commands from descriptor 3 and answers on 4.
WITH_DEVTOOLS_ON_STDIO = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]
BROWSER_OPTIONS = [
    "--headless",
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-dev-shm-usage",
    "--password-store=basic",
]
SCREENSHOT_SECONDS = 120

# Gives "" after the first frame with the graph, or else the message with which Netron has stopped. Netron 9.2 asks for no
# confirmation: the notice that it shows during a long layout has only a Cancel button, and goes away by itself.
UNTIL_DRAWN = """new Promise((resolve) => {
    const check = () => {
        const shown = (state) => document.body?.classList.contains(state);
        if (shown('default') && document.querySelector('.graph-node')) {
            requestAnimationFrame(() => requestAnimationFrame(() => resolve('')));
        } else if (shown('alert') || (shown('notification') && document.getElementById('message-button').textContent === 'Update')) {
            resolve(document.getElementById('message-text').textContent || 'no message');
        } else {
            setTimeout(check, 10);
        }
    };
    check();
})"""


@dataclass
class NetronSample:
    seconds: float  # From the launch of the server and the browser.
    page_seconds: float  # From the navigation, with both of them running.
    megabytes: float


def _read_before(deadline: float, process: subprocess.Popen[bytes], name: str) -> bytes:
    assert process.stdout
    if not select.select([process.stdout], [], [], max(0, deadline - time.perf_counter()))[0]:
        raise TimeoutError(f"{name} did not answer in time")
    data = os.read(process.stdout.fileno(), 1 << 20)
    if not data:
        raise RuntimeError(f"{name} ended before it was done")
    return data


class _Tab:
    """The browser's first tab, driven with the DevTools protocol."""

    def __init__(self, browser: subprocess.Popen[bytes], deadline: float) -> None:
        self.deadline = deadline
        self._browser = browser
        self._unread = b""
        self._last_id = 0
        self._session: dict[str, str] = {}
        pages: list[str] = []
        while not pages:
            pages = [target["targetId"] for target in self.call("Target.getTargets")["targetInfos"] if target["type"] == "page"]
        self._session = {"sessionId": self.call("Target.attachToTarget", targetId=pages[0], flatten=True)["sessionId"]}

    def call(self, method: str, **params: object) -> Any:
        assert self._browser.stdin
        self._last_id += 1
        self._browser.stdin.write(json.dumps({"id": self._last_id, "method": method, "params": params, **self._session}).encode() + b"\0")
        while True:
            while b"\0" not in self._unread:
                self._unread += _read_before(self.deadline, self._browser, "Chromium")
            text, _, self._unread = self._unread.partition(b"\0")
            message = json.loads(text)
            if message.get("method") == "Inspector.targetCrashed":
                raise RuntimeError("Netron's tab crashed")
            if message.get("id") == self._last_id:
                if "error" in message:
                    raise RuntimeError(f"Chromium refused {method}: {message['error']['message']}")
                return message["result"]


def _members(leaders: list[int]) -> list[int]:
    """The processes in the process groups of these leaders."""
    members = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if os.getpgid(int(name)) in leaders:
                members.append(int(name))
    return members


def _private_megabytes(leaders: list[int]) -> float:
    kilobytes = 0
    for pid in _members(leaders):
        with suppress(OSError):  # It may have ended since.
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            kilobytes += sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon:"))
    return kilobytes * 1024 / 1e6


@contextmanager
def _memory_samples(leaders: list[int]) -> Iterator[list[float]]:
    sizes: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            sizes.append(_private_megabytes(leaders))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()
    sizes.append(_private_megabytes(leaders))


@contextmanager
def _process_group(command: list[str], env: dict[str, str]) -> Iterator[subprocess.Popen[bytes]]:
    """Runs a program, and at the end kills it with all that it started."""
    with subprocess.Popen(command, env=env, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def measure_netron(python: Path, model: Path, limit_seconds: float, screenshot: Path | None = None) -> NetronSample | None:
    """How long Netron takes to draw a model, and the most private memory of the server and the browser together until then.

    Gives None if it is not drawn within the limit. Raises RuntimeError if Netron crashes or stops with a message, as each release
    does once it is 180 days old.
    """
    browser_command = [*WITH_DEVTOOLS_ON_STDIO, find_program("chromium", "chromium"), *BROWSER_OPTIONS]
    if os.geteuid() == 0:
        browser_command.append("--no-sandbox")  # Chromium does not start as root without it.
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        env = {**os.environ, "XDG_CONFIG_HOME": home, "TMPDIR": home}
        start = time.perf_counter()
        deadline = start + limit_seconds
        server = stack.enter_context(_process_group([str(python), "-c", SERVER, str(model.resolve(strict=True))], env))
        browser = stack.enter_context(_process_group([*browser_command, f"--user-data-dir={home}/profile", "about:blank"], env))
        try:
            with _memory_samples([server.pid, browser.pid]) as sizes:
                port = int(_read_before(deadline, server, "Netron's server"))
                address = f"http://127.0.0.1:{port}/"
                tab = _Tab(browser, deadline)
                tab.call("Inspector.enable")
                tab.call("Emulation.setDeviceMetricsOverride", width=1920, height=1080, deviceScaleFactor=1, mobile=False)
                tab.call("Network.setCookie", name="consent", value="1", url=address)
                navigated = time.perf_counter()
                if error := tab.call("Page.navigate", url=address).get("errorText"):
                    raise RuntimeError(f"Chromium could not open Netron: {error}")
                outcome = tab.call("Runtime.evaluate", expression=UNTIL_DRAWN, awaitPromise=True)["result"]
                drawn = time.perf_counter()
        except TimeoutError:
            return None
        if outcome.get("value") != "":
            raise RuntimeError(f"Netron did not draw {model.name}: {outcome.get('value') or outcome.get('description')}")
        if screenshot:
            tab.deadline = time.perf_counter() + SCREENSHOT_SECONDS
            time.sleep(1)  # Lets the graph fade in.
            screenshot.parent.mkdir(parents=True, exist_ok=True)
            screenshot.write_bytes(base64.b64decode(tab.call("Page.captureScreenshot")["data"]))
    return NetronSample(drawn - start, drawn - navigated, max(sizes))
