"""Which machines need attention."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from fdcore.diagnosis import verdict as rules
from fdcore.diagnosis.verdict import Fault, Status
from fdcore.plant.verdicts import Verdicts
from fdcore.store import assets, states
from fdcore.store.records import Machine, Point, PointState, to_plant_time
from fdcore.store.store import Store


@dataclass(frozen=True)
class PointHealth:
    """`state` is None until the point has a recording."""

    point: Point
    state: PointState | None


@dataclass(frozen=True)
class MachineHealth:
    """A machine is as bad as its worst point. `points` are those in service, worst first and unmeasured last.

    `status` to `trend` are those of `worst_point`. `last_reading` is in plant time; None if no reading has a time.
    """

    machine: Machine
    points: tuple[PointHealth, ...]
    readings: int = 0
    last_reading: datetime | None = None
    worst_point: Point | None = None
    recording_id: int | None = None
    status: Status = Status.UNKNOWN
    fault: Fault = Fault.UNKNOWN
    health: int | None = None
    summary: str = "No readings yet."
    action: str = "Upload a recording of this machine."
    trend: tuple[int | None, ...] = ()


@dataclass(frozen=True)
class Overview:
    """`machines` run from most to least in need of attention.

    `outdated_points` have older verdicts that wait for `Verdicts.refresh`. The statuses shown are always current.
    """

    machines: tuple[MachineHealth, ...]
    outdated_points: int

    @property
    def counts(self) -> dict[Status, int]:
        """Machines by status, with every status present, worst first."""
        counts = Counter(machine.status for machine in self.machines)
        return {status: counts[status] for status in reversed(Status)}


def plant_overview(store: Store) -> Overview:
    Verdicts(store).refresh(latest_only=True)
    with store.read() as tx:
        machines, points, by_point = assets.machines(tx), assets.points(tx), states.by_point(tx)
        outdated_points = len(states.outdated_points(tx, rules.RULES_VERSION))
    by_machine = defaultdict(list)
    for point in points:
        by_machine[point.machine_id].append(point)
    healths = [_summarise(machine, by_machine[machine.id], by_point) for machine in machines if not machine.retired]
    return Overview(tuple(sorted(healths, key=_urgency)), outdated_points)


def machine_health(store: Store, machine_id: int) -> MachineHealth:
    with store.read() as tx:
        machine, points = assets.machine(tx, machine_id), assets.points(tx, machine_id)
    point_ids = [point.id for point in points]
    Verdicts(store).refresh(point_ids)
    with store.read() as tx:
        return _summarise(machine, points, states.by_point(tx, point_ids))


def _urgency(item: MachineHealth | PointState) -> tuple[int, int]:
    return -item.status.rank, 100 if item.health is None else item.health


def _summarise(machine: Machine, points: Sequence[Point], by_point: dict[int, PointState]) -> MachineHealth:
    in_service = {point.id: point for point in points if not point.retired}
    measured = sorted((by_point[one] for one in in_service if one in by_point), key=_urgency)
    healths = (
        *(PointHealth(in_service[state.point_id], state) for state in measured),
        *(PointHealth(point, None) for point in in_service.values() if point.id not in by_point),
    )
    if not measured:
        return MachineHealth(machine, healths)
    worst = measured[0]
    return MachineHealth(
        machine,
        healths,
        readings=sum(state.readings for state in measured),
        last_reading=max((to_plant_time(s.last_taken_at) for s in measured if s.last_taken_at), default=None),
        worst_point=in_service[worst.point_id],
        recording_id=worst.recording_id,
        status=worst.status,
        fault=worst.fault,
        health=worst.health,
        summary=worst.summary,
        action=worst.action,
        trend=worst.trend,
    )
