"""YAML and JSON as lists, dicts and text, with line numbers.

YAML is built from the C parser's events. That is four times as fast as PyYAML's loaders, and leaves
every scalar but null as text, so `010` is not 8, `1e3` is a number and `no` stays a word.
"""

import json
import math
import re
from collections import Counter
from itertools import chain
from typing import Any

import yaml

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.inputs.numbers import too_large

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_INDENT = re.compile(r"^ *[\t\xa0][ \t\xa0]*", re.MULTILINE)
# A long list of plain numbers goes through the parser as one tagged text, and not as an event for each.
_NUMBERS = "!numbers"
_NUMBER_LIST = re.compile(r"^([ -]*[xyz]: )\[((?:[-+\d.eE]++, ?){9,}+[-+\d.eE]++)\]$", re.MULTILINE)
# Whole numbers, with a space after some commas and not after others, as in [0,5, 1,5] or [500, 1,000]
_UNEVEN_LIST = r"[xyz]: \[((?:-?\d++(?:,\d++|(?:,\d{3})++)?, )++-?\d++(?:,\d++|(?:,\d{3})++)?)\]"


class BadSyntax(Error):
    """The text may still be in another format."""


class Items(list):
    """A YAML list that knows its lines."""

    is_reused = False  # by an alias

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: list[int] = []
        self.quoted = 0  # how many of them


class Keys(dict):
    """A YAML mapping that knows its lines."""

    is_reused = False

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


def all_are(values: Any, kind: Any) -> bool:
    """Whether there are values, and all are instances of this type."""
    return bool(values) and all(issubclass(found, kind) for found in set(map(type, values)))


def is_flat(value: Any) -> bool:
    return isinstance(value, list) and all_are(value, str | int | float | None)


def is_quoted(items: list) -> bool:
    """Whether every item was written as text, whatever it looks like."""
    return items.quoted == len(items) if isinstance(items, Items) else all_are(items, str)


def place_of(file: str, container: Any, key: Any = None) -> str:
    """The file, with the line of a container or of one of its entries if that is known."""
    if not isinstance(container, Items | Keys):
        return file
    known = key is not None and (isinstance(container, Items) or key in container.lines)
    return f"{file}, line {container.lines[key] if known else container.line}"


def load_json(text: str, file: str) -> Any:
    """Quick, but without line numbers. Raises BadSyntax for anything that `load_yaml` may explain better."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = dict(pairs)
        if len(keys) < len(pairs):
            twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise ValueError(f"{excerpt(twice)} is given twice")
        return keys

    def finite(written: str) -> float:
        if math.isinf(value := float(written)):
            raise too_large(written).within(file)
        return value

    may_overflow = re.search(r"e\+?\d{3}", text) or re.search(r"E\+?\d{3}", text)  # the hook is slow
    try:
        top = json.loads(text, object_pairs_hook=unique, parse_float=finite if may_overflow else None)
    except Error:
        raise
    except ValueError as error:
        raise BadSyntax(f"{file}: {getattr(error, 'msg', error)}.", "Correct the JSON.") from None
    except RecursionError:
        raise _too_deep(file) from None
    if text.count("[") + text.count("{") > caps.NESTING and _is_too_deep(top):
        raise _too_deep(file)
    return top


def _is_too_deep(top: Any) -> bool:
    level = [[top]]
    for _ in range(caps.NESTING + 1):
        contents = (owner.values() if type(owner) is dict else owner for owner in level)
        level = [value for value in chain.from_iterable(contents) if type(value) in (list, dict)]
    return bool(level)


def _too_deep(place: str) -> Error:
    return Error(f"{place}: it is nested more than {caps.NESTING} deep.", "Flatten it.")


def load_yaml(text: str, file: str, first_line: int = 1) -> list[Any]:
    """Every document in the text that is not empty."""
    if "\t" in text or "\xa0" in text:
        text = _INDENT.sub(lambda blank: blank[0].replace("\t", "  ").replace("\xa0", " "), text)
        text = re.sub(r"(?m)^([ -]*\w+:)\xa0", r"\1 ", text)  # as pasted from a web page
    _refuse_commas_in_numbers(text, file, first_line)
    text = _NUMBER_LIST.sub(rf"\1{_NUMBERS} '\2'", text)
    try:
        return _Composer(text, file, first_line).documents()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, file, first_line) from None
    except yaml.YAMLError:
        raise BadSyntax(f"{file}: it holds control characters.", "Save it as plain UTF-8 text.") from None


def _refuse_commas_in_numbers(text: str, file: str, first_line: int) -> None:
    if not re.search(r",\d", text):  # only for speed
        return
    for match in re.finditer(_UNEVEN_LIST, text):
        joined = [item for item in match[1].split(", ") if "," in item]
        if len(joined) > 1 or re.search(r"-0,\d|\d,0\d", match[1]):
            line = first_line + text.count("\n", 0, match.start())
            raise Error(
                f"{file}, line {line}: {excerpt(joined[0])} may be one number or two.",
                "Write decimal points and no grouping, and a space after every comma.",
            )


def _syntax_error(error: yaml.MarkedYAMLError, file: str, first_line: int) -> Error:
    if "nesting" in (error.problem or ""):
        return _too_deep(file)
    mark, mend = error.problem_mark, "Check the indentation and colons."
    if error.context_mark and re.search("flow|quoted", error.context or ""):
        mark, mend = error.context_mark, "Close the bracket or quote that opens there."
    return BadSyntax(f"{file}, line {(mark.line if mark else 0) + first_line}: {error.problem}.", mend)


class _Composer:
    """Builds lists and mappings from the parser's events, within the limits on nesting and aliases."""

    def __init__(self, text: str, file: str, first_line: int) -> None:
        self.next = _LOADER(text).get_event
        self.file, self.first_line = file, first_line
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = self.aliased = 0

    def documents(self) -> list[Any]:
        found = []
        while event := self.next():
            if isinstance(event, yaml.DocumentStartEvent):
                found.append(self._value(self.next(), 0))
        return [top for top in found if top is not None]

    def _place(self, event: Any) -> str:
        return f"{self.file}, line {event.start_mark.line + self.first_line}"

    def _error(self, event: Any, cause: str, mend: str) -> Error:
        return Error(f"{self._place(event)}: {cause}", mend)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if event.tag == _NUMBERS and isinstance(event, yaml.ScalarEvent):
            return self._numbers(event)
        if event.tag and not re.fullmatch(r"!|tag:yaml\.org,2002:(str|int|float|null|seq|map)", event.tag):
            raise self._error(
                event, f"the tag {excerpt(event.tag)} is not read.", "Write plain lists and numbers."
            )
        before = self.values
        self.values += 1
        value = self._scalar(event) if isinstance(event, yaml.ScalarEvent) else self._container(event, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def _scalar(self, event: Any) -> str | None:
        return None if event.value in _NULLS and not event.style else event.value

    def _container(self, event: Any, depth: int) -> Items | Keys:
        if depth >= caps.NESTING:
            raise _too_deep(self._place(event))
        compose = self._items if isinstance(event, yaml.SequenceStartEvent) else self._keys
        return compose(event.start_mark.line + self.first_line, depth + 1)

    def _numbers(self, event: Any) -> Items:
        items = Items(event.start_mark.line + self.first_line)
        items += event.value.replace(" ", "").split(",")
        items.lines = [items.line] * len(items)
        self.values += len(items)
        return items

    def _alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self._error(
                event, f"*{event.anchor[:60]} refers to nothing.", "Define it first, or quote the text."
            )
        value, size = self.anchors[event.anchor]
        if isinstance(value, Items | Keys):
            value.is_reused = True
        self.values += size
        self.aliased += size
        if self.aliased > caps.ALIAS_VALUES:
            raise self._error(
                event, f"aliases expand to more than {caps.ALIAS_VALUES:,} values.", "Use fewer."
            )
        return value

    def _items(self, line: int, depth: int) -> Items:
        items, next_event, first_line = Items(line), self.next, self.first_line
        while type(event := next_event()) is not yaml.SequenceEndEvent:
            plain = type(event) is yaml.ScalarEvent and not (event.anchor or event.tag)
            items.append(event.value if plain else self._value(event, depth))
            items.quoted += plain and bool(event.style)
            items.lines.append(event.start_mark.line + first_line)
        self.values += len(items)
        return items

    def _keys(self, line: int, depth: int) -> Keys:
        keys = Keys(line)
        while not isinstance(event := self.next(), yaml.MappingEndEvent):
            key = self._value(event, depth)
            key = "null" if key is None else key
            if not isinstance(key, str):
                raise self._error(event, "a key is a list or a mapping.", "Use a plain word.")
            if key in keys.lines:
                raise self._error(event, f"{excerpt(key)} is given twice.", "Remove or rename one.")
            value = self._value(self.next(), depth)
            if key == "<<":
                for merged in value if isinstance(value, list) else [value]:
                    keys.update(merged | keys if isinstance(merged, dict) else {})
            else:
                keys[key], keys.lines[key] = value, event.start_mark.line + self.first_line
        return keys
