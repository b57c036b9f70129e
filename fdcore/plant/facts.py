"""Checks on what users state, and the `Setup` that stored facts amount to."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from typing import Any, TypeVar

from fdcore.diagnosis.bearings import Bearing, find_bearing
from fdcore.diagnosis.iso import Limits, parse_iso_class
from fdcore.diagnosis.setup import Direction, Sensor, Setup
from fdcore.errors import BadSetting
from fdcore.store.records import Criticality, Machine, Point

Choice = TypeVar("Choice", bound=StrEnum)

MAX_NAME_LENGTH = 200
MAX_NOTE_LENGTH = 5000
_LONGEST_INTERVAL_DAYS = 36_500
MACHINE_FACTS = ("machine_type", "iso_class", "mains_hz", "vanes", "gear_teeth", "area", "criticality")
POINT_FACTS = ("direction", "sensor", "bearing")
# Numbers are left out: plants count from either end.
_CRITICALITIES = {
    **dict.fromkeys(("a", "critical"), Criticality.HIGH),
    **dict.fromkeys(("b", "normal"), Criticality.MEDIUM),
    "c": Criticality.LOW,
}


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


def file_stem(name: str) -> str:
    """A user's name as part of a file's: no separator, dot or quote, and within any file system's length."""
    return "".join(letter if letter.isalnum() or letter in "-_" else "_" for letter in name[:55])


def clean_note(text: str | None) -> str:
    """Free text, which keeps its lines."""
    text = "\n".join(clean_text(line) or "" for line in (text or "").splitlines()).strip()
    if len(text) > MAX_NOTE_LENGTH:
        raise BadSetting(f"That text has {len(text):,} characters. Shorten it to {MAX_NOTE_LENGTH:,}.")
    return text


def check_interval(days: float) -> float:
    if not 0 < days <= _LONGEST_INTERVAL_DAYS:
        raise BadSetting(f"Give the interval between readings in days, above 0 and up to {_LONGEST_INTERVAL_DAYS:,}.")
    return float(days)


def choice(kind: type[Choice], text: str | None) -> Choice | None:
    try:
        return kind(text.strip().lower()) if text else None
    except ValueError:
        raise BadSetting(f"{text!r} is not a {kind.__name__.lower()}. Use one of: {', '.join(kind)}.") from None


def check_machine_facts(stated: Mapping[str, Any]) -> dict[str, Any]:
    """The same facts as the store keeps them. Raises `BadSetting` for an impossible one."""
    facts = dict(stated)
    if "name" in facts:
        facts["name"] = clean_name(facts["name"], "machine")
    for name in facts.keys() & {"machine_type", "area"}:
        facts[name] = clean_text(facts[name])
    if "criticality" in facts:
        word = (clean_text(facts["criticality"]) or "").lower()
        facts["criticality"] = _CRITICALITIES.get(word) or choice(Criticality, word)
    if facts.get("interval_days") is not None:
        facts["interval_days"] = check_interval(facts["interval_days"])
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
            facts[name] = choice(kind, facts[name])
    if isinstance(wanted := facts.get("bearing"), str):
        facts["bearing"] = find_bearing(wanted, own_bearings) if wanted else None
    return facts


def orders_of(bearing: Bearing) -> Sequence[float]:
    return bearing.bpfo, bearing.bpfi, bearing.bsf, bearing.ftf


def iso_limits_of(machine: Machine) -> Limits | None:
    return parse_iso_class(machine.iso_class) if machine.iso_class else None


def setup_for(machine: Machine, point: Point, rpm: float | None) -> Setup:
    return Setup(
        rpm=rpm,
        bearing=point.bearing,
        limits=point.limits.velocity or iso_limits_of(machine),
        direction=point.direction,
        sensor=point.sensor,
        mains_hz=machine.mains_hz,
        vanes=machine.vanes,
        gear_teeth=machine.gear_teeth,
    )
