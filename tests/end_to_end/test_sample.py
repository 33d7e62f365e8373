import csv
from pathlib import Path

import h5py
import numpy as np
import pytest
from marks import slow
from mixtures import GROUPS, KINDS, Mixture, all_states, array_for, as_units, layer_of, rbm_config, two_kinds
from product import arrays_in, checkpoints, contents, error_of, parameters, run, train, write_data
from scipy.special import expit, softmax

ROWS = 8000
TWO_VIEWS = """
data = {file = "data.h5", validation_fraction = 0}
batch_size = 20
threads = 1
views.binary = {type = "binary", hidden = [3]}
views.flags = {type = "binary", hidden = [3, 2]}
joint.hidden = [3]
pretrain = {epochs = 100, sparsity_weight = 0}
"""


@pytest.fixture
def coins():
    splits = {"train": two_kinds(400, 1), "test": two_kinds(50, 2)}
    write_data("data.h5", splits)
    return splits


def sample(*more, rows=ROWS, steps=200, **options):
    run("sample", "run", "--rows", rows, "--steps", steps, "--out", "samples.h5", *more, **options)
    return arrays_in("samples.h5")


def assert_frequencies(rows, chances):
    """`chances` are those of `all_states`."""
    counts = np.bincount((rows @ 2 ** np.arange(rows.shape[1])[::-1]).astype(int), minlength=len(chances))
    expected = len(rows) * chances.ravel()
    assert (np.abs(counts - expected) < 4.5 * np.sqrt(expected) + 2).all()


def chances_of_states(means):
    """For each row of independent means, the chance of each of `all_states`."""
    return np.where(all_states(means.shape[1]), means[:, None], 1 - means[:, None]).prod(axis=2)


def down(arrays, path):
    """From each state of a layer's units to each state of its inputs."""
    weight, bias, visible_bias = layer_of(arrays, path)
    return chances_of_states(expit(all_states(len(bias)) @ weight.T + visible_bias))


@pytest.mark.parametrize("kind", KINDS)
def test_samples_of_an_rbm_have_its_moments(coins, kind):
    train("run", config=rbm_config(kind))
    rows = as_units(kind, sample("--view", "x")["x"])
    totals = rows.sum(axis=1) if array_for(kind) == "count" else np.ones(ROWS)
    assert set(totals) == ({3, 6} if array_for(kind) == "count" else {1})
    for total in set(totals):
        mixture = Mixture(kind, *layer_of(parameters("run"), "views/x/0"), GROUPS.get(kind), total)
        products = np.einsum("ri,rj->rij", *[rows[totals == total]] * 2)
        error = products.std(axis=0) / np.sqrt(len(products))
        assert (np.abs(products.mean(axis=0) - mixture.products()) <= 4.5 * error + 1e-6).all()


@pytest.mark.parametrize("joint", [[3], slow([3, 2])])
def test_samples_of_a_dbn_have_its_distribution_and_follow_a_given_view(coins, joint):
    train("run", f"joint.hidden={joint}", config=TWO_VIEWS)
    arrays = parameters("run")
    top = Mixture("binary", *layer_of(arrays, f"joint/{len(joint) - 1}")).weights
    for depth in reversed(range(len(joint))):
        top = top @ down(arrays, f"joint/{depth}")
    to_flags = down(arrays, "views/flags/1") @ down(arrays, "views/flags/0")
    drawn = sample()
    chances = down(arrays, "views/binary/0").T @ top.reshape(8, 4) @ to_flags
    assert_frequencies(np.hstack([drawn["binary"], drawn["flags"]]), chances.ravel())

    weight, bias, visible_bias = layer_of(arrays, "joint/0")
    found = []
    for row in ([1, 1, 0, 0], [0, 0, 1, 1]):
        write_data("given.h5", {"test": {"binary": np.tile(row, (ROWS, 1))}})
        drawn = sample("--given", "binary", "--data", "given.h5")
        assert drawn.keys() == {"flags", "ids"}
        above = expit(row @ arrays["views/binary/0/weight"] + arrays["views/binary/0/bias"])
        hidden = Mixture("binary", weight[3:], bias + above @ weight[:3], visible_bias[3:])
        assert_frequencies(drawn["flags"], hidden.weights @ chances_of_states(hidden.means) @ to_flags)
        found.append(drawn["flags"].mean())
    assert found[0] > found[1] + 0.3


@pytest.mark.parametrize("kind", ["dwh", "twh"])
@pytest.mark.slow
def test_samples_of_a_harmonium_have_its_distribution(coins, kind):
    config = 'data.file = "data.h5"\nviews.flags.type = "binary"\nviews.real = {type = "real", transform = "balance"}'
    train(
        "run",
        f"model={kind}",
        "joint.hidden=2",
        "tasks.class.type=multiclass",
        "pretrain.weight_decay=0.1",
        config=config,
    )
    arrays = {name: values.astype(float) for name, values in parameters("run").items()}
    real, real_bias, sigma = (arrays[f"views/real/0/{name}"] for name in ("weight", "visible_bias", "sigma"))
    # With the topics and then the real units integrated out, for each state of the flags and the label.
    label = (
        [arrays[f"tasks/class/wing/{name}"] for name in ("weight", "visible_bias")]
        if kind == "twh"
        else [np.zeros((1, 2)), [0]]
    )
    topics = (all_states(3) @ arrays["views/flags/0/weight"])[:, None] + label[0]
    logs = (all_states(3) @ arrays["views/flags/0/visible_bias"])[:, None] + label[1] + (topics**2).sum(axis=2) / 2
    covariance = np.linalg.inv(np.diag(sigma**-2) - real @ real.T)
    pulls = real_bias + topics @ real.T
    means = pulls @ covariance
    chances = softmax(logs + (pulls * means).sum(axis=2) / 2)

    drawn = sample(steps=600)
    assert_frequencies(drawn["flags"], chances.sum(axis=1))
    balanced = drawn["real"] / 2
    expected = covariance + np.einsum("sy,syi,syj->ij", chances, means, means)
    np.testing.assert_allclose(balanced.T @ balanced / ROWS, expected, atol=0.06 * expected.max())

    write_data("given.h5", {"test": {"real": np.tile([4.0, 4, -2, -2], (ROWS, 1))}})
    given = softmax(logs + topics @ real.T @ [2, 2, -1, -1]).sum(axis=1)
    assert_frequencies(sample("--given", "real", "--data", "given.h5")["flags"], given)


def test_means_are_in_the_units_of_the_file():
    values = 50 + np.random.default_rng(0).normal(size=(300, 4)) * [1, 2, 3, 4]
    write_data("data.h5", {"train": {"real": values}})
    # Without learning, they are the means of the transformed rows.
    settings = 'views.x.transform=["standardize", "whiten:3"]', "views.x.learning_rate=0", "pretrain.epochs=1"
    train("run", *settings, config=rbm_config("real"))
    means = sample("--view", "x", "--means", rows=20, steps=2)["x"]
    np.testing.assert_allclose(means, np.tile(values.mean(axis=0), (20, 1)), atol=0.3)


def test_a_transform_that_cannot_be_undone_is_named(coins):
    train("run", 'views.x.transform=["rbf:7", "standardize"]', "pretrain.epochs=1", config=rbm_config("real"))
    assert '"rbf" cannot be undone' in run("sample", "run", "--rows", 3, "--out", "samples.h5").stderr
    assert arrays_in("samples.h5")["x"].shape == (3, 7)


def test_categories_counts_and_names_are_those_of_the_file():
    rng = np.random.default_rng(0)
    texts = h5py.string_dtype()
    arrays = {
        "town": rng.choice(["Oslo", "=Lyon", ""], 200).astype(texts),
        "grade": rng.choice([3, 2**40 + 1, np.nan], (200, 2)),
        "notes": rng.choice(["red red fox", "a blue bird", "no fox"], 200).astype(texts),
        "size": np.where(rng.random((200, 2)) < 0.2, np.nan, rng.normal(100, 1, (200, 2))),
    }
    write_data("data.h5", {"train": arrays, "names": {"size": np.array(["wide", "high"], texts)}})
    config = """
    data.file = "data.h5"
    pretrain.epochs = 2
    views.town = {type = "categorical", missing = "mark"}
    views.grade = {type = "categorical", missing = "ignore"}
    views.notes = {type = "count", words = 3}
    views.size = {type = "real", missing = "mark"}
    """
    train("run", config=config)
    sample(rows=100, steps=5)
    drawn = contents("samples.h5")
    assert set(np.ravel(drawn["town"])) == {"Oslo", "=Lyon", ""}
    assert set(np.ravel(drawn["grade"])) == {3, 2**40 + 1}
    assert set(np.ravel(drawn["notes"])) <= {0, 2, 6, 19} and "fox" in drawn["names/notes"]
    assert np.shape(drawn["size"]) == (100, 2) and drawn["names/size"] == ["wide", "high"]
    assert np.mean(drawn["size"]) == pytest.approx(100, abs=1)

    for _ in range(2):
        assert "far too large" in run("sample", "run", "--rows", 100, "--steps", 5, "--out", "samples.csv").stderr
    table = list(csv.DictReader(Path("samples.csv").read_text().splitlines()))
    assert [row["town:#0"] for row in table] == [town.replace("=", "'=") for (town,) in drawn["town"]]
    assert [int(row["grade:#1"]) for row in table] == [second for _, second in drawn["grade"]]
    np.testing.assert_allclose([float(row["high"]) for row in table], np.array(drawn["size"])[:, 1], rtol=1e-7)


@pytest.mark.parametrize("given", [slow(()), ("--given", "real,tags")])
def test_a_row_depends_on_the_seed_but_not_on_the_ranks_or_the_other_rows(data, given):
    train("run", "views.tags.mask=mask")
    whole = sample(*given, rows=60, steps=5)
    assert ("ids" in whole) == bool(given)
    for name, values in sample(*given, rows=50, steps=5, ranks=3).items():
        np.testing.assert_array_equal(values, whole[name][:50])
    assert (sample(*given, "--seed", 1, rows=60, steps=5)["count"] != whole["count"]).any()


def test_a_table_of_samples_keeps_the_columns_apart_and_can_be_read_again(coins):
    write_data("data.h5", coins | {"names": {"binary": np.array(list("abcd"), "S")}})
    train("run", "pretrain.epochs=1", 'views.flags.exclude="#1"', config=TWO_VIEWS)
    run("sample", "run", "--rows", 3, "--out", "samples.csv")
    assert Path("samples.csv").read_text().startswith("sample:id,a,b,c,d,flags:#0,flags:#2\n")
    run("embed", "run", "--views", "binary", "--data", "samples.csv", "--out", "embedding.csv")
    assert "--given" in run("sample", "run", "--rows", 3, "--data", "data.h5", "--out", "samples.csv").stderr


def test_the_totals_of_counts_come_from_the_data_that_is_given(coins):
    train("run", "pretrain.epochs=1", config=rbm_config("count"))
    write_data("long.h5", {"test": {"count": [[10, 5, 0, 5]]}})
    Path("data.h5").unlink()
    assert "add up to" in error_of(run("sample", "run", "--rows", 5, "--out", "samples.h5", code=2))
    assert set(sample("--data", "long.h5", rows=5)["x"].sum(axis=1)) == {20}


def test_what_cannot_be_drawn_is_refused_and_nothing_is_replaced(data):
    train("run")
    Path("notes.csv").write_text("sample,size\n1,2\n")
    for flags, words in [
        ([], "how many rows"),
        (["--rows", 10**12], "how many rows"),
        (["--rows", 1, "--steps", 0], "from 1 to"),
        (["--given", "real,count,tags"], "none is left"),
        (["--given", "real", "--view", "tags"], "knows of no"),
        (["--given", "real", "--rows", 61], "only 60"),
    ]:
        assert words in error_of(run("sample", "run", "--out", "samples.h5", *flags, code=2))
    assert not Path("samples.h5").exists()
    run("sample", "run", "--rows", 1, "--out", "notes.csv", code=2)
    for out in ("data.h5", "run/model.h5", checkpoints("run")[-2]):
        run("sample", "run", "--rows", 1, "--out", out, "--force", code=2)
    assert "not learnt yet" in run("sample", checkpoints("run")[0], "--rows", 1, "--out", "samples.h5").stderr
