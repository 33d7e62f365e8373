"""The weights of rows and of classes, in the conventions of scikit-learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._labels import given_classes, places_among
from ._values import gaps_in

Weights = NDArray[np.float64]


def row_weights(given: Any) -> Weights | None:
    if given is None:
        return None
    weights = np.asarray(given, dtype=np.float64)
    if weights.ndim != 1:
        raise ValueError(f"sample_weight must have one number for each row, but has the shape {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError("sample_weight must be finite and not negative.")
    return weights


def with_classes(weights: Weights | None, class_weight: Mapping[Any, float], y: Any, labels: NDArray[Any]) -> Weights:
    """Each row's weight times that of its class, which is 1 unless it is listed."""
    if labels.shape[1:] not in ((), (1,)):
        raise ValueError("class_weight needs one class for each row.")
    labels = labels.ravel()
    if weights is not None and len(weights) != len(labels):
        raise ValueError(f"sample_weight has {len(weights)} rows, but y has {len(labels)}.")
    factors = np.ones(len(labels))
    known = np.flatnonzero(~gaps_in(labels))
    classes = given_classes(y, labels)
    of_class = np.array([class_weight.get(name, 1) for name in classes.tolist()], dtype=np.float64)
    factors[known] = of_class[places_among(classes, labels[known])]
    return factors if weights is None else factors * weights


def require_classes(class_weight: Mapping[Any, float], y: Any, labels: NDArray[Any]) -> None:
    """As in scikit-learn, a class may be absent from these rows if all that are present have a weight."""
    classes = given_classes(y, labels).tolist()
    unknown = [name for name in class_weight if name not in classes]
    if unknown and any(name not in class_weight for name in classes):
        raise ValueError(f"class_weight has the class {unknown[0]!r}, but y has only {classes}.")
