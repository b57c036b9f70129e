"""How training reports on itself."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple


class Step(NamedTuple):
    """`done` is the share of the whole job. `loss` belongs to the curve named by `stage`."""

    done: float
    stage: str
    loss: float | None = None


@dataclass(frozen=True)
class Progress:
    """Call it often: the listener cancels the work by raising."""

    listener: Callable[[Step], object] | None = None
    start: float = 0.0
    stop: float = 1.0
    stage: str = ""

    def __call__(self, done: float, loss: float | None = None) -> None:
        """`done` is the share of this part."""
        if self.listener:
            self.listener(Step(self.start + done * (self.stop - self.start), self.stage, loss))

    def part(self, start: float, stop: float, stage: str = "") -> "Progress":
        span = self.stop - self.start
        name = ": ".join(filter(None, (self.stage, stage)))
        return replace(self, start=self.start + start * span, stop=self.start + stop * span, stage=name)


SILENT = Progress()
