"""Gives drawn and imputed cells the form that the caller uses."""

import contextlib
import datetime
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._frames import as_usual
from ._tables import headings_of
from ._values import NUMBER_KINDS, gaps_in, is_frame, is_tag_list, is_text, plain, text_of


def as_matrices(views: Mapping[str, NDArray[np.float64] | tuple[list[str], int]]) -> dict[str, NDArray[Any]]:
    """Texts come from the core as a list and their number of columns."""
    return {
        name: np.array(cells[0], dtype=object).reshape(-1, cells[1]) if isinstance(cells, tuple) else cells
        for name, cells in views.items()
    }


def _known_values(column: Any) -> list[Any]:
    return list((column.cat.categories if column.dtype.name == "category" else column.dropna().unique()).tolist())


def _in_type_of(known: list[Any], text: str) -> Any:
    """A category that a column has not got yet takes the type of those that it has."""
    if known and isinstance(known[0], bool | np.bool_):
        return text == "True" if text in ("False", "True") else text
    if known and isinstance(known[0], bytes):
        return text.encode()
    if known and not isinstance(known[0], Real):
        return text
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            if text_of(kind(text)) == text:
                return kind(text)
    return text


def _with_values(column: Any, is_new: NDArray[np.bool_], values: list[Any]) -> Any:
    if column.dtype.name == "category":
        lacking = dict.fromkeys(one for one in values if one is not None and one not in column.cat.categories)
        result = column.cat.add_categories(list(lacking))
    else:
        result = column.copy() if column.dtype.kind in "OUS" else column.astype(object)
    result[is_new] = values
    return result


def _with_numbers(column: Any, numbers: NDArray[np.float64]) -> Any:
    """It keeps its type, where that can hold them."""
    given = plain("X", column, as_text=False)
    if np.array_equal(given, numbers, equal_nan=True):
        return column
    result = type(column)(numbers, index=column.index)
    if column.dtype.kind == "m":
        return column.where(column.notna(), (result * np.timedelta64(10**9, "ns")).astype(column.dtype))
    fitting_kinds = "fiub" if np.isin(numbers, (0, 1)).all() else "fiu" if (numbers % 1 == 0).all() else "f"
    own = column.dropna().astype(object).infer_objects().dtype if column.dtype.kind == "O" else column.dtype
    if own.kind not in fitting_kinds:
        return result
    if column.dtype.kind != "O":
        return result.astype(own)
    is_new = given != numbers
    return _with_values(column, is_new, numbers[is_new].astype(own).tolist())


def _with_texts(column: Any, texts: NDArray[Any], is_masked: bool = False) -> Any:
    """The core has every category as text. It gets the column's own type back. A mask may have hidden known cells."""
    given = plain("X", column, as_text=True)
    is_new = (given != texts if is_masked else gaps_in(given)) & (texts != "")
    if not is_new.any():
        return column
    known = _known_values(column)
    if not known and (column.dtype.name in ("str", "string") or column.dtype.kind == "U"):
        known = [""]
    own = {text: _in_type_of(known, text) for text in texts[is_new]} | {text_of(value): value for value in known}
    result = _with_values(column, is_new, [own[text] for text in texts[is_new]])
    return result.infer_objects() if column.dtype.kind in NUMBER_KINDS else result


def _holds_flags(column: Any) -> bool:
    return bool(column.dtype.kind == "b" or (column.dtype == object and column.dropna().infer_objects().dtype == bool))


def _with_dates(column: Any, texts: NDArray[Any]) -> Any:
    """The core writes new dates in ISO 8601 and UTC."""
    import pandas

    example = next(iter(column.dropna()), None)
    if column.dtype.kind != "M" and not isinstance(example, datetime.date):
        return _with_texts(column, texts, is_masked=True)  # Marks such as "NaT" are filled in too.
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


def _with_cells(column: Any, cells: NDArray[Any], encoding: _core.Encoding, means: bool, is_masked: bool) -> Any:
    if encoding.text_kind == "dates":
        return _with_dates(column, cells)
    if encoding.text_kind == "tags":
        return _with_tags(column, cells, encoding.separator)
    if encoding.class_texts:
        return _with_texts(column, cells, is_masked)
    return _with_numbers(column, np.rint(cells) if _holds_flags(column) and not means else cells)


def _places(frame: Any, name: str, encoding: _core.Encoding) -> list[int]:
    """Those of a view's columns. Any that the frame lacks are added to it."""
    if not encoding.headings:
        return [place for place in range(frame.shape[1]) if f"#{place}" not in encoding.exclude]
    offered = set(headings_of(frame))
    for heading in encoding.headings:
        if heading not in offered and not _core.has_columns([heading], headings_of(frame)):
            frame[heading] = np.nan
    return _core.find_columns(encoding.headings, headings_of(frame), "X", f'the view "{name}"')


def fill_frame(frame: Any, model: _core.Model, filled: Mapping[str, NDArray[Any]], means: bool) -> Any:
    """A copy with the cells of each view. Free text, and columns that are in no view, stay as they are."""
    result = frame.copy()
    for view, encoding in zip(model.settings.views, model.view_encodings, strict=True):
        if encoding.text_kind.endswith("words"):
            continue
        for place, cells in zip(_places(result, view.name, encoding), filled[view.name].T, strict=True):
            result.isetitem(place, _with_cells(result.iloc[:, place], cells, encoding, means, bool(view.mask)))
    return result


def in_own_types(
    views: Mapping[str, Any], model: _core.Model, filled: dict[str, NDArray[Any]]
) -> dict[str, NDArray[Any]]:
    """The categories of each view that was given as one column of pandas. Dates and tags stay text."""
    encodings = zip(model.settings.views, model.view_encodings, strict=True)
    categorical = {view.name for view, encoding in encodings if encoding.class_texts}
    for name, cells in filled.items():
        column = as_usual(views.get(name))
        column = column.iloc[:, 0] if is_frame(column) and column.shape[1] == 1 else column
        if is_text(cells) and hasattr(column, "iloc") and column.ndim == 1 and name in categorical:
            cells[:, 0] = _with_texts(column, cells[:, 0], is_masked=True).astype(object).to_numpy()
    return filled
