import pytest

from tests.pages.helpers import MARKUP, blocks, press, signal, store, text, widget


def rows(at):
    return [block for block in blocks(at) if block.endswith(("reading", "readings")) and "Last reading" not in block]


@pytest.mark.parametrize("page", ["overview", "machine"])
def test_an_empty_plant_offers_an_upload_and_the_demo(open_page, plant, page):
    at = open_page(page)
    assert {"Upload recordings", "Add the demo plant"} <= {button.label for button in at.button}
    assert plant.home.name in at.caption[-1].value


def test_the_demo_is_added_marked_and_removed_in_one_click_each(open_page, plant):
    at = open_page("overview")
    press(at, "Add the demo plant")
    assert len(rows(at)) == 12
    assert all("Simulated" in row for row in rows(at))
    press(at, "Remove the demo plant")
    assert not rows(at)
    assert not plant.machines.all()


def test_machines_are_counted_ranked_and_filtered(open_page, plant):
    store(plant, "A fan", signal(1), machine_type="Fan")
    store(plant, MARKUP, signal(2), signal(3, outer_race=0.6), machine_type="Pump")
    at = open_page("overview")
    faulty, healthy = rows(at)
    assert all(part in faulty for part in ("Alert", MARKUP, "Bearing outer race", "9 Mar 2026", "2 readings"))
    assert "OK A fan" in healthy
    assert "Alert 1" in text(at)

    press(at, "Filter by OK")
    assert rows(at) == [healthy]
    press(at, "Stop filtering by OK")
    widget(at.text_input, "Search").set_value("OUTER pump").run()
    assert rows(at) == [faulty]
    widget(at.selectbox, "Type").select("Fan").run()
    assert "No machine matches" in at.info[0].value
    assert rows(open_page("overview", status="alert")) == [faulty]


def test_a_large_plant_is_shown_a_page_at_a_time(open_page, plant):
    for number in range(23):
        plant.machines.add(f"Pump {number:02}")
    assert len(rows(open_page("overview"))) == 20
    assert len(rows(open_page("overview", page=2))) == 3
    assert len(rows(open_page("overview", page=2, search="Pump 07"))) == 1
