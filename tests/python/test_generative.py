import json
import pickle

import manywing
import numpy as np
import pandas as pd
import pytest
from product import arrays_in, run, train

VIEWS = ("real", "count", "tags")


def views_of(arrays):
    return {name: arrays[name] for name in VIEWS}


def test_likelihoods_and_samples_are_those_of_the_command(data):
    train("run")
    test, training = views_of(data["test"]), views_of(data["train"])
    with pytest.raises(ValueError, match="pretrained=True"):
        manywing.load("run").likelihood(test, "tags")
    model = pickle.loads(pickle.dumps(manywing.load("run", pretrained=True)))

    printed = run("likelihood", "run", "--view", "count", "--anneal", "--steps", 20, "--seed", 3, "--json").stdout
    assert model.likelihood(test, "count", train=training, anneal=True, steps=20, random_state=3) == json.loads(printed)
    alone = model.likelihood({"count": test["count"]}, "count")
    assert alone["log_likelihood"] == pytest.approx(json.loads(printed)["log_likelihood"], abs=0.1)

    for flags, drawn in [
        (["--rows", 9], model.sample(9, steps=5)),
        (["--rows", 9, "--view", "tags", "--means"], model.sample(9, view="tags", means=True, steps=5)),
        (["--given", "real"], model.sample(X={"real": test["real"]}, given="real", steps=5)),
    ]:
        run("sample", "run", "--steps", 5, "--out", "samples.h5", *flags)
        expected = {name: values for name, values in arrays_in("samples.h5").items() if name != "ids"}
        np.testing.assert_equal(drawn, expected)


def test_a_model_from_memory_draws_texts_and_takes_the_totals_of_counts_from_x(data):
    X = {"count": data["train"]["count"], "town": np.array(["Oslo", "Lyon"])[data["train"]["class"] % 2]}
    model = manywing.Embedder(paper=True, settings={"views.count": {"type": "count", "transform": []}}).fit(X).model_
    with pytest.raises(ValueError, match="add up to"):
        model.sample(5)
    drawn = model.sample(50, X, steps=5)
    assert set(drawn["town"][:, 0]) == {"Oslo", "Lyon"}
    assert drawn["count"].shape == (50, 12)
    assert model.sample(X=X, given="town", steps=5)["count"].shape == (130, 12)
    for arguments in ({}, {"given": "town"}, {"rows": -1}):
        with pytest.raises(ValueError):
            model.sample(**arguments)


def test_a_table_gives_some_views_and_the_totals_of_the_others(data):
    table = pd.DataFrame(data["train"]["count"]).add_prefix("word").assign(town=["Oslo", "Lyon"] * 65)
    model = manywing.Embedder(paper=True, settings={"views.X": {"type": "count", "transform": []}}).fit(table).model_
    totals = model.sample(X=table, given="town", steps=5)["X"].sum(axis=1)
    assert set(totals) <= set(data["train"]["count"].sum(axis=1))
    assert model.sample(X=table.drop(columns="town"), given="X", steps=5)["town"].shape == (130, 1)


@pytest.mark.parametrize("kind", ["gm_mix", "gm_lda", "corr_lda"])
def test_a_topic_model_is_a_setting_away(data, kind):
    classifier = manywing.Classifier(3, paper=True, settings={"model": kind})
    classifier.fit(views_of(data["train"]), data["train"]["class"])
    assert classifier.score(views_of(data["test"]), data["test"]["class"]) > 0.9
