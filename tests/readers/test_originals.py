"""Public data sets' files, exactly as published, read as their creators describe them."""

import os
from datetime import UTC, datetime
from pathlib import Path

import pytest

from fdcore.errors import UnreadableFile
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
        ("cooling tower pump.tdms", 3, 10_000, 5000, 3600, datetime(2019, 11, 15, 17, 4, 30, 7, UTC)),
        ("binary8byte.uff", 1, 250, 100, None, None),
        ("short_last_row.uff", 1, 13, 20_000, None, datetime(2020, 4, 30, 19, 12, 52)),
        ("three_channels.lvm", 3, 16_384, pytest.approx(1024, 1e-3), None, datetime(2013, 8, 30, 9, 18, 17, 725441)),
    ],
)
def test_an_original(name, n_channels, n_samples, rate_hz, rpm, taken_at):
    found = [(c.values.size, c.rate_hz, c.rpm, c.taken_at, c.gaps) for c in read(ORIGINALS / name)]
    assert found == [(n_samples, rate_hz, rpm, taken_at, ())] * n_channels


@pytest.mark.parametrize(("name", "cause"), [("microphone_58b", "Pressure"), ("psd_not_a_waveform", "spectrum")])
def test_an_original_that_is_no_vibration_waveform(name, cause):
    with pytest.raises(UnreadableFile, match=cause):
        read(ORIGINALS / f"{name}.uff")
