"""MATLAB files, v4 to v7.3."""

import io
import struct
import warnings
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
import pymatreader

from fdcore.errors import UnreadableFile
from fdcore.readers.channel import Channel
from fdcore.readers.damage import as_path, refusing_damage
from fdcore.readers.limits import check_total, check_unpacked
from fdcore.readers.variables import to_channels_by_name

_COMPRESSED = 15
_OBJECT_MARK = 0xDD000000  # heads the reference that stands in an object's place
_OBJECT = "holds a MATLAB object, such as a table or timeseries, that only MATLAB can open"


def read(data: bytes) -> list[Channel]:
    is_hdf5 = data.startswith(b"MATLAB 7.3")
    with refusing_damage("a MAT file"), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        (_check_hdf5_size if is_hdf5 else _check_v5_size)(data)
        with as_path(data, ".mat") as path:
            variables = pymatreader.read_mat(path, ignore_fields=["#subsystem#"])
    variables = _plain({name: value for name, value in variables.items() if not name.startswith(("__", "#"))}, is_hdf5)
    if not any("not supported" in str(warning.message) for warning in caught):
        return to_channels_by_name(variables)
    try:
        channels = to_channels_by_name(variables)
    except UnreadableFile as error:
        raise UnreadableFile(f"It {_OBJECT}. Save the samples and the rate as plain arrays.") from error
    return [replace(one, notes=(*one.notes, f"The file also {_OBJECT}. That was left out.")) for one in channels]


def _check_v5_size(data: bytes) -> None:
    """Each variable states its size in its first bytes, also when it is compressed or a struct."""
    if not data.startswith(b"MATLAB 5.0"):
        return
    tag = struct.Struct("<II" if data[126:128] == b"IM" else ">II")
    at, total = 128, 0
    while at + tag.size <= len(data):
        kind, size = tag.unpack_from(data, at)
        at += tag.size
        packed = kind == _COMPRESSED
        total += tag.unpack(zlib.decompressobj().decompress(data[at : at + 1024], tag.size))[1] if packed else size
        at += size
    check_unpacked(total)


def _check_hdf5_size(data: bytes) -> None:
    import h5py

    arrays = []
    with h5py.File(io.BytesIO(data)) as file:
        file.visititems(lambda _, item: arrays.append(item) if isinstance(item, h5py.Dataset) else None)
        check_total(sum(array.size or 0 for array in arrays))


def _plain(value: Any, sort: bool) -> Any:
    """Without objects. v7.3 variables arrive in an order that changes from run to run, and so need the `sort`."""
    if isinstance(value, dict):
        if "_TypeSystem" in value or value.keys() == {"s0", "s1", "s2", "arr"}:
            return None
        return {name: _plain(value[name], sort) for name in (sorted(value) if sort else value)}
    if isinstance(value, np.ndarray) and value.dtype == np.uint32 and value.size and value.flat[0] == _OBJECT_MARK:
        return None
    return [_plain(item, sort) for item in value] if isinstance(value, list) else value
