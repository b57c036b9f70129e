"""Repairs, and baseline periods that people pick."""

from collections.abc import Collection
from datetime import datetime

from fdcore.errors import BadSetting
from fdcore.health.baselines import LEAST_READINGS
from fdcore.plant.facts import clean_note
from fdcore.plant.labels import who
from fdcore.plant.monitoring.alarms import after_all_readings
from fdcore.plant.monitoring.histories import catch_up
from fdcore.store import assets, histories, settings, upkeep
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction
from fdcore.store.upkeep import Upkeep, Work

_CLOCK_SLACK_S = 24 * 3600.0


class _Log:
    _kind: Work

    def __init__(self, store: Store) -> None:
        self._store = store

    def of(self, machine_id: int) -> list[Upkeep]:
        """Oldest first."""
        with self._store.read() as tx:
            return upkeep.of(tx, [machine_id], self._kind)

    def remove(self, upkeep_id: int) -> None:
        """The history is then judged as if it had never been logged."""
        with self._store.write() as tx:
            upkeep.remove(tx, upkeep.get(tx, upkeep_id, self._kind))
        catch_up(self._store)


class Repairs(_Log):
    _kind = Work.REPAIR

    def log(
        self,
        machine_id: int,
        at: datetime | None = None,
        *,
        point_ids: Collection[int] = (),
        note: str = "",
        by: str | None = None,
    ) -> Upkeep:
        """A repair at `at` (default: now) of these points (default: the whole machine).

        It ends their alarms and starts their baselines afresh. In held-out tests the machine is a new specimen.
        """
        with self._store.write() as tx:
            _check_points(tx, machine_id, point_ids)
            latest, plant = after_all_readings(tx, machine_id), settings.get(tx)
            if at and plant.seconds(at) > plant.seconds(latest) + _CLOCK_SLACK_S:
                raise BadSetting("That time is in the future. Log a repair once it is done.")
            points = tuple(sorted({*point_ids}))
            new = Upkeep(machine_id, Work.REPAIR, at or latest, points, note=clean_note(note), logged_by=who(by))
            new = upkeep.add(tx, new)
        catch_up(self._store)
        return new


class BaselinePeriods(_Log):
    _kind = Work.BASELINE

    def pick(self, point_id: int, start: datetime, end: datetime, *, note: str = "", by: str | None = None) -> Upkeep:
        """From `start` on, compare the point with its readings from `start` to `end`. Earlier verdicts stay."""
        with self._store.write() as tx:
            point, plant = assets.point(tx, point_id), settings.get(tx)
            later = histories.readings(tx, {point_id: plant.seconds(start)})
            if (count := sum(row["time_s"] <= plant.seconds(end) for row in later)) < LEAST_READINGS:
                raise BadSetting(
                    f"A baseline needs {LEAST_READINGS} readings, and that period has {count}. Pick a longer one."
                )
            new = Upkeep(point.machine_id, Work.BASELINE, start, (point_id,), end, clean_note(note), logged_by=who(by))
            new = upkeep.add(tx, new)
        catch_up(self._store, [point_id])
        return new


def _check_points(tx: Transaction, machine_id: int, point_ids: Collection[int]) -> None:
    machine = assets.machine(tx, machine_id)
    if {*point_ids} - {point.id for point in assets.points(tx, machine_id)}:
        raise BadSetting(f"Choose points of {machine.name!r}, or none for the whole machine.")
