"""What a question was asked, from its subjects and files together. An option overrides a file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from actcli import caps
from actcli.api.options import AnyOptions, as_text, ignored, one_of, pair, whole
from actcli.api.precision import read_format, read_precision
from actcli.api.running import Running, make_kernels, refuse_library
from actcli.api.subjects import Subject, Subjects, as_function, refuse_loose_numbers, sort_subjects
from actcli.compute.grids import grid_trace
from actcli.compute.values import Precision
from actcli.data import Document, Kernel, Reading, Span, Trace
from actcli.errors import Error, excerpt
from actcli.frontends.functions import AnyFunction, Function, VectorFunction, bind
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
        return self.given_inputs

    @property
    def given_inputs(self) -> Sequence[Trace]:
        """Those of `x`, or else of the data. There may be none."""
        return [self.given_x] if self.given_x else self.document.traces

    @property
    def has_vector(self) -> bool:
        return any(isinstance(function, VectorFunction) for function in self.functions)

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
        curves = []
        for function in self.functions:
            if not isinstance(function, Function):
                raise Error(f"{function.label} takes a whole vector.", "Name a function of one variable.")
            curves.append(function)
        return curves

    def need_something(self) -> None:
        if not self.functions and not self.kernels and not self.document.traces:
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
    running: Running = Running(),  # noqa: B008
    unbound: Sequence[str] = (),
    shared: Collection[str] = (),
    draws_constants: bool = False,
) -> Request:
    """Read the files, bind the functions and start the kernels that a question is about.

    Args:
        subjects: functions, files and data, in any order.
        options: the keywords that questions share.
        against: a reference, which is always read and never run.
        default: the functions for when there is nothing else.
        needs_y: if no function is named, the question is about measured outputs.
        running: what may be executed.
        unbound: parameters that need no value.
        shared: settings that no function need use.
        draws_constants: a bare number beside a curve is a level line, and no input that lost its option.
    """
    span, points = _read_grid(options)
    order = whole("derivative", options.get("derivative") or 0, 0, 2)
    precision = _read_precision(options, running)
    found, sweep = sort_subjects(subjects), read_sweep(options)
    document = read_document(found, options, needs_y and not found.functions)
    given_x = _read_x(options.get("x"))
    inputs = [given_x] if given_x else document.traces
    if not inputs:
        refuse_loose_numbers(found.functions, are_constants=draws_constants or span is not None)
    code = make_kernels(found.functions, running, precision.dtype, sweep)
    refuse_library(against)

    # A setting that a kernel took need not be used by a formula as well.
    settings = _Settings(sweep, {*code.parameters, *shared}, unbound)
    if found.functions:
        functions, references = settings.bind(code.unrun, against, document)
    else:
        functions, references = _bind_those_of_files(settings, default, against, document)
    bound = [*functions, *references]
    _check_shapes(bound, inputs)

    asks_for_grid = bool((functions or code.kernels) and (span or points))
    on_grid = not inputs or (given_x is None and asks_for_grid)
    return Request(
        functions=functions,
        kernels=code.elementwise_only(on_grid),
        references=references,
        document=_overlaid(document, span, points, order, [*code.sources, *_sources(bound)]),
        given_x=given_x,
        given_span=span,
        on_grid=on_grid,
        precision=precision,
        notes=[*found.notes, *document.notes, *_notes(bound), *_notes_on_running(running, code.kernels)],
    )


class _Settings(NamedTuple):
    """The caller's values of parameters, which override those of a file."""

    sweep: dict[str, list[str]]
    optional: Collection[str]  # those of `sweep` that no function need use
    unbound: Sequence[str]

    def bind(
        self, subjects: Sequence[Subject], against: Subject, document: Document
    ) -> list[list[AnyFunction]]:
        """The functions, and the references."""
        arguments = [as_function(subject) for subject in subjects]
        are_bound = all(isinstance(argument, AnyFunction) for argument in arguments)
        return bind(
            [arguments, [] if against is None else [as_function(against)]],
            {name: values for name, values in self.sweep.items() if name not in self.optional},
            {**document.settings, **self.sweep},
            () if are_bound else self.unbound,
        )


def _bind_those_of_files(
    settings: _Settings, default: Sequence[str], against: Subject, document: Document
) -> list[list[AnyFunction]]:
    if not document.activations:
        return settings.bind(() if document.traces else default, against, document)
    overrides = settings.sweep | {name: ["1"] for name in settings.unbound}
    _check_activations(document, overrides, is_shared=against is not None or bool(document.layers))
    functions, references = settings.bind(document.activations, against, document)
    if len(document.blocks) > 1:
        from actcli.inputs.settings import functions_by_block

        functions = functions_by_block(document, overrides)
    return [functions, references]


def _overlaid(
    document: Document, span: Span | None, points: int | None, order: int, sources: list[str]
) -> Document:
    return document._replace(
        span=span or document.span,
        points=points or document.points,
        derivative=order or document.derivative,
        paths=[*document.paths, *sources],
    )


def _sources(functions: Sequence[AnyFunction]) -> list[str]:
    return [path for function in functions for path in function.sources]


def _notes(functions: Sequence[AnyFunction]) -> list[str]:
    return [note for function in functions for note in function.notes]


def _read_precision(options: AnyOptions, running: Running) -> Precision:
    dtype = options.get("dtype") or ("float32" if running.run else None)
    return read_precision(dtype, options.get("inner_dtype"), options.get("exact", False))


def _read_grid(options: AnyOptions) -> tuple[Span | None, int | None]:
    ends, points = options.get("range"), options.get("points")
    if options.get("x") is not None and (ends is not None or points is not None):
        raise Error(
            f"{option('x')} lists the inputs, and {option('range')} and {option('points')} make a grid.",
            "Use one or the other.",
        )
    return read_span_option(options), None if points is None else whole("points", points, 2, caps.POINTS)


def read_span_option(options: AnyOptions) -> Span | None:
    ends = options.get("range")
    return None if ends is None else read_span([as_text(end) for end in pair("range", ends)], option("range"))


def _check_shapes(functions: Sequence[AnyFunction], traces: Sequence[Trace]) -> None:
    for function in functions:
        if isinstance(function, VectorFunction):
            for trace in traces:
                function.check_shape(trace.shape)


def _notes_on_running(running: Running, kernels: Sequence[Kernel]) -> list[str]:
    if not running.run:
        return []
    if not kernels:
        return [
            f"{option('run', True)} ran nothing: a formula is not code, "
            "and a function that a data file names is never run."
        ]
    return [f"Run with {kernel.description}." for kernel in kernels]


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


def _read_x(x: object) -> Trace | None:
    if x is None:
        return None
    array = as_array(x).astype(np.float64)
    if not array.size:
        raise Error(f"{option('x')} is empty.", "Give at least one number.")
    rows = array.reshape(-1, array.shape[-1]) if array.ndim > 1 else array.ravel()
    return Trace("trace 1", rows, stored_shape=array.shape)


def _check_activations(document: Document, sweep: dict[str, list[str]], is_shared: bool) -> None:
    """So that a fault in a file's own functions is reported with the file. Others may share its settings."""
    try:
        required = {} if is_shared else document.settings
        bind([document.activations], required, {**document.settings, **sweep}, may_run=False)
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
