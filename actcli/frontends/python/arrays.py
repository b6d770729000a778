"""What code does with arrays beside arithmetic: making, casting, reshaping, masking and overwriting them."""

import ast
import re
from collections.abc import Collection
from fractions import Fraction
from typing import cast

from actcli.errors import Error
from actcli.frontends.formula.form import Cast
from actcli.frontends.python import dtypes
from actcli.frontends.python.dtypes import BOOL, INPUT, INT, REAL
from actcli.frontends.python.memory import Memory
from actcli.frontends.python.values import Dotted, Items, Reduced, Tensor, Term, Unknown, Value
from actcli.wording import option

Keywords = dict[str, Value]
EMPTY = Unknown(Error("an empty array is read before it is filled.", "Put a number in its place."))
_CASTS = ("to", "astype", "type", "type_as", "cast")
_OF_INTEGERS = ("abs", "sign", "min", "max", "clip", "where", "pow", "square", "relu", "identity")
_COPIES = """tensor Tensor FloatTensor DoubleTensor scalar_tensor array constant Constant constant_initializer
clone copy deepcopy new_tensor item numpy"""
_VIEWS = """as_tensor asarray asanyarray from_numpy convert_to_tensor cast cast_to_floatx astype to type
type_as contiguous cpu cuda Parameter Buffer Variable variable Param requires_grad_ atleast_1d"""
_SHAPES = """view reshape flatten ravel squeeze unsqueeze expand_dims view_as reshape_as expand expand_as
repeat broadcast_to permute transpose"""
_OPERANDS = ("data", "value", "initial_value", "x", "input", "tensor")
_FILLS = {"zero": 0, "one": 1}


def literal(term: Term) -> Fraction | None:
    match term.expr:
        case ast.Constant(value=Fraction() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=Fraction() as value)):
            return -value
    return None


class Arrays(Memory):
    def __init__(self, given: Collection[str]) -> None:
        super().__init__(given)
        self.state: set[Tensor] = set()  # what a layer keeps from one call to the next

    def function(self, name: str, *terms: Term, **named: Term) -> Term:
        keywords = [ast.keyword(key, term.expr) for key, term in named.items()]
        call = ast.Call(ast.Name(name), [term.expr for term in terms], keywords)
        at_least = BOOL if name in _OF_INTEGERS else REAL
        term = self.join((name, *named), call, *terms, *named.values(), at_least=at_least)
        if name in ("floor", "ceil", "round", "trunc"):
            return term._replace(is_mixed=True)
        return term.one_of(*terms) if name in ("min", "max") else term

    def truth(self, term: Term) -> Term:
        return term if term.is_truth else self.negation(self.negation(term))

    def in_place(self, target: Value, result: Value) -> Tensor:
        if not isinstance(target, Tensor) or not self.state.isdisjoint([target, *target.sharing]):
            raise Error("a change in place would last into the next call.", "Work on a copy.")
        old, new = self.held(target), result if isinstance(result, Unknown) else self.term(result)
        if isinstance(old, Term) and isinstance(new, Term):
            if not dtypes.holds(old.dtype, new.dtype):
                raise Error(
                    f"an array of {old.dtype} is given numbers that it may not hold.",
                    "Cast it to float first.",
                )
            new = new if old.dtype == REAL else self.converted(new, old.dtype)
        self.overwrite(target, new)
        return target

    def housekeeping(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        """The result of a function or method that does no arithmetic. None if it is not one of those."""
        kind = re.sub(r"^new_|s?(_like|_init|_initializer|_)?$", "", name.lower())
        if kind in (*_FILLS, "full", "fill") or name == "constant_":
            return Tensor(self._filled(name, kind, args, keywords))
        if kind == "empty":
            if not dtypes.holds(self._new_type(name, args, keywords, self.constant("pi")), REAL):
                raise Error("an empty array of integers is made.", "Start it with zeros.")
            return Tensor(EMPTY)
        if kind in ("rand", "randn", "normal", "uniform", "random"):
            return Tensor(Unknown(Error(f"{name} gives no fixed value.", "Put a number in its place.")))
        if name in f"{_COPIES} {_VIEWS} {_SHAPES}".split() or dtypes.NAME.fullmatch(name):
            return self._recast(name, args, keywords)
        return None

    def _recast(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        """The same numbers as a copy or a view, perhaps of another shape or type."""
        args = [*args[1:2], args[0]] if name == "new_tensor" else args
        held = args[0] if args else next((keywords[key] for key in _OPERANDS if key in keywords), None)
        if name.endswith("Tensor") and isinstance(held, Tensor) and not self.term(held).varies:
            return self.housekeeping("empty", [], {})  # the number is a size
        if isinstance(held, Items) and len(set(map(self.term, held.values))) > 1:
            return held
        if isinstance(held, Tensor) and isinstance(self.held(held), Unknown):
            return held
        term = self.term(held)._replace(is_array=True)
        if name == "repeat" and term.varies:
            raise Error("the input's elements are repeated.", "Write it for one element.")
        if name in _SHAPES.split():
            term = term._replace(layout=object()) if term.varies else term
        elif dtypes.NAME.fullmatch(name):
            term = self.converted(term, dtypes.named(f"torch.{name}"))
        else:
            others = [
                each for each in args[1:] if name in (*_CASTS, "new_tensor") or isinstance(each, Dotted | str)
            ]
            term = self.cast(term, *others, keywords.get("dtype"))
            is_real = name.endswith("Tensor") or name == "cast_to_floatx"
            term = self.converted(term, "float32") if is_real else term
        is_view = isinstance(held, Tensor) and name not in _COPIES.split() and self.term(held).is_array
        return self.view(term, cast(Tensor, held)) if is_view else Tensor(term)

    def _filled(self, name: str, kind: str, args: list[Value], keywords: Keywords) -> Term:
        place = 2 if name.startswith("new_") else 1
        given = args[place] if len(args) > place else keywords.get("fill_value", keywords.get("val"))
        fill = self.constant(Fraction(_FILLS[kind])) if kind in _FILLS else self.term(given)
        dtype = self._new_type(name, args, keywords, fill)
        return self.converted(fill, dtype)._replace(is_array=True, dtype=dtype)

    def _new_type(self, name: str, args: list[Value], keywords: Keywords, fill: Term) -> str:
        """The one that is named, or else that of the array that it is modelled on, or else its fill's."""
        is_modelled = re.search(r"^new_|_like$", name) and args and isinstance(args[0], Tensor)
        model = self.held(cast(Tensor, args[0])) if is_modelled else None
        named = keywords.get("dtype") or next((each for each in args[1:] if isinstance(each, Dotted)), None)
        return self.cast(model if isinstance(model, Term) else fill, named).dtype

    def cast(self, term: Term, *targets: Value) -> Term:
        """To a type, or to that of another array. A device changes nothing."""
        for each in targets:
            name = each.name if isinstance(each, Dotted) else each
            if isinstance(name, str) and not dtypes.DEVICE.fullmatch(name):
                term = self.converted(term, dtypes.named(name))
            elif not isinstance(name, str | bool | None):
                term = self.converted(term, self.term(each).dtype)
        return term

    def converted(self, term: Term, dtype: str) -> Term:
        term, dtype = term._replace(is_mixed=False), INPUT if dtype == REAL else dtype
        if dtype in (BOOL, term.dtype):
            return self.truth(term) if dtype == BOOL else term
        if dtype == INT:
            is_whole = term.is_truth or getattr(literal(term), "denominator", 0) == 1
            return (term if is_whole else self.function("trunc", term))._replace(dtype=INT, is_mixed=False)
        if not term.varies:
            if dtype in dtypes.HALVES and literal(term) not in (0, 1):
                raise Error(
                    f"a constant is rounded to {dtype}.", "Write the rounded number, without the type."
                )
            return term._replace(dtype=REAL)
        if term.dtype in (BOOL, REAL):
            return term._replace(dtype=dtype)
        if dtype in dtypes.HALVES:
            self.notes.append(f"the cast to {dtype} rounds only where {option('dtype')} is given.")
        return self.join(Cast, Cast(value=term.expr), term._replace(dtype=dtype))  # type: ignore[call-arg]

    def _mask(self, index: Value) -> Term | None:
        """None for an index that takes every element."""
        if isinstance(index, Tensor) and self.term(index).is_truth:
            return self.term(index)
        if isinstance(index, Reduced) and index.kind == "indices":
            return index.term
        if index is None or (isinstance(index, Items) and not any(index.values)):
            return None
        raise Error("an index picks out some elements.", "Write it elementwise, with where.")

    def item(self, whole: Value, index: Value) -> Value:
        if isinstance(whole, Unknown):
            return whole
        if isinstance(index, Unknown) and not isinstance(whole, Tensor):
            return index
        if isinstance(whole, dict):
            if isinstance(index, str | bool) and index in whole:
                return whole[index]
            raise Error("that choice is not known.", f"Write {' or '.join(map(repr, list(whole)[:2]))}.")
        if isinstance(whole, Items):
            place = literal(self.term(index))
            if place is None or place not in range(-len(whole.values), len(whole.values)):
                raise Error("an index is not a plain number within its list.", "Write the item itself.")
            return whole.values[int(place)]
        term = self.term(whole)
        if not term.varies:
            return self.view(term, cast(Tensor, whole))  # all its elements are equal
        if mask := self._mask(index):
            self.choice(mask, term, term)  # refuses a mask of another shape
            return Tensor(term._replace(layout=mask.expr))
        return self.view(term._replace(layout=object()) if index else term, cast(Tensor, whole))

    def _before(self, whole: Tensor) -> Term:
        """An array that starts empty has no value where no mask has reached."""
        if whole.initial is not EMPTY or whole in self.changed:
            return self.term(whole)
        zero = self.constant(0)
        return self.join(ast.Div, ast.BinOp(zero.expr, ast.Div(), zero.expr), zero, zero, at_least=REAL)

    def set_item(self, whole: Value, index: Value, value: Value) -> None:
        if not isinstance(whole, Tensor):
            error = Error("an item of a list or mapping is set.", "Use a plain variable.")
            self.spoil(whole, error)
            raise whole.error if isinstance(whole, Unknown) else error
        new, mask = self.term(value), self._mask(index)
        if mask and new.varies and new.layout is not mask.expr:
            raise Error("the two sides of = have different masks.", "Write it with where.")
        if literal(new) in (0, 1):
            new = new._replace(dtype=BOOL)  # which an array of any type holds
        if mask:
            new = self.choice(mask, new._replace(layout=mask.layout), self._before(whole))
        self.in_place(whole, Tensor(new._replace(is_array=True)))
