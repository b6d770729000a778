"""What a written gradient is given as each argument: the input, the output, or the upstream gradient."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.results.gradients import Finding
from actcli.wording import option

UPSTREAM = -0.5  # not 1, so that a backward that ignores it is caught; and it scales exactly
ROLES = ("input", "output", "upstream")
_USUAL_NAMES = {
    "input": r"x|z|in|inp|inputs?|src|features|logits?|hidden_states|pre_?act\w*",
    "output": r"y|out|outputs?|result|dst|activated",
    "upstream": (
        r"g|grads?|gradients?|delta|upstream\w*|diff_dst|top_diff|cotangent"
        r"|(g|d|dl_?d|grad)_?(y|o|out|outputs?)|(y|out|outputs?)_?grad"
    ),
}
_OTHER = {"input": "output", "output": "input", "upstream": "upstream"}


class Arguments(NamedTuple):
    """The role of each, by its name.

    >>> Arguments.named(["dy", "out"], {}).roles
    {'dy': 'upstream', 'out': 'output'}
    """

    roles: Mapping[str, str]
    is_stated: bool = False  # the user said which is the input or the output
    is_guessed: bool = False  # no name says so

    @classmethod
    def named(cls, names: Sequence[str], stated: Mapping[str, str]) -> "Arguments":
        """`names` are those that have no value. A lone one that says nothing is taken for the input."""
        for name in stated.keys() - set(names):
            known = f"It takes {', '.join(names)}." if names else "Remove it."
            raise Error(f"the gradient has no argument {excerpt(name)}.", known)
        roles = {name: role for name in names if (role := stated.get(name) or _usual_role(name))}
        unclear = [name for name in names if name not in roles]
        if len(unclear) == 1 and set(roles.values()) <= {"upstream"}:
            return cls({**roles, unclear[0]: "input"}, is_guessed=True)
        if unclear:
            name = unclear[0]
            raise Error(
                f"it is not clear what the gradient's {excerpt(name)} is.",
                f"Add {option('argument', f'{name}=input')}, or output, or upstream. "
                f"If it is a parameter, add {option('set', name, 1)}.",
            )
        return cls(roles, is_stated=not set(stated.values()) <= {"upstream"})

    @staticmethod
    def is_upstream(name: str) -> bool:
        return _usual_role(name) == "upstream"

    @property
    def upstream(self) -> float:
        """What its results are divided by, to give slopes."""
        return UPSTREAM if "upstream" in self.roles.values() else 1

    def swapped(self) -> "Arguments":
        """With the input and the output exchanged. Much code calls its output x, or its input y."""
        return self._replace(roles={name: _OTHER[role] for name, role in self.roles.items()})

    def described(self) -> str:
        """Such as `x is the input and y is the output`."""
        return " and ".join(f"{name} is the {role}" for name, role in self._values().items())

    def if_swapped(self, wrong: Finding) -> Finding:
        """The verdict on a gradient that is wrong as it was taken, and looks right when `swapped`."""
        other = self.swapped()
        stated = [f"{name}={role}" for name, role in other._values().items()]
        mend = f"If {other.described()}, it looks right: add {option('argument', ','.join(stated))}."
        if self.is_guessed:
            return Finding("unknown", wrong.basis, reason=f"It is wrong if {self.described()}. {mend}")
        return wrong._replace(reason=f"That is if {self.described()}. {mend}")

    def _values(self) -> dict[str, str]:
        return {name: role for name, role in self.roles.items() if role != "upstream"}


def with_ignored_upstream(found: Finding) -> Finding:
    """Say so if that is why a backward is wrong, since its figures would otherwise puzzle."""
    if found.verdict != "wrong" or not math.isclose(found.given * UPSTREAM, found.true, rel_tol=1e-4):
        return found
    reason = f"It seems to ignore the upstream gradient, which was {UPSTREAM}. Its result is divided by that."
    return found._replace(reason=reason)


def _usual_role(name: str) -> str | None:
    return next((role for role, usual in _USUAL_NAMES.items() if re.fullmatch(usual, name.lower())), None)
