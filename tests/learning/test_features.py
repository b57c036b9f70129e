import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fdcore.learning.features import (
    SPECTRAL_FEATURES,
    TIME_FEATURES,
    spectral_features,
    time_features,
    wavelet_energies,
)

RATE_HZ = 8192
TIME_S = np.arange(4096) / RATE_HZ


def everything(windows):
    return np.concatenate(
        (time_features(windows), spectral_features(windows, rate_hz=RATE_HZ), wavelet_energies(windows)), -1
    )


def test_time_features_of_a_tone():
    found = dict(zip(TIME_FEATURES, time_features(3 * np.sin(2 * np.pi * 34 * TIME_S + 0.1)), strict=True))
    expected = {"RMS": 3 / 2**0.5, "peak to peak": 6, "kurtosis": 1.5, "crest factor": 2**0.5, "energy": 4.5 * 4096}
    expected |= {"shape factor": np.pi / 8**0.5, "impulse factor": np.pi / 2, "zero crossings": 68 / RATE_HZ}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.03)


def test_spectral_features_of_two_equal_tones():
    tones = np.sin(2 * np.pi * 1000 * TIME_S) + np.sin(2 * np.pi * 3000 * TIME_S)
    found = dict(zip(SPECTRAL_FEATURES, spectral_features(tones, rate_hz=RATE_HZ), strict=True))
    expected = {"centroid": 2000, "spread": 1000, "RMS frequency": 5e6**0.5, "spectral entropy": np.log(2)}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(("band", "cycles"), list(enumerate((8, 24, 48, 500))))
def test_a_tone_falls_in_its_own_wavelet_band(band, cycles):
    assert wavelet_energies(np.sin(2 * np.pi * cycles * 2 * TIME_S)).argmax() == band


@given(st.integers(0, 2**31))
def test_a_batch_equals_its_rows_and_moments_match_scipy(seed):
    windows = np.random.default_rng(seed).exponential(size=(3, 2, 256))
    batch = everything(windows)
    np.testing.assert_allclose(batch[1, 1], everything(windows[1, 1]))
    np.testing.assert_allclose(batch[..., TIME_FEATURES.index("skewness")], stats.skew(windows, axis=-1))


def test_silence_has_finite_features():
    assert not everything(np.zeros((2, 256))).any()
