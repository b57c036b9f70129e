"""MATLAB files, v4 to v7.3."""

import math
import tempfile
import warnings
from pathlib import Path
from typing import Any

import pymatreader

from fdcore.errors import UnreadableFile
from fdcore.readers.channel import Channel
from fdcore.readers.limits import check_total
from fdcore.readers.variables import to_channels_by_name


def read(data: bytes) -> list[Channel]:
    # pymatreader opens paths only.
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        path = Path(folder, "recording.mat")
        path.write_bytes(data)
        variables = _load(path)
    variables = {name: value for name, value in variables.items() if not name.startswith(("__", "#"))}
    if any("not supported" in str(warning.message) for warning in caught):
        raise UnreadableFile(
            "It holds a MATLAB object, such as a table or timeseries, that only MATLAB can open. "
            "Save the samples and the rate as plain arrays."
        )
    return to_channels_by_name(_by_name(variables) if data.startswith(b"MATLAB 7.3") else variables)


def _load(path: Path) -> dict[str, Any]:
    try:
        check_total(sum(math.prod(shape) for _, shape, _ in pymatreader.whosmat(path)))
        return pymatreader.read_mat(path)
    except (UnreadableFile, MemoryError):
        raise
    except Exception as error:  # damage surfaces as almost any type, from scipy, zlib or h5py
        raise UnreadableFile("It is damaged, cut short or not a MAT file. Copy or save it again.") from error


def _by_name(value: Any) -> Any:
    """v7.3 variables arrive in an order that changes from run to run, which would renumber the channels."""
    if isinstance(value, dict):
        return {name: _by_name(value[name]) for name in sorted(value)}
    return [_by_name(item) for item in value] if isinstance(value, list) else value
