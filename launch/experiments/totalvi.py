"""Clusters the cells of a CITE-seq AnnData file with totalVI, on 4,000 variable genes and with its default settings.

Usage: totalvi.py CELLS.h5ad CLUSTERS SEED. It needs scvi-tools and scanpy. The last line of the output is JSON, with
the cluster of each cell and the seconds that training and embedding took.
"""

import json
import sys
import time

import scanpy
import scvi
from sklearn.cluster import KMeans

scvi.settings.seed = int(sys.argv[3])
cells = scanpy.read_h5ad(sys.argv[1])
logs = scanpy.pp.log1p(scanpy.pp.normalize_total(cells, copy=True), copy=True)
cells = cells[
    :, scanpy.pp.highly_variable_genes(logs, n_top_genes=4000, inplace=False)["highly_variable"].values
].copy()

start = time.perf_counter()
scvi.model.TOTALVI.setup_anndata(cells, protein_expression_obsm_key=next(iter(cells.obsm)))
model = scvi.model.TOTALVI(cells)
model.train(enable_progress_bar=False)
embedding = model.get_latent_representation()
seconds = time.perf_counter() - start
clusters = KMeans(int(sys.argv[2]), n_init=10, random_state=0).fit_predict(embedding)
print(json.dumps({"clusters": clusters.tolist(), "seconds": seconds}))
