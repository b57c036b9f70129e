"""Alarms and forecasts on bearings that were run to failure, imported with default settings."""

import tempfile
from collections import Counter, defaultdict

from benchmarks.common import exported, manifest, print_table
from benchmarks.examples import examples
from fdcore.diagnosis.assess import diagnose
from fdcore.health.events import Observation, PointFacts
from fdcore.health.forecast import forecast, limits_of
from fdcore.health.monitor import MachineHistory, advance
from fdcore.plant import Plant

SERIOUS = ("alert", "danger")


def imported(name: str) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    with tempfile.TemporaryDirectory() as home:
        plant = Plant(home)
        plant.imports.manifest(manifest(name))
        return exported(plant, "verdicts"), exported(plant, "alarms")


def ims() -> None:
    verdicts, alarms = imported("ims")
    columns = ("point", "fault", "level", "raised_at", "closed_at")
    print_table("IMS: every alarm", columns, ([alarm[column] for column in columns] for alarm in alarms))
    stopped = sorted({row["taken_at"] for row in verdicts if row["status"] == "stopped"})
    print(f"\nStopped: {', '.join(stopped)}. The last reading is at {max(row['taken_at'] for row in verdicts)}.")


def femto() -> None:
    verdicts, alarms = imported("femto")
    rows = []
    for machine in sorted({row["machine"] for row in verdicts}):
        own = [row for row in verdicts if row["machine"] == machine]
        times = sorted({row["taken_at"] for row in own})
        serious = [1 + times.index(row["taken_at"]) for row in own if row["status"] in SERIOUS]
        raised = [
            f"{one['level']} from {1 + times.index(one['raised_at'])}" + " (cleared)" * bool(one["closed_at"])
            for one in alarms
            if one["machine"] == machine
        ]
        first = f"{min(serious)} ({min(serious) / len(times):.0%})" if serious else "never"
        rows.append((machine, len(times), first, ", ".join(raised)))
    print_table("FEMTO", ("Bearing", "Readings", "First reading at `alert`", "Alarms, at their highest level"), rows)


def backtest(name: str) -> Counter[str]:
    """A range holds if the limit was crossed, between two readings, inside it."""
    points: dict[tuple[str, str], list[Observation]] = defaultdict(list)
    for one in examples(name):
        (source,) = one.sources
        said = diagnose(source.load(), source.setup)
        seen = Observation(one.key, 0, one.taken_at.timestamp(), said.status, said.fault, "", said.indicators)
        points[one.specimen, source.point].append(seen)
    counts: Counter[str] = Counter()
    for observations in points.values():
        standings = {one.key: one for one in advance(MachineHistory(), observations, [], {0: PointFacts("")})}
        compared = sorted((one for one in observations if standings[one.key].normal), key=lambda one: one.time_s)
        for indicator in ("band_accel_rms", "outer_race_level"):
            usable = [one for one in compared if getattr(one.indicators, indicator)]
            times, values = [one.time_s for one in usable], [getattr(one.indicators, indicator) for one in usable]
            for now, one in enumerate(usable, 1):
                limits = limits_of(indicator, standings[one.key].reference(indicator), PointFacts(""))
                counts["chances"] += 1
                if offered := forecast(times[:now], values[:now], limits):
                    hit = next((later for later in range(now, len(times)) if values[later] >= offered.limit), None)
                    if hit is None:
                        counts["undecided" if offered.latest_s > times[-1] else "later"] += 1
                    elif times[hit] < offered.earliest_s:
                        counts["sooner"] += 1
                    else:
                        counts["held" if times[hit - 1] <= offered.latest_s else "later"] += 1
    return counts


def forecasts() -> None:
    rows = []
    for name in ("ims", "femto"):
        counts = backtest(name)
        chances, held = counts.pop("chances"), counts["held"] / (counts.total() - counts["undecided"])
        offered = f"{counts.total()} of {chances} ({counts.total() / chances:.1%})"
        rows.append(
            (
                name.upper(),
                offered,
                f"{counts['held']} ({held:.0%})",
                *(counts[key] for key in ("sooner", "later", "undecided")),
            )
        )
    print_table(
        "Forecasts", ("Set", "Offered", "Range held", "Came sooner", "Later or never", "Test ended first"), rows
    )


if __name__ == "__main__":
    ims()
    femto()
    forecasts()
