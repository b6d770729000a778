"""Zip files of arrays: .npz, and what torch.save writes."""

import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from actcli.inputs.stored import Contents, Scratch
from actcli.inputs.tensors.entries import saved_twice

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # all that numpy and torch write
_LOCAL_HEADER = struct.Struct("<4s22xHH")  # its signature, and the lengths of the name and the extra field


class Archive:
    """An open zip file, whose members can be read in place."""

    def __init__(self, opened: zipfile.ZipFile, file: IO[bytes], contents: Contents) -> None:
        self.opened, self._file, self._contents = opened, file, contents
        self.size, self._unpacked = len(contents()), Scratch()

    def verify(self, member: str) -> None:
        """Check a member's checksum. That of a compressed one is checked as it is unpacked."""
        if self.opened.getinfo(member).compress_type == zipfile.ZIP_STORED:
            with self.opened.open(member) as stream:
                while stream.read(1 << 20):  # zipfile compares the checksum at the end
                    pass

    def locate(self, member: str) -> tuple[Contents, int, int]:
        """Where its bytes start and stop: in the file itself, unless they are compressed."""
        info = self.opened.getinfo(member)
        with self.opened.open(info) as stream:
            if info.compress_type != zipfile.ZIP_STORED:
                start = self._unpacked.size
                self._unpacked.append(stream)
                return self._unpacked, start, self._unpacked.size
        self._file.seek(info.header_offset)
        _, *lengths = _LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))
        start = info.header_offset + _LOCAL_HEADER.size + sum(lengths)
        if info.file_size != info.compress_size or start + info.file_size > self.size:
            raise ValueError("out of bounds")
        return self._contents, start, start + info.file_size


@contextmanager
def opened_archive(file: IO[bytes], contents: Contents, name: str) -> Iterator[Archive]:
    """Raises ValueError if the file turns out to be damaged, on opening or within the `with` block."""
    try:
        with zipfile.ZipFile(file) as opened:
            members = opened.infolist()
            if any(info.header_offset < 0 or info.compress_type not in _METHODS for info in members):
                raise ValueError("bad directory")
            if members and min(info.header_offset for info in members) > 0:  # zipfile finds only the last
                raise saved_twice(name)
            yield Archive(opened, file, contents)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OverflowError, KeyError):
        raise ValueError("bad archive") from None
