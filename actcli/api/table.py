"""What is its integer lookup table?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, get_args

import numpy as np

from actcli.api.options import Number, as_text, one_of, whole
from actcli.api.question import question
from actcli.api.request import read_request
from actcli.api.results import Columns
from actcli.api.subjects import Subject
from actcli.compute.lookup.tables import Quantisation, make_lookup
from actcli.errors import Error, excerpt
from actcli.formula.floats.evaluate import value_at
from actcli.formula.tree import expand
from actcli.frontends.parser import parse
from actcli.render import lookups
from actcli.render.text import printable
from actcli.results.checks import Verdict
from actcli.results.lookups import IntegerType, Layout, Lookup
from actcli.results.tables import Table
from actcli.wording import Text, option


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LookupTable(Columns):
    """What `table` made: the columns `index`, `q`, `x` and `entry`, and how good the table is.

    >>> import actcli
    >>> found = actcli.table("relu", dtype="int8", in_scale=0.1, out_scale=0.05)
    >>> found.max_error, found.saturated, found.verdict
    (0.0, 64, 'non-decreasing')

    Attributes:
        max_error: the worst error over every input code, in output steps. It is measured from the true
            value, clipped to what the outputs can hold.
        at: the input code with that error.
        saturated: how many input codes have a true value beyond what the outputs can hold.
        verdict: whether the looked-up outputs are monotonic, in the words of `check_monotonic`.
    """

    max_error: float
    at: int
    saturated: int
    verdict: Verdict
    _lookup: Lookup = field(repr=False)
    _comment: list[str] = field(repr=False)

    code_extensions = (".h", ".mem")

    def code(self, path: str) -> str:
        if path.lower().endswith(".mem"):
            return lookups.memory_file(self._lookup)
        return lookups.header(self._lookup, self._comment, path)


@question
def table(
    *subjects: Subject,
    dtype: IntegerType,
    in_scale: Number,
    out_scale: Number,
    in_zero: int = 0,
    out_zero: int = 0,
    layout: Layout = "tosa",
    set: Mapping[str, Number | Sequence[Number]] | None = None,
) -> LookupTable:
    """An integer table that TOSA and TFLite look up as it is, with its error over every input code.

    >>> import actcli
    >>> found = actcli.table("tanh", dtype="int16", in_scale=2**-12, out_scale=2**-15)
    >>> len(found.entry), round(found.max_error, 2)
    (513, 2.23)

    Args:
        subjects: one function.
        dtype: "int8", "uint8" or "int16", for the inputs and the outputs.
        in_scale: with `in_zero`, an input code q stands for in_scale*(q - in_zero).
        out_scale: with `out_zero`, the same for the outputs.
        layout: an int8 table starts at q = -128 for "tosa", and at q = 0 for "tflite".
        set: a value for each parameter.
    """
    kind: Any = one_of(
        "dtype", str(getattr(dtype, "__name__", dtype)).removeprefix("torch."), get_args(IntegerType)
    )
    one_of("layout", layout, get_args(Layout))
    codes = np.iinfo(kind)
    inputs = Quantisation(_scale("in_scale", in_scale), whole("in_zero", in_zero, codes.min, codes.max))
    outputs = Quantisation(_scale("out_scale", out_scale), whole("out_zero", out_zero, codes.min, codes.max))
    request = read_request(subjects, {"set": set})
    function, *others = request.curves()
    if others:
        raise Error("a table holds one function.", "Name one, and give each parameter one value.")
    try:
        lookup = make_lookup(function.exact_tree(), kind, layout, inputs, outputs)
    except Error as error:
        raise error.within(function.label) from None

    summary = lookups.summary(function.label, lookup)
    scales = f"  x = {as_text(in_scale)}*(q{-in_zero:+}), and y = {as_text(out_scale)}*(entry{-out_zero:+})."
    columns = [np.arange(len(lookup.q)), lookup.q, lookup.x, lookup.entries]
    found = LookupTable(
        Table(["index", "q", "x", "entry"], [columns.copy], len(lookup.q)),
        max_error=lookup.max_error,
        at=lookup.at,
        saturated=lookup.saturated,
        verdict=lookup.verdict,
        _lookup=lookup,
        _comment=[summary[0], scales, *summary[1:]],
        report=Text("".join(printable(line) + "\n" for line in summary)),
    )
    return found.told(request.notes, request.document.paths)


def _scale(keyword: str, value: Number) -> Fraction:
    """A decimal keeps its value, and text may be a formula such as 2**-12."""
    refusal = Error(
        f"{option(keyword)} cannot be {excerpt(value)}.", "Give a positive number, such as 2**-12."
    )
    try:
        tree = expand(parse(as_text(value), exact=True))
    except Error:
        raise refusal from None
    if tree.varies or not 1e-300 < value_at(tree, 0.0) < 1e300:
        raise refusal
    return tree.value if tree.op == "const" else Fraction(value_at(tree, 0.0))
