"""Unbalance, misalignment, looseness and rub, from how velocity is shared among the orders of shaft speed.

Every rotor shows some of each pattern, so a pattern is a fault only when the level is too high.
"""

import math
from dataclasses import dataclass

from fdcore.diagnosis.analysis import ISO_TOP_HZ, Analysis
from fdcore.diagnosis.bearing_rules import REPLACE
from fdcore.diagnosis.bearing_suspects import SLIP, defect_orders
from fdcore.diagnosis.level_rules import Level, velocity_power
from fdcore.diagnosis.setup import Direction
from fdcore.diagnosis.speed import Speed
from fdcore.diagnosis.verdict import Check, Fault, Finding, Status, health_score
from fdcore.signals.lines import Line
from fdcore.signals.units import Quantity

_HARMONICS = range(1, 11)
_FRACTIONS = sorted({k / parts for parts in (2, 3, 4) for k in range(1, 4 * parts) if k % parts})
_NOTICEABLE = 0.12  # of the tallest order
_ACTIONS = {
    Fault.UNBALANCE: "Clean and inspect the rotor, then balance it.",
    Fault.MISALIGNMENT: "Check the coupling and for soft foot, then align the shafts.",
    Fault.LOOSENESS: "Check the hold-down bolts, the base and the bearing fits.",
    Fault.RUB: "Look for contact at seals, guards and the casing, and check the clearances.",
}


@dataclass(frozen=True)
class _Pattern:
    """`share` is the part of the overall power that the pattern accounts for."""

    fault: Fault
    share: float
    text: str


def judge_rotor(analysis: Analysis, level: Level) -> list[Finding]:
    speed = analysis.speed
    too_high = level.status in (Status.ALERT, Status.DANGER)
    if level.zone == "A" or (level.status is Status.OK and level.zone is None):
        return []
    pattern = _pattern(analysis, speed, level) if speed and speed.confirmed and analysis.enough_turns else None
    if pattern is None or pattern.share < 0.4:
        return _tallest_tone(analysis, level) if too_high else []

    action = _ACTIONS[pattern.fault]
    if level.status and too_high:
        return [Finding(Check.ROTOR, level.status, pattern.text, action, pattern.fault, level.findings[0].health)]
    if level.status is Status.OK and pattern.fault in (Fault.UNBALANCE, Fault.MISALIGNMENT):
        return []
    if level.status is Status.OK:
        caveat = "The level is still acceptable."
    else:
        caveat = "Without a graded level it is not known whether that matters."
    # The shaft's first orders lead the spectrum of most sound machines too.
    if pattern.fault in (Fault.UNBALANCE, Fault.MISALIGNMENT):
        return [Finding(Check.ROTOR, Status.OK, f"{pattern.text} {caveat}", fault=pattern.fault)]
    health = health_score(Status.WATCH, pattern.share, 0.4, 2)
    return [Finding(Check.ROTOR, Status.WATCH, f"{pattern.text} {caveat}", action, pattern.fault, health)]


def _pattern(analysis: Analysis, speed: Speed, level: Level) -> _Pattern | None:
    # A probe on the shaft is read in displacement: velocity would magnify the scratches that pass under it.
    quantity = Quantity.DISPLACEMENT if analysis.on_shaft else Quantity.VELOCITY
    overall = level.band_power
    if analysis.on_shaft:
        overall = analysis.spectrum.mean_square(quantity, above_hz=0.2 * speed.shaft_hz)

    def size(order: float) -> float:
        tone = analysis.tones.at(order * speed.shaft_hz)
        if tone is None or (order != 1 and _other_source(tone, analysis, speed)):
            return 0.0
        return tone.amplitude / (2 * math.pi * tone.freq_hz) ** (2 - quantity.derivative)

    def amount(*sizes: float) -> str:
        power = sum(one**2 for one in sizes)
        share = f"{min(1, math.sqrt(power / overall)):.0%} of the overall {quantity}"
        return (
            f"{1e3 * math.sqrt(power):.3g} mm/s, {share}"
            if analysis.unit.calibrated and not analysis.on_shaft
            else share
        )

    whole = {order: size(order) for order in _HARMONICS}
    parts = {order: size(order) for order in _FRACTIONS}
    tallest = max(*whole.values(), *parts.values())
    if not tallest or not overall:
        return None
    high = [whole[order] for order in _HARMONICS[3:] if whole[order] > _NOTICEABLE * tallest]
    noticeable = sum(one > _NOTICEABLE * tallest for one in whole.values())
    sub_order = max((order for order in parts if order < 1), key=parts.__getitem__)
    fractional = math.hypot(*parts.values())
    low_share = math.hypot(whole[1], whole[2], whole[3], whole[4]) ** 2 / overall
    all_share = math.hypot(*whole.values(), fractional) ** 2 / overall
    # Two tall orders above the third may be vane pass and its double; looseness raises a whole run of them.
    loose = len(high) >= 2 and noticeable >= 5 and (len(high) >= 3 or (whole[4] and whole[5] and whole[1] > whole[2]))

    if parts[sub_order] > 0.2 * tallest and not (loose and math.hypot(*high) > fractional):
        text = (
            f"Vibration at {sub_order:.2g} times shaft speed and other simple fractions ({amount(fractional)}) points "
            "to a rub. One channel cannot rule out a loose bearing, which does the same."
        )
        return _Pattern(Fault.RUB, all_share, text)
    if loose:
        text = (
            f"A run of {noticeable} shaft harmonics ({amount(*whole.values())}) points to looseness. "
            "One channel cannot rule out a light rub, which does the same."
        )
        return _Pattern(Fault.LOOSENESS, all_share, text)
    if whole[2] > 0.5 * whole[1] and whole[2] > 0.4 * whole[3]:
        text = f"Twice shaft speed, {2 * speed.shaft_hz:.1f} Hz ({amount(whole[2])}), points to misalignment."
        if analysis.setup.direction is not Direction.AXIAL:
            text += " One radial channel cannot rule out a loose foot; an axial reading would."
        return _Pattern(Fault.MISALIGNMENT, low_share, text)
    if whole[1] < 2 * whole[2] or whole[1] < 1.5 * whole[3]:
        return None
    text = f"Shaft speed, {speed.shaft_hz:.1f} Hz ({amount(whole[1])}),"
    if analysis.setup.direction is Direction.AXIAL:
        text += (
            " along the shaft points to misalignment. One channel cannot rule out a bent shaft or overhung unbalance."
        )
        return _Pattern(Fault.MISALIGNMENT, low_share, text)
    text += " points to unbalance. One channel cannot rule out a bent shaft, a soft base or a resonance."
    return _Pattern(Fault.UNBALANCE, whole[1] ** 2 / overall, text)


def _other_source(tone: Line, analysis: Analysis, speed: Speed | None) -> tuple[str, str] | None:
    """The name of a known source other than the rotor that makes this tone, and what to do about it."""
    setup, step_hz = analysis.setup, analysis.spectrum.step_hz
    order = tone.freq_hz / speed.shaft_hz if speed else math.inf
    if setup.mains_hz and abs(off_hz := tone.freq_hz - 2 * setup.mains_hz) < 0.15 * step_hz + 0.002 * setup.mains_hz:
        # A two-pole motor turns just under mains frequency: the tone belongs to whichever is nearer.
        shaft_off_hz = tone.freq_hz - round(order) * speed.shaft_hz if speed and speed.confirmed else math.inf
        if abs(off_hz) < abs(shaft_off_hz) + 0.05 * step_hz:
            return (
                "twice the mains frequency",
                "See whether it stops when power is cut; if so, check the motor and its supply.",
            )
    if speed is None:
        return None
    for base, name, action in (
        *(
            [(setup.vanes, "vane pass", "Check the flow, the operating point and the vanes' clearance.")]
            if setup.vanes
            else []
        ),
        *((mesh.order, "gear mesh", "Check the gears' load, alignment and backlash.") for mesh in setup.meshes),
    ):
        number = round(order / base)
        if (
            1 <= number <= 3
            and abs(order - number * base) < (speed.doubt + 0.002) * order + 0.4 * step_hz / speed.shaft_hz
        ):
            return name, action
    return None


def _tallest_tone(analysis: Analysis, level: Level) -> list[Finding]:
    """Say where a high level comes from when no rotor pattern explains it."""
    speed, setup = analysis.speed, analysis.setup
    tone = max(analysis.tones.between(1, ISO_TOP_HZ), key=velocity_power, default=None)
    if level.status is None or tone is None or velocity_power(tone) < 0.2 * level.band_power:
        return []
    text = (
        f"The largest part of the velocity, {1e3 * math.sqrt(velocity_power(tone)):.3g} mm/s, is at "
        f"{tone.freq_hz:.1f} Hz"
    )
    action, fault = "Look for a part, a neighbouring machine or a resonance with that frequency.", None
    if speed:
        text += f", {tone.freq_hz / speed.shaft_hz:.2f} times shaft speed"
    if source := _other_source(tone, analysis, speed):
        text, action = f"{text}: {source[0]}", source[1]
    elif speed and speed.confirmed and setup.bearing and analysis.enough_turns:
        # A defect that has spread stops making sharp impacts and shakes the housing at its own rate instead.
        order = tone.freq_hz / speed.shaft_hz
        off_shaft = abs(order - round(order)) > (speed.doubt + 0.003) * order
        for race, due in list(defect_orders(setup.bearing).items())[:2]:
            if off_shaft and abs(order / due - 1) < SLIP and analysis.tones.at(2 * tone.freq_hz):
                text, action, fault = f"{text}: a defect frequency of the bearing", REPLACE, race
    return [Finding(Check.ROTOR, level.status, f"{text}.", action, fault, level.findings[0].health)]
