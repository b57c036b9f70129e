"""Correcting, moving and deleting stored recordings."""

from typing import Any

import pandas as pd
import streamlit as st

from fdcore.charts.style import LOOKS
from fdcore.plant import Machine, Plant, Point
from fdcore.readers import parse_time
from pages.parts import fields, paths
from pages.parts.display import panel, sure_to_delete, table_height
from pages.parts.machine_form import RECOMPUTING, pick_point
from pages.parts.state import confirm, link_to, progress_bar, selected
from pages.parts.text import count, explain_errors, machine_names

_CORRECTABLE = {name: label for name, (label, _) in fields.RECORDING_FIELDS.items()} | {"taken_at": "Time"}
_COLUMNS = {"taken_at": "Time", "status": "Status", "file": "File", "channel": "Channel"} | _CORRECTABLE


def correct_recordings(plant: Plant, machine: Machine) -> None:
    points = {point.id: point for point in plant.points.of(machine.id, include_retired=True)}
    point = points[selected("point", points) or next(iter(points))] if points else None
    if point:
        pick_point(points, point)
    if point is None or (history := plant.recordings.history(point.id)).empty:
        query = link_to(machine.id)
        st.page_link(paths.UPLOAD, label="No recordings yet. Upload one.", icon=":material/upload:", query_params=query)
        return
    chosen = _choose(history[::-1].reset_index(drop=True))
    if chosen.empty:
        st.caption("Tick the recordings to correct, move or delete.")
        return
    ids = chosen["recording_id"].tolist()
    key = f"recordings-{hash(tuple(ids))}"
    with panel("correct", f"Correct {count(len(ids), 'recording')}"):
        _correct(plant, chosen, key=key)
        with st.container(horizontal=True):
            destination = _ask_destination(plant, point, key=key)
            deleting = sure_to_delete(count(len(ids), "recording"), key=key, to_bin=True)
        with explain_errors(), progress_bar(RECOMPUTING) as progress:
            if destination:
                plant.recordings.move(ids, destination.id, progress=progress)
                confirm(f"Moved {count(len(ids), 'recording')} to {destination.name}.")
            if deleting:
                confirm(f"Deleted {count(plant.recordings.delete(ids), 'recording')}.")


def _choose(history: pd.DataFrame) -> pd.DataFrame:
    ids = history["recording_id"].tolist()
    linked = selected("reading", ids)
    # Ticks are row numbers, so they must not outlive the order of the rows.
    key = f"rows-{hash((linked, *ids))}"
    table = history[list(_COLUMNS)].assign(taken_at=history["time"].where(history["time_known"]))
    table["status"] = table["status"].map({status: look.word for status, look in LOOKS.items()})
    ticked = st.dataframe(
        table.rename(columns=_COLUMNS),
        key=key,
        hide_index=True,
        placeholder="",
        height=table_height(len(ids)),
        on_select="rerun",
        selection_default={"selection": {"rows": [ids.index(linked)] if linked else []}},
    )
    everything = st.checkbox("Choose every recording of this point", key=f"{key}-all")
    return history if everything else history.iloc[ticked.selection.rows]


def _correct(plant: Plant, chosen: pd.DataFrame, *, key: str) -> None:
    names = st.pills("What is wrong?", _CORRECTABLE, selection_mode="multi", format_func=_CORRECTABLE.__getitem__)
    if not names:
        return
    corrections: dict[str, Any] = {}
    with st.grid(3):
        for name in names:
            values = chosen[name].unique()
            current = values.tolist()[0] if len(values) == 1 and pd.notna(values[0]) else None
            if name == "taken_at":
                corrections[name] = st.text_input(
                    "Time", current or "", key=f"{key}-time", placeholder="2026-03-04 14:30"
                )
            else:
                corrections[name] = fields.recording_field(name, current, key=f"{key}-{name}", placeholder="")
    if cleared := [
        _CORRECTABLE[name] for name in ("rpm", "taken_at", "condition") if name in names and not corrections[name]
    ]:
        st.caption(f"Left empty, and so saved as not known: {'; '.join(cleared)}.")
    if st.button("Save and recompute", type="primary"):
        with explain_errors(), progress_bar(RECOMPUTING) as progress:
            if "taken_at" in corrections:
                corrections["taken_at"] = parse_time(corrections["taken_at"]) if corrections["taken_at"] else None
            plant.recordings.correct(chosen["recording_id"].tolist(), progress=progress, **corrections)
            confirm("Saved. The verdicts are up to date.")


def _ask_destination(plant: Plant, point: Point, *, key: str) -> Point | None:
    """The point that the user has just asked to move to."""
    with st.popover("Move to another point", icon=":material/move_item:", key=f"{key}-move"):
        names = machine_names(plant.machines.all(include_retired=True))
        machine_id = st.selectbox("To machine", names, list(names).index(point.machine_id), names.__getitem__)
        others = [other for other in plant.points.of(machine_id) if other.id != point.id]
        other = st.selectbox("To point", others, format_func=lambda one: one.name, placeholder="It has no other point")
        return other if st.button("Move", type="primary", disabled=other is None) else None
