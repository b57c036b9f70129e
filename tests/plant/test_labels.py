import pytest

from fdcore.errors import BadSetting, NotFound
from fdcore.learning.examples import label_words
from fdcore.plant import NOT_SET, Result, Selection
from tests.plant.factories import samples, store
from tests.plant.labelled import fill


def test_pages_cover_a_selection_once_and_filters_narrow_it(plant):
    ids = [one.recording_id for one in fill(plant, ["healthy"], days=5)]
    loose = store(plant, samples(), machine="Fan 100%").recording_id
    pages = [plant.labels.page(Selection(machine_types=["pump"]), number=n, size=2) for n in range(4)]
    assert [one for page in pages for one in page.rows["recording_id"]] == ids[::-1]
    assert {page.total for page in pages} == {5}
    for among in (
        Selection(machine_types=[NOT_SET]),
        Selection(conditions=[NOT_SET]),
        Selection(labelled=False),
        Selection(search="fan 100%"),
    ):
        assert plant.labels.ids(among) == [loose]


def test_bulk_edits_apply_together_or_not_at_all_and_keep_who_labelled(plant):
    first, second = (one.recording_id for one in fill(plant, ["healthy"], days=2))
    with pytest.raises(NotFound):
        plant.labels.edit({first: {"label": "rub"}, 10**6: {"label": "rub"}})
    edits = {first: {"label": " pitted ", "severity": "deep"}, second: {"label": "healthy", "condition": "idle"}}
    assert [plant.labels.edit(edits, by="Ana"), plant.labels.edit(edits, by="Bo")] == [2, 0]
    one, other = (plant.recordings.get(id).recording for id in (first, second))
    assert (one.label, one.severity, one.labelled_by) == ("pitted", "deep", "Ana")
    assert other.condition == "idle" and other.labelled_by not in ("Ana", "Bo")
    plant.labels.edit({first: {"label": ""}})
    cleared = plant.recordings.get(first).recording
    assert (cleared.label, cleared.severity, cleared.labelled_at) == (None, None, None)


def test_a_label_typed_as_it_is_shown_is_no_change(plant):
    recording_id = store(plant, samples()).recording_id
    plant.labels.edit({recording_id: {"label": "outer_race"}}, by="Ana")
    assert plant.labels.edit({recording_id: {"label": label_words("outer_race")}}, by="Bo") == 0
    assert plant.recordings.get(recording_id).recording.labelled_by == "Ana"


def test_only_a_verdict_that_names_a_cause_can_be_confirmed(plant):
    faulty = store(plant, samples(outer_race=0.8), bearing="6205").recording_id
    plant.labels.confirm([faulty], by="Ana")
    assert plant.recordings.get(faulty).recording.label == "outer_race"
    with pytest.raises(BadSetting, match="names no cause"):
        plant.labels.confirm([store(plant, 0 * samples()).recording_id])


def test_importing_again_fills_a_blank_label_and_never_replaces_one(plant):
    recording_id = store(plant, samples()).recording_id
    assert store(plant, samples(), label="rub").result is Result.DUPLICATE
    assert "not applied" in store(plant, samples(), label="gear").notes[0]
    assert plant.recordings.get(recording_id).recording.label == "rub"
