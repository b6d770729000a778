"""From the lowered form to a tree as typed: nothing is simplified, and named functions stay whole."""

import ast
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache, reduce
from typing import cast

from actcli import caps
from actcli.errors import Error, excerpt, suggestion
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.tree import ONE, PI, ZERO, Node, Op, X, const, expand, node, nodes
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.builtins import (
    BUILTINS,
    COMPARISONS,
    HELPERS,
    INFINITY,
    OPERATORS,
    select,
    where,
)
from actcli.frontends.formula.form import Cast, LeftOut, Lowered, Made, check_size, in_order, operands
from actcli.frontends.formula.names import FUNCTIONS, canonical
from actcli.frontends.formula.plain import as_it_stands, lower
from actcli.frontends.formula.syntax import Source
from actcli.frontends.formula.unparse import unparse
from actcli.wording import option

_NAMES = {"x": X, "pi": PI, "e": node("exp", ONE), "inf": INFINITY}
_GROWING = ("pow", "exp", "expm1", "sinh", "cosh")


def parse(text: str, *, exact: bool, settings: Mapping[str, str] | None = None) -> Node:
    """Numbers mean their decimal value if `exact`, else the nearest float64."""
    lowered = lower(Source(text), given=settings or ())
    return Reader(lowered, read_settings(settings or {}, exact), exact=exact).whole()


def read_settings(settings: Mapping[str, str], exact: bool) -> dict[str, Node]:
    return {name: _setting(name, text, exact) for name, text in settings.items()}


def _setting(name: str, text: str, exact: bool) -> Node:
    with suppress(Error):
        value = Reader(lower(Source(text)), {}, exact=exact).read()
        if not value.varies:
            return value
    raise Error(f"the parameter {name} cannot be {excerpt(text)}.", "Give it a number, such as 0.5 or 1/3.")


@lru_cache(maxsize=256)
def _own_formula(text: str) -> Lowered:
    return as_it_stands(Source(text))


def _below(lowered: Lowered, given: Collection[str]) -> Callable[[ast.expr], list[ast.expr]]:
    """A parameter that is not given stands for its default."""

    def below(part: ast.expr) -> list[ast.expr]:
        if isinstance(part, ast.Name) and part.id not in given and part.id != lowered.variable:
            return [default] if (default := lowered.parameters.get(part.id)) else []
        return operands(part)

    return below


def parameters(lowered: Lowered, given: Collection[str]) -> tuple[list[str], dict[str, str]]:
    """The parameters that are spelt out, and those that calls leave out, with their defaults."""
    parts = in_order(lowered.roots(), _below(lowered, given))
    left_out = {part.name: unparse(part.default) for part in parts if isinstance(part, LeftOut)}
    for call in parts:
        if isinstance(call, ast.Call) and (row := catalogue.lookup(cast(ast.Name, call.func).id)):
            named = [keyword.arg for keyword in call.keywords]
            left_out |= {
                n: row.defaults[n] for n in list(row.defaults)[len(call.args[1:]) :] if n not in named
            }
    names = dict.fromkeys(part.id for part in parts if isinstance(part, ast.Name))
    free = [n for n in names if n != lowered.variable and (n in lowered.parameters or n not in _NAMES)]
    return free, {name: default for name, default in left_out.items() if name not in free}


class Reader:
    """`values` are for parameters, and for those that a call leaves out.

    What they must meet is checked. Where it depends on one of the `symbols`, it is listed in `conditions`.
    """

    def __init__(
        self,
        lowered: Lowered,
        values: Mapping[str, Node],
        symbols: Collection[Node] = (),
        *,
        exact: bool,
        is_checked: bool = True,
        in_row: bool = False,
    ) -> None:
        self.lowered, self.exact, self.values, self.in_row = lowered, exact, values, in_row
        self.symbols, self.below = set(symbols), _below(lowered, values)
        self.is_checked = is_checked
        self.conditions: list[Node] = []
        self._spelt = set() if in_row else set(parameters(lowered, values)[0])

    def whole(self, root: ast.expr | None = None) -> Node:
        for condition, refusal in self.lowered.needs:
            self._require(expand(self.read(condition)), refusal)
        tree = self.read(root)
        if INFINITY in nodes(expand(tree)):
            raise Error("inf can only be a bound, as in clip(x, 0, inf).", "Use a finite number.")
        return tree

    def read(self, root: ast.expr | None = None) -> Node:
        parts = in_order([root or self.lowered.body], self.below)
        check_size(parts, self.below)
        trees: dict[ast.expr, Node] = {}
        for part in parts:
            args = [trees[each] for each in self.below(part)]
            tree = self._tree(part, *args)
            tree = trees[part] = _in_format(tree, args, part.format) if hasattr(part, "format") else tree
            if tree.op in ("pow", "call") and not tree.varies:
                self._check_constant(expand(tree), part)
        return tree

    def _tree(self, part: ast.expr, *args: Node) -> Node:
        match part:
            case ast.Constant(value=str(name)):
                return _NAMES[name]
            case ast.Constant():
                return self._number(cast(Fraction, part.value))
            case ast.Name(id=name):
                return args[0] if args else self._name(name)
            case LeftOut(name=name):
                return self._setting_for(name) or args[0]
            case Cast():
                return node("cast", *args)
            case Made(make=make):
                return make(*args)
            case ast.UnaryOp(op=ast.USub()):
                return node("neg", *args)
            case ast.UnaryOp(op=ast.UAdd()):
                return args[0]
            case ast.UnaryOp():
                return where(args[0], ZERO, ONE)
            case ast.BinOp(op=op) | ast.BoolOp(op=op):
                return reduce(OPERATORS[type(op)], args)
            case ast.Compare(ops=ops):
                tests = (select(a, b, *COMPARISONS[type(op)]) for op, a, b in zip(ops, args, args[1:]))
                return reduce(OPERATORS[ast.And], tests)
            case ast.IfExp():
                return where(*args)
            case ast.Call(func=ast.Name(id=name), keywords=keywords):
                named = dict(zip((str(each.arg) for each in keywords), args[len(part.args) :]))
                return self._call(name, args[: len(part.args)], named)
        raise AssertionError(part)

    def _number(self, value: Fraction) -> Node:
        try:
            return const(value if self.exact else Fraction(float(value)))
        except OverflowError:
            raise Error("a number is too large.", "Write one below 1.8e308.") from None

    def _name(self, name: str) -> Node:
        if name == self.lowered.variable:
            return X
        if name in _NAMES and name != "x" and name not in self.lowered.parameters:
            return _NAMES[name]
        if name in self.values:
            return self.values[name]
        hint = suggestion(name, FUNCTIONS) if len(name) > 4 else ""
        raise Error(
            f"{excerpt(name)} has no value. {hint}".strip(),
            f"If it is a parameter, add {option('set', name[:60], 1)}.",
        )

    def _setting_for(self, left_out: str) -> Node | None:
        return None if self.in_row or left_out in self._spelt else self.values.get(left_out)

    def _has_symbol(self, tree: Node) -> bool:
        return bool(self.symbols) and not self.symbols.isdisjoint(nodes(tree))

    def _check_constant(self, tree: Node, part: ast.expr) -> None:
        if any(each.op in _GROWING and each is not _NAMES["e"] for each in nodes(tree)):
            from actcli.formula.rigorous.balls import is_huge

            if not (INFINITY in nodes(tree) or self._has_symbol(tree)) and is_huge(
                tree, caps.CONSTANT_DIGITS
            ):
                raise Error(
                    f"{excerpt(unparse(part))} is above 1e{caps.CONSTANT_DIGITS}.", "Use a smaller constant."
                )

    def _require(self, condition: Node, refusal: Error) -> None:
        if self._has_symbol(condition):
            self.conditions.append(condition)
        elif self.is_checked and not _holds(condition):
            raise Error(refusal.cause.marked, refusal.mend)

    def _call(self, spelling: str, args: tuple[Node, ...], named: dict[str, Node]) -> Node:
        name = canonical(spelling) or spelling
        if (row := catalogue.lookup(name)) and not (self.in_row and (name in PRIMITIVES or name in BUILTINS)):
            values = self.row_values(row, args[1:], named)
            if row.vector:
                raise Error(
                    f"{row.name} takes a whole vector, so it must stand alone or outermost.",
                    f"Write {row.name}, or a call such as {row.name}(x/2).",
                )
            return node("call", args[0] if args else X, value=self._inner(row.formula, values))
        with suppress(TypeError):
            if name in BUILTINS:
                return BUILTINS[name](*args, **named)
        if name in BUILTINS or len(args) != 1 or named:
            raise Error(f"{name} was given the wrong arguments.", "Correct them.")
        body = self._inner(HELPERS[name], {}) if name in HELPERS else node(cast(Op, name), X)
        return node("call", *args, value=body)

    def _inner(self, text: str, values: Mapping[str, Node]) -> Node:
        return expand(Reader(_own_formula(text), values, self.symbols, exact=self.exact, in_row=True).read())

    def row_values(
        self, row: catalogue.Row, args: tuple[Node, ...], named: dict[str, Node]
    ) -> dict[str, Node]:
        names = list(row.defaults)
        values = dict(zip(names, args))
        if len(args) > len(names) or any(name not in names or name in values for name in named):
            raise Error(
                f"{row.name} takes {', '.join(['x', *names])}, each at most once.", "Correct the call."
            )
        values |= named
        for name, default in row.defaults.items():
            value = values.get(name) or self._setting_for(name) or (default and self._inner(default, {}))
            if not isinstance(value, Node):
                raise Error(f"{row.name} needs a value for {name}.", f"Add {option('set', name, 1)}.")
            if value.varies:
                raise Error(f"the parameters of {row.name} cannot depend on x.", "Write its formula out.")
            values[name] = value
        if row.requires:
            refusal = Error(f"{row.name} needs {row.requires}.", "Change the parameter.")
            self._require(self._inner(row.requires, values), refusal)
        return values


def _in_format(step: Node, args: list[Node], format: str) -> Node:
    """The step works in this format. Its constants are worked out first, and then rounded to it."""
    made = {each: each for each in (ZERO, ONE, *(arg for arg in args if arg.varies))}
    for each in in_order([step], lambda tree: list(tree.args) if tree.varies and tree not in args else []):
        if each not in made and each.varies:
            made[each] = node(each.op, *map(made.__getitem__, each.args), value=each.value, format=format)
        elif each not in made:
            made[each] = node("call", ZERO, value=expand(each), format=format)
    return made[step]


def _holds(condition: Node) -> bool:
    if condition.op == "const":
        return condition is not ZERO
    from actcli.formula.floats.evaluate import value_at

    return INFINITY not in nodes(condition) and abs(value_at(condition, 0.0)) > 0
