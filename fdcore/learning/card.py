"""A model's card: what it learned from, what it expects, and how it scored."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from fdcore.learning.classifier import Adaptation, Curve
from fdcore.learning.contract import Contract
from fdcore.learning.examples import Label
from fdcore.learning.scores import Calibration, Score


@dataclass(frozen=True)
class MapPoint:
    """A window in a two-dimensional map of the features. `label` indexes the classes."""

    x: float
    y: float
    label: int
    condition: str
    new: bool = False


@dataclass(frozen=True)
class Scope:
    """Where one of a model's classifiers applies.

    `radius_db` is how far a recording's signature may lie from the nearest known one. `spans_conditions` says that a
    held-out test showed it to work at conditions that it had not seen. `unverified` indexes the classes of which it
    has seen no example at its conditions.
    """

    conditions: tuple[str, ...]
    rpm_range: tuple[float, float] | None
    radius_db: float
    spans_conditions: bool
    calibration: Calibration
    unverified: tuple[int, ...] = ()
    verified_radius_db: float = 0.0


@dataclass(frozen=True)
class Training:
    """`counts` is the labelled examples of each class. `rules_score` is the rules' balanced accuracy on the same
    test examples, or None when the labels are not names that the rules use. `split` is equal for models that were
    tested on the same examples in the same folds.
    """

    counts: tuple[int, ...]
    unlabelled: int
    machines: tuple[str, ...]
    score: Score
    rules_score: float | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]
    curves: tuple[Curve, ...]
    feature_map: tuple[MapPoint, ...]
    seconds: float
    split: str = ""


@dataclass(frozen=True)
class Transfer:
    """`before` and `after` are on new samples that were left out, and None when there were too few to leave any.

    `old_before` and `old_after` are the accuracy of the old and the new classifier on stored windows of the old
    conditions, which the old one trained on. The old one goes on serving those conditions.
    """

    condition: str
    asked: Adaptation
    used: Adaptation
    counts: tuple[int, ...]
    candidates: dict[str, float]
    before: Score | None
    after: Score | None
    old_before: float
    old_after: float
    warnings: tuple[str, ...]
    map_before: tuple[MapPoint, ...]
    map_after: tuple[MapPoint, ...]
    seconds: float


@dataclass(frozen=True)
class Card:
    """`scopes` has one entry for the training and one for each transfer since. `parent` names the model that the last
    transfer began from, and `comparison` the comparison of methods that it was trained for.
    """

    method: str
    preset: str
    settings: dict[str, Any]
    seed: int
    classes: tuple[Label, ...]
    contract: Contract
    created_at: datetime
    training: Training
    scopes: tuple[Scope, ...]
    transfers: tuple[Transfer, ...] = ()
    machine_types: tuple[str, ...] = ()
    parent: str | None = None
    comparison: str | None = None

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for scope in self.scopes for name in scope.conditions))
