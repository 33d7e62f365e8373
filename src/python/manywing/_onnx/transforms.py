"""The nodes of each transform."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .graph import Graph

Statistics = dict[str, NDArray[np.float32]]
LARGEST_EXPONENT = 36


def exponential(graph: Graph, value: str) -> str:
    limits = graph.constant(-LARGEST_EXPONENT), graph.constant(LARGEST_EXPONENT)
    return graph.node("Exp", graph.node("Clip", value, *limits))


def to_unit_length(graph: Graph, value: str, softness: float = 0) -> str:
    # In double, where the square of any float neither overflows nor vanishes.
    exact = graph.cast(value, "float64")
    square = graph.node("Add", graph.over_columns("ReduceSumSquare", exact), graph.constant(softness, "float64"))
    length = graph.node("Sqrt", square)
    return graph.cast(graph.node("Div", exact, graph.node("Max", length, graph.constant(1e-300, "float64"))))


def _log1p(graph: Graph, value: str, statistics: Statistics) -> str:
    # In float32 the sum would lose small values.
    return graph.cast(graph.node("Log", graph.node("Add", graph.cast(value, "float64"), graph.constant(1, "float64"))))


def _shift_and_scale(graph: Graph, value: str, centre: NDArray[np.float32], scale: NDArray[np.float32]) -> str:
    return graph.node("Div", graph.node("Sub", value, graph.constant(centre)), graph.constant(scale))


def _standardize(graph: Graph, value: str, statistics: Statistics) -> str:
    limits = graph.constant(-_core.MOST_DEVIATIONS), graph.constant(_core.MOST_DEVIATIONS)
    return graph.node("Clip", _shift_and_scale(graph, value, statistics["mean"], statistics["scale"]), *limits)


def _weigh_columns(graph: Graph, value: str, statistics: Statistics) -> str:
    return graph.node("Mul", value, graph.constant(statistics["factor"]))


def _whiten(graph: Graph, value: str, statistics: Statistics) -> str:
    centred = graph.node("Sub", value, graph.constant(statistics["mean"]))
    return graph.node("MatMul", centred, graph.constant(statistics["weight"]))


def _pca(graph: Graph, value: str, statistics: Statistics) -> str:
    is_zeros = graph.node("Equal", graph.over_columns("ReduceL1", value), graph.constant(0))
    return graph.zero_where(is_zeros, _whiten(graph, value, statistics))


def _rbf(graph: Graph, value: str, statistics: Statistics) -> str:
    # Distances come from products, which cancel unless the rows lie around the origin.
    centre = statistics["landmarks"].mean(axis=0, dtype=np.float64).astype(np.float32)
    landmarks = (statistics["landmarks"] - centre).astype(np.float64)
    gamma = statistics["gamma"].item()
    moved = graph.node("Sub", value, graph.constant(centre))
    across = graph.node(
        "Gemm", moved, graph.constant(2 * gamma * landmarks.T), graph.constant(-gamma * (landmarks**2).sum(axis=1))
    )
    own = graph.node("Mul", graph.over_columns("ReduceSumSquare", moved), graph.constant(gamma))
    return exponential(graph, graph.node("Sub", across, own))


TRANSFORMS: dict[str, Callable[[Graph, str, Statistics], str]] = {
    "unit": lambda graph, value, _: to_unit_length(graph, value),
    "log1p": _log1p,
    "whiten": _whiten,
    "pca": _pca,
    "denoise": _pca,
    "rbf": _rbf,
    "sqrt": lambda graph, value, _: graph.node("Sqrt", value),
    "round": lambda graph, value, _: graph.node("Round", value),
    "binarize": lambda graph, value, _: graph.cast(graph.node("Greater", value, graph.constant(0))),
    "idf": _weigh_columns,
    "scale": _weigh_columns,
    "standardize": _standardize,
    "unskew": lambda graph, value, fitted: graph.node(
        "Asinh", _shift_and_scale(graph, value, fitted["median"], fitted["scale"])
    ),
}


def add_transform(graph: Graph, name: str, value: str, columns: int, statistics: Statistics) -> str:
    if name == "balance":
        return graph.node("Mul", value, graph.constant(1 / math.sqrt(columns)))
    return TRANSFORMS[name](graph, value, statistics)


def _exp_minus_one(graph: Graph, value: str, statistics: Statistics) -> str:
    exact = graph.cast(graph.node("Relu", value), "float64")
    return graph.cast(graph.node("Sub", graph.node("Exp", exact), graph.constant(1, "float64")))


def _undo_weighing(graph: Graph, value: str, statistics: Statistics) -> str:
    return graph.node("Div", value, graph.constant(statistics["factor"]))


def _scale_and_shift(graph: Graph, value: str, centre: NDArray[np.float32], scale: NDArray[np.float32]) -> str:
    return graph.node("Add", graph.node("Mul", value, graph.constant(scale)), graph.constant(centre))


INVERSES: dict[str, Callable[[Graph, str, Statistics], str]] = {
    "log1p": _exp_minus_one,
    "sqrt": lambda graph, value, _: graph.node("Pow", graph.node("Relu", value), graph.constant(2)),
    "round": lambda graph, value, _: value,
    "idf": _undo_weighing,
    "scale": _undo_weighing,
    "standardize": lambda graph, value, fitted: _scale_and_shift(graph, value, fitted["mean"], fitted["scale"]),
    "unskew": lambda graph, value, fitted: _scale_and_shift(
        graph, graph.node("Sinh", value), fitted["median"], fitted["scale"]
    ),
}


def undo_transform(graph: Graph, name: str, value: str, columns: int, statistics: Statistics) -> str:
    if name == "balance":
        return graph.node("Mul", value, graph.constant(math.sqrt(columns)))
    return INVERSES[name](graph, value, statistics)
