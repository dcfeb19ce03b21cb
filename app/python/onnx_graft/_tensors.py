"""NumPy arrays, sequences and maps as the protocol has them."""

import base64
import importlib
import math
import mmap
import tempfile
import weakref
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._process import Json

Array = NDArray[Any]

LARGEST_INLINE_TENSOR = 128 << 10
# Each mapping holds a file descriptor, of which a process often has only 1,024.
MOST_MAPPINGS = 256
BITS_OF_PACKED_TYPES = {"int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}
NUMPY_TYPES = {np.dtype(code).name for code in "?bBhHiIqQefdFD"}

_mappings: "weakref.WeakSet[mmap.mmap]" = weakref.WeakSet()


def as_array(data: Any) -> Array:
    """It also takes a PyTorch tensor that needs gradients or lies on a GPU."""
    if hasattr(data, "detach"):
        data = data.detach().cpu()
        # NumPy cannot take this type from PyTorch, and float32 holds each of its numbers.
        if str(data.dtype) == "torch.bfloat16":
            data = data.float()
    return np.asarray(data)


def numpy_type(name: str) -> np.dtype[Any]:
    if name in NUMPY_TYPES:
        return np.dtype(name)
    try:
        dtype: np.dtype[Any] = np.dtype(getattr(importlib.import_module("ml_dtypes"), name))
    except (ImportError, AttributeError):
        raise Error(f"NumPy has no type {name}. Install the package ml_dtypes, or a newer one.") from None
    return dtype


def decode(encoded: Json, folder: Path) -> Any:
    """An array, a list for a sequence, a dict for a map, or None for an empty optional."""
    if "empty" in encoded:
        return None
    if "sequence" in encoded:
        return [decode(item, folder) for item in encoded["sequence"]]
    if "map" in encoded:
        keys, values = (decode(item, folder).tolist() for item in encoded["map"])
        return dict(zip(keys, values, strict=True))
    if "strings" in encoded:
        texts = [base64.b64decode(text).decode(errors="surrogateescape") for text in encoded["strings"]]
        return np.array(texts, dtype=object).reshape(encoded["shape"])
    data = _take_file(folder / encoded["file"]) if "file" in encoded else bytearray(base64.b64decode(encoded["bytes"]))
    elements = np.frombuffer(data, np.uint8)
    if encoded["type"] in BITS_OF_PACKED_TYPES:
        elements = _unpacked(elements, encoded["bits"])[: math.prod(encoded["shape"])]
    return elements.view(numpy_type(encoded["type"])).reshape(encoded["shape"])


def _take_file(path: Path) -> mmap.mmap | bytearray:
    try:
        if len(_mappings) >= MOST_MAPPINGS:
            return bytearray(path.read_bytes())
        with path.open("rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        _mappings.add(mapping)
        return mapping
    finally:
        path.unlink(missing_ok=True)


def _unpacked(packed: Array, bits: int) -> Array:
    """One byte for each element. The first element of a byte is in its lowest bits."""
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    elements: Array = (packed[:, None] >> shifts) & np.uint8((1 << bits) - 1)
    return elements.reshape(-1)


def _packed(elements: Array, bits: int) -> Array:
    shifts = np.arange(0, 8, bits, dtype=np.uint8)
    padded = np.pad(elements & np.uint8((1 << bits) - 1), (0, -len(elements) % len(shifts)))
    packed: Array = np.bitwise_or.reduce(padded.reshape(-1, len(shifts)) << shifts, axis=1)
    return packed


class Encoder:
    """The files that it writes into `folder` go when `cleanup` is closed."""

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        self._folder = folder
        self._cleanup = cleanup

    def encode(self, name: str, data: Any, type_name: str | None = None) -> Json:
        """`type_name` is that of the input. It tells a sequence from a list of numbers."""
        if data is None:
            return {"empty": True}
        if isinstance(data, Mapping):
            return {"map": [self.encode(name, list(data.keys())), self.encode(name, list(data.values()))]}
        if type_name and "sequence<" in type_name:
            return {"sequence": [self.encode(name, item) for item in data]}
        try:
            array = as_array(data)
        except (TypeError, ValueError) as error:
            raise Error(f'What was given for "{name}" is no array: {error}') from None
        if array.dtype.kind in "OSUT":
            # As objects, strings keep any zeros at their ends.
            array = np.asarray(data, dtype=object)
            return {"type": "string", "shape": array.shape, "strings": [_string(name, item) for item in array.flat]}
        return {"type": array.dtype.name, "shape": array.shape, **self._bytes_of(array)}

    def _bytes_of(self, array: Array) -> Json:
        if array.dtype.byteorder == ">":
            array = array.astype(array.dtype.newbyteorder("<"))
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        if array.dtype.name in BITS_OF_PACKED_TYPES:
            data = _packed(data, BITS_OF_PACKED_TYPES[array.dtype.name])
        if data.size <= LARGEST_INLINE_TENSOR:
            return {"bytes": base64.b64encode(data.tobytes()).decode()}
        file = self._cleanup.enter_context(tempfile.NamedTemporaryFile(dir=self._folder))  # noqa: SIM115
        file.write(data.data)
        file.flush()
        return {"file": Path(file.name).name}


def _string(name: str, item: object) -> str:
    if isinstance(item, str):
        item = item.encode(errors="surrogateescape")
    if not isinstance(item, bytes):
        raise Error(f'What was given for "{name}" holds a {type(item).__name__}, which is no number and no string.')
    return base64.b64encode(item).decode()


def add_to_npz(archive: zipfile.ZipFile, name: str, data: Any) -> None:
    """Unlike `numpy.savez` this takes any name, and one array at a time."""
    array = as_array(data)
    if array.dtype.kind == "O":
        array = array.astype(str)
    elif array.dtype.kind not in "SU" and array.dtype.name not in NUMPY_TYPES:
        array = array.astype(np.float32)
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.save(member, array, allow_pickle=False)
