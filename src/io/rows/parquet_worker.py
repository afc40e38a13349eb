"""Reads or writes one Parquet file with pyarrow, for parquet.cpp, which holds this text and speaks to it in blocks.

A block is its length, as 8 bytes in the machine's order, and then its bytes. Numbers travel as blocks of digits.
"""

import sys
from typing import Any

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    sys.exit(127)

EXACT_NAMES = b"missing=none,names=exact"
PLAIN_FORMATS = {pa.bool_(): "b", pa.uint64(): "L", pa.float32(): "f", pa.float64(): "g", pa.null(): "n"}


def send(*values: Any) -> None:
    for value in values:
        block = str(value).encode() if isinstance(value, (int, str)) else value or b""
        sys.stdout.buffer.write(len(block).to_bytes(8, sys.byteorder))
        sys.stdout.buffer.write(block)


def receive() -> bytes:
    return sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(8), sys.byteorder))


def flatten(column: Any) -> tuple[str, Any]:
    """Its format as arrow_rows.hpp takes it, and its values in at most three buffers."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return flatten(column.dictionary_decode())
    if kind in PLAIN_FORMATS:
        return PLAIN_FORMATS[kind], column
    if pa.types.is_temporal(kind):
        return flatten(column.view(pa.int32() if kind.bit_width == 32 else pa.int64()))
    if pa.types.is_integer(kind):
        return "l", column.cast(pa.int64())
    if pa.types.is_float16(kind):
        return "f", column.cast(pa.float32())
    if pa.types.is_decimal128(kind):
        return f"d:{kind.precision},{kind.scale}", column
    if str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary"):
        return "Z", column.cast(pa.large_binary())
    return f"+{kind}", pa.nulls(len(column))


def read() -> None:
    file = pq.ParquetFile(sys.stdin.buffer)
    names = file.schema_arrow.names
    # pandas stores its index last. One with a name comes first, as in a text file; others only number the rows.
    index = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    places = [at for at, name in enumerate(names) if not name.startswith("__index_level_")]
    places.sort(key=lambda at: names[at] not in index)
    send(int((file.schema_arrow.metadata or {}).get(b"probpath") == EXACT_NAMES))
    send(file.metadata.num_rows, len(places), *(names[at] for at in places))
    for group in range(file.num_row_groups):
        for batch in filter(len, file.iter_batches(row_groups=[group])):
            send(len(batch))
            for spelled, column in (flatten(batch.column(at)) for at in places):
                send(spelled, column.offset, *[*column.buffers(), None, None][:3])
    send(0)


def write() -> None:
    schema = pa.schema([(receive().decode(), receive().decode()) for _ in range(int(receive()))])
    if int(receive()):
        schema = schema.with_metadata({b"probpath": EXACT_NAMES})
    with pq.ParquetWriter(sys.stdout.buffer, schema) as file:
        while rows := int(receive()):
            columns = []
            for kind in schema.types:
                is_text = kind == pa.string()
                buffers = [None, *(pa.py_buffer(receive()) for _ in range(2 if is_text else 1))]
                values = pa.Array.from_buffers(pa.large_binary() if is_text else pa.float64(), rows, buffers)
                columns.append(values.cast(kind))
            file.write_batch(pa.record_batch(columns, schema=schema))


try:
    if sys.argv[1] != "check":
        {"read": read, "write": write}[sys.argv[1]]()
    sys.stdout.flush()
except (pa.ArrowException, OSError, ValueError) as error:
    sys.exit(" ".join(str(error).split()) or type(error).__name__)
