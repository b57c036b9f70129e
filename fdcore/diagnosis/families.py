"""Harmonic families in the envelope, and the harmless sources that could make them."""

from collections.abc import Iterable

import numpy as np

from fdcore.diagnosis.analysis import Analysis
from fdcore.diagnosis.speed import Speed
from fdcore.signals.lines import Family, Lines

HARMONICS = 4
_MAINS_HZ = (50.0, 60.0)
_SEEDS = 6
_MOTOR_SLIP = 0.06
_INVERTER_BINS = 24  # about eight tones


def families_between(beats: Lines, low_hz: float, high_hz: float) -> list[Family]:
    """Families whose fundamental is in a range, strongest first, each grown from one of its first two harmonics."""
    seeds = [(line, number) for number in (1, 2) for line in beats.between(number * low_hz, number * high_hz)]
    seeds = sorted(seeds, key=lambda seed: seed[0].power / seed[1] ** 2, reverse=True)[:_SEEDS]
    families = [beats.harmonics(line.freq_hz / number, HARMONICS) for line, number in seeds]
    return sorted(families, key=lambda family: family.amplitude, reverse=True)


def is_multiple(family: Family, base_hz: float, error_hz: float) -> bool:
    """Whether the family's fundamental cannot be told from a whole multiple of `base_hz`."""
    number = max(1, round(family.freq_hz / base_hz))
    return abs(family.freq_hz - number * base_hz) <= 2 * (family.error_hz + number * error_hz) + 0.001 * family.freq_hz


def is_synchronous(family: Family, speed: Speed) -> bool:
    return speed.confirmed and is_multiple(family, speed.shaft_hz, speed.error_hz)


def harmless_source(family: Family, analysis: Analysis, speed: Speed) -> str | None:
    """What else in the machine repeats at this rate, in words."""
    setup = analysis.setup
    order = family.freq_hz / speed.shaft_hz
    if setup.vanes and abs(order / setup.vanes - 1) <= speed.doubt + 0.002:
        return "the passing of the vanes"
    # A smooth swell near a whole order is ordinary, so it gets the benefit of any doubt about the speed.
    if is_synchronous(family, speed) or (len(family.lines) < 3 and abs(order - round(order)) <= speed.doubt * order):
        return f"something that happens {round(order)} times in each turn of the shaft"
    for mesh in setup.meshes:
        if abs(order / mesh.order - 1) <= speed.doubt + 0.002:
            return "the meshing of the gears"
    if is_mains(family, setup.mains_hz):
        return "the motor's hum, at twice the mains frequency"
    return "the whine of an inverter drive" if _is_inverter(family, order, analysis, speed) else None


def _is_inverter(family: Family, order: float, analysis: Analysis, speed: Speed) -> bool:
    """An inverter makes a few pure tones, spaced by the motor's pole count times a little over shaft speed."""
    poles = 2 * round(order / 2)
    if analysis.envelopes is None or not 2 <= poles <= 12:
        return False
    if not 1 - speed.doubt <= order / poles <= 1 + _MOTOR_SLIP + speed.doubt:
        return False
    low, high = (round(hz / analysis.spectrum.step_hz) for hz in analysis.envelopes.bands_hz[family.tallest.row])
    power = analysis.spectrum.power(analysis.unit.quantity)[low:high]
    return bool(np.partition(power, -_INVERTER_BINS)[-_INVERTER_BINS:].sum() > 0.8 * power.sum())


def is_mains(family: Family, mains_hz: float | None) -> bool:
    """Magnetic force peaks twice in each cycle of the supply. Both public frequencies count when none is given."""
    candidates = (mains_hz,) if mains_hz else _MAINS_HZ
    return any(family.freq_hz < 7 * hz and is_multiple(family, 2 * hz, 0.001 * hz) for hz in candidates)


def is_part_of_denser_family(family: Family, beats: Lines) -> bool:
    """Whether lines as strong fill the gaps between its harmonics, as those of a belt or a slower shaft would."""
    typical = family.amplitude / HARMONICS
    for parts in (2, 3, 5, 7):
        between = [number * family.freq_hz / parts for number in range(1, 3 * parts) if number % parts]
        if _depth_at(beats, between) > 0.5 * typical * len(between):
            return True
    return False


def sideband_depth(family: Family, beats: Lines, spacing_hz: float) -> float:
    """The summed depth of the first sidebands on each side of the family's first two harmonics."""
    return _depth_at(beats, (n * family.freq_hz + side * spacing_hz for n in (1, 2) for side in (-1, 1)))


def _depth_at(beats: Lines, freq_hz: Iterable[float]) -> float:
    return sum(line.amplitude for line in map(beats.at, freq_hz) if line)


def describe(family: Family) -> str:
    """As in "107.4 Hz and 2 harmonics, 41% modulation"."""
    harmonics = len(family.lines.keys() - {1})
    count = f" and {harmonics} harmonic{'s' * (harmonics > 1)}" if harmonics else ""
    return f"{family.freq_hz:.1f} Hz{count}, {family.tallest.amplitude:.0%} modulation"


def knocking(beats: Lines, rate_hz: float, *, doubt: float) -> Family | None:
    """Sharp impacts at a slow rate. They fill little of the time, so each line is shallow, but there are many."""
    reach_hz = doubt * rate_hz + 0.3 * beats.step_hz
    families = [beats.harmonics(line.freq_hz, 12) for line in beats.between(rate_hz - reach_hz, rate_hz + reach_hz)]
    families.append(beats.harmonics(rate_hz, 12))
    best = max(families, key=lambda family: family.amplitude)
    return best if len(best.lines) >= 9 else None
