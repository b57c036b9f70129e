from dataclasses import replace
from datetime import UTC, datetime

import pytest

from fdcore.signals.units import UNITS
from tests.pages.helpers import RPM, errors, figures, press, prose, signal, store, text, widget


def fill(at, numbers):
    for label, value in numbers.items():
        widget(at.number_input, label).set_value(value)


def test_a_machine_is_added_renamed_retired_and_restored(open_page, plant):
    at = open_page("machines")
    assert "ISO 10816-3:2009" in at.table[0].value.iloc[0, 0]
    press(at, "Add machine")
    assert "name" in errors(at)
    widget(at.text_input, "Name").set_value("Gearbox")
    widget(at.text_input, "Gear teeth").set_value("23, 57")
    widget(at.selectbox, "ISO class").select("Own limits").run()
    fill(at, {"A/B, mm/s": 1.0, "B/C, mm/s": 2.0, "C/D, mm/s": 4.0, "Mains frequency, Hz": 50.0, "Vanes or blades": 7})
    press(at, "Add machine")

    widget(at.text_input, "Name").set_value("G-1")
    press(at, "Save")
    (one,) = plant.machines.all()
    assert (one.name, one.iso_class, one.gear_teeth, one.mains_hz, one.vanes) == ("G-1", "1/2/4", (23, 57), 50, 7)
    press(at, "Retire")
    assert not plant.machines.all()
    assert open_page("machines", tab="List").dataframe[0].value.loc[0, "State"] == "Retired"
    press(at, "Restore")
    assert plant.machines.all()


def test_giving_the_geometry_names_the_damaged_part(open_page, plant):
    (outcome,) = store(plant, "Pump", signal(outer_race=0.6), bearing="")
    assert outcome.verdict.fault != "outer_race"
    at = open_page("machines", section="Points")
    widget(at.selectbox, "Bearing").select("Enter its geometry").run()
    fill(at, {"Balls or rollers": 9.0, "Their diameter": 7.94, "Pitch diameter": 39.04})
    press(at, "Save")
    assert plant.health(outcome.machine.id).fault == "outer_race"

    press(at, "Add a point")
    widget(at.text_input, "Name").set_value("Far end")
    press(at, "Add point")
    press(at, "Retire")
    assert [point.name for point in plant.points.of(outcome.machine.id)] == ["Drive end"]


def test_correcting_the_speed_of_many_recordings_recomputes_them(open_page, plant):
    first, _ = store(plant, "Pump", signal(1, outer_race=0.6), signal(2, outer_race=0.6), rpm=1450.0)
    at = open_page("machines", section="Recordings")
    at.checkbox[0].check().run()
    widget(at.pills, "What is wrong?").set_value(["rpm"]).run()
    fill(at, {"Speed, rpm": RPM})
    press(at, "Save and recompute")
    assert list(plant.recordings.history(first.point.id)["fault"]) == ["outer_race"] * 2


def test_deleting_takes_only_the_linked_recording(open_page, plant):
    first, second = store(plant, "Pump", signal(1), signal(2))
    at = open_page("machines", section="Recordings", reading=first.recording_id)
    assert any("Delete 1 recording? An admin can restore it from the bin." in one.value for one in at.markdown)
    press(at, "Yes, delete")
    assert list(plant.recordings.history(first.point.id)["recording_id"]) == [second.recording_id]
    assert "Yes, delete" not in {button.label for button in at.button}


def test_the_catalogue_is_extended(open_page, plant):
    at = open_page("machines", tab="Bearing catalogue")
    widget(at.text_input, "Maker and number").set_value("Acme 1")
    fill(at, {"BPFO": 107.0, "BPFI": 162.0, "BSF": 70.0, "FTF": 12.0})
    press(at, "Add bearing")
    assert "not Hz" in errors(at)
    fill(at, {"BPFO": 3.1, "BPFI": 4.9, "BSF": 2.0, "FTF": 0.38})
    press(at, "Add bearing")
    assert plant.catalogue.own()[0].bpfo == pytest.approx(3.1)
    assert "Acme 1" in set(at.dataframe[0].value["Bearing"])


def test_area_criticality_and_interval_are_saved(open_page, plant):
    store(plant, "Fan", signal(1), area="Yard")
    machine = plant.machines.add("Pump")
    at = open_page("machines", machine=machine.id)
    widget(at.selectbox, "Area").select("Yard")
    widget(at.selectbox, "Criticality").select("high")
    fill(at, {"Measure every, days": 7.0})
    press(at, "Save")
    row = open_page("machines", tab="List").dataframe[0].value.iloc[1]
    assert list(row[["Area", "Criticality", "Measure every"]]) == ["Yard", "High", "7 days"]


def test_the_plants_units_and_zone_reach_the_pages_and_change_nothing_stored(open_page, plant):
    noon = datetime(2026, 1, 5, 12, tzinfo=UTC)
    (outcome,) = store(plant, "Fan", signal(1, unbalance=0.9), until=noon, iso_class="1.4/2.8/4.5")
    at = open_page("machines", tab="Plant settings")
    widget(at.selectbox, "Time zone").select("Asia/Tokyo")
    widget(at.radio, "Units").set_value("imperial")
    press(at, "Save")
    for page in ("overview", "alarms", "machines", "machine"):
        at = open_page(page)
        shown = f"{text(at)} {prose(at)} {figures(at)}"
        assert "in/s" in shown and "mm/s" not in shown and "m/s²" not in shown
    assert f"{outcome.verdict.indicators.velocity_mm_s / 25.4:#.3g} in/s" in text(at)
    assert "5 Jan 2026, 21:00" in text(at)
    press(open_page("machines"), "Save")
    assert plant.machines.all()[0].iso_class == "1.4/2.8/4.5"


def test_a_doubt_about_the_unit_goes_when_the_unit_is_corrected(plant):
    one = signal(1)
    (stored,) = store(plant, "Pump", replace(one, values=one.values + 9.81, unit=UNITS["g"]))
    plant.recordings.correct([stored.recording_id], rpm=RPM + 1)
    assert "Check the unit" in plant.recordings.get(stored.recording_id).recording.notes[0]
    plant.recordings.correct([stored.recording_id], unit="m/s2")
    assert plant.recordings.get(stored.recording_id).recording.notes == ()
