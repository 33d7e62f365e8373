"""The nodes that take a batch's effect out of a view."""

import numpy as np

from .. import _core
from .graph import Graph


class Batches:
    """The input that has each row's place in `names`, or -1 for a batch that training has not seen."""

    def __init__(self, graph: Graph, model: _core.Model) -> None:
        views = [view for view in model.view_encodings if not view.is_withheld]
        self.names = sorted({name for view in views for name in view.batch_effects()})
        self._graph = graph
        self._input = graph.add_numbers("batch") if self.names else ""

    def take_off(self, value: str, view: _core.Encoding) -> str:
        graph, effects = self._graph, view.batch_effects()
        if not effects:
            return value
        nothing = [np.zeros_like(part) for part in next(iter(effects.values()))]
        tables = zip(*(effects.get(name, nothing) for name in self.names), nothing, strict=True)
        weight, bias, offsets = (graph.node("Gather", graph.constant(table), self._input) for table in tables)
        axis = graph.constant([1], "int64")
        logits = graph.node("Add", graph.node("MatMul", graph.node("Unsqueeze", value, axis), weight), bias)
        effect = graph.node("MatMul", graph.node("Softmax", logits), offsets)
        return graph.node("Sub", value, graph.node("Squeeze", effect, axis))
