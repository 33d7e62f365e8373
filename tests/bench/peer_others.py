"""scikit-learn's BernoulliRBM on the tags, and faiss's exact search. Usage: peer_others.py DATA."""

import sys

import faiss
import numpy as np
import scipy.sparse
from peer_data import read_views, serve
from sklearn.neural_network import BernoulliRBM


def rbm():
    tags = scipy.sparse.csr_matrix(read_views(sys.argv[1], "dbn")["tags"])
    model = BernoulliRBM(n_components=200, learning_rate=0.1, batch_size=100, n_iter=1)
    return {"views": lambda: model.fit(tags).intercept_hidden_[0]}


def search():
    rows = np.load(sys.argv[1])
    index = faiss.IndexFlatIP(rows.shape[1])
    index.add(rows)
    return {"search": lambda: index.search(rows[:2000], 10)[0][0, 0]}


serve({"rbm": rbm, "search": search})
