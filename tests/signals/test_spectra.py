import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fdcore.errors import BadSetting
from fdcore.signals.envelope import envelope_spectra
from fdcore.signals.levels import levels_of, normalise
from fdcore.signals.lines import find_lines, noise_floor
from fdcore.signals.signal import Signal
from fdcore.signals.spectrum import Spectrum
from fdcore.signals.units import UNITS, Quantity, find_unit, parse_unit

RATE_HZ = 12_800
TIME_S = np.arange(2 * RATE_HZ) / RATE_HZ
NOISE = np.random.default_rng(0).standard_normal(TIME_S.size)


def spectrum_of(values, quantity=Quantity.ACCELERATION):
    normalised, peak = normalise(values)
    return Spectrum.of(normalised, rate_hz=RATE_HZ, quantity=quantity, gain=peak)


def lines_of(power, step_hz, least_snr=20):
    return find_lines(power, noise_floor(power), step_hz=step_hz, least_snr=least_snr)


@given(st.floats(20, 5000), st.floats(1e-9, 1e9), st.floats(-10, 10))
def test_a_tone_is_one_line_with_its_frequency_and_mean_square(tone_hz, peak, offset):
    spectrum = spectrum_of(peak * (offset + np.cos(2 * np.pi * tone_hz * TIME_S) + 0.05 * NOISE))
    power = spectrum.power(Quantity.ACCELERATION)
    line = max(lines_of(power[None], spectrum.step_hz), key=lambda one: one.power)
    assert line.freq_hz == pytest.approx(tone_hz, abs=0.01)
    assert line.power == pytest.approx(peak**2 / 2, rel=0.01)
    assert power.sum() == pytest.approx(peak**2 * (0.5 + 0.05**2), rel=0.01)


def test_the_floor_of_white_noise_is_its_mean_power_even_under_lines():
    tones = sum(np.cos(2 * np.pi * hz * TIME_S) for hz in range(100, 6000, 100))
    plain = spectrum_of(NOISE).power(Quantity.ACCELERATION)
    floor = noise_floor(spectrum_of(NOISE + 0.2 * tones).power(Quantity.ACCELERATION)[None])
    assert np.median(floor) == pytest.approx(plain.mean(), rel=0.15)


def test_differentiating_displacement_twice_multiplies_by_omega_squared():
    accel = spectrum_of(1e-5 * np.sin(2 * np.pi * 50 * TIME_S), Quantity.DISPLACEMENT).acceleration()
    assert accel.std() == pytest.approx(1e-5 * (2 * np.pi * 50) ** 2 / np.sqrt(2), rel=0.01)


@given(st.floats(0.3, 0.9), st.floats(20, 400))
def test_the_envelope_line_is_the_modulation_depth(depth, rate_hz):
    envelopes = envelope_spectra(spectrum_of(NOISE * (1 + depth * np.cos(2 * np.pi * rate_hz * TIME_S))), up_to_hz=500)
    line = lines_of(envelopes.power, envelopes.step_hz).at(rate_hz)
    # A band of 1,500 Hz holds both a component and its sideband only where they overlap.
    assert line.amplitude == pytest.approx(depth * (1 - rate_hz / 1500), abs=0.1)


def test_a_tall_tone_does_not_hide_the_modulation():
    tones = sum(100 * np.cos(2 * np.pi * hz * TIME_S) for hz in (700, 2100, 3500, 4900, 6100))
    envelopes = envelope_spectra(spectrum_of(tones + NOISE * (1 + 0.8 * np.cos(2 * np.pi * 87 * TIME_S))), up_to_hz=500)
    assert lines_of(envelopes.power, envelopes.step_hz).at(87).amplitude > 0.6


def test_levels_of_a_tone_and_of_noise():
    tone = levels_of(*normalise(5 + 2 * np.cos(2 * np.pi * 50 * TIME_S)))
    assert (*tone, tone.crest_factor) == pytest.approx((np.sqrt(2), 2, 1.5, np.sqrt(2)), rel=1e-3)
    assert levels_of(*normalise(NOISE)).kurtosis == pytest.approx(3, abs=0.1)


@pytest.mark.parametrize(
    ("text", "name"), [("m/s²", "m/s2"), ("M/S^2", "m/s2"), ("G", "g"), ("inch/sec", "in/s"), ("µm", "um")]
)
def test_units_are_read_as_people_spell_them(text, name):
    assert parse_unit(text) is UNITS[name]


@pytest.mark.parametrize("text", ["V", "Pa", "ms", "s", ""])
def test_other_units_are_not_vibration(text):
    assert find_unit(text) is None


@pytest.mark.parametrize(("rate_hz", "scale"), [(0, 1), (-5, 1), (np.nan, 1), (1000, 0), (1000, np.inf)])
def test_impossible_rates_and_scales_are_refused(rate_hz, scale):
    with pytest.raises(BadSetting, match="impossible"):
        Signal(NOISE, rate_hz, UNITS["g"], scale)
