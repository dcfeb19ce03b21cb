"""A model's weights as NumPy arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._commands import Commands
from ._errors import Error, NotFound
from ._parts import Graph, Value
from ._tensors import Array, as_array
from ._words import shape_word, type_word


class Weights(Mapping[str, Array]):
    """The initializers and Constant nodes of the main graph. Each is read only when it is asked for."""

    def __init__(self, model: Commands, graph: Graph) -> None:
        self._model = model
        self._graph = graph

    def __iter__(self) -> Iterator[str]:
        return iter([value.name for value in self._graph.values if value.is_constant])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, key: object) -> bool:
        if not isinstance(key, str | Value):
            return False
        try:
            self._constant(key)
        except NotFound:
            return False
        return True

    def __getitem__(self, key: str | Value) -> Array:
        """The array is read-only. Change a copy, and assign that."""
        return self._constant(key).numpy()

    def __setitem__(self, key: str | Value, data: Any) -> None:
        """The array must have the weight's shape, and numbers that its type can hold, though floats are rounded.

        `Model.import_weight` can change the shape and the type, or clamp.
        """
        weight = self._constant(key)
        array = as_array(data)
        if array.shape != weight.shape:
            raise Error(
                f'"{weight.name}" has the shape {weight.shape}, and the array {array.shape}. '
                "import_weight(name, array, as_is=True) changes the shape."
            )
        if weight.type and weight.type.startswith(("int", "uint", "bool")) and not _is_whole(array):
            raise Error(f'"{weight.name}" is {weight.type}, and the array has numbers that are not whole. Round them.')
        with self._model._one_step():
            notes = self._model.import_weight(weight, array).notes
            if any(note.startswith("Clamped") for note in notes):
                raise Error(f'"{weight.name}" is {weight.type}, which cannot hold all numbers of the array. Clip them.')

    def __delitem__(self, key: str | Value) -> None:
        raise TypeError("A weight goes with the last node that reads it. drop_unused() drops those that none reads.")

    def add(self, name: str, data: Any) -> Value:
        """Add a weight, of the array's type and shape."""
        if name in self._graph.values:
            raise Error(f'The model has a value "{name}" already.')
        array = as_array(data)
        with self._model._one_step():
            self._model.add_input(name, f"{type_word(array.dtype)}{shape_word(array.shape)}")
            self._model.freeze(name, file=array)
        return self._graph.values[name]

    def _constant(self, key: str | Value) -> Value:
        value = key if isinstance(key, Value) else self._graph.values[key]
        if not value.is_constant:
            raise NotFound(f'"{value.name}" is no weight. Model.run fetches what the model computes.')
        return value

    def __repr__(self) -> str:
        return f"<{len(self):,} weights>"


def _is_whole(array: Array) -> bool:
    return array.dtype.kind != "f" or bool((np.rint(array) == array).all())
