"""Writes a model as ONNX. docs/model-format.md describes its inputs and outputs."""

import json
import os
from pathlib import Path

from onnx import helper

from .. import _core
from .._messages import warn
from .batches import Batches
from .graph import OPSET, Graph
from .network import add_embedding, add_task
from .views import add_view, describe_view

FORMAT_VERSION = 1


def export(model: _core.Model, path: str | os.PathLike[str]) -> None:
    if Path(path).exists() and Path(path).suffix != ".onnx":
        raise ValueError(f"{path} is not named like an ONNX model, and would be lost. Give another name.")
    operations = model.operations()
    if not operations:
        raise ValueError("gm_lda and corr_lda find a row's topics by iterating, and so cannot be written as ONNX.")
    graph = Graph()
    views = list(zip(model.settings.views, model.view_encodings, strict=True))
    batches = Batches(graph, model)
    inputs = [None if encoding.is_withheld else add_view(graph, view, encoding, batches) for view, encoding in views]
    embedding = add_embedding(graph, operations, inputs)
    graph.add_output("embedding", embedding, "float32", [model.dimensions])
    transformed_by = {}
    for index, task in enumerate(model.settings.tasks):
        if task.outcome == _core.Outcome.NONE:
            continue
        add_task(graph, model, index, embedding)
        if steps := model.lasting_transforms(index):
            transformed_by[task.name] = steps
            warn(f"tasks.{task.name}.transform cannot be undone, so its outputs are not in the data's units.")

    opsets = [helper.make_opsetid("", OPSET)]
    exported = helper.make_model(
        graph.finish(),
        opset_imports=opsets,
        ir_version=helper.find_min_ir_version_for(opsets),
        producer_name="manywing",
        producer_version=_core.version,
    )
    described = {view.name: describe_view(encoding) for view, encoding in views if not encoding.is_withheld}
    properties = {"format_version": FORMAT_VERSION, "views": described, "transformed_by": transformed_by}
    properties |= {"batches": batches.names} if batches.names else {}
    helper.set_model_props(exported, {name: json.dumps(value) for name, value in properties.items()})
    _core.replace_file(path, exported.SerializeToString())
