import pytest
import streamlit as st

from tests.pages.helpers import MARKUP, signal, store, widget


@pytest.fixture
def offered(monkeypatch):
    """What each download button was given, by its label."""
    seen, real = {}, st.download_button

    def button(label, data, name, **options):
        seen[label] = (data, name)
        return real(label, data, name, **options)

    monkeypatch.setattr(st, "download_button", button)
    return seen


def test_an_empty_plant_offers_an_upload_instead(open_page, offered):
    assert "Upload recordings" in {button.label for button in open_page("reports").button}
    assert not offered


def test_downloads_follow_the_choices_and_are_built_when_asked_for(open_page, plant, offered):
    store(plant, MARKUP, signal(1, outer_race=0.6))
    store(plant, "Zeta fan", signal(2))
    fan = plant.machines.update(plant.machines.find("Zeta fan").id, area="../a")
    at = open_page("reports")
    assert all(callable(build) for build, _ in offered.values())
    assert b"Bearing outer race" in offered["Plant report"][0]()
    assert offered["Work list, Excel"][0]().startswith(b"PK")

    widget(at.selectbox, "Area").select("../a").run()
    widget(at.selectbox, "Machine").set_value(fan.id).run()
    assert b"Bearing outer race" not in offered["Work list, CSV"][0]()
    assert b"<h1>Zeta fan" in offered["Machine report"][0]()
    assert not any("/" in name for _, name in offered.values())


def test_the_machine_page_offers_its_report(open_page, plant, offered):
    store(plant, "Fan", signal(2))
    open_page("machine")
    assert b"<h1>Fan" in offered["Report"][0]()
