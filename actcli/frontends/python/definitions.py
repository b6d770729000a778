"""Which of a text's functions and classes is the one that is meant."""

import ast
from collections.abc import Collection, Mapping

from actcli.errors import Error
from actcli.frontends.python.objects import DERIVATIVE, FORWARDS, Objects
from actcli.frontends.python.values import Class, Closure, Value


def definitions(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    """The functions, named lambdas and classes at the top of these statements."""
    found: dict[str, ast.stmt] = {}
    for statement in body:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                found[name] = statement
    return found


def with_methods_in_a_class(body: list[ast.stmt]) -> list[ast.stmt]:
    """Methods that were pasted without their class get one."""
    methods: list[ast.stmt] = [statement for statement in body if _is_method(statement)]
    if len(methods) < 2:
        return body
    holder = ast.parse("class forward: pass").body[0]
    assert isinstance(holder, ast.ClassDef)
    holder.body = methods
    return [*(statement for statement in body if statement not in methods), holder]


def _is_method(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef(args=ast.arguments(args=[ast.arg(arg="self" | "ctx"), *_])):
            return True
    return False


def is_script(body: list[ast.stmt]) -> bool:
    """Whether the statements are the function, and not one of their definitions."""
    names = definitions(body)
    return not names or _ends_in_a_use(body, names)


def _ends_in_a_use(body: list[ast.stmt], names: Collection[str]) -> bool:
    """Whether the definitions are followed by a formula in x, or by a layer with its arguments."""
    match body[-1]:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in names and name[0].isupper():
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return False
        case ast.Expr() | ast.Return():
            loose = [part for part in body[:-1] if not isinstance(part, ast.FunctionDef | ast.ClassDef)]
            return _mentions_x(body[-1:], ast.Load) and not _mentions_x(loose, ast.Store)
    return False


def _mentions_x(body: list[ast.stmt], use: type) -> bool:
    parts = ast.walk(ast.Module(body, []))
    return any(isinstance(part, ast.Name) and part.id == "x" and isinstance(part.ctx, use) for part in parts)


def is_factory(code: ast.FunctionDef | ast.Lambda) -> bool:
    """Whether it takes the parameters and returns the function."""
    body: list[ast.stmt] = code.body if isinstance(code.body, list) else [ast.Return(code.body)]
    result = body[-1].value if isinstance(body[-1], ast.Return) else None
    if isinstance(result, ast.Tuple) and result.elts:
        result = result.elts[0]
    return isinstance(result, ast.Lambda) or (isinstance(result, ast.Name) and result.id in definitions(body))


def candidates(values: Mapping[str, Value], objects: Objects) -> list[str]:
    """The names of the definitions that could be an activation."""
    return [name for name, value in values.items() if _is_candidate(value, objects)]


def _is_candidate(value: Value, objects: Objects) -> bool:
    if isinstance(value, Closure):
        return bool(value.positional or value.code.args.vararg) or is_factory(value.code)
    if not isinstance(value, Class):
        return True
    has_forward = any(objects.find(value, name) for name in FORWARDS) or bool(objects.likely_forward(value))
    # Keras code often has a subclass of Activation that only names the function beside it.
    return has_forward or any(not base.endswith("Activation") for base in value.imported_bases())


def outermost(names: list[str], defined: Mapping[str, ast.stmt]) -> str:
    """The one among these that is neither there for the sake of another, nor named as a derivative."""
    names = [name for name in names if not DERIVATIVE.search(name)] or names
    used = set().union(*(_names_in(defined[name]) - {name} for name in names))
    first, *others = [name for name in names if name not in used] or names or list(defined)
    if others:
        raise Error(
            f"it defines several functions: {', '.join(list(defined)[:20])}.",
            f"Keep one, or name one of a file as FILE:{first}.",
        )
    return first


def _names_in(statement: ast.stmt) -> set[str]:
    return {part.id for part in ast.walk(statement) if isinstance(part, ast.Name)}
