"""Between the tables of other libraries and those of pandas."""

from typing import Any

import numpy as np
import scipy.sparse

from ._values import is_frame


def _is_polars(values: Any) -> bool:
    return type(values).__module__.partition(".")[0] == "polars"


def _from_polars_column(column: Any) -> Any:
    import pandas

    if type(column.dtype).__name__ in ("Categorical", "Enum"):
        return pandas.Series(column.to_list(), dtype="category", name=column.name)
    if column.dtype.is_float() or column.dtype.is_temporal():
        return pandas.Series(column.to_numpy(), name=column.name)
    if column.dtype.is_integer():
        return pandas.Series(column.to_list() if column.null_count() else column.to_numpy(), name=column.name)
    return pandas.Series(column.to_list(), name=column.name)


def _to_pandas(values: Any) -> Any:
    """Polars' own way needs pyarrow."""
    if not _is_polars(values):
        return values.to_pandas()
    import pandas

    if not hasattr(values, "columns"):
        return _from_polars_column(values)
    return pandas.DataFrame({column.name: _from_polars_column(column) for column in values.get_columns()})


def _is_dictionary(kind: Any) -> bool:
    return hasattr(getattr(kind, "pyarrow_dtype", None), "index_type")


def _as_category(column: Any) -> Any:
    return column.array.__arrow_array__().to_pandas().set_axis(column.index).rename(column.name)


def _leaves_out_nan(kind: Any) -> bool:
    return isinstance(fill := getattr(kind, "fill_value", None), float) and np.isnan(fill) and kind.kind == "f"


def _with_zeros(column: Any) -> Any:
    """pandas 3 shows NaN where the sparse matrix that a frame came from has zeros. scikit-learn reads zeros."""
    cells = column.array
    return type(cells)(cells.sp_values, sparse_index=cells.sp_index, fill_value=0.0)


def _with_usual_types(frame: Any) -> Any:
    if not any(_is_dictionary(kind) or _leaves_out_nan(kind) for kind in set(frame.dtypes)):
        return frame

    def usual(column: Any) -> Any:
        if _is_dictionary(column.dtype):
            return _as_category(column).array
        return _with_zeros(column) if _leaves_out_nan(column.dtype) else column.array

    columns = dict(enumerate(usual(column) for _, column in frame.items()))
    return type(frame)(columns, index=frame.index, copy=False).set_axis(frame.columns, axis=1)


def as_usual(values: Any) -> Any:
    """NumPy would lose the names of an Arrow or Polars table, and one sparse format would pass for a dict."""
    if isinstance(values, scipy.sparse.dok_array | scipy.sparse.dok_matrix):
        return values.tocsr()
    values = _to_pandas(values) if hasattr(values, "to_pandas") else values
    if is_frame(values):
        return _with_usual_types(values)
    return _as_category(values) if hasattr(values, "iloc") and _is_dictionary(values.dtype) else values


def _to_polars(frame: Any, given: Any) -> Any:
    """A column keeps its type, unless whole numbers have got fractions among them."""
    import polars

    before = as_usual(given)
    for name, column in frame.items():
        if name in before and column.equals(before[name]):
            continue
        result = polars.Series(name, column.astype(object).where(column.notna(), None).tolist(), strict=False)
        kind = given.schema.get(name, polars.Null)
        has_fractions = column.dtype.kind == "f" and (column.dropna() % 1 != 0).any()
        keeps_type = kind != polars.Null and (kind.is_float() or not has_fractions)
        given = given.with_columns(result.cast(kind) if keeps_type else result)
    return given


def as_given(frame: Any, given: Any) -> Any:
    """A DataFrame that was made from a table, in that table's library. `frame` may have further columns."""
    if _is_polars(given):
        return _to_polars(frame, given)
    if not is_frame(given):
        return type(given).from_pandas(frame) if hasattr(given, "from_pandas") else frame
    for place, kind in enumerate(given.dtypes):
        if _is_dictionary(kind):
            import pyarrow

            cells = pyarrow.array(frame.iloc[:, place]).cast(kind.pyarrow_dtype)
            frame.isetitem(place, type(given.iloc[:, place].array)(cells))
    return frame
