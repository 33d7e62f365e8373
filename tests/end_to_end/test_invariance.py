"""No model depends on its ranks, its threads or its stops. A new model or variant needs only an entry in VARIANTS."""

from typing import NamedTuple

import numpy as np
import pytest
import scipy.sparse
from marks import slow
from mixtures import coded_views
from product import (
    DBN,
    HARMONIUM,
    NETWORK,
    RECIPES,
    TOPIC_MODEL,
    arrays_in,
    assert_same_parameters,
    checkpoints,
    dense,
    log,
    metrics,
    resume_from,
    run,
    small_arrays,
    timeless_log,
    train,
    with_gaps,
    write_data,
)


class Variant(NamedTuple):
    config: str
    settings: tuple = ()
    rounding: float = 2e-5
    """How far other ranks or threads may move a parameter without `reproducible`."""


CODED = ("ordinal", "rank", "beta", "interval")
MASK = "views.tags.mask=mask"
GAPS = (
    *(f"views.{name}.array=gappy_{name}" for name in ("real", "count", "tags")),
    "views.real.missing=mark",
    "views.count.missing=ignore",
    "views.tags.missing=ignore",
)
UNITS = (
    *(f"views.{kind}={{type = '{kind}', hidden = [5], missing = 'mark'}}" for kind in CODED),
    "tasks.stars.type=ordinal",
)
NEIGHBOURS = (
    "views.count={type = 'real', transform = ['sqrt', 'unit', 'rbf:30', 'standardize'], hidden = [9], drop_view = 0.2}",
    "tasks.alike={type = 'neighbours', array = 'tags', transform = ['idf', 'unit', 'pca:3'], mask = 'mask'}",
    "tasks.class.type=max_margin",
    "finetune.schedule=linear",
)
AGREEMENT = ("tasks.agree.type=agreement", "views.real.transform=whiten:4", "views.count.mask=mask")
DIRECT = (*AGREEMENT, "tasks.class.enabled=false", "tasks.labels.enabled=false", "data.batch_key=site")
SPARSE = ("views.words={type = 'binary', hidden = [16]}", "finetune.sparse_updates=true")
CG = ("finetune.optimizer=cg", "views.real.hidden=[5, 4]", "views.count.type=replicated_softmax")
SEARCH = ("harmonium.c1=[0.02, 0.1]", "pretrain.epochs=4")
TOPICS = ("pretrain.epochs=12", "views.places.type=categorical", MASK, GAPS[0], "views.real.missing=mark")
WEIGHTS = ("data.weights=weights", "tasks.class.class_weight=balanced")
STREAMED = "data.memory=14kB"

VARIANTS = {
    "members": Variant(NETWORK, (MASK, "views.tags.drop_view=0.3", "members=5", *WEIGHTS)),
    "members-gaps": Variant(NETWORK, (*GAPS, *SPARSE, *AGREEMENT, "members=2", "finetune.epochs=6"), 1e-3),
    "network": Variant(NETWORK, (MASK, "views.tags.drop_view=0.3", *WEIGHTS)),
    "network-neighbours": Variant(NETWORK, (*NEIGHBOURS, "finetune.select=retrieval"), 1e-4),
    "network-agreement": Variant(NETWORK, AGREEMENT, 1e-3),
    "network-direct": Variant(NETWORK, (*DIRECT, "views.tags.transform=[]", "views.tags.weight=0.5"), 5e-3),
    "network-direct-streamed": Variant(NETWORK, (*DIRECT, "data.memory=20kB"), 5e-3),
    "network-gaps": Variant(NETWORK, (*GAPS, "tasks.gappy_real.type=neighbours", "tasks.gappy_tags.type=logistic")),
    "network-sparse": Variant(NETWORK, SPARSE),
    "network-sparse-apart": Variant(
        NETWORK, (*SPARSE, *AGREEMENT, "finetune.optimizer=sgd", "parallel.shared_memory=false")
    ),
    # With some seeds, the rounding changes the course of the run within a few steps.
    "network-streamed": Variant(NETWORK, (*AGREEMENT, STREAMED, "seed=3"), 1e-3),
    "dbn": Variant(DBN, (MASK, "views.count.hidden=[40, 30]", "pretrain.persistent=true")),
    # The threads divide the visible units of a joint layer that is this wide.
    "dbn-wide": Variant(DBN, (*GAPS, MASK, "views.count.hidden=[40, 90]", "finetune.freeze=['views/tags']")),
    "dbn-sgd": Variant(DBN, ("finetune.optimizer=sgd", "tasks.near={type = 'neighbours', array = 'labels'}")),
    "dbn-cg": Variant(DBN, CG, 1e-4),
    "dbn-cg-gaps": Variant(
        DBN, (*CG, *GAPS, "views.real.transform=['standardize', 'pca:3']", "tasks.gappy_count.type=poisson"), 1e-4
    ),
    "dbn-tempered": Variant(DBN, ("pretrain.temperatures=3", MASK)),
    "dbn-gaps": Variant(DBN, (*GAPS, "pretrain.persistent=true", "tasks.gappy_real.type=regression")),
    "dbn-unit-types": Variant(DBN, UNITS),
    "dbn-streamed": Variant(DBN, ("joint.hidden=[12, 6]", "finetune.freeze=['views/tags']", STREAMED)),
    "dwh": Variant(HARMONIUM, ("model=dwh",)),
    "twh": Variant(HARMONIUM, ("model=twh", "tasks.class.mask=mask")),
    "mmh": Variant(HARMONIUM, (*SEARCH, "tasks.class.mask=mask")),
    "mmh-streamed": Variant(HARMONIUM, (STREAMED,)),
    "mmtwh-gaps": Variant(HARMONIUM, ("model=mmtwh", *SEARCH, *GAPS)),
    **{kind: Variant(TOPIC_MODEL, (f"model={kind}", *TOPICS), 0) for kind in ("gm_mix", "gm_lda", "corr_lda")},
}
COMMON = ("batch_size=23", "checkpoint.every_steps=5", "checkpoint.keep=1000")


def arrays(rows, seed):
    plain, coded = small_arrays(rows, seed), coded_views(rows, seed)
    return plain | {
        "gappy_real": with_gaps(plain["real"], 0.2, 1),
        "gappy_count": with_gaps(plain["count"], 0.2, 2),
        "gappy_tags": scipy.sparse.csr_matrix(with_gaps(dense(plain["tags"]), 0.02, 3)),
        "words": scipy.sparse.csr_matrix(np.random.default_rng(seed).random((rows, 1200)) < 0.005),
        "stars": coded["stars"],
        "site": np.arange(rows) % 2 + seed,
        "weights": np.arange(rows) % 4,
        **{kind: with_gaps(coded[kind], 0.2, len(kind)) for kind in CODED},
    }


class Job:
    """Runs of one variant."""

    def __init__(self, name, *settings):
        write_data("data.h5", {"train": arrays(130, 1), "test": arrays(60, 2)})
        self.config, own, self.rounding = VARIANTS[name]
        self.settings = (*COMMON, *own, *settings)

    def train(self, out, *more, **options):
        return train(out, *self.settings, *more, config=self.config, **options)

    def resume(self, source, index, *more, **options):
        return resume_from(source, index, *self.settings, *more, config=self.config, **options)


def some_stops(folder):
    """The first checkpoint, one in the middle, and the last before the end."""
    count = len(checkpoints(folder))
    assert count > 2
    return 0, count // 2, count - 2


def assert_same_run(first, second):
    assert_same_parameters(first, second)
    assert timeless_log(first) == timeless_log(second)
    assert metrics(first) == metrics(second)


def each_variant(*everyday):
    return pytest.mark.parametrize("name", [name if name in everyday else slow(name) for name in VARIANTS])


@each_variant("members", "network-direct", "network-sparse", "network-streamed", "dbn", "mmtwh-gaps", "corr_lda")
def test_ranks_threads_and_a_stop_between_them_give_the_same_bits_if_reproducible(name):
    job = Job(name, "reproducible=true")
    job.train("alone")
    job.train("three", ranks=3)
    assert_same_run("alone", "three")
    assert "1 rank of 3 threads" in job.resume("three", 0, "threads=3")
    assert_same_run("alone", "resumed")


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIANTS)
def test_a_reproducible_run_resumes_on_any_ranks(name):
    job = Job(name, "reproducible=true")
    job.train("alone")
    first, middle, _ = some_stops("alone")
    for index, ranks, threads in ((first, 2, 2), (middle, 7, 1)):
        job.resume("alone", index, f"threads={threads}", ranks=ranks)
        assert_same_run("alone", "resumed")


@pytest.mark.parametrize("name", VARIANTS)
def test_a_run_resumes_to_the_same_bits(name):
    job = Job(name)
    job.train("whole")
    for index in some_stops("whole"):
        job.resume("whole", index)
        assert_same_run("whole", "resumed")


@each_variant("dbn-sgd")
def test_it_does_so_from_every_step(name):
    job = Job(name, "batch_size=50", "checkpoint.every_steps=1", "data.memory=1GB")
    job.train("whole")
    assert len(checkpoints("whole")) > 2
    for index in range(len(checkpoints("whole")) - 1):
        job.resume("whole", index)
        assert_same_run("whole", "resumed")


@each_variant("network", "dbn-wide")
def test_in_float32_ranks_and_threads_change_only_the_rounding(name, monkeypatch):
    monkeypatch.setenv("MANYWING_KERNELS", "tiles")
    job = Job(name)
    job.train("alone")
    job.train("exact", "reproducible=true")
    job.train("threads", "threads=3")
    job.train("ranks", "threads=2", ranks=2)
    job.train("many", "threads=11")
    job.resume("ranks", 0, "parallel.shared_memory=false", "threads=2", ranks=3)
    for other in ("exact", "threads", "ranks", "many", "resumed"):
        assert_same_parameters("alone", other, job.rounding)
        assert [line["loss"] for line in log(other)] == pytest.approx([line["loss"] for line in log("alone")], rel=1e-5)
        np.testing.assert_equal(*(arrays_in(f"{one}/model.h5", "transforms/views/real") for one in ("alone", other)))


@pytest.mark.slow
def test_members_with_a_thread_each_have_the_same_bits_on_any_ranks():
    job = Job("members")
    job.train("alone", "threads=1")
    job.train("shared", "threads=2", ranks=2)
    assert_same_parameters("alone", "shared")


def test_an_rbm_that_takes_a_large_batch_in_blocks_learns_the_same():
    write_data("data.h5", {"train": arrays(1300, 1)})
    settings = (*GAPS, "batch_size=601", "precision=float32", "finetune.epochs=1")
    train("whole", *settings, "reproducible=true", config=DBN)
    for name, ranks in (("alone", None), ("ranks", 2)):
        train(name, *settings, config=DBN, ranks=ranks)
        assert_same_parameters("whole", name, 2e-5)


def test_another_seed_changes_more_than_the_rounding(data):
    train("first")
    train("second", "seed=2")
    with pytest.raises(AssertionError):
        assert_same_parameters("first", "second", tolerance=1e-3)


@pytest.mark.slow
def test_the_papers_full_shape_gives_the_same_bits_too():
    run("generate", "--train-rows", 700, "--test-rows", 0, "--out", "data.h5")
    settings = ("data.file=data.h5", "reproducible=true", "pretrain.epochs=1", "finetune.epochs=1")
    for ranks in (1, 4, 7):
        train(f"on{ranks}", *settings, "views.tags.type=binary", config=RECIPES / "demo.toml", ranks=ranks)
        assert_same_parameters("on1", f"on{ranks}")
