"""CSV as people save it, ARFF and LIBSVM."""

from math import nan
from pathlib import Path

import numpy as np
import pytest
from product import contents, error_of, run

from tables import imported, refusal

CLEAN = "id,height,weight,label\na,1.5,60,cat\nb,1.75,72.25,dog\nc,-2,80,cat\n"
VALUES = [[1.5, 60], [1.75, 72.25], [-2, 80]]


FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "byte-order mark": "\ufeff" + CLEAN,
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": CLEAN.replace("t\n", "t,\n").replace("g\n", "g,\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n ,,, \n"),
    "no last line end": CLEAN.strip(),
    "title": "Pets of 2024\n\n" + CLEAN,
    "padded titles": "Pets,,,\nExported,today,,\n,,,\n" + CLEAN,
    "comments": "# made by hand, today\n" + CLEAN + "# the end\n",
    "semicolons with decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("1.75", '"1,75"').replace("72.25", '"72,25"'),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   ").replace("\n", " \n "),
    "blanks after commas": CLEAN.replace(",", ", "),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "upper-case header": CLEAN.replace("id,height,weight,label", "ID,HEIGHT,WEIGHT,LABEL"),
    "exponents and signs": CLEAN.replace("60", "+6.0E+01"),
    "row names of R": CLEAN.replace("id,", "", 1),
    "index of pandas": CLEAN.replace("id,", ",", 1),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_way_to_save_a_table_gives_the_clean_result(form):
    arrays = imported(FORMS[form], name="t.CSV")
    assert [name.lower() for name in arrays.pop("names/t")] == ["height", "weight"]
    assert arrays == {"train/t": VALUES, "train/ids": ["a", "b", "c"], "train/label": ["cat", "dog", "cat"]}


@pytest.mark.parametrize(
    "text, words",
    [
        ("1,2,3\n3,1,2\n2,3,1\n", "--header"),
        ("0,1\n0.5,0.25\n0.75,0.1\n", "--header"),
        ("country,2019,2020,2021\nFR,1.5,2,3\nDE,2,3,7\n", "--header"),
        ("cat\ndog\nbird\ndog\n", "--header"),
        ("1.5,-,3.5\n2,3,4\n3,4,5\n", '"-" is not a number'),
        ("5,unknown,3\n2,3,4\n3,4,5\n", "--header"),
        ("Alice,30,170\nBob,41,182\n", "--header"),
        ("a\t1,2,3\nb\t4,5,6\n", '"a 1,2,3"'),
        (b"a,Gr\xf6\xdfe\n1,x\n2,y\n", "UTF-8"),
        ("a\tb\n1,234\t5\n2,500\t6\n", "--decimal"),
        ("a;b\n1.234;5\n2.500;6\n", "--decimal"),
        ('a,b\n"1,234.5",5\n"2,500.25",6\n', "thousands"),
        ("weight\n1,5\n2,25\n", "--delimiter"),
        ("a,b\n1,2\n3,x4\n5,6\n", 'line 3: in column 1 (b), "x4" is not a number'),
        ("a,b\n1,20%\n3,40%\n", '"20%" is not a number'),
        ("a,b,c\n1,2,3\n4,5\n7,8,9\n", "line 3: it has 2 values"),
        ("a,b\n1,2\n4,5,6\n7,8\n", "line 3: it has 3 values"),
        ("a,b\n1,2\n3,1e99\n", "float32"),
        ('a,b\n1,"x\n2,y\n', "not closed"),
        ("a,r\n1,a>b\n2,a>a\n", "comes twice"),
        (CLEAN + "Total,1.25,212.25,\n", "--skip 5"),
        (CLEAN + "d,1,2,Cat\n", "--case"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ("", "no rows"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_its_cause(text, words):
    assert words in refusal(text)


def test_the_flags_settle_what_is_ambiguous():
    assert imported("1,2,3\n3,1,2\n2,3,1\n", "--header", "no")["train/t"] == [[1, 2, 3], [3, 1, 2], [2, 3, 1]]
    assert imported("1,2,3\n3,1,2\n2,3,1\n", "--header", "yes")["train/t"] == [[3, 1, 2], [2, 3, 1]]
    assert imported("a\tb\n1,250\t5\n2,500\t6\n", "--decimal", ",")["train/t"] == [[1.25, 5], [2.5, 6]]
    assert imported("weight\n1,5\n2,25\n", "--delimiter", ";")["train/t"] == [1.5, 2.25]
    assert imported("a,b\n1,2\n3,x4\n5,2\n", "--text", "b")["train/b"] == ["2", "x4", "2"]


def test_letter_case_is_folded_or_kept_on_request():
    text = "id,kind,order\nA,Cat,a>B\na,cat,b>A\n"
    assert imported(text, "--case", "fold") == {
        "train/ids": ["A", "a"],
        "train/kind": ["cat", "cat"],
        "train/order": [[1, 2], [2, 1]],
        "names/order": ["a", "b"],
    }
    assert imported(text, "--case", "keep")["train/kind"] == ["Cat", "cat"]


@pytest.mark.parametrize(
    "text, expected",
    [
        (",0,1\n0,1.5,2\n1,2.5,3\n", {"t": [[1.5, 2], [2.5, 3]], "ids": [0, 1]}),
        (",0\n0,7\n1,8\n", {"t": [7, 8], "ids": [0, 1]}),
        (",id,a\n0,101,1.5\n1,102,2\n", {"t": [1.5, 2], "ids": [101, 102]}),
        ("# a,b,class\n1.5,2,3\n4,5,7\n", {"t": [[1.5, 2], [4, 5]], "class": [3, 7]}),
        ("img1.jpg\nimg2.jpg\n", {"t": ["img1.jpg", "img2.jpg"]}),
        ("x,,\ny,1.5,2\nx,2,3\n", {"t": [[nan, nan], [1.5, 2], [2, 3]], "column0": ["x", "y", "x"]}),
        ("1.5,2,\n4,5,\n7,8,8\n", {"t": [[1.5, 2, nan], [4, 5, nan], [7, 8, 8]]}),
        ("a,t,label\n1.5,x,\n2,x,\n", {"t_features": [1.5, 2], "t": ["x", "x"]}),
    ],
)
def test_no_first_row_or_column_is_lost_or_taken_for_a_feature(text, expected):
    found = {name[6:]: values for name, values in imported(text).items() if name.startswith("train/")}
    np.testing.assert_equal(found, expected)


def test_an_empty_row_is_not_dropped_in_silence_where_files_must_stay_in_step():
    Path("u.csv").write_text("a,b\n1,1\n,\n3,3\n")
    Path("v.csv").write_text("c,d\n10,10\n20,20\n,\n")
    assert "--empty-rows" in error_of(run("import", "u.csv", "v.csv", "--out", "out.h5", code=2))
    run("import", "u.csv", "v.csv", "--out", "out.h5", "--empty-rows", "mask")
    np.testing.assert_equal(contents("out.h5")["train/u"], [[1, 1], [nan, nan], [3, 3]])
    np.testing.assert_equal(contents("out.h5")["train/v"], [[10, 10], [20, 20], [nan, nan]])


def test_a_header_that_counts_is_no_data_and_a_last_frame_is_the_class():
    arrays = imported("0,1,2,3,0\n0.5,1,1,1,7\n1,1,1,2,8\n")
    assert (arrays["train/t"], arrays["train/class"]) == ([[0.5, 1, 1, 1], [1, 1, 1, 2]], [7, 8])
    for rows in ([[0, 1], [1, 1]], [[0, 1, 0, 1], [1, 1, 0, 0]], [0, 3, 3]):
        assert imported("\n".join(",".join(map(str, np.ravel(row))) for row in rows)) == {"train/t": rows}


def test_ids_and_text_stay_as_written():
    arrays = imported('id,kind,a,b\n007,"New York, ""NY""",TRUE,1\n12,"two\nlines",false,2\n9,NA,True,3\n')
    assert arrays["train/ids"] == ["007", "12", "9"]
    assert arrays["train/kind"] == ['New York, "NY"', "two\nlines", ""]
    assert arrays["train/t"] == [[1, 1], [0, 2], [1, 3]]
    assert imported("id,a,b\n123456789012,1,2\n5,3,4\n")["train/ids"] == [123456789012, 5]


def test_rankings_become_places_over_the_labels_of_all_splits():
    Path("r-train.csv").write_text("x,z,order\n1,2,b>a\n3,4,a > c=b\n")
    Path("r-test.csv").write_text("x,z,order\n1,2,d>a>b\n5,6,c>d\n")
    run("import", "r-train.csv", "r-test.csv", "--out", "out.h5")
    arrays = contents("out.h5")
    assert arrays["names/order"] == ["a", "b", "c", "d"]
    assert (arrays["train/order"], arrays["test/order"]) == ([[2, 1, 0, 0], [1, 2, 2, 0]], [[2, 3, 0, 1], [0, 0, 1, 2]])


def test_missing_values_are_nan_or_empty_and_get_a_remark_but_no_mask():
    Path("t.csv").write_text("a,b,class\n1,,x\nNA,2,y\n3,4,?\n5,6,x\n")
    assert "missing in 2 rows" in run("import", "t.csv", "--out", "out.h5").stderr
    arrays = contents("out.h5")
    np.testing.assert_equal(arrays["train/t"], [[1, nan], [nan, 2], [3, 4], [5, 6]])
    assert arrays["train/class"] == ["x", "y", "", "x"]
    assert {name for name in arrays if name.startswith("train/")} == {"train/t", "train/class"}


def test_named_columns_transposing_and_adding_never_replace_an_array():
    Path("t.csv").write_text(CLEAN)
    Path("wide.txt").write_text("1 5 3\n4 5 6\n")
    run("import", "size=t.csv:1-2", "kind=t.csv:label", "--out", "out.h5")
    before = Path("out.h5").read_bytes()
    assert "--transpose more" in error_of(run("import", "more=wide.txt", "--out", "out.h5", code=2))
    assert "replaces no data" in error_of(run("import", "new=t.csv:1", "size=t.csv:2", "--out", "out.h5", code=2))
    assert "Did you mean" in error_of(run("import", "new=t.csv:hieght", "--out", "out.h5", code=2))
    assert Path("out.h5").read_bytes() == before
    run("import", "more=wide.txt", "--transpose", "more", "--out", "out.h5")
    Path("other.csv").write_text("weight,height\n1,2\n")
    run("import", "size=other.csv", "--split", "test", "--out", "out.h5")
    assert contents("out.h5") == {
        "test/size": [[2, 1]],
        "train/size": VALUES,
        "train/kind": ["cat", "dog", "cat"],
        "train/more": [[1, 4], [5, 5], [3, 6]],
        "names/size": ["height", "weight"],
    }


def test_files_of_one_split_share_their_labels_and_ids_only_if_those_agree():
    Path("a.csv").write_text(CLEAN)
    Path("b.csv").write_text(CLEAN)
    run("import", "a.csv", "b.csv", "--out", "out.h5")
    assert sorted(contents("out.h5")) == ["names/a", "names/b", "train/a", "train/b", "train/ids", "train/label"]
    Path("c.csv").write_text(CLEAN.replace("dog", "cat"))
    assert "has other `label`" in error_of(run("import", "c.csv", "--out", "out.h5", code=2))
    run("import", "a.csv", "--out", "one.h5")
    run("import", "c.csv", "--split", "test", "--out", "one.h5")
    assert contents("one.h5")["test/a"] == VALUES


ARFF = """\ufeff% a comment
@RELATION 'toy'\r
@attribute 'first one' NUMERIC
@Attribute second real
@attribute colour { red, 'dark blue' }
@attribute a {0,1}
@attribute b {0,1}

@DATA
"""


@pytest.mark.parametrize(
    "rows", ["1.5, 0, red, 0, 1\n% no\n0,2,'dark blue',1,0,\n", '{0 1.5, 4 1}\n{1 2,2 "dark blue",3 1}\r\n']
)
def test_arff_dense_and_sparse_with_a_label_list(rows):
    Path("toy.xml").write_text('<labels xmlns="x"><label name="b"><label name="a"/></label></labels>')
    assert imported(ARFF + rows, name="toy-train.arff") == {
        "train/toy": [[1.5, 0], [0, 2]],
        "train/colour": ["red", "dark blue"],
        "train/labels": [[0, 1], [1, 0]],
        "names/toy": ["first one", "second"],
        "names/labels": ["a", "b"],
    }
    assert "line 13" in refusal(ARFF + rows.replace("% no\n", "") + "\n{9 1}", name="toy.arff")


def test_libsvm_splits_share_their_columns_and_labels():
    Path("s_train.txt").write_text("2,10 1:0.5 3:2 # note\n 2:1\n")
    Path("s_test.txt").write_text("5 4:1 0:7\r\n")
    run("import", "s_train.txt", "s_test.txt", "--out", "out.h5")
    Path("later").write_text("10 1:3\n")
    run("import", "s=later", "--split", "validation", "--out", "out.h5")
    arrays = contents("out.h5")
    assert arrays["train/s"] == [[0, 0.5, 0, 2, 0], [0, 0, 1, 0, 0]]
    assert (arrays["test/s"], arrays["validation/s"]) == ([[7, 0, 0, 0, 1]], [[0, 3, 0, 0, 0]])
    assert arrays["names/labels"] == ["2", "5", "10"]
    assert (arrays["train/labels"], arrays["validation/labels"]) == ([[1, 0, 1], [0, 0, 0]], [[0, 0, 1]])
    assert imported("+1 1:2 2:1\n-1 2:3\n", name="t.svm")["train/labels"] == [1, -1]
    assert "line 2" in refusal("1 1:2\n1 1:2 1:3\n", name="t.svm")
