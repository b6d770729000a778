"""From the named columns of a table, in any format, to traces."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from actcli.data import X_KIND, Document, Reading, Trace, row_blocks
from actcli.errors import Error, excerpt, suggestion
from actcli.inputs import listings
from actcli.inputs.cells import Kind, bits_unused, rounding_note
from actcli.inputs.numbers import nearest_float as number
from actcli.inputs.tally import TableSource, Tally
from actcli.wording import option

LOGIT_NAMES = ("logit", "logits")
LABEL_NAMES = ("token", "tokens", "label", "labels")
_ID_NAME = re.compile(r"(.*[_ ])?ids?|idx|index|#|unnamed: \d+|__index_level_\d+__")
_NAMED_IN_A_NOTE = 5
Role = Literal["numbers", "text", "id", "nothing"]


def find_x(names: Sequence[str], wanted: str | None, file: str) -> int | None:
    key = wanted or "x"
    places = [i for i, name in enumerate(names) if name == key and wanted]
    places = places or [i for i, name in enumerate(names) if name.lower() == key.lower()]
    if len(places) > 1:
        raise Error(
            f"{file}: several columns are named {excerpt(key)}.", f"Pick one with {option('x_column')}."
        )
    if places or not wanted:
        return places[0] if places else None
    if wanted.isdecimal() and int(wanted[:9]) < len(names):
        return int(wanted)
    hint = suggestion(wanted, names) or f"It has {excerpt(', '.join(names))}."
    raise Error(f"{file}: there is no column {excerpt(wanted)} for {option('x_column')}.", hint)


def no_numbers(file: str) -> Error:
    return Error(f"{file}: there is no data block and no column of numbers.", "Give a file with one.")


def table_document(source: TableSource, reading: Reading) -> Document:
    for name, count in Counter(source.names).items():
        if count > 1 and name:
            raise Error(f"{source.file}: the header has {excerpt(name)} twice.", "Rename one of the columns.")
    table = _Table(Tally(source), reading)
    traces = table.traces()
    return Document(traces, notes=table.notes())


class _Table:
    def __init__(self, tally: Tally, reading: Reading) -> None:
        self.tally, self.reading = tally, reading
        self.file, self.names = tally.source.file, tally.source.names
        self.assumed: list[str] = []
        self.used: set[int] = set()  # of the columns of text or ids
        self.x = find_x(self.names, reading.x_column, self.file)
        if self.x is None:
            self.x = next((i for i, name in enumerate(self.names) if name.lower() in LOGIT_NAMES), None)
        self.is_listing = listings.is_listing(self.names) and self.names[self.x or 0] == "x"
        self.roles = [self._role(i) for i in range(len(self.names))]
        if "numbers" not in self.roles:  # there is nothing else that they could be the ids of
            self.roles = ["numbers" if role == "id" else role for role in self.roles]
        for i in self._all("numbers"):
            tally.need_numbers(i)
        has_numeric_x = self.x is not None and not tally.words[self.x]
        if not tally.rows or not (has_numeric_x or "numbers" in self.roles):
            raise no_numbers(self.file)

    def _all(self, role: Role) -> list[int]:
        return [i for i, each in enumerate(self.roles) if each == role]

    def _role(self, i: int) -> Role:
        tally, name, first = self.tally, self.names[i].lower(), self.tally.source.first_row[i]
        if self.is_listing and self.names[i] in listings.TEXT_NAMES:
            return "text"
        if i == self.x:
            is_mixed = self.is_listing and listings.may_mix_x(self.names)
            return "text" if is_mixed or tally.is_mostly_words(i) else "numbers"
        is_float = number(first) is not None and not first.strip(" -").isdecimal()
        is_result = self.is_listing and is_float and not tally.words[i]  # a function may be named id or token
        is_y = name == "y" and (tally.numbers[i] or self.reading.needs_y)
        if is_result or is_y or self.names[i] in self.reading.picked:
            return "numbers"
        if name in LABEL_NAMES or tally.is_text(i):
            return "text"
        if not name and not tally.numbers[i] and not tally.words[i]:
            return "nothing"
        return "id" if _ID_NAME.fullmatch(name) or (i == 0 and not name) else "numbers"

    def traces(self) -> list[Trace]:
        tally, outputs = self.tally, [i for i in self._all("numbers") if i != self.x]
        texts = self._all("text")
        if self.is_listing and listings.is_long(self.names):
            self.used = {i for i in texts if self.names[i] in (*listings.TEXT_NAMES, "x")}
            return listings.regrouped(tally, outputs)
        text_x = self.x in texts
        labels = self._labels(texts)
        is_unnamed_matrix = self.x is None and len(outputs) > 1 and self.names[1] == "1"
        if is_unnamed_matrix and labels and labels[0].lower() == "x" and self.reading.header is None:
            raise Error(
                f"{self.file}: x seems to run along the first row.",
                f"Write it as a column, or give {option('header', False)} if each row is a sample.",
            )
        if self.x is None and self.reading.needs_y:
            if is_unnamed_matrix and tally.rows == 1:
                self.assumed.append("there is no x, so the one row was taken as y, by its index.")
                return [Trace("", np.arange(float(len(outputs))), tally.column(outputs)[:][0])]
            self.x = self._rising_column(outputs)
            if is_unnamed_matrix and self.x is not None and len(outputs) > 2:
                self._refuse_wrapped_list(outputs)
            outputs = [i for i in outputs if i != self.x]
        if self.x is None and not (self.reading.needs_y and len(outputs) == 1):
            return [Trace("", tally.column(outputs if len(outputs) > 1 else outputs[0]), None, labels)]
        if self.x is None:
            self.assumed.append(f"there is no x, so {tally.title(outputs[0])} was taken as y, by its index.")
        x = np.arange(float(tally.rows)) if self.x is None or text_x else tally.column(self.x)
        traces = [Trace(self._trace_name(i), x, tally.column(i), labels, text_x) for i in outputs]
        return traces or [Trace("", x, None, labels)]

    def _trace_name(self, column: int) -> str:
        return "" if self.names == ["0"] else self.names[column] or f"column {column}"

    def _labels(self, texts: list[int]) -> list[str] | None:
        if not texts:
            return None
        named = [i for i in texts if self.names[i].lower() in LABEL_NAMES]
        column = next((i for i in texts if i == self.x), [*named, *texts][0])
        self.used.add(column)
        follows_x = self.x is not None and column > self.x
        if column not in (self.x, *named) and (follows_x or self.tally.numbers[column]):
            self.assumed.append(f"{self.tally.title(column)} was taken as labels, since it is mostly text.")
        return self.tally.source.texts(column)

    def _rising_column(self, outputs: list[int]) -> int | None:
        """The first column, if it only rises. An index counts only beside a lone column."""
        first = outputs[0] if len(outputs) > 1 else next(iter(self._all("id")), None)
        if first is None or self.names[first].lower() == "y" or self.tally.rows < 2:
            return None
        if not self.tally.steps(first, lambda steps: steps > 0):
            if self.names[first].lower() in ("index", "idx"):
                raise Error(
                    f"{self.file}: {self.tally.title(first)} does not rise, so the rows have two orders.",
                    f"Give {option('x_column', self.names[first])}, or remove that column.",
                )
            return None
        self.used.add(first)
        self.assumed.append(f"there is no x, so {self.tally.title(first)} was taken as x: it only rises.")
        return first

    def _refuse_wrapped_list(self, columns: list[int]) -> None:
        """The first column of a wrapped list rises too, but most of its rows rise on into the next."""
        matrix = self.tally.column(columns)
        rows = matrix[row_blocks(matrix)[0]]
        runs = np.column_stack([rows[:-1], rows[1:, 0]])
        rising = (runs[:, :-1] <= runs[:, 1:]).all(axis=1) & (runs[:, 0] < runs[:, -2])
        if 2 * rising.sum() >= len(rising):
            raise Error(
                f"{self.file}: this may be one list, wrapped {len(columns)} values to a line.",
                f"Put one value on each line, or give {option('x_column', columns[0])} if that column is x.",
            )

    def _numbers_the_rows(self, i: int) -> bool:
        return self.tally.column(i)[:1][0] in (0, 1) and self.tally.steps(i, lambda steps: steps == 1)

    def notes(self) -> list[str]:
        tally, said = self.tally, list(self.assumed)
        ids = [i for i in self._all("id") if not self._numbers_the_rows(i)]
        for columns, what in ((self._all("text"), "text"), (ids, "an id or index")):
            if titles := [tally.title(i) for i in columns if i not in self.used]:
                said.append(left_out(titles, what))
        notes = [f"{self.file}: {each}" for each in said]
        for i, role in enumerate(self.roles):
            is_numeric_x = i == self.x and not tally.words[i] and X_KIND not in self.names
            if (role == "numbers" or is_numeric_x) and tally.counts[i, Kind.ROUNDED]:
                notes.append(rounding_note(f"{self.file}, {tally.title(i)}", tally.source.texts(i)))
        if self.reading.bits and not tally.counts[:, Kind.BITS].any():
            notes.append(bits_unused(self.file))
        return notes


def left_out(titles: Sequence[str], what: str) -> str:
    more = f" and {len(titles) - _NAMED_IN_A_NOTE:,} more" * (len(titles) > _NAMED_IN_A_NOTE)
    return f"left out {', '.join(titles[:_NAMED_IN_A_NOTE])}{more}, holding {what}."
