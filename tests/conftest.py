import csv
import io
import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import mpmath
import pytest

from actcli.cli.main import main

ROOT = Path(__file__).parent.parent
DATA = ROOT / "tests" / "data"
COMMAND = [sys.executable, "-m", "actcli"]


def _refuse(constant):
    raise AssertionError(f"{constant} is not strict JSON")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out)))

    def column(self, name):
        return [float(row[name]) for row in self.rows]

    def json(self, exact=False):
        assert self.status != 2, self.err
        return json.loads(self.out, parse_constant=_refuse, parse_float=Decimal if exact else float)

    def is_refusal(self, *words):
        assert (self.status, self.out) == (2, ""), self
        assert self.err.startswith("Error: ") and self.err.count("\n") == 1, self.err
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ACTCLI_DEBUG", "1")  # so that a crash is not taken for a refusal
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    with mpmath.workprec(1500):
        yield


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return Outcome(main(list(map(str, arguments))), *capsys.readouterr())

    return run


def write(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def spawn(*arguments, stdin=b"", env=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | (env or {}),
        timeout=60,
    )
    return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())


def listed(values):
    return ",".join(repr(float(value)) for value in values)
