"""Where the public recordings are, and how results are printed."""

import csv
import io
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from fdcore.plant import Plant


def manifest(name: str) -> Path:
    """`name` is one of the public sets, or the path of a manifest."""
    if name.endswith(".csv"):
        return Path(name)
    folder = Path(os.environ.get("FDCORE_DATASETS", Path(__file__).parents[2] / "shared" / "data"))
    path = folder / name / "manifest.csv"
    if not path.exists():
        sys.exit(f"{path} is missing. Set FDCORE_DATASETS to the folder that holds the data sets.")
    return path


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, ready for the docs."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def exported(plant: Plant, table: str) -> list[dict[str, str]]:
    """The rows of `fdcore export TABLE`."""
    out = io.StringIO()
    plant.export(table, out)
    return list(csv.DictReader(io.StringIO(out.getvalue())))
