"""Adding, editing and retiring a machine and its points."""

from collections.abc import Callable

import streamlit as st

from fdcore.diagnosis.iso import ISO_CLASSES
from fdcore.diagnosis.setup import Sensor
from fdcore.plant import Criticality, Machine, Plant, Point
from fdcore.plant.machines import MachineFacts, PointFacts
from pages.parts import fields
from pages.parts.display import panel, sure_to_delete
from pages.parts.preferences import preferences, shown_unit
from pages.parts.signed_in import may
from pages.parts.state import confirm, pick, progress_bar, select, selected
from pages.parts.text import explain_errors

RECOMPUTING = "Recomputing verdicts"
_SENSORS = {Sensor.CASING: "On the casing", Sensor.SHAFT: "Proximity probe on the shaft"}


def edit_machine(plant: Plant, machine: Machine | None) -> None:
    # The stored facts are part of the key, so the form follows them when they change.
    old, key = machine or Machine(0, ""), f"machine-{hash(machine)}"
    with panel("machine", "Details" if machine else "New machine"):
        left, right = st.columns(2, gap="medium")
        with left:
            name = st.text_input("Name", old.name, key=f"{key}-name", placeholder="Such as P-101 Feed pump")
            others = plant.machines.all()
            machine_type = fields.type_field(old.machine_type, [one.machine_type for one in others], key=f"{key}-type")
            upkeep = _ask_upkeep(old, others, key=key)
            mains_hz = fields.optional_number(
                "Mains frequency, Hz", old.mains_hz, key=f"{key}-mains", placeholder="Optional: 50 or 60"
            )
            vanes = fields.optional_number(
                "Vanes or blades", old.vanes, key=f"{key}-vanes", step=1, format="%d", placeholder="Optional"
            )
            teeth = st.text_input(
                "Gear teeth",
                ", ".join(map(str, old.gear_teeth)),
                key=f"{key}-teeth",
                placeholder="Optional, such as 23, 57",
                help="Start with the gear on the shaft whose speed you give, then its mate, and so on.",
            )
        with right:
            iso_class = fields.iso_field(old.iso_class, key=f"{key}-iso")
            _show_iso_table()
        with st.container(horizontal=True):
            saving = st.button("Save" if machine else "Add machine", type="primary")
            if machine:
                _offer_retiring(machine, lambda retired: plant.machines.update(old.id, retired=retired))
                _offer_deleting(machine, plant.machines.delete, "machines.delete")
        if not saving:
            return
        with explain_errors(), progress_bar(RECOMPUTING) as progress:
            facts = MachineFacts(
                machine_type=machine_type,
                iso_class=iso_class(),
                mains_hz=mains_hz,
                vanes=vanes,
                gear_teeth=fields.parse_teeth(teeth),
            )
            facts.update(upkeep)
            if machine:
                select("machine", machine.id)
                plant.machines.update(machine.id, name=name, progress=progress, **facts)
                confirm("Saved. The verdicts are up to date.")
            select("machine", plant.machines.add(name, **facts).id)
            confirm(f"Added {name}. Add its points here, or name them when you upload.")


def _ask_upkeep(old: Machine, others: list[Machine], *, key: str) -> MachineFacts:
    areas = sorted(filter(None, {old.area, *(one.area for one in others)}))
    with st.grid(3, min_column_width=140, gap="xsmall"):
        area = fields.optional_choice(
            "Area", areas, old.area, key=f"{key}-area", accept_new_options=True, placeholder="Optional"
        )
        criticality = fields.optional_choice(
            "Criticality",
            list(Criticality),
            old.criticality,
            key=f"{key}-criticality",
            format_func=str.capitalize,
            placeholder="Medium",
            help="What a failure would cost. Of equally urgent machines, the more critical is listed first.",
        )
        usual = f"Usually {preferences().interval_days:g}"
        days = fields.optional_number("Measure every, days", old.interval_days, key=f"{key}-days", placeholder=usual)
    return MachineFacts(area=area, criticality=criticality, interval_days=days)


def edit_points(plant: Plant, machine: Machine) -> None:
    points = {point.id: point for point in plant.points.of(machine.id, include_retired=True)}
    adding = not points or st.query_params.get("point") == "new"
    point = None if adding else points[selected("point", points) or next(iter(points))]
    if points:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            pick_point(points, point)
            st.button("Add a point", icon=":material/add:", on_click=select, args=("point", "new"), disabled=adding)
    with panel("point", "Measurement point" if point else "New measurement point"):
        _edit_point(plant, machine, point)


def pick_point(points: dict[int, Point], current: Point | None) -> None:
    names = {point.id: point.name + " (retired)" * point.retired for point in points.values()}
    with st.container(width=380):
        pick("point", "Point", names, current.id if current else None)


def _edit_point(plant: Plant, machine: Machine, point: Point | None) -> None:
    old = point or Point(0, machine.id, "")
    key = f"point-{hash(old)}"
    left, right = st.columns(2, gap="medium")
    with left:
        name = st.text_input("Name", old.name, key=f"{key}-name", placeholder="Such as Drive end")
        direction = fields.direction_field(old.direction, key=f"{key}-direction")
        sensor = fields.optional_choice(
            "Sensor",
            list(_SENSORS),
            old.sensor,
            key=f"{key}-sensor",
            format_func=_SENSORS.get,
            help="Needed only for displacement. The ISO limits never apply to a proximity probe.",
        )
    with right:
        bearing = fields.bearing_field(old.bearing, plant.catalogue.all(), key=f"{key}-bearing")
    with st.container(horizontal=True):
        saving = st.button("Save" if point else "Add point", type="primary")
        if point:
            _offer_retiring(point, lambda retired: plant.points.update(old.id, retired=retired))
            _offer_deleting(point, plant.points.delete, "points.delete")
    if not saving:
        return
    with explain_errors(), progress_bar(RECOMPUTING) as progress:
        facts = PointFacts(direction=direction, sensor=sensor, bearing=bearing())
        if point:
            select("point", point.id)
            plant.points.update(point.id, name=name, progress=progress, **facts)
            confirm("Saved. The verdicts are up to date.")
        select("point", plant.points.add(machine.id, name, **facts).id)
        confirm(f"Added {name}.")


def _offer_retiring(item: Machine | Point, set_retired: Callable[[bool], object]) -> None:
    # Two buttons rather than a toggle, so that a repeated click cannot undo the first.
    if item.retired:
        if st.button("Restore", icon=":material/unarchive:"):
            set_retired(False)
            confirm(f"{item.name} is back in service.")
    elif st.button("Retire", icon=":material/archive:", help="Takes it off the overview. Its history is kept."):
        set_retired(True)
        confirm(f"{item.name} is retired.")


def _offer_deleting(item: Machine | Point, delete: Callable[[int], None], action: str) -> None:
    what = f"{item.name} with all its recordings and alarms"
    if may(action) and sure_to_delete(what, key=f"asset-{item.id}", to_bin=True):
        with explain_errors():
            delete(item.id)
            confirm(f"{item.name} is in the bin.")


def _show_iso_table() -> None:
    factor, unit = shown_unit("mm/s")
    rows = [
        {"Class": one.title}
        | {
            name: f"{edge * factor:.3g}"
            for name, edge in (("A/B", one.ab_mm_s), ("B/C", one.bc_mm_s), ("C/D", one.cd_mm_s))
        }
        for one in ISO_CLASSES.values()
    ]
    st.table(rows, border="horizontal")
    st.caption(
        f"Zone boundaries in {unit} RMS, on the casing. Zones A and B are OK, C is Alert and D is Danger. ISO 20816-3 "
        "succeeds these editions; if your plant follows it or a maker's figures, choose Own limits."
    )
