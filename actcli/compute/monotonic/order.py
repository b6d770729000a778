"""Whether a vector function keeps the order of its logits."""

import numpy as np

from actcli.compute.grids import extent
from actcli.compute.values import Evaluator, Precision
from actcli.data import Trace
from actcli.frontends.functions import VectorFunction
from actcli.parallel import in_order
from actcli.results.checks import Check, Steps, monotonic_verdict


def check_order(function: VectorFunction, trace: Trace, label: str, precision: Precision) -> Check:
    """Whether, within each row, a larger logit gets a larger output."""
    evaluator = Evaluator([function], 0, precision)

    def count(rows: slice) -> np.ndarray:
        logits = np.atleast_2d(precision.inputs(trace.inputs[rows]))
        outputs = evaluator(logits)[0][0]
        order = np.lexsort((outputs, logits))
        logits, outputs = np.take_along_axis(logits, order, 1), np.take_along_axis(outputs, order, 1)
        distinct, before, after = logits[:, 1:] > logits[:, :-1], outputs[:, :-1], outputs[:, 1:]
        steps = [
            np.count_nonzero(distinct & way) for way in (after > before, after < before, after == before)
        ]
        return np.array([len(logits) + distinct.sum(), *steps, np.isnan(outputs).any(axis=1).sum()])

    n, rises, falls, ties, invalid = sum(in_order(count, evaluator.blocks(trace)), np.zeros(5, int)).tolist()
    assert not (rises and falls), "these functions are order-preserving, and so is rounding"
    verdict = monotonic_verdict(bool(rises) - bool(falls), not ties)
    outcome = "reverse" if falls else "keep"
    reason = f"It is no function of one variable. Its outputs {outcome} the order of these logits."
    if not (rises or falls or ties):
        verdict, reason = "unknown", "No row has different logits, and a rise or a fall takes two."
    if invalid:
        verdict, reason = "undefined", f"In {invalid:,} of the rows a logit is NaN, or all are masked."
        if function.written and evaluator.stepwise:
            reason = f"In {invalid:,} of the rows a step overflows or is undefined."
    interval = list(extent(trace.inputs) or (-np.inf, np.inf))
    return Check(
        label, interval, verdict, "samples", (), True, steps=Steps(n, rises, falls, ties), reason=reason
    )
