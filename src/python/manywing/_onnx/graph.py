"""Builds an ONNX graph a node at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET = 18
# The names of our own values start with it. That of a view never does.
INNER = "/"
ROWS = "rows"


def element_type(name: str) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(name))


class Graph:
    """Values are known by their names."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._masks: dict[str, str] = {}

    def constant(self, values: Any, kind: str = "float32") -> str:
        name = f"{INNER}constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype=kind), name))
        return name

    def node(self, operator: str, *inputs: str, results: int = 1, **attributes: Any) -> str:
        """Returns its last result."""
        outputs = [f"{INNER}{operator}{len(self._nodes)}.{index}" for index in range(results)]
        self._nodes.append(helper.make_node(operator, inputs, outputs, **attributes))
        return outputs[-1]

    def cast(self, value: str, kind: str = "float32") -> str:
        return self.node("Cast", value, to=element_type(kind))

    def over_columns(self, reduction: str, value: str) -> str:
        return self.node(reduction, value, self.constant([1], "int64"))

    def columns(self, value: str, places: Sequence[int]) -> str:
        return self.node("Gather", value, self.constant(places, "int64"), axis=1)

    def zero_where(self, condition: str, value: str) -> str:
        return self.node("Where", condition, self.constant(0), value)

    def add_input(self, name: str, columns: int, kind: str = "float32") -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element_type(kind), [ROWS, columns]))
        return name

    def add_numbers(self, name: str) -> str:
        """An input with one whole number for each row."""
        self._inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.INT64, [ROWS]))
        return name

    def add_mask(self, name: str) -> str:
        """An input that may be left out. Returns a column that is true where it is 0."""
        if name in self._masks:
            return self._masks[name]
        given = helper.make_optional_type_proto(helper.make_tensor_type_proto(onnx.TensorProto.FLOAT, [ROWS]))
        self._inputs.append(helper.make_value_info(name, given))

        def branch(operator: str, *inputs: str, **attributes: Any) -> onnx.GraphProto:
            result = f"{INNER}{operator}{len(self._nodes)}"
            output = helper.make_tensor_value_info(result, onnx.TensorProto.FLOAT, None)
            return helper.make_graph([helper.make_node(operator, inputs, [result], **attributes)], result, [], [output])

        is_given = self.node("OptionalHasElement", name)
        mask = self.node(
            "If",
            is_given,
            then_branch=branch("OptionalGetElement", name),
            else_branch=branch("Constant", value_floats=[1.0]),
        )
        column = self.node("Unsqueeze", mask, self.constant([1], "int64"))
        self._masks[name] = self.node("Equal", column, self.constant(0))
        return self._masks[name]

    def add_output(self, name: str, value: str, kind: str, shape: list[int]) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element_type(kind), [ROWS, *shape]))

    def finish(self) -> onnx.GraphProto:
        names = [value.name for value in self._inputs + self._outputs]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f'ONNX needs a name for each input and output, but two would be "{name}".')
        return helper.make_graph(self._nodes, "manywing", self._inputs, self._outputs, self._constants)
