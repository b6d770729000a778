"""numpy's .npy. The header is read here because numpy cannot load the 8-bit floats that it saves."""

import ast
import math
from functools import lru_cache

import numpy as np

from actcli.inputs.stored import Contents, StoredArray
from actcli.inputs.tensors.entries import Entries, Entry, Unusable, typed, unsigned_type

MAGIC = b"\x93NUMPY"
_LONGEST_HEADER = 10_000  # as in numpy
_SAVED_AS = {"V2": "bfloat16", "f1": "float8_e5m2"}  # the other 8-bit floats all become V1
_literal = lru_cache(maxsize=16)(ast.literal_eval)  # the arrays of an .npz often have one header


def read_appended(contents: Contents) -> Entries:
    """numpy.save on an open file appends an array at each call. Several are named by their places."""
    arrays, start, size = [], 0, len(contents())
    while contents()[start : start + len(MAGIC)] == MAGIC:
        array, start = read_npy(contents, start, size)
        arrays.append(array)
    entries = {str(place): array for place, array in enumerate(arrays)} if arrays[1:] else {"": arrays[0]}
    return entries if start == size else entries | {"the end": Unusable("bytes that are no array")}


def read_npy(contents: Contents, start: int, stop: int) -> tuple[Entry, int]:
    """The first array in these bytes, and where it ends. Raises ValueError if they are damaged."""
    kind, shape, is_fortran, first = _header(contents, start, stop)
    if not isinstance(kind, str):
        return Unusable("records with named fields", "Save each field as an array of its own."), stop
    saved_as = _SAVED_AS.get(kind[1:])
    dtype = unsigned_type(saved_as) if saved_as else _dtype(kind)
    if dtype.hasobject:
        return Unusable("Python objects, which are never unpickled"), stop
    end = min(first + math.prod(shape) * dtype.itemsize, stop)
    if unusable := _unusable(dtype, shape):
        return unusable, end
    steps = tuple(math.prod(shape[:axis]) for axis in range(len(shape))) if is_fortran else None
    array = StoredArray.at(contents, (first, stop), dtype, shape, steps)
    if dtype.kind in "US" and shape[0]:
        return _texts(array.whole()), end
    return typed(array, saved_as) if saved_as else array, end


def _header(contents: Contents, start: int, stop: int) -> tuple[object, tuple[int, ...], bool, int]:
    """The array's type as numpy spells it, its shape, whether it is in Fortran order, and its start."""
    head = bytes(contents()[start : min(start + 12 + _LONGEST_HEADER, stop)])
    opens = 10 if head.startswith(MAGIC + b"\1") else 12
    closes = opens + int.from_bytes(head[8:opens], "little")
    if not head.startswith(MAGIC) or closes > len(head):
        raise ValueError("no header")
    try:
        header = _literal(head[opens:closes].decode(errors="replace"))
        kind, shape, is_fortran = header["descr"], tuple(header["shape"]), header["fortran_order"]
    except (SyntaxError, TypeError, KeyError, AttributeError, MemoryError, RecursionError):
        raise ValueError("bad header") from None
    if not all(type(size) is int and size >= 0 for size in shape):
        raise ValueError("no shape")
    return kind, shape, is_fortran, start + closes


def _dtype(kind: str) -> np.dtype:
    try:
        return np.dtype(kind)
    except (SyntaxError, TypeError):
        raise ValueError("no type") from None


def _unusable(dtype: np.dtype, shape: tuple[int, ...]) -> Unusable | None:
    if dtype.kind in "US":
        return None if dtype.itemsize and len(shape) == 1 else Unusable("text")
    is_real = dtype.kind in "biuf" or dtype == np.dtype("V1")
    return None if is_real else Unusable(f"values of type {dtype}")


def _texts(array: np.ndarray) -> list[str]:
    encoding = (
        "utf-8" if array.dtype.kind == "S" else "utf-32-be" if array.dtype.str[0] == ">" else "utf-32-le"
    )
    items = array.view(f"V{array.itemsize}").tolist()
    return [item.decode(encoding, errors="replace").rstrip("\0") for item in items]
