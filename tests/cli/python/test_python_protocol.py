"""Whatever a client sends, `graft serve` answers it and goes on."""

import copy
import json
import os
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import onnx_graft
from onnx_graft import Model
from support import BINARY

ROUNDS = int(os.environ.get("GRAFT_PROTOCOL_ROUNDS", "600"))
TENSOR = {"type": "bool", "shape": [], "bytes": "AQ=="}
# No path is among them, so that no request can name a file outside the test's folder.
ODD_VALUES = [None, True, -1, 0, 3, 2**32, 2**63, 1e300, 0.5, "", "x", "\0", "--in", "string", [], {}, [[]], [None]]


class Client:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process

    def ask_line(self, line: bytes) -> dict[str, Any]:
        self._process.stdin.write(line + b"\n")
        self._process.stdin.flush()
        while "id" not in (reply := json.loads(self._process.stdout.readline() or b'{"id": "the server has ended"}')):
            pass
        assert "result" in reply or reply.get("error", {}).get("message"), (line, reply)
        return reply

    def ask(self, request: Any) -> dict[str, Any]:
        return self.ask_line(json.dumps(request).encode())


@pytest.fixture
def client(tmp_path: Path) -> Iterator[Client]:
    with subprocess.Popen([BINARY, "serve", "--files", tmp_path], stdin=-1, stdout=-1) as process:
        yield Client(process)
        process.stdin.close()
        assert process.wait() == 0


def good_requests(sample: Path) -> list[dict[str, Any]]:
    origin = str(sample)
    command = {"name": "set-attr", "arguments": [{"node": 0}, "pads", "1,1,1,1"], "options": []}
    rename = {"name": "rename", "arguments": [{"value": 3}, "other"], "options": ["--in", {"graph": 0}]}
    strings = {"type": "string", "shape": [1], "strings": ["YQ=="]}
    nested = {"sequence": [{"map": [strings, {"type": "uint8", "shape": [1], "bytes": "AQ=="}]}]}
    return [
        {"do": "structure", "known": 1},
        {"do": "find", "kind": "node", "name": "gate", "graph": None},
        {"do": "attributes", "node": 0},
        {"do": "weight", "value": 2},
        {"do": "errors"},
        {"do": "blocks"},
        {"do": "history"},
        {"do": "go_to", "step": 0},
        {"do": "edit", "commands": [command, rename, "add Relu"], "verify": False, "options": [], "origin": origin},
        {"do": "verify", "after": 0, "verify": None, "options": ["--seed", "1"], "origin": origin},
        {"do": "run", "arrays": {"probabilities": TENSOR}, "values": ["flat", {"value": 7}], "origin": origin},
        {"do": "subcommand", "words": ["info", origin, "--json"], "origin": origin},
        {"do": "picture", "path": str(sample.with_name("p.svg")), "expand": True, "dark": False, "graph": 0},
        {"do": "write_tensors", "tensors": [{"name": "t", "path": str(sample.with_name("t.pb")), "data": nested}]},
    ]


def damaged(value: Any, chance: random.Random) -> Any:
    """A copy with one part replaced or left out."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.15:
        return chance.choice(ODD_VALUES)
    changed = copy.copy(value)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.15:
        del changed[key]
    else:
        changed[key] = damaged(value[key], chance)
    return changed


def test_mistakes_get_a_sentence(client: Client, sample: Path) -> None:
    assert "one line of JSON" in client.ask_line(b"\xff{")["error"]["message"]
    assert 'must be "open"' in client.ask({"do": "history"})["error"]["message"]
    assert "result" in client.ask({"do": "open", "path": str(sample)})
    for request, message in [
        ({"do": "dance"}, 'no request "dance"'),
        ({"do": "open", "path": str(sample)}, "open already"),
        ({"do": "attributes", "node": 99}, "no node with the id 99"),
        ({"do": "subcommand", "words": ["serve"]}, "no subcommand that can be run here"),
        ({"do": "run", "origin": str(sample), "arrays": {"image": {**TENSOR, "shape": [9]}}}, "does not fit 1 byte"),
        ({"do": "run", "origin": str(sample), "arrays": {"image": {**TENSOR, "file": "a/b"}}}, "does not lie in"),
    ]:
        assert message in client.ask(request)["error"]["message"]


def test_damaged_requests_are_answered_and_spoil_nothing(client: Client, sample: Path) -> None:
    client.ask({"do": "open", "path": str(sample)})
    requests = good_requests(sample)
    for request in requests:
        assert "result" in (reply := client.ask(request)), reply
    chance = random.Random(ROUNDS)
    for _ in range(ROUNDS):
        sample.with_name("t.pb").unlink(missing_ok=True)
        client.ask(damaged(chance.choice(requests), chance))
    client.ask({"do": "go_to", "step": 0})
    client.ask({"do": "save", "path": str(sample.with_name("after.onnx"))})
    assert sample.with_name("after.onnx").read_bytes() == sample.read_bytes()


def everything_in(model: Model) -> list[Any]:
    def ids(parts: Any) -> list[Any]:
        return [part and part._id for part in parts]

    rows: list[Any] = []
    for path, graph in model.graphs.items():
        rows.append((path, ids(graph.inputs), ids(graph.outputs)))
        rows += [(node._id, node.name, node.op_type, ids(node.inputs), ids(node.outputs)) for node in graph.nodes]
        for value in sorted(graph.values, key=lambda value: value._id):
            rows.append((value.name, value.type, value.shape, value.is_constant, ids([value.producer, *value.users])))
    return rows


def test_the_changes_that_are_sent_add_up_to_the_whole_model(model: Model) -> None:
    chance = random.Random(2)

    def any_node() -> onnx_graft.Node:
        return chance.choice([node for graph in model.graphs.values() for node in graph.nodes])

    actions = [
        lambda: model.add(chance.choice(["Relu", "Flatten", "Shape"]), after=any_node().output),
        lambda: model.remove(any_node(), bypass=chance.random() < 0.7),
        lambda: model.set_op(any_node(), chance.choice(["Constant", "Abs"])),
        lambda: model.rename(any_node().output, f"v{chance.random()}", verify=False),
        lambda: model.connect(any_node().output, any_node(), 0),
        lambda: model.set_batch(chance.choice([2, "n"]), verify=False),
        lambda: model.inline(verify=False),
        model.undo,
        model.undo,
        model.undo,
        model.redo,
    ]
    refusals = 0
    for _ in range(100):
        try:
            chance.choice(actions)()
        except onnx_graft.Error as error:
            assert not isinstance(error, onnx_graft.Crashed)
            refusals += 1
        followed = everything_in(model)
        # As after an interrupt, the client asks for all rows.
        model._structure._version = 0
        model._structure._revision = -1
        assert everything_in(model) == followed
    assert refusals < 50
