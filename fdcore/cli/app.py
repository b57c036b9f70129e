"""Open the dashboard in a browser."""

import argparse
import os
import runpy
import sys
from pathlib import Path

from fdcore.errors import BadSetting
from fdcore.loopback import is_loopback
from fdcore.plant import find_home

_PACKAGE = Path(__file__).resolve().parents[1]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="a loopback address (default: %(default)s)")
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> int:
    if not is_loopback(args.host):
        raise BadSetting(
            f"The dashboard has no accounts, so anyone who could reach {args.host} could change or delete the "
            "plant's data. Leave --host out to serve this computer only."
        )
    if args.port is not None and not 1 <= args.port <= 65535:
        raise BadSetting(f"There is no port {args.port}. Give one from 1 to 65535, such as 8501.")
    home = find_home(args.home)
    os.environ["FDCORE_HOME"] = str(home)
    print(f"Workspace: {home}", flush=True)

    sys.argv = ["streamlit", "run", str(_entry_script()), f"--server.address={args.host}"]
    if args.port is not None:
        sys.argv.append(f"--server.port={args.port}")
    if args.no_browser:
        sys.argv.append("--server.headless=true")
    # In this process rather than a child, so that stopping the command always stops the server.
    runpy.run_module("streamlit", run_name="__main__")
    return 0


def _entry_script() -> Path:
    """A wheel carries the dashboard inside the package; a checkout has it beside the package."""
    shipped = _PACKAGE / "dashboard" / "app.py"
    return shipped if shipped.is_file() else _PACKAGE.parent / "app.py"
