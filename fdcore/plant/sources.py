"""From paths, uploads and manifests to single channels with their settings, one file in memory at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from fdcore.diagnosis.bearings import Bearing
from fdcore.errors import BadSetting, FdError
from fdcore.readers import EXTENSIONS, Channel, ManifestRow, Settings, read, select_channels


@dataclass(frozen=True)
class Upload:
    """A file that has been read already. Give one per channel to send each to a point of your choice."""

    file: str
    channels: Sequence[Channel]
    settings: Settings


@dataclass(frozen=True)
class Source:
    """One channel to judge. Its `settings` always name a point. `position` counts files, uploads or manifest rows."""

    position: int
    file: str
    channel: Channel
    settings: Settings
    notes: tuple[str, ...] = ()

    @property
    def rpm(self) -> float | None:
        return self.channel.rpm if self.settings.rpm is None else self.settings.rpm

    @property
    def taken_at(self) -> datetime | None:
        return self.settings.taken_at or self.channel.taken_at

    def stated(self, names: Iterable[str]) -> dict[str, Any]:
        """Those of these facts that the settings give. Orders come as a `bearing`."""
        facts = {name: getattr(self.settings, name) for name in names}
        if "bearing" in facts and self.settings.orders:
            if facts["bearing"]:
                raise BadSetting("Give the bearing either by name or by its orders, not both.")
            facts["bearing"] = Bearing(*self.settings.orders)
        return {name: value for name, value in facts.items() if value not in (None, "", ())}

    def refused(self, error: FdError) -> "Refusal":
        return Refusal(self.position, self.file, self.channel.name, str(error))


@dataclass(frozen=True)
class Refusal:
    """`channel` is None when the whole file was refused."""

    position: int
    file: str
    channel: str | None
    reason: str


@dataclass(frozen=True)
class Sources:
    """`items` is lazy, and covers each of `total` positions."""

    total: int
    items: Iterator[Source | Refusal]


@contextmanager
def contained() -> Iterator[None]:
    """Turn any failure on one file into an `FdError`, so that even a bug cannot stop the files after it."""
    try:
        yield
    except FdError:
        raise
    except Exception as error:
        raise FdError(f"Unexpected failure ({type(error).__name__}: {error}). Please report it.") from error


def from_paths(paths: Iterable[str | Path], settings: Settings) -> Sources:
    """A folder stands for the recordings in it and below it."""
    files = [file for path in paths for file in _files(path)]
    items = (item for position, file in enumerate(files) for item in _split(position, file, _read(file), settings))
    return Sources(len(files), items)


def from_uploads(uploads: Sequence[Upload]) -> Sources:
    items = (item for at, one in enumerate(uploads) for item in _split(at, one.file, one.channels, one.settings))
    return Sources(len(uploads), items)


def from_manifest(rows: Sequence[ManifestRow], defaults: Settings) -> Sources:
    """Each file is decoded once, so all its rows come together; `position` keeps the manifest's order."""
    by_path = defaultdict(list)
    for position, row in enumerate(rows):
        by_path[row.path].append((position, row))

    def items() -> Iterator[Source | Refusal]:
        for path, its_rows in by_path.items():
            channels = _read(path)
            for position, row in its_rows:
                if row.error:
                    yield Refusal(position, row.file, None, row.error)
                    continue
                for item in _split(position, row.file, channels, row.settings.over(defaults)):
                    yield replace(item, notes=row.notes) if isinstance(item, Source) else item

    return Sources(len(rows), items())


def _files(path: str | Path) -> list[str]:
    if not Path(path).is_dir():
        return [str(path)]
    found = [
        str(file)
        for file in sorted(Path(path).rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.name.lower() not in ("manifest.csv", "manifest.xlsx", "manifest.xls")
        and not file.name.startswith("~$")  # Excel's lock on an open workbook
        # Loggers name files by their time, such as 2004.02.18.10.32.39, with no extension.
        and (file.suffix.lower() in EXTENSIONS or not file.suffix.strip(".0123456789"))
    ]
    return found or [str(path)]


def _read(path: str | Path) -> Sequence[Channel] | FdError:
    if Path(path).is_dir():
        return BadSetting(f"The folder holds no recordings ({', '.join(EXTENSIONS)}).")
    try:
        with contained():
            return read(Path(path))
    except FdError as error:
        return error


def _split(
    position: int, file: str, channels: Sequence[Channel] | FdError, settings: Settings
) -> list[Source] | list[Refusal]:
    try:
        if isinstance(channels, FdError):
            raise channels
        chosen = select_channels(channels, settings.channel)
    except FdError as error:
        return [Refusal(position, file, settings.channel, str(error))]
    return [
        Source(position, file, channel, replace(settings, point=_point_name(channel, channels, settings, len(chosen))))
        for channel in chosen
    ]


def _point_name(channel: Channel, channels: Sequence[Channel], settings: Settings, n_chosen: int) -> str:
    """Two channels of one file are two sensors, so they never share a point."""
    if settings.point and n_chosen == 1:
        return settings.point
    name = channel.name
    if sum(other.name == name for other in channels) > 1:
        name = f"{name} ({next(number for number, other in enumerate(channels, 1) if other is channel)})"
    return f"{settings.point} / {name}" if settings.point else name
