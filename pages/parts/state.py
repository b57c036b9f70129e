"""What outlives one run of a page: the plant, the selection in the URL, and a word of confirmation."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import streamlit as st

from fdcore.plant import Plant, find_home
from fdcore.plant.access.acting import acting_as
from fdcore.plant.progress import Progress
from pages.parts.signed_in import current_user, session_cookie
from pages.parts.text import plain

Item = TypeVar("Item")

# Each of these belongs to the one before it, so choosing one clears those after it.
_SELECTION = ("machine", "point", "reading")


@st.cache_resource(show_spinner=False, max_entries=2)
def _plant_at(home: Path) -> Plant:
    return Plant(home)


def open_plant() -> Plant:
    """In the signed-in user's hands, where there are accounts."""
    plant, session = _plant_at(find_home()), session_cookie()
    if current_user() is None and not plant.accounts.exist():
        return plant
    return acting_as(plant, lambda: plant.accounts.signed_in(session))


def id_in_url(name: str) -> int | None:
    text = st.query_params.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None


def selected(name: str, among: Collection[int]) -> int | None:
    """The id that the URL gives for `name`, if it is one of these."""
    return asked if (asked := id_in_url(name)) in among else None


def select(name: str, chosen: int | str | None) -> None:
    """Call only on a user's action: a page that rewrote its own URL on loading would trap the Back button."""
    position = _SELECTION.index(name)
    for earlier in _SELECTION[:position]:
        if (shown := st.session_state.get(f"pick-{earlier}")) is not None:
            st.query_params[earlier] = str(shown)
    for later in _SELECTION[position:]:
        st.query_params.pop(later, None)
    if chosen is not None:
        st.query_params[name] = str(chosen)


def pick(name: str, label: str, options: Mapping[int, str], current: int | None, *, as_buttons: bool = False) -> None:
    """A control that shows `current` and writes the user's choice to the URL, where the next run finds it."""
    key = f"pick-{name}"
    st.session_state[key] = current

    def changed() -> None:
        select(name, st.session_state[key])

    if as_buttons:
        st.pills(label, options, format_func=options.__getitem__, key=key, on_change=changed, required=True, wrap=True)
    else:
        index = None if current is None else 0
        st.selectbox(label, options, index, format_func=options.__getitem__, key=key, on_change=changed)


def link_to(machine: int, point: int | None = None, reading: int | None = None) -> dict[str, str]:
    """Query parameters. They hold ids, so a link survives renaming."""
    return {name: str(one) for name, one in zip(_SELECTION, (machine, point, reading), strict=True) if one is not None}


def paged(items: Sequence[Item], *, key: str, in_url: bool = False, size: int = 20) -> Iterator[Item]:
    """One page of `items`. What is written for each appears above the page buttons."""
    rows = st.container(gap="xsmall")
    page = 1
    if len(items) > size:
        page = st.pagination(-(-len(items) // size), key=key, bind="query-params" if in_url else None)
    with rows:
        yield from items[(page - 1) * size : page * size]


@contextmanager
def progress_bar(text: str) -> Iterator[Progress]:
    place = st.empty()
    try:
        yield lambda done, total: place.progress(done / max(total, 1), f"{text}: {done:,} of {total:,}")
    finally:
        place.empty()


def confirm(message: str) -> None:
    """End a write: draw the page afresh, and say what was done."""
    st.session_state["confirmation"] = message
    st.rerun()


def show_confirmation() -> None:
    if message := st.session_state.pop("confirmation", None):
        st.toast(plain(message), icon=":material/check:")
