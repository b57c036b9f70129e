"""Stage 1 of the lion search: K-means centres, started where a lion swarm finds tight and class-pure clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.special import entr

from fdcore.learning.features import z_scale
from fdcore.learning.search.lion import LionSwarm

INFORMATION_WEIGHT = 0.1  # ours: the article says "a small share"


@dataclass(frozen=True, eq=False)
class Prototypes:
    """`centres` is (k, n_features), in z-scores by `mean` and `spread`. `scatter` is the share of the total sum of
    squares that stays within the clusters, and `history` the swarm's lowest cost after each generation.
    """

    mean: np.ndarray
    spread: np.ndarray
    centres: np.ndarray
    scatter: float
    history: tuple[float, ...]


def cluster_quality(z: np.ndarray, y: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The within-cluster share of the sum of squares, and the normalised mutual information of clusters and classes.

    `z` is centred. `centres` is (n_lions, k, n_features), and each result (n_lions,): a whole generation is scored at
    once, since scikit-learn's checks of its input cost many times these sums.
    """
    (n_lions, k, _), n_classes, total = centres.shape, y.max() + 1, np.square(z).sum()
    beyond_norm = np.square(centres).sum(axis=2)[..., None] - 2 * centres @ z.T
    within = np.maximum(total + beyond_norm.min(axis=1).sum(axis=1), 0)
    cells = (np.arange(n_lions)[:, None] * k + beyond_norm.argmin(axis=1)) * n_classes + y
    joint = np.bincount(cells.ravel(), minlength=n_lions * k * n_classes).reshape(n_lions, k, n_classes) / len(y)
    apart = entr(joint.sum(axis=1)).sum(axis=1) + entr(joint.sum(axis=2)).sum(axis=1)
    return within / max(total, 1e-12), 2 * (apart - entr(joint).sum(axis=(1, 2))) / np.maximum(apart, 1e-12)


def find_prototypes(features: np.ndarray, y: np.ndarray, k: int, swarm: LionSwarm, seed: int) -> Prototypes:
    """With fewer than `k` distinct rows, some centres are repeated."""
    from sklearn.cluster import KMeans, kmeans_plusplus  # slow to import, and not needed to predict

    mean, spread = z_scale(features)
    z = (features - mean) / spread
    low, span = z.min(axis=0), np.ptp(z, axis=0) + 1e-12
    count = min(k, len(np.unique(z.round(4), axis=0)))

    def placed(points: np.ndarray) -> np.ndarray:
        return low + span * points.reshape(-1, count, z.shape[1])

    def costs(points: np.ndarray) -> np.ndarray:
        scatter, information = cluster_quality(z, y, placed(points))
        return scatter - INFORMATION_WEIGHT * information

    first = ((kmeans_plusplus(z, count, random_state=seed)[0] - low) / span).ravel()
    found = swarm.minimise(costs, first.size, rng=np.random.default_rng([seed, k]), first=first)
    centres = KMeans(count, init=placed(found.point)[0], n_init=1).fit(z).cluster_centers_
    scatter = float(cluster_quality(z, y, centres[None])[0][0])
    return Prototypes(mean, spread, centres[np.arange(k) % count], scatter, found.history)
