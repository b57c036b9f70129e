"""Storing one batch of an import. The slow work happens between its two transactions, never inside one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from enum import StrEnum

from fdcore.diagnosis import assess
from fdcore.diagnosis.verdict import Verdict
from fdcore.errors import FdError, NotFound
from fdcore.plant.drafts import Draft
from fdcore.plant.facts import setup_for
from fdcore.plant.labels import label_fields
from fdcore.plant.monitoring.histories import catch_up
from fdcore.plant.placement import Placer, unapplied
from fdcore.plant.readings import Reading, load_readings
from fdcore.plant.sources import Refusal, contained
from fdcore.plant.verdicts import Verdicts
from fdcore.store import assets, recordings
from fdcore.store.records import Judgement, Machine, ModelAnswer, Point, Remembered
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction

# Replaying whole histories after every batch of a shuffled import would take quadratic time.
_REPLAYED_PER_CHANNEL, _REPLAYED_ANYWAY = 6, 500
DEFERRED = "Files came out of time order, so history is compared when the import ends. This verdict is without it."


class Result(StrEnum):
    IMPORTED = "imported"
    DUPLICATE = "duplicate"
    REFUSED = "refused"


@dataclass(frozen=True)
class Outcome:
    """What became of one channel. A refusal has only a `reason`; a duplicate points to the stored recording.

    Show the `notes`: they say what was not known, and what was stated but not applied.
    """

    result: Result
    file: str
    channel: str | None
    reason: str | None = None
    machine: Machine | None = None
    point: Point | None = None
    recording_id: int | None = None
    verdict: Verdict | None = None
    notes: tuple[str, ...] = ()
    answer: ModelAnswer | None = None


@dataclass
class _Entry:
    """A draft on its way in. `verdict` stays None for one that is already known to be a duplicate."""

    draft: Draft
    machine: Machine
    point: Point
    notes: list[str]
    verdict: Verdict | None = None
    waveform: str = ""
    refusal: Refusal | None = None

    @property
    def key(self) -> recordings.Key:
        return self.point.id, self.draft.recording.fingerprint


def store_batch(
    store: Store, items: Sequence[Draft | Refusal], step: Callable[[int], None], *, last: bool = True
) -> list[Outcome]:
    """One outcome per item, in order. `step` is told each item's position as its turn comes.

    Unless the batch is the `last`, a long replay of history is left to the caller.
    """
    with store.write() as tx:
        entries = _place(tx, [item for item in items if isinstance(item, Draft)])
        seen = set(recordings.find(tx, {entry.key for entry in entries}))
    for item in items:
        if isinstance(item, Refusal):
            step(item.position)
    for entry in entries:
        step(entry.draft.source.position)
        if entry.key not in seen:
            _judge(entry)
            if entry.verdict:
                seen.add(entry.key)

    judged = [entry for entry in entries if entry.verdict]
    for entry, name in zip(judged, store.waveforms.save([entry.draft.signal.values for entry in judged]), strict=True):
        entry.waveform = name
    with store.write() as tx:
        ids, added = _add(tx, entries)
        _label_duplicates(tx, [entry for entry in entries if entry.key in ids and not _is_new(entry, added)], ids)
    # Another process may have stored the same samples meanwhile, or edited the facts.
    store.waveforms.remove(entry.waveform for entry in judged if entry.key not in added)
    point_ids = {entry.point.id for entry in entries}
    Verdicts(store).refresh(point_ids, with_history=False)
    Verdicts(store).answers.fill(ids.values())
    affordable = None if last else _REPLAYED_PER_CHANNEL * len(entries) + _REPLAYED_ANYWAY
    if not catch_up(store, point_ids, most_readings=affordable) and not last:
        for entry in judged:
            entry.notes += [DEFERRED] if entry.draft.recording.taken_at else []

    with store.read() as tx:
        stored = {one.recording.id: one for one in load_readings(tx, recordings.get(tx, ids.values()))}
    outcomes = (_outcome(entry, ids.get(entry.key), _is_new(entry, added), stored) for entry in entries)
    return [_refused(item) if isinstance(item, Refusal) else next(outcomes) for item in items]


def _place(tx: Transaction, drafts: Sequence[Draft]) -> list[_Entry]:
    placer = Placer(tx)
    notes = [placer.place(draft) for draft in drafts]
    places = placer.places()
    return [_Entry(one, *places[one.machine, one.point], said) for one, said in zip(drafts, notes, strict=True)]


def _judge(entry: _Entry) -> None:
    draft = entry.draft
    try:
        with contained():
            entry.verdict = assess.diagnose(draft.signal, setup_for(entry.machine, entry.point, draft.recording.rpm))
    except FdError as error:
        entry.refusal = draft.source.refused(error)


def _add(tx: Transaction, entries: Sequence[_Entry]) -> tuple[dict[recordings.Key, int], set[recordings.Key]]:
    """Returns the id of every key that is now stored, and the keys that this call added."""
    ids = recordings.find(tx, {entry.key for entry in entries})
    points = assets.points_by_id(tx, {entry.point.id for entry in entries})
    new = {}
    for entry in entries:
        if entry.verdict and entry.key not in ids and entry.point.id in points:
            recording = replace(entry.draft.recording, point_id=entry.point.id, waveform=entry.waveform)
            new[entry.key] = recording, Judgement(0, entry.point.revision, entry.verdict)
    ids.update(zip(new, recordings.add(tx, list(new.values())), strict=True))
    for point_id, last in {recording.point_id: recording for recording, _ in new.values()}.items():
        remembered = Remembered(**{field.name: getattr(last, field.name) for field in fields(Remembered)})
        assets.update_point(tx, points[point_id], {"remembered": remembered})
    return ids, set(new)


def _label_duplicates(tx: Transaction, duplicates: Sequence[_Entry], ids: dict[recordings.Key, int]) -> None:
    """Inspections come after the import, so a label or a severity fills a blank. It never replaces a stored one."""
    stored = {one.id: one for one in recordings.get(tx, {ids[entry.key] for entry in duplicates})}
    groups = defaultdict(list)
    for entry in duplicates:
        new, old = entry.draft.recording, stored.get(ids[entry.key])
        if old and new.label and (old.label is None or (old.label == new.label and new.severity and not old.severity)):
            groups[new.label, old.severity or new.severity, new.labelled_by].append(stored.pop(old.id))
            entry.notes.append("These samples were already stored, and now have this label.")
    for (label, severity, by), members in groups.items():
        recordings.update(tx, members, label_fields(label, severity, by))


def _is_new(entry: _Entry, added: set[recordings.Key]) -> bool:
    return entry.verdict is not None and entry.key in added


def _outcome(entry: _Entry, recording_id: int | None, is_new: bool, stored: dict[int, Reading]) -> Outcome:
    draft = entry.draft
    if entry.refusal or recording_id is None or not (is_new or recording_id in stored):
        gone = NotFound("Its point or its stored copy was deleted during the import. Import it again.")
        return _refused(entry.refusal or draft.source.refused(gone))
    notes = draft.notes if is_new else unapplied(stored[recording_id].recording, draft.recording)
    reading = stored.get(recording_id)
    return Outcome(
        Result.IMPORTED if is_new else Result.DUPLICATE,
        draft.source.file,
        draft.source.channel.name,
        machine=entry.machine,
        point=entry.point,
        recording_id=recording_id,
        verdict=reading.verdict if reading else entry.verdict,
        answer=reading.answer if reading else None,
        notes=(*notes, *entry.notes),
    )


def _refused(refusal: Refusal) -> Outcome:
    return Outcome(Result.REFUSED, refusal.file, refusal.channel, refusal.reason)
