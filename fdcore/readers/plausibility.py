"""Levels which suggest that g and m/s² were swapped."""

import numpy as np

from fdcore.readers.channel import Channel
from fdcore.readers.settings import Settings
from fdcore.signals.units import G_M_S2

_SAMPLES = 16_384
_LOUDEST_G = 10.0
_QUIETEST_M_S2 = 0.03  # 3 mg, which few running machines stay under
_ADVICE = "Check the unit: g and m/s² differ 9.8 times."


def is_unit_doubt(note: str) -> bool:
    return note.endswith(_ADVICE)


def unit_doubts(channel: Channel, settings: Settings) -> tuple[str, ...]:
    """A note for the user, if the offset or the level fits the other unit better. Nothing is converted."""
    unit = settings.unit or channel.unit
    if unit is None or unit.name not in ("g", "m/s2"):
        return ()
    some = channel.values[:: channel.values.size // _SAMPLES | 1]
    some = some[np.isfinite(some)] * np.float64(1 if settings.scale is None else settings.scale)
    if some.size < 2:
        return ()
    offset, rms = abs(some.mean()), some.std()
    # A MEMS sensor feels gravity, up to 30° off its axis or with a tenth too much gain.
    if unit.name == "g" and 0.85 < offset / G_M_S2 < 1.1:
        doubt = f"has an offset of {offset:.3g} g, which is gravity in m/s²"
    elif unit.name == "g" and rms > _LOUDEST_G:
        doubt = f"has {rms:.3g} g RMS, which few machines reach. The values may be m/s², mg or counts"
    elif unit.name == "m/s2" and 0.85 < offset < 1.1:
        doubt = f"has an offset of {offset:.3g} m/s², which is gravity in g"
    elif unit.name == "m/s2" and 0 < rms < _QUIETEST_M_S2 and offset < 2:
        doubt = f"has only {rms:.2g} m/s² RMS, which is very little for a running machine. The values may be g"
    else:
        return ()
    return (f"The signal {doubt}. {_ADVICE}",)
