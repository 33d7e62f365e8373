"""Groups, and inputs that are named like labels."""

import manywing
import numpy as np
import pandas as pd
import pytest
from in_python import assert_same_model
from product import run

QUICK = {"finetune.epochs": 2, "threads": 1}


def visits():
    rng = np.random.default_rng(1)
    who = rng.permutation(np.arange(200) // 5)
    frame = pd.DataFrame({"who": [f"P{number}" for number in who], "a": rng.normal(size=200).astype("f4")})
    return frame.assign(b=rng.normal(size=200).astype("f4")), pd.Series(rng.integers(0, 2, 40)[who], name="ill")


def test_groups_by_name_by_value_and_by_default_give_the_model_of_the_command():
    X, y = visits()
    manywing.write_dataset("data.h5", X, y)
    settings = [
        word for key, value in {**QUICK, "data.test_fraction": 0}.items() for word in ("--set", f"{key}={value}")
    ]
    run("train", "data.h5", "--labels", "ill", "--groups", "who", "--out", "run", *settings)
    numbers = X[["a", "b"]]
    by_name = manywing.Classifier(settings=QUICK).fit(X, y, groups="who")
    assert_same_model(by_name, "run")
    assert len(by_name.predict(numbers)) == len(by_name.predict(X)) == 200
    codes = [int(name[1:]) for name in X["who"]]
    assert_same_model(manywing.Classifier(settings=QUICK).fit(numbers, y, groups=codes), "run")
    with pytest.warns(UserWarning, match='Taking "patient_id" for 40 groups'):
        assert_same_model(manywing.Classifier(settings=QUICK).fit(X.rename(columns={"who": "patient_id"}), y), "run")


def test_groups_go_with_a_config_and_need_a_value_for_each_row(tmp_path):
    X, y = visits()
    config = tmp_path / "job.toml"
    config.write_text("views.X.type = 'real'\ntasks.ill.type = 'multiclass'")
    classifier = manywing.Classifier(config=config, settings=QUICK)
    assert 'groups = "groups"' in classifier.fit(X, y, groups="who").model_.config
    with pytest.raises(ValueError, match='"groups" has 3 rows'):
        classifier.fit(X, y, groups=[1, 2, 3])


@pytest.mark.parametrize("name", ["label", "target", "y", "category"])
def test_no_name_drops_an_input_beside_y(name):
    rng = np.random.default_rng(1)
    kind = rng.integers(0, 4, 200)
    X, price = pd.DataFrame({name: kind, "w": rng.normal(size=200)}), 50 * kind + rng.normal(size=200)
    assert manywing.Regressor(settings={"finetune.epochs": 60}).fit(X, price).score(X, price) > 0.9


def test_classes_of_one_row_each_are_all_learnt():
    X, y = np.eye(40), np.arange(40)
    assert manywing.Classifier(settings={"finetune.epochs": 200}).fit(X, y).score(X, y) == 1


def test_n_components_keeps_the_layers_below():
    X, y = visits()
    assert "hidden = [128, 128, 7]" in manywing.Classifier(7, settings=QUICK).fit(X[["a", "b"]], y).model_.config
