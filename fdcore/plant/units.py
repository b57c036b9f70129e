"""Showing metric figures in the plant's units. What is stored is always metric."""

import re

from fdcore.signals.units import G_M_S2, INCH_M
from fdcore.store.settings import Units

_IMPERIAL = {"mm/s": (1e-3 / INCH_M, "in/s"), "m/s²": (1 / G_M_S2, "g")}
_NUMBER = r"\d+(?:\.\d+)?(?:e[+-]\d+)?"
_FIGURES = re.compile(rf"({_NUMBER}(?:/{_NUMBER})*) (mm/s|m/s²)(?![\w/])")


def conversion(unit: str, units: Units) -> tuple[float, str]:
    """The factor from a metric unit, such as `mm/s RMS`, to the one to show, and that one's name."""
    name, space, rest = unit.partition(" ")
    factor, name = _IMPERIAL.get(name, (1.0, name)) if units is Units.IMPERIAL else (1.0, name)
    return factor, name + space + rest


def restated(sentence: str, units: Units) -> str:
    """One of fdcore's own sentences with its figures converted. Not for what a user wrote."""

    def convert(match: re.Match[str]) -> str:
        factor, unit = conversion(match[2], units)
        return f"{'/'.join(f'{float(number) * factor:.3g}' for number in match[1].split('/'))} {unit}"

    return _FIGURES.sub(convert, sentence) if units is Units.IMPERIAL else sentence
