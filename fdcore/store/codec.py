"""Records to rows and back. A column has its field's name; this table lists those that need converting."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from enum import Enum
from functools import lru_cache
from typing import Any, TypeVar

import msgspec

from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.setup import Direction, Sensor
from fdcore.diagnosis.verdict import Check, Fault, Finding, Indicators, Status, Verdict
from fdcore.store.records import Change, Criticality, JobState, Override, Remembered, Unresolved
from fdcore.store.transaction import Row

Record = TypeVar("Record")

INDICATORS = tuple(field.name for field in fields(Indicators))

_DECODERS: dict[str, Callable[[Any], object]] = {
    # The overview reads every point, and thousands share a few of these.
    "bearing": lru_cache(1024)(lambda text: Bearing(**json.loads(text))),
    "remembered": lru_cache(1024)(lambda text: Remembered(**json.loads(text))),
    "findings": lambda text: tuple(from_row(Finding, finding) for finding in json.loads(text)),
    "override": lambda text: msgspec.json.decode(text, type=Override),
    "unresolved": lambda text: msgspec.json.decode(text, type=Unresolved),
    "criticality": Criticality,
    "losses": json.loads,
    "change": Change,
    "state": JobState,
    "check": Check,
    "direction": Direction,
    "fault": Fault,
    "sensor": Sensor,
    "status": Status,
    **dict.fromkeys(("taken_at", "imported_at", "labelled_at", "last_taken_at"), datetime.fromisoformat),
    **dict.fromkeys(("added_at", "changed_at", "submitted_at", "started_at", "finished_at"), datetime.fromisoformat),
    **dict.fromkeys(("gear_teeth", "gaps", "notes", "trend"), tuple),
}


def _encode(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple):
        return list(value)
    if isinstance(value, dict):
        return json.dumps(value)
    if is_dataclass(value) and not isinstance(value, type):
        return msgspec.json.encode(value, enc_hook=float).decode()
    return value


def to_row(values: Mapping[str, object]) -> Row:
    return {name: _encode(value) for name, value in values.items()}


def from_row(kind: Callable[..., Record], row: Row) -> Record:
    return kind(**{k: _DECODERS[k](v) if v is not None and k in _DECODERS else v for k, v in row.items()})


def verdict_to_row(verdict: Verdict) -> Row:
    row = dict(vars(verdict))
    row["findings"] = json.dumps([vars(finding) for finding in verdict.findings], ensure_ascii=False)
    indicators = {name: None if value is None else float(value) for name, value in vars(row.pop("indicators")).items()}
    return to_row(row) | indicators


def verdict_from_row(row: Row) -> Verdict:
    indicators = Indicators(**{name: row[name] for name in INDICATORS})
    rest = {field.name: row[field.name] for field in fields(Verdict) if field.name != "indicators"}
    return from_row(Verdict, rest | {"indicators": indicators})
