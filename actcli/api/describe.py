"""What are its properties?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from actcli.api.channels import once_per_formula
from actcli.api.options import DEPTH, Number, whole
from actcli.api.question import question
from actcli.api.request import read_request
from actcli.api.results import Columns, Result, Results, gathered
from actcli.api.subjects import Subject
from actcli.errors import Error
from actcli.frontends.formula.catalogue import ROWS
from actcli.frontends.functions import AnyFunction, Function
from actcli.render.briefs import CATALOGUE
from actcli.render.descriptions import description_report
from actcli.results import descriptions
from actcli.results.checks import Verdict
from actcli.results.tables import Brief, Table
from actcli.wording import Text

_FOR_PAPER = ("min", "max", "lipschitz", "mean", "gain", "gradient_factor", "variance_slope")


@dataclass(frozen=True, kw_only=True)
class Description(Result):
    """The properties of one function. Printing it gives the report.

    A figure is NaN if it could not be established. For a vector function all of them are None.

    Attributes:
        function: its label.
        formula: its definition.
        verdict: that of `check_monotonic`, on the whole line.
        limit_left, limit_right: its limits at -inf and inf.
        min, max: the infimum and supremum of its values.
        min_slope, max_slope: those of its derivative, where it has one.
        kinks: the points where it has no finite derivative.
        gain: 1/sqrt(E[f(z)**2]), for z ~ N(0, 1).
        gradient_factor: gain**2 * E[f'(z)**2], by which a layer multiplies a gradient's mean square.
        derivative: the formula of its slope.
        unproved: which of the ranges, `lipschitz` and `kinks` have no proof.
        mean: E[f(z)].
        lipschitz: the largest size of a slope, or inf if it jumps.
        variance_slope: what a layer multiplies a small change of the variance by.

    Example:
        >>> import actcli
        >>> actcli.describe("relu6").kinks
        (0.0, 6.0)
    """

    function: str
    formula: str
    verdict: Verdict | None
    limit_left: float | None = None
    limit_right: float | None = None
    min: float | None = None
    max: float | None = None
    min_slope: float | None = None
    max_slope: float | None = None
    kinks: tuple[float, ...] | None = None
    gain: float | None = None
    gradient_factor: float | None = None
    derivative: str | None
    unproved: tuple[str, ...]
    mean: float | None = None
    lipschitz: float | None = None
    variance_slope: float | None = None
    _latex: str = field(default="", repr=False, compare=False)

    def as_brief(self) -> Brief:
        return Brief(digits=6)

    def for_paper(self) -> dict[str, Any]:
        """The columns that fit a page."""
        from actcli.render.tex import Math

        cells = {
            "function": self.function,
            "formula": Math(self._latex, self.formula) if self._latex else self.formula,
            "verdict": self.verdict,
        }
        return cells | {name.replace("_", " "): self._marked(name) for name in _FOR_PAPER}

    def _marked(self, name: str) -> Any:
        """A figure, with a dagger if it has no proof."""
        from actcli.render.tex import UNPROVED, Rounded, number

        value = getattr(self, name)
        return Rounded(number(value, 6) + UNPROVED) if name in self.unproved else value


@question
def describe(
    *subjects: Subject, depth: int = DEPTH, set: Mapping[str, Number | Sequence[Number]] | None = None
) -> Description | Results[Description]:
    """A function's limits, range, slopes, kinks and gain, all computed from its formula.

    Args:
        subjects: the functions: names, formulas, code, callables, or files that name some.
        depth: the number of layers in the report's forecast of a gradient's size.
        set: the values of parameters. A list of values gives a description for each.

    Returns:
        A `Description`, or `Results` with one for each of several functions.

    Example:
        >>> import actcli
        >>> found = actcli.describe("hardswish")
        >>> found.min, found.max_slope
        (-0.375, 1.5)
    """
    depth = whole("depth", depth, 1, 1_000_000)
    request = read_request(subjects, {"set": set})
    if not request.functions:
        raise Error("there are no activations to describe.", "Name a function such as gelu.")
    from actcli.compute.describe import properties

    analysed = once_per_formula(properties.describe, "function")
    first, *others = (_described(function, analysed(function), depth) for function in request.functions)
    spaced = [replace(record, report=Text("\n" + record.report)) for record in others]
    return gathered([first, *spaced]).told(request.notes, request.document.paths)


def _described(function: AnyFunction, found: descriptions.Description, depth: int) -> Description:
    from actcli.formula.typeset import typeset

    analysis = found.analysis
    return Description(
        function=found.function,
        formula=found.formula,
        verdict=analysis.check.verdict if analysis else None,
        derivative=analysis.derivative if analysis else None,
        unproved=tuple(analysis.unproved if analysis else ()),
        report=description_report(found, depth),
        _latex=typeset(function.exact_tree()) if isinstance(function, Function) else "",
        **(analysis.shape._asdict() | analysis.signal._asdict() if analysis else {}),
    )


def catalogue() -> Columns:
    """The named functions, with their formulas, parameters and aliases.

    Example:
        >>> import actcli
        >>> "gelu" in actcli.catalogue()["function"]
        True
    """
    rows = [
        {
            "function": row.name,
            "formula": row.formula,
            "parameters": row.parameters,
            "aliases": row.aliases.replace(" ", ", "),
        }
        for row in ROWS
    ]
    return Columns(Table.of(rows), brief=CATALOGUE)
