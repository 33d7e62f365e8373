"""What the three estimators have in common."""

import os
from collections.abc import Mapping
from numbers import Integral
from typing import Any, ClassVar, Self, cast

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from . import _core, _training
from ._cells import is_cells
from ._datasets import Dataset, sole_view, take_labels
from ._frames import as_usual
from ._galleries import holds_vectors
from ._model import Model, Neighbours, Views, _whole_number, pair
from ._ranks import on_all_or_none, require_communicator
from ._values import is_frame
from ._weights import Weights, row_weights

COMMON_DOCS = """

    With no arguments, it trains what `manywing init` would propose for the data.

    Parameters
    ----------
    n_components : int, optional
        The length of the embedding.
    batch_key : str, optional
        The name of a column of `X` or of its `obs`, or a key of a dict, that has each row's batch, such as its site.
        The batches' effects are taken out. New rows need that column too, and may be of new batches.
    device : {"cpu", "cuda"}, optional
        Where to train, as the config's `device`. The fitted model answers there too, until it is pickled.
    paper : bool, default=False
        Whether to follow Tran et al., with pretrained RBMs, as `init --paper` does.
    config : str or path, optional
        A TOML file that takes the place of the proposal. Its `data.file` is ignored.
    settings : dict, optional
        Any keys of the config, on top of it, such as `{"finetune.epochs": 10, "views.bow.hidden": [400]}`.
    random_state : int or RandomState, optional
        The config's `seed`. Without it the config keeps its own, so results repeat in any case.
    verbose : bool, optional
        Whether to show progress on stderr. By default it is shown in a terminal and in a notebook.
    allow_shift : bool, default=False
        Whether to answer, with a warning, for rows that are grossly unlike the training rows, such as rows in other
        units. The methods that apply the model also take it, for one call.
{more}
    Attributes
    ----------
    model_ : Model
        The trained model. Its `config` has every setting.
    n_features_in_ : int
        The number of columns, if `X` was one array or DataFrame.
    feature_names_in_ : array of str
        Their names, if they had any.
    """


def _is_one_array(X: Any) -> bool:
    return not isinstance(X, Mapping) and not is_cells(X) and not is_frame(X)


def _index_of(X: Any) -> Any:
    """That of the rows, where scikit-learn would not find it."""
    if is_cells(X):
        return X.obs_names
    return next((view.index for view in X.values() if hasattr(view, "iloc")), None) if isinstance(X, Mapping) else None


def _validation_rows(eval_set: Any) -> tuple[Any, Any, Any]:
    """LightGBM and XGBoost take a list of such pairs."""
    rows = eval_set[0] if isinstance(eval_set, list) and len(eval_set) == 1 else eval_set
    if not isinstance(rows, tuple) or len(rows) not in (2, 3):
        raise ValueError("eval_set must be one tuple, (X, y) or (X, y, sample_weight).")
    return rows[0], rows[1], rows[2] if len(rows) == 3 else None


class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _target: ClassVar[_core.Target]
    _own_parameters: ClassVar[str] = ""
    # For an estimator that an earlier version has pickled.
    allow_shift = False
    batch_key: str | None = None
    device: str | None = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("manywing.") and cls.__doc__:
            cls.__doc__ = cls.__doc__.rstrip() + COMMON_DOCS.replace("{more}", cls._own_parameters)

    def __init__(
        self,
        n_components: int | None = None,
        *,
        batch_key: str | None = None,
        device: str | None = None,
        paper: bool = False,
        config: str | os.PathLike[str] | None = None,
        settings: Mapping[str, Any] | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool | None = None,
        allow_shift: bool = False,
    ) -> None:
        self.n_components = n_components
        self.batch_key = batch_key
        self.device = device
        self.paper = paper
        self.config = config
        self.settings = settings
        self.random_state = random_state
        self.verbose = verbose
        self.allow_shift = allow_shift

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        eval_set: Any = None,
        run: str | os.PathLike[str] | None = None,
        comm: Any = None,
    ) -> Self:
        """Trains a model. Other threads run meanwhile, and Ctrl-C stops it after the current step.

        Parameters
        ----------
        X : dict, array, sparse matrix, DataFrame, AnnData or MuData
            The views of the training rows.
        y : array, Series, DataFrame or str, optional
            The labels, or the name of their column in `X` or in its `obs`. Rows may lack them.
        sample_weight : array, Series or str, optional
            How much each row's labels count, or the name of that column, which is then no input.
        groups : array, Series or str, optional
            The group of each row, such as its patient, or the name of that column, which is then no input. Rows that
            are held out are whole groups.
        eval_set : tuple, optional
            `(X, y)` or `(X, y, sample_weight)` of rows that decide when training ends, and calibrate the probabilities.
            No training row is then held out.
        run : str or path, optional
            A run folder for the checkpoints, the log, the model and the report. The same call resumes the run.
        comm : mpi4py.MPI.Comm, optional
            The ranks to train on. Each makes this call with all of the data, and gets the same model.
        """
        require_communicator(comm)
        with on_all_or_none(comm):
            if y is None and self._target != _core.Target.GUESSED:
                raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
            if groups is not None:
                X, groups = take_labels(X, groups, "groups")
            data, weights = self._weighted(X, y, sample_weight)
            validation_weights = None
            if eval_set is not None:
                validation, validation_weights = self._weighted(*_validation_rows(eval_set))
                data.validate_on(validation)
            learnt = self._facts_of_columns(data.X)
            if data.labels is not None:
                learnt |= self._facts_of_labels(data.y, data.label_values)
            dimensions = 0 if self.n_components is None else _whole_number("n_components", self.n_components, 1)
            wishes = _training.Wishes(
                self._target,
                dimensions,
                self.paper,
                self.config,
                self.settings,
                self._seed(),
                groups,
                weights,
                validation_weights,
                self._balances_classes(data),
                self.batch_key,
                self.device,
            )
            plan = _training.plan(data, wishes, comm)
        model = Model._of(_training.train(plan, run, comm, self.verbose))
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self.__dict__.update(learnt)
        self.model_ = model
        self._task = plan.task
        self._n_features_out = model.dimensions
        self._note_model()
        return self

    def _weighted(self, X: Any, y: Any, sample_weight: Any) -> tuple[Dataset, Weights | None]:
        if isinstance(sample_weight, str):
            X, sample_weight = take_labels(X, sample_weight, "sample_weight")
        return Dataset.of(X, y), row_weights(sample_weight)

    def _balances_classes(self, data: Dataset) -> bool:
        return False

    def _note_model(self) -> None:
        """Sets the attributes that only the trained model can tell."""

    def _seed(self) -> int | None:
        if self.random_state is None or isinstance(self.random_state, Integral):
            return self.random_state  # type: ignore[return-value]
        return int(check_random_state(self.random_state).randint(2**31))

    @staticmethod
    def _facts_of_columns(X: Any) -> dict[str, Any]:
        if is_frame(X) and all(isinstance(name, str) for name in X.columns):
            return {"n_features_in_": X.shape[1], "feature_names_in_": np.asarray(X.columns, dtype=object)}
        shape: tuple[int, ...] = X.shape if is_frame(X) else sole_view(X).values.shape if _is_one_array(X) else ()
        if len(shape) == 2 and shape[1] == 0:
            raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
        return {"n_features_in_": shape[1]} if len(shape) == 2 else {}

    def _facts_of_labels(self, y: Any, labels: Any) -> dict[str, Any]:
        """The attributes to set once training has succeeded. `labels` is `y` as numbers or texts."""
        return {}

    def _fitted(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call `fit` first.")
        return self.model_

    def _allows(self, allow_shift: bool) -> bool:
        return allow_shift or self.allow_shift

    def _checked(self, X: Any) -> Any:
        """An array without names has the columns that training had, in their order."""
        if "n_features_in_" not in vars(self) or not _is_one_array(X := as_usual(X)):
            return X
        columns = np.shape(X)[1:] if hasattr(X, "shape") else sole_view(X).values.shape[1:]
        if len(columns) == 1 and columns[0] != self.n_features_in_:
            name = type(self).__name__
            raise ValueError(
                f"X has {columns[0]} features, but {name} is expecting {self.n_features_in_} features as input."
            )
        if len(columns) != 1 or "feature_names_in_" not in vars(self) or scipy.sparse.issparse(X):
            return X
        import pandas

        return pandas.DataFrame(X, columns=self.feature_names_in_, copy=False)

    def transform(self, X: Any, *, views: Views = None, allow_shift: bool = False) -> NDArray[np.float32]:
        """The embedding of each row. Views that `views` leaves out are taken as absent."""
        vectors = self._fitted().transform(self._checked(X), views=views, allow_shift=self._allows(allow_shift))
        return cast("NDArray[np.float32]", self._with_index(vectors, _index_of(X)))

    def fit_transform(self, X: Any, y: Any = None, *, views: Views = None, **options: Any) -> NDArray[np.float32]:
        """`fit` with the options, and then `transform` of the same rows with `views`."""
        return self.fit(X, y, **options).transform(X, views=views)

    def _with_index(self, vectors: NDArray[np.float32], index: Any) -> Any:
        """If `set_output` has asked for a DataFrame. scikit-learn then names its columns."""
        chosen = getattr(self, "_sklearn_output_config", {})
        if index is None or chosen.get("transform", get_config()["transform_output"]) != "pandas":
            return vectors
        import pandas

        return pandas.DataFrame(vectors, index=index, copy=False)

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
        """As `Model.search`: the cosines and the numbers of each query's nearest rows."""
        model, queries = self._fitted(), self._checked(queries)
        embedded = holds_vectors(model, gallery, queries) if embedded is None else embedded
        return model.search(
            queries,
            gallery if embedded else self._checked(gallery),
            top,
            embedded=embedded,
            query_views=query_views,
            gallery_views=gallery_views,
            allow_shift=self._allows(allow_shift),
        )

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
        """As `Model.cluster`: the cluster of each row."""
        return self._fitted().cluster(
            self._checked(X),
            n_clusters,
            resolution=resolution,
            method=method,
            random_state=random_state,
            views=views,
            allow_shift=self._allows(allow_shift),
        )

    def explain(self, X: Any, by: str | None = None, *, allow_shift: bool = False, **options: Any) -> Any:
        """As `Model.explain`: a DataFrame of the views and columns that drive the answers."""
        model = self._fitted()
        for name in {"matches", "reference"} & options.keys():
            options[name] = None if options[name] is None else self._checked(options[name])
        if by != "cluster":
            options.setdefault("task", self._task)
        return model.explain(self._checked(X), by, allow_shift=self._allows(allow_shift), **options)

    def impute(self, X: Any, *, views: Views = None, means: bool = False, allow_shift: bool = False) -> Any:
        """As `Model.impute`: `X` with its missing cells and views filled in."""
        if is_frame(as_usual(X)):
            return self._fitted().impute(X, views=views, means=means, allow_shift=self._allows(allow_shift))
        filled = self._fitted().impute(
            self._checked(X), views=views, means=means, allow_shift=self._allows(allow_shift)
        )
        return filled.to_numpy() if is_frame(filled) else filled

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        train: tuple[Any, Any] | None = None,
        query_views: Views = None,
        gallery_views: Views = None,
        allow_shift: bool = False,
    ) -> dict[str, Any]:
        """As `Model.evaluate`: the figures of retrieval, clustering and the tasks."""
        model = self._fitted()
        train = None if train is None else (self._checked(pair(train)[0]), train[1])
        return model.evaluate(
            self._checked(X),
            y,
            train=train,
            task=self._task,
            query_views=query_views,
            gallery_views=gallery_views,
            allow_shift=self._allows(allow_shift),
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `Model.save`: writes a model.h5."""
        self._fitted().save(path)

    def to_onnx(self, path: str | os.PathLike[str], *, views: Views = None) -> None:
        """As `Model.to_onnx`: writes an ONNX model."""
        self._fitted().to_onnx(path, views=views)
