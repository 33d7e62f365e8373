"""Finds the arrays that a trained model reads in new data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._cells import cell_sources, is_cells
from ._datasets import sole_view, views_by_name
from ._sources import Source, Sources
from ._tables import has_columns, name_of_column, pick
from ._values import is_frame


class Reader:
    """For one model, or for one of its variants that read only some views."""

    def __init__(self, model: _core.Model) -> None:
        self.model = model
        settings = model.settings
        self._views = {view.name: view.array for view in settings.views}
        self.views_in_use = [
            view.name
            for view, encoding in zip(settings.views, model.view_encodings, strict=True)
            if not encoding.is_withheld
        ]
        masks = {view.mask for view in settings.views if view.mask}
        targets = {name for task in settings.tasks for name in (task.array, task.mask)}
        self._known = {*self._views, *self._views.values(), *masks, *targets, settings.relevance, "ids"}
        # Asking the core takes longer than embedding a row.
        self._forms = {
            to_measure: [(form, form.name, form.holds_text or None) for form in model.forms(to_measure)]
            for to_measure in (False, True)
        }
        self._view_arrays = [form.name for form in model.forms(False) if form.is_view]
        # An array such as "table[age]" is a column of another.
        headings = [set(form.headings) for form in model.forms(False) if form.is_view and "[" not in form.name]
        self._share_columns = sum(map(len, headings)) > len(set().union(*headings))
        is_plain = not masks and not any(form.holds_text for form in model.forms(False))
        self._plain_views = set(self._view_arrays) if is_plain else None

    def as_it_is(self, X: Any) -> _core.Arrays | None:
        """For a dict of just the views, as NumPy matrices. Searching it would take as long as embedding a row."""
        is_ready = type(X) is dict and X.keys() == self._plain_views
        return _core.Arrays.of_matrices(X, np.ndarray) if is_ready else None

    def find(self, X: Any, to_measure: bool = False) -> Sources:
        """A dict may lack views. Of any other data, all that the model reads are found, or it is refused."""
        if isinstance(X, Mapping):
            return self._in_dict(X, to_measure)
        if is_cells(X):
            sources = cell_sources(X, {name for _, name, _ in self._forms[to_measure]})
            # The core finds an array under another name by its columns.
            return sources if all(name in sources for name in self._view_arrays) else cell_sources(X)
        if is_frame(X):
            return self._in_table(X, to_measure)
        form = self._sole_form()
        return {form.name: sole_view(X)._replace(as_text=form.holds_text or None)}

    def views_in(self, X: Any, sources: Sources) -> tuple[str, ...]:
        """Those that a dict has, or none if it has all. A key that the model does not know may be a typing error."""
        if not isinstance(X, Mapping) or all(name in sources for name in self._view_arrays):
            return ()
        found = tuple(name for name, array in self._views.items() if array in sources)
        unknown = [key for key in X if key not in self._known and not self._split_off(key)]
        if unknown or not found:
            lacking = ", ".join(name for name in self._views if name not in found)
            beside = f', and the model has no view "{unknown[0]}"' if unknown else ""
            raise ValueError(f"X lacks the views {lacking}{beside}. To do without some, name the others in `views`.")
        return found

    def require_views(self, X: Any, sources: Sources) -> None:
        for name in self._view_arrays if isinstance(X, Mapping) else ():
            if name not in sources:
                raise ValueError(f'X lacks the view "{name}". It has: {", ".join(X)}.')

    def _split_off(self, key: str) -> list[str]:
        """The views that the text columns of a dict's DataFrame have made."""
        return [name for form, name, _ in self._forms[False] if name in self._views and _is_split_off(form, key)]

    def with_their_columns(self, views: tuple[str, ...]) -> tuple[str, ...]:
        """The key of a DataFrame stands for all views that it has made."""
        found: list[str] = []
        for name in views:
            columns = self._split_off(name)
            found += columns if columns and name not in self._views else [name, *columns]
        return tuple(found)

    def _sole_form(self) -> _core.Form:
        if len(self._view_arrays) > 1:
            raise ValueError(f"The model has the views {', '.join(self._view_arrays)}. Give X as a dict of them.")
        return self._forms[False][0][0]

    def _in_table(self, table: Any, to_measure: bool) -> Sources:
        if self._share_columns:
            raise ValueError("Some of the model's views have columns of the same name. Give X as a dict of the views.")
        sources = {}
        for form, name, _ in self._forms[to_measure]:
            if form.is_view and not form.headings:
                self._sole_form()
            if form.is_view or has_columns(table, form):
                sources[name] = pick(table, "X", form)
        return sources

    def _in_dict(self, X: Mapping[str, Any], to_measure: bool) -> Sources:
        views = views_by_name(X)
        for name, array in self._views.items():
            if name in views and array not in views:
                views[array] = views[name]
        sources = {}
        for form, name, as_text in self._forms[to_measure]:
            if name in views:
                values = views[name]
                is_table = is_frame(values) and values.shape[1] + len(form.headings) > 2
                sources[name] = pick(values, f'X["{name}"]', form) if is_table else Source(values, (), as_text)
            elif (key := _table_with(views, form)) is not None:
                sources[name] = pick(views[key], f'X["{key}"]', form)
        return sources


def _is_split_off(form: _core.Form, key: str) -> bool:
    return len(form.headings) == 1 and name_of_column(key, form.headings[0]) == form.name.rstrip("_")


def _table_with(views: dict[str, Any], form: _core.Form) -> str | None:
    """The table that an array was split off from, or else the only one that has its columns."""
    tables = [key for key, values in views.items() if is_frame(values)]
    for key in tables:
        if _is_split_off(form, key):
            return key
    tables = [key for key in tables if form.is_known_by_headings and has_columns(views[key], form)]
    if len(tables) > 1 and form.is_view:
        raise ValueError(f'Both "{tables[0]}" and "{tables[1]}" have the columns of "{form.name}". Keep one.')
    return tables[0] if tables else None
