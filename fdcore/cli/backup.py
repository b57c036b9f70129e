"""`fdcore backup`."""

import argparse
from pathlib import Path

from fdcore.cli import output
from fdcore.cli.check import existing_plant, tell_problems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a new zip file, best on another disk")


def run(args: argparse.Namespace) -> int:
    found = existing_plant(args.home).safekeeping.back_up(args.file, progress=output.show_progress)
    print(f"Backed up {found.words} to {args.file}, and verified it.")
    return tell_problems(found, "The backup has everything else. Keep your older ones.")
