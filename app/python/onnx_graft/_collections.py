"""The lists and dicts in which a model hands out its parts."""

from difflib import get_close_matches
from typing import Any, NoReturn, TypeVar

from ._errors import NotFound

Item = TypeVar("Item")


class Ports(list[Item]):
    """The inputs or outputs of a node or a graph. Changing this copy would not change the model, so it refuses."""

    def _refuse(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError(
            "Inputs and outputs are changed by edits, such as connect, disconnect, add_output and remove_output. "
            "For a list of your own, call list() on this one."
        )

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse


class ByPath(dict[str, Item]):
    """Blocks or graphs."""

    def __missing__(self, path: str) -> NoReturn:
        nearest = " or ".join(f'"{each}"' for each in get_close_matches(str(path), self))
        raise NotFound(f'Nothing has the path "{path}".' + (f" Did you mean {nearest}?" if nearest else ""))
