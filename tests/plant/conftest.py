import pytest

from fdcore.plant import Plant
from tests.plant.labelled import fill, trained


@pytest.fixture
def plant(tmp_path):
    return Plant(tmp_path / "home")


@pytest.fixture(scope="session")
def model_bytes(tmp_path_factory):
    """A model of pumps that tells a hiss from health."""
    plant = Plant(tmp_path_factory.mktemp("trained"))
    fill(plant)
    return trained(plant)
