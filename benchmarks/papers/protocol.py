"""The CWRU recordings that the papers use."""

from collections.abc import Collection

from benchmarks.common import manifest
from benchmarks.examples import examples
from fdcore.learning.examples import Example
from fdcore.readers import read_manifest


def cwru_records(numbers: Collection[int]) -> list[Example]:
    """By CWRU's record numbers. Each size of fault is a class of its own."""
    lines = {row.line for row in read_manifest(manifest("cwru")) if int(row.path.stem) in numbers}
    return [one for one in examples("cwru", with_severity=True) if one.key in lines]
