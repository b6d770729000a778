"""A file that appears whole or not at all."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from actcli.errors import Error


def check_destination(path: str, inputs: Sequence[str]) -> None:
    """Refuse, before any work is done, a path that cannot be written or is one of the inputs."""
    if os.path.isdir(path) or not os.path.basename(path):
        raise Error(f"{path}: this is a folder.", "Give the name of a file.")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise Error(f"{path}: its folder does not exist.", "Create the folder first.")
    if not os.path.isfile(path):
        return
    if any(_is_same(path, 0 if source == "-" else source) for source in inputs):
        raise Error(f"{path}: this is one of the inputs.", "Write to another file.")
    if _descriptor(path) is None and not _is_writable(path):
        raise Error(f"{path}: this file is read-only.", "Write to another, or change its permissions.")


def _is_writable(path: str) -> bool:
    """The mode counts as well, since the superuser has access to everything."""
    return os.access(path, os.W_OK) and bool(os.stat(path).st_mode & 0o222)


def _is_same(path: str, other: str | int) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(os.stat(path), os.stat(other))
    return False


def _descriptor(path: str) -> int | None:
    """A file descriptor that the shell has opened on this file, perhaps to append to it."""
    named = re.findall(r"/fd/(\d{1,9})$", path)
    return next((number for number in (*map(int, named), 1, 2) if _is_same(path, number)), None)


@contextmanager
def whole_or_nothing(path: str) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace the file at `path`, if the `with` block ends without an error."""
    try:
        if (descriptor := _descriptor(path)) is not None:
            with open(descriptor, "wb", closefd=False) as stream:
                yield stream
        elif os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device cannot be replaced
            with open(path, "wb") as device:
                yield device
        else:
            with _draft_of(os.path.realpath(path)) as draft:
                yield draft
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(
            f"{path}: {error.strerror or error}.", "Check the permissions and the free space."
        ) from None


@contextmanager
def _draft_of(target: str) -> Iterator[IO[bytes]]:
    """A new file beside the target, which is renamed over it at the end.

    Only a rename cannot stop half-way. So another hard link to the old file keeps the old content.
    """
    draft = os.path.join(os.path.dirname(target), f".actcli-{os.urandom(6).hex()}.part")
    try:
        with open(draft, "xb") as file:
            if os.path.exists(target):
                _copy_permissions(target, draft)
            yield file
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def _copy_permissions(target: str, draft: str) -> None:
    """The mode, and the group and owner as far as this user may give them."""
    old = os.stat(target)
    os.chmod(draft, old.st_mode)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
