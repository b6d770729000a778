"""How the command line spells an option. Reports that are saved to a file spell it so too."""

from collections.abc import Sequence


def as_flag(keyword: str, values: Sequence[str]) -> str:
    """How the command line spells what a message names with `wording.option`."""
    flag = "--" + keyword.replace("_", "-")
    match keyword, list(values):
        case "derivative", _:
            return "-dd" if values == ["2"] else "-d"
        case "per", [kind]:
            return f"--per-{kind}"
        case "set", [name, value]:
            return f"{flag} {name}={value}"
        case _, [] | ["True"]:
            return flag
        case _, ["False"]:
            return "--no" + flag[1:]
    return f"{flag} {(',' if keyword in ('x', 'y') else ' ').join(values)}"
