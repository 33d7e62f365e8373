"""What `explain` finds in real data. With -s, each test prints it."""

import anndata
import manywing
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.inspection import permutation_importance

pytestmark = pytest.mark.release("figures")
B_MARKERS = {"MS4A1", "CD79A", "CD79B"}


def test_b_cells_are_known_by_their_markers_with_labels_and_without(real_data):
    cells = anndata.read_h5ad(real_data / "omics/pbmc3chem.h5ad")
    genes = manywing.Classifier().fit(cells, "cell_type").explain(cells, "class", top=20)
    embedder = manywing.Embedder(batch_key="batch").fit(cells)
    cluster = pd.Series(embedder.cluster(cells)[cells.obs["cell_type"] == "B"]).mode()[0]
    found = embedder.explain(cells, "cluster", top=20)
    for names in (genes.name[genes["class"] == "B"].tolist(), found.name[found.cluster == cluster].tolist()):
        print(names)
        assert B_MARKERS.issubset(names)


def test_the_order_of_a_tables_columns_is_that_of_permutation_importance(real_data):
    X = pd.read_csv(real_data / "prediction/california.csv.gz")
    is_test, y = X.pop("split") == "test", X.pop("median_house_value")
    regressor = manywing.Regressor().fit(X[~is_test], y[~is_test])
    ours = regressor.explain(X[is_test]).set_index("name").importance
    theirs = pd.Series(
        permutation_importance(regressor, X[is_test], y[is_test], random_state=0).importances_mean, X.columns
    )
    agreement = spearmanr(ours[X.columns], theirs).statistic
    print(pd.DataFrame({"ours": ours, "permutation": theirs}), f"\nThe rank correlation is {agreement:.2f}.")
    assert set(ours.index[:2]) == {"latitude", "longitude"} and agreement > 0.85
    assert set(ours.index[:5]) == set(theirs.nlargest(5).index) >= {"median_income"}
