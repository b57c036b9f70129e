"""The true shaft speed, found near the stated one."""

import math
from dataclasses import dataclass

from fdcore.signals.lines import Family, Lines

SEARCH = 0.035  # a nameplate speed may be 3% off
_HARMONICS = 8
_CONVINCING = 3.0  # one line 80 times the floor, or several weaker ones


@dataclass(frozen=True)
class Speed:
    """`confirmed` is False when the signal does not show the speed, and `shaft_hz` is then the stated one."""

    shaft_hz: float
    error_hz: float
    confirmed: bool

    @property
    def doubt(self) -> float:
        """The fraction by which the true speed may differ."""
        return min(SEARCH, 2 * self.error_hz / self.shaft_hz) if self.confirmed else SEARCH


def refine_speed(stated_hz: float, spectra: list[Lines]) -> Speed:
    """The speed whose harmonics best explain the lines of the spectra.

    The first or second harmonic must be there, and low ones count most: a defect at 3.05 orders would otherwise pass
    for the third harmonic of a slightly faster shaft.
    """
    reach_hz = SEARCH * stated_hz + 0.1 * spectra[0].step_hz
    seeds_hz = [
        line.freq_hz / number
        for lines in spectra
        for number in (1, 2)
        for line in lines.between(number * (stated_hz - reach_hz), number * (stated_hz + reach_hz))
    ]
    candidates = [[lines.harmonics(seed_hz, _HARMONICS) for lines in spectra] for seed_hz in seeds_hz]
    best = max(candidates, key=_support, default=[])
    if _support(best) < _CONVINCING:
        return Speed(stated_hz, SEARCH * stated_hz / 2, confirmed=False)
    sharpest = min((family for family in best if family.lines.keys() & {1, 2}), key=lambda family: family.error_hz)
    return Speed(sharpest.freq_hz, sharpest.error_hz, confirmed=True)


def _support(families: list[Family]) -> float:
    return sum(math.log1p(line.snr / 4) / number for family in families for number, line in family.lines.items())
