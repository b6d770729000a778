"""Write Parquet, and large tables as text, with polars."""

import io
import re
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import IO, Any

import numpy as np
import polars as pl

from actcli.parallel import thread_count
from actcli.render import tables
from actcli.render.selection import block_length
from actcli.render.tables import gaps_in, mapped
from actcli.render.text import encodable, to_json
from actcli.results.tables import Block, Table
from actcli.spreadsheets import are_plain, guarded

_CELLS_IN_MEMORY = 1 << 24


def write_separated(table: Table, out: IO[bytes], separator: str) -> None:
    def framed(block: Block) -> pl.DataFrame:
        frame = _frame(table, block, guarded)
        if _has_nonfinite(block):  # polars would write NaN
            frame = frame.with_columns(pl.col(pl.Float64).cast(pl.String).str.to_lowercase())
        return frame

    options = {"separator": separator, "null_value": '""' if len(table.columns) == 1 else ""}
    if out.seekable():  # at a full pipe, polars would be deaf to signals
        _write_directly(mapped(table, framed), tables.header_line(table, separator), out, options)
    else:
        tables.write_separated(table, out, separator, lambda block: _csv_pieces(framed(block), **options))


def write_json(table: Table, out: IO[bytes]) -> None:
    tables.write_json(table, out, partial(_json_records, table))


def _json_records(table: Table, block: Block) -> list[bytes]:
    """As CSV whose every other column holds a key."""
    parts = []
    for place, (name, column) in enumerate(zip(table.columns, _frame(table, block, to_json))):
        parts += [pl.lit((", " if place else "{") + to_json(name) + ":"), _json_values(column)]
    frame = pl.select(part.alias(str(place)) for place, part in enumerate([*parts, pl.lit("},")]))
    *pieces, last = _csv_pieces(frame, separator=" ", quote_style="never", null_value="null")
    return [*pieces, last.removesuffix(b",\n")]


def _json_values(column: pl.Series) -> pl.Expr:
    if column.dtype != pl.Float64 or column.is_finite().all():
        return pl.lit(column)
    text = pl.lit(column).cast(pl.String)
    return pl.when(column.is_finite()).then(text).otherwise('"' + text.str.to_lowercase() + '"')


def write_parquet(table: Table, out: IO[bytes]) -> None:
    """A column's type may only show in a later block, so all wait: in temporary files if they are many."""
    with tempfile.TemporaryDirectory() as folder:
        parts, cells = list[pl.LazyFrame](), 0
        for frame in mapped(table, partial(_frame, table)):
            cells += frame.height * frame.width
            if cells > _CELLS_IN_MEMORY:
                frame.write_ipc(path := f"{folder}/{len(parts)}", compression="uncompressed")
            parts.append(pl.scan_ipc(path) if cells > _CELLS_IN_MEMORY else frame.lazy())
        whole = pl.concat(parts, how="vertical_relaxed")
        try:
            whole.sink_parquet(out, compression="lz4", statistics=False)
        except pl.exceptions.ComputeError as error:  # which is how polars reports a full disk
            if cause := re.search(r"IO error: (.*?)( \(os error|$)", str(error)):
                raise OSError(cause[1]) from None
            raise


def _frame(table: Table, block: Block, text: Callable[[str], str] = encodable) -> pl.DataFrame:
    """`text` makes each text safe for where it is going."""
    rows = block_length(block)
    return pl.DataFrame([_series(name, column, rows, text) for name, column in zip(table.columns, block)])


def _series(name: str, column: Any, rows: int, text: Callable[[str], str]) -> pl.Series:
    if (gaps := gaps_in(column)) is not None:
        return pl.Series(name, column).set(pl.Series(gaps), None)
    if isinstance(column, np.ndarray):
        return pl.Series(name, column)
    if not isinstance(column, list):
        return pl.Series(name, [column and text(column)]).new_from_index(0, rows)
    if text is not to_json and set(map(type, column)) == {str} and are_plain(column):
        return pl.Series(name, column)
    cells = [
        text(cell) if type(cell) is str else to_json(cell) if type(cell) in (list, tuple, dict) else cell
        for cell in column
    ]
    return pl.Series(name, cells, strict=False)


class _Pieces(io.RawIOBase):
    """Keeps what is written as it comes, where a BytesIO would copy it as it grows."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        if piece:
            self.pieces.append(bytes(piece))
        return len(piece)


def _csv_pieces(frame: Any, **options: str) -> list[bytes]:
    frame.write_csv(sink := _Pieces(), include_header=False, **options)
    return sink.pieces


def _write_directly(frames: Iterator[pl.DataFrame], header: bytes, out: IO[bytes], options: Any) -> None:
    """This spares a copy of the text. polars gets enough blocks at once to keep every core busy."""
    while batch := list(islice(frames, thread_count() + 1)):
        out.write(header)
        out.flush()
        header = b""
        for _, alike in groupby(batch, lambda frame: frame.dtypes):
            pl.concat(alike).write_csv(out, include_header=False, **options)


def _has_nonfinite(block: Block) -> bool:
    return any(isinstance(c, np.ndarray) and c.dtype.kind == "f" and not np.isfinite(c).all() for c in block)
