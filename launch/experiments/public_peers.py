"""What a few lines of scikit-learn reach on the public sets, and the scores that all methods get."""

import numpy as np
from public_data import Array, Rows
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, f1_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC


def clustering_accuracy(classes: Array, clusters: Array) -> float:
    counts = contingency_matrix(classes, clusters)
    return float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(classes))


def label_set_scores(truth: Array, prediction: Array) -> list[float]:
    """Macro F1, and the share of the cells that are right."""
    return [f1_score(truth, prediction, average="macro", zero_division=0), np.mean(truth == prediction)]


def k_means(rows: Rows, seed: int) -> float:
    clusters = KMeans(len(set(rows.labels)), n_init=10, random_state=seed).fit_predict(rows.joined())
    return clustering_accuracy(rows.labels, clusters)


def rbf_svm(rows: Rows) -> float:
    """Its two settings are chosen by cross-validation on the training rows."""
    values = rows.joined()
    grid = {"C": [1, 10, 100], "gamma": np.array([0.1, 0.3, 1, 3]) / len(rows.views)}
    search = GridSearchCV(SVC(), grid, cv=3).fit(values[~rows.is_test], rows.labels[~rows.is_test])
    return float(search.score(values[rows.is_test], rows.labels[rows.is_test]))


def kernel_ridge(rows: Rows) -> list[float]:
    """Its threshold is chosen by cross-validation on the training rows, for the best sum of the two scores."""
    values, model = rows.joined(), KernelRidge(kernel="rbf", gamma=1)
    known, labels = values[~rows.is_test], rows.labels[~rows.is_test]
    unseen = cross_val_predict(model, known, labels)
    threshold = max(np.arange(0.1, 0.6, 0.01), key=lambda cut: sum(label_set_scores(labels, unseen > cut)))
    prediction = model.fit(known, labels).predict(values[rows.is_test]) > threshold
    return label_set_scores(rows.labels[rows.is_test], prediction)


def logistic_regressions(rows: Rows) -> list[float]:
    """The `map` of search from the first view to the second and back, by the cosines of centred class probabilities."""
    points = []
    for view in rows.views.values():
        values = StandardScaler().fit(view[~rows.is_test]).transform(view)
        search = GridSearchCV(LogisticRegression(max_iter=1000), {"C": [0.001, 0.01, 0.1, 1]}, scoring="neg_log_loss")
        chances = search.fit(values[~rows.is_test], rows.labels[~rows.is_test]).predict_proba(values)
        points.append(normalize(chances[rows.is_test] - chances[~rows.is_test].mean(axis=0)))
    cosines, labels = points[0] @ points[1].T, rows.labels[rows.is_test]
    is_relevant = labels[:, None] == labels
    return [average_precision_score(is_relevant, scores, average="samples") for scores in (cosines, cosines.T)]
