"""Gives drawn and imputed cells the form that the caller uses."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._tables import headings_of
from ._values import plain, text_of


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
        if encoding.vocabulary:
            continue
        with_cells = _with_texts if encoding.class_texts else _with_numbers
        for place, cells in zip(_places(result, view.name, encoding), filled[view.name].T, strict=True):
            column = result.iloc[:, place]
            needs_flags = column.dtype.kind == "b" and not means and not encoding.class_texts
            result.isetitem(place, with_cells(column, np.rint(cells) if needs_flags else cells))
    return result
