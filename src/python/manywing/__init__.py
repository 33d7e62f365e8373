"""One compact vector for objects with several typed views, for retrieval and prediction.

>>> views = {"bow": counts, "colours": histograms}
>>> vectors = manywing.Embedder().fit(views).transform(views)
>>> labels = manywing.Classifier().fit(views, y).predict(new_views)
>>> manywing.load("runs/first").to_onnx("model.onnx")

Wherever `X` is asked for, it is one of these:

- a dict of views by name, each a NumPy array, a SciPy sparse matrix, a Series or a DataFrame;
- a single array or sparse matrix, which is the view "X";
- a DataFrame, whose numbers make the view "X", and whose other columns each make a view;
- an AnnData or a MuData.

NaN and None are missing cells. Bad input raises ValueError.
"""

from ._core import version as __version__
from ._datasets import write_dataset
from ._estimators import Classifier, Embedder, Regressor
from ._model import Model, Neighbours, load

__all__ = ["Classifier", "Embedder", "Model", "Neighbours", "Regressor", "__version__", "load", "write_dataset"]

# Pickles then name the public place of a class, which stays when the private modules change.
for _public in (Classifier, Embedder, Model, Neighbours, Regressor, load, write_dataset):
    _public.__module__ = __name__
