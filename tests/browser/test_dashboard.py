import re
from contextlib import closing
from http.client import HTTPConnection

from playwright.sync_api import expect

from fdcore.plant import Plant
from tests.browser.helpers import choose
from tests.pages.helpers import MARKUP, csv_bytes, signal, store


def test_a_faulty_recording_goes_from_upload_to_the_overview_and_its_machine(page):
    page.goto("/upload")
    file = {"name": "pump.csv", "mimeType": "text/csv", "buffer": csv_bytes(signal(outer_race=0.6))}
    page.locator("input[type=file]").set_input_files(file)
    choose(page, "Machine", "Feed pump", shown_as="Add: Feed pump")
    expect(page.get_by_text("A new machine")).to_be_visible()
    choose(page, "Measurement point", "Drive end")
    choose(page, "Bearing", "SKF 6205")
    expect(page.get_by_text("BPFO 3.585")).to_be_visible()
    page.get_by_role("spinbutton", name="Sampling rate").fill("12000")
    page.get_by_role("spinbutton", name="Speed").fill("1800")
    choose(page, "Unit", "g")
    page.get_by_role("radio", name="Just now").click()
    page.get_by_role("button", name="Diagnose").click()
    expect(page.locator(".fd-outcome")).to_contain_text("Bearing outer race")

    page.get_by_role("link", name="Health overview").click()
    expect(page.locator(".fd-row.fd-machine", has_text="Feed pump")).to_contain_text(re.compile("Alert.*outer race"))
    page.get_by_role("link", name="Open Feed pump").click()
    expect(page.locator(".fd-verdict")).to_contain_text("Bearing outer race")
    expect(page.locator(".st-key-panel-envelope")).to_contain_text("2 × BPFO")
    page.go_back()
    expect(page.get_by_role("heading", name="Health overview")).to_be_visible()


def test_clicking_a_reading_shows_its_evidence_and_names_stay_text(page, home):
    plant = Plant(home)
    first, *_ = store(plant, MARKUP, signal(1), signal(2, inner_race=0.7), point=MARKUP, condition=MARKUP)
    page.goto(f"/machine?machine={first.machine.id}")
    trend = page.locator(".st-key-panel-health")
    expect(trend.locator(".scatterlayer .point")).to_have_count(3)
    for named in (page.locator("h1"), page.locator(".st-key-pick-point"), page.locator(".st-key-panel-findings")):
        expect(named).to_be_visible()
        assert MARKUP in named.inner_text().replace("\u2060", "")

    # Plotly takes the pointer on a layer above the markers, and clicks what it is hovering over.
    healthy = trend.locator(".scatterlayer .point").nth(1)
    healthy.hover(force=True)
    expect(trend.locator(".hovertext")).to_contain_text(MARKUP)
    healthy.click(force=True)
    expect(page).to_have_url(re.compile(f"reading={first.recording_id}"))
    expect(page.locator(".fd-verdict").nth(1)).to_contain_text("No fault found")
    page.reload()
    expect(page.locator(".fd-verdict").nth(1)).to_contain_text("No fault found")


def test_a_bare_streamlit_run_answers_local_requests_only(bare_port):
    def status(**headers):
        with closing(HTTPConnection("127.0.0.1", bare_port, timeout=60)) as connection:
            connection.request("GET", "/", headers=headers)
            return connection.getresponse().status

    assert (status(), status(Host="site.example"), status(Origin="https://site.example")) == (200, 403, 403)
