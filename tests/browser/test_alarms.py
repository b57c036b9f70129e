from playwright.sync_api import expect

from fdcore.plant import Plant
from tests.pages.helpers import signal, store


def test_an_alarm_goes_from_its_evidence_to_a_repair(page, home):
    plant = Plant(home)
    *_, last = store(plant, "Feed pump", signal(1), signal(2, outer_race=0.8), signal(3, outer_race=0.8))
    page.goto("/alarms")
    page.get_by_role("link", name="Open the alarm on Feed pump").click()
    page.get_by_role("button", name="Snooze").click()
    page.get_by_role("menuitem", name="1 week").click()
    expect(page.locator(".fd-verdict")).to_contain_text("Snoozed to")
    page.get_by_role("link", name="See the evidence").click()
    expect(page.locator(".st-key-panel-envelope")).to_contain_text("BPFO")

    page.get_by_role("link", name="Open the alarm on Feed pump").click()
    page.get_by_role("radio", name="A fault").click()
    page.get_by_text("It was repaired").click()
    expect(page.get_by_text("Points that get a new baseline")).to_be_visible()
    page.get_by_role("textbox", name="Note").fill("Bearing replaced")
    page.get_by_role("button", name="Close the alarm").dblclick()
    page.get_by_role("button", name="Label 2 recordings").click()
    expect(page.get_by_text("2 recordings labelled")).to_be_visible()
    expect(page.locator(".st-key-panel-trend")).to_contain_text("Repair")
    assert [repair.note for repair in plant.repairs.of(last.machine.id)] == ["Bearing replaced"]
    page.get_by_role("link", name="All alarms").click()
    expect(page.get_by_text("1 of 1 checked alarm proved true")).to_be_visible()
