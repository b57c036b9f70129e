"""Fewer points to draw, with every peak kept."""

import numpy as np


def peak_indices(values: np.ndarray, *, max_points: int) -> np.ndarray:
    """Rising indices into `values` (n,): both ends, and the lowest and highest sample of each of many equal runs.

    At most `max_points` (4 or more) are returned. A run of nothing but NaN keeps a NaN, so a hole stays a hole.
    """
    n = values.size
    if n <= max_points:
        return np.arange(n)
    length = -(-n // ((max_points - 2) // 2))
    whole = n - n % length
    kept = [np.array([0, n - 1])]
    for start, runs in ((0, values[:whole].reshape(-1, length)), (whole, values[None, whole:])):
        if runs.size:
            offsets = start + length * np.arange(len(runs))
            low, high = runs.argmin(axis=1), runs.argmax(axis=1)
            # argmin and argmax stop at a NaN, so only the runs that hold one need a second look.
            holed = np.isnan(runs[np.arange(len(runs)), low])
            part = runs[holed]
            low[holed] = np.where(np.isnan(part), np.inf, part).argmin(axis=1)
            high[holed] = np.where(np.isnan(part), -np.inf, part).argmax(axis=1)
            kept += [offsets + low, offsets + high]
    return np.unique(np.concatenate(kept))
