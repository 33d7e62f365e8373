import json

import numpy as np
import pytest
from product import DBN, HARMONIUM, NETWORK, arrays_in, error_of, evaluate, run, train, write_data


def embed_from(views, *more):
    run("embed", "run", "--views", views, "--out", "part.h5", *more)
    rows = arrays_in("part.h5")["embedding"].astype(float)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("config", [DBN, HARMONIUM], ids=["dbn", "harmonium"])
def test_a_view_left_out_is_a_masked_one_and_need_not_be_in_the_file(data, config):
    train("run", "views.real.mask=mask", "views.count.mask=mask", config=config)
    write_data("masked.h5", {"test": data["test"] | {"mask": np.zeros(60)}})
    write_data("bare.h5", {"/": {"tags": data["test"]["tags"]}})
    for verb in ("embed", "predict"):
        run(verb, "run", "--data", "masked.h5", "--out", f"masked-{verb}.h5")
        run(verb, "run", "--data", "bare.h5", "--views", "tags", "--out", f"bare-{verb}.h5")
        for name, values in arrays_in(f"bare-{verb}.h5").items():
            np.testing.assert_allclose(values, arrays_in(f"masked-{verb}.h5")[name], atol=1e-6)
    assert 'Did you mean "tags"' in error_of(run("embed", "run", "--views", "tag", "--out", "x.h5", code=2))


def test_drawn_test_rows_are_found_again_in_a_file_with_fewer_views(data):
    write_data("data.h5", {"/": data["train"]})
    write_data("bare.h5", {"/": {name: data["train"][name] for name in ("tags", "labels")}})
    train("run")
    flags = ("--query-views", "tags", "--gallery-views", "tags")
    assert evaluate("run", *flags, data="bare.h5")["retrieval"] == evaluate("run", *flags)["retrieval"]


def test_queries_and_gallery_may_have_different_views_and_a_row_never_finds_itself(data):
    train("run", "evaluate.relevance=class", "finetune.epochs=30", "finetune.learning_rate=0.02")
    cosines = embed_from("real") @ embed_from("count,tags").T - 9 * np.eye(60)
    flags = ("--query-views", "real", "--gallery-views", "count", "--gallery-views", "tags")
    result = json.loads(run("search", "run", "--id", data["test"]["ids"][3], *flags, "--top", 99, "--json").stdout)
    assert [match["score"] for match in result["results"][0]["matches"]] == pytest.approx(
        np.sort(cosines[3])[:0:-1], abs=2e-6
    )
    hits = data["test"]["class"][(-cosines).argsort(axis=1)[:, :59]] == data["test"]["class"][:, None]
    measured = evaluate("run", *flags)
    assert measured["retrieval"]["mean_precision@100"] == pytest.approx(
        (hits.cumsum(axis=1) / np.arange(1, 60)).mean(), abs=1e-3
    )
    assert (measured["protocol"]["query_views"], measured["protocol"]["gallery_views"]) == (["real"], ["count", "tags"])


def test_dropping_whole_views_teaches_a_model_to_do_without_the_easy_one(data):
    for arrays in data.values():
        arrays["real"] = 9.0 * np.eye(11)[arrays["class"]]
    write_data("data.h5", data)
    settings = (
        "finetune.epochs=40",
        "finetune.learning_rate=0.01",
        "finetune.dropout=0",
        "views.real.dropout=0",
    )
    accuracy = {}
    for share in (0, 0.5):
        train(
            f"run{share}",
            *settings,
            f"views.real.drop_view={share}",
            "views.count.enabled=false",
            "finetune.select=last",
            config=NETWORK,
        )
        accuracy[share] = evaluate(f"run{share}", "--query-views", "tags")["tasks"]["class"]["accuracy"]
    assert accuracy[0] + 0.03 < accuracy[0.5] > 0.85
