"""Arrays that are read a block at a time. No file stays open between two blocks."""

import contextlib
import io
import math
import mmap
import os
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import IO, Any

import numpy as np

from actcli.data import Rows
from actcli.errors import Error
from actcli.inputs.strides import Bands, is_transposed, rows_of

Contents = Callable[[], Any]  # gives a file's bytes, as a buffer
_IN_MEMORY = 1 << 24  # bytes
MOST_AXES = 32  # as in numpy 1
_HUGE = 1 << 59  # values of 16 bytes, past which an offset overflows
_OWNERS: dict[str, int] = {}  # the process that made each temporary file, so that a fork of it removes none


def _mapped(file: IO[bytes]) -> mmap.mmap:
    """Made anew for each block: the pages of a lasting map would count as the process's memory."""
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def contents_of(path: str, file: IO[bytes]) -> Contents:
    """Opens the path again at each call, unless `file` came from a pipe or was unpacked. That is copied."""
    try:
        version, real_path = _version(os.fstat(file.fileno())), os.path.realpath(path)
        is_at_path = isinstance(file, io.BufferedReader) and version == _version(os.stat(real_path))
    except OSError:
        is_at_path = False
    if not is_at_path:
        copy = Scratch()
        file.seek(0)
        copy.append(file)
        file.seek(0)
        return copy

    def contents() -> mmap.mmap:
        with contextlib.suppress(FileNotFoundError), open(real_path, "rb") as again:
            if _version(os.fstat(again.fileno())) == version:
                return _mapped(again)
        raise Error(f"{path}: the file changed before all its values were read.", "Read it again.")

    return contents


class Scratch:
    """Bytes kept in memory while they are few, then in a temporary file that lasts as long as this does."""

    def __init__(self) -> None:
        self.size, self._held, self._path = 0, io.BytesIO(), ""

    def append(self, stream: IO[bytes]) -> None:
        while piece := stream.read(1 << 22):
            self.write(piece)

    def write(self, piece: bytes | memoryview) -> None:
        self.size += self._held.write(piece)
        if self.size > _IN_MEMORY:
            try:
                self._spill()
            except OSError as error:
                raise Error(
                    f"a temporary file cannot be written: {error.strerror}.",
                    "Set TMPDIR to a folder with more free space.",
                ) from None

    def _spill(self) -> None:
        if not self._path:
            import tempfile

            descriptor, self._path = tempfile.mkstemp(prefix="actcli-")
            os.close(descriptor)
            _OWNERS[self._path] = os.getpid()
            weakref.finalize(self, _remove, self._path)
        with open(self._path, "ab") as file:
            file.write(self._held.getvalue())
        self._held = io.BytesIO()

    def __call__(self) -> Any:
        if not self._path:
            return self._held.getvalue()
        with open(self._path, "rb") as file:
            return _mapped(file)


def _remove(path: str) -> None:
    if _OWNERS.pop(path, None) == os.getpid():
        with contextlib.suppress(OSError):
            os.remove(path)


def remove_temporary_files() -> None:
    """For a process that is about to end without Python's own cleaning up."""
    for path in list(_OWNERS):
        _remove(path)


def _as_float64(block: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.array(block, np.float64, order="C")


@dataclass(frozen=True)
class StoredArray:
    """An array of any shape, type and strides, as rows along its last axis."""

    whole: Callable[[], np.ndarray]  # a view, which costs nothing until it is read
    dtype: np.dtype  # of `whole`
    stored_shape: tuple[int, ...]
    decode: Callable[[np.ndarray], np.ndarray] = _as_float64
    is_mapped: bool = False  # `whole` maps a file anew at each call

    @staticmethod
    def of(array: np.ndarray) -> "StoredArray":
        return StoredArray(lambda: array, array.dtype, array.shape)

    @staticmethod
    def at(
        contents: Contents,
        span: tuple[int, int],
        dtype: np.dtype,
        shape: tuple[int, ...],
        steps: tuple[int, ...] | None = None,
    ) -> "StoredArray":
        """`steps` are the strides, in values. Raises ValueError unless it lies within the `span` of bytes."""
        if len(shape) > MOST_AXES:
            raise ValueError("no shape")
        if steps is None:
            steps = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        numbers = (*span, *shape, *steps)
        if not all(type(number) is int and 0 <= number < _HUGE for number in numbers):
            raise ValueError("no shape")
        last = sum((size - 1) * step for size, step in zip(shape, steps, strict=True))
        if 0 not in shape and span[0] + (last + 1) * dtype.itemsize > span[1]:
            raise ValueError("out of bounds")
        strides = [step * dtype.itemsize for step in steps]
        return StoredArray(
            lambda: np.ndarray(shape, dtype, contents(), span[0], strides), dtype, shape, is_mapped=True
        )

    @property
    def shape(self) -> tuple[int, ...]:
        *leading, last = self.stored_shape or (1,)
        return (math.prod(leading), last) if leading else (last,)

    @property
    def is_plain(self) -> bool:
        """`as_stored` gives the values themselves, and not bit patterns that are still to be decoded."""
        return self.decode is _as_float64

    def as_stored(self, rows: slice) -> np.ndarray:
        """In the array's own type, and perhaps a view."""
        start, stop, _ = rows.indices(self.shape[0])
        if self._bands:
            return self._bands.rows(start, stop)
        return rows_of(np.atleast_1d(self.whole()), start, stop)

    @cached_property
    def _bands(self) -> Bands | None:
        is_large = math.prod(self.stored_shape) * self.dtype.itemsize > _IN_MEMORY
        return Bands(self.whole) if self.is_mapped and is_large and is_transposed(self.whole()) else None

    def __getitem__(self, rows: slice) -> np.ndarray:
        return np.ascontiguousarray(self.decode(self.as_stored(rows)))


def take_rows(table: Any, rows: range) -> Rows:
    """Of a matrix, in memory or stored."""
    if isinstance(table, np.ndarray):
        return table[rows.start : rows.stop]
    shape = (len(rows), table.shape[1])
    return replace(table, whole=lambda: table.whole()[rows.start : rows.stop], stored_shape=shape)


def take_columns(table: Any, columns: int | list[int]) -> Rows:
    """Of a matrix, in memory or stored: one column as a vector, or a list of them as a matrix."""
    if isinstance(table, np.ndarray):
        return np.ascontiguousarray(table[:, columns])
    if isinstance(columns, list) and columns == list(range(columns[0], columns[-1] + 1)):
        part, shape = slice(columns[0], columns[-1] + 1), (table.shape[0], len(columns))
        return replace(table, whole=lambda: table.whole()[:, part], stored_shape=shape)
    return _Columns(table, columns)


@dataclass(frozen=True)
class _Columns:
    table: StoredArray
    columns: int | list[int]

    @property
    def shape(self) -> tuple[int, ...]:
        return (self.table.shape[0], *np.shape(self.columns))

    def __getitem__(self, rows: slice) -> np.ndarray:
        return _as_float64(self.table.as_stored(rows)[:, self.columns])


class Spool:
    """Gathers blocks of rows: in memory while they are few, then in a temporary file."""

    def __init__(self, width: int) -> None:
        self.width, self.rows, self._scratch = width, 0, Scratch()

    def add(self, block: np.ndarray) -> None:
        self.rows += len(block)
        self._scratch.write(np.ascontiguousarray(block, np.float64).ravel().data)

    def finish(self) -> Rows:
        size = self._scratch.size
        table = StoredArray.at(self._scratch, (0, size), np.dtype(np.float64), (self.rows, self.width))
        return table if size > _IN_MEMORY else table.whole().copy()
