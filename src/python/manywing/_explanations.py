"""The core's explanations as DataFrames."""

import json
from typing import Any

import pandas

from . import _core

Subject = tuple[_core.Model, _core.Arrays, _core.Arrays]
"""The model, the rows and their reference."""


def of_all_rows(subject: Subject, request: _core.ExplainRequest, by: str | None, top: int) -> Any:
    found = json.loads(_core.explain(*subject, request, top))
    if by is None:
        return pandas.DataFrame(found["columns"], columns=["view", "name", "importance"])
    if by == "view":
        return pandas.DataFrame(found["views"]).rename(columns={"name": "view"})
    as_given = int if by == "cluster" else str
    rows = [{by: as_given(group["name"])} | column for group in found["groups"] for column in group["columns"]]
    return pandas.DataFrame(rows, columns=[by, "view", "name", "importance", "level"])


def of_each_row(subject: Subject, request: _core.ExplainRequest, index: Any) -> Any:
    views, names, attributions, outputs, baselines = _core.explain_rows(*subject, request)
    columns = pandas.MultiIndex.from_arrays([views, names], names=["view", "name"])
    frame = pandas.DataFrame(attributions, index, columns)
    is_absence = ~pandas.Index(views).duplicated(keep="last")
    frame = frame.loc[:, ~is_absence | attributions.any(axis=0)].copy()
    frame["", "baseline"] = baselines
    return frame.set_index(pandas.Index(outputs, name="output"), append=True)


def of_matches(subject: Subject, matches: _core.Arrays, index: Any) -> Any:
    views = [view.name for view in subject[0].settings.views]
    return pandas.DataFrame(_core.explain_matches(*subject, matches)[:, :-1], index, [*views, "(baseline)"])
