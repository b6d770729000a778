"""What the readers of arrays have in common."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from actcli.errors import Error
from actcli.inputs.bits import float_type, from_bits
from actcli.inputs.stored import StoredArray


class Unusable(NamedTuple):
    """An entry of a file that is no array of real numbers."""

    what: str  # follows "it holds"
    mend: str = "Save a plain array of real numbers, such as float32."


Entry = StoredArray | list[str] | Unusable  # a list holds labels
Entries = dict[str, Entry]


def size_of(name: str) -> int:
    """The bytes in a value of the type of this name."""
    return 2 if name == "bfloat16" else 1 if name.startswith("float8") else np.dtype(name).itemsize


def unsigned_type(name: str, order: str = "<") -> np.dtype:
    """The unsigned integer that is as wide as the type of this name."""
    return np.dtype(f"{order}u{size_of(name)}")


def typed(patterns: StoredArray, name: str) -> StoredArray:
    """The values of that type whose bits these are."""
    if name == "bfloat16":  # by hand, since importing ml_dtypes takes as long as reading a large file
        return replace(patterns, decode=partial(from_bits, name=name))
    dtype = (
        float_type(name)
        if name.startswith("float8")
        else np.dtype(name).newbyteorder(patterns.dtype.byteorder)
    )
    return replace(patterns, whole=lambda: patterns.whole().view(dtype), dtype=dtype)


def named_apart(pairs: Iterable[tuple[str, Entry]]) -> Entries:
    """Nested keys can clash once they are joined, as 1 and "1" do. The later one gets its place added."""
    entries: Entries = {}
    for place, (key, entry) in enumerate(pairs):
        while key in entries:
            key = f"{key} ({place})"
        entries[key] = entry
    return entries


def damaged(name: str) -> Error:
    return Error(f"{name}: the file is truncated or damaged.", "Save or copy it again.")


def saved_twice(name: str) -> Error:
    return Error(
        f"{name}: it holds several files one after another, as from saving more than once to one handle.",
        "Save them in one call, as a list or a dict, or each to a file of its own.",
    )
