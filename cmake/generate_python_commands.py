"""Write the Python client's method for each edit command, from the table that the program runs on.

Usage: generate_python_commands.py GRAFT > app/python/onnx_graft/_commands.py
"""

import json
import keyword
import re
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LINE_LENGTH = 120

HEADER = '''\
"""A method for each edit command. `./dev docs` writes this file from the command table."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from numpy.typing import ArrayLike, DTypeLike

from ._base import ModelBase
from ._editing import Argument, Edit, Editing
from ._parts import Block, Graph, Node, Value
from ._staging import Inputs, Proto
from ._words import FilePath

Word = str | float | Sequence[str | float]


class Commands(Editing):
'''

ANNOTATIONS = {
    "switch": "bool",
    "node": "Node | str",
    "value": "Value | str",
    "graph": "Graph | str",
    "file": "FilePath | ArrayLike",
    "model": "FilePath | Proto | ModelBase",
    "type": "DTypeLike",
    "shape": "str | Sequence[int | str | None]",
    "integer": "int",
    "number": "float | str",
    "text": "str",
    "content": "ArrayLike",
    "samples": "Inputs",
    "word": "Word",
}
GRAPH_OPTION = {
    "kind": "graph",
    "name": "--in",
    "python_name": "graph",
    "placeholder": "GRAPH",
    "help": "the body or function to work in",
    "repeats": False,
}


@dataclass
class Parameter:
    name: str
    entry: dict[str, Any]

    @property
    def kind(self) -> str:
        if self.option == "--samples":
            return "samples"
        return "content" if self.entry["placeholder"] == "CONTENT" else str(self.entry["kind"])

    @property
    def option(self) -> str:
        return str(self.entry.get("name", ""))

    def annotation(self) -> str:
        single = ANNOTATIONS.get(self.kind, "Word")
        if self.kind == "choice":
            single = f"Literal{json.dumps(self.entry['choices'])}"
        if not self.entry["repeats"]:
            return single
        if "=" in self.entry["placeholder"]:
            return "Mapping[str, ArrayLike] | str | Iterable[str]"
        block = " | Block" if self.kind == "node" else ""
        return f"{single}{block} | Iterable[{single}]"

    def declaration(self) -> str:
        if self.kind == "switch":
            return f"{self.name}: bool = False"
        if not self.option and self.entry["repeats"]:
            return f"*{self.name}: {self.annotation()}"
        if self.option or self.entry["is_optional"]:
            return f"{self.name}: {self.annotation()} | None = None"
        return f"{self.name}: {self.annotation()}"

    def argument(self) -> str:
        fields = [json.dumps(self.kind), self.name]
        if self.entry["repeats"]:
            fields.append("repeats=True")
        if self.option:
            fields.append(f"option={json.dumps(self.option)}")
        return f"Argument({', '.join(fields)})"

    def help(self) -> str:
        return str(self.entry.get("help") or self.entry["description"] or self.entry["placeholder"])


def argument_name(entry: dict[str, Any], taken: set[str]) -> str:
    """Its placeholder in lower case. One such as NAME=N makes no name, so its label serves."""
    is_plain = entry["placeholder"].isalpha()
    name = re.sub(r"\W+", "_", entry["placeholder"] if is_plain else entry["label"] or entry["placeholder"]).lower()
    if entry["repeats"] and not name.endswith("s"):
        name += "s"
    while name in taken or keyword.iskeyword(name):
        name += "_"
    return name


def docstring(command: dict[str, Any], parameters: list[Parameter], sample_names: list[str]) -> str:
    def wrapped(text: str, indent: int, hanging: int = 0) -> str:
        escaped = text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
        margins = (" " * indent, " " * (indent + hanging))
        return textwrap.fill(escaped, LINE_LENGTH - 3, initial_indent=margins[0], subsequent_indent=margins[1])

    lines = ['        """' + wrapped(command["summary"], 8).lstrip(), "", "        Args:"]
    lines += [wrapped(f"{each.name}: {each.help()}", 12, 4) for each in parameters]
    lines.append(wrapped(f"{', '.join(sample_names)}, verify: as for `edit`", 12))
    lines += ["", "        Example:", wrapped(command["python_example"], 12, 4), '        """']
    return "\n".join(lines)


def method(command: dict[str, Any]) -> str:
    options = [Parameter(entry["python_name"], entry) for entry in [*command["options"], GRAPH_OPTION]]
    # A command's own option of that name comes first, as --inputs of extract does.
    sample_names = [name for name in ("inputs", "samples") if all(each.name != name for each in options)]
    taken = {"self", "verify", *sample_names, *(each.name for each in options)}
    arguments = []
    for entry in command["parameters"]:
        arguments.append(Parameter(argument_name(entry, taken), entry))
        taken.add(arguments[-1].name)

    declarations = ["self", *(each.declaration() for each in arguments)]
    if not declarations[-1].startswith("*"):
        declarations.append("*")
    declarations += [each.declaration() for each in options]
    declarations += [f"{name}: Inputs | None = None" for name in sample_names]
    declarations.append("verify: bool | None = None")
    given = ", ".join(each.argument() for each in arguments + options)
    samples = ", ".join(name if name in sample_names else "None" for name in ("inputs", "samples"))
    return (
        f"    def {command['python_name']}({', '.join(declarations)}) -> Edit:\n"
        f"{docstring(command, arguments + options, sample_names)}\n"
        f"        return self._command({json.dumps(command['name'])}, [{given}], {samples}, verify)\n"
    )


def output_of(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True, cwd=ROOT).stdout


def main(graft: Path) -> None:
    reply = json.loads(output_of([str(graft), "serve"], '{"id": 1, "do": "commands"}\n'))
    source = HEADER + "\n".join(method(command) for command in reply["result"]["commands"])
    sys.stdout.write(output_of([str(Path(sys.prefix, "bin/ruff")), "format", "--no-cache", "-"], source))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
