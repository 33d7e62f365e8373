"""Turns whatever holds the values of one array into numbers or texts that the core can read."""

import datetime
from numbers import Real
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

# The core reads these where they lie.
NATIVE_TYPES = frozenset(map(np.dtype, ("float32", "float64", "int64", "int32", "uint8", "bool")))
NUMBER_KINDS = "biuf"


def is_frame(values: Any) -> bool:
    return hasattr(values, "iloc") and values.ndim == 2


def is_text(values: Any) -> bool:
    """Of what `plain` has returned."""
    return bool(values.dtype.kind in "OU")


def gaps_in(cells: NDArray[Any]) -> NDArray[np.bool_]:
    """Of what `plain` has returned."""
    return np.asarray(cells == "" if is_text(cells) else np.isnan(cells))


def _is_gap(cell: Any) -> bool:
    is_nan = isinstance(cell, Real | np.datetime64) and cell != cell
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or bool(is_nan)


def is_tag_list(cell: Any) -> bool:
    is_list = isinstance(cell, list | set | frozenset) or (isinstance(cell, np.ndarray) and cell.ndim == 1)
    return is_list and all(isinstance(tag, str) for tag in cell)


def _is_written(cell: Any) -> bool:
    """Whether the core takes it as text."""
    return (
        isinstance(cell, str | bytes | datetime.date | np.datetime64)
        or type(cell).__name__ == "Period"
        or is_tag_list(cell)
    )


def _number_of(cell: Any) -> float:
    if _is_gap(cell):
        return np.nan
    if isinstance(cell, np.timedelta64):
        return float(cell / np.timedelta64(1, "s"))
    return cell.total_seconds() if isinstance(cell, datetime.timedelta) else float(cell)


def text_of(cell: Any) -> str:
    """Empty for a gap. A whole number has one spelling, even where gaps have made its column one of floats."""
    if isinstance(cell, str):
        return str.__str__(cell)
    if isinstance(cell, bytes):
        return cell.decode()
    if _is_gap(cell):
        return ""
    if is_tag_list(cell):
        return "|".join(sorted(cell) if isinstance(cell, set | frozenset) else cell)
    return str(int(cell)) if isinstance(cell, float | np.floating) and cell.is_integer() else str(cell)


def _texts(cells: NDArray[Any]) -> NDArray[Any]:
    return np.array([text_of(cell) for cell in cells.ravel().tolist()], dtype=object).reshape(cells.shape)


def native(numbers: NDArray[Any]) -> NDArray[Any]:
    if numbers.dtype in NATIVE_TYPES and numbers.flags.aligned:
        return numbers
    return numbers.astype(np.float32 if np.can_cast(numbers.dtype, np.float32) else np.float64)


def _from_objects(name: str, cells: NDArray[Any], as_text: bool | None) -> NDArray[Any]:
    are_rows = cells.ndim == 1 and all(isinstance(cell, np.ndarray | list) for cell in cells)
    if are_rows and not all(map(is_tag_list, cells)):
        return np.asarray(plain(name, cells.tolist(), as_text))
    known = [cell for cell in cells.flat if not _is_gap(cell)]
    texts = [cell for cell in known if _is_written(cell)]
    if texts and as_text is None:
        if len(texts) < len(known):
            other = next(cell for cell in known if not _is_written(cell))
            raise ValueError(
                f"{name} mixes text, such as {texts[0]!r}, with other values, such as {other!r}. "
                "Give each column one type, and put None or NaN where a cell is missing."
            )
        return _texts(cells)
    try:
        return np.array([_number_of(cell) for cell in cells.flat]).reshape(cells.shape)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold numbers: {error}.") from None
    except TypeError as error:
        raise WrongCellError(f"{name} must hold numbers or text: {error}.") from None


class WrongCellError(ValueError, TypeError):
    """Bad input, for which scikit-learn expects a TypeError."""


def _is_sparse_frame(values: Any) -> bool:
    return (
        is_frame(values)
        and values.shape[1] > 0
        and all(getattr(kind, "fill_value", None) == 0 and kind.kind in NUMBER_KINDS for kind in set(values.dtypes))
    )


def _from_pandas(values: Any) -> NDArray[Any]:
    types = set(values.dtypes) if values.ndim == 2 else {values.dtype}
    numbers: NDArray[Any]
    if all(one.name in ("str", "string") for one in types):
        numbers = values.to_numpy(dtype=object)
    elif any(one.kind not in NUMBER_KINDS for one in types):
        numbers = values.astype(object).to_numpy()
    elif all(isinstance(one, np.dtype) for one in types):
        numbers = values.to_numpy(dtype=np.result_type(bool, *types))
    else:
        numbers = values.to_numpy(dtype=np.float64, na_value=np.nan)
    return numbers


def _as_numpy(name: str, values: Any) -> NDArray[Any]:
    if hasattr(values, "iloc"):
        return _from_pandas(values)
    if np.ma.isMaskedArray(values) and values.dtype.names is None:
        is_numbers = values.dtype.kind in NUMBER_KINDS
        with_room = values.astype(np.result_type(values, np.float32) if is_numbers else object)
        return np.asarray(np.ma.filled(with_room, np.nan))
    try:
        cells = np.asarray(values)
    except ValueError:
        if all(is_tag_list(cell) or _is_gap(cell) for cell in values):
            return np.fromiter(values, object)
        raise ValueError(f"The rows of {name} have different lengths.") from None
    if cells.dtype.kind in "mM":
        return cells / np.timedelta64(1, "s") if cells.dtype.kind == "m" else cells.astype("M8[us]").astype(object)
    # In a list that has any text, NumPy writes out the numbers and NaN too.
    return np.asarray(values, dtype=object) if cells.dtype.kind == "U" and isinstance(values, list | tuple) else cells


def plain(name: str, values: Any, as_text: bool | None = None) -> Any:
    """A CSR matrix, or a NumPy array of numbers or of `str`. With `as_text` None, the values decide which."""
    if hasattr(values, "obs_names"):
        raise ValueError(f"{name} is a whole {type(values).__name__}. Give its X, or give it in place of the dict.")
    if hasattr(values, "to_memory"):  # The sparse matrix of an AnnData that is backed by its file.
        values = values.to_memory()
    if _is_sparse_frame(values):
        values = values.sparse.to_coo()
    is_sparse = scipy.sparse.issparse(values)
    cells: Any = values if is_sparse else _as_numpy(name, values)
    kind = cells.dtype.kind
    if kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if kind not in NUMBER_KINDS + "OUST" or cells.ndim == 0:
        given = type(values).__name__ if cells.ndim == 0 else f"of the type {cells.dtype}"
        raise ValueError(f"{name} must have numbers or text in a row for each object, but is {given}.")
    if is_sparse:
        return (cells.reshape(cells.shape[0], -1) if cells.ndim != 2 else cells).tocsr()
    if as_text:
        return _texts(cells)
    return native(cells) if kind in NUMBER_KINDS else _from_objects(name, cells.astype(object, copy=False), as_text)
