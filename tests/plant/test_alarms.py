from datetime import datetime, timedelta

import pytest

from fdcore.errors import BadSetting, NotFound
from fdcore.health.events import AlarmLimits
from fdcore.plant import TrackRecord
from tests.plant.routes import GARBLED, SPALLED, STOPPED, exported, on, reading, route

pytestmark = pytest.mark.usefixtures("by_level")
DEAF = AlarmLimits(50, 60, 70, 70)


@pytest.fixture
def alarm(plant, by_level):
    route(plant, [1, 1, 1, 1, 3.5, 3.5, 3.5])
    return plant.alarms.open()[0]


def test_what_people_wrote_survives_late_files_and_withdrawal(plant, alarm):
    plant.alarms.acknowledge(alarm.id, by="Ana")
    plant.alarms.assign(alarm.id, "Bo", by="Ana")
    notes = plant.alarms.comment(alarm.id, "=Hot\nand loud", by="Bo").notes
    plant.imports.uploads([reading(3.5, 3.5)])
    (moved,) = plant.alarms.all()
    assert (moved.id, moved.raised_at, moved.notes) == (alarm.id, on(4), notes)
    plant.limits.set(alarm.point_id, DEAF, "Trial")
    assert not plant.alarms.open() and plant.alarms.get(alarm.id).state == "withdrawn"
    plant.limits.reset(alarm.point_id)
    assert plant.alarms.all() == [moved]
    (row,) = exported(plant, "alarms")
    assert (row["state"], row["acknowledged_by"], row["assignee"]) == ("acknowledged", "Ana", "Bo")
    assert row["comments"].endswith(": =Hot\nand loud")


def test_an_untouched_alarm_that_is_withdrawn_is_gone(plant, alarm):
    plant.limits.set(alarm.point_id, DEAF, "Trial")
    with pytest.raises(NotFound):
        plant.alarms.acknowledge(alarm.id)


def test_the_next_problem_is_another_alarm(plant, alarm):
    plant.alarms.acknowledge(alarm.id)
    route(plant, [1, 1, 1, 7], 7)
    assert [(one.id == alarm.id, one.state) for one in plant.alarms.all()] == [(False, "new"), (True, "cleared")]


def test_escalation_ends_a_snooze_and_asks_for_a_new_acknowledgement(plant, alarm):
    plant.alarms.acknowledge(alarm.id)
    assert plant.alarms.snooze(alarm.id, 7).state == "snoozed"
    route(plant, [3.5], 7)
    assert plant.alarms.get(alarm.id).state == "snoozed"
    route(plant, [9], 8)
    assert (plant.alarms.get(alarm.id).level, plant.alarms.get(alarm.id).state) == ("danger", "new")


def test_closing_labels_nothing_until_it_is_confirmed(plant, alarm):
    proposal = plant.alarms.close(alarm.id, proved=True, label="outer_race", note="Spalled", by="Ana")
    assert [one.taken_at for one in proposal.recordings] == [on(5), on(6)]
    assert not plant.alarms.open() and not any(row["label"] for row in exported(plant, "recordings"))
    assert plant.alarms.confirm_labels(alarm.id, [proposal.recordings[1].id], by="Ana") == 1
    assert [row["label"] for row in exported(plant, "recordings")][-2:] == ["", "outer_race"]
    assert plant.alarms.track_record() == TrackRecord(1, 0, 0)
    assert plant.alarms.close(alarm.id, proved=False).label == "healthy"
    assert plant.alarms.track_record().share_true == 0
    with pytest.raises(BadSetting):
        plant.alarms.close(alarm.id, proved=False, label="rub")
    assert plant.alarms.reopen(alarm.id).is_open and plant.alarms.track_record() == TrackRecord(0, 0, 0)


def test_a_problem_that_goes_on_after_closing_alarms_again(plant, alarm):
    plant.alarms.close(alarm.id, proved=None)
    route(plant, [7], 7, taken_at=datetime.now() + timedelta(hours=1))
    assert [one.state for one in plant.alarms.all()] == ["new", "closed"]


def test_a_closing_does_not_cover_a_newer_reading_that_arrives_after_it(plant, alarm):
    plant.alarms.close(alarm.id, proved=False)
    closed = plant.alarms.get(alarm.id)
    assert abs(closed.closed_at - closed.finding.noted_at) < timedelta(hours=1)
    plant.imports.uploads([reading(3.5, 4.5)])
    assert not plant.alarms.open()
    route(plant, [7], 7)
    new, old = plant.alarms.all()
    assert (new.state, new.level, old.id, old.closed_at) == ("new", "danger", alarm.id, closed.closed_at)
    for zone in ("America/Chicago", "Asia/Tokyo"):
        plant.settings.update(time_zone=zone)
        assert [(one.id, one.state) for one in plant.alarms.all()] == [(new.id, "new"), (old.id, "closed")]
    plant.repairs.log(alarm.machine_id, on(8))
    assert [one.state for one in plant.alarms.all()] == ["repaired", "closed"]


@pytest.mark.parametrize(("level", "status"), [(STOPPED, "stopped"), (GARBLED, "alert")])
@pytest.mark.parametrize("trouble", [[3.5, 3.5], [SPALLED]], ids=["alarm", "one alert"])
def test_a_reading_that_cannot_tell_hides_nothing(plant, trouble, level, status):
    route(plant, [1, 1, 1, 1, *trouble, level])
    route(plant, [1, 1, 1, 1, 2.5, 2.5], machine="a lesser one", criticality="high")
    row = plant.overview().machines[0]
    assert (row.machine.name, row.status, row.urgency, len(row.alarms)) == ("pump", status, "alert", len(trouble) - 1)
    plant.repairs.log(row.machine.id)
    row = plant.health(row.machine.id)
    assert (row.status, row.urgency, row.summary) == ("unknown", "unknown", "Repaired since the last reading.")


def test_a_machine_is_stopped_by_its_last_round_and_no_longer_once_it_runs(plant):
    for point in "ab":
        route(plant, [1] * 3, point=point)
    plant.imports.uploads([reading(3, STOPPED, point="a"), reading(3.01, STOPPED, point="b")])
    assert plant.overview().machines[0].status == "stopped"
    route(plant, [1], 4, point="a")
    assert plant.overview().machines[0].status == "unknown"


def test_criticality_ranks_within_a_status(plant):
    for name, criticality in (("a", "low"), ("b", None), ("c", "Critical")):
        route(plant, [SPALLED], machine=name, criticality=criticality, area=f"Hall {name}")
    route(plant, [1], machine="d", criticality="high")
    overview = plant.overview()
    assert [row.machine.name for row in overview.machines] == ["c", "b", "a", "d"]
    assert overview.areas == ["Hall a", "Hall b", "Hall c"]
    assert "not a criticality" in route(plant, [1], machine="e", criticality="1")[0].reason


def test_an_overdue_ok_is_not_known_but_is_stored_as_it_was(plant):
    plant.settings.update(interval_days=45)
    machine = route(plant, [1], taken_at=datetime.now() - timedelta(days=50))[0].machine
    overview = plant.overview()
    assert (overview.counts["unknown"], overview.counts["ok"]) == (1, 0)
    assert overview.overdue[0][1].overdue_days == pytest.approx(5, abs=0.1)
    assert exported(plant, "verdicts")[0]["status"] == "ok"
    plant.machines.update(machine.id, interval_days=60)
    assert plant.overview().machines[0].status == "ok"


def test_changes_since_a_visit(plant, alarm):
    route(plant, [SPALLED], machine="mended")
    assert plant.changes.visit("Ana") is None and plant.changes.last_visit("Bo") is None
    since = plant.changes.last_visit("Ana")
    assert not plant.changes.since(since)
    route(plant, [9], 7)
    route(plant, [1, 1, 1], 1, machine="mended")
    route(plant, [SPALLED], machine="fresh")
    news = plant.changes.since(since)
    lists = (news.new_alarms, news.escalated_alarms, news.closed_alarms)
    assert [[one.machine for one in alarms] for alarms in lists] == [["fresh"], ["pump"], ["mended"]]
    assert sorted(news.readings.values()) == [1, 1, 3]
    assert [(one.before, one.after) for one in news.statuses] == [("alert", "danger"), ("alert", "ok")]
