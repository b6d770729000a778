"""Which definition a call or a name means. Where C++'s full rules would be needed to tell, it is refused."""

from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.frontends.c import library
from actcli.frontends.c.definitions import Definition, Definitions
from actcli.frontends.c.names import parameter_types
from actcli.frontends.c.values import GENERIC


class CallSite(NamedTuple):
    definitions: Definitions
    callers: list[Definition]  # the functions that are being read, the innermost last
    is_c: bool

    def resolve(self, overloads: list[Definition], types: list[str], has_template: bool) -> Definition:
        """The one whose types are those of the arguments; else the only one that takes as many.

        Template arguments choose among specialisations, which are not told apart.
        """
        name = overloads[0].path[-1]
        fitting = [function for function in overloads if function.takes(len(types))]
        exact = [function for function in fitting if self._types(function)[: len(types)] == types]
        fitting = self._narrowed(fitting, exact, knows_types=GENERIC not in types and not has_template)
        is_late = any(map(self._is_later, fitting)) and not self._is_later(overloads[0])
        library_may_win = library.is_overloaded(name) and not exact and not self.is_c
        if len(fitting) != 1 or is_late or library_may_win:
            raise Error(
                f"it is not clear which {excerpt(name)} is called.", "Keep one, which takes these types."
            )
        self._check_override(fitting[0])
        return fitting[0]

    def check_visible(self, variable: Definition) -> None:
        """A variable that is defined later may hide, or not, one of an outer namespace."""
        *owner, name = variable.path
        if owner and self._is_later(variable) and self.definitions.find((name,), tuple(owner[:-1])):
            raise Error(f"it is not clear which {excerpt(name)} is read.", "Define it before it is used.")

    def _types(self, function: Definition) -> list[str | None]:
        return parameter_types(function, self.definitions)

    def _narrowed(
        self, fitting: list[Definition], exact: list[Definition], knows_types: bool
    ) -> list[Definition]:
        if len(fitting) > 1:
            fitting = [function for function in fitting if all(self._types(function))]
        if len(fitting) > 1 and knows_types:
            fitting = exact or [function for function in fitting if function.template]
        return fitting

    def _is_later(self, definition: Definition) -> bool:
        """Outside a class, a function sees what is defined after it only if it was also declared before."""
        if not self.callers or definition.path[:-1] in self.definitions.classes:
            return False
        return self.callers[-1].part.start_byte < definition.part.start_byte

    def _check_override(self, function: Definition) -> None:
        """Which class's method a base class calls depends on the object."""
        owner, name = function.path[:-1], function.path[-1]
        classes = [caller.path[:-1] for caller in self.callers]
        if classes[-1:] != [owner]:
            return
        for heir in self.definitions.heirs(owner):
            if heir in classes and (*heir, name) in self.definitions.by_path:
                cause = f"a call of {excerpt(name)}, which a derived class overrides, cannot be read."
                raise Error(cause, "Move the caller into the derived class.")
