"""Classical features of vibration windows. Each function maps shape (..., length) to (..., n_features)."""

import numpy as np
import pywt
from scipy import fft
from scipy.special import entr

TIME_FEATURES = (
    *("mean", "standard deviation", "RMS", "peak", "peak to peak", "skewness", "kurtosis"),
    *("shape factor", "crest factor", "impulse factor", "clearance factor"),
    *("variance", "mean absolute value", "square-root amplitude", "maximum", "minimum", "energy", "zero crossings"),
)
SPECTRAL_FEATURES = (
    *("centroid", "mean-square frequency", "spread", "mean amplitude", "spectral skewness", "spectral kurtosis"),
    *("RMS frequency", "spectral entropy"),
)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero for a silent window."""
    return np.divide(top, bottom, out=np.zeros(np.broadcast_shapes(top.shape, bottom.shape)), where=bottom > 0)


def time_features(windows: np.ndarray) -> np.ndarray:
    """In the order of `TIME_FEATURES`. Zero crossings are per sample."""
    x = windows.astype(float)
    mean, size = x.mean(axis=-1), np.abs(x)
    centred = x - mean[..., None]
    squared = np.square(centred)
    variance, high, low = squared.mean(axis=-1), x.max(axis=-1), x.min(axis=-1)
    mean_square, peak = variance + mean**2, np.maximum(high, -low)
    rms, mean_size, root_amplitude = np.sqrt(mean_square), size.mean(axis=-1), np.sqrt(size).mean(axis=-1) ** 2
    skewness = _ratio((squared * centred).mean(axis=-1), variance**1.5)
    kurtosis = _ratio(np.square(squared).mean(axis=-1), variance**2)
    factors = _ratio(rms, mean_size), _ratio(peak, rms), _ratio(peak, mean_size), _ratio(peak, root_amplitude)
    crossings = np.diff(x < 0, axis=-1).mean(axis=-1)
    columns = (mean, np.sqrt(variance), rms, peak, high - low, skewness, kurtosis, *factors, variance, mean_size)
    return np.stack((*columns, root_amplitude, high, low, mean_square * x.shape[-1], crossings), axis=-1)


def spectral_features(windows: np.ndarray, *, rate_hz: float) -> np.ndarray:
    """In the order of `SPECTRAL_FEATURES`: moments of frequency in Hz, weighted by amplitude, without 0 Hz."""
    amplitude = np.abs(fft.rfft(windows.astype(float), norm="forward"))[..., 1:]
    freq_hz = fft.rfftfreq(windows.shape[-1], 1 / rate_hz)[1:]
    share = _ratio(amplitude, amplitude.sum(axis=-1, keepdims=True))
    centroid, mean_square = share @ freq_hz, share @ freq_hz**2
    offset = freq_hz - centroid[..., None]
    weighted = share * offset * offset
    variance = weighted.sum(axis=-1)
    skewness = _ratio((weighted * offset).sum(axis=-1), variance**1.5)
    kurtosis = _ratio((weighted * offset * offset).sum(axis=-1), variance**2)
    columns = (centroid, mean_square, np.sqrt(variance), amplitude.mean(axis=-1), skewness, kurtosis)
    return np.stack((*columns, np.sqrt(mean_square), entr(share).sum(axis=-1)), axis=-1)


def wavelet_energies(windows: np.ndarray) -> np.ndarray:
    """Shares of the energy in four db4 bands: up to 16, 32 and 64 cycles per window, and the rest.

    In a window of about ten turns, those hold the first order of shaft speed, the second and third, and the fourth to
    sixth.
    """
    levels = max(3, int(np.log2(windows.shape[-1] / 32)))
    bands = pywt.wavedec(windows.astype(float), "db4", mode="periodization", level=levels)
    each = [np.square(band).sum(axis=-1) for band in bands]
    energy = np.stack((*each[:3], sum(each[3:])), axis=-1)
    return _ratio(energy, energy.sum(axis=-1, keepdims=True))


def z_scale(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre and spread of each column of training features. A constant column gets a spread of 1."""
    centre, spread = features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
    return centre, np.where(spread > 1e-6 * np.abs(centre), spread, 1.0)
