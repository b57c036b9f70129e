import pytest

from fdcore.cli import main


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("FDCORE_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def fdcore(capsys):
    """Run a command in this process, and give its exit code, output and errors."""

    def run(*words):
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return code, *capsys.readouterr()

    return run
