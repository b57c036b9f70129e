"""`fdcore export`."""

import argparse
import io
import sys

from fdcore.cli import output
from fdcore.plant import Plant
from fdcore.plant.export import COLUMNS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", choices=list(COLUMNS))


def run(args: argparse.Namespace) -> int:
    plant = Plant(args.home)
    output.tell(f"Workspace: {plant.home}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a redirected Windows console would lose letters from names
    plant.export(args.table, sys.stdout)
    return 0
