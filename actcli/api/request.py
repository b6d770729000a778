"""What a question was asked, from its subjects and files together. An option overrides a file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from actcli import caps
from actcli.api.options import AnyOptions, as_text, ignored, one_of, pair, whole
from actcli.api.precision import read_format, read_precision
from actcli.api.subjects import Subject, Subjects, as_function, sort_subjects
from actcli.compute.grids import grid_trace
from actcli.compute.values import Precision
from actcli.data import Document, Kernel, Reading, Span, Trace
from actcli.errors import Error, excerpt
from actcli.frontends.functions import AnyFunction, Function, Unread, VectorFunction, bind
from actcli.inputs.memory import as_array
from actcli.inputs.numbers import read_span
from actcli.wording import option


class Request(NamedTuple):
    functions: Sequence[AnyFunction]
    kernels: Sequence[Kernel]
    references: Sequence[AnyFunction]  # from `against`
    document: Document  # with the options' range, points and derivative laid over it
    given_x: Trace | None
    given_span: Span | None  # from the option, which unlike a file's range also cuts measured traces
    on_grid: bool  # functions are evaluated on evenly spaced points
    precision: Precision
    notes: list[str]  # what was left out, assumed or ignored; a question adds its own

    def inputs(self) -> Sequence[Trace]:
        """The traces at whose x the functions are evaluated."""
        if self.on_grid:
            return [grid_trace(self.document.span, self.document.points)]
        return [self.given_x] if self.given_x else self.document.traces

    def measured(self) -> list[Trace]:
        """The traces with a y. Without functions there must be one."""
        traces = [trace for trace in self.document.traces if trace.y is not None]
        if not traces and not self.functions and not self.kernels:
            self.need_something()
            raise Error(
                f"trace {excerpt(self.document.traces[0].name)} has no y.",
                "Add y, or name a function such as relu.",
            )
        return traces

    def curves(self) -> list[Function]:
        """The functions, for a question that only a function of one variable can be asked."""
        if not self.functions:
            raise Error("there is no function.", "Name one such as gelu, or a formula in x.")
        for each in self.functions:
            if not isinstance(each, Function):
                raise Error(f"{each.label} takes a whole vector.", "Name a function of one variable.")
        return [each for each in self.functions if isinstance(each, Function)]

    def need_something(self) -> None:
        if not self.functions and not self.document.traces:
            raise Error(
                "there is no function or data.", "Name a function such as relu, a formula in x, or a file."
            )

    def ignore(self, options: Mapping[str, Any], keywords: Iterable[str], why: str) -> None:
        """Say so of each of these options that was given and can have no effect."""
        self.notes.extend(ignored(options, keywords, why))


def read_request(
    subjects: Sequence[Subject],
    options: AnyOptions,
    *,
    against: Subject = None,
    default: Sequence[str] = (),
    needs_y: bool = False,
    runs_kernels: bool = False,
    unbound: Sequence[str] = (),
) -> Request:
    """`default` names the functions for when there is nothing else. `needs_y` counts if none is named.

    The `unbound` parameters need no value.
    """
    x, ends, points = options.get("x"), options.get("range"), options.get("points")
    if x is not None and (ends is not None or points is not None):
        raise Error(
            f"{option('x')} lists the inputs, and {option('range')} and {option('points')} make a grid.",
            "Use one or the other.",
        )
    span = None if ends is None else read_span([as_text(end) for end in pair("range", ends)], option("range"))
    points = None if points is None else whole("points", points, 2, caps.POINTS)
    order = whole("derivative", options.get("derivative") or 0, 0, 2)
    precision = read_precision(options.get("dtype"), options.get("inner_dtype"), options.get("exact", False))
    found = sort_subjects(subjects, runs_kernels and precision.dtype is not None)
    document = read_document(found, options, needs_y and not found.functions)
    sweep, names = read_sweep(options), found.functions
    if document.activations and not names and not found.kernels:
        names = list(document.activations)
        _check_activations(
            document,
            sweep | {name: ["1"] for name in unbound},
            is_shared=bool(document.layers) or against is not None,
        )
    groups: list[Sequence[str | Unread | AnyFunction]] = [
        names or (() if document.traces else default),
        [] if against is None else [as_function(against)],
    ]
    is_unread = not all(isinstance(each, AnyFunction) for each in names)
    functions, references = bind(groups, sweep, document.settings, unbound if is_unread else ())
    bound = [*functions, *references]
    given_x = None if x is None else _read_x(x)
    for vector in (each for each in bound if isinstance(each, VectorFunction)):
        for trace in [given_x] if given_x else document.traces:
            vector.check_shape(trace.shape)
    asks_for_grid = bool((functions or found.kernels) and (span or points))
    return Request(
        functions=functions,
        kernels=found.kernels,
        references=references,
        document=document._replace(
            span=span or document.span,
            points=points or document.points,
            derivative=order or document.derivative,
            paths=[*document.paths, *(path for each in bound for path in each.sources)],
        ),
        given_x=given_x,
        given_span=span,
        on_grid=x is None and (asks_for_grid or not document.traces),
        precision=precision,
        notes=[*found.notes, *document.notes, *(note for each in bound for note in each.notes)],
    )


def read_sweep(options: AnyOptions) -> dict[str, list[str]]:
    settings = options.get("set") or {}
    sweep = (
        {name: listed(values) for name, values in settings.items()}
        if isinstance(settings, Mapping)
        else {"": []}
    )
    if not all(sweep.values()):
        raise Error(f"{option('set')} cannot be {excerpt(settings)}.", f"Write {option('set', 'a', 1)}.")
    return sweep


def listed(values: Any) -> list[str]:
    """One number or several, as text."""
    is_several = (
        isinstance(values, Iterable) and not isinstance(values, str) and getattr(values, "ndim", None) != 0
    )
    return list(map(as_text, values if is_several else [values]))


def _read_x(x: object) -> Trace:
    array = as_array(x).astype(np.float64)
    if not array.size:
        raise Error(f"{option('x')} is empty.", "Give at least one number.")
    rows = array.reshape(-1, array.shape[-1]) if array.ndim > 1 else array.ravel()
    return Trace("trace 1", rows, stored_shape=array.shape)


def _check_activations(document: Document, sweep: dict[str, list[str]], is_shared: bool) -> None:
    """So that a fault in a file's own functions is reported with the file. Others may share its settings."""
    try:
        bind([document.activations], {} if is_shared else document.settings, {**document.settings, **sweep})
    except Error as error:
        raise error.within(", ".join(document.paths)) from None


def read_document(subjects: Subjects, options: AnyOptions, needs_y: bool = False) -> Document:
    if not subjects.paths and not subjects.data:
        for name in ("trace", "x_column", "header", "bits"):
            if options.get(name) not in (None, (), []):
                raise Error(f"{option(name)} applies to a file.", "Name one, or remove the option.")
        return Document()
    from actcli.inputs.files import read_files

    picked, column = options.get("trace") or (), options.get("x_column")
    bits = read_format("bits", options.get("bits"))
    reading = Reading(
        picked=[picked] if isinstance(picked, str) else list(picked),
        x_column=None if column is None else str(column),
        header=one_of("header", options.get("header"), (True, False, None)),
        bits=bits.name if bits else None,
        needs_y=needs_y,
    )
    return read_files(subjects.paths, subjects.data, reading)
