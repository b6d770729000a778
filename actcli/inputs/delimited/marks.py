"""Refuse a text table whose points, commas or spaces may be read in two likely ways."""

import re
from collections.abc import Collection, Iterable
from itertools import pairwise

from actcli.errors import Error, excerpt
from actcli.inputs.cells import is_grouped_by_points
from actcli.inputs.delimited.rows import Dialect, Row
from actcli.inputs.numbers import nearest_float
from actcli.wording import option

# Rows that would be one number, were the separator a decimal comma or a mark between thousands
_ONE_NUMBER = {",": r"-?\d+,\d+|-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", " ": r"-?[1-9]\d{0,2}( \d{3})+([.,]\d+)?"}
_NO_NUMBER_ALONE = r"^-0,|[, ]0\d"  # nobody writes -0, 05 or 000 as a value


def has_decimal_point(cell: str) -> bool:
    """Whether it is a number whose point cannot be one between thousands."""
    return "." in cell and nearest_float(cell) is not None and not is_grouped_by_points(cell.strip())


def refuse_grouping_points(rows: Iterable[Row], labels: Collection[int], dialect: Dialect, file: str) -> None:
    """1.000 may be a thousand, unless some cell shows that points are decimal.

    That is likely between semicolons. Elsewhere it is likely if a column mixes 500 with 1.000: a program that
    writes the zeros of 1.000 as decimals would have written 500.000.
    """
    doubtful: dict[int, tuple[int, str]] = {}  # the first such cell of each column, after its line
    with_integers: set[int] = set()
    for line, column, cell in _number_cells(rows, labels):
        if has_decimal_point(cell):
            return
        if cell.lstrip("-").isdecimal():
            with_integers.add(column)
        elif is_grouped_by_points(cell) and (dialect.separator == ";" or cell.endswith("0")):
            doubtful.setdefault(column, (line, cell))
    for column, (line, cell) in doubtful.items():
        if dialect.separator == ";" or column in with_integers:
            raise Error(
                f"{file}, line {line}: in {excerpt(cell)} the point may be decimal or may group thousands.",
                "Write no marks between thousands. If it is decimal, add a 0 to that number.",
            )


def _number_cells(rows: Iterable[Row], labels: Collection[int]) -> Iterable[tuple[int, int, str]]:
    for line, row in rows:
        yield from ((line, column, cell.strip()) for column, cell in enumerate(row) if column not in labels)


def refuse_split_numbers(lines: list[tuple[int, str]], separator: str, is_named: bool, file: str) -> None:
    """Rows such as -0,75 or 1 100 may be one number each.

    Args:
        lines: the opening rows as they are written, each after its number.
        is_named: whether a lone name stands above them, as it would over one column.
    """
    pattern = _ONE_NUMBER.get(separator)
    if not pattern or not all(re.fullmatch(rf"{pattern}|-?\d+", text) for _, text in lines):
        return
    split = {line: text for line, text in lines if separator in text}
    if split and (is_named or _seem_split(list(split.values()))):
        line, text = next(iter(split.items()))
        raise Error(
            f"{file}, line {line}: {excerpt(text)} may be one number or two.",
            "For one, write a decimal point and no grouping. "
            f"For two, name both columns, or give {option('header', False)}.",
        )


def _seem_split(texts: list[str]) -> bool:
    """They do if a part is no number alone, or as in 0,25 and 0,125: the first parts repeat or fall,
    and the second never end in 0.
    """
    if any(re.search(_NO_NUMBER_ALONE, text) for text in texts):
        return True
    if not all(re.fullmatch(r"-?\d+,\d*[1-9]", text) for text in texts):
        return False
    wholes, decimals = zip(*(text.split(",") for text in texts))
    is_rising = all(float(low) < float(high) for low, high in pairwise(wholes))
    return not is_rising and max(map(len, decimals)) > 1
