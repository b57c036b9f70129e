"""Lion swarm optimisation, in the simplified form of the Transformer-GRU article."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fdcore.learning.search.base import Proposals, Search


@dataclass(frozen=True)
class LionSwarm(Search):
    """Each generation ranks the lions into one king, half lionesses and the rest cubs. Defaults are the article's."""

    size: int = 12
    generations: int = 40
    first_step: float = 0.8
    last_step: float = 0.05
    expulsion: float = 0.2  # the chance that a cub starts afresh

    @property
    def n_rounds(self) -> int:
        return 1 + self.generations

    def proposals(self, start: Callable[[int], np.ndarray], rng: np.random.Generator) -> Proposals:
        lions = start(max(4, self.size))
        costs = yield lions
        n_lionesses = round(len(lions) / 2)
        n_cubs = len(lions) - 1 - n_lionesses
        for generation in range(self.generations):
            order = np.argsort(costs, kind="stable")
            lions, kings_cost = lions[order], costs[order[0]]
            king, lionesses, cubs = lions[0], lions[1 : 1 + n_lionesses], lions[1 + n_lionesses :]
            step = self.first_step * (self.last_step / self.first_step) ** (generation / self.generations)

            partners = lionesses[(np.arange(n_lionesses) + rng.integers(1, n_lionesses, n_lionesses)) % n_lionesses]
            mothers = lionesses[rng.integers(n_lionesses, size=n_cubs)]
            leaders = np.where(rng.random((n_cubs, 1)) < 0.5, king, mothers)
            centres = np.vstack((king, (lionesses + partners) / 2, leaders))
            reach = np.vstack((np.ones_like(king), king - partners, cubs - leaders))
            lions = (centres + step * rng.standard_normal(lions.shape) * reach).clip(0, 1)
            expelled = 1 + n_lionesses + np.flatnonzero(rng.random(n_cubs) < self.expulsion)
            lions[expelled] = rng.random((expelled.size, king.size))

            costs = yield lions
            if costs[0] >= kings_cost:  # the king gives way only to a better one
                lions, costs = np.vstack((king, lions[1:])), np.hstack((kings_cost, costs[1:]))
