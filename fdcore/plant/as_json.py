"""Verdicts and alarms under the keys that other programs rely on: the same from the CLI, the API and a webhook."""

import math
from typing import Any

from fdcore.plant.files import Diagnosis
from fdcore.store.alarm_records import StoredAlarm
from fdcore.store.records import ModelAnswer


def known(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def diagnosis_keys(diagnosis: Diagnosis) -> dict[str, Any]:
    verdict = diagnosis.verdict
    return {
        "file": diagnosis.file,
        "channel": diagnosis.channel,
        "rate_hz": diagnosis.rate_hz,
        "n_samples": diagnosis.n_samples,
        "unit": diagnosis.unit,
        "rms": known(verdict.indicators.rms),
        "velocity_mm_s": known(verdict.indicators.velocity_mm_s),
        "iso_zone": verdict.iso_zone,
        "status": verdict.status,
        "fault": verdict.fault,
        "health": verdict.health,
        "summary": verdict.summary,
        "action": verdict.action,
        "findings": [vars(finding) for finding in verdict.findings],
        "indicators": {name: known(value) for name, value in vars(verdict.indicators).items()},
        "notes": diagnosis.notes,
        **(_model_keys(diagnosis.answer) if diagnosis.answer else {}),
    }


def _model_keys(answer: ModelAnswer) -> dict[str, object]:
    names = ("label", "severity", "confidence", "applies", "verified", "agrees")
    keys = {f"model_{name}": getattr(answer, name) for name in names}
    return {"model": answer.model, **keys, "model_reason": answer.reason or None}


def alarm_keys(alarm: StoredAlarm) -> dict[str, Any]:
    names = ("id", "machine_id", "machine", "point", "level", "fault", "text", "state", "assignee", "recording_id")
    times = ("raised_at", "escalated_at", "last_seen_at")
    return {name: getattr(alarm, name) for name in names} | {name: getattr(alarm, name).isoformat() for name in times}
