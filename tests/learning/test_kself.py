import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA, KernelPCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from fdcore.learning.projection import Graph, LocalFisher
from fdcore.learning.training import train
from tests.learning.plant import one_of_each

seeds = st.integers(0, 2**31)


def points(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(40) % 3
    x = rng.standard_normal((40, 5)) * [1, 2, 3, 4, 5] + 3 * rng.standard_normal((3, 5))[y]
    return x, np.where(np.arange(40) < 24, y, -1)


def assert_same_axes(a, b):
    assert [abs(np.corrcoef(a[:, i], b[:, i])[0, 1]) for i in range(a.shape[1])] == pytest.approx([1, 1], abs=1e-6)


@given(seeds, st.floats(0.05, 1))
def test_a_linear_kernel_gives_the_linear_method(seed, beta):
    x, y = points(seed)
    kernel, linear = (LocalFisher(beta=beta, kernel=name).fit(x, y) for name in ("linear", None))
    np.testing.assert_allclose(kernel.eigenvalues_, linear.eigenvalues_, rtol=1e-6)
    np.testing.assert_allclose(kernel.transform(x), linear.transform(x), rtol=1e-4, atol=1e-4)


@given(seeds)
def test_beta_one_is_principal_components(seed):
    x, y = points(seed)
    linear, pca = LocalFisher(beta=1, kernel=None).fit(x, y), PCA(2).fit(x)
    np.testing.assert_allclose(linear.eigenvalues_, pca.singular_values_**2)
    assert_same_axes(linear.transform(x), pca.transform(x))
    kernel_pca = KernelPCA(2, kernel="rbf", gamma=1 / (2 * 6**2)).fit_transform(x)
    assert_same_axes(LocalFisher(beta=1, width=6).fit_transform(x, y), kernel_pca)


def test_with_every_affinity_one_the_scatters_are_fishers(monkeypatch):
    x, y = (array[:24] for array in points(0))
    monkeypatch.setattr(np, "exp", np.ones_like)
    graph = Graph.of(x, y, 7)
    within, centred = x - np.stack([x[y == label].mean(axis=0) for label in y]), x - x.mean(axis=0)
    np.testing.assert_allclose(x.T @ graph.within @ x, within.T @ within)
    np.testing.assert_allclose(x.T @ (graph.between + graph.within) @ x, centred.T @ centred)


def test_only_the_kernel_parts_one_ring_from_another():
    x, y = make_circles(200, noise=0.05, factor=0.4, random_state=0)
    kernel, linear = (
        cross_val_score(
            make_pipeline(LocalFisher(1, beta=0.01, kernel=name, width=0.5), KNeighborsClassifier()), x, y
        ).mean()
        for name in ("gaussian", None)
    )
    assert kernel > 0.98 and linear < 0.85


@pytest.mark.parametrize("beta", [0, 0.5, 1])
def test_duplicated_rows_give_finite_features(beta):
    x, y = np.repeat([[0.0, 1], [1, 1]], 10, axis=0), np.repeat([0, 1], 10)
    assert np.isfinite(LocalFisher(1, beta=beta).fit_transform(x, y)).all()


def test_a_large_set_is_sampled_and_says_so():
    model = train(one_of_each(days=(0, 1)), method="kself", settings={"most_rows": 12})
    assert len(model.experts[0].classifier.projection_.support_) == 12
    assert "sample of 12" in model.card.training.notes[0]
