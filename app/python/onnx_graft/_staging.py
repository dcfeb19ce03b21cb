"""Putting arrays, samples and models into files, for one call."""

import json
import mimetypes
import os
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ._errors import Error
from ._parts import Graph, Value
from ._process import Json
from ._structure import Structure
from ._tensors import NUMPY_TYPES, Encoder, add_to_npz, as_array
from ._words import FilePath, word_of

#: An array for each input, by its name. A `pathlib.Path` stands for a picture, a sound or a file of a tensor.
Feeds = Mapping[str, Any]
#: One set of feeds; a file or folder as `--inputs` takes it; or many samples. Each of those is feeds, a text, a
#: `pathlib.Path` or a dict of a table's columns, or a tuple of one of these and its label.
Inputs = Feeds | FilePath | Iterable[Any]

TABLE_COLUMNS = {"text", "other_text", "file", "other_file", "label", "score"}


@runtime_checkable
class Proto(Protocol):
    """An `onnx.ModelProto`, of whatever version."""

    def SerializeToString(self) -> bytes: ...


def write_proto(proto: Proto, path: Path) -> None:
    if type(proto).__name__ != "ModelProto":
        raise Error(f"A {type(proto).__name__} is no model. Pass a ModelProto.")
    try:
        data = proto.SerializeToString()
    except Exception as error:
        raise Error(f"The ModelProto cannot be serialized: {error}. Beyond 2 GB, pass the path of its file.") from None
    path.write_bytes(data)


class Staging(ExitStack):
    """Its files go at the end of its `with` block."""

    def __init__(self, structure: Structure) -> None:
        super().__init__()
        self._structure = structure
        self._connection = structure.connection
        self._folder: Path | None = None
        self._count = 0

    def new_path(self, suffix: str) -> Path:
        if self._folder is None:
            self._folder = self.enter_context(self._connection.scratch.folder())
        self._count += 1
        return self._folder / f"{self._count}{suffix}"

    def encoded(self, name: str, data: Any) -> Json:
        """What is given for the input of that name."""
        type_name = None
        # Only a list can be a sequence, so an array needs no look at the model.
        if isinstance(data, list | tuple):
            type_name = next((value.type for value in self._inputs() if value.name == name), None)
        return Encoder(self._connection.scratch.path, self).encode(name, data, type_name)

    def _inputs(self) -> list[Value]:
        return Graph(self._structure, self._structure.current().main).inputs

    def tensor_file(self, name: str, data: Any) -> Path:
        if isinstance(data, np.ndarray) and data.dtype.name in NUMPY_TYPES:
            path = self.new_path(".npy")
            np.save(path, data)
            return path
        path = self.new_path(".pb")
        tensor = {"name": name, "path": str(path), "data": self.encoded(name, data)}
        self._connection.ask("write_tensors", tensors=[tensor])
        return path

    def proto_file(self, proto: Proto) -> Path:
        path = self.new_path(".onnx")
        write_proto(proto, path)
        return path

    def input_words(self, inputs: Inputs | None) -> list[str]:
        if inputs is None:
            return []
        if isinstance(inputs, str | os.PathLike):
            return ["--inputs", os.fspath(inputs)]
        if hasattr(inputs, "shape"):
            raise Error("An array does not say which input it is for. Pass {name: array}, or a list of those.")
        if not isinstance(inputs, Mapping):
            return ["--inputs", str(self._sample_table(inputs))]
        words = []
        for key, data in inputs.items():
            name = input_name(key)
            path = data if isinstance(data, os.PathLike) else self.tensor_file(name, data)
            words += ["--input", f"{name}={os.fspath(path)}"]
        return words

    def _sample_table(self, samples: Iterable[Any]) -> Path:
        path = self.new_path(".jsonl")
        with path.open("w", encoding="utf-8") as table:
            for sample in samples:
                table.write(json.dumps(self._sample_row(sample)) + "\n")
        if path.stat().st_size == 0:
            raise Error("No sample was given. A generator that has been read once is empty.")
        return path

    def _sample_row(self, sample: Any) -> Json:
        if isinstance(sample, tuple) and len(sample) == 2:
            content, label = sample
            return {**self._sample_row(content), "label": word_of(as_array(label))}
        if isinstance(sample, os.PathLike) or (isinstance(sample, str) and _is_media_file(sample)):
            return {"file": os.path.abspath(sample)}
        if isinstance(sample, str):
            return {"text": sample}
        if not isinstance(sample, Mapping):
            raise Error(f"A sample is a dict of arrays, a text or a pathlib.Path, and no {type(sample).__name__}.")
        if self._is_table_row(sample):
            return {
                column: os.path.abspath(cell) if column.endswith("file") else word_of(cell)
                for column, cell in sample.items()
            }
        if "label" in sample and all(value.name != "label" for value in self._inputs()):
            feeds = {name: data for name, data in sample.items() if name != "label"}
            return self._sample_row((feeds, sample["label"]))
        if any(isinstance(data, os.PathLike) for data in sample.values()):
            raise Error(
                'Among many samples, a file stands alone or as {"file": path}, and not under the name of an input.'
            )
        path = self.new_path(".npz")
        with zipfile.ZipFile(path, "w") as archive:
            for key, data in sample.items():
                add_to_npz(archive, input_name(key), data)
        return {"file": path.name}

    def _is_table_row(self, sample: Mapping[Any, Any]) -> bool:
        return sample.keys() <= TABLE_COLUMNS and not any(value.name in sample for value in self._inputs())


def _is_media_file(text: str) -> bool:
    kind = mimetypes.types_map.get(os.path.splitext(text)[1].lower(), "")
    return kind.startswith(("image/", "audio/")) and os.path.isfile(text)


def input_name(key: object) -> str:
    if isinstance(key, Value):
        return key.name
    if not isinstance(key, str):
        raise Error(f"Inputs go by their names, and {key!r} is none.")
    return key
