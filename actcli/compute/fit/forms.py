"""Formulas with free constants: evaluating them, and building polynomials and ratios in Horner's form."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from actcli.formula.derivative import derivative
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import ONE, Node, X, fold, interpret, is_integer, nodes, parameter, rebuild

Terms = dict[int, Node]  # a polynomial: the coefficient of each power of x

_OPERATORS: dict[str, Any] = {
    "add": np.add,
    "neg": np.negative,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "floor": np.floor,
    "pi": lambda: np.pi,
    "tie": lambda first, _: first,
    "select": lambda a, b, below, equal, above: np.where(a < b, below, np.where(a > b, above, equal)),
}


def plain_values(trees: Sequence[Node], x: np.ndarray, constants: Mapping[str, Any]) -> list[np.ndarray]:
    """Each tree at x in plain float64, with no error bound. `constants` gives the parameters' values."""

    def step(tree: Node, *args: Any) -> Any:
        match tree.op:
            case "x":
                return x
            case "const":
                return float(tree.value)
            case "parameter":
                return constants[tree.value]
            case op if op in PRIMITIVES:
                return PRIMITIVES[op].array(np.atleast_1d(args[0]))
        return _OPERATORS[tree.op](*args)

    zeros = np.zeros_like(x)
    with np.errstate(all="ignore"):
        return [result + zeros for result in interpret(tuple(trees), step)]


class Form:
    """A tree whose parameter nodes are the constants to fit. Arrays of constants follow `names`."""

    def __init__(self, tree: Node, names: Sequence[str], guess: Mapping[str, float] | None = None) -> None:
        self.tree, self.names, self.guess = tree, list(names), guess or {}

    def named(self, constants: np.ndarray) -> dict[str, float]:
        return dict(zip(self.names, constants.tolist()))

    def at(self, trees: Sequence[Node], x: np.ndarray, constants: np.ndarray) -> list[np.ndarray]:
        """Trees in this form's constants, at x."""
        return plain_values(trees, x, dict(zip(self.names, constants)))

    def jacobian(self, tree: Node, x: np.ndarray, constants: np.ndarray) -> np.ndarray:
        """The slope of `tree` by each constant, with a row for each x."""
        slopes = self.at([derivative(tree, wrt=parameter(name)) for name in self.names], x, constants)
        return np.nan_to_num(np.transpose(slopes), posinf=0, neginf=0)

    @cached_property
    def fraction(self) -> tuple[Node, Node]:
        """The form as one numerator over one denominator."""
        return interpret((self.tree,), _as_fraction)[0]

    @cached_property
    def is_rational(self) -> bool:
        """Whether the numerator and the denominator are both linear in the constants."""
        slopes = [derivative(part, wrt=parameter(name)) for part in self.fraction for name in self.names]
        return not has_parameter(*slopes)

    @property
    def is_linear(self) -> bool:
        return self.is_rational and not has_parameter(self.fraction[1])


def has_parameter(*trees: Node) -> bool:
    return any(part.op == "parameter" for part in nodes(*trees))


def _as_fraction(tree: Node, *args: tuple[Node, Node]) -> tuple[Node, Node]:
    if tree.op not in ("add", "neg", "mul", "div") or not has_parameter(tree):
        return tree, ONE
    (a, b), (c, d) = args[0], args[-1]
    match tree.op:
        case "add":
            return a * d + c * b, b * d
        case "neg":
            return -a, b
        case "mul":
            return a * c, b * d
    return a * d, b * c


def ratio_form(base: Node, above: Iterable[int], below: Iterable[int] = ()) -> Form:
    """base + (sum of pK x^K for K in `above`) / (1 + sum of qK x^K for K in `below`)."""
    numerator = {power: parameter(f"p{power}") for power in above}
    denominator = {power: parameter(f"q{power}") for power in below}
    tree = fold("add", base, fold("div", horner(numerator), horner({0: ONE} | denominator)))
    return Form(tree, [constant.value for constant in (*numerator.values(), *denominator.values())])


def horner(terms: Terms) -> Node:
    """The polynomial by Horner's rule, stepping over the powers that are absent."""
    lowest, *higher = sorted(terms)
    if not higher:
        return fold("mul", terms[lowest], _power(X, lowest))
    rest = horner({power - higher[0]: terms[power] for power in higher})
    rest = fold("mul", _power(X, higher[0] - lowest), rest)
    factor = _power(X, lowest)
    if terms[lowest] is ONE:  # x + x*rest costs the same as x*(1 + rest), and rounds less
        return fold("add", factor, fold("mul", factor, rest))
    return fold("mul", factor, fold("add", terms[lowest], rest))


def _power(base: Node, exponent: int) -> Node:
    if exponent < 2:
        return base if exponent else ONE
    if exponent % 2:
        return fold("mul", base, _power(base, exponent - 1))
    half = _power(base, exponent // 2)
    return fold("mul", half, half)


def without_powers(tree: Node) -> Node:
    """The tree as a kernel would have it: sums of powers of x by Horner's rule, other powers as products."""

    def step(old: Node, *args: tuple[Node, Terms | None]) -> tuple[Node, Terms | None]:
        parts = [part for part, _ in args]
        terms = _terms(old, [terms for _, terms in args])
        if terms and old.op == "add" and max(terms) > 1:
            return horner(terms), terms
        if old.op == "pow" and _is_small_power(old.args[1]):
            return _power(parts[0], int(old.args[1].value)), terms
        return rebuild(old, *parts), terms

    return interpret((tree,), step)[0][0]


def _is_small_power(exponent: Node) -> bool:
    return is_integer(exponent) and 0 < exponent.value <= 100


def _terms(tree: Node, args: list[Terms | None]) -> Terms | None:
    """The terms of a tree that is written as a sum of constants times distinct powers of x."""
    if not tree.varies:
        return {0: tree}
    if tree is X:
        return {1: ONE}
    first, last = args[0], args[-1]
    if not first or not last:
        return None
    if tree.op == "neg":
        return {power: -factor for power, factor in first.items()}
    if tree.op == "add":
        return None if first.keys() & last.keys() else first | last
    return _monomial(tree, *first.items(), *last.items()) if len(first) == len(last) == 1 else None


def _monomial(tree: Node, left: tuple[int, Node], right: tuple[int, Node]) -> Terms | None:
    (power, factor), (other_power, other_factor) = left, right
    if tree.op == "mul":
        return {power + other_power: fold("mul", factor, other_factor)}
    if tree.op == "div" and not other_power:
        return {power: fold("div", factor, other_factor)}
    if tree.op == "pow" and factor is ONE and _is_small_power(tree.args[1]):
        return {power * int(tree.args[1].value): ONE}
    return None


def below(edge: Node, then: Node, otherwise: Node) -> Node:
    """then if x < edge else otherwise"""
    return fold("select", X, edge, then, otherwise, otherwise)


def above(edge: Node, then: Node, otherwise: Node) -> Node:
    """then if x > edge else otherwise"""
    return fold("select", X, edge, otherwise, otherwise, then)


def operations(tree: Node) -> int:
    """The steps on the longest path: each arithmetic operation, comparison and call counts as one."""

    def steps(part: Node, *args: frozenset[Node]) -> frozenset[Node]:
        if part.op == "select":
            args = (*args[:2], max(args[2:], key=len))
        is_free = not part.varies or part.op in ("x", "neg", "tie")
        return frozenset(() if is_free else [part]).union(*args)

    return len(interpret((tree,), steps)[0])
