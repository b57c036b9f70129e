"""Writing files so that they survive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from fdcore.errors import StoreError


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def flush_folder(folder: Path) -> None:
    # Windows and some network file systems cannot open or flush a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A private folder from which a rename can put finished work into `parent`. It goes when the block ends."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fdcore-draft-", dir=parent, ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise cannot_write(parent, error) from error


def cannot_write(folder: Path, error: OSError) -> StoreError:
    return StoreError(f"Cannot write to {folder}: {error}. Check that it can be written and that the disk has room.")
