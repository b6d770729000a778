"""Write the table of `eval` as a Plotly `data:` block."""

import json
import re
import tempfile
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter
from typing import IO, Any

import numpy as np

from actcli.data import X_KIND, is_gap
from actcli.render.tables import mapped
from actcli.render.text import encodable, printable
from actcli.results.tables import Block, Table

_IN_MEMORY = 1 << 24  # bytes
_BARE_EXPONENT = re.compile(r"e(?<![.\d]\de)")
Places = dict[str, list[tuple[int, int]]]  # by column: the start and the length of each block in the spool


def _quoted(text: str) -> str:
    return printable(json.dumps(encodable(text), ensure_ascii=False))  # its escapes are YAML's too


def _items(column: Any, width: int) -> str:
    """Spelt so that any YAML reader takes them for the same numbers or texts. In rows, given a `width`."""
    if isinstance(column, list):
        return ", ".join(map(_quoted, column[:: width or 1]))
    gaps = is_gap(column)
    items = np.where(gaps, np.array(None), column) if gaps.any() else column
    text = str((items.reshape(-1, width) if width else items).tolist())[1:-1] + ","
    text = text.replace("None", "null").replace("nan", ".nan").replace("inf", ".inf")
    return _BARE_EXPONENT.sub(".0e", text.replace(".0,", ",").replace(".0]", "]"))[:-1]


def write_data_block(table: Table, out: IO[bytes], names: list[str]) -> None:
    """A trace per column of outputs. `names` are those of the input's traces."""
    listed = [name for name in table.columns if name not in ("trace", "row", "unit", X_KIND)]

    def encoded(block: Block) -> tuple[tuple[str, bool], dict[str, bytes]]:
        cells = dict(zip(table.columns, block))
        width = 0 if cells.get("unit") is None else int(cells["unit"].max()) + 1
        texts = {key: _items(cells[key], width).encode() for key in listed if cells[key] is not None}
        return (cells.get("trace", names[0]), isinstance(cells["x"], list)), texts

    header = b"data:\n"  # written late, so that an error in the first trace leaves no output
    for (name, is_bar), blocks in groupby(mapped(table, encoded), itemgetter(0)):
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:  # blocks come by rows, and go by columns
            places = _spooled(map(itemgetter(1), blocks), spool)
            out.write(header)
            header = b""
            for column in _output_columns(places):
                out.write(f"  - name: {_quoted(_label(name, column, len(names)))}\n".encode())
                _write_trace(column, is_bar, places, spool, out)


def _spooled(blocks: Iterable[dict[str, bytes]], spool: IO[bytes]) -> Places:
    places: Places = {}
    for texts in blocks:
        for column, text in texts.items():
            places.setdefault(column, []).append((spool.tell(), spool.write(text)))
    return places


def _output_columns(places: Places) -> list[str]:
    """Inputs alone still make a trace, whose column has no name."""
    return [column for column in places if column not in ("label", "x")] or [""]


def _label(trace: str, column: str, traces: int) -> str:
    if column in ("", "y"):
        return trace
    return column if traces == 1 else f"{trace}: {column}"


def _write_trace(column: str, is_bar: bool, places: Places, spool: IO[bytes], out: IO[bytes]) -> None:
    for key, source in (("x", "x"), ("y", column), ("text", "label")):
        if source in places:
            _copy_list(key, places[source], spool, out)
    if is_bar:
        out.write(b"    type: bar\n")


def _copy_list(key: str, places: list[tuple[int, int]], spool: IO[bytes], out: IO[bytes]) -> None:
    for i, (start, length) in enumerate(places):
        spool.seek(start)
        out.write(b", " if i else f"    {key}: [".encode())
        out.write(spool.read(length))
    out.write(b"]\n")
