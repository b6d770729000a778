"""Read a pickle as data. The standard unpickler can be made to crash even when it may import nothing."""

import pickletools
from collections.abc import Callable
from typing import Any

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = {
    *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "LONG4", "FLOAT", "BINFLOAT"),
    *("BINUNICODE", "SHORT_BINUNICODE", "BINSTRING", "SHORT_BINSTRING"),
    *("BINBYTES", "SHORT_BINBYTES", "BYTEARRAY8"),
}
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_OPERANDS = {
    "APPEND": 1,
    "SETITEM": 2,
    "STACK_GLOBAL": 2,
    "REDUCE": 2,
    "NEWOBJ": 2,
    "NEWOBJ_EX": 3,
    "BINPERSID": 1,
}
_DROPPING = {"BUILD": 1, "POP": 1}  # BUILD sets attributes, such as a state dict's versions
_POPS = _TUPLES | _OPERANDS | _DROPPING
_WITHOUT_EFFECT = {"PROTO", "FRAME", "STOP", "POP_MARK", "ADDITEMS", *_DROPPING}


class Foreign:
    """Stands for a class or function that is never imported, and for anything that it would make."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, *arguments: Any) -> "Foreign":
        return self

    def __repr__(self) -> str:
        return self.name


def read_pickle(pickled: bytes, named: Callable[[str], Any], persistent: Callable[[Any], Any]) -> Any:
    """The lists, dicts, tuples and plain values in a pickle.

    Raises ValueError, LookupError or TypeError if the pickle is damaged.

    Args:
        named: gives what a dotted name stands for. Nothing is called but what it returns.
        persistent: gives the object for an id, by which the pickle refers to something outside it.
    """
    machine = _Machine(named, persistent)
    for opcode, argument, _ in pickletools.genops(pickled):
        machine.step(opcode, argument)
    (top,) = machine.stack
    return top


class _Machine:
    """The stack machine that a pickle is a program for."""

    def __init__(self, named: Callable[[str], Any], persistent: Callable[[Any], Any]) -> None:
        self.named, self.persistent = named, persistent
        self.stack: list[Any] = []
        self.outer: list[list[Any]] = []  # the stack below each mark
        self.memo: dict[int, Any] = {}

    def step(self, opcode: pickletools.OpcodeInfo, argument: Any) -> None:
        name, operands = opcode.name, self._operands(opcode)
        if name in _LITERALS:
            self.stack.append(argument)
        elif name in ("BINPUT", "LONG_BINPUT", "MEMOIZE"):
            self.memo[len(self.memo) if argument is None else argument] = self.stack[-1]
        elif name in ("BINGET", "LONG_BINGET"):
            self.stack.append(self.memo[argument])
        elif name == "MARK":
            self.outer.append(self.stack)
            self.stack = []
        elif name in ("APPEND", "APPENDS", "SETITEM", "SETITEMS"):
            _fill(self.stack[-1], operands, as_pairs=name.startswith("SET"))
        elif name not in _WITHOUT_EFFECT:
            self.stack.append(self._made(name, argument, operands))

    def _operands(self, opcode: pickletools.OpcodeInfo) -> list[Any]:
        """Takes them off the stack: all above the last mark, or a fixed number."""
        if pickletools.markobject in opcode.stack_before:
            marked, self.stack = self.stack, self.outer.pop()
            return marked
        return [self.stack.pop() for _ in range(_POPS.get(opcode.name, 0))][::-1]

    def _made(self, name: str, argument: Any, operands: list[Any]) -> Any:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        match name:
            case "TUPLE" | "EMPTY_TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                return tuple(operands)
            case "EMPTY_LIST":
                return []
            case "EMPTY_DICT":
                return {}
            case "EMPTY_SET" | "FROZENSET":
                return Foreign("set")
            case "GLOBAL" | "INST":
                return self.named(argument.replace(" ", "."))
            case "STACK_GLOBAL":
                return self.named(".".join(operands))
            case "BINPERSID":
                return self.persistent(*operands)
            case "REDUCE" | "NEWOBJ" | "NEWOBJ_EX":
                return operands[0](*operands[1])
        raise ValueError(f"opcode {name}")


def _fill(container: Any, items: list[Any], as_pairs: bool) -> None:
    if isinstance(container, Foreign):
        return
    if as_pairs:
        dict.update(container, zip(map(_key, items[::2]), items[1::2], strict=True))
    else:
        list.extend(container, items)


def _key(key: Any) -> Any:
    """Hashing nested tuples can overflow the stack, so a key is a plain value or a few of them."""
    parts = key if isinstance(key, tuple) and len(key) < 10 else (key,)
    if any(isinstance(part, tuple | list | dict) for part in parts):
        raise ValueError("odd key")
    is_plain = all(isinstance(part, str | bytes | int | float | Foreign | None) for part in parts)
    return key if is_plain else Foreign("key")  # such as a tensor, in an optimiser's state
