"""The public multi-view sets as arrays, and their incomplete versions. datasets/README.md says where they come from."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.datasets import load_svmlight_files
from sklearn.preprocessing import MultiLabelBinarizer

Array = NDArray[Any]


@dataclass(frozen=True)
class Rows:
    views: dict[str, Array]
    labels: Array
    present: Array
    """Whether each row has each view."""
    is_test: Array

    def incomplete(self, seed: int) -> "Rows":
        """Half of the rows lose a random part of their views, and keep at least one."""
        random = np.random.default_rng(seed)
        present = self.present.copy()
        for row in random.permutation(len(present))[: len(present) // 2]:
            while present[row].all() or not present[row].any():
                present[row] = random.random(len(self.views)) < 0.5
        views = {name: values * present[:, [v]] for v, (name, values) in enumerate(self.views.items())}
        return replace(self, views=views, present=present)

    def with_test_fifth(self, seed: int) -> "Rows":
        return replace(self, is_test=np.random.default_rng(seed).permutation(len(self.labels)) % 5 == 0)

    def without_test(self) -> "Rows":
        return replace(self, is_test=np.zeros_like(self.is_test))

    def joined(self) -> Array:
        """Each view standardised and divided by the root of its width. An absent view is taken as its mean."""
        parts = []
        for values, present in zip(self.views.values(), self.present.T, strict=True):
            known = values[present & ~self.is_test].astype(float)
            deviation = np.where(known.std(axis=0) > 0, known.std(axis=0), 1)
            parts.append(present[:, None] * (values - known.mean(axis=0)) / deviation / np.sqrt(values.shape[1]))
        return np.hstack(parts)

    def write(self, path: Path, with_labels: bool) -> None:
        splits = {"train/": ~self.is_test, "test/": self.is_test} if self.is_test.any() else {"": ~self.is_test}
        with h5py.File(path, "w") as file:
            for group, chosen in splits.items():
                for (name, values), present in zip(self.views.items(), self.present.T, strict=True):
                    file[group + name] = values[chosen]
                    if not present.all():
                        file[f"{group}{name}_mask"] = present[chosen].astype(np.uint8)
                if with_labels:
                    file[group + "labels"] = self.labels[chosen]


def complete(views: dict[str, Array], labels: Array, training_rows: int) -> Rows:
    return Rows(views, labels, np.ones((len(labels), len(views)), bool), np.arange(len(labels)) >= training_rows)


def read_array(item: h5py.Dataset | h5py.Group) -> Array:
    if isinstance(item, h5py.Dataset):
        return np.array(item)
    return np.array(csr_matrix((item["data"], item["indices"], item["indptr"]), shape=item.attrs["shape"]).toarray())


def read_hdf5(path: Path) -> Rows:
    """Every array of the file is a view, but `class` has the labels."""
    with h5py.File(path) as file:
        groups = [file["train"], file["test"]] if "train" in file else [file]
        arrays = {name: np.concatenate([read_array(group[name]) for group in groups]) for name in groups[0]}
        labels = arrays.pop("class").ravel()
        return complete(arrays, labels, len(groups[0]["class"]))


def read_libsvm(train: Path, test: Path) -> Rows:
    first, first_labels, second, second_labels = load_svmlight_files([train, test], multilabel=True)
    labels = MultiLabelBinarizer().fit_transform([*first_labels, *second_labels])
    return complete({"x": np.vstack([first.toarray(), second.toarray()])}, labels.astype(np.uint8), first.shape[0])
