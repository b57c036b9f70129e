"""Turning data into words, and keeping users' text from being read as markup."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

import streamlit as st

from fdcore.charts.style import LOOKS
from fdcore.diagnosis.bearings import Bearing
from fdcore.diagnosis.iso import parse_iso_class
from fdcore.diagnosis.verdict import Status
from fdcore.errors import FdError
from fdcore.plant import Machine

_WORD_JOINER = "\u2060"


def plain(text: object) -> str:
    """Markdown that shows `text` unchanged, on one line."""
    one_line = " ".join(str(text).split())
    # Emoji codes, icons, arrows and bare links are found after escapes are resolved, so they are split invisibly.
    split = re.sub(r"(:(?=[^\s\d]|\d+:)|@|www(?=\.)|<(?=[-=])|>(?==)|-(?=[->]))", rf"\1{_WORD_JOINER}", one_line)
    return re.sub(r"([\\`*_{}\[\]<>#|~$&!:+=-]|(?<=\d)[.)](?= ))", r"\\\1", split)


def status_label(status: Status) -> str:
    """Icon and word, for the places that take Markdown."""
    return f":material/{LOOKS[status].icon}: {LOOKS[status].word}"


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M}"


def figure(value: float | None) -> str:
    """Three significant digits, and never an exponent for a large value."""
    if value is None or value != value:
        return "–"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}".rstrip(".")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(*parts: object) -> str:
    """Those of `parts` that say something, side by side."""
    return " · ".join(str(part) for part in parts if part)


def machine_names(machines: Iterable[Machine]) -> dict[int, str]:
    return {machine.id: machine.name + " (retired)" * machine.retired for machine in machines}


def limits_words(iso_class: str | None) -> str:
    return parse_iso_class(iso_class).title if iso_class else "No ISO class"


def orders_words(bearing: Bearing) -> str:
    return f"BPFO {bearing.bpfo:.3f}, BPFI {bearing.bpfi:.3f}, BSF {bearing.bsf:.3f}, FTF {bearing.ftf:.3f}"


def bearing_words(bearing: Bearing | None) -> str:
    return f"Bearing {bearing.name or orders_words(bearing)}" if bearing else "Bearing not known"


@contextmanager
def explain_errors() -> Iterator[None]:
    """Show an expected failure and carry on after the block. Anything else is a bug and propagates."""
    try:
        yield
    except FdError as error:
        st.error(plain(error), icon=":material/error:")
