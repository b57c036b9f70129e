"""`fdcore tokens`."""

import argparse

from fdcore.cli import add_home, output
from fdcore.plant import Plant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    listing = actions.add_parser("list", help="list the tokens (the default)")
    add = actions.add_parser("add", help="make a token, and print it this once")
    add.add_argument("name", metavar="NAME", help="who will use it; its imports are logged under this name")
    add.add_argument("--write", action="store_true", help="let it post recordings (default: read only)")
    revoke = actions.add_parser("revoke", help="refuse a token from now on")
    revoke.add_argument("name", metavar="NAME")
    for action in (listing, add, revoke):
        add_home(action)


def run(args: argparse.Namespace) -> int:
    plant = Plant(args.home)
    if args.action == "add":
        print(plant.tokens.add(args.name, can_write=args.write))
        may = "post recordings and read" if args.write else "only read; --write makes one that can post recordings"
        output.tell(f"Copy the token now: it is not shown again. It may {may}.")
    elif args.action == "revoke":
        plant.tokens.revoke(args.name)
        print(f"Revoked {args.name}.")
    else:
        _list(plant)
    output.tell(f"Workspace: {plant.home}")
    return 0


def _list(plant: Plant) -> None:
    at = plant.settings.get().at

    def day(time_s: float | None) -> str:
        return f"{at(time_s):%Y-%m-%d}" if time_s else ""

    rows = [
        (one.name, one.access, day(one.added_s), one.added_by, day(one.used_s) or "never", day(one.revoked_s))
        for one in plant.tokens.all()
    ]
    header = ("Name", "Access", "Made", "By", "Last used", "Revoked")
    print(output.table([header, *rows]) if rows else "There is no token yet. Make one with `fdcore tokens add NAME`.")
