"""Overall velocity and its ISO zone."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fdcore.diagnosis.analysis import ISO_TOP_HZ, Analysis
from fdcore.diagnosis.iso import MOST_LENIENT, STRICTEST, Limits
from fdcore.diagnosis.setup import Sensor
from fdcore.diagnosis.verdict import Check, Finding, Status, health_score
from fdcore.signals.lines import Line

_LEAST_CYCLES = 3.8  # of the band's lowest frequency; admits the 0.4 s of a 400-line spectrum
_SLOW_RPM, _SLOWEST_RPM = 600, 120
_ZONES = {
    "A": (Status.OK, "as good as new", ""),
    "B": (Status.OK, "fit for long-term running", ""),
    "C": (Status.ALERT, "too high for long-term running", "Find the cause and plan a repair at the next opportunity."),
    "D": (Status.DANGER, "high enough to damage the machine", "Inspect the machine now, and stop it if you can."),
}


@dataclass(frozen=True)
class Level:
    """`status` is what the level alone supports; `unknown` means that it may be too high but cannot be graded.

    `band_power` is the mean square velocity, in (m/s)² or arbitrary units, that patterns are measured against.
    """

    band_power: float
    velocity_mm_s: float | None = None
    zone: str | None = None
    status: Status | None = None
    findings: tuple[Finding, ...] = ()


def velocity_power(tone: Line) -> float:
    """The mean square velocity of a line in the acceleration spectrum."""
    return tone.power / (2 * math.pi * tone.freq_hz) ** 2


def judge_level(analysis: Analysis, *, clipped: bool) -> Level:
    setup, step_hz = analysis.setup, analysis.spectrum.step_hz
    low_hz = 2.0 if setup.rpm is not None and setup.rpm < _SLOW_RPM else 10.0
    first = math.ceil(low_hz / step_hz - 1e-6)
    if analysis.speed and analysis.speed.shaft_hz > 0.96 * low_hz:
        # The shaft's own line counts in full, even when it straddles the edge of the band.
        first = min(first, round(analysis.speed.shaft_hz / step_hz) - 1)
    bins = np.arange(max(2, first), min(analysis.accel_power.size, int(ISO_TOP_HZ / step_hz + 1e-6) + 1))
    density = analysis.accel_power[bins] / np.square(2 * np.pi * step_hz * bins)
    power = float(density.sum())

    if not analysis.unit.calibrated:
        text = "The signal is uncalibrated, so its level is not graded."
        return _ungraded(power, None, None, text, "Give the sensor's unit and scale to get an ISO zone.")
    if analysis.duration_s * low_hz < _LEAST_CYCLES:
        text = f"{analysis.duration_s:.2g} s is too short to measure velocity down to {low_hz:g} Hz."
        return _ungraded(power, None, Status.UNKNOWN, text, f"Record at least {4 / low_hz:g} s.", Check.QUALITY)

    velocity_mm_s = 1e3 * math.sqrt(power)
    if why := _why_limits_do_not_apply(analysis):
        return _ungraded(power, velocity_mm_s, None, f"Velocity is {velocity_mm_s:.3g} mm/s RMS. {why[0]}", why[1])
    if analysis.spectrum.nyquist_hz < ISO_TOP_HZ:
        text = f"A rate of {analysis.spectrum.rate_hz:g} Hz does not cover the ISO band, which reaches 1,000 Hz."
        return _at_least(power, analysis, text, "Record at 2,560 Hz or more.")
    if clipped:
        return _at_least(power, analysis, "Clipping hides the true velocity.", "Record again with a wider range.")
    level = _graded(power, analysis.setup.limits, f"Velocity is {velocity_mm_s:.3g} mm/s RMS")
    sound = _power_clear_of_ski_slope(analysis, density, bins)
    if sound is None:
        return level
    text = "The velocity spectrum climbs towards 0 Hz (a ski slope), which comes from the sensor."
    remedy = "Let the sensor settle, check its cable and mounting, and record again."
    if level.status is Status.OK:  # the slope can only have added to the level
        return replace(level, findings=(*level.findings, Finding(Check.QUALITY, Status.UNKNOWN, text, remedy)))
    return _at_least(sound, analysis, text, remedy)


def _why_limits_do_not_apply(analysis: Analysis) -> tuple[str, str] | None:
    setup = analysis.setup
    if setup.sensor is Sensor.SHAFT:
        return "The ISO limits are for the casing, not for a probe on the shaft.", "Compare with the maker's limits."
    if analysis.on_shaft:
        return (
            "Displacement usually comes from a probe on the shaft, where the ISO limits do not apply.",
            "If it was measured on the casing, set the point's sensor to casing.",
        )
    if setup.rpm is not None and setup.rpm < _SLOWEST_RPM:
        return f"The ISO limits do not apply below {_SLOWEST_RPM} rpm.", "Follow the trend instead."
    return None


def _power_clear_of_ski_slope(analysis: Analysis, density: np.ndarray, bins: np.ndarray) -> float | None:
    """The mean square velocity of the machine's own tones if a ski slope makes most of the level, else None.

    A ski slope is acceleration noise that rises towards 0 Hz. A structure does the opposite: below its first
    resonance, acceleration falls away.
    """
    first, step_hz, total = bins[0], analysis.spectrum.step_hz, density.sum()
    if density[bins < 2.5 * first].sum() < 0.4 * total:
        return None
    below, at, above = (
        analysis.accel_power[max(1, int(low * first)) : int(high * first) + 1]
        for low, high in ((0.1, 0.6), (1, 2.5), (4, 10))
    )
    if not above.size or below.mean() < max(np.median(at), 6 * np.median(above)):
        return None
    tones = analysis.tones.between(first * step_hz, ISO_TOP_HZ)
    clear = [tone for tone in tones if tone.freq_hz > 4 * first * step_hz or tone.power > 10 * below.mean()]
    sound = sum(map(velocity_power, clear))
    return sound if sound < 0.5 * total else None


def _ungraded(
    power: float, velocity_mm_s: float | None, status: Status | None, text: str, remedy: str, check: Check = Check.LEVEL
) -> Level:
    return Level(power, velocity_mm_s, None, status, (Finding(check, Status.UNKNOWN, text, remedy),))


def _at_least(power: float, analysis: Analysis, text: str, remedy: str) -> Level:
    """Only part of the velocity could be measured. That part can prove a machine bad, but never good."""
    doubt = Finding(Check.QUALITY, Status.UNKNOWN, text, remedy)
    part = _graded(power, analysis.setup.limits, f"Velocity is at least {1e3 * math.sqrt(power):.3g} mm/s RMS")
    if part.status in (Status.ALERT, Status.DANGER):
        return Level(power, None, part.zone, part.status, (*part.findings, doubt))
    return Level(power, None, None, Status.UNKNOWN, (doubt,))


def _graded(power: float, limits: Limits | None, reading: str) -> Level:
    velocity_mm_s = 1e3 * math.sqrt(power)
    if limits:
        zone = limits.zone(velocity_mm_s)
        status, meaning, action = _ZONES[zone]
        text = f"{reading}: zone {zone}, {meaning} ({limits.title})."
    else:
        # Without a class, only what holds in every class can be said.
        zone, action = None, "Set the machine's ISO class to get a zone."
        if velocity_mm_s <= STRICTEST.bc_mm_s:
            limits, status, text = STRICTEST, Status.OK, f"{reading}, which is acceptable in every ISO class."
        elif velocity_mm_s > MOST_LENIENT.bc_mm_s:
            limits = MOST_LENIENT
            status, _, action = _ZONES[limits.zone(velocity_mm_s)]
            text = f"{reading}, which is too high in every ISO class."
        else:
            text = f"{reading}, which is acceptable in some ISO classes and too high in others."
            return _ungraded(power, velocity_mm_s, Status.UNKNOWN, text, action)
    span = {
        Status.OK: (0, limits.bc_mm_s),
        Status.ALERT: (limits.bc_mm_s, limits.cd_mm_s),
        Status.DANGER: (limits.cd_mm_s, 2 * limits.cd_mm_s),
    }[status]
    finding = Finding(Check.LEVEL, status, text, action, health=health_score(status, velocity_mm_s, *span))
    return Level(power, velocity_mm_s, zone, status, (finding,))
