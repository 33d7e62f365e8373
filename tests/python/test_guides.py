import shutil
import sys
from pathlib import Path

import anndata
import manywing
import pytest
from product import REAL_DATA, ROOT, blocks, run


def run_guide(name):
    """Returns its variables. A block that starts with a file's name is written to that file."""
    variables = {}
    for block in blocks(f"docs/guides/{name}.md", "python"):
        if block.startswith("# "):
            Path(block.split()[1]).write_text(block)
        else:
            exec(block, variables)
    return variables


def test_the_readme():
    run(ROOT / "datasets/patients.py", program=sys.executable)
    variables = {}
    with pytest.warns(UserWarning):  # Of the leak, and of a ward that training never saw.
        exec(blocks("README.md", "python")[0], variables)
    assert variables["probabilities"].shape == (3, 2) and variables["rows"].shape == (3, 3)


@pytest.mark.slow
def test_the_introduction():
    variables = run_guide("python")
    assert variables["vectors"].shape == (297, 64) and variables["scores"].min() > 0.7
    assert 'target.type = "regression"' in run("init", "diabetes.h5").stdout
    pytest.importorskip("mpi4py")
    run("-m", "mpi4py", "train.py", program=sys.executable, ranks=2)
    assert manywing.load("ranks-model.h5").tasks == ["y"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "file", [ROOT / "tests/samples/cells.h5ad", REAL_DATA / "pbmc/pbmc.h5ad"], ids=["small", "real"]
)
def test_single_cells(file):
    if not file.exists():
        pytest.skip("the real data is absent: set MANYWING_DATA")
    shutil.copyfile(file, "pbmc.h5ad")
    variables = run_guide("single-cell")
    cells = anndata.read_h5ad("embedded.h5ad")
    assert cells.obsm["X_manywing"].shape == (len(cells), 64)
    assert variables["classifier"].model_.views == ["X", "protein"]
    known = cells.obs.dropna(subset="cell_type")
    assert (known["predicted_type"].astype(str) == known["cell_type"].astype(str)).mean() > 0.95
