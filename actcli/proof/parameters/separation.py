"""Write f(x; a) as k(a) * (P(u) + t(a)*Q(u)) plus a term in a alone, where u is x scaled and shifted.

For x*sigmoid(a*x) and a > 0: u is a*x, k is 1/a, P is u*sigmoid(u), and Q is 0.

All of it holds on one open interval of a, throughout which every sign that is asked for is the same.
A `Place` stands for that interval. Trees of a alone are written in X, as those of u are, so that the
same tools serve both.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from typing import NamedTuple

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.branches import Place, Undefined
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import (
    NO_VALUE,
    ONE,
    ZERO,
    Node,
    X,
    absolute,
    interpret,
    node,
    nodes,
    rebuild,
    substitute,
)
from actcli.proof.parameters.terms import Terms, has_unknown, is_of_parameter, of_parameter, separate

_MOST_CHANGES = 48  # of variable, that are tried


class Separated(NamedTuple):
    sign: int  # of k, times that of du/dx
    fixed: Node  # P
    weighted: Node  # Q
    weight: Node  # t
    is_mirrored: bool = False  # u falls as x rises
    scale: Node = ONE  # u is scale*x + shift
    shift: Node = ZERO


def separations(tree: Node, place: Place) -> Iterator[Separated]:
    """The forms that are found. Wherever the function has a value, it equals each of them.

    Args:
        tree: the function, with UNKNOWN for the parameter.
        place: gives the sign of a tree of the parameter.
    """
    tree = _with_cases_decided(tree, place)
    for scale, shift in islice(_without_repeats(_changes_of_variable(tree)), _MOST_CHANGES):
        with suppress(TooHard, Undefined):
            smooth_scale, smooth_shift = of_parameter(scale, place), of_parameter(shift, place)
            if way := known(place.sign(smooth_scale)):
                in_u = substitute(tree, {X: (X - shift) / scale})
                form = _affine(separate(in_u, place), place)
                assert not any(map(has_unknown, (form.fixed, form.weighted, form.weight)))
                yield form._replace(
                    sign=form.sign * way, is_mirrored=way < 0, scale=smooth_scale, shift=smooth_shift
                )


def _with_cases_decided(tree: Node, place: Place) -> Node:
    """The tree without the comparisons that read only the parameter, such as where(a < 0, ...)."""

    def step(old: Node, *args: Node) -> Node:
        if old.op == "select" and is_of_parameter(gap := node("add", args[0], -args[1])):
            try:
                return args[3 + known(place.sign(of_parameter(gap, place)))]
            except Undefined:
                return NO_VALUE
        return rebuild(old, *args)

    return interpret((tree,), step)[0]


def _without_repeats(changes: Iterator[tuple[Node, Node]]) -> Iterator[tuple[Node, Node]]:
    seen = set()
    for change in changes:
        if change not in seen:
            seen.add(change)
            yield change


def _changes_of_variable(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Each scale and shift that is worth trying. They are guesses: a wrong one only fails to separate."""
    yield ONE, ZERO
    yield from _inner_lines(tree)
    factors = list(filter(is_of_parameter, nodes(tree)))
    for scale in [*factors, *(node("sqrt", absolute(factor)) for factor in factors)]:
        yield scale, ZERO
        yield 1 / scale, ZERO
    yield from _between_thresholds(tree)
    for rate in _rates_of_growth(tree):  # a*exp(2*x) is exp(2*u), if u is x + log(a)/2
        for factor in factors:
            shift = node("log", absolute(factor))
            yield rate, shift
            yield rate, -shift


def _inner_lines(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Those that make u of a part such as a*x + 1, or of the difference that a comparison tests."""
    for part in nodes(tree):
        line = part.args[0] - part.args[1] if part.op == "select" else part
        if _is_line(line) and has_unknown(line):
            yield derivative(line), substitute(line, {X: ZERO})


def _between_thresholds(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Those that put two numbers that something is compared with at u = 0 and u = 1."""
    compared = [side for part in nodes(tree) if part.op == "select" for side in part.args[:2]]
    thresholds = dict.fromkeys(side for side in compared if not side.varies)
    for a, b in combinations(thresholds, 2):
        if has_unknown(b - a):
            yield 1 / (b - a), a / (a - b)


def _rates_of_growth(tree: Node) -> list[Node]:
    """The c of each exp(c*x + d)."""
    return [derivative(part.args[0]) for part in nodes(tree) if part.op == "exp" and _is_line(part.args[0])]


def _is_line(tree: Node) -> bool:
    return tree.varies and not derivative(tree).varies


def _affine(terms: Terms, place: Place) -> Separated:
    """Try 1 and each factor of the parameter as k. Terms that do not read u only move f up or down."""
    moving = {factor: part for factor, part in terms.items() if part.varies}
    candidates = list(moving) if len(moving) == 1 else dict.fromkeys([ONE, *moving])
    for common in candidates:
        form = _with_one_weight([(simplify(factor / common), part) for factor, part in moving.items()])
        if form and (sign := known(place.sign(common))):
            return form._replace(sign=sign)
    raise TooHard


def _with_one_weight(products: list[tuple[Node, Node]]) -> Separated | None:
    """The sum as P + t*Q, if each factor of the parameter is rest + share*t with both numbers constant."""
    weight = next((factor for factor, _ in products if factor.varies), ZERO)
    fixed = weighted = ZERO
    for factor, part in products:
        share = _share(factor, weight) if factor.varies else ZERO
        rest = simplify(factor - share * weight)
        if share.varies or rest.varies:
            return None
        fixed, weighted = fixed + rest * part, weighted + share * part
    return Separated(1, fixed, weighted, weight)


def _share(factor: Node, weight: Node) -> Node:
    return ONE if factor is weight else simplify(derivative(factor) / derivative(weight))
