"""Hands new rows to a trained model, whose core finds its arrays among them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._cells import cell_sources, is_cells
from ._datasets import SOLE_VIEW, sole_view, views_by_name
from ._sources import Source, Sources
from ._tables import name_of_column, offered_columns
from ._values import is_frame


class Reader:
    """For one model, or for one of its variants that read only some views."""

    def __init__(self, model: _core.Model) -> None:
        self.model = model
        settings = model.settings
        views = list(zip(settings.views, model.view_encodings, strict=True))
        self._arrays = {view.name: view.array for view in settings.views}
        self._sole_headings = {view.name: coding.headings[0] for view, coding in views if len(coding.headings) == 1}
        self.views_in_use = [view.name for view, coding in views if not coding.is_withheld]
        self._arrays_in_use = {self._arrays[name] for name in self.views_in_use}
        self._beside = {settings.batch_key, *(view.mask for view in settings.views)}
        self._targets = {settings.relevance, *(name for task in settings.tasks for name in (task.array, task.mask))}
        self._text_arrays = {view.array for view, coding in views if coding.class_texts or coding.text_kind != "none"}

    def as_it_is(self, X: Any) -> _core.Arrays | None:
        """For a dict of just the views, as NumPy matrices. Converting it would take as long as embedding a row."""
        is_ready = type(X) is dict and X.keys() == self._arrays_in_use
        return _core.Arrays.of_matrices(X, np.ndarray) if is_ready else None

    def offer(self, X: Any, to_measure: bool = False) -> Sources:
        if isinstance(X, Mapping):
            return self._of_dict(X)
        if is_cells(X):
            sources = cell_sources(X, self._arrays_in_use | self._beside | (self._targets if to_measure else set()))
            # The core finds an array under another name by its columns.
            return sources if sources.keys() >= self._arrays_in_use else cell_sources(X)
        if is_frame(X):
            sources = offered_columns(X, SOLE_VIEW, is_view=False)
            return {name: source._replace(is_named_by_user=False) for name, source in sources.items()}
        name, *others = sorted(self._arrays_in_use)
        if others:
            raise ValueError(f"The model has the views {', '.join([name, *others])}. Give X as a dict of them.")
        return {name: sole_view(X)._replace(as_text=name in self._text_arrays or None)}

    def _of_dict(self, X: Mapping[str, Any]) -> Sources:
        sources: Sources = {}
        unused = {*self._arrays.values()} - self._arrays_in_use - self._beside - self._targets
        for key, values in views_by_name(X).items():
            name = key if self._arrays.get(key, key) in X else self._arrays[key]
            if is_frame(values):
                sources = offered_columns(values, name, is_view=True) | sources
            elif name not in unused or not sources:
                sources[name] = Source(values, (), name in self._text_arrays or None)
        return sources

    def with_their_columns(self, views: tuple[str, ...]) -> tuple[str, ...]:
        """The key of a DataFrame stands for all views that it has made."""
        found: list[str] = []
        for key in views:
            headings = self._sole_headings.items()
            columns = [name for name, heading in headings if name_of_column(key, heading) == name.rstrip("_")]
            found += columns if columns and key not in self._arrays else [key, *columns]
        return tuple(found)
