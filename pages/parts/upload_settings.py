"""Asking for what the dropped files do not say. Nothing is stored that the table here does not show."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from fdcore.errors import BadSetting, FdError
from fdcore.plant import Settings, Upload
from fdcore.plant.importing.bulk_drop import refusal_of
from fdcore.readers import parse_time, resolve
from fdcore.signals.units import UNITS
from pages.parts import fields
from pages.parts.display import table_height
from pages.parts.label_fields import label_field, severity_field
from pages.parts.preferences import plant_now
from pages.parts.text import joined
from pages.parts.upload_places import Placed, told_apart
from pages.parts.upload_preview import show_notes

JUST_NOW, ONE_TIME, OWN_TIMES, UNKNOWN_TIME = "Just now", "At this time", "Each at its own time", "Not known"
_EMPTY_MEANS = {"rate_hz": "Needed", "unit": "Needed", "scale": "Optional", "rpm": "Not known", "condition": "Optional"}
_TEXTS = ("unit", "condition", "taken_at", "label", "severity")
_TYPES: dict[str, Any] = dict.fromkeys(("rate_hz", "scale", "rpm"), float) | dict.fromkeys(_TEXTS, "str")


def ask_settings(
    placed: Sequence[Placed], offered: Settings, labels: Sequence[str], severities: Sequence[str], *, key: str
) -> Callable[[], list[Upload]]:
    """Returns a function that gives the uploads, or raises `BadSetting` with what is still needed."""
    rows = [_known(one) for one in placed]
    if offered.condition:
        placed = [_at_condition(one, offered.condition) for one in placed]
        for row in rows:
            row["condition"] = row["condition"] or offered.condition
    with st.grid(len(_EMPTY_MEANS), min_column_width=150):
        remembered = [_ask(name, placed, rows, key=key) for name in _EMPTY_MEANS]
    if any(remembered):
        st.caption(":material/history: Filled in from the last upload to the same point. Check that it still holds.")
    when = _ask_time(placed, rows, key=key)
    _ask_label(rows, offered.label, labels, severities, key=key)
    if rows:
        rows = _edit(placed, rows, key=key)
        _show_doubts(placed, rows)

    def uploads() -> list[Upload]:
        _check_places(placed)
        made = [_upload(one, row) for one, row in zip(placed, rows, strict=True)]
        undated = [upload.file for upload in made if upload.settings.taken_at is None]
        if undated and when != UNKNOWN_TIME:
            raise BadSetting(f"Say when {undated[0]} was recorded, or choose {UNKNOWN_TIME}.")
        return made

    return uploads


def _known(one: Placed) -> dict[str, Any]:
    known = one.dropped.known
    row = {name: getattr(known, name) for name in _TYPES}
    return row | {"unit": known.unit and known.unit.name, "taken_at": known.taken_at and str(known.taken_at)}


def _at_condition(one: Placed, condition: str) -> Placed:
    """The speed remembered from another condition would be wrong here."""
    same = one.remembered.condition == condition
    return one if same else replace(one, remembered=replace(one.remembered, rpm=None))


def _ask_label(
    rows: list[dict[str, Any]], offered: str | None, labels: Sequence[str], severities: Sequence[str], *, key: str
) -> None:
    """Never remembered: last month's label says nothing about today."""
    if not (unlabelled := [row for row in rows if row["label"] is None]):
        return
    with st.grid(len(_EMPTY_MEANS), min_column_width=150):
        label = label_field(labels, offered, key=f"{key}-label-{offered}", placeholder="Optional")
        severity = severity_field(severities, None, key=f"{key}-severity") if label else None
    for row in unlabelled:
        row.update(label=label, severity=row["severity"] or severity)


def _ask(name: str, placed: Sequence[Placed], rows: list[dict[str, Any]], *, key: str) -> bool:
    """Fill `name` into the rows that lack it. Returns whether a remembered value was offered."""
    lacking = [
        (one, row)
        for one, row in zip(placed, rows, strict=True)
        # A scale belongs to the unit that is asked for, never to one that the file states.
        if row[name] is None and (name != "scale" or one.dropped.known.unit is None)
    ]
    if not lacking:
        return False
    last = [_remembered(name, one, row) for one, row in lacking]
    agreed = len(set(last)) == 1
    answer = fields.recording_field(
        name,
        last[0] if agreed else None,
        key=f"{key}-{name}-{last[0] if agreed else ''}",
        placeholder=_EMPTY_MEANS[name] if agreed else "As last time, by point",
    )
    for (_, row), own in zip(lacking, last, strict=True):
        row[name] = own if answer is None and not agreed else answer
    return any(last)


def _remembered(name: str, one: Placed, row: dict[str, Any]) -> Any:
    if name == "scale" and (row["unit"] != one.remembered.unit or one.remembered.scale == 1):
        return None
    return getattr(one.remembered, name)


def _ask_time(placed: Sequence[Placed], rows: list[dict[str, Any]], *, key: str) -> str | None:
    undated = [row for row in rows if row["taken_at"] is None]
    if not undated:
        return None
    several = len({one.dropped.source.position for one in placed}) > 1
    with st.container(horizontal=True, vertical_alignment="bottom"):
        options = [JUST_NOW, ONE_TIME, *[OWN_TIMES] * several, UNKNOWN_TIME]
        when = st.segmented_control("When was it recorded?", options, key=f"{key}-when")
        time = None
        if when == JUST_NOW:
            time = st.session_state.setdefault(f"{key}-now", plant_now())
        elif when == ONE_TIME:
            time = fields.time_field("Date and time", None, key=f"{key}-time")
        elif when == OWN_TIMES:
            st.caption("Type or paste each time into the table, such as 2026-03-04 14:30.")
    for row in undated:
        row["taken_at"] = time and str(time)
    return when


def _edit(placed: Sequence[Placed], rows: list[dict[str, Any]], *, key: str) -> list[dict[str, Any]]:
    origins = [(one.dropped.source.file, one.dropped.source.channel.name) for one in placed]
    # The table keeps edits by row number, so it starts afresh when the rows change. They are kept here by file.
    table_key, owners = f"{key}-table-{hash(tuple(origins))}", told_apart(origins)
    kept = st.session_state.setdefault(f"{key}-edits", {})
    for number, cells in st.session_state.get(table_key, {}).get("edited_rows", {}).items():
        kept.setdefault(owners[int(number)], {}).update(cells)
    table = pd.DataFrame([row | kept.get(owner, {}) for row, owner in zip(rows, owners, strict=True)]).astype(_TYPES)
    table.insert(0, "File", [file for file, _ in origins])
    table.insert(1, "Point", [joined(one.machine, one.point) for one in placed])
    labels = {name: label for name, (label, _) in fields.RECORDING_FIELDS.items()}
    labels |= {"label": "Label", "severity": "Severity"}
    edited = st.data_editor(
        table,
        key=table_key,
        hide_index=True,
        placeholder="",
        height=table_height(len(rows)),
        disabled=["File", "Point"],
        column_order=["File", "Point", "taken_at", *labels],
        column_config={
            **labels,
            "Point": st.column_config.TextColumn(width=200),
            "unit": st.column_config.SelectboxColumn(labels["unit"], options=list(UNITS)),
            "taken_at": st.column_config.TextColumn("Time", width=160),
        },
    )
    st.caption("This is what will be stored. Double-click a cell to change it for one recording.")
    return [{name: None if pd.isna(row[name]) else row[name] for name in _TYPES} for row in edited.to_dict("records")]


def _show_doubts(placed: Sequence[Placed], rows: list[dict[str, Any]]) -> None:
    """What the answers raise, beyond the notes that were shown with the files."""
    doubts = []
    for one, row in zip(placed, rows, strict=True):
        source = one.dropped.source
        answered = replace(
            source, settings=Settings(rate_hz=row["rate_hz"], unit=UNITS.get(row["unit"]), scale=row["scale"])
        )
        doubts += [(source.file, note) for note in answered.channel_notes if note not in source.channel_notes]
        if row["rate_hz"] and row["unit"] and (refusal := refusal_of(answered)):
            doubts.append((source.file, refusal.reason))
    show_notes(doubts)


def _check_places(placed: Sequence[Placed]) -> None:
    if not placed:
        raise BadSetting("Tick at least one channel.")
    seen = set()
    for one in placed:
        source = one.dropped.source
        if not one.machine or not one.point:
            raise BadSetting(f"Name the {'measurement point' if one.machine else 'machine'} of {source.file}.")
        place = (source.position, one.machine, one.point)
        if place in seen and not one.dropped.known.machine:
            raise BadSetting(
                f"Two channels of {source.file} go to {one.point}. Give each its own point, or untick one."
            )
        seen.add(place)


def _upload(one: Placed, row: dict[str, Any]) -> Upload:
    source = one.dropped.source
    try:
        answers: dict[str, Any] = row | {
            "unit": UNITS.get(row["unit"]),
            "taken_at": parse_time(row["taken_at"]) if row["taken_at"] else None,
        }
        settings: Settings = replace(source.settings.over(one.facts()), machine=one.machine, point=one.point, **answers)
        resolve(source.channel, settings)
    except FdError as error:
        raise BadSetting(f"{source.file}: {error}") from None
    # The form's answers are final: a speed or time that the user cleared must not come back from the file.
    return Upload(source.file, [replace(source.channel, rpm=None, taken_at=None)], settings)
