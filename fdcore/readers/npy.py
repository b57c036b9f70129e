"""NumPy's NPY and NPZ. Nothing is ever unpickled."""

import io
import math
import tokenize
import zipfile
import zlib
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from fdcore.errors import UnreadableFile
from fdcore.readers.channel import Channel
from fdcore.readers.limits import check_total, check_unpacked
from fdcore.readers.variables import to_channels_by_name

_DAMAGE = (
    ValueError,
    EOFError,
    OSError,
    RuntimeError,
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def read(data: bytes) -> list[Channel]:
    try:
        variables = _archive(data) if data.startswith(b"PK") else {"": _array(io.BytesIO(data))}
    except _DAMAGE as error:
        raise UnreadableFile("It is damaged, cut short or not a NumPy file. Copy or save it again.") from error
    return to_channels_by_name(variables)


def _archive(data: bytes) -> dict[str, np.ndarray]:
    variables = {}
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        check_unpacked(sum(member.file_size for member in members))
        total = 0
        for member in members:
            with archive.open(member) as stream:
                total += _size(stream)
        check_total(total)
        for member in members:
            with archive.open(member) as stream:
                variables[member.filename.removesuffix(".npy")] = _array(stream)
    return variables


def _size(stream: IO[bytes]) -> int:
    first_version = npy_format.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy_format.read_array_header_1_0 if first_version else npy_format.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise UnreadableFile(
            "It holds pickled Python objects, which can run code and are never opened. Save plain numeric arrays."
        )
    return math.prod(shape)


def _array(stream: IO[bytes]) -> np.ndarray:
    check_total(_size(stream))
    stream.seek(0)
    return npy_format.read_array(stream, allow_pickle=False)
