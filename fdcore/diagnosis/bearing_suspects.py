"""Evidence of bearing defects, from the rate at which impacts repeat in the envelope.

Healthy bearings show their defect frequencies too, so a family must be deep as well as significant. A family's
strength is the sum of the modulation depths of its first four harmonics.
"""

import math
from dataclasses import dataclass
from statistics import median

import numpy as np

from fdcore.diagnosis import families
from fdcore.diagnosis.analysis import Analysis
from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.speed import Speed
from fdcore.diagnosis.verdict import Fault
from fdcore.signals.lines import Family
from fdcore.signals.units import Quantity

SLIP = 0.015
SUSPECT, DEFECT, SEVERE = 0.28, 0.4, 5.0
# With no defect order to predict it, a family could come from anything nearby and must be much stronger.
UNPREDICTED_SUSPECT, UNPREDICTED_DEFECT = 0.65, 0.8
_UNPREDICTED_ORDERS = (2.2, 20.0)
_CAGE_SUSPECT, _CAGE_DEFECT = 1.5, 2.0  # over twelve harmonics
_SMEARED_DEFECT = 0.12
_SMEARED_TURNS = 100  # fewer hold too few bursts to tell a hump from chance
_BURSTY_KURTOSIS = 5.0

_NAMES = {Fault.OUTER_RACE: "Outer-race", Fault.INNER_RACE: "Inner-race", Fault.ROLLING_ELEMENT: "Rolling-element"}


@dataclass(frozen=True)
class Suspect:
    """`strength` is scaled so that SUSPECT and DEFECT apply to every kind of evidence."""

    fault: Fault
    freq_hz: float
    strength: float
    row: int
    text: str
    rival: str | None = None


def defect_orders(bearing: Bearing) -> dict[Fault, float]:
    """Impacts per turn of the shaft. A damaged ball strikes both races in each spin."""
    return {
        Fault.OUTER_RACE: bearing.bpfo,
        Fault.INNER_RACE: bearing.bpfi,
        Fault.ROLLING_ELEMENT: 2 * bearing.bsf,
        Fault.CAGE: bearing.ftf,
    }


def predicted(analysis: Analysis, bearing: Bearing, speed: Speed) -> list[Suspect]:
    """The best evidence at each of the bearing's own defect orders."""
    orders = defect_orders(bearing)
    reach = SLIP + speed.doubt
    knocks = [families.knocking(analysis.beats, order * speed.shaft_hz, doubt=reach) for order in (1, bearing.ftf)]
    # A knock in each turn of the shaft or cage puts lines everywhere, on the defect orders too.
    comb = max((median(line.amplitude for line in knock.lines.values()) for knock in knocks if knock), default=0)
    suspects = []
    for fault in _NAMES:
        due_hz = orders[fault] * speed.shaft_hz
        slack_hz = reach * due_hz + 0.3 * analysis.beats.step_hz
        found = families.families_between(analysis.beats, due_hz - slack_hz, due_hz + slack_hz)
        clear = [family for family in found[:3] if family.tallest.amplitude > 1.5 * comb]
        candidates = filter(None, (_suspect(fault, family, analysis, bearing, speed) for family in clear))
        if best := max(candidates, key=lambda one: one.strength / (2 if one.rival else 1), default=None):
            suspects.append(best)
    suspects = [suspect for suspect in suspects if _is_best_reading(suspect, suspects, analysis, bearing, speed)]
    if all(suspect.strength < DEFECT for suspect in suspects):
        suspects += filter(None, (_smeared_element(analysis, bearing, speed), knocks[1] and _cage(knocks[1])))
    return list({suspect.fault: suspect for suspect in sorted(suspects, key=lambda one: one.strength)}.values())


def _suspect(fault: Fault, family: Family, analysis: Analysis, bearing: Bearing, speed: Speed) -> Suspect | None:
    if not family.lines.keys() & {1, 3}:
        return None  # only even harmonics: these repeat twice as fast
    strength = family.amplitude
    if len(family.lines) < 3:
        # Sound balls passing through the load make a smooth swell: a first line with hardly a harmonic.
        strength -= 0.3 * next(iter(family.lines.values())).amplitude
    rival = families.harmless_source(family, analysis, speed)
    if (
        families.is_synchronous(family, speed)
        and families.sideband_depth(family, analysis.beats, speed.shaft_hz) > strength
    ):
        return None  # just some of the shaft's own harmonics
    if rival and strength < UNPREDICTED_DEFECT:
        strength *= DEFECT / UNPREDICTED_DEFECT
    text = f"{_NAMES[fault]} frequency {families.describe(family)}"
    if fault is not Fault.OUTER_RACE:
        name, spacing_hz = _carrier(fault, bearing, speed)
        if families.sideband_depth(family, analysis.beats, spacing_hz) > 0.2 * strength:
            text += f", with sidebands at {name} speed"
    return Suspect(fault, family.freq_hz, strength, family.tallest.row, text, rival)


def _carrier(fault: Fault, bearing: Bearing, speed: Speed) -> tuple[str, float]:
    """What carries the defect in and out of the load, and how fast."""
    return ("shaft", speed.shaft_hz) if fault is Fault.INNER_RACE else ("cage", bearing.ftf * speed.shaft_hz)


def _is_best_reading(one: Suspect, all_: list[Suspect], analysis: Analysis, bearing: Bearing, speed: Speed) -> bool:
    """When two defect orders claim the same lines, the nearer order has them."""
    orders = defect_orders(bearing)

    def miss(suspect: Suspect) -> float:
        return abs(math.log(suspect.freq_hz / (orders[suspect.fault] * speed.shaft_hz)))

    return all(miss(one) <= miss(other) for other in all_ if abs(other.freq_hz - one.freq_hz) < analysis.beats.step_hz)


def _smeared_element(analysis: Analysis, bearing: Bearing, speed: Speed) -> Suspect | None:
    """A ball's axis of spin wanders, so its defect strikes in short bursts: a hump in the envelope, not a line.

    The hump lies at or below the defect frequency, since a skidding ball spins slower.
    """
    turns = analysis.duration_s * speed.shaft_hz
    if analysis.envelopes is None or turns < _SMEARED_TURNS or analysis.impact_kurtosis < _BURSTY_KURTOSIS:
        return None
    power, floor = analysis.envelopes.power, analysis.envelope_floor
    centre = 2 * bearing.bsf * speed.shaft_hz / analysis.beats.step_hz
    edges = [round(centre * share) for share in (0.62, 0.8, 0.87, 1.04, 1.15, 1.4)]
    width = edges[3] - edges[2]
    if edges[-1] > power.shape[1]:
        return None
    span = slice(edges[0], edges[-1])
    # Capping leaves the hump and removes the lines of other sources.
    capped = np.minimum(power[:, span], 5 * floor[:, span])
    means = np.add.reduceat(capped, np.subtract(edges[:-1], edges[0]), axis=1) / np.diff(edges)
    flank = np.maximum(means[:, 0], means[:, 4])
    excess = np.where(means[:, 2] > flank * max(1.5, 1 + 7 / math.sqrt(width)), means[:, 2] - flank, 0)
    row = int(excess.argmax())
    if not excess[row]:
        return None
    depth = math.sqrt(excess[row] * width)
    freq_hz = 2 * bearing.bsf * speed.shaft_hz
    text = f"Bursts of impacts around the rolling-element frequency {freq_hz:.1f} Hz, {depth:.0%} modulation"
    return Suspect(Fault.ROLLING_ELEMENT, freq_hz, depth * DEFECT / _SMEARED_DEFECT, row, text)


def _cage(family: Family) -> Suspect:
    """Balls of slightly unequal size swell the noise at cage speed in any bearing. A broken cage knocks."""
    strength = float(np.interp(family.amplitude, (0, _CAGE_SUSPECT, _CAGE_DEFECT, 20), (0, SUSPECT, DEFECT, SEVERE)))
    return Suspect(
        Fault.CAGE, family.freq_hz, strength, family.tallest.row, f"Cage frequency {families.describe(family)}"
    )


def unpredicted(analysis: Analysis, speed: Speed, *, known: list[Suspect]) -> list[Suspect]:
    """The strongest family that no order predicted and that is not locked to the shaft."""
    low, high = _UNPREDICTED_ORDERS
    for family in families.families_between(analysis.beats, low * speed.shaft_hz, high * speed.shaft_hz):
        if family.amplitude < UNPREDICTED_SUSPECT:
            break
        claimed = any(abs(family.freq_hz - suspect.freq_hz) < analysis.beats.step_hz for suspect in known)
        if claimed or len(family.lines) < 3 or families.is_part_of_denser_family(family, analysis.beats):
            continue
        rival = families.harmless_source(family, analysis, speed)
        if rival and (family.amplitude < 2 * UNPREDICTED_DEFECT or analysis.setup.bearing):
            continue
        order = family.freq_hz / speed.shaft_hz
        text = f"Impacts at {order:.2f} times shaft speed: {families.describe(family)}"
        if analysis.setup.bearing:
            text += ". That fits no order of this point's bearing, so check its type and look at its neighbours"
        points = (UNPREDICTED_SUSPECT, UNPREDICTED_DEFECT, SEVERE)
        strength = float(np.interp(family.amplitude, points, (SUSPECT, DEFECT, SEVERE)))
        return [Suspect(Fault.BEARING, family.freq_hz, strength, family.tallest.row, text, rival)]
    return []


def defect_levels(analysis: Analysis) -> dict[Fault, float]:
    """The envelope's amplitude, in m/s², at the first three harmonics of each race and element frequency.

    It is measured whether or not a line stands out, so that a trend sees a defect rise out of the noise.
    """
    envelopes, speed, bearing = analysis.envelopes, analysis.speed, analysis.setup.bearing
    if not (envelopes and speed and bearing and analysis.enough_turns):
        return {}
    band_powers = analysis.spectrum.band_powers(Quantity.ACCELERATION, envelopes.bands_hz)
    power, levels = band_powers @ envelopes.power, {}
    for fault, order in list(defect_orders(bearing).items())[:3]:
        due, reach = order * speed.shaft_hz / envelopes.step_hz, SLIP + speed.doubt
        fundamentals = np.arange(due * (1 - reach), due * (1 + reach), 1 / 3)
        harmonics = np.arange(1, 1 + min(3, int((power.size - 1) / (due * (1 + reach)))))
        if harmonics.size and fundamentals.size:
            levels[fault] = math.sqrt(power[np.rint(fundamentals[:, None] * harmonics).astype(int)].sum(axis=1).max())
    return levels
