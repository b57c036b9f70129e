"""Open the dashboard in a browser."""

import argparse
import os
import re
import runpy
import socket
import ssl
import sys
from pathlib import Path

from fdcore.cli import output
from fdcore.errors import BadSetting
from fdcore.loopback import PUBLIC_NAMES, is_address, is_loopback
from fdcore.plant import Accounts, find_home

_PACKAGE = Path(__file__).resolve().parents[1]
_EVERY_ADDRESS = ("0.0.0.0", "::")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="where to listen; beyond loopback it needs users (default: %(default)s)")
    add("--port", type=int, help="default: the first free one from 8501")
    add("--allow-host", action="append", default=[], metavar="NAME", help="a name that browsers use; can be repeated")
    add("--tls-cert", type=Path, metavar="FILE", help="serve HTTPS with this PEM certificate chain")
    add("--tls-key", type=Path, metavar="FILE", help="its PEM private key, without a passphrase")
    add("--no-browser", action="store_true", help="only print the address")


def run(args: argparse.Namespace) -> int:
    if args.port is not None and not 1 <= args.port <= 65535:
        raise BadSetting(f"There is no port {args.port}. Give one from 1 to 65535, such as 8501.")
    home, host = find_home(args.home), args.host or _EVERY_ADDRESS[0]
    names = _public_names(host, args.allow_host)
    if not Accounts(home).exist() and names:
        raise BadSetting(
            f"The workspace {home} has no accounts, so anyone who could reach it could change or delete the plant's "
            "data. Add an admin with `fdcore users add NAME`, or leave --host and --allow-host out."
        )
    options = {"server.address": host, "browser.serverAddress": _shown(host, names)} | _tls(args.tls_cert, args.tls_key)
    if not is_loopback(host) and not args.tls_cert:
        output.tell("Without --tls-cert and --tls-key, passwords and data cross the network unencrypted.")
    if args.port is not None:
        options["server.port"] = str(args.port)
    if args.no_browser:
        options["server.headless"] = "true"
    os.environ.update({"FDCORE_HOME": str(home), PUBLIC_NAMES: ",".join(names)})
    print(f"Workspace: {home}", flush=True)

    sys.argv = ["streamlit", "run", str(_entry_script()), *(f"--{name}={value}" for name, value in options.items())]
    # In this process rather than a child, so that stopping the command always stops the server.
    runpy.run_module("streamlit", run_name="__main__")
    return 0


def _public_names(host: str, allowed: list[str]) -> list[str]:
    """Empty if only this computer is served."""
    for name in allowed:
        if not is_address(name) and not re.fullmatch(r"[\w-]+(\.[\w-]+)*", name, re.ASCII):
            raise BadSetting(f"{name!r} is not a host name. Give one such as plant.example.com, without a port or *.")
    own = [] if is_loopback(host) else [socket.gethostname() if host in _EVERY_ADDRESS else host]
    return [name.lower() for name in (*allowed, *own)]


def _shown(host: str, names: list[str]) -> str:
    """The host in the printed address. Without one, Streamlit would ask an outside service for the public address."""
    shown = host if is_loopback(host) else names[0]
    return f"[{shown}]" if ":" in shown else shown


def _tls(certificate: Path | None, key: Path | None) -> dict[str, str]:
    if not certificate and not key:
        return {}
    if not certificate or not key:
        raise BadSetting("HTTPS needs both --tls-cert and --tls-key.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise BadSetting(
            f"Cannot serve HTTPS with {certificate} and {key}: {error}. "
            "Give a PEM certificate and the key that belongs to it, without a passphrase."
        ) from error
    return {"server.sslCertFile": str(certificate), "server.sslKeyFile": str(key)}


def _entry_script() -> Path:
    """A wheel carries the dashboard inside the package; a checkout has it beside the package."""
    shipped = _PACKAGE / "dashboard" / "app.py"
    return shipped if shipped.is_file() else _PACKAGE.parent / "app.py"
