"""The spectra behind a verdict, with the frequencies that matter marked."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from fdcore.diagnosis.verdict import Fault


class Role(StrEnum):
    FUNDAMENTAL = "fundamental"
    HARMONIC = "harmonic"
    SIDEBAND = "sideband"


@dataclass(frozen=True)
class Marker:
    """`family` groups markers in a legend ("Shaft", "Outer race"); `fault` is what lines there would point to."""

    freq_hz: float
    label: str
    family: str
    role: Role
    fault: Fault | None = None


@dataclass(frozen=True)
class MarkedSpectrum:
    freq_hz: np.ndarray
    amplitude: np.ndarray
    unit: str
    markers: tuple[Marker, ...]


@dataclass(frozen=True)
class Evidence:
    """A spectrum is None when the recording cannot give it. `envelope_band_hz` is the band that was demodulated."""

    shaft_hz: float | None
    velocity: MarkedSpectrum | None
    acceleration: MarkedSpectrum | None
    envelope: MarkedSpectrum | None
    envelope_band_hz: tuple[float, float] | None
