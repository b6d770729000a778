"""Find the totals that spreadsheets and pandas add to a table, which are no samples.

A word such as "mean" may also be a token or a class. So the numbers must agree with it.
"""

import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from actcli.inputs.tally import Tally

Statistics = Sequence[Callable[..., Any]]  # each takes values and an axis
_MOST_ROWS = 8  # as pandas' describe gives
_TOTAL = r"(grand |sub-?)?totals?|totale|sum|summe|suma|somme|gesamt|all|overall|σ|合计|合計"
_ROUNDING = 0.02  # the share of the largest sample by which rounded cells may miss their total
_STATISTICS: dict[str, Statistics] = {
    _TOTAL: (np.nansum, np.nanmean),
    r"mean|average|avg|mittelwert|moyenne": (np.nanmean,),
    r"median|25%|50%|75%": (np.nanmedian,),  # the quartiles only ever follow another statistic
    r"count": (lambda values, axis: np.isfinite(values).sum(axis),),
    r"": (np.nansum,),  # as a spreadsheet's AutoSum leaves it
    r"min(imum)?": (np.nanmin,),
    r"max(imum)?": (np.nanmax,),
    r"std|sd|st\.?d?\.? ?dev": (np.nanstd, partial(np.nanstd, ddof=1)),
}


def sample_rows(tally: Tally, labels: Sequence[str], columns: list[int], is_vocabulary: bool) -> range:
    """The rows that are left without the totals at the end, or one at the start.

    Args:
        labels: a text for each row.
        columns: those that hold numbers.
        is_vocabulary: the labels are tokens, which may be any word. Only a last one named Total is suspect.
    """
    if is_vocabulary:
        last = tally.rows - 1
        is_total = last > 1 and labels[last] in ("Total", "TOTAL")
        return range(last if is_total and _sums_up(tally, columns, last, "sum", range(last)) else tally.rows)
    return _without_statistics(tally, labels, columns)


def _without_statistics(tally: Tally, labels: Sequence[str], columns: list[int]) -> range:
    stop = tally.rows
    if all(map(_statistics, labels)):  # as in pandas' describe, there are no samples to sum up
        return range(stop)
    while stop > max(tally.rows - _MOST_ROWS, 2) and _statistics(labels[stop - 1]):
        stop -= 1
    for end in range(stop, tally.rows):  # the last samples may be named like totals too
        if _sums_up(tally, columns, end, labels[end], range(end)):
            return range(end)
    if tally.rows > 2 and _sums_up(tally, columns, 0, labels[0], range(1, tally.rows)):
        return range(1, tally.rows)
    return range(tally.rows)


def is_total_column(tally: Tally, columns: list[int]) -> bool:
    """Whether the last of these columns is the sum or the mean of the others."""
    name = tally.source.names[columns[-1]]
    if len(columns) < 3 or not {np.nansum, np.nanmean}.intersection(_statistics(name)):
        return False
    rows = tally.opening(columns)
    return bool(_agrees(rows[:, -1], rows[:, :-1].T, _statistics(name)).all())


def _statistics(label: str) -> Statistics:
    """Those that a label may stand for."""
    word = label.lower().rstrip(": .")
    return next((found for names, found in _STATISTICS.items() if re.fullmatch(names, word)), ())


def _sums_up(tally: Tally, columns: list[int], row: int, label: str, samples: range) -> bool:
    statistics = _statistics(label)
    if not statistics:
        return False
    agreeing = []
    for column in columns[:_MOST_ROWS]:  # one at a time, since the table may be larger than memory
        values = tally.column([column])[:]
        if values.any() and not np.isnan(values[row, 0]):  # zeros would agree with anything
            agreeing.append(_agrees(values[row], values[samples.start : samples.stop], statistics).item())
    if not label:  # only the numbers speak for it
        return len(agreeing) > 1 and all(agreeing)
    return 2 * sum(agreeing) >= max(len(agreeing), 1)


def _agrees(stated: np.ndarray, samples: np.ndarray, statistics: Statistics) -> np.ndarray:
    """For each column of samples, whether the stated value is one of its statistics, perhaps rounded."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        found = np.array([statistic(samples, axis=0) for statistic in statistics])
        largest = np.nanmax(np.abs(samples), axis=0)
        return (np.isfinite(largest) & (np.abs(found - stated) <= _ROUNDING * largest)).any(axis=0)
