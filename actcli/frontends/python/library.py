"""Calls of what the code does not define: the frameworks, Python's built-ins and the formula language."""

import ast
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import cast

from actcli.errors import Error, excerpt, suggestion
from actcli.frontends import frameworks
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.form import LeftOut, in_order
from actcli.frontends.formula.names import FUNCTIONS, PREFIXES, canonical
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import halves, reductions
from actcli.frontends.python.arrays import Arrays, Keywords, literal
from actcli.frontends.python.dtypes import BOOL, INPUT, INT, REAL, common
from actcli.frontends.python.values import (
    Closure,
    Dotted,
    Items,
    Native,
    Reduced,
    Scope,
    Tensor,
    Term,
    Unknown,
    Value,
)

_ROOTS = {name.partition(".")[0] for name in PREFIXES.values()} | {"copy"}
_BARE = {
    **{name: f"torch.{name}" for name in ("Parameter", "Variable", "Constant", "Tensor", "tensor")},
    "partial": "functools.partial",
}
_WRAPPERS = ("jit", "njit", "script", "compile", "vectorize", "function", "vmap", "custom_jvp", "custom_vjp")


def full_name(name: str) -> str:
    for path, usual in frameworks.SAME_AS:
        if found := re.match(path, name):
            name = usual + name[found.end() :]
    return name


def is_known(name: str) -> bool:
    return full_name(name).partition(".")[0] in _ROOTS


@lru_cache(maxsize=512)
def _row_source(signature: str, formula: str) -> Source:
    return Source(f"lambda {signature}: {formula}")


class Library(Arrays, ABC):
    def __init__(self, given: Collection[str], source: Source) -> None:
        super().__init__(given)
        self.is_formula = not source.is_code
        self.home = source.framework  # whose methods and abs these are
        self.x = Tensor(self.constant("x")._replace(varies=True, is_array=True, dtype=INPUT))
        self.has_read_x = False
        self.takes_numbers = False  # x goes where an array cannot, such as into math.exp or an `if`
        self.inverts = False  # ~ is applied to a condition on x
        self.axes: set[int] = set()  # of a vector function, where not given as -1
        self.starred: list[str] = []  # the modules of `import *`
        self.slip: Error | None = None  # what was probably meant, if x is never read

    @abstractmethod
    def read(self, part: ast.expr, scope: Scope) -> Value: ...

    @abstractmethod
    def call(self, callee: Value, args: list[Value], keywords: Keywords) -> Value: ...

    @abstractmethod
    def arguments(self, closure: Closure, args: list[Value], keywords: Keywords) -> Keywords: ...

    def variable(self) -> Tensor:
        self.has_read_x = True
        return self.x

    def _qualified(self, name: str) -> str:
        """A bare name may have come from `import *`, or from an import that was not pasted."""
        self.spend(len(self.starred))
        found = (f"{module}.{name}" for module in reversed(self.starred))
        return next((each for each in found if full_name(each) in frameworks.rows()), _BARE.get(name, name))

    def imported(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        name = full_name(self._qualified(name))
        module, _, last = name.rpartition(".")
        if module and not is_known(name):
            raise Error(f"{excerpt(name)} comes from a module that is not read.", "Paste its definition too.")
        if module == "math":
            self.takes_numbers |= any(isinstance(each, Tensor) and self.term(each).varies for each in args)
        if name == "numpy.reciprocal" and args and self.term(args[0]).dtype == INT:
            raise Error("numpy's reciprocal of an integer is an integer.", "Write 1/n.")
        if name == "abs" and self.home == "jax":
            name = "jax.numpy.abs"
        if last in ("max", "min") and len(args) == 1 and not keywords and isinstance(args[0], Items):
            terms = list(map(self.term, args[0].values))
            if len(terms) > 1 and not (module and all(term.is_array for term in terms)):
                return Tensor(self.function(last, *terms))
        if reduced := self._reduced(name, args, keywords):
            return reduced
        if last == ("chunk" if module == "torch" else "split") and module:
            return self._halves(name, args, keywords)
        if module.endswith("numpy") and last in ("select", "piecewise"):
            return self._piecewise(last, args, keywords)
        self.notes += [note for names, note in frameworks.NOTES.items() if name in names.split()]
        if row := frameworks.rows().get(name):
            keywords = {key: value for key, value in keywords.items() if key not in ("name", "trainable")}
            return (self._layer if row.is_layer else self._by_row)(name, row, args, keywords)
        if not module:
            return self._builtin(name, args, keywords)
        if module.startswith("torch") and re.search(r"[a-z]_$", last) and last != "requires_grad_" and args:
            result = self.housekeeping(last, args, keywords)
            result = result or (args[-1] if last == "copy_" else self.imported(name[:-1], args, keywords))
            held = result.initial if isinstance(result, Tensor) else None
            return self.in_place(args[0], held if isinstance(held, Unknown) else result)
        if last.islower() and canonical(last) in frameworks.PLAIN.split():
            keywords = {key: value for key, value in keywords.items() if key != "name"}
            operand = "input" if "input" in keywords else "features" if "features" in keywords else "x"
            row = frameworks.Row(f"{operand}, *, out=None", f"{canonical(last)}({operand})", is_layer=False)
            return self._by_row(name, row, args, keywords)
        if found := self.housekeeping(last, args, keywords) or self._of_callables(name, args, keywords):
            return found
        if name == "torch.nn.gelu":
            raise Error("nn.gelu is the tanh form in Flax, and exact in MLX.", "Paste the import of nn too.")
        bare = f"write {canonical(last)} without a prefix" if canonical(last) else "write it out"
        raise Error(f"{excerpt(name)} is not a known elementwise function.", f"If it is one, {bare}.")

    def _reduced(self, name: str, args: list[Value], keywords: Keywords) -> Reduced | None:
        """torch.max(x, 0) is along axis 0, but torch.max(x, y) is elementwise."""
        module, _, last = name.rpartition(".")
        if name in ("numpy.where", "torch.where") and len(args) == 1 and not keywords:
            refusal = Error(f"{name} gives indices here.", "Write where(condition, a, b).")
            return Reduced("indices", self.truth(self.term(args[0])), None, refusal)
        if last not in reductions.KINDS or not args or (module in ("", "jax.lax") and len(args) > 1):
            return None
        other = (
            self.term(args[1]) if module == "torch" and isinstance(args[-1], Tensor) and args[1:] else None
        )
        if "other" in keywords or (other and self._may_be_array(other)):
            return None
        axis = args[1] if args[1:] else keywords.get("axis", keywords.get("dim"))
        return Reduced(reductions.KINDS[last], self.term(args[0]), axis, reductions.refusal(name))

    def _may_be_array(self, term: Term) -> bool:
        names = (part.id for part in in_order([term.expr]) if isinstance(part, ast.Name))
        return term.is_array or term.varies or any(self.parameters[name] is None for name in names)

    def _halves(self, name: str, args: list[Value], keywords: Keywords) -> Items:
        named = dict(keywords)
        axis = named.pop("axis", named.pop("dim", args[2] if args[2:] else Tensor(self.constant(0))))
        whole, *counts = map(self.term, [*args[:2], *named.values()] or [None])
        if [literal(each) for each in counts] != [2]:
            raise Error(f"{name} makes parts that are not two halves.", "Write it for one element.")
        self.check_axis(name, axis)
        layout, shared = object(), [each for each in args[:1] if isinstance(each, Tensor)]
        return Items(
            tuple(
                self.view(self.function(half, whole)._replace(layout=layout), *shared)
                for half in halves.NAMES
            )
        )

    def _piecewise(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        """Where several conditions hold, numpy's select takes the first, and its piecewise the last."""
        match name, args:
            case "select", [Items(tests), Items(choices), *rest] if len(tests) == len(choices):
                pairs, default = list(zip(tests, choices))[::-1], [*rest, *keywords.values()]
            case "piecewise", [x, Items(tests), Items(pieces)] if len(pieces) - len(tests) in (0, 1):
                values = [each if isinstance(each, Tensor) else self.call(each, [x], {}) for each in pieces]
                pairs, default = list(zip(tests, values)), values[len(tests) :]
            case _:
                raise Error(f"{name} was given the wrong arguments.", "Give it two lists.")
        result = self.term(default[0]) if default else self.constant(0)
        for test, value in pairs:
            result = self.choice(self.term(test), self.term(value), result)
        return Tensor(result)

    def _of_callables(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        module, _, last = name.rpartition(".")
        if name == "functools.partial" and args:
            return Native(lambda more, named: self.call(args[0], [*args[1:], *more], keywords | named))
        if name == "numpy.vectorize":
            return self._vectorized(args, keywords)
        if name == "tensorflow.get_variable":
            return self.imported("keras.initializers.get", [keywords.get("initializer", "random")], {})
        if last in _WRAPPERS and args:
            return args[0]
        if last == "Sequential":
            layers = args[0].values if args and isinstance(args[0], Items) else args

            def in_turn(inputs: list[Value], _: Keywords) -> Value:
                for layer in layers:
                    inputs = [self.call(layer, inputs, {})]
                return inputs[0]

            return Native(in_turn)
        if name in ("keras.activations.get", "keras.initializers.get") and len(args) == 1:
            found = Dotted(f"{module}.{args[0]}") if isinstance(args[0], str) else args[0]
            return self.call(found, [], {}) if isinstance(found, Dotted) and "init" in module else found
        return None

    def _vectorized(self, args: list[Value], keywords: Keywords) -> Value:
        """numpy calls the function on each element, and gives every result the type of the first."""
        if not args:
            return Native(lambda function, _: self._vectorized(function, keywords))
        function, types = args[0], args[1] if args[1:] else keywords.get("otypes")

        def finish(result: Value) -> Value:
            term, self.takes_numbers = self.term(result), True
            if isinstance(types, Items) and types.values:
                return Tensor(self.cast(term, types.values[0]))
            if term.is_mixed and not types:
                cause = "np.vectorize cuts every result to an integer if the first is one, as it may be here."
                raise Error(cause, "Give it otypes=[float].")
            return Tensor(self.cast(term, types))

        if isinstance(function, Closure) and not function.finish:
            return replace(function, finish=finish)  # so that its arguments can still be parameters
        return Native(lambda *given: finish(self.call(function, *given)))

    def _builtin(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        match name, args:
            case "float", [str(text)] if text.lower().lstrip("+-") in ("inf", "infinity"):
                term = self.constant("inf")
                return Tensor(
                    self.join("-", ast.UnaryOp(ast.USub(), term.expr), term) if text[0] == "-" else term
                )
            case "float", [value]:
                term = self.term(value)
                return Tensor(term._replace(dtype=common(term.dtype, REAL), is_mixed=False))
            case "int" | "bool", [value]:
                return Tensor(self.converted(self.term(value), INT if name == "int" else BOOL))
            case "map", [function, Tensor() as array] if self.term(array).varies:
                return self.call(function, [Tensor(self.term(array))], {})
            case "tuple" | "list", [value]:
                return value
        if canonical(name):
            if not self.is_formula and (row := catalogue.lookup(name)) and row.formula != f"{name}(x)":
                self.notes.append(f"{name} is not defined here, and is taken as the catalogue's.")
            return self._overwriting(args, keywords, partial(self.language, name, args))
        hint = suggestion(name, FUNCTIONS) if len(name) > 3 else ""
        is_factor = self.is_formula and (len(name) < 3 or name in self.given)
        raise Error(
            f"{excerpt(name)} is not a known function. {hint}".strip(),
            f"For a product, write {name}*(...)."
            if is_factor
            else "Paste its definition too, or write it out.",
        )

    def language(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        """A function of the formula language."""
        name, keywords = canonical(name) or name, dict(keywords)
        row = catalogue.lookup(name)
        if name == "clip" and len(args) <= 3 and not set(keywords) & set(("min", "max")[: len(args[1:])]):
            bounds = dict(zip(("min", "max"), args[1:])) | keywords
            args, keywords = args[:1], {key: bound for key, bound in bounds.items() if bound is not None}
            if set(keywords) == {"min", "max"}:
                args, keywords = [*args, keywords["min"], keywords["max"]], {}
        if row and row.vector:
            self.check_axis(name, keywords.pop("axis", keywords.pop("dim", True)))
        if row and not args and self.is_formula:
            args = [self.variable()]
        if row and args and isinstance(args[0], bool):
            raise Error(f"{name} is given {args[0]} in place of x.", f"Write {name}(x).")
        terms = list(map(self.term, args))
        if row and row.defaults and terms and not terms[0].varies:
            meant = ", ".join(
                f"{key}={float(literal(term) or 1):g}" for key, term in zip(row.defaults, terms)
            )
            self.slip = Error("it has no x.", f"To set the parameter, write {name}({meant}).")
        return Tensor(self.function(name, *terms, **{key: self.term(each) for key, each in keywords.items()}))

    def check_axis(self, name: str, axis: Value) -> None:
        if axis is None:
            self.axes.add(0)  # over all elements, which is along the last axis only for a vector
        elif axis is not True and (number := self._known(self.term(axis))) != -1:
            if number not in (0, 1, 2, 3):
                raise Error(f"{name} works only along the last axis.", "Write -1 for the axis.")
            self.axes.add(int(number or 0))

    def _known(self, term: Term) -> Fraction | None:
        """Its number, if it is one, or is a parameter that keeps such a default."""
        while isinstance(term.expr, ast.Name) and term.expr.id not in self.given:
            if not (default := self.parameters[term.expr.id]):
                break
            term = Term(default)
        return literal(term)

    def _overwriting(
        self, args: list[Value], keywords: Keywords, compute: Callable[[Keywords], Value]
    ) -> Value:
        """Honours `inplace` and `out`."""
        result = compute({key: value for key, value in keywords.items() if key not in ("inplace", "out")})
        inplace, out = keywords.get("inplace", False), keywords.get("out")
        if out is not None or (inplace is True and args):
            return self.in_place(args[0] if out is None else out, result)
        if inplace is not False and args and isinstance(args[0], Tensor):
            doubt = Error("an array is read after a call that may be in place.", "Write inplace=False.")
            self.overwrite(args[0], Unknown(doubt))
        return result

    def row_closure(self, name: str, row: frameworks.Row) -> Closure:
        source = _row_source(row.signature, row.formula)
        scope = Scope(source, live=self._in_row)
        closure = cast(Closure, self.read(cast(ast.Expr, source.body[0]).value, scope))
        closure.name = name
        for key, value in closure.defaults.items():
            if self.is_formula and key in self.given and isinstance(value, Tensor):
                left_out = LeftOut(default=self.term(value).expr, name=key)  # type: ignore[call-arg]
                closure.defaults[key] = Tensor(Term(left_out))
        return closure

    def _in_row(self, name: str) -> Value:
        if name in _ROOTS:
            return Dotted(name)
        return Tensor(self.constant(name)) if name == "pi" else Native(partial(self.language, name))

    def _by_row(self, name: str, row: frameworks.Row, args: list[Value], keywords: Keywords) -> Value:
        closure = self.row_closure(name, row)
        first = [each.arg for each in closure.code.args.args[:1]]
        if self.is_formula and first and not args and first[0] not in keywords:
            args = [self.variable()]
        values = self.arguments(closure, args, keywords)
        return self._formula(closure, [values[each] for each in first], values)

    def _formula(self, closure: Closure, inputs: list[Value], values: Keywords) -> Value:
        def compute(named: Keywords) -> Value:
            scope = Scope(
                closure.scope.source, live=lambda key: named[key] if key in named else self._in_row(key)
            )
            before = self.takes_numbers
            result = self.read(cast(ast.Lambda, closure.code).body, scope)
            self.takes_numbers = before  # a row's `if` is elementwise
            if isinstance(result, Unknown):
                raise result.error
            if isinstance(result, Tensor) and result in inputs:
                return self.view(self.term(result), result)
            if not isinstance(result, Tensor):
                return result
            operands = (self.held(each) for each in named.values() if isinstance(each, Tensor))
            if closure.name.startswith("numpy.") and any(
                isinstance(t, Term) and t.is_float for t in operands
            ):
                return Tensor(self.term(result)._replace(is_mixed=False))  # numpy takes the widest type
            return Tensor(self.term(result))

        return self._overwriting(inputs, values, compute)

    def _layer(self, name: str, row: frameworks.Row, args: list[Value], keywords: Keywords) -> Value:
        if any(isinstance(each, Tensor) and self.term(each).varies for each in args):
            if self.is_formula and len(args) == 1:
                return self.call(self._layer(name, row, [], keywords), args, {})
            raise Error(f"{name} is a layer, and is made before it is called.", f"Write {name}()(x).")
        closure = self.row_closure(name, row)
        values = self.arguments(closure, args, keywords)

        def apply(inputs: list[Value], named: Keywords) -> Value:
            if len(inputs) != 1 or named:
                raise Error(f"{name} takes one input.", "Correct the call.")
            return self._formula(closure, inputs, values | {"x": inputs[0]})

        return Native(apply, values | ({"weight": values["init"]} if "init" in values else {}))

    def method(self, owner: Tensor, name: str, args: list[Value], keywords: Keywords) -> Value:
        name = "fill_" if name == "fill" else name  # numpy's
        if name == "new":
            return self.housekeeping("Tensor", args, keywords)
        if name == "detach":
            if isinstance(held := self.held(owner), Term) and held.varies:
                raise Error("a stopped gradient gives slopes that are not the function's.", "Take it out.")
            return owner
        if name == "where" and args:
            return self.imported("torch.where", [args[0], owner, *args[1:]], keywords)
        home = "jax.numpy" if self.home == "jax" else "torch"
        return self.imported(f"{home}.{name}", [owner, *args], keywords)
