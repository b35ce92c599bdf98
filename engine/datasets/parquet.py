"""Parquet files as Hugging Face `datasets` writes them."""

from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetFile

from askance.engine.column_map import ColumnMap
from askance.engine.datasets.columns import file_image
from askance.engine.errors import AskanceError, ImageError
from askance.engine.images.reading import ImageSource
from askance.engine.records_file import Record, check_rows, naming, record_of
from askance.engine.table_header import column_name

MAX_ROW_GROUP_MEGABYTES = 4000


def check_size(shards: list[Path]) -> None:
    """From the footers alone."""
    rows = 0
    for path in shards:
        with naming(path), _opened(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            # To get at one image, its whole group is read.
            if any(group.total_byte_size > MAX_ROW_GROUP_MEGABYTES * 1e6 for group in groups):
                raise AskanceError(
                    f"a row group passes the limit of {MAX_ROW_GROUP_MEGABYTES:,} MB. "
                    "Write it again with a smaller row_group_size."
                )
            rows += file.metadata.num_rows
    with naming(shards[0] if len(shards) == 1 else shards[0].parent):
        check_rows(rows)


def parquet_records(path: Path, columns: ColumnMap) -> Iterator[Record]:
    """Only the text is read. An embedded image stays on disk, and its cell is its source."""
    with _opened(path) as file:
        fields = {column_name(field.name): field for field in file.schema_arrow}
        image = next((name for name in columns.names_for("image") if name in fields), None)
        if image is None:
            raise AskanceError("it has no `image` column. Name it with --column image=NAME.")
        embedded = {name for name, field in fields.items() if _has_bytes(field.type)}
        wanted = [name for name in fields if columns.is_read(name) and name not in embedded]
        columns.add_unread(name for name in fields if name not in (*wanted, image))
        rows = file.read([fields[name].name for name in wanted]).to_pylist()
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    starts = [0, *accumulate(sizes)]
    for number in range(starts[-1]):
        record = record_of(f"row {number + 1}", rows[number] if rows else {})
        if image in embedded:
            group = bisect_right(starts, number) - 1
            name = f"{path.name}#{number + 1}"
            read = partial(_cell, path, fields[image].name, group, number - starts[group], name)
            record.fields[image] = ImageSource(name, read)
        yield record


def _has_bytes(kind: Any) -> bool:
    if pyarrow.types.is_struct(kind):
        return any(field.name in ("bytes", "path") for field in kind)
    return "binary" in str(kind)


@contextmanager
def _opened(path: Path) -> Iterator[ParquetFile]:
    try:
        with ParquetFile(path) as file:
            yield file
    except (pyarrow.ArrowException, OSError) as error:
        raise AskanceError(f"not a readable Parquet file ({error}).") from error


def _cell(path: Path, column: str, group: int, row: int, name: str) -> bytes:
    try:
        cell = _row_group(path, path.stat().st_mtime_ns, column, group)[row].as_py()
    except (pyarrow.ArrowException, OSError) as error:
        raise ImageError(f"{name}: cannot be read ({error}).") from error
    if isinstance(cell, list) and len(cell) == 1:
        cell = cell[0]
    if isinstance(cell, dict):
        if not cell.get("bytes") and cell.get("path"):
            return file_image(cell["path"], path.parent).read()
        cell = cell.get("bytes")
    if not isinstance(cell, bytes):
        raise ImageError(f"{name}: the row does not hold one image.")
    return cell


@lru_cache(maxsize=1)
def _row_group(path: Path, _modified: int, column: str, group: int) -> Any:
    with ParquetFile(path) as file:
        return file.read_row_group(group, [column]).column(0)
