"""Bearing defects, from the rate at which impacts repeat in the envelope.

Healthy bearings show their defect frequencies too, so a family must be deep as well as significant. A family's
strength is the sum of the modulation depths of its first four harmonics.
"""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from fdcore.diagnosis import families
from fdcore.diagnosis.analysis import LEAST_TURNS, Analysis
from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.speed import Speed
from fdcore.diagnosis.verdict import Check, Fault, Finding, Status, health_score
from fdcore.signals.lines import Family
from fdcore.signals.units import Quantity

SLIP = 0.015
SUSPECT, DEFECT, SEVERE = 0.28, 0.4, 3.0
# With no defect order to predict it, a family could come from anything nearby and must be much stronger.
UNPREDICTED_SUSPECT, UNPREDICTED_DEFECT = 0.65, 0.8
_UNPREDICTED_ORDERS = (2.2, 20.0)
_CAGE_SUSPECT, _CAGE_DEFECT = 1.5, 2.0  # over twelve harmonics
_SMEARED_DEFECT = 0.12
_LEAST_RATE_HZ = 4000.0  # impacts ring above the ISO band
_IMPULSIVE_KURTOSIS = 7.0

_NAMES = {Fault.OUTER_RACE: "Outer-race", Fault.INNER_RACE: "Inner-race", Fault.ROLLING_ELEMENT: "Rolling-element"}
REPLACE = "Plan to replace the bearing. Check its lubrication now, and measure weekly until then."
_REMEASURE = "Check the bearing's lubrication, and measure again within two weeks."


@dataclass(frozen=True)
class BearingResult:
    """`cleared` says that a defect would have shown. `rates_hz` and `row` say where to look for what was found."""

    findings: tuple[Finding, ...]
    cleared: bool = False
    depths: dict[Fault, float] = field(default_factory=dict)
    rates_hz: dict[Fault, float] = field(default_factory=dict)
    row: int | None = None


@dataclass(frozen=True)
class _Suspect:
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


def judge_bearing(analysis: Analysis) -> BearingResult:
    speed, bearing = analysis.speed, analysis.setup.bearing
    if speed is None:
        return _judge_without_speed(analysis)
    if not analysis.enough_turns or analysis.envelopes is None:
        turns = analysis.duration_s * speed.shaft_hz
        text = f"The recording is too short to look for bearing or rotor faults: {turns:.2g} turns of the shaft."
        needed_s = max(2 * LEAST_TURNS / speed.shaft_hz, 1024 / analysis.spectrum.rate_hz)
        return BearingResult((Finding(Check.QUALITY, Status.UNKNOWN, text, f"Record at least {needed_s:.2g} s."),))

    suspects, depths = _predicted(analysis, bearing, speed) if bearing else ([], {})
    if not any(suspect.strength >= DEFECT and not suspect.rival for suspect in suspects):
        suspects += _unpredicted(analysis, speed, known=suspects)
    suspects.sort(key=lambda suspect: (suspect.rival is None and suspect.strength >= DEFECT, suspect.strength))
    strongest = suspects[-1].strength if suspects else 0.0
    # A strong defect lends some of its lines to the other families.
    shown = [suspect for suspect in reversed(suspects) if suspect.strength >= max(SUSPECT, 0.7 * strongest)]
    findings = [_finding(suspect) for suspect in shown]
    if blind := _why_blind(analysis, speed):
        findings.append(blind)
    elif not shown:
        findings.append(_no_defect(analysis, strongest))
    rates_hz = {suspect.fault: suspect.freq_hz for suspect in shown}
    return BearingResult(tuple(findings), blind is None, depths, rates_hz, shown[0].row if shown else None)


def _predicted(analysis: Analysis, bearing: Bearing, speed: Speed) -> tuple[list[_Suspect], dict[Fault, float]]:
    """Evidence at the bearing's own defect orders."""
    orders = defect_orders(bearing)
    reach = SLIP + speed.doubt
    suspects, depths = [], dict.fromkeys(orders, 0.0)
    for fault in _NAMES:
        due_hz = orders[fault] * speed.shaft_hz
        slack_hz = reach * due_hz + 0.3 * analysis.beats.step_hz
        found = families.families_between(analysis.beats, due_hz - slack_hz, due_hz + slack_hz)
        candidates = [_suspect(fault, family, analysis, bearing, speed) for family in found[:3]]
        if best := max(filter(None, candidates), key=lambda one: one.strength / (2 if one.rival else 1), default=None):
            suspects.append(best)
            depths[fault] = best.strength
    suspects = [suspect for suspect in suspects if _is_best_reading(suspect, suspects, analysis, bearing, speed)]
    if max((suspect.strength for suspect in suspects), default=0) >= DEFECT:
        return suspects, depths
    for extra in (_smeared_element(analysis, bearing, speed), _cage(analysis, bearing, speed)):
        if extra and extra.strength > depths[extra.fault]:
            suspects = [*(suspect for suspect in suspects if suspect.fault is not extra.fault), extra]
            depths[extra.fault] = extra.strength
    return suspects, depths


def _suspect(fault: Fault, family: Family, analysis: Analysis, bearing: Bearing, speed: Speed) -> _Suspect | None:
    if not family.lines.keys() & {1, 3}:
        return None  # only even harmonics: these repeat twice as fast
    strength = family.amplitude
    if len(family.lines) == 1:
        strength *= (
            0.7  # a lone line is a smooth swell, as when sound balls pass through the load; impacts have harmonics
        )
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
    row = max(family.lines.values(), key=lambda line: line.power).row
    return _Suspect(fault, family.freq_hz, strength, row, text, rival)


def _carrier(fault: Fault, bearing: Bearing, speed: Speed) -> tuple[str, float]:
    """What carries the defect in and out of the load, and how fast."""
    return ("shaft", speed.shaft_hz) if fault is Fault.INNER_RACE else ("cage", bearing.ftf * speed.shaft_hz)


def _is_best_reading(one: _Suspect, all_: list[_Suspect], analysis: Analysis, bearing: Bearing, speed: Speed) -> bool:
    """When two defect orders claim the same lines, the nearer order has them."""
    orders = defect_orders(bearing)

    def miss(suspect: _Suspect) -> float:
        return abs(math.log(suspect.freq_hz / (orders[suspect.fault] * speed.shaft_hz)))

    return all(miss(one) <= miss(other) for other in all_ if abs(other.freq_hz - one.freq_hz) < analysis.beats.step_hz)


def _smeared_element(analysis: Analysis, bearing: Bearing, speed: Speed) -> _Suspect | None:
    """A ball's axis of spin wanders, so its defect strikes in short bursts: a hump in the envelope, not a line.

    The hump lies at or below the defect frequency, since a skidding ball spins slower.
    """
    assert analysis.envelopes
    power, floor = analysis.envelopes.power, analysis.envelope_floor
    centre = 2 * bearing.bsf * speed.shaft_hz / analysis.beats.step_hz
    edges = [round(centre * share) for share in (0.62, 0.8, 0.87, 1.04, 1.15, 1.4)]
    width = edges[3] - edges[2]
    if width < 12 or edges[-1] > power.shape[1]:
        return None
    span = slice(edges[0], edges[-1])
    # Capping leaves the hump and removes the lines of other sources.
    capped = np.minimum(power[:, span], 5 * floor[:, span])
    means = np.add.reduceat(capped, np.subtract(edges[:-1], edges[0]), axis=1) / np.diff(edges)
    flank = np.maximum(means[:, 0], means[:, 4])
    excess = np.where(means[:, 2] > flank * (1.25 + 6 / math.sqrt(width)), means[:, 2] - flank, 0)
    row = int(excess.argmax())
    if not excess[row]:
        return None
    depth = math.sqrt(excess[row] * width)
    freq_hz = 2 * bearing.bsf * speed.shaft_hz
    text = f"Bursts of impacts around the rolling-element frequency {freq_hz:.1f} Hz, {depth:.0%} modulation"
    return _Suspect(Fault.ROLLING_ELEMENT, freq_hz, depth * DEFECT / _SMEARED_DEFECT, row, text)


def _cage(analysis: Analysis, bearing: Bearing, speed: Speed) -> _Suspect | None:
    """Balls of slightly unequal size swell the noise at cage speed in any bearing. A broken cage knocks."""
    family = families.knocking(analysis.beats, bearing.ftf * speed.shaft_hz, doubt=SLIP + speed.doubt)
    if family is None:
        return None
    strength = float(np.interp(family.amplitude, (0, _CAGE_SUSPECT, _CAGE_DEFECT, 15), (0, SUSPECT, DEFECT, SEVERE)))
    row = max(family.lines.values(), key=lambda line: line.power).row
    return _Suspect(Fault.CAGE, family.freq_hz, strength, row, f"Cage frequency {families.describe(family)}")


def _unpredicted(analysis: Analysis, speed: Speed, *, known: list[_Suspect]) -> list[_Suspect]:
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
        row = max(family.lines.values(), key=lambda line: line.power).row
        return [_Suspect(Fault.BEARING, family.freq_hz, strength, row, text, rival)]
    return []


def _finding(suspect: _Suspect) -> Finding:
    if suspect.strength >= DEFECT and not suspect.rival:
        health = health_score(Status.ALERT, suspect.strength, DEFECT, SEVERE)
        return Finding(Check.BEARING, Status.ALERT, f"{suspect.text}.", REPLACE, suspect.fault, health)
    health = health_score(Status.WATCH, suspect.strength, SUSPECT, DEFECT)
    finding = Finding(
        Check.BEARING, Status.WATCH, f"{suspect.text}: too weak to be sure.", _REMEASURE, suspect.fault, health
    )
    if suspect.rival:
        text = f"{suspect.text}. This recording cannot separate that from {suspect.rival}."
        return replace(finding, text=text, action="Record for longer, or at another load or speed, and compare.")
    return finding


def _no_defect(analysis: Analysis, strongest: float) -> Finding:
    if analysis.accel.kurtosis > _IMPULSIVE_KURTOSIS:
        text = (
            f"The signal has sharp impacts (kurtosis {analysis.accel.kurtosis:.1f}; 3 is normal) at no bearing's rate."
        )
        action = "Check lubrication, loose parts and the sensor's mounting, and measure again."
        health = health_score(Status.WATCH, analysis.accel.kurtosis, _IMPULSIVE_KURTOSIS, 5 * _IMPULSIVE_KURTOSIS)
        return Finding(Check.BEARING, Status.WATCH, text, action, health=health)
    health = health_score(Status.OK, strongest, 0, SUSPECT)
    if analysis.setup.bearing:
        return Finding(Check.BEARING, Status.OK, "No impacts at the bearing's defect frequencies.", health=health)
    text = "No repeating impacts that point to a bearing."
    return Finding(Check.BEARING, Status.OK, text, "Give the bearing's type to find defects earlier.", health=health)


def _why_blind(analysis: Analysis, speed: Speed) -> Finding | None:
    """Why a defect could be there without showing."""
    if analysis.unit.quantity is Quantity.DISPLACEMENT:
        text = "Displacement is too insensitive to high frequencies to clear a bearing."
        return Finding(Check.BEARING, Status.UNKNOWN, text, "Measure acceleration on the bearing housing.")
    bearing = analysis.setup.bearing
    needed_hz = max(_LEAST_RATE_HZ, 14 * (bearing.bpfi if bearing else 5) * speed.shaft_hz)
    if analysis.spectrum.rate_hz < needed_hz:
        text = f"A rate of {analysis.spectrum.rate_hz:g} Hz is too low to clear a bearing, whose impacts ring higher."
        return Finding(Check.QUALITY, Status.UNKNOWN, text, f"Record at {max(12_800, 2 * needed_hz):,.0f} Hz or more.")
    return None


def _judge_without_speed(analysis: Analysis) -> BearingResult:
    remedy = "Give the shaft speed; the nameplate speed will do."
    text = "Without the shaft speed, bearing, rotor and gear faults cannot be told apart or ruled out."
    missing = Finding(Check.SPEED, Status.UNKNOWN, text, remedy)
    for family in families.families_between(analysis.beats, 4 * analysis.beats.step_hz, math.inf):
        if family.amplitude >= UNPREDICTED_DEFECT and not families.is_mains(family, analysis.setup.mains_hz):
            text = f"Impacts repeat at {families.describe(family)}. Only the speed can tell whether that is a defect."
            health = health_score(Status.WATCH, family.amplitude, UNPREDICTED_DEFECT, SEVERE)
            row = max(family.lines.values(), key=lambda line: line.power).row
            return BearingResult((Finding(Check.BEARING, Status.WATCH, text, remedy, health=health), missing), row=row)
    return BearingResult((missing,))
