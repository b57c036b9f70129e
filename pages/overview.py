"""Health overview: which machines need attention."""

import streamlit as st

from fdcore.charts.style import LOOKS
from fdcore.diagnosis.verdict import Status
from fdcore.plant import MachineHealth, Overview, Plant
from pages.parts import markup, paths
from pages.parts.display import machine_link
from pages.parts.state import link_to, open_plant, paged
from pages.parts.text import count, joined
from pages.parts.welcome import offer_demo_removal, show_welcome


def show_page(plant: Plant) -> None:
    overview = plant.overview()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Health overview", anchor=False, width="stretch")
        if plant.demo.exists():
            offer_demo_removal(plant)
        if overview.machines and st.button("Upload recordings", type="primary", icon=":material/upload:"):
            st.switch_page(paths.UPLOAD)
    if not overview.machines:
        show_welcome(plant)
        return
    machines = filtered(overview, status_tiles(overview))
    if not machines:
        st.info("No machine matches. Clear the search, a filter or the chosen status.", icon=":material/search_off:")
        return
    st.html(markup.machine_heads())
    for health in paged(machines, key="page", in_url=True):
        machine = health.machine
        machine_link(markup.machine_row(health), name=machine.name, query=link_to(machine.id), key=str(machine.id))
    st.caption(f"{len(machines):,} of {count(len(overview.machines), 'machine')}, most urgent first.")


def status_tiles(overview: Overview) -> set[Status]:
    """Counts that double as a filter. Returns the chosen statuses."""
    chosen = {status for status in Status if status in st.query_params.get_all("status")}
    with st.grid(len(Status), min_column_width=112, gap="xsmall"):
        for status, machines in overview.counts.items():
            with st.container(key=f"clickable-{status}"):
                st.html(markup.status_tile(status, machines, chosen=status in chosen))
                st.button(
                    f"{'Stop filtering' if status in chosen else 'Filter'} by {LOOKS[status].word}",
                    key=f"status-{status}",
                    on_click=st.query_params.update,
                    kwargs={"status": sorted(chosen ^ {status})},
                )
    return chosen


def filtered(overview: Overview, statuses: set[Status]) -> list[MachineHealth]:
    search, by_type, by_fault = st.columns([2, 1, 1])
    words = search.text_input(
        "Search",
        key="search",
        type="search",
        placeholder="Search machines, points and faults",
        live=True,
        bind="query-params",
        label_visibility="collapsed",
    )
    with by_type:
        kind = choose_filter("type", "All machine types", {one.machine.machine_type for one in overview.machines})
    with by_fault:
        fault = choose_filter("fault", "All faults", {markup.headline(one) for one in overview.machines})
    return [
        health
        for health in overview.machines
        if (not statuses or health.status in statuses)
        and kind in (None, health.machine.machine_type)
        and fault in (None, markup.headline(health))
        and all(word in searchable(health) for word in words.casefold().split())
    ]


def choose_filter(key: str, placeholder: str, found: set[str | None]) -> str | None:
    return st.selectbox(
        key.capitalize(),
        sorted(filter(None, found)),
        index=None,
        key=key,
        placeholder=placeholder,
        bind="query-params",
        label_visibility="collapsed",
    )


def searchable(health: MachineHealth) -> str:
    points = (one.point.name for one in health.points)
    return joined(health.machine.name, health.machine.machine_type, markup.headline(health), *points).casefold()


show_page(open_plant())
