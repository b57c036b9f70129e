"""Managing receivers, and seeing what they were sent."""

import time
import uuid
from dataclasses import dataclass, replace

from fdcore.diagnosis.verdict import Status
from fdcore.errors import BadSetting, FdError, NotFound
from fdcore.plant.counting import count
from fdcore.plant.facts import clean_name, clean_text
from fdcore.plant.labels import who
from fdcore.plant.notifying.destinations import describe
from fdcore.plant.notifying.waking import wake
from fdcore.plant.notifying.wording import trial_message
from fdcore.plant.verdicts import Verdicts
from fdcore.store import outbox, receivers
from fdcore.store.outbox import Message, MessageState
from fdcore.store.receivers import Destination, Receiver
from fdcore.store.store import Store
from fdcore.store.transaction import Transaction

LEVELS = (Status.WATCH, Status.ALERT, Status.DANGER)
_SHOWN_S = 30 * 86_400


@dataclass(frozen=True)
class ReceiverState:
    """`messages` are the last 30 days' and all unsent ones, newest first. `queued` counts alarms not yet in one."""

    receiver: Receiver
    messages: tuple[Message, ...]
    queued: int
    unusable: str | None

    @property
    def undelivered(self) -> list[Message]:
        return [one for one in self.messages if one.state is not MessageState.SENT and one.error]

    @property
    def problem(self) -> str | None:
        """What someone should look into, in a sentence or two."""
        if self.unusable or not (failed := self.undelivered):
            return self.unusable or (self.messages[0].error if self.messages else None)
        going_on = any(one.state is MessageState.WAITING for one in failed)
        unsent = count(len(failed), "message")
        return f"{unsent} not delivered; {'still trying' if going_on else 'given up'}. {failed[0].error}"


class Notifications:
    def __init__(self, store: Store) -> None:
        self._store = store

    def all(self) -> list[ReceiverState]:
        self.wake()
        with self._store.read() as tx:
            everyone, queued = receivers.listing(tx), outbox.queued(tx)
            messages = outbox.messages(tx, since_s=time.time() - _SHOWN_S)
        return [
            ReceiverState(
                receiver,
                tuple(one for one in reversed(messages) if one.receiver == receiver.key),
                len({one.alarm_id for one in queued if one.receiver == receiver.key}),
                self._unusable(receiver),
            )
            for receiver in everyone
        ]

    def add(self, name: str, destination: Destination, *, level: str = Status.ALERT, by: str | None = None) -> Receiver:
        """It hears of alarms that are raised or escalate from now on, at `level` or above."""
        if level not in LEVELS:
            raise BadSetting(f"Give the least level to send as one of {', '.join(LEVELS)}.")
        name, key = clean_name(name, "receiver"), uuid.uuid4().hex
        receiver = Receiver(key, name, describe(destination), Status(level), who(by), time.time())
        Verdicts(self._store).refresh(latest_only=True)  # an alarm that is yet to be replayed belongs to the past too
        receivers.save_destination(self._store.folder, key, destination)
        try:
            with self._store.write() as tx:
                if any(one.name.casefold() == name.casefold() for one in receivers.listing(tx)):
                    raise BadSetting(f"There is a receiver named {name!r} already. Remove it, or choose another name.")
                receivers.add(tx, receiver)
                outbox.pass_over_open(tx, receiver)
        except FdError:
            receivers.destination_path(self._store.folder, key).unlink()
            raise
        return receiver

    def remove(self, name: str) -> None:
        """Its secrets and its unsent messages go with it."""
        with self._store.write() as tx:
            key = _named(tx, name).key
            receivers.remove(tx, key)
        receivers.destination_path(self._store.folder, key).unlink(missing_ok=True)

    def test(self, name: str) -> None:
        """Send a test message now, in one attempt. Raises `FdError` with the cause unless everyone got it."""
        from fdcore.plant.notifying.delivery import NotDelivered, deliver  # ssl and email would slow every start

        with self._store.read() as tx:
            key = _named(tx, name).key
        if warning := deliver(receivers.load_destination(self._store.folder, key), trial_message(key, time.time())):
            raise NotDelivered(warning)

    def retry(self, name: str) -> int:
        """Try its undelivered messages afresh, and return how many there are."""
        with self._store.write() as tx:
            key = _named(tx, name).key
            unsent = [one for one in outbox.messages(tx, since_s=time.time()) if one.state is not MessageState.SENT]
            own = [one for one in unsent if one.receiver == key]
            for one in own:
                outbox.update_message(tx, replace(one, state=MessageState.WAITING, attempts=0, due_s=0.0))
        self.wake()
        return len(own)

    def wake(self) -> None:
        """Start the sender if messages wait and none runs, as after a restart."""
        wake(self._store)

    def _unusable(self, receiver: Receiver) -> str | None:
        try:
            receivers.load_destination(self._store.folder, receiver.key)
        except FdError as error:
            return str(error)
        return None


def _named(tx: Transaction, name: str) -> Receiver:
    for receiver in receivers.listing(tx):
        if receiver.name == clean_text(name):
            return receiver
    raise NotFound(f"There is no receiver named {name!r}. `fdcore notify list` shows them.")
