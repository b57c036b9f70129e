from tests.pages.helpers import csv_bytes, press, prose, signal, store, widget
from tests.pages.rig import store_load


def labels_of(plant):
    return plant.labels.page().rows.set_index("recording_id")["label"].dropna().to_dict()


def test_an_empty_plant_points_to_the_upload(open_page):
    assert "no recordings to label" in prose(open_page("labels"))


def test_a_bulk_label_reaches_only_what_the_filters_match(open_page, plant):
    store_load(plant, "low", days=[0], labelled=False)
    high = store_load(plant, "high", days=[0], labelled=False)
    at = open_page("labels", condition="high", search="inner")
    at.checkbox[0].check().run()
    widget(at.selectbox, "Label").select("inner_race").run()
    press(at, "Save the label")
    assert labels_of(plant) == {high["inner_race"].recording_id: "inner_race"}
    assert at.dataframe[0].value.loc[0, ["Labelled by", "Labelled on"]].notna().all()
    assert not at.checkbox[0].value
    widget(at.selectbox, "Show").select("unlabelled").run()
    assert "No recording matches" in prose(at)


def test_confirming_in_bulk_keeps_what_an_inspection_found(open_page, plant):
    inspected, other = store(plant, "Pump", signal(1, outer_race=0.6), signal(2, outer_race=0.6))
    plant.labels.edit({inspected.recording_id: {"label": "fluting"}})
    at = open_page("labels")
    at.checkbox[0].check().run()
    press(at, "Confirm the verdicts")
    assert labels_of(plant) == {inspected.recording_id: "fluting", other.recording_id: "outer_race"}


def test_a_verdict_is_confirmed_or_corrected_in_one_click(open_page, plant):
    (stored,) = store(plant, "Pump", signal(outer_race=0.6))
    at = open_page("machine")
    next(button for button in at.button if button.label.startswith("Confirm")).click().run()
    assert "Labelled **outer race** by" in prose(at)
    at.menu_button[0].click("cage").run()
    assert labels_of(plant) == {stored.recording_id: "cage"}
    press(at, "Remove the label")
    assert "Not labelled" in prose(at)


def test_an_upload_takes_a_label_and_never_remembers_it(open_page, plant):
    (first,) = store(plant, "Pump", signal(1), label="healthy", severity="slight")
    at = open_page("upload", machine=first.machine.id)
    at.file_uploader[0].set_value([("a.csv", csv_bytes(signal(2, inner_race=0.7)), "text/csv")]).run()
    assert widget(at.selectbox, "Label").value is None
    widget(at.selectbox, "Label").select("inner_race").run()
    widget(at.selectbox, "Severity").select("slight")
    widget(at.segmented_control, "When was it recorded?").set_value("Just now").run()
    press(at, "Diagnose")
    assert plant.labels.page().rows.loc[0, ["label", "severity"]].tolist() == ["inner_race", "slight"]


def test_a_label_typed_as_it_is_shown_is_the_same_class(plant):
    (stored,) = store(plant, "Pump", signal(1), label="outer race")
    assert labels_of(plant) == {stored.recording_id: "outer_race"}
