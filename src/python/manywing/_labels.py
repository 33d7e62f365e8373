"""Between the labels that the user has given and the numbers or texts that the core has made of them."""

import unicodedata
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from . import _core
from ._values import gaps_in, is_frame, is_text, plain


def given_classes(y: Any, labels: NDArray[Any]) -> NDArray[Any]:
    """The classes of one column, sorted and in their own type. `labels` is `y` as numbers or texts."""
    known = ~gaps_in(labels).ravel()
    column = y.iloc[:, 0] if is_frame(y) else y
    cells = np.asarray(column[known]) if hasattr(column, "isna") else _cells(column).ravel()[known]
    # A gap makes objects of numbers and of booleans.
    return np.unique(np.array(cells.tolist()) if cells.dtype == object and not is_text(labels) else cells)


def type_of_label_sets(y: Any, labels: Any) -> np.dtype[Any]:
    """Of a matrix of 0s and 1s, as it was before any gaps made its cells objects."""
    kind: np.dtype[Any] = getattr(y, "dtype", labels.dtype)
    if scipy.sparse.issparse(labels) or is_text(labels) or (cells := np.asarray(y)).dtype != object or cells.ndim != 2:
        return kind
    return np.array(cells[~gaps_in(labels)].tolist()).dtype


def _cells(column: Any) -> NDArray[Any]:
    return np.asarray(column, dtype=object if isinstance(column, list | tuple) else None)


def places_among(classes: NDArray[Any], own: NDArray[Any]) -> list[int]:
    """For each of the model's `own` classes, its place among the user's, or -1."""

    def keys(labels: NDArray[Any]) -> list[Any]:
        cells = plain("y", labels, is_text(own)).tolist()
        return [unicodedata.normalize("NFC", cell) for cell in cells] if is_text(own) else list(cells)

    places = {key: place for place, key in enumerate(keys(classes))}
    return [places.get(key, -1) for key in keys(own)]


def with_columns(y: Any, headings: list[str]) -> Any:
    """A table of several labels, with the columns of training in their order. Without names they go by position."""
    if not is_frame(y) or len(headings) < 2:
        return y
    offered = [str(name) for name in y.columns]
    if set(headings).isdisjoint(offered) and [str(place) for place in range(len(offered))] in (headings, offered):
        return y
    return y.iloc[:, _core.find_columns(headings, offered, "y", "the model")]
