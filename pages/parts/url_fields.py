"""Choices by name that live in the URL under their own values, so that any page can link to them."""

from collections.abc import Callable, Collection, Mapping, Sequence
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


def url_choices(
    name: str, label: str, options: Mapping[str, str], most: int | None = None, **more: Any
) -> tuple[str, ...]:
    key = f"url-{name}"
    current = st.session_state[key] = [value for value in options if value in st.query_params.get_all(name)][:most]
    st.multiselect(
        label,
        list(options),
        format_func=options.__getitem__,
        key=key,
        max_selections=most,
        on_change=lambda: _write(name, st.session_state[key]),
        **more,
    )
    return tuple(current)


def url_buttons(name: str, label: str, options: Mapping[str, str], default: str) -> str:
    key, asked = f"url-{name}", st.query_params.get(name, "")
    current = st.session_state[key] = asked if asked in options else default
    st.segmented_control(
        label,
        list(options),
        format_func=options.__getitem__,
        required=True,
        key=key,
        on_change=lambda: _write(name, [st.session_state[key]]),
        label_visibility="collapsed",
    )
    return current


def url_filter(name: str, placeholder: str, found: Collection[str | None]) -> str | None:
    options = {one: one for one in sorted(filter(None, found), key=str.casefold)}
    return url_choice(name, name.capitalize(), options, placeholder=placeholder, label_visibility="collapsed")


def url_search(placeholder: str) -> Callable[[str], bool]:
    """Returns whether a text has every word that was typed."""
    typed = st.text_input(
        "Search",
        key="search",
        type="search",
        placeholder=placeholder,
        live=True,
        bind="query-params",
        label_visibility="collapsed",
    )
    words = typed.casefold().split()
    return lambda text: all(word in text.casefold() for word in words)


def _write(name: str, values: Sequence[str]) -> None:
    if values:
        st.query_params[name] = list(values)
    else:
        st.query_params.pop(name, None)
