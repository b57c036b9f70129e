import pytest
from argon2 import PasswordHasher

from fdcore.plant import Accounts, Role
from tests.access.helpers import PASSWORD
from tests.pages.conftest import open_page as open_page
from tests.pages.conftest import plant as plant


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    monkeypatch.setattr("fdcore.plant.access.accounts._HASHER", PasswordHasher(1, 8, 1))


@pytest.fixture
def accounts(tmp_path):
    """One user of each role, named after it, in the workspace of `plant`."""
    accounts = Accounts(tmp_path / "home")
    for role in Role:
        accounts.add(role.value, PASSWORD, role)
    return accounts
