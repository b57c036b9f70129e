"""What a point is compared with: its baseline period and its alarm limits."""

from collections.abc import Callable, Sequence
from datetime import timedelta

import pandas as pd
import streamlit as st

from fdcore.charts.style import LOOKS
from fdcore.health.events import AlarmLimits
from fdcore.plant import Plant, Point, StoredAlarm
from fdcore.reports.words import alarm_title
from pages.parts import fields, markup
from pages.parts.display import panel, sure_to_delete, table_height
from pages.parts.machine_form import RECOMPUTING
from pages.parts.signed_in import may
from pages.parts.state import confirm, progress_bar
from pages.parts.text import count, explain_errors, joined, moment, plain

_RATIOS = {"watch": "Watch, ×", "alert": "Alert, ×", "danger": "Danger, ×", "at_once": "At once, ×"}
_USUAL_READINGS = 12


def edit_limits(plant: Plant, point: Point) -> None:
    key, own = f"limits-{point.id}-{hash(point.override)}", point.override
    with panel("limits", "Alarm limits"):
        if own:
            st.markdown(plain(f"Set by {own.set_by}, {moment(own.set_at)}: {own.reason}"))
        st.caption(
            f"{'' if own else 'This point has the default limits. '}They are multiples of the baseline. An alarm waits "
            "for some readings in a row, unless one reaches the limit that alarms at once."
        )
        limits = _ask_limits(point.limits, key=key)
        reason = st.text_input(
            "Reason",
            key=f"{key}-reason",
            placeholder="Why this point needs its own limits",
            disabled=not may("limits.set"),
        )
        with st.container(horizontal=True):
            replaying = st.button("Replay the history", icon=":material/replay:", help="Nothing is saved.")
            saving = may("limits.set") and st.button("Save these limits", type="primary")
            resetting = own and may("limits.reset") and st.button("Back to the defaults")
        with explain_errors(), progress_bar(RECOMPUTING) as progress:
            if replaying:
                now = [alarm for alarm in plant.alarms.all(point.machine_id) if not alarm.withdrawn]
                _compare(now, plant.limits.replay(point.id, limits(), progress=progress))
            if saving:
                plant.limits.set(point.id, limits(), reason, progress=progress)
                confirm("Saved. The history was judged again by these limits.")
            if resetting:
                plant.limits.reset(point.id, progress=progress)
                confirm("The point has the default limits again.")


def _ask_limits(old: AlarmLimits, *, key: str) -> Callable[[], AlarmLimits]:
    with st.grid(5, min_column_width=110, gap="xsmall"):
        watch, alert, danger, at_once = (
            st.number_input(label, value=float(getattr(old, name)), format="%g", key=f"{key}-{name}")
            for name, label in _RATIOS.items()
        )
        persistence = st.number_input("Readings in a row", 1, 10, old.persistence, key=f"{key}-persistence")
    if st.checkbox("Own velocity limits, in place of the machine's ISO class", bool(old.velocity), key=f"{key}-own"):
        velocity = fields.velocity_limits(old.velocity, key=key)
        return lambda: AlarmLimits(watch, alert, danger, at_once, persistence, velocity())
    return lambda: AlarmLimits(watch, alert, danger, at_once, persistence)


def _compare(now: Sequence[StoredAlarm], tried: Sequence[StoredAlarm]) -> None:
    st.markdown(
        f"These limits would have raised **{count(len(tried), 'alarm')}** on this machine. "
        f"The present ones raised {len(now):,}."
    )
    rows = [
        {
            "Limits": name,
            "Raised": moment(alarm.raised_at),
            "Level": LOOKS[alarm.level].word,
            "Source": alarm.point,
            "Problem": alarm_title(alarm),
            "Ended": moment(alarm.closed_at) if alarm.closed_at else "Still open",
        }
        for name, alarms in (("These", tried), ("Present", now))
        for alarm in alarms
    ]
    if rows:
        st.dataframe(rows, height=table_height(len(rows)))


def edit_baseline(plant: Plant, point: Point, history: pd.DataFrame) -> None:
    periods = [one for one in plant.baselines.of(point.machine_id) if one.covers(point.id)]
    times = history["time"][history["time_known"]].dt.floor("min").tolist()
    with panel("baseline", "Baseline"), explain_errors():
        st.caption(
            "It is learned from the first good readings at each condition, and again after a repair. If the machine "
            "was not at its normal then, pick a period when it was. It applies from the period's start."
        )
        for period in periods:
            with st.container(horizontal=True, vertical_alignment="center"):
                span = f"{moment(period.done_at)} to {moment(period.until_at or period.done_at)}"
                st.html(markup.titled(span, joined(f"Picked by {period.logged_by}", period.note)), width="stretch")
                if may("baselines.remove") and sure_to_delete("this baseline period", key=f"period-{period.id}"):
                    plant.baselines.remove(period.id)
                    confirm("The history is now judged without that period.")
        if not times:
            st.caption("No reading of this point has a time, so it has no baseline.")
            return
        if not may("baselines.pick"):
            return
        is_raised = history["status"].isin(("watch", "alert", "danger"))
        sound = int((~is_raised[history["time_known"]]).cummin().sum())
        key, usual = f"period-{point.id}-{len(periods)}", times[: min(sound or len(times), _USUAL_READINGS)]
        with st.container(horizontal=True, vertical_alignment="bottom"):
            start = fields.time_field("From", usual[0].to_pydatetime(), key=f"{key}-from")
            end = fields.time_field("To", usual[-1].to_pydatetime(), key=f"{key}-to")
            note = st.text_input("Why", key=f"{key}-note", placeholder="Optional")
        if not (start and end):
            return
        inside = is_raised[history["time_known"] & history["time"].dt.floor("min").between(start, end)]
        if raised := int(inside.sum()):
            st.warning(
                f"{raised:,} of these {count(len(inside), 'reading')} are at Watch or worse. As the baseline, their "
                "level would count as normal."
            )
        if st.button("Use this period as the baseline", key=f"{key}-pick"):
            plant.baselines.pick(point.id, start, end + timedelta(seconds=59.999), note=note)
            confirm("Saved. The history was judged again from the period's start.")
