"""One alarm, from acknowledging it to labelling what was found."""

import streamlit as st

from fdcore.diagnosis.verdict import BEARING_FAULTS, Fault
from fdcore.learning.examples import label_words
from fdcore.plant import Plant, Point, Proposal, StoredAlarm
from fdcore.reports.words import finding_words
from pages.parts import alarm_markup, paths
from pages.parts.display import panel, table_height
from pages.parts.label_fields import known_labels, label_field
from pages.parts.repairs import ask_repair
from pages.parts.signed_in import may
from pages.parts.state import confirm, link_to
from pages.parts.text import count, explain_errors, moment, plain
from pages.parts.trends import show_alarm_trend

_SNOOZES = {"1 day": 1, "1 week": 7, "2 weeks": 14, "30 days": 30, "90 days": 90}
_OUTCOMES = {"A fault": True, "Nothing wrong": False, "Not checked": None}


def show_alarm(plant: Plant, alarm: StoredAlarm) -> None:
    points = {point.id: point for point in plant.points.of(alarm.machine_id, include_retired=True)}
    st.title(plain(alarm.machine), anchor=False)
    others = [point.name for point in points.values() if point.id in alarm.heard and point.id != alarm.point_id]
    st.html(alarm_markup.alarm_banner(alarm, others))
    if alarm.withdrawn:
        st.info("The data or the limits changed, and no longer raise this alarm. It is kept for its notes.")
    with explain_errors(), st.container(horizontal=True, vertical_alignment="center"):
        if alarm.is_open and may("alarms.acknowledge"):
            with st.container(horizontal=True, width="content"):
                _offer_steps(plant, alarm)
        query = link_to(alarm.machine_id, alarm.point_id, alarm.recording_id)
        st.page_link(paths.MACHINE, label="See the evidence", icon=":material/troubleshoot:", query_params=query)
    left, right = st.columns(2)
    with left, panel("finding", "What was found"), explain_errors():
        if not may("alarms.close"):
            st.markdown(plain(finding_words(alarm.finding)) if alarm.finding else "Nobody has said yet.")
        elif alarm.finding:
            st.markdown(plain(finding_words(alarm.finding)))
            _offer_labels(plant, alarm, plant.alarms.proposal(alarm.id))
            if st.button("Take the finding back", icon=":material/undo:", help="Labels and repairs stay."):
                plant.alarms.reopen(alarm.id)
                confirm("The finding was taken back.")
        else:
            _ask_finding(plant, alarm, list(points.values()))
    with right, panel("log", "Notes"), explain_errors():
        _show_notes(plant, alarm)
    show_alarm_trend(plant, alarm)


def _offer_steps(plant: Plant, alarm: StoredAlarm) -> None:
    key = f"alarm-{alarm.id}-{len(alarm.notes)}"
    if alarm.state == "new" and st.button("Acknowledge", type="primary", icon=":material/check:"):
        plant.alarms.acknowledge(alarm.id)
        confirm("Acknowledged.")
    with st.popover("Assign", icon=":material/person:", key=f"{key}-assign"), st.form(f"{key}-who", border=False):
        name = st.text_input("Assign to", alarm.assignee or "", placeholder="A person or a team").strip()
        if st.form_submit_button("Save", type="primary"):
            if name != (alarm.assignee or ""):
                plant.alarms.assign(alarm.id, name or None)
            confirm(f"Assigned to {name or 'nobody'}.")
    if alarm.snoozed_until:
        if st.button("End the snooze", icon=":material/alarm:"):
            plant.alarms.snooze(alarm.id, None)
            confirm("The alarm is back among the open ones.")
    elif length := st.menu_button("Snooze", list(_SNOOZES), icon=":material/snooze:", key=f"{key}-snooze"):
        plant.alarms.snooze(alarm.id, _SNOOZES[length])
        confirm(f"Snoozed for {length}, or until it gets worse.")


def _ask_finding(plant: Plant, alarm: StoredAlarm, points: list[Point]) -> None:
    key = f"finding-{alarm.id}"
    outcome = st.segmented_control("What did the inspection find?", list(_OUTCOMES), key=key)
    if outcome is None:
        st.caption("Say so once the machine has been looked at. If the problem goes on, a new alarm follows.")
        return
    label = repair = None
    if proved := _OUTCOMES[outcome]:
        faults = [name for name in known_labels(plant)[0] if name != Fault.HEALTHY]
        named = None if alarm.fault is Fault.UNKNOWN else alarm.fault.value
        label = label_field(faults, named, key=f"{key}-label", placeholder="Choose, or type your own")
    note = st.text_input("Note", key=f"{key}-note", placeholder="What was seen, and what was done")
    if proved and alarm.state != "repaired" and st.checkbox("It was repaired", key=f"{key}-repaired"):
        usual = _source_and_echoes(plant, alarm) if alarm.fault in BEARING_FAULTS else []
        repair = ask_repair(plant, alarm.machine_id, points, usual=usual, key=key)
    if st.button("Close the alarm" if alarm.is_open else "Save the finding", type="primary"):
        if repair:
            repair(note)
        plant.alarms.close(alarm.id, proved=proved, label=label, note=note)
        confirm("The finding and the repair are saved." if repair else "The finding is saved.")


def _source_and_echoes(plant: Plant, alarm: StoredAlarm) -> list[int]:
    """Left out, a point that only heard the fault would go on asking for a repair. One with its own alarm keeps it."""
    troubled = {one.point_id for one in plant.health(alarm.machine_id).alarms}
    return [alarm.point_id, *(one for one in alarm.heard if one != alarm.point_id and one not in troubled)]


def _offer_labels(plant: Plant, alarm: StoredAlarm, proposal: Proposal) -> None:
    """Those that somebody has labelled otherwise start unticked."""
    waiting = [one for one in proposal.recordings if one.label != proposal.label]
    label = plain(label_words(proposal.label or ""))
    if done := len(proposal.recordings) - len(waiting):
        st.markdown(f":material/label: {count(done, 'recording')} labelled **{label}**.")
    if not waiting:
        return
    st.markdown(
        f"These were recorded at {plain(alarm.point)} during the alarm. Label them **{label}**? "
        "Models learn from labels."
    )
    rows = [
        {
            "Label it": not one.label,
            "Recorded": one.taken_at and moment(one.taken_at),
            "Present label": label_words(one.label or ""),
        }
        for one in waiting
    ]
    edited = st.data_editor(
        rows,
        key=f"proposal-{hash(tuple(one.id for one in waiting))}",
        disabled=["Recorded", "Present label"],
        height=table_height(len(rows), most=5),
        placeholder="",
    )
    ids = [one.id for one, row in zip(waiting, edited, strict=True) if row["Label it"]]
    if st.button(f"Label {count(len(ids), 'recording')}", type="primary", icon=":material/label:", disabled=not ids):
        confirm(f"Labelled {count(plant.alarms.confirm_labels(alarm.id, ids), 'recording')}.")


def _show_notes(plant: Plant, alarm: StoredAlarm) -> None:
    # The key follows the comments, which empties the box, and keeps a second click from adding the same one again.
    key = f"comment-{alarm.id}-{len(alarm.comments)}"
    adding = False
    if may("alarms.comment"):
        with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            text = st.text_input("Comment", key=f"{key}-text")
            adding = st.form_submit_button("Add", icon=":material/add_comment:", key=f"{key}-add")
    if alarm.notes:
        st.html(alarm_markup.alarm_log(alarm.notes))
    else:
        st.caption("Nobody has acted on this alarm yet.")
    if adding:
        plant.alarms.comment(alarm.id, text)
        confirm("The comment was added.")
