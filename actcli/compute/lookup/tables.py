"""Quantise a function at every input code, and make its table."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from actcli.compute.lookup import interpolated
from actcli.errors import Error
from actcli.formula.floats.evaluate import evaluate
from actcli.formula.tree import Node, X, const, fold, substitute
from actcli.results.checks import Verdict, monotonic_verdict
from actcli.results.lookups import IntegerType, Layout, Lookup

_NEAR_TIE = 1e-9  # 12 digits cannot tell on which side of a half such a value lies


class Quantisation(NamedTuple):
    """A code q stands for the real value scale*(q - zero)."""

    scale: Fraction
    zero: int

    def real(self, q: np.ndarray) -> np.ndarray:
        return np.array([float(self.scale * (code - self.zero)) for code in q.tolist()])


def make_lookup(
    function: Node, dtype: IntegerType, layout: Layout, inputs: Quantisation, outputs: Quantisation
) -> Lookup:
    """The table of an exact tree. An 8-bit one holds each nearest code; an int16 one is interpolated."""
    codes = np.iinfo(dtype)
    q = np.arange(codes.min, codes.max + 1)
    real_input = fold("mul", const(inputs.scale), fold("add", X, const(-inputs.zero)))
    in_steps = fold("div", substitute(function, {X: real_input}), const(outputs.scale))
    steps = evaluate((in_steps,), q.astype(np.float64))[0]
    _refuse_holes(steps, q, inputs)
    steps = np.clip(steps, -(2.0**20), 2.0**20)  # far beyond any code
    ideal = np.clip(steps + outputs.zero, codes.min, codes.max)

    if dtype == "int16":
        nearest = _rounded(steps) + outputs.zero
        entries = interpolated.best_entries(ideal)
        looked_up, entry_codes = interpolated.look_up(entries), interpolated.ENTRY_CODES
    else:
        nearest = _nearest(in_steps, steps, q) + outputs.zero
        looked_up = np.clip(nearest, codes.min, codes.max)
        order = np.argsort(q % 256) if layout == "tflite" else np.arange(256)
        entries, entry_codes = looked_up[order], q[order]

    errors = abs(looked_up - ideal).round(9)  # a value of 12 digits is known no better
    return Lookup(
        dtype,
        layout,
        entry_codes,
        inputs.real(entry_codes),
        entries,
        max_error=float(errors.max()),
        at=int(q[errors.argmax()]),
        saturated=int(np.count_nonzero((nearest < codes.min) | (nearest > codes.max))),
        verdict=_verdict(np.diff(looked_up)),
    )


def _refuse_holes(steps: np.ndarray, q: np.ndarray, inputs: Quantisation) -> None:
    holes = q[np.isnan(steps)]
    if len(holes):
        raise Error(
            f"it has no value at {len(holes):,} of the input codes, such as {holes[-1]}, "
            f"where x = {inputs.real(holes[-1:])[0]:.6g}.",
            "Give it one there, as log(max(x, 0.001)) does for a logarithm.",
        )


def _rounded(steps: np.ndarray) -> np.ndarray:
    """With halves away from zero."""
    return np.copysign(np.floor(abs(steps) + 0.5), steps).astype(np.int64)


def _nearest(in_steps: Node, steps: np.ndarray, q: np.ndarray) -> np.ndarray:
    """The true values rounded. Far out, gelu(x) is x to hundreds of digits, and yet lies below it."""
    nearest = _rounded(steps)
    for place in np.flatnonzero(abs(steps % 1 - 0.5) < _NEAR_TIE):
        below = int(np.floor(steps[place]))
        side = _side_of(in_steps, int(q[place]), below + Fraction(1, 2))
        nearest[place] = below + 1 if side > 0 or (side == 0 and below >= 0) else below
    return nearest


def _side_of(tree: Node, x: int, level: Fraction) -> int:
    """The sign of tree(x) - level, or 0 if thousands of digits show no difference."""
    from actcli.formula.rigorous.constants import constant_sign

    return constant_sign(substitute(tree, {X: const(x)}) - level) or 0


def _verdict(steps: np.ndarray) -> Verdict:
    rises, falls = bool((steps > 0).any()), bool((steps < 0).any())
    return "non-monotonic" if rises and falls else monotonic_verdict(rises - falls, strict=bool(steps.all()))
