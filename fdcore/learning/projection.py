"""Semi-supervised local Fisher discriminant analysis (Sugiyama, Idé, Nakajima and Sese 2010), linear or kernel.

| `beta` | linear | Gaussian kernel |
|---|---|---|
| 1 | PCA | KPCA |
| 0 | LFDA | KLFDA |
| between | SELF | KSELF |
"""

from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigs
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics.pairwise import euclidean_distances

from fdcore.learning.examples import UNLABELLED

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
    classes: list[np.ndarray]  # positions in `labelled`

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
        between, within = (np.diag(weights.sum(axis=1)) - weights for weights in (between, within))
        classes = [np.flatnonzero(y[labelled] == label) for label in np.unique(y[labelled])]
        return cls(squared, labelled, between, within, classes)

    def within_times(self, values: np.ndarray) -> np.ndarray:
        """The within-class Laplacian of all rows times `values`. It has one block per class."""
        product = np.zeros_like(values)
        for members in self.classes:
            product[self.labelled[members]] = self.within[np.ix_(members, members)] @ values[self.labelled[members]]
        return product

    def apart_times(self, values: np.ndarray, beta: float) -> np.ndarray:
        """The between-class Laplacian, blended with that of the total scatter, times `values`."""
        product = beta * (values - values.mean(axis=0))
        product[self.labelled] += (1 - beta) * (self.between @ values[self.labelled])
        return product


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
            rows, (values, vectors) = x, self._solve_linear(x, graph)
        else:
            self.support_, rows = x, self._kernel(x, x, graph.squared)
            values, vectors = self._solve_dual(rows, graph)
        order = np.argsort(-values)[: self.n_components]
        self.eigenvalues_, vectors = values[order].clip(0), vectors[:, order]
        projected = rows @ vectors
        projected -= projected.mean(axis=0)
        signs = np.where(projected[np.abs(projected).argmax(axis=0), np.arange(order.size)] < 0, -1, 1)
        self.weights_ = vectors * signs * np.sqrt(self.eigenvalues_)
        return self

    def _pull(self, within_trace: float, size: int) -> float:
        """The weight of the identity. Without it, the within-class scatter of few labels is singular."""
        return self.beta or _RIDGE * max(within_trace / size, 1e-6)

    def _solve_linear(self, x: np.ndarray, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        together = (1 - self.beta) * x.T @ graph.within_times(x)
        together[np.diag_indices_from(together)] += self._pull(np.trace(together), len(together))
        return linalg.eigh(x.T @ graph.apart_times(x, self.beta), together)

    def _solve_dual(self, kernel: np.ndarray, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        """KBKa = λK((1 - β)LK + βI)a. Cancelling the leading K leaves one factorisation and a few products with K,
        in place of two full eigenproblems.
        """
        size = len(kernel)
        together = (1 - self.beta) * graph.within_times(kernel)
        together[np.diag_indices(size)] += self._pull(np.trace(together), size)
        factors = linalg.lu_factor(together, check_finite=False)

        def step(a: np.ndarray) -> np.ndarray:
            return linalg.lu_solve(factors, graph.apart_times(kernel @ a, self.beta), check_finite=False)

        found = None
        if size > 4 * self.n_components + 20:
            operator, start = (
                LinearOperator((size, size), step, dtype=float),
                np.random.default_rng(0).standard_normal(size),
            )
            with suppress(ArpackError):  # too few different rows to iterate on
                found = eigs(operator, self.n_components, which="LR", v0=start, tol=1e-10)
        values, vectors = (part.real for part in found or linalg.eig(step(np.eye(size))))
        norms = np.einsum("ij,ij->j", kernel @ vectors, together @ vectors)
        return values, np.divide(vectors, np.sqrt(np.abs(norms)), out=np.zeros_like(vectors), where=norms > 1e-12)

    def _kernel(self, a: np.ndarray, b: np.ndarray, squared: np.ndarray | None = None) -> np.ndarray:
        if self.kernel == "linear":
            return a @ b.T
        squared = euclidean_distances(a, b, squared=True) if squared is None else squared
        # Scaled by sigma², near neighbours are as far apart as they were, so beta means the same with any width.
        return self.width**2 * np.exp(squared / (-2 * self.width**2))

    def transform(self, x: np.ndarray) -> np.ndarray:
        x = np.asarray(x, float)
        if self.kernel is None:
            return x @ self.weights_
        chunks = (x[start : start + _CHUNK] for start in range(0, len(x), _CHUNK))
        return np.vstack([self._kernel(chunk, self.support_) @ self.weights_ for chunk in chunks])
