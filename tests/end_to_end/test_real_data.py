"""The figures of docs/results.md. With -s, each test prints what it measured."""

import os
import re
import shutil
import time
from pathlib import Path
from statistics import mean

import h5py
import pytest
from product import RECIPES, ROOT, assert_same_parameters, evaluate, log, metrics, run, train

pytestmark = pytest.mark.release("figures")
SAMPLE = "nuswide-sample/nuswide-sample.h5"
BOW_TO_TAGS = 'model = "dbn"\nviews.bow.type = "count"\ntasks.tags.type = "multilabel"\nevaluate.relevance = "concepts"'
MFEAT = "".join(f'views.{view}.type = "real"\n' for view in ("fac", "fou", "kar", "mor", "pix", "zer"))
MFEAT += 'tasks.class.type = "multiclass"\nevaluate.relevance = "class"'


def write_with_labels_reversed(source, target):
    shutil.copyfile(source, target)
    with h5py.File(target, "r+") as file:
        for name in ("train/concepts", "train/class"):
            file[name][()] = file[name][()][::-1]


def three_seeds(config, data, *settings, views=(), **options):
    """Returns a function from a path in metrics.json to its mean. Each pair of `views` adds an evaluation."""
    results, seconds = [], []
    for seed in (1, 2, 3):
        shutil.rmtree("run", ignore_errors=True)
        start = time.monotonic()
        train("run", f"data.file={data}", f"seed={seed}", *settings, config=config, ranks=2, **options)
        seconds.append(time.monotonic() - start)
        results.append(metrics("run"))
        for pair in views:
            results[-1][" to ".join(pair)] = evaluate(
                "run", "--query-views", pair[0], "--gallery-views", pair[1], data=data
            )

    def figure(*path):
        values = results
        for key in path:
            values = [value[key] for value in values]
        spread = f"{min(values):.4f} to {max(values):.4f}"
        print(f"\n{'.'.join(path)} {mean(values):.4f} ({spread}), {max(seconds):.0f} s a run")
        return mean(values)

    return figure


@pytest.mark.parametrize(
    "recipe, expected",
    [("sample-bow", [0.1510, 0.1610, 0.1889, 0.1283]), ("sample-bow-tags", [0.5106, 0.6194, 0.5522, 0.3316])],
)
def test_the_baseline_is_numpys_and_concepts_do_not_affect_the_model(real_data, recipe, expected):
    write_with_labels_reversed(real_data / SAMPLE, "shuffled.h5")
    for name, data in (("true", real_data / SAMPLE), ("shuffled", "shuffled.h5")):
        train(name, f"data.file={data}", "pretrain.epochs=1", "finetune.epochs=3", config=RECIPES / f"{recipe}.toml")
    assert list(metrics("true")["baseline"].values()) == pytest.approx(expected, abs=1e-3)
    assert_same_parameters("true", "shuffled")


@pytest.mark.parametrize("recipe, least", [("sample-bow", 0.21), ("sample-bow-tags", 0.57)])
def test_the_papers_method_on_the_sample(real_data, recipe, least):
    assert three_seeds(RECIPES / f"{recipe}.toml", real_data / SAMPLE)("retrieval", "mean_precision@100") >= least


def test_bfloat16_scores_as_float32_does_on_the_sample(real_data):
    has_it = "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    environment = os.environ | ({} if has_it else {"MANYWING_KERNELS": "emulated-bf16"})
    exact, rounded = (
        three_seeds(RECIPES / "sample-bow.toml", real_data / SAMPLE, f"precision={precision}", env=environment)
        for precision in ("float32", "bfloat16")
    )
    score = ("retrieval", "mean_precision@100")
    assert rounded(*score) == pytest.approx(exact(*score), abs=0.005)


def test_the_defaults_of_a_dbn_on_the_sample(real_data):
    assert three_seeds(BOW_TO_TAGS, real_data / SAMPLE)("retrieval", "mean_precision@100") >= 0.20


def test_defaults_on_mfeat(real_data):
    assert three_seeds(MFEAT, real_data / "mfeat/mfeat.h5")("tasks", "class", "accuracy") >= 0.97


def test_conjugate_gradients_on_the_sample(real_data):
    figure = three_seeds(RECIPES / "sample-bow.toml", real_data / SAMPLE, "finetune.optimizer=cg", "finetune.epochs=50")
    assert figure("retrieval", "mean_precision@100") >= 0.205


@pytest.mark.parametrize("recipe, least", [("sample-concepts-bow", 0.39), ("sample-concepts-bow-tags", 0.82)])
def test_concept_labelling_on_the_sample(real_data, recipe, least):
    figure = three_seeds(RECIPES / f"{recipe}.toml", real_data / SAMPLE)
    assert figure("tasks", "concepts", "baseline", "macro_f1") < figure("tasks", "concepts", "macro_f1") >= least


def test_defaults_on_scene(real_data):
    figure = three_seeds('views.x.type = "real"\ntasks.labels.type = "multilabel"', real_data / "scene/scene.h5")
    assert figure("tasks", "labels", "baseline", "macro_f1") < figure("tasks", "labels", "macro_f1") >= 0.76


def test_defaults_on_iris(real_data):
    figure = three_seeds('views.x.type = "real"\ntasks.ranking.type = "ranking"', real_data / "ranking/iris.h5")
    assert figure("tasks", "ranking", "kendall_tau") >= 0.9


@pytest.mark.parametrize("topics, least", [(5, 0.81), (10, 0.83), (20, 0.83), (40, 0.83)])
def test_max_margin_beats_the_two_stage_harmonium_on_the_sample(real_data, topics, least):
    mmh, dwh = (
        three_seeds(RECIPES / f"sample-{model}.toml", real_data / SAMPLE, f"joint.hidden={topics}")
        for model in ("mmh", "dwh")
    )
    assert dwh("tasks", "class", "accuracy") < mmh("tasks", "class", "accuracy") >= least
    assert dwh("retrieval", "map") < mmh("retrieval", "map")


def test_max_margin_defaults_on_mfeat(real_data):
    assert three_seeds(MFEAT, real_data / "mfeat/mfeat.h5", "model=mmh")("tasks", "class", "accuracy") >= 0.97


@pytest.mark.parametrize("recipe", ["sample-bow-best", "sample-bow-tags-best"])
def test_concepts_do_not_affect_the_best_recipes(real_data, recipe):
    write_with_labels_reversed(real_data / SAMPLE, "shuffled.h5")
    for name, data in (("true", real_data / SAMPLE), ("shuffled", "shuffled.h5")):
        settings = ("finetune.epochs=2", 'views.bow.transform=["sqrt", "rbf:50"]')
        train(name, f"data.file={data}", *settings, config=RECIPES / f"{recipe}.toml")
    assert_same_parameters("true", "shuffled")
    assert log("true")[0]["rows"] == 4000


def test_the_best_recipes_on_the_sample_also_with_a_view_missing(real_data):
    score = ("retrieval", "mean_precision@100")
    alone = three_seeds(RECIPES / "sample-bow-best.toml", real_data / SAMPLE)(*score)
    pairs = (("bow", "bow"), ("bow", "bow,tags"), ("bow", "tags"), ("tags", "bow"))
    both = three_seeds(RECIPES / "sample-bow-tags-best.toml", real_data / SAMPLE, views=pairs)
    across = [both(" to ".join(pair), *score) for pair in pairs]
    suggested = [both("bow to bow", "tasks", "tags", *path, "micro_f1") for path in ((), ("baseline",))]
    assert both(*score) >= 0.66 and alone >= 0.265
    assert min(across) >= 0.95 * alone and suggested[0] > suggested[1]


@pytest.mark.parametrize("name, task, figure", [("mfeat", "class", "accuracy"), ("corel5k", "labels", "macro_f1")])
def test_the_network_does_no_worse_than_the_dbn(real_data, name, task, figure):
    data = real_data / "mfeat/mfeat.h5"
    plain = MFEAT
    if name == "corel5k":
        data = "corel5k.h5"
        run("import", *(real_data / "corel5k").glob("*.arff"), "--out", data)
        plain = 'views.Corel5k-sparse.type = "binary"\ntasks.labels.type = "multilabel"\nevaluate.relevance = "labels"'
    before, after = three_seeds(plain, data, "model=dbn"), three_seeds(run("init", data).stdout, data)
    for path in (("retrieval", "mean_precision@100"), ("tasks", task, figure)):
        assert before(*path) - 0.005 <= after(*path)


def test_public_sets_are_clustered_and_searched_without_labels_or_an_edit(real_data):
    tables = ("--tables", "clustering", "search", "cells", "--seeds", 1)
    printed = run(real_data, *tables, program=ROOT / "launch/experiments/public-sets").stdout
    print(printed)
    figures = {line[:16].strip(): list(map(float, re.findall(r"0\.\d+", line))) for line in printed.splitlines()}
    for name, least in (("scene15", 0.41), ("landuse21", 0.28), ("mfeat", 0.85), ("leaves100", 0.77)):
        ours, k_means = figures[name][:2], figures[name][2:4]
        assert min(ours) >= least and ours[0] > k_means[0] - 0.01 and ours[1] > k_means[1] - 0.01
    ours, cca = figures["without labels"][:2], figures["without labels"][2:]
    assert ours[0] > cca[0] > 0.2 and ours[1] > cca[1] > 0.17 and figures["pbmc"][0] > 0.9


@pytest.mark.parametrize("name, least", [("hypothyroid", 0.96), ("colic", 0.82)])
def test_tables_with_gaps_are_learnt_without_an_edit(real_data, name, least):
    printed = run(real_data / f"tables/{name}.arff", program=ROOT / "tests/bench/tables").stdout
    print(f"\n{printed}")
    assert float(printed.splitlines()[1].split()[1]) >= least
