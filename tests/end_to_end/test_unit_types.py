"""Ordinal, rank, beta and interval views, and the ordinal task."""

import itertools
import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from marks import slow
from mixtures import Mixture, all_states, coded_views, layer_of
from product import (
    arrays_in,
    embed,
    error_of,
    metrics,
    parameters,
    run,
    train,
    with_gaps,
    write_data,
)
from scipy.special import betaln, softmax
from scipy.stats import beta, norm

from tables import propose

KINDS = ["ordinal", "rank", "beta", "interval"]
SMALL = """
data = {file = "data.h5", validation_fraction = 0}
batch_size = 20
threads = 1
joint.hidden = [2]
pretrain = {epochs = 80, sparsity_weight = 0}
"""
ALL_KINDS = SMALL + "\n".join(f'views.{kind} = {{type = "{kind}", hidden = [5], missing = "mark"}}' for kind in KINDS)


def train_one(kind, out, *settings, **options):
    return train(
        out,
        f"views.{kind}.type={kind}",
        f"views.{kind}.hidden=3",
        f"views.{kind}.learning_rate=0.02",
        *settings,
        config=SMALL,
        **options,
    )


def chances(kind, folder, rows):
    """The probability or the density of each row, as a mixture over the hidden states."""
    weight, bias, visible_bias = layer_of(parameters(folder), f"views/{kind}/0")
    if kind == "beta":
        shapes = np.split(1 + visible_bias + all_states(3) @ weight.T, 2, axis=1)
        assert np.min(shapes) > 0
        return beta.pdf(rows[:, None], *shapes).prod(axis=2) @ softmax(
            all_states(3) @ bias + betaln(*shapes).sum(axis=1)
        )
    mixture = Mixture("real", weight[:3], bias, visible_bias[:3])
    if kind == "rank":
        middle = np.linspace(-12, 12, 1000)[:, None, None]
        first, second, third = mixture.means.T[rows.argsort(axis=1).T]
        densities = norm.sf(middle, first) * norm.pdf(middle, second) * norm.cdf(middle, third)
        return densities.sum(axis=0) * 24 / 999 @ mixture.weights
    if kind == "ordinal":
        stored = parameters(folder)["views/ordinal/0/cut_points"].reshape(3, 3)
        cuts = np.column_stack(
            [np.full(3, -np.inf), stored[:, 0], stored[:, 0] + np.exp(stored[:, 1]), np.full(3, np.inf)]
        )
        levels = np.searchsorted([1, 2.5, 10], rows)
        lower, upper = cuts[np.arange(3), levels], cuts[np.arange(3), levels + 1]
    else:
        fitted = arrays_in(f"{folder}/model.h5", "transforms/views/interval/steps/0")
        lower, upper = ((rows[:, side::2] - fitted["mean"]) / fitted["scale"] for side in (0, 1))
    return (norm.cdf(upper[:, None], mixture.means) - norm.cdf(lower[:, None], mixture.means)).prod(
        axis=2
    ) @ mixture.weights


def cells_and_events(kind):
    """All rows that can be told apart, or some intervals that cover the samples, with a test of a sample for each."""
    if kind == "interval":
        halves = [(-np.inf, 50), (50, np.inf)]
        rows = np.array([np.ravel(one) for one in itertools.product(halves, repeat=3)])
        return rows, lambda drawn, row: (drawn[:, ::2] > row[::2]) & (drawn[:, 1::2] < row[1::2])
    rows = itertools.permutations([1, 2, 3]) if kind == "rank" else itertools.product([1, 2.5, 10], repeat=3)
    return np.array(list(rows)), np.equal


@pytest.mark.parametrize("chains", [[], slow(["pretrain.temperatures=3"])], ids=["cd", "tempered"])
@pytest.mark.parametrize("kind", KINDS)
def test_training_raises_the_exact_likelihood_and_samples_have_its_frequencies(kind, chains):
    rows = coded_views(400, 1)[kind]
    write_data("data.h5", {"train": {kind: rows}})
    train_one(kind, "start", "pretrain.epochs=1", *chains)
    train_one(kind, "run", *chains)
    before, after = (np.log(chances(kind, folder, rows)).mean() for folder in ("start", "run"))
    assert after > before + 0.1

    run("sample", "run", "--view", kind, "--rows", 6000, "--steps", 200, "--out", "samples.h5")
    drawn = arrays_in("samples.h5")[kind]
    if kind == "beta":
        assert f"{after:10.3f}" in run("likelihood", "run").stdout
        centres = (np.arange(40) + 0.5) / 40
        grid = np.array(list(itertools.product(centres, repeat=3)))
        expected = np.bincount((grid > 0.5) @ [1, 2, 4], chances(kind, "run", grid)) / 40**3
        found = np.bincount((drawn > 0.5) @ [1, 2, 4], minlength=8) / 6000
    else:
        cells, is_met = cells_and_events(kind)
        expected = chances(kind, "run", cells)
        found = np.array([is_met(drawn, row).all(axis=1).mean() for row in cells])
    assert found.sum() == pytest.approx(1)
    assert (np.abs(found - expected) < 4.5 * np.sqrt(expected / 6000) + 0.002).all()


def test_inspect_counts_the_columns_that_a_coding_and_its_marks_take():
    write_data("data.h5", {"train": {kind: with_gaps(coded_views(130, 1)[kind], 0.2, len(kind)) for kind in KINDS}})
    train("run", "pretrain.epochs=1", config=ALL_KINDS)
    assert "interval, 15 columns" in run("inspect", "run").stdout
    columns = json.loads(run("explain", "run", "--split", "train", "--json").stdout)["columns"]
    assert sum(one["view"] == "interval" and one["name"] != "(missing)" for one in columns) == 3


def test_values_far_in_the_tails_stay_finite():
    arrays = coded_views(200, 1)
    arrays["interval"][0], arrays["interval"][1, :2], arrays["beta"][:2] = 1e30, (-np.inf, -1e20), [[0], [1]]
    arrays["beta"][:, 2], arrays["ordinal"][:, 2], arrays["ordinal"][0, 0] = 0.5, 7, -1e30
    far = coded_views(4, 2)
    far["interval"][:, 2:4], far["ordinal"][0] = 3e38, 1e30
    write_data("data.h5", {"train": arrays, "test": far})
    train("run", "pretrain.epochs=20", config=ALL_KINDS)
    assert all(np.isfinite(values).all() for values in parameters("run").values())
    assert np.isfinite(embed("run")).all()


def test_an_answer_that_training_never_saw_is_taken_as_the_nearest_level():
    write_data("data.h5", {"train": coded_views(100, 1), "test": {"ordinal": [[0, 3, 7], [1, 2.5, 10], [1, 2.5, 2.5]]}})
    train_one("ordinal", "run", "pretrain.epochs=5")
    unseen, nearest, other = embed("run")
    assert (unseen == nearest).all() and (unseen != other).any()


def test_the_ordinal_task_predicts_ordered_classes_and_is_measured_by_its_distance():
    splits = {"train": coded_views(500, 1), "test": coded_views(200, 2)}
    write_data("data.h5", splits)
    train(
        "run",
        "tasks.stars.type=ordinal",
        "pretrain.epochs=0",
        "finetune.activation=relu",
        "finetune.learning_rate=0.01",
        "finetune.dropout=0",
        "joint.hidden=8",
        config=ALL_KINDS,
    )
    run("predict", "run", "--out", "predictions.h5")
    out = arrays_in("predictions.h5", "stars")
    np.testing.assert_allclose(out["scores"].sum(axis=1), 1, atol=1e-5)
    assert out["classes"].tolist() == [10, 20, 30, 40]
    figures = metrics("run")["tasks"]["stars"]
    assert figures["mae"] == pytest.approx(np.abs(out["prediction"] - splits["test"]["stars"]).mean() / 10)
    assert figures["mae"] < 0.6 * figures["majority"]["mae"]


@pytest.mark.parametrize(
    "kind, values, settings, words",
    [
        ("beta", [[0.5, 1.5]], [], "column 1 is 1.5, but beta units take shares"),
        ("interval", [[1, 2, 3]], [], "pairs of a lower and an upper"),
        ("interval", [[1, 2, 4, 3]], [], "column 2 is 4, but its upper bound"),
        ("interval", [[np.inf, np.inf]], [], "it is a lower bound"),
        ("interval", [[np.nan, 2]], ["views.interval.missing=error"], "missing"),
        ("rank", [[1, 2.5]], [], "a ranking holds places"),
        ("rank", [np.arange(1001)], [], "the limit is 1000"),
        ("ordinal", np.arange(101)[:, None], [], "more than 100 different values"),
        ("ordinal", np.array([["low"]], h5py.string_dtype()), [], "text"),
        ("rank", [[1, 2]], ["views.rank.transform=unit"], "must be empty"),
        ("ordinal", [[1, 2]], ["views.ordinal.transform=standardize"], "must be empty"),
    ],
)
def test_what_a_type_cannot_hold_is_refused(kind, values, settings, words):
    write_data("data.h5", {"train": {kind: np.tile(values, (20, 1))}})
    assert words in error_of(train_one(kind, "run", *settings, code=2))


def test_a_view_of_another_type_than_the_inherited_one_is_refused_for_that():
    write_data("data.h5", {"train": coded_views(40, 1)})
    train_one("ordinal", "first", "views.ordinal.type=real", "pretrain.epochs=1")
    assert 'has type "real"' in error_of(train_one("ordinal", "run", "init_from=first", code=2))


def test_an_ordinal_task_takes_no_text_whose_order_it_would_have_to_guess():
    write_data("data.h5", {"train": {"beta": np.eye(4), "grade": np.array(["low", "high"] * 2, h5py.string_dtype())}})
    assert "order" in error_of(train_one("beta", "run", "tasks.grade.type=ordinal", code=2))


def test_init_proposes_ordinal_units_for_answers_on_a_scale_and_for_nothing_else():
    rng = np.random.default_rng(0)
    answers = np.where(rng.random((200, 8)) < 0.1, np.nan, rng.integers(1, 6, (200, 8)))
    arrays = {
        "answers": answers,
        "signed": rng.integers(-3, 4, (200, 4)),
        "with_age": np.column_stack([answers[::-1], rng.integers(18, 90, 200)]),
        "with_income": np.column_stack([answers[::-1], rng.integers(0, 9000, 200)]),
        "halves": answers / 2,
        "sizes": rng.integers(1, 2 + 3 * np.arange(1, 7), (200, 6)),
    }
    write_data("data.h5", {"train": arrays})
    config, _ = propose()
    assert {name for name, view in config["views"].items() if view["type"] == "ordinal"} == {
        "answers",
        "signed",
        "with_age",
    }
    train("run", "finetune.epochs=1", config=Path("init.toml"))


@pytest.mark.parametrize("kind", ["ordinal", "rank"])
def test_a_harmonium_refuses_a_type_that_it_has_no_units_for(kind):
    write_data("data.h5", {"train": coded_views(40, 1)})
    config = f'model = "dwh"\ndata.file = "data.h5"\nviews.{kind}.type = "{kind}"'
    assert "a harmonium has no units for" in error_of(train("run", config=config, code=2))
