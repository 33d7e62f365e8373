import manywing
import numpy as np
import pytest
from in_python import QUICK, small_table
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

SAME_MODEL = {
    f"check_sample_weight_equivalence_on_{kind}_data": "Repeated rows give the same loss, but other batches and folds."
    for kind in ("dense", "sparse")
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [manywing.Embedder(), manywing.Classifier(), manywing.Regressor()], expected_failed_checks=lambda _: SAME_MODEL
)
def test_the_conventions(estimator, check):
    check(estimator)


@pytest.mark.slow
def test_a_grid_search_with_two_jobs_tunes_an_embedder_in_a_pipeline():
    X, y = load_digits(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), manywing.Embedder(settings=QUICK), LogisticRegression(max_iter=500))
    search = GridSearchCV(pipeline, {"embedder__n_components": [1, 16]}, cv=2, n_jobs=2, error_score="raise")
    search.fit(X[:600], y[:600])
    assert search.best_params_ == {"embedder__n_components": 16}
    assert search.score(X[600:], y[600:]) > 0.8


def test_a_table_is_cross_validated_and_transformed_to_a_table():
    table = small_table().dropna(subset="outcome")
    y = table.pop("outcome")
    assert np.mean(cross_val_score(manywing.Classifier(), table, y, cv=3, error_score="raise")) > 0.85
    vectors = manywing.Embedder(2, settings=QUICK).set_output(transform="pandas").fit_transform(table)
    assert vectors.columns.tolist() == ["embedder0", "embedder1"] and vectors.index.equals(table.index)
