"""Administration: one tab for each part of running the plant's dashboard."""

from collections.abc import Callable

import streamlit as st

from fdcore.plant import Plant
from pages.parts.state import open_plant
from pages.parts.text import explain_errors

TABS: dict[str, Callable[[Plant], None]] = {}

st.title("Administration")
if TABS:
    for tab, show in zip(st.tabs(list(TABS)), TABS.values(), strict=True):
        with tab, explain_errors():
            show(open_plant())
