"""Bytes to text."""

import charset_normalizer

from fdcore.errors import UnreadableFile

# Left to choose among every code page, detectors read the lone ² or µ in a file of digits as Thai or Chinese.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if match is None:
        raise UnreadableFile("It is not text in a known encoding. Save it as CSV in UTF-8, or use WAV or MAT.")
    return str(match)
