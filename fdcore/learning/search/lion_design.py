"""Stage 2 of the lion search: the space of Transformer-GRU networks, and the three-part fitness."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from fdcore.learning.progress import Progress
from fdcore.learning.search.base import Found, between
from fdcore.learning.search.lion import LionSwarm


class Design(NamedTuple):
    clusters: int
    heads: int
    width: int
    units: int  # of the GRU
    learning_rate: float


# The article's ranges. It finds that more than four heads overfit, and every width must divide by the heads.
CLUSTERS, HEADS, WIDTHS, UNITS = range(3, 9), (1, 2, 4), range(32, 129, 8), range(16, 65)
RATES = (1e-4, 3e-3)
LARGEST = Design(CLUSTERS[-1], HEADS[-1], WIDTHS[-1], UNITS[-1], RATES[-1])
SCATTER_WEIGHT, SIZE_WEIGHT = 0.2, 0.05


def decode(point: np.ndarray) -> Design:
    """Each choice gets an equal part of its axis. The rate keeps two digits, as finer steps drown in training noise."""
    clusters, heads, width, units = (
        choices[min(int(share * len(choices)), len(choices) - 1)]
        for share, choices in zip(point[:-1], (CLUSTERS, HEADS, WIDTHS, UNITS), strict=True)
    )
    return Design(clusters, heads, width, units, float(f"{between(point[-1], *RATES, log=True):.1e}"))


def fitness(accuracy: float, scatter: float, size: float) -> float:
    """Lower is better. `scatter` is a share of the total sum of squares, and `size` one of the largest network."""
    return 1 - accuracy + SCATTER_WEIGHT * scatter + SIZE_WEIGHT * size


def median_of_three(repeat: Callable[[int], float]) -> float:
    """When the first two agree, the third cannot change the median and is not run."""
    first, second = repeat(0), repeat(1)
    return first if first == second else median((first, second, repeat(2)))


def search_design(fitness_of: Callable[[Design], float], swarm: LionSwarm, seed: int, progress: Progress) -> Found:
    """`fitness_of` must give the same value every time, since no design is scored twice."""
    known: dict[Design, float] = {}
    rounds = iter(range(swarm.n_rounds))

    def costs(points: np.ndarray) -> Iterator[float]:
        designs, done = [decode(point) for point in points], next(rounds)
        new = [design for design in dict.fromkeys(designs) if design not in known]
        scored = Parallel(return_as="generator")(delayed(fitness_of)(design) for design in new)
        for index, (design, cost) in enumerate(zip(new, scored, strict=True)):
            known[design] = cost
            progress((done + index / len(new)) / swarm.n_rounds)
        return (known[design] for design in designs)

    return swarm.minimise(costs, len(Design._fields), rng=np.random.default_rng(seed), progress=progress)
