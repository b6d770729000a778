"""Pair each input with the factors of its outputs: another trace, or the other half of its last axis."""

from collections.abc import Sequence

from actcli.api.halves import gate_of, halved
from actcli.api.options import AnyOptions
from actcli.api.request import Request
from actcli.data import Trace
from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.functions import VectorFunction
from actcli.inputs.names import matching, picked_traces
from actcli.wording import option


def gated(
    request: Request, traces: Sequence[Trace], options: AnyOptions, times: str | None
) -> tuple[Request, Sequence[Trace]]:
    """Give each trace its factors, if the request is about a gated block.

    Args:
        request: its glu and relatives are replaced by their gate functions.
        traces: the inputs.
        options: `trace` picks among the traces.
        times: a pattern for the traces that hold the factors.
    """
    if times is not None:
        _check_times(request, traces)
        picked = options.get("trace") or ()
        patterns = [picked] if isinstance(picked, str) else picked
        return request, _paired(traces, patterns, str(times), request.notes)
    fused = [f for f in request.functions if isinstance(f, VectorFunction) and f.kind.gate]
    return _split(request, traces, fused) if fused else (request, traces)


def _check_times(request: Request, traces: Sequence[Trace]) -> None:
    if not request.functions or any(isinstance(function, VectorFunction) for function in request.functions):
        raise Error(f"{option('times')} needs functions of one variable.", "Name one, such as silu.")
    if traces is not request.document.traces:
        raise Error(f"{option('times')} pairs the traces of a file.", "Name one, and give no other inputs.")


def _split(
    request: Request, traces: Sequence[Trace], fused: Sequence[VectorFunction]
) -> tuple[Request, Sequence[Trace]]:
    first = fused[0]
    if len(fused) < len(request.functions) or any(other.gate_first != first.gate_first for other in fused):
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
    return request._replace(functions=list(map(gate_of, fused))), [halved(trace, first) for trace in traces]


def _paired(traces: Sequence[Trace], patterns: Sequence[str], times: str, notes: list[str]) -> list[Trace]:
    """Traces pair where the wildcards matched the same text. A plain name pairs with every trace."""
    names = [trace.name for trace in traces]
    factors = _factors(traces, times)
    unused = {factor.name for factor in factors.values()}
    matched = {name: texts for pattern in patterns for name, texts in matching(pattern, names).items()}
    paired = []
    for trace in _gate_inputs(traces, patterns, unused, times):
        factor = factors.get((), factors.get(matched.get(trace.name, ())))
        paired.append(_with_factor(trace, factor, times))
        if factor:
            unused.discard(factor.name)
    if unused:
        notes.append(f"Left out, as no input pairs with them: {excerpt(', '.join(sorted(unused)), 200)}.")
    return paired


def _factors(traces: Sequence[Trace], times: str) -> dict[tuple[str, ...], Trace]:
    """The traces that `times` names, by the texts that its wildcards matched."""
    by_name = {trace.name: trace for trace in traces}
    factors = {texts: by_name[name] for name, texts in matching(times, list(by_name)).items()}
    if not factors:
        hint = suggestion(times, by_name) or f"The traces are {excerpt(', '.join(by_name), 200)}."
        raise Error(f"{option('times')}: there is no trace {excerpt(times)}.", hint)
    return factors


def _gate_inputs(
    traces: Sequence[Trace], patterns: Sequence[str], factors: set[str], times: str
) -> list[Trace]:
    picked = picked_traces([("", trace) for trace in traces], patterns, several=False)
    inputs = [trace for trace in picked if trace.name not in factors]
    if not inputs:  # a table of x and factors is one trace, whose y holds the factors
        inputs = [trace._replace(y=None) for trace in picked if trace.outputs is not None]
    if not inputs:
        raise Error(f"{option('times', times)} leaves no trace as the input.", "Use a narrower pattern.")
    return inputs


def _with_factor(trace: Trace, factor: Trace | None, times: str) -> Trace:
    if factor is None:
        raise Error(
            f"no trace of {option('times', times)} pairs with {excerpt(trace.name)}.",
            f"Give {option('trace')} a pattern whose * stands for the same text.",
        )
    own, theirs = trace.shape, factor.shape
    if own != theirs:
        raise Error(
            f"{excerpt(trace.name)} has shape {own} and {excerpt(factor.name)} has shape {theirs}.",
            f"Give {option('times')} tensors of the input's shape.",
        )
    return trace._replace(times=factor.x if factor.y is None else factor.y)
