"""The shape of a spectrum: levels in bands from near 0 Hz to the top of the usable range."""

from functools import lru_cache

import numpy as np
from scipy import fft

from fdcore.learning.contract import USABLE_BAND, cut_windows
from fdcore.signals.spectrum import hann, squared_magnitude

_SIGNATURE_BANDS, _SIGNATURE_WINDOW = 24, 1024


@lru_cache(maxsize=16)
def _edges(length: int, n_bands: int) -> np.ndarray:
    """Bands widen with frequency: narrow where shaft orders lie, wide where resonances do."""
    return np.unique(np.round(1 + (USABLE_BAND * length - 1) * np.linspace(0, 1, n_bands + 1) ** 1.7).astype(int))


def band_power(windows: np.ndarray, n_bands: int) -> np.ndarray:
    """Mean power per bin in at most `n_bands` bands. Shape (..., length) in, (..., n_bands) out."""
    length = windows.shape[-1]
    edges = _edges(length, n_bands)
    centred = windows - windows.mean(axis=-1, keepdims=True)
    power = squared_magnitude(fft.rfft(centred * hann(length))[..., : edges[-1]]).astype(float)
    return np.add.reduceat(power, edges[:-1], axis=-1) / (np.diff(edges) * length)


def decibels(power: np.ndarray) -> np.ndarray:
    """Shape (..., n_bands). Bands more than 90 dB under the strongest hold only rounding."""
    return (10 * np.log10(power + 1e-9 * power.max(axis=-1, keepdims=True) + 1e-60)).astype(np.float32)


def log_spectrum(windows: np.ndarray, n_bands: int, *, top_bin: int) -> np.ndarray:
    """Levels in dB of equal bands up to `top_bin`. Shape (..., length) in, (..., n_bands) out."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    power = squared_magnitude(fft.rfft(centred * hann(windows.shape[-1]))).astype(float)
    edges = np.linspace(1, top_bin + 1, n_bands + 1).astype(int)
    return decibels(np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges))


def signature(samples: np.ndarray, window: int) -> np.ndarray:
    """How a recording sounds, in dB, whatever the method. Shape (n_channels, n_samples) in, one row out."""
    windows = cut_windows(samples, min(window, _SIGNATURE_WINDOW), most=128)
    return decibels(band_power(windows, _SIGNATURE_BANDS).mean(axis=0)).ravel()


def distances_db(signatures: np.ndarray, known: np.ndarray) -> np.ndarray:
    """RMS difference between each pair, shape (n, n_known). A change of level counts a third as much as one of
    shape, because load and mounting move the level of any machine.
    """
    a, b = (rows - 2 / 3 * rows.mean(axis=1, keepdims=True) for rows in (signatures.astype(float), known.astype(float)))
    squared = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T
    return np.sqrt(np.maximum(squared, 0) / a.shape[1])
