"""Three inputs that show a function to be non-monotonic, verified in ball arithmetic."""

import math
from collections.abc import Collection, Iterator
from decimal import Context, Decimal
from fractions import Fraction
from itertools import accumulate, pairwise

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
_SAMPLES = 60  # per doubtful stretch and unit of effort
_GOLDEN = (5**0.5 - 1) / 2  # the fractional parts of its multiples spread evenly
_RETRIES = 4  # triples given up, among one set of samples, because a value cannot be written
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
    for sign in (1, -1):
        ceilings = [((sign * samples[x]).upper(), x) for x in xs]
        left, right = list(accumulate(ceilings, _lower)), list(accumulate(ceilings[::-1], _lower))[::-1]
        for a, b, c in zip(left, xs[1:], right[2:]):
            margin = (sign * samples[b] - max(a[0], c[0])).lower()
            if margin > depth:
                best, depth = (a[1], b, c[1]), margin
    return best


def _lower(kept: tuple[arb, Fraction], nearer: tuple[arb, Fraction]) -> tuple[arb, Fraction]:
    return nearer if nearer[0] <= kept[0] else kept


def _turns(found: Partition) -> list[tuple[Point, Point]]:
    """Where each move ends and the next opposite one begins, nearest the origin first."""
    moves = [move for move in found.moves() if move[0]]
    turns = [(first[2], second[1]) for first, second in pairwise(moves) if first[0] != second[0]]
    return sorted(turns, key=lambda turn: abs(float(turn[0])))


def _around(anchors: tuple[Point, Point], reach: int, lo: End, hi: End) -> Iterator[set[Fraction]]:
    """Short decimals on ever finer grids."""
    first = max(0, len(str(min(abs(int(anchors[0].lo)), 10**400))) - 4)
    for exponent in (*range(first, first - 45, -1), *range(first - 45, -330, -5)):
        step = Fraction(10) ** exponent
        for anchor in anchors:
            anchor.narrow(64 if exponent > -15 else 250)
        near = {(round(p.lo / step) + shift) * step for p in anchors for shift in range(-reach, reach + 1)}
        yield set(filter(_is_decimal, (Fraction(min(max(x, lo), hi)) for x in near)))


def witness_at_turn(tree: Node, found: Partition, lo: End, hi: End, budget: Budget) -> Witness | None:
    """If it can, one that also holds for a reader who takes its inputs as float64."""
    reach = 1 + any(seam.into or seam.out for seam in found.breakpoints)
    for precision, as_floats in ((128, True), (1280, True), (1280, False), (5120, False)):
        with working_precision(precision):
            for anchors in _turns(found)[:4]:
                for grid, _ in zip(_around(anchors, reach, lo, hi), range(22 if as_floats else 200)):
                    budget.spend_on(tree, len(grid) * precision / 200)
                    samples = _values(tree, grid)
                    if as_floats and all(abs(x) < 1e308 for x in grid):
                        moved = _values(tree, {Fraction(float(x)) for x in grid} - grid) | samples
                        samples = {x: y.union(moved[Fraction(float(x))]) for x, y in samples.items()}
                    if witness := _witness(tree, samples, budget):
                        return witness
    return None


def witness_by_search(tree: Node, found: Partition, budget: Budget) -> Witness | None:
    """Try points in the intervals of unknown direction. Raises Hole if the tree has no value at one."""
    doubts = [stretch for stretch in found.intervals if stretch.direction is None]
    count = _SAMPLES * budget.effort * 2 // max(len(doubts), 2) + 3
    budget.spend_on(tree, count * len(doubts))
    xs = {x for stretch in doubts for x in _spread(stretch.lo.hi, stretch.hi.lo, count)}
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
            values = _values(tree, triple)
            a, b, c = values.values()
            closeness = [(abs(b).max(abs(other)) / abs(b - other)).upper() for other in (a, c)]
            lost = max((float(each.log()) for each in closeness if each.is_finite()), default=0)
            digits = max(17, int(lost / math.log(10)) + 4)
            written = {}
            for x, y in values.items():
                if y.is_zero() or (y.contains(0) and y.rad() < _AS_GOOD_AS_ZERO):
                    written[x] = Decimal(0)
                elif y.is_finite() and y.rel_accuracy_bits() > digits * math.log2(10) + 8:
                    written[x] = Decimal(y.mid().str(digits, radius=False))
            if len(written) == 3 and not all(each.is_finite() for each in closeness):
                written = {}
    return written


def same_output(tree: Node, witness: Witness) -> SameOutput | None:
    """Match the outer value that is nearer the middle one on the other side. A jump may skip it."""
    with working_precision(PRECISIONS[1]):
        xs = [float(x) for x in witness.x]
        if not (-math.inf < xs[0] < xs[1] < xs[2] < math.inf):
            return None
        a, b, c = (_value(tree, x) for x in xs)
        kept, level, outer = (xs[0], a, xs[2]) if abs(a - b) < abs(c - b) else (xs[2], c, xs[0])
        inner = xs[1]
        for _ in range(80):
            if _value(tree, outer).overlaps(level):
                break
            middle = inner / 2 + outer / 2
            if middle in (inner, outer):
                break
            inner, outer = (
                (middle, outer) if (_value(tree, middle) - level) * (b - level) > 0 else (inner, middle)
            )
        miss = abs(_value(tree, outer) - level)
        if (
            miss < abs(b - level) / 1000
            and miss < 1e-12 * abs(level).max(abs(b))
            and 1e-300 < abs(level).max(abs(b)) < 1e300
        ):
            return SameOutput(
                (min(kept, outer), max(kept, outer)), 0.0 if level.contains(0) else float(level)
            )
    return None
