"""What holds for the whole plant."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from zoneinfo import ZoneInfo

import msgspec

from fdcore.store import stale
from fdcore.store.clock import from_seconds, to_instant, to_plant_time, to_seconds
from fdcore.store.codec import to_row
from fdcore.store.transaction import Transaction


class Units(StrEnum):
    METRIC = "metric"
    IMPERIAL = "imperial"


@dataclass(frozen=True)
class PlantSettings:
    """`time_zone` is an IANA name, or None for this computer's. `units` are for display only: all data stays metric.

    A point is overdue `interval_days` after its last reading, unless its machine has an interval of its own.
    """

    time_zone: str | None = None
    units: Units = Units.METRIC
    interval_days: float = 45.0

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.time_zone) if self.time_zone else None

    def local(self, time: datetime) -> datetime:
        """Any time on the plant's wall clock, without a zone. One that has no zone comes back unchanged."""
        return to_plant_time(time, self.zone)

    def seconds(self, time: datetime) -> float:
        """Since 1970. A time without a zone is plant time."""
        return to_seconds(to_instant(time, self.zone))

    def at(self, time_s: float) -> datetime:
        """The plant time of `seconds`."""
        return self.local(from_seconds(time_s).replace(tzinfo=UTC))


def get(tx: Transaction) -> PlantSettings:
    return msgspec.convert(next(iter(tx.rows("SELECT * FROM settings")), {}), PlantSettings)


def put(tx: Transaction, new: PlantSettings) -> bool:
    """Returns whether the zone changed. Every time that was given without one has then moved with it."""
    old = get(tx)
    tx.run("DELETE FROM settings")
    tx.insert("settings", [to_row(vars(new))])
    if new.time_zone == old.time_zone:
        return False
    move_times(tx, new.zone)
    return True


def move_times(tx: Transaction, zone: ZoneInfo | None) -> None:
    texts = tx.column("""
        SELECT taken_at FROM recordings UNION SELECT done_at FROM upkeep
        UNION SELECT unnest([raised_at, last_seen_at, closed_at]) FROM alarms
    """)
    instants = {text: to_instant(datetime.fromisoformat(text), zone) for text in texts if text}
    tx.run("CREATE TEMP TABLE moved (given VARCHAR, instant TIMESTAMP, time_s DOUBLE)")
    tx.insert("moved", [{"given": text, "instant": one, "time_s": to_seconds(one)} for text, one in instants.items()])
    # A closing stays just after the last reading that it covers.
    tx.run("""
        UPDATE upkeep u SET time_s = u.time_s + coalesce((
            SELECT max(moved.time_s) - max(epoch(r.instant))
            FROM recordings r JOIN points p ON p.id = r.point_id JOIN moved ON r.taken_at = given
            WHERE p.machine_id = u.machine_id AND epoch(r.instant) <= u.time_s
        ), 0) WHERE kind = 'closure'
    """)
    tx.run("UPDATE recordings SET instant = moved.instant FROM moved WHERE taken_at = given")
    tx.run("UPDATE upkeep SET time_s = moved.time_s FROM moved WHERE done_at = given AND kind <> 'closure'")
    # The alarms move too, so that the replay still knows them by their times.
    for name in ("raised", "last_seen", "closed"):
        tx.run(f"UPDATE alarms SET {name}_s = moved.time_s FROM moved WHERE {name}_at = given")
    tx.run("DROP TABLE moved")
    tx.run("DELETE FROM answers WHERE together")
    stale.mark_machines(tx, tx.column("SELECT id FROM machines"))
