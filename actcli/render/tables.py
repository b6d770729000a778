"""Write a table, a block at a time."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby, islice
from typing import IO, TYPE_CHECKING, Any, TypeVar

import numpy as np

from actcli.data import GAP, X_KIND, is_gap
from actcli.parallel import in_order, thread_count
from actcli.render.selection import block_length
from actcli.render.text import encodable, printable, short, to_json
from actcli.results.tables import Block, Table
from actcli.spreadsheets import are_plain, guarded

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")
_WORTH_THREADS = 50_000  # rows
_CELLS_IN_MEMORY = 1 << 24
_WORTH_POLARS = 400_000  # with fewer cells, importing it takes longer than it saves


def mapped(table: Table, encode: Callable[[Block], T]) -> Iterator[T]:
    """Compute and encode the blocks, on several threads if there are many rows, and yield them in order."""
    return in_order(lambda block: encode(block()), table.blocks, table.rows > _WORTH_THREADS)


def _gaps(column: Any) -> np.ndarray | None:
    """None if there are none."""
    if isinstance(column, np.ndarray) and column.dtype == float:
        return gaps if np.count_nonzero(gaps := is_gap(column)) else None
    return None


def computed(table: Table) -> tuple[dict[str, np.ndarray], Table]:
    """Its whole columns, and the same table with blocks that are views of them.

    In the columns, text is held as objects, and a missing number is a gap.
    """
    blocks = list(mapped(table, list))
    lengths, columns = list(map(block_length, blocks)), {}
    for place, name in enumerate(table.columns):
        whole = columns[name] = _joined([_array(block[place], rows) for block, rows in zip(blocks, lengths)])
        for block, view in zip(blocks, np.split(whole, np.cumsum(lengths[:-1], dtype=int))):
            if isinstance(block[place], np.ndarray):  # which may be the caller's own, and change later
                block[place] = view if block[place].dtype == whole.dtype else block[place].copy()
    return columns, table._replace(blocks=[block.copy for block in blocks])


def _array(column: Any, rows: int) -> np.ndarray:
    if isinstance(column, np.ndarray):
        return column
    return np.fromiter(column, object) if isinstance(column, list) else np.full(rows, column, object)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    column = np.concatenate(parts)
    if column.dtype != object or not set(map(type, column)) <= {bool, int, float, type(None)}:
        return column
    return np.array([GAP if cell is None else cell for cell in column])


def text_rows(
    block: Block, cell: Callable[[Any], T], number: Callable[[float], T]
) -> Iterator[tuple[T, ...]]:
    """The block's rows. `number` writes the floats of an array, and `cell` all else; a gap is None."""

    def texts(column: Any) -> Any:
        if (gaps := _gaps(column)) is not None:
            return [
                cell(None) if gap else number(value) for value, gap in zip(column.tolist(), gaps.tolist())
            ]
        if isinstance(column, np.ndarray):
            return map(number if column.dtype.kind == "f" else cell, column.tolist())
        return map(cell, column) if isinstance(column, list) else [cell(column)] * block_length(block)

    return zip(*map(texts, block))


def _is_large(table: Table) -> bool:
    return table.rows * len(table.columns) > _WORTH_POLARS and table.rows > 50 * len(table.blocks)


def _frame(table: Table, block: Block, text: Callable[[str], str] = encodable) -> "pl.DataFrame":
    """`text` makes each text safe for where it is going."""
    import polars as pl

    rows = block_length(block)
    return pl.DataFrame([_series(name, column, rows, text) for name, column in zip(table.columns, block)])


def _series(name: str, column: Any, rows: int, text: Callable[[str], str]) -> "pl.Series":
    import polars as pl

    if (gaps := _gaps(column)) is not None:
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


def _write_directly(frames: Iterator["pl.DataFrame"], header: bytes, out: IO[bytes], options: Any) -> None:
    """This spares a copy of the text. polars gets enough blocks at once to keep every core busy."""
    import polars as pl

    while batch := list(islice(frames, thread_count() + 1)):
        out.write(header)
        out.flush()
        header = b""
        for _, alike in groupby(batch, lambda frame: frame.dtypes):
            pl.concat(alike).write_csv(out, include_header=False, **options)


def _has_nonfinite(block: Block) -> bool:
    return any(isinstance(c, np.ndarray) and c.dtype.kind == "f" and not np.isfinite(c).all() for c in block)


def _separated_cell(separator: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return repr(float(value))
    text = guarded(value) if isinstance(value, str) else to_json(value)
    return '"' + text.replace('"', '""') + '"' if re.search(f'[{separator}"\n]|^#', text) else text


def write_separated(table: Table, out: IO[bytes], separator: str = ",") -> None:
    """Not by csv.writer, which cannot quote just the text that might be taken for a comment."""

    cell = partial(_separated_cell, separator)

    def plainly(block: Block) -> list[bytes]:
        lines = ((separator.join(row) or '""') + "\n" for row in text_rows(block, cell, repr))
        return ["".join(lines).encode()]

    def framed(block: Block) -> "pl.DataFrame":
        import polars as pl

        frame = _frame(table, block, guarded)
        if _has_nonfinite(block):  # polars would write NaN
            frame = frame.with_columns(pl.col(pl.Float64).cast(pl.String).str.to_lowercase())
        return frame

    def quickly(block: Block) -> list[bytes]:
        return _csv_pieces(framed(block), **options)

    options = {"separator": separator, "null_value": '""' if len(table.columns) == 1 else ""}
    header = separator.join(map(cell, table.columns)).encode() + b"\n"
    if _is_large(table) and out.seekable():  # at a full pipe, polars would be deaf to signals
        _write_directly(mapped(table, framed), header, out, options)
        return
    for pieces in mapped(table, quickly if _is_large(table) else plainly):
        out.writelines([header, *pieces])  # only now, so that an error in the first block leaves no output
        header = b""


def write_json(table: Table, out: IO[bytes]) -> None:
    keys = [to_json(name) + ": " for name in table.columns]

    def plainly(block: Block) -> list[bytes]:
        rows = (
            "{" + ", ".join(map(str.__add__, keys, row)) + "}" for row in text_rows(block, to_json, to_json)
        )
        return [",\n".join(rows).encode()]

    def quickly(block: Block) -> list[bytes]:
        """As CSV whose every other column holds a key."""
        import polars as pl

        def values(column: Any) -> Any:
            if column.dtype != pl.Float64 or column.is_finite().all():
                return pl.lit(column)
            text = pl.lit(column).cast(pl.String)
            return pl.when(column.is_finite()).then(text).otherwise('"' + text.str.to_lowercase() + '"')

        parts = []
        for i, (key, column) in enumerate(zip(keys, _frame(table, block, to_json))):
            parts += [pl.lit((", " if i else "{") + key.rstrip()), values(column)]
        frame = pl.select(part.alias(str(i)) for i, part in enumerate([*parts, pl.lit("},")]))
        *pieces, last = _csv_pieces(frame, separator=" ", quote_style="never", null_value="null")
        return [*pieces, last.removesuffix(b",\n")]

    if not table.rows:
        out.write(b"[]\n")
        return
    lead = b"[\n"
    for records in mapped(table, quickly if _is_large(table) else plainly):
        out.writelines([lead, *records])
        lead = b",\n"
    out.write(b"\n]\n")


def is_text(column: Any) -> bool:
    return isinstance(column[0] if isinstance(column, list) and column else column, str)


def cell_text(value: Any, digits: int = 12) -> str:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, float):
        return short(value, digits)
    return "" if value is None else to_json(value)


def _aligned_rows(block: Block, digits: int) -> list[tuple[str, ...]]:
    number = short if digits == 12 else partial(short, digits=digits)  # only for speed
    return list(text_rows(block, partial(cell_text, digits=digits), number))


def column_widths(table: Table) -> list[int]:
    """As `write_aligned` gives them to numbers that are rounded already."""
    rows = [row for compute in table.blocks for row in _aligned_rows(compute(), 12)]
    return [max(map(len, column)) for column in zip(map(printable, table.columns), *rows)]


def write_aligned(table: Table, out: IO[bytes], digits: int = 12) -> None:
    """For reading: numbers have the 12 digits that are promised. Columns widen if a later block needs it."""

    def texts(block: Block) -> tuple[list[str], list[tuple[str, ...]]]:
        return ["<" if is_text(column) else ">" for column in block], _aligned_rows(block, digits)

    waiting, widths = [tuple(map(printable, table.columns))], [0] * len(table.columns)
    for count, (sides, rows) in enumerate(mapped(table, texts), 1):
        waiting += rows
        if len(waiting) > 10_000 or count == len(table.blocks):
            widths = [max(width, *map(len, column)) for width, column in zip(widths, zip(*waiting))]
            line = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths))
            out.write("".join(line.format(*row).rstrip() + "\n" for row in waiting).encode())
            waiting = []


def write_parquet(table: Table, out: IO[bytes]) -> None:
    """A column's type may only show in a later block, so all wait: in temporary files if they are many."""
    import tempfile

    import polars as pl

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


def write_npy(table: Table, out: IO[bytes], outputs: int, shape: tuple[int, ...]) -> None:
    """The last `outputs` columns in the input's shape, along a new last axis if there are several."""
    header = {"descr": "<f8", "fortran_order": False, "shape": (*shape, outputs) if outputs > 1 else shape}
    np.lib.format.write_array_header_1_0(out, header)
    end = len(table.columns) - (table.columns[-1] == X_KIND)
    for values in mapped(table, lambda block: np.stack(block[end - outputs : end], axis=1, dtype="<f8")):
        out.write(values.data)
