"""Read a piece of a large table with polars, if it is so plain that `rows.split` would read the same."""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import polars as pl

from actcli.inputs.cells import Cells, Kind, Notation, odd_places, with_odd_cells
from actcli.inputs.delimited.rows import Dialect, is_well_quoted

_WIDE = 64  # columns; beyond this, polars is quicker on all the cells as one column
_SURELY_A_WORD = r"^ *[\p{L}--[inIN]]"  # a gap, inf or nan starts with no other letter
_END = "\x1f"  # put after each cell
_NOT_PLAIN = b"\r\x1c\x1d\x1e\x1f"  # Python takes these for blanks, and two are marks here


def plain_numbers(content: bytes, separator: str, width: int) -> np.ndarray | None:
    """None unless every row is full, and every cell an ordinary number."""
    if width > _WIDE or b'"' in content or b"\r" in content or content[0] not in b"0123456789-+. ":
        return None  # polars would take some first bytes for the sign of a packed file
    schema = {str(i): pl.Float64 for i in range(width)}
    try:
        frame = pl.read_csv(content, has_header=False, separator=separator, schema=schema, quote_char=None)
    except pl.exceptions.PolarsError:
        return None
    values = frame.to_numpy(order="c").ravel()
    return values if values.size and max(values.max(), -values.min()) < 2.0**53 else None


def with_plain_ends(content: bytes, dialect: Dialect) -> bytes:
    """With LF for line ends, and one space for a run of blanks. Quoted text must stay as it is."""
    if b"\r" in content and not (dialect.has_quotes and b'"' in content):
        content = content.replace(b"\r\n", b"\n")
        content = content.replace(b"\r", b"\n") if dialect.has_cr_ends else content
    if b'"' not in content and b"\r" not in content and _is_spread(content, dialect):
        content = b"".join(b" ".join(line.split()) + b"\n" for line in content.splitlines())
    return content


def _is_spread(content: bytes, dialect: Dialect) -> bool:
    blanks = (b"  ", b"\t", b"\n ", b" \n")
    return dialect.separator == " " and (content[:1] == b" " or any(blank in content for blank in blanks))


def texts_of(
    content: bytes, dialect: Dialect, width: int, keeps: Callable[[list[str]], bool]
) -> pl.Series | None:
    """The cells, row after row. `keeps` judges each row that may be empty or a comment."""
    marked = _marked(content, dialect)
    if marked is None:
        return None
    cells = pl.read_csv(
        b"cells" + _END.encode() + marked[0],
        schema={"cells": pl.String},
        separator="\x1e",
        eol_char=_END,
        quote_char=None,
    ).to_series()
    ends = marked[1]
    if len(cells) != ends[-1] or (width == 1 and b'""' in content):
        return None
    cells = _unquoted(cells.fill_null(""), content, dialect)
    return _data_rows(cells, ends, width, keeps)


def _unquoted(cells: pl.Series, content: bytes, dialect: Dialect) -> pl.Series:
    if dialect.has_quotes and b'"' in content:
        cells = cells.str.strip_prefix('"').str.strip_suffix('"')
        cells = cells.str.replace_all('""', '"', literal=True) if b'""' in content else cells
    return cells.str.strip_chars() if dialect.is_padded else cells


def _data_rows(
    cells: pl.Series, ends: np.ndarray, width: int, keeps: Callable[[list[str]], bool]
) -> pl.Series | None:
    """Without empty rows and comments. None if a row that is left has the wrong length."""
    lengths = np.diff(ends, prepend=0)
    first = cells.gather(ends - lengths)
    is_doubtful = (first.str.starts_with("#") | (first.str.strip_chars() == "")).to_numpy() | (
        lengths != width
    )
    doubtful, kept = np.flatnonzero(is_doubtful), np.ones(len(ends), bool)
    texts, at = cells.filter(np.repeat(is_doubtful, lengths)).to_list(), 0
    for row, length in zip(doubtful.tolist(), lengths[doubtful].tolist()):
        cells_of_row, at = texts[at : at + length], at + length
        kept[row] = cells_of_row != [""] and keeps(cells_of_row)
    if (lengths[kept] != width).any():
        return None
    return cells if kept.all() else cells.filter(np.repeat(kept, lengths))


def _marked(content: bytes, dialect: Dialect) -> tuple[bytes, np.ndarray] | None:
    """With _END for each separator and line end, and the count of cells at the end of each row."""
    content.decode()  # which refuses what is not UTF-8
    content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    if any(code in content for code in _NOT_PLAIN) or _is_spread(content, dialect):
        return None
    codes = np.frombuffer(content, np.uint8).copy()
    is_mark = (codes == ord(dialect.separator)) | (codes == ord("\n"))
    if dialect.has_quotes and b'"' in content:
        places = np.flatnonzero(is_mark | (codes == ord('"')))
        is_quote = codes[places] == ord('"')
        is_inside = np.logical_xor.accumulate(is_quote)
        if not is_well_quoted(content, dialect) or (is_inside & (codes[places] == ord("\n"))).any():
            return None
        places = places[~(is_quote | is_inside)]
    else:
        places = np.flatnonzero(is_mark)
    ends = np.flatnonzero(codes[places] == ord("\n")) + 1
    codes[places] = ord(_END)
    return codes.tobytes(), ends


def cells_of(texts: pl.Series, notation: Notation) -> Cells:
    plain = texts.str.strip_chars(" ")
    if notation.comma == "decimal":
        plain = plain.set(plain.str.contains(r"\.|,(\D|$)"), None).str.replace(",", ".", literal=True)
    values = plain.cast(pl.Float64, strict=False).to_numpy()
    odd = odd_places(values)
    written = texts.gather(odd)
    is_word = written.str.contains(_SURELY_A_WORD)
    doubtful = ~is_word.to_numpy()
    others = with_odd_cells(values, odd[doubtful], written.filter(doubtful).to_list(), notation)
    kinds = np.full(len(odd), Kind.WORD.value)
    kinds[doubtful] = others.kinds
    return Cells(others.values, odd, kinds, cast(Sequence[str], written))
