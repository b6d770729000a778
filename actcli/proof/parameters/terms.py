"""Write a tree as a sum of products, each of a factor in the parameter and a part in the variable.

(a*x + 1)**2 becomes {a*a: x*x, a: 2*x, 1: 1}. A tree such as sin(a*x) has no such form: it is TooHard.
"""

from collections.abc import Iterable
from functools import reduce

from actcli.formula.rigorous.algebra import factors, simplify
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import (
    NO_VALUE,
    ONE,
    ZERO,
    Node,
    X,
    build,
    fold,
    interpret,
    is_integer,
    nodes,
    parameter,
    rebuild,
    substitute,
)

UNKNOWN = parameter("the unknown")
_MOST_TERMS = 32
_HIGHEST_POWER = 8  # of a sum, that is multiplied out
_MOST_CASES_DEEP = 3
Terms = dict[Node, Node]  # for each factor in the parameter, the part in the variable; both are written in X


def has_unknown(tree: Node) -> bool:
    return UNKNOWN in nodes(tree)


def is_of_parameter(tree: Node) -> bool:
    """Whether it reads the parameter, and not the variable."""
    return not tree.varies and has_unknown(tree)


def of_parameter(tree: Node, place: Place) -> Node:
    """A tree that reads only the parameter, as a smooth tree in X. May raise Undefined."""
    return branch(substitute(tree, {UNKNOWN: X}), place)


def separate(tree: Node, place: Place) -> Terms:
    """Terms whose sum equals the tree wherever that has a value.

    Args:
        tree: the function, with UNKNOWN for the parameter.
        place: gives the sign of a tree of the parameter.
    """

    def step(part: Node, *args: Terms) -> Terms:
        if not has_unknown(part):
            return {ONE: part}
        if part.varies:
            return _combined(part, args, place)
        try:
            return _sum([(of_parameter(part, place), ONE)])
        except Undefined:
            return {ONE: NO_VALUE}  # which matters only if its branch is taken

    return interpret((tree,), step)[0]


def _combined(tree: Node, args: tuple[Terms, ...], place: Place) -> Terms:
    """The terms of one node, from those of its arguments."""
    if not any(map(_reads_parameter, args)):
        return {ONE: fold(tree.op, *(terms.get(ONE, ZERO) for terms in args))}
    match tree.op:
        case "tie":
            return args[0]
        case "add":
            return _sum([*args[0].items(), *args[1].items()])
        case "neg":
            return _negated(args[0])
        case "mul":
            return _product(*args)
        case "div":
            return _quotient(args[0], args[1], place)
        case "select":
            return _selection(_sum([*args[0].items(), *_negated(args[1]).items()]), args[2:], place)
    return _function(tree, args[0], place)


def _function(tree: Node, argument: Terms, place: Place) -> Terms:
    """Only a power, an exponential and a logarithm let the parameter out of their argument."""
    match tree.op:
        case "pow" if tree.args[1].op == "const":
            return _power(argument, tree.args[1], place)
        case "sqrt":
            return _power(argument, ONE / 2, place)
        case "exp":
            return _exponential(argument)
        case "log":
            return _logarithm(argument, place)
    raise TooHard


def _reads_parameter(terms: Terms) -> bool:
    return any(factor is not ONE for factor in terms)


def _constant_ratio(top: Node, bottom: Node) -> Node | None:
    (p, above), (q, below) = _without_coefficient(top), _without_coefficient(bottom)
    ratio = p / q if above is below else simplify(top / bottom)
    return None if ratio.varies else ratio


def _without_coefficient(tree: Node) -> tuple[Node, Node]:
    """(c, g) such that the tree is c*g. This also serves where g has a floor, which `simplify` refuses."""
    if tree.op == "neg":
        coefficient, rest = _without_coefficient(tree.args[0])
        return -coefficient, rest
    if tree.op == "mul" and tree.args[0].op == "const" and tree.args[0] is not ZERO:
        return tree.args[0], tree.args[1]
    return ONE, tree


def _sum(products: Iterable[tuple[Node, Node]]) -> Terms:
    """Products whose first factors are multiples of one another become one."""
    terms: Terms = {ONE: ZERO}
    for factor, part in products:
        for like in terms:
            if ratio := _constant_ratio(factor, like):
                terms[like] += ratio * part
                break
        else:
            terms[factor] = part
    if len(terms) > _MOST_TERMS:
        raise TooHard
    return {factor: part for factor, part in terms.items() if not _cancels(part)}


def _cancels(part: Node) -> bool:
    return part is ZERO or (part.op == "add" and simplify(part) is ZERO)


def _negated(terms: Terms) -> Terms:
    return {factor: -part for factor, part in terms.items()}


def _product(first: Terms, second: Terms) -> Terms:
    return _sum((j * k, p * q) for j, p in first.items() for k, q in second.items())


def _quotient(top: Terms, bottom: Terms, place: Place) -> Terms:
    divisor, part_below = _single(bottom)
    if not known(place.sign(divisor)):
        return {ONE: NO_VALUE}
    return _sum((factor / divisor, fold("div", part, part_below)) for factor, part in top.items())


def _power(base: Terms, exponent: Node, place: Place) -> Terms:
    """Lemma: (k*g)**p is |k|**p * (sign(k)*g)**p."""
    if is_integer(exponent) and 1 <= exponent.value <= _HIGHEST_POWER:
        return reduce(_product, [base] * int(exponent.value))
    factor, part = _single(base)
    sign = known(place.sign(factor))
    if sign == 0:
        return {ONE: fold("pow", ZERO, exponent)}
    return _sum([(_power_of_size(factor, exponent, place), fold("pow", sign * part, exponent))])


def _power_of_size(factor: Node, exponent: Node, place: Place) -> Node:
    """|k|**p, taken factor by factor, so that the square root of 4*a*a comes out as 2*|a|."""
    factor = simplify(factor)
    if factor.op == "div":
        above, below = (_power_of_size(part, exponent, place) for part in factor.args)
        return above / below
    unit, powers = factors(factor) or (factor, [])
    result = ONE
    for base, power in [(unit, 1), *powers]:
        result *= fold("pow", known(place.sign(base)) * base, exponent * power)
    return result


def _logarithm(argument: Terms, place: Place) -> Terms:
    """Lemma: log(k*g) is log|k| + log(sign(k)*g)."""
    factor, part = _single(argument)
    sign = known(place.sign(factor))
    if sign == 0:
        return {ONE: NO_VALUE}
    return _sum([(fold("log", sign * factor), ONE), (ONE, fold("log", sign * part))])


def _exponential(exponent: Terms) -> Terms:
    """Lemma: exp(k + g) is exp(k)*exp(g)."""
    offset = ZERO
    for factor, part in exponent.items():
        if factor is not ONE:
            if part.varies:
                raise TooHard
            offset += factor * part
    return _sum([(simplify(fold("exp", offset)), fold("exp", exponent.get(ONE, ZERO)))])


def _selection(gap: Terms, branches: tuple[Terms, ...], place: Place) -> Terms:
    """Lemma: a choice that reads only the variable can be made in each term by itself."""
    guard = _of_same_sign(gap, place)
    used = dict.fromkeys(factor for terms in branches for factor in terms)
    return _sum(
        (factor, build("select", guard, ZERO, *(terms.get(factor, ZERO) for terms in branches)))
        for factor in used
    )


def _of_same_sign(terms: Terms, place: Place, depth: int = 0) -> Node:
    """A tree in the variable alone that has the sign of the sum.

    Lemma: k*g has the sign of g times that of k. A sum that is no single product may be one in each
    case of a comparison inside it.
    """
    try:
        factor, part = _single(terms)
    except TooHard:
        inner = next((part for part in nodes(*terms.values()) if part.op == "select"), None)
        if inner is None or depth == _MOST_CASES_DEEP:
            raise
        cases = [_of_same_sign(_in_case(terms, inner, side), place, depth + 1) for side in (-1, 0, 1)]
        return fold("select", *inner.args[:2], *cases)
    return known(place.sign(factor)) * part


def _in_case(terms: Terms, select: Node, side: int) -> Terms:
    """The terms where the two sides that `select` compares differ with this sign."""

    def step(old: Node, *args: Node) -> Node:
        if old.op == "select" and old.args[:2] == select.args[:2]:
            return args[3 + side]
        return args[0] if old.op == "tie" else rebuild(old, *args)

    return _sum(zip(terms, interpret(tuple(terms.values()), step)))


def _single(terms: Terms) -> tuple[Node, Node]:
    """The sum as one product, or TooHard. Like parts are collected, and then like factors again."""
    if len(terms) > 1:
        by_part = _sum((part, factor) for factor, part in terms.items())
        terms = _sum((factor, part) for part, factor in by_part.items())
    if len(terms) > 1:
        raise TooHard
    return next(iter(terms.items()), (ONE, ZERO))
