"""Which of a file's functions is meant."""

import re

from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.c.calls import Calls
from actcli.frontends.c.definitions import Definition
from actcli.frontends.c.names import parameter_types
from actcli.frontends.c.syntax import descendants, field
from actcli.frontends.c.values import DOUBLE, FLOAT, GENERIC

_METHODS = re.compile(r"operator\(\)|forward|apply|op|compute|call|eval(uate)?|activate|map|run|f", re.I)


def label(function: Definition) -> str:
    """A functor goes by its class's name."""
    *place, name = function.path
    return place[-1] if place and _METHODS.fullmatch(name) else name


def choose(calls: Calls, name: str | None, notes: list[str]) -> Definition:
    functions = _named(calls.definitions.functions, name)
    functions = [each for each in functions if _is_scalar(calls, each)] or [min(functions, key=_is_aside)]
    if len({each.path for each in functions}) > 1:
        functions = _outermost(calls, functions)
        notes.append(f"Of several functions, {'::'.join(functions[0].path)} was read.")
    if len(functions) > 1:
        types = (FLOAT, GENERIC, DOUBLE)
        functions = [
            each
            for type in types
            for each in functions
            if parameter_types(each, calls.definitions)[0] == type
        ] or functions
        line = calls.syntax.lines(functions[0].part).start
        notes.append(f"Of the overloads of {label(functions[0])}, that on line {line} was read.")
    return functions[0]


def _named(functions: list[Definition], name: str | None) -> list[Definition]:
    """The functions of that name, or else the members of that class."""
    if not name:
        return functions
    wanted = tuple(re.split(r"::|\.", name))
    own = [each for each in functions if each.path[-len(wanted) :] == wanted and not each.is_constructor]
    if found := own or [each for each in functions if each.path[-len(wanted) - 1 : -1] == wanted]:
        return found
    mend = suggestion(name, map(label, functions)) or "Name one that is outside any #if that is off."
    raise Error(f"it defines no function {excerpt(name)}.", mend)


def _is_aside(function: Definition) -> bool:
    """Of functions that cannot be read, one that is less worth a refusal's words."""
    return function.path == ("main",) or function.is_constructor or not function.parameters


def _is_scalar(calls: Calls, function: Definition) -> bool:
    returns = calls.text(function.part.child_by_field_name("type"))
    is_typed = returns or function.part.type == "lambda_expression"
    types = parameter_types(function, calls.definitions)
    return returns != "void" and bool(is_typed and types) and all(types)


def _outermost(calls: Calls, functions: list[Definition]) -> list[Definition]:
    """A class's main method, or the one function that no other calls."""
    chosen = [each for each in functions if label(each) != each.path[-1]]
    if not chosen or len({each.path[:-1] for each in functions}) > 1:
        parts = (part for each in functions for part in descendants(field(each.part, "body")))
        called = {calls.text(part) for part in parts if "identifier" in part.type}
        chosen = [each for each in functions if label(each) not in called]
    if len({each.path for each in chosen}) != 1:
        listed = ", ".join(
            dict.fromkeys("::".join(each.path[-2:]).removesuffix("::operator()") for each in functions)
        )
        raise Error(
            f"it holds several functions: {excerpt(listed, 200)}.", "Keep one, or name it as FILE:NAME."
        )
    return chosen
