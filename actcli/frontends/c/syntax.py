"""From tokens to tree-sitter's syntax tree.

C's grammar depends on which names are types, and tree-sitter guesses: `(T) - x` may be a subtraction
to it, and `x < a || x > (b)` a call of a template. So it is given a text in which those places are
spelt without doubt, and the words are read back from the true text, which has the same length.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise

import tree_sitter
import tree_sitter_cpp
from tree_sitter import Node as Part

from actcli.errors import Error, excerpt
from actcli.frontends.c.tokens import Token, at_line
from actcli.frontends.c.values import TYPES

_LANGUAGE = tree_sitter.Language(tree_sitter_cpp.language())
_NAME = re.compile(r"[^\W\d]\w*")
_QUALIFIER = re.compile(
    r"__(device|host|global|constant|(force|no)?inline|restrict)(__)?|\w*(INLINE|_API|CALL)"
)
_MACRO = re.compile(r"[A-Z][A-Z\d_]{2,}|__\w+")
_SPECIFIERS = ("static", "inline", "constexpr", "const", "auto", "void", "explicit", "typename")
_STARTS_TYPE = re.compile(r"const|volatile|typename|decltype|(un)?signed|long|short|char|void|struct|\w+_t")
_IN_TEMPLATE = re.compile(r"\w+|::|[,*&=<>]|>>|\.\.\.")
_LONGEST_TEMPLATE = 100  # tokens between < and >
_DEEPEST_TEMPLATE = 8
_CONSTRUCTS = {
    "do_statement": "a do loop",
    "switch_statement": "a switch",
    "goto_statement": "a goto",
    "gnu_asm_expression": "assembly",
    "pointer_expression": "a pointer",
    "subscript_expression": "an assignment to an array",
    "field_expression": "a member of an object",
    "union_specifier": "a bit cast through a union",
    "lambda_expression": "a lambda inside a function",
    "assignment_expression": "an assignment inside an expression",
    "update_expression": "++ or -- inside an expression",
}
_READING = ("binary_expression", "unary_expression", "conditional_expression", "return_statement")


class Syntax:
    """The syntax tree of some tokens, with the text and the lines of its parts."""

    def __init__(self, tokens: list[Token]) -> None:
        tokens = _without_qualifiers(tokens)
        words = [token.text for token in tokens]
        parsed = [word.encode(errors="replace") for word in _spelt(words)]
        self._true = b"".join(
            word.encode(errors="replace").ljust(len(spelt)) for word, spelt in zip(words, parsed)
        )
        self._ends = list(accumulate(map(len, parsed)))
        self._lines = [token.line for token in tokens] or [1]
        self.root = tree_sitter.Parser(_LANGUAGE).parse(b"".join(parsed)).root_node

    def text(self, part: Part | None) -> str:
        """With a space only between two words."""
        spaced = self._true[part.start_byte : part.end_byte].decode(errors="replace") if part else ""
        return re.sub(r"(?<!\w) | (?!\w)", "", " ".join(spaced.split()))

    def lines(self, part: Part) -> range:
        ends = (part.start_byte, max(part.start_byte, part.end_byte - 1))
        first, last = (self._lines[min(bisect_right(self._ends, at), len(self._lines) - 1)] for at in ends)
        return range(first, last + 1)

    def usings(self, part: Part) -> set[str]:
        """The `using` declarations that are in force at the part, such as "using namespace std;"."""
        return {text for text, reach in self._usings if part.start_byte in reach}

    @cached_property
    def _usings(self) -> list[tuple[str, range]]:
        found = [word.parent for word in self._occurrences("using") if word.parent]
        return [
            (self.text(using).replace("using::", "using "), range(using.end_byte, using.parent.end_byte))
            for using in found
            if using.parent
        ]

    def only_reads(self, array: Part) -> bool:
        """Whether each use of the declared array takes the value of an element, so that none changes it."""
        name = field(array, "declarator")
        return all(use == name or _is_element_read(use) for use in self._occurrences(self.text(name)))

    def _occurrences(self, word: str) -> Iterator[Part]:
        for found in re.finditer(rb"\b" + re.escape(word.encode(errors="replace")) + rb"\b", self._true):
            if part := self.root.descendant_for_byte_range(*found.span()):
                yield part

    def error(self, part: Part, cause: str, mend: str) -> Error:
        return at_line(self.lines(part).start, cause, mend)

    def refusal(self, part: Part, construct: str = "", mend: str = "") -> Error:
        """For valid code that is not read. The construct is named after the part, unless it is given."""
        construct = construct or _CONSTRUCTS.get(part.type) or f"this {part.type.replace('_', ' ')}"
        return self.error(part, f"{construct} cannot be read: {excerpt(self.text(part), 40)}.", mend)

    def check(self, part: Part) -> None:
        """Refuse a part that does not parse. It may be valid all the same, with the macros of a header."""
        if not part.has_error:
            return
        if "@if" in self.text(part):  # which the preprocessor leaves in place of such a block
            raise self.error(
                part, "the condition of an #if cannot be worked out.", "Keep the branch you mean."
            )
        while inner := next((child for child in part.children if child.has_error), None):
            part = inner
        if part.is_missing:
            lacking = "a name or a value" if part.is_named else excerpt(part.type)
            raise self.error(part, f"the C code seems to lack {lacking}.", "")
        raise self.error(part, f"cannot read the C code at {excerpt(self.text(part), 30)}.", "")


def _is_element_read(name: Part) -> bool:
    element = name.parent
    user = element and element.parent
    if not (element and user):
        return False
    if user.type == "sizeof_expression" or (user.parent and user.parent.type == "sizeof_expression"):
        return True
    if element.type != "subscript_expression":
        return False
    is_copied = element in (user.child_by_field_name("right"), user.child_by_field_name("value"))
    is_reference = user.children[0].type == "reference_declarator"
    return user.type in (*_READING, "argument_list") or (is_copied and not is_reference)


def field(part: Part, name: str) -> Part:
    """A part that the grammar requires."""
    found = part.child_by_field_name(name)
    if found is None:
        raise Error("the C code is incomplete.", "Give a whole function or expression.")
    return found


def descendants(part: Part) -> Iterator[Part]:
    waiting = [part]
    while waiting:
        yield (part := waiting.pop())
        waiting += reversed(part.named_children)


def _without_qualifiers(tokens: list[Token]) -> list[Token]:
    """CUDA's __device__ and its kin, and a name in capitals before a type, which is a macro for one.

    Labels of access go too, since members may be pasted without their class.
    """
    types = _type_names([token.text for token in tokens])
    kept: list[Token] = []
    for token in reversed(tokens):
        after = kept[-1].text if kept else ""
        if after == ":" and token.text in ("public", "private", "protected"):
            kept.pop()
            continue
        if token.text in types or not _is_qualifier(token.text, after, types):
            kept.append(token)
    return kept[::-1]


def _is_qualifier(word: str, after: str, types: set[str]) -> bool:
    if _MACRO.fullmatch(word) and (after in types or after in _SPECIFIERS):
        return True
    return bool(_QUALIFIER.fullmatch(word) and _NAME.fullmatch(after))


def _spelt(words: list[str]) -> list[str]:
    """Each word as the parser gets it, with the space after it."""
    spelt = [f"{word} " for word in words]
    for at, (before, word, after) in enumerate(zip(["", *words], words, [*words[1:], ""])):
        if word + after in ("()", "[[", "]]"):  # operator() and [[attributes]] allow no space
            spelt[at] = word
        elif word == "<" and before not in ("template", "operator") and not _opens_template(words, at):
            spelt[at] = "<= "
    types = _type_names(words)
    types -= _hidden(words, types)
    for start, end in _brackets(words):
        spelt[start] = _opening(words, start, end, types) or spelt[start]
    return spelt


def _hidden(words: list[str], types: set[str]) -> set[str]:
    """The types whose names a variable takes, as in `float half = 0.5f`."""
    triples = zip(words, words[1:], words[2:])
    return {word for before, word, after in triples if before in types and after in ("=", ",", ")")}


def _brackets(words: list[str]) -> Iterator[tuple[int, int]]:
    opened: list[int] = []
    for at, word in enumerate(words):
        if word == "(":
            opened.append(at)
        elif word == ")" and opened:
            yield opened.pop(), at


def _opening(words: list[str], start: int, end: int, types: set[str]) -> str | None:
    """A spelling of the opening bracket that settles whether the pair is a cast."""
    outside, after = "".join(words[start - 1 : start]), "".join(words[end + 1 : end + 2])
    if outside.isidentifier() and outside != "return":
        return None
    first = words[start + 1]
    if first in types and end == start + 2:
        return "(const "  # can only be a cast
    if not first.isidentifier() or after not in ("+", "-", "*", "&", "&&"):
        return None
    is_type = (first in types or _STARTS_TYPE.fullmatch(first)) and words[start + 2] != "("
    return None if is_type else "(+ "  # cannot be one


def _type_names(words: list[str]) -> set[str]:
    names, in_typedef = set(TYPES), False
    for word, after in pairwise(words):
        in_typedef |= word == "typedef"
        if word in ("typename", "class", "using"):
            names.add(after)
        elif in_typedef and after == ";":
            names.add(word)
            in_typedef = False
    return names


def _opens_template(words: list[str], at: int) -> bool:
    depth = 0
    for word in words[at : at + _LONGEST_TEMPLATE]:
        depth += {"<": 1, ">": -1, ">>": -2}.get(word, 0)
        if not 0 < depth < _DEEPEST_TEMPLATE or not _IN_TEMPLATE.fullmatch(word):
            break
    return depth <= 0 and bool(_NAME.fullmatch(words[at - 1]))
