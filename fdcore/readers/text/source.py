"""A file's text, decoded only where it is looked at. The samples go to the parser as the bytes they are."""

import codecs
from dataclasses import dataclass

from fdcore.readers.decoding import encoding_of

_HEAD_BYTES = 32_768
_CHUNK_BYTES = 1 << 22


@dataclass(frozen=True)
class Text:
    """Offsets count bytes. In `encoding`, digits, separators and line ends are ASCII."""

    data: bytes
    encoding: str = "utf-8"

    @classmethod
    def of(cls, data: bytes) -> "Text":
        encoding = encoding_of(data[:_HEAD_BYTES])
        if encoding.lower().startswith(("utf-16", "utf-32")):
            chunks = (data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES))
            data, encoding = b"".join(part.encode() for part in codecs.iterdecode(chunks, encoding, "replace")), "utf-8"
        if data.find(b"\n", 0, len(data) - 1) < 0:
            data = data.replace(b"\r", b"\n")
        return cls(data, encoding)

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, span: slice) -> str:
        return self.data[span].decode(self.encoding, "replace").removeprefix("\ufeff")

    def line_start(self, at: int) -> int:
        return self.data.rfind(b"\n", 0, at) + 1

    def line_end(self, at: int) -> int:
        return self.data.find(b"\n", at) % (len(self.data) + 1)

    def line_number(self, at: int) -> int:
        return self.data.count(b"\n", 0, at) + 1
