"""Decide what each column of a table is: numbers, text, an id or index, or nothing."""

import math
import re
from collections.abc import Sequence
from typing import Literal

import numpy as np

from actcli.data import Reading
from actcli.errors import Error, excerpt, suggestion
from actcli.inputs import listings
from actcli.inputs.numbers import nearest_float
from actcli.inputs.tally import Tally
from actcli.spreadsheets import is_printed_value
from actcli.wording import option

Role = Literal["numbers", "text", "id", "nothing"]
LOGIT_NAMES = ("logit", "logits")
LABEL_NAMES = ("token", "tokens", "label", "labels")
# Also the names that pandas, polars, dask and R give to an index that they turn into a column
_ID_NAME = re.compile(
    r"(.*[_ ])?ids?|idx|index|#|unnamed: [\d.]+|__\w*index\w*__|level_\d|row_nr|rowid|row\.?names?|\.\.\.1"
)
_MOST_INDEX_LEVELS = 4


def find_x(names: Sequence[str], wanted: str | None, file: str) -> int | None:
    """The place of the column that is `wanted`, by name or number; by default, of the one named x."""
    if wanted and names.count(wanted) == 1:
        return names.index(wanted)
    key = wanted or "x"
    places = [i for i, name in enumerate(names) if name.lower() == key.lower()]
    if len(places) > 1:
        raise Error(
            f"{file}: several columns are named {excerpt(key)}.", f"Pick one with {option('x_column')}."
        )
    if places:
        return places[0]
    return _numbered_column(names, wanted, file) if wanted else None


def _numbered_column(names: Sequence[str], wanted: str, file: str) -> int:
    if wanted.isdecimal() and int(wanted[:9]) < len(names):
        return int(wanted)
    hint = suggestion(wanted, names) or f"It has {excerpt(', '.join(names))}."
    raise Error(f"{file}: there is no column {excerpt(wanted)} for {option('x_column')}.", hint)


class Roles:
    """The role of each column, and the place of `x`, which is None if the table has no input column."""

    def __init__(self, tally: Tally, reading: Reading) -> None:
        self._tally, self._reading, self._names = tally, reading, tally.source.names
        self.x = self._input_column()
        self.is_listing = listings.is_listing(self._names) and self._names[self.x or 0] == "x"
        self._index = range(max(tally.source.index_levels, _index_levels(self._names)))
        self.roles = [self._role(i) for i in range(len(self._names))]
        if "numbers" not in self.roles:  # there is nothing else that they could be the ids of
            self.roles = ["numbers" if role == "id" else role for role in self.roles]
        self.counters = self._row_counters()
        for i in self.counters:
            self.roles[i] = "id"

    def having(self, role: Role) -> list[int]:
        return [i for i, own in enumerate(self.roles) if own == role]

    def named_index(self) -> list[int]:
        """The column that a CSV would show as data, though it is the table's index, if there is one."""
        levels = [*self._index, *self.counters]
        named = [i for i in levels if self._names[i] and not _ID_NAME.fullmatch(self._names[i].lower())]
        return [i for i in named if self.roles[i] == "id"][:1]

    def _input_column(self) -> int | None:
        x = find_x(self._names, self._reading.x_column, self._tally.source.file)
        if x is not None and (self._reading.x_column or not self._is_row_names_of_r(x)):
            return x
        return next((i for i, name in enumerate(self._names) if name.lower() in LOGIT_NAMES), None)

    def _is_row_names_of_r(self, column: int) -> bool:
        """R's read.csv calls a column of row numbers X, and write.csv then saves it as data."""
        others = self._names[column + 1 :]
        if self._names[column] != "X" or not others or self._tally.count_from(column) != 1:
            return False
        if all(re.fullmatch(r"[VX]\d+", name) for name in others):  # R's names for a matrix's columns
            return True
        if self._names[0] == "" and "y" not in map(str.lower, others):
            raise Error(
                f"{self._tally.source.file}: column 'X' may be the input, or row numbers from R's read.csv.",
                f"Give {option('x_column', 'X')}, or remove that column.",
            )
        return False

    def _role(self, i: int) -> Role:
        if self.is_listing and self._names[i] in listings.TEXT_NAMES:
            return "text"
        if i == self.x:
            return self._role_of_x(i)
        if self._is_asked_for(i) or self._is_result(i):
            return "numbers"
        if self._names[i].lower() in LABEL_NAMES:
            return "text"
        return self._role_by_content(i)

    def _role_of_x(self, i: int) -> Role:
        if self.is_listing and listings.may_mix_x(self._names):
            return "text"
        return "text" if self._tally.is_mostly_words(i) and not self._is_printed(i) else "numbers"

    def _role_by_content(self, i: int) -> Role:
        tally, name = self._tally, self._names[i].lower()
        is_id = i in self._index or _ID_NAME.fullmatch(name)
        if tally.is_text(i):
            return "numbers" if self._is_printed(i) and not is_id else "text"
        if not (name or tally.numbers[i] or tally.words[i]):
            return "nothing"
        return "id" if is_id or (name == "x" and self.x is None) else "numbers"

    def _is_printed(self, i: int) -> bool:
        """Whether its words are numbers such as tensor(0.5). As numbers they are then refused."""
        return is_printed_value(self._tally.first_word(i))

    def _is_asked_for(self, i: int) -> bool:
        is_y = self._names[i].lower() == "y" and (self._tally.numbers[i] or self._reading.needs_y)
        return bool(is_y) or self._names[i] in self._reading.picked

    def _is_result(self, i: int) -> bool:
        """In the table of `eval`, a function may be named id or token."""
        if not self.is_listing or self._tally.words[i]:
            return False
        first = self._tally.source.first_row[i]
        return nearest_float(first) is not None and not _is_whole(first)

    def _row_counters(self) -> list[int]:
        """The first columns of numbers, if they only number the rows, as the levels of an index do."""
        numbers, first_row = self.having("numbers"), self._tally.source.first_row
        if self.x is not None or self._tally.rows < 3:  # beside an x, each column is a trace of its own
            return []
        for count, column in enumerate(numbers[:-1][:_MOST_INDEX_LEVELS], 1):
            if self._is_asked_for(column) or not _is_whole(first_row[column]):
                break
            rows = self._tally.opening(numbers)
            restarts = "text" in self.roles[:column]  # under each name of an outer level
            is_index = _steps_evenly(rows[:, :count]) or _enumerates(rows[:, :count], restarts)
            if is_index and _is_no_accident(rows[:, count:]):
                return numbers[:count]
        return []


def _is_whole(cell: str) -> bool:
    return cell.strip(" -").isdecimal()


def _index_levels(names: Sequence[str]) -> int:
    """How many columns have no name, at the start, or stand before those that pandas numbers 0, 1, ..."""
    for i in range(1, _MOST_INDEX_LEVELS + 1):
        if (
            len(names) > i + 1
            and names[i] == "0"
            and list(names[i:]) == list(map(str, range(len(names) - i)))
        ):
            return i
    return next((i for i, name in enumerate(names) if name), 1)


def _steps_evenly(levels: np.ndarray) -> bool:
    """Whether it is one column such as 100, 200, 300."""
    if levels.shape[1] > 1 or not np.isfinite(levels).all():
        return False
    steps = np.diff(levels[:, 0])
    return bool(levels[0, 0] >= 0 and steps[0] >= 1 and (steps == steps[0]).all())


def _enumerates(levels: np.ndarray, restarts: bool) -> bool:
    """Whether the rows count as an odometer does, with each column starting from 0 or 1."""
    if not np.isin(levels[0], (0, 1)).all():
        return False
    counts = levels - levels[0]
    if not ((counts >= 0) & (counts < len(counts))).all():
        return False
    sizes = [int(size) + 1 for size in counts.max(axis=0)]
    places = np.arange(len(counts)) % min(math.prod(sizes), len(counts))
    if sizes[-1] < 2 or (places[-1] < len(counts) - 1 and not restarts) or math.prod(sizes) > 2 * len(counts):
        return False
    return np.array_equal(counts.T, np.unravel_index(places, sizes))


def _is_no_accident(data: np.ndarray) -> bool:
    """A column of a small matrix of integers may count the rows by chance."""
    return len(data) >= 10 or bool((np.abs(data - np.trunc(np.nan_to_num(data))) > 0).any())
