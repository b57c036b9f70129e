"""A trained model: its answers, and when it declines to give one."""

from dataclasses import dataclass, replace

import numpy as np

from fdcore.errors import NotEnoughData
from fdcore.learning.card import Card, Scope
from fdcore.learning.classifier import Classifier
from fdcore.learning.examples import Example, Label
from fdcore.learning.shape import distances_db, signature
from fdcore.learning.windows import Windows

CONFIDENT = 0.8
ANSWER_WINDOWS = 32
_SPEED_MARGIN = 0.06


@dataclass(frozen=True)
class Answer:
    """`label` is the best class even when the model abstains, and None only if it could not read the recording.

    `reason` says why it does not apply. `transferable` says that a few labels at this condition would mend that.
    """

    label: Label | None
    confidence: float | None
    applies: bool
    reason: str = ""
    transferable: bool = False
    verified: bool = True
    probabilities: tuple[float, ...] = ()

    @property
    def confident_fault(self) -> bool:
        sure = self.applies and self.verified and (self.confidence or 0) >= CONFIDENT
        return sure and self.label is not None and not self.label.is_healthy


@dataclass(frozen=True, eq=False)
class Expert:
    """A classifier for some conditions. It keeps a sample of its labelled windows, so that it can be carried over
    without the recordings, and the `signatures` of what it knows.

    When some classes are unverified, the first `n_verified` signatures are of the new examples, and `base` is the
    expert that it was adapted from.
    """

    classifier: Classifier
    scope: Scope
    memory: Windows
    signatures: np.ndarray
    n_verified: int = 0
    base: "Expert | None" = None

    def probabilities(self, x: np.ndarray, sound: np.ndarray) -> np.ndarray:
        """For the windows and the signature of one example, before calibration."""
        if self.base is None:
            return self.classifier.predict_proba(x).mean(axis=0)
        # Nothing here shows where the unverified classes went. So the new examples claim only what sounds like them,
        # and the rest is shared among the other classes as it was before.
        unverified = np.isin(np.arange(len(self.classifier.classes)), self.scope.unverified)
        familiar = distances_db(sound[None], self.signatures[: self.n_verified]).min() <= self.scope.verified_radius_db
        own = self.classifier.predict_proba(x).mean(axis=0) if familiar else self.base.probabilities(x, sound)
        own = (own + 1e-9) * (unverified != familiar)
        return own / own.sum()

    def distance_db(self, sound: np.ndarray) -> float:
        return float(distances_db(sound[None], self.signatures).min())

    def mismatch(self, example: Example) -> str | None:
        """How the example's operating condition differs from those that this expert knows."""
        scope = self.scope
        if example.rpm and scope.rpm_range:
            low, high = scope.rpm_range
            if not low * (1 - _SPEED_MARGIN) <= example.rpm <= high * (1 + _SPEED_MARGIN):
                known = f"{low:g}" if low == high else f"{low:g} to {high:g}"
                return f"The model knows {known} rpm, not {example.rpm:g}."
        if example.condition and scope.conditions and example.condition not in scope.conditions:
            return None if scope.spans_conditions else f"The model has not seen the condition {example.condition}."
        return None


@dataclass(frozen=True, eq=False)
class Model:
    card: Card
    experts: tuple[Expert, ...]

    def read(self, example: Example, *, most: int = ANSWER_WINDOWS) -> tuple[np.ndarray, np.ndarray]:
        """The example's windows and signature."""
        return read_example(self.experts[0].classifier, example, most=most)

    def answer(self, example: Example) -> Answer:
        try:
            x, sound = self.read(example)
        except NotEnoughData as error:
            return Answer(None, None, applies=False, reason=str(error))
        expert = self.expert_for(example, sound)
        probabilities = expert.scope.calibration(expert.probabilities(x, sound))
        best = int(probabilities.argmax())
        label = self.card.classes[best]
        unfit = self._unfit_signal(example, expert) or expert.classifier.objection(x, label)
        unlike = None
        if expert.classifier.relies_on_shape:
            unlike = expert.mismatch(example)
            if not unlike and (distance_db := expert.distance_db(sound)) > expert.scope.radius_db:
                unlike = (
                    f"The spectrum is unlike any that the model learned from: {distance_db:.1f} dB from the nearest, "
                    f"where {expert.scope.radius_db:.1f} dB is the limit."
                )
        return Answer(
            label,
            float(probabilities[best]),
            applies=not (unfit or unlike),
            reason=unfit or unlike or "",
            transferable=bool(unlike and not unfit),
            verified=best not in expert.scope.unverified,
            probabilities=tuple(probabilities.tolist()),
        )

    def expert_for(self, example: Example, sound: np.ndarray) -> Expert:
        """The newest expert that names the example's condition; else one that knows its speed and sounds nearest."""
        named = [expert for expert in self.experts if example.condition in expert.scope.conditions]
        if named:
            return named[-1]
        return min(
            self.experts,
            key=lambda one: (one.mismatch(replace(example, condition=None)) is not None, one.distance_db(sound)),
        )

    def _unfit_signal(self, example: Example, expert: Expert) -> str | None:
        contract = self.card.contract
        if not expert.classifier.relies_on_shape:
            return None
        if (rate_hz := min(source.rate_hz for source in example.sources)) < 0.95 * contract.rate_hz:
            return f"The model needs a rate of {contract.rate_hz:g} Hz or more, not {rate_hz:g}."
        if contract.keeps_level and any(source.unit.calibrated != contract.calibrated for source in example.sources):
            return f"The model learned from {'calibrated' if contract.calibrated else 'uncalibrated'} signals only."
        return None


def read_example(classifier: Classifier, example: Example, *, most: int) -> tuple[np.ndarray, np.ndarray]:
    contract = classifier.contract
    if contract.points and tuple(source.point for source in example.sources) != contract.points:
        raise NotEnoughData(f"The model needs these points, recorded together: {', '.join(contract.points)}.")
    # Loaded once, however often the method asks.
    example = example.loaded()
    samples = contract.conform(example.signals())
    return classifier.inputs(samples, example, most=most), signature(samples, contract.window)
