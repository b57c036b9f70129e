"""Recordings of one machine at one time, which a multi-channel model takes whole."""

from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from typing import TypeVar

from fdcore.store.clock import to_instant

Member = TypeVar("Member")


def acquisition_key(machine: Hashable, taken_at: datetime | None, origin: Hashable) -> Hashable:
    """Equal for the recordings of one acquisition. With no time, only those of one `origin` (a file) can be one."""
    return machine, to_instant(taken_at) if taken_at else origin


def in_order(by_point: Mapping[str, Sequence[Member]], points: Sequence[str]) -> list[Member] | None:
    """One member for each of `points`, or None if any has none or several."""
    if any(len(by_point.get(point, ())) != 1 for point in points):
        return None
    return [by_point[point][0] for point in points]


def incomplete(points: Sequence[str]) -> str:
    return f"The model needs one recording from each of these points, all with the same time: {', '.join(points)}."
