"""From named arrays, in a file or in memory, to traces."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import IO, TypeVar

import numpy as np

from actcli.data import Document, Reading, Trace, row_blocks
from actcli.errors import Error, excerpt
from actcli.inputs.bits import from_bits
from actcli.inputs.cells import bits_unused
from actcli.inputs.columns import left_out
from actcli.inputs.names import matching
from actcli.inputs.numbers import too_large
from actcli.inputs.roles import find_x
from actcli.inputs.stored import StoredArray
from actcli.inputs.tensors.entries import Entries, Entry, Unusable, size_of, typed
from actcli.inputs.tensors.formats import read_entries
from actcli.wording import option

T = TypeVar("T")


def read_tensors(path: str, file: IO[bytes], name: str, reading: Reading) -> Document | None:
    """None if the file is in no format of arrays. It must be able to seek, and may be closed afterwards."""
    found = read_entries(path, file, name)
    return found and array_document(found.entries, name, reading)._replace(paths=found.shards)


def read_weights(path: str, file: IO[bytes]) -> tuple[dict[str, StoredArray], list[str]] | None:
    """The usable arrays by name, and the other files that were read."""
    if (found := read_entries(path, file, path)) is None:
        return None
    usable = {key: _usable(entry, None) for key, entry in found.entries.items()}
    return _of_type(usable, StoredArray), found.shards


def array_document(entries: Entries, name: str, reading: Reading) -> Document:
    """Each array is a trace, or a y if one is named x. A note names whatever is no trace and no labels.

    Args:
        entries: what a file or a mapping holds, by name.
        name: the file's, for messages.
    """
    has_patterns = any(map(_is_patterns, _of_type(entries, StoredArray).values()))
    entries = {key: _usable(entry, reading.bits) for key, entry in entries.items()}
    arrays, unused = _of_type(entries, StoredArray), _of_type(entries, Unusable)
    _need_arrays(arrays, unused, name, reading)
    place = find_x(list(arrays), reading.x_column, name)
    x_key = None if place is None else list(arrays)[place]
    if x_key is not None:
        unused |= _no_curves(arrays, arrays[x_key].stored_shape)
    traces = _traces({key: array for key, array in arrays.items() if key not in unused}, x_key, name)
    traces, other_texts = _labelled(traces, entries)
    unused |= dict.fromkeys(other_texts, Unusable("text"))
    wanted = {x_key}.union(*(matching(pattern, list(entries)) for pattern in reading.picked or ["*"]))
    notes = _notes(arrays, unused, wanted, name)
    if reading.bits and not has_patterns:
        notes.append(bits_unused(name))
    return Document(traces, notes=notes)


def _of_type(entries: Entries, kind: type[T]) -> dict[str, T]:
    return {key: entry for key, entry in entries.items() if isinstance(entry, kind)}


def _need_arrays(
    arrays: dict[str, StoredArray], unused: dict[str, Unusable], name: str, reading: Reading
) -> None:
    """Refuse the file if nothing is usable, or if the x or a trace that was asked for is not."""
    for key, entry in unused.items():
        if not arrays or key in reading.picked or key == (reading.x_column or "x"):
            raise Error(f"{name}: {excerpt(key) if key else 'it'} holds {entry.what}.", entry.mend)
    if not arrays:
        raise Error(f"{name}: it holds no array of numbers.", "Save at least one.")


def _notes(
    arrays: dict[str, StoredArray], unused: dict[str, Unusable], wanted: Collection[str | None], name: str
) -> list[str]:
    """On the `wanted` entries that were left out or rounded."""
    return [
        *_left_out({key: entry for key, entry in unused.items() if key in wanted}, name),
        *(note for key in arrays if key in wanted for note in _rounding(arrays[key], key, name)),
    ]


def _labelled(traces: list[Trace], entries: Entries) -> tuple[list[Trace], list[str]]:
    """A trace's labels are the first list of text with an entry per row. Also names the lists left over."""
    texts = {key: entry for key, entry in entries.items() if isinstance(entry, list)}
    by_length = {len(text): key for key, text in reversed(texts.items())}
    keys = [by_length.get(trace.x.shape[0]) for trace in traces]
    labelled = [
        trace if key is None else trace._replace(labels=texts[key]) for trace, key in zip(traces, keys)
    ]
    return labelled, sorted(texts.keys() - set(keys))


def _no_curves(arrays: dict[str, StoredArray], x_shape: tuple[int, ...]) -> dict[str, Unusable]:
    """Those that lie beside an x, but are plainly something other than its y."""
    shapes = {key: array.stored_shape for key, array in arrays.items() if array.stored_shape != x_shape}
    return {
        key: Unusable("a target for each sample" if shape else "a lone number")
        for key, shape in shapes.items()
        if not shape or (len(x_shape) > 1 and shape[0] == x_shape[0])
    }


def _traces(arrays: dict[str, StoredArray], x_key: str | None, name: str) -> list[Trace]:
    if x_key is None or len(arrays) == 1:
        return [Trace(key, array, stored_shape=array.stored_shape) for key, array in arrays.items()]
    x = arrays[x_key]
    for key, y in arrays.items():
        if y.stored_shape != x.stored_shape:
            raise Error(
                f"{name}: {x_key} has shape {x.stored_shape} and {excerpt(key)} has shape {y.stored_shape}.",
                "Save arrays of one shape, or none named x.",
            )
    return [Trace(key, x, y, stored_shape=x.stored_shape) for key, y in arrays.items() if key != x_key]


def _is_patterns(array: StoredArray) -> bool:
    return (array.dtype.kind == "u" and array.is_plain) or array.dtype == np.dtype("V1")


def _usable(entry: Entry, bits: str | None) -> Entry:
    """With bit patterns read as the floats that they stand for."""
    if not isinstance(entry, StoredArray):
        return entry
    if 0 in entry.stored_shape:
        return Unusable("an empty array", "Save some values.")
    is_untyped = entry.dtype == np.dtype("V1")
    if bits and _is_patterns(entry):
        if size_of(bits) == entry.dtype.itemsize:
            return typed(entry, bits)
        if not is_untyped:
            if any(int(entry.as_stored(rows).max()) >> 8 * size_of(bits) for rows in row_blocks(entry)):
                return Unusable(f"integers too wide for {bits}", f"Check {option('bits')}.")
            return replace(entry, decode=partial(from_bits, name=bits))
    if is_untyped:
        return Unusable(
            "8-bit floats, whose format numpy does not record",
            f"Name it, as in {option('bits', 'float8_e4m3fn')}.",
        )
    return entry


def _left_out(unused: dict[str, Unusable], name: str) -> list[str]:
    by_cause: dict[str, list[str]] = {}
    for key, entry in unused.items():
        by_cause.setdefault(entry.what, []).append(excerpt(key))
    return [f"{name}: {left_out(keys, what)}" for what, keys in by_cause.items()]


def _rounding(array: StoredArray, key: str, name: str) -> Iterator[str]:
    """Values are worked on in float64. That must not make neighbours equal, and is said if it moves any."""
    if array.dtype.itemsize < 8 or array.dtype.name == "float64" or not array.is_plain:
        return
    place, is_rounded = f"{name}, array {excerpt(key)}" if key else name, False
    for rows in row_blocks(array):
        exact = array.as_stored(slice(max(rows.start - 1, 0), rows.stop)).ravel()
        with np.errstate(all="ignore"):
            floats = exact.astype(np.float64)
            is_rounded |= not np.array_equal(floats.astype(exact.dtype), exact, equal_nan=True)
        if (too_wide := exact[np.isinf(floats) & np.isfinite(exact)]).size:
            raise too_large(str(too_wide[0])).within(place)
        if (merged := np.flatnonzero((floats[1:] == floats[:-1]) & (exact[1:] != exact[:-1]))).size:
            raise Error(
                f"{place}: float64 cannot tell {exact[merged[0]]} from {exact[merged[0] + 1]}.",
                "Subtract a common offset, or convert the values to float64 yourself.",
            )
    if is_rounded:
        yield f"{place}: its {array.dtype.name} values were rounded to float64."
