"""Hands named arrays to the core."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._values import is_text, native, plain, text_of


class Source(NamedTuple):
    """One array as the user has it."""

    values: Any
    headings: Sequence[str] = ()
    as_text: bool | None = None
    places: Sequence[int] | None = None
    """For each object, its row as `rows_of_cells` gives it, if the values are of other objects or in another order."""
    synonyms: Sequence[str] = ()
    """A second name for each column, such as a gene's id."""
    is_named_by_user: bool = True
    """If not, it may stand for an array of another name."""


Sources = dict[str, Source]


def _add(arrays: _core.Arrays, path: str, name: str, source: Source) -> int:
    """Returns the number of objects."""
    values, headings, as_text, places, synonyms, is_named_by_user = source
    if not is_named_by_user:
        arrays.name_loosely(path)
    if as_text and type(values) is np.ndarray and values.ndim == 1 and values.dtype == object:
        # A frame can have hundreds of such columns, and `plain` would only wrap them again.
        arrays.add_texts(path, [text_of(cell) for cell in values.tolist()], 1, headings, places)
        return len(values) if places is None else len(places)
    values = plain(f'"{name}"', values, as_text)
    if values.ndim != 2:
        values = values.reshape(len(values), math.prod(values.shape[1:]))
    if not isinstance(values, np.ndarray):
        parts = native(values.data), native(values.indices), native(values.indptr)
        arrays.add_csr(path, *parts, values.shape[1], headings, synonyms, places)
    elif is_text(values):
        arrays.add_texts(path, values.ravel().tolist(), values.shape[1], headings, places)
    else:
        arrays.add_dense(path, values, headings, synonyms, places)
    return int(values.shape[0]) if places is None else len(places)


def fill(arrays: _core.Arrays, group: str, sources: Sources) -> int:
    """Adds the sources under `group`, which ends in a slash, and returns their number of rows."""
    rows = {name: _add(arrays, group + name, name, source) for name, source in sources.items()}
    if not rows:
        raise ValueError("X has no views.")
    first = next(iter(rows))
    for name, count in rows.items():
        if count != rows[first]:
            raise ValueError(
                f'"{name}" has {count} rows, but "{first}" has {rows[first]}. All arrays need one row for each object.'
            )
    return rows[first]
