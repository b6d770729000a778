"""Three inputs that show a function to be non-monotonic, verified in ball arithmetic."""

import math
from collections.abc import Collection, Iterator
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate, islice, pairwise

from flint import arb, ctx

from actcli.data import End
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.pointwise import rational, values_at
from actcli.formula.tree import Node
from actcli.proof.budget import Budget
from actcli.proof.partition import Partition, partition
from actcli.proof.points import Point
from actcli.results.checks import SameOutput, Witness

Triple = tuple[Fraction, Fraction, Fraction]
_SAMPLES = 60  # per doubtful interval and unit of effort
_GOLDEN = (5**0.5 - 1) / 2  # the fractional parts of its multiples spread evenly
_RETRIES = 4  # triples given up, among one set of samples, because a value cannot be written
# Bits of precision, whether the inputs must also serve as floats, and how many grids are tried.
_ATTEMPTS = ((128, True, 22), (1280, True, 22), (1280, False, 200), (5120, False, 200))
_AS_GOOD_AS_ZERO = arb(2) ** -1400  # far below the least float


def _values(tree: Node, xs: Collection[Fraction]) -> dict[Fraction, arb]:
    """Not finite where a value cannot be found, or has an exponent that no Decimal holds."""
    balls = values_at(tree, list(map(rational, xs)))
    return {
        x: ball if ball is not None and (ball.contains(0) or abs(abs(ball).log()) < 1e17) else arb("nan")
        for x, ball in zip(xs, balls)
    }


def _value(tree: Node, x: float) -> arb:
    return _values(tree, [Fraction(x)])[Fraction(x)]


def _best_triple(samples: dict[Fraction, arb]) -> Triple | None:
    """The deepest dip or highest peak that the balls prove.

    Lemma: if a < b < c, and the ball at b lies wholly above both others or below both, f is not monotonic.
    """
    xs = sorted(x for x, ball in samples.items() if ball.is_finite())
    best, depth = None, arb(0)
    for sign in (1, -1):  # a peak, and then a dip
        ceilings = [((sign * samples[x]).upper(), x) for x in xs]
        lowest_up_to = list(accumulate(ceilings, _lower))
        lowest_from = list(accumulate(ceilings[::-1], _lower))[::-1]
        for a, b, c in zip(lowest_up_to, xs[1:], lowest_from[2:]):
            margin = (sign * samples[b] - max(a[0], c[0])).lower()
            if margin > depth:
                best, depth = (a[1], b, c[1]), margin
    return best


def _lower(kept: tuple[arb, Fraction], nearer: tuple[arb, Fraction]) -> tuple[arb, Fraction]:
    return nearer if nearer[0] <= kept[0] else kept


def _turns(found: Partition) -> list[tuple[Point, Point]]:
    """Where each move ends and the next opposite one begins, nearest the origin first."""
    moves = [move for move in found.moves() if move.direction]
    turns = [(first.end, then.start) for first, then in pairwise(moves) if first.direction != then.direction]
    return sorted(turns, key=lambda turn: abs(float(turn[0])))


def _around(anchors: tuple[Point, Point], reach: int, lo: End, hi: End) -> Iterator[set[Fraction]]:
    """Ever finer grids of short decimals in [lo, hi], each `reach` steps to either side of the anchors."""
    first = max(0, len(str(min(abs(int(anchors[0].lo)), 10**400))) - 4)
    for exponent in (*range(first, first - 45, -1), *range(first - 45, -330, -5)):
        step = Fraction(10) ** exponent
        for anchor in anchors:
            anchor.narrow(64 if exponent > -15 else 250)
        near = {(round(p.lo / step) + shift) * step for p in anchors for shift in range(-reach, reach + 1)}
        yield set(filter(_is_decimal, (Fraction(min(max(x, lo), hi)) for x in near)))


def witness_at_turn(tree: Node, found: Partition, lo: End, hi: End, budget: Budget) -> Witness | None:
    """A witness beside a place where the partition changes direction.

    One that also holds for a reader who takes its inputs as float64 is looked for first.

    Args:
        tree: the function.
        found: its partition.
        lo: the least input that may be used.
        hi: the greatest.
        budget: where work is counted.
    """
    has_jump = any(end.into or end.out for end in found.breakpoints)
    reach = 2 if has_jump else 1  # beside a jump, a slope takes two points to show
    for precision, as_floats, most_grids in _ATTEMPTS:
        with working_precision(precision):
            for anchors in _turns(found)[:4]:
                for grid in islice(_around(anchors, reach, lo, hi), most_grids):
                    budget.spend_on(tree, len(grid) * precision / 200)
                    samples = _values_also_as_floats(tree, grid) if as_floats else _values(tree, grid)
                    if witness := _witness(tree, samples, budget):
                        return witness
    return _witness_from_afar(tree, found, lo, hi, budget)


def _witness_from_afar(tree: Node, found: Partition, lo: End, hi: End, budget: Budget) -> Witness | None:
    """A function that is too flat beside a turn, as tanh is at 5000, may still show its slope near 0."""
    for anchors in _turns(found)[:4]:
        ordinary = (Fraction(min(max(x, lo), hi)) for x in (-1, 0, 1))
        grid = next(_around(anchors, 2, lo, hi)) | set(filter(_is_decimal, ordinary))
        budget.spend_on(tree, len(grid))
        with working_precision(PRECISIONS[0]):
            if witness := _witness(tree, _values_also_as_floats(tree, grid), budget):
                return witness
    return None


def _values_also_as_floats(tree: Node, xs: set[Fraction]) -> dict[Fraction, arb]:
    """Each ball holds the values both at x and at the float nearest to it."""
    samples = _values(tree, xs)
    if any(abs(x) >= 1e308 for x in xs):
        return samples
    at_floats = _values(tree, {Fraction(float(x)) for x in xs} - xs) | samples
    return {x: y.union(at_floats[Fraction(float(x))]) for x, y in samples.items()}


def witness_by_search(tree: Node, found: Partition, budget: Budget) -> Witness | None:
    """Try points in the intervals of unknown direction. Raises Hole if the tree has no value at one."""
    doubts = [interval for interval in found.intervals if interval.direction is None]
    count = _SAMPLES * budget.effort * 2 // max(len(doubts), 2) + 3
    budget.spend_on(tree, count * len(doubts))
    xs = {x for doubt in doubts for x in _spread(doubt.lo.hi, doubt.hi.lo, count)}
    samples = _values(tree, sorted(xs, key=abs))
    unsure = [x for x, ball in samples.items() if not ball.is_finite()]
    for x, ball in zip(unsure, values_at(tree, list(map(rational, unsure)))):
        if ball is None:
            partition(tree, point := Point.at(x), point, budget)  # raises Hole, with the cause
    return _witness(tree, samples, budget)


def _spread(lo: End, hi: End, count: int) -> Iterator[Fraction]:
    """Clusters of three close points, at distances of every magnitude from the end nearer 0."""
    origin = Fraction(min(max(0, lo), hi))
    for index in range(count // 3):
        share = index * _GOLDEN % 1
        side = 1 if origin == lo or (origin != hi and index % 2) else -1
        end = hi if side > 0 else lo
        room = 1e12 if isinstance(end, float) else float(min(abs(end - origin), Fraction(10**12)))
        distance = room * share if room < 1e3 else room ** (1.2 * share - 0.2)
        for gap in (0, 0.37, 0.74):
            x = origin + side * Fraction(f"{distance + gap * min(room / 50, 2):.15g}")
            if lo < x < hi and 10**40 % x.denominator == 0:
                yield x


def _is_decimal(x: Fraction) -> bool:
    return pow(10, x.denominator.bit_length(), x.denominator) == 0


def _decimal(x: Fraction) -> Decimal:
    return Context(prec=x.numerator.bit_length() + x.denominator.bit_length()).divide(
        x.numerator, x.denominator
    )


def _witness(tree: Node, samples: dict[Fraction, arb], budget: Budget) -> Witness | None:
    """The best triple among those whose values can be given to every digit."""
    for _ in range(_RETRIES):
        triple = _best_triple(samples)
        if not triple:
            break
        written = _written(tree, triple, budget)
        if len(written) == 3:
            return Witness(tuple(map(_decimal, triple)), tuple(written.values()))
        samples = {x: y for x, y in samples.items() if x in written or x not in triple}
    return None


def _written(tree: Node, triple: Triple, budget: Budget) -> dict[Fraction, Decimal]:
    """Those of the values that are known to 17 digits, and to as many more as tell them apart.

    A ball can prove an order while it is wide, as beside a step of floor. Its midpoint is then no value.
    """
    written: dict[Fraction, Decimal] = {}
    for precision in [bits + 256 for bits in PRECISIONS if bits >= ctx.prec]:
        if len(written) == 3:
            break
        budget.spend_on(tree, precision / 200)
        with working_precision(precision):
            written = _as_decimals(_values(tree, triple))
    return written


def _as_decimals(values: dict[Fraction, arb]) -> dict[Fraction, Decimal]:
    """Those of three balls that are narrow enough to be written."""
    a, b, c = values.values()
    closeness = [(abs(b).max(abs(other)) / abs(b - other)).upper() for other in (a, c)]
    finite = [ratio for ratio in closeness if ratio.is_finite()]
    shared_digits = max((float(ratio.log()) for ratio in finite), default=0) / math.log(10)
    digits = max(17, int(shared_digits) + 4)
    written = {x: decimal for x, y in values.items() if (decimal := _as_decimal(y, digits)) is not None}
    are_told_apart = len(finite) == 2
    return written if are_told_apart or len(written) < 3 else {}


def _as_decimal(y: arb, digits: int) -> Decimal | None:
    if y.is_zero() or (y.contains(0) and y.rad() < _AS_GOOD_AS_ZERO):
        return Decimal(0)
    if y.is_finite() and y.rel_accuracy_bits() > digits * math.log2(10) + 8:
        return Decimal(y.mid().str(digits, radius=False))
    return None


def same_output(tree: Node, witness: Witness) -> SameOutput | None:
    """Two inputs with one output, on either side of a witness's turn. None if a jump skips that output.

    Of the witness's outer inputs, the one whose value is nearer the middle value is kept.
    """
    with working_precision(PRECISIONS[1]):
        left, middle, right = (float(x) for x in witness.x)
        if not -math.inf < left < middle < right < math.inf:
            return None
        a, turn, c = (_value(tree, x) for x in (left, middle, right))
        kept, level, outer = (left, a, right) if abs(a - turn) < abs(c - turn) else (right, c, left)
        other = _bisected(tree, level, middle, outer)
        miss, size = abs(_value(tree, other) - level), abs(level).max(abs(turn))
        if not (miss < abs(turn - level) / 1000 and miss < 1e-12 * size and 1e-300 < size < 1e300):
            return None
        return SameOutput((min(kept, other), max(kept, other)), 0.0 if level.contains(0) else float(level))


def _bisected(tree: Node, level: arb, inner: float, outer: float) -> float:
    """Where the function passes a level, between two inputs whose values lie on either side of it."""
    inner_excess = _value(tree, inner) - level
    for _ in range(80):
        middle = inner / 2 + outer / 2
        if middle in (inner, outer) or _value(tree, outer).overlaps(level):
            break
        if (_value(tree, middle) - level) * inner_excess > 0:
            inner = middle
        else:
            outer = middle
    return outer
