"""Find the columns of a table that identify its rows, and are no data.

Values alone never show this, since real inputs may count 0, 1, 2 as well. The name must say so.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from actcli.errors import Error
from actcli.inputs.tally import Tally
from actcli.wording import option

# Also the names that pandas, polars, dask and R give to an index that they turn into a column
_ID_NAME = re.compile(
    r"(.*[_ ])?ids?|idx|index|#|unnamed: [\d.]+|__\w*index\w*__|row_nr|rowid|row\.?names?|\.\.\.1"
)
# These name an index only over whole numbers: `step` may also be a function.
_COUNTER_NAME = re.compile(
    r"(.*[_ ])?(row|line|sample|example|record|item|case|obs|observation|trial|run|seed|step|iter|iteration"
    r"|epoch|batch|layer|head|unit|neuron|channel|seq|pos|position|rank|idx|index|no|nr|num|number)\.?"
    r"|level_\d|x\.\d"
)
_MOST_LEVELS = 4


def is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(name.lower()))


def index_levels(names: Sequence[str]) -> int:
    """How many columns have no name, at the start, or stand before those that pandas numbers 0, 1, ..."""
    for i in range(1, min(_MOST_LEVELS + 1, len(names) - 1)):
        if names[i] == "0" and list(names[i:]) == list(map(str, range(len(names) - i))):
            return i
    return next((i for i, name in enumerate(names) if name), 1)


def counters(tally: Tally, columns: list[int], needed: set[int], is_matrix: bool) -> list[int]:
    """The columns named like `step` that hold integers in front of the data, or count a matrix's rows.

    Args:
        columns: those that hold numbers.
        needed: those that are data, whatever their names.
    """
    names = tally.source.names
    named = [i for i in columns if i not in needed and _COUNTER_NAME.fullmatch(names[i].lower())]
    leading = list(takewhile(lambda i: i in named and _holds_integers(tally, i), columns[:-1]))
    if leading or not is_matrix or min(len(columns), tally.rows) < 3:
        return leading
    return [i for i in named if tally.count_from(i) is not None][:1]


def refuse_unnamed_counter(tally: Tally, columns: list[int]) -> None:
    """Integers that count the rows of a matrix of floats are an index or the input, and hardly a unit."""
    first = columns[0]
    if len(columns) < 3 or tally.rows < 4 or not tally.opens_with_integer(first):
        return
    if tally.count_from(first) is not None and _has_fractions(tally.opening(columns[1:])):
        name = tally.source.names[first] or first
        raise Error(
            f"{tally.source.file}: {tally.title(first)} counts the rows, so it may be the input or an index.",
            f"Give {option('x_column', name)}, or name it 'index'. If it is a unit, write it as floats.",
        )


def is_row_names_of_r(tally: Tally, column: int) -> bool:
    """R's read.csv calls a column of row numbers X, and write.csv then saves it as data."""
    names = tally.source.names
    others = names[column + 1 :]
    if names[column] != "X" or not others or tally.count_from(column) is None:
        return False
    if others[0] in ("V1", "X0", "X1") and all(re.fullmatch(r"[VX]\d+", name) for name in others):
        return True  # R's names for a matrix's columns
    has_row_names = names[0] == "" and tally.count_from(0) == 1
    if has_row_names and "y" not in map(str.lower, others):
        raise Error(
            f"{tally.source.file}: column 'X' may be the input, or row numbers from R's read.csv.",
            f"Give {option('x_column', 'X')}, or remove that column.",
        )
    return False


def _holds_integers(tally: Tally, column: int) -> bool:
    return tally.opens_with_integer(column) and not _has_fractions(tally.opening([column]))


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.abs(np.modf(values)[0]) > 0).any())
