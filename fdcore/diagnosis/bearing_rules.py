"""What the evidence on a bearing amounts to, and when its absence proves nothing."""

import math
from dataclasses import dataclass, field, replace

from fdcore.diagnosis import families
from fdcore.diagnosis.analysis import LEAST_TURNS, Analysis
from fdcore.diagnosis.bearing_suspects import (
    DEFECT,
    SEVERE,
    SUSPECT,
    UNPREDICTED_DEFECT,
    Suspect,
    defect_orders,
    predicted,
    unpredicted,
)
from fdcore.diagnosis.speed import Speed
from fdcore.diagnosis.verdict import Check, Fault, Finding, Status, health_score
from fdcore.signals.units import Quantity

_LEAST_RATE_HZ = 4000.0  # impacts ring above the ISO band
_IMPULSIVE_KURTOSIS = 7.0
BORROWED = 0.7  # a defect lends some of its lines to the other families, up to about this share of its strength

REPLACE = "Plan to replace the bearing. Check its lubrication now, and measure weekly until then."
_REMEASURE = "Check the bearing's lubrication, and measure again within two weeks."


@dataclass(frozen=True)
class BearingResult:
    """`cleared` says that a defect would have shown, and `unexplained` that impacts were found but not judged.

    `rates_hz` and `row` say where to look for what was found.
    """

    findings: tuple[Finding, ...]
    cleared: bool = False
    unexplained: bool = False
    depths: dict[Fault, float] = field(default_factory=dict)
    rates_hz: dict[Fault, float] = field(default_factory=dict)
    row: int | None = None


def judge_bearing(analysis: Analysis) -> BearingResult:
    speed, bearing = analysis.speed, analysis.setup.bearing
    if speed is None:
        return _judge_without_speed(analysis)
    if not analysis.enough_turns or analysis.envelopes is None:
        turns = analysis.duration_s * speed.shaft_hz
        text = f"The recording is too short to look for bearing or rotor faults: {turns:.2g} turns of the shaft."
        needed_s = max(2 * LEAST_TURNS / speed.shaft_hz, 1024 / analysis.spectrum.rate_hz)
        return BearingResult((Finding(Check.QUALITY, Status.UNKNOWN, text, f"Record at least {needed_s:.2g} s."),))

    suspects = predicted(analysis, bearing, speed) if bearing else []
    if not any(suspect.strength >= DEFECT and not suspect.rival for suspect in suspects):
        suspects += unpredicted(analysis, speed, known=suspects)
    depths = dict.fromkeys(defect_orders(bearing) if bearing else (), 0.0) | {
        one.fault: one.strength for one in suspects
    }
    suspects.sort(key=lambda suspect: (suspect.rival is None and suspect.strength >= DEFECT, suspect.strength))
    strongest = suspects[-1].strength if suspects else 0.0
    shown = [suspect for suspect in reversed(suspects) if suspect.strength >= max(SUSPECT, BORROWED * strongest)]
    findings = [_finding(suspect) for suspect in shown]
    if blind := _why_blind(analysis, speed):
        findings.append(blind)
    elif not shown:
        findings.append(_no_defect(analysis, strongest))
    rates_hz = {suspect.fault: suspect.freq_hz for suspect in shown}
    return BearingResult(
        tuple(findings), blind is None, depths=depths, rates_hz=rates_hz, row=shown[0].row if shown else None
    )


def _finding(suspect: Suspect) -> Finding:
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
    if analysis.impact_kurtosis > _IMPULSIVE_KURTOSIS:
        text = (
            f"The signal has sharp impacts (kurtosis {analysis.impact_kurtosis:.1f}; 3 is normal) at no bearing's rate."
        )
        action = "Check lubrication, loose parts and the sensor's mounting, and measure again."
        health = health_score(Status.WATCH, analysis.impact_kurtosis, _IMPULSIVE_KURTOSIS, 5 * _IMPULSIVE_KURTOSIS)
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
            # Gears, pistons and vanes make such families too, so only a very deep one is a suspicion in itself.
            finding = Finding(Check.BEARING, Status.UNKNOWN, text, remedy)
            if family.amplitude >= 2 * UNPREDICTED_DEFECT:
                health = health_score(Status.WATCH, family.amplitude, 2 * UNPREDICTED_DEFECT, SEVERE)
                finding = replace(finding, status=Status.WATCH, health=health)
            return BearingResult((finding, missing), unexplained=True, row=family.tallest.row)
    return BearingResult((missing,))
