"""Finding or making the machine and point of an import, and squaring what it states with what is stored."""

import math
from collections.abc import Mapping
from typing import Any

from fdcore.diagnosis.bearings import Bearing
from fdcore.plant.drafts import Draft
from fdcore.plant.facts import orders_of
from fdcore.store import assets
from fdcore.store.records import Machine, Point, Recording
from fdcore.store.transaction import Transaction

_WORDS = {
    "iso_class": "ISO class",
    "mains_hz": "mains frequency",
    "rate_hz": "sampling rate",
    "rpm": "speed",
    "taken_at": "time",
}
_RECORDING_SETTINGS = ("rate_hz", "unit", "scale", "rpm", "taken_at", "condition", "label", "severity")


class Placer:
    """Places the drafts of one transaction. A stated fact fills a blank; one that contradicts the store is reported."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._machines: dict[str, Machine] = {}
        self._points: dict[tuple[int, str], Point] = {}

    def place(self, draft: Draft) -> list[str]:
        """Returns notes for the user."""
        tx = self._tx
        machine = (
            self._machines.get(draft.machine)
            or assets.machine_named(tx, draft.machine)
            or assets.add_machine(tx, {"name": draft.machine, **draft.machine_facts})
        )
        machine = self._machines[draft.machine] = assets.update_machine(
            tx, machine, _blanks(machine, draft.machine_facts)
        )
        key = (machine.id, draft.point)
        point = (
            self._points.get(key)
            or assets.point_named(tx, *key)
            or assets.add_point(tx, machine.id, {"name": draft.point, **draft.point_facts})
        )
        self._points[key] = assets.update_point(tx, point, _blanks(point, draft.point_facts))
        return [*_remarks(machine, draft.machine_facts), *_remarks(self._points[key], draft.point_facts)]

    def places(self) -> dict[tuple[str, str], tuple[Machine, Point]]:
        """By machine and point name, once every draft is placed: a later draft may have added to their facts."""
        return {
            (machine.name, point.name): (machine, point)
            for machine in self._machines.values()
            for point in assets.points(self._tx, machine.id)
        }


def unapplied(stored: Recording, offered: Recording) -> list[str]:
    """Notes on what a duplicate states differently from the recording that is already stored."""
    differences = [
        f"{_word(name)} {_show(value)} (stored: {_show(getattr(stored, name))})"
        for name in _RECORDING_SETTINGS
        if (value := getattr(offered, name)) is not None and not _same(value, getattr(stored, name))
    ]
    if not differences:
        return []
    return [
        f"These samples are already stored, so this was not applied: {', '.join(differences)}. "
        "To change it, open the reading on its machine's page and correct it there."
    ]


def _blanks(stored: Machine | Point, stated: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in stated.items() if getattr(stored, name) in (None, ())}


def _remarks(stored: Machine | Point, stated: Mapping[str, Any]) -> list[str]:
    subject = f"{type(stored).__name__} {stored.name!r}"
    notes = [
        f"{subject} has {_word(name)} {_show(getattr(stored, name))}, so {_show(value)} was not applied. "
        "If the stored value is wrong, change it on the Machines page; the verdicts are then recomputed."
        for name, value in stated.items()
        if not _same(value, getattr(stored, name))
    ]
    if stored.retired:
        notes.append(f"{subject} is retired, so the overview leaves it out. Restore it on the Machines page.")
    return notes


def _same(one: object, other: object) -> bool:
    if isinstance(one, Bearing) and isinstance(other, Bearing):
        # Orders are copied from data sheets with three or four digits.
        return all(math.isclose(a, b, rel_tol=2e-3) for a, b in zip(orders_of(one), orders_of(other), strict=True))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-6)
    return one == other


def _word(name: str) -> str:
    return _WORDS.get(name, name.replace("_", " "))


def _show(value: object) -> str:
    if isinstance(value, Bearing):
        return value.name or _show(tuple(orders_of(value)))
    if isinstance(value, tuple):
        return "/".join(map(_show, value))
    if isinstance(value, float):
        return f"{value:.7g}"
    return "none" if value is None else str(value)
