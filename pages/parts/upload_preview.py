"""What was read from the dropped files, and where each fact came from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from fdcore.charts.waveform import waveform_figure
from fdcore.plant.drop import Dropped
from pages.parts.display import show_chart, table_height
from pages.parts.text import joined, moment, plain

_FACTS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "rate_hz": ("Rate", "{:,g} Hz".format),
    "unit": ("Unit", lambda unit: unit.name),
    "rpm": ("Speed", "{:,g} rpm".format),
    "taken_at": ("Time", moment),
}
MOST_NOTES = 8


def show_preview(channels: Sequence[Dropped]) -> None:
    st.dataframe([_row(one) for one in channels], height=table_height(len(channels)))
    files_by_note = defaultdict(list)
    for one in channels:
        for note in one.source.channel.notes:
            files_by_note[note].append(one.source.file)
    notes = [
        f"- {plain(files[0])}{' and others' * (len(set(files)) > 1)}: {plain(note)}"
        for note, files in files_by_note.items()
    ]
    if notes:
        with st.container(height=200 if len(notes) > MOST_NOTES else "content"):
            st.caption("\n".join(notes))
    at = 0
    if len(channels) > 1:
        names = [joined(one.source.file, one.source.channel.name, f"row {n}") for n, one in enumerate(channels, 1)]
        at = st.selectbox("Waveform of", range(len(channels)), format_func=names.__getitem__, width=420)
    shown = channels[at]
    figure = waveform_figure(
        shown.source.channel.values, rate_hz=shown.known.rate_hz, unit="as in the file", height=160, max_points=1500
    )
    show_chart(figure, key="chart-preview", alt="The waveform as read")


def _row(one: Dropped) -> dict[str, str]:
    source = one.source
    row = {"File": source.file, "Channel": source.channel.name, "Samples": f"{source.channel.values.size:,}"}
    for name, (title, words) in _FACTS.items():
        value = getattr(one.known, name)
        origin = "file" if getattr(source.settings, name) is None else "manifest"
        row[title] = "not stated" if value is None else f"{words(value)} ({origin})"
    if one.known.unit is None and source.channel.other_unit:
        row["Unit"] = f"{source.channel.other_unit} (file): needs a scale"
    return row
