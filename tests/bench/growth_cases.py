"""For each edit command, the work that the growth benchmark gives it. The work grows with the model where it can."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

import growth_graphs as graphs
from growth_graphs import Place, Unit


@dataclass(frozen=True)
class Subject:
    """The model that a recipe is for."""

    layout: str
    count: int
    path: str

    @property
    def places(self) -> list[Place]:
        return graphs.places(self.layout, self.count)

    @property
    def inputs(self) -> list[str]:
        return graphs.input_names(self.layout, self.count)

    @property
    def outputs(self) -> list[str]:
        return graphs.output_names(self.layout, self.count)


Recipe = Callable[[Subject], list[str]]


@dataclass(frozen=True)
class Case:
    # In words, for the table.
    work: str
    recipe: Recipe
    unit: Unit = graphs.PLAIN
    # The verification costs the same after any command, so one case has it.
    is_verified: bool = False


def at(place: Place, text: str, number: int = 0) -> str:
    """In `text`, ~ stands for the start of the names of a unit, and # for its number."""
    line = text.replace("~", place.prefix).replace("#", str(number))
    return line + (f" --in {place.graph}" if place.graph else "")


def whole(text: str, unit: Unit = graphs.PLAIN) -> Case:
    return Case("the whole model", lambda subject: [text.replace("MODEL", shlex.quote(subject.path))], unit)


def once(text: str, unit: Unit = graphs.PLAIN, work: str = "once") -> Case:
    return Case(work, lambda subject: [at(subject.places[0], text)], unit)


def each(*texts: str, unit: Unit = graphs.PLAIN) -> Case:
    def recipe(subject: Subject) -> list[str]:
        return [at(place, text, number) for number, place in enumerate(subject.places) for text in texts]

    return Case("a line for each unit", recipe, unit)


def listed(command: str, arguments: str) -> Case:
    """One line names all units. Bodies and functions take a line each, as a command works in one graph."""

    def recipe(subject: Subject) -> list[str]:
        if subject.places[0].graph:
            return [at(place, f"{command} {arguments}", number) for number, place in enumerate(subject.places)]
        return [command + " " + " ".join(at(place, arguments) for place in subject.places)]

    return Case("all units", recipe)


def extract(subject: Subject) -> list[str]:
    return ["extract --inputs " + ",".join(subject.inputs) + " --outputs " + ",".join(subject.outputs)]


def merge(subject: Subject) -> list[str]:
    pairs = zip(subject.outputs, subject.inputs, strict=True)
    connections = " ".join(f"--connect {output}={name}" for output, name in pairs)
    return [f"merge {shlex.quote(subject.path)} {connections}"]


def weight_to_input(subject: Subject) -> list[str]:
    if subject.places[0].graph:
        # The weights of these layouts lie inside, and only one of the main graph can become an input.
        return ["set-const end 1 0.5", "weight-to-input end_data_0[1]"]
    return ["weight-to-input " + " ".join(at(place, "~w") for place in subject.places)]


def rewrite(subject: Subject) -> list[str]:
    if subject.places[0].graph:
        return [at(place, "rewrite 'y = Relu(sum)' y_node") for place in subject.places]
    text = " ".join(at(place, '"~y" = Relu("~sum")') for place in subject.places)
    return [f"rewrite '{text}' " + " ".join(at(place, "~y_node") for place in subject.places)]


def make_function(subject: Subject) -> list[str]:
    return [at(subject.places[0], "make-function Pair ~sum_node ~y_node --all")]


def inline(subject: Subject) -> list[str]:
    return ["inline"] if subject.layout == "functions" else [*make_function(subject), "inline"]


def remove_output(subject: Subject) -> list[str]:
    return listed("add-output", "~sum").recipe(subject) + listed("remove-output", "~sum").recipe(subject)


VERIFIED = "simplify, verified"

CASES = {
    "add": each("add Abs --after ~sum"),
    "insert": each("add Abs --name loose#", "insert loose# ~sum"),
    "remove": listed("remove --bypass", "~sum_node"),
    "set-op": each("set-op ~y_node Elu"),
    "set-attr": each("set-attr ~y_node alpha 0.2"),
    "unset-attr": each("unset-attr ~y_node alpha"),
    "rename-node": each("rename-node ~y_node ~last"),
    "connect": each("connect ~w ~sum_node A"),
    "disconnect": each("disconnect ~sum_node B"),
    "reconnect": each("reconnect ~sum ~w"),
    "set-const": each("set-const ~sum_node B 2"),
    "rename": each("rename ~sum ~total"),
    "rename-all": whole(r"rename-all '^(.)' 'new_\1' --values"),
    "add-output": each("add-output ~sum"),
    "remove-output": Case("all units", remove_output),
    "add-input": Case("a line for each unit", lambda s: [f"add-input more{k} float32[2]" for k in range(s.count)]),
    "remove-input": Case("all inputs", lambda s: ["remove-input " + " ".join(s.inputs)]),
    "reorder-inputs": Case("all inputs", lambda s: ["reorder-inputs " + " ".join(reversed(s.inputs))]),
    "reorder-outputs": Case("all outputs", lambda s: ["reorder-outputs " + " ".join(reversed(s.outputs))]),
    "retype": Case("a line for each input", lambda s: [f"retype {name} float64" for name in s.inputs]),
    "freeze": Case("a line for each input", lambda s: [f"freeze {name} 1" for name in s.inputs]),
    "weight-to-input": Case("all units", weight_to_input),
    "preprocess": Case("a line for each input", lambda s: [f"preprocess {name} --scale 2" for name in s.inputs]),
    "simplify": whole("simplify", graphs.DUPLICATES),
    VERIFIED: replace(whole("simplify", graphs.DUPLICATES), is_verified=True),
    "fold-constants": whole("fold-constants", graphs.FOLDABLE),
    "drop-no-ops": whole("drop-no-ops", graphs.NO_OP),
    "merge-duplicates": whole("merge-duplicates", graphs.DUPLICATES),
    "inline-ifs": whole("inline-ifs", graphs.KNOWN_IF),
    "fold-batchnorm": whole("fold-batchnorm", graphs.BATCHNORM),
    "merge-chains": whole("merge-chains", graphs.TRANSPOSES),
    "weights-out-of-inputs": whole("weights-out-of-inputs", graphs.WEIGHT_INPUTS),
    "sort": whole("sort", graphs.UNSORTED),
    "drop-dead": whole("drop-dead", graphs.SPARE),
    "drop-unused": whole("drop-unused", graphs.SPARE),
    "unique-names": whole("unique-names", graphs.SAME_NAMES),
    "refresh-types": whole("refresh-types", graphs.MISDECLARED),
    "set-batch": whole("set-batch 4", graphs.RESHAPE),
    "set-dim": Case(
        "all inputs",
        lambda s: ["set-dim " + " ".join(f"{name}_batch=4" for name in s.inputs)],
        graphs.NAMED_BATCH,
    ),
    "set-shape": whole("set-shape input0 4,2,2,2", graphs.RESHAPE),
    "duplicate": listed("duplicate", "~sum_node ~y_node"),
    "paste": whole("paste --file MODEL"),
    "extract": Case("all ports", extract),
    "merge": Case("a copy, on all ports", merge),
    "replace": once("replace ~sum_node ~y_node --with Mul --all", work="every match"),
    "make-function": Case("every match", make_function),
    "for-each": once("for-each 'set-attr ~y_node alpha 0.2' --like ~sum_node,~y_node", work="every match"),
    "rewrite": Case("all units", rewrite),
    "define-function": Case(
        "a line for each unit",
        lambda s: [f"define-function 'G{k} (x) => (y) {{ y = Neg(x) }}'" for k in range(s.count)],
    ),
    "inline": Case("the whole model", inline),
    "expand": whole("expand --op HardSwish", graphs.DEFINED_OP),
    "set-opset": whole("set-opset 18", graphs.OLD_FORM),
    "set-ir-version": whole("set-ir-version 8"),
    "to-fp16": whole("to-fp16"),
    "remove-qdq": whole("remove-qdq --all", graphs.QDQ),
    "set-cell": each("set-cell ~w 0,1 2"),
    "import-weight": each("import-weight ~w weight.npy"),
    "fill-weight": each("fill-weight ~w 2"),
    "scale-weight": each("scale-weight ~w 2"),
    "transpose-weight": each("transpose-weight ~w"),
    "cast-weight": each("cast-weight ~w float16"),
    "set-property": once("set-property model_version 2"),
    "set-metadata": once("set-metadata key value"),
    "import-domain": once("import-domain other 1"),
}
