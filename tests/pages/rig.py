"""A simulated rig of three machines, one in each state, that runs at two loads."""

from datetime import datetime, timedelta

from fdcore.plant import JobState, Settings, Upload
from fdcore.readers import Channel
from tests.learning.plant import FAULTS, SPEEDS, example

RIG = "rig"


def recording(fault, condition, day=0):
    """The faults ring different resonances, as separate specimens do."""
    return example(fault, condition=condition, day=day, resonance_hz=2000 + 1000 * FAULTS.index(fault)).signals()[0]


def store_load(plant, condition, *, days=(0, 1), labelled=True):
    """Returns the last outcome of each fault."""
    uploads = []
    for day in days:
        for fault in FAULTS:
            signal = recording(fault, condition, day)
            texts = {"machine": f"{fault} machine", "machine_type": RIG, "condition": condition}
            texts |= {"label": fault} if labelled else {}
            taken_at = datetime(2026, 1, 1) + timedelta(days=day + 10 * (condition == "high"))
            channel = Channel("a", signal.values, signal.rate_hz, signal.unit, taken_at)
            uploads.append(Upload(f"{fault}.csv", [channel], Settings(point="DE", rpm=SPEEDS[condition], **texts)))
    return dict(zip(FAULTS, plant.imports.uploads(uploads)[-len(FAULTS) :], strict=True))


def finish(plant):
    """Wait for the newest job, which must succeed."""
    job = plant.jobs.wait(plant.jobs.recent()[0].id)
    assert job.state is JobState.DONE, job.error
    return job
