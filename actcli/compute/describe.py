"""The properties of a function, all computed from its formula."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import ctx

from actcli.compute.gaussian import mean_square
from actcli.compute.landmarks import landmarks
from actcli.compute.proof.budget import Budget, OutOfBudget
from actcli.compute.proof.charts import Charts
from actcli.compute.proof.points import Point, sign_at, span
from actcli.compute.proof.survey import Stretch, Survey, one_sided
from actcli.compute.proof.verdict import magnitude, prove
from actcli.compute.values import Evaluator
from actcli.formula.balls import PRECISIONS
from actcli.formula.derivative import derivative
from actcli.formula.evaluate import evaluate, value_at_infinity
from actcli.formula.functions import AnyFunction, Function
from actcli.formula.intervals import enclose
from actcli.formula.polynomials import TooHard
from actcli.formula.text import to_text
from actcli.formula.tree import Node
from actcli.results import Description

_SECONDS = 2.0


class _Extreme(NamedTuple):
    value: float
    proved: bool


def describe(function: AnyFunction) -> Description:
    row = function.row
    named = Description(function.label, row.formula if row else "")
    if row:
        settings = (
            function.settings
            if isinstance(function, Function)
            else {"temperature": f"{function.temperature:g}"}
        )
        values = ", ".join(f"{name}={value}" for name, value in (row.defaults | settings).items())
        aliases = [name for name in (row.name, *row.aliases.split()) if name != function.label]
        named = named._replace(aliases=aliases, parameters=values, note=row.note)
    if not isinstance(function, Function):
        return named
    tree = function.exact_tree()
    check, found = prove(function.label, tree, -math.inf, math.inf, _SECONDS)
    defined = check.verdict != "undefined"
    with ctx.workprec(PRECISIONS[0]):
        names = ("min", "max", "min_slope", "max_slope")
        extremes = dict(
            zip(names, (*_extremes(tree, found, 0), *_extremes(tree, found, 1)) if defined else ())
        )
        kinks, all_kinks = _kinks(found) if defined else ([], False)
    figures = {
        "limit_left": value_at_infinity(tree, -1),
        "limit_right": value_at_infinity(tree, 1),
        **{name: extremes[name].value if defined else math.nan for name in names},
        "kinks": kinks,
        **(_signal_figures(function, kinks) if defined else {"gain": math.nan, "gradient_factor": math.nan}),
    }
    unproved = [name for name, extreme in extremes.items() if not extreme.proved] + ["kinks"] * (
        not all_kinks
    )
    return named._replace(
        formula=named.formula or function.text,
        parameters=named.parameters
        or ", ".join(f"{name}={value}" for name, value in function.settings.items()),
        derivative=to_text(derivative(tree)),
        check=check,
        figures=figures,
        unproved=unproved,
    )


def _extremes(tree: Node, found: Survey, order: int) -> tuple[_Extreme, _Extreme]:
    """The infimum and supremum of the function or its slope: they lie at ends of monotonic stretches."""
    stretches = _slope_stretches(found) if order else found.stretches
    subject = derivative(tree) if order else tree
    values = [] if order else [magnitude(seam.tree, seam.point) for seam in found.seams if seam.tree]
    doubts = []
    for stretch in stretches:
        ends = [
            magnitude(one_sided(stretch.tree, end, side), end) if stretch.tree else math.nan
            for end, side in ((stretch.lo, 1), (stretch.hi, -1))
        ]
        values += ends
        if stretch.direction is None or any(map(math.isnan, ends)):
            doubts.append(enclose(stretch.tree or subject, span(stretch.lo, stretch.hi)))
    values += [value_at_infinity(subject, side) for side in (-1, 1)] if doubts else []

    def greatest(sign: int) -> _Extreme:
        best = max((sign * value for value in values if not math.isnan(value)), default=-math.inf)
        bound = max((float(each.hi if sign > 0 else -each.lo) for each in doubts), default=-math.inf)
        if bound <= best or math.isclose(bound, best, rel_tol=1e-13):
            return _Extreme(sign * best + 0.0, True)
        return _Extreme(sign * max(best, _sampled_greatest(sign * subject)) + 0.0, False)

    return greatest(-1), greatest(1)


def _slope_stretches(found: Survey) -> list[Stretch]:
    charts, stretches = Charts(Budget(_SECONDS)), []
    for stretch in found.stretches:
        slope = stretch.tree and derivative(stretch.tree)
        parts = [Stretch(stretch.lo, stretch.hi, slope)]
        with suppress(TooHard, OutOfBudget):
            if slope:
                cells = charts.of(derivative(slope), stretch.lo, stretch.hi, strict=False)
                parts = [Stretch(cell.lo, cell.hi, slope, cell.sign) for cell in cells]
        stretches += parts
    return stretches


def _sampled_greatest(tree: Node) -> float:
    """inf if the samples keep growing with their distance from 0."""
    offsets = np.geomspace(0.01, 1, 500)
    near, far = (
        np.nanmax(evaluate((tree,), np.append(offsets, -offsets) * reach)[0], initial=-np.inf)
        for reach in (1e2, 1e4)
    )
    return math.inf if far > 10 * abs(near) else float(max(near, far))


def _kinks(found: Survey) -> tuple[list[float], bool]:
    """The points with no derivative, and whether they are proved to be all."""
    kinks, complete = [], all(stretch.tree for stretch in found.stretches)
    for left, seam, right in zip(found.stretches, found.seams[1:], found.stretches[1:]):
        if left.tree and right.tree and not (left.tree is seam.tree is right.tree):
            bent = seam.into or seam.out or _bend(left.tree, right.tree, seam.point)
            complete &= bent is not None and None not in (seam.into, seam.out)
            kinks += [float(seam.point)] if bent else []
    return kinks, complete


def _bend(left: Node, right: Node, point: Point) -> int | None:
    before, after = one_sided(derivative(left), point, -1), one_sided(derivative(right), point, 1)
    if isinstance(before, Node) and isinstance(after, Node):
        return sign_at(after - before, point)
    return 1 if math.inf in (abs(each) for each in (before, after) if isinstance(each, float)) else None


def _signal_figures(function: Function, kinks: list[float]) -> dict[str, float]:
    near = landmarks(function.tree, np.linspace(-38, 38, 761))[1]
    breaks = np.concatenate([kinks, near[::3]])
    values, slopes = Evaluator([function]), Evaluator([function], 1)
    power = mean_square(lambda z: values(z)[0][0], breaks)
    slope_power = mean_square(lambda z: slopes(z)[0][1], breaks)
    if not 0 < power < math.inf:
        return {
            "gain": math.inf if power == 0 else 0.0 if power > 0 else math.nan,
            "gradient_factor": math.nan,
        }
    return {"gain": power**-0.5, "gradient_factor": slope_power / power}
