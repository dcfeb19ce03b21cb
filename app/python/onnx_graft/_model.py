"""Opening a model, and all that an open one offers."""

import importlib
import os
import sys
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from onnx_graft_launcher import installed_runtime

from ._collections import ByPath
from ._commands import Commands
from ._connection import Connection, logger
from ._errors import Error, warn
from ._jobs import Jobs
from ._parts import Block, Graph, Nodes, Value, Values
from ._picture import Picture
from ._progress import is_in_notebook
from ._scratch import Scratch
from ._staging import Proto, write_proto
from ._weights import Weights
from ._words import FilePath, option_words

if TYPE_CHECKING:
    from onnx import ModelProto

MOST_PROBLEMS_TOLD = 5

# A window stays open even if the user's code lets go of its model.
_shown_models: "set[Model]" = set()


class Model(Commands, Jobs):
    """An open model. `open` makes one. Its edits reach a file only through `save`."""

    def __init__(self, connection: Connection, config: Path | str | None) -> None:
        super().__init__(connection, config)
        # Nodes and values hold the structure, so they work for as long as one of them lives.
        weakref.finalize(self._structure, connection.close)

    @property
    def path(self) -> Path | None:
        """The file that it was opened from, or last saved to. A ModelProto has none until it is saved."""
        path = Path(self._connection.current_state()["path"])
        return None if path.is_relative_to(self._connection.scratch.path) else path

    @property
    def is_modified(self) -> bool:
        return bool(self._connection.current_state()["is_modified"])

    @property
    def pid(self) -> int:
        """Of the Graft process that holds it."""
        return self._connection.pid

    @property
    def graph(self) -> Graph:
        """The main graph."""
        return Graph(self._structure, self._structure.current().main)

    @property
    def graphs(self) -> dict[str, Graph]:
        """The main graph, the bodies and the functions, by their paths."""
        return ByPath((row.path, Graph(self._structure, row.id)) for row in self._structure.current().graphs.values())

    @property
    def nodes(self) -> Nodes:
        return self.graph.nodes

    @property
    def values(self) -> Values:
        return self.graph.values

    @property
    def inputs(self) -> list[Value]:
        return self.graph.inputs

    @property
    def outputs(self) -> list[Value]:
        return self.graph.outputs

    @property
    def weights(self) -> Weights:
        return Weights(self, self.graph)

    @property
    def blocks(self) -> dict[str, Block]:
        """The groups that the window folds the main graph into, by their paths. Outer ones come first."""
        entries = self._connection.ask("blocks")["blocks"]
        return ByPath((entry["key"], Block(self._structure, entry)) for entry in entries)

    def save(self, path: FilePath, *, external_data: bool | None = None) -> None:
        """Write the model. A failure leaves the old file as it was. A model with errors is saved, with a warning.

        Args:
            external_data: True puts the weights into a data file, and False into the model. Either writes a copy, so
                `path` and `is_modified` stay as they are.
        """
        target = Path(path).absolute()
        if external_data is None:
            reply = self._connection.ask("save", path=str(target))
            if reply["missing_weights"]:
                warn(f"The weights of {target.name} are still missing: {reply['missing_weights']}")
            if reply["unused_data_files"]:
                logger.info("%s", reply["unused_data_files"])
            problems = self._connection.ask("errors")["errors"]
        else:
            problems = self._export(target, "--external-data" if external_data else "--one-file")["problems"]
        if problems:
            more = " check() lists more." if len(problems) > MOST_PROBLEMS_TOLD else ""
            warn(f"{target.name} is saved with problems. " + " ".join(problems[:MOST_PROBLEMS_TOLD]) + more)

    def to_proto(self) -> "ModelProto":
        """A copy with all its weights, which must be under 2 GB. It needs the package `onnx`."""
        try:
            onnx = importlib.import_module("onnx")
        except ImportError:
            raise Error("A ModelProto needs the package onnx, which is not installed.") from None
        with self._connection.scratch.folder() as folder:
            self._export(folder / "model.onnx", "--one-file")
            proto: ModelProto = onnx.load(folder / "model.onnx")
        return proto

    def picture(self, *, expand: bool = False, dark: bool = False) -> Picture:
        """The main graph, folded as the window first shows it unless `expand` is set."""
        return self.graph.picture(expand=expand, dark=dark)

    def show(self, *, wait: bool | None = None) -> None:
        """Open the window on this model. Edits on either side appear on the other.

        Args:
            wait: Whether to return only when the window is closed. By default a script waits, and a notebook or a
                prompt does not.
        """
        if wait is None:
            wait = not (is_in_notebook() or hasattr(sys, "ps1") or sys.flags.interactive)
        self._connection.open_window()
        _shown_models.add(self)
        self._connection.ask("show", wait=wait)

    def close(self) -> None:
        """End the model's process. Edits that Python made and did not save are dropped."""
        _shown_models.discard(self)
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _repr_svg_(self) -> str:
        return self.picture().svg()

    def __repr__(self) -> str:
        return f"<Model {Path(self._connection.state['path']).name!r}>"


def open(
    source: FilePath | Proto,
    *,
    config: FilePath | None = None,
    runtime: FilePath | None = None,
    plugins: Iterable[FilePath] = (),
    ops: Iterable[FilePath] = (),
    progress: bool | None = None,
) -> Model:
    """Open a model file, or a copy of an `onnx.ModelProto`. No weight is read until it is needed.

    Args:
        config: The folder with `config.json` and the like, or "none". By default it is the model's, or the one above.
        runtime: "installed" for this Python's `onnxruntime` with its providers, or the path of another. By default
            Graft's own.
        plugins: Custom-op libraries of ONNX Runtime.
        ops: Files that declare ops.
        progress: Whether long work shows a bar. By default it does on a terminal and in a notebook.
    """
    if not isinstance(source, str | os.PathLike | Proto):
        raise TypeError(f"A model is opened from a path or an onnx.ModelProto, and from no {type(source).__name__}.")
    options = {"runtime": _runtime_path(runtime), "plugin": _absolute(plugins), "ops": _absolute(ops)}
    scratch = Scratch()
    # By the name of this folder the window knows that a save must ask where to.
    path = scratch.path / "graft-nameless/model.onnx" if isinstance(source, Proto) else Path(source).absolute()
    connection = Connection(path, scratch, option_words(options), progress)
    try:
        if isinstance(source, Proto):
            path.parent.mkdir()
            write_proto(source, path)
        connection.current_state()
    except BaseException:
        connection.close()
        raise
    return Model(connection, config if config is None or config == "none" else Path(config).absolute())


def _absolute(paths: Iterable[FilePath] | FilePath) -> list[Path]:
    return [Path(path).absolute() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _runtime_path(runtime: FilePath | None) -> Path | None:
    if runtime is None or runtime == "builtin":
        return None
    if runtime != "installed":
        return Path(runtime).absolute()
    folder = installed_runtime()
    if folder is None:
        raise Error(f"{sys.executable} has no package onnxruntime. Install one, or leave out `runtime`.")
    return folder
