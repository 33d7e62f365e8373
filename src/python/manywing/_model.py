"""A trained model."""

import contextlib
import functools
import json
import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._cells import is_cells
from ._datasets import label_source, take_labels
from ._filling import as_matrices, fill_frame, in_own_types
from ._frames import as_given, as_usual
from ._galleries import holds_vectors
from ._offers import Reader
from ._settings import overrides
from ._sources import Source, Sources, fill
from ._tables import unused_name
from ._values import is_frame

Views = str | Sequence[str] | None
Outcome = _core.Outcome


class Neighbours(NamedTuple):
    """What `search` has found. Both arrays have a row for each query, with the nearest first."""

    cosines: NDArray[np.float32]
    rows: NDArray[np.int64]


def _whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or not least <= int(value) < 2**63:
        raise ValueError(f"{name} is {value!r}, but must be a whole number of at least {least}.")
    return int(value)


def pair(train: Any) -> tuple[Any, Any]:
    if not isinstance(train, tuple | list) or len(train) != 2:
        raise ValueError("train must be the pair of the training X and y.")
    return train[0], train[1]


class Model:
    """A trained model, as `load` returns it and as an estimator has it in `model_`.

    Several threads may use it at once. Its methods take `X` in any form that `fit` takes. Columns are matched by name
    where both sides have names. `X` must have all views, unless `views` names those to use.
    Rows that are grossly unlike the training rows, such as rows in other units, are refused without `allow_shift`.
    """

    def __init__(self) -> None:
        raise TypeError("A Model comes from manywing.load, or from an estimator's fit.")

    @classmethod
    def _of(cls, model: _core.Model) -> "Model":
        self = cls.__new__(cls)
        self._adopt(model)
        return self

    def _adopt(self, model: _core.Model) -> None:
        self._whole = Reader(model)
        # Each of these has a copy of the weights.
        self._partial = functools.lru_cache(maxsize=4)(lambda views: Reader(model.variant(views, [])))
        self._allowing_shift = functools.lru_cache(maxsize=4)(_core.Model.allowing_shift)

    def __getstate__(self) -> bytes:
        return self._whole.model.to_bytes()

    def __setstate__(self, model_file: bytes) -> None:
        self._adopt(_core.Model.from_bytes(model_file))

    def __repr__(self) -> str:
        return f"<manywing.Model with the views {self.views}, the tasks {self.tasks} and {self.dimensions} dimensions>"

    @property
    def dimensions(self) -> int:
        """The length of an embedding."""
        return self._whole.model.dimensions

    @property
    def views(self) -> list[str]:
        """The names of the views."""
        return [view.name for view in self._whole.model.settings.views]

    @property
    def tasks(self) -> list[str]:
        """The names of the tasks that predict something."""
        return [task.name for task in self._whole.model.settings.tasks if task.outcome != Outcome.NONE]

    @property
    def view_weights(self) -> dict[str, float]:
        """How much each view counts in the embedding of a network without labels. Other models have none."""
        return dict(self._whole.model.view_weights())

    @property
    def config(self) -> str:
        """Every setting that it was trained with, as TOML."""
        return self._whole.model.settings.to_toml()

    def _names(self, views: Views) -> tuple[str, ...]:
        if views is None:
            return ()
        names = (views,) if isinstance(views, str) else tuple(map(str, views))
        if not names:
            raise ValueError("`views` must name at least one view.")
        return self._whole.with_their_columns(names)

    def _find(self, X: Any, views: Views, to_measure: bool = False) -> tuple[Reader, Sources]:
        reader = self._whole if views is None else self._partial(self._names(views))
        return reader, reader.offer(as_usual(X), to_measure)

    def _open(self, X: Any, views: Views, allow_shift: bool = False) -> tuple[_core.Model, _core.Arrays]:
        if allow_shift:
            model, opened = self._open(X, views)
            return self._allowing_shift(model), opened
        if views is None and (arrays := self._whole.as_it_is(X)) is not None:
            return self._whole.model, arrays
        reader, sources = self._find(X, views)
        arrays = _core.Arrays(is_cells(X), "X")
        fill(arrays, "/", sources)
        return reader.model, arrays

    def transform(self, X: Any, *, views: Views = None, allow_shift: bool = False) -> NDArray[np.float32]:
        """The embedding of each row, of the shape (rows, dimensions)."""
        model, arrays = self._open(X, views, allow_shift)
        return model.embed(arrays)

    def _task(self, task: str | None) -> int:
        model = self._whole.model
        if task is not None:
            return model.find_task(str(task))
        first, *others = model.predicting_tasks()
        if others:
            raise ValueError(f"The model has the tasks {', '.join(self.tasks)}. Name one with `task`.")
        return first

    def _answers(
        self, X: Any, task: int, views: Views, allow_shift: bool
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The scores, and the prediction in the form of the target."""
        model, arrays = self._open(X, views, allow_shift)
        return model.predict(arrays, model.settings.tasks[task].name)

    def classes(self, task: str | None = None) -> NDArray[Any]:
        """What each column of `predict_proba` stands for: a class or a tag, or else the column's number."""
        target = self._whole.model.task_encodings[self._task(task)]
        if target.text_kind == "tags":
            return np.array(target.vocabulary, dtype=object)
        return np.array(target.class_texts[0], dtype=object) if target.class_texts else np.array(target.class_numbers())

    def predict(
        self, X: Any, *, task: str | None = None, views: Views = None, allow_shift: bool = False
    ) -> NDArray[Any]:
        """A task's answer for each row: a class, a row of 0s and 1s, a row of places, or one or more numbers.

        Numbers are in the units of the data, unless the task's transform cannot be undone, which gives a warning.
        `task` may be left out if the model has only one.
        """
        index = self._task(task)
        _, prediction = self._answers(X, index, views, allow_shift)
        outcome = self._whole.model.settings.tasks[index].outcome
        if outcome == Outcome.CLASS:
            return np.take(self.classes(task), prediction.argmax(axis=1))
        answers = prediction if outcome in (Outcome.VALUES, Outcome.COUNTS) else prediction.astype(np.int64)
        return answers[:, 0] if answers.shape[1] == 1 else answers

    def predict_proba(
        self, X: Any, *, task: str | None = None, views: Views = None, allow_shift: bool = False
    ) -> NDArray[np.float32]:
        """The probability of each class or label, of the shape (rows, classes).

        A network gives each label of a set its own probability. In the papers' models, a row's labels share a sum of 1.
        """
        index = self._task(task)
        settings = self._whole.model.settings.tasks[index]
        if settings.outcome in (Outcome.VALUES, Outcome.COUNTS):
            raise ValueError(f'The task "{settings.name}" predicts numbers, which have no probabilities.')
        return self._answers(X, index, views, allow_shift)[0]

    def search(
        self,
        queries: Any,
        gallery: Any,
        top: int = 10,
        *,
        embedded: bool | None = None,
        query_views: Views = None,
        gallery_views: Views = None,
        allow_shift: bool = False,
    ) -> Neighbours:
        """For each query, the `top` nearest rows of the gallery by cosine, or all if it has fewer. It is exact.

        The gallery may also be a matrix of embeddings, as `transform` gives them. `embedded` says whether it is, where
        its shape and its values leave that open.
        """
        count = _whole_number("top", top, 1)
        model, asked = self._open(queries, query_views, allow_shift)
        if not (holds_vectors(self, gallery, queries) if embedded is None else embedded):
            return Neighbours(*model.search(asked, *self._open(gallery, gallery_views, allow_shift), count))
        if gallery_views is not None:
            raise ValueError("Stored vectors have the views that `transform` gave them. Leave out gallery_views.")
        if np.shape(gallery)[1:] != (self.dimensions,):
            raise ValueError(
                f"The gallery has the shape {np.shape(gallery)}, but an embedding has {self.dimensions} columns."
            )
        stored = _core.Arrays(False)
        fill(stored, "/", {"gallery": Source(np.asarray(gallery))})
        return Neighbours(*model.search_vectors(asked, stored, count))

    def cluster(
        self,
        X: Any,
        n_clusters: int | None = None,
        *,
        resolution: float | None = None,
        method: str = "graph",
        random_state: int = 0,
        views: Views = None,
        allow_shift: bool = False,
    ) -> NDArray[np.int64]:
        """The cluster of each row, from 0 for the largest.

        Without `n_clusters` it finds their number, which grows with `resolution` if you give that. The method "kmeans"
        needs the number, and is faster than "graph".
        """
        model, arrays = self._open(X, views, allow_shift)
        seed = _whole_number("random_state", random_state, 0)
        count = None if n_clusters is None else _whole_number("n_clusters", n_clusters, 1)
        return model.cluster(arrays, count, None if resolution is None else float(resolution), str(method), seed)[:, 0]

    def explain(
        self,
        X: Any,
        by: str | None = None,
        *,
        task: str | None = None,
        output: Any = None,
        matches: Any = None,
        reference: Any = None,
        n_clusters: int | None = None,
        resolution: float | None = None,
        top: int | None = None,
        views: Views = None,
        allow_shift: bool = False,
    ) -> Any:
        """A DataFrame that says which columns drive a task's answers, or without a task the clusters. It needs pandas.

        Parameters
        ----------
        by : {"view", "class", "cluster", "row"}, optional
            Without it, there is a line for each column with its share of the importance, the largest first. "view"
            gives a line for each view. "class" and "cluster" give the strongest columns of each. "row" gives a line for
            each row of `X`, which adds up to the output that its index names.
        output : optional
            A class, a label or a number of the `task`, in place of each row's own.
        matches : optional
            As many rows as `X` has. Each line then gives the views' shares of a pair's cosine.
        reference : optional
            Rows are explained by how they differ from the mean of these, or else of `X`.
        n_clusters, resolution : optional
            As for `cluster`.
        top : int, optional
            The most columns of all, or of each class or cluster. By default all are listed.
        """
        from . import _explanations

        if by not in (None, "view", "class", "cluster", "row"):
            raise ValueError(f'by must be "view", "class", "cluster" or "row", but is {by!r}.')
        model, arrays = self._open(X, views, allow_shift)
        subject = model, arrays, arrays if reference is None else self._open(reference, views)[1]
        index = X.obs_names if is_cells(X) else getattr(X, "index", None) if hasattr(X, "iloc") else None
        if matches is not None:
            return _explanations.of_matches(subject, self._open(matches, views)[1], index)
        request = _core.ExplainRequest.of(
            by if by in ("class", "cluster") else "",
            "" if task is None else str(task),
            "" if output is None else str(output),
            None if n_clusters is None else _whole_number("n_clusters", n_clusters, 1),
            None if resolution is None else float(resolution),
        )
        if by == "row":
            return _explanations.of_each_row(subject, request, index)
        return _explanations.of_all_rows(subject, request, by, 0 if top is None else _whole_number("top", top, 1))

    def _label_array(self, task: str | None) -> tuple[str, bool | None]:
        """The name under which the model looks for `y`, and whether that was text."""
        model = self._whole.model
        if task is None and not self.tasks:
            return model.settings.relevance or unused_name("y", [view.array for view in model.settings.views]), None
        index = self._task(task)
        target = model.task_encodings[index]
        return model.settings.tasks[index].array, bool(target.class_texts or target.vocabulary)

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        train: tuple[Any, Any] | None = None,
        task: str | None = None,
        query_views: Views = None,
        gallery_views: Views = None,
        allow_shift: bool = False,
    ) -> dict[str, Any]:
        """The figures of retrieval, clustering and the tasks, as `manywing evaluate --json` gives them.

        `y` is the target of `task`. For a model without tasks, it says which rows should find each other. Without `y`,
        the labels are looked for in `X`. `train` is the pair of the training `X` and `y`, which some baselines need.
        """
        queries, gallery = self._names(query_views), self._names(gallery_views)
        arrays = _core.Arrays(False)
        changes = {"evaluate.gallery": "test"} if train is None else {}
        for group, rows in ({"/": (X, y)} if train is None else {"/train/": pair(train), "/test/": (X, y)}).items():
            data, labels = take_labels(*rows)
            reader, sources = self._find(data, queries + gallery if queries and gallery else None, to_measure=True)
            if labels is not None:
                name, as_text = self._label_array(task)
                sources[name] = label_source(labels, as_text)
                if not self.tasks:
                    changes["evaluate.relevance"] = name
            fill(arrays, group, sources)
        model = reader.model.variant(queries or reader.views_in_use, list(overrides(changes)))
        model = model.allowing_shift() if allow_shift else model
        for_gallery = model if gallery == queries else model.variant(gallery or reader.views_in_use, [])
        figures: dict[str, Any] = json.loads(model.evaluate(for_gallery, arrays))
        return figures

    def likelihood(
        self,
        X: Any,
        view: str | None = None,
        *,
        train: Any = None,
        anneal: bool = False,
        chains: int = 200,
        steps: int = 10_000,
        random_state: int = 0,
        allow_shift: bool = False,
    ) -> dict[str, Any]:
        """The mean log-likelihood of the rows under a view's RBM, as `manywing likelihood --json` gives it.

        `view` may be left out if the model has only one. `train` is the training `X`, whose means give the baseline and
        the start of annealing. Without it, `X` does.
        """
        name = "" if view is None else str(view)
        arrays = _core.Arrays(is_cells(X))
        for group, rows in ({"/": X} if train is None else {"/train/": train, "/test/": X}).items():
            reader, sources = self._find(rows, [name] if name else None)
            fill(arrays, group, sources)
        counts = _whole_number("chains", chains, 2), _whole_number("steps", steps, 1)
        seed = _whole_number("random_state", random_state, 0)
        model = self._allowing_shift(reader.model) if allow_shift else reader.model
        figures: dict[str, Any] = json.loads(_core.likelihood(model, arrays, name, bool(anneal), *counts, seed))
        return figures

    def sample(
        self,
        rows: int | None = None,
        X: Any = None,
        *,
        given: Views = None,
        view: str | None = None,
        means: bool = False,
        steps: int = 1000,
        random_state: int = 0,
        allow_shift: bool = False,
    ) -> dict[str, NDArray[Any]]:
        """New rows from a pretrained DBN or a harmonium, or from the RBM of one `view`, as a matrix for each view.

        With `given`, those views are taken from `X`, and the others are drawn for each of its rows, or for its first
        `rows`. The totals of counts are drawn from those in `X`, or else in the model's training file.
        """
        if given is not None and X is None:
            raise ValueError("`given` names views of X, but there is no X.")
        count = 0 if rows is None and given is not None else _whole_number("rows", rows, 1)
        model, arrays = (self._whole.model, None) if given is None else self._open(X, given, allow_shift)
        examples = arrays
        if X is not None:
            # Beside the given views, X need have none.
            with contextlib.nullcontext() if given is None else contextlib.suppress(ValueError):
                examples = self._open(X, None)[1]
        chain = _whole_number("steps", steps, 1), _whole_number("random_state", random_state, 0), bool(means)
        drawn = _core.sample(model, arrays, examples, count, "" if view is None else str(view), *chain)
        return as_matrices(drawn)

    def impute(self, X: Any, *, views: Views = None, means: bool = False, allow_shift: bool = False) -> Any:
        """`X` with its missing cells and views filled in. Known cells stay as they are.

        A table comes back as one of its library, and a sole matrix as a matrix. Anything else gives a dict with a
        matrix for each view. With `means`, a missing 0 or 1 comes as its probability.
        """
        model, arrays = self._open(X, views, allow_shift)
        filled = as_matrices(_core.impute(model, arrays, bool(means)))
        if is_frame(frame := as_usual(X)):
            return as_given(fill_frame(frame, model, filled, bool(means)), X)
        if isinstance(frame, Mapping):
            return in_own_types(X, model, filled)
        return filled if is_cells(X) or len(filled) > 1 else filled[self.views[0]]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model.h5, which `load` and the command can use. It replaces no other kind of file."""
        self._whole.model.save(path)

    def to_onnx(self, path: str | os.PathLike[str], *, views: Views = None) -> None:
        """Writes the transforms, the network and the tasks' heads as an ONNX model. It needs the package onnx.

        The inputs are named after the views, and are float32 unless a column needs float64. The outputs are
        "embedding", and "TASK/scores" and "TASK/prediction" for each task. With `views`, it takes only those.
        """
        from ._onnx import export

        reader = self._whole if views is None else self._partial(self._names(views))
        export(reader.model, path)


def load(path: str | os.PathLike[str], *, pretrained: bool = False, device: str = "cpu") -> Model:
    """Reads a model.h5, a checkpoint, or the model of a run folder.

    With `pretrained`, a fine-tuned model gives way to its run's checkpoint at the end of pretraining, which
    `likelihood` and `sample` need. With `device="cuda"`, it embeds and searches on a GPU.
    """
    model = _core.load_pretrained(path) if pretrained else _core.Model.load(path)
    return Model._of(model if device == "cpu" else model.on_device(str(device)))
