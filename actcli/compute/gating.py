"""Gated units: a function's outputs, each multiplied by a factor of its own."""

from fractions import Fraction

import numpy as np

from actcli.compute.values import Evaluator
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import Format
from actcli.formula.tree import Node, const, fold

Results = list[list[np.ndarray]]  # for each function, its value and derivatives


def multiplied(
    evaluator: Evaluator, x: np.ndarray, factors: np.ndarray | None, results: Results | None = None
) -> Results:
    """The evaluator's values and derivatives at x, each times its factor.

    Args:
        evaluator: the gates.
        x: the gates' inputs, already in the evaluator's precision.
        factors: of x's shape and in that precision too. With None, nothing is multiplied.
        results: the evaluator's own at x, if they are at hand.
    """
    results = evaluator(x) if results is None else results
    if factors is None:
        return results
    flat, rounding = [values for orders in results for values in orders], evaluator.precision.rounding
    with np.errstate(all="ignore"):
        if evaluator.stepwise and rounding:
            products = [rounding.round(values * factors) + 0.0 for values in flat]
        else:
            unrounded = evaluate(evaluator.trees, x) if rounding else flat
            products = [_product(*pair, x, factors, rounding) for pair in zip(evaluator.trees, unrounded)]
    count = evaluator.order + 1
    return [products[start : start + count] for start in range(0, len(products), count)]


def _product(
    tree: Node, values: np.ndarray, x: np.ndarray, factors: np.ndarray, rounding: Format | None
) -> np.ndarray:
    """The tree's values, which have 12 digits, times the factors: to 12 digits too, or rounded once."""
    products = values * factors
    doubtful = np.isinf(values) | ((abs(factors) > 100) & (abs(values) < 1e-297))  # it may be back in range
    if rounding:
        doubtful |= rounding.may_round_otherwise(products)
        products = rounding.round(products)
    if doubtful.any():
        from actcli.formula.floats.settle import settle

        doubtful &= np.isfinite(x) & np.isfinite(factors) & ~np.isnan(values)
        pairs = zip(x[doubtful].tolist(), factors[doubtful].tolist())
        exact = np.array([settle(fold("mul", const(Fraction(u)), tree), at, rounding) for at, u in pairs])
        products[doubtful] = np.where(np.isnan(exact), products[doubtful], exact)  # as at a pole
    products += 0.0
    return products
