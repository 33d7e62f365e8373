import os
import sys
from pathlib import Path

import pytest
from in_python import run_script
from product import ROOT, run

USE = """
import importlib, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
import h5py, manywing, numpy, torch

assert manywing.__file__.startswith(sys.prefix) and numpy.__version__ >= "2"
X = torch.randn(200, 5) @ torch.eye(5)
embedder = manywing.Embedder(3, settings={"views.X.transform": "pca:4", "finetune.epochs": 2}).fit(X)
embedder.save("model.h5")
with h5py.File("model.h5") as file:
    assert file["parameters/joint/0/weight"].shape[1] == 3
assert (manywing.load("model.h5").transform(X) == embedder.transform(X.numpy())).all()
assert torch.linalg.matrix_rank(X) == numpy.linalg.matrix_rank(X.numpy()) == 5
"""


@pytest.mark.release("wheel")
@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_a_wheel_from_a_git_url_works_beside_h5py_numpy_and_torch_in_either_order():
    """It builds the last commit as in an active conda environment, but without optimisation, which is quicker."""
    active = {"CONDA_PREFIX": sys.prefix, "PATH": f"{sys.prefix}/bin:{os.environ['PATH']}"}
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | active
    options = ("--no-build-isolation", "--no-index", "--no-deps", "--config-settings", "cmake.build-type=None")
    run("-m", "pip", "wheel", *options, f"git+file://{ROOT}", program=sys.executable, env=environment, timeout=3600)
    run("-m", "venv", "--system-site-packages", "own", program=sys.executable)
    run("install", "--no-index", *Path().glob("manywing-*.whl"), program="own/bin/pip", env=environment)

    for order in (["manywing", "h5py", "numpy", "torch"], ["torch", "numpy", "h5py", "manywing"]):
        assert run_script(USE, *order, program="own/bin/python", env=environment).stderr == ""
    version = run_script("import manywing; print(manywing.__version__)", program="own/bin/python", env=environment)
    assert version.stdout.strip() in run("--version", program="own/bin/manywing").stdout
    (package,) = Path("own").glob("lib/*/site-packages/manywing")
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
    assert list(package.parent.glob(f"manywing-{version.stdout.strip()}.dist-info"))
