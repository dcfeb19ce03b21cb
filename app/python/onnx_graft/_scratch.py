"""The private folder through which files cross between Python and Graft."""

import fcntl
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CONTENT_BY_SUFFIX = {
    "npy": "the array",
    "pb": "the array",
    "npz": "the sample",
    "jsonl": "the samples",
    "onnx": "the model",
}


class Scratch:
    """It is named and locked as Graft's own are, so the next Graft removes it if this Python is killed."""

    def __init__(self) -> None:
        try:
            # The temporary folder is often in memory, so the cache comes first.
            cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "graft")
            cache.mkdir(mode=0o700, parents=True, exist_ok=True)
            (cache / "runs").mkdir(exist_ok=True)
            self.path = Path(tempfile.mkdtemp(prefix="graft-scratch-", dir=cache / "runs")).resolve()
        except (OSError, RuntimeError):
            self.path = Path(tempfile.mkdtemp(prefix="graft-scratch-")).resolve()
        # The lock gets its name only once it is held, so that no Graft takes the folder for abandoned.
        self._lock = (self.path / "new-lock").open("wb")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        (self.path / "new-lock").rename(self.path / "graft-lock")

    def in_users_terms(self, message: str) -> str:
        """The user passed no file, so a message names what each of these held."""
        files = re.escape(str(self.path)) + rf"/[\w/-]+\.({'|'.join(CONTENT_BY_SUFFIX)})\b"
        return re.sub(files, lambda match: CONTENT_BY_SUFFIX[match[1]], message)

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """For the files of one call."""
        with tempfile.TemporaryDirectory(dir=self.path, ignore_cleanup_errors=True) as name:
            yield Path(name)

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.close()
