"""What every answer has in common: it is frozen, prints as the command's report, and can be saved."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import IO, TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from actcli.api.options import whole
from actcli.destination import check_destination, whole_or_nothing
from actcli.errors import Error
from actcli.flags import as_flag
from actcli.render import formats
from actcli.render.selection import MEASURED_ROWS, Selection, with_first_rows_kept
from actcli.results.tables import Brief, Table
from actcli.wording import Text, option, spelt

if TYPE_CHECKING:
    import matplotlib.figure

    from actcli.figure import Figure

_GLANCE_ROWS = 20  # of a long table, in a notebook or at a prompt


def read_selection(columns: str | Sequence[str] | None, digits: int | None) -> Selection:
    if columns is not None:
        columns = [columns] if isinstance(columns, str) else [str(name) for name in columns] or [""]
    return Selection(columns, None if digits is None else whole("digits", digits, 1, 17))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Answer:
    """The base of `Result` (one record), `Results` (several) and `Columns` (a table).

    A subclass with file formats of its own lists them in `code_extensions`, and overrides `code`.
    """

    notes: tuple[str, ...] = field(default=(), repr=False)  # what the command says on standard error
    sources: tuple[str, ...] = field(default=(), repr=False, compare=False)  # the files that were read
    drawing: Figure | None = field(default=None, repr=False, compare=False)
    report: str = field(default="", repr=False, compare=False)  # without one, it shows as a table

    # Labels that the caller typed with $math$ in them. Text from a file is never typeset.
    math_labels: tuple[str, ...] = field(default=(), repr=False, compare=False)
    _with_figure: Callable[[], Answer] | None = field(default=None, repr=False, compare=False)  # asks again

    code_extensions: ClassVar[tuple[str, ...]] = ()
    piped_as_rows: ClassVar[bool] = False  # a pipe and a .txt file get its table, even if it has a report

    @property
    def figure(self) -> matplotlib.figure.Figure | None:
        """Drawn anew each time, if the question was asked with figure=True."""
        from actcli.render import paper

        return paper.canvas_of(self.marked_drawing()) if self.drawing else None

    def told(self, notes: Sequence[str], sources: Sequence[str], drawing: Figure | None = None) -> Self:
        """A copy with the notes, the files and the figure of the whole request."""
        lines = tuple(map(Text, dict.fromkeys([*notes, *self.notes])))
        return replace(self, notes=lines, sources=tuple(sources), drawing=drawing)

    def asked(self, math_labels: tuple[str, ...], with_figure: Callable[[], Answer] | None) -> Self:
        """For the `question` decorator. It changes the new answer in place, to keep what was computed."""
        self.__dict__.update(math_labels=math_labels, _with_figure=with_figure)
        return self

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        columns: str | Sequence[str] | None = None,
        digits: int | None = None,
    ) -> None:
        """Write what the command's `-o` would: whole or not at all, and never over an input.

        Args:
            path: its extension picks the format, such as .csv, .json, .tex or .pdf.
            columns: the columns of a table to keep, in order.
            digits: the significant digits to round a table's numbers to.

        A figure is drawn even if it was not asked for with figure=True, by asking the question again.

        >>> import actcli
        >>> actcli.evaluate("gelu", x=[-1, 1]).save("gelu.csv", digits=3)
        """
        path, selection = os.fspath(path), read_selection(columns, digits)
        kind = formats.format_of(path, self._formats())
        check_destination(path, self.sources)
        if kind == formats.CODE or kind in formats.FIGURES.values():
            if not selection.is_everything:
                raise Error(f"{path}: this is no table.", "Leave out columns= and digits=.")
            self.write_product(path, kind)
        else:
            with whole_or_nothing(path) as file:
                self.write(kind, file, selection)

    def code(self, path: str) -> str:
        """The text of a file that has one of `code_extensions`."""
        raise NotImplementedError

    def as_table(self) -> Table:
        raise NotImplementedError

    def as_brief(self) -> Brief:
        return Brief()

    def marked_drawing(self) -> Figure:
        """Its figure, with the math in what the caller typed marked for the back ends."""
        from actcli.render.maths import marked_figure

        assert self.drawing
        return marked_figure(self.drawing, self.math_labels)

    def write(self, kind: str, out: IO[bytes], selection: Selection) -> list[str]:
        """Write it in a format of tables, or as a terminal's "overview". Returns notes on what is cut."""
        if kind == "text" and self.report and not self.piped_as_rows and selection.is_everything:
            out.write(spelt(self.report, as_flag).encode())
        elif kind == "tex":
            table = self.as_table() if selection.columns else self._paper_table()
            return formats.write_for_paper(table, self.as_brief(), out, selection, self.math_labels)
        elif kind == "overview":
            return formats.write_overview(self.as_table(), self.as_brief(), out, selection)
        else:
            formats.write_table(self.as_table(), kind, out, selection)
        return []

    def write_product(self, path: str, kind: str) -> list[str]:
        """Write its figure or its code. Returns notes."""
        if kind == formats.CODE:
            content, notes = self.code(path).encode(), list[str]()
        else:
            content, notes = formats.figure_file(self._drawn(path).marked_drawing(), kind)
        with whole_or_nothing(path) as file:
            file.write(content)
        return notes

    def _formats(self) -> dict[str, str]:
        return formats.TABLES | formats.FIGURES | formats.code_files(*self.code_extensions)

    def _paper_table(self) -> Table:
        return self.as_table()

    def _drawn(self, path: str) -> Answer:
        """This answer with its figure, which may mean asking again."""
        if self.drawing:
            return self
        if self._with_figure:
            again = self._with_figure()
            if again.drawing and str(replace(again, notes=self.notes)) == str(self):  # else a subject changed
                return again.asked(self.math_labels, None)
        raise Error(
            f"{path}: this result has no figure.", f"Ask with {option('figure', True)}, or use actcli.plot."
        )

    def _prepare(self, rows: int | None) -> None:
        """Called before so many rows are shown or measured; None for all."""

    def __str__(self) -> str:
        """What the command shows on a terminal, with the notes below it."""
        from actcli.render.display import as_text

        self._prepare(None)
        return as_text(self, None)

    def __repr__(self) -> str:
        """As it prints, with a long table cut short."""
        from actcli.render.display import as_text

        self._prepare(_GLANCE_ROWS)
        return as_text(self, _GLANCE_ROWS)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__repr__ = Answer.__repr__  # type: ignore[method-assign]  # so that `dataclass` writes none

    def _repr_html_(self) -> str:
        from actcli.render.display import as_html

        self._prepare(_GLANCE_ROWS)
        return as_html(self, _GLANCE_ROWS, self._picture)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]] | None:
        return self._picture

    @cached_property
    def _picture(self) -> tuple[bytes, dict[str, int]] | None:
        """Kept, since a notebook asks for it twice."""
        canvas: Any = self.figure
        return canvas and canvas._repr_png_()

    def __getstate__(self) -> dict[str, Any]:
        """Without the question, whose subjects may not be picklable."""
        return self.__dict__ | {"_with_figure": None}


class Result(Answer):
    """One record. A subclass's fields are the JSON keys, with `_` after a word that Python reserves."""

    def to_dict(self) -> dict[str, Any]:
        """The JSON record."""
        names = [own.name for own in fields(self)[len(fields(Result)) :] if not own.name.startswith("_")]
        return {name.removesuffix("_"): _plain(getattr(self, name)) for name in names}

    def for_paper(self) -> dict[str, Any]:
        """The cells of its row in a LaTeX table, the most important first."""
        return self.to_dict()

    def as_table(self) -> Table:
        return Table.of([self.to_dict()])

    def as_results(self) -> Results[Self]:
        """A sequence of just this record."""
        return Results((self,), notes=self.notes, sources=self.sources, drawing=self.drawing)

    def _paper_table(self) -> Table:
        return Table.of([self.for_paper()])

    def __iter__(self) -> Iterator[Self]:
        """So that a loop works alike on one result and on several."""
        yield self


R = TypeVar("R", bound=Result)


@dataclass(frozen=True, repr=False)
class Results(Answer, Generic[R]):
    """A sequence of records: one for each function, trace or channel. It prints and saves as one answer.

    >>> import actcli
    >>> checks = actcli.check_monotonic(["relu", "tanh"])
    >>> [check.verdict for check in checks]
    ['non-decreasing', 'increasing']
    """

    records: tuple[R, ...]

    def __post_init__(self) -> None:
        if not self.report and all(record.report for record in self.records):
            reports = "".join(Text(record.report).marked for record in self.records)
            object.__setattr__(self, "report", Text(reports))

    @property
    def piped_as_rows(self) -> bool:  # type: ignore[override]
        return self.records[0].piped_as_rows

    def __iter__(self) -> Iterator[R]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, place: int) -> R:
        return self.records[place]

    def __getattr__(self, name: str) -> Any:
        """A lone record's attributes are passed on."""
        records = self.__dict__.get("records", ())  # which are missing while it is unpickled
        if len(records) == 1 and not name.startswith("_"):
            return getattr(records[0], name)
        raise AttributeError(f"there are several results, and {name!r} belongs to one. Index or loop.")

    def require(self, *conditions: Any, **limits: Any) -> Self:
        """Call `require` on every record."""
        __tracebackhide__ = True
        for record in self.records:
            record.require(*conditions, **limits)  # type: ignore[attr-defined]
        return self

    def to_dict(self) -> dict[str, list[Any]]:
        """Columns, for a DataFrame."""
        table = self.as_table()
        return dict(zip(table.columns, table.blocks[0]()))

    def code(self, path: str) -> str:
        if len(self.records) > 1:
            raise Error(f"{path}: such a file holds one function.", "Write each to a file of its own.")
        return self.records[0].code(path)

    def as_table(self) -> Table:
        return Table.of([record.to_dict() for record in self.records])

    def as_brief(self) -> Brief:
        return self.records[0].as_brief()

    def _formats(self) -> dict[str, str]:
        return self.records[0]._formats()

    def _paper_table(self) -> Table:
        return Table.of([record.for_paper() for record in self.records])


def gathered(records: Sequence[R]) -> R | Results[R]:
    """One record stands for itself."""
    if len(records) == 1:
        return records[0]
    return Results(tuple(records), notes=tuple(note for record in records for note in record.notes))


@dataclass(frozen=True, eq=False, repr=False)
class Columns(Answer):
    """A table, each of whose columns is an attribute. A long one is computed only when it is read.

    >>> import actcli
    >>> values = actcli.evaluate("relu", "x**2", x=[-1, 2])
    >>> values.relu, values["x**2"]
    (array([0., 2.]), array([1., 4.]))
    """

    table: Table = field(repr=False)
    later_notes: Callable[[], Sequence[str]] = field(default=tuple, repr=False)  # known once it is computed
    brief: Brief = field(default=Brief(), repr=False, kw_only=True)
    # Only the values of `evaluate` have these, for the formats that keep each trace's shape.
    shapes: dict[str, tuple[int, ...]] = field(default_factory=dict, repr=False, kw_only=True)  # by trace
    outputs: int = field(default=0, repr=False, kw_only=True)  # how many of the last columns hold results

    piped_as_rows = True

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        from actcli.render.tables import computed

        columns, table = computed(self.table)
        object.__setattr__(self, "table", table)
        self._add_later_notes()
        return columns

    def _add_later_notes(self) -> None:
        """Only after the first pass over the rows, since another would count them again."""
        object.__setattr__(self, "notes", (*self.notes, *map(Text, self.later_notes())))
        object.__setattr__(self, "later_notes", tuple)

    def to_dict(self) -> dict[str, np.ndarray]:
        """Columns, for a DataFrame."""
        return {name: column.copy() for name, column in self._columns.items()}

    def as_table(self) -> Table:
        return self.table

    def as_brief(self) -> Brief:
        return self.brief

    def _prepare(self, rows: int | None) -> None:
        """Compute them once and for all, since a second pass would count twice in the notes."""
        if rows is None or len(self) <= rows:
            self._columns  # noqa: B018
        else:
            object.__setattr__(self, "table", with_first_rows_kept(self.table, rows))

    def write(self, kind: str, out: IO[bytes], selection: Selection) -> list[str]:
        notes = []
        if kind in ("overview", "tex"):
            self._prepare(MEASURED_ROWS)
        if kind in formats.VALUES.values():
            self._write_values(kind, out, selection)
        else:
            notes = super().write(kind, out, selection)
        self._add_later_notes()
        return notes

    def _write_values(self, kind: str, out: IO[bytes], selection: Selection) -> None:
        if selection.columns is not None:
            raise Error(f"{option('columns')} is for a table.", "Remove it, or write CSV or JSON.")
        table = selection.of(self.as_table())
        if kind == "plotly":
            from actcli.render.data_block import write_data_block

            write_data_block(table, out, list(self.shapes))
        elif len(self.shapes) > 1:
            raise Error("an .npy file holds one trace.", f"Pick one with {option('trace')}.")
        else:
            from actcli.render.tables import write_npy

            write_npy(table, out, self.outputs, *self.shapes.values())

    def _formats(self) -> dict[str, str]:
        return super()._formats() | (formats.VALUES if self.shapes else {})

    def __getitem__(self, name: str) -> np.ndarray:
        return self._columns[name].copy()

    def __getattr__(self, name: str) -> np.ndarray:
        if name.startswith("__") or name not in self.table.columns:
            raise AttributeError(f"there is no column {name!r}.")
        return self[name]

    def __len__(self) -> int:
        return self.table.rows

    def __reduce__(self) -> tuple[Callable[..., Columns], tuple]:
        self._prepare(None)  # since what computes the table cannot be pickled
        kept = {own.name: getattr(self, own.name) for own in fields(self)}
        kept["_with_figure"] = None
        return partial(type(self), **kept), ()


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(item) for name, item in value._asdict().items()}
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
