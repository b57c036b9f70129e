"""How a point is shown now: its latest verdict, in the light of its age and of what is still unresolved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fdcore.diagnosis.verdict import Fault, Status
from fdcore.store.alarm_records import StoredAlarm
from fdcore.store.records import Point, PointState

_DAY_S = 86_400.0


@dataclass(frozen=True)
class PointHealth:
    """`state` is the stored latest verdict, and None until the point has a recording. Show the fields after it.

    They differ from `state` when an `ok` is overdue or a repair came after the reading (both `unknown`), and when an
    open alarm or an unresolved alert stands behind a reading that does not show it. `recording_id` is the reading that
    they rest on. `urgency` is the worst of `status`, such an alert and the open `alarms` of which this is the source.
    """

    point: Point
    state: PointState | None
    recording_id: int | None = None
    status: Status = Status.UNKNOWN
    fault: Fault = Fault.UNKNOWN
    health: int | None = None
    summary: str = "No readings yet."
    action: str = "Upload a recording of this point."
    urgency: Status = Status.UNKNOWN
    overdue_days: float = 0.0
    alarms: tuple[StoredAlarm, ...] = ()

    @property
    def overdue(self) -> bool:
        return self.overdue_days > 0


def point_health(
    point: Point, state: PointState | None, alarms: Sequence[StoredAlarm], interval_days: float, now_s: float
) -> PointHealth:
    """`alarms` run worst first."""
    if state is None:
        return PointHealth(point, None)
    age_days = (now_s - state.last_s) / _DAY_S
    verdict = (state.recording_id, state.status, state.fault, state.health, state.summary, state.action)
    shown = PointHealth(point, state, *verdict, state.status, max(0.0, age_days - interval_days), tuple(alarms))
    if state.repaired:
        shown = _not_known(shown, "Repaired since the last reading.", "Measure it again to check the repair.")
    elif shown.overdue and state.status is Status.OK:
        summary = f"Overdue: it was fine when last measured, {age_days:,.0f} days ago."
        shown = _not_known(shown, summary, f"Measure it again: it is due every {interval_days:g} days.")

    earlier = state.unresolved
    if alarms and not (earlier and earlier.status.rank > alarms[0].level.rank):
        alarm = alarms[0]
        action = earlier.action if earlier else "Follow up the open alarm, and close it with what you find."
        level, fault, text, key = alarm.level, alarm.fault, f"Open alarm: {alarm.text}", alarm.recording_id
    elif earlier:
        action, text = earlier.action, f"Not resolved: {earlier.summary}"
        level, fault, key = earlier.status, earlier.fault, earlier.recording_id
    else:
        return shown
    shown = replace(shown, urgency=max(level, shown.status, key=lambda status: status.rank))
    if shown.status.rank >= Status.WATCH.rank:
        return shown
    if shown.status is Status.OK:
        return replace(shown, summary=f"The latest reading is fine. {text}", action=action)
    since = (
        "It was stopped at the latest reading" if shown.status is Status.STOPPED else "The latest reading cannot tell"
    )
    return replace(
        shown,
        recording_id=key,
        status=Status.STOPPED if shown.status is Status.STOPPED else level,
        fault=fault,
        health=earlier.health if earlier else None,
        summary=f"{text} {since}.",
        action=action,
    )


def no_longer_stopped(shown: PointHealth) -> PointHealth:
    """For a point whose machine has since been measured elsewhere, and was not found stopped."""
    if shown.status is not Status.STOPPED:
        return shown
    if shown.urgency.rank >= Status.WATCH.rank:
        return replace(shown, status=shown.urgency)
    return _not_known(shown, "The machine was stopped when this point was last measured.", "Measure it while it runs.")


def _not_known(shown: PointHealth, summary: str, action: str) -> PointHealth:
    unknown = Status.UNKNOWN
    return replace(
        shown, status=unknown, urgency=unknown, fault=Fault.UNKNOWN, health=None, summary=summary, action=action
    )
