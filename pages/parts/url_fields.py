"""Choices by name that live in the URL under their own values, so that any page can link to them."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st


def url_choice(name: str, label: str, options: Mapping[str, str], default: str | None = None, **more: Any) -> Any:
    """`options` gives the words for each value. Without a default, the choice can be cleared."""
    key, asked = f"url-{name}", st.query_params.get(name)
    current = st.session_state[key] = asked if asked in options else default
    st.selectbox(
        label,
        list(options),
        None if default is None else 0,
        format_func=lambda value: options.get(value, value),
        key=key,
        on_change=lambda: _write(name, [] if st.session_state[key] is None else [st.session_state[key]]),
        **more,
    )
    return current


def url_choices(name: str, label: str, options: Mapping[str, str], **more: Any) -> tuple[str, ...]:
    key = f"url-{name}"
    current = st.session_state[key] = [value for value in options if value in st.query_params.get_all(name)]
    st.multiselect(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        on_change=lambda: _write(name, st.session_state[key]),
        **more,
    )
    return tuple(current)


def _write(name: str, values: Sequence[str]) -> None:
    if values:
        st.query_params[name] = list(values)
    else:
        st.query_params.pop(name, None)
