"""From the named columns of a table to traces, by one set of rules for every format."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from actcli.data import X_KIND, Document, Reading, Trace
from actcli.errors import Error, excerpt
from actcli.inputs import indexes, listings, totals
from actcli.inputs.cells import Kind, bits_unused, rounding_note
from actcli.inputs.roles import LABEL_NAMES, Roles
from actcli.inputs.tally import TableSource, Tally
from actcli.wording import option

_NAMED_IN_A_NOTE = 5


def no_numbers(file: str) -> Error:
    return Error(f"{file}: there is no data block and no column of numbers.", "Give a file with one.")


def left_out(titles: Sequence[str], what: str) -> str:
    """The note on some columns or arrays that hold `what`."""
    named = ", ".join(titles[:_NAMED_IN_A_NOTE])
    if len(titles) > _NAMED_IN_A_NOTE:
        named += f" and {len(titles) - _NAMED_IN_A_NOTE:,} more"
    return f"left out {named}, holding {what}."


def table_document(source: TableSource, reading: Reading) -> Document:
    """Read a table: a trace for each column beside x, or one matrix if there is no x.

    Args:
        source: the table, from a text file, Parquet, JSON or a data frame.
        reading: what the user said about it, such as which column is x.
    """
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
        self.columns = Roles(tally, reading)
        self.x = self.columns.x
        self.assumed: list[str] = []
        self.used: set[int] = set()  # of the columns of text or ids
        for i in self.columns.having("numbers"):
            tally.need_numbers(i)
        has_numeric_x = self.x is not None and not tally.words[self.x]
        if not tally.rows or not (has_numeric_x or self.columns.having("numbers")):
            raise no_numbers(self.file)

    def traces(self) -> list[Trace]:
        outputs = [i for i in self.columns.having("numbers") if i != self.x]
        if self.columns.is_listing and listings.is_long(self.names):
            self.used = {i for i, name in enumerate(self.names) if name in (*listings.TEXT_NAMES, "x")}
            return listings.regrouped(self.tally, outputs)
        labels = self._without_total_rows(self._labels())
        if self.x is not None:
            return self._curves(self.x, outputs, labels)
        return self._without_x(outputs, labels)

    def _without_x(self, outputs: list[int], labels: list[str] | None) -> list[Trace]:
        if self._is_unnamed_matrix(outputs) and labels:
            self._refuse_table_on_its_side(labels)
        if self.reading.needs_y:
            return self._curves_without_x(outputs, labels)
        return [self._inputs(outputs, labels)]

    def _inputs(self, columns: list[int], labels: list[str] | None) -> Trace:
        if not self.columns.is_summary:
            indexes.refuse_unnamed_counter(self.tally, columns)
        if totals.is_total_column(self.tally, columns):
            self.assumed.append(left_out([self.tally.title(columns.pop())], "totals"))
        return Trace("", self.tally.column(columns if len(columns) > 1 else columns[0]), None, labels)

    def _curves(self, x_column: int | None, outputs: list[int], labels: list[str] | None) -> list[Trace]:
        text_x = x_column in self.columns.having("text")
        x = np.arange(float(self.tally.rows)) if x_column is None or text_x else self.tally.column(x_column)
        if x_column is not None and text_x and self.columns.is_printed(x_column):
            self.assumed.append("x was taken as labels, so functions apply to y.")
        traces = [Trace(self._trace_name(i), x, self.tally.column(i), labels, text_x) for i in outputs]
        return traces or [Trace("", x, None, labels)]

    def _curves_without_x(self, outputs: list[int], labels: list[str] | None) -> list[Trace]:
        """A column that only rises is x. Otherwise a lone row or column is y, against its index."""
        is_unnamed_matrix = self._is_unnamed_matrix(outputs)
        if is_unnamed_matrix and self.tally.rows == 1:
            self.assumed.append("there is no x, so the one row was taken as y, by its index.")
            return [Trace("", np.arange(float(len(outputs))), self.tally.column(outputs)[:][0])]
        x = self._rising_column(outputs)
        if x is not None:
            if is_unnamed_matrix and x in outputs and len(outputs) > 2:
                self._refuse_wrapped_list(outputs)
            return self._curves(x, [i for i in outputs if i != x], labels)
        if len(outputs) > 1:
            return [self._inputs(outputs, labels)]
        self.assumed.append(f"there is no x, so {self.tally.title(outputs[0])} was taken as y, by its index.")
        return self._curves(None, outputs, labels)

    def _is_unnamed_matrix(self, outputs: list[int]) -> bool:
        return len(outputs) > 1 and self.names[1] == "1"

    def _trace_name(self, column: int) -> str:
        return "" if self.names == ["0"] else self.names[column] or f"column {column}"

    def _labels(self) -> list[str] | None:
        """Of the columns of text: x, or else one that is named for labels, or else the first."""
        texts = self.columns.having("text")
        named = [i for i in texts if i == self.x] + [i for i in texts if self.names[i].lower() in LABEL_NAMES]
        if not texts:
            return None
        column = (named or texts)[0]
        self.used.add(column)
        follows_x = self.x is not None and column > self.x
        if not named and (follows_x or self.tally.numbers[column]):
            self.assumed.append(f"{self.tally.title(column)} was taken as labels, since it is mostly text.")
        return self.tally.source.texts(column)

    def _without_total_rows(self, labels: list[str] | None) -> list[str] | None:
        """Drops them from the table, and gives the labels of the other rows."""
        tally = self.tally
        worded_ids = [i for i in self.columns.having("id") if tally.words[i]]
        row_names = tally.source.texts(worded_ids[0]) if worded_ids else labels
        if row_names is None:
            return labels
        is_vocabulary = any(self.names[i].lower() in ("token", "tokens") for i in self.used)
        kept = totals.sample_rows(tally, row_names, self.columns.having("numbers"), is_vocabulary)
        dropped = [*row_names[: kept.start], *row_names[kept.stop :]]
        if not dropped or self._is_own_output():
            return labels
        self.assumed.append(left_out([f"row {excerpt(name)}" for name in dropped], "totals"))
        tally.keep_rows(kept)
        return labels and labels[kept.start : kept.stop]

    def _is_own_output(self) -> bool:
        """In what `eval` wrote, every row is a sample, whatever its label."""
        texts = map(self.tally.source.texts, self.columns.having("numbers"))
        return listings.is_own_output(self.names, chain.from_iterable(texts))

    def _rising_column(self, outputs: list[int]) -> int | None:
        """The first column, if it only rises. Plain ids count only beside a lone column."""
        first = [*self.columns.axes(), *(outputs if len(outputs) > 1 else self.columns.having("id"))]
        if not first or self.names[first[0]].lower() == "y" or self.tally.rows < 2:
            return None
        column, title = first[0], self.tally.title(first[0])
        if self.tally.steps(column, lambda steps: steps > 0):
            self.used.add(column)
            self.assumed.append(f"there is no x, so {title} was taken as x: it only rises.")
            return column
        if self.names[column].lower() in ("index", "idx"):
            raise Error(
                f"{self.file}: {title} does not rise, so the rows have two orders.",
                f"Give {option('x_column', self.names[column])}, or remove that column.",
            )
        return None

    def _refuse_table_on_its_side(self, labels: list[str]) -> None:
        if labels[0].lower() == "x" and self.reading.header is None:
            raise Error(
                f"{self.file}: x seems to run along the first row.",
                f"Write it as a column, or give {option('header', False)} if each row is a sample.",
            )

    def _refuse_wrapped_list(self, columns: list[int]) -> None:
        """The first column of a wrapped list rises too, but most of its rows rise on into the next."""
        rows = self.tally.opening(columns)
        runs = np.column_stack([rows[:-1], rows[1:, 0]])
        rising = (runs[:, :-1] <= runs[:, 1:]).all(axis=1) & (runs[:, 0] < runs[:, -2])
        if 2 * rising.sum() >= len(rising):
            raise Error(
                f"{self.file}: this may be one list, wrapped {len(columns)} values to a line.",
                f"Put one value on each line, or give {option('x_column', columns[0])} if that column is x.",
            )

    def notes(self) -> list[str]:
        said = list(self.assumed)
        for columns, what in (
            (self.columns.having("text"), "text"),
            (self._ids_to_mention(), "an id or index"),
        ):
            if titles := [self.tally.title(i) for i in columns if i not in self.used]:
                said.append(left_out(titles, what))
        notes = [f"{self.file}: {note}" for note in said] + self._rounding_notes()
        if self.reading.bits and not self.tally.counts[:, Kind.BITS].any():
            notes.append(bits_unused(self.file))
        return notes

    def _ids_to_mention(self) -> list[int]:
        """An index that only numbers the rows goes without saying, if its name showed what it is."""
        ids = self.columns.having("id")
        return [i for i in ids if not self.columns.is_named_as_id(i) or self.tally.count_from(i) is None]

    def _rounding_notes(self) -> list[str]:
        tally, columns = self.tally, set(self.columns.having("numbers"))
        if self.x is not None and not tally.words[self.x] and X_KIND not in self.names:
            columns.add(self.x)
        return [
            rounding_note(f"{self.file}, {tally.title(i)}", tally.source.texts(i))
            for i in sorted(columns)
            if tally.counts[i, Kind.ROUNDED]
        ]
