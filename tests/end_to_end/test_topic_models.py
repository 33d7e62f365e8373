import h5py
import numpy as np
import pytest
from product import (
    TOPIC_MODEL,
    arrays_in,
    assert_same_parameters,
    embed,
    error_of,
    log,
    metrics,
    parameters,
    run,
    train,
    with_gaps,
    write_data,
)
from scipy.optimize import linear_sum_assignment
from scipy.special import gammaln, logsumexp
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

MODELS = ["gm_mix", "gm_lda", "corr_lda"]
PLANTED = """
data = {file = "data.h5", validation_fraction = 0}
views.real = {type = "real", transform = []}
views.words.type = "count"
joint.hidden = [4]
"""


def planted(kind, rows, regions=8, width=3, words=30):
    """Synthetic rows from the model itself, with its means and its words' probabilities."""
    rng = np.random.default_rng(0)
    means, vocabularies = 1.5 * rng.normal(size=(4, regions, width)), rng.dirichlet(np.full(40, 0.2), 4)
    real, counts = [], []
    for _ in range(rows):
        shares = np.eye(4)[rng.integers(4)] if kind == "gm_mix" else rng.dirichlet(np.full(4, 0.25))
        topics = rng.choice(4, regions, p=shares)
        real.append((means[topics, np.arange(regions)] + 0.5 * rng.normal(size=(regions, width))).ravel())
        of_words = vocabularies[topics].mean(axis=0) if kind == "corr_lda" else shares @ vocabularies
        counts.append(rng.multinomial(words, of_words))
    write_data("data.h5", {"train": {"real": np.array(real), "words": np.array(counts)}})
    return means.reshape(4, -1), vocabularies


def assert_never_falls(folder):
    losses = np.array([line["loss"] for line in log(folder, "topics")])
    assert (np.diff(losses) < 1e-6 * np.abs(losses[1:])).all()
    assert losses[-1] < losses[0]


@pytest.mark.slow
@pytest.mark.parametrize("kind", MODELS)
def test_planted_topics_are_found(kind):
    means, vocabularies = planted(kind, 800)
    train("run", f"model={kind}", config=PLANTED)
    arrays = parameters("run")
    found = arrays["views/real/0/mean"].T
    order = linear_sum_assignment(((means[:, None] - found) ** 2).sum(axis=2))[1]
    np.testing.assert_allclose(found[order], means, atol=0.2)
    np.testing.assert_allclose(arrays["views/real/0/sigma"], 0.5, atol=0.15)
    assert np.abs(np.exp(arrays["views/words/0/log_probability"].T[order]) - vocabularies).sum(axis=1).max() < 0.15
    np.testing.assert_allclose(embed("run", split="train").sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("kind", MODELS)
def test_the_loss_is_a_close_bound_on_the_likelihood_by_enumeration(kind):
    planted(kind, 40, regions=2, width=1, words=2)
    for epochs in (5, 6):
        train(f"run{epochs}", f"model={kind}", f"pretrain.epochs={epochs}", "joint.hidden=2", config=PLANTED)
    arrays = parameters("run5")
    data = arrays_in("data.h5", "train")
    # The topics of the two regions and the two words.
    topics = np.indices([2] * 4).reshape(4, -1).T
    if kind == "gm_mix":
        prior = np.where(np.ptp(topics, axis=1) == 0, arrays["joint/0/log_probability"][topics[:, 0]], -np.inf)
    else:
        drawn = 4 if kind == "gm_lda" else 2
        ones = topics[:, :drawn].sum(axis=1)
        prior = gammaln(0.5 + ones) + gammaln(0.5 + drawn - ones) - gammaln(1 + drawn) - 2 * gammaln(0.5)
        if kind == "corr_lda":
            with np.errstate(divide="ignore"):
                prior += np.log((topics[:, 2:, None] == topics[:, None, :2]).mean(axis=2)).sum(axis=1)
    exact = []
    for real, counts in zip(data["real"], data["words"], strict=True):
        regions = norm.logpdf(real[:, None], arrays["views/real/0/mean"], arrays["views/real/0/sigma"])
        items = np.vstack([regions, arrays["views/words/0/log_probability"][np.repeat(np.arange(40), counts)]])
        exact.append(logsumexp(prior + items[np.arange(4), topics].sum(axis=1)))
    gap = np.mean(exact) + log("run6")[-1]["loss"]
    assert abs(gap) < 1e-5 if kind == "gm_mix" else 0 < gap < 0.6


@pytest.mark.parametrize("kind", MODELS)
def test_the_bound_never_falls_and_is_the_same_with_the_rows_on_disk(data, kind):
    write_data("data.h5", {split: rows | {"real": with_gaps(rows["real"], 0.2, 0)} for split, rows in data.items()})
    settings = [f"model={kind}", "pretrain.epochs=25", "views.tags.mask=mask"]
    settings += ["views.real.missing=mark", "views.places.type=categorical"]
    train("run", *settings, config=TOPIC_MODEL)
    assert_never_falls("run")
    assert parameters("run")["views/real/0/mean"].shape == (6, 4)
    assert metrics("run")["tasks"]["class"]["accuracy"] > 0.9
    train("streamed", *settings, "data.memory=10KB", config=TOPIC_MODEL)
    assert_same_parameters("run", "streamed")


def assert_agrees_with_scikit_learn(file, array, topics):
    config = f"""
    model = "gm_mix"
    data = {{file = "{file}", validation_fraction = 0}}
    views.x = {{type = "real", array = "{array}", transform = []}}
    joint.hidden = [{topics}]
    """
    train("start", "pretrain.epochs=1", config=config)
    train("run", "pretrain.epochs=11", config=config)
    start, end = (
        {name: values.astype(float).T for name, values in parameters(one).items()} for one in ("start", "run")
    )
    weights = np.exp(start["joint/0/log_probability"])
    theirs = GaussianMixture(topics, covariance_type="diag", tol=0, reg_covar=0, max_iter=10)
    theirs.set_params(
        weights_init=weights / weights.sum(),
        means_init=start["views/x/0/mean"],
        precisions_init=start["views/x/0/sigma"] ** -2,
    )
    with h5py.File(file) as data:
        rows = data["train"][array][()].astype(float)
    theirs.fit(rows)
    scale = rows.std(axis=0)
    assert np.abs((start["views/x/0/mean"] - theirs.means_) / scale).max() > 0.01
    np.testing.assert_allclose(end["views/x/0/mean"] / scale, theirs.means_ / scale, atol=1e-4)
    np.testing.assert_allclose(end["views/x/0/sigma"] ** 2, theirs.covariances_, rtol=1e-4)
    np.testing.assert_allclose(np.exp(end["joint/0/log_probability"]), theirs.weights_, atol=1e-5)
    assert -log("run")[-1]["loss"] == pytest.approx(theirs.lower_bound_, abs=1e-4)
    np.testing.assert_allclose(embed("run", file, "train"), theirs.predict_proba(rows), atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*converge")
def test_a_mixture_takes_the_steps_of_scikit_learn(data):
    assert_agrees_with_scikit_learn("data.h5", "real", 5)


@pytest.mark.filterwarnings("ignore:.*converge")
@pytest.mark.slow
def test_it_does_so_on_real_digits(real_data):
    assert_agrees_with_scikit_learn(real_data / "mfeat/mfeat.h5", "kar", 10)


@pytest.mark.parametrize("kind", MODELS)
def test_more_topics_than_rows_constant_columns_and_far_values_stay_finite(kind):
    real = np.column_stack([np.arange(6) % 2, np.full(6, 7.0), np.arange(6) * 1e20])
    write_data("data.h5", {"train": {"real": real, "words": np.eye(6, 9)}})
    train("run", f"model={kind}", "joint.hidden=10", "pretrain.epochs=3", config=PLANTED, ranks=2)
    write_data("far.h5", {"test": {"real": np.full((2, 3), 1e30), "words": 1e9 * np.eye(9)[-2:]}})
    for file, split in (("data.h5", "train"), ("far.h5", "test")):
        np.testing.assert_allclose(embed("run", file, split).sum(axis=1), 1, atol=1e-5)


def test_the_svm_is_chosen_on_the_validation_rows_without_learning_the_topics_again(data):
    train("run", "model=gm_lda", "harmonium.c1=[0.01, 0.1]", config=TOPIC_MODEL)
    assert [line["stage"] for line in log("run")] == ["topics"] * 2 + ["classifier"] * 2
    assert "chosen on the validation rows: c1" in run("inspect", "run").stdout
    shown = run("inspect", "run", "--view", "count", "--top", 1).stdout
    chances = np.exp(parameters("run")["views/count/0/log_probability"])
    best = (chances - chances.mean(axis=1, keepdims=True)).argmax(axis=0)
    assert [line.split()[2] for line in shown.splitlines() if "count +" in line] == [f"#{column}" for column in best]


@pytest.mark.parametrize(
    "settings, words",
    [
        (["model=corr_lda", "views.real.enabled=false"], 'type = "real"'),
        (["model=gm_mix", "joint.hidden=[4, 4]"], "one layer"),
        (["model=gm_mix", "joint.hidden=1001"], "at most 1000"),
        (["model=gm_lda", "tasks.labels.type=multilabel"], "at most one"),
        (["model=gm_lda", "pretrain.epochs=0"], "at least 1"),
    ],
)
def test_what_a_topic_model_cannot_be_is_refused(data, settings, words):
    assert words in error_of(train("run", *settings, config=TOPIC_MODEL, code=2))


def test_a_topic_model_neither_inherits_nor_is_inherited_nor_sampled(data):
    train("topics", "model=gm_mix", config=TOPIC_MODEL)
    assert "cannot start from" in error_of(train("run", "init_from=topics", code=2))
    assert "cannot start from" in error_of(train("run", "model=gm_mix", "init_from=topics", config=TOPIC_MODEL, code=2))
    assert "has none" in error_of(run("sample", "topics", "--rows", 1, "--out", "samples.h5", code=2))
