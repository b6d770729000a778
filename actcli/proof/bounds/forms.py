"""Choose the spelling of a smooth tree that is easiest to bound."""

from fractions import Fraction
from itertools import combinations

from flint import arb

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.tree import ZERO, Node, X, const, interpret, nodes, substitute
from actcli.proof.bounds.values import plain_number, sample
from actcli.proof.budget import Budget
from actcli.proof.points import Point, inside

_MOST_TERMS = 5  # of a sum, that are tried in pairs


def best_form(tree: Node, lo: Point, hi: Point, budget: Budget) -> Node:
    """A tree that equals this one between two points. Algebra cancels what two spellings share.

    Lemma: on an interval where its slope is 0, a tree is its value at any one point.
    """
    budget.spend_on(tree, 20)
    x = inside(lo, hi)
    tree = _without_opposites(tree, x)
    simple = simplify(tree)
    if not simple.varies:
        return simple
    if _is_zero(derivative(tree), x):
        return substitute(tree, {X: const(plain_number(lo, hi))})
    if len(nodes(simple)) < len(nodes(tree)) and _reads(simple) <= _reads(tree):
        return simple
    return simple if 1000 * _blur(simple, x) < _blur(tree, x) else tree


def _is_zero(tree: Node, x: Fraction) -> bool:
    """Whether algebra shows it to be 0 everywhere. Its value at one x rules most trees out sooner."""
    values = sample(tree, x)
    return not (values and values.avoids_zero) and simplify(tree) is ZERO


def _blur(tree: Node, x: Fraction) -> arb:
    """The width of its enclosure over a tiny interval."""
    values = enclose(tree, Interval.between(x, x + Fraction(1, 2**40)))
    return values.hi - values.lo


def _reads(tree: Node) -> int:
    """How often x occurs. Multiplying out (x - c)**2 adds one, and blurs a narrow peak at c."""
    return interpret((tree,), lambda part, *args: sum(args) + (part is X))[0]


def _without_opposites(tree: Node, x: Fraction) -> Node:
    """f + g - f is g as it was written, however the two f are spelt."""
    terms = interpret((tree,), _terms)[0]
    if len(terms) <= 2:
        return tree
    for pair in combinations(range(len(terms)), 2):
        if _is_zero(terms[pair[0]] + terms[pair[1]], x):
            return sum((term for place, term in enumerate(terms) if place not in pair), ZERO)
    return tree


def _terms(tree: Node, *args: list[Node]) -> list[Node]:
    if tree.op not in ("add", "neg") or sum(map(len, args)) > _MOST_TERMS:
        return [tree]
    return [term if tree.op == "add" else -term for arg in args for term in arg]
