"""Keeping stored verdicts true to the present facts and rules.

An edit only marks verdicts as outdated, in its own transaction. They are recomputed afterwards, and again by whoever
next reads them, so an interrupted recomputation finishes by itself.
"""

from collections.abc import Collection, Sequence

from fdcore.diagnosis import assess
from fdcore.diagnosis import verdict as rules
from fdcore.diagnosis.verdict import Check, Fault, Finding, Indicators, Status, Verdict
from fdcore.errors import StoreError
from fdcore.plant.modelling.answers import Answers
from fdcore.plant.monitoring.histories import catch_up
from fdcore.plant.progress import Progress, no_progress
from fdcore.plant.readings import Reading, load_readings, load_signal
from fdcore.store import answers, assets, recordings, stale, states, verdicts
from fdcore.store.records import Judgement
from fdcore.store.store import Store

_BATCH = 200


class Verdicts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.answers = Answers(store)

    def refresh(
        self,
        point_ids: Collection[int] | None = None,
        *,
        latest_only: bool = False,
        with_history: bool = True,
        progress: Progress = no_progress,
    ) -> int:
        """Recompute the outdated verdicts of these points (default: all), newest first, and return how many.

        `latest_only` keeps to those that decide a point's present status. With nothing outdated this is one small read.

        Recomputed verdicts and the latest ones also get their model's answer. Older ones wait for a re-scoring.
        Then the machines' histories and alarms catch up.
        """
        with self._store.read() as tx:
            pending = states.outdated_points(tx, rules.RULES_VERSION)
            chosen = pending.keys() if point_ids is None else pending.keys() & set(point_ids)
            among = [one for point_id in chosen for one in pending[point_id]] if latest_only else None
            ids = verdicts.outdated(tx, rules.RULES_VERSION, chosen, among)
            unanswered = answers.missing_latest(tx, point_ids)
            behind = stale.marks(tx, point_ids)
        for start in range(0, len(ids), _BATCH):
            self._recompute(ids[start : start + _BATCH])
            progress(min(start + _BATCH, len(ids)), len(ids))
        self.answers.fill([*unanswered, *ids])
        if with_history and (behind or ids or unanswered):
            catch_up(self._store, point_ids)
        return len(ids)

    def refresh_machine(self, machine_id: int) -> None:
        with self._store.read() as tx:
            point_ids = [point.id for point in assets.points(tx, machine_id)]
        self.refresh(point_ids)

    def complete(self, *, progress: Progress = no_progress) -> None:
        """Bring everything up to date, the models' answers on old readings included, which `progress` counts."""
        self.refresh(with_history=False)
        self.answers.fill(progress=progress)
        catch_up(self._store)

    def refresh_recordings(self, ids: Collection[int], *, with_answers: bool = True) -> None:
        """Bring just these verdicts, their models' answers and their machines' histories up to date."""
        with self._store.read() as tx:
            outdated = verdicts.outdated(tx, rules.RULES_VERSION, states.outdated_points(tx, rules.RULES_VERSION), ids)
            point_ids = recordings.points_of(tx, ids)
        for start in range(0, len(outdated), _BATCH):
            self._recompute(outdated[start : start + _BATCH])
        if with_answers:
            self.answers.fill(ids)
        catch_up(self._store, point_ids)

    def _recompute(self, ids: Sequence[int]) -> None:
        with self._store.read() as tx:
            readings = load_readings(tx, recordings.get(tx, ids))
        judgements = [
            Judgement(one.recording.id, max(one.recording.revision, one.point.revision), self.judge(one))
            for one in readings
        ]
        with self._store.write() as tx:
            verdicts.replace(tx, judgements)

    def judge(self, reading: Reading) -> Verdict:
        """By the rules, with nothing stored."""
        try:
            return assess.diagnose(load_signal(self._store, reading.recording), reading.setup)
        except StoreError as error:
            finding = Finding(Check.QUALITY, Status.UNKNOWN, "The stored waveform cannot be read.", str(error))
            # Version 0 leaves it outdated, so the true verdict comes back when the file does.
            return Verdict(
                Status.UNKNOWN, Fault.UNKNOWN, None, finding.text, finding.action, None, Indicators(), (finding,), 0
            )
