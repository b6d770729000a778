"""The 513 entries of an int16 table, chosen to make the worst error least.

The 128 codes of a segment depend only on the two entries at its ends. So with a few candidates for each
entry, dynamic programming along the table finds the best choice. No entry is further from its ideal value
than the worst error is, so where that is within half of `_REACH`, the candidates hold the optimum.
"""

from collections.abc import Callable

import numpy as np

SEGMENT = 128  # codes
ENTRY_CODES = np.arange(-32768, 32769, SEGMENT)
_LEAST, _MOST = -32768, 32767  # of an entry, and of the difference between neighbours
_REACH = 4
_WRONG_WAY = 1e12  # the cost of a step against the function's direction, which outweighs any error
_OFFSETS = np.arange(SEGMENT, dtype=np.int32)


def look_up(entries: np.ndarray) -> np.ndarray:
    """The output for every input code."""
    return _between(entries[:-1], entries[1:]).ravel()


def _between(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The outputs of segments with these ends, along a new last axis."""
    return left[..., None] + (((right - left)[..., None] * _OFFSETS + SEGMENT // 2) >> 7)


def best_entries(ideal: np.ndarray) -> np.ndarray:
    """From the real-valued output of every input code, in output steps."""
    segments = ideal.reshape(-1, SEGMENT)
    at_entries = np.append(segments[:, 0], 2 * ideal[-1] - ideal[-2])  # the last lies one code beyond
    entries = _within_reach(np.clip(np.rint(at_entries), _LEAST, _MOST).astype(np.int32))
    worst = abs(look_up(entries) - ideal).max()
    stride = max(int(np.ceil(worst / _REACH)), 1)
    strides = [stride]
    while strides[-1] > 1:  # from coarse candidates to neighbouring ones
        strides.append((strides[-1] + 2) // 3)
    for stride in strides:
        entries = _improved(entries, stride, segments, np.diff(at_entries))
    return entries.astype(np.int64)


def _within_reach(entries: np.ndarray) -> np.ndarray:
    """With each step cut to what int16 holds."""
    for place in range(1, len(entries)):
        entries[place] = entries[place - 1] + min(max(entries[place] - entries[place - 1], _LEAST), _MOST)
    return entries


def _improved(entries: np.ndarray, stride: int, segments: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """The best table near this one.

    Of the tables with the least worst error, it is one that keeps the function's direction if any does, and
    then the one with the least errors elsewhere.
    """
    moves = stride * np.arange(-_REACH, _REACH + 1, dtype=np.int32)
    candidates = np.clip(entries[:, None] + moves, _LEAST, _MOST)
    left, right = candidates[:-1, :, None], candidates[1:, None, :]
    errors = np.stack(  # by segment, left candidate and right candidate
        [
            abs(_between(left[:, one], right[:, 0]) - segments[:, None]).max(axis=-1)
            for one in range(len(moves))
        ],
        axis=1,
    )
    steps = right - left
    errors[(steps < _LEAST) | (steps > _MOST)] = np.inf
    _, least_worst = _cheapest_path(errors, np.maximum)
    is_wrong_way = (steps != 0) & (np.sign(steps) != np.sign(directions)[:, None, None])
    costs = np.where(errors <= least_worst, errors**2 + _WRONG_WAY * is_wrong_way, np.inf)
    path, _ = _cheapest_path(costs, np.add)
    return candidates[np.arange(len(entries)), path]


def _cheapest_path(costs: np.ndarray, combine: Callable) -> tuple[list[int], float]:
    """A candidate for each entry, and the combined cost of the segments between them."""
    totals, choices = np.zeros(costs.shape[1]), []
    for segment in costs:
        reached = combine(totals[:, None], segment)
        choices.append(reached.argmin(axis=0))
        totals = reached.min(axis=0)
    path = [int(totals.argmin())]
    for came_from in reversed(choices):
        path.append(int(came_from[path[-1]]))
    return path[::-1], float(totals.min())
