"""The state of the code that is being followed: its variables, its arrays, and what was found out so far."""

from collections.abc import Collection
from dataclasses import dataclass, field

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.formula.tree import Node
from actcli.frontends.formula import builder
from actcli.frontends.formula.limits import too_long
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import terms, vectors
from actcli.frontends.python.dtypes import FORMATS, INPUT, REAL
from actcli.frontends.python.parameters import Parameters
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Dotted, Indices, Items, Tensor, Unknown, Value
from actcli.wording import option

Variables = dict[tuple[object, str], Value]  # by scope, class or instance, and by name
Contents = dict[Tensor, Term | Unknown]  # of the arrays that were changed in place


class Raised(Error):
    """The code itself raises here."""


class Untracked(Error):
    """A step that cannot be read may have changed something, so no later value can be trusted."""


class PastLimit(Exception):
    """Carries the Error for a size limit. It is no Error itself, so that nothing on the way catches it."""


@dataclass
class Findings:
    """What following the function showed, beside its value."""

    notes: list[str] = field(default_factory=list)
    needs: list[tuple[Node, Error]] = field(default_factory=list)  # conditions on the parameters
    axes: set[int] = field(default_factory=set)  # of a vector function, where not given as -1
    libraries: list[str] = field(default_factory=list)  # those that it uses, such as torch
    unseen_backward: list[str] = field(default_factory=list)  # blocks and functions that autograd skips
    skips_branches: bool = False  # it chooses with `if` or a mask
    takes_numbers: bool = False  # x goes where an array cannot, such as into math.exp or an `if`
    inverts: bool = False  # ~ is applied to a condition on x
    stateful: dict[Node, Error] = field(default_factory=dict)  # attributes that a call replaces
    likely_slip: Error | None = None  # what was probably meant, if x is never read


class Environment:
    """What every part of the reader shares.

    Args:
        source: the text that is read. It says whose methods an array has.
        given: the names of the parameters that the user will set.
        is_numpy: whether x is a numpy array, so that numpy's rules decide the type of each step.
    """

    def __init__(self, source: Source, given: Collection[str], is_numpy: bool = False) -> None:
        self.is_formula, self.home, self.is_numpy = not source.is_code, source.framework, is_numpy
        self.parameters = Parameters(given)
        self.findings = Findings()
        self.variables: Variables = {}
        self.contents: Contents = {}
        self.kept: set[Tensor] = set()  # what a layer keeps from one call to the next
        self.path: list[Term | Unknown] = []  # the conditions that hold here
        self.has_read_x = False
        self.has_used_numpy = False  # anywhere in the text, also for a constant of the module
        self._x = Tensor(Term(builder.X, is_array=True, dtype=INPUT))
        self._steps = 0

    def spend(self, steps: int = 1) -> None:
        """Count work, so that no text takes long to refuse."""
        self._steps += steps
        if self._steps > caps.FORMULA_STEPS:
            raise PastLimit(too_long())

    def read_x(self) -> Tensor:
        self.has_read_x = True
        return self._x

    def held(self, value: Value) -> Term | Value:
        """What an array holds now. Any other value stands for itself."""
        return self.contents.get(value, value.initial) if isinstance(value, Tensor) else value

    def varies(self, value: Value) -> bool:
        """Whether it is a number that is known to depend on x."""
        held = self.held(value)
        return isinstance(held, Term) and held.varies

    def term(self, value: Value) -> Term:
        """The number that a value holds now. Anything else is refused."""
        held = self.held(value)
        if isinstance(held, Term):
            return held
        if isinstance(held, bool):
            return terms.constant(held)
        if not isinstance(held, Items):
            raise _not_a_number(held)
        self.spend(len(held.values))
        numbers = [self.term(item) for item in held.values]
        if len({number.node for number in numbers}) != 1:
            raise Error("a list of different numbers stands where one is needed.", "Give one number.")
        return numbers[0]

    def whole_number(self, value: Value) -> int | None:
        """Its value, if that is a fixed integer. A parameter that is not given counts as its default."""
        number = self.parameters.value(self.term(value).node)
        return int(number) if number is not None and number.denominator == 1 else None

    def view(self, held: Term | Unknown, *tensors: Tensor) -> Tensor:
        """A result that may or may not share the memory of these."""
        sharing = dict.fromkeys(other for tensor in tensors for other in (tensor, *tensor.sharing))
        self.spend(len(sharing) // 20)
        result = Tensor(held, list(sharing))
        for other in sharing:
            other.sharing.append(result)
        return result

    def overwrite(self, tensor: Tensor, held: Term | Unknown) -> None:
        stale = Error("an array is read after a view of it was changed in place.", "Work on a copy.")
        self.contents |= dict.fromkeys(tensor.sharing, Unknown(stale)) | {tensor: held}

    def invalidate(self, value: Value, error: Error) -> None:
        """What an array, a list or a mapping holds is no longer known."""
        if isinstance(value, Items):
            value.values = (Unknown(error),) * max(len(value.values), 1)
        elif isinstance(value, dict):
            value |= dict.fromkeys(value, Unknown(error))
        elif isinstance(value, Tensor) and isinstance(value.initial, Term) and value.initial.is_array:
            self.overwrite(value, Unknown(error))

    def parameter(self, name: str, default: Value) -> Value:
        """An argument or attribute as a parameter. A number always is one; anything else once it is set."""
        held = self.held(default)
        if isinstance(held, Term) and (not held.varies or name in self.parameters.given):
            node = self.parameters.declare(name, held.node)
            dtype = held.dtype if self.is_numpy and held.dtype in FORMATS else REAL
            return Tensor(Term(node, held.is_array, dtype, may_be_int=not held.is_float))
        if name in self.parameters.given:
            return Tensor(Term(self.parameters.declare(name, None), may_be_int=True))
        if isinstance(held, Unknown):
            mend = f"If {name} is a number, add {option('set', name, 1)}. Else write it out."
            return Unknown(Error(held.error.cause.marked, mend))
        return default

    def free_parameter(self, name: str) -> Tensor:
        """One that nothing in the code gives a value."""
        return Tensor(Term(self.parameters.free(name), may_be_int=True))

    def rule_out(self, error: Error) -> None:
        """The code fails at this place. So refuse the parameters that lead here, or else the code."""
        known = [test for test in self.path if isinstance(test, Term) and vectors.is_elementwise(test.node)]
        is_unknown = len(known) < len(self.path)
        if is_unknown and isinstance(error, Raised):
            return  # a check of types or shapes
        if is_unknown or any(test.varies for test in known):
            raise error
        reached = known[0].node
        for test in known[1:]:
            reached = builder.binary("and", reached, test.node)
        self.findings.needs.append((builder.unary("not", reached), error))


def _not_a_number(value: Value) -> Error:
    match value:
        case Unknown(error):
            return error
        case Indices():
            return Error("where gives indices here.", "Write where(condition, a, b).")
        case None | str():
            return Error(f"{value!r} stands where a number is needed.", "Give a number.")
        case Dotted(name) if "." not in name:
            return Error(f"'{name}' is a function.", f"Write {name}(x), or add {option('set', name, 1)}.")
        case Dotted(name):
            return Error(f"{excerpt(name)} is no number that can be read.", "Put its value in its place.")
    return Error("a function or an object stands where a number is needed.", "Call it, as in relu(x).")
