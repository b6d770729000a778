"""From a tree back to a formula that the parser reads."""

from fractions import Fraction

from actcli.formula.tree import MINUS_ONE, ONE, ZERO, Node, elementary, interpret

_CHOICE, _SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(6)
_LONGEST = 2_000  # shared subtrees can make the text exponentially long
Text = tuple[str, int]  # with how tightly it binds


def to_text(tree: Node) -> str:
    return interpret((tree,), _bounded)[0][0]


def _bounded(tree: Node, *args: Text) -> Text:
    text, level = _step(tree, *args)
    return (text, level) if len(text) <= _LONGEST else (text[:_LONGEST] + "...", level)


def _within(part: Text, level: int) -> str:
    return part[0] if part[1] >= level else f"({part[0]})"


def _number(value: Fraction) -> Text:
    from decimal import Context

    shown = Context(prec=40).divide(value.numerator, value.denominator)
    if shown != value and max(abs(value.numerator), value.denominator) < 10**20:
        return str(value), _PRODUCT
    return f"{shown:g}", _SIGNED if value < 0 else _ATOM


def _step(tree: Node, *args: Text) -> Text:
    match tree.op:
        case "const":
            return _number(tree.value)
        case "x" | "pi":
            return tree.op, _ATOM
        case "parameter":
            return tree.value, _ATOM
        case "add":
            right = _within(args[1], _PRODUCT)
            return _within(args[0], _SUM) + (f" - {right[1:]}" if right[0] == "-" else f" + {right}"), _SUM
        case "neg":
            inner = _within(args[0], _PRODUCT)
            return inner[1:] if inner[0] == "-" else "-" + inner, _PRODUCT
        case "mul":
            left, right = _within(args[0], _PRODUCT), _within(args[1], _PRODUCT)
            if right[0] == "-":
                left, right = left[1:] if left[0] == "-" else "-" + left, right[1:]
            return f"{left}*{right}", _PRODUCT
        case "div":
            return f"{_within(args[0], _PRODUCT)}/{_within(args[1], _POWER)}", _PRODUCT
        case "pow":
            return f"{_within(args[0], _ATOM)}**{_within(args[1], _ATOM)}", _POWER
        case "floor":
            return f"floor({args[0][0]})", _ATOM
        case "tie":
            return args[0]
        case "select":
            return _choice(tree, *args)
        case "exp" if tree.args[0] is ONE:
            return "e", _ATOM
        case op:
            return f"{elementary(op)}({args[0][0]})", _ATOM


def _choice(tree: Node, a: Text, b: Text, below: Text, equal: Text, above: Text) -> Text:
    u, v, *branches = tree.args
    if v is ZERO and branches == [-u, ZERO, u]:
        return f"abs({a[0]})", _ATOM
    if v is ZERO and branches == [MINUS_ONE, ZERO, ONE]:
        return f"sign({a[0]})", _ATOM
    if branches[1].op == "tie" and branches[1].args == (u, v) and {branches[0], branches[2]} == {u, v}:
        return f"{'min' if branches[0] is u else 'max'}({a[0]}, {b[0]})", _ATOM

    def when(then: Text, comparison: str, otherwise: Text) -> Text:
        test = f"{_within(a, _SUM)} {comparison} {_within(b, _SUM)}"
        return f"{_within(then, _SUM)} if {test} else {otherwise[0]}", _CHOICE

    if branches[0] is branches[1]:
        return when(above, ">", below)
    if branches[1] is branches[2]:
        return when(below, "<", above)
    return when(equal, "==", above if branches[0] is branches[2] else when(below, "<", above))
