"""The nodes that turn a date into its trend and its waves."""

import math

import numpy as np

from .graph import Graph


def _trend(graph: Graph, days: str, knots: list[float]) -> str:
    starts, lengths = (
        graph.constant(knots[:-1] or [0], "float64"),
        graph.constant(np.diff(knots).tolist() or [1], "float64"),
    )
    passed = graph.cast(graph.node("Div", graph.node("Sub", days, starts), lengths))
    steps = graph.node("Sub", graph.node("Clip", passed, graph.constant(0), graph.constant(1)), graph.constant(0.5))
    height = 2 * math.sqrt(3) if len(knots) > 1 else 0
    return graph.node("Mul", graph.over_columns("ReduceMean", steps), graph.constant(height))


def _wave(graph: Graph, days: str, period: float) -> list[str]:
    into = graph.cast(graph.node("Mod", days, graph.constant(period, "float64"), fmod=1))
    angle = graph.node("Mul", into, graph.constant(2 * math.pi / period))
    return [graph.node("Mul", graph.node(name, angle), graph.constant(math.sqrt(2))) for name in ("Cos", "Sin")]


def add_date(graph: Graph, days: str, knots: list[float], periods: list[float]) -> str:
    """`days` is a column of float64. A NaN there gives a row of them."""
    is_missing = graph.node("IsNaN", graph.cast(days))
    cut = graph.cast(graph.cast(days, "int64"), "float64")
    whole_days = graph.node("Sub", cut, graph.cast(graph.node("Less", days, cut), "float64"))
    waves = [value for period in periods for value in _wave(graph, whole_days if period > 1 else days, period)]
    values = graph.node("Concat", _trend(graph, days, knots), *waves, axis=1)
    return graph.node("Where", is_missing, graph.constant(np.nan), values)
