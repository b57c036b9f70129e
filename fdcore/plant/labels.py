"""A label comes only from a person or a manifest, and keeps who gave it and when."""

import getpass
from datetime import datetime
from typing import Any

from fdcore.plant.facts import clean_text


def label_fields(label: str | None, severity: str | None, by: str | None = None) -> dict[str, Any]:
    """The label fields of a `Recording`. `by` defaults to the account that this program runs under."""
    label, severity = clean_text(label), clean_text(severity)
    given = bool(label or severity)
    return {
        "label": label,
        "severity": severity,
        "labelled_by": (by or _account()) if given else None,
        "labelled_at": datetime.now().astimezone() if given else None,
    }


def _account() -> str:
    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container may run under a number with no name
        return "unknown"
