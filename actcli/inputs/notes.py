"""Find the data blocks in Markdown and other prose."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from actcli.errors import closest

TOP_KEYS = ("data", "activations", "set", "range", "points", "derivative", "layout", "network", "weights")
BLOCK_START = re.compile(
    r"""^([ \t]*)["']?(?:data|activations|network)["']?[ \t]*:[ \t]*(?:[\[&#].*)?\r?$""", re.M
)
FENCE = re.compile(r"^([ \t>]*)(`{3,}|~{3,})[ \t]*\{?\.?([\w-]*)[^`\n]*$", re.MULTILINE)
_KEY = re.compile(r"([\w-]+)[ \t]*:(?:\s|$)")
_MENTIONS_DATA = re.compile(r"""(?:^|[{,])\s*["']?(?:data|activations|network)["']?\s*:""", re.MULTILINE)


class Block(NamedTuple):
    text: str
    first_line: int
    required: bool  # if not, it may be some other program's settings


def blocks(text: str) -> Iterator[Block]:
    lines = text.split("\n")
    at = floor = lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:] else 0  # front matter
    while at < len(lines):
        if fence := FENCE.match(lines[at]):
            margin, marks, language = len(fence[1]), fence[2], fence[3].lower()
            closing = (i for i in range(at + 1, len(lines)) if _closes(lines[i], marks))
            end = next(closing, len(lines))
            body = "\n".join(line[:margin].lstrip(" \t>") + line[margin:] for line in lines[at + 1 : end])
            if language == "plotly" or (language in ("yaml", "yml", "json") and _MENTIONS_DATA.search(body)):
                yield Block(body, at + 2, language == "plotly")
            elif language in ("", "text") and BLOCK_START.match(body):
                yield Block(body, at + 2, False)
            at = floor = end + 1
        elif start := BLOCK_START.match(lines[at]):
            margin, first = len(start[1]), at
            while first > floor and (
                _is_own_key(lines[first - 1][margin:]) or lines[first - 1][margin:][:1] in (" ", "\t")
            ):
                first -= 1
            while first < at and not _is_own_key(lines[first][margin:]):
                first += 1
            at = floor = _block_end(lines, at, margin)
            yield Block("\n".join(line[margin:] for line in lines[first:at]), first + 1, False)
        else:
            at += 1


def _closes(line: str, marks: str) -> bool:
    bare = line.strip(" \t>")
    return bare.startswith(marks) and not bare.strip(marks[0])


def _is_own_key(line: str) -> bool:
    key = _KEY.match(line)
    return bool(key and key[1] in TOP_KEYS)


def _block_end(lines: list[str], start: int, margin: int) -> int:
    open_brackets, after_blank, flush_items = 0, False, None
    for at in range(start, len(lines)):
        line = lines[at][margin:]
        if not lines[at].strip() or line.startswith("#"):
            after_blank = True
            continue
        key = _KEY.match(line)
        if at == start or line[:1] in (" ", "\t", "\xa0"):
            flush_items = flush_items if at == start else bool(flush_items)
        elif line.startswith("- ") and flush_items is not False and (not after_blank or _KEY.match(line[2:])):
            flush_items = True
        elif key and (not after_blank or (key[1].islower() and closest(key[1], (*TOP_KEYS, "x", "y"), 0.8))):
            if key[1] == "data" and any(each[margin:].startswith("data") for each in lines[start:at]):
                return at
            flush_items = None
        elif open_brackets <= 0 or FENCE.match(line):
            return at
        if lines[at][:margin].strip():
            return at
        open_brackets += line.count("[") + line.count("{") - line.count("]") - line.count("}")
        after_blank = False
    return len(lines)
