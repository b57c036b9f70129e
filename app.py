"""The dashboard's entry point: `fdcore app`, or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from pages.parts import paths
from pages.parts.local_only import LocalOnly
from pages.parts.preferences import load_preferences
from pages.parts.state import open_plant, show_confirmation
from pages.parts.text import explain_errors, plain


def main() -> None:
    # Left to itself, Streamlit would fetch each page's Material icon from the web for the browser's tab.
    st.set_page_config(page_icon=paths.PARTS / "icon.svg", layout="wide")
    st.logo(paths.PARTS / "logo.svg", size="large")
    st.html(paths.PARTS / "style.css")
    page = st.navigation(
        {
            "": [
                st.Page(paths.OVERVIEW, title="Health overview", icon=":material/monitor_heart:", default=True),
                st.Page(paths.ALARMS, title="Alarms", icon=":material/notifications:"),
                st.Page(paths.MACHINE, title="Machine", icon=":material/troubleshoot:"),
                st.Page(paths.UPLOAD, title="Upload", icon=":material/upload:"),
                st.Page(paths.REPORTS, title="Reports", icon=":material/description:"),
                st.Page(paths.MACHINES, title="Machines", icon=":material/settings:"),
            ],
            "Learning": [
                st.Page(paths.LABELS, title="Labels", icon=":material/label:"),
                st.Page(paths.TRAINING, title="Model training", icon=":material/model_training:"),
                st.Page(paths.TRANSFER, title="Transfer", icon=":material/move_up:"),
                st.Page(paths.MODELS, title="Models", icon=":material/deployed_code:"),
            ],
        },
        position="top",
    )
    show_confirmation()
    with explain_errors():
        plant = open_plant()
        load_preferences(plant)
        page.run()
        st.space()
        st.caption(f"Workspace: {plain(plant.home)}")
    st.html(f"<script>{(paths.PARTS / 'widgets.js').read_text()}</script>", unsafe_allow_javascript=True)


def apologise(error: Exception) -> bool:
    """Streamlit has already logged the traceback; the page gets plain words."""
    st.error("Something went wrong on this page. Reload it. If it happens again, report what fdcore's console shows.")
    return True


# A function, because with a script Streamlit would serve pages/ by itself and skip the navigation above.
app = st.App(main, middleware=[Middleware(LocalOnly)], on_script_error=apologise)
