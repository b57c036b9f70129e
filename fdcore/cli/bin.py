"""`fdcore bin`."""

import argparse

from fdcore.cli import add_home, output
from fdcore.plant import Plant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="what was deleted, by whom and when (the default)")
    restore = actions.add_parser("restore", help="put an entry back")
    restore.add_argument("id", type=int, metavar="ID", help="from the list")
    empty = actions.add_parser("empty", help="remove entries for good")
    empty.add_argument("ids", type=int, nargs="*", metavar="ID", help="default: all of them")
    empty.add_argument("--yes", action="store_true", help="do not ask")
    for action in (listing, restore, empty):
        add_home(action)


def run(args: argparse.Namespace) -> int:
    plant = Plant(args.home)
    output.tell(f"Workspace: {plant.home}")
    {"restore": _restore, "empty": _empty}.get(args.action, _list)(plant, args)
    return 0


def _list(plant: Plant, args: argparse.Namespace) -> None:
    local = plant.settings.get().local
    rows = [
        (one.id, f"{local(one.deleted_at):%Y-%m-%d %H:%M}", one.deleted_by, one.recordings, one.title)
        for one in plant.bin.all()
    ]
    print(output.table([("ID", "Deleted", "By", "Recordings", "What"), *rows]) if rows else "The bin is empty.")


def _restore(plant: Plant, args: argparse.Namespace) -> None:
    displaced = plant.bin.restore(args.id, progress=output.show_progress)
    print(f"Restored entry {args.id}.")
    if displaced:
        print(f"{displaced.recordings:,} later copies of the same samples are now in the bin, as {displaced.id}.")


def _empty(plant: Plant, args: argparse.Namespace) -> None:
    ids = args.ids or [one.id for one in plant.bin.all()]
    if ids and not args.yes:
        output.ask(f"Remove {len(ids)} of the bin's entries for good?")
    print(f"Removed {plant.bin.empty(ids)} of the bin's entries for good.")
