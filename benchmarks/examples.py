"""The public recordings as examples for training."""

from dataclasses import replace
from functools import cache

from benchmarks.common import manifest
from fdcore.diagnosis.assess import diagnose
from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.setup import Setup
from fdcore.learning.examples import Example, Label, Source
from fdcore.readers import read, read_manifest, resolve, select_channels


@cache
def examples(name: str, *, with_severity: bool = False) -> list[Example]:
    """One example for each row of the set's manifest, with its samples in memory."""
    found, read_once = [], cache(read)
    for row in read_manifest(manifest(name)):
        settings = row.settings
        (channel,) = select_channels(read_once(row.path), settings.channel)
        signal = resolve(channel, settings)
        setup = Setup(rpm=settings.rpm, bearing=settings.orders and Bearing(*settings.orders))
        label = settings.label and Label(settings.label, settings.severity if with_severity else None)
        sources, fault = (Source.of(signal, setup, settings.point),), diagnose(signal, setup).fault
        found.append(Example(row.line, sources, settings.machine, settings.condition, settings.taken_at, label, fault))
    return found


def seconds(example: Example, start_s: float, stop_s: float) -> Example:
    return example.part(start_s / example.duration_s, min(1, stop_s / example.duration_s))


def unlabelled(example: Example) -> Example:
    return replace(example, label=None)
