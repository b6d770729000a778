"""Write f(x; a) as k(a) * (P(u) + t(a)*Q(u)) plus a term in a alone, where u is x scaled and shifted.

All of it holds on one open interval of a, throughout which every sign that is asked for is the same.
Trees of the parameter alone are written in X, as those of u are, so that the same tools serve both.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import (
    MINUS_ONE,
    NO_VALUE,
    ONE,
    ZERO,
    Node,
    X,
    absolute,
    build,
    fold,
    interpret,
    is_integer,
    node,
    nodes,
    parameter,
    substitute,
)  # fmt: skip

UNKNOWN = parameter("the unknown")
_MOST_TERMS = 32
Terms = dict[Node, Node]  # a sum of products: for each factor in a, the factor in u


class Separated(NamedTuple):
    sign: int  # of k, times that of du/dx
    fixed: Node  # P
    weighted: Node  # Q
    weight: Node  # t
    is_mirrored: bool = False  # u falls as x rises
    scale: Node = ONE  # u is scale*x + shift
    shift: Node = ZERO


def has_unknown(tree: Node) -> bool:
    return UNKNOWN in nodes(tree)


def separations(tree: Node, place: Place) -> Iterator[Separated]:
    """Where f has a value, it equals each of these forms."""

    def of_parameter(each: Node) -> Node:
        return branch(substitute(each, {UNKNOWN: X}), place)

    for scale, shift in _changes_of_variable(tree):
        with suppress(TooHard, Undefined):
            if way := known(place.sign(of_parameter(scale))):
                found = _affine(_terms(substitute(tree, {X: (X - shift) / scale}), place), place)
                assert not any(map(has_unknown, (found.fixed, found.weighted, found.weight)))
                found = found._replace(scale=of_parameter(scale), shift=of_parameter(shift))
                yield found._replace(sign=found.sign * way, is_mirrored=way < 0)


def _changes_of_variable(tree: Node) -> Iterator[tuple[Node, Node]]:
    """Each scale and shift worth trying: none, those of inner lines, the parameter's own expressions
    and their roots, and those that put two thresholds at 0 and 1."""
    inner = [each.args[0] - each.args[1] if each.op == "select" else each for each in nodes(tree)]
    lines = [each for each in inner if each.varies and has_unknown(each) and not derivative(each).varies]
    changes = [(ONE, ZERO)]
    changes += [(derivative(line), substitute(line, {X: ZERO})) for line in lines]
    factors = [each for each in nodes(tree) if not each.varies and has_unknown(each)]
    changes += [(scale, ZERO) for each in factors for scale in (each, 1 / each)]
    roots = [node("sqrt", absolute(each)) for each in factors]
    changes += [(scale, ZERO) for each in roots for scale in (each, 1 / each)]
    compared = (side for each in nodes(tree) if each.op == "select" for side in each.args[:2])
    thresholds = dict.fromkeys(side for side in compared if not side.varies)
    changes += [(1 / (b - a), a / (a - b)) for a, b in combinations(thresholds, 2) if has_unknown(b - a)]
    yield from list(dict.fromkeys(changes))[:_MOST_TERMS]


def _terms(tree: Node, place: Place) -> Terms:
    def step(each: Node, *args: Terms) -> Terms:
        if not has_unknown(each):
            return {ONE: each}
        if not each.varies:
            try:
                return _sum([(branch(substitute(each, {UNKNOWN: X}), place), ONE)])
            except Undefined:
                return {ONE: NO_VALUE}  # which matters only if its branch is taken
        return _combined(each, args, place)

    return interpret((tree,), step)[0]


def _combined(tree: Node, args: tuple[Terms, ...], place: Place) -> Terms:
    match tree.op:
        case "tie":
            return args[0]
        case "add":
            return _sum([*args[0].items(), *args[1].items()])
        case "neg":
            return _product(args[0], {ONE: MINUS_ONE})
        case "mul":
            return _product(*args)
        case "div":
            factor, part = _single(args[1])
            if not known(place.sign(factor)):
                return {ONE: NO_VALUE}
            return _sum([(k / factor, fold("div", each, part)) for k, each in args[0].items()])
        case "pow" if is_integer(tree.args[1]) and 1 <= tree.args[1].value <= 8 and set(args[0]) != {ONE}:
            power = args[0]
            for _ in range(int(tree.args[1].value) - 1):
                power = _product(power, args[0])
            return power
        case "sqrt" if set(args[0]) - {ONE}:
            factor, part = _single(args[0])
            sign = known(place.sign(factor))
            return _sum([(fold("sqrt", sign * factor), fold("sqrt", sign * part))]) if sign else {}
        case "select":
            # Lemma: a - b = k*g has the sign of g times that of k.
            factor, gap = _single(_sum([*args[0].items(), *_product(args[1], {ONE: MINUS_ONE}).items()]))
            gap = known(place.sign(factor)) * gap
            factors = dict.fromkeys(k for each in args[2:] for k in each)
            return _sum(
                [(k, build("select", gap, ZERO, *(each.get(k, ZERO) for each in args[2:]))) for k in factors]
            )
    if any(set(each) - {ONE} for each in args):
        raise TooHard
    return {ONE: fold(tree.op, *(each.get(ONE, ZERO) for each in args))}


def _constant_ratio(top: Node, bottom: Node) -> Node | None:
    ratio = ONE if top is bottom else simplify(top / bottom)
    return None if ratio.varies else ratio


def _sum(products: list[tuple[Node, Node]]) -> Terms:
    """Products whose factors in a are multiples of one another become one."""
    terms: Terms = {ONE: ZERO}
    for factor, part in products:
        like, ratio = next(((k, r) for k in terms if (r := _constant_ratio(factor, k))), (factor, ONE))
        terms[like] = terms.get(like, ZERO) + ratio * part
    if len(terms) > _MOST_TERMS:
        raise TooHard
    return {factor: part for factor, part in terms.items() if part is not ZERO}


def _product(first: Terms, second: Terms) -> Terms:
    return _sum([(j * k, p * q) for j, p in first.items() for k, q in second.items()])


def _single(terms: Terms) -> tuple[Node, Node]:
    """The sum as one product. Like factors in u are collected, and then like factors in a again."""
    for _ in range(2 if len(terms) > 1 else 0):
        terms = _sum([(second, first) for first, second in terms.items()])
    if len(terms) > 1:
        raise TooHard
    return next(iter(terms.items()), (ONE, ZERO))


def _affine(terms: Terms, place: Place) -> Separated:
    moving = {factor: part for factor, part in terms.items() if part.varies}
    for common in moving if len(moving) == 1 else dict.fromkeys([ONE, *moving]):
        ratios = [(simplify(factor / common), part) for factor, part in moving.items()]
        weight = next((ratio for ratio, _ in ratios if ratio.varies), ZERO)
        fixed = weighted = ZERO
        for ratio, part in ratios:
            share = simplify(derivative(ratio) / derivative(weight)) if ratio.varies else ZERO
            rest = simplify(ratio - share * weight)
            if share.varies or rest.varies:
                break
            fixed, weighted = fixed + rest * part, weighted + share * part
        else:
            if sign := known(place.sign(common)):
                return Separated(sign, fixed, weighted, weight)
    raise TooHard
