"""The default method on unseen bearings, at new conditions and on other rigs."""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from benchmarks.common import print_table
from benchmarks.examples import examples, seconds
from benchmarks.rules_real import IMS_HEALTHY_UNTIL
from fdcore.learning.examples import Example, classes_of
from fdcore.learning.model import Model
from fdcore.learning.training import train
from fdcore.learning.transfer import adapt

SEEDS = range(3)


def transfer_sets() -> dict[str, list[Example]]:
    """CWRU as nine fault classes: three parts in three sizes. Two outer-race classes span three clock positions."""
    cwru = [
        one for one in examples("cwru", with_severity=True) if one.label.severity in ("0.18 mm", "0.36 mm", "0.53 mm")
    ]
    return {"CWRU": cwru, "UESTC": examples("uestc"), "HIT": examples("hit", with_severity=True)}


def by_condition(found: Sequence[Example]) -> dict[str, list[Example]]:
    groups = defaultdict(list)
    for one in found:
        groups[one.condition].append(one)
    return groups


def one_second_each(target: Sequence[Example], seed: int) -> tuple[list[Example], list[Example]]:
    """One labelled second of each class, and every other whole second of the target's recordings to test on."""
    rng, labelled, rest = np.random.default_rng(seed), [], []
    for label in classes_of(target):
        pieces = [seconds(one, s, s + 1) for one in target if one.label == label for s in range(int(one.duration_s))]
        labelled.append(pieces.pop(rng.integers(len(pieces))))
        rest += pieces
    return labelled, rest


def right(model: Model, tests: Sequence[Example]) -> float:
    return float(np.mean([model.answer(one).label == one.label for one in tests]))


def unseen_bearings() -> None:
    model = train([one for name in ("cwru", "mfpt", "hit") for one in examples(name)])
    training = model.card.training
    answers = [model.answer(one) for one in examples("ims") if one.taken_at < IMS_HEALTHY_UNTIL]
    recalls = zip(model.card.classes, training.score.recalls, strict=True)
    rows = [
        ("Score", training.score),
        ("Balanced accuracy", f"{training.score.balanced_accuracy:.1%}"),
        ("Macro AUROC", f"{training.score.macro_auroc:.3f}"),
        ("Recall", ", ".join(f"{label} {recall:.0%}" for label, recall in recalls)),
        ("The rules alone", f"{training.rules_score:.1%}"),
        ("Healthy IMS readings with a confident fault", f"{sum(a.confident_fault for a in answers)} of {len(answers)}"),
        ("... whose best class is a fault", sum(not answer.label.is_healthy for answer in answers)),
        ("Choice", training.notes[0]),
    ]
    print_table("One bearing held out: CWRU, MFPT and HIT", ("Measure", "Result"), rows)


def new_condition() -> None:
    rows, healthy_rows = [], []
    for name, found in transfer_sets().items():
        groups, results, healthy = by_condition(found), [], []
        models = {condition: train(group) for condition, group in groups.items()}
        for (source, target), seed in ((pair, seed) for pair in permutations(groups, 2) for seed in SEEDS):
            labelled, tests = one_second_each(groups[target], seed)
            results.append((right(models[source], tests), right(adapt(models[source], labelled, target), tests)))
            if sound := [one for one in labelled if one.label.is_healthy]:
                adapted = adapt(models[source], sound, target)
                answers = [adapted.answer(one) for one in tests if one.label.is_healthy]
                faulty = [one for one in tests if not one.label.is_healthy]
                accepted = np.mean([answer.applies and answer.label.is_healthy for answer in answers])
                healthy.append((accepted, right(models[source], faulty), right(adapted, faulty)))
        before, after = np.array(results).T
        rows.append((name, len(results), f"{before.mean():.1%}", f"{after.mean():.1%}", f"{after.min():.1%}"))
        if healthy:
            healthy_rows.append((name, *(f"{share:.1%}" for share in np.mean(healthy, axis=0))))
    print_table("One labelled second per class", ("Set", "Runs", "Unadapted", "Adapted", "Worst run"), rows)
    header = ("Set", "Healthy accepted and called healthy", "Fault recall, unadapted", "Fault recall, adapted")
    print_table("One healthy second only", header, healthy_rows)


def other_rigs() -> None:
    """The last column ignores speed, rate and condition, so that only the spectrum can warn."""
    rigs = transfer_sets() | {"MFPT": examples("mfpt"), "gearbox": examples("gearbox"), "Brito": examples("brito")}
    rigs["IMS"] = examples("ims")[::20]
    rows = []
    for name in ("CWRU", "UESTC", "HIT", "gearbox"):
        model = train([one.part(0, 0.6) for one in rigs[name]])
        own = [model.answer(one.part(0.6, 1)) for one in rigs[name]]
        others = [one for other, found in rigs.items() if other != name for one in found]
        expert = model.experts[0]
        far = [
            expert.distance_db(model.read(one)[1]) > expert.scope.radius_db for one in others if model.answer(one).label
        ]
        shares = ([not a.applies for a in own], [not model.answer(one).applies for one in others], far)
        rows.append((name, expert.classifier.relies_on_shape, *(f"{np.mean(s):.1%} of {len(s)}" for s in shares)))
    header = ("Model of", "Relies on shape", "Abstains on its own held-out", "On other rigs", "By spectrum alone")
    print_table("Abstaining", header, rows)


def timing() -> None:
    groups = by_condition(examples("uestc"))
    start = time.perf_counter()
    model = train([one for condition in ("800 rpm", "1000 rpm", "1200 rpm") for one in groups[condition]])
    trained = time.perf_counter()
    adapt(model, groups["1400 rpm"], "1400 rpm")
    rows = [("train on three speeds", f"{trained - start:.1f}"), ("adapt", f"{time.perf_counter() - trained:.1f}")]
    print_table("`auto` on UESTC, in Python", ("Step", "Seconds"), rows)


PARTS = {part.__name__: part for part in (timing, unseen_bearings, new_condition, other_rigs)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    for chosen in parser.parse_args().parts:
        PARTS[chosen]()
