"""The arrays of an AnnData or a MuData, under the names that they have in its file."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ._sources import Source, Sources
from ._tables import headings_of, numbers_of, one_column
from ._values import is_frame, plain


def is_cells(data: Any) -> bool:
    return hasattr(data, "obs_names") and hasattr(data, "obsm")


def annotation(data: Any, name: str) -> tuple[str, Any]:
    """The path of a column of `obs`, or else of a modality's, and its value for each cell."""
    tables = {"obs/": data.obs} | {f"mod/{key}/obs/": one.obs for key, one in getattr(data, "mod", {}).items()}
    for start, table in tables.items():
        column = name.removeprefix(start)
        if column in table.columns:
            is_aligned = table.index.equals(data.obs_names)
            return start + column, table[column] if is_aligned else table[column].reindex(data.obs_names)
    raise ValueError(f"y is {name!r}, but obs has no such column. It has: {', '.join(headings_of(data.obs))}.")


def _own_arrays(data: Any, wanted: set[str] | None) -> Iterator[tuple[str, Source]]:
    def is_wanted(path: str) -> bool:
        return wanted is None or path in wanted

    if not hasattr(data, "mod"):
        genes = data.var_names.astype(str).tolist()
        if is_wanted("X") and data.X is not None:
            yield "X", Source(data.X, genes)
        if is_wanted("raw/X") and data.raw is not None:
            yield "raw/X", Source(data.raw.X, data.raw.var_names.astype(str).tolist())
        for name in data.layers:
            if isinstance(name, str) and is_wanted(f"layers/{name}"):
                yield f"layers/{name}", Source(data.layers[name], genes)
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


def _places(data: Any, name: str) -> list[int] | None:
    own = data.mod[name].obs_names
    if own.equals(data.obs_names):
        return None
    if not own.is_unique:
        raise ValueError(
            f"The modality {name!r} has the cell {own[own.duplicated()][0]!r} twice, "
            "so it cannot be matched with the other modalities."
        )
    return list(own.get_indexer(data.obs_names).tolist())


def cell_sources(data: Any, wanted: set[str] | None = None) -> Sources:
    """Those that are `wanted`, or else all."""
    sources = dict(_own_arrays(data, wanted))
    for name, modality in getattr(data, "mod", {}).items():
        start = f"mod/{name}/"
        own = None if wanted is None else {path.removeprefix(start) for path in wanted if path.startswith(start)}
        for path, source in _own_arrays(modality, own):
            sources[start + path] = source._replace(places=_places(data, name))
    return sources
