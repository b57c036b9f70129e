"""The plant's tables as CSV."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any, TextIO

from fdcore.errors import BadSetting
from fdcore.plant.verdicts import Verdicts
from fdcore.store import assets, recordings
from fdcore.store.codec import INDICATORS
from fdcore.store.records import Machine
from fdcore.store.schema import ANSWER_COLUMNS
from fdcore.store.store import Store

COLUMNS = {
    "machines": (
        *("machine", "machine_type", "iso_class", "mains_hz", "vanes", "gear_teeth", "points"),
        *("retired", "simulated"),
    ),
    "recordings": (
        *("machine", "point", "taken_at", "machine_type", "file", "channel", "n_samples", "rate_hz", "unit", "scale"),
        *("rpm", "condition", "label", "severity", "labelled_by", "labelled_at", "imported_at", "simulated", "notes"),
    ),
    "verdicts": (
        *("machine", "point", "taken_at", "status", "fault", "health", "summary", "action", "iso_zone"),
        *("unit", *INDICATORS, "file", "channel", "rules_version"),
        *("model", *(f"model_{name}" for name in ANSWER_COLUMNS)),
    ),
}
_MACHINES_PER_READ = 20  # keeps both memory and the time for which the lock is held small


def write_csv(store: Store, table: str, out: TextIO) -> None:
    if table not in COLUMNS:
        raise BadSetting(f"There is no table {table!r} to export. Choose from {', '.join(COLUMNS)}.")
    if table == "verdicts":
        Verdicts(store).refresh()
        Verdicts(store).answers.fill()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS[table])
    writer.writerows([_cell(row.get(column)) for column in COLUMNS[table]] for row in _rows(store, table))


def _rows(store: Store, table: str) -> Iterable[dict[str, Any]]:
    with store.read() as tx:
        machines, points = assets.machines(tx), assets.points(tx)
    names: dict[int, list[str]] = {machine.id: [] for machine in machines}
    for point in points:
        names[point.machine_id].append(point.name)
    if table == "machines":
        return (asdict(m) | {"machine": m.name, "points": names[m.id], "simulated": m.simulated} for m in machines)
    return _recording_rows(store, machines, COLUMNS[table])


def _recording_rows(store: Store, machines: list[Machine], columns: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(machines), _MACHINES_PER_READ):
        with store.read() as tx:
            rows = recordings.listing(tx, [one.id for one in machines[start : start + _MACHINES_PER_READ]], columns)
        yield from rows


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    # A spreadsheet runs text that starts like a formula; a leading apostrophe keeps it text.
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
