"""The course of a function as a report gives it, read off its partition: pieces, turns and jumps."""

import math
from itertools import pairwise

from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.intervals import enclose
from actcli.formula.tree import Node, X, substitute
from actcli.proof.partition import Breakpoint, Partition, Subinterval, one_sided
from actcli.proof.points import Point, sign_at
from actcli.results.checks import DIRECTIONS, Check, Jump, Piece


def with_pieces(check: Check, found: Partition) -> Check:
    """Intervals that run the same way are one piece, unless a jump between them runs against it."""
    pieces: list[Piece] = []
    maybe_flat: set[int] = set()
    for interval, start in zip(found.intervals, found.breakpoints):
        direction = DIRECTIONS[interval.direction]
        is_unbroken = interval.direction is None or {start.into, start.out} <= {0, interval.direction}
        if pieces and pieces[-1].direction == direction and is_unbroken:
            pieces[-1] = pieces[-1]._replace(end=float(interval.hi))
        else:
            pieces.append(Piece(float(interval.lo), float(interval.hi), direction))
        if not interval.strict:
            maybe_flat.add(len(pieces) - 1)
    return check._replace(pieces=pieces, maybe_flat=frozenset(pieces[i] for i in maybe_flat))


def turning_points(found: Partition) -> list[float]:
    """The breakpoints that the function reaches going one way, and leaves going the other."""

    def way(jump: int | None, interval: Subinterval) -> int:
        if jump == 0 and interval.strict:
            return interval.direction or 0
        return jump or 0

    return [
        float(between.point)
        for (left, right), between in zip(pairwise(found.intervals), found.breakpoints[1:])
        if way(between.into, left) * way(between.out, right) < 0
    ]


def jumps_of(found: Partition) -> tuple[list[Jump], bool]:
    """The jumps, and whether they are all."""
    branches = [interval.tree for interval in found.intervals]
    jumps, is_complete = [], all(branches)
    for at, (left, right) in zip(found.breakpoints, pairwise([None, *branches, None])):
        sizes = _sizes(left, at, right)
        jumps += [Jump(float(at.point), size) for size in sizes if not math.isnan(size)]
        if None in (at.into, at.out) or any(map(math.isnan, sizes)):
            is_complete = False
    return jumps, is_complete


def _sizes(left: Node | None, at: Breakpoint, right: Node | None) -> list[float]:
    """Of the jumps between two branches. There are two if the value is above both limits, or below both."""
    sizes = []
    for sign, beside, side in ((at.into, left, -1), (at.out, right, 1)):
        if sign and beside and at.tree:
            approached = one_sided(beside, at.point, side)
            gap = _as_float(approached - at.tree, at.point) if isinstance(approached, Node) else approached
            # The sign is the proved one, so a jump below the least float counts as that float.
            sizes.append(math.copysign(gap or math.ulp(0), sign))
    return [sum(sizes)] if sizes and at.into == at.out else sizes


def _as_float(tree: Node, point: Point) -> float:
    """The value of a smooth tree at a point. NaN if it cannot be found."""
    tree = substitute(tree, {X: point.exact}) if point.exact else tree
    for precision in PRECISIONS:
        point.narrow(precision - 64)
        with working_precision(precision):
            values = enclose(tree, point.box)
            if math.isclose(values.lo, values.hi, rel_tol=1e-15):
                return float(values.lo) + 0.0
            if not values.avoids_zero and sign_at(tree, point) == 0:
                return 0.0
    return math.nan
