"""Keeping stored verdicts true to the present facts and rules.

An edit only marks verdicts as outdated, in its own transaction. They are recomputed afterwards, and again by whoever
next reads them, so an interrupted recomputation finishes by itself.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fdcore.diagnosis import assess
from fdcore.diagnosis import verdict as rules
from fdcore.diagnosis.setup import Setup
from fdcore.diagnosis.verdict import Check, Fault, Finding, Indicators, Status, Verdict
from fdcore.errors import StoreError
from fdcore.plant.facts import setup_for
from fdcore.plant.progress import Progress, no_progress
from fdcore.signals.signal import Signal
from fdcore.signals.units import UNITS
from fdcore.store import assets, recordings, states, verdicts
from fdcore.store.records import Judgement, Machine, Point, Recording
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction

_BATCH = 200


@dataclass(frozen=True)
class Reading:
    """A recording with its verdict, and the point and machine that it belongs to."""

    recording: Recording
    verdict: Verdict
    point: Point
    machine: Machine

    @property
    def setup(self) -> Setup:
        return setup_for(self.machine, self.point, self.recording.rpm)


def load_readings(tx: Transaction, found: Sequence[Recording]) -> list[Reading]:
    points = assets.points_by_id(tx, {recording.point_id for recording in found})
    machines = {one: assets.machine(tx, one) for one in {point.machine_id for point in points.values()}}
    by_recording = verdicts.get(tx, [recording.id for recording in found])
    return [Reading(r, by_recording[r.id], points[r.point_id], machines[points[r.point_id].machine_id]) for r in found]


def load_signal(store: Store, recording: Recording) -> Signal:
    values = store.waveforms.load(recording.waveform)
    return Signal(values, recording.rate_hz, UNITS[recording.unit], recording.scale, recording.gaps)


class Verdicts:
    def __init__(self, store: Store) -> None:
        self._store = store

    def refresh(
        self,
        point_ids: Collection[int] | None = None,
        *,
        latest_only: bool = False,
        progress: Progress = no_progress,
    ) -> int:
        """Recompute the outdated verdicts of these points (default: all), newest first, and return how many.

        `latest_only` keeps to those that decide a point's present status. With nothing outdated this is one small read.
        """
        with self._store.read() as tx:
            pending = states.outdated_points(tx, rules.RULES_VERSION)
            chosen = pending.keys() if point_ids is None else pending.keys() & set(point_ids)
            among = [one for point_id in chosen for one in pending[point_id]] if latest_only else None
            ids = verdicts.outdated(tx, rules.RULES_VERSION, chosen, among)
        for start in range(0, len(ids), _BATCH):
            self._recompute(ids[start : start + _BATCH])
            progress(min(start + _BATCH, len(ids)), len(ids))
        return len(ids)

    def _recompute(self, ids: Sequence[int]) -> None:
        with self._store.read() as tx:
            readings = load_readings(tx, recordings.get(tx, ids))
        judgements = [
            Judgement(one.recording.id, max(one.recording.revision, one.point.revision), self._judge(one))
            for one in readings
        ]
        with self._store.write() as tx:
            verdicts.replace(tx, judgements)

    def _judge(self, reading: Reading) -> Verdict:
        try:
            return assess.diagnose(load_signal(self._store, reading.recording), reading.setup)
        except StoreError as error:
            finding = Finding(Check.QUALITY, Status.UNKNOWN, "The stored waveform cannot be read.", str(error))
            # Version 0 leaves it outdated, so the true verdict comes back when the file does.
            return Verdict(
                Status.UNKNOWN, Fault.UNKNOWN, None, finding.text, finding.action, None, Indicators(), (finding,), 0
            )
