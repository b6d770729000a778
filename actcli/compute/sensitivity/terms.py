"""The flat-minimum term T1, by sample and by unit. docs/sensitivity.md has the derivation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actcli.compute.sensitivity.network import Network, Units
from actcli.compute.sensitivity.samples import sample_blocks
from actcli.data import Trace
from actcli.parallel import in_order
from actcli.results.tables import Table

TERMS = ("slope_term", "activity_term", "influence_term")
_UNIT_MEANS = ("mean_activation", "near_zero_share", *TERMS)
# The rows of the sums by unit, of which the first five are those of _UNIT_MEANS.
_ACTIVITY, _TERMS, _FINITE, _SILENT, _ROWS = slice(0, 2), slice(2, 5), slice(5, 8), 8, 9


class Terms(NamedTuple):
    per_sample: Table
    per_unit: dict[str, np.ndarray]  # means over the samples
    finite: np.ndarray  # each unit's three terms over the weights that are not silent


class _Term(NamedTuple):
    logs: np.ndarray  # samples by units
    live: np.ndarray
    fan: int  # how many weights each unit is in
    live_fan: np.ndarray  # and how many live weights, in each sample


class _Weights(NamedTuple):
    """One layer's. The weight from j to i adds target[i] + source[j], so they sum by rows and columns."""

    before: Units
    after: Units
    fan_in: int
    live_target: np.ndarray  # samples by units
    live_source: np.ndarray
    targets: np.ndarray  # how many are live in each sample
    sources: np.ndarray

    @staticmethod
    def between(before: Units, after: Units, bias: int) -> "_Weights":
        target, source = after.log_slope + after.log_influence > -np.inf, before.log_activation > -np.inf
        counts = target.sum(axis=1), source.sum(axis=1) + bias
        return _Weights(before, after, source.shape[1] + bias, target, source, *counts)

    def terms(self) -> tuple[_Term, _Term, _Term]:
        """In the order of TERMS."""
        return (
            _Term(2 * self.after.log_slope, self.live_target, self.fan_in, self.sources),
            _Term(2 * self.before.log_activation, self.live_source, self.live_target.shape[1], self.targets),
            _Term(self.after.log_influence, self.live_target, self.fan_in, self.sources),
        )


def terms_of(network: Network, traces: Sequence[Trace], count_biases: bool, near_zero: float | None) -> Terms:
    """Without `near_zero`, the means by unit are skipped."""
    widths, blocks = network.widths, sample_blocks(traces, network.widths)
    biases = [int(count_biases and layer.bias is not None) for layer in network.layers]

    def work(place: int) -> tuple[list[np.ndarray], np.ndarray]:
        units = network.units(blocks[place]())
        layers = list(map(_Weights.between, units, units[1:], biases))
        return _by_sample(layers), np.zeros(1) if near_zero is None else _by_unit(layers, near_zero)

    rows, samples, sums = [], 0, np.zeros((_ROWS, sum(widths)))
    for columns, block_sums in in_order(work, range(len(blocks))):
        rows.append([np.arange(samples, samples + len(columns[0])), *columns])
        samples, sums = samples + len(columns[0]), sums + block_sums
    table = Table(["sample", "t1", *TERMS, "silent_weights", "t1_finite"], [r.copy for r in rows], samples)
    layer, means = np.repeat(np.arange(len(widths)), widths), sums / samples
    fan_in, fan_out = np.array([0, *np.add(widths[:-1], biases)])[layer], np.array([*widths[1:], 0])[layer]
    per_unit = {
        "layer": layer,
        "unit": np.concatenate([np.arange(width) for width in widths]),
        "fan_in": fan_in,
        "fan_out": fan_out,
        **dict(zip(_UNIT_MEANS, means)),
        "t1_finite": means[_FINITE].sum(axis=0),
        "silent_share": means[_SILENT] / (fan_in + fan_out),
    }
    return Terms(table, per_unit, means[_FINITE])


def _by_sample(layers: Sequence[_Weights]) -> list[np.ndarray]:
    samples = len(layers[0].targets)
    terms, silent, finite = np.zeros((len(TERMS), samples)), np.zeros(samples, int), np.zeros(samples)
    for layer in layers:
        silent += layer.fan_in * layer.live_target.shape[1] - layer.targets * layer.sources
        for term, (logs, live, fan, live_fan) in zip(terms, layer.terms()):
            term += fan * logs.sum(axis=1)
            finite += live_fan * np.where(live, logs, 0).sum(axis=1)
    return [np.where(silent, -np.inf, finite), *terms, silent, finite]


def _by_unit(layers: Sequence[_Weights], near_zero: float) -> np.ndarray:
    """Sums over the samples: `_UNIT_MEANS`, the three finite terms, and the unit's silent weights."""
    activations = [layers[0].before.activation, *(layer.after.activation for layer in layers)]
    sums = [np.zeros((_ROWS, y.shape[1])) for y in activations]
    for layer_sums, y in zip(sums, activations):
        layer_sums[_ACTIVITY] = y.sum(axis=0), (abs(y) < near_zero).sum(axis=0)
    for layer, before, after in zip(layers, sums, sums[1:]):
        slope, activity, influence = layer.terms()
        for place, (owner, term) in enumerate([(after, slope), (before, activity), (after, influence)]):
            owner[_TERMS][place] = term.fan * term.logs.sum(axis=0)
            owner[_FINITE][place] = (term.live_fan[:, None] * np.where(term.live, term.logs, 0)).sum(axis=0)
        for owner, term in ((after, slope), (before, activity)):  # the weights into a unit, and out of it
            owner[_SILENT] += (term.fan - term.live_fan[:, None] * term.live).sum(axis=0)
    return np.hstack(sums)
