"""`fdcore restore`."""

import argparse
from pathlib import Path

from fdcore.cli import output
from fdcore.cli.check import tell_problems
from fdcore.plant import Plant, find_home
from fdcore.plant.backups import restore


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a file that `fdcore backup` wrote")


def run(args: argparse.Namespace) -> int:
    home = find_home(args.home)
    found = restore(args.file, home, progress=output.show_progress)
    print(f"Restored {found.words}. Workspace: {home}")
    if Plant(home).notifications.all():
        output.tell("A backup has no receiver's address, so no alarm is sent yet. Add them again with `fdcore notify`.")
    return tell_problems(found, "They were there when the backup was made. Everything else is restored.")
