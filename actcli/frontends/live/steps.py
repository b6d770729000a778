"""The formulas of an operation's result, from those of its operands."""

import math
from functools import partial, reduce
from typing import Any

import numpy as np
import torch
from torch.utils._pytree import tree_map_only

from actcli.errors import Error
from actcli.formula.floats.formats import FORMATS
from actcli.formula.tree import NO_VALUE, ZERO, Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.reading import Reading
from actcli.frontends.live import operations
from actcli.frontends.live.calls import type_name
from actcli.frontends.live.symbols import (
    CONSTANT,
    Storages,
    Symbols,
    combined,
    not_elementwise,
    shared_source,
)

_ADD, _MULTIPLY = partial(builder.binary, "+"), partial(builder.binary, "*")
_MAX, _MIN = partial(builder.call, "max"), partial(builder.call, "min")
_REDUCTIONS = {
    "sum": _ADD,
    "mean": _ADD,
    "prod": _MULTIPLY,
    "logsumexp": partial(builder.call, "logaddexp"),
    "amax": _MAX,
    "max": _MAX,
    "amin": _MIN,
    "min": _MIN,
}
_PRODUCTS = ("mm", "bmm", "mv", "addmm")
_MOVES = ["clone", "cat", "stack", "flip", "roll", "repeat", "index", "index_select", "gather"]
_OTHER_SUMMARIES = (
    "norm",
    "softmax",
    "var",
    "std",
    "cum",
    "sort",
    "topk",
    "median",
    "conv",
    "pool",
    "any",
    "all",
    "arg",
)
_MOST_PRODUCTS = 1_000_000
_MOST_ENTRIES = 256


class Steps:
    """`readings` holds the rows of the frameworks' table that the last step used."""

    def __init__(self, storages: Storages) -> None:
        self._storages, self._symbols = storages, storages.symbols
        self.readings: list[Reading] = []

    def result(self, name: str, operation: Any, args: tuple, keywords: dict, output: torch.Tensor) -> Symbols:
        """Raises Error for an operation that has no formula."""
        self.readings = []
        if name in ("_to_copy", "copy", "fill", "zero"):
            return self._converted(0 if name == "zero" else args[name != "_to_copy"], output)
        if name in ("index", "index_put") and self.is_mask(args[1]):
            return self._masked(args[0], args[1][0], *args[2:])
        if name in _MOVES:
            return self._looked_up(operation, args, keywords)
        if name in _REDUCTIONS and operation._overloadname != "other":
            return self._reduced(name, *args[:2]).map(lambda array: array.reshape(output.shape))
        if name in _PRODUCTS and not keywords:
            return self._matrix_product(name, args, output.shape)
        if name == "_softmax":
            return self._softmax(*args[:2])
        if name == "native_batch_norm" and not args[5]:  # outside training
            return self._batch_norm(args[0], args[1:5], args[7])
        return self._elementwise(_as_logic(name) if output.dtype == torch.bool else name, args, keywords)

    def _batch_norm(self, tensor: torch.Tensor, statistics: tuple, epsilon: float) -> Symbols:
        along_channels = [-1, *[1] * (tensor.ndim - 2)]
        shaped = (None if values is None else values.reshape(along_channels) for values in statistics)
        return self._elementwise("batch_norm", (tensor, *shaped, epsilon), {})

    def _elementwise(self, name: str, args: tuple, keywords: dict) -> Symbols:
        operands: dict[Node, Symbols] = {}

        def text(value: Any) -> str:
            if not isinstance(value, torch.Tensor | int | float):
                return repr(value)
            spelt, tree = operations.placeholder(len(operands) + 1, self._storages.varies(value))
            operands[tree] = self._symbols(value)
            return spelt

        named = {key: text(value) for key, value in keywords.items() if key != "out"}
        spelt = operations.spelling(name, list(map(text, args)), named)
        reading = spelt and operations.meaning(spelt)
        if not reading:
            if any(word in name for word in _OTHER_SUMMARIES):
                raise not_elementwise(f"it takes {name.removeprefix('native_')} over the input")
            raise Error(f"it calls torch's {name}, which has no formula here.", "Write it another way.")
        self.readings.append(reading)
        body = reading.body
        return combined(lambda *trees: builder.replaced(body, dict(zip(operands, trees))), *operands.values())

    def _converted(self, source: Any, output: torch.Tensor) -> Symbols:
        def step(tree: Node) -> Node:
            if output.dtype == torch.bool:
                return builder.binary("!=", tree, ZERO)
            if not output.is_floating_point():
                return builder.call("trunc", tree) if "float" in type_name(source) else tree
            return builder.cast(tree, type_name(output)) if tree.varies else tree

        if output.is_floating_point() and type_name(output) not in FORMATS:
            raise Error(f"it converts to {type_name(output)}.", "Leave that out.")
        if output.is_complex():
            raise Error("it uses complex numbers.", "Write it with real ones.")
        symbols = self._symbols(source)
        return symbols if type_name(source) == type_name(output) else combined(step, symbols)

    def _looked_up(self, operation: Any, args: tuple, keywords: dict) -> Symbols:
        """An index that depends on the input, as in a spline, becomes a choice among all the entries."""
        indices = list(filter(self._storages.varies, tensors_in(args[1:])))
        if not indices:
            return self._moved(operation, args, keywords)
        index, chosen = indices[0], Symbols(np.array(NO_VALUE), np.array(CONSTANT))
        if len(indices) > 1 or index.dtype == torch.bool:
            raise Error("it indexes by the input's value in several ways.", "Write it with torch.where.")
        for place in range(_MOST_ENTRIES + 1):
            fixed = torch.full_like(index, place)
            rest = tree_map_only(torch.Tensor, lambda given: fixed if given is index else given, args[1:])  # noqa: B023
            try:
                entry = self._moved(operation, (args[0], *rest), keywords)
            except (IndexError, RuntimeError):  # past the last entry
                return chosen
            places = self._symbols(index)
            if places.trees.shape != entry.trees.shape:
                raise Error("it picks whole rows by the input's value.", "Look up one number at a time.")
            is_here = combined(partial(builder.binary, "=="), places, self._symbols(place))
            chosen = combined(builder.where, is_here, entry, chosen)
        raise Error(f"it looks up a table of more than {_MOST_ENTRIES} entries.", "Give its x and y as data.")

    def _moved(self, operation: Any, args: tuple, keywords: dict) -> Symbols:
        """Numbering the elements, and moving the numbers in the same way, shows where each one goes."""
        parts: list[Symbols] = []

        def numbered(tensor: torch.Tensor) -> torch.Tensor:
            start = sum(part.trees.size for part in parts)
            parts.append(self._symbols(tensor).map(np.ravel))
            return torch.arange(start, start + tensor.numel(), device=tensor.device).reshape(tensor.shape)

        keywords = {key: value for key, value in keywords.items() if key != "out"}
        places = np.array(
            operation(tree_map_only(torch.Tensor, numbered, args[0]), *args[1:], **keywords).cpu()
        )
        return Symbols(*(np.asarray(np.concatenate(pieces)[places]) for pieces in zip(*parts)))

    def is_mask(self, indices: list) -> bool:
        return len(indices) == 1 and self._storages.varies(indices[0]) and indices[0].dtype == torch.bool

    def _masked(
        self, tensor: torch.Tensor, mask: torch.Tensor, values: Any = None, adds: bool = False
    ) -> Symbols:
        """`tensor[mask]`, which the tracer has made to pick every element, or `tensor[mask] = values`."""
        if mask.shape != tensor.shape or adds:
            raise not_elementwise("it picks whole rows by the input's values")
        old = self._symbols(tensor)
        if values is None:
            return old.map(np.ravel)
        new = self._symbols(values).map(lambda array: array.reshape(tensor.shape if array.size > 1 else ()))
        return combined(builder.where, self._symbols(mask), new, old)

    def _reduced(self, name: str, tensor: torch.Tensor, axes: int | list[int] | None = None) -> Symbols:
        """A sum or the like over terms that were all made from one element, as in a sum of hinges."""
        along = [axes] if isinstance(axes, int) else axes or list(range(tensor.ndim))
        count = math.prod(tensor.shape[axis] for axis in along)
        terms = self._symbols(tensor).map(
            lambda a: np.moveaxis(a, along, range(len(along))).reshape(count, -1)
        )
        try:
            shared_source(terms.sources)
        except Error:
            raise not_elementwise(f"it takes the {name} over the input") from None
        total = _folded(_REDUCTIONS[name], terms)
        return (
            combined(partial(builder.binary, "/"), total, self._symbols(count)) if name == "mean" else total
        )

    def _matrix_product(self, name: str, args: tuple, shape: tuple[int, ...]) -> Symbols:
        left, right = args[-2:]
        right = right if right.ndim > 1 else right[:, None]
        if left.numel() * right.shape[-1] > _MOST_PRODUCTS:
            raise not_elementwise("it multiplies the input by a large matrix")
        rows = self._symbols(left).map(lambda array: np.moveaxis(array, -1, 0)[..., None])
        columns = self._symbols(right).map(lambda array: np.moveaxis(array, -2, 0)[..., None, :])
        shared_source(rows.sources)  # before the work of multiplying
        product = _folded(_ADD, combined(_MULTIPLY, rows, columns)).map(lambda array: array.reshape(shape))
        return combined(_ADD, product, self._symbols(args[0])) if name == "addmm" else product

    def _softmax(self, tensor: torch.Tensor, axis: int) -> Symbols:
        """Of the gates of a mixture."""
        powers = combined(partial(builder.call, "exp"), self._symbols(tensor))
        total = _folded(_ADD, powers.map(lambda array: np.moveaxis(array, axis, 0)))
        return combined(partial(builder.binary, "/"), powers, total.map(lambda a: np.expand_dims(a, axis)))


def _as_logic(name: str) -> str:
    """What an operation means on conditions."""
    return {"add": "logical_or", "mul": "logical_and"}.get(name, name.replace("bitwise", "logical"))


def _folded(step: Any, terms: Symbols) -> Symbols:
    """Along the first axis."""
    rows = (Symbols(terms.trees[row, ...], terms.sources[row, ...]) for row in range(len(terms.trees)))
    return reduce(partial(combined, step), rows)


def tensors_in(arguments: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    tree_map_only(torch.Tensor, found.append, arguments)
    return found
