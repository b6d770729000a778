"""Binding: substitute values for a reading's parameters, and definitions for its calls.

The result is a tree as typed (see `formula/tree.py`). Nothing in it is simplified, and each named function
is still one step.
"""

import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import cast

from actcli import caps
from actcli.errors import Error, excerpt, suggestion
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import ZERO, Node, Op, X, expand, interpret, node, nodes, substitute
from actcli.frontends.formula import builder, catalogue, plain
from actcli.frontends.formula.builder import INFINITY, LEFT_OUT, ONE_STEP, E
from actcli.frontends.formula.builtins import BUILTINS, HELPERS, infinite_side, past_infinite_bound
from actcli.frontends.formula.limits import check_size, too_deep
from actcli.frontends.formula.names import FUNCTIONS, canonical
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source
from actcli.wording import option

_GROWING = ("pow", "exp", "expm1", "sinh", "cosh")


class ParameterError(Error):
    """A value is missing or wrong, where the function itself can be read."""


def parameters(reading: Reading, given: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """The parameters that a reading spells out, and those that its calls leave out, with their defaults.

    One that is not `given` stands for its default, which may use others.
    """
    spelt: list[str] = []
    left_out: dict[str, str] = {}
    roots = [reading.body, *(condition for condition, _ in reading.needs)]
    for root in roots:
        for tree in nodes(root):
            if tree.op == "named":
                left_out |= _left_out(tree)
            elif tree.op == "parameter" and tree.value not in spelt:
                spelt.append(tree.value)
                if tree.value not in given and (default := reading.parameters.get(tree.value)):
                    roots.append(default)
    return spelt, {name: default for name, default in left_out.items() if name not in spelt}


def _left_out(call: Node) -> dict[str, str]:
    args, keywords = builder.arguments(call)
    if call.value.text == LEFT_OUT:
        from actcli.formula.text import to_text

        return {name: to_text(default) for name, default in keywords.items()}
    row = catalogue.lookup(call.value.text)
    defaults = list(row.defaults.items())[len(args[1:]) :] if row else []
    return {name: default for name, default in defaults if name not in keywords}


class Binder:
    """Binds one reading to one set of values.

    Args:
        values: trees for the parameters, and for the arguments that calls leave out. They may hold
            parameters of their own, or vary with x.
        exact: whether a number means its decimal value, or else the nearest float64.
        variable: what is put for x.

    What the values must meet is checked, unless not `is_checked`. A condition that they do not settle
    is listed in `conditions`.
    """

    def __init__(
        self,
        reading: Reading,
        values: Mapping[str, Node],
        *,
        exact: bool,
        is_checked: bool = True,
        variable: Node = X,
    ) -> None:
        self.reading, self.values, self.variable = reading, dict(values), variable
        self.exact, self.is_checked = exact, is_checked
        self.conditions: list[Node] = []
        # A name that the formula spells out is not also handed to the calls in it.
        spelt = parameters(reading, values)[0] if values else []
        self.settings = {name: value for name, value in values.items() if name not in spelt}

    def whole(self, root: Node | None = None) -> Node:
        """The body, or a part of it, once the values have passed the reading's conditions."""
        for condition, refusal in self.reading.needs:
            self._require(expand(self.bound(condition)), refusal)
        tree = self.bound(root or self.reading.body)
        if INFINITY in nodes(expand(tree)):
            raise Error("inf can only be a bound, as in clip(x, 0, inf).", "Use a finite number.")
        return tree

    def bound(self, root: Node) -> Node:
        check_size(root)
        try:
            return interpret((root,), self._step)[0]
        except RecursionError:  # of defaults that use one another
            raise too_deep() from None

    def _step(self, old: Node, *args: Node) -> Node:
        if old is X:
            return self.variable
        if old.op == "parameter":
            return self._parameter(old.value)
        if old.op == "const":
            return old if self.exact else _nearest_float(old)
        tree = node(old.op, *args, value=old.value, format=old.format)
        tree = self._call(tree) if old.op == "named" else past_infinite_bound(tree)
        if tree.op in ("pow", "call") and not tree.varies:
            _check_constant(expand(tree), old)
        return tree

    def _parameter(self, name: str) -> Node:
        if name not in self.values:
            default = self.reading.parameters.get(name)
            if default is None:
                hint = suggestion(name, FUNCTIONS) if len(name) > 4 else ""
                raise ParameterError(
                    f"{excerpt(name)} has no value. {hint}".strip(),
                    f"If it is a parameter, add {option('set', name[:60], 1)}.",
                )
            self.values[name] = self.bound(default)
        return self.values[name]

    def _call(self, call: Node) -> Node:
        args, keywords = builder.arguments(call)
        if call.value.define:
            return call.value.define(*args)  # type: ignore[no-any-return]
        if call.value.text == ONE_STEP:
            return _one_step(*args, format=call.format)
        if call.value.text == LEFT_OUT:
            return self.settings.get(call.value.keywords[0], call.args[0])
        name = canonical(call.value.text) or call.value.text
        step = self._function(name, args, keywords)
        if name not in BUILTINS:
            return node("call", *step.args, value=step.value, format=call.format)
        return builder.in_format(step, call.args, call.format, _one_step)

    def _function(self, name: str, args: tuple[Node, ...], keywords: dict[str, Node]) -> Node:
        row = catalogue.lookup(name)
        if not row:
            return self._basic_function(name, args, keywords)
        values = self.row_values(row, args[1:], keywords)
        if row.vector:
            raise Error(
                f"{row.name} takes a whole vector, so it must stand alone or outermost.",
                f"Write {row.name}, or a call such as {row.name}(x/2).",
            )
        return node("call", args[0], value=self._definition(row.formula, values))

    def _basic_function(self, name: str, args: tuple[Node, ...], keywords: dict[str, Node]) -> Node:
        """One that the catalogue's formulas are made of."""
        with suppress(TypeError):
            if name in BUILTINS:
                return BUILTINS[name](*args, **keywords)
        if name in BUILTINS or len(args) != 1 or keywords:
            raise Error(f"{name} was given the wrong arguments.", "Correct them.")
        body = self._definition(HELPERS[name], {}) if name in HELPERS else node(cast(Op, name), X)
        return node("call", args[0], value=body)

    def _definition(self, formula: str, values: Mapping[str, Node]) -> Node:
        return expand(_DefinitionBinder(_own_formula(formula), values, exact=self.exact).whole())

    def row_values(
        self, row: catalogue.Row, args: tuple[Node, ...], keywords: dict[str, Node]
    ) -> dict[str, Node]:
        """The value of each parameter of a catalogue function, from the call, a setting or its default."""
        names = list(row.defaults)
        if len(args) > len(names) or not set(keywords) <= set(names[len(args) :]):
            takes = ", ".join(["x", *names])
            raise Error(f"{row.name} takes {takes}, each at most once.", "Correct the call.")
        given = self.settings | dict(zip(names, args)) | keywords
        values = {name: given.get(name) or self._default(row, name) for name in names}
        if any(value.varies for value in values.values()):
            raise Error(f"the parameters of {row.name} cannot depend on x.", "Write its formula out.")
        if row.requires:
            refusal = Error(f"{row.name} needs {row.requires}.", "Change the parameter.")
            self._require(self._definition(row.requires, values), refusal)
        return values

    def _default(self, row: catalogue.Row, name: str) -> Node:
        if not row.defaults[name]:
            raise ParameterError(f"{row.name} needs a value for {name}.", f"Add {option('set', name, 1)}.")
        return self._definition(row.defaults[name], {})

    def _require(self, condition: Node, refusal: Error) -> None:
        if condition.varies or _has_parameter(condition):
            self.conditions.append(condition)
        elif self.is_checked and not _holds(condition):
            raise ParameterError(refusal.cause.marked, refusal.mend)


class _DefinitionBinder(Binder):
    """For actcli's own formulas. In the catalogue's row `tanh(x)`, tanh is the primitive and not that row."""

    def whole(self, root: Node | None = None) -> Node:
        self.settings = {}
        return interpret((self.reading.body,), self._step)[0]

    def _function(self, name: str, args: tuple[Node, ...], keywords: dict[str, Node]) -> Node:
        if name in PRIMITIVES or name in BUILTINS:
            return self._basic_function(name, args, keywords)
        return super()._function(name, args, keywords)


@lru_cache(maxsize=256)
def _own_formula(text: str) -> Reading:
    return plain.read(Source(text))


def _nearest_float(number: Node) -> Node:
    try:
        value = float(number.value)
    except OverflowError:
        raise Error("a number is too large.", "Write one below 1.8e308.") from None
    # Rounding twice goes wrong if the first lands on a tie between two values of a narrower format.
    if number.format not in (None, "float64") and (math.frexp(value)[0] * 2**25).is_integer():
        return number
    return node("const", value=Fraction(value), format=number.format)


def _one_step(result: Node, *operands: Node, format: str | None) -> Node:
    """See `builder.one_step`."""
    varying = list(dict.fromkeys(operand for operand in operands if operand.varies))
    if len(varying) == 1:
        return node("call", varying[0], value=substitute(result, {varying[0]: X}), format=format)
    if varying:  # a call has one operand, so the steps between are in float64
        return builder.cast(builder.in_format(result, varying, "float64", _one_step), format)
    if infinite_side(result):
        return result
    if result.varies or any(tree.format for tree in nodes(result)):
        return builder.cast(result, format)
    value = expand(result)
    if value.op in ("const", "pi"):
        return node(value.op, value=value.value, format=format)
    return node("call", ZERO, value=value, format=format)


def _has_parameter(tree: Node) -> bool:
    return any(part.op == "parameter" for part in nodes(tree))


def _check_constant(value: Node, written: Node) -> None:
    """Refuse a tower of powers, which nothing could evaluate."""
    parts = nodes(value)
    can_grow = any(part.op in _GROWING and part is not E for part in parts)
    if not can_grow or INFINITY in parts or _has_parameter(value):
        return
    from actcli.formula.rigorous.balls import is_huge
    from actcli.formula.text import to_text

    if is_huge(value, caps.CONSTANT_DIGITS):
        shown = excerpt(to_text(written))
        raise Error(f"{shown} is above 1e{caps.CONSTANT_DIGITS}.", "Use a smaller constant.")


def _holds(condition: Node) -> bool:
    if condition.op == "const":
        return condition is not ZERO
    from actcli.formula.floats.evaluate import value_at

    return INFINITY not in nodes(condition) and abs(value_at(condition, 0.0)) > 0
