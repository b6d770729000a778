"""safetensors. The library cannot hand numpy an 8-bit float or a block of rows, so it is not used."""

import json
import math

from actcli.inputs.stored import Contents, StoredArray
from actcli.inputs.tensors.entries import Entries, Entry, Unusable, saved_twice, typed, unsigned_type

_LONGEST_HEADER = 100_000_000  # as in the library
_TYPES = {
    "BOOL": "bool",
    **{f"{kind}{bits}": f"{kind.lower()}{bits // 8}" for kind in "IU" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"f{bits // 8}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
}


def read_safetensors(contents: Contents, file: str) -> Entries:
    """Raises ValueError if the file is damaged."""
    whole = contents()
    first = 8 + min(int.from_bytes(whole[:8], "little"), _LONGEST_HEADER)

    def entry(described: dict) -> Entry:
        if described["dtype"] not in _TYPES:
            return Unusable(f"values of type {described['dtype']:.20}")
        name, (start, stop) = _TYPES[described["dtype"]], described["data_offsets"]
        dtype = unsigned_type(name)
        array = StoredArray.at(contents, (first + start, first + stop), dtype, tuple(described["shape"]))
        if start < 0 or first + stop > len(whole) or stop - start != math.prod(array.shape) * dtype.itemsize:
            raise ValueError("bad offsets")
        return typed(array, name)

    try:
        header = json.loads(whole[8:first])
        header.pop("__metadata__", None)
        end = first + max((described["data_offsets"][1] for described in header.values()), default=0)
        if whole[end + 5 : end + 9] == b"\0\0\0{":  # the start of another header
            raise saved_twice(file)
        return {key: entry(described) for key, described in header.items()}
    except (LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("bad header") from None
