import pytest

from fdcore.plant import Plant


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path / "home")
