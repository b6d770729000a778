"""The properties of a function, all computed from its formula."""

import math

from actcli.compute.describe.signal import signal_figures
from actcli.formula.derivative import derivative
from actcli.formula.floats.evaluate import value_at_infinity
from actcli.formula.rigorous.balls import working_precision
from actcli.formula.text import to_text
from actcli.frontends.functions import AnyFunction, Function
from actcli.proof.extremes import BUDGET, extremes, kinks
from actcli.proof.verdict import prove
from actcli.results.descriptions import Analysis, Description, Shape, Signal


def describe(function: AnyFunction) -> Description:
    row = function.row
    if isinstance(function, Function):
        formula = row.formula if row and function.text == f"{row.name}(x)" else function.understood()
        parameters, analysis = function.parameters, _analysis(function)
    else:
        is_gated, analysis = bool(function.kind.gate), None
        logits = f"({to_text(function.inner)})" if function.inner else "x"
        formula = function.row.formula + f", for z = {logits}/temperature" * (not is_gated)
        name, value = (
            ("gate_first", function.gate_first) if is_gated else ("temperature", function.temperature)
        )
        parameters = {name: f"{value:g}"}
    return Description(
        function=function.label,
        formula=formula,
        aliases=[name for name in (row.name, *row.aliases.split()) if name != function.label] if row else (),
        parameters=", ".join(f"{name}={value}" for name, value in parameters.items()),
        note=row.note if row else "",
        analysis=analysis,
    )


def _analysis(function: Function) -> Analysis:
    tree = function.exact_tree()
    check, found = prove(function.label, function.exact_typed(), -math.inf, math.inf, BUDGET)
    slope, limits = to_text(derivative(tree)), (value_at_infinity(tree, -1), value_at_infinity(tree, 1))
    if check.verdict == "undefined":
        return Analysis(check, slope, Shape(*limits), Signal(), ["kinks"])
    with working_precision():
        least, most = extremes(tree, found, 0)
        least_slope, most_slope = extremes(tree, found, 1)
        corners, are_all_corners = kinks(found)
    # A jump has no bound on its slope, and a function without one is bounded by its steepest slope.
    steepest = math.inf if check.jumps else max(-least_slope.value, most_slope.value) + 0.0
    is_continuous = check.jumps_complete and not check.jumps
    proved = {
        "min": least.proved,
        "max": most.proved,
        "min_slope": least_slope.proved,
        "max_slope": most_slope.proved,
        "lipschitz": bool(check.jumps)
        or any(each.proved and math.isinf(each.value) for each in (least_slope, most_slope))
        or (is_continuous and least_slope.proved and most_slope.proved),
        "kinks": are_all_corners,
    }
    shape = Shape(
        *limits, least.value, most.value, least_slope.value, most_slope.value, steepest, tuple(corners)
    )
    signal = signal_figures(tree, corners, is_continuous)
    return Analysis(
        check, slope, shape, signal, [name for name, is_proved in proved.items() if not is_proved]
    )
