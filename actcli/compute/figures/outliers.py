"""Keep masks and a few far values from setting a scale."""

import numpy as np

from actcli.figure import Range

_TAIL = 0.005  # the share of the values, at each end, that may be cut off
_MASK, _CLEAR = -9_000, -1_000  # models mask with -10,000, with the least float, or with something between


def masked(values: np.ndarray) -> np.ndarray:
    """-inf, and hugely negative values that stand well apart from all the others."""
    low = values < _MASK
    stand_apart = (values > _CLEAR).any() and not ((values < _CLEAR) & ~low).any()
    return low if stand_apart else values < -1e30


def bulk(sample: np.ndarray, whole: Range) -> Range:
    """As much of the whole as lies within a quarter of a width of the sample's middle 99%."""
    sample = sample[np.isfinite(sample)]
    if not len(sample):
        return whole
    lo = float(np.quantile(sample, _TAIL, method="lower"))  # so under 200 values, none is cut off
    hi = float(np.quantile(sample, 1 - _TAIL, method="higher"))
    margin = hi / 4 - lo / 4
    return (max(lo - margin, whole[0]), min(hi + margin, whole[1])) if margin > 0 else whole
