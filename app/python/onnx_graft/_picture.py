"""Pictures of graphs, as the window draws them."""

import os
from pathlib import Path
from typing import Any

from ._connection import Connection


class Picture:
    """A notebook shows it. It is drawn when it is used, from the model as that is then."""

    def __init__(self, connection: Connection, **choices: Any) -> None:
        self._connection = connection
        self._choices = choices

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.svg`, `.png` or `.pdf` file."""
        self._connection.ask("picture", path=str(Path(path).absolute()), **self._choices)

    def svg(self) -> str:
        """It can stand in one page with other pictures."""
        with self._connection.scratch.folder() as folder:
            path = folder / "picture.svg"
            self._connection.ask("picture", path=str(path), is_inline=True, **self._choices)
            return path.read_text(encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg()
