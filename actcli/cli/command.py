"""How every command reads its arguments and lays out its help."""

import inspect
import re
from collections import Counter
from enum import IntEnum
from typing import Any

import click


class Status(IntEnum):
    DONE = 0
    FAILED = 1
    ERROR = 2
    UNDECIDED = 3
    INTERRUPTED = 130
    PIPE_CLOSED = 141


SECTIONS = ("Options", "More options", "Reading files", "Precision", "Figure")
_MISREAD = {  # a number after these would be taken for a constant function
    **dict.fromkeys(("--x", "-x"), "Join the inputs with commas: --x -1,0,1."),
    "--y": "Join the outputs with commas: --y 0,0.5.",
    **dict.fromkeys(("-d", "--derivative"), "Write -d for the first derivative, or -dd for the second too."),
}


class Option(click.Option):
    def __init__(self, *args: Any, section: str = SECTIONS[0], **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.section = section


class Command(click.Command):
    """Its epilog is a list of examples, and a formula may begin with a minus sign."""

    def _options(self, ctx: click.Context) -> list[click.Option]:
        return [param for param in self.get_params(ctx) if isinstance(param, click.Option)]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for section in SECTIONS:
            alike = [
                option for option in self._options(ctx) if getattr(option, "section", SECTIONS[1]) == section
            ]
            if rows := [row for option in alike if (row := option.get_help_record(ctx))]:
                with formatter.section(section):
                    formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for line in inspect.cleandoc(self.epilog or "").splitlines():
                formatter.write(f"  {line}\n")

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = self._with_formulas_shielded(ctx, args)
        if not ctx.resilient_parsing:  # which is for completion
            self._refuse_repeats(ctx, args)
        return super().parse_args(ctx, args)

    def _with_formulas_shielded(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A formula such as -x gets a space in front, so that click does not take it for an option."""
        value_counts = {name: _value_count(option) for option in self._options(ctx) for name in option.opts}
        shielded, values_due, previous = [], 0, ""
        for arg in args:
            if values_due:
                shielded.append(arg)
                values_due -= 1
                continue
            if previous in _MISREAD and re.fullmatch(r"-?[\d.]+,?", arg):
                raise click.UsageError(f"'{arg}' stands alone. {_MISREAD[previous]}", ctx)
            shielded.append(" " + arg if _is_negative_formula(arg) else arg)
            previous, values_due = arg, value_counts.get(arg, 0)
        return shielded

    def _refuse_repeats(self, ctx: click.Context, args: list[str]) -> None:
        """click would keep the last value, and silently drop the first."""
        times = Counter(self.make_parser(ctx).parse_args(list(args))[2])
        for option in self._options(ctx):
            if times[option] > 1 and _value_count(option) and not option.multiple:
                raise click.UsageError(f"{option.opts[-1]} was given twice, and takes one value.", ctx)


def _value_count(option: click.Option) -> int:
    return 0 if option.is_flag or option.count else option.nargs


def _is_negative_formula(arg: str) -> bool:
    return arg[:1] == "-" and arg[1:2] not in ("", "-") and not _is_short_options(arg)


def _is_short_options(arg: str) -> bool:
    return (arg[1:].isalpha() and arg not in ("-x", "-e", "-pi")) or (arg.startswith("-o") and "(" not in arg)
