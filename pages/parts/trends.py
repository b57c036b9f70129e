"""A point's trends, and the ways to choose one of its readings."""

from functools import partial

import pandas as pd
import streamlit as st

from fdcore.charts.style import LOOKS
from fdcore.charts.trend import MEASURES, trend_figure
from fdcore.diagnosis.setup import Sensor
from fdcore.diagnosis.verdict import Status
from fdcore.plant import Reading
from pages.parts.display import panel, show_chart
from pages.parts.state import pick, select
from pages.parts.text import joined, moment

# The list holds this many readings either side of the chosen one, since a history can have 100,000.
LISTED_EACH_SIDE = 250


def show_trends(history: pd.DataFrame, reading: Reading) -> None:
    measured = [column for column in MEASURES if column != "health" and history[column].notna().any()]
    with st.grid(2, min_column_width=400):
        with panel("health"):
            with st.container(horizontal=True, vertical_alignment="center", height=42, border=False):
                st.subheader("Health", anchor=False, width="stretch")
                st.caption("Click a reading to see its evidence", width="content")
            _show_trend(history, "health", reading)
        with panel("indicator"):
            with st.container(horizontal=True, vertical_alignment="center", height=42, border=False):
                st.subheader("Indicator", anchor=False, width="stretch")
                column = st.selectbox(
                    "Indicator",
                    measured,
                    format_func=lambda column: MEASURES[column].title,
                    key="indicator",
                    bind="query-params",
                    label_visibility="collapsed",
                    width=240,
                )
            if column:
                _show_trend(history, column, reading)
            else:
                st.caption("No reading of this point could be measured.")


def _show_trend(history: pd.DataFrame, column: str, reading: Reading) -> None:
    limits = None if reading.point.sensor is Sensor.SHAFT else reading.setup.limits
    figure = trend_figure(history, column, limits=limits, selected_id=reading.recording.id)
    # A new key for each reading drops Plotly's own selection, so that the same marker can be clicked again later.
    key = f"trend-{column}-{reading.recording.id}"
    show_chart(figure, key=key, alt=f"{MEASURES[column].title} over time", on_click=partial(_follow_click, key))


def _follow_click(key: str) -> None:
    for point in st.session_state[key].selection.points:
        if "customdata" in point:
            select("reading", int(point["customdata"][0]))


def choose_reading(history: pd.DataFrame, reading: Reading) -> None:
    """The keyboard's way to do what a click on a trend does."""
    ids = history["recording_id"].tolist()
    at = ids.index(reading.recording.id)
    near = history.iloc[max(at - LISTED_EACH_SIDE, 0) : at + LISTED_EACH_SIDE + 1]
    labels = {
        row["recording_id"]: joined(
            f"{'' if row['time_known'] else 'Imported '}{moment(row['time'])}",
            LOOKS[Status(row["status"])].word,
            f"no. {number + 1}",
        )
        for number, row in reversed(list(zip(near.index, near.to_dict("records"), strict=True)))
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header("Evidence", anchor=False, width="stretch")
        with st.container(width=340):
            pick("reading", f"Reading, of {len(ids):,}", labels, reading.recording.id)
        for label, icon, to in (("Earlier", "chevron_left", at - 1), ("Later", "chevron_right", at + 1)):
            there = ids[to] if 0 <= to < len(ids) else None
            st.button(
                label, icon=f":material/{icon}:", disabled=there is None, on_click=select, args=("reading", there)
            )
