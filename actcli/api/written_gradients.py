"""The gradient that the user wrote, as a formula or as code to call, with the role of each argument."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from actcli.api.running import refuse_library
from actcli.api.subjects import Subject, as_function
from actcli.compute.gradients.arguments import ROLES, UPSTREAM, Arguments
from actcli.compute.gradients.sampled import Gradient
from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import Format
from actcli.formula.tree import Node, X, const, node, nodes
from actcli.frontends.functions import Function, bind, parameters_of
from actcli.frontends.parser import parse
from actcli.frontends.written import labelled
from actcli.wording import option

Sweep = Mapping[str, Sequence[str]]


class ReadGradient(NamedTuple):
    function: Function
    arguments: Arguments
    suffix: str  # what a sweep of its own parameters adds to the label
    constants: Mapping[str, str]  # a setting for the name that its reader took for the variable

    def tree(self, arguments: Arguments, output: Node) -> Node:
        """As a slope, given the tree of the function's output."""
        trees = {"input": X, "output": output, "upstream": const(Fraction(UPSTREAM))}
        symbols = {name: trees[role] for name, role in arguments.roles.items()}
        symbols |= {name: parse(text, exact=True) for name, text in self.constants.items()}
        tree = self.function.with_symbols(symbols)[0]
        return tree if arguments.upstream == 1 else node("div", tree, trees["upstream"])


class RunGradient(NamedTuple):
    call: Callable[[Sequence[np.ndarray]], np.ndarray]
    names: Sequence[str]  # of what that takes, in order
    arguments: Arguments
    suffix: str
    settings: Mapping[str, str]
    sources: Sequence[str]
    description: str  # of how it is run

    def gradient(self, outputs: Gradient, arguments: Arguments) -> Gradient:
        """As slopes, given the function."""

        def slopes(x: np.ndarray) -> np.ndarray:
            arrays = {"input": x, "output": outputs(x), "upstream": np.full(x.shape, UPSTREAM)}
            return self.call([arrays[arguments.roles[name]] for name in self.names]) / arguments.upstream

        return slopes


def read_roles(argument: str | Sequence[str] | None) -> dict[str, str]:
    """From the option, such as `a=output,d=upstream`."""
    texts = [argument] if isinstance(argument, str) else list(argument or ())
    roles = {}
    for text in (part for listed in texts for part in str(listed).split(",")):
        name, _, role = (word.strip() for word in text.partition("="))
        if not name.isidentifier() or role not in ROLES:
            raise Error(
                f"{option('argument')} cannot be {excerpt(text)}.",
                "Write NAME=input, NAME=output or NAME=upstream.",
            )
        roles[name] = role
    return roles


def read_gradients(gradient: Subject, values: Sweep, stated: Mapping[str, str]) -> Iterator[ReadGradient]:
    """One for each combination of the values of its parameters."""
    refuse_library(gradient)
    argument = as_function(gradient)
    with _refusing_a_backward(gradient):
        unset = [] if isinstance(argument, Function) else _unset(argument, values)
        (functions,) = bind([[argument]], {}, {**values, **{name: ["1"] for name in unset}})
    for function in functions:
        if not isinstance(function, Function):
            raise Error(f"{function.label} takes a whole vector.", "Give the slope of one output.")
        if any(name.endswith(".backward") for name in function.origin.unseen_backward):
            raise _backward_is_run_by_autograd()
        variable = function.variable
        constants = {variable: values[variable][0]} if len(values.get(variable, ())) == 1 else {}
        names = [name for name in _used_names(function, unset) if name not in constants]
        suffix = function.label[function.label.rfind("[") :] if len(functions) > 1 else ""
        yield ReadGradient(function, Arguments.named(names, stated), suffix, constants)


def _unset(argument: Subject, values: Sweep) -> list[str]:
    try:
        defaults = parameters_of(argument, values)
    except Error:  # `bind` refuses it too, and says more
        return []
    return [name for name, default in defaults.items() if name == "y" or not default]


def _used_names(function: Function, unset: list[str]) -> list[str]:
    """An upstream gradient counts even if it is not used, since that is a mistake."""
    used = [function.variable] if X in nodes(function.reading.body) else []
    declared = [function.variable, *function.reading.parameters]
    upstream = [name for name in declared if Arguments.is_upstream(name) and name not in function.parameters]
    return list(dict.fromkeys([*used, *unset, *upstream]))


def run_gradients(
    gradient: Subject, values: Sweep, stated: Mapping[str, str], dtype: Format
) -> Iterator[RunGradient]:
    """As `read_gradients`, for code that is named or a live callable."""
    from actcli.running.gradients import of_columns
    from actcli.running.named import Found, find, place
    from actcli.running.python_functions import is_autograd_function, with_settings

    if isinstance(gradient, str):
        written = labelled(gradient)
        try:
            variants = find(written, values)
        except Error as error:
            raise error.within(place(written)) from error.__cause__
    else:
        variants = [Found(getattr(gradient, "__name__", "the gradient"), with_settings(gradient, {})[0])]
    for found in variants:
        names = found.function.unset()
        code = getattr(found.function, "code", None)
        if "ctx" in names or is_autograd_function(getattr(code, "__self__", code)):
            raise _backward_is_run_by_autograd()
        call, description = of_columns(found, dtype)
        suffix = found.label[found.label.rfind("[") :] if len(variants) > 1 else ""
        arguments = Arguments.named(names, stated)
        yield RunGradient(call, names, arguments, suffix, found.settings, found.sources, description)


@contextmanager
def _refusing_a_backward(gradient: Subject) -> Iterator[None]:
    """A method that cannot be read, since it uses what the forward saved."""
    try:
        yield
    except Error:
        name = gradient if isinstance(gradient, str) else getattr(gradient, "__qualname__", "")
        if re.search(r"\.backward$|\bdef backward\(ctx\b", name):
            raise _backward_is_run_by_autograd() from None
        raise


def _backward_is_run_by_autograd() -> Error:
    return Error(
        "a custom backward needs what its forward saves.",
        f"Name its class as the function, with {option('run', True)} and no {option('gradient')}.",
    )
