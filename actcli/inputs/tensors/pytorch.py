"""What torch.save writes: a zip with a pickle that describes the tensors, and a member for each storage."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

from actcli import caps
from actcli.errors import Error, excerpt
from actcli.inputs.stored import Contents, StoredArray
from actcli.inputs.tensors.archives import Archive
from actcli.inputs.tensors.entries import Entries, Entry, Unusable, named_apart, size_of, typed, unsigned_type
from actcli.inputs.tensors.pickles import Foreign, read_pickle

_LONGEST_NAME = 1000
_ONLY_TENSORS = "Save only dense tensors, in dicts and lists, or use safetensors.torch.save_file."
_STORAGES = {
    "Double": "float64", "Float": "float32", "Half": "float16", "BFloat16": "bfloat16", "Bool": "bool",
    "Long": "int64", "Int": "int32", "Short": "int16", "Char": "int8", "Byte": "uint8",
    "ComplexFloat": "complex64", "ComplexDouble": "complex128",
}  # fmt: skip
_FLOAT8 = [f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")]
_TYPES = {
    **{f"torch.{prefix}Storage": name for prefix, name in _STORAGES.items()},
    **{f"torch.{name}": name for name in (*_STORAGES.values(), "uint16", "uint32", "uint64", *_FLOAT8)},
    "torch.storage.UntypedStorage": "uint8",
}


class _Type(NamedTuple):
    name: str


class _Storage(NamedTuple):
    contents: Contents
    start: int
    stop: int
    dtype: _Type
    is_big_endian: bool


def _tensor(
    storage: _Storage | Foreign,
    offset: int,
    shape: tuple,
    steps: tuple,
    requires_grad: bool,
    hooks: dict,
    dtype: _Type | Foreign,
    flags: dict | None = None,
) -> Entry | Foreign:
    """The arguments are those of torch's _rebuild_tensor_v3."""
    if isinstance(storage, Foreign):
        return storage
    if isinstance(dtype, Foreign):
        return dtype
    if type(offset) is not int or offset < 0:
        raise ValueError("no offset")
    if dtype.name.startswith("complex"):
        return Unusable(f"values of type {dtype.name}")
    if flags and flags.get("neg"):
        return Unusable("a lazily negated view", "Save tensor.resolve_neg().")
    bits = unsigned_type(dtype.name, ">" if storage.is_big_endian else "<")
    span = storage.start + offset * bits.itemsize, storage.stop
    return typed(StoredArray.at(storage.contents, span, bits, tuple(shape), tuple(steps)), dtype.name)


def _tensor_v2(
    storage: Any, offset: int, shape: tuple, steps: tuple, requires_grad: bool, hooks: dict, flags: Any = None
) -> Entry | Foreign:
    dtype = storage if isinstance(storage, Foreign) else storage.dtype
    return _tensor(storage, offset, shape, steps, requires_grad, hooks, dtype, flags)


def _with_attributes(build: Callable[..., Any], kind: Any, arguments: tuple, state: Any) -> Any:
    """A subclass of Tensor may give its storage another meaning, so it is not read."""
    return build(*arguments) if kind.name in ("torch.Tensor", "torch.nn.parameter.Parameter") else kind


_BUILDERS: dict[str, Callable[..., Any]] = {
    "collections.OrderedDict": lambda: {},  # noqa: PIE807 (dict would hash any key given to it)
    "collections.defaultdict": lambda factory=None: {},
    "torch.Size": lambda sizes: sizes,
    "torch._utils._rebuild_tensor_v2": _tensor_v2,
    "torch._utils._rebuild_tensor_v3": _tensor,
    "torch._utils._rebuild_parameter": lambda tensor, needs_gradient, hooks: tensor,
    "torch._utils._rebuild_parameter_with_state": lambda tensor, needs_gradient, hooks, state: tensor,
    "torch._tensor._rebuild_from_type_v2": _with_attributes,
}


def _named(dotted: str) -> Any:
    """What stands for a name in the pickle. Nothing is imported."""
    if dotted in _TYPES:
        return _Type(_TYPES[dotted])
    return _BUILDERS.get(dotted) or Foreign(dotted)


def read_saved(archive: Archive, folder: str, name: str) -> Entries:
    """The tensors by name, with nested keys and places joined by dots. Any other object is Unusable.

    Raises ValueError if the file is damaged.

    Args:
        folder: the one in the archive that holds the pickle and the storages.
        name: the file's, for messages.
    """
    entries = named_apart(_flattened(_unpickled(archive, folder, name), name))
    values = sum(math.prod(entry.shape) for entry in entries.values() if isinstance(entry, StoredArray))
    if values > 2 * sum(info.file_size for info in archive.opened.infolist()) + caps.REPEATED_VALUES:
        raise _too_much(name, f"{caps.REPEATED_VALUES:,} repeats of its values")
    return entries


def _unpickled(archive: Archive, folder: str, name: str) -> Any:
    def member(part: str) -> bytes:
        if archive.opened.getinfo(folder + part).file_size > caps.SAVED_OBJECT_BYTES:
            raise _too_much(name, f"{caps.SAVED_OBJECT_BYTES:,} bytes of Python objects")
        return archive.opened.read(folder + part)

    def storage(described: tuple) -> _Storage | Foreign:
        _, dtype, key, _, count = described
        if isinstance(dtype, Foreign):  # such as a quantised one
            return dtype
        contents, start, stop = locate(folder + "data/" + key)
        if type(count) is not int or count * size_of(dtype.name) != stop - start:
            raise ValueError("wrong size")
        return _Storage(contents, start, stop, dtype, is_big_endian)

    locate = cache(archive.locate)
    is_big_endian = folder + "byteorder" in archive.opened.namelist() and member("byteorder") == b"big"
    try:
        return read_pickle(member("data.pkl"), _named, storage)
    except Error:
        raise
    except (ValueError, LookupError, TypeError, AttributeError):
        raise Error(f"{name}: the file is damaged, or holds more than tensors.", _ONLY_TENSORS) from None


def _too_much(name: str, what: str) -> Error:
    return Error(f"{name}: it holds more than {what}.", "Save only the tensors that you need.")


def _flattened(top: Any, name: str) -> Iterator[tuple[str, Entry]]:
    waiting: list[tuple[tuple[str, ...], Any]] = [((), top)]
    count = 0
    while waiting:
        path, item = waiting.pop()
        if type(item) not in (dict, list, tuple):
            yield ".".join(path), _entry(item)
            continue
        if not isinstance(item, dict) and (plain := _plain_list(item)):
            count += len(item) // 100  # it is one entry, but a pickle can repeat a long list for nothing
            yield ".".join(path), plain
            item = ()  # only the limits are left to check
        count += len(item)
        if count > caps.SAVED_ENTRIES:
            raise _too_much(name, f"{caps.SAVED_ENTRIES:,} entries")
        if len(path) >= caps.NESTING:
            raise _too_much(name, f"{caps.NESTING} levels of nesting")
        pairs = item.items() if isinstance(item, dict) else enumerate(item)
        for key, value in reversed(list(pairs)):
            waiting.append(((*path, str(key)), value))
            if sum(map(len, waiting[-1][0])) > _LONGEST_NAME:
                raise _too_much(name, f"{_LONGEST_NAME:,} characters in a name")


def _plain_list(items: list | tuple) -> Entry | None:
    kinds = set(map(type, items))
    if kinds == {str}:
        return list(items)
    return Unusable("a list of numbers", "Save it as a tensor.") if kinds and kinds <= {int, float} else None


def _entry(item: Any) -> Entry:
    if isinstance(item, StoredArray | Unusable):
        return item
    if isinstance(item, Foreign):
        return Unusable(f"an object from {excerpt(item.name, 100)}, which is never loaded", _ONLY_TENSORS)
    if isinstance(item, int | float):
        return Unusable("a lone number", "Save tensors.")
    return Unusable("text" if isinstance(item, str) else "no tensor", "Save tensors.")
