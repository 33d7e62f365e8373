import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from marks import slow
from mixtures import GROUPS, KINDS, Mixture, all_states, array_for, as_units, layer_of, rbm_config, two_kinds
from product import HARMONIUM, RECIPES, checkpoints, error_of, parameters, run, train, write_data
from scipy.special import logsumexp


@pytest.fixture
def coins():
    splits = {"train": two_kinds(400, 1), "test": two_kinds(50, 2)}
    write_data("data.h5", splits)
    return splits


def likelihood(model, *more, **options):
    return json.loads(run("likelihood", model, "--json", *more, **options).stdout)


@pytest.mark.parametrize("temperatures", [1, slow(3)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_sum_and_both_annealings_give_the_likelihood_of_the_mixture_that_the_rbm_is(coins, kind, temperatures):
    train("run", f"pretrain.temperatures={temperatures}", config=rbm_config(kind))
    layer = layer_of(parameters("run"), "views/x/0")
    rows = as_units(kind, coins["test"][array_for(kind)])
    totals = rows.sum(axis=1) if array_for(kind) == "count" else np.ones(len(rows))
    mixtures = [Mixture(kind, *layer, GROUPS.get(kind), total) for total in totals]
    expected = np.mean([mixture.log_likelihood(row) for mixture, row in zip(mixtures, rows, strict=True)])

    exact = likelihood("run", "--view", "x")
    assert (exact["method"], exact["rows"], exact["split"]) == ("enumeration", 50, "test")
    assert exact["log_likelihood"] == pytest.approx(expected, abs=1e-4)
    assert exact["log_partition"] == pytest.approx(np.mean([one.log_partition for one in mixtures]), abs=1e-4)
    assert exact["log_likelihood"] > exact["baseline_log_likelihood"] + 0.05
    annealed = likelihood("run", "--anneal", "--steps", 1000)
    assert annealed["method"] == "annealing"
    for side in ("", "reverse_"):
        assert 0 < annealed[f"{side}standard_error"] < 0.03
        assert annealed[f"{side}log_likelihood"] == pytest.approx(expected, abs=4 * annealed[f"{side}standard_error"])


def test_few_binary_columns_are_summed_over_in_place_of_many_hidden_units(coins):
    train("run", "views.x.hidden=[60]", config=rbm_config("binary"))
    weight, bias, visible_bias = layer_of(parameters("run"), "views/x/0")

    def log_weights(rows):
        return rows @ visible_bias + np.logaddexp(0, rows @ weight + bias).sum(axis=1)

    result = likelihood("run")
    rows, shares = coins["test"]["binary"], coins["train"]["binary"].mean(axis=0)
    assert result["method"] == "enumeration"
    assert result["log_likelihood"] == pytest.approx(
        log_weights(rows).mean() - logsumexp(log_weights(all_states(4))), abs=1e-4
    )
    independent = np.log(np.where(rows, shares, 1 - shares)).sum(axis=1).mean()
    assert result["baseline_log_likelihood"] == pytest.approx(independent, abs=1e-4)


def test_too_few_steps_leave_the_truth_between_the_two_estimates(coins):
    write_data("data.h5", {split: {"binary": np.tile(arrays["binary"], 10)} for split, arrays in coins.items()})
    train("run", config=rbm_config("binary"))
    result = run("likelihood", "run", "--json", "--anneal", "--steps", 3, "--chains", 10)
    rough = json.loads(result.stdout)
    assert rough["reverse_log_likelihood"] < likelihood("run")["log_likelihood"] < rough["log_likelihood"]
    assert "More steps" in result.stderr


@pytest.mark.parametrize("more", [slow(()), ("--anneal", "--steps", 50)])
def test_ranks_share_the_work_and_get_the_same_figures(coins, more):
    train("run", "views.x.hidden=[19]", "pretrain.epochs=5", config=rbm_config("count"))
    assert likelihood("run", *more, ranks=3) == likelihood("run", *more)


def test_a_fine_tuned_model_is_measured_by_the_checkpoint_of_its_own_pretraining(coins):
    config = rbm_config("binary") + 'tasks.class.type = "multiclass"\nfinetune.epochs = 3\ncheckpoint.every_steps = 50'
    train("plain", "finetune.epochs=0", config=config)
    train("frozen", "finetune.freeze=views", config=config)
    train("run", config=config)
    train("other", "seed=2", config=config)
    expected = likelihood("plain")
    assert "before fine-tuning" in run("likelihood", "run").stderr
    for model in ("run", "run/model.h5", checkpoints("run")[-1], checkpoints("run")[0]):
        assert likelihood(model) == expected, model
    shutil.copy("frozen/model.h5", "alone.h5")
    assert likelihood("alone.h5") == expected
    shutil.copy("run/model.h5", "alone.h5")
    shutil.copy("run/model.h5", "other/model.h5")
    for model in ("alone.h5", "other"):
        assert "Fine-tuning has overwritten" in error_of(run("likelihood", model, code=2))


def test_rows_that_are_not_whole_are_left_out_and_counted(coins):
    values = coins["test"]["categorical"].astype(float)
    write_data("whole.h5", {"test": {"categorical": values[3:]}})
    values[0], values[1, 0], values[2, 1] = np.nan, np.nan, 7
    write_data("gaps.h5", {"test": {"categorical": values}})
    write_data("none.h5", {"test": {"categorical": values[:3]}})
    train("run", "views.x.missing=ignore", "pretrain.epochs=5", config=rbm_config("categorical"))
    assert likelihood("run", "--data", "gaps.h5") == likelihood("run", "--data", "whole.h5") | {"rows_left_out": 3}
    assert "Left out 3 rows" in run("likelihood", "run", "--data", "gaps.h5").stderr
    assert "has no row in which" in error_of(run("likelihood", "run", "--data", "none.h5", code=2))


def test_a_table_with_only_that_view_will_do(data):
    train("run")
    np.savetxt("rows.csv", data["test"]["real"], delimiter=",")
    result = likelihood("run", "--view", "real", "--data", "rows.csv")
    assert result["log_likelihood"] == pytest.approx(likelihood("run", "--view", "real")["log_likelihood"])


@pytest.mark.parametrize(
    "settings, flags, words",
    [
        ([], [], "Name one with --view"),
        ([], ["--view", "tag"], '"tags"'),
        ([], ["--view", "tags", "--chains", 1], "from 2 to"),
        ([], ["--view", "tags", "--steps", 10**9], "from 1 to"),
        (["views.count.transform=sqrt"], ["--view", "count"], "not whole"),
        (["pretrain.epochs=0"], ["--view", "tags"], "not pretrained"),
    ],
)
def test_what_has_no_likelihood_is_refused(data, settings, flags, words):
    train("run", *settings)
    assert words in error_of(run("likelihood", "run", *flags, code=2))


def test_a_harmonium_has_no_likelihood(data):
    train("run", "model=dwh", config=HARMONIUM)
    assert "has none" in error_of(run("likelihood", "run", code=2))


def test_an_inherited_layer_is_measured_in_the_run_that_trained_it(data):
    train("first")
    train("run", "init_from=first", "finetune.epochs=0")
    assert str(Path("first").absolute()) in error_of(run("likelihood", "run", "--view", "tags", code=2))


def test_tempering_needs_chains(data):
    assert "live on" in error_of(train("run", "pretrain.temperatures=3", "pretrain.persistent=false", code=2))
    assert "has no RBMs" in error_of(train("run", "pretrain.temperatures=3", config=HARMONIUM, code=2))


def test_a_linear_schedule_moves_the_weights_half_as_far(coins):
    # So low a rate leaves the gradient nearly as it is.
    settings = ["pretrain.epochs=5", "pretrain.momentum=0", "pretrain.visible_bias=zero", "views.x.learning_rate=0.001"]
    for schedule in ("constant", "linear"):
        train(schedule, *settings, f"pretrain.schedule={schedule}", config=rbm_config("real"))
    constant, linear = (parameters(folder)["views/x/0/visible_bias"] for folder in ("constant", "linear"))
    np.testing.assert_allclose(linear / constant, 0.52, atol=0.04)


@pytest.mark.release("figures")
@pytest.mark.parametrize("name, most", [("dna", 96.9), ("mushrooms", 15.3)])
def test_the_recipes_reach_the_published_likelihoods(real_data, name, most):
    train("run", f"data.file={real_data}/binary/{name}.h5", config=RECIPES / f"{name}.toml")
    exact = likelihood("run")
    assert exact["method"] == "enumeration"
    assert -exact["log_likelihood"] <= most
    assert likelihood("run", "--anneal")["log_likelihood"] == pytest.approx(exact["log_likelihood"], abs=0.1)
