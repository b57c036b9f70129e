"""Files that were handed over together, read but not yet imported."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from fdcore.errors import FdError
from fdcore.plant.sources import Refusal, Source, Upload, contained, from_uploads
from fdcore.readers import ManifestRow, Settings, read_bytes, read_manifest_bytes
from fdcore.readers.workbook import is_workbook


@dataclass(frozen=True)
class Dropped:
    """One channel. `source.settings` are what a manifest states, with a suggested name for the point if it gives none.

    Channels with the same `sensor` in different files probably come from the same place on the machine.
    """

    source: Source
    sensor: str

    @property
    def in_file(self) -> Settings:
        channel = self.source.channel
        return Settings(rate_hz=channel.rate_hz, unit=channel.unit, rpm=channel.rpm, taken_at=channel.taken_at)

    @property
    def known(self) -> Settings:
        return self.source.settings.over(self.in_file)


@dataclass
class Drop:
    """`problems` say why a file or a manifest's row is left out; `notes` are remarks on the drop as a whole."""

    channels: list[Dropped] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_drop(files: Sequence[tuple[str, bytes]]) -> Drop:
    """`files` are names and contents. A manifest among them applies to the others, which it names without folders."""
    drop = Drop()
    names = Counter(PurePath(name).name for name, _ in files)
    rows: dict[str, list[ManifestRow]] = {}
    recordings = []
    for name, data in files:
        try:
            listed = _manifest_rows(name, data, names)
        except FdError as error:
            drop.problems.append(str(error))
            continue
        if listed is None:
            recordings.append((name, data))
            continue
        for row in listed:
            rows.setdefault(row.path.name, []).append(row)
        drop.notes += _remarks(name, listed, names)
    for position, (name, data) in enumerate(recordings):
        its_rows = rows.get(PurePath(name).name, [])
        if errors := [row.error for row in its_rows if row.error]:
            drop.problems += errors
            if not (its_rows := [row for row in its_rows if not row.error]):
                continue
        if its_rows and (names[PurePath(name).name] > 1 or len({row.path for row in its_rows}) > 1):
            drop.problems.append(
                f"{name}: Several files have this name, and a browser does not tell their folders, so the manifest "
                "cannot be matched to them. Use `fdcore import --manifest` instead."
            )
        else:
            _add_file(drop, position, name, data, [row.settings for row in its_rows] or [Settings()])
    return drop


def _manifest_rows(name: str, data: bytes, names: Counter[str]) -> list[ManifestRow] | None:
    """None for a recording. An instrument's header can start with "File" too, so that alone proves nothing."""
    if "manifest" in name.lower() and PurePath(name).suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".xls"):
        return read_manifest_bytes(data, name)
    small_workbook = len(data) < 1_000_000 and is_workbook(data)
    if len(names) == 1 or not (small_workbook or b"file" in data[:500].replace(b"\0", b"").lower()):
        return None
    try:
        rows = read_manifest_bytes(data, name)
    except FdError:
        return None
    return rows if any(row.path.name in names and row.path.name != name for row in rows) else None


def _remarks(name: str, rows: Sequence[ManifestRow], names: Counter[str]) -> list[str]:
    absent = list(dict.fromkeys(row.file for row in rows if row.path.name not in names))
    notes = [f"{name} is used as a manifest.", *dict.fromkeys(note for row in rows for note in row.notes)]
    if absent:
        notes.append(f"{len(absent):,} of its files were not dropped and are left out, such as {absent[0]}.")
    return notes


def _add_file(drop: Drop, position: int, name: str, data: bytes, stated: Sequence[Settings]) -> None:
    try:
        with contained():
            channels = read_bytes(data, name)
    except FdError as error:
        drop.problems.append(str(error) if str(error).startswith(name) else f"{name}: {error}")
        return
    for item in from_uploads([Upload(name, channels, settings) for settings in stated]).items:
        if isinstance(item, Refusal):
            drop.problems.append(f"{name}: {item.reason}")
            continue
        # The only channel of a file goes by many names, such as "channel 1" or the variable that it was saved from.
        sensor = "" if len(channels) == 1 and not stated[item.position].point else item.settings.point or ""
        drop.channels.append(
            Dropped(replace(item, position=position, settings=replace(item.settings, channel=None)), sensor)
        )
