"""softmax and its relatives, along the rows of a matrix: in floats, and then the rows in doubt in balls."""

import math
from typing import Any

import numpy as np

from actcli.errors import Error
from actcli.formula.derivative import derivatives
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.floats.slopes import true_slopes
from actcli.formula.tree import Node, const, fold
from actcli.frontends.functions import VectorFunction

_QUICK_BITS = 128
_FINAL_BITS = 4800  # sums of floats are exact in half of this, and the other half breaks ties


def evaluate_vector(
    function: VectorFunction, rows: np.ndarray, order: int, rounding: Format | None
) -> list[np.ndarray]:
    """The values of a vector function, and for order 1 also the diagonal of its Jacobian.

    Args:
        function: softmax or a relative, with its temperature and any formula for the logits.
        rows: a matrix, with one vector of inputs in each row.
        order: 0 or 1.
        rounding: the format to which each true result is rounded once. With None, it has 12 digits.
    """
    vector = function.kind
    if vector.kernel is None:
        raise Error(
            f"{function.label} makes one value of two, so it can only be evaluated or summarised.",
            f"Use its gate here: {vector.gate}.",
        )
    with np.errstate(all="ignore"):
        logits = _logits(function, rows)
        top = np.arange(len(rows)), logits.argmax(axis=1)
        peak = logits[top]
        is_limit = (peak == np.inf) | (function.temperature == 0)  # the maxima share the mass
        if is_limit.any():
            logits = np.where(is_limit[:, None], np.where(logits == peak[:, None], 0, -np.inf), logits)
        results, doubtful, is_exact = _in_floats(function, rows, logits, top, order)
        doubtful |= (peak > 1e290) & ~is_limit  # subtracting the peak may have overflowed
        if rounding:
            for values in results:
                doubtful |= rounding.may_round_otherwise(values).any(axis=1) | (rounding is FLOAT64)
            results = list(map(rounding.round, results))
    invalid = ~(peak > -np.inf)  # a NaN, or every logit masked
    for row in np.flatnonzero(doubtful & ~invalid & (not is_exact)):
        places, exact = _in_balls(function, rows[row], logits[row], is_limit[row], order, rounding)
        for values, right in zip(results, exact):
            values[row, places] = right
    for values in results:
        values[invalid] = np.nan
        values += 0.0
    return results


def _in_floats(
    function: VectorFunction,
    rows: np.ndarray,
    logits: np.ndarray,
    top: tuple[np.ndarray, np.ndarray],
    order: int,
) -> tuple[list[np.ndarray], np.ndarray, bool]:
    """The results, a mask of the rows that may be wrong, and whether the function needs no rounding."""
    vector = function.kind
    assert vector.kernel
    z = logits - logits[top][:, None]
    if function.temperature not in (0, 1):
        z /= function.temperature
    output = vector.kernel(vector, z, top)
    # In a sparse function, a small gap magnifies the error of its logit.
    doubtful = np.full(len(rows), function.inner is not None and vector.is_sparse) | output.doubtful
    if not order:
        return [output.values], doubtful, output.is_exact
    slopes, is_unsure = _slopes(function, rows, z, output.diagonal())
    return [output.values, slopes], doubtful | is_unsure, output.is_exact


def _slopes(
    function: VectorFunction, rows: np.ndarray, z: np.ndarray, by_z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The slopes by x, and the rows in which a steep logit may bring back an exp(z) that underflowed."""
    inner, temperature = function.inner, function.temperature
    rates = np.ones(1) if inner is None else true_slopes(inner, rows)
    slopes = by_z if inner is None else by_z * rates
    np.divide(slopes, function.kind.sign * temperature, out=slopes, where=temperature > 0 or slopes != 0)
    is_steep = abs(rates) > 100 * temperature
    if not is_steep.any():
        return slopes, np.zeros(len(rows), bool)
    return slopes, np.any(is_steep & (z < -700) & (z > -1500), axis=1)


def _signed_inner(function: VectorFunction) -> Node | None:
    return None if function.inner is None else fold("mul", const(function.kind.sign), function.inner)


def _logits(function: VectorFunction, rows: np.ndarray) -> np.ndarray:
    if (tree := _signed_inner(function)) is None:
        return rows if function.kind.sign > 0 else -rows
    from actcli.compute.logits import shifted_logits

    return shifted_logits(tree, rows, 0 if function.kind.is_sparse else function.temperature)


def _in_balls(
    function: VectorFunction,
    x: np.ndarray,
    logits: np.ndarray,
    is_limit: bool,
    order: int,
    rounding: Format | None,
) -> tuple[np.ndarray, list[list[float | None]]]:
    """One row again, in ball arithmetic: the places that may get mass, and the results at them."""
    from actcli.formula.floats.settle import to_floats
    from actcli.formula.rigorous.balls import working_precision

    vector = function.kind
    least = float(logits.max()) - 1.001 * vector.power * (function.temperature or 1.0)
    places = np.flatnonzero((logits >= least) & (logits > -np.inf))
    places = places[np.argsort(-logits[places], kind="stable")]
    if not vector.is_sparse:
        with working_precision(_QUICK_BITS):
            found = _ball_results(function, x[places], logits[places], is_limit, order)
            floats = [to_floats(list(balls), rounding) for balls in found]
        if not any(None in values for values in floats):
            return places, floats
    with working_precision(_FINAL_BITS):
        found = _ball_results(function, x[places], logits[places], is_limit, order)
        return places, [_with_ties(to_floats(list(balls), rounding), balls, rounding) for balls in found]


def _ball_results(
    function: VectorFunction, x: np.ndarray, logits: np.ndarray, is_limit: bool, order: int
) -> list[np.ndarray]:
    """The values, and the slopes if they are wanted, at the working precision. The largest logit is first."""
    from flint import arb

    vector, temperature, tree = function.kind, arb(function.temperature or 1.0), _signed_inner(function)
    assert vector.kernel
    balls = _balls(None, logits) if tree is None or is_limit else _balls(tree, x)
    output = vector.kernel(vector, (balls - balls[0, 0]) / temperature, (np.array([0]),) * 2)
    if not (order and function.temperature):
        return [output.values[0]]
    rates = vector.sign if tree is None else _slope_balls(tree, x)
    return [output.values[0], (output.diagonal() * rates / temperature)[0]]


def _balls(tree: Node | None, x: np.ndarray) -> np.ndarray:
    """The tree at each x, or x itself, as a row of balls. Where Arb has none, the float stands in."""
    from flint import arb

    from actcli.formula.rigorous.balls import balls_at

    balls: list[Any] = list(map(arb, x.tolist()))
    if tree is not None:
        balls = balls_at(tree, balls)
        for place, ball in enumerate(balls):
            if ball is None or not ball.is_finite() or math.isinf(x[place]):
                balls[place] = arb(evaluate((tree,), x[place : place + 1])[0].item())
    return np.array([balls])


def _slope_balls(tree: Node, x: np.ndarray) -> np.ndarray:
    """The chain rule's, but for the points at which that is not the true slope."""
    from flint import arb

    balls, slopes = _balls(derivatives(tree, 1)[1], x), true_slopes(tree, x)
    for place in np.flatnonzero(~np.isclose(balls[0].astype(float), slopes, rtol=1e-9, atol=0)):
        balls[0, place] = arb(slopes[place])
    return balls


def _with_ties(floats: list[float | None], balls: np.ndarray, rounding: Format | None) -> list[float | None]:
    """A ball that is still undecided at the final precision holds a tie, which a shorter midpoint hits.

    A unary + rounds to the working precision.
    """
    from actcli.formula.floats.settle import to_floats
    from actcli.formula.rigorous.balls import working_precision

    with working_precision(_QUICK_BITS):
        return [
            to_floats([(+ball.mid()).mid()], rounding)[0] if value is None else value
            for value, ball in zip(floats, balls)
        ]


def entropy(function: VectorFunction, values: np.ndarray) -> np.ndarray:
    """The entropy of each row of outputs, in nats."""
    rows = values.reshape(-1, values.shape[-1])
    with np.errstate(all="ignore"):
        if function.kind.logarithm:
            p, logs = np.exp(rows), np.maximum(rows, -1e300)
        else:
            top = np.arange(len(rows)), rows.argmax(axis=1)
            p, others = rows, rows.copy()
            others[top] = 0
            rest = others.sum(axis=1)
            logs = np.log(np.maximum(rows, 5e-324, out=others), out=others)
            logs[top] = np.where(rest < 0.5, np.log1p(-rest), logs[top])
        return 0.0 - np.einsum("ij,ij->i", p, logs)
