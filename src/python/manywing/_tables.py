"""The arrays that the columns of a DataFrame make."""

import itertools
from collections.abc import Container, Iterable, Sequence
from typing import Any

from . import _core
from ._messages import warn
from ._sources import Source, Sources
from ._values import NUMBER_KINDS, is_text, plain


def headings_of(frame: Any) -> list[str]:
    return [str(name) for name in frame.columns.tolist()]


def _columns(frame: Any, places: Sequence[int]) -> Any:
    return frame if list(places) == list(range(frame.shape[1])) else frame.iloc[:, places]


def _holds_text(frame: Any, mixed_is_text: bool = False) -> list[bool]:
    """For each column. Categories are text even if they are numbered."""

    def has_text(place: int) -> bool:
        try:
            return is_text(plain(f"The column {frame.columns[place]!r}", frame.iloc[:, place]))
        except ValueError:
            if not mixed_is_text:
                raise
            return True

    return [
        kind.name in ("category", "str", "string") or (kind.kind not in NUMBER_KINDS and has_text(place))
        for place, kind in enumerate(frame.dtypes)
    ]


def _is_nameless(frame: Any) -> bool:
    """Such a frame of numbers is only an array, whose columns go by position."""
    return _counts_rows(frame.columns) and all(kind.kind in NUMBER_KINDS for kind in frame.dtypes)


def whole(frame: Any) -> Source:
    return Source(frame, headings_of(frame))


def numbers_of(frame: Any) -> Source:
    return whole(_columns(frame, [place for place, text in enumerate(_holds_text(frame)) if not text]))


def one_column(series: Any, heading: str) -> Source:
    return Source(series, [heading], True if series.dtype.name == "category" else None)


def unused_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def split_table(frame: Any, name: str) -> Sources:
    """As `import` splits a table: ids, labels and each column of text by itself, and the rest under `name`."""
    if _is_nameless(frame):
        return {name: Source(frame)}
    headings, texts = headings_of(frame), _holds_text(frame)
    sources: Sources = {}

    def cells_of(place: int) -> list[str]:
        return list(plain("X", frame.iloc[:, place], as_text=True).tolist())

    for own_name, places in _core.group_columns(headings, texts, cells_of):
        as_text = own_name == "ids" or texts[places[0]]
        source = Source(_columns(frame, places), [headings[place] for place in places], as_text)
        sources[unused_name(own_name or name, sources)] = source
    return sources


def name_of_column(view: str, heading: str) -> str:
    return f"{view}_{_core.array_name(heading)}"


def split_view(frame: Any, name: str) -> Sources:
    """The numbers keep the view's name, and so does a column that stands alone. Other text goes by itself."""
    if _is_nameless(frame):
        return {name: Source(frame)}
    headings, texts = headings_of(frame), _holds_text(frame)
    if len(headings) < 2:
        return {name: Source(frame, headings, any(texts))}
    numbers = [place for place, text in enumerate(texts) if not text]
    sources = {name: whole(_columns(frame, numbers))} if numbers else {}
    for place, heading in enumerate(headings):
        if texts[place]:
            own_name = unused_name(name_of_column(name, heading), sources)
            sources[own_name] = Source(frame.iloc[:, place], [heading], True)
    return sources


def offered_columns(frame: Any, name: str, is_view: bool) -> Sources:
    """All columns of new rows, named as training would name them, for the model to find its own among."""
    headings, texts = headings_of(frame), _holds_text(frame, mixed_is_text=True)
    numbers = [place for place, text in enumerate(texts) if not text]
    sources = {name: whole(_columns(frame, numbers))} if numbers else {}
    of_text = [place for place, text in enumerate(texts) if text]
    # One array of them all is far quicker to get than a Series of each.
    cells = _columns(frame, of_text).to_numpy(dtype=object).T if of_text else ()
    for place, column in zip(of_text, cells, strict=True):
        heading = headings[place]
        own_name = _core.array_name(heading) if not is_view else name_of_column(name, heading)
        own_name = name if len(headings) == 1 else unused_name(own_name, sources)
        sources[own_name] = Source(column, [heading], True)
    return sources


def _counts_rows(index: Any) -> bool:
    return type(index).__name__ == "RangeIndex" and index.start == 0 and index.step == 1


def own_index(values: Any) -> Any:
    """That of a Series or a DataFrame, unless it only counts the rows."""
    return values.index if hasattr(values, "iloc") and not _counts_rows(values.index) else None


def require_one_order(named: Iterable[tuple[str, Any]]) -> None:
    """Rows are matched by position, which is surely wrong if two tables list the same ids in different orders."""
    indexes = [
        (name, values.index if hasattr(values, "iloc") else values.obs_names)
        for name, values in named
        if hasattr(values, "iloc") or hasattr(values, "obs_names")
    ]
    for (first, known), (name, index) in itertools.pairwise(indexes):
        if len(index) != len(known) or index.equals(known) or not index.isin(known).all():
            continue
        message = (
            f'"{name}" has the index of "{first}" in another order, but rows are matched by position. '
            "Align them with .loc, or drop both indexes."
        )
        if not _counts_rows(known) and not _counts_rows(index):
            raise ValueError(message)
        warn(message)  # One of them may have had its index reset.
