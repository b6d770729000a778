"""Reading Python from a text or a file."""

import ast
import re
from collections.abc import Collection
from functools import partial

from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import definitions
from actcli.frontends.python.environment import Findings, PastLimit
from actcli.frontends.python.reader import USUAL_VARIABLES, Reader
from actcli.frontends.python.values import Class, Scope, Value


def read(source: Source, name: str | None = None, given: Collection[str] = ()) -> Reading:
    """The function that a text defines, or that its statements compute.

    Args:
        name: picks a definition, or a method as "Class.method".
        given: the names of the parameters that will be given a value.

    >>> read(Source("def f(v, slope=0.1): return np.maximum(v, slope*v)")).variable
    'v'
    """
    follow = partial(_result, source, name)
    reader = Reader(source, given)
    try:
        reading = reader.read(follow)
    except Error:
        if not _other_variable(reader):
            raise
    if not (variable := _other_variable(reader)):
        return reading
    reading = Reader(source, given, variable).read(follow)
    if variable in USUAL_VARIABLES:
        return reading
    return reading._replace(notes=(f"{excerpt(variable)} is taken as the variable.", *reading.notes))


def definition_name(source: Source) -> str | None:
    """The definition that `read` would pick, even if its body cannot be read. None for loose statements."""
    body = definitions.with_methods_in_a_class(source.body)
    if definitions.is_script(body):
        return None
    reader = Reader(source, ())
    try:
        return _chosen(reader, body, _module(reader, source, body))
    except PastLimit as limit:
        raise limit.args[0] from None


def _other_variable(reader: Reader) -> str | None:
    """In statements without x, it is the one name that has no value, or the only usual one among those."""
    if reader.env.has_read_x or not reader.evaluator.variable:
        return None
    unset = reader.env.parameters.unset()
    names = [name for name in unset if name in USUAL_VARIABLES] or ([] if reader.objects.subject else unset)
    return names[0] if len(names) == 1 else None


def _result(source: Source, name: str | None, reader: Reader) -> Value:
    body = definitions.with_methods_in_a_class(source.body)
    if not name and definitions.is_script(body):
        return reader.apply(reader.interpreter.run(_returning_last(body, source), _new_scope(reader, source)))
    scope = _module(reader, source, body)
    reader.name = name = name or _chosen(reader, body, scope)
    first, _, method = name.partition(".")
    if (scope, first) not in reader.env.variables:
        known = list(definitions.definitions(body))
        cause = f"it defines no {excerpt(first)}. {suggestion(first, known)}"
        raise Error(cause.strip(), f"It has: {', '.join(known[:20]) or 'nothing'}.")
    found = reader.env.variables[scope, first]
    return reader.apply_class(found, method) if method and isinstance(found, Class) else reader.apply(found)


def _new_scope(reader: Reader, source: Source) -> Scope:
    scope = Scope(source)
    reader.env.variables[scope, "__name__"] = "pasted"
    return scope


def _module(reader: Reader, source: Source, body: list[ast.stmt]) -> Scope:
    """The scope that holds the text's definitions. What its other statements do says nothing of them."""
    scope = _new_scope(reader, source)
    reader.evaluator.variable = None
    reader.interpreter.run_module(body, scope)
    reader.env.findings = Findings()
    return scope


def _chosen(reader: Reader, body: list[ast.stmt], scope: Scope) -> str:
    defined = definitions.definitions(body)
    values = {name: reader.env.variables.get((scope, name)) for name in defined}
    candidates = definitions.candidates(values, reader.objects)
    name = definitions.outermost(candidates, defined)
    if len(candidates) > 1:
        reader.env.findings.notes.append(f"of its {len(candidates)} definitions, {name} is taken.")
    return name


def _returning_last(body: list[ast.stmt], source: Source) -> list[ast.stmt]:
    """Loose statements give what they return, or else the value of the last one."""
    for statement in [] if source.is_code else body[:-1]:
        written = source.piece(statement)
        if isinstance(statement, ast.Expr) and not re.search(r"_\(|inplace|out=", written):
            raise Error(f"{excerpt(written)} is not used.", "Assign it, or take it out.")
    match body[-1:]:
        case [ast.Expr(value=value)]:
            return [*body[:-1], ast.copy_location(ast.Return(value), value)]
        case [ast.Assign(targets=[value]) | ast.AugAssign(target=value)]:
            return [*body, ast.copy_location(ast.Return(value), value)]
    return body
