"""A label comes only from a person or a manifest, and keeps who gave it and when."""

import getpass
from contextvars import ContextVar
from typing import Any

from fdcore.learning.examples import label_name
from fdcore.plant.facts import clean_text
from fdcore.store.clock import now

ACTOR: ContextVar[str | None] = ContextVar("actor", default=None)


def label_fields(label: str | None, severity: str | None, by: str | None = None) -> dict[str, Any]:
    """The label fields of a `Recording`."""
    label, severity = clean_text(label), clean_text(severity)
    given = bool(label or severity)
    return {
        "label": label and label_name(label),
        "severity": severity,
        "labelled_by": who(by) if given else None,
        "labelled_at": now() if given else None,
    }


def who(by: str | None) -> str:
    """`by`, or else the signed-in user, or else the account that this program runs under."""
    try:
        return clean_text(by) or ACTOR.get() or getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container may run under a number with no name
        return "unknown"
