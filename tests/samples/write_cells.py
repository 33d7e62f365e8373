"""Writes the synthetic cells.h5ad and cells.h5mu beside it. The stored ones are from anndata 0.13 and mudata 0.3.

The tests read the files without those libraries, and expect the values that this script gives them.
"""

from pathlib import Path

import anndata
import mudata
import numpy as np
import pandas as pd
import scipy.sparse

CELLS = np.arange(40)
IS_T = CELLS % 2 == 1
BARCODES = [f"AC{cell}-1" for cell in CELLS]

rng = np.random.default_rng(1)
counts = rng.poisson(np.where(np.arange(30) % 2 == IS_T[:, None], 2, 0.1)).astype("f4")
kinds = pd.Categorical(np.where(IS_T, "T", "B"), ["T", "unused", "B"])
kinds[CELLS % 5 == 0] = np.nan
annotations = {
    "cell_type": kinds,
    "cluster": pd.Categorical(IS_T * 3),
    "age": pd.array([None if cell % 4 == 0 else cell for cell in CELLS], "Int64"),
    "treated": pd.array([None if cell < 10 else cell < 16 for cell in CELLS], "boolean"),
}
genes = anndata.AnnData(
    scipy.sparse.csr_matrix(counts),
    obs=pd.DataFrame(annotations, BARCODES),
    var=pd.DataFrame(index=[f"GENE{gene}" for gene in range(30)]),
    layers={"doubled": scipy.sparse.csc_matrix(2 * counts)},
    obsm={"X_umap": rng.normal(size=(40, 2))},
    obsp={"distances": scipy.sparse.eye(40, format="csr")},
)
proteins = pd.DataFrame({"CD3": 100 * IS_T + CELLS, "CD19": 100 * ~IS_T + CELLS}, BARCODES)

folder = Path(__file__).parent
# The proteins come in reverse order, and the first four cells have none.
mudata.MuData({"rna": genes.copy(), "protein": anndata.AnnData(proteins[:3:-1].astype("f4"))}).write(
    folder / "cells.h5mu"
)
genes.obsm["protein"] = proteins
genes.write_h5ad(folder / "cells.h5ad")
