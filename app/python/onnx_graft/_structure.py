"""Python's copy of a model's nodes, values and shapes. Walking it costs no request."""

from typing import NamedTuple

from ._connection import Connection
from ._process import Json


class NodeRow(NamedTuple):
    id: int
    graph: int
    name: str
    op_type: str
    domain: str
    inputs: list[int | None]
    outputs: list[int | None]
    bodies: list[int]


class ValueRow(NamedTuple):
    id: int
    graph: int
    name: str
    type: str | None
    shape: list[int | str | None] | None
    producer: int | None
    users: list[int]
    is_constant: bool


class GraphRow(NamedTuple):
    id: int
    path: str
    attribute: str
    nodes: list[int]
    inputs: list[int]
    outputs: list[int]


class Structure:
    """Call `current()` before reading the tables."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.nodes: dict[int, NodeRow] = {}
        self.values: dict[int, ValueRow] = {}
        self.graphs: dict[int, GraphRow] = {}
        self.main = 0
        self._version = 0
        self._starts = 0
        self._revision = -1
        self._names: dict[str, dict[tuple[int, str], int | None]] = {}

    def current(self) -> "Structure":
        connection = self.connection
        is_settled = connection.is_state_known and not connection.has_window
        state = connection.state if is_settled else connection.current_state()
        if state["revision"] != self._revision or connection.starts != self._starts:
            with connection.lock:
                self._update()
        return self

    def id_named(self, kind: str, graph: int, name: str) -> int:
        """`kind` is "node" or "value". Graft is asked only for what is not a unique name of that very graph."""
        self.current()
        if kind not in self._names:
            self._names[kind] = self._index_of(kind)
        found = self._names[kind].get((graph, name))
        if found is not None and name:
            return found
        scope = None if graph == self.main else graph
        answer: int = self.connection.ask("find", kind=kind, name=name, graph=scope)["id"]
        return answer

    def _index_of(self, kind: str) -> dict[tuple[int, str], int | None]:
        index: dict[tuple[int, str], int | None] = {}
        for row in self.nodes.values() if kind == "node" else self.values.values():
            key = (row.graph, row.name)
            index[key] = None if key in index else row.id
        return index

    def _update(self) -> None:
        starts = self.connection.starts
        changes = self.connection.ask("structure", known=self._version if starts == self._starts else 0)
        # If an interrupt leaves the tables half changed, the next update gets all rows.
        self._version = 0
        self._names = {}
        self._apply(changes)
        self._version = changes["version"]
        self._starts = self.connection.starts
        self._revision = changes["of_revision"]

    def _apply(self, changes: Json) -> None:
        if changes["is_whole"]:
            self.nodes = {}
            self.values = {}
        for gone in changes.get("removed_nodes", ()):
            del self.nodes[gone]
        for gone in changes.get("removed_values", ()):
            del self.values[gone]
        self.nodes.update((row[0], NodeRow._make(row)) for row in changes["nodes"])
        self.values.update((row[0], ValueRow._make(row)) for row in changes["values"])
        graphs = {}
        for number, path, attribute, nodes, inputs, outputs in changes["graphs"]:
            listed = self.graphs[number].nodes if nodes is None else nodes
            graphs[number] = GraphRow(number, path, attribute, listed, inputs, outputs)
        self.graphs = graphs
        self.main = changes["main"]
