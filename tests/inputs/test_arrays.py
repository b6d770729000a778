import argparse
import collections
import gc
import io
import json
import os
import pickle
import random
import sys
import tempfile
import tracemalloc
import types
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save, save_file

import actcli
from actcli.data import Reading
from actcli.inputs.files import read_files
from actcli.inputs.stored import StoredArray
from tests.conftest import spawn, write

COUNTED = np.arange(24).reshape(2, 3, 4)


def npy(array, **options):
    np.save(buffer := io.BytesIO(), array, **options)
    return buffer.getvalue()


def zipped(members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


class Raw(bytes):
    """Opcodes of a pickle."""


def pickled(item):
    """With the opcodes that torch.save uses."""
    if isinstance(item, Raw):
        return item
    if isinstance(item, dict):
        return b"}(" + b"".join(pickled(part) for pair in item.items() for part in pair) + b"u"
    if isinstance(item, list):
        return b"](" + b"".join(map(pickled, item)) + b"e"
    if isinstance(item, tuple):
        return b"(" + b"".join(map(pickled, item)) + b"t"
    return pickle.dumps(item, 2)[2:-1]


def name(dotted):
    return Raw(b"c%s\n%s\n" % tuple(part.encode() for part in dotted.rsplit(".", 1)))


def call(dotted, *arguments):
    return Raw(name(dotted) + pickled(arguments) + b"R")


def tensor(shape, strides, offset=0, kind="torch.FloatStorage", count=24, dtype=None):
    storage = Raw(pickled(("storage", name(kind), "0", "cpu", count)) + b"Q")
    common = storage, offset, shape, strides, False, call("collections.OrderedDict")
    if dtype:
        return call("torch._utils._rebuild_tensor_v3", *common, name(dtype))
    return call("torch._utils._rebuild_tensor_v2", *common)


def saved(item, storage=COUNTED.astype("<f4"), order="little", compression=zipfile.ZIP_STORED):  # noqa: B008
    members = {"data.pkl": b"\x80\2" + pickled(item) + b".", "byteorder": order, "data/0": storage.tobytes()}
    return zipped({f"archive/{key}": content for key, content in members.items()}, compression)


def values(path, **options):
    return actcli.evaluate(path, **options).x.tolist()


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "i1", "u2", "i8", ml_dtypes.bfloat16])
def test_arrays_of_every_type_and_layout(run, dtype):
    array = COUNTED.astype(dtype)
    np.save("c.npy", array)
    np.save("f.npy", np.asfortranarray(array))
    np.savez("a.npz", a=array)
    np.savez_compressed("b.npz", a=array)
    save_file({"a": array}, "a.safetensors")
    for path in ("c.npy", "f.npy", "a.npz", "b.npz", "a.safetensors"):
        assert run("eval", "2*x", path, "-o", "out.npy").status == 0
        assert np.array_equal(np.load("out.npy"), 2 * COUNTED)


def test_any_rows_of_any_layout():
    array = np.arange(360).reshape(3, 4, 5, 6).transpose(2, 0, 3, 1)[::2, :, 1:]
    rows, expected = StoredArray.of(array), array.reshape(-1, 4)
    for start in range(len(expected)):
        for stop in range(start + 1, len(expected) + 2):
            assert np.array_equal(rows[start:stop], expected[start:stop])


def test_8_bit_floats(run):
    e4m3, e5m2 = (np.array([0.5, -448], kind) for kind in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2))
    assert values(write("a.safetensors", save({"a": e4m3}))) == [0.5, -448]
    assert values(write("b.npy", npy(e5m2))) == [0.5, -448]
    assert run("eval", write("c.npy", npy(e4m3))).is_refusal("does not record", "--bits float8_e4m3fn")
    np.savez("c.npz", a=e4m3)
    assert values("c.npy", bits="float8_e4m3fn") == values("c.npz", bits="float8_e4m3fn") == [0.5, -448]


@pytest.mark.parametrize("dtype", ["<u2", ">u2", "u4", "u8"])
def test_bit_patterns(dtype):
    patterns = np.array([0x3F80, 0xC040], dtype)
    assert (
        values(write("a.npy", npy(patterns)), bits="bfloat16") == values(patterns, bits="bfloat16") == [1, -3]
    )
    with pytest.raises(actcli.Error, match="too wide"):
        values("a.npy", bits="float8_e5m2")


def test_integers_that_float64_cannot_hold(run):
    np.savez("a.npz", x=[0, 1, 2], y=[2**53, 2**53 + 1, 2**53])
    assert run("check-monotonic", "a.npz").is_refusal("'y'", "9007199254740992 from 9007199254740993")
    assert "rounded to float64" in run("eval", write("b.npy", npy([1, 2**53 + 1]))).err
    assert run("eval", write("c.npy", npy([1, 2**60]))).err == ""


def test_an_unusable_entry_is_named_and_the_rest_is_read(run):
    odd = {
        "title": "a run",
        "none": [],
        "took": np.timedelta64(3, "s"),
        "config": {},
        "step": 5,
        "tags": ["t"],
    }
    np.savez("a.npz", x=[1, 2], y=[3, 4], words=["a", "b"], **odd)
    outcome = run("eval", "a.npz")
    assert [(row["label"], row["y"]) for row in outcome.rows] == [("a", "3.0"), ("b", "4.0")]
    assert [key for key in [*odd, "words"] if f"'{key}'" in outcome.err] == list(odd)
    assert run("eval", "a.npz", "--trace", "took").is_refusal("'took'", "timedelta")
    assert run("eval", "a.npz", "--trace", "y").err == ""
    outcome = run("eval", write("a.safetensors", save({"a": np.ones(1), "none": np.ones((0, 2))})))
    assert outcome.column("x") == [1] and "'none'" in outcome.err


def test_targets_beside_samples_are_no_curve(run):
    np.savez("a.npz", X=np.ones((3, 2)), y=[0, 1, 0])
    outcome = run("eval", "a.npz")
    assert outcome.column("x") == [1] * 6 and "'y'" in outcome.err


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_torch_views_of_one_storage(compression):
    nested = {
        "whole": call("torch._utils._rebuild_parameter", tensor((2, 3, 4), (12, 4, 1)), True, {}),
        "views": [
            tensor((4, 2, 3), (1, 12, 4)),
            {7: tensor((2, 2), (8, 2), 5)},
            (tensor((2, 3), (0, 1), 21),),
        ],
        "last": tensor((), (), 23),
        "epoch": 3,
    }
    write("a.pt", saved(nested, compression=compression))
    expected = {
        "whole": list(range(24)),
        "views.0": COUNTED.transpose(2, 0, 1).ravel().tolist(),
        "views.1.7": [5, 7, 13, 15],
        "views.2.0": [21, 22, 23] * 2,
        "last": [23],
    }
    assert {key: values("a.pt", trace=key) for key in expected} == expected
    found = actcli.summarise("a.pt")
    assert list(found.trace) == list(expected) and "'epoch'" in found.notes[0]


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize(
    ("kind", "dtype"),
    {"Double": "f8", "Half": "f2", "BFloat16": ml_dtypes.bfloat16, "Long": "i8", "Char": "i1"}.items(),
)
def test_torch_types_and_byte_orders(kind, dtype, order):
    array = np.array([1, -2, 96]).astype(dtype)
    storage = array.view(f"u{array.itemsize}").astype(f"{'>' if order == 'big' else '<'}u{array.itemsize}")
    write("a.pt", saved(tensor((3,), (1,), 0, f"torch.{kind}Storage", 3), storage, order))
    assert values("a.pt") == [1, -2, 96]


def test_torch_types_without_a_storage_of_their_own():
    storage = np.array([0.5, -448], ml_dtypes.float8_e4m3fn)
    item = tensor((1,), (1,), 1, "torch.storage.UntypedStorage", 2, "torch.float8_e4m3fn")
    assert values(write("a.pt", saved(item, storage))) == [-448]


def test_a_sharded_index(run):
    os.mkdir("model")
    save_file({"a": np.ones(1)}, "model/1.safetensors")
    save_file({"b": np.zeros(1)}, "model/2.safetensors")
    homes = {"a": "1.safetensors", "b": "2.safetensors"}
    index = write("model/model.safetensors.index.json", json.dumps({"metadata": {}, "weight_map": homes}))
    assert [(row["trace"], row["x"]) for row in run("eval", index).rows] == [("a", "1.0"), ("b", "0.0")]
    for home, words in [
        ("3.safetensors", "not beside"),
        ("../model/1.safetensors", "not beside"),
        (homes["b"], "not in"),
    ]:
        assert run("eval", write(index, json.dumps({"weight_map": {"a": home}}))).is_refusal(words)


BAD_FILES = [
    ("a.npy", npy(np.zeros(100))[:-8], "truncated"),
    ("a.npy", npy(np.array([{}]), allow_pickle=True), "never unpickled"),
    ("a.npy", npy(np.zeros(2, complex)), "complex"),
    ("a.npy", npy(np.zeros((0, 3))), "empty"),
    ("a.npz", zipped({"a.npy": npy(np.zeros(100))})[:-30], "truncated"),
    ("a.npz", zipped({"a.npy": npy(np.ones(1))}).replace(b"\xf0?", b"\xf1?"), "damaged"),
    ("a.zip", zipped({"a.txt": "1"}), "no .npz"),
    ("a.safetensors", save({"a": np.zeros(100)})[:-8], "truncated"),
    ("a.bin", pickle.dumps([1.0]), "safetensors"),
    ("a.pt", zipped({"model/data.pkl": b""}), "safetensors"),
    ("a.pt", saved(call("os.mkdir", "made")), "'os.mkdir'"),
    ("a.pt", saved(tensor((25,), (1,))), "damaged"),
    ("a.pt", saved(tensor((24,), (1,), 1)), "damaged"),
    ("a.pt", saved(tensor((2,), (1,), -1)), "damaged"),
    ("a.pt", saved(tensor((2,), (-1,), 5)), "damaged"),
    ("a.pt", saved(tensor((25,), (1,), count=25)), "damaged"),
    ("a.pt", saved(tensor((2, 2), (1,))), "damaged"),
    ("a.pt", saved(tensor((10**9, 10**9), (0, 0))), "repeats"),
    ("a.pt", saved(Raw(b"]q\0h\0a")), "nesting"),  # a list that holds itself
    ("a.pt", saved(Raw(b"]" + b"q\0h\0\x86" * 40)), "entries"),  # each pair holds the last one twice
    ("a.pt", saved(Raw(b"})" + b"\x85" * 20_000 + b"Ns")), "damaged"),  # a deep tuple as a key
]


@pytest.mark.parametrize(("path", "content", "words"), BAD_FILES, ids=[words for *_, words in BAD_FILES])
def test_bad_files(run, path, content, words):
    assert run("eval", write(path, content)).is_refusal(path, words)
    assert not os.path.exists("made")


def test_damage_never_crashes():
    rng, item = random.Random(0), b"\x80\2" + pickled({"a": [tensor((2, 3), (3, 1))]}) + b"."
    wholes = [
        npy(np.eye(2)),
        zipped({"x.npy": npy(np.eye(2))}),
        save({"a": np.eye(2)}),
        saved(tensor((), ())),
        item,
    ]
    refused = 0
    for whole in wholes * 50:
        content = bytearray(whole)
        content[rng.randrange(len(whole))] = rng.choice([*b"\0\xff()]}e9-", rng.randrange(256)])
        try:
            values(write("a.pt", saved(Raw(content[2:-1])) if whole is item else bytes(content)))
        except actcli.Error:
            refused += 1
    assert 50 < refused < 250


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="descriptors cannot be listed")
def test_kept_results_hold_no_descriptor_and_temporary_files_go_with_them(monkeypatch, tmp_path):
    monkeypatch.setattr("actcli.inputs.stored._IN_MEMORY", 0)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    np.save("a.npy", COUNTED)
    np.savez_compressed("a.npz", a=COUNTED)
    paths = [
        "a.npy",
        "a.npz",
        write("a.pt", saved(tensor((24,), (1,)))),
        write("a.csv", "x\n" + "\n".join(map(str, range(24)))),
    ]
    before = len(os.listdir("/proc/self/fd"))
    kept = [actcli.evaluate(path) for path in paths * 5]
    monkeypatch.chdir("/")
    assert len(os.listdir("/proc/self/fd")) <= before and list(tmp_path.glob("actcli-*"))
    assert all(result.x.tolist() == list(range(24)) for result in kept)
    assert len(os.listdir("/proc/self/fd")) <= before
    del kept
    gc.collect()
    assert not list(tmp_path.glob("actcli-*"))


def test_the_command_leaves_no_temporary_file(tmp_path):
    outcome = spawn("eval", "-", "--summary", stdin=npy(np.ones(2_200_000)), env={"TMPDIR": str(tmp_path)})
    assert outcome.column("mean") == [1] and not os.listdir()


def test_a_file_that_changes_is_not_read_as_if_it_had_not():
    found = actcli.evaluate("relu", write("a.npy", npy(COUNTED)))
    Path("a.npy").write_bytes(npy(np.ones(99)))
    with pytest.raises(actcli.Error, match="changed"):
        found.to_dict()


def test_an_array_that_changes_after_the_call_does_not_change_the_result():
    reused = np.ones(3)
    found = actcli.evaluate("relu", {"batch": reused})
    reused[:] = 5
    assert found.relu.tolist() == [1, 1, 1]


def test_arrays_saved_one_after_another(run):
    content = npy(np.ones((2, 3), "f4")) + npy(np.array([1j])) + npy(np.full(5, 2, "i1"))
    outcome = run("eval", write("a.npy", content + b"more"), "--summary")
    assert (outcome.column("n"), outcome.column("mean")) == ([6, 5], [1, 2])
    assert "left out '1'" in outcome.err and "left out 'the end'" in outcome.err


def test_masked_values_are_gaps_and_a_data_frame_is_a_table():
    found = actcli.summarise(np.ma.array([1, 99, 3], mask=[False, True, False]))
    assert (found.mean[0], found.nonfinite[0]) == (2, 0)
    assert actcli.evaluate(pl.DataFrame({"x": [1, 2], "y": [3, 4]})).y.tolist() == [3, 4]


class Tensor:
    """Like torch's, numpy can take it only in a type of numpy's own."""

    def __init__(self, array):
        self.array, self.dtype, self.ndim = array, f"torch.{array.dtype}", array.ndim

    detach = cpu = lambda self: self
    is_floating_point = lambda self: self.array.dtype.kind != "i"  # noqa: E731
    element_size = lambda self: self.array.itemsize  # noqa: E731
    view = lambda self, dtype: Tensor(self.array.view(dtype))  # noqa: E731

    def __array__(self, dtype=None, copy=None):
        assert self.array.dtype.kind != "V"
        return self.array


def test_tensors_in_memory_are_not_copied(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(int16=np.int16))
    array = np.broadcast_to(np.array([-1, 2], ml_dtypes.bfloat16)[:, None, None], (64, 2, 512, 512))
    monkeypatch.setenv("ACTCLI_THREADS", "1")
    tracemalloc.start()
    found = actcli.summarise({"net": {"conv": [Tensor(array)]}, "note": "text"}, per="layer")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.trace[0], found.mean[0], found.units[0]) == ("net.conv.0", 0.5, 2)
    assert peak < array.nbytes and "'note'" in found.notes[0]


def test_keys_that_clash_once_joined_keep_their_arrays():
    found = actcli.summarise({"a.b": [1], "a": {"b": [2]}})
    assert (found.trace.tolist(), found.mean.tolist()) == (["a.b", "a.b (1)"], [1, 2])


@pytest.mark.parametrize("shape", [(37, 11), (5, 7, 6)])
def test_a_transposed_array_is_read_in_bands(monkeypatch, shape):
    monkeypatch.setattr("actcli.inputs.stored._IN_MEMORY", 0)
    monkeypatch.setattr("actcli.inputs.strides._BAND", 500)
    monkeypatch.setattr("actcli.inputs.strides._WINDOW", 1000)
    array = np.arange(np.prod(shape)).reshape(shape)
    (trace,) = read_files([write("a.npy", npy(np.asfortranarray(array)))], [], Reading()).traces
    rows, expected = trace.x, array.reshape(-1, shape[-1])
    for start in range(len(expected)):
        for height in (0, 1, 4, 30):
            assert np.array_equal(rows[start : start + height], expected[start : start + height])
    assert values("a.npy") == array.ravel().tolist()


def test_several_saves_to_one_handle_are_refused(run):
    wholes = {"a.pt": saved(tensor((24,), (1,))), "a.npz": zipped({"a.npy": npy(COUNTED)})}
    for path, content in {**wholes, "a.safetensors": save({"a": np.ones(2)})}.items():
        assert run("eval", write(path, content * 2)).is_refusal("one after another")


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dia", "bsr"])
def test_a_sparse_matrix_is_refused(run, layout):
    from scipy import sparse

    sparse.save_npz("a.npz", sparse.eye(3, format=layout))
    assert run("eval", "a.npz").is_refusal("sparse", "toarray")


def test_other_objects_beside_tensors_are_left_out_and_never_run(run):
    outcome = run("eval", write("a.pt", saved({"a": tensor((2,), (1,)), "odd": call("os.mkdir", "made")})))
    assert outcome.column("x") == [0, 1] and "'odd', holding an object from 'os.mkdir'" in outcome.err
    assert not os.path.exists("made")
    write("a.pt", saved({"x": call("numpy.ndarray"), "y": tensor((2,), (1,))}))
    assert run("eval", "a.pt").is_refusal("'x'", "numpy.ndarray")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_real_checkpoint(run, protocol):
    torch = pytest.importorskip("torch")
    others = {
        "device": torch.device("cpu"),
        "best": np.float64(0.5),
        "args": argparse.Namespace(lr=0.1, tags={"a"}),
        "random": np.random.RandomState(0),
        "path": Path("runs"),
        "module": torch.nn.Linear(2, 2),
        "sparse": torch.eye(2).to_sparse(),
        "counts": collections.Counter("aab"),
        "history": collections.deque([1, 2]),
        "dtype": torch.float16,
        "seen": {1, 2},
        "bytes": b"abc",
    }
    torch.save({"acts": torch.tensor([1.0, -2.0]), **others}, "a.pt", pickle_protocol=protocol)
    outcome = run("eval", "a.pt")
    assert outcome.column("x") == [1, -2] and [key for key in others if f"'{key}'" not in outcome.err] == []
    with open("twice.pt", "wb") as file:
        torch.save(torch.ones(1), file)
        torch.save(torch.zeros(1), file)
    assert run("eval", "twice.pt").is_refusal("one after another")
