"""Machines, points and the users' own bearings."""

from collections.abc import Collection, Mapping

from fdcore.diagnosis.bearings import Bearing
from fdcore.errors import NotFound
from fdcore.store import answers, stale, states
from fdcore.store.codec import from_row, to_row
from fdcore.store.records import Machine, Point
from fdcore.store.transaction import Transaction, id_list

# Changing one of these can change a verdict.
_JUDGED_MACHINE_FACTS = {"iso_class", "mains_hz", "vanes", "gear_teeth"}
_JUDGED_POINT_FACTS = {"direction", "sensor", "bearing"}


def machines(tx: Transaction) -> list[Machine]:
    return [from_row(Machine, row) for row in tx.rows("SELECT * FROM machines ORDER BY lower(name), name")]


def machine(tx: Transaction, machine_id: int) -> Machine:
    for found in machines_by_id(tx, [machine_id]).values():
        return found
    raise NotFound("That machine no longer exists. Choose another.")


def machines_by_id(tx: Transaction, ids: Collection[int]) -> dict[int, Machine]:
    """Those of `ids` that exist."""
    return {row["id"]: from_row(Machine, row) for row in tx.rows(f"SELECT * FROM machines WHERE id IN {id_list(ids)}")}


def machine_named(tx: Transaction, name: str) -> Machine | None:
    return next((from_row(Machine, row) for row in tx.rows("SELECT * FROM machines WHERE name = ?", name)), None)


def add_machine(tx: Transaction, values: Mapping[str, object]) -> Machine:
    (machine_id,) = tx.new_ids(1)
    tx.insert("machines", [to_row({"id": machine_id, **values})])
    return machine(tx, machine_id)


def update_machine(tx: Transaction, old: Machine, values: Mapping[str, object]) -> Machine:
    changes = _changes(old, values)
    if not changes:
        return old
    tx.update("machines", [old.id], to_row(changes))
    if changes.keys() & _JUDGED_MACHINE_FACTS:
        _outdate(tx, [point.id for point in points(tx, old.id)])
        stale.mark_machines(tx, [old.id])
    if changes.keys() & {"machine_type", *_JUDGED_MACHINE_FACTS}:
        answers.forget_machine(tx, old.id)
    return machine(tx, old.id)


def points(tx: Transaction, machine_id: int | None = None) -> list[Point]:
    if machine_id is not None:
        return points_of(tx, [machine_id])
    return [from_row(Point, row) for row in tx.rows("SELECT * FROM points ORDER BY lower(name), name")]


def points_of(tx: Transaction, machine_ids: Collection[int]) -> list[Point]:
    rows = tx.rows(f"SELECT * FROM points WHERE machine_id IN {id_list(machine_ids)} ORDER BY lower(name), name")
    return [from_row(Point, row) for row in rows]


def point(tx: Transaction, point_id: int) -> Point:
    for found in points_by_id(tx, [point_id]).values():
        return found
    raise NotFound("That point no longer exists. Choose another.")


def points_by_id(tx: Transaction, ids: Collection[int]) -> dict[int, Point]:
    """Those of `ids` that exist."""
    return {row["id"]: from_row(Point, row) for row in tx.rows(f"SELECT * FROM points WHERE id IN {id_list(ids)}")}


def point_named(tx: Transaction, machine_id: int, name: str) -> Point | None:
    return next((point for point in points(tx, machine_id) if point.name == name), None)


def add_point(tx: Transaction, machine_id: int, values: Mapping[str, object]) -> Point:
    (point_id,) = tx.new_ids(1)
    tx.insert("points", [to_row({"id": point_id, "machine_id": machine_id, **values})])
    return point(tx, point_id)


def update_point(tx: Transaction, old: Point, values: Mapping[str, object]) -> Point:
    changes = _changes(old, values)
    if not changes:
        return old
    tx.update("points", [old.id], to_row(changes))
    judged = changes.keys() & _JUDGED_POINT_FACTS or point(tx, old.id).limits.velocity != old.limits.velocity
    if judged:
        _outdate(tx, [old.id])
    if judged or "name" in changes:
        answers.forget_point(tx, old)
    if judged or changes.keys() & {"name", "override"}:
        stale.mark_machines(tx, [old.machine_id])
    return point(tx, old.id)


def drop_demo_machines(tx: Transaction) -> None:
    """Remove the demo's empty points and machines. One that still has recordings becomes an ordinary machine."""
    tx.run("""
        DELETE FROM points
        WHERE machine_id IN (SELECT id FROM machines WHERE demo_key IS NOT NULL)
          AND id NOT IN (SELECT point_id FROM point_states)
    """)
    tx.run("DELETE FROM machines WHERE demo_key IS NOT NULL AND id NOT IN (SELECT machine_id FROM points)")
    left = tx.column("SELECT id FROM machines WHERE demo_key IS NOT NULL")
    tx.run(f"DELETE FROM upkeep WHERE logged_by = 'demo' AND machine_id IN {id_list(left)}")
    stale.mark_machines(tx, left)
    for table in ("upkeep", "checkpoints", "stale_histories"):
        tx.run(f"DELETE FROM {table} WHERE machine_id NOT IN (SELECT id FROM machines)")
    for table in ("alarms", "status_log"):
        tx.run(f"DELETE FROM {table} WHERE point_id NOT IN (SELECT id FROM points)")
    tx.run("DELETE FROM alarm_notes WHERE alarm_id NOT IN (SELECT id FROM alarms)")
    tx.run("UPDATE machines SET demo_key = NULL WHERE demo_key IS NOT NULL")


def bearings(tx: Transaction) -> list[Bearing]:
    return [Bearing(**row) for row in tx.rows("SELECT * FROM bearings ORDER BY lower(name)")]


def add_bearing(tx: Transaction, bearing: Bearing) -> None:
    tx.insert("bearings", [vars(bearing)])


def remove_bearing(tx: Transaction, name: str) -> None:
    tx.run("DELETE FROM bearings WHERE name = ?", name)


def _changes(old: Machine | Point, values: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in values.items() if getattr(old, name) != value}


def _outdate(tx: Transaction, point_ids: Collection[int]) -> None:
    tx.update("points", point_ids, {"revision": tx.new_revision()})
    states.rebuild(tx, point_ids)
