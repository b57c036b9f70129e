"""The interface of every search, and random search as the yardstick."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass

import numpy as np

from fdcore.learning.progress import SILENT, Progress

# Points of shape (n, n_dims) in, their costs out. A whole round comes at once so that it can be spread over workers;
# costs that come lazily are not asked for once one is good enough.
Objective = Callable[[np.ndarray], Iterable[float]]
# Yields each round's points, and is sent their costs.
Proposals = Generator[np.ndarray, np.ndarray, None]


@dataclass(frozen=True, eq=False)
class Found:
    """`history` is the lowest cost so far, after each round."""

    point: np.ndarray
    cost: float
    history: tuple[float, ...]
    evaluations: int


class Search(ABC):
    @property
    @abstractmethod
    def n_rounds(self) -> int:
        """How many times `proposals` yields."""

    @abstractmethod
    def proposals(self, start: Callable[[int], np.ndarray], rng: np.random.Generator) -> Proposals:
        """`start(n)` gives the first n points."""

    def minimise(
        self,
        objective: Objective,
        n_dims: int,
        *,
        rng: np.random.Generator,
        first: np.ndarray | None = None,
        good_enough: float = -math.inf,
        progress: Progress = SILENT,
    ) -> Found:
        """`first` is tried before anything else. Among equal costs the earlier point wins."""

        def start(count: int) -> np.ndarray:
            points = rng.random((count, n_dims))
            if first is not None:
                points[0] = first
            return points

        proposals = self.proposals(start, rng)
        points = next(proposals)
        best, lowest, history, evaluations = points[0].copy(), math.inf, [], 0
        while True:
            costs = []
            for point, cost in zip(points, objective(points), strict=True):
                costs.append(cost)
                if cost < lowest:
                    best, lowest = point.copy(), float(cost)
                if lowest <= good_enough:
                    break
            evaluations += len(costs)
            history.append(lowest)
            finished = lowest <= good_enough or len(history) == self.n_rounds
            progress(1 if finished else len(history) / self.n_rounds, lowest)
            if finished:
                return Found(best, lowest, tuple(history), evaluations)
            points = proposals.send(np.array(costs))


@dataclass(frozen=True)
class RandomSearch(Search):
    size: int
    rounds: int = 1

    @property
    def n_rounds(self) -> int:
        return self.rounds

    def proposals(self, start: Callable[[int], np.ndarray], rng: np.random.Generator) -> Proposals:
        points = start(self.size)
        while True:
            yield points
            points = rng.random(points.shape)


def between(share: float, low: float, high: float, *, log: bool = False) -> float:
    """The setting that a coordinate of the unit cube stands for."""
    return float(low * (high / low) ** share if log else low + share * (high - low))
