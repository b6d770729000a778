"""The verdict on a formula: surveys of rising effort until one settles it or the budget ends."""

import math
import os

from actcli.data import End
from actcli.errors import excerpt
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import enclose
from actcli.formula.rigorous.limits import Limit
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.text import to_text
from actcli.formula.tree import NO_VALUE, Node, X, expand, substitute
from actcli.proof import recheck
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.partition import Breakpoint, Hole, Partition, Subinterval, one_sided, partition
from actcli.proof.points import Point, sign_at
from actcli.proof.trends import is_defined, overall, with_trends
from actcli.proof.witness import same_output, witness_at_turn, witness_by_search
from actcli.results.checks import DIRECTIONS, Check, Jump, Piece, monotonic_verdict

_EFFORT_FOR_DETAIL = 64  # once the verdict is known, turning points are not chased beyond this


def prove(label: str, typed: Node, lo: End, hi: End, seconds: float) -> tuple[Check, Partition]:
    """Decide a tree on [lo, hi]. Give it as typed, since the answer is checked against what is given.

    A fault in the prover makes this one verdict unknown, unless ACTCLI_DEBUG is set.
    """
    ends = Point.at(lo), Point.at(hi)
    nothing = Partition([Subinterval(*ends, None)], [Breakpoint(end, None) for end in ends])
    blank = Check(label, [float(end) for end in ends], "unknown", "proof")
    blank = _with_pieces(blank, nothing)
    try:
        with working_precision():
            try:
                check, found = _search(blank, expand(typed), nothing, Budget(seconds))
            except Hole as hole:
                recheck.hole(typed, _spot(hole.lo), _spot(hole.hi))
                return blank._replace(verdict="undefined", pieces=[], reason=_cause(hole)), nothing
            recheck.claims(typed, check, *_claims(found))
            return _explained(check, found), found
    except Exception as fault:
        if os.environ.get("ACTCLI_DEBUG"):
            raise
        reason = f"The prover failed ({type(fault).__name__}: {fault}). Please report it, with the formula."
        return blank._replace(reason=reason), nothing


def _search(blank: Check, tree: Node, found: Partition, budget: Budget) -> tuple[Check, Partition]:
    check, ends = blank, (found.breakpoints[0].point, found.breakpoints[-1].point)
    try:
        while True:
            with working_precision(PRECISIONS[budget.effort > 4]):
                attempt = partition(tree, *ends, budget)
                if check.verdict == "unknown":
                    check, found = _with_pieces(blank, attempt), attempt
                judged, attempt = _judge(blank, tree, attempt, budget)
            if judged.verdict != "unknown" or check.verdict == "unknown":
                check, found = judged, attempt
            if not _is_worth_more_effort(check, found, budget):
                return check, found
            budget.begin_round(4 * budget.effort)
    except TooHard:
        return check, found
    except OutOfBudget:
        return check._replace(out_of_budget=True), found


def _is_worth_more_effort(check: Check, found: Partition, budget: Budget) -> bool:
    if check.verdict == "unknown":
        return budget.cut_short or budget.tail_open
    tails = (s for s in found.intervals if not (s.lo.finite and s.hi.finite))
    return (
        budget.cut_short
        and budget.effort < _EFFORT_FOR_DETAIL
        and not check.turning_points_complete
        and all(s.tree and s.direction is not None for s in tails)
    )


def _explained(check: Check, found: Partition) -> Check:
    """A spike at pi, or a dip too shallow for any precision, leaves a turn with no witness."""
    if check.verdict == "unknown" and not check.reason and {1, -1} <= {move[0] for move in found.moves()}:
        return check._replace(reason="It both rises and falls, but no three decimals were found to show it.")
    return check


def _spot(point: Point) -> recheck.Spot:
    return recheck.Spot(lo=point.lo, hi=point.hi)


def _claims(found: Partition) -> tuple[list[recheck.IntervalClaim], list[recheck.BreakpointClaim]]:
    return (
        [recheck.IntervalClaim(branch=s.tree, direction=s.direction) for s in found.intervals],
        [
            recheck.BreakpointClaim(at=_spot(s.point), branch=s.tree, into=s.into, out=s.out)
            for s in found.breakpoints
        ],
    )


def _judge(blank: Check, tree: Node, found: Partition, budget: Budget) -> tuple[Check, Partition]:
    lo, hi = found.breakpoints[0].point.lo, found.breakpoints[-1].point.hi
    witness = witness_at_turn(tree, found, lo, hi, budget) or witness_by_search(tree, found, budget)
    charted = found  # a trend may swallow intervals and jumps that were proved
    if not witness:
        found = with_trends(found, tree, budget)
        witness = witness_at_turn(tree, found, lo, hi, budget)
    jumps, jumps_complete = _jumps(found)
    check = _with_pieces(blank, found)._replace(jumps=jumps, jumps_complete=jumps_complete)
    if witness:
        check = check._replace(turning_points=_turning_points(found))
        if not _is_defined_throughout(tree, found, budget):
            reason = "It is not monotonic, but it may also be undefined somewhere."
            return check._replace(witness=witness, reason=reason), found
        complete = all(move[0] is not None for move in found.moves()) and all(
            s.strict for s in found.intervals
        )
        return check._replace(
            verdict="non-monotonic",
            witness=witness,
            same_output=same_output(tree, witness),
            turning_points_complete=complete,
        ), found
    trend = overall(found)
    if not trend or not _is_defined_throughout(tree, found, budget):
        return check, found
    # Lemma: a function that never falls is non-decreasing, and neither more nor less, once it is
    # flat on some stretch and moves somewhere.
    intervals = charted.intervals + found.intervals
    flat = any(s.direction == 0 for s in intervals)
    moves = any(s.direction and s.strict for s in intervals) or any(
        s.into or s.out for s in charted.breakpoints
    )
    if trend.direction and not (trend.strict or (flat and moves)):
        never = "falls" if trend.direction > 0 else "rises"
        return check._replace(reason=f"It never {never}, but it may or may not have a flat stretch."), found
    verdict = monotonic_verdict(trend.direction, trend.strict)
    return check._replace(verdict=verdict, turning_points_complete=True), found


def _is_defined_throughout(tree: Node, found: Partition, budget: Budget) -> bool:
    """Lemma: a branch or a direction was found only where there are values. The rest is yet to be shown."""
    doubts = [(s.lo.lo, s.hi.hi) for s in found.intervals if s.tree is None and s.direction is None]
    doubts += [(s.point.lo, s.point.hi) for s in found.breakpoints if s.tree is None and s.point.finite]
    return all(is_defined(tree, lo, hi, budget) for lo, hi in doubts)


def _with_pieces(check: Check, found: Partition) -> Check:
    """Stretches that run the same way are one piece, unless a jump between them runs against it."""
    pieces: list[Piece] = []
    weak: set[int] = set()
    for stretch, seam in zip(found.intervals, found.breakpoints):
        direction = DIRECTIONS[stretch.direction]
        unbroken = stretch.direction is None or {seam.into, seam.out} <= {0, stretch.direction}
        if pieces and pieces[-1].direction == direction and unbroken:
            pieces[-1] = pieces[-1]._replace(end=float(stretch.hi))
        else:
            pieces.append(Piece(float(stretch.lo), float(stretch.hi), direction))
        if not stretch.strict:
            weak.add(len(pieces) - 1)
    return check._replace(pieces=pieces, maybe_flat=frozenset(pieces[i] for i in weak))


def _turning_points(found: Partition) -> list[float]:
    def way(jump: int | None, stretch: Subinterval) -> int:
        if jump == 0 and stretch.strict:
            return stretch.direction or 0
        return jump or 0

    breakpoints = zip(found.intervals, found.breakpoints[1:], found.intervals[1:])
    return [
        float(seam.point)
        for left, seam, right in breakpoints
        if way(seam.into, left) * way(seam.out, right) < 0
    ]


def _jumps(found: Partition) -> tuple[list[Jump], bool]:
    """And whether they are all. A point whose value is off both sides' limits gives two."""
    jumps, complete = [], all(stretch.tree for stretch in found.intervals)
    for left, seam, right in zip([None, *found.intervals], found.breakpoints, [*found.intervals, None]):
        sizes = [
            _size(sign, magnitude(one_sided(stretch.tree, seam.point, side), seam.point, less=seam.tree))
            for sign, stretch, side in ((seam.into, left, -1), (seam.out, right, 1))
            if sign and stretch and stretch.tree and seam.tree
        ]
        sizes = [sum(sizes)] if seam.into == seam.out and sizes else sizes
        jumps += [Jump(float(seam.point), size) for size in sizes if not math.isnan(size)]
        complete &= None not in (seam.into, seam.out) and not any(map(math.isnan, sizes))
    return jumps, complete


def _size(sign: int, gap: float) -> float:
    """The sign is the proved one, so a jump below the least float counts as that float."""
    return math.copysign(gap or math.ulp(0), sign)


def magnitude(value: Limit, point: Point, less: Node | None = None) -> float:
    """A limit from `one_sided` as a float, less a branch's value at the point. NaN if it cannot be found."""
    if not isinstance(value, Node):
        return value
    tree = value - less if less else value
    tree = substitute(tree, {X: point.exact}) if point.exact else tree
    for precision in PRECISIONS:
        point.narrow(precision - 64)
        with working_precision(precision):
            values = enclose(tree, point.box)
            if math.isclose(values.lo, values.hi, rel_tol=1e-15):
                return float(values.lo) + 0.0
            if (
                not values.avoids_zero
                and (sign_at(tree, point) if point.finite else constant_sign(tree)) == 0
            ):
                return 0.0
    return math.nan


def _cause(hole: Hole) -> str:
    lo, hi = (f"{float(end):.12g}" for end in (hole.lo, hole.hi))
    place = f"At x = {lo}" if hole.lo is hole.hi else f"For x in ({lo}, {hi})"
    if hole.cause.part is NO_VALUE:
        return f"{place} it has no value: the definition gives it none there."
    return f"{place} it has no value: {hole.cause.breach}, caused by {excerpt(to_text(hole.cause.part))}."
