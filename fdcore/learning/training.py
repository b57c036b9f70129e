"""Train a model, and score it on the hardest honest test that the data allows."""

import hashlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import Any

import msgspec
import numpy as np

from fdcore.diagnosis.verdict import Fault
from fdcore.errors import NotEnoughData
from fdcore.learning.card import Card, Scope, Training
from fdcore.learning.classifier import Classifier
from fdcore.learning.contract import Contract
from fdcore.learning.dataset import Dataset, feature_map, read_dataset
from fdcore.learning.examples import UNLABELLED, Example, classes_of, later_acquisitions
from fdcore.learning.methods import Method, find_method
from fdcore.learning.model import Expert, Model
from fdcore.learning.progress import SILENT, Progress
from fdcore.learning.review import review
from fdcore.learning.scores import Calibration, Score, balanced_accuracy, score
from fdcore.learning.shape import distances_db
from fdcore.learning.splits import LATER_FROM, HeldOut, hardest_plan
from fdcore.learning.windows import Windows, mean_by_example

MEMORY_PER_CLASS = 128
LEAST_RADIUS_DB = 3.0  # remounting a sensor changes a spectrum by about this much
_MOST_UNLABELLED = _MOST_SIGNATURES = 2000
_MAP_PER_CLASS = 60
_MANY_EXAMPLES = 500  # with more, five folds give as steady a score as many


@dataclass(frozen=True, eq=False)
class _Tested:
    """Held-out answers for the examples of `data` that `index` lists."""

    held_out: HeldOut
    data: Dataset
    index: np.ndarray
    probabilities: np.ndarray
    split: str

    @property
    def truth(self) -> np.ndarray:
        return self.data.origins.y[self.index]

    def score(self) -> Score:
        origins = self.data.origins[self.index]
        group = {HeldOut.MACHINES: origins.specimen, HeldOut.CONDITIONS: origins.condition}.get(
            self.held_out, origins.run
        )
        runs, groups = np.unique(origins.run).size, np.unique(group).size
        return score(self.truth, self.probabilities, self.held_out, runs=runs, groups=groups)


def train(
    examples: Sequence[Example],
    *,
    method: str = "auto",
    preset: str = "quick",
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    folds: int | None = None,
    progress: Progress = SILENT,
) -> Model:
    """The returned model has learned from all the examples; its score comes from copies that did not see the ones
    they were tested on. `settings` overrides fields of the preset. Methods given the same examples and `folds` are
    tested on the same split.
    """
    started = time.perf_counter()
    entry, checked = find_method(method, preset), review(examples)
    if checked.refusal:
        raise NotEnoughData(checked.refusal)
    rng = np.random.default_rng(seed)
    labelled, unlabelled = [one for one in examples if one.label], [one for one in examples if not one.label]
    chosen = np.sort(rng.permutation(len(unlabelled))[: _MOST_UNLABELLED if entry.uses_unlabelled else 0])

    kind, classes = entry.load(), classes_of(labelled)
    chosen_settings = replace(kind.PRESETS[preset], **(settings or {}))
    contract = kind.fit_contract(Contract.fitting(labelled), labelled, chosen_settings)
    # A slower unlabelled recording would have to be upsampled, and teach that the top of the band is empty.
    usable = [unlabelled[i] for i in chosen if unlabelled[i].sources[0].rate_hz >= 0.95 * contract.rate_hz]

    def new() -> Classifier:
        return kind(contract, classes, chosen_settings, seed)

    reading = 0.1 if entry.uses_unlabelled else 0.5
    data = read_dataset(
        new(),
        labelled + usable,
        windows=entry.windows[preset],
        progress=progress.part(0, reading, "Reading recordings"),
    )
    folds = folds or (min(entry.folds[preset], 5) if len(labelled) > _MANY_EXAMPLES else entry.folds[preset])
    final_from = 1 - (1 - reading) / (min(folds, 5) + 1)
    tested = _test(new, data, entry, preset, folds, progress.part(reading, final_from))
    classifier = new().fit(
        _bounded(data.windows, entry.windows[preset], seed), progress.part(final_from, 1, "Final model")
    )

    held_out_score, known = tested.score(), data.origins.labelled
    scope = Scope(
        *conditions_and_speeds([one for one in data.examples if one.label]),
        radius_db=radius_db(known.x, known.run, rng),
        spans_conditions=np.unique(known.condition).size > 1
        and tested.held_out in (HeldOut.MACHINES, HeldOut.CONDITIONS)
        and held_out_score.balanced_accuracy >= 0.9,
        calibration=Calibration.fitting(tested.truth, tested.probabilities, runs=held_out_score.runs),
    )
    shown = data.windows.labelled.sample(_MAP_PER_CLASS, rng)
    training = Training(
        counts=tuple(np.bincount(known.y).tolist()),
        unlabelled=len(data.examples) - len(known),
        machines=tuple(sorted({one.specimen for one in data.examples})),
        score=held_out_score,
        rules_score=_rules_score(tested),
        warnings=(*checked.warnings, *data.warnings),
        notes=classifier.notes_,
        curves=classifier.curves_,
        feature_map=feature_map(
            classifier.embed(shown.x), shown.y, [data.examples[index].condition or "" for index in shown.example]
        ),
        seconds=time.perf_counter() - started,
        split=tested.split,
    )
    now = datetime.now().astimezone()
    card = Card(method, preset, asdict(chosen_settings), seed, classes, contract, now, training, (scope,))
    signatures = known.sample(_MOST_SIGNATURES // len(classes), rng).x
    return Model(card, (Expert(classifier, scope, data.windows.labelled.sample(MEMORY_PER_CLASS, rng), signatures),))


def _test(
    new: Callable[[], Classifier], data: Dataset, entry: Method, preset: str, folds: int, progress: Progress
) -> _Tested:
    origins = data.origins
    plan = hardest_plan(
        origins.y, specimen=origins.specimen, condition=origins.condition, run=origins.run, folds=max(3, folds)
    )
    tests = plan.tests[:folds]
    if not tests:
        data, tests = _later_parts(new(), data, entry.windows[preset])
    index, probabilities = [], []
    for fold, test in enumerate(tests):
        part = progress.part(fold / len(tests), (fold + 1) / len(tests), f"Test {fold + 1} of {len(tests)}")
        # Unlabelled recordings of a held-out machine are held out too.
        classifier = new()
        classifier.fit(_bounded(data.of(~test), entry.windows[preset], classifier.random_state), part)
        held = data.of(test).labelled
        index.append(np.unique(held.example))
        probabilities.append(mean_by_example(classifier.predict_proba(held.x), held.example))
    dealt = [[(one.key, one.span, one.label) for one in map(data.examples.__getitem__, fold)] for fold in index]
    split = hashlib.sha256(msgspec.json.encode(dealt)).hexdigest()[:16]
    return _Tested(plan.held_out, data, np.concatenate(index), np.concatenate(probabilities), split)


def _bounded(windows: Windows, budget: int, seed: int) -> Windows:
    """Every example gives two windows, so thousands of examples would overrun the method's budget many times."""
    if len(windows) <= 2 * budget:
        return windows
    return windows.sample(2 * budget // np.unique(windows.y).size, np.random.default_rng(seed))


def _later_parts(blank: Classifier, data: Dataset, windows: int) -> tuple[Dataset, list[np.ndarray]]:
    """Test on the end of each recording or, where that is too short for a window, on each class's last recordings."""
    window_s = blank.contract.window / blank.contract.rate_hz
    if np.median([one.duration_s for one in data.examples]) * (1 - LATER_FROM) >= window_s:
        later = [one.part(LATER_FROM, 1) for one in data.examples if one.label]
        parts, marked = [one.part(0, LATER_FROM) for one in data.examples] + later, set(map(id, later))
        data = read_dataset(blank, parts, windows=windows, progress=SILENT)
        test = np.array([id(one) in marked for one in data.examples])
    else:
        test = later_acquisitions(data.examples, LATER_FROM)
    if not test.any() or len(set(data.origins.y[~test].tolist()) - {UNLABELLED}) < len(blank.classes):
        raise NotEnoughData("The recordings are too short to hold a part out for testing. Add longer ones, or more.")
    return data, [test]


def _rules_score(tested: _Tested) -> float | None:
    """The rules are right about a healthy recording if they name no fault, and about a faulty one if they name it."""
    examples = [tested.data.examples[index] for index in tested.index]
    pairs = [(one.label and one.label.fault, one.rules_fault) for one in examples]
    if not all(truth and said for truth, said in pairs):
        return None
    right = np.array([said == truth or (truth, said) == (Fault.HEALTHY, Fault.UNKNOWN) for truth, said in pairs])
    return balanced_accuracy(tested.truth, np.where(right, tested.truth, UNLABELLED))


def conditions_and_speeds(examples: Sequence[Example]) -> tuple[tuple[str, ...], tuple[float, float] | None]:
    speeds = [float(one.rpm) for one in examples if one.rpm]
    conditions = tuple(sorted({one.condition for one in examples if one.condition}))
    return conditions, (min(speeds), max(speeds)) if speeds else None


def radius_db(signatures: np.ndarray, run: np.ndarray, rng: np.random.Generator) -> float:
    """How far a new recording may be from the nearest known one: a little more than known runs are from each other."""
    rows = rng.permutation(len(run))[:_MOST_SIGNATURES]
    apart = np.where(run[rows, None] == run[rows], np.inf, distances_db(signatures[rows], signatures[rows])).min(axis=1)
    apart = apart[np.isfinite(apart)]
    return (
        float(np.clip(1.25 * np.quantile(apart, 0.9), LEAST_RADIUS_DB, 2 * LEAST_RADIUS_DB))
        if apart.size
        else LEAST_RADIUS_DB
    )
