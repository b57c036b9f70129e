"""The whole plant in open formats: tables as CSV, waveforms as NumPy files with a manifest, and the models."""

import csv
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fdcore.errors import BadModel, BadSetting, StoreError
from fdcore.plant.checking import Checkup
from fdcore.plant.export import COLUMNS, csv_cell, write_csv
from fdcore.plant.facts import MACHINE_FACTS, file_stem
from fdcore.plant.modelling.models import export_name
from fdcore.plant.progress import Progress
from fdcore.store import assets, ledgers, models, recordings
from fdcore.store.disk import scratch
from fdcore.store.records import Recording
from fdcore.store.store import Store

_OF_RECORDING = ("taken_at", "rate_hz", "unit", "scale", "rpm", "condition", "label", "severity")
_ORDERS = ("bpfo", "bpfi", "bsf", "ftf")
_MANIFEST = ("file", "machine", "point", *_OF_RECORDING, *MACHINE_FACTS, "direction", "sensor", *_ORDERS)
_PER_READ = 2000


def export_all(store: Store, folder: Path, progress: Progress) -> Checkup:
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadSetting(f"{folder} is not an empty folder. Give a new one.")
    found = Checkup()
    with scratch(folder.parent) as draft, store.claims.hold("reading"):
        for table in COLUMNS:
            with (draft / f"{table}.csv").open("w", encoding="utf-8", newline="") as out:
                write_csv(store, table, out)
        for table in ledgers.QUERIES:
            with store.read() as tx:
                columns, rows = ledgers.read(tx, table)
            with _table(draft / f"{table}.csv", columns) as write:
                for row in rows:
                    write(row)
        _write_waveforms(store, draft, found, progress)
        _write_models(store, draft / "models", found)
        folder.mkdir(exist_ok=True)
        for path in list(draft.iterdir()):
            path.rename(folder / path.name)
    return found


@contextmanager
def _table(path: Path, columns: Sequence[str]) -> Iterator[Callable[[dict[str, Any]], object]]:
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, lineterminator="\n")
        writer.writerow(columns)
        yield lambda row: writer.writerow([csv_cell(row.get(column)) for column in columns])


def _write_waveforms(store: Store, folder: Path, found: Checkup, progress: Progress) -> None:
    with store.read() as tx:
        ids = ledgers.recording_ids(tx)
    with _table(folder / "manifest.csv", _MANIFEST) as write:
        for start in range(0, len(ids), _PER_READ):
            progress(start, len(ids))
            with store.read() as tx:
                batch = recordings.get(tx, ids[start : start + _PER_READ])
                points = assets.points_by_id(tx, {one.point_id for one in batch})
                machines = assets.machines_by_id(tx, {point.machine_id for point in points.values()})
            for one in batch:
                point = points[one.point_id]
                machine = machines[point.machine_id]
                try:
                    values = store.waveforms.load(one.waveform)
                except StoreError as error:
                    found.problems.append(f"Recording {one.id} of {machine.name}, {point.name} was left out. {error}")
                    continue
                path = _save(folder / "waveforms" / f"{machine.id}-{file_stem(machine.name)}", one, values)
                row = vars(machine) | vars(point) | (vars(point.bearing) if point.bearing else {}) | vars(one)
                write(row | {"file": path.relative_to(folder).as_posix(), "machine": machine.name, "point": point.name})
                found.recordings += 1
    progress(len(ids), len(ids))


def _save(folder: Path, recording: Recording, values: np.ndarray) -> Path:
    """A recording with gaps gets a time column that jumps at each. How long they were is not stored."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{recording.id}.{'npz' if recording.gaps else 'npy'}"
    if recording.gaps:
        at = np.arange(values.size)
        np.savez(path, time_s=at / recording.rate_hz + np.searchsorted(recording.gaps, at, "right"), values=values)
    else:
        np.save(path, values)
    return path


def _write_models(store: Store, folder: Path, found: Checkup) -> None:
    with store.read() as tx:
        listed = models.listing(tx)
    folder.mkdir()
    for model in listed:
        path = folder / export_name(model)
        try:
            data = store.model_files.read(model.file)
        except BadModel as error:
            found.problems.append(f"Model {model.ref} was left out. {error}")
            continue
        # Two names can differ only in letters that a file's name cannot hold.
        (path.with_name(f"{model.id}-{path.name}") if path.exists() else path).write_bytes(data)
        found.models += 1
