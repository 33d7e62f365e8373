import os
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from product import BUILD, ROOT, arrays_in, launcher, run, small_arrays, train


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def assert_the_numpy_example_matches():
    example = {}
    exec(blocks("docs/model-format.md", "python")[0], example)
    np.testing.assert_allclose(example["embedding"], arrays_in("vectors.h5")["embedding"], atol=1e-4)


def test_the_readmes_commands_run_and_the_numpy_example_matches():
    arrays = small_arrays(100, 1)
    for name, values in (("colours", arrays["real"]), ("words", np.tile(arrays["count"], 2))):
        header = ",".join(f"{name}{column}" for column in range(values.shape[1])) + ",class"
        np.savetxt(f"{name}.csv", np.column_stack([values, arrays["class"]]), "%g", ",", header=header, comments="")
    commands = "".join(blocks("README.md", "sh")[1:]).replace("mpirun -np 2", " ".join(launcher(2)))
    run("-ec", commands, program="bash", env={**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert_the_numpy_example_matches()


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_numpy_example_knows_every_transform(data, activation):
    first = 'views.count = {type = "real", transform = ["log1p", "round", "idf", "unit", "rbf:7", "standardize"]}'
    second = 'views.real = {type = "real", hidden = [5, 4], transform = ["pca:3", "balance"]}'
    config = f'{first}\n{second}\njoint.hidden = [4, 3]\ntasks.class.type = "multiclass"\ndata.file = "data.h5"'
    train("runs/first", "pretrain.epochs=0", "finetune.epochs=2", f"finetune.activation={activation}", config=config)
    run("embed", "runs/first", "--split", "train", "--out", "vectors.h5")
    assert_the_numpy_example_matches()


def test_every_setting_is_documented(data):
    def keys(table):
        return {name for key, value in table.items() for name in (keys(value) if isinstance(value, dict) else [key])}

    train("run", "tasks.class.type=neighbours")
    page = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in keys(tomllib.loads(Path("run/config.toml").read_text())) if f"`{key}`" not in page] == []


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("datasets/*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
