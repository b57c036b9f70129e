"""A run of numbers from a file, before it is known to be a signal."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from itertools import pairwise

import numpy as np

from fdcore.errors import UnreadableFile
from fdcore.readers.names import Role, role_of


@dataclass(frozen=True, eq=False)
class Column:
    """`name` and `unit` are "" when the file gives none. `number` is its place in the file, for messages.

    A column of time stamps comes as seconds, with the first stamp in `start`.
    """

    name: str
    unit: str
    values: np.ndarray
    number: int = 1
    start: datetime | None = None

    @cached_property
    def role(self) -> Role:
        return role_of(self.name, self.unit)

    @property
    def title(self) -> str:
        return f"Column {self.name!r}" if self.name else f"Column {self.number}"


def column_of_moments(name: str, moments: np.ndarray, zone: tzinfo | None = None, number: int = 1) -> Column:
    """From `datetime64` values. A clock that was never set starts in 1970 or before, and gives no date."""
    first = moments.flat[np.argmin(np.isnat(moments))]
    start = first.astype("datetime64[us]").item().replace(tzinfo=zone) if first > np.datetime64("1971") else None
    return Column(name, "s", ((moments - first) / np.timedelta64(1, "s")).ravel(), number, start)


def check_not_interleaved(tags: Sequence[object], title: str) -> None:
    """Refuse rows that take turns between sensors (x, y, z, x, y, z), which would read as one wrong waveform."""
    changes = sum(earlier != later for earlier, later in pairwise(tags))
    if len(tags) >= 12 and changes > 0.8 * len(tags) and len(set(tags)) <= len(tags) / 3:
        raise UnreadableFile(
            f"{title} shows that the rows take turns between sensors or axes. Export one column for each."
        )
