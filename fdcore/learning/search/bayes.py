"""Bayesian optimisation: a Gaussian process, and the point of greatest expected improvement (Jones et al. 1998)."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from fdcore.learning.search.base import Proposals, Search

_CANDIDATES = 1000


def expected_improvement(mean: np.ndarray, deviation: np.ndarray, lowest: float) -> np.ndarray:
    """E[max(lowest - cost, 0)] for normally distributed costs; zero where the cost is known."""
    z = (lowest - mean) / np.maximum(deviation, 1e-12)
    return np.where(deviation > 0, deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)), 0)


@dataclass(frozen=True)
class Bayesian(Search):
    random_trials: int = 8
    guided_trials: int = 22

    @property
    def n_rounds(self) -> int:
        return 1 + self.guided_trials

    def proposals(self, start: Callable[[int], np.ndarray], rng: np.random.Generator) -> Proposals:
        # Slow to import, and not needed to predict.
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.gaussian_process import GaussianProcessRegressor
        from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

        points = start(self.random_trials)
        costs = yield points
        kernel = ConstantKernel(1, (0.1, 100)) * Matern(0.5, (0.05, 10), nu=2.5) + WhiteKernel(1e-3, (1e-6, 1))
        while True:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # a bound was reached
                process = GaussianProcessRegressor(kernel, normalize_y=True).fit(points, costs)
            shape = (_CANDIDATES, points.shape[1])
            nearby = points[costs.argmin()] + 0.1 * rng.standard_normal(shape)
            candidates = np.vstack((rng.random(shape), nearby.clip(0, 1)))
            mean, deviation = process.predict(candidates, return_std=True)
            chosen = candidates[[expected_improvement(mean, deviation, costs.min()).argmax()]]
            points, costs = np.vstack((points, chosen)), np.hstack((costs, (yield chosen)))
