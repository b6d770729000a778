"""The properties of a function, all computed from its formula."""

import math

from actcli.compute.describe.conventions import pytorch_gain
from actcli.compute.describe.signal import signal_figures
from actcli.formula.derivative import derivative
from actcli.formula.floats.evaluate import value_at_infinity
from actcli.formula.rigorous.balls import working_precision
from actcli.formula.text import to_text
from actcli.frontends.functions import AnyFunction, Function, VectorFunction
from actcli.proof.extremes import Extreme, regions, slope_range, value_range
from actcli.proof.kinks import Kinks, find_kinks
from actcli.proof.verdict import prove
from actcli.results.descriptions import Analysis, Description, Shape, Signal

_BUDGET = 2.0


def describe(function: AnyFunction) -> Description:
    """A function's names and formula, and for an elementwise one its analysis."""
    row = function.row
    if isinstance(function, Function):
        formula = row.formula if row and function.text == f"{row.name}(x)" else function.understood()
        parameters, analysis = function.parameters, _analysis(function)
    else:
        (formula, parameters), analysis = _vector_definition(function), None
    names = (row.name, *row.aliases.split()) if row else ()
    return Description(
        function=function.label,
        formula=formula,
        aliases=[name for name in names if name != function.label],
        parameters=", ".join(f"{name}={value}" for name, value in parameters.items()),
        note=row.note if row else "",
        analysis=analysis,
    )


def _vector_definition(function: VectorFunction) -> tuple[str, dict[str, str]]:
    if function.kind.gate:
        return function.row.formula, {"gate_first": f"{function.gate_first:g}"}
    logits = f"({to_text(function.inner)})" if function.inner else "x"
    formula = f"{function.row.formula}, for z = {logits}/temperature"
    return formula, {"temperature": f"{function.temperature:g}"}


def _analysis(function: Function) -> Analysis:
    tree = function.exact_tree()
    analysis, kinks = prove_shape(function, _BUDGET)
    if kinks is None:
        return analysis
    return analysis._replace(signal=signal_figures(tree, kinks), pytorch_gain=pytorch_gain(tree))


def prove_shape(function: Function, seconds: float) -> tuple[Analysis, Kinks | None]:
    """The analysis without its signal, and the kinks unless the function is undefined somewhere.

    The verdict gets the whole budget. Each of the four extremes gets a quarter of it, as do the kinks.
    """
    tree = function.exact_tree()
    check, partition = prove(function.label, function.exact_typed(), -math.inf, math.inf, seconds)
    slope, limits = to_text(derivative(tree)), (value_at_infinity(tree, -1), value_at_infinity(tree, 1))
    if check.verdict == "undefined":
        return Analysis(check, slope, Shape(*limits), Signal(), ["kinks"]), None
    with working_precision():
        parts = regions(tree, partition)
        values, slopes = value_range(tree, parts, seconds / 4), slope_range(tree, parts, seconds / 4)
        kinks = find_kinks(tree, parts, seconds / 4)
    lipschitz = _lipschitz(*slopes, False if check.jumps else kinks.is_continuous)
    figures = dict(zip(("min", "max", "min_slope", "max_slope", "lipschitz"), (*values, *slopes, lipschitz)))
    unproved = [name for name, figure in figures.items() if not figure.proved]
    if not kinks.are_all:
        unproved.append("kinks")
    least, greatest, least_slope, greatest_slope, steepest = (figure.value for figure in figures.values())
    shape = Shape(*limits, least, greatest, least_slope, greatest_slope, steepest, tuple(kinks.places))
    return Analysis(check, slope, shape, Signal(), unproved), kinks


def _lipschitz(least: Extreme, greatest: Extreme, is_continuous: bool | None) -> Extreme:
    """A jump has no bound on its steepness. A function without one is bounded by its steepest slope."""
    if is_continuous is False or any(end.proved and math.isinf(end.value) for end in (least, greatest)):
        return Extreme(math.inf, True)
    steepest = max(-least.value, greatest.value) + 0.0
    return Extreme(steepest, bool(is_continuous) and least.proved and greatest.proved)
