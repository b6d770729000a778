"""The verdict on a formula: partitions of rising effort, until one settles it or the budget ends."""

import os

from actcli.data import End
from actcli.errors import excerpt
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import NO_VALUE, Node, expand
from actcli.proof import recheck
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.course import jumps_of, turning_points, with_pieces
from actcli.proof.partition import Breakpoint, Hole, Partition, Subinterval, partition
from actcli.proof.points import Point
from actcli.proof.trends import is_defined, overall, with_trends
from actcli.proof.witness import same_output, witness_at_turn, witness_by_search
from actcli.results.checks import Check, Witness, monotonic_verdict

_EFFORT_FOR_DETAIL = 64  # once the verdict is known, turning points are not chased beyond this


def prove(label: str, typed: Node, lo: End, hi: End, seconds: float) -> tuple[Check, Partition]:
    """Decide whether a function is monotonic on [lo, hi].

    A fault in the prover makes this one verdict unknown, unless ACTCLI_DEBUG is set.

    Args:
        label: the function's name in the report.
        typed: its tree as typed, since the answer is checked against what is given here.
        lo: the left end, a Fraction or -inf.
        hi: the right end, a Fraction or inf.
        seconds: the budget.

    Returns:
        The verdict with its evidence, and the partition that it rests on.
    """
    ends = Point.at(lo), Point.at(hi)
    nothing = Partition([Subinterval(*ends, None)], [Breakpoint(end, None) for end in ends])
    blank = Check(label, [float(end) for end in ends], "unknown", "proof")
    blank = with_pieces(blank, nothing)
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
    """Rounds of rising effort. A verdict, once proved, is kept if a later round fails."""
    check, ends = blank, (found.breakpoints[0].point, found.breakpoints[-1].point)
    try:
        while True:
            with working_precision(PRECISIONS[budget.effort > 4]):
                attempt = partition(tree, *ends, budget)
                if check.verdict == "unknown":
                    check, found = with_pieces(blank, attempt), attempt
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
    """For a verdict; or for the remaining turning points, if the tails show that they are finitely many."""
    if check.verdict == "unknown":
        return budget.cut_short or budget.tail_open
    if check.turning_points_complete or not budget.cut_short or budget.effort >= _EFFORT_FOR_DETAIL:
        return False
    tails = [interval for interval in found.intervals if not (interval.lo.finite and interval.hi.finite)]
    return all(tail.tree and tail.direction is not None for tail in tails)


def _explained(check: Check, found: Partition) -> Check:
    """A spike at pi, or a dip too shallow for any precision, leaves a turn with no witness."""
    if check.verdict == "unknown" and not check.reason and {1, -1} <= found.directions():
        return check._replace(reason="It both rises and falls, but no three decimals were found to show it.")
    return check


def _spot(point: Point) -> recheck.Spot:
    return recheck.Spot(lo=point.lo, hi=point.hi)


def _claims(found: Partition) -> tuple[list[recheck.IntervalClaim], list[recheck.BreakpointClaim]]:
    """The partition in plain numbers, for the second check, which must not use the prover's types."""
    intervals = [
        recheck.IntervalClaim(branch=interval.tree, direction=interval.direction)
        for interval in found.intervals
    ]
    breakpoints = [
        recheck.BreakpointClaim(at=_spot(point), branch=branch, into=into, out=out)
        for point, branch, into, out in found.breakpoints
    ]
    return intervals, breakpoints


def _judge(blank: Check, tree: Node, charted: Partition, budget: Budget) -> tuple[Check, Partition]:
    """The verdict that one round's partition allows: look for a witness, and failing that for a trend."""
    lo, hi = charted.breakpoints[0].point.lo, charted.breakpoints[-1].point.hi
    found = charted
    witness = witness_at_turn(tree, found, lo, hi, budget) or witness_by_search(tree, found, budget)
    if not witness:
        found = with_trends(charted, tree, budget)
        witness = witness_at_turn(tree, found, lo, hi, budget)
    jumps, jumps_complete = jumps_of(found)
    check = with_pieces(blank, found)._replace(jumps=jumps, jumps_complete=jumps_complete)
    if witness:
        return _refuted(check, tree, found, witness, budget), found
    trend = overall(found)
    if not trend or not _is_defined_throughout(tree, found, budget):
        return check, found
    if trend.direction and not trend.strict and not _is_flat_and_moves(charted, found):
        never = "falls" if trend.direction > 0 else "rises"
        return check._replace(reason=f"It never {never}, but it may or may not have a flat interval."), found
    verdict = monotonic_verdict(trend.direction, trend.strict)
    return check._replace(verdict=verdict, turning_points_complete=True), found


def _refuted(check: Check, tree: Node, found: Partition, witness: Witness, budget: Budget) -> Check:
    """A witness gives the verdict only if there is no hole, since `undefined` comes first."""
    check = check._replace(witness=witness, turning_points=turning_points(found))
    if not _is_defined_throughout(tree, found, budget):
        return check._replace(reason="It is not monotonic, but it may also be undefined somewhere.")
    is_complete = None not in found.directions() and all(interval.strict for interval in found.intervals)
    return check._replace(
        verdict="non-monotonic", same_output=same_output(tree, witness), turning_points_complete=is_complete
    )


def _is_flat_and_moves(charted: Partition, settled: Partition) -> bool:
    """Lemma: a function that never falls is non-decreasing, and neither increasing nor constant, once it
    is flat on some interval and moves somewhere.

    Both partitions count, since a trend may swallow intervals and jumps that were charted.
    """
    intervals = charted.intervals + settled.intervals
    is_flat = any(interval.direction == 0 for interval in intervals)
    slopes = any(interval.direction and interval.strict for interval in intervals)
    jumps = any(end.into or end.out for end in charted.breakpoints)
    return is_flat and (slopes or jumps)


def _is_defined_throughout(tree: Node, found: Partition, budget: Budget) -> bool:
    """Lemma: a branch or a direction was found only where there are values. The rest is yet to be shown."""
    doubts = []
    for interval in found.intervals:
        if interval.tree is None and interval.direction is None:
            doubts.append((interval.lo.lo, interval.hi.hi))
    for end in found.breakpoints:
        if end.tree is None and end.point.finite:
            doubts.append((end.point.lo, end.point.hi))
    return all(is_defined(tree, lo, hi, budget) for lo, hi in doubts)


def _cause(hole: Hole) -> str:
    from actcli.formula.text import to_text

    lo, hi = (f"{float(end):.12g}" for end in (hole.lo, hole.hi))
    place = f"At x = {lo}" if hole.lo is hole.hi else f"For x in ({lo}, {hi})"
    if hole.cause.part is NO_VALUE:
        return f"{place} it has no value: the definition gives it none there."
    return f"{place} it has no value: {hole.cause.breach}, caused by {excerpt(to_text(hole.cause.part))}."
