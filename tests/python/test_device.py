import pickle

import manywing
import numpy as np
import pytest
from gpus import EMULATION
from in_python import run_script, small_views

# A process loads the CUDA module once, so each choice of it needs a process of its own.
SCRIPT = """
    import pickle, sys
    import manywing
    from pathlib import Path
    X, y = pickle.loads(Path("rows.pickle").read_bytes())
    settings = {"finetune.epochs": 3, "precision": "float32"}
    fitted = manywing.Classifier(device="cuda", settings=settings).fit(X, y)
    fitted.model_.save("model.h5")
    loaded = manywing.load("model.h5", device="cuda")
    Path("found.pickle").write_bytes(pickle.dumps((fitted, fitted.predict_proba(X), loaded.transform(X))))
"""


def test_an_estimator_trains_on_a_gpu_and_is_unpickled_without_one(gpu, tmp_path):
    X, y = small_views()
    (tmp_path / "rows.pickle").write_bytes(pickle.dumps((X, y)))
    run_script(SCRIPT)
    fitted, probabilities, embedding = pickle.loads((tmp_path / "found.pickle").read_bytes())
    assert 'device = "cuda"' in fitted.model_.config
    np.testing.assert_allclose(fitted.predict_proba(X), probabilities, atol=1e-4)
    np.testing.assert_allclose(fitted.transform(X), embedding, atol=1e-4)
    on_processor = manywing.Classifier(settings={"finetune.epochs": 3, "precision": "float32"}).fit(X, y)
    np.testing.assert_allclose(on_processor.predict_proba(X), probabilities, atol=5e-3)


def test_without_a_gpu_python_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("MANYWING_CUDA_MODULE", EMULATION)
    monkeypatch.setenv("EMULATED_GPUS", "0")
    (tmp_path / "rows.pickle").write_bytes(pickle.dumps(small_views()))
    assert 'device = "cuda" needs a GPU' in run_script(SCRIPT, code=1).stderr


def test_a_device_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="cuda"):
        manywing.Embedder(device="gpu").fit(small_views()[0])
