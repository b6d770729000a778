"""Evaluate typed trees as hardware would, rounding after every operator and named function.

A step converts its operands to its format, and rounds its true result once. Negation, floor and
choosing a branch are exact, so they round only if they name a format. Overflow and division by
zero give infinities.

A comparison with NaN gives NaN, unless the `select` has a value: the index of the branch to take,
as C's `?:` needs; "number" for whichever operand is not NaN, as `fmax` needs; or "sign" to choose
by the sign bit alone, as `copysign` does.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from actcli.formula.floats.arrays import plain_choice
from actcli.formula.floats.formats import AT_LEAST_FLOAT32, FLOAT32, FLOAT64, FORMATS, Format
from actcli.formula.floats.rounded import fused, named, power
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import ONE, ZERO, Node, X, elementary, expand, interpret, node, schedule

Step = Callable[..., np.ndarray]
_REDUCTIONS: dict[str, Step] = {"sum": np.sum, "max": np.max}
_BASIC: dict[str, np.ufunc] = {"add": np.add, "mul": np.multiply, "div": np.divide}


class Scheduled(NamedTuple):
    tree: Node
    run: Step
    operands: tuple[Node, ...]
    spent: list[Node]  # the values that no later step reads


class Stepwise:
    """Made once for its trees, and then called on blocks, from any thread.

    Args:
        typed: the trees, as typed.
        dtype: the format of the input and of the results.
        inner: the format of the steps that name none, if it is not `dtype`.
        row_length: for trees with a sum or a max, which work along each run of so many inputs.
    """

    def __init__(
        self, typed: tuple[Node, ...], dtype: Format, inner: Format | None = None, row_length: int = 1
    ) -> None:
        self.dtype, self.inner, self.row_length = dtype, inner or dtype, row_length
        self.roots = tuple(interpret(typed, _plainer))
        self.constants: dict[Node, np.ndarray] = {}
        self.steps: list[Scheduled] = []
        self.formats: dict[Node, Format | None] = {}  # one that is known to hold the node's values
        with np.errstate(all="ignore"):
            for tree, spent in schedule(self.roots):
                self.formats[tree] = self._format(tree)
                step = self._step(tree)
                if tree.varies:
                    self.steps.append(Scheduled(tree, step, tree.args or (X,), spent))
                else:
                    self.constants[tree] = step(*(self.constants[arg] for arg in tree.args))

    def __call__(self, x: np.ndarray) -> list[np.ndarray]:
        """From a vector of values of `dtype`, to vectors of its `storage` type.

        A zero may have a sign. Do not write to a result: it may be `x` itself.
        """
        if not x.size:
            return [x.astype(self.dtype.storage) for _ in self.roots]
        values = {**self.constants, X: x.astype(self.dtype.storage, copy=False)}
        with np.errstate(all="ignore"):
            for tree, step, args, spent in self.steps:
                values[tree] = step(*[values[arg] for arg in args])
                for arg in spent:
                    del values[arg]
            results = [self._converter(root, self.dtype)(values[root]) for root in self.roots]
        return [y if y.shape == x.shape else np.full(x.shape, y[0]) for y in results]

    def _target(self, tree: Node) -> Format:
        if tree.format == AT_LEAST_FLOAT32:
            return self.inner if self.inner.is_native else FLOAT32
        return FORMATS[tree.format] if tree.format else self.inner

    def _format(self, tree: Node) -> Format | None:
        if tree.format:
            return self._target(tree)
        if tree.op in ("neg", "floor", "tie", "select"):
            formats = {self.formats[arg] for arg in tree.args[2 if tree.op == "select" else 0 :]}
            return formats.pop() if len(formats) == 1 else None
        return self.dtype if tree is X else self.inner

    def _converter(self, tree: Node, target: Format) -> Step:
        return partial(np.asarray, dtype=target.storage) if self.formats[tree] is target else target.store

    def _step(self, tree: Node) -> Step:
        target = self._target(tree)
        if tree.op in _REDUCTIONS:
            operation: Step = partial(self._along_rows, _REDUCTIONS[tree.op], target)
        else:
            operation = _operation(tree, target)
        if tree.op in ("x", "neg", "floor", "tie", "select") and not tree.format:
            return operation
        if tree.op == "select":
            return lambda *args: target.store(operation(*args))
        converters = [self._converter(arg, target) for arg in tree.args]
        return lambda *args: operation(*[convert(arg) for convert, arg in zip(converters, args)])

    def _along_rows(self, reduction: Step, target: Format, values: np.ndarray) -> np.ndarray:
        """A row's sum is one library call, so it is added up with more digits and rounded once."""
        if values.size == 1:  # a constant
            values = values.repeat(self.row_length)
        wide = values.reshape(-1, self.row_length).astype(np.longdouble if target is FLOAT64 else np.float64)
        results = target.store(reduction(wide, axis=1))
        return results if results.size == 1 else results.repeat(self.row_length)


def named_body(tree: Node) -> Node | None:
    """What a step that is a named function does to its operand."""
    return expand(tree.value) if tree.op == "call" else node(tree.op, X) if tree.op in PRIMITIVES else None


def _operation(tree: Node, target: Format) -> Step:
    """Constants are vectors of one value."""
    match tree.op:
        case "x" | "cast" | "tie":
            return lambda first, *_: first
        case "const" | "pi":
            return lambda: named(expand(tree), target)(np.zeros(1, target.storage))
        case "inf":
            return lambda: target.store(np.array([np.inf]))
        case "neg":
            return np.negative
        case "floor":
            return np.floor
        case "add" | "mul" | "div":
            return _basic(_BASIC[tree.op], target)
        case "pow":
            return partial(power, rounding=target)
        case "fma":
            return partial(fused, rounding=target)
        case "select":
            return _choice(tree)
        case op:
            return _named(named_body(tree) or node(elementary(op), X), target)


def _named(body: Node, target: Format) -> Step:
    return _basic(np.sqrt, target) if body is node("sqrt", X) else named(body, target)


def _basic(operator: np.ufunc, target: Format) -> Step:
    """IEEE rounds these once. For a narrow format, rounding from over twice its digits does no harm."""
    if target.is_native:
        return operator
    return lambda *args: target.store(operator(*args, dtype=np.float64))


def _is_comparison(tree: Node) -> bool:
    """A select that is neither of the two kinds that C's `fmax` and `copysign` need."""
    return tree.op == "select" and tree.value not in ("number", "sign")


def _plainer(tree: Node, *args: Node) -> Node:
    """The same step in a plainer form: where(a < b, u, v) is one choice, with no ones and zeros between."""
    if tree.op == "x" and tree.format:
        return node("cast", X, format=tree.format)
    if _is_comparison(tree) and args[1] is ZERO:
        test, _, _, otherwise, then = args
        if _is_comparison(test) and set(test.args[2:]) <= {ZERO, ONE}:
            branches = (then if truth is ONE else otherwise for truth in test.args[2:])
            if test.value is not None or tree.value is None:
                return node("select", *test.args[:2], *branches, value=test.value, format=tree.format)
    return node(tree.op, *args, value=tree.value, format=tree.format)


def _choice(tree: Node) -> Step:
    below, equal, above = tree.args[2:]
    if tree.value == "sign":
        return lambda u, _, low, __, high: _where(np.signbit(u), low, high)
    if (plain := plain_choice(tree)) and tree.value in (None, "number"):
        operation = (np.fmin if plain is np.minimum else np.fmax) if tree.value else plain
        return lambda u, v, *_: operation(u, v)

    def choose(
        u: np.ndarray, v: np.ndarray, low: np.ndarray, same: np.ndarray, high: np.ndarray
    ) -> np.ndarray:
        if equal is above:
            chosen = _where(u < v, low, high)
        else:
            chosen = _where(u > v, high, low if equal is below else _where(u < v, low, same))
        if not np.isnan(u.min() + v.min()):
            return chosen
        if tree.value == "number":
            unordered = np.fmax(u, v)
        else:
            unordered = np.float32("nan") if tree.value is None else (low, same, high)[tree.value]
        return np.where(np.isnan(u) | np.isnan(v), unordered, chosen)

    return choose


def _where(mask: np.ndarray, then: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """Neighbouring inputs mostly take one branch."""
    count = np.count_nonzero(mask)
    return otherwise if not count else then if count == mask.size else np.where(mask, then, otherwise)
