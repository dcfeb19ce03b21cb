"""Progress bars for requests that take a while."""

import importlib
import importlib.util
import sys
import time
from typing import Any

SECONDS_BEFORE_SHOWING = 0.5
SECONDS_BETWEEN_PAINTS = 0.2


def is_in_notebook() -> bool:
    return "ipykernel" in sys.modules


class ProgressBar:
    """Shows the stage of one request. With `is_wanted` None, it does so on a terminal and in a notebook."""

    def __init__(self, is_wanted: bool | None) -> None:
        self._is_wanted = is_wanted
        self._started = time.monotonic()
        self._stage = ""
        self._percent: int | None = None
        self._bar: Any = None
        self._painted = 0.0

    def start_stage(self, stage: str) -> None:
        self.close()
        self._stage = stage
        self._percent = None

    def set_percent(self, percent: int) -> None:
        self._percent = percent

    def paint(self) -> None:
        if self._bar is None and self._should_appear():
            self._bar = self._make_bar()
        if self._bar is None or time.monotonic() - self._painted < SECONDS_BETWEEN_PAINTS:
            return
        self._painted = time.monotonic()
        if self._percent is not None:
            self._bar.bar_format = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
            self._bar.n = self._percent
        self._bar.refresh()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _should_appear(self) -> bool:
        if not self._stage or time.monotonic() - self._started < SECONDS_BEFORE_SHOWING:
            return False
        if self._is_wanted is None:
            self._is_wanted = is_in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
        return self._is_wanted and importlib.util.find_spec("tqdm") is not None

    def _make_bar(self) -> Any:
        # With no widgets, tqdm's choice for a notebook would only give a warning.
        has_widgets = is_in_notebook() and importlib.util.find_spec("ipywidgets") is not None
        tqdm = importlib.import_module("tqdm.auto" if has_widgets else "tqdm").tqdm
        return tqdm(desc=self._stage, total=100, leave=False, bar_format="{desc}: {elapsed}")
