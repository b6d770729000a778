"""The functions that a command works on, and `bind`, which makes them from its arguments."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt, suggestion
from actcli.formula.floats.vectors import VECTORS, Vector
from actcli.formula.tree import ONE, ZERO, Node, X, expand, nodes
from actcli.frontends.callables import Unread
from actcli.frontends.formula import builder, catalogue
from actcli.frontends.formula.binding import Binder, ParameterError, parameters
from actcli.frontends.formula.reading import Reading
from actcli.frontends.origin import Origin
from actcli.frontends.parser import read_settings
from actcli.frontends.written import completed, labelled, named_row
from actcli.wording import option


class Function(NamedTuple):
    """An elementwise function, with a value for each of its parameters."""

    label: str
    text: str
    settings: dict[str, str]
    row: catalogue.Row | None  # if the text is just a catalogue name
    typed: Node  # as typed, with float64 numbers: what a format rounds step by step
    tree: Node  # the same, expanded: what is evaluated
    reading: Reading
    notes: tuple[str, ...] = ()  # what the user should be told about how it was read
    sources: tuple[str, ...] = ()  # the files that it was read from
    origin: Origin = Origin()

    @property
    def variable(self) -> str:
        """The name of the argument that was taken as the input: y for `float slope(float y)`."""
        return self.reading.variable

    @property
    def parameters(self) -> dict[str, str]:
        """Those that it spells out or is given, or its row's, with the value in force."""
        return _defaults(self.reading, self.settings, self.row) | self.settings

    def exact_typed(self) -> Node:
        """As typed, with numbers at their decimal value."""
        return Binder(self.reading, read_settings(self.settings, exact=True), exact=True).whole()

    def exact_tree(self) -> Node:
        """What is proved."""
        return expand(self.exact_typed())

    def with_symbols(self, symbols: Mapping[str, Node]) -> tuple[Node, list[Node]]:
        """The exact tree with other trees put for some names, and the conditions on those: 0 where one fails.

        Args:
            symbols: by name, a tree such as `parameter("a")`, or one in x. The name may be the variable's.
        """
        values = read_settings(self.settings, exact=True) | dict(symbols)
        binder = Binder(self.reading, values, exact=True, variable=symbols.get(self.variable, X))
        return expand(binder.whole()), binder.conditions

    def understood(self) -> str:
        """As a formula. Functions and parameters keep their names, where a formula can spell them."""
        from actcli.formula.text import to_text

        body = self.reading.body
        has_spelling = not any(
            tree.op == "call" or (tree.op == "named" and tree.value.define) for tree in nodes(body)
        )
        return to_text(body if has_spelling else self.exact_tree())


class VectorFunction(NamedTuple):
    """A function of a whole vector, such as softmax."""

    label: str
    row: catalogue.Row
    temperature: float = 1.0
    inner: Node | None = None  # what is applied to the logits first
    gate_first: bool = False
    notes: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    axes: frozenset[int] = frozenset()  # that its source names, where not as -1
    origin: Origin = Origin()
    written: Node | None = None  # if it was spelt out: the tree as typed, with its sum and max nodes

    def check_shape(self, shape: Sequence[int]) -> None:
        """An axis counted from the first must be the last. A vector also passes for a matrix of one row."""
        if self.axes - {len(shape) - 1} - ({1} if len(shape) == 1 else set()):
            raise Error(
                f"{self.label} does not work along the last of the input's {len(shape)} axes.",
                "Write -1 for the axis, keep it in a sum or maximum with keepdims, and reshape nothing.",
            )

    @property
    def kind(self) -> Vector:
        return VECTORS[self.row.name]

    @property
    def sign(self) -> int:
        return self.kind.sign


AnyFunction = Function | VectorFunction
Sweep = Mapping[str, Sequence[str]]  # the values of each parameter


class Labelled(NamedTuple):
    """An argument of `bind`, with a label that replaces its own."""

    label: str
    argument: str | Unread | AnyFunction


Argument = str | Unread | AnyFunction | Labelled


class _Unbound(NamedTuple):
    """A function that has been read, and waits for its parameters' values."""

    label: str
    text: str
    place: str  # for the start of a message
    reading: Reading
    can_run: Callable[[], bool]  # in place of being read
    row: catalogue.Row | None = None


def bind(
    groups: Sequence[Sequence[Argument]],
    sweep: Sweep,
    optional: Sweep,
    unbound: Collection[str] = (),
    may_run: bool = True,
) -> list[list[AnyFunction]]:
    """For each group of arguments, a function per argument and combination of the values that it uses.

    >>> [function.label for function in bind([["relu", "elu"]], {"alpha": ["1", "2"]}, {})[0]]
    ['relu', 'elu[alpha=1]', 'elu[alpha=2]']

    Args:
        groups: labels must differ within each group.
        sweep: values that some function must use.
        optional: values that none need use, and that `sweep` overrides.
        unbound: names that are left for `Function.with_symbols`. A parameter is 1 in the trees until then.
        may_run: whether a refusal of the first group's code offers to run it. References are never run.
    """
    values = {name: list(dict.fromkeys(texts)) for name, texts in {**optional, **sweep}.items()}
    values |= {name: ["1"] for name in unbound}
    read = [_read_group(group, values, may_run and place == 0) for place, group in enumerate(groups)]
    waiting = [function for function in itertools.chain(*read) if isinstance(function, _Unbound)]
    variables = {function.reading.variable for function in waiting}
    _check_sweep(waiting, values, required=[*sweep, *(name for name in unbound if name not in variables)])
    return [_bound_group(group, values, unbound) for group in read]


def parameters_of(argument: str | Unread, given: Collection[str] = ()) -> dict[str, str]:
    """A function's parameters but those `given`, each with its default or "". It needs no values.

    >>> parameters_of("x*sigmoid(a*x + b)", given=["b"])
    {'a': ''}
    """
    function = _read(argument, given, may_run=False)[0]
    assert isinstance(function, _Unbound)
    defaults = _defaults(function.reading, given, function.row)
    return {name: default for name, default in defaults.items() if name not in given}


def _defaults(reading: Reading, given: Collection[str], row: catalogue.Row | None) -> dict[str, str]:
    from actcli.formula.text import to_text

    spelt, left_out = parameters(reading, given)
    defaults = {name: reading.parameters.get(name) for name in spelt}
    texts = {name: to_text(default) if default else "" for name, default in defaults.items()}
    return texts | left_out if row else texts


@contextmanager
def _refusals(place: str, can_run: Callable[[], bool]) -> Iterator[None]:
    """Give each its place. Code that is not read can still be run, so its refusals say that too."""
    try:
        yield
    except Error as error:
        run, mend = option("run", True), error.mend.marked
        if not isinstance(error, ParameterError) and run not in error.message.marked and can_run():
            start = f"{mend} Or run" if mend else "Run"
            error = Error(
                error.cause.marked, f"{start} it as it is: eval, compare and the checks take {run}."
            )
        raise error.within(place) from None


def distinct(group: Sequence[Argument]) -> list[Argument]:
    """Each argument once. Callables that share a name get labels that tell them apart."""
    arguments: list[Argument] = []
    for argument in group:
        if not any(_is_same(argument, earlier) for earlier in arguments):
            arguments.append(argument)
    names = Counter(getattr(argument, "label", argument) for argument in arguments)
    namesakes: dict[str, dict[int, Unread]] = defaultdict(dict)
    for place, argument in enumerate(arguments):
        if isinstance(argument, Unread) and names[argument.label] > 1:
            namesakes[argument.label][place] = argument
    for callables in namesakes.values():
        for place, label in zip(callables, _labels_apart(list(callables.values()))):
            arguments[place] = Labelled(label, callables[place])
    return arguments


def _is_same(first: Argument, second: Argument) -> bool:
    if isinstance(first, Unread) and isinstance(second, Unread):
        return first.code is second.code
    return first == second


def _labels_apart(namesakes: list[Unread]) -> list[str]:
    """Their reprs, if those differ and are short calls such as ELU(alpha=2). Else they are numbered."""
    shown = [repr(argument.code) for argument in namesakes]
    if len(set(shown)) == len(shown) and all(re.fullmatch(r"\w+\([^\n<]{0,80}\)", text) for text in shown):
        return shown
    return [f"{argument.label}_{number}" for number, argument in enumerate(namesakes, 1)]


def _read_group(
    group: Sequence[Argument], given: Collection[str], may_run: bool
) -> list[_Unbound | AnyFunction]:
    return [function for argument in distinct(group) for function in _read(argument, given, may_run)]


def _read(
    argument: Argument, given: Collection[str], may_run: bool, label: str | None = None
) -> Sequence[_Unbound | AnyFunction]:
    """A live callable may give several functions, such as one for each channel."""
    if isinstance(argument, Labelled):
        return _read(argument.argument, given, may_run, argument.label)
    if isinstance(argument, AnyFunction):
        return [argument._replace(label=label or argument.label)]
    if isinstance(argument, str):
        return [_read_text(argument, given, may_run, label)]
    label = label or argument.label
    with _refusals(label, lambda: may_run):
        readings = argument.readings(given)
    named = ((f"{label}[{part}]" if part else label, reading) for part, reading in readings)
    return [_Unbound(name, name, name, reading, lambda: may_run) for name, reading in named]


def _read_text(argument: str, given: Collection[str], may_run: bool, label: str | None) -> _Unbound:
    typed = labelled(argument)
    written = typed._replace(text=completed(typed.text))
    if re.fullmatch(r"[A-Za-z][\w-]{2,}", written.text) and not re.search(r"\bx\b", written.text):
        raise Error(
            f"{excerpt(written.text)} is no function, file or formula in x.",
            suggestion(written.text, catalogue.NAMES) or "Run 'actcli describe' to list the functions.",
        )
    can_run = written.can_run if may_run else lambda: False
    with _refusals(typed.place, can_run):
        reading = written.read(given)
    label = label or typed.label or reading.name or re.sub(r"\s*\n\s*", " ", typed.text.strip())
    return _Unbound(label, written.text, typed.place, reading, can_run, named_row(written.text))


def _used(function: _Unbound, values: Sweep) -> Sweep:
    spelt, left_out = parameters(function.reading, values)
    return {name: texts for name, texts in values.items() if name in spelt or name in left_out}


def _check_sweep(functions: list[_Unbound], values: Sweep, required: Sequence[str]) -> None:
    sweeps = [_used(function, values) for function in functions]
    for name in required:
        if not any(name in sweep for sweep in sweeps):
            listed = [names for function in functions for names in parameters(function.reading, values)]
            known = ", ".join(sorted(set().union(*listed)))
            mend = f"The parameters here are: {known}." if known else "Remove it."
            raise Error(f"no function uses the parameter {excerpt(name)}.", mend)
    counts = [math.prod(map(len, sweep.values())) for sweep in sweeps]
    if sum(count for count in counts if count > 1) > caps.SWEEP:  # a layer may have more channels than that
        raise Error(f"that makes more than {caps.SWEEP:,} functions.", f"Give {option('set')} fewer values.")


def _bound_group(
    group: Sequence[_Unbound | AnyFunction], values: Sweep, unbound: Collection[str]
) -> list[AnyFunction]:
    functions: list[AnyFunction] = []
    for function in group:
        functions += _swept(function, values, unbound) if isinstance(function, _Unbound) else [function]
    for label, count in Counter(function.label for function in functions).items():
        if count > 1:
            raise Error(f"two functions are labelled {excerpt(label)}.", "Rename one with LABEL=FORMULA.")
    return functions


def _swept(function: _Unbound, values: Sweep, unbound: Collection[str]) -> Iterator[AnyFunction]:
    used = _used(function, values)
    for chosen in itertools.product(*used.values()):
        settings = dict(zip(used, chosen))
        varied = ",".join(f"{name}={value}" for name, value in settings.items() if len(used[name]) > 1)
        label = f"{function.label}[{varied}]" if varied else function.label
        trees = read_settings(settings, exact=False)
        binder = Binder(function.reading, trees, exact=False, is_checked=used.keys().isdisjoint(unbound))
        with _refusals(function.place, function.can_run):
            bound = _bound(function, label, settings, binder)
        yield bound


def _bound(function: _Unbound, label: str, settings: dict[str, str], binder: Binder) -> AnyFunction:
    reading = function.reading
    notes = tuple(f"{function.label}: {note}" for note in reading.notes)
    root = reading.body.args[0] if reading.body.op == "cast" else reading.body
    row = catalogue.lookup(builder.called(root) or "")
    if row and row.vector:
        return _vector(label, row, root, binder)._replace(
            notes=notes,
            sources=reading.sources,
            axes=reading.axes,
            origin=reading.origin,
            written=reading.as_written and binder.bound(reading.as_written),
        )
    typed = binder.whole()
    return Function(
        label,
        function.text,
        settings,
        function.row,
        typed,
        expand(typed),
        reading,
        notes,
        reading.sources,
        reading.origin,
    )


def _vector(label: str, row: catalogue.Row, call: Node, binder: Binder) -> VectorFunction:
    from actcli.formula.floats.evaluate import value_at

    (logits, *args), keywords = builder.arguments(call)
    keywords = {name: binder.bound(tree) for name, tree in keywords.items()}
    (value,) = map(expand, binder.row_values(row, tuple(map(binder.bound, args)), keywords).values())
    inner = expand(binder.whole(logits))
    if VECTORS[row.name].gate:
        if inner is not X:
            raise Error(f"{row.name} takes no formula.", f"Write {row.name}(x).")
        if value not in (ZERO, ONE):
            raise ParameterError("gate_first is neither 0 nor 1.", "Change the parameter.")
        return VectorFunction(label, row, gate_first=value is ONE)
    if not inner.varies:
        raise Error("it has no x.", f"To set the parameter, write {row.name}(temperature=2).")
    if not 0 <= (temperature := value_at(value, 0.0)) < math.inf:
        raise ParameterError(f"{row.name} needs {row.requires}.", "Change the parameter.")
    return VectorFunction(label, row, temperature, None if inner is X else inner)
