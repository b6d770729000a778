"""Which library function a name means: `exp(x)` of a float works in double in C, and in float in C++."""

import re
from collections.abc import Sequence, Set

from actcli.errors import Error
from actcli.formula.tree import Node, nodes
from actcli.frontends.c import library
from actcli.frontends.c.tokens import Token, spaced_text
from actcli.frontends.c.values import INT, Value, convert

_CUDA = re.compile(r"\b(__(device|global|host|forceinline)__|__\w+f|\w*DEVICE\w*)\b")
_CPP = re.compile(
    r"::|\b(template|namespace|constexpr|class|auto|operator|static_cast|noexcept)\b|\] \("
    r"|\b(float|double)( const)? & \w|\) const\b|\b(public|private|protected) :"
)


class Dialect:
    """Told from the file's suffix, its tokens, and the `headers` that it names."""

    def __init__(self, suffix: str, tokens: Sequence[Token] = (), headers: Set[str] = frozenset()) -> None:
        words = spaced_text(list(tokens))
        self.is_c = suffix == ".c"
        is_for_gpu = suffix in (".cu", ".cuh", ".cl", ".metal") or bool(_CUDA.search(words))
        is_cpp = suffix not in ("", ".c", ".h") or (not self.is_c and bool(_CPP.search(words)))
        self.is_cuda = is_for_gpu and not self.is_c
        # g++ keeps the overloads inside std, unless a header of C's brings them out.
        only_in_std = "cmath" in headers and "math.h" not in headers
        self.overloads = self.is_cuda or "tgmath.h" in headers or (is_cpp and not only_in_std)
        shows_abs = not headers or not headers.isdisjoint({"math.h", "stdlib.h"})
        self.has_float_abs = self.is_cuda or (is_cpp and shows_abs)
        self.notes: dict[str, None] = {}
        self._library_calls: dict[Node, str] = {}  # the name of each call whose rounding no standard fixes

    def call(self, path: tuple[str, ...], given: list[Value], usings: Set[str]) -> Value | None:
        """None if the library lacks the function. `usings` are those in force, such as "using std::abs;"."""
        name = path[-1]
        in_std = any(path[:-1]) or f"using std::{name};" in usings
        sees_std = in_std or "using namespace std;" in usings
        types = [value.type for value in given]
        found = library.find(name, types, self.overloads or sees_std, self.is_cuda and not in_std)
        if not found:
            return None
        routine, type = found
        if len(given) != routine.arity:
            raise Error(f"{name} is given {len(given)} arguments, and takes {routine.arity}.", "")
        if name == "abs" and not sees_std:
            type = self._type_of_abs(type)
        result = routine.apply(*(convert(value, type) for value in given))
        if not routine.is_exact:
            self._library_calls[result.tree] = "::".join(path)
        return result

    def library_calls(self, *trees: Node) -> tuple[str, ...]:
        """Of the calls whose rounding no standard fixes, those that the trees depend on."""
        used = set(nodes(*trees))
        return tuple(dict.fromkeys(name for tree, name in self._library_calls.items() if tree in used))

    def _type_of_abs(self, type: str) -> str:
        if type == INT or self.has_float_abs:
            return type
        if not self.is_c:
            cause = "abs cuts a float to an int in C, and with some of C++'s headers."
            raise Error(cause, "Write fabsf, fabs or std::abs.")
        self.notes["In C, abs first cuts its argument to an int. For a float, write fabsf."] = None
        return INT
