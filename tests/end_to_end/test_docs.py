import os
import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from product import BUILD, ROOT, arrays_in, blocks, launcher, metrics, run, train


def assert_the_numpy_example_matches():
    example = {}
    exec(blocks("docs/model-format.md", "python")[0], example)
    np.testing.assert_allclose(example["embedding"], arrays_in("vectors.h5")["embedding"], atol=1e-4)


def test_the_readme_leads_from_a_table_to_predictions_and_a_search():
    environment = {**os.environ, "PATH": f"{BUILD}:{ROOT / 'datasets'}:{os.environ['PATH']}"}
    printed = run("-ec", blocks("README.md", "sh")[1], program="bash", env=environment).stdout
    assert metrics("runs/first")["tasks"]["Relapsed"]["auc"] > 0.8
    assert len(Path("predictions.csv").read_text().splitlines()) == 1 + 3
    queries = [line.split()[0] for line in printed.splitlines() if line]
    assert (queries.count("2500"), queries.count("1017")) == (3, 10)


@pytest.mark.slow
@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_numpy_example_knows_every_transform(data, activation):
    first = 'views.count = {type = "real", transform = ["log1p", "round", "idf", "unit", "rbf:7", "standardize"]}'
    steps = '["unskew", "pca:3", "whiten:2", "balance"]'
    second = f'views.real = {{type = "real", hidden = [5, 4], transform = {steps}, mask = "mask"}}'
    config = f'{first}\n{second}\njoint.hidden = [4, 3]\ntasks.class.type = "multiclass"\ndata.file = "data.h5"'
    train("runs/first", "pretrain.epochs=0", "finetune.epochs=2", f"finetune.activation={activation}", config=config)
    run("embed", "runs/first", "--split", "train", "--out", "vectors.h5")
    assert_the_numpy_example_matches()


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["model=dwh", "views.x.type=categorical", "views.x.missing=mark"])
def test_the_numpy_example_stops_at_what_it_does_not_cover(data, setting):
    config = 'data.file = "data.h5"\npretrain.epochs = 1\nviews.x = {type = "real", array = "count"}'
    train("runs/first", setting, config=config)
    with pytest.raises(AssertionError):
        exec(blocks("docs/model-format.md", "python")[0], {})


def outline(line):
    """A line of output without what varies from run to run: numbers, the folder, and the widths of columns."""
    line = line.replace(str(Path.cwd()), "/path/to")
    return re.sub(r"[-+]?\d[\d.]*(e-\d+)?", "0", " ".join(line.split()))


@pytest.mark.slow
def test_the_tutorial_and_the_guides_print_what_they_show():
    environment = {**os.environ, "PATH": f"{BUILD}:{ROOT / 'datasets'}:{os.environ['PATH']}"}
    pages = [ROOT / "docs/tutorial.md", *sorted(ROOT.glob("docs/guides/*.md"))]
    for config in (block for page in pages for block in blocks(page, "toml")):
        Path(config.split()[1]).write_text(config)  # Its first line names it.
    transcript = "".join(block for page in pages for block in blocks(page, "console"))
    for entry in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, *shown = entry.splitlines()
        command = command.replace("mpirun -np 2", " ".join(launcher(2)))
        printed = run("-c", f"exec 2>&1; {command}", program="bash", env=environment).stdout
        # Which columns a topic lists, and in what order, depends on the last bits.
        wanted = {outline(line) for line in shown if line != "..." and not line.startswith("  pixels ")}
        assert wanted <= set(map(outline, printed.splitlines())), command
    assert metrics("runs/first")["tasks"]["class"]["accuracy"] > 0.95
    run("train", ROOT / "docs/example/job.toml", "--data", "digits.h5", "--out", "runs/commented")
    assert metrics("runs/commented")["tasks"]["class"]["accuracy"] > 0.9


@pytest.mark.slow
def test_the_example_in_memory_needs_no_launcher_and_writes_no_file():
    assert run(program=BUILD / "memory_example").stdout == "18 x 3 is wide\nThe nearest row is 18 x 3\n"
    assert os.listdir() == []


@pytest.mark.slow
def test_every_setting_is_documented(data):
    def keys(table):
        return {name for key, value in table.items() for name in (keys(value) if isinstance(value, dict) else [key])}

    train("run", "tasks.class.type=neighbours")
    page = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in keys(tomllib.loads(Path("run/config.toml").read_text())) if f"`{key}`" not in page] == []


@pytest.mark.slow
def test_every_link_leads_to_a_file_and_to_a_heading_in_it():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("datasets/*.md")]:
        for name, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if heading:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], page
