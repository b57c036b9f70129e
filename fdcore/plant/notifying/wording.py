"""What a message says."""

import json
import uuid
from collections.abc import Sequence

from fdcore.plant.as_json import alarm_keys
from fdcore.store.alarm_records import StoredAlarm
from fdcore.store.outbox import Message
from fdcore.store.settings import PlantSettings

_MOST_LISTED = 30


def alarm_message(
    receiver: str, news: Sequence[tuple[StoredAlarm, bool]], plant: PlantSettings, now_s: float
) -> Message:
    """Each alarm comes with whether the receiver knew it at a lower level. Several make one digest, worst first."""
    news = sorted(news, key=lambda pair: (-pair[0].level.rank, pair[0].machine, pair[0].point))
    subject = _headline(*news[0])
    if len(news) > 1:
        subject = f"{len(news):,} alarms. The worst is {subject}"
    paragraphs = [
        f"{_headline(alarm, escalated)}\n{alarm.text}\nLast measured {plant.local(alarm.last_seen_at):%Y-%m-%d %H:%M}."
        for alarm, escalated in news[:_MOST_LISTED]
    ]
    more = f"There are {len(news) - _MOST_LISTED:,} more. " if len(news) > _MOST_LISTED else ""
    paragraphs.append(f"{more}The Alarms page of fdcore has the evidence and what to do.")
    keys = [alarm_keys(alarm) | {"event": "escalated" if escalated else "new"} for alarm, escalated in news]
    return Message(str(uuid.uuid4()), receiver, subject, "\n\n".join(paragraphs), json.dumps(keys), now_s)


def trial_message(receiver: str, now_s: float) -> Message:
    text = "This is a test from fdcore. New and escalated alarms will arrive the same way."
    return Message(str(uuid.uuid4()), receiver, "Test message", text, "[]", now_s)


def _headline(alarm: StoredAlarm, escalated: bool) -> str:
    return f"{alarm.level.upper()}{' (escalated)' * escalated}: {alarm.machine}, {alarm.point}: {alarm.fault.words}"
