"""The report on one machine."""

from collections import defaultdict
from dataclasses import dataclass, field

from fdcore.diagnosis.iso import Limits
from fdcore.errors import StoreError
from fdcore.plant import MachineHealth, Plant, PlantSettings, PointHealth, Reading, Units, answer_words
from fdcore.plant.units import conversion, restated
from fdcore.reports.document import Document, file_name
from fdcore.reports.figures import Chart, spectrum_charts, trend_charts
from fdcore.reports.rendering import RECENT_ALARMS, render
from fdcore.reports.tasks import tasks_of
from fdcore.reports.words import figure, joined


@dataclass(frozen=True)
class _Point:
    """`reading` is the one that the point's status rests on. `source` is the point whose fault it only hears."""

    health: PointHealth
    reading: Reading | None = None
    velocity: str = "–"
    model: str = ""
    source: str | None = None
    trends: list[Chart] = field(default_factory=list)


def machine_report(plant: Plant, machine_id: int) -> Document:
    health, settings = plant.health(machine_id), plant.settings.get()
    ids = [one.recording_id for one in health.points if one.recording_id]
    readings: dict[int | None, Reading] = {one.recording.id: one for one in plant.recordings.many(ids)}
    worst = readings.get(health.recording_id)
    spectra, no_spectra = [], "This recording gives no spectrum."
    try:
        spectra = spectrum_charts(plant.recordings.evidence(worst), worst, settings.units) if worst else []
    except StoreError as error:  # the verdicts and trends still stand without the waveform
        no_spectra = str(error)
    graded = defaultdict(list)
    for reading in readings.values():
        if limits := reading.velocity_limits:
            graded[limits].append(reading.point.name)
    data = render(
        "machine.html",
        settings,
        health=health,
        machine=health.machine,
        points=[_point(plant, health, one, readings.get(one.recording_id), settings) for one in health.points],
        all_points=plant.points.of(machine_id, include_retired=True),
        tasks=tasks_of(plant, [health], settings),
        past=plant.alarms.past(machine_id, limit=RECENT_ALARMS),
        record=plant.alarms.track_record(machine_id),
        repairs=plant.repairs.of(machine_id),
        worst=worst,
        spectra=spectra,
        no_spectra=no_spectra,
        zones=[
            _zones(limits, names if len(names) < len(readings) else [], settings.units)
            for limits, names in graded.items()
        ],
    )
    return Document(file_name("machine", health.machine.name, "html", settings), data)


def _point(
    plant: Plant, row: MachineHealth, health: PointHealth, reading: Reading | None, settings: PlantSettings
) -> _Point:
    if reading is None:
        return _Point(health)
    velocity = "–"
    if health.state and (velocity_mm_s := health.state.velocity_mm_s) is not None:
        factor, unit = conversion("mm/s", settings.units)
        limits = reading.velocity_limits if health.state.iso_zone else None
        velocity = joined(f"{figure(velocity_mm_s * factor)} {unit}", limits and f"zone {limits.zone(velocity_mm_s)}")
    model = answer_words(reading.answer) if reading.answer else ""
    heard = [alarm for alarm in row.alarms if health.point.id in alarm.heard and alarm.fault is health.fault]
    source = heard[0].point if heard and not health.alarms else None
    return _Point(health, reading, velocity, model, source, trend_charts(plant, health, reading, settings))


def _zones(limits: Limits, point_names: list[str], units: Units) -> list[str]:
    factor, unit = conversion("mm/s", units)
    ab, bc, cd = (f"{edge * factor:.3g} {unit}" for edge in (limits.ab_mm_s, limits.bc_mm_s, limits.cd_mm_s))
    title = joined(restated(limits.title, units), ", ".join(sorted(point_names)))
    return [title, f"to {ab}", f"to {bc}", f"to {cd}", f"over {cd}"]
