"""The sampling rate and the gaps, from a time column that may be rounded, jitter or jump."""

from dataclasses import dataclass

import numpy as np

_SAMPLED_STEPS = 50_000  # enough for a median or a slope, however long the recording
_SETTLING_STEPS = 32  # a late stamp is caught up within this many steps, and a gap is not
_MAX_JUMPS = 100_000


@dataclass(frozen=True)
class Clock:
    """`rate` is in samples per unit of the column, and may be off by the fraction `uncertainty`."""

    rate: float
    uncertainty: float
    gaps: tuple[int, ...]


def counts_upwards(values: np.ndarray) -> bool:
    """Whether a column rises as a clock or a counter does. Vibration falls about as often as it rises."""
    for part in (values[:512], values):
        steps = np.diff(part)
        rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if falls > 4 + part.size / 8:
            return False
    if values.size < 16:
        return bool(rises == steps.size >= 2 and np.ptp(steps) <= 0.1 * steps.min())
    return bool(rises >= 4 and falls <= rises / 7)


def swings(values: np.ndarray) -> bool:
    """Whether a column goes up and down without getting anywhere, as no clock does however it jitters."""
    head = values[:512]
    steps = np.diff(head)
    both_ways = min(np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)) > 0.2 * head.size
    return bool(both_ways and abs(head[-1] - head[0]) < 0.8 * np.ptp(head))


def read_clock(times: np.ndarray) -> Clock | None:
    """None when the times are too coarse or too irregular to give a rate."""
    index, times = _ticks(np.asarray(times, np.float64))
    if index.size < 2:
        return None
    steps, counts = np.diff(times), np.diff(index)
    jumps = _jumps(steps, counts)
    if jumps is None or jumps.size > steps.size / 4:
        return None
    period, scatter = _fit(index, times, jumps)
    if not period > 0:
        return None
    runs = np.diff(np.concatenate([[0], index[jumps + 1], [index[-1] + 1]])).astype(float)
    # Runs fix the slope as one run of this length would.
    uncertainty = float(scatter / (period * np.cbrt((runs**3).sum())) + 1e-9)
    return Clock(_roundest(1 / period, uncertainty), uncertainty, tuple(index[jumps + 1].tolist()))


def _ticks(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The samples at which the clock moves on. However coarse it is, those are stamped to within one period."""
    index = np.flatnonzero(np.isfinite(times))
    if index.size < times.size:
        times = times[index]
    moved = np.flatnonzero(times[1:] != times[:-1]) + 1
    if moved.size == times.size - 1:
        return index, times
    # The recording starts somewhere inside the first tick, which is therefore left out.
    return index[moved], times[moved]


def _jumps(steps: np.ndarray, counts: np.ndarray) -> np.ndarray | None:
    """The steps after which the clock stays ahead of, or behind, the count of samples."""
    some = slice(None, None, steps.size // _SAMPLED_STEPS | 1)
    period = float(np.median(steps[some] / counts[some]))
    if not period > 0:
        return None
    excess = steps - period * counts
    jitter = 9 * float(np.median(np.abs(excess[some])))  # six standard deviations
    if np.abs(excess).max() <= max(period / 2, jitter):
        return np.empty(0, int)
    large = np.abs(excess) > max(1.5 * period, jitter)
    period = steps[~large].sum() / counts[~large].sum()
    excess = steps - period * counts
    suspect = np.abs(excess) > max(period / 2, jitter)
    # Rounding gives steps that look like one lost sample, but at even intervals, which lost samples do not keep.
    intervals = np.diff(np.flatnonzero(suspect & (excess > 0) & (excess < 1.5 * period) & (counts == 1)))
    if intervals.size >= 3 and np.ptp(np.percentile(intervals, [15, 85])) <= 2:
        suspect &= np.abs(excess) > 1.5 * period
    elif not suspect.all():
        excess = steps - counts * steps[~suspect].sum() / counts[~suspect].sum()
    suspects = np.flatnonzero(suspect & ((excess > 0) | (steps < 0)))
    if suspects.size > _MAX_JUMPS:
        return None
    offsets = np.arange(_SETTLING_STEPS)
    lead = np.concatenate([[0], np.cumsum(excess)])
    after = np.median(lead.take(suspects[:, None] + 1 + offsets, mode="clip"), axis=1)
    before = np.median(lead.take(suspects[:, None] - offsets, mode="clip"), axis=1)
    jumped = (after - before) * excess[suspects] > excess[suspects] ** 2 / 2
    # Stamps written to so many significant digits take longer steps from each power of ten onwards.
    for side in (1, -1):
        usual_step = np.median(steps.take(suspects[:, None] + side * offsets[1:6], mode="wrap"), axis=1)
        jumped &= np.abs(steps[suspects] - usual_step) > 0.2 * usual_step
    return suspects[jumped]


def _fit(index: np.ndarray, times: np.ndarray, jumps: np.ndarray) -> tuple[float, float]:
    """The least-squares period that all runs between jumps share, and the range of the times about that fit."""
    some = np.arange(0, index.size, index.size // _SAMPLED_STEPS | 1)
    run = np.searchsorted(jumps, some)
    sizes = np.maximum(np.bincount(run), 1)
    x, y = (values - (np.bincount(run, values) / sizes)[run] for values in (index[some], times[some] - times[0]))
    period = float((x * y).sum() / max((x * x).sum(), 0.5))
    # Ticks that each span many samples are only known to one sample, even when they fall on a line.
    coarse = index[-1] - index[0] > 1.5 * index.size
    return period, max(float(np.ptp(y - period * x)), period * coarse)


def _roundest(rate: float, uncertainty: float) -> float:
    """25,600 for 25,599.97, where the column cannot tell them apart."""
    candidates = (float(f"{rate:.{digits}g}") for digits in range(1, 10))
    return next((near for near in candidates if abs(near - rate) <= rate * min(uncertainty, 1e-3)), rate)
