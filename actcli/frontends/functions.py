"""The functions that a command works on: arguments with their labels and parameter sweeps."""

import ast
import itertools
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

from actcli import caps
from actcli.errors import Error, excerpt, suggestion
from actcli.formula.floats.vectors import VECTORS, Vector
from actcli.formula.text import to_text
from actcli.formula.tree import ONE, ZERO, Node, X, expand
from actcli.frontends.callables import Unread
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.form import Cast, Lowered, Made, in_order
from actcli.frontends.formula.parser import Reader, parameters, read_settings
from actcli.frontends.formula.unparse import unparse
from actcli.frontends.origin import Origin
from actcli.frontends.written import completed, labelled, named_row
from actcli.wording import option


class Function(NamedTuple):
    label: str
    text: str
    settings: dict[str, str]
    row: catalogue.Row | None  # if the text is just a catalogue name
    typed: Node  # as typed, with float64 numbers: what a format rounds step by step
    tree: Node  # the same, expanded: what is evaluated
    lowered: Lowered
    notes: tuple[str, ...] = ()  # what the user should be told about how it was read
    sources: tuple[str, ...] = ()  # the files that it was read from
    origin: Origin = Origin()

    def exact_typed(self) -> Node:
        """As typed, with numbers at their decimal value."""
        return Reader(self.lowered, read_settings(self.settings, exact=True), exact=True).whole()

    def exact_tree(self) -> Node:
        """What is proved."""
        return expand(self.exact_typed())

    def with_symbols(self, symbols: Mapping[str, Node]) -> tuple[Node, list[Node]]:
        """The exact tree with these nodes for parameters, and the conditions on them: 0 where one fails."""
        values = read_settings(self.settings, exact=True) | dict(symbols)
        reader = Reader(self.lowered, values, symbols.values(), exact=True)
        return expand(reader.whole()), reader.conditions

    def understood(self) -> str:
        """As a formula of the language."""
        if any(isinstance(part, Made) for part in in_order([self.lowered.body])):
            return to_text(self.exact_tree())
        return unparse(self.lowered.body, self.lowered.variable)

    @property
    def parameters(self) -> dict[str, str]:
        """Those that it spells out or is given, or its row's, with the value in force."""
        spelt, left_out = parameters(self.lowered, self.settings)
        defaults = {
            name: unparse(each) if (each := self.lowered.parameters.get(name)) else "" for name in spelt
        }
        return defaults | (left_out if self.row else {}) | self.settings


class VectorFunction(NamedTuple):
    label: str
    row: catalogue.Row
    temperature: float = 1.0
    inner: Node | None = None  # what is applied to the logits first
    gate_first: bool = False
    notes: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    axes: frozenset[int] = frozenset()  # that its source names, where not as -1
    origin: Origin = Origin()

    def check_shape(self, shape: Sequence[int]) -> None:
        """An axis counted from the first must be the last. A vector also passes for a matrix of one row."""
        if self.axes - {len(shape) - 1} - ({1} if len(shape) == 1 else set()):
            raise Error(
                f"{self.label} does not work along the last of the input's {len(shape)} axes.",
                "Write -1 for the axis, or move that axis to the end.",
            )

    @property
    def kind(self) -> Vector:
        return VECTORS[self.row.name]

    @property
    def sign(self) -> int:
        return self.kind.sign


AnyFunction = Function | VectorFunction
Values = Mapping[str, Sequence[str]]


class _Argument(NamedTuple):
    label: str
    text: str
    place: str
    lowered: Lowered
    row: catalogue.Row | None
    sources: tuple[str, ...] = ()


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise error.within(place) from None


def _read(argument: str | Unread, given: Collection[str]) -> _Argument:
    if not isinstance(argument, str):
        with _at(argument.label):
            return _Argument(argument.label, argument.label, argument.label, argument.lower(given), None)
    typed = labelled(argument)
    written = typed._replace(text=completed(typed.text))
    if re.fullmatch(r"[A-Za-z][\w-]{2,}", written.text) and not re.search(r"\bx\b", written.text):
        raise Error(
            f"{excerpt(written.text)} is no function, file or formula in x.",
            suggestion(written.text, catalogue.NAMES) or "Run 'actcli describe' to list the functions.",
        )
    with _at(typed.place):
        lowered = written.lower(given)
    label = typed.label or lowered.name or re.sub(r"\s*\n\s*", " ", typed.text.strip())
    sources = (written.path,) if written.path else ()
    return _Argument(label, written.text, typed.place, lowered, named_row(written.text), sources)


def bind(
    groups: Sequence[Sequence[str | Unread | AnyFunction]],
    sweep: Values,
    optional: Values,
    unbound: Collection[str] = (),
) -> list[list[AnyFunction]]:
    """For each group of arguments, a function per argument and combination of the values that it uses.

    Every name in `sweep` must be used. `optional` holds values that it overrides and that need not be.
    The `unbound` parameters are left for `Function.with_symbols`, and are 1 in the trees until then.
    """
    values = {name: list(dict.fromkeys(each)) for name, each in {**optional, **sweep}.items()}
    values |= {name: ["1"] for name in unbound}
    parsed = {
        each: _read(each, values) for group in groups for each in group if not isinstance(each, AnyFunction)
    }
    uses = _uses(parsed, values, required=(*sweep, *unbound))
    if sum(math.prod(map(len, used.values())) for used in uses.values()) > caps.SWEEP:
        raise Error(f"that makes more than {caps.SWEEP:,} functions.", f"Give {option('set')} fewer values.")
    bound: list[list[AnyFunction]] = []
    for group in groups:
        functions: list[AnyFunction] = []
        for place, each in enumerate(group):
            if each not in group[:place]:
                functions += (
                    [each] if isinstance(each, AnyFunction) else _swept(parsed[each], uses[each], unbound)
                )
        for label, count in Counter(function.label for function in functions).items():
            if count > 1:
                raise Error(f"two functions are labelled {excerpt(label)}.", "Rename one with LABEL=FORMULA.")
        bound.append(functions)
    return bound


def _uses(
    parsed: Mapping[str | Unread, _Argument], values: Values, required: Sequence[str]
) -> Mapping[str | Unread, Values]:
    """The values that reach each argument. Each `required` one must reach some."""
    takes = {argument: parameters(each.lowered, values) for argument, each in parsed.items()}
    # A name that some formula spells out is not also handed to the softplus inside another formula.
    free = {name for spelt, _ in takes.values() for name in spelt}
    uses = {
        argument: {
            n: values[n]
            for n in values
            if n in spelt or (n in left_out and (parsed[argument].row or n not in free))
        }
        for argument, (spelt, left_out) in takes.items()
    }
    for name in required:
        if not any(name in used for used in uses.values()):
            known = sorted(free.union(*(left_out for _, left_out in takes.values())))
            mend = f"The parameters here are: {', '.join(known)}." if known else "Remove it."
            raise Error(f"no function uses the parameter {excerpt(name)}.", mend)
    return uses


def _swept(argument: _Argument, values: Values, unbound: Collection[str]) -> Iterator[AnyFunction]:
    for chosen in itertools.product(*values.values()):
        settings = dict(zip(values, chosen))
        varied = ",".join(f"{name}={value}" for name, value in settings.items() if len(values[name]) > 1)
        trees = read_settings(settings, exact=False)
        with _at(argument.place):
            reader = Reader(
                argument.lowered, trees, exact=False, is_checked=settings.keys().isdisjoint(unbound)
            )
            function = _function(
                argument, argument.label + (f"[{varied}]" if varied else ""), settings, reader
            )
        yield function


def _function(argument: _Argument, label: str, settings: dict[str, str], reader: Reader) -> AnyFunction:
    lowered = argument.lowered
    notes = tuple(f"{argument.label}: {note}" for note in lowered.notes)
    root = lowered.body.value if isinstance(lowered.body, Cast) else lowered.body
    row = catalogue.lookup(cast(ast.Name, root.func).id) if isinstance(root, ast.Call) else None
    if row and row.vector:
        return _vector(label, row, cast(ast.Call, root), reader)._replace(
            notes=notes, sources=argument.sources, axes=lowered.axes
        )
    typed = reader.whole()
    return Function(
        label,
        argument.text,
        settings,
        argument.row,
        typed=typed,
        tree=expand(typed),
        lowered=lowered,
        notes=notes,
        sources=argument.sources,
    )


def _vector(label: str, row: catalogue.Row, call: ast.Call, reader: Reader) -> VectorFunction:
    from actcli.formula.floats.evaluate import value_at

    named = {str(each.arg): reader.read(each.value) for each in call.keywords}
    (value,) = map(expand, reader.row_values(row, tuple(map(reader.read, call.args[1:])), named).values())
    inner = expand(reader.whole(call.args[0])) if call.args else X
    if VECTORS[row.name].gate:
        if inner is not X:
            raise Error(f"{row.name} takes no formula.", f"Write {row.name}(x).")
        if value not in (ZERO, ONE):
            raise Error("gate_first is neither 0 nor 1.", "Change the parameter.")
        return VectorFunction(label, row, gate_first=value is ONE)
    if not inner.varies:
        raise Error("it has no x.", f"To set the parameter, write {row.name}(temperature=2).")
    if not 0 <= (temperature := value_at(value, 0.0)) < math.inf:
        raise Error(f"{row.name} needs {row.requires}.", "Change the parameter.")
    return VectorFunction(label, row, temperature, None if inner is X else inner)
