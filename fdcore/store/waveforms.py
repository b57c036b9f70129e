"""Samples, one NPY file per recording, in the number type that the reader gave."""

import secrets
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np

from fdcore.errors import StoreError
from fdcore.store.disk import cannot_write, flush_folder, new_file


class Waveforms:
    """A file has a random name that no row holds until the file is whole and on disk, and is never rewritten.

    So nobody can read half a waveform, and a crash leaves at worst a file that nothing refers to.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save(self, waveforms: Sequence[np.ndarray]) -> list[str]:
        """Returns the files' names once they would survive a power cut."""
        if not waveforms:
            return []
        # One of 256 folders for the whole batch keeps folders small, and leaves only one of them to flush.
        shelf = secrets.token_hex(1)
        names = [f"{shelf}/{secrets.token_hex(12)}.npy" for _ in waveforms]
        try:
            (self.folder / shelf).mkdir(parents=True, exist_ok=True)
            # The time goes into waiting for the disk, which serves waiting flushes together.
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(_write, [self.folder / name for name in names], waveforms))
            for folder in (self.folder / shelf, self.folder, self.folder.parent):
                flush_folder(folder)
        except OSError as error:
            self.remove(names)
            raise cannot_write(self.folder, error) from error
        return names

    def load(self, name: str) -> np.ndarray:
        try:
            return np.load(self.folder / name, allow_pickle=False)
        except (OSError, ValueError, EOFError) as error:
            raise StoreError(
                f"The stored waveform {self.folder / name} is missing or damaged. "
                "Restore it from a backup, or delete the recording and import its file again."
            ) from error

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            with suppress(OSError):  # Windows refuses while someone reads it; a file with no row is harmless
                (self.folder / name).unlink()


def _write(path: Path, values: np.ndarray) -> None:
    with new_file(path) as file:
        np.save(file, np.ascontiguousarray(values), allow_pickle=False)
