"""Parquet tables. The rate, unit and speed may be in the table's metadata, in pandas' `attrs` or in a column's."""

import json
import re
from collections.abc import Mapping
from datetime import UTC

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from fdcore.errors import UnreadableFile
from fdcore.readers.channel import Channel
from fdcore.readers.column import Column, check_not_interleaved, column_of_moments
from fdcore.readers.damage import refusing_damage
from fdcore.readers.facts import Entry, read_facts
from fdcore.readers.limits import check_shape, check_total, check_unpacked
from fdcore.readers.names import split_unit
from fdcore.readers.table import to_channels
from fdcore.readers.text.dialect import Cell, Dialect
from fdcore.readers.text.stamps import stamp_columns


def read(data: bytes) -> list[Channel]:
    with refusing_damage("a Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        _check_size(file.metadata)
        facts = read_facts(_entries(file.schema_arrow.metadata or {}))
        table = file.read()
        columns, stamps, texts = [], {}, []
        for at, (field, values) in enumerate(zip(table.schema, table.columns, strict=True)):
            if column := _column(field, values, at + 1):
                columns.append(column)
            elif Dialect(",", ".").kind(str(values[0].as_py())) is Cell.STAMP:
                stamps[at] = values.cast(pa.string())
            else:
                check_not_interleaved(list(map(str, values[:48].to_pylist())), f"Column {field.name!r}")
                texts.append(field.name)
        columns += stamp_columns(stamps, table.column_names, facts.notes)
    if not columns:
        raise UnreadableFile("It holds no columns of numbers. Save one row for each sample.")
    facts.notes += [f"Left out as not numbers: {', '.join(texts)}."] * bool(texts)
    return to_channels(sorted(columns, key=lambda column: column.number), facts)


def _check_size(metadata: parquet.FileMetaData) -> None:
    if not metadata.num_rows:
        raise UnreadableFile("It holds no samples. Record or export it again.")
    check_shape(metadata.num_rows, 1)
    groups = [metadata.row_group(at) for at in range(metadata.num_row_groups)]
    check_total(sum(group.column(at).num_values for group in groups for at in range(group.num_columns)))
    check_unpacked(sum(group.total_byte_size for group in groups))


def _entries(metadata: Mapping[bytes, bytes]) -> list[Entry]:
    stated = {key.decode(errors="replace"): value.decode(errors="replace") for key, value in metadata.items()}
    stated |= json.loads(stated.pop("PANDAS_ATTRS", "{}"))
    return [(key, [value]) for key, value in stated.items() if isinstance(value, str | int | float)]


def _column(field: pa.Field, values: pa.ChunkedArray, number: int) -> Column | None:
    kind = field.type
    # pandas' names for an index and for columns that have none.
    name, unit = split_unit(re.sub(r"^(__index_level_\d+__|\d{1,3})$", "", field.name))
    if pa.types.is_timestamp(kind):
        return column_of_moments(name, values.to_numpy(), UTC if kind.tz else None, number)
    if pa.types.is_duration(kind):
        return Column(name, "s", values.to_numpy() / np.timedelta64(1, "s"), number)
    if pa.types.is_nested(kind):
        raise UnreadableFile(f"Column {field.name!r} holds lists or records. Save one row for each sample.")
    if not (pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind)):
        return None
    unit = unit or "".join(read_facts(_entries(field.metadata or {})).units[:1])
    return Column(name, unit, (values if kind == pa.float32() else values.cast(pa.float64(), False)).to_numpy(), number)
