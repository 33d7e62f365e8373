"""The nodes of the encoder's operations, and of the tasks' heads."""

from typing import Any

import numpy as np

from .. import _core
from .graph import Graph
from .transforms import exponential, to_unit_length, undo_transform
from .views import ViewValues

Kind = _core.OperationKind
Outcome = _core.Outcome
ACTIVATIONS = {_core.Activation.SIGMOID: "Sigmoid", _core.Activation.RELU: "Relu"}


def _dense(graph: Graph, operation: _core.Operation, value: str) -> str:
    weight, bias = graph.constant(operation.weight()), operation.bias()
    if bias is None:
        result = graph.node("MatMul", value, weight)
    elif operation.bias_per_count:
        scaled = graph.node("Mul", graph.over_columns("ReduceSum", value), graph.constant(bias))
        result = graph.node("Add", graph.node("MatMul", value, weight), scaled)
    else:
        result = graph.node("Gemm", value, weight, graph.constant(bias[0]))
    return graph.node(ACTIVATIONS[operation.activation], result) if operation.activation in ACTIVATIONS else result


def _log_density(graph: Graph, operation: _core.Operation, view: ViewValues) -> str:
    """In float64, because the terms of the square cancel."""
    mean, sigma = np.asarray(operation.weight(), np.float64), np.asarray(operation.bias(), np.float64)

    def times(value: str, factors: Any) -> str:
        return graph.node("MatMul", value, graph.constant(factors, "float64"))

    value = graph.cast(view.values, "float64")
    offsets = np.log(sigma) + (mean / sigma) ** 2 / 2
    result = graph.node("Add", times(value, mean / sigma**2), times(graph.node("Mul", value, value), -0.5 / sigma**2))
    result = graph.node("Sub", result, graph.constant(offsets.sum(axis=0), "float64"))
    if view.gaps:
        result = graph.node("Add", result, times(graph.cast(view.gaps, "float64"), offsets))
    result = graph.cast(graph.node("Sub", result, graph.over_columns("ReduceMax", result)))
    return graph.zero_where(view.is_absent, result) if view.is_absent else result


def _with_bins(graph: Graph, operation: _core.Operation, value: str) -> str:
    column, middle, slope, least, most = operation.weight()
    rise = graph.node("Sub", graph.columns(value, column.astype(int).tolist()), graph.constant(middle))
    code = graph.node("Max", graph.node("Mul", rise, graph.constant(slope)), graph.constant(least))
    return graph.node("Concat", value, graph.node("Min", code, graph.constant(most)), axis=1)


def add_embedding(graph: Graph, operations: list[_core.Operation], views: list[ViewValues | None]) -> str:
    """A view that is left out is None. What comes of it alone is zeros, which are known only by their width."""
    values: list[str | int] = [view.values if view else 0 for view in views]

    def as_node(value: str | int) -> str:
        if isinstance(value, str):
            return value
        rows = graph.node("Shape", next(view.values for view in views if view), end=1)
        return graph.node("ConstantOfShape", graph.node("Concat", rows, graph.constant([value], "int64"), axis=0))

    for operation in operations:
        inputs = [values[index] for index in operation.inputs]
        first = inputs[0]
        if operation.kind == Kind.DENSE:
            values.append(_dense(graph, operation, first) if isinstance(first, str) else operation.weight().shape[1])
        elif operation.kind == Kind.BINS:
            values.append(_with_bins(graph, operation, first) if isinstance(first, str) else 0)
        elif operation.kind == Kind.ZERO_IF_ABSENT:
            view = views[operation.inputs[1]]
            values.append(graph.zero_where(view.is_absent, as_node(first)) if view and view.is_absent else first)
        elif operation.kind == Kind.OTHER_IF_ABSENT:
            view, other = views[operation.inputs[1]], as_node(inputs[2])
            own = first if view else other
            values.append(graph.node("Where", view.is_absent, other, as_node(own)) if view and view.is_absent else own)
        elif operation.kind == Kind.UNIT:
            values.append(to_unit_length(graph, first, operation.softness) if isinstance(first, str) else first)
        elif operation.kind == Kind.LOG_DENSITY:
            view = views[operation.inputs[0]]
            values.append(_log_density(graph, operation, view) if view else operation.weight().shape[1])
        elif operation.kind == Kind.SOFTMAX:
            values.append(graph.node("Softmax", graph.node("Add", as_node(first), graph.constant(operation.bias()))))
        elif operation.kind == Kind.CONCATENATE:
            values.append(graph.node("Concat", *map(as_node, inputs), axis=1))
        else:
            values.append(graph.node("Mean" if operation.kind == Kind.MEAN else "Sum", *map(as_node, inputs)))
    return as_node(values[-1])


def _scores(graph: Graph, linear: str, model: _core.Model, index: int) -> str:
    outcome, target = model.settings.tasks[index].outcome, model.task_encodings[index]
    if outcome == Outcome.FLAGS or model.has_label_sigmoids(index):
        return graph.node("Sigmoid", linear)
    if outcome not in (Outcome.VALUES, Outcome.COUNTS):
        return graph.node("Softmax", linear)
    numbers = exponential(graph, linear) if outcome == Outcome.COUNTS else linear
    for step in [] if model.lasting_transforms(index) else target.transforms[::-1]:
        numbers = undo_transform(graph, step.name, numbers, target.width, step.statistics())
    return numbers


def _chances_of_levels(graph: Graph, mean: str, cut_points: list[float]) -> str:
    below = graph.node(
        "Erf", graph.node("Div", graph.node("Sub", graph.constant(cut_points), mean), graph.constant(2**0.5))
    )
    places = range(len(cut_points))
    return graph.node(
        "Mul",
        graph.node("Sub", graph.columns(below, places[1:]), graph.columns(below, places[:-1])),
        graph.constant(0.5),
    )


def _label_set(graph: Graph, scores: str, threshold: _core.Threshold) -> str:
    highest = graph.node("Pow", graph.over_columns("ReduceMax", scores), graph.constant(threshold.exponent))
    least = graph.node("Mul", highest, graph.constant(threshold.factor))
    least = graph.node("Mul", least, graph.constant(threshold.label_factors or [1]))
    return graph.node(
        "And", graph.node("GreaterOrEqual", scores, least), graph.node("Greater", scores, graph.constant(0))
    )


def _places(graph: Graph, scores: str, labels: int) -> str:
    """Sorting the order of the labels gives each its place."""
    count = graph.constant([labels], "int64")
    order = graph.node("TopK", scores, count, results=2)
    return graph.node("Add", graph.node("TopK", order, count, results=2, largest=0), graph.constant(1, "int64"))


def add_task(graph: Graph, model: _core.Model, index: int, embedding: str) -> None:
    task, target = model.settings.tasks[index], model.task_encodings[index]
    linear, cut_points = _dense(graph, model.head(index), embedding), model.cut_points(index)
    scores = _chances_of_levels(graph, linear, cut_points) if cut_points else _scores(graph, linear, model, index)
    number_kind = "float32"
    if target.offsets and not model.lasting_transforms(index):
        number_kind = "float64"
        scores = graph.node("Add", graph.cast(scores, number_kind), graph.constant(target.offsets, number_kind))
    graph.add_output(f"{task.name}/scores", scores, number_kind, [target.width])
    kind, shape = "int64", [target.width]
    if task.outcome == Outcome.CLASS:
        kind, shape = "object" if target.class_texts else "int64", []
        classes = graph.constant(target.class_texts[0] if target.class_texts else target.class_numbers(), kind)
        prediction = graph.node("Gather", classes, graph.node("ArgMax", scores, axis=1, keepdims=0))
    elif task.outcome == Outcome.FLAGS:
        prediction = graph.cast(graph.node("GreaterOrEqual", scores, graph.constant(0.5)), kind)
    elif task.outcome == Outcome.LABEL_SET:
        prediction = graph.cast(_label_set(graph, scores, model.threshold(index)), kind)
    elif task.outcome == Outcome.RANKING:
        prediction = _places(graph, scores, target.width)
    else:
        prediction, kind = scores, number_kind
    graph.add_output(f"{task.name}/prediction", prediction, kind, shape)
