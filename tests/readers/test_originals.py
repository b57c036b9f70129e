"""Public data sets' files, exactly as published, read as their creators describe them."""

import os
from datetime import datetime
from pathlib import Path

import pytest

from fdcore.readers import read

ORIGINALS = Path(os.environ.get("FDCORE_DATASETS", Path(__file__).parents[3] / "shared" / "data")) / "originals"
pytestmark = pytest.mark.skipif(not ORIGINALS.is_dir(), reason="set FDCORE_DATASETS to the public data sets' folder")


@pytest.mark.parametrize(
    ("name", "n_channels", "n_samples", "rate_hz", "rpm", "taken_at"),
    [
        ("174.mat", 2, 63_788, None, 1796, None),
        ("3005.mat", 1, 120_801, None, None, None),
        ("InnerRaceFault_vload_1.mat", 1, 146_484, 48_828, 1500, None),
        ("2004.02.18.10.32.39", 4, 20_480, None, None, datetime(2004, 2, 18, 10, 32, 39)),
        ("acc_00001.csv", 2, 2560, 25_600, None, None),
        ("gearbox_8_channels.csv", 8, 38_400, None, None, None),
    ],
)
def test_an_original(name, n_channels, n_samples, rate_hz, rpm, taken_at):
    found = [(c.values.size, c.rate_hz, c.rpm, c.taken_at, c.gaps) for c in read(ORIGINALS / name)]
    assert found == [(n_samples, rate_hz, rpm, taken_at, ())] * n_channels
