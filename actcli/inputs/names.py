"""Give each trace a name of its own, and pick traces by name or pattern."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from actcli.data import Trace
from actcli.errors import Error, excerpt, suggestion
from actcli.wording import option


def matching(pattern: str, names: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """The names that the pattern picks, each with the texts that its `*` and `?` stood for.

    A name equal to the pattern is the only match. Brackets are plain text, as they are common in names.
    """
    if pattern in names:
        return {pattern: ()}
    parts = [re.escape(part).replace(r"\?", "(.)") for part in re.split(r"\*+", pattern)]
    # The first place where a middle part fits is as good as any, so the search need not go back.
    middle = "".join(f"(?>(.*?){part})" for part in parts[1:-1])
    regex = re.compile(parts[0] + middle + (f"(.*){parts[-1]}" if len(parts) > 1 else ""), re.DOTALL)
    return {name: match.groups() for name in names if (match := regex.fullmatch(name))}


def rows_by_name(names: Iterable[str]) -> dict[str, list[int]]:
    """The places at which each name stands."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        rows.setdefault(name, []).append(row)
    return rows


def picked_traces(found: Sequence[tuple[str, Trace]], patterns: Sequence[str], several: bool) -> list[Trace]:
    """The traces that the patterns pick, or all if there are none, each with a name of its own.

    Args:
        found: each trace, after the name of its file.
        several: whether there are several files. If so, a name that traces share gets its file in front.
    """
    plain = [trace.name or f"trace {i}" for i, (_, trace) in enumerate(found, 1)]
    with_file = [f"{path}: {own}" for (path, _), own in zip(found, plain)]
    counts = Counter(plain)
    unique = _numbered_apart(
        long if counts[own] > 1 and several else own for own, long in zip(plain, with_file)
    )
    picked = _picked_names(patterns, plain, unique, with_file)
    return [
        trace._replace(name=names[0])
        for (_, trace), *names in zip(found, unique, plain, with_file)
        if not patterns or picked.intersection(names)
    ]


def _numbered_apart(names: Iterable[str]) -> list[str]:
    """A name that comes again gets (2), (3), ... after it."""
    repeats, unique = Counter[str](), dict[str, None]()
    for base in names:
        name = base
        while name in unique:
            repeats[base] += 1
            name = f"{base} ({repeats[base] + 1})"
        unique[name] = None
    return list(unique)


def _picked_names(
    patterns: Sequence[str], plain: list[str], unique: list[str], with_file: list[str]
) -> set[str]:
    picked: set[str] = set()
    for pattern in patterns:
        matches = [pattern] if pattern in with_file else matching(pattern, [*plain, *unique])
        if not matches:
            known = dict.fromkeys(plain)
            hint = suggestion(pattern, known) or f"The traces are {excerpt(', '.join(known), 200)}."
            raise Error(f"{option('trace')}: there is no trace {excerpt(pattern)}.", hint)
        picked.update(matches)
    return picked
