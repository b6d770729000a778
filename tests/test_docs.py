import doctest
import importlib
import inspect
import math
import re
import shlex
import shutil
import sys
from pathlib import Path

import click
import pytest

import actcli
from actcli import caps
from actcli.cli.group import cli
from tests import catalogue_table
from tests.conftest import ROOT, write

PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}

WITH_EXAMPLES = sorted(
    path for path in ROOT.glob("actcli/**/*.py") if "    >>> " in path.read_text(encoding="utf-8")
)


def examples(text):
    """Each command in a console block, with the lines shown under it."""
    for block in re.findall(r"^```console\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            yield shlex.split(command), shown


def skip_without_torch(text):
    if re.search(r"import [\w, ]*torch", text):
        pytest.importorskip("torch")


def words(text):
    """But for the versions of the compiler and of Python, which are those of the machine."""
    return re.sub(r"Run with (.|\n  )*", "", text).split()


def agrees(printed, shown):
    """The last digits of a long decimal can differ between processors."""
    is_long = re.fullmatch(r"-?\d+\.\d{9,}(e.\d+)?", shown)
    return printed == shown or (is_long and math.isclose(float(printed), float(shown), rel_tol=1e-6))


@pytest.mark.parametrize("page", sorted(p for p in PAGES if "```console" in PAGES[p]), ids=lambda p: p.name)
def test_examples_print_what_is_shown(run, monkeypatch, page):
    skip_without_torch(PAGES[page])
    shutil.copytree(ROOT / "sample_configs", "sample_configs")
    shutil.copytree(ROOT / "docs" / "samples", "docs/samples")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for (program, *arguments), shown in examples(PAGES[page]):
        if program == "cat":
            write(arguments[0], shown)
        else:
            _, out, err = run(*arguments)
            pairs = zip(words(out + err), words(shown), strict=True)
            assert all(agrees(*pair) for pair in pairs), out + err
    for image in re.findall(r"!\[.*\]\((.*)\)", PAGES[page]):
        assert Path(Path(image).name).exists(), f"no command on the page draws {image}"


@pytest.mark.parametrize("page", sorted(p for p in PAGES if "```pycon" in PAGES[p]), ids=lambda p: p.name)
def test_python_examples_give_what_is_shown(page):
    text = "\n".join(re.findall(r"^```pycon\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL))
    skip_without_torch(text)
    test = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, page.name, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)
def test_links_lead_somewhere(page):
    for path, _, anchor in (link.partition("#") for link in re.findall(r"\]\((.*?)\)", PAGES[page])):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or re.search(f"^#+ {anchor.replace('-', '[- ]')}[?]?$", PAGES[target], re.M | re.I)


@pytest.mark.parametrize("name", actcli.__all__)
def test_each_public_name_has_a_docstring_with_an_example(name):
    public = getattr(actcli, name)
    assert public.__doc__ and not public.__doc__.startswith(f"{name}(")  # as a dataclass would make up
    assert ">>>" in public.__doc__
    if inspect.isfunction(public) and name != "function":
        kinds = [parameter.kind for parameter in inspect.signature(public).parameters.values()]
        assert inspect.Parameter.VAR_KEYWORD not in kinds and (not kinds or "Args:" in public.__doc__)


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_examples_in_docstrings_give_what_is_shown(path):
    skip_without_torch(path.read_text(encoding="utf-8"))
    module = importlib.import_module(
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    )
    outcome = doctest.testmod(module, optionflags=doctest.ELLIPSIS)
    assert outcome.attempted and not outcome.failed


def test_every_command_and_option_is_documented():
    text = "".join(PAGES.values())
    options = [p for command in cli.commands.values() for p in command.params if isinstance(p, click.Option)]
    names = [*(f"actcli {name}" for name in cli.commands), *(name for p in options for name in p.opts)]
    assert [name for name in names if not re.search(rf"[` ]{name}[` ]", text)] == []


def test_the_catalogue_page_is_current():
    assert PAGES[catalogue_table.PAGE] == catalogue_table.page(), "run python -m tests.catalogue_table"


def test_the_limits_are_those_in_force():
    stated = re.findall(r"\| ([\d,]+) \|", PAGES[ROOT / "docs" / "files.md"])
    assert stated == [f"{value:,}" for name, value in vars(caps).items() if name.isupper()]
