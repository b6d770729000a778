"""Attach facts to tensors without changing them or keeping them alive."""

import weakref
from typing import Generic, TypeVar

from torch import Tensor

T = TypeVar("T")


class Tags(Generic[T]):
    """A mapping by identity. It is used on every torch call, where torch's own is several times slower."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[T, weakref.ref[Tensor]]] = {}

    def get(self, tensor: Tensor) -> T | None:
        entry = self._entries.get(id(tensor))
        return entry[0] if entry else None

    def set(self, tensor: Tensor, tag: T) -> None:
        key, entries = id(tensor), self._entries
        entries[key] = tag, weakref.ref(tensor, lambda _: entries.pop(key, None))

    def pop(self, tensor: Tensor) -> T | None:
        entry = self._entries.pop(id(tensor), None)
        return entry[0] if entry else None

    def clear(self) -> None:
        self._entries.clear()
