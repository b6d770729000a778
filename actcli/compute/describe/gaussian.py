"""Means under the standard normal distribution, by adaptive Gauss-Lobatto quadrature."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import arb

from actcli.formula.floats.arrays import estimate
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.primitives import exp
from actcli.formula.rigorous.balls import PRECISIONS, balls_at, working_precision
from actcli.formula.tree import PI, Node, X, node, nodes

# The rule looks at a cell's ends too, or a kink or a jump close to one would be missed by it and by its half.
# It stays a hair inside them, since the function may have another value at an end itself.
_LEGENDRE = np.polynomial.Legendre.basis(12)
_NODES = np.concatenate([[-1], _LEGENDRE.deriv().roots().real, [1]])
_WEIGHTS = 2 / (12 * 13 * _LEGENDRE(_NODES) ** 2)
_NODES[[0, -1]] *= 1 - 2.0**-44
_OUTWARDS = np.concatenate([np.arange(0.7, 40, 1.5), np.geomspace(40, 1e6, 30), np.geomspace(1e7, 1e30, 12)])
_NEGLIGIBLE = 60  # the logarithm of the factor by which a part must be below the peak to be left out
_MOST_ZOOMS, _MOST_HALVINGS, _MOST_CELLS, _MOST_EXACT_STEPS = 20, 120, 20_000, 200_000


class Mean(NamedTuple):
    """size * exp(power), which may lie beyond float64. NaN if the quadrature does not converge."""

    size: float
    power: float = 0.0

    def __float__(self) -> float:
        with np.errstate(all="ignore"):
            half = np.exp(self.power / 2)
            return float(self.size * half * half) if self.size else 0.0

    def over(self, other: "Mean") -> float:
        return float(Mean(self.size / other.size, self.power - other.power))


def normal_mean(tree: Node, breaks: np.ndarray) -> Mean:
    """The mean of tree(z) for z ~ N(0, 1). Its size is inf if it diverges.

    Args:
        tree: the function.
        breaks: places where it may bend, jump or peak.
    """
    z, logs = _scan(tree, np.union1d(np.concatenate([-_OUTWARDS, _OUTWARDS]), breaks[abs(breaks) < 1e30]))
    peak = logs.max()
    if peak == -np.inf:
        return Mean(0.0)
    matters = logs >= peak - _NEGLIGIBLE
    if matters[0] or matters[-1] or peak == np.inf:
        return Mean(math.inf)
    cells, power = matters[:-1] | matters[1:], round(peak) if abs(peak) > 100 else 0
    weighted = tree * exp(-(X**2) * Fraction(1, 2) - power) / node("sqrt", 2 * PI)
    return Mean(_integral(weighted, z[:-1][cells], z[1:][cells]), float(power))


def _log_density(value: arb | None, z: arb) -> float:
    size = arb(0) if value is None else value.abs_upper()
    if size.is_zero():
        return -math.inf
    return float(size.log() - z * z / 2) if size.is_finite() else math.inf


def _scan(tree: Node, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of the mass about each z, with more z about a peak that is narrow or far out."""

    def log_masses(z: np.ndarray) -> np.ndarray:
        with working_precision(PRECISIONS[1]):
            places = [arb(place) for place in z.tolist()]
            found = list(map(_log_density, balls_at(tree, places), places))
        return np.array(found) + np.log1p(abs(z))

    logs = log_masses(z)
    for _ in range(_MOST_ZOOMS):
        with np.errstate(invalid="ignore"):
            is_top = (logs[1:-1] >= logs[:-2]) & (logs[1:-1] >= logs[2:]) & np.isfinite(logs[1:-1])
            is_steep = (logs[1:-1] - np.minimum(logs[:-2], logs[2:]) > 20) & (z[2:] - z[:-2] > 0.01)
        tops = np.flatnonzero(is_top & is_steep)
        tops = tops[np.argsort(-logs[tops + 1])[:4]]
        more = np.setdiff1d(np.linspace(z[tops], z[tops + 2], 16)[1:-1], z)
        if not len(more):
            break
        order = np.argsort(z := np.append(z, more))
        z, logs = z[order], np.append(logs, log_masses(more))[order]
    return z, logs


class _Rule:
    """The quadrature rule for one tree, with an allowance for values that float64 cannot settle."""

    def __init__(self, tree: Node) -> None:
        self.tree, self.allowance = tree, _MOST_EXACT_STEPS // len(nodes(tree))

    def __call__(self, lo: np.ndarray, hi: np.ndarray, enough: float, share: float = 1e-12) -> np.ndarray:
        """Two rows: the integrals over each cell of the tree and of its size.

        Each of the tree's values may be off by `share` of it, plus `enough`.
        """
        half = (hi - lo) / 2
        z = ((lo + half)[:, None] + half[:, None] * _NODES).ravel()
        guess = estimate((self.tree,), z)[0]
        values = np.array(guess.value)
        doubts = np.flatnonzero(~(guess.error() <= share * abs(values) + enough) | np.isinf(values))
        self.allowance -= len(doubts)
        values[doubts] = evaluate((self.tree,), z[doubts])[0] if self.allowance >= 0 else np.nan
        return np.array([values, abs(values)]).reshape(2, -1, len(_NODES)) @ _WEIGHTS * half


def _integral(tree: Node, lo: np.ndarray, hi: np.ndarray) -> float:
    """Over some cells, each halved until its halves agree with it. Only the digits that hold are given."""
    rule, total, unresolved = _Rule(tree), np.zeros(2), 0.0
    with np.errstate(all="ignore"):
        coarse = rule(lo, hi, 0, share=1e-6)  # none of these is part of the result
        enough = 1e-14 * coarse[1].sum() / (hi - lo).sum()
        for _ in range(_MOST_HALVINGS):
            middle = (lo + hi) / 2
            left, right = rule(lo, middle, enough), rule(middle, hi, enough)
            halves = left + right
            if len(lo) > _MOST_CELLS or not np.isfinite(halves).all():
                break
            agrees = abs(halves - coarse)[0] <= 1e-14 * (total[1] + coarse[1].sum())
            is_narrowest = hi - lo < 8 * np.spacing(abs(middle))
            unresolved += halves[1, is_narrowest].sum()
            kept = ~(agrees | is_narrowest)
            total += halves[:, ~kept].sum(axis=1)
            if not kept.any():
                return _sure_digits(float(total[0]), float(total[1]), float(unresolved))
            lo, hi = np.append(lo[kept], middle[kept]), np.append(middle[kept], hi[kept])
            coarse = np.hstack([left[:, kept], right[:, kept]])
    return math.nan


def _sure_digits(value: float, size: float, unresolved: float) -> float:
    """Digits are lost where parts cancel, and to a pole whose neighbourhood float64 cannot resolve.

    Args:
        value: the integral of a tree.
        size: that of its absolute value.
        unresolved: the part of `size` that lies in cells too narrow to halve.
    """
    if unresolved > 1e-5 * size:
        return math.nan
    if unresolved > 1e-10 * size:
        return round(value, -math.ceil(math.log10(100 * unresolved))) + 0.0
    return round(value, 11 - math.floor(math.log10(size))) + 0.0 if abs(value) < size / 100 else value
