"""`fdcore demo`."""

import argparse

from fdcore.cli import output
from fdcore.plant import Plant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--remove", action="store_true", help="delete the simulated data, and keep your own")


def run(args: argparse.Namespace) -> int:
    plant = Plant(args.home)
    if args.remove:
        print(f"Removed {plant.demo.remove()} simulated recordings.")
    elif added := plant.demo.add(progress=output.show_progress):
        print(f"Added the demo plant: {added} simulated recordings. See it with `fdcore app`.")
    else:
        print("The demo plant is already there.")
    print(f"Workspace: {plant.home}")
    return 0
