"""Read a Parquet file or a polars frame, a batch of rows at a time."""

import io
import json
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import polars as pl

from actcli.data import Document, Reading
from actcli.errors import Error
from actcli.inputs.frames import frame_document

_PLAIN = {pl.Float32(), pl.Float64(), pl.Int8(), pl.Int16(), pl.Int32(), pl.Int64()}


def read_parquet(file: IO[bytes], name: str, reading: Reading) -> Document:
    # polars moves the descriptor's position, which the file's buffer must not notice.
    raw = io.FileIO(file.fileno(), closefd=False)
    position = raw.tell()
    try:
        raw.seek(0)
        metadata = pl.read_parquet_metadata(raw).get("pandas", "{}")
        raw.seek(0)
        table, index_levels = _with_pandas_index(pl.scan_parquet(raw), metadata)
        if not table.collect_schema():
            raise Error(f"{name}: it has no columns.", "Save at least one.")
        return frame_document(PolarsFrame(table, reading.bits, index_levels), name, reading)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise Error(f"{name}: the Parquet file is truncated or damaged.", "Save or copy it again.") from None
    finally:
        raw.seek(position)


def _with_pandas_index(table: pl.LazyFrame, metadata: str) -> tuple[pl.LazyFrame, int]:
    """With the index that pandas recorded as its first columns, and how many those are.

    pandas stores an index after the data, or only its start and step if it is a range.
    """
    names, index = table.collect_schema().names(), dict[str, pl.Expr]()
    try:
        for level in json.loads(metadata)["index_columns"]:
            if level in names:
                index[level] = pl.nth(names.index(level))
            elif (name := _name_of_range(level)) not in (None, *names):
                index[str(name)] = pl.int_range(pl.len()) * int(level["step"]) + int(level["start"])
    except (ValueError, LookupError, TypeError, RecursionError):  # another program wrote the file
        return table, 0
    data = [pl.nth(i) for i, name in enumerate(names) if name not in index]
    columns = [values.alias(name) for name, values in index.items()]
    return table.select(*columns, *data) if index else table, len(index)


def _name_of_range(level: dict) -> str | None:
    """None if it only numbers the rows."""
    if level["name"] is not None:
        return str(level["name"])
    return None if (level["start"], level["step"]) == (0, 1) else "__index_level_0__"


def _is_number(dtype: pl.DataType) -> bool:
    return dtype.is_numeric() or dtype == pl.Boolean


def _is_usable(dtype: pl.DataType) -> bool:
    return _is_number(dtype) or dtype in (pl.String, pl.Categorical, pl.Enum, pl.Null, pl.Date, pl.Datetime)


class PolarsFrame:
    """A `Frame` on a polars DataFrame or LazyFrame."""

    def __init__(self, table: Any, bits: str | None, index_levels: int = 0) -> None:
        schema = table.collect_schema()
        self.unusable = {
            key: str(dtype.base_type()) for key, dtype in schema.items() if not _is_usable(dtype)
        }
        usable = [i for i, key in enumerate(schema) if key not in self.unusable]
        self._table = table.select(pl.nth(usable)) if self.unusable else table
        self._types = self._table.collect_schema().dtypes()
        self._has_patterns = bits is not None
        self.index_levels = sum(i < index_levels for i in usable)
        self.names = self._table.collect_schema().names()
        for i in range(self.index_levels):
            if self.names[i].startswith("__index_level_"):  # it had no name, and has none in a CSV
                self.names[i] = ""

    def _is_patterns(self, column: int) -> bool:
        return self._has_patterns and self._types[column].is_unsigned_integer()

    def matrix(self) -> np.ndarray | None:
        is_plain = isinstance(self._table, pl.DataFrame) and set(self._types) <= _PLAIN
        return self._table.to_numpy() if is_plain else None

    def batches(self, rows: int) -> Iterator[pl.DataFrame]:
        if isinstance(self._table, pl.DataFrame):
            return self._table.iter_slices(rows)
        return self._table.collect_batches(chunk_size=rows)

    def numbers(self, batch: pl.DataFrame) -> np.ndarray:
        values = np.full(batch.shape, np.nan)
        for i, column in enumerate(batch):
            if _is_number(column.dtype) and not self._is_patterns(i):
                values[:, i] = column.cast(pl.Float64).to_numpy()
        return values

    def cell_texts(self, batch: pl.DataFrame, column: int, rows: np.ndarray) -> list[str]:
        cells = batch.to_series(column).gather(rows)
        if self._is_patterns(column):
            return ["" if cell is None else hex(cell) for cell in cells]
        exact = cells.cast(pl.Float64) if cells.dtype.is_float() else cells
        return exact.cast(pl.String).fill_null("").to_list()

    def first_row(self) -> list[str]:
        first = self._table.head(1).cast(pl.String).fill_null("").lazy().collect()
        return list(first.row(0)) if len(first) else [""] * len(self.names)

    def column_texts(self, column: int) -> list[str]:
        texts = self._table.lazy().select(pl.nth(column).cast(pl.String).fill_null(""))
        return texts.collect().to_series().to_list()
