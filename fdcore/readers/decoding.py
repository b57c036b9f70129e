"""Bytes to text."""

import chardet

from fdcore.errors import UnreadableFile

# Left to choose among every code page, detectors read the lone ² or µ in a file of digits as Thai or Cyrillic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BYTES_EXAMINED = 2_000_000  # the whole of any manifest, whose first accent may be in its last row


def decode(data: bytes) -> str:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=_BYTES_EXAMINED)["encoding"]
    if encoding is None:
        raise UnreadableFile("It is not text, nor in another known format. Export it as CSV in UTF-8, WAV or MAT.")
    return data.decode(encoding, "replace")
