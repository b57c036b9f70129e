"""Upload: from dropped files to verdicts."""

from collections import Counter

import streamlit as st

from fdcore.errors import FdError
from fdcore.plant import Outcome, Plant, Result
from fdcore.plant.drop import Drop, read_drop
from fdcore.readers import MAX_FILE_BYTES
from pages.parts import markup
from pages.parts.display import machine_link, panel
from pages.parts.state import link_to, open_plant, paged, progress_bar
from pages.parts.text import count, explain_errors, joined, plain
from pages.parts.upload_places import ask_places
from pages.parts.upload_preview import show_preview
from pages.parts.upload_settings import ask_settings


def show_page(plant: Plant) -> None:
    st.title("Upload", anchor=False)
    # Raising the round empties the uploader and every field, so no answer carries over to the next files unseen.
    key = f"upload-{st.session_state.setdefault('upload-round', 0)}"
    drop = ask_files(key)
    if drop and drop.channels:
        diagnose(plant, drop, key)
    elif not drop and (outcomes := st.session_state.get("outcomes")):
        show_outcomes(outcomes)


def ask_files(key: str) -> Drop | None:
    files = st.file_uploader(
        "Drop recordings here: CSV, text, WAV, FLAC, MAT, NPY or NPZ. A manifest dropped with them fills in the rest.",
        accept_multiple_files=True,
        key=key,
        max_upload_size=MAX_FILE_BYTES // 2**20,
    )
    if not files:
        st.session_state.pop("drop", None)
        return None
    file_ids = [file.file_id for file in files]
    if st.session_state.get("drop", [None])[0] != file_ids:
        with st.spinner(f"Reading {count(len(files), 'file')}"):
            st.session_state["drop"] = file_ids, read_drop([(file.name, file.getvalue()) for file in files])
    drop: Drop = st.session_state["drop"][1]
    if drop.notes:
        st.info(plain(" ".join(drop.notes)), icon=":material/list_alt:")
    if drop.problems:
        problems = "".join(f"\n- {plain(problem)}" for problem in drop.problems)
        st.error(f"**Left out:**{problems}", icon=":material/block:")
    return drop


def diagnose(plant: Plant, drop: Drop, key: str) -> None:
    with panel("read", "1. What was read"):
        show_preview(drop.channels)
    with panel("where", "2. Where it was measured"):
        placed = ask_places(plant, drop.channels, key=key)
    with panel("how", "3. How it was recorded"):
        uploads = ask_settings(placed, key=key)
    if not st.button("Diagnose", type="primary", icon=":material/troubleshoot:"):
        return
    with explain_errors(), progress_bar("Diagnosing") as progress:
        outcomes = plant.imports.uploads(uploads(), progress=progress)
        if all(outcome.result is Result.REFUSED for outcome in outcomes):
            # The files and the answers stay, so that the cause can be put right.
            raise FdError(f"Nothing was stored. {outcomes[0].file}: {outcomes[0].reason}")
        left_out = [Outcome(Result.REFUSED, "Left out", None, problem) for problem in drop.problems]
        st.session_state["outcomes"] = [*outcomes, *left_out]
        st.session_state["upload-round"] += 1
        st.rerun()


def show_outcomes(outcomes: list[Outcome]) -> None:
    counts = Counter(outcome.result for outcome in outcomes)
    words = {Result.IMPORTED: "stored", Result.DUPLICATE: "already there", Result.REFUSED: "refused"}
    st.header("Verdicts", anchor=False)
    tally = joined(*(f"{counts[result]:,} {word}" for result, word in words.items() if counts[result]))
    st.caption(f"{tally}. Click a verdict to see its evidence.")
    ranked = sorted(outcomes, key=lambda one: (one.verdict is not None, one.verdict and -one.verdict.status.rank))
    for number, outcome in enumerate(paged(ranked, key=f"outcomes-{st.session_state['upload-round']}")):
        if outcome.machine and outcome.point:
            query = link_to(outcome.machine.id, outcome.point.id, outcome.recording_id)
            machine_link(markup.outcome_row(outcome), name=outcome.machine.name, query=query, key=str(number))
        else:
            st.html(markup.outcome_row(outcome))


show_page(open_plant())
