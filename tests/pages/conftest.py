from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from fdcore.plant import Plant

ROOT = Path(__file__).parents[2]


@pytest.fixture
def plant(tmp_path, monkeypatch):
    monkeypatch.setenv("FDCORE_HOME", str(tmp_path / "home"))
    return Plant()


@pytest.fixture
def open_page(plant, tmp_path):
    """AppTest runs scripts, not `st.App`s, so a script calls `main`."""

    def opened(page, /, **query):
        shim = tmp_path / "shim.py"
        shim.write_text("import app\napp.main()\n")
        at = AppTest.from_file(shim, default_timeout=60)
        at.query_params.update({name: str(value) for name, value in query.items()})
        if page != "overview":
            at.switch_page(str(ROOT / "pages" / f"{page}.py"))
        at.run()
        assert not at.exception
        return at

    return opened
