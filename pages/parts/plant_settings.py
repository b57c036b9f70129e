"""What holds for the whole plant."""

import streamlit as st

from fdcore.plant import Plant, Units
from pages.parts import fields
from pages.parts.display import panel
from pages.parts.preferences import preferences
from pages.parts.signed_in import may
from pages.parts.state import confirm
from pages.parts.text import explain_errors

_UNITS = {Units.METRIC: "Metric (mm/s, m/s²)", Units.IMPERIAL: "Imperial (in/s, g)"}


def edit_settings(plant: Plant) -> None:
    old = preferences()
    key = f"settings-{hash(old)}"
    with panel("settings"), st.container(width=480), explain_errors():
        zone = fields.optional_choice(
            "Time zone", plant.settings.time_zones(), old.time_zone, key=f"{key}-zone", placeholder="This computer's"
        )
        st.caption("Times are shown in it, and a time given without a zone is taken to be in it.")
        units = st.radio(
            "Units", _UNITS, list(_UNITS).index(old.units), _UNITS.__getitem__, key=f"{key}-units", horizontal=True
        )
        st.caption("Levels and limits are RMS in both. Only what is shown changes, never what is stored.")
        days = st.number_input("Measure every, days", value=old.interval_days, format="%g", key=f"{key}-days")
        st.caption("A point is overdue after this long, unless its machine has an interval of its own.")
        if not may("settings.update"):
            st.caption("Only an admin can change these.")
        elif st.button("Save", type="primary"):
            plant.settings.update(time_zone=zone, units=units, interval_days=days)
            confirm("The plant's settings are saved.")
