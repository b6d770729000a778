"""Arrays that stay on disk and are read a block at a time."""

import atexit
import math
import mmap
from typing import IO, Any

import numpy as np

from actcli.data import Rows

_IN_MEMORY = 1 << 24  # bytes


class StoredArray:
    """Every dimension but the last counts as samples."""

    def __init__(
        self, file: IO[bytes], offset: int, dtype: Any, shape: tuple[int, ...], fortran: bool = False
    ) -> None:
        self.file, self.offset, self.dtype, self.stored_shape, self.fortran = (
            file,
            offset,
            dtype,
            shape,
            fortran,
        )
        self.shape = (math.prod(shape[:-1]), shape[-1]) if len(shape) > 1 else (math.prod(shape),)
        self.columns: Any = ...

    def __getitem__(self, rows: slice) -> np.ndarray:
        # Mapped anew each time: pages of a lasting map would count as the process's memory.
        buffer = mmap.mmap(self.file.fileno(), 0, access=mmap.ACCESS_READ)
        shape = self.stored_shape or (1,)
        whole: Any = np.ndarray(shape, self.dtype, buffer, self.offset, order="F" if self.fortran else "C")
        if len(shape) > 2 and self.fortran:
            block = whole[np.unravel_index(np.arange(*rows.indices(self.shape[0])), shape[:-1])]
        else:
            block = (whole.reshape(-1, shape[-1]) if len(shape) > 2 else whole)[rows]
        with np.errstate(all="ignore"):
            return np.array(block[:, self.columns], np.float64, order="C")


def take_columns(table: Any, columns: int | list[int]) -> Rows:
    if isinstance(table, np.ndarray):
        return np.ascontiguousarray(table[:, columns])
    view = StoredArray(table.file, table.offset, table.dtype, table.stored_shape)
    view.columns = columns
    view.shape = table.shape[:1] if isinstance(columns, int) else (table.shape[0], len(columns))
    return view


class Spool:
    """Gathers blocks of rows: in memory while they are few, then in a temporary file."""

    def __init__(self, width: int) -> None:
        self.width, self.rows = width, 0
        self.blocks: list[np.ndarray] = []
        self.file: IO[bytes] | None = None

    def add(self, block: np.ndarray) -> None:
        self.blocks.append(block)
        self.rows += len(block)
        if self.rows * self.width * 8 > _IN_MEMORY:
            self.file = self.file or scratch_file()
            while self.blocks:
                self.file.write(np.ascontiguousarray(self.blocks.pop(0)).data)

    def finish(self) -> Rows:
        if self.file is None:
            return np.concatenate([np.empty((0, self.width)), *self.blocks])
        self.file.flush()
        return StoredArray(self.file, 0, np.float64, (self.rows, self.width))


def kept_open(file: IO[bytes]) -> IO[bytes]:
    """Arrays read from their file until the command ends."""
    atexit.register(file.close)
    return file


def scratch_file() -> IO[bytes]:
    import tempfile

    return kept_open(tempfile.TemporaryFile())
