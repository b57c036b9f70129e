"""Round places along an axis, with their labels."""

import math

import pandas as pd

_DAY_S = 86_400
# The length of a step in days, its pandas frequency, and how a time is written at that step.
_TIME_STEPS = (
    *((minutes / 1440, f"{minutes}min", "%H:%M") for minutes in (1, 5, 15, 30)),
    *((hours / 24, f"{hours}h", "%d %b %Hh") for hours in (1, 3, 6, 12)),
    *((days, f"{days}D", "%d %b") for days in (1, 2, 4, 7, 14)),
    *((30.5 * months, f"{months}MS", "%b %Y") for months in (1, 2, 3, 6)),
    *((365.25 * years, f"{years}YS", "%Y") for years in (1, 2, 5, 10, 50, 2000)),
)


def number_ticks(low: float, high: float, *, most: int) -> list[tuple[float, str]]:
    decade = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(size * decade for size in (1, 2, 5, 10) if (high - low) / (size * decade) <= most)
    return [(n * step, f"{n * step:,g}") for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def time_ticks(low_s: float, high_s: float, *, most: int) -> list[tuple[float, str]]:
    """In seconds since 1970 on the wall clock."""
    days, frequency, pattern = next(step for step in _TIME_STEPS if (high_s - low_s) / _DAY_S <= most * step[0])
    low, high = (pd.Timestamp(int(edge), unit="s") for edge in (low_s, high_s))
    times = pd.date_range(low.ceil(frequency if days < 1 else "D"), high, freq=frequency)
    return [(time.timestamp(), time.strftime(pattern)) for time in times]
