"""The files of answers: which names they take, what they replace, and what they escape."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from product import error_of, run

from tables import learn, pets, predict, write_table

VERBS = {"embed": [], "predict": [], "cluster": ["--clusters", 2]}


@pytest.fixture
def pet_model():
    write_table("pets.csv", pets())
    learn("pets.csv", settings=["finetune.epochs=1"])


def write(verb, out, *more, **options):
    return run(verb, "run", *VERBS[verb], "--out", out, *more, **options)


def keeps_marks():
    try:
        os.setxattr(".", "user.trial", b"")
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    ("verb", "table"),
    [
        ("predict", "id,chr1:100-200,chr1:300-400\ns1,1,3\n"),
        ("predict", "id,class,class:source\ns1,cat,vet\n"),
        ("cluster", "id,cluster\ns1,tumour\ns2,stroma\n"),
        ("cluster", "id,cluster\ns1,1\ns2,2\n"),
        ("embed", "id,embedding:0,remark\ns1,1,mine\n"),
    ],
)
def test_a_users_table_that_starts_like_ours_is_spared(pet_model, verb, table):
    Path("mine.csv").write_text(table)
    assert "--force" in error_of(write(verb, "mine.csv", code=2))
    assert Path("mine.csv").read_text() == table


def test_our_own_tables_are_replaced_and_so_are_copies_that_say_what_they_are(pet_model):
    for verb in VERBS:
        write(verb, f"{verb}.tsv")
        write(verb, f"{verb}.tsv", "--split", "train")
    for verb in ("embed", "predict"):
        write(verb, shutil.copyfile(f"{verb}.tsv", f"copy-of-{verb}.tsv"))


def test_a_table_that_the_user_has_made_or_edited_is_spared_however_like_ours_it_is(pet_model):
    if not keeps_marks():
        pytest.skip("this file system has no extended attributes")
    Path("mine.csv").write_text("id,cluster\ns1,0\ns2,0\ns3,1\n")
    write("cluster", "mine.csv", code=2)
    for verb in VERBS:
        write(verb, f"{verb}.csv")
        with open(f"{verb}.csv", "a") as table:
            table.write("checked,0\n")
        assert "--force" in error_of(write(verb, f"{verb}.csv", code=2))


def test_a_name_that_promises_another_format_is_refused(pet_model):
    for out in ("out.h5ad", "out.H5MU", "out.npy", "out.parquet", "out.csv.gz"):
        for result in (write("embed", out, "--force", code=2), run("import", "pets.csv", "--out", out, code=2)):
            assert "End its name in .h5" in error_of(result)
    assert not list(Path().glob("*out.*"))


def test_signs_and_handles_are_written_as_they_are():
    ids = [f"@u{row}" for row in range(60)]
    write_table("signs.csv", {**pets(), "id": ids, "class": np.where(np.arange(60) % 2, "+", "-")})
    learn("signs.csv")
    answers = predict("--split", "all")
    assert (answers["id"], answers["class"]) == (ids, ["-", "+"] * 30)
