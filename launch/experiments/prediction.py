"""Scores manywing, LightGBM and CatBoost, each with its defaults and one thread, on the test rows of public tables.
DATA is a folder with the files that datasets/README.md lists."""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import manywing
import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, log_loss, r2_score, roc_auc_score
from sklearn.multioutput import MultiOutputClassifier

METRICS = {
    "adult": "AUC",
    "ionosphere": "AUC",
    "letter": "accuracy",
    "hpc": "accuracy",
    "emotions": "macro AUC",
    "california": "r2",
    "salaries": "r2",
    "hotel": "r2",
    "concrete": "r2",
}
LABELS_OF_EMOTIONS = 6


@dataclass
class Table:
    X: Any
    y: Any
    is_test: Any
    metric: str

    @staticmethod
    def read(data: Path, name: str) -> "Table":
        frame = pd.read_csv(data / "prediction" / f"{name}.csv.gz")
        is_test = frame.pop("split") == "test"
        labels = list(frame.columns[-LABELS_OF_EMOTIONS:]) if name == "emotions" else frame.columns[-1]
        return Table(frame.drop(columns=labels), frame[labels], is_test, METRICS[name])

    def for_trees(self) -> "Table":
        """Dates become day numbers, and other text categories."""
        X = self.X.copy()
        for name in X.select_dtypes(exclude="number"):
            dates = pd.to_datetime(X[name], format="%Y-%m-%d", errors="coerce")
            X[name] = (dates - dates.min()).dt.days if dates.notna().all() else X[name].fillna("").astype("category")
        return Table(X, self.y, self.is_test, self.metric)


class Result(NamedTuple):
    score: float
    log_loss: float
    seconds: float


def ours(table: Table, seed: int) -> Any:
    kind = manywing.Regressor if table.metric == "r2" else manywing.Classifier
    return kind(random_state=seed, settings={"threads": 1}, verbose=False)


def lightgbm(table: Table, seed: int) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = (LGBMRegressor if table.metric == "r2" else LGBMClassifier)(n_jobs=1, random_state=seed, verbose=-1)
    return MultiOutputClassifier(model) if table.y.ndim > 1 else model


def catboost(table: Table, seed: int) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    model = (CatBoostRegressor if table.metric == "r2" else CatBoostClassifier)(
        cat_features=list(table.X.select_dtypes("category")) or None,
        thread_count=1,
        random_seed=seed,
        verbose=False,
        allow_writing_files=False,
    )
    return MultiOutputClassifier(model) if table.y.ndim > 1 else model


def measure(model: Any, table: Table) -> Result:
    """The time is that of the processor, for fitting and answering."""
    start = time.process_time()
    model.fit(table.X[~table.is_test], table.y[~table.is_test])
    X, y = table.X[table.is_test], table.y[table.is_test]
    answers = model.predict(X) if table.metric == "r2" else model.predict_proba(X)
    seconds = time.process_time() - start
    if table.metric == "r2":
        return Result(r2_score(y, answers), np.nan, seconds)
    if table.metric == "macro AUC":
        chances = np.array(answers)[:, :, 1].T if isinstance(answers, list) else answers
        return Result(roc_auc_score(y, chances), log_loss(y.to_numpy().ravel(), chances.ravel()), seconds)
    is_auc = table.metric == "AUC"
    score = roc_auc_score(y, answers[:, 1]) if is_auc else accuracy_score(y, model.classes_[answers.argmax(axis=1)])
    return Result(score, log_loss(y, answers, labels=model.classes_), seconds)


def mean_result(make: Callable[[Table, int], Any], table: Table, seeds: int) -> Result:
    return Result(*np.mean([measure(make(table, seed), table) for seed in range(1, seeds + 1)], axis=0))


def print_row(name: str, metric: str, results: list[Result]) -> None:
    scores = [f"{result.score:.3f}" for result in results]
    losses = ["" if np.isnan(result.log_loss) else f"{result.log_loss:.3f}" for result in results]
    seconds = [f"{result.seconds:.1f}" for result in results]
    print("|", " | ".join([name, metric, *scores, *losses, *seconds]), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--peer-seeds", type=int, default=1, help="0 leaves the peers out")
    parser.add_argument("--sets", nargs="+", choices=METRICS, default=list(METRICS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    peers = {"LightGBM": lightgbm, "CatBoost": catboost} if options.peer_seeds > 0 else {}
    names = ["manywing", *peers]
    headings = [
        f"{figure}: {names[0]}" if name == names[0] else name
        for figure in ("Score", "Log loss", "Seconds")
        for name in names
    ]
    print("| Set | Metric |", " | ".join(headings), "|\n" + "|---" * (2 + len(headings)) + "|")
    rows = []
    for name in options.sets:
        table = Table.read(options.data, name)
        of_peers = [mean_result(make, table.for_trees(), options.peer_seeds) for make in peers.values()]
        rows.append([mean_result(ours, table, options.seeds), *of_peers])
        print_row(name, table.metric, rows[-1])
    by_method = np.array(rows).transpose(1, 2, 0)
    print_row("all", "", [Result(scores.mean(), np.nan, seconds.sum()) for scores, _, seconds in by_method])


if __name__ == "__main__":
    main()
