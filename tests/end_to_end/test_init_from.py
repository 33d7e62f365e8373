import os

import numpy as np
import pytest
from product import (
    CONFIG,
    arrays_in,
    assert_same_parameters,
    error_of,
    log,
    parameters,
    run,
    small_arrays,
    train,
    train_arguments,
    write_data,
)

PLAIN = (
    'data.file = "data.h5"\nbatch_size = 10\nfinetune.epochs = 2\npretrain.epochs = 1\ntasks.places.type = "ranking"\n'
)
VIEWS = 'views.real.type = "real"\nviews.count.type = "count"\nviews.tags.type = "binary"\n'


def train_from(source, out, *settings, config=PLAIN + VIEWS, **options):
    return run(*train_arguments(out, *settings, config=config), "--init-from", source, **options)


def unchanged(first, second):
    a, b = parameters(first), parameters(second)
    return {
        name.removesuffix("/weight") for name in b if name.endswith("weight") and np.array_equal(a.get(name), b[name])
    }


def test_one_pretraining_and_then_fine_tuning_is_the_whole_run(data):
    train("whole")
    train("pretrained", "tasks.class.enabled=false", "tasks.labels.enabled=false")
    train_from("pretrained/model.h5", "tuned", config=CONFIG, ranks=1)
    assert {line["stage"] for line in log("tuned")} == {"finetune"}
    assert_same_parameters("whole", "tuned")


def test_other_data_and_tasks_keep_the_sizes_the_statistics_and_the_frozen_layers(data):
    train("source")
    write_data("other.h5", {"train": small_arrays(90, 7)})
    train_from("source", "tuned", "data.file=other.h5", 'finetune.freeze=["views/real", "joint"]', ranks=2)
    assert unchanged("source", "tuned") == {"views/real/0", "joint/0"}
    np.testing.assert_equal(*(arrays_in(f"{name}/model.h5", "transforms/views") for name in ("source", "tuned")))


@pytest.mark.parametrize("order", [[2, 1, 0], [3, 0, 1, 2]])
def test_a_task_on_a_view_takes_the_columns_that_the_view_inherits(order):
    values = np.random.default_rng(1).normal(size=(60, 4)) + np.array([0, 2, 4, 6])
    names = np.array(list("abcd"), "S")
    write_data("data.h5", {"train": {"x": values[:, :3]}, "names": {"x": names[:3]}})
    write_data("other.h5", {"train": {"x": values[:, order]}, "names": {"x": names[order]}})
    config = 'batch_size = 10\nviews.x = {type = "real", transform = []}\npretrain.epochs = 1\nfinetune.epochs = 2'
    train("source", "data.file=data.h5", config=config)
    for name in ("data", "other"):
        train_from("source", name, f"data.file={name}.h5", "tasks.x.type=regression", config=config)
    assert_same_parameters("data", "other")
    assert list(arrays_in("other/model.h5")["transforms/tasks/x/headings"]) == list(names[:3])


def test_only_layers_that_the_source_lacks_are_pretrained(data):
    train("source", "views.tags.enabled=false")
    train_from("source", "tuned", "finetune.epochs=0")
    assert unchanged("source", "tuned") == {"views/real/0", "views/count/0"}
    assert [list(line["losses"]) for line in log("tuned")] == [["tags"], ["joint"]]


def test_such_a_run_resumes_without_its_source(data):
    train("source")
    train_from("source/model.h5", "whole", "finetune.epochs=4")
    train_from("source/model.h5", "parts")
    os.remove("source/model.h5")
    train_from("source/model.h5", "parts", "finetune.epochs=4")
    assert_same_parameters("whole", "parts")


def test_a_source_that_does_not_fit_is_refused(data):
    train("source")
    assert "views.count has type" in error_of(train_from("source", "run", "views.count.type=real", code=2))
    assert "has 12 columns" in error_of(train_from("source", "run", "views.real.array=count", code=2))
    assert "no layer that fits" in error_of(
        train_from("source", "run", config=PLAIN + 'views.x = {type = "real", array = "real"}', code=2)
    )
    assert "No such file" in error_of(train_from("absent.h5", "run", code=2))
