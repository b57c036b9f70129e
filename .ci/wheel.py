"""Install the built wheel into a new environment outside the checkout, and use it there as a new user would.

    python .ci/wheel.py                        builds the wheel first
    python .ci/wheel.py git+file:///a/clone    installs that instead

Run it with the development environment's Python, which drives the browser.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[1]
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "-qq")
# Python loads this into every process of the new environment.
OFFLINE = """
import os, sys

def refuse(event, args):
    address = args[1] if event == "socket.connect" else args if event == "socket.getaddrinfo" else None
    if isinstance(address, tuple) and address[0] not in (None, "localhost", "127.0.0.1", "::1"):
        with open(os.environ["NETWORK_LOG"], "a") as log:
            print(address, file=log)
        raise OSError("There is no network.")

sys.addaudithook(refuse)
"""


def install(folder: Path, source: str | None) -> Path:
    if not source:
        subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        source = str(next(folder.glob("fdcore-*.whl")))
    venv.create(folder / "venv", symlinks=True)
    python, pins = folder / "venv/bin/python", ROOT / "requirements.txt"
    subprocess.run([*PIP, "--python", python, "install", "--no-compile", "-c", pins, source], check=True)
    (packages,) = folder.glob("venv/lib/*/site-packages")
    (packages / "offline.py").write_text(OFFLINE)
    (packages / "offline.pth").write_text("import offline\n")
    return python.with_name("fdcore")


def browse(port: int, workspace: Path) -> None:
    address, asked = f"http://127.0.0.1:{port}/", []
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.route(
            lambda url: not url.startswith(address), lambda route: (asked.append(route.request.url), route.abort())
        )
        for path in ("", "machine", "upload", "reports", "models"):
            page.goto(address + path)
            # The last thing that a page draws, and only if it met no error.
            expect(page.get_by_text(f"Workspace: {workspace}").last).to_be_attached()
    assert not asked, f"The pages asked the network for {asked}"


def use(fdcore: Path, user: Path) -> None:
    user.mkdir()
    log = user / "network.log"
    where = {"cwd": user, "env": {"HOME": str(user), "PATH": os.defpath, "NETWORK_LOG": str(log)}}
    workspace = user / ("Library/Application Support" if sys.platform == "darwin" else ".local/share") / "fdcore"
    for words in (["demo"], ["train", "first"], ["backup", "plant.zip"]):
        subprocess.run([fdcore, *words], check=True, stdout=subprocess.DEVNULL, **where)
    assert (workspace / "data/plant.duckdb").is_file(), "The workspace is not in the user's data folder"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = subprocess.Popen([fdcore, "app", "--port", str(port), "--no-browser"], **where)
    try:
        for _ in range(600):
            assert server.poll() is None, "The dashboard stopped"
            with socket.socket() as knock:
                if not knock.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        browse(port, workspace)
    finally:
        server.kill()
        server.wait()
    assert not log.exists(), f"fdcore asked the network for {log.read_text()}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        use(install(folder, next(iter(sys.argv[1:]), None)), folder / "user")
    print("The installed fdcore works.")
