"""One column of NumPy, pandas, Polars or Arrow as the extension takes it, with its type kept."""

import datetime
import decimal
import numbers
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]

EXACT_INTEGERS = 2**53
"""The largest size up to which a double holds every whole number."""


class Texts(NamedTuple):
    """A column whose cells are among some texts."""

    places: NDArray[np.int64]
    """Each cell's place among the texts, or −1 for a missing value."""
    texts: list[str]
    are_labels: bool
    """Whether its type says that they are text. If not, they are read as a file's cells are."""


Cells = Floats | Texts


def cells(column: Any) -> Cells:
    """A series, an array or a list as one column."""
    library = type(column).__module__.partition(".")[0]
    if library == "polars":
        return _of_polars(column)
    if library == "pyarrow":
        return _of_arrow(column)
    if hasattr(column, "factorize"):
        return _of_pandas(column)
    return _of_numpy(column)


def columns_of(frame: Any) -> list[Any] | None:
    """The columns of a frame of pandas, Polars or Arrow; None for anything else."""
    if hasattr(frame, "iloc") and frame.ndim == 2:
        return [column for _, column in frame.items()]
    if hasattr(frame, "get_columns"):
        return list(frame.get_columns())
    if hasattr(frame, "column_names"):
        return list(frame.columns)
    return None


def is_categorical(data_type: Any) -> bool:
    """Whether a column's type in any of these libraries says that it holds categories."""
    return str(data_type).startswith(("category", "Categorical", "Enum", "dictionary"))


def is_missing(cell: Any) -> bool:
    """Whether an object is None, NaN, or pandas' NA or NaT."""
    return cell is None or cell is np.ma.masked or type(cell).__name__ == "NAType" or bool(cell != cell)


def has_long_integers(values: NDArray[Any]) -> bool:
    """Whether doubles would round any of these."""
    if values.dtype.kind not in "iu" or values.itemsize < 8 or not values.size:
        return False
    return max(int(values.max()), -int(values.min())) > EXACT_INTEGERS


def aligned(array: Floats) -> Floats:
    """The array, or a copy if it is a field of packed records, whose strides are no whole elements."""
    return array if array.flags.aligned else array.copy()


def _of_pandas(column: Any) -> Cells:
    kind = column.dtype.kind
    if isinstance(column.dtype, np.dtype) and kind in "fiubc":
        return _of_numpy(column.to_numpy())
    if kind in "fiub":
        precision = np.float32 if kind == "f" and column.dtype.itemsize == 4 else np.float64
        values = column.to_numpy(dtype=precision, na_value=np.nan)
        if kind == "f" or not (abs(values) >= EXACT_INTEGERS).any():
            return aligned(values)
    places, distinct = column.factorize()
    return _of_distinct(places, list(distinct))


def _of_polars(column: Any) -> Cells:
    if column.dtype.is_float() or (column.dtype.is_integer() and not column.has_nulls()):
        return _of_numpy(column.to_numpy())
    if column.dtype.is_nested() or column.dtype.is_object():
        return _of_objects(column.to_list())
    if is_categorical(column.dtype):
        column = column.cast(str)
    if column.null_count() == len(column):
        return np.full(len(column), np.nan)
    places = (column.rank("dense").cast(int) - 1).fill_null(-1)
    return _of_distinct(places.to_numpy(), column.drop_nulls().unique().sort().to_list())


def _of_arrow(column: Any) -> Cells:
    if str(column.type) in ("double", "float", "halffloat"):
        return _of_numpy(column.to_numpy(zero_copy_only=False))
    if column.type.num_fields or column.null_count == len(column):
        return _of_objects(column.to_pylist())
    encoded = (column.combine_chunks() if hasattr(column, "chunks") else column).dictionary_encode()
    places = encoded.indices.cast("int64").fill_null(-1)
    return _of_distinct(places.to_numpy(), encoded.dictionary.to_pylist())


def _of_numpy(column: Any) -> Cells:
    is_listed = isinstance(column, list | tuple)
    # NumPy would make text of a list's numbers if any of its cells were text.
    values = np.array(column, dtype=object) if is_listed else np.asarray(column)
    if values.ndim != 1:
        raise ValueError(f"a column must have one dimension, not the shape {values.shape}")
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported; give the real and imaginary parts a column each")
    mask = np.ma.getmask(column)
    if values.dtype.kind in "fiub" and not has_long_integers(values):
        floats = values if values.dtype == np.float32 else values.astype(np.float64, copy=False)
        return aligned(np.where(mask, np.nan, floats) if mask.any() else floats)
    # As Python's own objects, NumPy's finest times would be bare numbers.
    coarser = {"M": "datetime64[us]", "m": "timedelta64[us]"}.get(values.dtype.kind)
    objects = (values.astype(coarser) if coarser else values).astype(object)
    if mask.any():
        objects[np.ma.getmaskarray(column)] = None
    return _of_objects(objects.tolist())


def _of_objects(objects: list[Any]) -> Cells:
    known: dict[Any, int] = {}
    try:
        places = [known.setdefault(cell, len(known)) for cell in objects]
    except TypeError:
        raise TypeError("a cell must be a number or text, and not a list or the like") from None
    return _of_distinct(np.array(places, dtype=np.int64), list(known))


def _of_distinct(places: NDArray[Any], distinct: list[Any]) -> Cells:
    """A column from its distinct cells, and each row's place among those."""
    present = [cell for cell in distinct if not is_missing(cell)]
    if all(_is_double(cell) for cell in present):
        values = [np.nan if is_missing(cell) else float(cell) for cell in distinct]
        return np.array([*values, np.nan], dtype=np.float64).take(places)
    are_labels = not any(isinstance(cell, numbers.Number | np.bool_) for cell in present)
    texts = ["" if is_missing(cell) else _text(cell) for cell in distinct]
    return Texts(places.astype(np.int64, copy=False), texts, are_labels)


def _is_double(cell: Any) -> bool:
    if isinstance(cell, np.timedelta64):
        return False
    if isinstance(cell, numbers.Integral):
        return abs(int(cell)) <= EXACT_INTEGERS
    return isinstance(cell, numbers.Real | decimal.Decimal | np.bool_)


def _text(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta) and cell.days and cell == datetime.timedelta(cell.days):
        return f"{cell.days} days"
    return str(cell)
