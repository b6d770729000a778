"""A formula for every element of every tensor that was computed from the input.

The formulas are kept by storage, so views and changes in place need no special case.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch

from actcli.errors import Error
from actcli.formula.tree import Node
from actcli.frontends.live.operations import number

CONSTANT = -1  # as the source of an element


class History(NamedTuple):
    """What is known of a whole tensor."""

    refusal: Error | None = None  # why it has no formulas, which only matters if the result needs it
    library_calls: frozenset[str] = frozenset()
    notes: frozenset[str] = frozenset()
    has_slope: bool = False  # it came from the input by way of floats alone
    hidden_by: frozenset[str] = frozenset()  # what kept a part of that slope from autograd

    @staticmethod
    def joined(histories: Iterable["History"]) -> "History":
        found = History()
        for history in histories:
            found = History(
                found.refusal or history.refusal,
                found.library_calls | history.library_calls,
                found.notes | history.notes,
                found.has_slope or history.has_slope,
                found.hidden_by | history.hidden_by,
            )
        return found


class Symbols(NamedTuple):
    """Two arrays in the shape of a tensor."""

    trees: np.ndarray
    sources: np.ndarray  # the place in the input of the element that is x in the tree, or CONSTANT

    def map(self, change: Callable[[np.ndarray], np.ndarray]) -> "Symbols":
        return Symbols(change(self.trees), change(self.sources))


def constants(value: torch.Tensor | float) -> Symbols:
    is_stored = isinstance(value, torch.Tensor)
    values = np.array(value.tolist() if isinstance(value, torch.Tensor) else value, object)
    trees = elementwise(lambda item: number(item + 0, is_stored), values)
    return Symbols(trees, np.full(trees.shape, CONSTANT))


def elementwise(step: Callable[..., Node], *arrays: np.ndarray) -> np.ndarray:
    """With broadcasting. Equal trees are one object, so `step` is called once for each that differs."""
    return np.asarray(np.frompyfunc(cache(step), len(arrays), 1)(*arrays), object)


def combined(step: Callable[..., Node], *operands: Symbols) -> Symbols:
    """One step on each element. Raises Error if it joins values that came from different inputs."""
    sources = shared_source(np.stack(np.broadcast_arrays(*(operand.sources for operand in operands))))
    return Symbols(elementwise(step, *(operand.trees for operand in operands)), sources)


def shared_source(sources: np.ndarray) -> np.ndarray:
    """Along the first axis."""
    last = sources.max(axis=0)
    if ((sources != last) & (sources != CONSTANT)).any():
        raise not_elementwise("it combines different elements of the input")
    return np.asarray(last)


def not_elementwise(cause: str) -> Error:
    return Error(f"{cause}, so it is not a function of each value alone.", "Give the elementwise part.")


class Storages:
    """The tensors that have formulas. Any other is a constant, with the values that it holds."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Symbols | None, History]] = {}
        self._alive: list[Any] = []  # so that no address is used twice

    def __contains__(self, tensor: object) -> bool:
        return isinstance(tensor, torch.Tensor) and _key(tensor) in self._known

    def history(self, tensor: torch.Tensor) -> History:
        return self._known[_key(tensor)][1] if tensor in self else History()

    def varies(self, tensor: Any) -> bool:
        """A tensor that was refused may do so."""
        if tensor not in self:
            return False
        return bool(self.history(tensor).refusal or (self.symbols(tensor).sources != CONSTANT).any())

    def symbols(self, operand: torch.Tensor | float) -> Symbols:
        if not isinstance(operand, torch.Tensor) or operand not in self:
            return constants(operand)
        whole, places = self._known[_key(operand)][0], _places(operand)
        assert whole
        return whole.map(lambda array: np.asarray(array[places], array.dtype))

    def write(self, tensor: torch.Tensor, symbols: Symbols | None, history: History) -> None:
        """Without symbols, the history says why."""
        self._alive.append(tensor.untyped_storage())
        size = tensor.untyped_storage().nbytes() // tensor.element_size()
        if tensor.numel() < size:  # the rest of the storage keeps what it had
            history = History.joined([history, self.history(tensor)])
        if symbols is None or history.refusal:
            self._known[_key(tensor)] = None, history
            return
        if tensor.numel() < size:
            whole = self.symbols(tensor.as_strided((size,), (1,), 0))
        else:
            whole = Symbols(np.empty(size, object), np.empty(size, int))
        whole.trees[_places(tensor)], whole.sources[_places(tensor)] = symbols.trees[()], symbols.sources
        self._known[_key(tensor)] = whole, history

    def keep(self, tensor: Any) -> None:
        """Note the values of a constant that is about to be overwritten."""
        if isinstance(tensor, torch.Tensor) and tensor not in self:
            self.write(tensor, constants(tensor), History())


def _key(tensor: torch.Tensor) -> int:
    return int(tensor.untyped_storage()._cdata) if tensor.layout == torch.strided else 0


def _places(tensor: torch.Tensor) -> np.ndarray:
    """Where each element is in the storage."""
    steps = np.indices(tuple(tensor.shape), sparse=True)
    return np.asarray(sum(map(np.multiply, steps, tensor.stride()), tensor.storage_offset()))
