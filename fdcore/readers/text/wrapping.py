"""One signal written several values to a line, which would read as several channels at a fraction of the rate."""

from collections.abc import Sequence

import numpy as np

from fdcore.errors import UnreadableFile
from fdcore.readers.column import Column

_ROWS = 2048


def check_not_wrapped(columns: Sequence[Column]) -> None:
    """Wrapped, a row's last value is to the next row's first as any value is to its neighbour, and not to its own."""
    if len(columns) < 3 or columns[0].values.size < 64 or any(column.name for column in columns):
        return
    rows = np.array([column.values[:_ROWS] for column in columns], np.float64)
    with np.errstate(all="ignore"):
        rows -= rows.mean()
        power = np.einsum("ij,ij->i", rows, rows)
        if not power.max() < 1.5 * power.min():
            return
        neighbours = np.einsum("ij,ij->i", rows[:-1], rows[1:]) / power.mean()
        across, within = rows[-1, :-1] @ rows[0, 1:] / power.mean(), rows[-1] @ rows[0] / power.mean()
    noise = 4 / np.sqrt(rows.shape[1]) * (1 - min(across**2, 0.95))
    if np.abs(neighbours - across).max() < noise and abs(across) > 2 * noise and abs(across - within) > 1.5 * noise:
        raise UnreadableFile(
            f"Its {len(columns)} columns look like one signal that runs on from line to line. Export one value to a "
            "line, or add a first row that names the columns if they are separate channels."
        )
