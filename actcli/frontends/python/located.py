"""The syntax tree of a function that is already loaded."""

import ast
import dis
import linecache
import re
from types import CodeType, FunctionType
from typing import cast

from actcli.errors import Error
from actcli.frontends.formula.syntax import Source

Definition = ast.FunctionDef | ast.Lambda
# The instructions that are the same wherever a function is compiled.
_TELLING = re.compile(r"LOAD_(?!CLOSURE|SUPER|SPECIAL)|BINARY_OP|COMPARE_OP|UNARY_|STORE_(FAST|DEREF)")


def locate(function: FunctionType, sources: dict[str, Source]) -> tuple[Definition, Source]:
    """Its definition, and the file that holds it. `sources` keeps the files that were parsed already."""
    code = function.__code__
    if code.co_filename not in sources:
        lines = linecache.getlines(code.co_filename, function.__globals__)
        if not lines:
            raise Error(
                f"the source of {code.co_name} cannot be found.", "Give it as text, or save it in a file."
            )
        # A notebook's magics are not Python.
        text = "".join(re.sub(r"^[%!].*", "", line) for line in lines)
        sources[code.co_filename] = Source(text, is_code=True)
    source = sources[code.co_filename]
    for part in ast.walk(ast.Module(source.body, [])):
        if (
            isinstance(part, Definition)
            and _first_line(part) == code.co_firstlineno
            and _is_source(part, code)
        ):
            return part, source
    raise Error(f"the source of {code.co_name} has changed since it was loaded.", "Import it again.")


def _first_line(part: Definition) -> int:
    return min(line.lineno for line in (part, *getattr(part, "decorator_list", ())))


def _is_source(part: Definition, code: CodeType) -> bool:
    """The file may have been edited, and a line may hold several lambdas. Compiling runs nothing."""
    if getattr(part, "name", "<lambda>") != code.co_name:
        return False
    if any(name.startswith("@py") for name in code.co_varnames):
        return True  # pytest rewrote its asserts
    statement: ast.stmt = part if isinstance(part, ast.stmt) else ast.copy_location(ast.Expr(part), part)
    uses_super = "__class__" in code.co_freevars  # which is compiled otherwise outside a class
    if uses_super:
        holder = cast(ast.ClassDef, ast.parse("class _: pass").body[0])
        holder.body, statement = [statement], holder
    try:
        found = _inner(compile(ast.Module([statement], []), code.co_filename, "exec", dont_inherit=True))
    except SyntaxError:
        return False
    return any(
        _fingerprint(inner) == _fingerprint(code) for inner in (_inner(found[0]) if uses_super else found)
    )


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _fingerprint(code: CodeType) -> list[object]:
    """Its names, numbers and operators in order, whatever scope it was compiled in."""
    found: list[object] = []
    for step in dis.get_instructions(code):
        if _TELLING.match(step.opname) and not (step.opname == "LOAD_CONST" and isinstance(step.argval, str)):
            if isinstance(step.argval, CodeType):
                found += _fingerprint(step.argval)
            else:
                found += step.argval if isinstance(step.argval, tuple) else [step.argval or step.opname[:5]]
    # Free variables are also loaded to make an inner function, and super() is compiled in several ways.
    return [part for part in found if not isinstance(part, str) or part not in ("super", "__class__")]
