"""What code does with an array beside arithmetic: casting it, indexing it, and changing it in place."""

from functools import partial
from typing import Literal

from actcli.errors import Error
from actcli.formula.tree import NO_VALUE
from actcli.frontends.formula import builder
from actcli.frontends.python import dtypes, terms
from actcli.frontends.python.dtypes import BOOL, INPUT, INT, REAL
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.terms import PER_ROW, Reshaped, Term
from actcli.frontends.python.values import Dotted, Indices, Items, Tensor, Unknown, Value
from actcli.wording import option

EMPTY = Unknown(Error("an empty array is read before it is filled.", "Put a number in its place."))
EVERY_ELEMENT = slice(None)  # the index : or ..., or the counter of a loop over the elements
# What a new shape makes of a vector: one row, a row for each element, or rows of some other length.
NewRows = Literal["whole", "single", "split"]


def cast(env: Environment, term: Term, *targets: Value) -> Term:
    """To each type in turn, or to that of another array. A device changes nothing."""
    for target in targets:
        name = target.name if isinstance(target, Dotted) else target
        if isinstance(name, str) and not dtypes.DEVICE.fullmatch(name):
            term = converted(env, term, dtypes.named(name))
        elif not isinstance(name, str | bool | None):
            term = converted(env, term, env.term(target).dtype)
    return term


def converted(env: Environment, term: Term, dtype: str) -> Term:
    term = term._replace(may_be_int=False)
    dtype = INPUT if dtype == REAL else dtype
    if dtype == BOOL:
        return terms.truth(term)
    if dtype == term.dtype:
        return term
    if dtype == INT:
        return _truncated(term)
    if not term.varies:
        return _converted_constant(env, term, dtype)
    if term.dtype in (BOOL, REAL):
        return term._replace(dtype=dtype)
    if dtype in dtypes.HALVES:
        env.findings.notes.append(f"the cast to {dtype} rounds only where {option('dtype')} is given.")
    return terms.combine(partial(builder.cast, term.node), term._replace(dtype=dtype))


def _truncated(term: Term) -> Term:
    is_whole = term.is_truth or (term.literal is not None and term.literal.denominator == 1)
    return (term if is_whole else terms.function("trunc", term))._replace(dtype=INT, may_be_int=False)


def _converted_constant(env: Environment, term: Term, dtype: str) -> Term:
    """Only in numpy does a constant's type widen the steps that it is in."""
    if dtype in dtypes.HALVES and term.literal not in (0, 1):
        raise Error(f"a constant is rounded to {dtype}.", "Write the rounded number, without the type.")
    return term._replace(dtype=dtype if env.is_numpy else REAL)


def in_place(env: Environment, target: Value, result: Value) -> Tensor:
    """Store the result in an array, which keeps its type."""
    if not isinstance(target, Tensor) or not env.kept.isdisjoint([target, *target.sharing]):
        raise Error("a change in place would last into the next call.", "Work on a copy.")
    old, unknown = env.held(target), env.held(result)
    if isinstance(unknown, Unknown):
        env.overwrite(target, unknown)
        return target
    new = env.term(result)
    if isinstance(old, Term) and old.dtype != REAL:
        if not dtypes.holds(old.dtype, new.dtype):
            cause = f"an array of {old.dtype} is given numbers that it may not hold."
            raise Error(cause, "Cast it to float first.")
        new = converted(env, new, old.dtype)
    env.overwrite(target, new)
    return target


def detached(env: Environment, value: Value, call: str) -> Value:
    """The same numbers, hidden from autograd."""
    if not isinstance(value, Tensor) or not env.varies(value):
        return value
    return env.view(env.term(value).detached(call), value)


def as_list(env: Environment, element: Value) -> Value:
    """A Python list with this for each element of x."""
    held = env.held(element)
    return Tensor(held, is_list=True) if isinstance(held, Term | Unknown) else element


def item(env: Environment, whole: Value, index: Value) -> Value:
    """The value of whole[index]."""
    if isinstance(whole, Unknown):
        return whole
    if isinstance(whole, Items | dict) and isinstance(index, Unknown):
        return index
    if isinstance(whole, dict):
        return _entry(whole, index)
    if isinstance(whole, Items):
        return _list_item(env, whole, index)
    return _elements(env, whole if isinstance(whole, Tensor) else Tensor(env.term(whole)), index)


def _entry(mapping: dict, key: Value) -> Value:
    if isinstance(key, str | bool) and key in mapping:
        return mapping[key]  # type: ignore[no-any-return]
    raise Error("that choice is not known.", f"Write {' or '.join(map(repr, list(mapping)[:2]))}.")


def _list_item(env: Environment, items: Items, index: Value) -> Value:
    if isinstance(index, slice):
        return Items(items.values[index])
    place = env.whole_number(index)
    if place is None or not -len(items.values) <= place < len(items.values):
        raise Error("an index is not a plain number within its list.", "Write the item itself.")
    return items.values[place]


def _elements(env: Environment, array: Tensor, index: Value) -> Tensor:
    term = env.term(array)
    if not term.varies:
        return env.view(term, array)  # all its elements are equal
    if mask := _mask(env, index):
        terms.choice(mask, term, term)  # refuses a mask of another shape
        return Tensor(term._replace(layout=mask.node))
    picks = index.values if isinstance(index, Items) else (index,)
    if None not in picks:
        return env.view(term, array)
    return env.view(reshaped(term, "single" if picks[-1] is None else "whole"), array)


def reshaped(term: Term, rows: NewRows) -> Term:
    """With a layout of its own, since it no longer pairs up with arrays of the old shape."""
    if not term.varies:
        return term
    if term.layout == PER_ROW:  # it meets its row again only as a column
        return term._replace(layout=None) if rows == "single" else term
    was_split = isinstance(term.layout, Reshaped) and term.layout.splits_rows
    return term._replace(layout=Reshaped(object(), splits_rows=was_split or rows != "whole"))


def _mask(env: Environment, index: Value) -> Term | None:
    """None for an index that takes every element."""
    if isinstance(index, Indices) or (isinstance(index, Tensor) and env.term(index).is_truth):
        env.findings.skips_branches = True
        return index.condition if isinstance(index, Indices) else env.term(index)
    if all(
        pick in (None, EVERY_ELEMENT) for pick in (index.values if isinstance(index, Items) else (index,))
    ):
        return None
    raise Error("an index picks out some elements.", "Write it elementwise, with where.")


def set_item(env: Environment, whole: Value, index: Value, value: Value) -> None:
    """Follow whole[index] = value."""
    if not isinstance(whole, Tensor):
        error = Error("an item of a list or mapping is set.", "Use a plain variable.")
        env.invalidate(whole, error)
        raise whole.error if isinstance(whole, Unknown) else error
    new, mask = env.term(value), _mask(env, index)
    if mask and new.varies and new.layout is not mask.node:
        raise Error("the two sides of = have different masks.", "Write it with where.")
    if new.literal in (0, 1):
        new = new._replace(dtype=BOOL)  # which an array of any type holds
    if mask:
        # An array that starts empty has no value where no mask has reached.
        before = Term(NO_VALUE) if env.held(whole) is EMPTY else env.term(whole)
        new = terms.choice(mask, new._replace(layout=mask.layout), before)
    in_place(env, whole, Tensor(new._replace(is_array=True)))
