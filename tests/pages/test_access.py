"""Who may reach the dashboard. Nothing here opens a socket."""

import asyncio

import pytest

from fdcore.cli import main
from pages.parts.local_only import LocalOnly


def gets_through(kind, sender, **headers):
    reached = []

    async def inner(scope, receive, send):
        reached.append(scope)

    async def ignore(*message):
        pass

    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    asyncio.run(LocalOnly(inner)({"type": kind, "client": (sender, 1), "headers": pairs}, ignore, ignore))
    return bool(reached)


@pytest.mark.parametrize("kind", ["http", "websocket"])
@pytest.mark.parametrize(
    ("sender", "headers", "allowed"),
    [
        ("127.0.0.1", {"host": "localhost:8501"}, True),
        ("127.0.0.1", {"host": "127.0.0.1:8501", "origin": "http://127.0.0.1:8501"}, True),
        ("::1", {"host": "[::1]:8501", "origin": "http://[::1]:8501"}, True),
        ("127.0.0.1", {"host": "localhost.example"}, False),
        ("127.0.0.1", {"host": "localhost", "origin": "https://site.example"}, False),
        ("127.0.0.1", {"host": "localhost", "origin": "null"}, False),
        ("127.0.0.1", {"host": "[broken"}, False),
        ("127.0.0.1", {}, False),
        ("192.0.2.1", {"host": "localhost"}, False),
    ],
)
def test_only_local_requests_get_through(kind, sender, headers, allowed):
    assert gets_through(kind, sender, **headers) == allowed


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "plant.example"])
def test_serving_the_network_is_refused(host, capsys, monkeypatch):
    monkeypatch.setattr("runpy.run_module", lambda *_, **__: pytest.fail("The server was started."))
    assert main(["app", "--host", host]) != 0
    assert "no accounts" in capsys.readouterr().err
