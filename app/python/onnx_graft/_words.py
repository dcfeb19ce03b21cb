"""Python's objects as the words of commands and options."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import Error
from ._parts import Node, Value

FilePath = str | os.PathLike[str]


def is_list(item: object) -> bool:
    if isinstance(item, np.ndarray):
        return item.ndim > 0
    return isinstance(item, Iterable) and not isinstance(item, str | bytes | Mapping)


def word_of(item: Any) -> str:
    """A list gives its items with commas between them."""
    if isinstance(item, str):
        return item
    if isinstance(item, Node | Value):
        return item.name
    if isinstance(item, os.PathLike | bytes):
        return os.fsdecode(item)
    if is_list(item):
        return ",".join(word_of(each) for each in item)
    if isinstance(item, np.ndarray | np.generic):
        return word_of(item.item())
    if isinstance(item, bool):
        return "true" if item else "false"
    if isinstance(item, int | float):
        return repr(item)
    if isinstance(item, np.dtype | type):
        return type_word(item)
    raise Error(f"{item!r} cannot be an argument of a command.")


def type_word(item: Any) -> str:
    if isinstance(item, str):
        return item
    dtype = np.dtype(item)
    return "string" if dtype.kind in "OSU" else dtype.name


def shape_word(shape: Any) -> str:
    if not is_list(shape):
        return word_of(shape)
    return "[" + ",".join("?" if size is None else word_of(size) for size in shape) + "]"


def content_word(content: Any) -> str:
    """A constant or an attribute. A list of one number is no scalar, and an array keeps its type and shape."""
    if not is_list(content) and not isinstance(content, np.ndarray):
        return word_of(content)
    items = content if isinstance(content, np.ndarray) else list(content)
    array = np.asarray(items)
    is_text = array.dtype.kind in "OSU"
    elements = ",".join(_escaped(word_of(item)) if is_text else word_of(item) for item in array.flat)
    if isinstance(content, np.ndarray):
        return f"{type_word(array.dtype)}{shape_word(array.shape)} {elements}"
    if array.ndim > 1:
        raise Error("A list of lists has no element type. Pass a NumPy array instead.")
    return f"[{elements}]"


def _escaped(text: str) -> str:
    """As an item of a list of strings."""
    return "".join("\\" + letter if letter in ',\\ "[]' else letter for letter in text) or '""'


def option_words(options: Mapping[str, Any]) -> list[str]:
    """`dim={"batch": 4}, all=True` gives `--dim batch=4 --all`. A list repeats the option, and None leaves it out."""
    words = []
    for name, given in options.items():
        option = "--" + name.rstrip("_").replace("_", "-")
        if given is None or given is False:
            continue
        if given is True:
            words.append(option)
        elif isinstance(given, Mapping):
            for key, item in given.items():
                words += [option, f"{word_of(key)}={word_of(item)}"]
        else:
            for item in given if is_list(given) else [given]:
                words += [option, word_of(item)]
    return words
