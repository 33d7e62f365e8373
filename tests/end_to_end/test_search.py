import csv
import json
from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, embed, error_of, evaluate, metrics, run, train, write_data


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def found(*arguments):
    return json.loads(run("search", *arguments, "--json").stdout)["results"]


def test_search_gives_numpys_neighbours_for_ids_new_rows_and_saved_vectors(data):
    train("run")
    ids, queries, gallery = data["test"]["ids"], unit(embed("run", split="train")), unit(embed("run"))
    by_id = found("run", "--id", ids[7], "--id", ids[2], "--top", 3)
    new = found("run", "--queries", "data.h5", "--query-split", "train", "--top", 3)
    assert [one["query"] for one in by_id] == [ids[7], ids[2]] and len(new) == 130
    for result, cosines in (
        (by_id[0], np.where(np.arange(60) == 7, -1, gallery @ gallery[7])),
        (new[5], gallery @ queries[5]),
    ):
        assert [match["score"] for match in result["matches"]] == pytest.approx(np.sort(cosines)[:-4:-1], abs=2e-6)
        for match in result["matches"]:
            assert match["id"] == ids[match["row"]] and match["score"] == pytest.approx(cosines[match["row"]], abs=2e-6)
    assert found("--embedding", "embedding.h5", "--id", ids[7], "--id", ids[2], "--top", 3) == by_id
    assert found("run", "--embedding", "embedding.h5", "--query-split", "train", "--top", 3) == new
    assert len(run("search", "run", "--id", ids[0], "--top", 999).stdout.splitlines()) == 1 + 59
    assert "No row has the id" in error_of(run("search", "run", "--id", "nobody", code=2))
    train("other", "seed=2")
    assert "not made by this model" in error_of(
        run("search", "other", "--embedding", "embedding.h5", "--id", "1", code=2)
    )


def test_ids_stay_text_in_every_output(data):
    ids = ["=1+1", 'a,"b"\nc', "-5", "\x1b[2J", "@SUM(1)", *map(str, range(55))]
    data["test"]["ids"] = ids
    write_data("data.h5", data)
    train("run")
    rows = list(csv.DictReader(run("search", "run", "--id", "=1+1", "--top", 59, "--csv").stdout.splitlines(True)))
    assert {row["query"] for row in rows} == {"'=1+1"}
    assert {row["id"] for row in rows} == {*ids[1:4], "'@SUM(1)", *ids[5:]}
    assert "\x1b" not in run("search", "run", "--id", "0", "--top", 59).stdout


def test_anyones_vectors_are_measured_as_the_models_are_with_scores_for_each_query(data):
    train("run")
    run("embed", "run", "--out", "unit.h5", "--normalize")
    vectors = arrays_in("unit.h5")["embedding"]
    np.testing.assert_allclose(vectors, unit(embed("run")), atol=1e-6)
    np.save("vectors.npy", embed("run"))
    expected = metrics("run")["retrieval"]
    for source in ("embedding.h5", "embedding.h5:/embedding", "vectors.npy"):
        arguments = ("--embedding", source, "--data", "data.h5", "--relevance", "labels", "--per-query", "each.csv")
        assert json.loads(run("evaluate", *arguments, "--json").stdout)["retrieval"] == pytest.approx(expected)
    rows = list(csv.DictReader(Path("each.csv").read_text().splitlines()))
    assert [row["id"] for row in rows] == list(data["test"]["ids"][data["test"]["labels"].any(axis=1)])
    assert {name: np.mean([float(row[name]) for row in rows]) for name in expected} == pytest.approx(expected, abs=1e-5)
    assert evaluate("run", "--embedding", "vectors.npy")["baseline"] == metrics("run")["baseline"]
    assert "has 60 rows" in error_of(run("evaluate", "run", "--embedding", "vectors.npy", "--split", "train", code=2))
    data["test"]["ids"] = data["test"]["ids"][::-1]
    write_data("data.h5", data)
    assert "same order" in error_of(run("evaluate", "run", "--embedding", "embedding.h5", code=2))
