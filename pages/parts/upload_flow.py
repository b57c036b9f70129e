"""From dropped files to verdicts, on whichever page they are dropped."""

from collections import Counter

import streamlit as st

from fdcore.errors import FdError
from fdcore.plant import Outcome, Plant, Result, Selection, Settings
from fdcore.plant.drop import Drop, read_drop
from fdcore.readers import MAX_FILE_BYTES
from pages.parts import markup
from pages.parts.answer import offer_transfer
from pages.parts.display import machine_link, panel
from pages.parts.label_fields import known_labels
from pages.parts.state import link_to, paged, progress_bar
from pages.parts.text import count, explain_errors, joined, plain
from pages.parts.upload_places import ask_places
from pages.parts.upload_preview import show_preview
from pages.parts.upload_settings import ask_settings


def take_upload(plant: Plant, *, name: str, button: str, offered: Settings) -> list[Outcome]:
    """What became of the last upload under this `name`; nothing while another is being prepared.

    `offered` holds the condition and the label to fill in at first.
    """
    # Raising the round empties the uploader and every field, so no answer carries over to the next files unseen.
    key = f"{name}-{st.session_state.setdefault('upload-round', 0)}"
    drop = _ask_files(key)
    if drop and drop.channels and (outcomes := _diagnose(plant, drop, key=key, button=button, offered=offered)):
        st.session_state["outcomes"] = {name: outcomes}
        st.session_state["upload-round"] += 1
        st.rerun()
    return [] if drop else st.session_state.get("outcomes", {}).get(name, [])


def _ask_files(key: str) -> Drop | None:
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


def _diagnose(plant: Plant, drop: Drop, *, key: str, button: str, offered: Settings) -> list[Outcome]:
    with panel("read", "1. What was read"):
        show_preview(drop.channels)
    with panel("where", "2. Where it was measured"):
        placed = ask_places(plant, drop.channels, key=key)
    with panel("how", "3. How it was recorded"):
        uploads = ask_settings(placed, offered, *known_labels(plant), key=key)
    if st.button(button, type="primary", icon=":material/troubleshoot:"):
        with explain_errors(), progress_bar("Diagnosing") as progress:
            outcomes = plant.imports.uploads(uploads(), progress=progress)
            if all(outcome.result is Result.REFUSED for outcome in outcomes):
                # The files and the answers stay, so that the cause can be put right.
                raise FdError(f"Nothing was stored. {outcomes[0].file}: {outcomes[0].reason}")
            return [*outcomes, *(Outcome(Result.REFUSED, "Left out", None, problem) for problem in drop.problems)]
    return []


def tally(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.result for outcome in outcomes)
    words = {Result.IMPORTED: "stored", Result.DUPLICATE: "already there", Result.REFUSED: "refused"}
    return joined(*(f"{counts[result]:,} {word}" for result, word in words.items() if counts[result]))


def show_outcomes(plant: Plant, outcomes: list[Outcome]) -> None:
    st.header("Verdicts", anchor=False)
    st.caption(f"{tally(outcomes)}. Click a verdict to see its evidence.")
    _offer_transfers(plant, outcomes)
    ranked = sorted(outcomes, key=lambda one: (one.verdict is not None, one.verdict and -one.verdict.status.rank))
    for number, outcome in enumerate(paged(ranked, key=f"outcomes-{st.session_state['upload-round']}")):
        if outcome.machine and outcome.point:
            query = link_to(outcome.machine.id, outcome.point.id, outcome.recording_id)
            machine_link(markup.outcome_row(outcome), name=outcome.machine.name, query=query, key=str(number))
        else:
            st.html(markup.outcome_row(outcome))


def _offer_transfers(plant: Plant, outcomes: list[Outcome]) -> None:
    """One link for each model and condition, since a whole row is already a link."""
    answers = {one.recording_id: one.answer for one in outcomes if one.recording_id and one.answer}
    abstained = {key: answer for key, answer in answers.items() if answer.transferable}
    for answer in {answer.model: answer for answer in abstained.values()}.values():
        ids = [key for key, other in abstained.items() if other.model == answer.model]
        for condition in plant.labels.choices(Selection(recording_ids=ids)).conditions:
            label = f"Teach {plain(answer.model)} the condition {plain(condition)}".strip()
            offer_transfer(answer, condition, label=label)
