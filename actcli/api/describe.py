"""What are its properties?"""

from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from actcli.api.options import DEPTH, Settings, known, whole
from actcli.api.request import read_request
from actcli.api.results import Columns, Result, Results, gathered
from actcli.api.subjects import Subject
from actcli.errors import Error
from actcli.frontends.formula.catalogue import ROWS
from actcli.frontends.functions import AnyFunction, Function
from actcli.render.descriptions import description_report
from actcli.results.checks import Verdict
from actcli.results.tables import Table
from actcli.wording import Text

_FOR_PAPER = ("min", "max", "lipschitz", "mean", "gain", "gradient_factor", "variance_slope")


@dataclass(frozen=True, kw_only=True)
class Description(Result):
    """A vector function has only a formula."""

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

    def for_paper(self) -> dict[str, Any]:
        """The columns that fit a page, to six digits. A dagger marks a figure that has no proof."""
        from actcli.render.tex import UNPROVED, Math, Rounded, number

        cells = {
            "function": self.function,
            "formula": Math(self._latex) if self._latex else self.formula,
            "verdict": self.verdict,
        }
        return cells | {
            name.replace("_", " "): None
            if (value := getattr(self, name)) is None
            else Rounded(number(value, 6) + UNPROVED * (name in self.unproved))
            for name in _FOR_PAPER
        }


def describe(
    *subjects: Subject, depth: int = DEPTH, **options: Unpack[Settings]
) -> Description | Results[Description]:
    """A function's limits, range, slopes, kinks and gain. `depth` is that of the forecast in the report."""
    depth = whole("depth", depth, 1, 1_000_000)
    request = read_request(subjects, known(options, Settings))
    if not request.functions:
        raise Error("there are no activations to describe.", "Name a function such as gelu.")
    records = [_described(function, depth) for function in request.functions]
    spaced = [
        replace(each, report=Text("\n" * bool(place) + each.report)) for place, each in enumerate(records)
    ]
    return gathered(spaced).told(request.notes, request.document.paths)


def _described(function: AnyFunction, depth: int) -> Description:
    from actcli.compute.describe import properties
    from actcli.formula.typeset import typeset

    found = properties.describe(function)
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
    """The named functions."""
    rows = [(row.name, row.formula, row.parameters, row.aliases.replace(" ", ", ")) for row in ROWS]
    return Columns(
        Table.of([dict(zip(("function", "formula", "parameters", "aliases"), row)) for row in rows])
    )
