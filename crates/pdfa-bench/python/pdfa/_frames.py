"""Frames of any library, to and from Arrow. No library is imported until it is needed."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ._errors import InputError

Kind = Literal["pandas", "polars", "arrow", "duckdb"]

# So many of a column's first cells show its type.
LEADING_ROWS = 1000


def kind_of(value: object) -> Kind | None:
    """The library that a frame is from, if the value is one."""
    types: list[tuple[Kind, str, list[str]]] = [
        ("pandas", "pandas", ["DataFrame", "Series"]),
        ("polars", "polars", ["DataFrame", "LazyFrame", "Series"]),
        ("duckdb", "duckdb", ["DuckDBPyRelation"]),
    ]
    for kind, library, names in types:
        module = sys.modules.get(library)
        if module and isinstance(value, tuple(getattr(module, name) for name in names)):
            return kind
    return "arrow" if hasattr(value, "__arrow_c_stream__") else None


def paths_or_frame(traces: Any, name: str) -> list[str] | Frame:
    """What was given as traces: one or more paths, or else a frame or lists of symbols."""
    if kind := kind_of(traces):
        return Frame(traces, kind, name)
    if isinstance(traces, (str, os.PathLike)):
        return [os.fspath(traces)]
    expected = "traces are a frame of events, a list of lists of symbols, or paths"
    if not _is_list(traces):
        raise TypeError(f"{expected}; not {type(traces).__name__}")
    items = list(traces)
    if not items:
        raise InputError("there are no traces")
    if all(isinstance(item, (str, os.PathLike)) for item in items):
        if not any(map(os.path.exists, items)):
            raise FileNotFoundError(
                f"there is no file {os.fspath(items[0])!r:.80}; a string stands for a path, and "
                "a trace is a list of its symbols, as in [['open', 'close']]"
            )
        return [os.fspath(item) for item in items]
    for index, item in enumerate(items):
        if type(item) is not list:
            if not _is_list(item):
                raise TypeError(f"{expected}; item {index} is {type(item).__name__}")
            items[index] = list(item)
    import pyarrow as pa

    return Frame(pa.table({"trace": _from_objects(items)}), "pandas", name)


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


class Frame:
    """A frame whose columns are converted to Arrow one by one, as the reader asks for them."""

    def __init__(self, frame: Any, kind: Kind, name: str) -> None:
        import pyarrow as pa

        self.kind, self.name = kind, name
        self._library = kind_of(frame)
        if self._library == "pandas":
            frame = frame.to_frame() if frame.ndim == 1 else frame
            levels = [
                it
                for it in frame.index.names
                if it is not None and it not in frame.columns
            ]
            frame = frame.reset_index(levels) if levels else frame
        elif self._library == "polars":
            frame = frame.to_frame() if hasattr(frame, "to_frame") else frame
            frame = frame.collect() if hasattr(frame, "collect") else frame
        elif not isinstance(frame, pa.Table):
            frame = pa.RecordBatchReader.from_stream(frame).read_all()
        self._frame = frame
        self._labels = list(
            frame.column_names if isinstance(frame, pa.Table) else frame.columns
        )
        self._arrays: dict[int, Any] = {}
        self.headings = [str(label) for label in self._labels]
        self.row_count = len(frame)
        if not self.row_count:
            raise InputError(f"{name}: there are no rows")

    def column_name(self, label: object) -> object:
        """A column as the reader knows it. It would take a label such as 2 for a position."""
        if not isinstance(label, str) and label in self._labels:
            return self._labels.index(label) + 1
        return label

    def texts(self, column: int, rows: int) -> Any:
        """A column's first rows as strings, or as codes of strings."""
        import pyarrow as pa

        array = self._array(column, rows)
        if pa.types.is_dictionary(array.type):
            codes = array.indices.cast(pa.int32())
            return pa.DictionaryArray.from_arrays(codes, _strings(array.dictionary))
        return _strings(array)

    def times(self, column: int, rows: int) -> Any:
        """A column as timestamps, if it has dates or timestamps."""
        import pyarrow as pa

        array = _decoded(self._array(column, rows))
        if pa.types.is_date(array.type):
            return array.cast(pa.timestamp("s"))
        return array if pa.types.is_timestamp(array.type) else None

    def lists(self, column: int, rows: int) -> Any:
        """A column as lists of strings, if it has lists."""
        import pyarrow as pa

        if not hasattr(self._array(column, LEADING_ROWS).type, "value_field"):
            return None
        array = self._array(column, rows)
        if not hasattr(array.type, "value_field"):
            raise InputError(
                f"{self.name}: only some cells of {self.headings[column]!r} are lists"
            )
        array = array.cast(pa.large_list(array.type.value_type))
        items = _strings(_decoded(array.flatten()))
        lengths = array.value_lengths().fill_null(0)
        ends = pa.concat_arrays(
            [pa.array([0], pa.int64()), _compute().cumulative_sum(lengths)]
        )
        return pa.LargeListArray.from_arrays(ends, items, mask=array.is_null())

    def _array(self, column: int, rows: int) -> Any:
        """A column's first rows as one Arrow array."""
        import pyarrow as pa

        array, rows = self._arrays.get(column), min(rows, self.row_count)
        if array is not None and len(array) >= rows:
            return array.slice(0, rows)
        if self._library == "pandas":
            array = _from_objects(self._frame.iloc[:rows, column])
        elif self._library == "polars":
            series = self._frame.to_series(column).head(rows)
            array = (
                _from_objects(series.to_list())
                if series.dtype.is_object()
                else series.to_arrow()
            )
        else:
            array = self._frame.column(column).slice(0, rows)
        if isinstance(array, pa.ChunkedArray):
            if pa.types.is_string(array.type):
                # Together, the chunks may be too long for 32-bit offsets.
                array = array.cast(pa.large_string())
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        self._arrays[column] = array
        return array


def _compute() -> Any:
    import pyarrow.compute

    return pyarrow.compute


def _from_objects(values: Any) -> Any:
    """An Arrow array of a series or a list. Values of mixed types become text, as in a CSV file."""
    import pyarrow as pa

    def text(value: Any) -> Any:
        if _is_list(value):
            return [text(item) for item in value]
        return None if _is_null(value) else str(value).encode(errors="replace").decode()

    try:
        if getattr(values, "dtype", None) == object and len(values):
            first = values.iloc[0]
            # Arrow would take a time with no zone, among times with one, for UTC.
            if hasattr(first, "tzinfo") and _mixes_zones(values):
                raise ValueError
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, ValueError, TypeError, OverflowError):
        texts = [text(value) for value in values]
    try:
        return pa.array(texts)
    except pa.ArrowException:
        return pa.array(
            [None if it is None else str(it) for it in texts], pa.large_string()
        )


def _mixes_zones(times: Any) -> bool:
    return len({getattr(time, "tzinfo", None) is None for time in times.dropna()}) > 1


def _is_null(value: Any) -> bool:
    import pandas as pd

    return pd.isna(value) is True


def _decoded(array: Any) -> Any:
    return array.dictionary_decode() if hasattr(array, "dictionary_decode") else array


def _strings(array: Any) -> Any:
    """An array of any type as the cells of a CSV file. A whole number has no decimal point."""
    import pyarrow as pa

    if pa.types.is_floating(array.type):
        array = _compute().if_else(array.is_nan(), None, array)
        try:
            array = array.cast(pa.int64())
        except pa.ArrowInvalid:
            pass
    elif pa.types.is_duration(array.type):
        in_a_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[array.type.unit]
        counts = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        array = _compute().divide(counts, in_a_second)
    elif pa.types.is_timestamp(array.type) and array.type.tz is None:
        # A column of dates must read as one, so that it can be joined with a column of times.
        dates = array.cast(pa.date32(), safe=False)
        array = dates if dates.cast(array.type, safe=False).equals(array) else array
    if not isinstance(array.type, pa.BaseExtensionType):
        try:
            return array.cast(pa.large_string())
        except pa.ArrowException:
            pass
    cells = [None if cell is None else str(cell) for cell in array.to_pylist()]
    return pa.array(cells, pa.large_string())


def records(rows: Any) -> list[Any]:
    """The rows of a frame as dictionaries, or the items of a list or a series."""
    kind = kind_of(rows)
    if kind is None:
        return list(rows)
    if hasattr(rows, "to_frame"):
        return list(rows.to_list())
    if kind == "pandas":
        cells = rows.astype(object).where(rows.notna(), None)
        return list(cells.to_dict("records"))
    import pyarrow as pa

    return list(
        pa.table(rows.collect() if hasattr(rows, "collect") else rows).to_pylist()
    )


def convert(table: object, kind: Kind, summary: str = "") -> Any:
    """An Arrow table as a frame of this kind. A pandas frame has the summary in its `attrs`."""
    import pyarrow as pa

    arrow = pa.table(table)
    if kind == "arrow":
        return arrow
    if kind != "pandas":
        return sys.modules[kind].from_arrow(arrow)
    frame = arrow.to_pandas(use_threads=False)
    for field in arrow.schema:
        if hasattr(field.type, "value_field"):
            frame[field.name] = arrow[field.name].to_pylist()
    if summary:
        frame.attrs["summary"] = summary
    return frame


def of_records(rows: list[dict[str, Any]]) -> Any:
    """An Arrow table with a column for each key that any of the rows has."""
    import pyarrow as pa

    keys = dict.fromkeys(key for row in rows for key in row)
    return pa.table(
        {key: _from_objects([row.get(key) for row in rows]) for key in keys}
    )
