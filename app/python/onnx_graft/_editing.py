"""Applying edit commands, grouping them, and undoing them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from ._base import ModelBase
from ._connection import Connection, logger
from ._errors import Error, NotFound, warn
from ._parts import Block, Node, Part
from ._process import Json
from ._staging import Inputs, Staging
from ._words import FilePath, content_word, is_list, shape_word, type_word, word_of


@dataclass(frozen=True)
class Edit:
    """What an edit has to tell."""

    #: Side effects that were not asked for in so many words.
    notes: list[str]
    #: The nodes that it added, where the command tells them.
    nodes: list[Node]
    #: "passed", "runs" or "untested". None if it promises nothing, or is verified at the end of its transaction.
    verification: str | None
    #: What the command measured, as `graft edit --json` has it under the command's name. Most measure nothing.
    measurements: Json = field(repr=False)

    @property
    def node(self) -> Node:
        """The last node that it added."""
        if not self.nodes:
            raise NotFound("This edit tells of no node that it added.")
        return self.nodes[-1]


class Argument(NamedTuple):
    """What a generated method was given for one parameter, or for the option of that name."""

    kind: str
    given: Any
    repeats: bool = False
    option: str = ""


@dataclass
class Transaction:
    verify: bool | None
    input_words: list[str]
    #: The edits up to this step need no more verification.
    verified_step: int


class Editing(ModelBase):
    def __init__(self, connection: Connection, config: Path | str | None) -> None:
        super().__init__(connection, config)
        self._transactions: list[Transaction] = []
        #: By the last step of each group of edits, the step before its first.
        self._group_starts: dict[int, int] = {}
        #: The first step of the last transaction that was taken back, which `redo` must not bring again.
        self._rolled_back_step: int | None = None
        #: Edits from the window that were made again after a transaction had been taken back.
        self._repeated_steps: set[int] = set()
        self._starts_seen = 0

    def edit(
        self,
        *lines: str,
        recipe: FilePath | None = None,
        inputs: Inputs | None = None,
        samples: Inputs | None = None,
        verify: bool | None = None,
        **options: Any,
    ) -> Edit:
        """Apply a recipe file and then these commands, as one undo step. If one fails, none is applied.

        Args:
            lines: Commands as the command line takes them, such as "set-batch batch".
            inputs: What the model is run on, to verify the edits or to measure. By default it is made up.
            samples: Another name for `inputs`.
            verify: None holds each command to its promise, True holds all to the outputs, and False checks nothing.
            options: Those of `graft edit` for inputs and tolerances, such as `text`, `dim` and `atol`.
        """
        for line in lines:
            if not isinstance(line, str):
                raise TypeError(f"A command is a string, and {line!r} is none.")
        with Staging(self._structure) as staging:
            request: Json = {"commands": lines, "recipe": recipe and os.path.abspath(recipe)}
            return self._apply(staging, request, _either(inputs, samples), verify, options)

    @contextmanager
    def transaction(
        self, *, inputs: Inputs | None = None, samples: Inputs | None = None, verify: bool | None = None, **options: Any
    ) -> Iterator[None]:
        """Make the edits of a `with` block one undo step, which is verified at its end.

        An exception, or a failed verification, takes them all back. The arguments are those of `edit`.
        """
        with Staging(self._structure) as staging:
            given = _either(inputs, samples)
            words = self._input_words(staging, given, options)
            if self._transactions:
                outer = self._transactions[-1]
                self._verify_pending(outer)
                words = outer.input_words if given is None and not options else words
                verify = outer.verify if verify is None else verify
            start = self._step()
            transaction = Transaction(verify, words, start)
            self._transactions.append(transaction)
            try:
                yield
                self._verify_pending(transaction)
            except BaseException:
                self._roll_back(start)
                raise
            finally:
                self._transactions.pop()
            self._note_group(start)

    @contextmanager
    def _one_step(self) -> Iterator[None]:
        """For a call that is several commands. They promise nothing, so only an open transaction verifies them."""
        if not self._transactions:
            with self.transaction(verify=False):
                yield
            return
        start = self._step()
        try:
            yield
        except BaseException:
            self._roll_back(start)
            raise

    @property
    def history(self) -> list[str]:
        """The applied commands, as the lines of a recipe."""
        return [step["line"] for step in self._steps() if step["is_applied"]]

    def undo(self) -> bool:
        """Take back the last edit or transaction. Returns False if there is none."""
        self._require_no_transaction("undo")
        applied = [0, *(step["step"] for step in self._steps() if step["is_applied"])]
        if len(applied) == 1:
            return False
        start = self._group_starts.get(applied[-1], applied[-2])
        self._connection.ask("go_to", step=self._last_applied_up_to(start))
        return True

    def redo(self) -> bool:
        """Make the last undone edit or transaction again. Returns False if there is none."""
        self._require_no_transaction("redo")
        undone = [step["step"] for step in self._steps() if not step["is_applied"]]
        current = self._step()
        if not undone or self._rolled_back_step == undone[0]:
            return False
        group_ends = [step for step in undone if self._group_starts.get(step) == current]
        self._connection.ask("go_to", step=max(group_ends, default=undone[0]))
        return True

    def _require_no_transaction(self, action: str) -> None:
        if self._transactions:
            raise Error(f"There is no {action} inside a transaction. An exception takes its edits back.")

    def _steps(self) -> list[Json]:
        self._step()
        steps: list[Json] = self._connection.ask("history")["steps"]
        return steps

    def _step(self) -> int:
        step: int = self._connection.current_state()["step"]
        if self._starts_seen != self._connection.starts:
            # A new process has only the applied steps, and gives the later numbers to other edits.
            self._starts_seen = self._connection.starts
            self._group_starts = {end: start for end, start in self._group_starts.items() if end <= step}
            self._rolled_back_step = None
            self._repeated_steps.clear()
        return step

    def _last_applied_up_to(self, number: int) -> int:
        """That is the step itself, unless the user has undone it in the window."""
        applied = [step["step"] for step in self._steps() if step["is_applied"]]
        return max((step for step in applied if step <= number), default=0)

    def _note_group(self, start: int) -> None:
        end = self._step()
        if end > start:
            self._group_starts[end] = start
        if self._transactions:
            self._transactions[-1].verified_step = end

    def _roll_back(self, start: int) -> None:
        made_since = [step for step in self._steps() if step["is_applied"] and step["step"] > start]
        if not made_since:
            return
        self._connection.ask("go_to", step=self._last_applied_up_to(start))
        undone = [step["step"] for step in self._steps() if not step["is_applied"]]
        self._rolled_back_step = min(undone, default=None)
        for step in made_since:
            if step["is_from_window"] or step["step"] in self._repeated_steps:
                self._repeat_window_edit(step["line"])

    def _repeat_window_edit(self, line: str) -> None:
        """It was made while a transaction was open, and is no part of that."""
        try:
            self._connection.ask("edit", commands=[line], verify=False, origin=str(self._connection.origin))
        except Error as error:
            warn(f"An edit from the window has gone with the transaction, since it does not fit without it. {error}")
        else:
            self._repeated_steps.add(self._step())

    def _verify_pending(self, transaction: Transaction) -> None:
        step = self._step()
        if step > transaction.verified_step and transaction.verify is not False:
            verification = self._connection.ask(
                "verify",
                after=self._last_applied_up_to(transaction.verified_step),
                verify=transaction.verify,
                options=transaction.input_words,
                origin=str(self._connection.origin),
            )
            _warn_if_untested(verification)
        transaction.verified_step = step

    def _apply(
        self, staging: Staging, request: Json, inputs: Inputs | None, verify: bool | None, options: Mapping[str, Any]
    ) -> Edit:
        has_own_inputs = inputs is not None or bool(options)
        words = self._input_words(staging, inputs, options)
        is_deferred = False
        if self._transactions:
            transaction = self._transactions[-1]
            is_deferred = verify is None and not has_own_inputs
            if not is_deferred:
                self._verify_pending(transaction)
            words = words if has_own_inputs else transaction.input_words
            verify = transaction.verify if verify is None else verify

        start = self._step()
        origin = str(self._connection.origin)
        reply = self._connection.ask(
            "edit", **request, verify=False if is_deferred else verify, options=words, origin=origin
        )
        if not is_deferred:
            self._note_group(start)
        for note in reply["notes"]:
            logger.info("%s", note)
        verification = reply.get("verification", {})
        _warn_if_untested(verification)
        nodes = [Node(self._structure, number) for number in reply["added"]]
        result = verification["result"] if verification.get("text") else None
        return Edit(reply["notes"], nodes, result, reply["measurements"])

    def _command(
        self, name: str, given: Sequence[Argument], inputs: Inputs | None, samples: Inputs | None, verify: bool | None
    ) -> Edit:
        """What each generated method calls."""
        with Staging(self._structure) as staging:
            arguments: list[str | Json] = []
            options: list[str | Json] = []
            for argument in given:
                if argument.kind == "switch":
                    options += [argument.option] if argument.given else []
                elif argument.kind == "samples" and not isinstance(argument.given, str | os.PathLike):
                    # Samples in memory have no file that the history could name.
                    samples = argument.given
                elif not argument.option:
                    arguments += self._words_of(argument, staging)
                else:
                    for word in self._words_of(argument, staging):
                        options += [argument.option, word]
            command = {"name": name, "arguments": arguments, "options": options}
            return self._apply(staging, {"commands": [command]}, _either(inputs, samples), verify, {})

    def _words_of(self, argument: Argument, staging: Staging) -> list[str | Json]:
        if argument.given is None:
            return []
        items = _flattened(argument.given) if argument.repeats else [argument.given]
        words = [self._word_of(argument.kind, item, staging) for item in items]
        # To a command, no nodes may mean all of them.
        if not words and not argument.option and argument.given:
            raise Error("The command was given an empty list, and so nothing to work on.")
        return words

    def _word_of(self, kind: str, item: Any, staging: Staging) -> str | Json:
        if isinstance(item, Part) and kind in ("node", "value", "graph"):
            if item._kind != kind:
                raise Error(f"The command takes a {kind} where it was given {item!r}.")
            return item._reference_for(self._structure)
        if isinstance(item, Pair):
            return f"{word_of(item.key)}={content_word(item.content)}"
        if kind == "value" and item is None:
            return ""
        if kind == "value" and not isinstance(item, str | bytes):
            raise Error(f"The command takes a value where it was given {item!r}. weights.add makes one of an array.")
        if kind == "model":
            return str(self._file_of(item, staging))
        if kind == "file" and not isinstance(item, str | os.PathLike):
            return str(staging.tensor_file("data", item))
        converters = {"content": content_word, "shape": shape_word, "type": type_word}
        return converters.get(kind, word_of)(item)


@dataclass(frozen=True)
class Pair:
    """An entry of a dict, for a word such as NAME=CONTENT."""

    key: Any
    content: Any


def _flattened(given: Any) -> list[Any]:
    if isinstance(given, Block):
        return list(given.nodes)
    if isinstance(given, Mapping):
        return [Pair(key, content) for key, content in given.items()]
    if is_list(given):
        return [item for each in given for item in _flattened(each)]
    return [given]


def _either(inputs: Inputs | None, samples: Inputs | None) -> Inputs | None:
    if inputs is not None and samples is not None:
        raise TypeError("inputs and samples are two names for one argument. Pass only one.")
    return samples if inputs is None else inputs


def _warn_if_untested(verification: Json) -> None:
    if verification.get("result") == "untested":
        warn(f"The edit is not verified. {verification['text']}")
