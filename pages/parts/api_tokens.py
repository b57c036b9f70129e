"""The Administration page's tab for API tokens."""

import streamlit as st

from fdcore.plant import Plant, Token
from pages.parts.preferences import preferences
from pages.parts.state import confirm, paged
from pages.parts.text import day, explain_errors, joined, plain


def show_tokens(plant: Plant) -> None:
    st.markdown("Sensors and other systems need a token to post recordings, or to read machine status and alarms.")
    # Taken out as it is shown, so that it is gone with the next click.
    if made := st.session_state.pop("new-token", None):
        st.success(f"Copy the token for {plain(made[0])} now. It is not shown again.", icon=":material/key:")
        st.code(made[1], language=None, wrap_lines=True)
    for token in paged(plant.tokens.all(), key="tokens", size=10):
        _show_token(plant, token)
    with st.form("add-token", clear_on_submit=True):
        st.subheader("Make a token", anchor=False)
        name = st.text_input("Token name", placeholder="Gateway, hall 2", help="Its imports are logged under it.")
        can_write = st.checkbox("It may post recordings", help="Otherwise it can only read.")
        if st.form_submit_button("Make the token", type="primary"):
            with explain_errors():
                st.session_state["new-token"] = name, plant.tokens.add(name, can_write=can_write)
                st.rerun()


def _show_token(plant: Plant, token: Token) -> None:
    at = preferences().at
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.markdown(f"**{plain(token.name)}**" + " (revoked)" * bool(token.revoked_s))
            about = joined(
                token.access.capitalize(),
                f"Made {day(at(token.added_s))} by {token.added_by}",
                f"Last used {day(at(token.used_s))}" if token.used_s else "Never used",
                f"Revoked {day(at(token.revoked_s))} by {token.revoked_by}" if token.revoked_s else None,
            )
            st.caption(plain(about))
        if not token.revoked_s:
            with st.popover("Revoke", icon=":material/block:"):
                st.markdown("Whatever uses this token is refused from now on. What it posted stays.")
                if st.button("Yes, revoke it", type="primary", key=f"revoke-{token.name}"):
                    plant.tokens.revoke(token.name)
                    confirm(f"Revoked {token.name}.")
