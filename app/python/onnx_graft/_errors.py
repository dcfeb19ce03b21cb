"""The exceptions and the warning."""

import inspect
import warnings
from pathlib import Path
from typing import Any

PACKAGE_FOLDER = str(Path(__file__).parent)


class Error(Exception):
    """Graft cannot do what was asked. The message names the file, node or value, and the cause."""


class NotFound(Error, KeyError):
    """The model has no part of that name, or no longer has that part."""

    def __str__(self) -> str:
        # A KeyError would put the sentence in quotes.
        return Exception.__str__(self)


class Refused(Error):
    """An edit failed its verification, and is not in the model."""


class RunError(Error):
    """The runtime refused the model or its inputs. `node` names the node, if it is known."""

    node: str | None = None


class Crashed(Error):
    """Graft's process ended. The next call starts another, which has all the edits that were made."""


class GraftWarning(UserWarning):
    """The work was done, but perhaps not as it was meant."""


def error_from(reply: dict[str, Any]) -> Error:
    if reply["kind"] == "run":
        error = RunError(reply["message"])
        error.node = reply.get("node")
        return error
    kinds: dict[str, type[Error]] = {"not_found": NotFound, "refused": Refused}
    return kinds.get(reply["kind"], Error)(reply["message"])


def warn(message: str) -> None:
    """Put the warning down to the user's line, however deep in this package it comes up."""
    level = 1
    frame = inspect.currentframe()
    while frame and frame.f_back and frame.f_code.co_filename.startswith(PACKAGE_FOLDER):
        frame = frame.f_back
        level += 1
    warnings.warn(message, GraftWarning, stacklevel=level)
