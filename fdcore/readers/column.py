"""A run of numbers from a file, before it is known to be a signal."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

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
