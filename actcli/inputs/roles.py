"""Decide what each column of a table is: numbers, text, an id or index, or nothing."""

from collections.abc import Sequence
from typing import Literal

from actcli.data import Reading
from actcli.errors import Error, excerpt, suggestion
from actcli.inputs import indexes, listings
from actcli.inputs.numbers import nearest_float
from actcli.inputs.tally import Tally
from actcli.spreadsheets import is_printed_value
from actcli.wording import option

Role = Literal["numbers", "text", "id", "nothing"]
LOGIT_NAMES = ("logit", "logits")
LABEL_NAMES = ("token", "tokens", "label", "labels")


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
        self.is_summary = listings.is_summary(self._names)
        self._index = range(max(tally.source.index_levels, indexes.index_levels(self._names)))
        self.roles = [self._role(i) for i in range(len(self._names))]
        if "numbers" not in self.roles:  # there is nothing else that they could be the ids of
            self.roles = ["numbers" if role == "id" else role for role in self.roles]
        for i in self._counters():
            self.roles[i] = "id"

    def having(self, role: Role) -> list[int]:
        return [i for i, own in enumerate(self.roles) if own == role]

    def axes(self) -> list[int]:
        """The ids that may be the inputs of a curve: those with a name of their own, or floats."""
        numeric = [i for i in self.having("id") if not self._tally.words[i]]
        return [i for i in numeric if not (self.is_named_as_id(i) and self._tally.opens_with_integer(i))]

    def is_named_as_id(self, i: int) -> bool:
        return not self._names[i] or indexes.is_id_name(self._names[i])

    def _input_column(self) -> int | None:
        x = find_x(self._names, self._reading.x_column, self._tally.source.file)
        if x is not None and (self._reading.x_column or not indexes.is_row_names_of_r(self._tally, x)):
            return x
        return next((i for i, name in enumerate(self._names) if name.lower() in LOGIT_NAMES), None)

    def _role(self, i: int) -> Role:
        if self.is_listing and self._names[i] in listings.TEXT_NAMES:
            return "text"
        if i == self.x:
            return self._role_of_x(i)
        if self._is_asked_for(i) or self._is_result(i):
            return "numbers"
        if self._names[i].lower() in LABEL_NAMES or self._is_flag(i):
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
        is_id = i in self._index or indexes.is_id_name(name)
        if tally.is_text(i):
            return "numbers" if self.is_printed(i) and not is_id else "text"
        if not (name or tally.numbers[i] or tally.words[i]):
            return "nothing"
        return "id" if is_id or (name == "x" and self.x is None) else "numbers"

    def _is_flag(self, i: int) -> bool:
        """Booleans are words in a CSV, and so they are in every other format."""
        is_boolean = self._tally.source.first_row[i].lower() in ("true", "false")
        return is_boolean and not self._tally.words[i] and not self.is_summary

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
        is_number = nearest_float(self._tally.source.first_row[i]) is not None
        return is_number and not self._tally.opens_with_integer(i)

    def _counters(self) -> list[int]:
        if self.is_listing or self.is_summary:
            return []
        numbers = self.having("numbers")
        needed = {i for i in numbers if i == self.x or self._is_asked_for(i)}
        return indexes.counters(self._tally, numbers, needed, is_matrix=self.x is None)
