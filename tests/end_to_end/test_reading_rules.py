"""No line of a table is lost or invented, and ids and classes come back as they were given. All files are synthetic."""

import gzip
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from product import arrays_in, contents, error_of, run

from tables import imported, learn, pets, predict, read_table, refusal, write_table

RNG = np.random.default_rng(5)


def lines(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [*([header] if header else []), *rows])


def job(row):
    words = np.random.default_rng(row).choice(["check", "teach", "plan", "sell"], 9)
    return f"{11 + row}-1000.00", " ".join(words[:3]) + " " + "abcdefg"[row % 7] * (1 + row // 7), " ".join(words)


TABLES = {
    "years": (["country", 2019, 2020], [(f"land{row}", 100 + row * 37 % 90, 300 + row * 53 % 70) for row in range(30)]),
    "years above fractions": (
        ["Country", 2019, 2020, 2021],
        [("Ab" + "c" * row, 0.5 + row, 1.25, 3.5) for row in range(9)],
    ),
    "genes": (["sample", 7157, 1956, 672], [(f"s{row}", *RNG.uniform(0, 9, 3).round(2)) for row in range(30)]),
    "wavelengths": (["", 400.5, 401.5], [(f"s{row}", *RNG.uniform(0, 1, 2).round(2)) for row in range(30)]),
    "jobs": (["Job Code 2020", "Job Title 2020", "Job Description 2020"], list(map(job, range(60)))),
    "categories": (
        ["colour", "size"],
        [(("red", "blue")[row % 2], ("big", "small")[row % 3 % 2]) for row in range(20)],
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_first_row_that_is_unlike_the_others_is_the_header_and_one_that_is_like_them_is_data(name):
    header, rows = TABLES[name]
    for text in (lines(header, rows), "Exported today\n\n" + lines(header, rows)):
        assert {len(cells) for path, cells in imported(text).items() if path.startswith("train/")} == {len(rows)}
    Path("bare.csv").write_text(lines(None, rows))
    result = run("import", "bare.csv", "--out", "bare.h5", code=2 if name == "jobs" else 0)
    if name == "jobs":
        assert "--header" in error_of(result)
    else:
        assert {len(cells) for cells in contents("bare.h5").values()} == {len(rows)}


def test_new_rows_under_a_header_of_numbers_are_matched_by_it():
    genes = {str(name): RNG.uniform(0, 9, 80).round(2) for name in (7157, 1956, 672, 4609)}
    samples = {"sample": [f"s{row}" for row in range(80)]}
    write_table("genes.csv", {**samples, **genes, "class": np.where(genes["7157"] > 4.5, "ill", "well")})
    learn("genes.csv")
    write_table("new.csv", {name: cells[:2] for name, cells in {**samples, **genes}.items()})
    write_table("moved.csv", {name: cells[:2] for name, cells in {**samples, **dict(reversed(genes.items()))}.items()})
    answers = predict("--data", "new.csv")
    assert list(answers) == ["id", "class", "class:ill", "class:well"] and answers["id"] == ["s0", "s1"]
    assert predict("--data", "moved.csv") == answers


def test_rows_with_an_unknown_mark_are_never_passed_over_as_titles():
    text = "year,month,rain,,sun,,\n" + "".join(
        f"2001,{row},{row}.5,,{'---' if row < 3 else row},,\n" for row in range(40)
    )
    assert 'line 2: in column 4 (sun), "---" is not a number. Give --missing' in refusal(text)
    rows = imported(text, "--missing=---")["train/t"]
    np.testing.assert_equal([len(rows), rows[2], rows[3]], [40, [2001, 2, 2.5, np.nan], [2001, 3, 3.5, 3]])


@pytest.mark.parametrize("short", ["#12,3.5", "# 12,3.5", "#12"])
def test_a_short_row_that_starts_like_a_comment_is_refused(short):
    assert "line 3: it has" in refusal(f"id,a,b\n#11,1.5,2\n{short}\n#13,2.5,3\n")
    assert imported("id,a,b\n#11,1.5,2\n# 12,3.5,4\n")["train/ids"] == ["#11", "# 12"]


@pytest.mark.parametrize("name", ["class", "diagnosis"])
@pytest.mark.parametrize(
    "classes", [("01", "02"), ("+", "-"), ("False", "True"), ("-1", "+1"), ("0.0", "1.0"), ("=A1", "@b")]
)
def test_classes_come_back_as_they_were_given_and_the_answers_can_be_read_again(name, classes):
    table = pets()
    labels = np.where(table.pop("class") == "cat", *classes).tolist()
    write_table("pets.csv", {**table, "id": [f"@u{row}" for row in range(60)], name: labels})
    learn("pets.csv", init=["--labels", name])
    answers = predict("--data", "pets.csv")
    assert [label.removeprefix("'") for label in answers[name]] == labels
    run("import", "pets.csv", f"guess=answers.csv:{name}", "--out", "both.h5")
    both = contents("both.h5")
    assert both["train/ids"] == [f"@u{row}" for row in range(60)]
    assert both["train/guess"] == (both.get(f"train/{name}") or [row[-1] for row in both["train/pets"]])


@pytest.mark.parametrize("late", ["00099", "1e3", "+5", "12345678901234567890", "7.0"])
def test_an_id_keeps_its_spelling_however_late_it_comes(late):
    ids = [*map(str, range(10_000, 12_000)), late]
    assert imported(lines(["id", "a", "b"], [(one, 1.5, 2) for one in ids]))["train/ids"] == ids


def test_a_number_keeps_its_digits_in_the_smallest_type_that_has_them():
    for cells, kind in [
        ("0,255", "u1"),
        ("0.1,-1.234567", "f4"),
        ("1700989663,2", "f8"),
        ("1743450.25,116603.84", "f8"),
    ]:
        imported(f"a,b\n1,2\n{cells}\n")
        values = arrays_in("out.h5", "train")["t"]
        assert (values.dtype, ",".join(np.format_float_positional(x, trim="-") for x in values[1])) == (kind, cells)


def test_marks_for_missing_cells_count_in_text_too_but_not_where_na_is_a_code():
    arrays = imported("town,region,x\nUlm,EU,1\nNA,NA,2\nnull,AS,3\nNone,,4\nUlm,EU,5\n")
    assert (arrays["train/town"], arrays["train/region"]) == (
        ["Ulm", "", "", "None", "Ulm"],
        ["EU", "NA", "AS", "", "EU"],
    )
    assert imported("town,x\nUlm,1\nNA,2\nUlm,3\n", "--text", "town")["train/town"] == ["Ulm", "NA", "Ulm"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "mac_roman"])
def test_text_that_is_not_utf8_is_refused_by_its_line_and_read_once_its_encoding_is_named(encoding):
    text = "town,a,b\n" + "Ulm,1.5,2\n" * 9000 + "Köln,2.5,3\n"
    message = refusal(text.encode(encoding))
    assert "--encoding" in message and f"line {1 if encoding == 'utf-16' else 9002}:" in message
    assert imported(text.encode(encoding), "--encoding", encoding.replace("mac_roman", "macintosh")) == imported(text)


def test_a_wrong_encoding_is_refused():
    assert "line 3: this is not ascii" in refusal("a,b\nx,1\nö,2\n", "--encoding", "ascii")
    assert "iconv --list" in refusal("a,b\nx,1\n", "--encoding", "klingon")


@pytest.mark.parametrize(
    "known, new",
    [
        (["2", "3"], ["2.0", "3.00"]),
        (["07", "x"], ["7", "x"]),
        (["Köln", "NA"], [unicodedata.normalize("NFD", "Köln"), "NA"]),
    ],
)
def test_a_category_is_known_in_another_spelling(known, new):
    write_table("shops.csv", {"shop": known * 30, "x": RNG.normal(size=60).round(2), "label": [*"ab" * 22, *"ba" * 8]})
    learn("shops.csv", "--text", "shop")
    for name, cells in (("known.csv", known), ("new.csv", new)):
        write_table(name, {"shop": cells, "x": [0.5, 0.5]})
    assert "warning" not in run("predict", "run", "--data", "new.csv", "--out", "new-answers.csv").stderr
    assert read_table("new-answers.csv") == predict("--data", "known.csv")
    assert len(set(read_table("new-answers.csv")["label:a"])) == 2


def test_two_forms_of_an_accent_are_one_category():
    text = f"town,a\nKöln,1\nUlm,2\n{unicodedata.normalize('NFD', 'Köln')},3\nUlm,4\n"
    assert imported(text)["train/town"] == ["Köln", "Ulm", "Köln", "Ulm"]


def test_letter_case_matters_only_in_categories():
    titles = ["Ben-Hur", "Ben-hur", *(f"Film {number}" for number in range(40))]
    assert imported(lines(["id", "title"], enumerate(titles)))["train/title"] == titles


def test_a_table_with_names_is_transposed_with_them():
    assert imported("gene,cell0,cell1,cell2\nA,4,1,3\nB,3,0,2.5\n", "--transpose", "t") == {
        "train/t": [[4, 3], [1, 0], [3, 2.5]],
        "train/ids": ["cell0", "cell1", "cell2"],
        "names/t": ["A", "B"],
    }


def test_dotted_dates_are_neither_numbers_nor_ids():
    arrays = imported("datum;wert\n" + "".join(f"{day}.03.2024;{day},5\n" for day in range(10, 20)))
    assert (arrays["train/datum"][0], arrays["train/t"][0], "train/ids" in arrays) == ("10.03.2024", 10.5, False)


@pytest.mark.parametrize("name", ["name", "index", "file", "store_id"])
def test_a_name_alone_makes_no_ids(name):
    assert imported(f"x,{name}\n1.5,a\n2.5,b\n3.5,a\n")[f"train/{name}"] == ["a", "b", "a"]
    assert imported(f"x,{name}\n1.5,0.25\n2.5,0.5\n")["names/t"] == ["x", name]


def test_cell_rangers_peaks_are_columns():
    Path("peaks").mkdir()
    Path("peaks/matrix.mtx").write_text("%%MatrixMarket matrix coordinate integer general\n3 2 2\n1 2 4\n3 1 1\n")
    Path("peaks/barcodes.tsv").write_text("AAAC-1\nAAAG-1\n")
    assert "peaks.bed" in error_of(run("import", "peaks", "--out", "out.h5", code=2))
    Path("peaks/peaks.bed").write_text("chr1\t0\t50\nchr1\t100\t150\nchr2\t0\t50\n")
    run("import", "peaks", "--out", "out.h5")
    assert contents("out.h5") == {
        "train/peaks": [[0, 0, 1], [4, 0, 0]],
        "train/ids": ["AAAC-1", "AAAG-1"],
        "names/peaks": ["chr1:0-50", "chr1:100-150", "chr2:0-50"],
    }


def test_an_unused_column_of_new_rows_may_hold_anything_and_a_used_one_may_not():
    write_table("pets.csv", pets())
    learn("pets.csv")
    write_table("new.csv", pets(4))
    answers = predict("--data", "new.csv")
    write_table("new.csv", {**pets(4), "share": ["12%", "3", "4", "-"], "kind": ["A", "a", "b", "b"]})
    assert predict("--data", "new.csv") == answers
    write_table("new.csv", {**pets(4), "height": ["tall", "low", "tall", "1"]})
    assert 'line 2: in column 1 (height), "tall"' in error_of(
        run("predict", "run", "--data", "new.csv", "--out", "a.csv", code=2)
    )


def test_a_data_file_is_not_much_larger_than_its_values():
    write_table("texts.csv", {f"q{column}": RNG.choice(["yes", "no"], 500) for column in range(200)})
    write_table("flags.csv", {f"f{column}": RNG.integers(2, size=500) for column in range(200)})
    Path("wide.svm").write_text("1 1:1 9999999:1\n0 2:1\n" * 40)
    for name in ("texts.csv", "flags.csv", "wide.svm"):
        run("import", name, "--out", name + ".h5")
        assert Path(name + ".h5").stat().st_size < 1.5 * Path(name).stat().st_size + 20_000, name


def test_a_very_wide_libsvm_model_reads_narrower_and_wider_files():
    Path("wide.svm").write_text("0 1:1 150000:1\n1 2:1\n" * 20)
    run("import", "wide.svm", "--out", "data.h5")
    Path("c.toml").write_text(
        'data.file = "data.h5"\nviews.wide = {type = "binary", hidden = [4], transform = []}\n'
        'tasks.labels.type = "multiclass"'
    )
    run("train", "c.toml", "--out", "run", "--set", "finetune.epochs=1")
    Path("narrow.svm").write_text("0 1:1\n1 2:1\n")
    Path("wider.svm").write_text("0 1:1 160000:1\n1 2:1\n")
    assert predict("--data", "narrow.svm") == predict("--data", "wider.svm")


def test_a_line_beyond_the_limit_is_refused():
    Path("long.csv.gz").write_bytes(gzip.compress(b"a,b\n" + b"1" * 33_000_000, 1))
    assert "line 2: it is longer than 32 MB" in error_of(run("import", "long.csv.gz", "--out", "out.h5", code=2))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('text\tclass\n"so it began\tpos\nfine film\tneg\nit ended"\tneg\ngood one\tpos\n', "t.tsv"),
        ('size,kind,class\n1,big,a\n2,",b\n3,small,a\n4,",b\n', "t.csv"),
    ],
)
def test_a_quote_swallows_no_rows(text, name):
    assert "--quotes no" in refusal(text, name=name)
    assert len(imported(text, "--quotes", "no", name=name)["train/class"]) == 4
    assert len(imported(text, "--quotes", "yes", name=name)["train/class"]) == 2


@pytest.mark.parametrize(
    "footer", ["Total,8,8\nSource: ONS,,\n", ",8,8\n", "Insgesamt,8,8\n", "Last updated today,,\n"]
)
def test_totals_and_notes_are_refused_by_the_line_to_skip(footer):
    table = "region,a,b\nN,1,2\nS,3,5\nE,4,1\n"
    assert "--skip 5" in refusal(table + footer)
    np.testing.assert_equal(imported(table + footer, "--skip", "5-"), imported(table))


def test_a_second_header_and_a_ruler_are_no_rows():
    header, rows = "city,colour,class\n", "Rome,red,yes\nOslo,blue,no\n"
    clean = imported(header + rows + rows)
    np.testing.assert_equal(imported(header + rows + header + rows), clean)
    np.testing.assert_equal(imported(header + "----,------,-----\n" + rows + rows), clean)


def test_formatted_numbers_are_refused_with_the_flag_that_reads_them():
    text = 'price,share,change,shop\n"$1,462",58.8%,\u22121.5,"A,B"\n$20,3%,2,C\n'
    assert "--strip" in refusal(text)
    table = imported(text, "--strip", "$", "--strip", ",", "--strip", "%")
    np.testing.assert_allclose(table["train/t"], [[1462, 58.8, -1.5], [20, 3, 2]], rtol=1e-6)
    np.testing.assert_equal(table["train/shop"], imported('n,shop\n1,"A,B"\n2,C\n')["train/shop"])


def test_numbers_do_not_become_categories_where_most_cells_are_a_mark():
    def table(mark):
        return lines(["level", "other"], [(row + 0.5 if row % 3 == 0 else mark, row % 7) for row in range(60)])

    assert "--missing" in refusal(table(".."))
    np.testing.assert_equal(imported(table("\\N")), imported(table("")))


def test_categories_with_a_sign_are_no_rankings_and_a_first_column_of_phrases_is_no_ids():
    rows = [(f"good film {row}", ["BMI>30", "BMI>25"][row % 2], row % 5) for row in range(30)]
    table = imported(lines(["product", "size", "x"], rows))
    assert "train/ids" not in table and "BMI>30" in str(table["train/size"])
