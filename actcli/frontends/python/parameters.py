"""The names that a user may set: a function's arguments, a layer's attributes, and undefined names."""

from collections.abc import Collection
from fractions import Fraction

from actcli.formula.tree import Node, fold, interpret, nodes
from actcli.frontends.formula import builder

_RATIONAL_STEPS = ("add", "neg", "mul", "div", "floor", "pow")


class Parameters:
    """Each is a node of the tree. `given` names those that the user will give a value."""

    def __init__(self, given: Collection[str]) -> None:
        self.given = given
        self.notes: list[str] = []
        self._by_name: dict[str, Node] = {}
        self._names: dict[Node, str] = {}
        self._defaults: dict[Node, Node | None] = {}

    def free(self, name: str) -> Node:
        """The parameter of that name, which is made without a default if it is new."""
        if name not in self._by_name:
            # Its name may still change, so the node has only a number until `named` is called.
            parameter = builder.parameter(str(len(self._names)))
            self._by_name[name], self._names[parameter], self._defaults[parameter] = parameter, name, None
        return self._by_name[name]

    def declare(self, name: str, default: Node | None) -> Node:
        """A parameter with this default. An earlier one of that name with another value gives way."""
        earlier = self._by_name.get(name)
        if default and default is earlier:
            return default
        if default and earlier:
            self._give_way(name)
        parameter = self.free(name)
        self._defaults[parameter] = default
        return parameter

    def _give_way(self, name: str) -> None:
        """After `self.alpha = log(alpha)`, alpha is the attribute and alpha_init the argument."""
        other = name + "_init"
        while other in self._by_name:
            other += "_"
        self._by_name[other] = self._by_name.pop(name)
        self._names[self._by_name[other]] = other
        if name in self.given:
            self.notes.append(f"{name} is the attribute. The argument that it starts from is {other}.")

    def unset(self) -> list[str]:
        """The names that have neither a default nor a given value."""
        return [name for name, parameter in self._by_name.items() if self.is_unset(parameter)]

    def is_unset(self, tree: Node) -> bool:
        return tree in self._names and not self._defaults[tree] and self._names[tree] not in self.given

    def has_unset(self, tree: Node) -> bool:
        """Whether the tree needs a parameter that has no value, also by way of defaults."""
        for part in nodes(tree):
            default = self._default_in_force(part)
            if self.is_unset(part) or (default and self.has_unset(default)):
                return True
        return False

    def lacks_default(self, tree: Node) -> bool:
        """Whether the tree holds a parameter of which the code says nothing, so that it may be an array."""
        return any(part in self._names and not self._defaults[part] for part in nodes(tree))

    def value(self, tree: Node) -> Fraction | None:
        """The tree's value, if it is rational arithmetic on numbers and on parameters that are not given."""

        def step(part: Node, *args: Fraction | None) -> Fraction | None:
            if default := self._default_in_force(part):
                return self.value(default)
            known = [builder.number(arg) for arg in args if arg is not None]
            if part.op in _RATIONAL_STEPS and len(known) == len(args):
                part = fold(part.op, *known)
            return builder.literal(part)

        return interpret((tree,), step)[0]

    def _default_in_force(self, tree: Node) -> Node | None:
        return None if self._names.get(tree) in self.given else self._defaults.get(tree)

    def named(self, tree: Node) -> Node:
        """The tree with each parameter under its final name."""
        changes = {key: builder.parameter(name) for key, name in self._names.items()}
        return builder.replaced(tree, changes) if changes else tree

    def defaults(self) -> dict[str, Node | None]:
        return {self._names[key]: default and self.named(default) for key, default in self._defaults.items()}
