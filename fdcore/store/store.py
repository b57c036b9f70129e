"""A workspace's `data` folder."""

from pathlib import Path

from fdcore.store.database import Database
from fdcore.store.waveforms import Waveforms


class Store(Database):
    """The database, with the waveform files beside it."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.waveforms = Waveforms(folder / "waveforms")
