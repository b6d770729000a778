"""Where array code loses a NaN. A formula keeps it: a step on an undefined value is undefined."""

from actcli.errors import Error
from actcli.formula.tree import Node, expand, nodes
from actcli.frontends.formula import builder
from actcli.frontends.formula.binding import Binder
from actcli.frontends.formula.reading import Reading
from actcli.frontends.python import vectors
from actcli.frontends.python.terms import Term

# The least and the greatest argument for which each function gives no NaN.
_DOMAINS = {
    **dict.fromkeys(("log", "log2", "log10", "log1mexp", "sqrt", "rsqrt"), (0, None)),
    **dict.fromkeys(("asin", "acos", "atanh"), (-1, 1)),
    "log1p": (-1, None),
    "acosh": (1, None),
    "logit": (0, 1),
}


def never_nan(term: Term) -> Term:
    """The operand of a function that drops a NaN, as fmax does. One that may be NaN is refused."""
    if any(_may_give_nan(step) or _may_be_zero_over_zero(step) for step in nodes(term.node)):
        cause = "a maximum or minimum that drops a NaN is given what may be one."
        raise Error(cause, "Write it with where, and a condition on x.")
    # In a narrow format, an overflow can still make one.
    return term.computed_by("fmax or fmin") if term.varies and term.node is not builder.X else term


def guarded(sign: str, comparison: Term, *operands: Term) -> Term:
    """For arrays a comparison with NaN is false, and != is true: np.log(x) > 0 is false at -1."""
    result = comparison.node
    for step in filter(_may_give_nan, _always_computed(operands)):
        low, high = _DOMAINS.get(builder.called(step) or "", (0, None))
        for side, bound in (("<", low), (">", high)):
            if bound is not None and (step.op != "pow" or builder.literal(step.args[1])):
                is_outside = builder.binary(side, step.args[0], builder.number(bound))
                result = builder.where(is_outside, builder.number(sign == "!="), result)
    return comparison._replace(node=result)


def _always_computed(operands: tuple[Term, ...]) -> list[Node]:
    """Their steps but for those under a choice, each before the steps below it."""
    order = nodes(*(operand.node for operand in operands))[::-1]
    reached = {operand.node for operand in operands}
    for step in order:
        if step in reached and step.op != "select" and builder.called(step) != "where":
            reached.update(step.args)
    return [step for step in order if step in reached]


def _may_give_nan(step: Node) -> bool:
    if step.op == "pow":
        exponent = builder.literal(step.args[1])
        is_partial = exponent is None or exponent.denominator != 1
    else:
        is_partial = builder.called(step) in _DOMAINS
    return is_partial and step.args[0].varies and not _is_defined_everywhere(step)


def _may_be_zero_over_zero(step: Node) -> bool:
    return step.op == "div" and all(arg.varies for arg in step.args) and not _is_defined_everywhere(step)


def _is_defined_everywhere(tree: Node) -> bool:
    """True is a proof. What has parameters is not tried."""
    from actcli.formula.rigorous.balls import working_precision
    from actcli.formula.rigorous.intervals import WHOLE_LINE, surely_defined

    if not vectors.is_elementwise(tree) or any(part.op == "parameter" for part in nodes(tree)):
        return False
    bound = expand(Binder(Reading(tree), {}, exact=True).whole())
    with working_precision(64):
        return surely_defined(bound, WHOLE_LINE)
