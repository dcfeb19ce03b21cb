"""One process of `graft serve`, and the lines of JSON that go to it and come back."""

import json
import os
import select
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from onnx_graft_launcher import find_program, program_environment

from ._errors import Crashed, Error
from ._progress import ProgressBar

Json = dict[str, Any]

MILLISECONDS_BETWEEN_PAINTS = 200
# The process ends itself three seconds after its input has ended.
SECONDS_TO_END = 5
LONGEST_QUOTE = 600
EXIT_CODE_OF_A_REFUSAL = 2


@dataclass
class Reply:
    """All that came back for one request."""

    message: Json = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Process:
    """It ends when its standard input does, and so at the latest with this Python."""

    def __init__(self, arguments: Sequence[str]) -> None:
        program = find_program()
        if program is None:
            raise Error("The graft program is not on the PATH. Install onnx-graft, or set GRAFT_BINARY.")
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - end() closes it.
        try:
            # In a session of its own, Ctrl+C reaches only Python, which then cancels the request.
            self._process = subprocess.Popen(
                [str(program), "serve", *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                bufsize=0,
                env=program_environment(),
                start_new_session=True,
            )
        except OSError as error:
            self._log.close()
            raise Error(f"Cannot start {program}: {error.strerror}.") from None
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._output = self._process.stdout
        self._poller = select.poll()
        self._poller.register(self._output, select.POLLIN)
        self._unread = bytearray()
        self._last_id = 0
        self._has_cut_line = False
        _running.add(self)

    @property
    def pid(self) -> int:
        return self._process.pid

    def has_news(self) -> bool:
        """Whether the process has said something unasked, or has ended."""
        return bool(self._unread or self._poller.poll(0))

    def ask(self, request: Json, bar: ProgressBar) -> Reply:
        """A KeyboardInterrupt stops the work. Its reply is dropped when it comes."""
        self._last_id += 1
        reply = Reply()
        try:
            self._send({**request, "id": self._last_id})
            while reply.message.get("id") != self._last_id:
                self._take(self._receive(bar), reply, bar)
        except KeyboardInterrupt:
            self._send({"cancel": self._last_id})
            raise
        finally:
            bar.close()
        return reply

    def end(self) -> None:
        _running.discard(self)
        self.close_pipes()
        try:
            self._process.wait(SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()

    def close_pipes(self) -> None:
        self._input.close()
        self._output.close()

    @staticmethod
    def _take(message: Json, reply: Reply, bar: ProgressBar) -> None:
        if "id" in message:
            reply.message = message
        elif "stage" in message:
            bar.start_stage(message["stage"])
        elif "percent" in message:
            bar.set_percent(message["percent"])
            bar.paint()
        elif "note" in message:
            reply.notes.append(message["note"])
        elif "warning" in message:
            reply.warnings.append(message["warning"])

    def _send(self, message: Json) -> None:
        try:
            line = json.dumps(message, ensure_ascii=False, allow_nan=False).encode() + b"\n"
        except UnicodeEncodeError as error:
            around = error.object[max(0, error.start - 40) : error.end + 20]
            raise Error(f"Names and paths must be UTF-8, and this is not: {around!r}") from None
        # An interrupt may have left half a line, which must not swallow this one.
        unsent = memoryview(b"\n" + line if self._has_cut_line else line)
        self._has_cut_line = True
        try:
            while unsent:
                unsent = unsent[os.write(self._input.fileno(), unsent) :]
        except BrokenPipeError:
            raise self._death() from None
        self._has_cut_line = False

    def _receive(self, bar: ProgressBar) -> Json:
        searched = 0
        while (end := self._unread.find(b"\n", searched)) < 0:
            searched = len(self._unread)
            if not self._poller.poll(MILLISECONDS_BETWEEN_PAINTS):
                bar.paint()
                continue
            piece = os.read(self._output.fileno(), 1 << 20)
            if not piece:
                raise self._death()
            self._unread += piece
        line = self._unread[:end]
        del self._unread[: end + 1]
        try:
            message: Json = json.loads(line)
        except ValueError:
            # An interrupt can lose a piece of the reply that it cancels.
            return {}
        return message

    def _death(self) -> Crashed:
        self.close_pipes()
        code = self._process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip()[-LONGEST_QUOTE:]
        self.end()
        if code == EXIT_CODE_OF_A_REFUSAL and said.startswith("graft: "):
            return Crashed(said.removeprefix("graft: "))
        cause = f"was ended by a signal: {signal.strsignal(-code)}" if code < 0 else f"ended with the code {code}"
        return Crashed(f"Graft's process {cause}. {said}".strip())


_running: "weakref.WeakSet[Process]" = weakref.WeakSet()


def _let_go_in_fork() -> None:
    """A fork's copies of the pipes would keep the processes alive."""
    for process in _running:
        process.close_pipes()


os.register_at_fork(after_in_child=_let_go_in_fork)
