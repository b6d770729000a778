"""Which of a file's functions is meant."""

import re
from collections.abc import Collection

from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.c.definitions import Definition, Definitions
from actcli.frontends.c.names import parameter_types
from actcli.frontends.c.syntax import Syntax, descendants, field
from actcli.frontends.c.values import DOUBLE, FLOAT, GENERIC

_METHODS = re.compile(r"operator\(\)|forward|apply|op|compute|call|eval(uate)?|activate|map|run|f", re.I)


def label(function: Definition) -> str:
    """A functor goes by its class's name."""
    *place, name = function.path
    return place[-1] if place and _METHODS.fullmatch(name) else name


def choose(
    definitions: Definitions, name: str | None, header_lines: Collection[int], notes: list[str]
) -> Definition:
    """Without a name, it is one of the file's own. A choice that was not forced is added to the `notes`."""
    syntax, functions = definitions.syntax, definitions.functions
    own = [function for function in functions if syntax.lines(function.part).start not in header_lines]
    functions = _named(functions, name) if name else own or functions
    scalar = [function for function in functions if _is_scalar(function, definitions)]
    functions = scalar or [min(functions, key=_is_aside)]
    if _count_names(functions) > 1:
        functions = _outermost(functions, syntax)
        notes.append(f"Of several functions, {'::'.join(functions[0].path)} was read.")
    if len(functions) == 1:
        return functions[0]
    function = min(functions, key=lambda overload: _preference(parameter_types(overload, definitions)[0]))
    line = syntax.lines(function.part).start
    notes.append(f"Of the overloads of {label(function)}, that on line {line} was read.")
    return function


def _count_names(functions: list[Definition]) -> int:
    return len({function.path for function in functions})


def _preference(type: str | None) -> int:
    return (FLOAT, GENERIC, DOUBLE, type).index(type)


def _named(functions: list[Definition], name: str) -> list[Definition]:
    """The functions of that name, or else the members of that class."""
    wanted = tuple(re.split(r"::|\.", name))
    own = [f for f in functions if f.path[-len(wanted) :] == wanted and not f.is_constructor]
    members = [f for f in functions if f.path[-len(wanted) - 1 : -1] == wanted]
    if own or members:
        return own or members
    mend = suggestion(name, map(label, functions)) or "Name one that is outside any #if that is off."
    raise Error(f"it defines no function {excerpt(name)}.", mend)


def _is_aside(function: Definition) -> bool:
    """Of functions that cannot be read, one that is less worth a refusal's words."""
    return function.path == ("main",) or function.is_constructor or not function.parameters


def _is_scalar(function: Definition, definitions: Definitions) -> bool:
    returns = definitions.syntax.text(function.part.child_by_field_name("type"))
    is_typed = returns or function.part.type == "lambda_expression"
    types = parameter_types(function, definitions)
    return returns != "void" and bool(is_typed and types) and all(types)


def _outermost(functions: list[Definition], syntax: Syntax) -> list[Definition]:
    """A class's main method, or the one function that no other calls."""
    chosen = [function for function in functions if label(function) != function.path[-1]]
    if not chosen or len({function.path[:-1] for function in functions}) > 1:
        chosen = _uncalled(functions, syntax)
    if _count_names(chosen) != 1:
        names = ("::".join(function.path[-2:]).removesuffix("::operator()") for function in functions)
        listed = excerpt(", ".join(dict.fromkeys(names)), 200)
        raise Error(f"it holds several functions: {listed}.", "Keep one, or name it as FILE:NAME.")
    return chosen


def _uncalled(functions: list[Definition], syntax: Syntax) -> list[Definition]:
    parts = (part for function in functions for part in descendants(field(function.part, "body")))
    called = {syntax.text(part) for part in parts if "identifier" in part.type}
    return [function for function in functions if label(function) not in called]
