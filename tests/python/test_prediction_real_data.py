"""The figures of docs/results.md on probabilities and on text. With -s, each test prints what it measured."""

import manywing
import mudata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from public_data import read_hdf5
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import normalize

pytestmark = pytest.mark.release("figures")
SEEDS = (1, 2, 3)


def table_of(real_data, name):
    X = pd.read_csv(real_data / f"prediction/{name}.csv.gz")
    is_test, y = X.pop("split") == "test", X.pop(X.columns[-1])
    return X[~is_test], y[~is_test], X[is_test], y[is_test]


@pytest.mark.parametrize("name", ["adult", "letter", "hpc", "tweets"])
def test_probabilities_come_true_as_often_as_they_say(real_data, name):
    X, y, *test = table_of(real_data, name)
    results = [manywing.Classifier(random_state=seed).fit(X, y).evaluate(*test)["tasks"] for seed in SEEDS]
    figures = pd.DataFrame(next(iter(tasks.values())) for tasks in results).mean(numeric_only=True)
    print(f"\n{name}, {len(test[1])} rows: {figures[['accuracy', 'log_loss', 'calibration_error']].round(4).to_dict()}")
    assert figures["calibration_error"] <= 0.03 or len(test[1]) < 1000
    assert figures["log_loss"] <= 0.50


@pytest.mark.parametrize("name", ["ionosphere", "hpc", "tweets"])
def test_shuffled_labels_get_the_confidence_of_the_commonest_class(real_data, name):
    X, y, new, _ = table_of(real_data, name)
    shuffled = np.random.default_rng(0).permutation(y)
    confidence = manywing.Classifier().fit(X, shuffled).predict_proba(new).max(axis=1).mean()
    share = y.value_counts(normalize=True).max()
    print(f"\n{name}: a confidence of {confidence:.3f}, where the commonest class has {share:.3f}")
    assert confidence == pytest.approx(share, abs=0.1)


def test_few_patients_with_three_views(real_data):
    cells = mudata.read_h5mu(real_data / "omics/tcga_brca.h5mu")
    y, losses = cells.obs["subtype"], []
    for seed in SEEDS:
        for known, new in StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y):
            classifier = manywing.Classifier(random_state=seed).fit(cells[known].copy(), "subtype")
            losses.append(log_loss(y.iloc[new], classifier.predict_proba(cells[new].copy())))
    print(f"\ntcga_brca: a log loss of {np.mean(losses):.3f}")
    assert np.mean(losses) <= 0.16


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", ["reuters", "citeseer"])
def test_documents_are_classified_as_well_as_by_tuned_logistic_regression(real_data, name):
    scores = []
    for seed in SEEDS:
        rows = read_hdf5(real_data / f"multiview/{name}.h5").with_test_fifth(seed)
        y, is_test = rows.labels, rows.is_test
        known, new = ({view: values[part] for view, values in rows.views.items()} for part in (~is_test, is_test))
        ours = manywing.Classifier(random_state=seed).fit(known, y[~is_test]).score(new, y[is_test])
        joined = scipy.sparse.csr_array(np.hstack([normalize(values) for values in rows.views.values()]))
        peer = LogisticRegressionCV(Cs=[0.1, 1, 10, 100], cv=3, max_iter=500).fit(joined[~is_test], y[~is_test])
        scores.append([ours, peer.score(joined[is_test], y[is_test])])
    ours, peer = np.mean(scores, axis=0)
    print(f"\n{name}: an accuracy of {ours:.3f}, where logistic regression has {peer:.3f}")
    assert ours >= peer - 0.01
