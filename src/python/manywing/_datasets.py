"""The arrays that `X` and `y` make for training."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import scipy.sparse

from . import _core
from ._cells import annotation, cell_sources, is_cells
from ._frames import as_usual
from ._sources import Source, Sources, fill
from ._tables import headings_of, own_index, require_one_order, split_table, split_view, unused_name
from ._values import NUMBER_KINDS, is_frame, is_text, plain

SOLE_VIEW = "X"


def views_by_name(X: Mapping[Any, Any], y: Any = None) -> dict[str, Any]:
    """Checks their names, and that they have their rows in one order, which is that of `y` too."""
    for name in X:
        if not isinstance(name, str) or "" in name.split("/") or "\0" in name:
            raise ValueError(f"{name!r} cannot name a view. Use a plain word.")
    views = {name: as_usual(values) for name, values in X.items()}
    require_one_order([*views.items(), ("y", y)])
    return views


def sole_view(X: Any) -> Source:
    if isinstance(X, str | os.PathLike):
        raise ValueError(f"X must hold the data, but is {str(X)!r}. Read it first, or give the file to the command.")
    values = plain("X", X)
    if (X if scipy.sparse.issparse(X) else values).ndim == 1 and not is_text(values):
        raise ValueError("X has one axis. Reshape your data to (rows, 1) if it is a column, or to (1, columns).")
    return Source(values)


def _sources_of(X: Any) -> Sources:
    if is_cells(X):
        return cell_sources(X)
    if is_frame(X):
        return split_table(X, SOLE_VIEW)
    if not isinstance(X, Mapping):
        return {SOLE_VIEW: sole_view(X)}
    sources: Sources = {}
    for key, values in X.items():
        as_text = key == "ids" or getattr(getattr(values, "dtype", None), "name", "") == "category"
        own = split_view(values, key) if is_frame(values) else {key: Source(values, (), as_text or None)}
        for name, source in own.items():
            if name in sources:
                raise ValueError(f'Two views would be called "{name}". Give one of them another name.')
            sources[name] = source
    return sources


def _ids_of(X: Any) -> Any:
    if is_cells(X):
        return X.obs_names
    indexes = map(own_index, X.values() if isinstance(X, Mapping) else [X])
    return next((index.to_flat_index() for index in indexes if index is not None), None)


def take_labels(X: Any, y: Any, argument: str = "y") -> tuple[Any, Any]:
    """If `y` names a view or a column of `X`, it is taken out of that. `argument` is what messages call `y`."""
    X, y = as_usual(X), as_usual(y)
    if isinstance(X, Mapping):
        X = views_by_name(X, y)
    else:
        require_one_order([("X", X), (argument, y)])
    if not isinstance(y, str):
        return X, y
    if isinstance(X, dict) and y in X:
        return {name: values for name, values in X.items() if name != y}, X[y]
    if is_cells(X):
        return X, annotation(X, y, argument)[1]
    if not is_frame(X):
        raise ValueError(f"{argument} is {y!r}, but X has no view of that name.")
    (place,) = _core.find_columns([y], headings_of(X), "X", argument)
    return X.drop(columns=X.columns[place]), X.iloc[:, place]


def label_source(y: Any, as_text: bool | None = None) -> Source:
    name = getattr(y, "name", None) if hasattr(y, "iloc") else None
    headings = headings_of(y) if is_frame(y) else [name] if isinstance(name, str) else []
    categories = getattr(getattr(y, "dtype", None), "categories", None)
    if as_text is None and categories is not None and categories.dtype.kind not in NUMBER_KINDS:
        as_text = True
    return Source(plain("y", y, as_text), headings)


@dataclass
class Dataset:
    X: Any
    y: Any
    """The labels themselves, also if they were given by name."""
    sources: Sources
    is_single_cell: bool
    labels: str | None = None
    """The name that `y` has among the sources."""
    label_values: Any = None
    """`y` as numbers or texts."""
    validation: Sources = field(default_factory=dict)
    """Of the user's own validation rows, under the same names."""

    @staticmethod
    def of(X: Any, y: Any) -> "Dataset":
        """`X` and `y` as they were given, by the names that the command would give their arrays."""
        path = annotation(X, y)[0] if isinstance(y, str) and is_cells(X) else None
        key = y if isinstance(y, str) else "y"
        X, y = take_labels(X, y)
        data = Dataset(X, y, _sources_of(X), is_cells(X))
        if "ids" not in data.sources and (ids := _ids_of(X)) is not None:
            data.sources["ids"] = Source(ids.astype(object).to_numpy(), (), True)
        if y is None:
            return data
        source = label_source(y)
        data.label_values = source.values
        if path in data.sources:
            data.labels = path
            return data
        name = _core.array_name(source.headings[0] if len(source.headings) == 1 else key)
        data.labels = unused_name(name, [*data.sources, "ids", "names"])
        data.sources[data.labels] = source
        return data

    def validate_on(self, other: "Dataset") -> None:
        if self.labels is not None and other.labels is None:
            raise ValueError("eval_set needs labels, as the training rows have.")
        if self.labels is not None and other.labels is not None:
            labels = other.sources.pop(other.labels)
            other.sources[self.labels] = (
                labels._replace(headings=self.sources[self.labels].headings) if len(labels.headings) < 2 else labels
            )
        self.validation = other.sources

    def add(self, name: str, values: Any, of_validation: Any = None) -> str:
        """Adds a value for each row. Returns their name among the sources, which is empty if there are none."""
        if values is None:
            return ""
        name = unused_name(name, [*self.sources, *self.validation])
        self.sources[name] = Source(values)
        if of_validation is not None:
            self.validation[name] = Source(of_validation)
        return name

    def path_of(self, batch_key: str | None) -> str:
        """Of the view, the column or the annotation of that name. Empty if there is no name."""
        if batch_key is None:
            return ""
        if not isinstance(batch_key, str):
            raise ValueError("batch_key must be the name of a column of X or of its obs, or a key of a dict.")
        if self.is_single_cell:
            return annotation(self.X, batch_key, "batch_key")[0]
        for name, source in self.sources.items():
            if batch_key in source.headings and batch_key not in self.sources:
                return name if len(source.headings) == 1 else f"{name}[{batch_key}]"
        return batch_key

    def rename(self, name: str, new_name: str) -> None:
        self.sources[new_name] = self.sources.pop(name)
        if name in self.validation:
            self.validation[new_name] = self.validation.pop(name)
        if name == self.labels:
            self.labels = new_name

    def arrays(self, split: str) -> _core.Arrays:
        arrays = _core.Arrays(self.is_single_cell)
        if fill(arrays, f"/{split}/", self.sources) == 0:
            raise ValueError("X has no rows.")
        if self.validation and fill(arrays, "/validation/", self.validation) == 0:
            raise ValueError("eval_set has no rows.")
        return arrays


def write_dataset(path: str | os.PathLike[str], X: Any, y: Any = None, *, split: str = "train") -> None:
    """Saves data as a split of an HDF5 file, for the `manywing` command.

    The file is made, or else gets a further split. Nothing in it is ever replaced.

    Parameters
    ----------
    path : str or path
        The data file.
    X : dict, array, sparse matrix, DataFrame, AnnData or MuData
        The views, which are named as `fit` names them.
    y : array, Series, DataFrame or str, optional
        Labels, or the name of their column. They are saved under that name, or else as "y".
    split : str, default="train"
        Such as "train", "validation" or "test".
    """
    Dataset.of(X, y).arrays(split).write(split, path)
