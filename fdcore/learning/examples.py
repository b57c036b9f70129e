"""What models learn from and answer about."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from fdcore.diagnosis.setup import Setup
from fdcore.diagnosis.verdict import Fault
from fdcore.signals.signal import Signal
from fdcore.signals.units import Unit

UNLABELLED = -1
RUN_GAP = timedelta(hours=1)
_HEALTHY_WORDS = frozenset({"healthy", "normal", "ok", "good", "no fault"})
_SPOKEN = {fault.value: fault.replace("_", " ") for fault in Fault}
_STORED = {words: name for name, words in _SPOKEN.items()}


def label_words(name: str) -> str:
    """The rules' own names lose their underscores. A user's stay as typed."""
    return _SPOKEN.get(name, name)


def label_name(words: str) -> str:
    """Undoes `label_words`, so that typing a label as it is shown does not make a second class that looks the same."""
    return _STORED.get(words, words)


class Label(NamedTuple):
    """A class. `severity` is None unless the model was trained to tell severities apart."""

    name: str
    severity: str | None = None

    def __str__(self) -> str:
        return label_words(self.name) + f" ({self.severity})" * bool(self.severity)

    @property
    def is_healthy(self) -> bool:
        return self.name.casefold() in _HEALTHY_WORDS

    @property
    def fault(self) -> Fault | None:
        """The rules' name for this class, if they have one."""
        name = Fault.HEALTHY if self.is_healthy else self.name.casefold().replace(" ", "_")
        return next((fault for fault in Fault if fault == name and fault is not Fault.UNKNOWN), None)


@dataclass(frozen=True)
class Source:
    """One recording. It is described without its samples, which `load` reads on demand so that memory stays flat."""

    point: str
    rate_hz: float
    n_samples: int
    unit: Unit
    setup: Setup
    load: Callable[[], Signal]

    @classmethod
    def of(cls, signal: Signal, setup: Setup, point: str = "") -> "Source":
        return cls(point, signal.rate_hz, signal.values.size, signal.unit, setup, lambda: signal)


@dataclass(frozen=True)
class Example:
    """One recording, or for a multi-channel model one acquisition with its sources in order of point name.

    `key` is the caller's id for it. `specimen` names the physical machine. `rules_fault` is what the rules said, for
    comparison only. `span` is the part in use, as fractions of the duration.
    """

    key: int
    sources: tuple[Source, ...]
    specimen: str = ""
    condition: str | None = None
    taken_at: datetime | None = None
    label: Label | None = None
    rules_fault: str | None = None
    span: tuple[float, float] = (0.0, 1.0)

    @property
    def rpm(self) -> float | None:
        return self.sources[0].setup.rpm

    @property
    def duration_s(self) -> float:
        return min(source.n_samples / source.rate_hz for source in self.sources) * (self.span[1] - self.span[0])

    def part(self, start: float, stop: float) -> "Example":
        """Parts that meet share no sample."""
        first, length = self.span[0], self.span[1] - self.span[0]
        return replace(self, span=(first + start * length, first + stop * length))

    def loaded(self) -> "Example":
        """The same example with its samples in memory."""
        return replace(self, sources=tuple(Source.of(one.load(), one.setup, one.point) for one in self.sources))

    def signals(self) -> list[Signal]:
        return [self._cropped(source.load()) for source in self.sources]

    def _cropped(self, signal: Signal) -> Signal:
        start, stop = (round(share * signal.values.size) for share in self.span)
        gaps = tuple(gap - start for gap in signal.gaps if start < gap < stop)
        return replace(signal, values=signal.values[start:stop], gaps=gaps)


def classes_of(examples: Sequence[Example]) -> tuple[Label, ...]:
    return tuple(sorted({one.label for one in examples if one.label}, key=lambda label: (label[0], label[1] or "")))


def run_numbers(examples: Sequence[Example]) -> np.ndarray:
    """Number the runs: acquisitions of one machine that follow each other within an hour are not independent.

    Undated ones could have been taken together, so those of a machine at one condition are one run.
    """
    runs = np.zeros(len(examples), int)
    groups: dict[tuple[str, bool, str | None], list[tuple[float, int]]] = defaultdict(list)
    for index, one in enumerate(examples):
        key = (one.specimen, True, None) if one.taken_at else (one.specimen, False, one.condition)
        groups[key].append((one.taken_at.timestamp() if one.taken_at else 0.0, index))
    number = -1
    for members in groups.values():
        previous_s = -np.inf
        for time_s, index in sorted(members):
            number += time_s - previous_s > RUN_GAP.total_seconds()
            runs[index], previous_s = number, time_s
    return runs


def later_acquisitions(examples: Sequence[Example], share: float) -> np.ndarray:
    """A mask of each class's acquisitions after the first `share` of them. Undated ones count in the order given."""
    moments = [
        (one.taken_at.timestamp() if one.taken_at else index, one.specimen) for index, one in enumerate(examples)
    ]
    later = set()
    for label in classes_of(examples):
        own = sorted({moment for moment, one in zip(moments, examples, strict=True) if one.label == label})
        later |= set(own[max(1, int(share * len(own))) :])
    return np.array([moment in later for moment in moments])
