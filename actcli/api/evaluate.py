"""What are its values?"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from actcli.api.options import (
    AnyOptions,
    FileOptions,
    Number,
    RangeOptions,
    is_given,
    only_for,
    shared_options,
    with_factors,
)
from actcli.api.question import question
from actcli.api.request import Request, read_request
from actcli.api.results import Columns
from actcli.api.running import Running, why_only_a_model
from actcli.api.subjects import Subject, sort_subjects
from actcli.compute.grids import AllValues
from actcli.compute.listing import listing
from actcli.compute.values import Evaluator
from actcli.data import Trace
from actcli.errors import Error
from actcli.frontends.functions import VectorFunction
from actcli.render.text import counted
from actcli.wording import option


class _JacobianOptions(RangeOptions, FileOptions, total=False):
    x: Any
    points: int | None


@question
def evaluate(
    *subjects: Subject,
    x: Any = None,
    range: Sequence[Number] | None = None,
    points: int | None = None,
    derivative: int = 0,
    set: Mapping[str, Number | Sequence[Number]] | None = None,
    dtype: str | None = None,
    inner_dtype: str | None = None,
    exact: bool = False,
    run: bool = False,
    call: str | None = None,
    jacobian: bool = False,
    times: str | None = None,
    all_values: bool = False,
    trace: str | Sequence[str] = (),
    x_column: str | int | None = None,
    header: bool | None = None,
    bits: str | None = None,
) -> Columns:
    """Values and derivatives, right to 12 digits: a row for each input.

    >>> import actcli
    >>> actcli.evaluate("relu", "gelu", x=[-1, 1]).gelu
    array([-0.15865525,  0.84134475])

    Args:
        subjects: functions, files and arrays. With data alone, the table is that data.
        x: the inputs, in place of the data's.
        range: with `points`, evenly spaced inputs. With no inputs at all, 101 from -5 to 5.
        derivative: add the first (1), or the first two (2) derivatives.
        set: a value for each parameter, or several to sweep.
        dtype: round the input and every step to this format, such as "bfloat16".
        inner_dtype: round the steps to this format, and only the input and the result to `dtype`.
        exact: round the true result once, to `dtype` or to float64.
        run: compile or import the code that is named, and call it.
        call: with `run`, a statement of C that fills y from x, each of length n.
        jacobian: give the whole Jacobian of vector functions, with a row for each output and input.
        times: a pattern for the traces that multiply the outputs, as in a gated unit.
        all_values: take every finite value of `dtype` as the inputs.
        trace: use only the traces that match these patterns.
        x_column: the column or array that is the input.
        header: whether a table's first row holds names. By default that is inferred.
        bits: read hexadecimal cells and unsigned integers as bit patterns of this format.
    """
    given = shared_options(locals())
    if jacobian:
        only_for(
            "jacobian", {**given, "run": run, "times": times, "all_values": all_values}, _JacobianOptions
        )
        return _jacobians(read_request(subjects, given), has_arrays=bool(sort_subjects(subjects).data))
    request = read_request(subjects, with_factors(given, times), running=Running(run, call))
    traces = traces_to_evaluate(request, given, all_values)
    if times is not None or request.has_vector:
        from actcli.api.gating import gated

        request, traces = gated(request, traces, given, times)
    evaluator = _evaluator(request)
    if request.kernels and not request.functions:
        request.ignore(given, ["inner_dtype", "exact"], "code that is run does its own rounding")
    data_columns = 1 if traces[0].outputs is None else 2
    found = Columns(
        listing(traces, evaluator),
        partial(missing_values, evaluator),
        shapes={trace.name: trace.shape for trace in traces},
        outputs=len(evaluator.labels) * (evaluator.order + 1) or data_columns,
    )
    found = found.told([*request.notes, *_doubts(request)], request.document.paths)
    if sort_subjects(subjects).data or (run and any(map(callable, subjects))):
        found.to_dict()  # now, since the caller may change an array or a layer later
    return found


def _jacobians(request: Request, has_arrays: bool) -> Columns:
    from actcli.compute.jacobian import jacobian_table

    vectors = [function for function in request.functions if isinstance(function, VectorFunction)]
    if not vectors or len(vectors) < len(request.functions):
        raise Error(
            f"{option('jacobian', True)} is for functions of a whole vector, such as softmax.",
            f"For the slope of any other, use {option('derivative', 1)}.",
        )
    found = Columns(jacobian_table(vectors, request.inputs())).told(request.notes, request.document.paths)
    if has_arrays:
        found.to_dict()  # now, since the caller may change an array later
    return found


def _evaluator(request: Request) -> Evaluator:
    order = request.document.derivative
    if not request.kernels:
        return Evaluator(request.functions, order, request.precision)
    if order:
        raise Error(
            f"code that is run gives values alone, with no {option('derivative', order)}.",
            "Use check-gradient for what autograd gives.",
        )
    from actcli.compute.kernel_values import EvaluatorWithKernels

    return EvaluatorWithKernels(request.functions, request.kernels, request.precision)


def _doubts(request: Request) -> Iterator[str]:
    """Where the code that runs may give other numbers."""
    for function in request.functions:
        if doubt := why_only_a_model(function.origin, request.precision.dtype):
            yield f"{function.label}: {doubt}"


def traces_to_evaluate(request: Request, options: AnyOptions, all_values: bool) -> Sequence[Trace]:
    """The inputs that the options ask for, or else the data's own."""
    request.need_something()
    chosen = [name for name in ("x", "range", "points") if is_given(options.get(name))]
    replacing = "all_values" if all_values else next(iter(chosen), None)
    if not request.functions and not request.kernels:
        _check_data_alone(request, options, replacing)
    if request.document.traces and replacing:
        request.notes.append(f"The data's own inputs were left out: {option(replacing)} takes their place.")
    if not all_values:
        return request.inputs()
    if not request.precision.dtype or {"x", "points"} & set(chosen):
        raise Error(
            f"{option('all_values', True)} takes every value of a format as the inputs.",
            f"Use it with {option('dtype')}, and without {option('x')} or {option('points')}.",
        )
    return [Trace("trace 1", AllValues(request.precision.dtype, request.document.span))]


def _check_data_alone(request: Request, options: AnyOptions, gives_inputs: str | None) -> None:
    if gives_inputs:
        raise Error(f"{option(gives_inputs)} gives inputs to functions.", "Name one, or remove the option.")
    request.ignore(options, ("inner_dtype", "exact"), "there is no function to evaluate")
    if options.get("derivative"):
        request.notes.append(f"{option('derivative')} has no effect: data alone has no derivative.")


def missing_values(evaluator: Evaluator) -> list[str]:
    return [
        f"{label}: NaN for {counted(count, 'input')} {cause}"
        for (label, cause), count in evaluator.missing().items()
    ]
