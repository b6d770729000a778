"""Tell the formats of arrays by their first bytes, and read a file in any of them."""

import os
from typing import IO, NamedTuple

from actcli.errors import Error, excerpt
from actcli.inputs.foreign import refuse_foreign
from actcli.inputs.sources import peek
from actcli.inputs.stored import contents_of
from actcli.inputs.tensors.entries import Entries, damaged

_EXTENSIONS = (".npy", ".npz", ".safetensors", ".pt", ".pth", ".pkl")


class Tensors(NamedTuple):
    entries: Entries  # a file of one array names it ""
    shards: list[str]  # the other files that were read


def read_entries(path: str, file: IO[bytes], name: str) -> Tensors | None:
    """None if the file is in no format of arrays. It must be able to seek, and may be closed afterwards."""
    head = peek(file, 4096)
    if head.lstrip().startswith(b"{") and (b'"weight_map"' in head or path.endswith(".index.json")):
        return _read_index(path, file, name)
    entries = _read_one(path, file, name)
    return None if entries is None else Tensors(entries, [])


def _read_one(path: str, file: IO[bytes], name: str) -> Entries | None:
    head = peek(file, 9)
    try:
        if head.startswith(b"\x93NUMPY"):
            from actcli.inputs.tensors.npy import read_appended

            return read_appended(contents_of(path, file))
        if head.startswith((b"PK\3\4", b"PK\5\6")):
            return _read_zip(path, file, name)
        if head[5:] == b"\0\0\0{":
            from actcli.inputs.tensors.safetensors import read_safetensors

            return read_safetensors(contents_of(path, file), name)
    except Error:
        raise
    except ValueError:
        raise damaged(name) from None
    if head[:2] in (b"\x80\2", b"\x80\3", b"\x80\4", b"\x80\5"):
        raise Error(
            f"{name}: this is a bare pickle, and loading one can run code.",
            "Save it with today's torch.save, with safetensors or with numpy.save.",
        )
    if path.lower().endswith(_EXTENSIONS):
        refuse_foreign(peek(file, 512), name)
        raise damaged(name)
    return None


def _read_zip(path: str, file: IO[bytes], name: str) -> Entries:
    from actcli.inputs.tensors.archives import opened_archive

    with opened_archive(file, contents_of(path, file), name) as archive:
        for member in archive.opened.namelist():
            if member.endswith("/data.pkl") and member.count("/") == 1:
                from actcli.inputs.tensors.pytorch import read_saved

                return read_saved(archive, member.removesuffix("data.pkl"), name)
        from actcli.inputs.tensors.npz import read_npz

        return read_npz(archive, name)


def _read_index(path: str, file: IO[bytes], name: str) -> Tensors | None:
    """The index of a model in shards, which lie beside it."""
    import json

    try:
        homes = dict(json.load(file)["weight_map"])
    except (ValueError, TypeError, KeyError, RecursionError):
        file.seek(0)
        return None
    shards: dict[str, Entries] = {}
    entries: Entries = {}
    for key, home in homes.items():
        shard = os.path.join(os.path.dirname(path), str(home))
        if shard not in shards:
            if os.path.basename(shard) != home or not os.path.isfile(shard):
                raise Error(
                    f"{name}: its shard {excerpt(home)} is not beside it.", "Put the files in one folder."
                )
            with open(shard, "rb") as opened:
                shards[shard] = _read_one(shard, opened, shard) or {}
        if key not in shards[shard]:
            raise Error(
                f"{name}: {excerpt(key)} is not in {excerpt(home)}.", "Save or copy the shards again."
            )
        entries[key] = shards[shard][key]
    unlisted = {key: entry for own in shards.values() for key, entry in own.items() if key not in entries}
    return Tensors(entries | unlisted, list(shards))
