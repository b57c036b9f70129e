"""Awkward names, a way to store readings, and a way to read a report."""

from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser

from fdcore.plant import Settings, Upload
from fdcore.readers import Channel
from tests.pages.helpers import RPM

FAULTY = "=cmd|x <script>alert(1)</script> ../a"
POINT = "</svg>{{ 7 * 7 }} Süd"
WHO, LINK, COMMENT = "<u>Bo</u>", "https://example.invalid/x", "</style><iframe>\nsecond line"


def measure(plant, machine, signals, *, point="Drive end", last_days_ago=1, **settings):
    """One reading a week. With `last_days_ago` None, they have no time."""
    stated = Settings(machine=machine, point=point, rpm=RPM, bearing="SKF 6205", iso_class="group2-rigid", **settings)
    noon = datetime.now(UTC).replace(hour=12, minute=0, second=0, microsecond=0)
    uploads = []
    for weeks, one in enumerate(reversed(signals)):
        taken = last_days_ago and noon - timedelta(weeks=weeks, days=last_days_ago)
        uploads.append(Upload(f"{weeks}.csv", [Channel("a", one.values, one.rate_hz, one.unit, taken)], stated))
    plant.imports.uploads(uploads)
    return plant.machines.find(machine)


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self._words = set(), set(), []
        self.feed(markup.decode() if isinstance(markup, bytes) else markup)
        self.text = " ".join(" ".join(self._words).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        if self.lasttag != "style":
            self._words.append(data)

    def between(self, start, end):
        return self.text.split(start, 1)[1].split(end, 1)[0]
