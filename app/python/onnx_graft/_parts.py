"""Nodes, values, graphs and blocks. Each is a handle, which shows the model as it is now."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, TypeVar, overload

from ._collections import Ports
from ._errors import NotFound
from ._picture import Picture
from ._process import Json
from ._structure import GraphRow, NodeRow, Structure, ValueRow
from ._tensors import Array, decode

Row = TypeVar("Row")
Shape = tuple[int | str | None, ...]


class Part:
    """It follows renames, and comes back with an undo of its removal."""

    __slots__ = ("_generation", "_id", "_structure")
    _kind = ""

    def __init__(self, structure: Structure, number: int) -> None:
        self._structure = structure
        self._id = number
        self._generation = structure.connection.generation

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Part) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _key(self) -> tuple[Structure, int, str, int]:
        return (self._structure, self._generation, self._kind, self._id)

    def _row_in(self, rows: dict[int, Row]) -> Row:
        row = rows.get(self._id)
        if row is None or self._generation != self._structure.connection.generation:
            raise NotFound(f"This {self._kind} is no longer in the model.")
        return row

    def _reference_for(self, structure: Structure) -> Json:
        """How a request names it."""
        if structure is not self._structure:
            raise NotFound(f"{self!r} is part of another model. Pass its name instead.")
        structure.connection.current_state()
        if self._generation != structure.connection.generation:
            raise NotFound(f"This {self._kind} is no longer in the model.")
        return {self._kind: self._id}


class Node(Part):
    """One op of a graph."""

    __slots__ = ()
    _kind = "node"

    def _row(self) -> NodeRow:
        return self._row_in(self._structure.current().nodes)

    def _values(self, numbers: list[int | None]) -> list["Value | None"]:
        return Ports(None if number is None else Value(self._structure, number) for number in numbers)

    @property
    def name(self) -> str:
        return self._row().name

    @property
    def op_type(self) -> str:
        return self._row().op_type

    @property
    def domain(self) -> str:
        """Empty for ONNX's own."""
        return self._row().domain

    @property
    def graph(self) -> "Graph":
        return Graph(self._structure, self._row().graph)

    @property
    def inputs(self) -> list["Value | None"]:
        """None stands for an input that is left out."""
        return self._values(self._row().inputs)

    @property
    def outputs(self) -> list["Value | None"]:
        return self._values(self._row().outputs)

    @property
    def output(self) -> "Value":
        """The first."""
        for value in self.outputs:
            if value is not None:
                return value
        raise NotFound(f"{self!r} has no output.")

    @property
    def bodies(self) -> dict[str, "Graph"]:
        """The graphs of an If, a Loop or a Scan, by the names of their attributes."""
        numbers = self._row().bodies
        return {self._structure.graphs[number].attribute: Graph(self._structure, number) for number in numbers}

    @property
    def attributes(self) -> Mapping[str, Any]:
        """Those that are set, as numbers, strings, lists, arrays and graphs. `Model.set_attr` changes one."""
        connection = self._structure.connection
        bodies = self.bodies
        attributes: dict[str, Any] = {}
        for entry in connection.ask("attributes", node=self._id)["attributes"]:
            name = entry["name"]
            if "tensor" in entry:
                attributes[name] = decode(entry["tensor"], connection.scratch.path)
            elif "elements" in entry:
                attributes[name] = decode(entry["elements"], connection.scratch.path).tolist()
            else:
                attributes[name] = bodies.get(name, entry.get("text"))
        return MappingProxyType(attributes)

    def __repr__(self) -> str:
        try:
            return f"<Node {self.name!r}: {self.op_type}>"
        except NotFound:
            return "<Node, removed>"


class Value(Part):
    """An input, a weight, or what a node makes."""

    __slots__ = ()
    _kind = "value"

    def _row(self) -> ValueRow:
        return self._row_in(self._structure.current().values)

    @property
    def name(self) -> str:
        return self._row().name

    @property
    def type(self) -> str | None:
        """Such as "float32" or "sequence<int64>". None if it is unknown."""
        return self._row().type

    @property
    def shape(self) -> Shape | None:
        """As inferred. A size is a number, a name, a formula or None. The shape is None if the rank is unknown."""
        shape = self._row().shape
        return None if shape is None else tuple(shape)

    @property
    def graph(self) -> "Graph":
        return Graph(self._structure, self._row().graph)

    @property
    def producer(self) -> Node | None:
        producer = self._row().producer
        return None if producer is None else Node(self._structure, producer)

    @property
    def users(self) -> list[Node]:
        """Each once, with those inside bodies."""
        return [Node(self._structure, number) for number in dict.fromkeys(self._row().users)]

    @property
    def is_constant(self) -> bool:
        """Whether it is a weight, or the output of a Constant node."""
        return self._row().is_constant

    def numpy(self) -> Array:
        """The data of a constant. It is read-only, since only `Model.weights[name] = array` changes the model."""
        connection = self._structure.connection
        encoded = connection.ask("weight", **self._reference_for(self._structure))
        array: Array = decode(encoded, connection.scratch.path)
        array.flags.writeable = False
        return array

    def __repr__(self) -> str:
        try:
            return f"<Value {self.name!r}: {self.type or '?'} {self.shape}>"
        except NotFound:
            return "<Value, removed>"


class Graph(Part):
    """The main graph, a body or a local function."""

    __slots__ = ()
    _kind = "graph"

    def _row(self) -> GraphRow:
        return self._row_in(self._structure.current().graphs)

    @property
    def path(self) -> str:
        """As commands name it: main, NODE/ATTRIBUTE for a body, DOMAIN::NAME for a function."""
        return self._row().path

    @property
    def nodes(self) -> "Nodes":
        return Nodes(self)

    @property
    def values(self) -> "Values":
        return Values(self)

    @property
    def inputs(self) -> list[Value]:
        """Without those that are weights too."""
        return Ports(Value(self._structure, number) for number in self._row().inputs)

    @property
    def outputs(self) -> list[Value]:
        return Ports(Value(self._structure, number) for number in self._row().outputs)

    def picture(self, *, expand: bool = False, dark: bool = False) -> Picture:
        """With `expand`, no group is folded."""
        return Picture(self._structure.connection, expand=expand, dark=dark, **self._reference_for(self._structure))

    def _repr_svg_(self) -> str:
        return self.picture().svg()

    def __repr__(self) -> str:
        try:
            return f"<Graph {self.path!r}>"
        except NotFound:
            return "<Graph, removed>"


class Nodes:
    """Those of one graph, in the order of the file. A loop sees them as they were when it began."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._structure = graph._structure

    def __iter__(self) -> Iterator[Node]:
        return iter([Node(self._structure, number) for number in self._graph._row().nodes])

    def __len__(self) -> int:
        return len(self._graph._row().nodes)

    @overload
    def __getitem__(self, key: str | int) -> Node: ...
    @overload
    def __getitem__(self, key: slice) -> list[Node]: ...
    def __getitem__(self, key: str | int | slice) -> Node | list[Node]:
        """By position, by name, or as "@VALUE". The main graph also finds those of bodies and functions."""
        if isinstance(key, str):
            return Node(self._structure, self._structure.id_named("node", self._graph._id, key))
        if isinstance(key, slice):
            return list(self)[key]
        return Node(self._structure, self._graph._row().nodes[key])

    def __contains__(self, key: object) -> bool:
        return _is_found(self, key) if isinstance(key, str) else key in list(self)

    def of_type(self, *op_types: str) -> list[Node]:
        return [node for node in self if node.op_type in op_types]

    def __repr__(self) -> str:
        return f"<{len(self):,} nodes of {self._graph.path!r}>"


class Values:
    """Those of one graph. A loop sees them as they were when it began."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._structure = graph._structure

    def __iter__(self) -> Iterator[Value]:
        graph = self._graph._row().id
        return iter([Value(self._structure, row.id) for row in self._structure.values.values() if row.graph == graph])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __getitem__(self, name: str) -> Value:
        """The main graph also finds those of bodies and functions."""
        if not isinstance(name, str):
            raise TypeError(f"Values go by their names, and {name!r} is none.")
        return Value(self._structure, self._structure.id_named("value", self._graph._id, name))

    def __contains__(self, key: object) -> bool:
        return _is_found(self, key) if isinstance(key, str) else key in list(self)

    def __repr__(self) -> str:
        return f"<{len(self):,} values of {self._graph.path!r}>"


def _is_found(parts: Nodes | Values, name: str) -> bool:
    try:
        parts[name]
    except NotFound:
        return False
    return True


class Block:
    """A group of nodes, such as a layer or an attention. Its nodes are those that it had when it was listed."""

    def __init__(self, structure: Structure, entry: Json) -> None:
        self._structure = structure
        #: Its place among the groups, which is unique.
        self.path: str = entry["key"]
        self.name: str = entry["name"]
        self.nodes = [Node(structure, number) for number in entry["nodes"]]

    def picture(self, *, expand: bool = False, dark: bool = False) -> Picture:
        """The block alone. With `expand`, no group in it is folded."""
        return Picture(self._structure.connection, block=self.path, expand=expand, dark=dark)

    def _repr_svg_(self) -> str:
        return self.picture().svg()

    def __repr__(self) -> str:
        return f"<Block {self.path!r}: {len(self.nodes):,} nodes>"
