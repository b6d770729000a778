"""What a question was asked, from its subjects and files together. An option overrides a file."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from actcli import caps
from actcli.api.options import AnyOptions, as_text, ignored, one_of, pair, whole
from actcli.api.precision import read_format, read_precision
from actcli.api.running import Running, make_kernels, refuse_library
from actcli.api.subjects import Subject, Subjects, as_function, sort_subjects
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
    """
    span, points = _read_grid(options)
    order = whole("derivative", options.get("derivative") or 0, 0, 2)
    dtype = options.get("dtype") or ("float32" if running.run else None)
    precision = read_precision(dtype, options.get("inner_dtype"), options.get("exact", False))
    found, sweep = sort_subjects(subjects), read_sweep(options)
    document = read_document(found, options, needs_y and not found.functions)
    given_x = None if options.get("x") is None else _read_x(options["x"])
    code = make_kernels(found.functions, running, precision.dtype, sweep)
    refuse_library(against)

    names = [as_function(subject) for subject in code.unrun]
    overrides = sweep | {name: ["1"] for name in unbound}
    if not found.functions:
        names = list(document.activations or (() if document.traces else default))
        _check_activations(document, overrides, against is not None)
    # A setting that a kernel took need not be used by a formula as well.
    required = {name: values for name, values in sweep.items() if name not in (*code.parameters, *shared)}
    is_unread = not all(isinstance(name, AnyFunction) for name in names)
    functions, references = bind(
        [names, [] if against is None else [as_function(against)]],
        required,
        {**document.settings, **sweep},
        unbound if is_unread else (),
    )
    if not found.functions and document.activations and len(document.blocks) > 1:
        from actcli.inputs.settings import functions_by_block

        functions = functions_by_block(document, overrides)
    bound = [*functions, *references]
    _check_shapes(bound, [given_x] if given_x else document.traces)

    asks_for_grid = bool((functions or code.kernels) and (span or points))
    return Request(
        functions=functions,
        kernels=code.kernels,
        references=references,
        document=document._replace(
            span=span or document.span,
            points=points or document.points,
            derivative=order or document.derivative,
            paths=[*document.paths, *code.sources, *(path for read in bound for path in read.sources)],
        ),
        given_x=given_x,
        given_span=span,
        on_grid=given_x is None and (asks_for_grid or not document.traces),
        precision=precision,
        notes=[
            *found.notes,
            *document.notes,
            *(note for read in bound for note in read.notes),
            *_notes_on_running(running, code.kernels),
        ],
    )


def shared_options(arguments: Mapping[str, Any]) -> AnyOptions:
    """The keywords that questions share, out of all the arguments of one."""
    options: Any = {name: value for name, value in arguments.items() if name in AnyOptions.__annotations__}
    return options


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


def _read_x(x: object) -> Trace:
    array = as_array(x).astype(np.float64)
    if not array.size:
        raise Error(f"{option('x')} is empty.", "Give at least one number.")
    rows = array.reshape(-1, array.shape[-1]) if array.ndim > 1 else array.ravel()
    return Trace("trace 1", rows, stored_shape=array.shape)


def _check_activations(document: Document, sweep: dict[str, list[str]], has_reference: bool) -> None:
    """So that a fault in a file's own functions is reported with the file. Others may share its settings."""
    if not document.activations:
        return
    is_shared = has_reference or bool(document.layers)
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
