"""The bearing catalogue, and users' additions to it."""

from dataclasses import replace

import streamlit as st

from fdcore.diagnosis.bearings import Bearing
from fdcore.plant import Plant
from pages.parts import fields
from pages.parts.display import panel, sure_to_delete
from pages.parts.machine_form import RECOMPUTING
from pages.parts.state import confirm, progress_bar
from pages.parts.text import explain_errors


def edit_catalogue(plant: Plant) -> None:
    rows = [
        {"Bearing": one.name, "BPFO": one.bpfo, "BPFI": one.bpfi, "BSF": one.bsf, "FTF": one.ftf, "Source": one.source}
        for one in plant.catalogue.all()
    ]
    orders = dict.fromkeys(("BPFO", "BPFI", "BSF", "FTF"), st.column_config.NumberColumn(format="%.4f"))
    st.dataframe(rows, column_config=orders)
    st.caption("Defect orders are multiples of shaft speed. Makers build the same size differently, so name the maker.")
    own = {bearing.name: bearing for bearing in plant.catalogue.own()}
    with panel("bearing", "Your own bearings"):
        chosen = st.selectbox("Entry", own, index=None, placeholder="A new bearing") if own else None
        _edit_entry(plant, own[chosen] if chosen else None, key=f"entry-{chosen}-{hash(tuple(own.values()))}")


def _edit_entry(plant: Plant, old: Bearing | None, *, key: str) -> None:
    left, right = st.columns(2, gap="medium")
    name = left.text_input(
        "Maker and number", old.name if old else "", key=f"{key}-name", placeholder="Such as FAG 6309"
    )
    source = left.text_input(
        "Source", old.source if old else "", key=f"{key}-source", placeholder="Such as the data sheet"
    )
    with right:
        way = st.radio("Figures", [fields.BY_ORDERS, fields.BY_GEOMETRY], horizontal=True, key=f"{key}-way")
        figures = fields.bearing_figures(way, old, key=key)
    with st.container(horizontal=True):
        saving = st.button("Save" if old else "Add bearing", type="primary")
        deleting = old and sure_to_delete(f"the bearing {old.name}", key=key)
    with explain_errors(), progress_bar(RECOMPUTING) as progress:
        if old and deleting:
            plant.catalogue.remove(old.name)
            confirm(f"Deleted {old.name}.")
        elif old and saving:
            plant.catalogue.update(old.name, replace(figures(), name=name, source=source), progress=progress)
            confirm("Saved. The verdicts are up to date.")
        elif saving:
            plant.catalogue.add(replace(figures(), name=name, source=source))
            confirm(f"Added {name}.")
