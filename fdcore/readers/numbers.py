"""Numbers as people type them in headers and manifests."""

import re
import unicodedata

from fdcore.errors import BadSetting

# Where "1,480" can be either of two numbers, only one inside these ranges is meant.
USUAL_RATES_HZ = (100.0, 1e6)
USUAL_RPM = (10.0, 60_000.0)

_QUANTITY = re.compile(r"([-+]?(?:\d(?:[\d.,]|[ '’](?=\d{3}))*|[.,]\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.DOTALL)
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"([-+]?[1-9]\d{0,2}([ '’.,])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d*))?")


def split_quantity(text: str) -> tuple[str, str] | None:
    """`25.6 kHz` as ("25.6", "kHz"); None when the text does not start with a number."""
    match = _QUANTITY.fullmatch(unicodedata.normalize("NFKC", text).replace("−", "-").strip().lstrip("'"))
    return (match[1].rstrip(".,"), match[2]) if match else None


def ungroup(text: str) -> float | None:
    """The value of a number with thousands separators, such as `1,234.5` or `1.234,5`; None for any other text."""
    match = _GROUPED.fullmatch(text)
    return float(f"{match[1].replace(match[2], '')}.{match[3] or 0}") if match else None


def parse_number(text: str, *, usual: tuple[float, float] | None = None, decimal: str = "") -> float:
    """`1,234` and `1.234` can each be two numbers. The range `usual` decides, or else the known `decimal` marks."""
    if not _EITHER.fullmatch(text):
        try:
            return ungroup(text) or float(text.replace(",", "."))
        except ValueError:
            raise BadSetting(f"{text!r} is not a number. Write it like 25600 or 0.5.") from None
    small, large = float(text.replace(",", ".")), float(re.sub("[.,]", "", text))
    if usual:
        likely = [value for value in (small, large) if usual[0] <= abs(value) <= usual[1]]
    else:
        likely = [small] if text[-4] in decimal else []
    if len(likely) != 1:
        raise BadSetting(f"{text!r} could be {small:g} or {large:g}. Write it as {small:.4f} or {large:g}.")
    return likely[0]
