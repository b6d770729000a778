"""Decide what each column of a table is: numbers, text, an id or index, or nothing."""

import re
from collections.abc import Sequence
from itertools import takewhile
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
    r"(.*[_ ])?ids?|idx|index|#|unnamed: [\d.]+|__\w*index\w*__|row_nr|rowid|row\.?names?|\.\.\.1"
)
# These name an index only over whole numbers: `step` may also be a function.
_COUNTER_NAME = re.compile(
    r"(.*[_ ])?(row|line|sample|example|record|item|case|obs|observation|trial|run|seed|step|iter|iteration"
    r"|epoch|batch|layer|head|unit|neuron|channel|seq|pos|position|rank|idx|index|i|n|no|nr|num|number)\.?|level_\d|x\.\d"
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
        for i in self._counters():
            self.roles[i] = "id"

    def having(self, role: Role) -> list[int]:
        return [i for i, own in enumerate(self.roles) if own == role]

    def axes(self) -> list[int]:
        """The ids that may be the inputs of a curve: those with a name of their own, or floats."""
        first_row = self._tally.source.first_row
        return [
            i
            for i in self.having("id")
            if not self._tally.words[i] and not (self.is_named_as_id(i) and _is_whole(first_row[i]))
        ]

    def is_named_as_id(self, i: int) -> bool:
        return not self._names[i] or bool(_ID_NAME.fullmatch(self._names[i].lower()))

    def _input_column(self) -> int | None:
        x = find_x(self._names, self._reading.x_column, self._tally.source.file)
        if x is not None and (self._reading.x_column or not self._is_row_names_of_r(x)):
            return x
        return next((i for i, name in enumerate(self._names) if name.lower() in LOGIT_NAMES), None)

    def _is_row_names_of_r(self, column: int) -> bool:
        """R's read.csv calls a column of row numbers X, and write.csv then saves it as data."""
        others = self._names[column + 1 :]
        if self._names[column] != "X" or not others or self._tally.count_from(column) is None:
            return False
        if others[0] in ("V1", "X0", "X1") and all(re.fullmatch(r"[VX]\d+", name) for name in others):
            return True  # R's names for a matrix's columns
        has_row_names = self._names[0] == "" and self._tally.count_from(0) == 1
        if has_row_names and "y" not in map(str.lower, others):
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
        if not self._tally.is_mostly_words(i):
            return "numbers"
        return "numbers" if self.is_printed(i) and not self._has_results() else "text"

    def _has_results(self) -> bool:
        """Whether `eval` wrote it, with functions. Earlier releases did not mark doubtful labels in x."""
        first_numbers = self._tally.source.first_row[1:]
        is_wide = self._names[:2] == ["x", "y"] and len(self._names) > 2
        return is_wide and listings.is_own_output(self._names, first_numbers)

    def _role_by_content(self, i: int) -> Role:
        tally, name = self._tally, self._names[i].lower()
        is_id = i in self._index or _ID_NAME.fullmatch(name)
        if tally.is_text(i):
            return "numbers" if self.is_printed(i) and not is_id else "text"
        if self._is_flag(i):
            return "text"
        if not (name or tally.numbers[i] or tally.words[i]):
            return "nothing"
        return "id" if is_id or (name == "x" and self.x is None) else "numbers"

    def _is_flag(self, i: int) -> bool:
        """Booleans are words in a CSV, and so they are in every other format."""
        is_boolean = self._tally.source.first_row[i].lower() in ("true", "false")
        return is_boolean and not self._tally.words[i] and not listings.is_summary(self._names)

    def is_printed(self, i: int) -> bool:
        """Whether its words are numbers such as tensor(0.5). As numbers they are then refused."""
        return bool(self._tally.words[i]) and is_printed_value(self._tally.first_word(i))

    def _is_asked_for(self, i: int) -> bool:
        is_y = self._names[i].lower() == "y" and (self._tally.numbers[i] or self._reading.needs_y)
        return bool(is_y) or self._names[i] in self._reading.picked

    def _is_result(self, i: int) -> bool:
        """In the table of `eval`, a function may be named id or token."""
        if not self.is_listing or self._tally.words[i]:
            return False
        first = self._tally.source.first_row[i]
        return nearest_float(first) is not None and not _is_whole(first)

    def _counters(self) -> list[int]:
        """The columns named like `step` that hold integers in front of the data, or count a matrix's rows."""
        if self.is_listing or listings.is_summary(self._names):
            return []
        tally, numbers = self._tally, self.having("numbers")
        named = [i for i in numbers if self._is_named_as_counter(i)]
        counters = list(takewhile(lambda i: i in named and _holds_integers(tally, i), numbers[:-1]))
        if not counters and self.x is None and len(numbers) > 2 and tally.rows > 2:
            return [i for i in named if tally.count_from(i) is not None][:1]
        return counters

    def _is_named_as_counter(self, i: int) -> bool:
        is_free = i != self.x and not self._is_asked_for(i)
        return is_free and bool(_COUNTER_NAME.fullmatch(self._names[i].lower()))


def _holds_integers(tally: Tally, column: int) -> bool:
    return _is_whole(tally.source.first_row[column]) and not _has_fractions(tally.opening([column]))


def _has_fractions(values: np.ndarray) -> bool:
    return bool((np.abs(np.modf(values)[0]) > 0).any())


def refuse_unnamed_counter(tally: Tally, columns: list[int]) -> None:
    """Integers that count the rows of a matrix of floats are an index or the input, and hardly a unit."""
    first = columns[0]
    if len(columns) < 3 or tally.rows < 4 or not _is_whole(tally.source.first_row[first]):
        return
    if tally.count_from(first) is not None and _has_fractions(tally.opening(columns[1:])):
        name = tally.source.names[first] or first
        raise Error(
            f"{tally.source.file}: {tally.title(first)} counts the rows, so it may be the input or an index.",
            f"Give {option('x_column', name)}, or name it 'index'. If it is a unit, write it as floats.",
        )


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
