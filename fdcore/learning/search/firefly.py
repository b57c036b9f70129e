"""The firefly algorithm (Yang 2008), and the improved one that adds a floor to attraction and an inertia weight."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fdcore.learning.search.base import Proposals, Search


@dataclass(frozen=True)
class Firefly(Search):
    """Each firefly moves towards every brighter one, and is evaluated once per iteration. Defaults are the paper's."""

    size: int = 20
    iterations: int = 100
    alpha: float = 0.25  # the random step
    gamma: float = 1.0  # how fast attraction fades with distance

    @property
    def n_rounds(self) -> int:
        return self.iterations

    def attraction(self, squared_distance: np.ndarray) -> np.ndarray:
        return np.exp(-self.gamma * squared_distance)

    def carried(self, points: np.ndarray, best: np.ndarray, iteration: int, rng: np.random.Generator) -> np.ndarray:
        """What remains of the positions before a move."""
        return points

    def proposals(self, start: Callable[[int], np.ndarray], rng: np.random.Generator) -> Proposals:
        points = start(self.size)
        best, lowest = points[0], math.inf
        for iteration in range(self.iterations):
            costs = yield points
            if costs.min() < lowest:
                best, lowest = points[costs.argmin()], costs.min()
            moved = points.copy()
            # Dimmest first, so that a firefly's last move is towards the brightest. Those with none brighter wander.
            for bright in np.argsort(-costs, kind="stable"):
                dimmer = costs > costs[bright]
                offset = points[bright] - moved[dimmer]
                pull = self.attraction(np.square(offset).sum(axis=1, keepdims=True)) * offset
                moved[dimmer] = self.carried(moved[dimmer], best, iteration, rng) + pull + self._step(offset.shape, rng)
            brightest = costs == costs.min()
            moved[brightest] += self._step(moved[brightest].shape, rng)
            points = moved.clip(0, 1)

    def _step(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        return self.alpha * (rng.random(shape) - 0.5)


@dataclass(frozen=True)
class ImprovedFirefly(Firefly):
    """The constants are the paper's. The forms of attraction and weight are ours, fitted to its description.

    The paper multiplies the position itself by the weight, which drags the swarm to the origin; `literal` does that.
    Otherwise the weight shrinks the offset from the best point.
    """

    least_attraction: float = 0.2
    most_weight: float = 0.8
    least_weight: float = 0.2
    decay_iterations: int = 200
    literal: bool = False

    def attraction(self, squared_distance: np.ndarray) -> np.ndarray:
        return self.least_attraction + (1 - self.least_attraction) / (1 + self.gamma * squared_distance)

    def carried(self, points: np.ndarray, best: np.ndarray, iteration: int, rng: np.random.Generator) -> np.ndarray:
        decay = math.exp(-4 * iteration / self.decay_iterations)
        weight = self.least_weight + (self.most_weight - self.least_weight) * decay + 0.05 * rng.uniform(-1, 1)
        return weight * points if self.literal else best + weight * (points - best)
