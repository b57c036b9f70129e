"""A stored recording with all that is known about it."""

from collections.abc import Sequence
from dataclasses import dataclass

from fdcore.diagnosis.setup import Setup
from fdcore.diagnosis.verdict import Verdict
from fdcore.plant.facts import setup_for
from fdcore.plant.modelling.opinion import combined
from fdcore.signals.signal import Signal
from fdcore.signals.units import UNITS
from fdcore.store import answers, assets, verdicts
from fdcore.store.records import Machine, ModelAnswer, Point, Recording
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction


@dataclass(frozen=True)
class Reading:
    """`rules` is what the rules alone say, and `answer` what the active model says, if there is one."""

    recording: Recording
    rules: Verdict
    point: Point
    machine: Machine
    answer: ModelAnswer | None = None

    @property
    def verdict(self) -> Verdict:
        """What the two add up to."""
        return combined(self.rules, self.answer)

    @property
    def setup(self) -> Setup:
        return setup_for(self.machine, self.point, self.recording.rpm)


def load_readings(tx: Transaction, found: Sequence[Recording]) -> list[Reading]:
    if not found:
        return []
    points = assets.points_by_id(tx, {recording.point_id for recording in found})
    machines = assets.machines_by_id(tx, {point.machine_id for point in points.values()})
    ids = [recording.id for recording in found]
    rules, answered = verdicts.get(tx, ids), answers.get(tx, ids)
    return [
        Reading(r, rules[r.id], points[r.point_id], machines[points[r.point_id].machine_id], answered.get(r.id))
        for r in found
    ]


def load_signal(store: Store, recording: Recording) -> Signal:
    values = store.waveforms.load(recording.waveform)
    return Signal(values, recording.rate_hz, UNITS[recording.unit], recording.scale, recording.gaps)
