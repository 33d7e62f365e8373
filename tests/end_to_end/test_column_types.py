"""Dates, lists of tags, words, many categories and tables of unlike columns."""

import csv
import datetime
import tomllib
import unicodedata
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from product import arrays_in, assert_same_parameters, error_of, metrics, reseal, run, write_data

ALONE = ("--quiet", "--set", "threads=1")
QUICK = (*ALONE, "--set", "finetune.epochs=2")
GENRES = np.array(["Action", "Comedy", "Drama", "Film noir", "Horror", "Western"])


def write_table(path, **columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def read_table(path):
    with open(path, newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows] for name in rows[0]}


def predict(model, *flags, **columns):
    run("predict", model, "--data", write_table("new.csv", **columns), "--out", "answers.csv", "--force", *flags)
    return read_table("answers.csv")


def texts(cells):
    return np.array(cells, dtype=h5py.string_dtype())


def types_of(**arrays):
    write_data("data.h5", {"train": arrays})
    return {name: view["type"] for name, view in tomllib.loads(run("init", "data.h5").stdout)["views"].items()}


def views_of(run_folder):
    return tomllib.loads(Path(run_folder, "config.toml").read_text())["views"]


def accuracy_of(run_folder):
    (task,) = metrics(run_folder)["tasks"].values()
    return task["accuracy"]


def moments(rows, first_year=2019, years=3, seed=1):
    minutes = np.random.default_rng(seed).integers(0, years * 365 * 1440, rows)
    return [datetime.datetime(first_year, 1, 1) + datetime.timedelta(minutes=int(count)) for count in minutes]


def train_on_dates(out, cells, *flags, **options):
    write_table("dates.csv", size=np.arange(len(cells)) % 7 / 2, day=cells, label=["a", "b"] * (len(cells) // 2))
    return run("train", "dates.csv", "--out", out, *QUICK, *flags, **options)


def tag_flags(rows, seed=1):
    flags = np.random.default_rng(seed).random((rows, len(GENRES))) < 0.3
    flags[~flags.any(axis=1), 2] = True
    return flags


def tag_lists(flags, separator="|"):
    return [separator.join(GENRES[row]) for row in flags]


@pytest.mark.parametrize(
    "spellings",
    [
        ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%-m/%-d/%y", "%d-%m-%Y", "%d-%b-%y", "%B %-d, %Y", "%Y-%m-%d 00:00:00"],
        ["%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.000+00:00", "%m/%d/%Y %-I:%M %p", "%a, %d %b %Y %H:%M:%S GMT"],
    ],
)
def test_the_spellings_of_dates_give_one_model(spellings):
    for number, spelling in enumerate(spellings):
        train_on_dates(f"run{number}", [moment.strftime(spelling) for moment in moments(60)])
        assert views_of(f"run{number}")["day"]["type"] == "date"
        assert_same_parameters("run0", f"run{number}")


@pytest.mark.slow
def test_the_cycles_of_dates_carry_over_to_later_years():
    def columns(dates):
        return {"size": np.arange(len(dates)) % 5 / 2, "at": [date.isoformat() for date in dates]}

    def is_busy(date):
        return "busy" if (date.month in (6, 7, 8)) != (date.weekday() >= 5) and 8 <= date.hour < 20 else "calm"

    known, later = moments(3000), moments(300, first_year=2031, seed=2)
    run("train", write_table("known.csv", **columns(known), label=map(is_busy, known)), "--out", "run", *ALONE)
    right = np.array([is_busy(date) for date in later])
    assert np.mean(predict("run", **columns(later))["label"] == right) > 0.93 > np.mean(right == "calm") + 0.1


def test_a_date_beyond_a_short_history_counts_as_its_last():
    days = [datetime.date(2024, 3, 4) + datetime.timedelta(weeks=row % 20) for row in range(200)]
    labels = ["late" if day.month > 5 else "early" for day in days]
    run("train", write_table("known.csv", day=days, label=labels), "--out", "run", *ALONE)
    answers = predict("run", day=[max(days), "2024-12-25", "9999-12-31", min(days), "1900-01-01"])
    assert answers["label"] == ["late"] * 3 + ["early"] * 2
    assert len(set(answers["label:late"])) == 2


def test_an_order_that_the_dates_leave_open_must_be_given():
    dates = [datetime.date(2015 + row % 5, 1 + row % 12, 1 + row % 11) for row in range(60)]
    month_first = [date.strftime("%m/%d/%Y") for date in dates]
    assert "--dates" in error_of(train_on_dates("run", month_first, code=2))
    train_on_dates("run", month_first, "--dates", "mdy")
    train_on_dates("iso", dates)
    assert_same_parameters("run", "iso")

    run(
        "import",
        write_table("open.csv", size=np.arange(60) % 7 / 2, day=month_first, label=["a", "b"] * 30),
        "--out",
        "open.h5",
    )
    assert 'day.dates = "dmy"' in run("init", "open.h5", "--dates", "dmy").stdout
    Path("job.toml").write_text(run("init", "open.h5").stdout)
    run("train", "job.toml", "--out", "from_config", "--dates", "dmy", *QUICK)
    assert views_of("from_config")["day"]["dates"] == "dmy"


def test_new_dates_follow_their_own_order_or_else_that_of_training():
    train_on_dates("run", [moment.strftime("%m/%d/%Y") for moment in moments(60)])
    march, april, _ = predict("run", day=["2020-03-04", "2020-04-03", "2020-04-25"], size=[1] * 3)["label:a"]
    assert march != april
    assert predict("run", day=["03/04/2020"], size=[1])["label:a"] == [march]
    assert predict("run", "--dates", "dmy", day=["03/04/2020"], size=[1])["label:a"] == [april]
    assert predict("run", day=["03/04/2020", "25/04/2020"], size=[1, 1])["label:a"][0] == april


@pytest.mark.parametrize("cell", ["soon", "30/02/2020", "12/25/2020"])
def test_a_cell_that_is_no_date_of_its_column_is_named(cell):
    cells = [moment.strftime("%d/%m/%Y") for moment in moments(60)]
    cells[41] = cell
    assert f'row 41 is "{cell}"' in error_of(train_on_dates("run", cells, code=2))


def test_tags_are_flags_whatever_separates_them():
    flags = tag_flags(400)
    labels = np.where(flags[:, 0] & ~flags[:, 3], "loud", "quiet")
    for name, separator in {"bar": "|", "semicolon": ";", "comma": ", "}.items():
        table = write_table("films.csv", genres=tag_lists(flags, separator), label=labels)
        run("train", table, "--out", name, *ALONE)
        assert_same_parameters("bar", name)
    assert arrays_in("bar/model.h5")["transforms/views/genres/vocabulary"].astype(str).tolist() == GENRES.tolist()
    assert accuracy_of("bar") == 1
    spellings = ["Action|Drama", "Drama | Action|Action", "Action|Opera|Drama", "Action;Drama", "['Action', 'Drama']"]
    answers = predict("bar", genres=[*spellings, "Film noir|Action"])
    assert answers["label"] == ["loud"] * 5 + ["quiet"]
    assert len(set(answers["label:loud"][:5])) == 1


def test_a_label_of_tag_lists_is_a_set_of_labels():
    flags = tag_flags(500)
    signs = flags + np.random.default_rng(2).normal(0, 0.05, flags.shape)
    inputs = {f"x{c}": signs[:, c] for c in range(len(GENRES))}
    table = write_table("films.csv", **inputs, genres=tag_lists(flags))
    run("train", table, "--labels", "genres", "--out", "run", *ALONE)
    answers = predict("run", **inputs)
    assert list(answers)[2:] == [f"genres:{genre}" for genre in GENRES]
    assert np.mean(np.array(answers["genres"]) == tag_lists(flags)) > 0.97


def test_impute_writes_dates_and_tags_and_keeps_the_known_ones():
    dates = sorted(moment.date() for moment in moments(400))
    age = np.array([(date - dates[0]).days for date in dates]) / 10
    whole = {
        "day": [date.strftime("%d %b %Y") for date in dates],
        "kinds": ["old|rare" if value < 50 else "rare | new" for value in age],
    }
    given = {name: list(cells) for name, cells in whole.items()}
    given["day"][100], given["day"][300], given["kinds"][20], given["kinds"][380] = "", "NaT", "", ""
    run("train", write_table("rows.csv", age=age, **given), "--out", "run", *QUICK)
    run("impute", "run", "--data", "rows.csv", "--out", "filled.csv")
    filled = read_table("filled.csv")
    for row in (100, 300):
        assert abs((datetime.date.fromisoformat(filled["day"][row]) - dates[row]).days) < 30
        whole["day"][row] = filled["day"][row]
    whole["kinds"][380] = "new|rare"
    assert {name: filled[name] for name in whole} == whole


@pytest.mark.parametrize("model", ["dbn", "dwh"])
def test_the_papers_models_draw_dates_and_tags(model):
    write_data(
        "data.h5", {"train": {"day": texts([*map(str, moments(80))]), "genres": texts(tag_lists(tag_flags(80)))}}
    )
    Path("job.toml").write_text(f'model = "{model}"\npretrain.epochs = 2\n' + run("init", "data.h5").stdout)
    run("train", "job.toml", "--out", "run", *ALONE)
    run("sample", "run", "--rows", 20, "--steps", 5, "--out", "drawn.csv")
    drawn = read_table("drawn.csv")
    assert {datetime.datetime.fromisoformat(cell).year for cell in drawn["day:#0"]} <= {2019, 2020, 2021}
    assert set() < {tag for cell in drawn["genres:#0"] if cell for tag in cell.split("|")} <= set(GENRES)


def test_text_that_only_resembles_dates_or_lists_is_neither():
    rng = np.random.default_rng(1)
    found = types_of(
        town=texts(rng.choice(["Portland, OR", "Portland, ME", "Salem, OR", "New York, New York", "Austin, TX"], 300)),
        season=texts([f"{year}-{(year + 1) % 100:02}" for year in rng.integers(2005, 2020, 300)]),
        version=texts([f"1.{row % 4}.{row % 13}" for row in range(300)]),
        price=texts([f"${a},{b}" for a, b in rng.integers(100, 105, (300, 2))]),
        note=texts([f"we came on day {row}, and it rained, so room {row} was cold" for row in range(300)]),
        headline=texts([f"Storm number {row} hits the coast | The Daily" for row in range(300)]),
    )
    categories = dict.fromkeys(["town", "season", "version", "price"], "categorical")
    assert found == categories | {"note": "count", "headline": "count"}


def test_lists_are_found_also_if_they_are_rare_or_their_tags_are():
    rng = np.random.default_rng(1)
    found = types_of(
        cast=texts(["|".join(f"Actor No{one}" for one in rng.integers(0, 1500, 3)) for _ in range(300)]),
        mostly_one=texts([";".join(rng.choice(GENRES, 2 if row % 20 == 0 else 1)) for row in range(300)]),
        printed=texts([str(GENRES[row].tolist()) for row in tag_flags(300)]),
    )
    assert found == dict.fromkeys(["cast", "mostly_one", "printed"], "tags")


def train_on_reviews():
    rng = np.random.default_rng(1)
    telling = [["übel", "плохо"], ["schön", "отлично"]]
    filling = ["das", "ist", "ein", "film", "sehr", "war"]
    reviews = [" ".join([*rng.choice(filling, 5), rng.choice(telling[row % 2])]) for row in range(200)]
    run("train", write_table("reviews.csv", text=reviews, label=["neg", "pos"] * 100), "--out", "run", *ALONE)


def test_a_word_is_the_same_in_any_case_and_form():
    train_on_reviews()
    words = ["übel", "Übel", unicodedata.normalize("NFD", "ÜBEL"), "übel\N{GRINNING FACE}", "«übel»", "Плохо"]
    answers = predict("run", text=[f"das ist {word}" for word in words])
    assert answers["label"] == ["neg"] * 6
    assert len(set(answers["label:neg"][:5])) == 1


def test_a_vocabulary_of_an_earlier_release_keeps_its_rule():
    train_on_reviews()
    reseal(Path("run/model.h5"), lambda file: file["transforms/views/text"].attrs.pop("text"))
    small, capital, without = predict("run", text=["das ist übel", "DAS ist Übel", "das ist"])["label:neg"]
    assert small != capital == without


def test_a_model_that_took_dates_and_tags_as_categories_keeps_doing_so():
    days = [f"2020-01-{1 + row % 5:02}" for row in range(60)]
    write_table("rows.csv", day=days, genres=["a|b", "b", "a"] * 20, label=["x", "y"] * 30)
    as_categories = ("--set", "views.day.type=categorical", "--set", "views.genres.type=categorical")
    run("train", "rows.csv", "--out", "run", *QUICK, *as_categories)
    answers = predict("run", day=["2020-01-02", "2020/01/02", "x"], genres=["a|b", "b|a", "x"])["label:x"]
    assert answers[0] != answers[1] == answers[2]


def test_flags_beside_an_age_are_no_counts():
    rng = np.random.default_rng(1)
    age, pressure = rng.integers(40, 80, 1500), rng.integers(100, 200, 1500)
    flags = {f"flag{c}": rng.binomial(1, 0.3, 1500) for c in range(19)}
    labels = np.where(4 * age + pressure > 390, "ill", "well")
    run("train", write_table("rows.csv", **flags, age=age, pressure=pressure, label=labels), "--out", "run", *ALONE)
    assert accuracy_of("run") > 0.9


def test_only_like_columns_are_counts():
    rng = np.random.default_rng(1)
    words = rng.poisson(rng.gamma(2, 0.5, (600, 1)) * 20 / np.arange(1, 41))
    one_hot = np.eye(200)[rng.integers(0, 200, 600)]
    found = types_of(
        words=words,
        with_age=np.column_stack([words, rng.integers(18, 90, 600)]),
        with_flags=np.column_stack([words[:, :15], rng.binomial(1, 0.4, (600, 8))]),
        with_income=scipy.sparse.csr_matrix(np.column_stack([one_hot, rng.exponential(3000, 600).round()])),
    )
    assert found == {"words": "count", "with_age": "real", "with_flags": "real", "with_income": "real"}


@pytest.mark.parametrize("labels", [False, True])
def test_sparse_weights_are_prepared_as_counts_are(labels):
    rng = np.random.default_rng(1)
    counts = rng.poisson(0.03, (200, 300)) * 2
    weights = counts * rng.uniform(0.05, 0.15, 300)
    table = np.column_stack([weights, rng.uniform(18, 90, 200)])
    arrays = {"counts": counts, "weights": weights, "table": table}
    arrays = {name: scipy.sparse.csr_matrix(values) for name, values in arrays.items()}
    write_data("data.h5", {"train": arrays | ({"class": np.arange(200) % 2} if labels else {})})
    run("train", "data.h5", "--out", "run", *QUICK)
    steps = {name: view["transform"] for name, view in views_of("run").items()}
    assert steps["weights"] == (["sqrt", "unit"] if labels else steps["counts"])
    assert "standardize" in steps["table"]


def test_thousands_of_categories_are_a_view():
    shops = texts([f"shop{row % 12_000}" for row in range(36_000)])
    assert types_of(shop=shops, size=np.arange(36_000) % 9 / 2)["shop"] == "categorical"


def test_one_column_of_categories_trains():
    colours = ["red", "green", "blue"] * 40
    run("train", write_table("rows.csv", colour=colours, label=["a", "b"] * 60), "--out", "run", *QUICK)
    assert list(views_of("run")) == ["colour"]


def test_too_many_views_are_refused():
    write_data("data.h5", {"train": {f"c{c}": texts(["a", "b"] * 3) for c in range(2002)}})
    assert "at most 2000 views" in error_of(run("init", "data.h5", code=2))
    views = "".join(f'views.c{c}.type = "categorical"\n' for c in range(2001))
    Path("job.toml").write_text(f'data.file = "data.h5"\n{views}')
    assert "2001 views, and the limit is 2000" in error_of(run("train", "job.toml", "--out", "run", code=2))
