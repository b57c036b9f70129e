"""Files whose parts stand alone, each with its own rate and unit: channels of TDMS, UFF and LVM, or sheets."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from fdcore.errors import UnreadableFile
from fdcore.readers.channel import Channel
from fdcore.readers.column import Column
from fdcore.readers.facts import Entry, read_facts
from fdcore.readers.limits import check_shape
from fdcore.readers.names import Role
from fdcore.readers.table import to_channels


@dataclass(frozen=True)
class Trace:
    """`times` are the columns that tell its time. A trace with a `refusal` is known not to be a waveform."""

    column: Column
    entries: Sequence[Entry] = ()
    times: Sequence[Column] = ()
    taken_at: datetime | None = None
    gaps: Sequence[int] = ()
    refusal: str = ""


def from_traces(traces: Sequence[Trace], notes: Sequence[str] = ()) -> list[Channel]:
    speeds = [trace.column for trace in traces if trace.column.role is Role.SPEED and trace.column.values.size]
    parts = ((trace.column.name or trace.column.title, partial(_channels, trace, speeds)) for trace in traces)
    return gather(parts, notes)


def _channels(trace: Trace, speeds: list[Column]) -> list[Channel]:
    if trace.refusal or not trace.column.values.size:
        raise UnreadableFile(trace.refusal or "It holds no samples. Record or export it again.")
    facts = read_facts(trace.entries)
    facts.taken_at = trace.taken_at or facts.taken_at
    others = [] if trace.column.role is Role.SPEED else speeds
    return to_channels([*trace.times, trace.column, *others], facts, gaps=trace.gaps)


def gather(
    parts: Iterable[tuple[str, Callable[[], list[Channel]]]], notes: Sequence[str] = (), *, prefix: bool = False
) -> list[Channel]:
    """The channels of every part that has any, with a note of the others. With none, the first refusal stands.

    With `prefix`, channels are named after their part if more than one part has any.
    """
    found: list[tuple[str, list[Channel]]] = []
    refusals: list[tuple[str, UnreadableFile]] = []
    for name, read in parts:
        try:
            found.append((name, read()))
        except UnreadableFile as error:
            refusals.append((name, error))
    prefix = prefix and len(found) > 1
    channels = [replace(one, name=f"{name}." * prefix + one.name) for name, part in found for one in part]
    if not channels:
        raise refusals[0][1] if refusals else UnreadableFile("It holds no samples. Record or export it again.")
    check_shape(1, len(channels))
    notes = [*notes, *(f"{name!r} was left out. {str(error).partition('. ')[0]}." for name, error in refusals)]
    counts = Counter(channel.name for channel in channels)
    return [
        replace(one, name=one.name + f" #{number}" * (counts[one.name] > 1), notes=(*one.notes, *notes))
        for number, one in enumerate(channels, 1)
    ]
