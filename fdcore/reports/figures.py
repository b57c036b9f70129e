"""Which of the dashboard's figures a machine's report shows."""

from dataclasses import dataclass, replace

from markupsafe import Markup

from fdcore.charts.spectrum import families_to_show, spectrum_figure
from fdcore.charts.style import LOOKS
from fdcore.charts.trend import MEASURES, trend_figure
from fdcore.diagnosis.evidence import Evidence
from fdcore.diagnosis.verdict import BEARING_FAULTS, Fault, Status
from fdcore.health.baselines import LINES
from fdcore.plant import Plant, PlantSettings, PointHealth, Reading, Trend, Units
from fdcore.plant.units import conversion
from fdcore.reports.svg import to_svg
from fdcore.reports.words import forecast_range, joined

_PAGE_WIDTH = 680  # the text's width on A4, in CSS pixels


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    svg: Markup


def trend_charts(plant: Plant, health: PointHealth, reading: Reading, settings: PlantSettings) -> list[Chart]:
    """Velocity and the envelope level, and whatever else is alarming or heading for a limit."""
    history = plant.recordings.history(health.point.id)
    if len(history) < 2:
        return []
    trends = plant.trends.all(health.point.id)
    measured = [name for name in trends if history[name].notna().any()]
    faults = {health.fault, *(alarm.fault for alarm in health.alarms)}
    shown = [name for name in measured if LINES.get(name) in faults]
    for choices in (("velocity_mm_s", "band_velocity"), ("envelope_rms", "band_accel_rms")):
        shown += [name for name in choices if name in measured][:1]
    shown += [name for name in measured if trends[name].forecast and name not in shown]
    if health.alarms or len(shown) % 2:
        shown += [name for name in ("band_accel_rms",) if name in measured and name not in shown]
    shown += ["health"] * (len(shown) % 2)  # they stand in pairs
    repairs = [(settings.local(one.done_at), one.note) for one in trends["velocity_mm_s"].repairs]
    charts = []
    for name in shown:
        title, trend = joined(MEASURES[name].title, health.point.name), trends.get(name)
        figure = trend_figure(
            history,
            name,
            limits=reading.velocity_limits,
            trend=trend,
            repairs=repairs,
            units=settings.units,
            max_points=200,
        )
        svg = to_svg(figure, alt=f"{title} over time", width=_PAGE_WIDTH // 2, height=150)
        charts.append(Chart(title, _forecast_words(trend, settings), svg))
    return charts


def _forecast_words(trend: Trend | None, settings: PlantSettings) -> str:
    if not (trend and trend.forecast):
        return ""
    earliest, latest = forecast_range(trend.forecast, settings)
    return f"At this rate it reaches its {LOOKS[trend.forecast.status].word} limit between {earliest} and {latest}."


def spectrum_charts(evidence: Evidence, reading: Reading, units: Units) -> list[Chart]:
    """The one that shows the fault best comes first."""
    verdict, band = reading.verdict, evidence.envelope_band_hz
    faults = {verdict.fault} | {one.fault for one in verdict.findings if one.status.rank >= Status.WATCH.rank}
    spectra = [
        ("Velocity spectrum", "", evidence.velocity),
        (
            "Envelope spectrum",
            f"Impacts between {band[0]:,.0f} and {band[1]:,.0f} Hz" if band else "",
            evidence.envelope,
        ),
    ]
    if faults & {*BEARING_FAULTS, Fault.GEAR}:
        spectra.reverse()
    if Fault.GEAR in faults or verdict.fault is Fault.UNKNOWN:
        spectra.append(("Acceleration spectrum", "", evidence.acceleration))
    charts = []
    for title, note, spectrum in spectra:
        if spectrum is not None and spectrum.freq_hz.size > 1:
            factor, unit = conversion(spectrum.unit, units)
            shown = replace(spectrum, amplitude=spectrum.amplitude * factor, unit=unit)
            # The shaft's orders are what a velocity spectrum is read by, and where a damaged tooth beats.
            by_shaft = spectrum is evidence.velocity or (spectrum is evidence.envelope and Fault.GEAR in faults)
            figure = spectrum_figure(
                shown, families=families_to_show(spectrum.markers, () if by_shaft else faults), max_points=1200
            )
            charts.append(Chart(title, note, to_svg(figure, alt=title, width=_PAGE_WIDTH, height=155)))
    return charts
