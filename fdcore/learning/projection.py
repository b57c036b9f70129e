"""Semi-supervised local Fisher discriminant analysis (Sugiyama, Idé, Nakajima and Sese 2010), linear or kernel.

| `beta` | linear | Gaussian kernel |
|---|---|---|
| 1 | PCA | KPCA |
| 0 | LFDA | KLFDA |
| between | SELF | KSELF |
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics.pairwise import euclidean_distances

from fdcore.learning.examples import UNLABELLED

_RANK_TOLERANCE = 1e-10
_RIDGE = 1e-6
_CHUNK = 2048


@dataclass(frozen=True, eq=False)
class Graph:
    """What does not depend on the kernel's width: squared distances, and the between-class and within-class
    Laplacians of the rows listed in `labelled`.
    """

    squared: np.ndarray
    labelled: np.ndarray
    between: np.ndarray
    within: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray, neighbour: int) -> "Graph":
        squared = euclidean_distances(x, squared=True)
        labelled = np.flatnonzero(y != UNLABELLED)
        rank = min(neighbour, len(x) - 1)
        # Duplicates would have a scale of zero.
        scale = np.sqrt(np.partition(squared[labelled], rank, axis=1)[:, rank].clip(1e-12 * squared.max() + 1e-30))
        affinity = np.exp(-squared[np.ix_(labelled, labelled)] / np.outer(scale, scale))
        same = y[labelled, None] == y[labelled]
        within = affinity * same / same.sum(axis=1)
        between = np.where(same, affinity, 1) / max(1, labelled.size) - within
        return cls(squared, labelled, *(np.diag(weights.sum(axis=1)) - weights for weights in (between, within)))


class LocalFisher(TransformerMixin, BaseEstimator):
    """Projects onto the directions that part the classes (label -1 is unlabelled), or at `beta` 1 hold most variance.

    `width` is the Gaussian kernel's sigma. With a kernel, time grows as the cube of the rows and memory as the square.
    """

    def __init__(
        self,
        n_components: int = 2,
        *,
        beta: float = 0.5,
        kernel: Literal["gaussian", "linear"] | None = "gaussian",
        width: float = 1.0,
        neighbour: int = 7,
    ) -> None:
        self.n_components = n_components
        self.beta = beta
        self.kernel = kernel
        self.width = width
        self.neighbour = neighbour

    def fit(self, x: np.ndarray, y: np.ndarray, graph: Graph | None = None) -> Self:
        """`graph` saves recomputing `Graph.of(x, y, neighbour)` for each width."""
        x = np.asarray(x, float)
        graph = graph or Graph.of(x, np.asarray(y), self.neighbour)
        if self.kernel is None:
            self.eigenvalues_, self.weights_ = self._solve(x, graph)
            return self
        # The rows of z have the kernel as their inner products, so the linear problem on them is the kernel one.
        values, vectors = linalg.eigh(self._kernel(x, x, graph.squared), driver="evd", check_finite=False)
        kept = values >= _RANK_TOLERANCE * max(values[-1], 1e-30)
        roots, vectors = np.sqrt(values[kept]), vectors[:, kept]
        self.eigenvalues_, directions = self._solve(vectors * roots, graph)
        self.support_, self.weights_ = x, (vectors / roots) @ directions
        return self

    def _solve(self, z: np.ndarray, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        known, centred, size = z[graph.labelled], z - z.mean(axis=0), z.shape[1]
        apart = (1 - self.beta) * known.T @ (graph.between @ known) + self.beta * centred.T @ centred
        together = (1 - self.beta) * known.T @ (graph.within @ known)
        # Without the term in beta, the within-class scatter of few labels is singular.
        together[np.diag_indices(size)] += self.beta or _RIDGE * max(np.trace(together) / size, 1e-6)
        count = min(self.n_components, size)
        values, vectors = linalg.eigh(apart, together, subset_by_index=(size - count, size - 1), check_finite=False)
        values, vectors = values[::-1].clip(0), vectors[:, ::-1]
        projected = centred @ vectors
        signs = np.where(projected[np.abs(projected).argmax(axis=0), np.arange(count)] < 0, -1, 1)
        return values, vectors * signs * np.sqrt(values)

    def _kernel(self, a: np.ndarray, b: np.ndarray, squared: np.ndarray | None = None) -> np.ndarray:
        if self.kernel == "linear":
            return a @ b.T
        return np.exp((euclidean_distances(a, b, squared=True) if squared is None else squared) / (-2 * self.width**2))

    def transform(self, x: np.ndarray) -> np.ndarray:
        x = np.asarray(x, float)
        if self.kernel is None:
            return x @ self.weights_
        chunks = (x[start : start + _CHUNK] for start in range(0, len(x), _CHUNK))
        return np.vstack([self._kernel(chunk, self.support_) @ self.weights_ for chunk in chunks])
