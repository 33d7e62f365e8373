"""The estimators, in the conventions of scikit-learn."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import (
    ClassifierMixin,
    RegressorMixin,
)
from sklearn.metrics import r2_score
from sklearn.utils import column_or_1d
from sklearn.utils.metaestimators import available_if

from . import _core
from ._datasets import Dataset, label_source, take_labels
from ._estimator import Estimator
from ._labels import given_classes, places_among, type_of_label_sets, with_columns
from ._model import Views
from ._values import gaps_in, is_text, plain
from ._weights import Weights, require_classes, with_classes


def _is_one_column(labels: Any) -> bool:
    return bool(labels.shape[1:] in ((), (1,)))


def _has_fractions(labels: NDArray[Any]) -> bool:
    known = labels[~gaps_in(labels)]
    return not is_text(labels) and bool((known != np.floor(known.astype(float))).any())


def _known_rows(
    fitted: Estimator, y: Any, sample_weight: Any, rows: int
) -> tuple[NDArray[Any], NDArray[np.bool_], Any]:
    """`y` as a matrix, which of its rows have no gap, and the weights of those."""
    model = fitted.model_
    labels = label_source(with_columns(y, model._whole.model.task_encodings[model._task(fitted._task)].headings)).values
    labels = labels.toarray() if scipy.sparse.issparse(labels) else labels
    if len(labels) != rows:
        raise ValueError(f"y has {len(labels)} rows, but X has {rows}.")
    labels = labels.reshape(rows, -1)
    known = ~gaps_in(labels).any(axis=1)
    if not known.any():
        raise ValueError("No row has a y to score by.")
    return labels, known, None if sample_weight is None else np.asarray(sample_weight)[known]


class Embedder(Estimator):
    """Learns one vector for each object from its views, and from `y` if that is given."""

    _target = _core.Target.GUESSED

    def _facts_of_labels(self, y: Any, labels: Any) -> dict[str, Any]:
        may_be_classes = isinstance(labels, np.ndarray) and _is_one_column(labels) and not _has_fractions(labels)
        return {"_classes": given_classes(y, labels) if may_be_classes else None}

    @available_if(lambda self: bool(self.model_.tasks))  # type: ignore[untyped-decorator]
    def predict(
        self, X: Any, *, task: str | None = None, views: Views = None, allow_shift: bool = False
    ) -> NDArray[Any]:
        """As `Model.predict`. It is there only if the model has learnt a task."""
        model, task = self.model_, task or self._task
        answers = model.predict(self._checked(X), task=task, views=views, allow_shift=self._allows(allow_shift))
        classes = getattr(self, "_classes", None)
        predicts_class = model._whole.model.settings.tasks[model._task(task)].outcome == _core.Outcome.CLASS
        if classes is None or task is None or task != self._task or not predicts_class:
            return answers
        places = places_among(classes, answers)
        return answers if -1 in places else np.take(classes, places)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Predicts a class, or a set of labels if `y` has columns of 0s and 1s or lists of tags. `classes_` lists them."""

    _target = _core.Target.CLASSES
    classes_: NDArray[Any]
    _label_type: np.dtype[Any] | None
    _own_parameters = """\
    class_weight : dict or "balanced", optional
        How much the rows of each class count. With "balanced", all classes count the same in all. The probabilities are
        then those of classes that are as common as their weights make them.
"""
    # For an estimator that an earlier version has pickled.
    class_weight: Mapping[Any, float] | str | None = None

    def __init__(
        self,
        n_components: int | None = None,
        *,
        class_weight: Mapping[Any, float] | str | None = None,
        batch_key: str | None = None,
        device: str | None = None,
        paper: bool = False,
        config: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool | None = None,
        allow_shift: bool = False,
    ) -> None:
        super().__init__(
            n_components,
            batch_key=batch_key,
            device=device,
            paper=paper,
            config=config,
            settings=settings,
            random_state=random_state,
            verbose=verbose,
            allow_shift=allow_shift,
        )
        self.class_weight = class_weight

    def _weighted(self, X: Any, y: Any, sample_weight: Any) -> tuple[Dataset, Weights | None]:
        data, weights = super()._weighted(X, y, sample_weight)
        if isinstance(self.class_weight, Mapping) and data.labels is not None:
            weights = with_classes(weights, self.class_weight, data.y, data.label_values)
        return data, weights

    def _balances_classes(self, data: Dataset) -> bool:
        if isinstance(self.class_weight, Mapping):
            require_classes(self.class_weight, data.y, data.label_values)
        elif self.class_weight not in (None, "balanced"):
            raise ValueError(f'class_weight must be a dict or "balanced", but is {self.class_weight!r}.')
        return self.class_weight == "balanced"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _facts_of_labels(self, y: Any, labels: Any) -> dict[str, Any]:
        if not _is_one_column(labels):
            return {"classes_": np.arange(labels.shape[1]), "_label_type": type_of_label_sets(y, labels)}
        if scipy.sparse.issparse(labels):
            y = labels = labels.toarray()
        if _has_fractions(column_or_1d(labels, warn=True)):
            raise ValueError("Unknown label type: y is continuous. Use a Regressor, or give whole numbers or texts.")
        return {"classes_": given_classes(y, labels), "_label_type": None}

    def _tag_encoding(self) -> _core.Encoding | None:
        model = self._fitted()
        target = model._whole.model.task_encodings[model._task(self._task)]
        return target if target.text_kind == "tags" else None

    def _note_model(self) -> None:
        if self._tag_encoding() is not None:
            self.classes_ = self.model_.classes(self._task)

    def _answers(self, X: Any, views: Views, allow_shift: bool) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        model = self._fitted()
        return model._answers(self._checked(X), model._task(self._task), views, self._allows(allow_shift))

    def _by_class(self, scores: NDArray[np.float32]) -> NDArray[np.float32]:
        """From a column for each of the model's classes to one for each of `classes_`."""
        own = self._fitted().classes(self._task)
        if own.tolist() == self.classes_.tolist():
            return scores
        # The model has its classes as text, lacks one that a mask hides, or has kept those of `init_from`.
        chosen = np.equal.outer(places_among(self.classes_, own), range(len(self.classes_))).astype(np.float32)
        return scores @ chosen

    def predict(self, X: Any, *, views: Views = None, allow_shift: bool = False) -> NDArray[Any]:
        """The class of each row, or its labels: as 0s and 1s, or as a text such as "a|b" if `y` had lists of tags."""
        scores, prediction = self._answers(X, views, allow_shift)
        if (tags := self._tag_encoding()) is not None:
            return np.array([tags.separator.join(self.classes_[row != 0]) for row in prediction], dtype=object)
        if self._label_type is not None:
            return self._by_class(prediction).astype(self._label_type)
        return np.take(self.classes_, self._by_class(scores).argmax(axis=1))

    def predict_proba(self, X: Any, *, views: Views = None, allow_shift: bool = False) -> NDArray[np.float32]:
        """The probability of each of `classes_`. Each label of a set has its own, as in `Model.predict_proba`."""
        return self._by_class(self._answers(X, views, allow_shift)[0])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that get their class, or exactly their labels. Rows without a `y` do not count."""
        X, y = take_labels(X, y)
        predicted = self.predict(X)
        labels, known, weights = _known_rows(self, y, sample_weight, len(predicted))
        if (tags := self._tag_encoding()) is not None:
            true, guessed = (tags.tags_in(cells[known].tolist()) for cells in (labels[:, 0], predicted))
            return float(np.average([a == b for a, b in zip(true, guessed, strict=True)], weights=weights))
        predicted = plain("y", predicted, is_text(labels)).reshape(labels.shape)
        return float(np.average((labels == predicted)[known].all(axis=1), weights=weights))


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Predicts a number, or one for each column of `y`."""

    _target = _core.Target.NUMBERS
    _has_columns: bool

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _facts_of_labels(self, y: Any, labels: Any) -> dict[str, Any]:
        return {"_has_columns": labels.ndim > 1}

    def predict(self, X: Any, *, views: Views = None, allow_shift: bool = False) -> NDArray[np.float64]:
        """The numbers for each row, in the shape of `y`, and in its units if the task's transform can be undone."""
        numbers = self._fitted().predict(
            self._checked(X), task=self._task, views=views, allow_shift=self._allows(allow_shift)
        )
        numbers = numbers.astype(np.float64)
        return numbers[:, np.newaxis] if self._has_columns and numbers.ndim == 1 else numbers

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination. Rows with a gap in `y` do not count."""
        model = self._fitted()
        if steps := model._whole.model.lasting_transforms(model._task(self._task)):
            raise ValueError(
                f"The task's transform {steps} cannot be undone, so its answers are not in the units of y. "
                "`evaluate` measures them in their own."
            )
        X, y = take_labels(X, y)
        predicted = self.predict(X)
        numbers, known, weights = _known_rows(self, y, sample_weight, len(predicted))
        return float(r2_score(numbers[known], predicted[known], sample_weight=weights))
