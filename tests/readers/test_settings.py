"""File and user together give a signal, and neither rate nor unit is ever guessed."""

import numpy as np
import pytest

from fdcore.errors import BadSetting
from fdcore.readers import Channel, Settings, read_bytes, resolve, select_channels
from fdcore.signals.units import UNITS

G, MM_S = UNITS["g"], UNITS["mm/s"]
VALUES = np.random.default_rng(0).normal(size=300)


@pytest.mark.parametrize(
    ("own", "stated", "message"),
    [
        ({}, {}, "sampling rate or the unit"),
        ({"unit": G}, {}, "the sampling rate of"),
        ({"rate_hz": 20_000}, {}, "the unit of"),
        ({"rate_hz": 20_000, "unit": G}, {"rate_hz": 20_480}, "20480 Hz, contradicts the file's own 20000"),
        ({"rate_hz": 20_000, "unit": G}, {"unit": MM_S}, "mm/s, contradicts the file's own g"),
        ({"rate_hz": 20_000, "other_unit": "mV"}, {"unit": G}, "g per mV"),
        ({"unit": G}, {"rate_hz": 0}, "impossible"),
    ],
)
def test_what_is_missing_or_contradicted_is_named(own, stated, message):
    with pytest.raises(BadSetting, match=message):
        resolve(Channel("x", VALUES, **own), Settings(**stated))


def test_a_unit_with_a_scale_may_differ_from_the_files():
    signal = resolve(Channel("x", VALUES, 5000, G, gaps=(7,)), Settings(unit=UNITS["m/s2"], scale=9.81))
    assert (signal.unit.name, signal.scale, signal.gaps) == ("m/s2", 9.81, (7,))


@pytest.mark.parametrize(
    "text",
    [
        "time,x\n" + "".join(f"{i / 25_600:.3f},{x}\n" for i, x in enumerate(VALUES)),
        "time,x\n" + "".join(f"{i * 0.000039:.6f},{x}\n" for i, x in enumerate(VALUES)),
        "dt: 0.000039\n" + "".join(f"{x}\n" for x in VALUES),
    ],
    ids=["rounded times", "rounded step", "rounded interval"],
)
def test_a_stated_rate_wins_within_the_rounding_of_the_files_own(text):
    (channel,) = read_bytes(text.encode(), "a.csv")
    assert resolve(channel, Settings(rate_hz=25_600, unit=G)).rate_hz == 25_600
    with pytest.raises(BadSetting, match="contradicts"):
        resolve(channel, Settings(rate_hz=24_000, unit=G))


def test_over_fills_only_what_is_unstated_and_keeps_pairs_together():
    remembered = Settings(rpm=1480, unit=G, scale=10, orders=(3.6, 5.4, 2.4, 0.4))
    assert Settings(rpm=990).over(remembered) == Settings(rpm=990, unit=G, scale=10, orders=remembered.orders)
    assert Settings(unit=MM_S, bearing="6205").over(remembered) == Settings(rpm=1480, unit=MM_S, bearing="6205")


def test_channels_are_chosen_by_name_or_number():
    channels = [Channel("Drive end", VALUES), Channel("bearing.gs", VALUES)]
    assert select_channels(channels, None) == channels
    for wanted, place in [("1", 0), ("drive_end", 0), ("Drive end [g]", 0), ("2", 1), ("gs", 1)]:
        assert select_channels(channels, wanted) == [channels[place]]
    for wanted in ["0", "3", "fan"]:
        with pytest.raises(BadSetting, match=r"1 \(Drive end\), 2 \(bearing.gs\)"):
            select_channels(channels, wanted)
