"""The state of the code that is being followed: its variables and arrays, on either side of a condition."""

import ast
from collections.abc import Callable, Collection
from fractions import Fraction

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.frontends.formula.form import too_long
from actcli.frontends.python import dtypes
from actcli.frontends.python.dtypes import BOOL, INT, REAL
from actcli.frontends.python.values import Dotted, Items, Reduced, Tensor, Term, Unknown, Value
from actcli.wording import option

_UNSET = Unknown(Error("a name is set on only one side of a condition.", "Set it on both."))


class Raised(Error):
    """The code itself raises here."""


class Untracked(Error):
    """A step that cannot be read may have changed something, so no later value can be trusted."""


class PastLimit(Exception):
    """Holds the Error. It is none itself, since that would only make one value unknown."""


class Memory:
    def __init__(self, given: Collection[str]) -> None:
        self.given = given
        self.store: dict[tuple[object, str], Value] = {}  # by scope or object, and name
        self.changed: dict[Tensor, Term | Unknown] = {}
        self.parameters: dict[str, ast.expr | None] = {}
        self.needs: list[tuple[ast.expr, Error]] = []
        self.notes: list[str] = []
        self.path: list[Term | Unknown] = []  # the conditions that hold here
        self.steps = 0
        self._made: dict[tuple, ast.expr] = {}

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > caps.FORMULA_STEPS:
            raise PastLimit(too_long())

    def shared(self, key: tuple, expr: ast.expr) -> ast.expr:
        """Equal expressions are one object, so that two spellings of a mask are known to agree."""
        return self._made.setdefault(key, expr)

    def constant(self, value: Fraction | int | str) -> Term:
        held = value if isinstance(value, str) else Fraction(value)
        dtype = BOOL if isinstance(value, bool) else INT if isinstance(value, int) else REAL
        return Term(self.shared((held,), ast.Constant(held)), dtype=dtype)  # type: ignore[arg-type]

    def join(self, kind: object, expr: ast.expr, *terms: Term, at_least: str = BOOL) -> Term:
        """The term for an expression of that kind, which is made of these."""
        layouts = {term.layout for term in terms if term.varies}
        if len(layouts) > 1:
            raise Error(
                "arrays of different shapes or masks are combined.", "Write it elementwise, with where."
            )
        dtype = dtypes.common(at_least, *(term.dtype for term in terms))
        if layouts and dtype in dtypes.FORMATS:
            expr.format = dtype  # type: ignore[attr-defined]
        expr = self.shared((kind, getattr(expr, "format", None), *(term.expr for term in terms)), expr)
        is_array, layout = any(term.is_array for term in terms), next(iter(layouts), None)
        is_mixed = dtype not in (BOOL, INT) and at_least != REAL and not any(term.is_float for term in terms)
        return Term(expr, bool(layouts), is_array, dtype, layout, is_mixed)

    def choice(self, test: Term, then: Term, otherwise: Term) -> Term:
        expr = ast.IfExp(test.expr, then.expr, otherwise.expr)
        return self.join("if", expr, test._replace(dtype=BOOL), then, otherwise).one_of(then, otherwise)

    def negation(self, term: Term) -> Term:
        return self.join("not", ast.UnaryOp(ast.Not(), term.expr), term._replace(dtype=BOOL))

    def term(self, value: Value) -> Term:
        """The number that a value holds now."""
        self.spend(len(value.values) if isinstance(value, Items) else 0)
        held = self.held(value) if isinstance(value, Tensor) else value
        match held:
            case Term():
                return held
            case Unknown(error) | Reduced(refusal=error):
                raise error
            case bool():
                return self.constant(held)
            case Items((only,)):
                return self.term(only)
            case Items((first, *rest)) if all(self.term(each) == self.term(first) for each in rest):
                return self.term(first)
            case Items():
                raise Error("a list of different numbers stands where one is needed.", "Give one number.")
            case None | str():
                raise Error(f"{held!r} stands where a number is needed.", "Give a number.")
            case Dotted(name) if "." not in name:
                raise Error(f"'{name}' is a function.", f"Write {name}(x), or add {option('set', name, 1)}.")
            case Dotted(name):
                raise Error(f"{excerpt(name)} is no number that can be read.", "Put its value in its place.")
        raise Error("a function or an object stands where a number is needed.", "Call it, as in relu(x).")

    def held(self, tensor: Tensor) -> Term | Unknown:
        return self.changed.get(tensor, tensor.initial)

    def view(self, term: Term | Unknown, *tensors: Tensor) -> Tensor:
        """A result that may or may not share the memory of these."""
        made = Tensor(term, list({other: None for each in tensors for other in (each, *each.sharing)}))
        self.spend(len(made.sharing))
        for other in made.sharing:
            other.sharing.append(made)
        return made

    def overwrite(self, tensor: Tensor, term: Term | Unknown) -> None:
        stale = Error("an array is read after a view of it was changed in place.", "Work on a copy.")
        self.changed |= dict.fromkeys(tensor.sharing, Unknown(stale)) | {tensor: term}

    def spoil(self, value: Value, error: Error) -> None:
        """What an array, a list or a mapping holds is no longer known."""
        if isinstance(value, Items):
            value.values = (Unknown(error),) * max(len(value.values), 1)
        elif isinstance(value, dict):
            value |= dict.fromkeys(value, Unknown(error))
        elif isinstance(value, Tensor) and isinstance(value.initial, Term) and value.initial.is_array:
            self.overwrite(value, Unknown(error))

    def require(self, error: Error) -> None:
        """Refuse the parameters that lead to this place."""
        terms = [each for each in self.path if isinstance(each, Term)]
        if len(terms) < len(self.path) and isinstance(error, Raised):
            return  # a check of types or shapes
        if len(terms) < len(self.path) or any(term.varies for term in terms):
            raise error
        condition = ast.UnaryOp(ast.Not(), ast.BoolOp(ast.And(), [term.expr for term in terms]))
        self.needs.append((condition, error))

    def branch(
        self, test: Term | Unknown, then: Callable[[], Value], otherwise: Callable[[], Value]
    ) -> Value:
        """Follow both sides of a condition that is not known yet, and join what they leave."""
        before, ends = (self.store, self.changed), []
        self.spend(len(self.store) // 10)
        for side, condition in (
            (then, test),
            (otherwise, self.negation(test) if isinstance(test, Term) else test),
        ):
            self.store, self.changed = dict(before[0]), dict(before[1])
            self.path.append(condition)
            try:
                value = side()
                if isinstance(value, Unknown) and isinstance(test, Term) and not test.varies:
                    raise value.error
                ends.append((value, self.store, self.changed))
            except Error as error:
                if side is otherwise and not ends:
                    raise
                self.require(error)
            finally:
                self.path.pop()
        if len(ends) == 1:
            value, self.store, self.changed = ends[0]
            return value
        return self._merge(test, *ends)

    def _merge(self, test: Term | Unknown, *ends: tuple[Value, dict, dict]) -> Value:
        (value_a, store_a, changed_a), (value_b, store_b, changed_b) = ends

        def either(a: Tensor, b: Tensor) -> Term | Unknown:
            first, second = changed_a.get(a, a.initial), changed_b.get(b, b.initial)
            if isinstance(first, Unknown) or isinstance(second, Unknown):
                return first if isinstance(first, Unknown) else second
            if first.expr is second.expr and not (isinstance(test, Term) and test.varies):
                return first._replace(layout=first.layout if first.layout is second.layout else object())
            # Even between equal values: where the test is undefined, so is the result.
            return test if isinstance(test, Unknown) else self.choice(test, first, second)

        def merged(a: Value, b: Value) -> Value:
            if (a is b and not isinstance(a, Tensor | bool)) or (isinstance(a, str) and a == b):
                return a
            a, b = (Tensor(self.term(each)) if isinstance(each, bool) else each for each in (a, b))
            if isinstance(a, Tensor) and isinstance(b, Tensor):
                return self.view(either(a, b), a, b)
            if a is None or b is None:
                return Unknown(Error("one side of a condition gives no value.", "Add the other case."))
            mixed = Error("a condition chooses between things that are not numbers.", "Keep one of them.")
            return next((each for each in (test, a, b) if isinstance(each, Unknown)), Unknown(mixed))

        self.changed = changed_a | {
            each: either(each, each)
            for each in changed_a | changed_b
            if changed_a.get(each) is not changed_b.get(each)
        }
        pairs = {key: (store_a.get(key, _UNSET), store_b.get(key, _UNSET)) for key in store_a | store_b}
        self.store = {key: a if a is b else merged(a, b) for key, (a, b) in pairs.items()}
        return merged(value_a, value_b)
