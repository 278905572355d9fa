"""Writes the test files with pyarrow, and expected.json with what pyarrow reads from them."""

import datetime
import json
import math
import uuid
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
ROWS = 90
RANDOM = np.random.default_rng(1)
PER_DAY = {"ms": 86_400 * 10**3, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def with_nulls(values: list[Any], kind: Any) -> Any:
    """Give the first rows none, then a long run of them, then a few."""
    null = [20 <= row < 40 or row >= 60 and RANDOM.random() < 0.3 for row in range(ROWS)]
    return pa.array([None if n else v for n, v in zip(null, values, strict=True)], kind)


def integers(low: int, high: int) -> list[int]:
    drawn = (low + int.from_bytes(RANDOM.bytes(40), "big") % (high - low) for _ in range(ROWS - 3))
    return [low, high, 0, *drawn]


def decimals(precision: int, scale: int) -> Any:
    most = 10**precision - 1
    shortened = (n // 10 ** (row % precision) if row > 2 else n for row, n in enumerate(integers(-most, most)))
    kind = pa.decimal128 if precision <= 38 else pa.decimal256
    return with_nulls([Decimal(f"{n}e-{scale}") for n in shortened], kind(precision, scale))


def all_types() -> Any:
    columns = {}
    for name in ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"):
        columns[name] = with_nulls(integers(int(np.iinfo(name).min), int(np.iinfo(name).max)), name)
    reals = [math.inf, -math.inf, math.nan, 6e-8, -0.0, *RANDOM.normal(size=ROWS - 5)]
    for name in ("float16", "float32", "float64"):
        columns[name] = with_nulls(list(np.array(reals, name)), pa.from_numpy_dtype(name))
    for precision, scale in ((7, 2), (18, 5), (38, 18), (50, 30)):
        columns[f"decimal{precision}"] = decimals(precision, scale)
    for unit, per_day in PER_DAY.items():
        columns[f"moment_{unit}"] = with_nulls(integers(-9_000 * per_day, 30_000 * per_day), pa.timestamp(unit))
    columns["zoned"] = columns["moment_us"].cast(pa.timestamp("us", "Asia/Tokyo"))
    columns["date"] = with_nulls(integers(-9_000, 30_000), pa.date32())
    columns["clock"] = with_nulls(integers(0, PER_DAY["ms"] - 1), pa.time32("ms"))
    columns["flag"] = with_nulls(list(RANDOM.random(ROWS) < 0.4), pa.bool_())
    words = RANDOM.choice(["ash", "elm", "érable", "oak"], ROWS).tolist()
    columns["word"] = with_nulls(words, pa.string())
    columns["category"] = pa.array(pd.Categorical(words, ["unused", "oak", "érable", "elm", "ash"]))
    columns["key"] = with_nulls([f"key number {n}" for n in integers(0, 10**6)], pa.large_string())
    columns["uuid"] = with_nulls([RANDOM.bytes(16) for _ in range(ROWS)], pa.uuid())
    columns["null"] = pa.nulls(ROWS)
    columns["absent"] = pa.nulls(ROWS, pa.float64())
    table = pa.table(columns)
    return table.append_column(pa.field("row", pa.int32(), nullable=False), pa.array(range(ROWS), pa.int32()))


def cells(column: Any) -> list[str]:
    """Spell each value as text, with "" for a null. Python rounds a quotient of integers correctly."""
    if pa.types.is_timestamp(column.type) or pa.types.is_time(column.type):
        ticks = column.cast(f"int{column.type.bit_width}").to_pylist()
        return ["" if t is None else repr(t / PER_DAY[column.type.unit]) for t in ticks]

    def spell(value: Any) -> str:
        if isinstance(value, datetime.date):
            value = (value - datetime.date(1970, 1, 1)).days
        return "" if value is None else str(value) if isinstance(value, str | uuid.UUID) else repr(float(value))

    return [spell(value) for value in column.to_pylist()]


def write(name: str, table: Any, **options: Any) -> None:
    pq.write_table(table, HERE / f"{name}.parquet", store_schema=name == "pandas", **options)


def write_variants(table: Any) -> None:
    """Write the same rows in many ways."""
    small_pages = {"data_page_size": 1, "write_batch_size": 25, "write_statistics": False}
    few = table.select(["row", "float64", "int64", "flag", "word", "key", "absent"])
    write("same_default", table)
    write("same_plain", table, use_dictionary=False, store_decimal_as_integer=True, **small_pages)
    write("same_v2", table, data_page_version="2.0", **small_pages)
    write("same_int96", table.select(["moment_ms", "moment_ns"]), use_deprecated_int96_timestamps=True)
    write("same_fallback", few, dictionary_pagesize_limit=100, compression="none", **small_pages)
    write("same_groups", few.select(few.column_names[::-1]), row_group_size=33, version="1.0")
    write("same_checksums", few, write_page_checksum=True, compression="none", write_statistics=False)
    for codec in ("gzip", "zstd", "lz4", "brotli"):
        write(f"same_{codec}", few, compression=codec, data_page_version="2.0" if codec == "zstd" else "1.0")
    encodings = {
        "DELTA_BINARY_PACKED": ["int32", "int64"],
        "DELTA_LENGTH_BYTE_ARRAY": ["word"],
        "DELTA_BYTE_ARRAY": ["key", "decimal38"],
        "BYTE_STREAM_SPLIT": ["float32", "float64", "uint16", "decimal7"],
        "RLE": ["flag"],
    }
    by_column = {name: encoding for encoding, names in encodings.items() for name in names}
    encoded = table.select(list(by_column))
    write("same_encodings", encoded, use_dictionary=False, column_encoding=by_column, compression="none", **small_pages)
    with pq.ParquetWriter(HERE / "same_gaps.parquet", few.schema, store_schema=False) as writer:
        for part in (few[:0], few[:50], few[:0], few[50:]):
            writer.write_table(part)
    write("empty", few[:0])


def write_cases() -> None:
    nested = {"list": [[1], [], None], "x": [1, 2, 3], "struct": [{"a": 1, "b": 2}] * 3, " padded ": [4, 5, 6]}
    write("nested", pa.table(nested | {"binary": [b"a", b"\xff", b"c"]}))
    frame = pd.DataFrame({"id": [7, 5, 9], "x": [1.0, 2.0, 3.0]}, index=[3, 1, 2]).set_index("id", append=True)
    write("pandas", pa.Table.from_pandas(frame))
    days = [datetime.date(2024, 1, 5), datetime.date(1969, 12, 31)]
    write("x_date", pa.table({"x": days}))
    write("x_decimal", pa.table({"x": [Decimal("-0.05"), Decimal("12.50")]}))
    write("x_long", pa.table({"x": [100_000, 2**53 + 1]}))
    write("x_null", pa.table({"x": pa.nulls(2)}))
    write("x_text", pa.table({"x": [" oak", "007"]}))
    outgrown = pa.table({"x": np.arange(100.0)})
    write("outgrown", outgrown, dictionary_pagesize_limit=400, data_page_size=1, write_batch_size=25)
    rows = np.arange(600_000)
    long = pa.table({"x": rows // 1_000, "g": np.where(rows < 599_990, "early", "late")})
    write("long", long, compression="zstd", write_statistics=False)
    claims = {"claims": [2, 0, 5, 3, 9, 6], "region": ["north", "south"] * 3, "notes": [["a"], [], None] * 2}
    write("claims", pa.table(claims))


if __name__ == "__main__":
    write_variants(all_types())
    write_cases()
    read = pq.read_table(HERE / "same_default.parquet")
    lines = (f"{json.dumps(name)}: {json.dumps(cells(read[name]))}" for name in read.column_names)
    (HERE / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
