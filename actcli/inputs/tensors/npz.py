"""numpy's .npz: a zip file with an .npy for each array."""

from actcli.errors import Error
from actcli.inputs.foreign import foreign_zip
from actcli.inputs.tensors.archives import Archive
from actcli.inputs.tensors.entries import Entries, Unusable
from actcli.inputs.tensors.npy import read_npy
from actcli.parallel import in_order

_WORTH_THREADS = 1 << 22  # bytes in a member
_SPARSE = (
    {"format.npy", "shape.npy", "data.npy"},  # from scipy.sparse.save_npz
    {"coords.npy", "shape.npy", "data.npy"},  # from the library sparse
    {"indptr.npy", "indices.npy", "data.npy"},  # by hand
)


def read_npz(archive: Archive, name: str) -> Entries:
    members = archive.opened.namelist()
    if members and not any(member.endswith(".npy") for member in members):
        raise foreign_zip(members, name)
    if any(parts.issubset(members) for parts in _SPARSE):
        raise Error(
            f"{name}: it holds a sparse matrix, whose zeros are not stored.",
            "Save matrix.toarray() with numpy.save.",
        )
    list(in_order(archive.verify, members, archive.size > _WORTH_THREADS * len(members)))
    entries: Entries = {}
    for member in members:
        if member.endswith(".npy"):
            entries[member.removesuffix(".npy")] = read_npy(*archive.locate(member))[0]
        else:
            entries[member] = Unusable("a file that is no .npy")
    return entries
