"""Data that a Python caller already holds: arrays, tensors, data frames, and mappings from names to them."""

import contextlib
import sys
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from actcli import caps
from actcli.data import GAP, Document, Reading
from actcli.errors import Error, excerpt

if TYPE_CHECKING:
    from actcli.inputs.tensors.entries import Entry

_MEND = "Give real numbers, in a dense array or in rows of equal length."
_REFUSALS = (ValueError, TypeError, RuntimeError)  # of numpy and torch, as for ragged or sparse data


def as_array(data: Any) -> np.ndarray:
    """Real numbers in their own type, copied only if need be."""
    array = _converted(data)
    if array is None or not np.can_cast(array.dtype, np.longdouble):
        raise Error("the data is not an array of real numbers.", _MEND)
    return array


def _converted(data: Any) -> np.ndarray | None:
    try:
        if _is_tensor(data):
            data = _plain(data).float() if _is_narrow_float(data) else _plain(data)
        elif hasattr(data, "filled"):  # a masked array
            data = data.astype(np.float64, casting="same_kind").filled(GAP)
        return np.asarray(data)
    except _REFUSALS:
        return None


def _is_tensor(data: Any) -> bool:
    return hasattr(data, "detach")


def _plain(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    return tensor.resolve_neg() if hasattr(tensor, "resolve_neg") else tensor


def _is_narrow_float(tensor: Any) -> bool:
    return tensor.is_floating_point() and tensor.element_size() < 4


def _named(data: Any, path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """Nested keys and places are joined by dots, as for a saved file."""
    if len(path) > caps.NESTING:
        raise Error(
            f"the data is nested more than {caps.NESTING} deep.", "Give a mapping from names to arrays."
        )
    holds_tensors = isinstance(data, list | tuple) and data and _is_tensor(data[0]) and data[0].ndim
    if isinstance(data, Mapping) or holds_tensors:
        for key, value in data.items() if isinstance(data, Mapping) else enumerate(data):
            yield from _named(value, (*path, str(key)))
    else:
        yield ".".join(path), data


def _entry(data: Any) -> "Entry":
    from actcli.inputs.stored import StoredArray
    from actcli.inputs.tensors.entries import Unusable, typed, unsigned_type

    if _is_tensor(data) and _is_narrow_float(data) and (torch := sys.modules.get("torch")):
        # torch hands numpy no bfloat16 or 8-bit float, so they cross as integers, without a copy.
        name = str(data.dtype).removeprefix("torch.")
        with contextlib.suppress(*_REFUSALS):
            integers = np.asarray(_plain(data).view(getattr(torch, f"int{8 * data.element_size()}")))
            return typed(StoredArray.of(integers.view(unsigned_type(name, "="))), name)
    array = _converted(data)
    if array is not None and np.can_cast(array.dtype, np.longdouble):
        return StoredArray.of(array)
    if array is not None and array.dtype.kind == "U" and array.ndim == 1:
        return array.tolist()
    return Unusable("something other than an array of real numbers", _MEND)


def _library(data: Any) -> str:
    """The data frame library whose class this is, or derives from; otherwise empty."""
    libraries = (parent.__module__.partition(".")[0] for parent in type(data).__mro__)
    return next((name for name in libraries if name in ("pandas", "polars", "pyarrow")), "")


def _read_frame(data: Any, name: str, reading: Reading) -> Document:
    from actcli.inputs.frames import PandasFrame, frame_document

    if _library(data) == "pandas":
        return frame_document(PandasFrame(data, reading.bits), name, reading)
    import polars as pl

    from actcli.inputs.parquet import PolarsFrame

    table = pl.from_arrow(data) if _library(data) == "pyarrow" else data
    return frame_document(PolarsFrame(table, reading.bits), name, reading)


def _read_named_frame(key: str, data: Any, reading: Reading) -> Document:
    """Its traces are named after its key in a mapping."""
    document = _read_frame(data, f"the data {excerpt(key)}" if key else "the data", reading)
    names = (".".join(filter(None, (key, trace.name))) for trace in document.traces)
    return document._replace(
        traces=[trace._replace(name=name) for trace, name in zip(document.traces, names)]
    )


def _is_frame(data: Any) -> bool:
    return bool(_library(data)) and hasattr(type(data), "columns")


def read_memory(data: Any, reading: Reading) -> Document:
    """Read data frames as tables, and arrays as a file of them. Either may be in a nested mapping."""
    from actcli.inputs.arrays import array_document
    from actcli.inputs.merging import merged
    from actcli.inputs.tensors.entries import named_apart

    named = list(_named(data, ()))
    x_key = (reading.x_column or "x").lower()
    if named and all(_is_frame(value) and key.lower() != x_key for key, value in named):
        return merged([_read_named_frame(key, frame, reading) for key, frame in named])
    return array_document(named_apart((key, _entry(value)) for key, value in named), "the data", reading)
