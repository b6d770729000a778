"""Pair each input with the factors of its outputs: another trace, or the other half of its last axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from actcli.api.options import AnyOptions
from actcli.api.request import Request
from actcli.compute.gating import multiplied
from actcli.compute.values import Evaluator, Precision
from actcli.data import Trace
from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.functions import AnyFunction, VectorFunction, bind
from actcli.inputs.names import matching, picked_traces
from actcli.wording import option


def with_factors(options: AnyOptions, times: str | None) -> AnyOptions:
    """The options to read files with: `gated` picks the traces itself, once it has found their factors."""
    return options if times is None else {**options, "trace": ()}


def gated(
    request: Request, traces: Sequence[Trace], options: AnyOptions, times: str | None
) -> tuple[Request, Sequence[Trace]]:
    """glu and its relatives become their gate functions, on traces that hold the two halves."""
    if times is not None:
        if not request.functions or any(isinstance(each, VectorFunction) for each in request.functions):
            raise Error(f"{option('times')} needs functions of one variable.", "Name one, such as silu.")
        if traces is not request.document.traces:
            raise Error(
                f"{option('times')} pairs the traces of a file.", "Name one, and give no other inputs."
            )
        picked = options.get("trace") or ()
        return request, _paired(
            traces, [picked] if isinstance(picked, str) else picked, str(times), request.notes
        )
    units = [each for each in request.functions if isinstance(each, VectorFunction) and each.kind.gate]
    if not units:
        return request, traces
    first = units[0]
    if len(units) < len(request.functions) or any(each.gate_first != first.gate_first for each in units):
        raise Error(
            f"{first.label} splits its input, and not all the other functions split it alike.",
            "Evaluate them one at a time.",
        )
    half, other = ("first", "second") if first.gate_first else ("second", "first")
    request.notes.append(
        f"The {half} half of the last axis was taken as the gate, x. "
        f"With {option('set', 'gate_first', int(not first.gate_first))} it is the {other}."
    )
    if any(trace.outputs is not None for trace in traces):
        request.notes.append(f"The data's y was left out: {first.label} gives half as many values.")
    return request._replace(functions=list(map(_gate, units))), [_halved(each, first) for each in traces]


def gated_values(function: VectorFunction, x: np.ndarray, order: int, precision: Precision) -> np.ndarray:
    """Of glu or a relative, with a last axis half as long as that of x."""
    halves = _halves(x.shape, function, "x")
    gate, factors = (precision.inputs(x[..., half]) for half in halves)
    return multiplied(Evaluator([_gate(function)], order, precision), gate, factors)[0][-1]


def _gate(function: VectorFunction) -> AnyFunction:
    return bind([[function.kind.gate]], {}, {})[0][0]._replace(label=function.label)


def _halves(shape: tuple[int, ...], function: VectorFunction, name: str) -> tuple[slice, slice]:
    """The gate's, and the other."""
    width = shape[-1] if shape else 1
    if width % 2:
        raise Error(
            f"{function.label} splits the last axis in halves, and that of {name} has length {width:,}.",
            "Give an even number of values.",
        )
    first, second = slice(width // 2), slice(width // 2, None)
    return (first, second) if function.gate_first else (second, first)


def _halved(trace: Trace, function: VectorFunction) -> Trace:
    from actcli.inputs.stored import StoredArray

    rows = trace.inputs
    if not isinstance(rows, StoredArray):
        rows = StoredArray.of(rows[0 : rows.shape[0]].reshape(trace.shape))
    gate, other = _halves(rows.stored_shape, function, excerpt(trace.name))
    shape = (*rows.stored_shape[:-1], rows.stored_shape[-1] // 2)

    def part(half: slice) -> StoredArray:
        return replace(rows, whole=lambda: rows.whole()[..., half], stored_shape=shape)

    labels = trace.labels if trace.is_matrix or trace.labels is None else trace.labels[gate]
    return Trace(trace.name, part(gate), labels=labels, stored_shape=shape, times=part(other))


def _paired(traces: Sequence[Trace], patterns: Sequence[str], times: str, notes: list[str]) -> list[Trace]:
    """Traces pair where the wildcards matched the same text. A plain name pairs with every trace."""
    by_name = {trace.name: trace for trace in traces}
    factors = {texts: by_name[name] for name, texts in matching(times, list(by_name)).items()}
    if not factors:
        hint = suggestion(times, by_name) or f"The traces are {excerpt(', '.join(by_name), 200)}."
        raise Error(f"{option('times')}: there is no trace {excerpt(times)}.", hint)
    inputs = picked_traces([("", trace) for trace in traces], patterns, several=False)
    taken = {factor.name for factor in factors.values()}
    inputs = [trace for trace in inputs if trace.name not in taken] or [
        trace._replace(y=None)
        for trace in inputs
        if trace.outputs is not None  # a table of x and factors
    ]
    if not inputs:
        raise Error(f"{option('times', times)} leaves no trace as the input.", "Use a narrower pattern.")
    matched = {name: texts for each in patterns for name, texts in matching(each, list(by_name)).items()}
    pairs = [(trace, factors.get((), factors.get(matched.get(trace.name, ())))) for trace in inputs]
    if unused := sorted(taken - {factor.name for _, factor in pairs if factor}):
        notes.append(f"Left out, as no input pairs with them: {excerpt(', '.join(unused), 200)}.")
    return [_with_factor(trace, factor, times) for trace, factor in pairs]


def _with_factor(trace: Trace, factor: Trace | None, times: str) -> Trace:
    if factor is None:
        raise Error(
            f"no trace of {option('times', times)} pairs with {excerpt(trace.name)}.",
            f"Give {option('trace')} a pattern whose * stands for the same text.",
        )
    own, theirs = (each.shape for each in (trace, factor))
    if own != theirs:
        raise Error(
            f"{excerpt(trace.name)} has shape {own} and {excerpt(factor.name)} has shape {theirs}.",
            f"Give {option('times')} tensors of the input's shape.",
        )
    return trace._replace(times=factor.x if factor.y is None else factor.y)
