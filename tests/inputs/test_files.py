"""Telling the formats apart, opening sources, and naming traces."""

import bz2
import gzip
import io
import lzma
import os
import random
import sys
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save

import actcli
from actcli.destination import whole_or_nothing
from actcli.inputs.names import matching
from tests.conftest import spawn, write
from tests.inputs.samples import BLOCK, INPUTS, VEE


@pytest.mark.parametrize(
    "content", [BLOCK.encode(), VEE.encode(), save({"x": np.array([-1, 0, 1]), "y": np.array([1, 0, 1])})]
)
def test_standard_input(content):
    assert spawn("eval", "-", stdin=content).out == VEE


def test_a_closed_standard_input(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert run("eval", "-").is_refusal("standard input is closed")


@pytest.mark.parametrize(("name", "text"), [("a.csv.gz", VEE), ("a.yaml.gz", BLOCK), ("a", VEE)])
def test_gzip(run, name, text):
    packed = gzip.compress(text.encode())
    assert run("eval", write(name, packed)) == (0, VEE, "")
    assert run("eval", write(name, packed[:-9])).is_refusal("truncated")


@pytest.mark.usefixtures("any_size")
def test_text_is_not_taken_for_a_packed_format(run):
    assert run("eval", write("a.csv", "name,x\nx^2,1\nPAR1,2\n")).column("x") == [1, 2]
    assert run("eval", write("a.csv", "x^2,1\nx^3,2\n")).column("x") == [1, 2]


@pytest.mark.parametrize("name", ["a.mem", "a.MIF", "a.hex", "a.coe"])
def test_hardware_memory_files(run, name):
    assert run("check-monotonic", write(name, "00\n10\n80\n")).is_refusal("radix", "sign")


def test_binary_words_under_another_extension(run):
    assert run("check-monotonic", write("a.txt", "0000\n0001\n0111\n1111\n")).is_refusal("radix", "sign")
    assert run("eval", write("a.txt", "1000\n1001\n1010\n1100\n")).column("x") == [1000, 1001, 1010, 1100]


def test_options_that_a_file_cannot_use(run):
    np.save("a.npy", [1.0])
    write("a.yaml", BLOCK)
    assert "--x-column has no effect" in run("eval", "a.yaml", "--x-column", "y").err
    assert "--bits has no effect" in run("eval", "a.yaml", "--bits", "float16").err
    assert "--header has no effect" in run("eval", "a.yaml", "--header").err
    assert "--no-header has no effect" in run("eval", "a.npy", "--no-header").err


def test_archives_and_several_files(run):
    np.savez("a.npz", X=[1, 2], up=[3, 4], down=[2, 1])
    np.savez("b.npz", up=[[1, 2]], other=[5])
    names = [row["trace"] for row in run("eval", "a.npz", "b.npz", "--summary").rows]
    assert names == ["a.npz: up", "down", "b.npz: up", "other"]
    assert run("eval", "a.npz", "--trace", "dwon").is_refusal("Did you mean 'down'")


def test_patterns(run):
    names = ["h.0.gate", "h.11.gate", "h.0.up", "a*", "ab", "w[0]"]
    assert matching("h.*.ga?e", names) == {"h.0.gate": ("0", "t"), "h.11.gate": ("11", "t")}
    assert (list(matching("a*", names)), list(matching("*[0]", names))) == (["a*"], ["w[0]"])
    assert not matching("*a" * 30 + "b", ["a" * 200])
    write("a.csv", "x,h.0.gate,h.0.up,h.1.gate\n1,2,3,4\n")
    assert run("eval", "a.csv", "--trace", "*gate").column("y") == [2, 4]
    assert run("eval", "a.csv", "--trace", "*down").is_refusal("no trace")


def test_every_trace_has_a_name_of_its_own(run):
    write("a.yaml", "data: [{name: a, x: [1]}, {name: a, x: [2]}, {name: a (2), x: [3]}]")
    assert len({row["trace"] for row in run("eval", "a.yaml").rows}) == 3


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="needs a list of descriptors")
def test_no_descriptor_stays_open():
    pl.DataFrame({"x": [1.0]}).write_parquet("a.parquet")
    paths = [
        "a.parquet",
        write("a.csv", VEE),
        write("a.csv.gz", gzip.compress(VEE.encode())),
        write("a.md", BLOCK),
    ]
    kept, counts = [], []
    for _ in range(10):
        kept += [actcli.evaluate("relu", path) for path in paths]
        with pytest.raises(actcli.Error):
            actcli.evaluate(write("bad.csv", "x,y\n1\n"))
        counts.append(len(os.listdir("/proc/self/fd")))
    assert counts[-1] == counts[0]


def test_mangled_files_give_a_result_or_a_clear_error(run):
    rng = random.Random(0)
    samples = [(path.name, path.read_bytes()) for path in sorted(INPUTS.glob("*.*"))]
    samples += [
        ("b.csv", b"trace,row,unit,x\na,0,0,1\na,0,1,2\n"),
        ("b.json", b'[{"x": 1, "y": "nan"}, {"x": 2, "y": 3}]'),
    ]
    spare = [bytes([byte]) for byte in b"[]{},:;-#&*\"'\n\t 09e.\0\xff"] + [
        b"null",
        b"[]",
        b"x",
        b"data:",
        b"",
    ]
    for _ in range(700):
        name, content = rng.choice(samples)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content) + 1)
            content = content[:at] + rng.choice(spare) + content[at + rng.choice([0, 1, 1, 5, 999]) :]
        outcome = run("eval", "relu", write(name, content))
        assert outcome.rows if outcome.status == 0 else outcome.is_refusal(), content
        Path(name).unlink()


def test_gzip_that_unpacks_without_end_is_refused(run, monkeypatch):
    monkeypatch.setattr("actcli.caps.UNPACKED_BYTES", 1000)
    Path("a.csv.gz").write_bytes(gzip.compress(b"0\n" * 100_000))
    assert run("eval", "a.csv.gz").is_refusal("unpacks to more than")


def test_formats_that_are_not_read_are_named(run):
    from scipy.io import savemat

    write("a.csv.bz2", bz2.compress(VEE.encode()))
    write("a.csv.xz", lzma.compress(VEE.encode()))
    pl.DataFrame({"x": [1.0]}).write_ipc("a.feather")
    pl.DataFrame({"x": [1.0]}).write_ipc_stream("a.arrows")
    savemat("a.mat", {"x": [1.5]})
    savemat("old.mat", {"x": [1.5]}, format="4")
    with zipfile.ZipFile(workbook := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    write("a.xlsx", workbook.getvalue())
    write("a.pt", b"\x89HDF\r\n\x1a\n\0")
    np.array([1.5, -2], "f4").tofile("a.bin")
    causes = {
        "a.csv.bz2": "bzip2", "a.csv.xz": "xz", "a.feather": "Feather", "a.arrows": "Arrow",
        "a.mat": "MATLAB", "old.mat": "MATLAB", "a.xlsx": "workbook", "a.pt": "HDF5", "a.bin": "binary data",
    }  # fmt: skip
    for name, cause in causes.items():
        outcome = run("eval", name)
        assert outcome.is_refusal() and cause in outcome.err.removeprefix(f"Error: {name}")


def test_a_file_with_a_second_link_is_never_written_into():
    os.link(write("out.csv", "old"), "other.csv")
    with pytest.raises(KeyboardInterrupt), whole_or_nothing("out.csv") as out:
        out.write(b"half")
        raise KeyboardInterrupt
    assert sorted(os.listdir()) == ["other.csv", "out.csv"] and Path("out.csv").read_text() == "old"
    with whole_or_nothing("out.csv") as out:
        out.write(b"new")
    assert (Path("out.csv").read_text(), Path("other.csv").read_text()) == ("new", "old")
