"""Checks on what users state, and the `Setup` that stored facts amount to."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, TypeVar

from fdcore.diagnosis.bearings import Bearing, find_bearing
from fdcore.diagnosis.iso import parse_iso_class
from fdcore.diagnosis.setup import Direction, Sensor, Setup
from fdcore.errors import BadSetting
from fdcore.store.records import Machine, Point

Choice = TypeVar("Choice", bound=StrEnum)

MAX_NAME_LENGTH = 200
MACHINE_FACTS = ("machine_type", "iso_class", "mains_hz", "vanes", "gear_teeth")
POINT_FACTS = ("direction", "sensor", "bearing")


def clean_text(text: str | None) -> str | None:
    """One line with single spaces, or None if blank. Text that looks the same then compares the same."""
    # A file name that is not valid Unicode arrives with lone surrogates, which nothing can store or print.
    text = unicodedata.normalize("NFC", (text or "").encode(errors="replace").decode())
    return " ".join(text.replace("\0", " ").split()) or None


def clean_name(name: str | None, of: str) -> str:
    name = clean_text(name)
    if not name or len(name) > MAX_NAME_LENGTH:
        raise BadSetting(f"Give the {of} a name of 1 to {MAX_NAME_LENGTH} characters.")
    return name


def _choice(kind: type[Choice], text: str | None) -> Choice | None:
    try:
        return kind(text.strip().lower()) if text else None
    except ValueError:
        raise BadSetting(f"{text!r} is not a {kind.__name__.lower()}. Use one of: {', '.join(kind)}.") from None


def check_machine_facts(stated: Mapping[str, Any]) -> dict[str, Any]:
    """The same facts as the store keeps them. Raises `BadSetting` for an impossible one."""
    facts = dict(stated)
    if "name" in facts:
        facts["name"] = clean_name(facts["name"], "machine")
    if "machine_type" in facts:
        facts["machine_type"] = clean_text(facts["machine_type"])
    if "iso_class" in facts:
        facts["iso_class"] = parse_iso_class(facts["iso_class"]).name if facts["iso_class"] else None
    if "gear_teeth" in facts:
        facts["gear_teeth"] = tuple(facts["gear_teeth"] or ())
    Setup(**{name: facts[name] for name in ("mains_hz", "vanes", "gear_teeth") if name in facts})
    return facts


def check_point_facts(stated: Mapping[str, Any], own_bearings: Iterable[Bearing]) -> dict[str, Any]:
    """Likewise for a point. A bearing given as text is looked up in the catalogue."""
    facts = dict(stated)
    if "name" in facts:
        facts["name"] = clean_name(facts["name"], "point")
    for name, kind in (("direction", Direction), ("sensor", Sensor)):
        if name in facts:
            facts[name] = _choice(kind, facts[name])
    if isinstance(wanted := facts.get("bearing"), str):
        facts["bearing"] = find_bearing(wanted, own_bearings) if wanted else None
    return facts


def orders_of(bearing: Bearing) -> Sequence[float]:
    return bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf


def setup_for(machine: Machine, point: Point, rpm: float | None) -> Setup:
    return Setup(
        rpm=rpm,
        bearing=point.bearing,
        limits=parse_iso_class(machine.iso_class) if machine.iso_class else None,
        direction=point.direction,
        sensor=point.sensor,
        mains_hz=machine.mains_hz,
        vanes=machine.vanes,
        gear_teeth=machine.gear_teeth,
    )
