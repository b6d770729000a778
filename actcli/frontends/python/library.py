"""Calls of what the code does not define. A function is known by its full name, or it is refused."""

import ast
import builtins
import re
from collections.abc import Callable
from functools import partial

from actcli.errors import Error, excerpt, suggestion
from actcli.frontends import frameworks
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.names import FUNCTIONS, canonical
from actcli.frontends.python import arrays, language, rounding
from actcli.frontends.python.dtypes import INT
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.rows import Rows
from actcli.frontends.python.special import SPECIAL, Call
from actcli.frontends.python.values import Invoke, Keywords, Scope, Tensor, Value

# What these stand for where their import was not pasted.
_BARE_NAMES = {
    "Parameter": "torch.nn.Parameter",
    "Variable": "torch.autograd.Variable",
    "Tensor": "torch.Tensor",
    "tensor": "torch.tensor",
    "Constant": "keras.initializers.Constant",
    "partial": "functools.partial",
}
# The methods that say nothing of the framework, since numpy's or Triton's arrays have them too.
_COMMON_METHODS = """astype clip copy fill flatten item max min ravel repeat reshape round squeeze sum to
transpose view"""


class Library:
    """Finds a function in the table of special calls, in the frameworks' rows, or in the formula language."""

    def __init__(
        self, env: Environment, evaluate: Callable[[ast.expr, Scope], Value], invoke: Invoke
    ) -> None:
        self._env, self._invoke = env, invoke
        self.rows = Rows(env, evaluate)
        self.starred: list[str] = []  # the modules of `import *`

    def call(self, written: str, args: list[Value], keywords: Keywords) -> Value:
        """Call the function that was imported under this name, or the built-in."""
        name = frameworks.full_name(written if "." in written else self._imported_name(written))
        if "." in name:
            if not frameworks.is_known(name):
                raise Error(
                    f"{excerpt(name)} comes from a module that is not read.", "Paste its definition too."
                )
            self.note_use(name)
        self._check_arguments(name, args)
        return self._by_full_name(name, args, keywords)

    def method(self, owner: Tensor, name: str, args: list[Value], keywords: Keywords) -> Value:
        """Methods are PyTorch's, unless the text names only JAX."""
        home = self._env.home
        if name not in _COMMON_METHODS.split():
            self.note_use(home or "torch")
        self._env.has_used_numpy |= name == "astype" and not home
        name = "fill_" if name == "fill" else name  # numpy's works in place
        module = "jax.numpy" if home == "jax" else "torch.Tensor"
        return self._by_full_name(frameworks.full_name(f"{module}.{name}"), [owner, *args], keywords)

    def note_use(self, name: str) -> None:
        """The code uses the library that this name belongs to."""
        library = frameworks.root(name)
        if frameworks.is_known(name) and library not in self._env.findings.libraries:
            self._env.findings.libraries.append(library)
        self._env.has_used_numpy |= library in ("numpy", "scipy")

    def _imported_name(self, bare: str) -> str:
        """A bare name may have come from `import *`, or from an import that was not pasted."""
        self._env.spend(len(self.starred))
        for module in reversed(self.starred):
            if frameworks.full_name(f"{module}.{bare}") in frameworks.rows():
                return f"{module}.{bare}"
        if bare == "abs" and self._env.home == "jax":
            return "jax.numpy.abs"
        return _BARE_NAMES.get(bare, bare)

    def _check_arguments(self, name: str, args: list[Value]) -> None:
        if name.startswith("math."):
            self._env.findings.takes_numbers |= any(map(self._env.varies, args))
        if name == "numpy.reciprocal" and args and self._env.term(args[0]).dtype == INT:
            raise Error("numpy's reciprocal of an integer is an integer.", "Write 1/n.")

    def _by_full_name(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        if handler := SPECIAL.get(name):
            result = handler(Call(self._env, self._invoke, name, args, keywords))
            if result is not None:
                return result
        if name in frameworks.rows():
            return self.rows.call(name, args, keywords)
        if "." not in name:
            return self._of_language(name, args, keywords)
        if _is_in_place_form(name) and args:
            return arrays.in_place(self._env, args[0], self._by_full_name(name[:-1], args, keywords))
        raise _unknown(name)

    def _of_language(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        env = self._env
        if not canonical(name):
            raise self._unknown_bare_name(name)
        if (module := self._unread_star()) and not hasattr(builtins, name):
            raise Error(f"{name} may come from {excerpt(module)}, which is not read.", "Import it by name.")
        row = catalogue.lookup(name)
        if row and not env.is_formula and row.formula != f"{name}(x)":
            env.findings.notes.append(f"{name} is not defined here, and is taken as the catalogue's.")
        operand = args[0] if args else None
        return language.overwriting(env, partial(self._bare_call, name, args), operand, keywords)

    def _unknown_bare_name(self, name: str) -> Error:
        hint = suggestion(name, FUNCTIONS) if len(name) > 3 else ""
        cause = f"{excerpt(name)} is not a known function. {hint}".strip()
        if self._env.is_formula and (len(name) < 3 or name in self._env.parameters.given):
            return Error(cause, f"For a product, write {name}*(...).")
        return Error(cause, "Paste its definition too, or write it out.")

    def _bare_call(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        """In code, the name is a library's whose import was not pasted."""
        result = self._env.term(language.call(self._env, name, args, keywords))
        is_exact = self._env.is_formula or not result.varies or rounding.is_exact_call(result.node)
        return Tensor(result if is_exact else result.computed_by(name))

    def _unread_star(self) -> str | None:
        """A module of `import *` that the frameworks' table says nothing of."""
        tabled = (frameworks.full_name(f"{module}.name").removesuffix(".name") for module in self.starred)
        return next(
            (module for module in tabled if module not in frameworks.FUNCTIONS | frameworks.LAYERS), None
        )


def _is_in_place_form(name: str) -> bool:
    """Whether it is PyTorch's relu_ for a relu that is known, and so on."""
    return bool(re.fullmatch(r"torch\..*[a-z\d]_", name)) and (
        name[:-1] in SPECIAL or name[:-1] in frameworks.rows()
    )


def _unknown(name: str) -> Error:
    if name == "torch.nn.gelu":
        return Error("nn.gelu is the tanh form in Flax, and exact in MLX.", "Paste the import of nn too.")
    own = canonical(name.rpartition(".")[2])
    mend = (
        f"If you mean actcli's {own}, write that without a prefix." if own else "If it is one, write it out."
    )
    return Error(f"{excerpt(name)} is not a known elementwise function.", mend)
