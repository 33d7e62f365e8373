"""From data and wishes to a trained model, by way of a config."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _core
from ._datasets import SOLE_VIEW, Dataset
from ._messages import Display, warn
from ._ranks import is_root, ranks_of
from ._settings import overrides

Outcome = _core.Outcome
OUTCOMES = {
    _core.Target.CLASSES: (Outcome.CLASS, Outcome.LABEL_SET, Outcome.FLAGS),
    _core.Target.NUMBERS: (Outcome.VALUES, Outcome.COUNTS),
}


@dataclass
class Wishes:
    target: _core.Target
    dimensions: int
    """0 leaves them to the config."""
    paper: bool
    config: str | os.PathLike[str] | None
    settings: Mapping[str, Any] | None
    seed: int | None
    groups: Any
    """A value for each row, or None."""
    weights: Any
    validation_weights: Any
    balances_classes: bool
    batch_key: str | None
    device: str | None


@dataclass
class Plan:
    config: _core.Config
    arrays: _core.Arrays
    dimensions: int
    task: str | None
    """The one that predicts `y`."""


def _name_as_in_config(data: Dataset, settings: _core.Settings) -> None:
    """Gives `y` and a nameless view the names under which the config looks for them."""
    targets = {task.array for task in settings.tasks if task.outcome != Outcome.NONE} or {settings.relevance}
    lacking = targets - {*data.sources, "", *(view.array for view in settings.views)}
    if data.labels is not None and data.labels not in targets and len(lacking) == 1:
        data.rename(data.labels, lacking.pop())
    inputs = {view.array for view in settings.views}
    lacking = inputs - data.sources.keys()
    if SOLE_VIEW in data.sources and SOLE_VIEW not in inputs and len(lacking) == 1 and not data.is_single_cell:
        data.rename(SOLE_VIEW, lacking.pop())


def _task_of(data: Dataset, settings: _core.Settings, target: _core.Target) -> str | None:
    outcomes = OUTCOMES.get(target, [outcome for outcome in Outcome if outcome != Outcome.NONE])
    if target == _core.Target.CLASSES and data.label_values.shape[1:] in ((), (1,)):
        outcomes = [Outcome.CLASS, Outcome.LABEL_SET]  # Flags would give one probability for two classes.
    tasks = [task.name for task in settings.tasks if task.array == data.labels and task.outcome in outcomes]
    if not tasks and target in OUTCOMES:
        kind = "classes" if target == _core.Target.CLASSES else "numbers"
        raise ValueError(f'The settings have no task that predicts {kind} from y, which is the array "{data.labels}".')
    return tasks[0] if tasks else None


def _proposed_config(
    data: Dataset, arrays: _core.Arrays, roles: dict[str, str], wishes: Wishes, given: list[str], tells: bool
) -> _core.Config:
    labels = [] if data.labels is None else [data.labels]
    config, remarks = _core.propose(
        arrays, labels, roles["groups"], roles["weights"], roles["batch_key"], wishes.target, bool(wishes.paper), given
    )
    if "ids" in data.sources and (headings := data.sources["ids"].headings):
        remarks.append(f'Leaving out the column "{headings[0]}": it names the rows. If it is an input, rename it.')
    for remark in remarks if tells else []:
        warn(remark)
    return config


def _own_config(data: Dataset, path: str | os.PathLike[str], given: list[str]) -> _core.Config:
    config = _core.Config.from_file(os.fspath(path))
    config.overrides = given
    _name_as_in_config(data, config.read())
    return config


def plan(data: Dataset, wishes: Wishes, comm: Any) -> Plan:
    given = list(overrides({} if wishes.settings is None else wishes.settings))
    if wishes.device is not None:
        given += overrides({"device": wishes.device})
    roles = {
        "groups": data.add("groups", wishes.groups),
        "weights": data.add("weights", wishes.weights, wishes.validation_weights),
        "batch_key": data.path_of(wishes.batch_key),
    }
    if wishes.config is None:
        arrays = data.arrays("train")
        config = _proposed_config(data, arrays, roles, wishes, given, is_root(comm))
    elif wishes.paper:
        raise ValueError("paper=True chooses a config, so it cannot go with one of your own.")
    else:
        keys = {f"data.{role}": name for role, name in roles.items() if name}
        config = _own_config(data, wishes.config, [*given, *overrides(keys)])
        arrays = data.arrays("train")
    if wishes.seed is not None:
        config.overrides = [*config.overrides, *overrides({"seed": wishes.seed})]
    task = _task_of(data, config.read(), wishes.target)
    if wishes.balances_classes:
        config.overrides = [*config.overrides, *overrides({"tasks": {task: {"class_weight": "balanced"}}})]
    return Plan(config, arrays, wishes.dimensions, task)


def train(planned: Plan, run: str | os.PathLike[str] | None, comm: Any, verbose: bool | None) -> _core.Model:
    run = run if comm is None else comm.bcast(run)
    with ranks_of(comm) as ranks:
        model = _core.train(planned.config, planned.arrays, run, ranks, Display(verbose), planned.dimensions)
    if model is None:
        raise KeyboardInterrupt("Another rank has stopped the training.")
    return model
