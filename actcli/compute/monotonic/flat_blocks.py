"""Find the blocks of neighbouring inputs on which a rounded formula provably gives one output, or scales x.

Lemma: rounding never reverses an order. So a correctly rounded step moves the way that the real operation
does, and a step that moves one way and is equal at both ends of a block is constant on it.
"""

import math
from typing import NamedTuple

import numpy as np

from actcli.compute.values import Precision
from actcli.formula.floats.formats import AT_LEAST_FLOAT32, Format
from actcli.formula.floats.stepwise import Stepwise, named_body
from actcli.formula.tree import Node, X, interpret, is_integer, node, nodes
from actcli.frontends.functions import Function
from actcli.proof.verdict import prove

_BUDGET = 0.2  # for the proof of each named function
_WAYS = {"up": 1.0, "down": -1.0, "flat": 0.0}


class _Course(NamedTuple):
    """How the result of one step moves as x crosses a block, with an entry for each block."""

    way: np.ndarray  # 1 if it never falls, -1 if it never rises, 0 if it is constant, NaN if unknown
    least: np.ndarray  # these two hold only where the way is known
    most: np.ndarray
    scale: np.ndarray  # plus or minus a power of two, if the result is exactly that times x; else NaN

    @property
    def sign(self) -> np.ndarray:
        return np.select([np.isnan(self.way), self.least >= 0, self.most <= 0], [np.nan, 1, -1], np.nan)


def flat_blocks(function: Function, precision: Precision, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """A mask of the blocks that are proved flat. Block i holds the inputs from first[i] to last[i]."""
    course = _course(function, precision, first, last)
    return course.way == 0 if course else np.zeros(len(first), bool)


def linear_blocks(
    function: Function, precision: Precision, first: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """A mask of the blocks that are proved flat, or to give exactly x times a power of two."""
    course = _course(function, precision, first, last)
    return (course.way == 0) | ~np.isnan(course.scale) if course else np.zeros(len(first), bool)


def _course(function: Function, precision: Precision, first: np.ndarray, last: np.ndarray) -> _Course | None:
    dtype = precision.dtype
    assert dtype
    typed = node("call", X, value=function.tree) if precision.exact else function.typed
    steps = tuple(nodes(typed))
    same_formats = {None, dtype.name, AT_LEAST_FLOAT32 if dtype.is_native else None}
    if precision.inner not in (None, dtype) or not {step.format for step in steps} <= same_formats:
        return None  # conversions between formats are steps that the tree does not show
    starts, ends = (dict(zip(steps, Stepwise(steps, dtype)(x))) for x in (first, last))

    def course(tree: Node, *args: _Course) -> _Course:
        start, end = starts[tree], ends[tree]
        least, most = np.minimum(start, end).astype(float), np.maximum(start, end).astype(float)
        if tree.op == "x":
            way, scale = np.where(start == end, 0.0, 1.0), np.ones(len(first))
            return _Course(way, least, most, scale)
        way = _way(tree, *args) if args else np.zeros(len(first))
        is_level = (start == end) & (np.signbit(start) == np.signbit(end)) & ~np.isnan(way)
        is_level |= np.all([arg.way == 0 for arg in args], axis=0)
        is_moving = (way != 0) & np.isfinite(start) & np.isfinite(end)
        way = np.select([is_level, is_moving], [0, way], np.nan)
        scale = np.where(np.isfinite(least + most), _scale(tree, dtype, least, most, *args), np.nan)
        return _Course(way, least, most, scale)

    with np.errstate(all="ignore"):
        return interpret((typed,), course)[0]


def _scale(
    tree: Node, dtype: Format, least: np.ndarray, most: np.ndarray, *args: _Course
) -> np.ndarray | float:
    """The `scale` of a step, whose results at the ends of each block are `least` and `most`.

    Lemma: multiplying by a power of two is exact where the result is normal, and by 1 everywhere.
    """
    match tree.op, args:
        case "cast" | "tie", (a, *_):
            return a.scale
        case "neg", (a,):
            return -a.scale
        case "select", (a, b, *branches):
            return _of_branch(a, b, [branch.scale for branch in branches])
        case "add", (a, b):
            return np.fmax(_scale_absorbing(a, b, dtype), _scale_absorbing(b, a, dtype))
        case "mul" | "div", (a, b):
            is_normal = np.maximum(least, -most) > 2.0 ** (dtype.least_exponent + dtype.digits - 1)
            if tree.op == "div":
                return a.scale / _power_of_two(b, is_normal)
            return np.fmax(a.scale * _power_of_two(b, is_normal), b.scale * _power_of_two(a, is_normal))
    return np.nan


def _power_of_two(factor: _Course, is_normal: np.ndarray) -> np.ndarray:
    """The factor, where it is a constant by which scaling is exact."""
    is_exact = (abs(factor.least) == 1) | (is_normal & (abs(np.frexp(factor.least)[0]) == 0.5))
    return np.where((factor.way == 0) & is_exact, factor.least, np.nan)


def _scale_absorbing(large: _Course, small: _Course, dtype: Format) -> np.ndarray:
    """Lemma: a term below a quarter of the other's ULP is lost when their sum is rounded."""
    limit = np.maximum(large.least, -large.most) * 2.0 ** -(dtype.digits + 2)
    is_lost = ~np.isnan(small.way) & (np.maximum(-small.least, small.most) <= limit)
    return np.where(is_lost, large.scale, np.nan)


def _way(tree: Node, a: _Course, *others: _Course) -> np.ndarray:
    """Which way a step moves on each block, from the courses of its operands."""
    match tree.op:
        case "floor" | "cast" | "tie":
            return a.way
        case "neg":
            return -a.way
        case "add":
            return _together(a.way, others[0].way)
        case "mul":
            return _together(_scaled(a.way, others[0].sign), _scaled(others[0].way, a.sign))
        case "div":
            return _way_of_quotient(a, others[0])
        case "select":
            return _of_branch(a, others[0], [branch.way for branch in others[1:]])
    body = _function_of_one_operand(tree)
    return _through(body, a) if body else np.full(len(a.way), np.nan)


def _way_of_quotient(a: _Course, b: _Course) -> np.ndarray:
    way = _together(_scaled(a.way, b.sign), _scaled(-b.way, a.sign))
    return np.where((b.least > 0) | (b.most < 0), way, np.nan)


def _of_branch(a: _Course, b: _Course, entries: list[np.ndarray]) -> np.ndarray:
    """Of one entry for each branch of a comparison, that of the branch which the whole block takes."""
    is_known = ~np.isnan(a.way + b.way)
    sides = [a.most < b.least, (a.way == 0) & (b.way == 0) & (a.least == b.least), a.least > b.most]
    return np.select([is_known & side for side in sides], entries, np.nan)


def _function_of_one_operand(tree: Node) -> Node | None:
    if tree.op == "pow" and is_integer(tree.args[1]) and abs(tree.args[1].value) <= 8:
        return node("pow", X, tree.args[1])
    return named_body(tree)


def _scaled(way: np.ndarray, sign: np.ndarray) -> np.ndarray:
    """The way of a step times a factor of this sign. A constant stays so, even if the sign is unknown."""
    return np.where(way == 0, 0, way * sign)


def _together(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The way of a sum, which is unknown if its terms pull against each other."""
    return np.where(first * second >= 0, np.sign(first + second), np.nan)


def _through(body: Node, argument: _Course) -> np.ndarray:
    """Where the argument stays well inside one piece on which the function is proved monotonic."""
    way = np.full(len(argument.way), np.nan)
    check = prove("", body, -math.inf, math.inf, _BUDGET)[0]
    for start, end, direction in check.pieces if check.verdict != "unknown" else ():
        after, before = (
            np.nextafter(edge + side * 1e-9 * min(abs(edge), 1e300), side * np.inf)
            for edge, side in ((start, 1), (end, -1))
        )
        is_inside = (argument.least > after) & (argument.most < before)
        way[is_inside] = argument.way[is_inside] * _WAYS.get(direction, np.nan)
    return way
