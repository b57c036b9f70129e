"""Logging repairs, and a machine's record of them."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

import streamlit as st

from fdcore.plant import Plant, Point
from pages.parts import markup
from pages.parts.alarm_list import list_alarms, show_track_record
from pages.parts.display import panel, sure_to_delete
from pages.parts.fields import time_field
from pages.parts.signed_in import may
from pages.parts.state import confirm, paged
from pages.parts.text import explain_errors, joined, moment


def ask_repair(
    plant: Plant, machine_id: int, points: Sequence[Point], *, usual: Collection[int] = (), key: str
) -> Callable[[str], object]:
    """Returns what logs it, given the note. `usual` are the points chosen at first."""
    names = {point.id: point.name for point in points if not point.retired}
    chosen = st.multiselect(
        "Points that get a new baseline",
        names,
        [one for one in usual if one in names],
        names.__getitem__,
        key=f"{key}-points",
        placeholder="The whole machine",
    )
    at: datetime | None = time_field("When, if not just now", None, key=f"{key}-time")
    return lambda note: plant.repairs.log(machine_id, at, point_ids=chosen, note=note)


def offer_repair(plant: Plant, machine_id: int, points: Sequence[Point]) -> None:
    # The key follows the repairs, which empties the form, and keeps a second click from logging the same one again.
    key = f"repair-{machine_id}-{len(plant.repairs.of(machine_id))}"
    with (
        st.popover("Log a repair", icon=":material/build:", type="tertiary", key=key),
        st.form(f"{key}-form", border=False, width=380),
    ):
        st.caption("A repair ends the points' alarms, marks their trends and starts new baselines.")
        note = st.text_input("What was done", key=f"{key}-note", placeholder="Such as Drive-end bearing replaced")
        log = ask_repair(plant, machine_id, points, key=key)
        if st.form_submit_button("Log the repair", type="primary", key=f"{key}-log"):
            with explain_errors():
                log(note)
                confirm("The repair is logged. Measure the machine again to check it.")


def show_record(plant: Plant, machine_id: int) -> None:
    names = {point.id: point.name for point in plant.points.of(machine_id, include_retired=True)}
    with panel("repairs", "Repairs"), explain_errors():
        if not (repairs := plant.repairs.of(machine_id)):
            st.caption("No repair has been logged.")
        for repair in paged(repairs[::-1], key="repairs", size=5):
            where = ", ".join(names[one] for one in repair.point_ids if one in names) or "The whole machine"
            with st.container(horizontal=True, vertical_alignment="center"):
                about = joined(moment(repair.done_at), where, f"logged by {repair.logged_by}")
                st.html(markup.titled(repair.note or "Repair", about), width="stretch")
                if may("repairs.remove") and sure_to_delete("this repair from the log", key=f"repair-{repair.id}"):
                    plant.repairs.remove(repair.id)
                    confirm("The history is now judged without that repair.")
    st.subheader("Past alarms", anchor=False)
    if past := plant.alarms.past(machine_id, limit=None):
        show_track_record(plant.alarms.track_record(machine_id))
        list_alarms(past, key="past", size=10)
    else:
        st.caption("No alarm of this machine has ended yet.")
