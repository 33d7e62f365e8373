"""Rows of several files are matched by id, never by where they happen to stand."""

from pathlib import Path

import numpy as np
import pytest
from product import contents, error_of, run

from tables import pets, write_table


@pytest.mark.parametrize("heading", ["id", "sample_id"])
@pytest.mark.parametrize("ids", [["s1", "s2"], [101, 102]])
@pytest.mark.parametrize("second", ["b.csv", "b=b.csv:1"])
def test_files_are_joined_by_id(heading, ids, second):
    write_table("a.csv", {heading: ids, "size": [1.5, 2.5]})
    write_table("b.csv", {heading: ids[::-1], "mass": [20.5, 10.5]})
    run("import", "a.csv", second, "--out", "data.h5")
    assert contents("data.h5") == {"train/ids": ids, "train/a": [1.5, 2.5], "train/b": [10.5, 20.5]}
    run("import", "a.csv", "--out", "steps.h5")
    run("import", second, "--out", "steps.h5")
    assert contents("steps.h5") == contents("data.h5")


def test_an_id_that_a_file_lacks_is_a_missing_view():
    Path("a.csv").write_text("id,size\ns1,1.5\ns2,2.5\n")
    Path("b.csv").write_text("id,mass\ns3,30.5\ns1,10.5\n")
    assert "b.csv lacks 1 of the 3 ids" in run("import", "a.csv", "b.csv", "--out", "data.h5").stderr
    found = contents("data.h5")
    assert found["train/ids"] == ["s1", "s2", "s3"]
    np.testing.assert_array_equal([found["train/a"], found["train/b"]], [[1.5, 2.5, np.nan], [10.5, np.nan, 30.5]])


def test_a_later_file_may_repeat_an_array_with_its_gaps_but_not_fill_them():
    Path("a.csv").write_text("id,class\ns1,x\ns2,\ns3,y\n")
    Path("same.csv").write_text("id,mass,class\ns1,1.5,x\ns2,2.5,\ns3,3.5,y\n")
    Path("filled.csv").write_text("id,size,class\ns1,1.5,x\ns2,2.5,y\ns3,3.5,y\n")
    for source in ("a.csv", "same.csv"):
        run("import", source, "--out", "data.h5")
    assert contents("data.h5")["train/class"] == ["x", "", "y"]
    assert "has missing values" in error_of(run("import", "filled.csv", "--out", "data.h5", code=2))


@pytest.mark.parametrize(
    ("rows", "cause"), [("s2,1\ns2,2\ns1,3\n", 'the id "s2" more than once'), ("t1,1\nt2,2\n", "are not those of")]
)
def test_ids_that_cannot_be_joined_are_refused(rows, cause):
    Path("a.csv").write_text("id,size\ns1,1.5\ns2,2.5\n")
    Path("b.csv").write_text("id,mass\n" + rows)
    assert cause in error_of(run("import", "a.csv", "b.csv", "--out", "data.h5", code=2))


def features_and_labels(key, ids):
    """The labels come in reverse order, and their ids last."""
    table = pets()
    del table["id"], table["colour"]
    labels = table.pop("class")
    return {key: ids, **table}, {"class": labels[::-1], key: ids[::-1]}


@pytest.mark.parametrize("index", [{}, {"": range(60)}, {"line": range(60)}], ids=["plain", "pandas", "counter"])
@pytest.mark.parametrize("ids", [[1000 + 7 * row % 61 for row in range(60)], [f"s{row}" for row in range(60)]])
def test_a_column_of_another_name_joins_the_files_once_it_is_named_and_is_never_passed_over(ids, index):
    for name, table in zip(["x.csv", "y.csv"], features_and_labels("SEQN", ids), strict=True):
        write_table(name, {**index, **table})
    if index or isinstance(ids[0], int):  # A first column of text that never repeats is ids by itself.
        assert "--id-column" in error_of(run("import", "x.csv", "y.csv", "--out", "data.h5", code=2))
    run("import", "x.csv", "y.csv", "--id-column", "SEQN", "--out", "data.h5")
    found = contents("data.h5")
    assert (found["train/ids"], found["names/x"][-2:]) == (ids, ["height", "width"])
    assert found["train/class"] == ["cat", "dog"] * 30


def test_a_repeated_id_is_refused_under_any_name_and_whole_numbers_join_however_they_are_written():
    features, labels = features_and_labels("sample_id", list(range(100, 160)))
    write_table("x.csv", features)
    write_table("y.csv", {**labels, "sample_id": [100, *labels["sample_id"][1:]]})
    assert '"100" more than once' in error_of(run("import", "x.csv", "y.csv", "--out", "data.h5", code=2))
    write_table("y.csv", {**labels, "sample_id": list(map(float, labels["sample_id"]))})
    run("import", "x.csv", "y.csv", "--out", "data.h5")
    assert contents("data.h5")["train/class"] == ["cat", "dog"] * 30


def test_the_user_can_name_the_ids_and_hears_when_rows_go_by_position():
    Path("a.csv").write_text("size,who\n1.5,1\n2.5,2\n")
    Path("b.csv").write_text("who,mass\n2,20.5\n1,10.5\n")
    assert "--id-column" in error_of(run("import", "a.csv", "b.csv", "--out", "plain.h5", code=2))
    assert "matched by position" in run("import", "a=a.csv:size", "b=b.csv:mass", "--out", "plain.h5").stderr
    assert "Did you mean" in error_of(run("import", "a.csv", "--id-column", "whom", "--out", "data.h5", code=2))
    run("import", "a.csv", "--id-column", "who", "--out", "data.h5")
    run("import", "b.csv", "--out", "data.h5")
    assert contents("data.h5") == {"train/ids": [1, 2], "train/a": [1.5, 2.5], "train/b": [10.5, 20.5]}


def import_at_once_and_in_steps():
    """Makes data.h5 and steps.h5 of x-train.csv and x-test.csv."""
    run("import", "x-train.csv", "x-test.csv", "--out", "data.h5")
    run("import", "x=x-train.csv", "--out", "steps.h5")
    run("import", "x=x-test.csv", "--split", "test", "--out", "steps.h5")


def test_another_split_takes_the_types_of_the_training_columns():
    Path("x-train.csv").write_text("fare,ticket\n1.5,A5\n2.5,PC\n3.5,17\n")
    Path("x-test.csv").write_text("fare,ticket\n4.5,17\n5.5,18\n6.5,A5\n")
    import_at_once_and_in_steps()
    assert contents("data.h5")["test/ticket"] == ["17", "18", "A5"]
    assert contents("steps.h5") == contents("data.h5")


def test_a_later_file_changes_no_array_that_is_there():
    Path("a.csv").write_text("id,size,class\ns1,1.5,x\ns2,2.5,\n")
    run("import", "a.csv", "--out", "data.h5")
    before = contents("data.h5")
    Path("b.csv").write_text("id,mass\ns1,10.5\ns2,20.5\ns3,30.5\n")
    assert "leaving out 1 row of b.csv" in run("import", "b.csv", "--out", "data.h5").stderr
    assert contents("data.h5") == {**before, "train/b": [10.5, 20.5]}
    Path("c.csv").write_text("id,age,class\ns2,3,y\ns1,4,x\n")
    assert "changes no array" in error_of(run("import", "c.csv", "--out", "data.h5", code=2))


def test_the_ids_of_different_things_join_nothing():
    Path("a.csv").write_text("patient_id,size\n1,1.5\n2,2.5\n3,3.5\n")
    Path("b.csv").write_text("visit_id,mass\n3,10.5\n1,20.5\n2,30.5\n")
    assert "are not those of" in error_of(run("import", "a.csv", "b.csv", "--out", "data.h5", code=2))
    assert "by position" in run("import", "a=a.csv:1", "b=b.csv:1", "--out", "chosen.h5").stderr
    assert contents("chosen.h5")["train/b"] == [10.5, 20.5, 30.5]
    run("import", "a.csv", "b.csv", "--id-column", "patient_id", "--id-column", "visit_id", "--out", "data.h5")
    assert contents("data.h5")["train/b"] == [20.5, 30.5, 10.5]


def test_a_column_of_values_is_not_taken_for_ids_in_a_few_rows_that_never_repeat_it():
    Path("x-train.csv").write_text("town,shop_id,size\nUlm,1,1.5\nUlm,1,2.5\nHof,2,3.5\n")
    Path("x-test.csv").write_text("town,shop_id,size\nUlm,2,4.5\nHof,1,5.5\n")
    import_at_once_and_in_steps()
    found = contents("data.h5")
    assert (found["test/x"], found["test/town"]) == ([[2, 4.5], [1, 5.5]], ["Ulm", "Hof"])
    assert contents("steps.h5") == found


@pytest.mark.parametrize(("heading", "ids"), [("id", [2, 3, 4]), ("", [0, 1, 2])])
def test_numbers_under_two_names_join_only_if_one_file_has_them_all_and_neither_just_counts(heading, ids):
    write_table("a.csv", {heading: ids, "size": [1.5, 2.5, 3.5]})
    write_table("b.csv", {"visit_id": [2, 0, 1], "mass": [10.5, 20.5, 30.5]})
    assert "are not those of" in error_of(run("import", "a.csv", "b.csv", "--out", "data.h5", code=2))
    write_table("a.csv", {"id": [0, 1, 2], "size": [1.5, 2.5, 3.5]})
    run("import", "a.csv", "b.csv", "--out", "data.h5")
    assert contents("data.h5")["train/b"] == [20.5, 30.5, 10.5]


def test_a_rank_that_each_file_has_for_itself_is_never_taken_for_a_key():
    rows = np.arange(60)
    for ids, code in (({}, 2), ({"": [f"cell{row}" for row in rows]}, 0)):
        write_table("a.csv", {**ids, "rank": rows, "size": rows + 0.5})
        write_table("b.csv", {**ids, "rank": rows[::-1], "mass": rows + 0.5})
        result = run("import", "a.csv", "b.csv", "--out", "data.h5", code=code)
        assert code == 0 or "--id-column" in error_of(result)
    assert contents("data.h5")["train/b"][0] == [59, 0.5]


def test_a_measurement_that_the_files_share_in_one_order_stays_data():
    for name in ("size", "mass"):
        write_table(f"{name}.csv", {"price": 1000 + 37 * np.arange(60), name: np.arange(60) + 0.5})
    run("import", "size.csv", "mass.csv", "--out", "data.h5")
    assert contents("data.h5")["names/size"] == ["price", "size"]


@pytest.mark.parametrize("index", [{}, {"": range(3)}], ids=["plain", "pandas"])
def test_a_later_file_is_joined_to_a_stored_column_with_the_name_of_its_ids(index):
    write_table("a.csv", {**index, "size": [1.5, 2.5, 3.5], "sku": [1, 2, 3]})
    write_table("b.csv", {"sku": [3, 1, 2], "mass": [30.5, 10.5, 20.5]})
    run("import", "a.csv", "--out", "data.h5")
    before = contents("data.h5")
    run("import", "b.csv", "--id-column", "sku", "--out", "data.h5")
    assert contents("data.h5") == {**before, "train/b": [10.5, 20.5, 30.5]}
