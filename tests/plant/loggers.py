"""Text files as a logger writes them."""

import io
import zipfile

import numpy as np

from fdcore.plant import Pattern, Settings
from fdcore.signals.units import UNITS

LOGGER = Settings(rate_hz=8192, unit=UNITS["g"], rpm=1480)
NAMES = Pattern("{machine}/{point}_{time}")


def text(seed, rows=4096):
    return "".join(f"{value:.4f}\n" for value in np.random.default_rng(seed).normal(0, 0.1, 4096)[:rows]).encode()


def route(days, machine="pump"):
    return {f"{machine}/DE_202603{day:02}_0800.txt": text(day) for day in days}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def stored(plant):
    """Every recording, by machine, point and time."""
    points = [point for machine in plant.machines.all() for point in plant.points.of(machine.id)]
    ids = [one for point in points for one in plant.recordings.history(point.id)["recording_id"]]
    return [plant.recordings.get(one).recording for one in ids]
