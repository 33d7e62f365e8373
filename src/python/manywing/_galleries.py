"""Whether the gallery of a search has rows to embed, or their embeddings."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._values import is_frame

if TYPE_CHECKING:
    from ._model import Model


def _size(values: Any) -> float:
    """The logarithm of their root mean square."""
    return math.log(np.nanmean(np.square(np.asarray(values[:1000], dtype=np.float64))) + 1e-300) / 2


def holds_vectors(model: "Model", gallery: Any, queries: Any) -> bool:
    """If it could be either, its values must be about as large as only those of the queries or of their embeddings."""
    if is_frame(gallery):
        names = [
            f"{kind}{place}" for kind in ("embedder", "classifier", "regressor") for place in range(model.dimensions)
        ]
        return gallery.shape[1] == model.dimensions and set(gallery.columns) <= set(names)
    if not isinstance(gallery, np.ndarray) or gallery.dtype.kind != "f" or gallery.shape[1:] != (model.dimensions,):
        return False
    if getattr(queries, "shape", ())[1:] != (model.dimensions,):
        return True
    if not np.any(gallery[:1000] % 1 > 0):
        return False
    own, embedded = _size(gallery), _size(model.transform(queries[:1000], allow_shift=True))
    given = _size(queries[:1000].toarray() if hasattr(queries, "toarray") else queries)
    to_rows, to_vectors = abs(own - given), abs(own - embedded)
    if min(to_rows, to_vectors) > math.log(2) or abs(to_rows - to_vectors) < math.log(2):
        raise ValueError(
            f"The gallery has {model.dimensions} columns, as both rows and their embeddings have. "
            "Say which it holds, with embedded=False or embedded=True."
        )
    return to_vectors < to_rows
