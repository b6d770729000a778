"""Sign charts: where an analytic tree is positive, negative or zero along an open interval.

Products are charted factor by factor, and sums are factored first if algebra can.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

from actcli.formula.derivative import derivative
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.rigorous.algebra import factors
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import enclose
from actcli.formula.tree import ZERO, Node, X, is_integer, nodes, substitute
from actcli.proof.budget import Budget
from actcli.proof.points import Point, compare, inside, sign_at, span
from actcli.proof.subdivision import Cell, subdivide

Chart = list[Cell]
Sign = int | None
_MOST_DOUBTS = 4  # more unknown cells than this call for more effort, and not for another method
_DEEPEST = 50  # levels of a tree that are taken apart; what lies below is searched whole


class Charts:
    """Makes sign charts, and remembers the latest few of each tree.

    >>> import math
    >>> chart = Charts(Budget(1)).of(2 * X - 1, Point.at(-math.inf), Point.at(math.inf), strict=True)
    >>> [(float(cell.lo), float(cell.hi), cell.sign) for cell in chart]
    [(-inf, 0.5, -1), (0.5, inf, 1)]
    """

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.depth = 0
        self.known: dict[tuple[Node, bool], list[Chart]] = {}

    def of(self, tree: Node, lo: Point, hi: Point, strict: bool) -> Chart:
        """Open cells that cover (lo, hi) from left to right, each with the tree's sign if that is known.

        Args:
            tree: a function that is analytic on the interval.
            lo: the left end.
            hi: the right end.
            strict: whether there is a cut at every zero. If not, a cell's sign allows isolated zeros.
        """
        if not tree.varies:
            return [Cell(lo, hi, constant_sign(tree))]
        self.depth += 1
        try:
            return self._remembered(
                tree, lo, hi, strict, self._chart if self.depth < _DEEPEST else self._search
            )
        finally:
            self.depth -= 1

    def _remembered(
        self, tree: Node, lo: Point, hi: Point, strict: bool, make: Callable[..., Chart]
    ) -> Chart:
        """The chart from memory, or from one enclosure, or else from `make`."""
        recent = self.known.setdefault((tree, strict), [])
        usable = recent if strict else recent + self.known.get((tree, True), [])
        for chart in usable:
            if compare(chart[0].lo, lo) <= 0 <= compare(chart[-1].hi, hi):
                self.budget.spend(len(chart) + 5)
                return _restricted(chart, lo, hi)
        self.budget.spend_on(tree)
        values = enclose(tree, span(lo, hi))
        if values.sign is not None or (not strict and values.weak_sign and self._sample(tree, lo, hi)):
            return [Cell(lo, hi, values.weak_sign)]
        chart = self._joined(make(tree, lo, hi, strict), tree, strict)
        recent[:] = [chart, *recent[:3]]
        return chart

    def _sample(self, tree: Node, lo: Point, hi: Point) -> Sign:
        """The sign at some point where it is not 0. Lemma: an analytic tree with one has isolated zeros."""
        self.budget.spend_on(tree)
        signs = (sign_at(tree, Point.at(inside(lo, hi, Fraction(share, 17)))) for share in (7, 11, 2))
        return next(filter(None, signs), None)

    def _chart(self, tree: Node, lo: Point, hi: Point, strict: bool) -> Chart:
        """The chart of a tree from those of its arguments.

        Lemma: signs multiply. A divisor is nowhere 0 in an analytic branch, nor is the base of a root or
        negative power, so each keeps the sign of any sample. log(u) has the sign of u - 1.
        """

        def of(part: Node) -> Chart:
            return self.of(part, lo, hi, strict)

        def nowhere_zero(part: Node) -> Chart:
            return [Cell(lo, hi, self._sample(part, lo, hi))]

        match tree.op:
            case "neg":
                return _product(of(tree.args[0]), [Cell(lo, hi, -1)])
            case "mul":
                return _product(*map(of, tree.args))
            case "div":
                return _product(of(tree.args[0]), nowhere_zero(tree.args[1]))
            case "pow" if is_integer(tree.args[1]) and tree.args[1].value > 0:
                return self._power(tree.args[0], int(tree.args[1].value), lo, hi, strict, self.of)
            case "pow" | "sqrt":
                return nowhere_zero(tree)
            case "log":
                return of(tree.args[0] - 1)
            case "add":
                return self._sum(tree, lo, hi, strict)
            case name if name in PRIMITIVES and PRIMITIVES[name].keeps_sign:
                return of(tree.args[0])
        return self._search(tree, lo, hi, strict)

    def _power(
        self, base: Node, power: int, lo: Point, hi: Point, strict: bool, of: Callable[..., Chart]
    ) -> Chart:
        """Lemma: an odd power has the sign of its base, and an even one is positive where that is not 0."""
        if power % 2 == 0 and not strict and self._sample(base, lo, hi):
            return [Cell(lo, hi, 1)]
        chart = of(base, lo, hi, strict)
        return chart if power % 2 else [cell._replace(sign=cell.sign and 1) for cell in chart]

    def _sum(self, tree: Node, lo: Point, hi: Point, strict: bool) -> Chart:
        """Each method is tried on the cells that those before it left unknown."""
        if not derivative(tree).varies:
            return self._search(tree, lo, hi, strict)
        self.budget.spend_on(tree, 20)
        chart = [Cell(lo, hi, None)]
        for method in self._methods_for(tree):
            if sum(cell.sign is None for cell in chart) > _MOST_DOUBTS:
                break
            refined = []
            for cell in chart:
                refined += method(tree, cell.lo, cell.hi, strict) if cell.sign is None else [cell]
            chart = self._joined(refined, tree, strict)
        return chart

    def _methods_for(self, total: Node) -> list[Callable[..., Chart]]:
        """Factors come first, unless they are much larger than the sum."""
        factored = factors(total)
        if not factored:
            return [self._search, self._by_terms]
        if len(nodes(*(factor for factor, _ in factored[1]))) > 3 * len(nodes(total)):
            return [self._search, self._by_factors, self._by_terms]
        return [self._by_factors, self._search, self._by_terms]

    def _by_factors(self, tree: Node, lo: Point, hi: Point, strict: bool) -> Chart:
        """Lemma: signs multiply, and the unit that factoring leaves keeps the sign of any sample."""

        def of_factor(factor: Node, lo: Point, hi: Point, strict: bool) -> Chart:
            if factor.op != "add" or not factor.varies:
                return self.of(factor, lo, hi, strict)
            return self._remembered(factor, lo, hi, strict, self._search)  # it factors no further

        unit, powers = factors(tree) or (tree, [])
        chart = [Cell(lo, hi, 0 if unit is ZERO else self._sample(unit, lo, hi))]
        for factor, power in powers:
            chart = _product(chart, self._power(factor, power, lo, hi, strict, of_factor))
        return chart

    def _by_terms(self, tree: Node, lo: Point, hi: Point, strict: bool) -> Chart:
        left, right = (self.of(term, lo, hi, strict) for term in tree.args)
        return [Cell(a, b, _sign_of_sum(s, t)) for a, b, s, t in _overlay(left, right)]

    def _search(self, tree: Node, lo: Point, hi: Point, strict: bool) -> Chart:
        """The chart of a tree taken whole. Lemma: a line with a slope changes sign once, at -f(0)/slope."""
        self.budget.spend_on(tree, 4)
        slope = derivative(tree)
        if not slope.varies and (rising := constant_sign(slope)) and _is_polynomial(tree):
            root = Point.of(-substitute(tree, {X: ZERO}) / slope)
            if compare(lo, root) < 0 < compare(hi, root):
                return [Cell(lo, root, -rising), Cell(root, hi, rising)]
            return [Cell(lo, hi, rising if compare(lo, root) >= 0 else -rising)]
        return subdivide(tree, lo, hi, strict or not self._sample(tree, lo, hi), self.budget)

    def _joined(self, chart: Chart, tree: Node, strict: bool) -> Chart:
        """Without the cuts that separate nothing. In a strict chart, a cut that may be a zero stays."""
        joined = chart[:1]
        for cell in chart[1:]:
            if cell.sign == joined[-1].sign and not (strict and cell.sign and not sign_at(tree, cell.lo)):
                joined[-1] = joined[-1]._replace(hi=cell.hi)
            else:
                joined.append(cell)
        return joined


def _is_polynomial(tree: Node) -> bool:
    return all(
        part.op in ("x", "add", "neg", "mul") or (part.op == "div" and not part.args[1].varies)
        for part in nodes(tree)
        if part.varies
    )


def _restricted(chart: Chart, lo: Point, hi: Point) -> Chart:
    cells = [cell for cell in chart if compare(cell.hi, lo) > 0 > compare(cell.lo, hi)]
    cells[0] = cells[0]._replace(lo=lo)
    cells[-1] = cells[-1]._replace(hi=hi)
    return cells


def _overlay(first: Chart, second: Chart) -> Iterator[tuple[Point, Point, Sign, Sign]]:
    """The cells between the cuts of both charts, each with the sign in either."""
    start, i, j = first[0].lo, 0, 0
    while i < len(first) and j < len(second):
        order = compare(first[i].hi, second[j].hi)
        end = first[i].hi if order < 0 or (order == 0 and first[i].hi.exact) else second[j].hi
        yield start, end, first[i].sign, second[j].sign
        start, i, j = end, i + (order <= 0), j + (order >= 0)


def _product(first: Chart, second: Chart) -> Chart:
    return [Cell(lo, hi, _sign_of_product(s, t)) for lo, hi, s, t in _overlay(first, second)]


def _sign_of_product(s: Sign, t: Sign) -> Sign:
    if 0 in (s, t):
        return 0
    return None if s is None or t is None else s * t


def _sign_of_sum(s: Sign, t: Sign) -> Sign:
    """Lemma: a sum has the sign that its terms share, leaving aside one that is 0 throughout."""
    if s == t or t == 0:
        return s
    return t if s == 0 else None
