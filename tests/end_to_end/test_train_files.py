"""From files to a model in one command, and what the default model makes of them. The rows are synthetic."""

import csv
import tomllib
from pathlib import Path

import numpy as np
import pytest
from product import (
    arrays_in,
    assert_same_parameters,
    error_of,
    metrics,
    run,
    snapshot,
    train,
    train_arguments,
    write_data,
)

QUICK = ("--set", "finetune.epochs=30", "--set", "reproducible=true")


def write_houses(path="houses.csv", rows=300, seed=1):
    rng = np.random.default_rng(seed)
    area, age, town = rng.uniform(30, 200, rows).round(1), rng.uniform(0, 80, rows).round(1), rng.integers(0, 3, rows)
    price = (1000 * area * (1 + town) - 300 * age).round(2)
    with open(path, "w", newline="") as file:
        names = np.array(["Oslo", "Lyon", "Graz"])[town]
        csv.writer(file).writerows([("area", "age", "town", "price"), *zip(area, age, names, price, strict=True)])
    return price


def train_houses(out="run", *more, **options):
    return run("train", "houses.csv", "--labels", "price", "--out", out, *QUICK, *more, **options)


def settings_of(run_folder):
    return tomllib.loads(Path(run_folder, "config.toml").read_text())


def test_a_table_trains_as_import_and_init_would_on_any_ranks_and_predicts_new_rows():
    write_houses()
    assert 'price.type = "regression"' in train_houses().stderr
    assert metrics("run")["tasks"]["price"]["r2"] > 0.9
    run("import", "houses.csv", "--out", "data.h5")
    Path("job.toml").write_text(run("init", "data.h5", "--labels", "price").stdout)
    run("train", "job.toml", "--out", "steps", *QUICK)
    assert_same_parameters("run", "steps")
    train_houses("ranks", ranks=2)
    assert_same_parameters("run", "ranks")
    prices = write_houses("new.csv", 50, seed=2)
    run("predict", "run", "--data", "new.csv", "--out", "answers.h5")
    assert np.corrcoef(arrays_in("answers.h5")["price/prediction"].ravel(), prices)[0, 1] > 0.95


def test_the_same_command_resumes_and_other_data_is_refused():
    write_houses()
    train_houses("unbroken")
    train_houses("run", "--time-limit", 0, code=75)
    assert "Resuming" in train_houses().stderr
    assert_same_parameters("run", "unbroken")
    before = snapshot("run")
    write_houses(seed=2)
    assert "run on other data" in error_of(train_houses(code=2))
    assert snapshot("run") == before


def test_a_failed_start_can_be_mended_but_a_users_data_file_is_spared():
    write_houses()
    assert 'Did you mean "price"' in error_of(run("train", "houses.csv", "--labels", "prize", "--out", "run", code=2))
    write_houses(seed=2)
    train_houses()
    Path("mine").mkdir()
    run("import", "houses.csv", "--out", "mine/imported.h5")
    before = Path("mine/imported.h5").read_bytes()
    assert "would be overwritten" in error_of(train_houses("mine", code=2))
    assert Path("mine/imported.h5").read_bytes() == before


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["job.toml", "--labels", "class"], "--labels has no use here"),
        (["job.toml", "--header", "no"], "--header has no use here"),
        (["data.h5", "--delimiter", ";"], "needs no import"),
        (["job.toml", "houses.csv"], "either one config or data files"),
        (["houses.csv", "--data", "data.h5"], "--data goes with a config"),
        (["huses.csv"], "names no ordinary file"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(data, arguments, message):
    write_houses()
    assert message in error_of(run("train", *arguments, "--out", "run", code=2))
    assert not Path("run").exists()


def test_a_key_that_has_left_the_config_is_noticed():
    write_houses()
    run("import", "houses.csv", "--out", "data.h5")
    config = "data.file = 'data.h5'\nfinetune.epochs = 1\nviews.houses.type = 'real'\n"
    train("run", config=config + "views.houses.exclude = ['age']")
    assert 'views.houses.exclude was ["age"] and is now []' in error_of(train("run", config=config, code=2))


def test_the_rows_drawn_for_testing_choose_no_default():
    values = np.random.default_rng(0).uniform(size=(200, 3))
    labels = (values[:, 0] > 0.5).astype(int)
    write_data("data.h5", {"/": {"x": values, "y": labels}})
    run("train", "data.h5", "--out", "run", *QUICK)
    run("evaluate", "run", "--per-query", "each.csv")
    held_out = np.loadtxt("each.csv", int, delimiter=",", skiprows=1, usecols=1)
    others = np.setdiff1d(np.arange(200), held_out)
    for name, row in (("tested", held_out[0]), ("trained", others[0])):
        wild = values.copy()
        wild[row, 1] = 1000
        write_data(f"{name}.h5", {"/": {"x": wild, "y": labels}})
        run("train", f"{name}.h5", "--out", name, *QUICK)
    assert_same_parameters("run", "tested")
    assert settings_of("trained")["views"]["x"]["transform"] == ["unskew", "standardize"]


def test_a_run_folder_keeps_its_rows_when_it_moves_and_another_takes_its_place():
    write_houses()
    train_houses()
    found = run("search", "run", "--id", 7).stdout
    Path("run").rename("moved")
    write_houses(seed=2)
    train_houses()
    assert run("search", "moved", "--id", 7).stdout == found
    assert "has finished" in run("train", "moved/config.toml", "--out", "moved").stderr


def test_no_default_transform_refuses_a_negative_test_value():
    counts = np.random.default_rng(0).lognormal(1, 2, (300, 3)).round()
    for name, lowest, first_step in (("plain", 0, "log1p"), ("signed", -1, "unskew")):
        test = np.vstack([counts[:20], [lowest, 0, 0]])
        write_data(f"{name}.h5", {"train": {"x": counts, "y": counts[:, 0] % 2}, "test": {"x": test}})
        run("train", f"{name}.h5", "--out", name, "--set", "finetune.epochs=1")
        assert settings_of(name)["views"]["x"]["transform"][0] == first_step


BARE = "data.file = 'data.h5'\nfinetune.epochs = 3\nviews.real.type = 'real'\ntasks.class.type = 'multiclass'\n"


@pytest.mark.parametrize("line", ["model = 'dbn'", "pretrain.epochs = 1", "finetune.activation = 'sigmoid'"])
def test_a_dbn_is_not_resumed_once_its_config_means_a_network(data, line):
    run(*train_arguments("run", config=BARE + line), "--time-limit", 0, code=75)
    assert "holds a run with other settings" in error_of(train("run", config=BARE, code=2))


@pytest.mark.parametrize(
    "setting", ["tasks.class_neighbours.weight=2", "tasks.class_neighbours.enabled=false", "model=mmh"]
)
def test_a_run_keeps_its_overrides_also_after_resuming_from_its_own_config(data, setting):
    run(*train_arguments("run", setting, config=BARE), "--time-limit", 0, code=75)
    run("train", "run/config.toml", "--out", "run", "--time-limit", 0, code=75)
    assert "Resuming" in train("run", config=BARE).stderr
