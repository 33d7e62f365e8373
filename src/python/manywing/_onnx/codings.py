"""The nodes of the codings of ordinal, rank, beta and interval views. They take NaN for a missing cell."""

import math
from collections.abc import Callable

import numpy as np

from .graph import Graph
from .transforms import Statistics

MARGIN = 1e-4
FAR = 1e6


def _along(graph: Graph, value: str, axis: int) -> str:
    return graph.node("Unsqueeze", value, graph.constant([axis], "int64"))


def _sum_last(graph: Graph, value: str) -> str:
    return graph.node("ReduceSum", value, graph.constant([2], "int64"), keepdims=0)


def _normal_scores(graph: Graph, value: str, statistics: Statistics) -> str:
    levels, scores = statistics["levels"], statistics["scores"]
    borders = np.hstack([np.full((len(levels), 1), -np.inf), levels[:, :-1] / 2 + levels[:, 1:] / 2])
    passed = graph.cast(graph.node("Greater", _along(graph, value, 2), graph.constant(borders)))
    return _sum_last(graph, graph.node("Mul", passed, graph.constant(np.diff(scores, prepend=0))))


def _rank_scores(graph: Graph, value: str, statistics: Statistics) -> str:
    is_unranked = graph.node("Equal", value, graph.constant(0))
    places = graph.node("Where", is_unranked, graph.constant(np.finfo(np.float32).max), value)
    pairs = _along(graph, places, 1), _along(graph, places, 2)
    wins = graph.node("Sub", graph.cast(graph.node("Greater", *pairs)), graph.cast(graph.node("Less", *pairs)))
    known = graph.over_columns("ReduceSum", graph.cast(graph.node("Not", graph.node("IsNaN", value))))
    scaled = graph.node("Mul", _sum_last(graph, wins), graph.constant(math.sqrt(3)))
    return graph.node("Div", scaled, graph.node("Max", known, graph.constant(1)))


def _log_shares(graph: Graph, value: str, statistics: Statistics) -> str:
    both = graph.node("Concat", value, graph.node("Sub", graph.constant(1), value), axis=1)
    return graph.zero_where(
        graph.node("IsNaN", both), graph.node("Log", graph.node("Max", both, graph.constant(MARGIN)))
    )


def _bound_scores(graph: Graph, value: str, statistics: Statistics) -> str:
    def exact(values: object) -> str:
        return graph.constant(values, "float64")

    parts, squashed = [], []
    for side, if_missing, joining in ((0, -np.inf, "Add"), (1, np.inf, "Sub")):
        bound = graph.columns(value, range(side, 2 * statistics["mean"].size, 2))
        bound = graph.cast(
            graph.node("Where", graph.node("IsNaN", bound), graph.constant(if_missing), bound), "float64"
        )
        bound = graph.node("Div", graph.node("Sub", bound, exact(statistics["mean"])), exact(statistics["scale"]))
        bound = graph.node("Clip", bound, exact(-FAR), exact(FAR))
        softened = graph.node("Sqrt", graph.node("Add", graph.node("Mul", bound, bound), exact(8 / math.pi)))
        parts.append(graph.node(joining, bound, softened))
        squashed.append(graph.node("Div", bound, graph.node("Add", graph.node("Abs", bound), exact(1))))
    score = graph.node("Mul", graph.node("Add", *parts), exact(0.5))
    return graph.cast(graph.node("Concat", score, *squashed, axis=1))


CODINGS: dict[str, Callable[[Graph, str, Statistics], str]] = {
    "normal_scores": _normal_scores,
    "rank_scores": _rank_scores,
    "log_shares": _log_shares,
    "bound_scores": _bound_scores,
}
"""Each gives 0 for a missing cell."""
