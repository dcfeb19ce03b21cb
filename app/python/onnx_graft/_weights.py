"""A model's weights as NumPy arrays."""

from collections.abc import Iterator, Mapping
from typing import Any

from ._commands import Commands
from ._errors import NotFound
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
        """The array must have the weight's shape, and is cast to its type. `Model.import_weight` can change both."""
        self._model.import_weight(self._constant(key), as_array(data))

    def add(self, name: str, data: Any) -> Value:
        """Add a weight, of the array's type and shape."""
        array = as_array(data)
        with self._model.transaction(verify=False):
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
