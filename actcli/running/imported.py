"""Python that an argument names: import or evaluate it."""

import ast
import builtins
import inspect
import re
import sys
import textwrap
import traceback
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from actcli.errors import Error, excerpt, suggestion

# The names that pasted text may use without importing them.
_ALIASES = {
    "F": "torch.nn.functional",
    "nn": "torch.nn",
    "np": "numpy",
    "jnp": "jax.numpy",
    "tf": "tensorflow",
    **{name: name for name in ("torch", "numpy", "math", "scipy", "jax", "keras")},
}


class Method(NamedTuple):
    """One that needs an instance of its class."""

    owner: type
    name: str


@contextmanager
def users_code(doing: str) -> Iterator[None]:
    """Whatever the code raises becomes an Error, and what it prints stays out of the results."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        raise Error(f"{doing} {raised(error)}.", "Check that it runs in Python by itself.") from error


def raised(error: BaseException) -> str:
    """Such as `raised ValueError: too large (layers.py, line 7)`, with the last line outside any library."""
    places = traceback.extract_tb(error.__traceback__)
    package = str(Path(__file__).parent.parent)
    own = [at for at in places if not at.filename.startswith((package, sys.prefix, sys.base_prefix))]
    place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
    message = str(error).strip().partition("\n")[0][:200].rstrip(".")
    return f"raised {type(error).__name__}{': ' if message else ''}{message}{place}"


def from_file(path: str, name: str) -> Any:
    """What `name` is in the file, which is executed as a module of its folder or its package."""
    file = Path(path).absolute()
    if not file.is_file():
        raise Error("no such file.", "Check the path.")
    root = file.parent
    packages: list[str] = []
    while (root / "__init__.py").exists():
        root, packages = root.parent, [root.name, *packages]
    module = ModuleType(".".join([*packages, f"_actcli_{file.stem}"]))  # a name that replaces no real module
    module.__file__, module.__package__ = str(file), ".".join(packages)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(root))
    try:
        with users_code("importing it"):
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    finally:
        sys.path.remove(str(root))
    if str(root) not in sys.path:
        sys.path.append(str(root))  # last, for what its functions import when they are called
    return _member(module, name)


def from_text(text: str, name: str | None, parameters: Collection[str]) -> Any:
    """The definition of that name. Without one, the text is a callable, or the body of a function."""
    module = ModuleType("_actcli_text")
    if name is None:
        text = re.sub(r"\bself\.", "", text)  # in a line of a layer's forward, these are its parameters
    with users_code("it"):
        tree = ast.parse(textwrap.dedent(text), "the text")
        names = {part.id for part in ast.walk(tree) if isinstance(part, ast.Name)}
        vars(module).update({alias: import_module(_ALIASES[alias]) for alias in names & _ALIASES.keys()})
        if name is None:
            tree, name = _as_definition(tree, parameters), "pasted"
        exec(compile(ast.fix_missing_locations(tree), "the text", "exec"), vars(module))
    return _member(module, name)


def _free_names(tree: ast.Module) -> list[str]:
    """Those that the text uses as values, and does not define. It may assign to x, as a forward does."""
    parts = list(ast.walk(tree))
    called = {part.func for part in parts if isinstance(part, ast.Call)}
    known = {*_ALIASES, *dir(builtins)} - {"input"} | {_defined_name(part) for part in parts}
    names = [part.id for part in parts if isinstance(part, ast.Name) and part not in called]
    return [name for name in dict.fromkeys(names) if name not in known]


def _defined_name(part: ast.AST) -> str | None:
    match part:
        case ast.Name(id=name, ctx=ast.Store()) if name != "x":
            return name
        case ast.arg(arg=name):
            return name
        case ast.alias(name=name, asname=alias):
            return (alias or name).partition(".")[0]
    return None


def _as_definition(tree: ast.Module, parameters: Collection[str]) -> ast.Module:
    """Code that defines `pasted` as the callable that the text ends in, or a function of its free names."""
    arguments = _free_names(tree)
    *first, last = tree.body
    value = last.value if isinstance(last, ast.Expr | ast.Assign) else None
    if value and not arguments:
        return ast.Module([*first, ast.Assign([ast.Name("pasted", ast.Store())], value)], [])
    if value and set(arguments) <= set(parameters):  # such as nn.ELU(alpha)
        arguments, value = ["x", *arguments], ast.Call(value, [ast.Name("x", ast.Load())], [])
    definition: Any = ast.parse(f"def pasted({', '.join(arguments)}): pass")
    definition.body[0].body = [*first, ast.Return(value) if value else last]
    return definition


def _member(module: ModuleType, name: str) -> Any:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            hint = suggestion(part, dir(found)) or "Name a function or class that it defines."
            raise Error(f"it defines no {excerpt(name)}.", hint)
        owner, found = found, getattr(found, part)
    if not callable(found):
        raise Error(f"{excerpt(name)} is no function or class.", "Name one that can be called.")
    needs_instance = inspect.isfunction(found) and found.__code__.co_varnames[:1] == ("self",)
    return Method(owner, part) if needs_instance and inspect.isclass(owner) else found
