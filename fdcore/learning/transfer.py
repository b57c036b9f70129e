"""Carry a model to a new operating condition with a few labelled samples."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from fdcore.errors import NotEnoughData
from fdcore.learning.card import MapPoint, Scope, Transfer
from fdcore.learning.classifier import Adaptation
from fdcore.learning.dataset import Dataset, feature_map, read_dataset
from fdcore.learning.examples import Example, Label, later_acquisitions
from fdcore.learning.model import Expert, Model
from fdcore.learning.progress import SILENT, Progress
from fdcore.learning.scores import Calibration, Score, balanced_accuracy, score
from fdcore.learning.shape import distances_db
from fdcore.learning.splits import HeldOut, group_folds
from fdcore.learning.training import MEMORY_PER_CLASS, conditions_and_speeds
from fdcore.learning.windows import Windows

# Among equals the earlier wins, and the first is used when there is too little to compare them on.
CANDIDATES = (Adaptation.CLASS_MMD, Adaptation.FINE_TUNE, Adaptation.GLOBAL_MMD, Adaptation.NONE)
_WINDOWS_PER_CLASS = 64
_MAP_PER_CLASS = 40
_SAME_STATE_DB = 2.0  # between recordings of one machine in one state, with the sensor left in place
_FEW_RUNS = 2  # per class: fewer say little about the next recording


@dataclass(frozen=True, eq=False)
class _Trial:
    """Each candidate's answers on left-out samples: a list of (n_examples, n_classes), one per fold."""

    held_out: HeldOut
    truth: list[np.ndarray]
    answers: dict[Adaptation, list[np.ndarray]]
    runs: int

    def accuracy(self, how: Adaptation, folds: Sequence[int]) -> float:
        answers = np.concatenate([self.answers[how][fold] for fold in folds]).argmax(axis=1)
        return balanced_accuracy(np.concatenate([self.truth[fold] for fold in folds]), answers)

    def best(self, candidates: Sequence[Adaptation], *, without: int | None = None) -> Adaptation:
        folds = [fold for fold in range(len(self.truth)) if fold != without]
        return max(candidates, key=lambda how: self.accuracy(how, folds))

    def answers_of_best(self, candidates: Sequence[Adaptation]) -> np.ndarray:
        """Each fold is answered by the candidate that won on the others, so choosing does not flatter the score."""
        return np.concatenate([self.answers[self.best(candidates, without=f)][f] for f in range(len(self.truth))])

    def score(self, answers: np.ndarray) -> Score:
        return score(np.concatenate(self.truth), answers, self.held_out, runs=self.runs, groups=self.runs)


def usable_samples(model_classes: Sequence[Label], examples: Sequence[Example]) -> tuple[list[Example], list[str]]:
    """The examples whose label the model knows, relabelled as its classes, and warnings about the rest."""
    kept, unknown = [], set()
    for one in examples:
        if one.label:
            label = next((label for label in (one.label, Label(one.label.name)) if label in model_classes), None)
            if label:
                kept.append(replace(one, label=label))
            else:
                unknown.add(str(one.label))
    warning = (
        f"Left out, because the model has no such class: {', '.join(sorted(unknown))}. Train a new model to add it."
    )
    return kept, [warning] if unknown else []


def adapt(
    model: Model,
    examples: Sequence[Example],
    condition: str,
    *,
    how: Adaptation = Adaptation.AUTO,
    parent: str | None = None,
    progress: Progress = SILENT,
) -> Model:
    """A model that also serves `condition`, at which `examples` were taken. The old conditions are served as before."""
    started, card = time.perf_counter(), model.card
    samples, warnings = usable_samples(card.classes, examples)
    if not samples:
        names = ", ".join(map(str, card.classes))
        raise NotEnoughData(f"No recording at {condition} has one of the model's labels ({names}). Label at least one.")
    rng = np.random.default_rng(card.seed)
    data = _read(model, samples, progress.part(0, 0.1, "Reading recordings"))
    # An expert that is itself partly unverified is a poor start, however near it sounds.
    source = min(model.experts, key=lambda one: (bool(one.base), np.mean([one.distance_db(s) for s in data.origins.x])))
    counts = np.bincount(data.origins.y, minlength=len(card.classes))

    # With one class there is nothing to choose by: calling everything that class would score best.
    candidates = CANDIDATES if how is Adaptation.AUTO and np.count_nonzero(counts) > 1 else (how,)
    if candidates == (Adaptation.AUTO,):
        candidates = CANDIDATES[:1]
    trial = _try(model, source, data, candidates, progress.part(0.1, 0.8))
    used = trial.best(candidates) if trial else candidates[0]
    expert = _adapted(source, data, np.ones(len(data.examples), bool), used, progress.part(0.8, 1, "Final model"))

    before = after = None
    calibration = replace(source.scope.calibration, doubt=max(source.scope.calibration.doubt, 1 / 3))
    if trial:
        answers = trial.answers_of_best(candidates)
        before, after = trial.score(np.concatenate(trial.answers[Adaptation.NONE])), trial.score(answers)
        calibration = Calibration.fitting(np.concatenate(trial.truth), answers, runs=trial.runs)
    speeds = conditions_and_speeds(data.examples)[1]
    expert = replace(
        expert, scope=replace(expert.scope, conditions=(condition,), rpm_range=speeds, calibration=calibration)
    )

    old, new = source.memory.sample(_MAP_PER_CLASS, rng), data.windows.sample(_MAP_PER_CLASS, rng)
    transfer = Transfer(
        condition=condition,
        asked=how,
        used=used,
        counts=tuple(counts.tolist()),
        candidates={str(one): trial.accuracy(one, range(len(trial.truth))) for one in candidates} if trial else {},
        before=before,
        after=after,
        old_before=balanced_accuracy(old.y, source.classifier.predict_proba(old.x).argmax(axis=1)),
        old_after=balanced_accuracy(old.y, expert.classifier.predict_proba(old.x).argmax(axis=1)),
        warnings=(*warnings, *data.warnings, *_doubts(card.classes, counts, before, after)),
        map_before=_map(source.classifier.embed(old.x), source.classifier.embed(new.x), old, new, condition),
        map_after=_map(*source.classifier.features_after(expert.classifier, old, new, used), old, new, condition),
        seconds=time.perf_counter() - started,
    )
    card = replace(
        card,
        created_at=datetime.now().astimezone(),
        scopes=(*card.scopes, expert.scope),
        transfers=(*card.transfers, transfer),
        parent=parent,
    )
    return Model(card, (*model.experts, expert))


def _read(model: Model, samples: Sequence[Example], progress: Progress) -> Dataset:
    windows = _WINDOWS_PER_CLASS * len({one.label for one in samples})
    return read_dataset(model.experts[0].classifier, samples, windows=windows, progress=progress)


def _adapted(source: Expert, data: Dataset, chosen: np.ndarray, how: Adaptation, progress: Progress) -> Expert:
    target, sounds = data.of(chosen), data.origins[chosen]
    missing = tuple(sorted(set(range(len(source.classifier.classes))) - set(target.y.tolist())))
    scope = Scope((), None, source.scope.radius_db, False, source.scope.calibration, missing)
    rng = np.random.default_rng(source.classifier.random_state)
    if how is Adaptation.NONE:
        return Expert(source.classifier, scope, source.memory, np.vstack((sounds.x, source.signatures)))
    classifier = source.classifier.adapted(source.memory, target, how, progress)
    # The next transfer starts from this condition's windows, and the old ones for classes that it lacks.
    recent = replace(target, example=target.example + source.memory.example.max() + 1).sample(MEMORY_PER_CLASS, rng)
    memory = Windows.joined([recent, source.memory[np.isin(source.memory.y, missing)]])
    if not missing or not classifier.relies_on_shape:
        return Expert(classifier, scope, memory, sounds.x)
    # The missing classes are expected to have moved about as the known ones did.
    nearest = distances_db(sounds.x, source.signatures).argmin(axis=1)
    expected = source.signatures + (sounds.x - source.signatures[nearest]).mean(axis=0)
    apart = np.where(sounds.run[:, None] == sounds.run, np.inf, distances_db(sounds.x, sounds.x)).min(axis=1)
    spread_db = 1.25 * float(np.median(apart[np.isfinite(apart)])) if np.isfinite(apart).any() else 0.0
    scope = replace(scope, verified_radius_db=min(max(_SAME_STATE_DB, spread_db), scope.radius_db))
    return Expert(classifier, scope, memory, np.vstack((sounds.x, expected, source.signatures)), len(sounds), source)


def _try(
    model: Model, source: Expert, data: Dataset, candidates: Sequence[Adaptation], progress: Progress
) -> _Trial | None:
    """Leave out whole runs if every class has two, else half of its recordings, else half of each recording."""
    held_out, tests = HeldOut.RECORDINGS, group_folds(data.origins.y, data.origins.run, 2)
    runs = np.unique(data.origins.run).size
    if not tests:
        later = later_acquisitions(data.examples, 0.5)
        if set(data.origins.y[later].tolist()) != set(data.origins.y.tolist()):
            halves = [replace(one.part(half / 2, (half + 1) / 2), key=half) for half in (0, 1) for one in data.examples]
            try:
                data = _read(model, halves, SILENT)
            except NotEnoughData:
                return None
            later = np.array([one.key == 1 for one in data.examples])
        held_out, tests = HeldOut.LATER_PARTS, [later, ~later]
        if any(set(data.origins.y[test].tolist()) != set(data.origins.y.tolist()) for test in tests):
            return None
    work = [(how, test) for how in dict.fromkeys((*candidates, Adaptation.NONE)) for test in tests]
    answers: dict[Adaptation, list[np.ndarray]] = {how: [] for how, _ in work}
    for number, (how, test) in enumerate(work):
        part = progress.part(
            number / len(work), (number + 1) / len(work), f"Trying {how}, test {len(answers[how]) + 1}"
        )
        expert = _adapted(source, data, ~test, how, part)
        answers[how].append(np.stack([expert.probabilities(x, sound) for x, sound in data.each(test)]))
    return _Trial(held_out, [data.origins.y[test] for test in tests], answers, runs)


def _doubts(classes: Sequence[Label], counts: np.ndarray, before: Score | None, after: Score | None) -> list[str]:
    doubts = []
    if missing := [str(label) for label, count in zip(classes, counts, strict=True) if not count]:
        doubts.append(f"Unverified at this condition, for want of a sample: {', '.join(missing)}.")
    if before is None or after is None:
        doubts.append("The samples are too few and too short to leave any out, so the result could not be checked.")
    elif after.held_out is HeldOut.LATER_PARTS:
        doubts.append(
            "The labels are too few to judge by: the check used other parts of the same runs, which flatters the "
            f"result. Label {_FEW_RUNS} recordings of each class, taken at least an hour apart."
        )
    if before and after and after.balanced_accuracy < before.balanced_accuracy:
        doubts.append("The adapted model did worse than the original on the left-out samples.")
    return doubts


def _map(
    old_features: np.ndarray, new_features: np.ndarray, old: Windows, new: Windows, condition: str
) -> tuple[MapPoint, ...]:
    conditions = [""] * len(old) + [condition] * len(new)
    return feature_map(np.vstack((old_features, new_features)), np.hstack((old.y, new.y)), conditions, len(new))
