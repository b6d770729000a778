"""softmax and its relatives, along the rows of a matrix: in floats, and then the rows in doubt in balls."""

import math
from typing import Any

import numpy as np

from actcli.errors import Error
from actcli.formula.derivative import derivatives
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.floats.formats import FLOAT64, Format
from actcli.formula.tree import Node, const, fold
from actcli.frontends.functions import VectorFunction

_QUICK_BITS = 128
_FINAL_BITS = 4800  # sums of floats are exact in half of this, and the other half breaks ties


def evaluate_vector(
    function: VectorFunction, rows: np.ndarray, order: int, rounding: Format | None
) -> list[np.ndarray]:
    """The values, and for order 1 the Jacobian's diagonal."""
    vector, temperature, inner = function.kind, function.temperature, function.inner
    if vector.kernel is None:
        raise Error(
            f"{function.label} makes one value of two, so it can only be evaluated or summarised.",
            f"Use its gate here: {vector.gate}.",
        )
    with np.errstate(all="ignore"):
        logits = _logits(function, rows)
        top = np.arange(len(rows)), logits.argmax(axis=1)
        peak = logits[top]
        limiting = (peak == np.inf) | (temperature == 0)  # the maxima share the mass
        if limiting.any():
            logits = np.where(limiting[:, None], np.where(logits == peak[:, None], 0, -np.inf), logits)
        z = logits - logits[top][:, None]
        z = z / temperature if temperature not in (0, 1) else z
        output = vector.kernel(vector, z, top)
        doubtful = output.doubtful | ((peak > 1e290) & ~limiting)  # the subtraction may have overflowed
        doubtful |= inner is not None and vector.is_sparse  # a small gap magnifies the error of its logit
        results = [output.values]
        if order:
            slopes, is_unsure = _slopes(function, rows, z, output.diagonal())
            results.append(slopes)
            doubtful |= is_unsure
        if rounding:
            for each in results:
                doubtful |= rounding.may_round_otherwise(each).any(axis=1) | (rounding is FLOAT64)
            results = [rounding.round(each) for each in results]
    invalid = ~(peak > -np.inf)  # a NaN, or every logit masked
    for row in () if output.is_exact else np.flatnonzero(doubtful & ~invalid):
        _redo(function, rows[row], logits[row], limiting[row], [each[row] for each in results], rounding)
    for each in results:
        each[invalid] = np.nan
        each += 0.0
    return results


def _slopes(
    function: VectorFunction, rows: np.ndarray, z: np.ndarray, by_z: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By x, and the rows in which a steep logit may bring back an exp(z) that underflowed."""
    inner, temperature = function.inner, function.temperature
    rates = np.ones(1) if inner is None else evaluate(derivatives(inner, 1)[1:], rows)[0]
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


def _redo(
    function: VectorFunction,
    x: np.ndarray,
    logits: np.ndarray,
    is_limit: bool,
    results: list[np.ndarray],
    rounding: Format | None,
) -> None:
    """One row, in place."""
    from flint import arb

    from actcli.formula.floats.settle import to_floats
    from actcli.formula.rigorous.balls import working_precision

    vector, temperature, tree = function.kind, function.temperature or 1.0, _signed_inner(function)
    assert vector.kernel
    least = float(logits.max()) - 1.001 * vector.power * temperature  # those below get no mass
    places = np.flatnonzero((logits >= least) & (logits > -np.inf))
    places = places[np.argsort(-logits[places], kind="stable")]
    for bits in (_FINAL_BITS,) if vector.is_sparse else (_QUICK_BITS, _FINAL_BITS):
        with working_precision(bits):
            balls = _balls(None, logits[places]) if tree is None or is_limit else _balls(tree, x[places])
            output = vector.kernel(vector, (balls - balls[0, 0]) / arb(temperature), (np.array([0]),) * 2)
            found = [output.values[0]]
            if results[1:] and function.temperature:
                rates = vector.sign if tree is None else _balls(derivatives(tree, 1)[1], x[places])
                found.append((output.diagonal() * rates / arb(temperature))[0])
            floats = [to_floats(list(each), rounding) for each in found]
            if bits == _FINAL_BITS:
                floats = [_with_ties(*pair, rounding) for pair in zip(floats, found)]
        if not any(None in each for each in floats):
            break
    for result, each in zip(results, floats):
        result[places] = each


def _balls(tree: Node | None, x: np.ndarray) -> np.ndarray:
    """A row of them. Where Arb has none, as at an infinity, the float stands in."""
    from flint import arb

    from actcli.formula.rigorous.balls import balls_at

    balls: list[Any] = [arb(each) for each in x.tolist()]
    if tree is not None:
        balls = balls_at(tree, balls)
        for place, ball in enumerate(balls):
            if ball is None or not ball.is_finite() or math.isinf(x[place]):
                balls[place] = arb(evaluate((tree,), x[place : place + 1])[0].item())
    return np.array([balls])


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
    """Of each row, in nats."""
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
