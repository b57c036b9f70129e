"""Giving stored recordings the answer of their machine type's active model."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from fdcore.errors import FdError
from fdcore.plant.modelling.acquisitions import in_order, incomplete
from fdcore.plant.modelling.examples import acquisitions, example_of
from fdcore.plant.modelling.opinion import ask, combined
from fdcore.plant.progress import Progress, no_progress
from fdcore.plant.readings import Reading, load_readings
from fdcore.plant.sources import contained
from fdcore.store import activations, answers, models, recordings
from fdcore.store.models import StoredModel
from fdcore.store.records import NOT_SET, ModelAnswer
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction

_BATCH = 100


@dataclass(frozen=True)
class _Question:
    """All that an answer depends on: the model, and one recording or the recordings of one acquisition."""

    model: StoredModel
    readings: tuple[Reading, ...]

    @property
    def facts(self) -> object:
        """Without what an import or a label changes and a model never reads."""
        return self.model, [
            (
                replace(one.recording, label=None, severity=None, labelled_by=None, labelled_at=None),
                one.rules,
                one.setup,
                one.point.name,
            )
            for one in self.readings
        ]


class Answers:
    def __init__(self, store: Store) -> None:
        self._store = store

    def pending(self) -> int:
        """How many recordings still wait for their active model's answer."""
        with self._store.read() as tx:
            return len(answers.missing(tx))

    def fill(self, recording_ids: Collection[int] | None = None, *, progress: Progress = no_progress) -> None:
        """Work out the missing answers among these recordings (default: all), newest first."""
        if recording_ids is not None and not recording_ids:
            return
        with self._store.read() as tx:
            ids = answers.missing(tx, recording_ids)
        for start in range(0, len(ids), _BATCH):
            self._answer(ids[start : start + _BATCH])
            progress(min(start + _BATCH, len(ids)), len(ids))

    def _answer(self, ids: Sequence[int]) -> None:
        with self._store.read() as tx:
            questions = _questions(tx, answers.missing(tx, ids))
        news = [
            (key, reading, answer)
            for key, question in questions.items()
            for reading, answer in self._ask(question)
            if answer != reading.answer
        ]
        if not news:
            return
        with self._store.write() as tx:
            # An answer is dropped if the model or the facts changed while it was being worked out.
            same = {
                key
                for key, new in _questions(tx, ids).items()
                if key in questions and questions[key].facts == new.facts
            }
            answers.put(
                tx, {one.recording.id: (said, combined(one.rules, said)) for key, one, said in news if key in same}
            )

    def _ask(self, question: _Question) -> Iterator[tuple[Reading, ModelAnswer]]:
        ref, points = question.model.ref, question.model.card.contract.points
        group = in_order(acquisitions(question.readings)[0], points) if points else list(question.readings)
        no_answer = ModelAnswer(ref, reason=incomplete(points), together=bool(points))
        said = {}
        if group:
            try:
                with contained():
                    model = self._store.model_files.load(question.model.file)
            except FdError as error:
                no_answer = replace(no_answer, reason=str(error), failed=True)
            else:
                given = ask(model, ref, example_of(self._store, group), [one.rules for one in group])
                said = {one.recording.id: answer for one, answer in zip(group, given, strict=True)}
        return ((one, said.get(one.recording.id, no_answer)) for one in question.readings)


def _questions(tx: Transaction, ids: Collection[int]) -> dict[int, _Question]:
    """Each under the id of its first recording."""
    by_model = defaultdict(list)
    active = activations.active(tx)
    for reading in load_readings(tx, recordings.get(tx, ids)):
        if ref := active.get(reading.machine.machine_type or NOT_SET):
            by_model[ref].append(reading)
    questions = []
    for ref, readings in by_model.items():
        model = models.find(tx, ref)
        if not model.card.contract.points:
            questions += [_Question(model, (reading,)) for reading in readings]
            continue
        asked = {reading.recording.id for reading in readings}
        for acquisition in acquisitions(load_readings(tx, recordings.get(tx, answers.simultaneous(tx, asked)))):
            members = tuple(reading for at_point in acquisition.values() for reading in at_point)
            if any(reading.recording.id in asked for reading in members):
                questions.append(_Question(model, members))
    return {question.readings[0].recording.id: question for question in questions}
