"""Which unlabelled recordings are most worth labelling."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fdcore.errors import NotEnoughData
from fdcore.learning.contract import Contract
from fdcore.learning.examples import Example
from fdcore.learning.shape import distances_db, signature

_MOST_EXAMPLES = 500


@dataclass(frozen=True)
class Suggestion:
    """`stands_for` counts the unlabelled recordings, itself included, that sound more like it than any other pick."""

    key: int
    stands_for: int


def suggest(contract: Contract, examples: Sequence[Example], count: int) -> list[Suggestion]:
    """Pick, one at a time, the recording whose label would bring the rest closest to a labelled one.

    That favours the centre of a large group unlike anything labelled so far. The newest examples should come first.
    """
    known, waiting = [one for one in examples if one.label], [one for one in examples if not one.label]
    kept, sounds = [], []
    for one in known[:_MOST_EXAMPLES] + waiting[:_MOST_EXAMPLES]:
        with suppress(NotEnoughData):
            sounds.append(signature(contract.conform(one.signals()), contract.window))
            kept.append(one)
    unlabelled = [index for index, one in enumerate(kept) if not one.label]
    if not unlabelled:
        return []
    apart = distances_db(np.stack(sounds)[unlabelled], np.stack(sounds))
    picks = [index for index, one in enumerate(kept) if one.label]
    labelled = len(picks)
    for _ in range(min(count, len(unlabelled))):
        nearest = apart[:, picks].min(axis=1, initial=apart.max() + 1)
        left = np.minimum(apart, nearest[:, None]).sum(axis=0)
        left[picks] = np.inf
        picks.append(int(left.argmin()))
    followers = np.bincount(apart[:, picks].argmin(axis=1), minlength=len(picks))
    return [
        Suggestion(kept[pick].key, max(1, int(n)))
        for pick, n in zip(picks[labelled:], followers[labelled:], strict=True)
    ]
