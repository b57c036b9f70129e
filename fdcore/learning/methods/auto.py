"""The default method. Defect orders recognise a fault on any machine; spectral shape is sharper on known ones.

Which of the two to trust, or both, is decided by the hardest held-out test that the training data allows.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax

from fdcore.diagnosis.analysis import analyse
from fdcore.diagnosis.symptoms import Symptoms, symptoms
from fdcore.learning.classifier import Adaptation, Classifier, State, aligned
from fdcore.learning.contract import Contract, cut_windows, window_for_turns
from fdcore.learning.examples import Example, Label
from fdcore.learning.progress import Progress
from fdcore.learning.scores import balanced_accuracy
from fdcore.learning.shape import band_power, decibels
from fdcore.learning.splits import HeldOut, inner_plan
from fdcore.learning.windows import Windows, mean_by_example
from fdcore.signals.quality import inspect

# The columns of a row: whether orders could be measured, whether a bearing was given, the symptoms, the band levels.
_MEASURED, _HAS_BEARING, _FIRST = 0, 1, 2
_LONGEST_S = 15.0
_VISIBLE = 0.5  # a symptom at about three quarters of the rules' threshold
_BLENDS = {"defect orders": (1.0, 0.0), "spectral shape": (0.0, 1.0), "defect orders and spectral shape": (1.0, 1.0)}


@dataclass(frozen=True)
class AutoSettings:
    turns: float = 6.0  # per window
    bands: int = 40
    scatter_db: float = 1.0  # added to each band's spread: no two mountings agree more closely
    order_penalty: float = 0.02  # L2, against a loss averaged over the classes
    inner_folds: int = 5


class AutoClassifier(Classifier):
    PRESETS: ClassVar[dict[str, AutoSettings]] = {"quick": AutoSettings(), "paper": AutoSettings()}
    settings: AutoSettings

    @classmethod
    def fit_contract(cls, contract: Contract, examples: Sequence[Example], settings: Any) -> Contract:
        window = window_for_turns(examples, contract.rate_hz, turns=settings.turns, least=256, most=16_384)
        return replace(contract, window=window)

    @property
    def _orders(self) -> slice:
        return slice(_FIRST, _FIRST + len(Symptoms._fields) * self.contract.n_channels)

    @property
    def _bands(self) -> slice:
        return slice(self._orders.stop, None)

    def inputs(self, samples: np.ndarray, example: Example, *, most: int) -> np.ndarray:
        windows = cut_windows(samples, self.contract.window, most=min(most, 24))
        levels = decibels(band_power(windows, self.settings.bands)).reshape(len(windows), -1)
        found = [
            symptoms(analyse(inspect(signal).samples[: int(_LONGEST_S * signal.rate_hz)], signal, source.setup))
            for signal, source in zip(example.signals(), example.sources, strict=True)
        ]
        # Evidence counts from about half the rules' threshold, and much more of it adds little.
        strengths = np.log1p(np.ravel([one or Symptoms() for one in found]) ** 3) / np.log(2)
        known = (None not in found, all(source.setup.bearing for source in example.sources))
        whole = np.concatenate((known, 2 * np.tanh(strengths / 2)))
        return np.hstack((np.tile(whole, (len(levels), 1)), levels), dtype=np.float32)

    def fit(self, data: Windows, progress: Progress) -> Self:
        data = data.labelled
        plan = inner_plan(data, self.settings.inner_folds)
        answers: dict[str, list[np.ndarray]] = {name: [] for name in _BLENDS}
        truth = []
        for fold, test in enumerate(plan.tests):
            self._fit_parts(data[~test])
            held = data[test]
            truth.append(held.y[np.unique(held.example, return_index=True)[1]])
            for name, blend in _BLENDS.items():
                self.blend_ = np.array(blend)
                answers[name].append(mean_by_example(self.predict_proba(held.x), held.example).argmax(axis=1))
            progress((fold + 1) / (len(plan.tests) + 1))

        # Among near equals, orders win a test on other machines, since they hold for machines not yet met. A test on
        # the same machines says nothing about that, and shape then has the better chance of seeing a faint fault.
        ranked = list(_BLENDS) if plan.held_out is HeldOut.MACHINES else list(_BLENDS)[1:] + list(_BLENDS)[:1]
        scores = {
            name: balanced_accuracy(np.hstack(truth), np.hstack(answers[name])) if truth else 0 for name in ranked
        }
        enough = max(scores.values()) - self._margin(plan.held_out, truth)
        chosen = next(name for name in ranked if scores[name] >= enough)
        tried = ", ".join(f"{name} {score:.0%}" for name, score in scores.items())
        self.notes_ = (f"Uses {chosen}, chosen on {plan.held_out.words} within the training data ({tried}).",)
        self.blend_ = np.array(_BLENDS[chosen])
        self._fit_parts(data)
        progress(1)
        return self

    def _margin(self, held_out: HeldOut, truth: list[np.ndarray]) -> float:
        """By how much a later blend must win. A handful of machines cannot show a small difference, and without a
        healthy one among them the test cannot see shape's worst habit: calling an unknown sound machine faulty.
        """
        if held_out is not HeldOut.MACHINES:
            return 0.01
        untested = set(self.classes) - {self.classes[label] for label in np.hstack(truth)}
        return 0.25 if any(label.is_healthy for label in untested) else 0.05

    def _fit_parts(self, data: Windows) -> None:
        self._fit_orders(data)
        self._fit_shape(data)

    def _fit_orders(self, data: Windows) -> None:
        from sklearn.linear_model import LogisticRegression  # slow to import, and not needed to predict

        each = data[np.unique(data.example, return_index=True)[1]]
        x, y = each.x[:, self._orders].astype(float), each.y
        weights = each.balanced_weights() / len(each)
        self.needs_bearing_ = np.array(each.x[:, _HAS_BEARING].all())
        healthy = [index for index, label in enumerate(self.classes) if label.is_healthy]
        if healthy:
            # Where faults are often invisible and healthy examples rare, "nothing visible" would be learned as a
            # fault. So a faulty example that shows nothing hardly counts, and showing nothing counts as healthy.
            weights[(x.max(axis=1) < _VISIBLE) & ~np.isin(y, healthy)] *= 0.1
            x, y = np.vstack((x, np.zeros(x.shape[1]))), np.append(y, healthy[0])
            weights = np.append(weights, 0.5 / len(self.classes))
        model = LogisticRegression(C=1 / self.settings.order_penalty, max_iter=200).fit(x, y, weights)
        self.order_weights_ = np.zeros((x.shape[1] + 1, len(self.classes)))
        self.order_weights_[:, -len(model.coef_) :] = np.vstack((model.coef_.T, model.intercept_))

    def _fit_shape(self, data: Windows) -> None:
        """Nearest class mean, after whitening by how levels vary within a class: linear discriminant analysis."""
        levels, weights = data.x[:, self._bands].astype(float), data.balanced_weights()
        members = [data.y == label for label in range(len(self.classes))]
        means = np.stack([np.average(levels[member], axis=0, weights=weights[member]) for member in members])
        spread = levels - means[data.y]
        covariance = (spread.T * weights) @ spread / len(spread)
        # A change of gain moves all bands together.
        covariance += self.settings.scatter_db**2 * (np.eye(len(covariance)) + 1)
        directions = np.linalg.solve(covariance, means.T)
        self.shape_weights_ = np.vstack((directions, -0.5 * (means.T * directions).sum(axis=0)))

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        orders = softmax(x[:, self._orders] @ self.order_weights_[:-1] + self.order_weights_[-1], axis=1)
        # Neighbouring bands are far from independent, which makes the discriminant much too sure of itself.
        shape = softmax((x[:, self._bands] @ self.shape_weights_[:-1] + self.shape_weights_[-1]) / 4, axis=1)
        # The floor keeps one part's certainty from silencing the other.
        joint = (orders + 1e-3) ** self.blend_[0] * (shape + (0.05 if self.blend_[0] else 1e-9)) ** self.blend_[1]
        return joint / joint.sum(axis=1, keepdims=True)

    def embed(self, x: np.ndarray) -> np.ndarray:
        if not self.relies_on_shape:
            return x[:, self._orders].copy()
        return np.hstack((3 * self.blend_[0] * x[:, self._orders], x[:, self._bands]))

    def adapted(self, source: Windows, target: Windows, how: Adaptation, progress: Progress) -> Self:
        """Orders mean the same at any load, so only the shape is moved."""
        adapted = copy.deepcopy(self)
        adapted._fit_shape(aligned(source, target, how))
        adapted._fit_orders(
            Windows.joined([source, replace(target, example=target.example + source.example.max() + 1)])
        )
        if len(np.unique(target.y)) == len(self.classes) and not self.relies_on_shape:
            adapted.blend_ = np.ones(2)
        progress(1)
        return adapted

    @property
    def relies_on_shape(self) -> bool:
        return bool(self.blend_[1])

    def objection(self, x: np.ndarray, best: Label) -> str | None:
        if not self.blend_[0]:
            return None
        if not x[0, _MEASURED]:
            return "The model reads defect orders, and needs the speed and at least 8 turns of the shaft."
        if self.needs_bearing_ and not x[0, _HAS_BEARING]:
            return "The model reads defect orders, and needs this point's bearing."
        if not self.relies_on_shape and not best.is_healthy and x[0, self._orders].max() < _VISIBLE:
            return "The recording shows none of the symptoms by which the model knows its faults."
        return None

    def state(self) -> State:
        return {
            name: getattr(self, f"{name}_") for name in ("blend", "needs_bearing", "order_weights", "shape_weights")
        }

    def restore(self, state: State) -> Self:
        self.blend_, self.needs_bearing_ = state["blend"], state["needs_bearing"]
        self.order_weights_, self.shape_weights_ = state["order_weights"], state["shape_weights"]
        return self
