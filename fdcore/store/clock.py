"""Plant time, and the instants that put times of any kind in order. A `zone` of None is this computer's."""

from datetime import UTC, datetime, timedelta, tzinfo

_EPOCH = datetime(1970, 1, 1)


def now() -> datetime:
    return datetime.now().astimezone()


def to_instant(time: datetime, zone: tzinfo | None = None) -> datetime:
    """UTC without a zone, for ordering. A time without a zone is plant time."""
    try:
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC).replace(tzinfo=None)
    except (OSError, OverflowError, ValueError):  # Windows has no local time before 1970
        return time.replace(tzinfo=None)


def to_plant_time(time: datetime, zone: tzinfo | None = None) -> datetime:
    """The plant's wall clock, without a zone, so that times of both kinds can share an axis."""
    try:
        return (time.astimezone(zone) if time.tzinfo else time).replace(tzinfo=None)
    except (OSError, OverflowError, ValueError):
        return time.replace(tzinfo=None)


def to_seconds(instant: datetime) -> float:
    """Since 1970, as the health layer counts time."""
    return (instant - _EPOCH).total_seconds()


def from_seconds(time_s: float) -> datetime:
    return _EPOCH + timedelta(seconds=time_s)


BEGINNING_S = to_seconds(datetime.min)
