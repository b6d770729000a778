"""Decide a text table's separator, its names and where its rows start."""

import re
from itertools import islice
from typing import NamedTuple

from actcli.data import Reading
from actcli.errors import Error, excerpt
from actcli.inputs.cells import Kind
from actcli.inputs.columns import no_numbers
from actcli.inputs.delimited.marks import refuse_split_numbers
from actcli.inputs.delimited.rows import BLANKS, Dialect, Row, is_comment
from actcli.inputs.delimited.sample import Sample, Sign
from actcli.inputs.listings import is_own_output
from actcli.inputs.roles import LABEL_NAMES
from actcli.inputs.sources import hardware_file_error
from actcli.wording import option

# As in tensor([0.1, 0.2], dtype= or [[1. 2.]
_PRINTED_ARRAY = re.compile(rb"\s*(\w+\()?\[[\[\s]*[-+]?\.?\d[-+\d\s.,einfa]*\][\]),\s]*(\[|$|\w+=)")
_MISTYPED_NUMBER = re.compile(r"(?=.*\d)[-+\d.]*+[^-+\d.]?[-+\d.]*+")  # as in O.5
_BINARY_WORDS = re.compile(rb"(?=(?s:.*)^0)(?:[01]{4,}+\s*+){4,}+", re.MULTILINE)  # as in 0011
_OPENING_CELLS = 2000
_HEADER, _NO_HEADER = option("header", True), option("header", False)


class Head(NamedTuple):
    """What the opening lines show of a table."""

    dialect: Dialect
    names: list[str]
    lines: int  # above the first row
    first_row: list[str]
    labels: set[int]  # the columns that open with words, or are named for labels
    numbers: list[str]  # the opening cells of the other columns
    notes: list[str]
    is_own_output: bool  # it is just as `eval` writes a table


def read_head(opening: bytes, file: str, reading: Reading) -> Head:
    """`opening` holds the table's first lines, whole."""
    sample, lines = _best_sample(opening, file, reading), opening.splitlines()
    dialect = sample.dialect
    start = _first_row(sample) if sample.header is None else sample.header
    names = _commented_names(sample.rows[:start], lines, sample) if sample.header is None else None
    is_header, assumed = (False, []) if names else _is_header(sample, start, file)
    notes = [*_title_note(sample.rows[:start], lines, file), *assumed]
    if is_header:
        line, row = sample.rows[start]
        names, start = sample.aligned(row), start + 1
        dialect = dialect._replace(is_padded=_is_padded(lines[line - 1], dialect))
        if _is_row_of_dashes(sample, start):
            notes.append(f"{_place(sample, start, file)} was left out, as a rule or a row of units.")
            start += 1
    if reading.header is not False and not all(names or [""]):
        _check_split_numbers(sample, start, lines, names, file)
    return _head(sample, start, names or _numbered_names(sample), dialect, notes)


def _is_row_of_dashes(sample: Sample, start: int) -> bool:
    """Below the header, it underlines the names or says that the columns have no units."""
    cells = sample.rows[start][1] if start + 1 < len(sample.rows) else []
    return len(cells) > 1 and all(re.fullmatch(r":?-+:?|\[-\]|\(-\)", cell) for cell in cells if cell)


def _numbered_names(sample: Sample) -> list[str]:
    names = list(map(str, range(sample.width)))
    return [*names[:-1], ""] if sample.ends_empty else names


def _head(sample: Sample, start: int, names: list[str], dialect: Dialect, notes: list[str]) -> Head:
    """Of a table whose rows begin with the sample's row `start`."""
    below = [row for _, row in sample.rows[start:] if len(row) == len(names) and not row[0].startswith("# ")]
    labels = _label_columns(names, below, sample)
    cells = (cell for row in below for i, cell in enumerate(row) if i not in labels)
    numbers = list(islice(cells, _OPENING_CELLS))
    return Head(
        dialect=dialect,
        names=names,
        lines=sample.lines_above(start),
        first_row=next(iter(below), [""] * len(names)),
        labels=labels,
        numbers=numbers,
        notes=notes,
        is_own_output=_is_plain_file(sample, start) and is_own_output(names, numbers),
    )


def _is_plain_file(sample: Sample, start: int) -> bool:
    """With its header on the first line, and the separators and line ends that `eval` writes."""
    is_first = start == 1 and sample.rows[0][0] == 1
    return is_first and sample.dialect.separator in ",\t" and b"\r" not in sample.opening


def _check_split_numbers(
    sample: Sample, start: int, lines: list[bytes], names: list[str] | None, file: str
) -> None:
    """For a table whose header does not name every column, and so does not show how many there are."""
    written = [(line, lines[line - 1].decode().strip()) for line, _ in sample.rows[start:]]
    separator = sample.dialect.separator
    if names is None or separator == " ":
        refuse_split_numbers(written, separator, names is not None, file)


def _best_sample(opening: bytes, file: str, reading: Reading) -> Sample:
    if _PRINTED_ARRAY.match(opening):
        raise Error(
            f"{file}: this is an array as Python prints it, which drops digits and rows.",
            "Save it with numpy.save or numpy.savetxt.",
        )
    if _BINARY_WORDS.fullmatch(opening):
        raise hardware_file_error(file)
    has_cr_ends = b"\r" in opening.partition(b"\n")[0]
    dialects = [
        Dialect(separator, has_quotes, separator == " ", has_cr_ends)
        for separator in "\t;|, "
        for has_quotes in (True, False)
        if separator.encode() in opening + b"\t,"
        and (has_quotes or (separator in BLANKS and b'"' in opening))
    ]
    sample = max((Sample(opening, dialect, reading) for dialect in dialects), key=lambda one: one.score)
    if not sample.has_table:
        raise no_numbers(file)
    return sample


def _title_note(above: list[Row], lines: list[bytes], file: str) -> list[str]:
    titles = [line for line, row in above if not re.match("#|sep=.?$", row[0])]
    if not titles:
        return []
    which = f"line {titles[0]} to line {titles[-1]}" if len(titles) > 1 else f"line {titles[0]}"
    return [f"{file}: left out {which}, above the table: {excerpt(lines[titles[0] - 1].decode(), 40)}."]


def _is_padded(header: bytes, dialect: Dialect) -> bool:
    unquoted, separator = re.sub(rb'".*?"', b"", header), dialect.separator.encode()
    return dialect.is_padded or separator + b" " in unquoted or b" " + separator in unquoted


def _label_columns(names: list[str], rows: list[list[str]], sample: Sample) -> set[int]:
    named = {i for i, name in enumerate(names) if name.lower() in LABEL_NAMES or name == "trace"}
    columns = (list(map(sample.kind, column)) for column in zip(*rows))
    return named | {i for i, kinds in enumerate(columns) if kinds.count(Kind.WORD) > kinds.count(Kind.NUMBER)}


def _is_header(sample: Sample, start: int, file: str) -> tuple[bool, list[str]]:
    """Whether the row at `start` holds names, and the notes on that."""
    if sample.reading.header is not None:
        return sample.reading.header, []
    if sample.header is None:
        return _is_numbered_header(sample, start, file)
    if sample.width == 1 and sample.sign == Sign.WORDS:
        _check_lone_name(sample, start, file)
    first = sample.rows[start][1]
    may_be_data = first[0].lower() in LABEL_NAMES and {*map(sample.kind, first[1:])} == {Kind.NUMBER}
    return True, [_taken_as_names(sample, start, file)] if may_be_data else []


def _place(sample: Sample, start: int, file: str) -> str:
    line, row = sample.rows[start]
    return f"{file}, line {line}: {excerpt(sample.dialect.separator.join(row), 20)}"


def _taken_as_names(sample: Sample, start: int, file: str) -> str:
    return f"{_place(sample, start, file)} was taken as the columns' names. If it is data, give {_NO_HEADER}."


def _first_row(sample: Sample) -> int:
    """Where there is no header, the first that is neither a comment nor a title."""
    return next((i for i, (_, row) in enumerate(sample.rows) if not _is_comment_or_title(row, sample)), 0)


def _is_comment_or_title(row: list[str], sample: Sample) -> bool:
    is_full, has_labels = len(row) == sample.width, 0 not in sample.numeric
    if row[0].startswith("#") and sample.kind(row[0]) == Kind.WORD:
        is_data = is_full and has_labels and sample.has(Kind.NUMBER, row)
        return not is_data and is_comment(row[:1], 0, False)
    is_padded_title = sample.width > 1 and not (has_labels or any(row[1:]))
    return sample.has(Kind.WORD, row) and (is_padded_title or not is_full) and not _is_long_row(row, sample)


def _is_long_row(row: list[str], sample: Sample) -> bool:
    """Whether it is data with a word too many, which is then refused."""
    ends = (row, row[-sample.width :]) if len(row) > sample.width else ()
    return any(all(sample.kind(cells[i]) == Kind.NUMBER for i in sample.numeric) for cells in ends)


def _commented_names(above: list[Row], lines: list[bytes], sample: Sample) -> list[str] | None:
    """numpy.savetxt puts its header in a comment."""
    comments = [lines[line - 1].decode().lstrip("# ").strip() for line, row in above if row[0][:1] == "#"]
    for comment in reversed(comments) if sample.reading.header is not False else ():
        for names in (comment.split(sample.dialect.separator), re.split(r"[,;\s]+", comment)):
            names = [name.strip().strip('"') for name in names]
            is_whole = len(names) == sample.width - sample.ends_empty == len(set(names))
            if is_whole and set(map(sample.kind, names)) == {Kind.WORD}:
                return sample.aligned(names)
    return None


def _numbered_from(row: list[str], sample: Sample) -> int | None:
    """Where a row starts to count 0, 1, 2, ..., if only the names of an index, or blanks, come before."""
    start = row.index("0") if "0" in row else len(row)
    if start == len(row) or row[start:] != list(map(str, range(len(row) - start))):
        return None
    if any(row[:start]) and (len(row) - start < 2 or sample.has(Kind.NUMBER, row[:start])):
        return None
    return start


def _is_numbered_header(sample: Sample, start: int, file: str) -> tuple[bool, list[str]]:
    """pandas numbers the columns that have no name, and writes a point in every float. With the notes."""
    (line, first), *others = sample.rows[start:]
    if not others or _numbered_from(first, sample) is None:
        _refuse_words(first, line, sample, file)
        return False, []
    if not first[0]:
        return True, []
    if len(first) > 2:
        return True, [_taken_as_names(sample, start, file)]
    place = _place(sample, start, file)
    if all(re.search(r"[.enif]|^$", cell) for _, row in others for cell in row):
        raise Error(
            f"{place} may be pandas' column numbers or data.", f"Say which with {_HEADER} or {_NO_HEADER}."
        )
    return False, [f"{place} was taken as data. If it holds names, give {_HEADER}."] if first[1:] else []


def _refuse_words(row: list[str], line: int, sample: Sample, file: str) -> None:
    for i, cell in enumerate(row):
        if i in sample.numeric and sample.kind(cell) == Kind.WORD:
            raise _name_or_typo(file, line, cell)


def _name_or_typo(file: str, line: int, cell: str) -> Error:
    return Error(
        f"{file}, line {line}: {excerpt(cell)} is not a number.",
        f"Correct it, or give {_HEADER} if that line holds names.",
    )


def _check_lone_name(sample: Sample, header: int, file: str) -> None:
    """One word above one column may also be a mistyped value, or a title above two columns."""
    (line, (name, *_)), *others = sample.rows[header:]
    if _MISTYPED_NUMBER.fullmatch(name) and not name.isidentifier():
        raise _name_or_typo(file, line, name)
    if all(re.fullmatch(r"-?\d+,\d+", row[0]) for _, row in others):
        raise Error(
            f"{file}, line {others[0][0]}: {excerpt(others[0][1][0])} may be one number or two.",
            f"Give {_HEADER} for one, or {_NO_HEADER} for two.",
        )
