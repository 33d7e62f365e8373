import pytest
from marks import slow
from product import RECIPES, assert_same_parameters, metrics, resume_from, run, timeless_log, train

MMH = ("model=mmtwh", "joint.hidden=[4]", "tasks.labels.enabled=false", "harmonium.c1=[0.02, 0.1]", "pretrain.epochs=4")
SETTINGS = {
    "dbn": (
        "views.tags.mask=mask",
        "views.count.hidden=[40, 30]",
        "pretrain.persistent=true",
        "finetune.select=retrieval",
    ),
    "cg": ("finetune.optimizer=cg", "finetune.epochs=8", "views.count.type=replicated_softmax", "batch_size=5"),
    "tempered": ("pretrain.temperatures=3", "views.tags.mask=mask"),
    "mmh": (*MMH, "model=mmh"),
    "mmtwh": MMH,
}


@pytest.mark.parametrize("name", [name if name in ("dbn", "mmtwh") else slow(name) for name in SETTINGS])
def test_any_number_of_ranks_and_any_stop_give_the_same_bits(data, name):
    settings = ("reproducible=true", "batch_size=23", *SETTINGS[name])
    train("on1", *settings)
    for ranks in (2, 3, 4, 7):
        train(f"on{ranks}", *settings, "checkpoint.every_steps=5", "checkpoint.keep=100", ranks=ranks)
    resume_from("on2", 1, *settings, ranks=3)
    for other in ("on2", "on3", "on4", "on7", "resumed"):
        assert_same_parameters("on1", other)
        assert timeless_log("on1") == timeless_log(other)
        assert metrics("on1") == metrics(other)


def test_it_is_the_default_mode_to_rounding(data):
    for mode in ("true", "false"):
        train(mode, f"reproducible={mode}", "pretrain.epochs=1", "finetune.epochs=1", ranks=2)
    assert_same_parameters("true", "false", tolerance=2e-5)


@pytest.mark.slow
def test_the_full_shape_gives_the_same_bits_too():
    run("generate", "--train-rows", 700, "--test-rows", 0, "--out", "data.h5")
    settings = (
        "data.file=data.h5",
        "reproducible=true",
        "pretrain.epochs=1",
        "finetune.epochs=1",
        "views.tags.type=binary",
    )
    for ranks in (1, 2, 3, 4, 7):
        train(f"on{ranks}", *settings, config=RECIPES / "demo.toml", ranks=ranks)
        assert_same_parameters("on1", f"on{ranks}")
