"""Python that an argument names: import or evaluate it, and make a function of x from it."""

import ast
import inspect
import sys
import textwrap
import traceback
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import partial, update_wrapper
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, TypeGuard

from actcli.errors import Error, excerpt, suggestion
from actcli.wording import option

# The names that pasted text may use without importing them.
_ALIASES = {
    "F": "torch.nn.functional",
    "nn": "torch.nn",
    "np": "numpy",
    "jnp": "jax.numpy",
    "tf": "tensorflow",
    **{name: name for name in ("torch", "numpy", "math", "scipy", "jax", "keras")},
}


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
    return _member(module, name)


def from_text(text: str, name: str | None, parameters: Collection[str]) -> Any:
    """The definition of that name. Without one, the text is a callable, or the body of a function of x."""
    module = ModuleType("_actcli_text")
    with users_code("it"):
        tree = ast.parse(textwrap.dedent(text), "the text")
        names = {part.id for part in ast.walk(tree) if isinstance(part, ast.Name)}
        vars(module).update({alias: import_module(_ALIASES[alias]) for alias in names & _ALIASES.keys()})
        if name is None:
            assigned = {part.id for part in ast.walk(tree) if _is_assigned(part)} - {"x"}
            arguments = [argument for argument in ("x", "y", *parameters) if argument in names - assigned]
            tree, name = _as_definition(tree, arguments), "pasted"
        exec(compile(ast.fix_missing_locations(tree), "the text", "exec"), vars(module))
    return _member(module, name)


def _is_assigned(part: ast.AST) -> TypeGuard[ast.Name]:
    return isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)


def _as_definition(tree: ast.Module, arguments: list[str]) -> ast.Module:
    """Code that defines `pasted` as the callable that the text ends in, or as a function of the arguments."""
    *first, last = tree.body
    value = last.value if isinstance(last, ast.Expr | ast.Assign) else None
    if value and (isinstance(value, ast.Lambda) or not arguments):
        return ast.Module([*first, ast.Assign([ast.Name("pasted", ast.Store())], value)], [])
    definition: Any = ast.parse(f"def pasted({', '.join(arguments)}): pass")
    definition.body[0].body = [*first, ast.Return(value) if value else last]
    return definition


def _member(module: ModuleType, name: str) -> Any:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            hint = suggestion(part, dir(found)) or "Name a function or class that it defines."
            raise Error(f"it defines no {excerpt(name)}.", hint)
        found = getattr(found, part)
    if not callable(found):
        raise Error(f"{excerpt(name)} is no function or class.", "Name one that can be called.")
    return found


def parameters(definition: Any) -> dict[str, inspect.Parameter]:
    """What can be set by name: a class's constructor arguments, or a function's arguments but the first."""
    try:
        arguments = list(inspect.signature(definition).parameters.values())
    except (TypeError, ValueError):  # a built-in function has no signature
        return {}
    named = arguments if inspect.isclass(definition) else arguments[1:]
    kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    return {argument.name: argument for argument in named if argument.kind in kinds}


def with_settings(definition: Any, settings: Mapping[str, float]) -> Callable[..., Any]:
    """The function of x alone. A class is built with the settings, and is not in training."""
    for name, argument in parameters(definition).items():
        if argument.default is argument.empty and name not in (*settings, "x", "y"):
            raise Error(f"{excerpt(name)} has no value.", f"Add {option('set', name, 1)}.")
    if not inspect.isclass(definition):
        return (
            update_wrapper(partial(definition, **settings), definition, updated=())
            if settings
            else definition
        )
    if hasattr(definition, "backward") and hasattr(definition, "apply"):  # an autograd.Function
        return definition.apply
    with users_code("building it"):
        instance: Any = definition(**settings)
    return instance.eval() if hasattr(instance, "training") and hasattr(instance, "eval") else instance
