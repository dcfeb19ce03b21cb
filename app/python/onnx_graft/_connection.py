"""One open model's way to Graft, across crashes of the process."""

import logging
import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._errors import Crashed, Error, error_from, warn
from ._process import Json, Process
from ._progress import ProgressBar
from ._scratch import Scratch

logger = logging.getLogger("onnx_graft")


class Connection:
    """Starts the process when it is needed. Each later one takes the model over from the journal of the last."""

    def __init__(self, path: Path, scratch: Scratch, arguments: Sequence[str], shows_progress: bool | None) -> None:
        #: The file that was opened. The companions lie beside it, wherever the model is saved later.
        self.origin = path
        self.scratch = scratch
        self.lock = threading.RLock()
        #: What the last reply told of the document.
        self.state: Json = {"path": str(path), "step": 0, "revision": 0, "is_modified": False}
        #: False while a request is unanswered, and so after one that was interrupted.
        self.is_state_known = False
        #: Counts the processes. Each numbers its revisions from the start.
        self.starts = 0
        #: Rises when the ids of nodes and values have lost their meaning.
        self.generation = 0
        self.has_window = False
        self._arguments = [*arguments, "--files", str(scratch.path)]
        self._shows_progress = shows_progress
        self._process: Process | None = None
        self._opened: Json = {}
        self._owner = os.getpid()
        self._is_closed = False

    @property
    def pid(self) -> int:
        with self.lock:
            return self._running_process().pid

    def ask(self, name: str, /, **fields: Any) -> Json:
        with self.lock:
            return self._exchange(self._running_process(), {"do": name, **fields})

    def current_state(self) -> Json:
        """It costs no request unless the window has changed the model."""
        with self.lock:
            process = self._running_process()
            if not self.is_state_known or (self.has_window and process.has_news()):
                self.ask("state")
            return self.state

    def open_window(self) -> None:
        """A process that draws on no display cannot start to, so another takes its place."""
        with self.lock:
            process = self._running_process()
            if self.has_window:
                return
            self.ask("keep")
            self._process = None
            process.end()
            self._start(has_window=True)

    def close(self) -> None:
        if self._is_closed or os.getpid() != self._owner:
            return
        self._is_closed = True
        process = self._process
        self._process = None
        try:
            # At Python's exit, another thread may be in the middle of a request.
            if process and self.lock.acquire(blocking=False):
                try:
                    self._say_goodbye(process)
                finally:
                    self.lock.release()
        finally:
            if process:
                process.end()
            self.scratch.remove()

    def _say_goodbye(self, process: Process) -> None:
        with suppress(Crashed):
            reply = process.ask({"do": "close"}, ProgressBar(False))
            if reply.message["result"]["keeps_window_edits"]:
                warn("Edits that were made in the window are not saved. Graft offers them when it next starts.")

    def _running_process(self) -> Process:
        if self._is_closed:
            raise Error(f"{self.origin.name} has been closed.")
        if os.getpid() != self._owner:
            raise Error(f"{self.origin.name} was opened by another process. Open it again after the fork.")
        return self._process or self._start(has_window=False)

    def _start(self, has_window: bool) -> Process:
        before = self.state
        earlier = self._opened
        process = Process([*self._arguments, "--window"] if has_window else self._arguments)
        try:
            opened = self._exchange(process, {"do": "open", "path": before["path"], "journal": earlier.get("journal")})
        except BaseException as error:
            process.end()
            self.state = before
            if isinstance(error, Crashed):
                raise Error(f"{'The window' if has_window else self.origin} cannot be opened. {error}") from None
            raise
        self._process = process
        self._opened = opened
        self.has_window = has_window
        self.starts += 1
        if earlier and not opened["is_recovered"]:
            self._note_reopening(before, is_same_file=opened["file"] == earlier["file"])
        return process

    def _note_reopening(self, before: Json, is_same_file: bool) -> None:
        """There was no journal, so the model is now as its file holds it."""
        if before["step"] != 0 or not is_same_file:
            self.generation += 1
        if before["is_modified"]:
            raise Error(
                f"The model is as {before['path']} holds it. Another Graft has taken the journal with the unsaved "
                "edits, and offers them in its window."
            )

    def _exchange(self, process: Process, request: Json) -> Json:
        with suppress(FileNotFoundError, UnicodeDecodeError):
            request["folder"] = os.getcwdb().decode()
        self.is_state_known = False
        try:
            reply = process.ask(request, ProgressBar(self._shows_progress))
        except Crashed:
            self._process = None
            self.has_window = False
            raise
        self.state = reply.message["state"] or self.state
        self.is_state_known = True
        for note in reply.notes:
            logger.info("%s", self.scratch.in_users_terms(note))
        for warning in reply.warnings:
            warn(self.scratch.in_users_terms(warning))
        if "error" in reply.message:
            error = reply.message["error"]
            raise error_from({**error, "message": self.scratch.in_users_terms(error["message"])})
        result: Json = reply.message["result"]
        return result
