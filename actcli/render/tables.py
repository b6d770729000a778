"""Write a table, a block at a time."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, TypeVar

import numpy as np

from actcli.data import GAP, X_KIND, is_gap
from actcli.parallel import in_order
from actcli.render.selection import block_length
from actcli.render.text import printable, short, to_json
from actcli.results.tables import Block, Table
from actcli.spreadsheets import guarded

T = TypeVar("T")
Encoder = Callable[[Block], list[bytes]]  # a faster way to the text of a block's rows
_WORTH_THREADS = 50_000  # rows


def mapped(table: Table, encode: Callable[[Block], T]) -> Iterator[T]:
    """Compute and encode the blocks, on several threads if there are many rows, and yield them in order."""
    return in_order(lambda block: encode(block()), table.blocks, table.rows > _WORTH_THREADS)


def gaps_in(column: Any) -> np.ndarray | None:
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
        if (gaps := gaps_in(column)) is not None:
            return [
                cell(None) if gap else number(value) for value, gap in zip(column.tolist(), gaps.tolist())
            ]
        if isinstance(column, np.ndarray):
            return map(number if column.dtype.kind == "f" else cell, column.tolist())
        return map(cell, column) if isinstance(column, list) else [cell(column)] * block_length(block)

    return zip(*map(texts, block))


def _separated_cell(separator: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return repr(float(value))
    text = guarded(value) if isinstance(value, str) else to_json(value)
    return '"' + text.replace('"', '""') + '"' if re.search(f'[{separator}"\n]|^#', text) else text


def header_line(table: Table, separator: str) -> bytes:
    return separator.join(_separated_cell(separator, name) for name in table.columns).encode() + b"\n"


def write_separated(table: Table, out: IO[bytes], separator: str, encode: Encoder | None = None) -> None:
    """Not by csv.writer, which cannot quote just the text that might be taken for a comment."""
    cell = partial(_separated_cell, separator)

    def plainly(block: Block) -> list[bytes]:
        lines = ((separator.join(row) or '""') + "\n" for row in text_rows(block, cell, repr))
        return ["".join(lines).encode()]

    header = header_line(table, separator)
    for pieces in mapped(table, encode or plainly):
        out.writelines([header, *pieces])  # only now, so that an error in the first block leaves no output
        header = b""


def write_json(table: Table, out: IO[bytes], encode: Encoder | None = None) -> None:
    """A list of records, one to a line."""
    keys = [to_json(name) + ": " for name in table.columns]

    def plainly(block: Block) -> list[bytes]:
        rows = (
            "{" + ", ".join(map(str.__add__, keys, row)) + "}" for row in text_rows(block, to_json, to_json)
        )
        return [",\n".join(rows).encode()]

    if not table.rows:
        out.write(b"[]\n")
        return
    lead = b"[\n"
    for records in mapped(table, encode or plainly):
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


def write_npy(table: Table, out: IO[bytes], outputs: int, shape: tuple[int, ...]) -> None:
    """The last `outputs` columns in the input's shape, along a new last axis if there are several."""
    header = {"descr": "<f8", "fortran_order": False, "shape": (*shape, outputs) if outputs > 1 else shape}
    np.lib.format.write_array_header_1_0(out, header)
    end = len(table.columns) - (table.columns[-1] == X_KIND)
    for values in mapped(table, lambda block: np.stack(block[end - outputs : end], axis=1, dtype="<f8")):
        out.write(values.data)
