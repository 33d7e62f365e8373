"""From the input of a view to the values that the network sees: categories, gaps, masks and transforms."""

from typing import Any, NamedTuple

import numpy as np

from .. import _core
from .._values import text_of
from .batches import Batches
from .codings import CODINGS
from .dates import add_date
from .graph import Graph
from .transforms import add_transform


class ViewValues(NamedTuple):
    values: str
    is_absent: str | None
    """A column of booleans, unless every row is present."""
    gaps: str | None
    """The missing cells, unless the values can have none."""


def _number_of(text: str) -> float | None:
    """Only if the text is how a number is written, and float32 keeps a whole one."""
    try:
        number = float(text)
    except ValueError:
        return None
    is_kept = abs(number) < 2**63 and (not number.is_integer() or float(np.float32(number)) == number)
    return number if is_kept and text_of(number) == text else None


def _numbered_categories(encoding: _core.Encoding) -> list[float] | None:
    """The core has a Categorical of numbers as texts. Its input takes the numbers, if float32 tells them apart."""
    numbers: list[float] = []
    for column in encoding.class_texts:
        found = [_number_of(text) if text else np.nan for text in column]
        own = [number for number in found if number is not None]
        if len(np.unique(np.array(own, np.float32))) < len(column):
            return None
        numbers += own
    return numbers or None


def describe_view(encoding: _core.Encoding) -> dict[str, Any]:
    """What a program needs to know to fill the view's input."""
    categories = [] if _numbered_categories(encoding) else encoding.class_texts
    return {"columns": encoding.vocabulary or encoding.headings, "categories": categories}


def _add_input(graph: Graph, name: str, encoding: _core.Encoding) -> str:
    """Columns without names go by position, so those that are excluded still come along."""
    if encoding.text_kind == "dates":
        return add_date(graph, graph.add_input(name, 1, "float64"), encoding.date_knots, encoding.date_periods)
    excluded = set() if encoding.headings or encoding.vocabulary else set(encoding.exclude)
    width = encoding.columns + len(excluded)
    value = graph.add_input(name, width, "float64" if encoding.offsets else "float32")
    if excluded:
        value = graph.columns(value, [c for c in range(width) if f"#{c}" not in excluded])
    if encoding.offsets:
        value = graph.cast(graph.node("Sub", value, graph.constant(encoding.offsets, "float64")))
    return value


def _without_wild_cells(graph: Graph, value: str, encoding: _core.Encoding) -> str:
    if not (bounds := encoding.wild_bounds()):
        return value
    lower, upper, if_below, if_above = map(graph.constant, bounds)
    not_above = graph.node("Where", graph.node("Greater", value, upper), if_above, value)
    return graph.node("Where", graph.node("Less", value, lower), if_below, not_above)


def _one_hot(graph: Graph, name: str, value: str, encoding: _core.Encoding) -> str:
    numbers = [number for column in encoding.classes for number in column]
    texts = [text for column in encoding.class_texts for text in column]
    is_gap = [text == "" for text in texts] if texts else [number == _core.MISSING_CLASS for number in numbers]
    for number, gap in zip(numbers, is_gap, strict=True):
        if not gap and int(np.float32(number)) != number:
            raise ValueError(f'The view "{name}" has the category {number}, which float32 cannot hold.')
    spread = graph.columns(value, [place for place, column in enumerate(encoding.classes) for _ in column])
    matches = graph.node("Equal", spread, graph.constant(_numbered_categories(encoding) or numbers))
    if any(is_gap):
        missing = graph.node("And", graph.node("IsNaN", spread), graph.constant(is_gap, "bool"))
        matches = graph.node("Or", matches, missing)
    return graph.cast(matches)


def _is_lost(graph: Graph, gaps: str, encoding: _core.Encoding) -> str | None:
    """Whether a row's gaps leave nothing of it."""
    if encoding.classes and encoding.marks_gaps:
        return None
    is_one_hot = encoding.holds_labels and not encoding.classes
    return graph.cast(graph.over_columns("ReduceMax" if is_one_hot else "ReduceMin", graph.cast(gaps)), "bool")


def _transformed(graph: Graph, value: str, gaps: str | None, encoding: _core.Encoding, batches: Batches) -> str:
    marks = graph.cast(graph.columns(gaps, encoding.marked)) if gaps and encoding.marked else None
    columns = encoding.columns
    for step in encoding.transforms:
        statistics = step.statistics()
        if step.name in CODINGS:
            value, gaps = CODINGS[step.name](graph, value, statistics), None
            continue
        if gaps:
            value = graph.node("Where", gaps, graph.constant(statistics.get("fill", 0)), value)
        value = add_transform(graph, step.name, value, columns, statistics)
        if step.columns:
            columns, gaps = step.columns, None
    value = batches.take_off(graph.zero_where(gaps, value) if gaps else value, encoding)
    return graph.node("Concat", value, marks, axis=1) if marks else value


def add_view(graph: Graph, view: _core.View, encoding: _core.Encoding, batches: Batches) -> ViewValues:
    value = _without_wild_cells(graph, _add_input(graph, view.name, encoding), encoding)
    gaps = graph.node("IsNaN", value) if encoding.allows_gaps else None
    is_absent = _is_lost(graph, gaps, encoding) if gaps else None
    if view.mask:
        is_masked = graph.add_mask(view.mask.lstrip("/"))
        is_absent = graph.node("Or", is_absent, is_masked) if is_absent else is_masked
    if encoding.classes:
        value = _one_hot(graph, view.name, value, encoding)
    else:
        value = _transformed(graph, value, gaps, encoding, batches)
    keeps_gaps = not encoding.classes and not any(step.columns for step in encoding.transforms)
    return ViewValues(
        graph.zero_where(is_absent, value) if is_absent else value,
        is_absent,
        gaps if keeps_gaps else None,
    )
