"""Gives drawn and imputed cells the form that the caller uses."""

import datetime
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._tables import headings_of
from ._values import is_tag_list, plain, text_of


def as_matrices(views: Mapping[str, NDArray[np.float64] | tuple[list[str], int]]) -> dict[str, NDArray[Any]]:
    """Texts come from the core as a list and their number of columns."""
    return {
        name: np.array(cells[0], dtype=object).reshape(-1, cells[1]) if isinstance(cells, tuple) else cells
        for name, cells in views.items()
    }


def _with_numbers(column: Any, numbers: NDArray[np.float64]) -> Any:
    """It keeps its type, where that can hold them."""
    if np.array_equal(plain("X", column, as_text=False), numbers, equal_nan=True):
        return column
    result = type(column)(numbers, index=column.index)
    if column.dtype.kind == "m":
        return column.where(column.notna(), (result * np.timedelta64(10**9, "ns")).astype(column.dtype))
    fitting_kinds = "fiub" if np.isin(numbers, (0, 1)).all() else "fiu" if (numbers % 1 == 0).all() else "f"
    return result.astype(column.dtype) if column.dtype.kind in fitting_kinds else result


def _with_texts(column: Any, texts: NDArray[Any]) -> Any:
    """The core has every category as text. One that the column knows gets its own form back."""
    is_new = plain("X", column, as_text=True) != texts
    if not is_new.any():
        return column
    is_categorical = column.dtype.name == "category"
    known = {text_of(value): value for value in (column.cat.categories if is_categorical else column.dropna().unique())}
    if is_categorical:
        result = column.cat.add_categories(sorted({*texts[is_new]} - {*known, ""}))
    else:
        result = column.copy() if column.dtype.kind == "O" else column.astype(object)
    result[is_new] = [known.get(text, text or None) for text in texts[is_new]]
    return result


def _with_dates(column: Any, texts: NDArray[Any]) -> Any:
    """The core writes new dates in ISO 8601 and UTC."""
    import pandas

    example = next(iter(column.dropna()), None)
    if column.dtype.kind != "M" and not isinstance(example, datetime.date):
        return _with_texts(column, texts)
    is_new = column.isna().to_numpy()
    dates = pandas.to_datetime(texts[is_new], utc=True).tz_convert(getattr(example, "tzinfo", None))
    result = column.copy()
    result[is_new] = dates.date if type(example) is datetime.date else dates
    return result


def _with_tags(column: Any, texts: NDArray[Any], separator: str) -> Any:
    """A column of lists or sets gets more of them."""
    example = next(filter(is_tag_list, column), None)
    if example is None:
        return _with_texts(column, texts)
    container: Any = np.array if isinstance(example, np.ndarray) else type(example)
    cells = (
        cell if is_tag_list(cell) else container(text.split(separator))
        for cell, text in zip(column, texts, strict=True)
    )
    return type(column)(np.fromiter(cells, object), index=column.index)


def _with_cells(column: Any, cells: NDArray[Any], encoding: _core.Encoding, means: bool) -> Any:
    if encoding.text_kind == "dates":
        return _with_dates(column, cells)
    if encoding.text_kind == "tags":
        return _with_tags(column, cells, encoding.separator)
    if encoding.class_texts:
        return _with_texts(column, cells)
    return _with_numbers(column, np.rint(cells) if column.dtype.kind == "b" and not means else cells)


def _places(frame: Any, name: str, encoding: _core.Encoding) -> list[int]:
    """Those of a view's columns. Any that the frame lacks are added to it."""
    if not encoding.headings:
        return [place for place in range(frame.shape[1]) if f"#{place}" not in encoding.exclude]
    for heading in encoding.headings if encoding.is_withheld else ():
        if not _core.has_columns([heading], headings_of(frame)):
            frame[heading] = np.nan
    return _core.find_columns(encoding.headings, headings_of(frame), "X", f'the view "{name}"')


def fill_frame(frame: Any, model: _core.Model, filled: Mapping[str, NDArray[Any]], means: bool) -> Any:
    """A copy with the cells of each view. Free text, and columns that are in no view, stay as they are."""
    result = frame.copy()
    for view, encoding in zip(model.settings.views, model.view_encodings, strict=True):
        if encoding.text_kind.endswith("words"):
            continue
        for place, cells in zip(_places(result, view.name, encoding), filled[view.name].T, strict=True):
            result.isetitem(place, _with_cells(result.iloc[:, place], cells, encoding, means))
    return result
