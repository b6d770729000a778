"""The arguments of a C function, and the statement that calls it on every input."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.wording import option

_COMMENT = r"//.*|/\*[\s\S]*?\*/"
_INTEGER = r"\b(u?int\w*|char|short|long|unsigned|bool|size_t)\b(?!\s+double)"


class Argument(NamedTuple):
    name: str
    type: str = "float"
    default: str = ""

    @property
    def is_array(self) -> bool:
        return bool(re.search(r"[*\[]", self.type))

    @property
    def is_integer(self) -> bool:
        return bool(re.search(_INTEGER, self.type))


class CFunction(NamedTuple):
    name: str
    arguments: Sequence[Argument] = (Argument("x"),)
    settings: Mapping[str, float] = {}  # the values of some of them

    @classmethod
    def in_text(cls, name: str, text: str) -> "CFunction":
        """Of overloads, the simplest. If no definition is in sight, it is taken for a function of x."""
        pattern = rf"\b{re.escape(name.rpartition(':')[2])}\s*\(([^()]+)\)[\w\s:>-]*{{"
        listed = re.findall(pattern, re.sub(_COMMENT, " ", text))
        overloads = [[_argument(part) for part in arguments.split(",")] for arguments in listed]
        return cls(name, min(overloads, key=_awkwardness)) if overloads else cls(name)

    def unset(self) -> list[str]:
        """The names of the arguments that have no value yet."""
        return [item.name for item in self.arguments if not item.default and item.name not in self.settings]

    def statement(self, inputs: Sequence[str], width: int) -> str:
        """C that fills y from x. Both are in rows of that width: the inputs, and copies of the result."""
        for item in self.arguments:
            if item.is_array or (item.is_integer and item.name in inputs):
                raise Error(
                    f"{excerpt(item.name)} is {'an array' if item.is_array else 'an integer'}, not a float.",
                    f"Wrap it in a function of floats. Outside check-gradient, {option('call')} will do too.",
                )
        values = {name: f"x[i_ + {place}]" for place, name in enumerate(inputs)}
        passed = ", ".join(values.get(item.name) or self._constant(item) for item in self.arguments)
        outputs = " = ".join(f"y[i_ + {place}]" for place in range(width))
        callee = re.sub(r"::operator\(\)$", "()", self.name)  # a functor is built, and then called
        return f"{{ int i_; for (i_ = 0; i_ < n; i_ += {width}) {outputs} = {callee}({passed}); }}"

    def _constant(self, argument: Argument) -> str:
        if argument.name not in self.settings:
            return argument.default
        is_typed = argument.is_integer or "double" in argument.type  # else it may be a template's T
        return f"{'' if is_typed else '(float)'}{self.settings[argument.name]!r}"


def _argument(text: str) -> Argument:
    declaration, _, default = text.partition("=")
    words = re.findall(r"[A-Za-z_]\w*", declaration.partition("[")[0]) or ["x"]
    return Argument(words[-1], re.sub(rf"\b{words[-1]}\b", "", declaration), default.strip())


def _awkwardness(arguments: list[Argument]) -> tuple[int, int, int]:
    return (
        sum(item.is_array or item.is_integer for item in arguments),
        sum(not item.default for item in arguments),
        sum("float" not in item.type for item in arguments),
    )
