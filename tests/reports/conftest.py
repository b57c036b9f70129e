from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from fdcore.plant import Plant
from fdcore.signals.signal import Signal
from tests.pages.helpers import signal
from tests.reports.helpers import COMMENT, FAULTY, LINK, POINT, WHO, measure


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """One machine of each kind that a report tells apart. Tests leave it as it is."""
    plant = Plant(tmp_path_factory.mktemp("reports"))
    plant.settings.update(time_zone="Asia/Tokyo")
    sound = [signal(seed) for seed in range(4)]
    worn = [signal(seed, outer_race=0.6) for seed in (4, 5)]
    measure(plant, FAULTY, [signal(6)], point=POINT, condition="</svg><script>", last_days_ago=50)
    faulty = measure(plant, FAULTY, sound + worn, point=POINT, condition="<b>full</b>")
    plant.machines.update(faulty.id, area="../a", criticality="high", machine_type='"><img src=x>')
    plant.repairs.log(faulty.id, datetime.now(UTC) - timedelta(days=40), note="<i>new belt</i>", by=WHO)
    (alarm,) = plant.alarms.open(faulty.id)
    plant.alarms.assign(alarm.id, LINK, by=WHO)
    plant.alarms.comment(alarm.id, COMMENT, by=WHO)

    mended = measure(plant, "Mended", worn[:1], last_days_ago=20)
    plant.alarms.close(plant.alarms.open(mended.id)[0].id, proved=True, label="outer_race", note="Spalled", by="Ana")
    plant.repairs.log(mended.id)
    measure(plant, "Undated", worn[:1], last_days_ago=None)
    measure(plant, "<r>Late</r>", sound[:1], last_days_ago=100)
    measure(plant, "Dead sensor", sound[:1])
    measure(plant, "Dead sensor", [Signal(np.zeros(18_000), sound[0].rate_hz, sound[0].unit)], point="Fan end")
    measure(plant, "Idle", [*sound, Signal(np.random.default_rng(0).normal(0, 1e-4, 18_000), 12e3, sound[0].unit)])
    measure(plant, "Sound", sound[:1])
    plant.machines.add("Never measured")
    return plant


@pytest.fixture
def imperial(plant):
    plant.settings.update(units="imperial")
    yield
    plant.settings.update(units="metric")
