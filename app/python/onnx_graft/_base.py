"""What the classes that make up `Model` share."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._connection import Connection
from ._process import Json
from ._staging import Inputs, Proto, Staging
from ._structure import Structure
from ._words import FilePath, option_words


class ModelBase:
    def __init__(self, connection: Connection, config: Path | str | None) -> None:
        self._connection = connection
        self._structure = Structure(connection)
        self._config = config

    def _input_words(self, staging: Staging, inputs: Inputs | None, options: Mapping[str, Any]) -> list[str]:
        return staging.input_words(inputs) + option_words({"config": self._config, **options})

    def _subcommand(self, *words: str, original: str | None = None) -> Json:
        """The path of the opened file stands for the model as it is, and `original` for it as it was opened."""
        origin = str(self._connection.origin)
        reply = self._connection.ask("subcommand", words=[*words, "--json"], origin=origin, original=original)
        result: Json = reply["json"]
        return result

    def _export(self, path: Path, *options: str) -> Json:
        """It leaves the open model with the file that it has."""
        return self._subcommand("edit", str(self._connection.origin), "-o", str(path), "--no-verify", *options)

    def _file_of(self, model: "FilePath | Proto | ModelBase", staging: Staging) -> Path:
        if isinstance(model, ModelBase):
            path = staging.new_path(".onnx")
            model._export(path)
            return path
        if isinstance(model, Proto):
            return staging.proto_file(model)
        return Path(model).absolute()
