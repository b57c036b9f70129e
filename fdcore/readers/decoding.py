"""Bytes to text."""

import re

import chardet

from fdcore.errors import UnreadableFile

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("ascii", "cp1252", "cp1250", "cp1251", "gb18030", "cp932")
_BYTES_EXAMINED = 2_000_000  # the whole of any manifest, whose first accent may be in its last row
# Figures would outweigh the few words, and a word's lone accent (or the ² of m/s²) fits any code page by chance.
_FIGURES = re.compile(rb'[-+\d.,;|"eE \t\r\n]{24,}')
_LONE_ACCENT = re.compile(rb"(?<![@-\xff])([@-~]*+)[\x80-\xff](?![@-~]*+[\x80-\xff])")


def encoding_of(sample: bytes) -> str:
    words = _LONE_ACCENT.sub(rb"\1e", _FIGURES.sub(b" ", sample))
    encoding = chardet.detect(
        words, include_encodings=_UNICODE + _CODE_PAGES, max_bytes=_BYTES_EXAMINED, prefer_superset=True
    )["encoding"]
    if encoding is None:
        raise UnreadableFile("It is not text, nor in another known format. Export it as CSV in UTF-8, WAV or MAT.")
    return encoding


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data[:_BYTES_EXAMINED]), "replace")
