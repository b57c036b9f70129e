"""Verdicts on files, with nothing stored."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fdcore.diagnosis import assess
from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.verdict import Verdict
from fdcore.errors import FdError
from fdcore.plant import sources
from fdcore.plant.facts import MACHINE_FACTS, POINT_FACTS, check_machine_facts, check_point_facts, setup_for
from fdcore.plant.home import database_exists, find_home
from fdcore.plant.sources import Refusal, Source, Sources
from fdcore.readers import Settings, read_manifest, resolve
from fdcore.signals.units import parse_unit
from fdcore.store.records import Machine, Point


@dataclass(frozen=True)
class Diagnosis:
    """The verdict on one channel of a file. `notes` are the reader's remarks on that channel."""

    position: int
    file: str
    channel: str
    rate_hz: float
    n_samples: int
    unit: str
    rpm: float | None
    verdict: Verdict
    notes: tuple[str, ...]


def diagnose_file(path: str | Path, *, home: str | Path | None = None, **settings: Any) -> list[Diagnosis]:
    """Judge each channel of a file. `settings` are fields of `Settings`. Raises `FdError` if any cannot be judged.

    >>> diagnose_file("pump.wav", unit="g", scale=50, rpm=1480, bearing="SKF 6205")[0].verdict.fault
    """
    if isinstance(settings.get("unit"), str):
        settings["unit"] = parse_unit(settings["unit"])
    if settings.get("channel") is not None:
        settings["channel"] = str(settings["channel"])
    diagnoses = []
    for result in diagnose_paths([path], Settings(**settings), home=home):
        if isinstance(result, Refusal):
            raise FdError(result.reason)
        diagnoses.append(result)
    return diagnoses


def diagnose_paths(
    paths: Iterable[str | Path], settings: Settings, *, home: str | Path | None = None
) -> Iterator[Diagnosis | Refusal]:
    """One result per channel. `home` only supplies users' own bearings: no workspace is created."""
    return _diagnose(sources.from_paths(paths, settings), home)


def diagnose_manifest(
    path: str | Path, defaults: Settings | None = None, *, home: str | Path | None = None
) -> Iterator[Diagnosis | Refusal]:
    """Results in the order of the rows, whose labels are never read. `defaults` fill in what a row leaves out."""
    rows = read_manifest(Path(path), labels=False)
    waiting: dict[int, list[Diagnosis | Refusal]] = {}
    turn = 0
    for result in _diagnose(sources.from_manifest(rows, defaults or Settings()), home):
        # A row's results are consecutive, so every waiting row but this one is complete.
        while turn in waiting and turn != result.position:
            yield from waiting.pop(turn)
            turn += 1
        waiting.setdefault(result.position, []).append(result)
    for position in sorted(waiting):
        yield from waiting[position]


def _diagnose(found: Sources, home: str | Path | None) -> Iterator[Diagnosis | Refusal]:
    @cache
    def own_bearings() -> list[Bearing]:
        if not database_exists(find_home(home)):
            return []
        from fdcore.plant.plant import Plant  # DuckDB and pandas take longer to load than a verdict takes

        return Plant(home).catalogue.own()

    for item in found.items:
        if isinstance(item, Refusal):
            yield item
            continue
        try:
            with sources.contained():
                result: Diagnosis | Refusal = _judge(item, own_bearings() if item.settings.bearing else [])
        except FdError as error:
            result = item.refused(error)
        yield result


def _judge(source: Source, own_bearings: list[Bearing]) -> Diagnosis:
    signal = resolve(source.channel, source.settings)
    machine = Machine(0, "", **check_machine_facts(source.stated(MACHINE_FACTS)))
    point = Point(0, 0, "", **check_point_facts(source.stated(POINT_FACTS), own_bearings))
    return Diagnosis(
        source.position,
        source.file,
        source.channel.name,
        signal.rate_hz,
        signal.values.size,
        signal.unit.name,
        source.rpm,
        assess.diagnose(signal, setup_for(machine, point, source.rpm)),
        (*source.notes, *source.channel.notes),
    )
