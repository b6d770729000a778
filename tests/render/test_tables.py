"""A large table is written by other code than a small one."""

import json
from pathlib import Path

import pytest

from tests.conftest import write

BLOCK = """data:
- {x: [1, null, 3], y: [1, 2, .inf], text: [a, b c, é]}
- {x: [1, 2], y: [3, 4], text: ["=1", "a,\\tb"]}
- {x: [u, "-v"], y: [.nan, 0.5]}
- {x: [-1, 2]}
"""


@pytest.mark.parametrize("extension", ["csv", "tsv", "json", "parquet"])
def test_size_does_not_change_what_is_written(run, monkeypatch, extension):
    path = write("a.yaml", BLOCK)
    assert run("eval", "relu", path, "-o", f"small.{extension}").status == 0
    monkeypatch.setattr("actcli.render.formats._is_large", lambda table: True)
    monkeypatch.setattr("actcli.render.polars_tables._CELLS_IN_MEMORY", 20)
    assert run("eval", "relu", path, "-o", f"large.{extension}").status == 0
    assert run("eval", f"large.{extension}") == run("eval", f"small.{extension}")
    if extension != "parquet":
        large, small = (Path(f"{size}.{extension}").read_bytes() for size in ("large", "small"))
        assert json.loads(large) == json.loads(small) if extension == "json" else large == small
