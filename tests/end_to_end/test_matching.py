"""New rows are read in the model's shape: columns go by their names, never by their places."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from marks import HAS_MATIO
from product import arrays_in, assert_same_parameters, contents, error_of, metrics, run, small_arrays, train, write_data

from tables import learn, pets, predict, propose, read_table, train_proposed, write_table

NEW_PETS = {"id": ["n0", "n1"], "colour": ["white", "black"], "width": [3.1, 0.1], "height": [0.1, 3.1]}


@pytest.fixture
def pet_model():
    write_table("pets.csv", pets())
    learn("pets.csv")


def test_swapped_columns_are_found_in_a_table_and_in_a_data_file(pet_model):
    write_table("other.csv", {"age": [7, 2], **NEW_PETS})
    answers = predict("--data", "other.csv")
    assert list(answers) == ["id", "class", "class:cat", "class:dog"]
    assert (answers["id"], answers["class"]) == (["n0", "n1"], ["cat", "dog"])
    run("import", "other.csv", "--out", "other.h5")
    assert predict("--data", "other.h5") == answers
    Path("other.csv.gz").write_bytes(gzip.compress(Path("other.csv").read_bytes()))
    run("predict", "run", "--data", "other.csv.gz", "--out", "answers.tsv")
    assert read_table("answers.tsv", "\t") == answers


@pytest.mark.parametrize("imported", [False, True])
def test_a_lacking_column_is_refused_by_name(pet_model, imported):
    write_table("pets.csv", {"age": [7, 2], **{name: NEW_PETS[name] for name in ("id", "colour", "width")}})
    if imported:
        run("import", "pets.csv", "--out", "new.h5")
    message = error_of(run("predict", "run", "--data", "new.h5" if imported else "pets.csv", "--out", "a.csv", code=2))
    assert 'lacks the column "height"' in message
    assert not Path("a.csv").exists()


def test_a_column_that_is_there_twice_is_refused(pet_model):
    Path("new.csv").write_text("height,width,colour,width\n0.1,3.1,white,9\n")
    assert 'more than one column "width"' in error_of(
        run("embed", "run", "--data", "new.csv", "--out", "a.csv", code=2)
    )


def test_unseen_and_recased_categories_are_named_and_counted(pet_model):
    write_table("new.csv", {**pets(4), "colour": ["Black", "green", "green", "white"]})
    warning = run("predict", "run", "--data", "new.csv", "--out", "a.csv").stderr
    assert 'The column "colour" has 3 rows with a value that training never saw: "Black", "green"' in warning
    assert "warning" not in run("predict", "run", "--data", "pets.csv", "--out", "a.csv").stderr


def test_one_new_row_is_read_as_training_had_it():
    """By itself, this row would pass for numbers."""
    table = pets()
    write_table("pets.csv", {**table, "colour": np.where(table["class"] == "cat", "007", "x1")})
    run("import", "pets.csv", "--text", "colour", "--out", "data.h5")
    config = 'data.file = "data.h5"\nviews.colour.type = "categorical"\ntasks.class.type = "multiclass"'
    train("run", "pretrain.epochs=0", "finetune.activation=relu", "finetune.epochs=30", config=config)
    Path("new.csv").write_text("colour,id\n007,12\n")
    result = run("predict", "run", "--data", "new.csv", "--out", "a.csv")
    assert (read_table("a.csv")["class"], "warning" in result.stderr) == (["cat"], False)


def test_the_models_headings_settle_the_separator_of_one_row(pet_model):
    Path("new.csv").write_text("width;colour;height\n3,1;white;0,1\n")
    assert predict("--data", "new.csv")["class"] == ["cat"]


def test_a_libsvm_file_is_read_in_the_models_width():
    Path("wide.svm").write_text("0 1:2 3:1\n1 2:1\n0 1:1\n1 2:2 3:1\n" * 10)
    learn("wide.svm")
    Path("narrow.svm").write_text("0 1:1\n1 2:1\n")
    Path("wider.svm").write_text("0 1:1 9:1\n1 2:1\n")
    answers = predict("--data", "narrow.svm")
    assert list(answers.values())[:2] == [["0", "1"], ["0", "1"]]
    assert predict("--data", "wider.svm") == answers


def test_rows_without_names_are_taken_from_any_format_by_their_width():
    table = pets()
    rows = np.column_stack([table["height"], table["width"]])
    write_data("data.h5", {"train": {"size": rows, "class": np.arange(60) % 2}})
    propose()
    train_proposed()
    np.save("a.npy", rows[:4])
    np.savetxt("b.txt", rows[:4])
    scipy.io.savemat("c.mat", {"X": rows[:4]})
    scipy.io.mmwrite("d.mtx", rows[:4])
    for source in ("a.npy", "b.txt", "d.mtx", *(["c.mat"] if HAS_MATIO else [])):
        assert predict("--data", source)["class"] == ["0", "1", "0", "1"], source


def test_tables_of_answers_hold_what_the_hdf5_files_hold(data):
    train("run", "tasks.places.type=ranking", "tasks.real.type=regression")
    run("predict", "run", "--out", "answers.h5")
    stored, table = contents("answers.h5"), predict()
    assert table["id"] == stored["ids"]
    assert table["class"] == [str(number) for number in stored["class/prediction"]]
    assert table["labels"] == ["|".join(map(str, np.flatnonzero(row))) for row in stored["labels/prediction"]]
    assert table["places"] == [">".join(map(str, np.argsort(row))) for row in stored["places/prediction"]]
    for task in ("class", "labels", "places", "real"):
        scores = np.array([cells for name, cells in table.items() if name.startswith(f"{task}:")], "f4").T
        np.testing.assert_array_equal(scores, np.float32(stored[f"{task}/scores"]))
    for out in ("vectors.h5", "vectors.csv"):
        run("embed", "run", "--normalize", "--out", out)
    ids, *columns = read_table("vectors.csv").values()
    assert ids == stored["ids"]
    np.testing.assert_array_equal(np.array(columns, "f4").T, arrays_in("vectors.h5")["embedding"])


def test_a_table_of_answers_keeps_text_as_text_and_replaces_no_data(pet_model):
    write_table("new.csv", {**NEW_PETS, "id": ["=1+1", 'a "b", c']})
    assert predict("--data", "new.csv")["id"] == ["'=1+1", 'a "b", c']
    before = Path("pets.csv").read_bytes()
    for verb in ("embed", "predict"):
        assert "--force" in error_of(run(verb, "run", "--out", "pets.csv", code=2))
        run(verb, "run", "--data", "pets.csv", "--out", "pets.csv", "--force", code=2)
    assert Path("pets.csv").read_bytes() == before


def test_held_out_rows_are_embedded_as_such_and_an_unknown_split_is_refused():
    write_data("data.h5", {"/": small_arrays(100, 1)})
    train("run")
    parts = {split: set(predict("--split", split)["id"]) for split in ("train", "validation", "test")}
    assert [len(ids) for ids in parts.values()] == [72, 8, 20]
    assert len(set.union(*parts.values())) == 100
    assert "test" in error_of(run("embed", "run", "--split", "tset", "--out", "a.h5", code=2))


def test_new_labelled_rows_are_measured_and_searched_as_a_table_or_a_file_with_only_train(pet_model):
    write_table("later.csv", pets(30, seed=2))
    run("import", "later.csv", "--out", "later.h5")
    results = [
        json.loads(run("evaluate", "run", "--data", name, "--json").stdout) for name in ("later.csv", "later.h5")
    ]
    assert results[0]["protocol"]["rows"] == 30
    assert results[0]["tasks"] == results[1]["tasks"]
    assert results[0]["tasks"]["class"]["accuracy"] == metrics("run")["tasks"]["class"]["accuracy"] == 1
    write_table("new.csv", NEW_PETS)
    found = json.loads(run("search", "run", "--data", "later.csv", "--queries", "new.csv", "--json").stdout)["results"]
    assert [int(result["matches"][0]["id"].split("-")[1]) % 2 for result in found] == [0, 1]


@pytest.mark.parametrize("source", ["x.csv", "x.h5", "x.npy"])
def test_one_array_of_a_model_never_stands_in_for_another_with_the_same_columns(source):
    rng = np.random.default_rng(1)
    for name in "xyz":
        write_table(f"{name}.csv", {f"f{column}": rng.normal(size=40).round(3) for column in range(3)})
    run("import", "x.csv", "y.csv", "z.csv", "--out", "data.h5")
    config = 'data.file = "data.h5"\nviews.x.type = "real"\nviews.y.type = "real"\ntasks.z.type = "regression"'
    train("run", "pretrain.epochs=1", "finetune.epochs=1", config=config)
    run("import", "x.csv", "--out", "x.h5")
    np.save("x.npy", contents("x.h5")["train/x"])
    run("embed", "run", "--data", source, "--views", "x", "--out", "vectors.h5")
    run("embed", "run", "--data", source, "--views", "y", "--out", "vectors.h5", code=2)
    only_x = ["--query-views", "x", "--gallery-views", "x"]
    assert "nothing to measure" in error_of(run("evaluate", "run", "--data", source, *only_x, code=2))


@pytest.mark.parametrize("mask", ["seen", "size_mask"])
def test_a_mask_is_found_among_the_columns_of_new_rows(mask):
    table = {**pets(), mask: np.arange(60) % 3 > 0}
    write_table("pets.csv", table)
    run("import", "size=pets.csv:1-2", f"{mask}=pets.csv:last", "colour=pets.csv:colour", "--out", "data.h5")
    config = (
        f'data.file = "data.h5"\nviews.size = {{type = "real", mask = "{mask}"}}\nviews.colour.type = "categorical"'
    )
    train("run", "pretrain.epochs=1", config=config)
    run("import", "pets.csv", "--out", "whole.h5")
    vectors = []
    for source in ("data.h5", "pets.csv", "whole.h5"):
        run("embed", "run", "--data", source, "--out", "vectors.h5")
        vectors.append(arrays_in("vectors.h5")["embedding"].tolist())
    assert vectors[0] == vectors[1] == vectors[2]
    by_colour_alone = np.array(vectors[0][::3])
    colours = np.array(table["colour"])[::3]
    is_alike = np.abs(by_colour_alone[:, None] - by_colour_alone).max(axis=2) < 1e-6
    assert len(set(colours)) == 3 and (is_alike == (colours[:, None] == colours)).all()
    write_table("colours.csv", {name: table[name] for name in ("id", "colour")})
    write_table("sizes.csv", {name: table[name][1:] for name in ("id", "height", "width", mask)})
    run("embed", "run", "--data", "colours.csv", "sizes.csv", "--out", "vectors.h5")
    np.testing.assert_allclose(arrays_in("vectors.h5")["embedding"], vectors[0], atol=1e-6)


def test_a_model_that_names_the_mask_of_its_gaps_hides_the_same_rows_in_data_without_it():
    table = pets()
    table["width"] = np.where(np.arange(60) % 4 == 0, np.nan, table["width"])
    table["colour"] = np.where(np.arange(60) % 5 == 0, "", table["colour"])
    arrays = {"size": np.column_stack([table["height"], table["width"]]), "colour": table["colour"].astype("S")}
    masks = {"size_mask": ~np.isnan(table["width"]), "colour_mask": table["colour"] != ""}
    names = {"size": np.array(["height", "width"], "S")}
    write_data("masked.h5", {"train": arrays | masks, "names": names})
    write_data("bare.h5", {"train": arrays, "names": names})
    write_table("size.csv", {name: table[name] for name in ("id", "height", "width")})
    write_table("colour.csv", {name: table[name] for name in ("id", "colour")})
    config = """
    model = "dbn"
    pretrain.epochs = 1
    data.test_fraction = 0
    views.size = {type = "real", mask = "size_mask", missing = "error"}
    views.colour = {type = "categorical", mask = "colour_mask", missing = "error"}"""
    for name in ("masked", "bare"):
        train(name, f"data.file={name}.h5", config=config)
    assert_same_parameters("masked", "bare")
    vectors = []
    for sources in (["masked.h5"], ["bare.h5"], ["size.csv", "colour.csv"]):
        run("embed", "masked", "--data", *sources, "--out", "vectors.h5")
        vectors.append(arrays_in("vectors.h5")["embedding"].tolist())
    assert vectors[0] == vectors[1] == vectors[2]
    refusal = train("other", "data.file=bare.h5", "views.size.missing=ignore", config=config, code=2)
    assert "remove views.size.mask" in error_of(refusal)


def test_a_new_row_may_lack_a_whole_view_that_takes_no_missing_cells(data):
    train("run", "views.real.missing=error")
    run("embed", "run", "--views", "count,tags", "--out", "without.h5")
    data["test"]["real"][3] = np.nan
    write_data("new.h5", data)
    assert "views.real is missing in 1 row" in run("embed", "run", "--data", "new.h5", "--out", "new-vectors.h5").stderr
    with_gap, without = (arrays_in(name)["embedding"] for name in ("new-vectors.h5", "without.h5"))
    assert np.flatnonzero(np.isclose(with_gap, without, atol=1e-6).all(axis=1)).tolist() == [3]
    data["test"]["real"][3, 0] = 50
    write_data("new.h5", data)
    assert "takes no missing cells" in error_of(run("embed", "run", "--data", "new.h5", "--out", "x.h5", code=2))


def test_the_model_comes_before_the_data(data):
    train("run")
    assert "Put it before --data" in error_of(run("embed", "--data", "data.h5", "run", "--out", "x.h5", code=2))


def test_a_model_is_measured_without_baselines_where_the_training_rows_do_not_suit_it(data):
    train("run")
    for unsuited in ({"other": np.ones((5, 2))}, {**data["train"], "real": data["train"]["real"][:, :2]}):
        write_data("other.h5", {"train": unsuited, "test": data["test"]})
        Path("data.h5").unlink(missing_ok=True)
        figures = json.loads(run("evaluate", "run", "--data", "other.h5", "--json").stdout)["tasks"]["class"]
        assert (figures["accuracy"], figures.get("baseline")) == (metrics("run")["tasks"]["class"]["accuracy"], None)


def three_files(rng, rows, seed):
    """Synthetic tables about the same objects, with gaps, categories and free text, and rows that a file lacks."""
    table = pets(rows, seed)
    width = np.where(rng.random(rows) < 0.2, "", table["width"].astype(str))
    words = {"cat": "it purrs and sleeps all day long", "dog": "it barks and runs all day long"}
    note = [" ".join(rng.choice(words[kind].split(), 8)) for kind in table["class"]]
    blood = {"id": table["id"], **{name: rng.lognormal(0, 2, rows).round(4) for name in ("iron", "sugar", "salt")}}
    return [
        {"id": table["id"], "height": table["height"], "width": width, "colour": table["colour"]},
        {name: cells[: rows - rows // 5] for name, cells in blood.items()},
        {"id": table["id"], "note": note, "class": table["class"]},
    ]


def disguise(table, rng, extra_name):
    """The same table with unused columns, and its rows and columns in another order."""
    rows = len(table["id"])
    extras = {extra_name: rng.normal(size=rows).round(2), f"{extra_name} kind": rng.choice(["u", "v", ""], rows)}
    wider = {**table, **dict(list(extras.items())[: rng.integers(3)])}
    order = rng.permutation(rows)
    return {name: np.array(wider[name])[order] for name in rng.permutation(list(wider))}


def by_id(answers):
    return {row[0]: (row[1], float(row[2])) for row in zip(*answers.values(), strict=True)}


def test_no_order_of_columns_rows_or_files_and_no_name_or_unused_column_changes_a_prediction():
    rng = np.random.default_rng(13)
    names = ["body.csv", "blood.csv", "notes.csv"]
    for name, table in zip(names, three_files(rng, 120, seed=1), strict=True):
        write_table(name, table)
    config = learn(*names, settings=["finetune.epochs=3"])
    assert set(config["views"]) == {"body", "blood", "colour", "note"}
    new = three_files(rng, 25, seed=2)
    for name, table in zip(names, new, strict=True):
        write_table(name, table)
    first = predict("--data", *names)
    assert len(set(first["class:cat"])) == 25
    expected = {name: (kind, pytest.approx(chance, abs=1e-5)) for name, (kind, chance) in by_id(first).items()}

    for trial in range(20):
        shutil.rmtree("new", ignore_errors=True)
        Path("new").mkdir()
        # A file may even get the name that another one had.
        sources = [f"new/{name}" for name in rng.permutation([*names, "export (2).csv", "x.txt"])[:3]]
        for place, (source, table) in enumerate(zip(sources, new, strict=True)):
            write_table(source, disguise(table, rng, f"unused{place}"))
        sources = list(rng.permutation(sources))
        if trial % 2 == 1:
            run("import", *sources, "--out", "new/data.h5")
            sources = ["new/data.h5"]
        answers = predict("--data", *sources)
        assert by_id(answers) == expected, trial
