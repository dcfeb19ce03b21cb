"""Recording a PyTorch module's inner values, for `compare --reference`."""

import importlib
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._errors import Error
from ._tensors import add_to_npz
from ._words import FilePath


def record(module: Any, path: FilePath, /, *args: Any, **kwargs: Any) -> Path:
    """Call a `torch.nn.Module`, and write its inputs and what each submodule gives into a `.npz` file.

    Positional tensors feed the export's inputs in their order, and keywords those of their names. The module runs in
    evaluation mode with no gradients, and is left as it was. Returns the path, for `Model.compare(reference=...)`.
    """
    target = Path(path)
    if target.suffix.lower() != ".npz":
        raise Error(f"Cannot write {target}: a recording goes into a .npz file.")
    if not hasattr(module, "named_modules"):
        raise Error(f"A {type(module).__name__} is no torch.nn.Module, and so cannot be recorded.")
    torch = importlib.import_module("torch")
    # A call that fails leaves an earlier recording as it was.
    with TemporaryDirectory(dir=target.parent) as folder:
        pending = Path(folder, target.name)
        with zipfile.ZipFile(pending, "w") as archive, ExitStack() as restore, torch.no_grad():
            recorder = _Recorder(archive, torch.is_tensor)
            recorder.add_inputs(args, kwargs)
            for name, submodule in module.named_modules():
                restore.callback(setattr, submodule, "training", submodule.training)
                restore.callback(submodule.register_forward_hook(partial(recorder.add_output, name or "output")).remove)
            module.eval()
            module(*args, **kwargs)
        pending.replace(target)
    return target


class _Recorder:
    """Writes each tensor at once, since a later op may change it in place."""

    def __init__(self, archive: zipfile.ZipFile, is_tensor: Any) -> None:
        self._archive = archive
        self._is_tensor = is_tensor
        self._uses: Counter[str] = Counter()

    def add_inputs(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        for index, tensor in enumerate(self._tensors_in(args)):
            add_to_npz(self._archive, f"input:{index}", tensor)
        for name, given in kwargs.items():
            self._add(name, given)

    def add_output(self, name: str, module: Any, inputs: Any, output: Any) -> None:
        self._add(name, output)

    def _add(self, name: str, given: Any) -> None:
        earlier_uses = self._uses[name]
        self._uses[name] += 1
        stem = f"{name}#{earlier_uses}" if earlier_uses else name
        for index, tensor in enumerate(self._tensors_in(given)):
            add_to_npz(self._archive, f"{stem}:{index}" if index else stem, tensor)

    def _tensors_in(self, given: Any) -> Iterator[Any]:
        if self._is_tensor(given):
            yield given
        elif isinstance(given, Mapping):
            yield from self._tensors_in(list(given.values()))
        elif isinstance(given, list | tuple):
            for item in given:
                yield from self._tensors_in(item)
