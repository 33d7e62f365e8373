"""The arrays of an AnnData or a MuData, under the names that they have in its file."""

import contextlib
from collections.abc import Iterator
from typing import Any

from . import _core
from ._sources import Source, Sources
from ._tables import headings_of, numbers_of, one_column
from ._values import is_frame, plain


def is_cells(data: Any) -> bool:
    return hasattr(data, "obs_names") and hasattr(data, "obsm")


def _require_shared_cells(data: Any) -> None:
    if hasattr(data, "mod"):
        _core.require_shared_cells("The MuData", getattr(data, "axis", 0), len(data.mod))


def _names(index: Any) -> list[str]:
    return list(index.astype(str).tolist())


class _GeneNames:
    """Listing 50,000 names takes longer than the answer for a cell, so the last list is kept."""

    def __init__(self) -> None:
        self._last: tuple[Any, list[str]] | None = None

    def __call__(self, index: Any) -> list[str]:
        last = self._last
        if last is None or last[0].dtype != index.dtype or not last[0].equals(index):
            last = self._last = index.copy(deep=True), _names(index)
        return last[1]


_gene_names = _GeneNames()


def _with_genes(matrix: Any, genes: Any) -> Source:
    column = _core.synonym_column(headings_of(genes))
    synonyms = [] if column is None else genes[column].astype(object).fillna("").astype(str).tolist()
    return Source(matrix, _gene_names(genes.index), synonyms=synonyms)


def annotation(data: Any, name: str, argument: str = "y") -> tuple[str, Any]:
    """The path of a column of `obs`, or else of a modality's, and its value for each cell."""
    _require_shared_cells(data)
    tables = {"obs/": data.obs} | {f"mod/{key}/obs/": one.obs for key, one in getattr(data, "mod", {}).items()}
    for start, table in tables.items():
        column = name.removeprefix(start)
        if column in table.columns:
            is_aligned = table.index.equals(data.obs_names)
            return start + column, table[column] if is_aligned else table[column].reindex(data.obs_names)
    raise ValueError(f"{argument} is {name!r}, but obs has no such column. It has: {', '.join(headings_of(data.obs))}.")


def _own_arrays(data: Any, wanted: set[str] | None) -> Iterator[tuple[str, Source]]:
    def is_wanted(path: str) -> bool:
        return wanted is None or path in wanted

    if not hasattr(data, "mod"):
        if is_wanted("X") and data.X is not None:
            yield "X", _with_genes(data.X, data.var)
        if is_wanted("raw/X") and data.raw is not None:
            yield "raw/X", _with_genes(data.raw.X, data.raw.var)
        for name in data.layers:
            if isinstance(name, str) and is_wanted(f"layers/{name}"):
                yield f"layers/{name}", _with_genes(data.layers[name], data.var)
    # An annotation that is neither numbers nor text is of no use, and no fault.
    for name in data.obsm:
        if name not in getattr(data, "mod", ()) and is_wanted(f"obsm/{name}"):
            values = data.obsm[name]
            with contextlib.suppress(ValueError):
                source = numbers_of(values) if is_frame(values) else Source(plain(name, values))
                if 0 not in source.values.shape[1:]:
                    yield f"obsm/{name}", source
    for name in data.obs:
        if is_wanted(f"obs/{name}"):
            source = one_column(data.obs[name], str(name))
            with contextlib.suppress(ValueError):
                yield f"obs/{name}", source._replace(values=plain(name, source.values, source.as_text))


def cell_sources(data: Any, wanted: set[str] | None = None) -> Sources:
    """Those that are `wanted`, or else all."""
    _require_shared_cells(data)
    sources = dict(_own_arrays(data, wanted))
    for name, modality in getattr(data, "mod", {}).items():
        start = f"mod/{name}/"
        own = None if wanted is None else {path.removeprefix(start) for path in wanted if path.startswith(start)}
        places = None
        if own != set() and not modality.obs_names.equals(data.obs_names):
            places = _core.rows_of_cells(_names(data.obs_names), _names(modality.obs_names), f"The modality {name!r}")
        for path, source in _own_arrays(modality, own):
            sources[start + path] = source._replace(places=places)
    return sources
