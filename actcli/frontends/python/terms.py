"""A number of the code: its tree, and what else is known of it."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from actcli.errors import Error
from actcli.formula.tree import Node
from actcli.frontends.formula import builder
from actcli.frontends.python import dtypes
from actcli.frontends.python.dtypes import BOOL, INPUT, INT, REAL

_KEEP_INTEGERS = ("abs", "sign", "min", "max", "clip", "where", "pow", "square", "relu", "identity")
PROMOTION = "type promotion"  # among the library calls, if x meets an array that has a default type


class Reshaped(NamedTuple):
    """The layout of an array that was given another shape than the input's."""

    identity: object  # no two reshapes are known to give the same shape
    splits_rows: bool  # not even a vector is still one row, as after x.view(-1, 2)


PER_ROW = "one number per row"  # the layout of a sum or maximum that has dropped its axis


class Term(NamedTuple):
    """One number, or one element of an array."""

    node: Node
    is_array: bool = False  # and so may be changed in place
    dtype: str = REAL
    # Only like layouts pair up one to one. None is the input's. Others are a mask, a `Reshaped`, or PER_ROW.
    layout: object = None
    may_be_int: bool = False  # on Python's numbers it is sometimes an int, as max(0, x) is
    needs_vector: bool = False  # it would be something else if the input had several rows
    library_calls: frozenset[str] = frozenset()  # those that it was computed with
    detached_by: frozenset[str] = frozenset()  # the calls that hid a part of it from autograd

    @property
    def varies(self) -> bool:
        return self.node.varies

    @property
    def literal(self) -> Fraction | None:
        return builder.literal(self.node)

    @property
    def is_truth(self) -> bool:
        return self.dtype == BOOL

    @property
    def is_float(self) -> bool:
        return not self.may_be_int and self.dtype not in (BOOL, INT)

    @property
    def format(self) -> str | None:
        """The format that its last step rounds to, if that is not the input's."""
        return self.dtype if self.varies and self.dtype in dtypes.FORMATS else None

    def one_of(self, *choices: "Term") -> "Term":
        """As Python's `if`, `or` and `max` give it: with the type of whichever they pick."""
        types = {REAL if choice.is_float else choice.dtype for choice in choices}
        return self._replace(may_be_int=len(types) > 1 or any(choice.may_be_int for choice in choices))

    def as_condition(self) -> "Term":
        """No gradient flows through a condition, so it does not matter whether it was detached."""
        return self._replace(dtype=BOOL, detached_by=frozenset())

    def computed_by(self, library_call: str) -> "Term":
        return self._replace(library_calls=self.library_calls | {library_call})

    def detached(self, call: str) -> "Term":
        return self._replace(detached_by=self.detached_by | {call}) if self.varies else self


def constant(value: Fraction | int) -> Term:
    dtype = BOOL if isinstance(value, bool) else INT if isinstance(value, int) else REAL
    return Term(builder.number(Fraction(value)), dtype=dtype)


def named_constant(name: str) -> Term:
    """pi, e or inf."""
    return Term(builder.CONSTANTS[name])


def combine(build: Callable[..., Node], *operands: Term, at_least: str = BOOL) -> Term:
    """The term for one step on these operands.

    Args:
        build: makes the step's tree, given the `format` that it rounds to.
        at_least: the narrowest type that the result can have, such as REAL for a quotient.
    """
    layout, needs_vector = _common_layout(operands)
    dtype = dtypes.common(at_least, *(operand.dtype for operand in operands))
    is_float = at_least == REAL or any(operand.is_float for operand in operands)
    varies, is_array, library_calls, detached_by = False, False, frozenset[str](), frozenset[str]()
    for operand in operands:
        if operand.is_array and (operand.dtype, dtype) == (REAL, INPUT):
            library_calls |= {PROMOTION}
        varies |= operand.varies
        is_array |= operand.is_array
        library_calls |= operand.library_calls
        detached_by |= operand.detached_by
    return Term(
        build(format=dtype if varies and dtype in dtypes.FORMATS else None),
        is_array=is_array,
        dtype=dtype,
        layout=layout,
        may_be_int=dtype not in (BOOL, INT) and not is_float,
        needs_vector=needs_vector,
        library_calls=library_calls,
        detached_by=detached_by,
    )


def _common_layout(operands: tuple[Term, ...]) -> tuple[object, bool]:
    """That of a step on these operands, and whether they pair up only if the input is one vector."""
    layouts = {operand.layout for operand in operands if operand.varies}
    needs_vector = any(operand.needs_vector for operand in operands)
    if PER_ROW in layouts and len(layouts) > 1:  # broadcasting would pair the rows with the columns
        layouts, needs_vector = layouts - {PER_ROW}, True
    if len(layouts) > 1:
        raise Error("arrays of different shapes or masks are combined.", "Write it elementwise, with where.")
    return next(iter(layouts), None), needs_vector


def binary(sign: str, left: Term, right: Term, at_least: str = BOOL) -> Term:
    return combine(partial(builder.binary, sign, left.node, right.node), left, right, at_least=at_least)


def negative(term: Term) -> Term:
    return combine(partial(builder.unary, "-", term.node), term, at_least=INT)


def logical_not(term: Term) -> Term:
    return combine(partial(builder.unary, "not", term.node), term.as_condition())


def truth(term: Term) -> Term:
    return term if term.is_truth else logical_not(logical_not(term))


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    build = partial(builder.where, test.node, then.node, otherwise.node)
    return combine(build, test.as_condition(), then, otherwise).one_of(then, otherwise)


def function(name: str, /, *args: Term, **keywords: Term) -> Term:
    """A call of a function of the formula language."""
    named = {key: term.node for key, term in keywords.items()}
    build = partial(builder.call, name, *(arg.node for arg in args), keywords=named)
    result = combine(build, *args, *keywords.values(), at_least=BOOL if name in _KEEP_INTEGERS else REAL)
    if name in ("floor", "ceil", "round", "trunc"):
        return result._replace(may_be_int=True)
    return result.one_of(*args) if name in ("min", "max") else result


def in_float64(result: Term, *operands: Term) -> Term:
    """The same step on these operands, done in float64."""
    varying = [operand.node for operand in operands if operand.varies]
    tree = builder.in_format(result.node, varying, "float64") if result.varies else result.node
    return result._replace(node=tree, dtype="float64")


def worked_out(term: Term) -> Term:
    """Python works a constant such as 2/pi out in full. Only its value is rounded to the input's format."""
    if term.varies or not term.node.args or term.literal is not None:
        return term
    return term._replace(node=builder.one_step(term.node))
