"""A small labelled plant, and models of it."""

from datetime import datetime, timedelta

import numpy as np

from fdcore.learning import model_file
from fdcore.learning.progress import SILENT
from fdcore.plant import TrainRequest
from tests.plant.factories import samples, upload

# The rules cannot tell this from a healthy machine, so whatever raises its status is the model.
HISS = "hiss"


def hissing(seed):
    """A healthy machine with steady noise above 4 kHz."""
    values = samples(seed)
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(values.size))
    spectrum[: spectrum.size * 2 // 3] = 0
    return values + 0.1 * np.fft.irfft(spectrum, values.size)


def recording(label, number, *, point="drive end", **settings):
    """Each number is another day and other samples."""
    seed = number + 100 * len(point) + 1000 * (label == HISS)
    values = hissing(seed) if label == HISS else samples(seed, **({} if label == "healthy" else {label: 0.8}))
    usual = {"machine": f"pump {number % 3}", "machine_type": "pump", "condition": "full", "label": label}
    usual |= {"bearing": "6205"}
    taken_at = datetime(2020, 1, 1) + timedelta(days=number, hours=4 * len(label))
    return upload(values, point=point, taken_at=taken_at, **usual | settings)


def fill(plant, labels=("healthy", HISS), *, days=9, points=("drive end",), **settings):
    uploads = [recording(label, day, point=at, **settings) for label in labels for day in range(days) for at in points]
    return plant.imports.uploads(uploads)


def trained(plant, **request):
    """The contents of a model file. Trains in this process, which is quicker than a job."""
    return model_file.to_bytes(plant.training.run(TrainRequest("any", **request), SILENT))
