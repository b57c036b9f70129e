"""The Administration page's tab for those who are told of alarms."""

import streamlit as st

from fdcore.diagnosis.verdict import Status
from fdcore.plant import Email, MessageState, Plant, ReceiverState, Webhook
from fdcore.plant.notifying.destinations import PORTS, split_addresses
from fdcore.plant.notifying.notifications import LEVELS
from pages.parts.preferences import preferences
from pages.parts.state import confirm
from pages.parts.text import count, explain_errors, joined, moment, plain

_SECURITY = {"starttls": "STARTTLS", "ssl": "SSL", "none": "None"}
_LEVELS = dict(zip(LEVELS, ("Watch, alert and danger", "Alert and danger", "Danger only"), strict=True))


def warn_of_undelivered(plant: Plant) -> None:
    """For the top of the page, since a failure on a tab that nobody opens is as good as hidden."""
    if failing := [one.receiver.name for one in plant.notifications.all() if one.problem]:
        names = plain(", ".join(failing))
        st.warning(f"Alarms are not reaching {names}. See Notifications.", icon=":material/notifications_off:")


def show_notifications(plant: Plant) -> None:
    st.markdown("Each receiver is told once when an alarm is raised, and once more each time it escalates.")
    for state in plant.notifications.all():
        with st.container(border=True):
            _show_receiver(plant, state)
    with st.container(border=True):
        _add(plant)


def _show_receiver(plant: Plant, state: ReceiverState) -> None:
    receiver, at = state.receiver, preferences().at
    sent = next((one for one in state.messages if one.state is MessageState.SENT), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{plain(receiver.name)}**")
            about = joined(
                receiver.shown,
                _LEVELS[receiver.level],
                f"Last message {moment(at(sent.made_s))}" if sent else "Nothing sent lately",
                f"{count(state.queued, 'alarm')} waiting" if state.queued else None,
            )
            st.caption(plain(about))
        again = state.undelivered and st.button("Try again", icon=":material/refresh:", key=f"retry-{receiver.key}")
        trial = st.button("Send a test", icon=":material/send:", key=f"test-{receiver.key}")
        with st.popover("Remove", icon=":material/delete:"):
            st.markdown("It gets no more alarms. Its address, password and unsent messages are deleted.")
            remove = st.button("Yes, remove it", type="primary", key=f"remove-{receiver.key}")
    if state.problem:
        st.error(plain(state.problem), icon=":material/error:")
    with explain_errors():
        if trial:
            with st.spinner("Sending"):
                plant.notifications.test(receiver.name)
            st.success("It accepted the test message.", icon=":material/check:")
        if again:
            confirm(f"Trying {count(plant.notifications.retry(receiver.name), 'message')} again.")
        if remove:
            plant.notifications.remove(receiver.name)
            confirm(f"Removed {receiver.name}.")
    if state.messages:
        with st.expander("Messages"):
            rows = [
                {"Time": moment(at(one.made_s)), "Subject": one.subject, "State": one.state.capitalize()}
                | {"Attempts": one.attempts, "Problem": one.error or ""}
                for one in state.messages[:200]
            ]
            st.dataframe(rows, hide_index=True)


def _add(plant: Plant) -> None:
    st.subheader("Add a receiver", anchor=False)
    kind = st.segmented_control("Send by", ("E-mail", "Webhook"), default="E-mail", required=True)
    # A new key empties the form, secrets included, but only once it has been accepted.
    round_ = st.session_state.get("receivers-added", 0)
    with st.form(f"add-receiver-{round_}", border=False):
        left, right = st.columns(2)
        name = left.text_input("Receiver name", placeholder="Maintenance planners")
        level = right.selectbox("Alarms to send", LEVELS, LEVELS.index(Status.ALERT), format_func=_LEVELS.__getitem__)
        destination = _email() if kind == "E-mail" else _webhook()
        if st.form_submit_button("Add the receiver", type="primary"):
            with explain_errors():
                receiver = plant.notifications.add(name, destination, level=level)
                st.session_state["receivers-added"] = round_ + 1
                confirm(f"Added {receiver.name}. Send it a test.")


def _webhook() -> Webhook:
    left, right = st.columns(2)
    url = left.text_input("Address", placeholder="https://", autocomplete="off", help="Only its host is shown again.")
    secret = right.text_input("Secret (optional)", type="password", help="Sent as a bearer token.")
    return Webhook(url.strip(), secret.strip())


def _email() -> Email:
    left, right = st.columns(2)
    to = left.text_input("To", placeholder="ana@example.com, ben@example.com")
    sender = right.text_input("From", placeholder="fdcore@example.com")
    left, middle, right = st.columns((2, 1, 1))
    host = left.text_input("Mail server", placeholder="smtp.example.com")
    security = middle.selectbox("Security", list(PORTS), format_func=_SECURITY.__getitem__)
    port = right.number_input("Port", 1, 65535, None, placeholder="The usual one")
    left, right = st.columns(2)
    user = left.text_input("Mail user (optional)", autocomplete="off")
    password = right.text_input("Mail password", type="password")
    return Email(split_addresses(to), sender.strip(), host.strip(), port, security, user.strip(), password)
