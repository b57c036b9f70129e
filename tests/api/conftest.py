import socket
import threading

import pytest
import uvicorn
from starlette.applications import Starlette

from fdcore.api import api_routes
from fdcore.plant import Plant
from tests.api.client import Client


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path / "home")


@pytest.fixture
def api(plant, monkeypatch):
    """A real server on loopback with a limit of 1 MB, and a client that may write."""
    monkeypatch.setenv("FDCORE_API_MAX_MB", "1")
    app = Starlette(routes=api_routes(plant.home))
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", lifespan="off"))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        yield Client(listening.getsockname()[1], plant.tokens.add("gateway", can_write=True))
        server.should_exit = server.force_exit = True
        thread.join()
