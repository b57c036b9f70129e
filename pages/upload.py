"""Upload: from dropped files to verdicts."""

import streamlit as st

from fdcore.plant import Plant, Settings
from pages.parts.state import open_plant
from pages.parts.upload_flow import show_outcomes, take_upload


def show_page(plant: Plant) -> None:
    st.title("Upload", anchor=False)
    if outcomes := take_upload(plant, name="upload", button="Diagnose", offered=Settings()):
        show_outcomes(plant, outcomes)


show_page(open_plant())
