"""What the libraries that read binary formats need around them."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fdcore.errors import UnreadableFile


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Damage surfaces from a library as almost any type of error, a Rust panic among them."""
    try:
        yield
    except (UnreadableFile, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise UnreadableFile(f"It is damaged, cut short or not {kind}. Copy or save it again.") from error


@contextmanager
def as_path(data: bytes, suffix: str) -> Iterator[Path]:
    """For a library that opens paths only."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"recording{suffix}")
        path.write_bytes(data)
        yield path
