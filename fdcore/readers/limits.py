"""How much one file may hold. Ten minutes of 16 channels at 51.2 kHz fits."""

from fdcore.errors import UnreadableFile

MAX_FILE_BYTES = 4_000_000_000
MAX_CHANNELS = 128
MAX_CHANNEL_SAMPLES = 125_000_000
MAX_FILE_SAMPLES = 500_000_000
MAX_WORKBOOK_BYTES = 1_000_000_000
MAX_SHEET_CELLS = 50_000_000


def check_bytes(n_bytes: int) -> None:
    if n_bytes == 0:
        raise UnreadableFile("The file is empty. Export or copy it again.")
    _check(n_bytes, MAX_FILE_BYTES, "bytes")


def check_shape(n_samples: int, n_channels: int) -> None:
    _check(n_channels, MAX_CHANNELS, "channels")
    _check(n_samples, MAX_CHANNEL_SAMPLES, "samples in a channel")
    check_total(n_samples * n_channels)


def check_total(n_samples: int) -> None:
    _check(n_samples, MAX_FILE_SAMPLES, "samples in all")


def check_unpacked(n_bytes: int) -> None:
    _check(n_bytes, MAX_FILE_BYTES, "bytes when unpacked")


def check_workbook(*, n_bytes: int = 0, n_cells: int = 0) -> None:
    _check(n_bytes, MAX_WORKBOOK_BYTES, "bytes when unpacked")
    _check(n_cells, MAX_SHEET_CELLS, "cells up to the last one used in a sheet")


def _check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise UnreadableFile(f"It has {count:,} {what}, and the limit is {limit:,}. Split it into smaller files.")
