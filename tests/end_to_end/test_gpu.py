"""device = "cuda" against the processor. A test with `gpu` runs on the emulation, and on any real GPU."""

import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from marks import slow
from product import (
    BUILD,
    DBN,
    HARMONIUM,
    NETWORK,
    PROGRAM,
    RECIPES,
    ROOT,
    arrays_in,
    assert_same_parameters,
    checkpoints,
    error_of,
    evaluate,
    has_logged,
    log,
    metrics,
    parameters,
    resume_from,
    run,
    small_arrays,
    train,
    train_arguments,
    wait_until,
    with_gaps,
    write_data,
)

EXACT = "precision=float32"
CUDA = "device=cuda"

# An epoch is 10 steps, of which the last is short.
COMMON = """
batch_size = 13
data = {file = "data.h5", validation_fraction = 0.1}
impute.rows = 0
"""
VIEWS = """
views.real = {type = "real", mask = "mask", hidden = [131, 19]}
views.gaps = {type = "real", hidden = [7]}
views.count = {type = "count", hidden = [8]}
views.words = {type = "replicated_softmax", array = "count", hidden = [3]}
views.tags = {type = "binary", hidden = [9]}
views.grades = {type = "categorical", hidden = [6]}
joint.hidden = [17, 11]
"""
HEADS = """
tasks.class = {type = "multiclass", class_weight = "balanced"}
tasks.margin = {type = "max_margin", array = "class"}
tasks.level = {type = "ordinal", array = "class"}
tasks.labels.type = "multilabel"
tasks.flags = {type = "logistic", array = "labels"}
tasks.places.type = "ranking"
tasks.rates = {type = "poisson", array = "count", weight = 0.1}
tasks.size = {type = "regression", array = "gaps"}
tasks.alike = {type = "neighbours", array = "tags"}
"""
WIDE = """
views.wide = {type = "binary", hidden = [5]}
views.real = {type = "real", hidden = [6]}
joint.hidden = [7]
finetune = {epochs = 2, sparse_updates = true}
"""
STEP_C = f'model = "dbn"\npretrain.epochs = 0\nfinetune.epochs = 1{COMMON}{VIEWS}{HEADS}'
MODELS = {
    "steps A, B and C": STEP_C.replace("pretrain.epochs = 0", "pretrain = {epochs = 1, cd_steps = 2}"),
    "step C by SGD": STEP_C + 'finetune.optimizer = "sgd"\nfinetune.freeze = ["views/real/0", "joint/0"]',
    "a network with every head": f"members = 1\nfinetune.epochs = 1{COMMON}{VIEWS}{HEADS}",
    "a network without labels": f"finetune.epochs = 1{COMMON}{VIEWS}",
    "members": f'members = 3\nfinetune.epochs = 2\ntasks.class.type = "multiclass"{COMMON}{VIEWS}',
    "wide rows without labels": f"{COMMON}{WIDE}",
    "wide rows by SGD": f'members = 1\ntasks.class.type = "multiclass"{COMMON}{WIDE}'.replace(
        "true", 'true, optimizer = "sgd"'
    ),
}


@pytest.fixture
def rows():
    def arrays(count, seed):
        own = small_arrays(count, seed)
        wide = scipy.sparse.random(count, 1500, 0.004, "csr", random_state=seed, data_rvs=np.ones)
        more = {"gaps": with_gaps(own["real"], 0.2, seed), "grades": with_gaps(own["places"][:, :2], 0.1, seed)}
        return own | more | {"wide": wide}

    write_data("data.h5", {"train": arrays(137, 1), "test": arrays(300, 2)})


def losses(run_folder):
    return [[*line["losses"].values()] for line in log(run_folder)]


def assert_like_the_processor(*settings, config, ranks=None):
    train("cpu", EXACT, *settings, config=config, ranks=ranks)
    train("gpu", EXACT, CUDA, *settings, config=config, ranks=ranks)
    assert_the_two_runs_agree()


def assert_the_two_runs_agree():
    expected = parameters("cpu")
    assert expected.keys() == parameters("gpu").keys()
    for name, values in parameters("gpu").items():
        # The direct path is made of eigenvectors afterwards, which magnify any difference.
        np.testing.assert_allclose(values, expected[name], 0, 2e-3 if name.startswith("direct/") else 1e-4, False, name)
    for own, expected in zip(losses("gpu"), losses("cpu"), strict=True):
        np.testing.assert_allclose(own, expected, rtol=1e-4, atol=1e-6)


def test_the_kernels(gpu, monkeypatch):
    monkeypatch.setenv("EMULATED_GPU_THREADS", "3")
    output = run("-c", 'exec "$0" --gtest_filter="OnGpu.*" >&2', BUILD / "unit_tests", program="sh").stderr
    assert "[  PASSED  ]" in output and "SKIPPED" not in output


@pytest.mark.parametrize("model", MODELS)
def test_training_gives_what_the_processor_gives(gpu, rows, model):
    assert_like_the_processor(config=MODELS[model])


@pytest.mark.slow
@pytest.mark.skipif("MANYWING_SANITIZED" in os.environ, reason="ThreadSanitizer excludes the other sanitizers")
@pytest.mark.parametrize("model", MODELS)
def test_the_threads_of_a_block_give_the_same_and_have_no_data_race(rows, model):
    module = BUILD / "tests" / "libgpu_races.so"
    sanitizer = next(word for word in run(module, program="ldd").stdout.split() if "/libtsan" in word)
    variables = {"MANYWING_CUDA_MODULE": str(module), "EMULATED_GPU_THREADS": "2", "TSAN_OPTIONS": "halt_on_error=1"}
    # ThreadSanitizer needs addresses that are less random, and cannot see how the program's own threads meet.
    start = ["-R", "env", f"LD_PRELOAD={sanitizer}", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", PROGRAM]
    arguments = train_arguments("gpu", EXACT, CUDA, config=MODELS[model])
    run(*start, *arguments, program="setarch", env=os.environ | variables)
    train("cpu", EXACT, config=MODELS[model])
    assert_the_two_runs_agree()


@pytest.mark.parametrize(
    "model", ["a network with every head", *map(slow, ["steps A, B and C", "wide rows without labels", "members"])]
)
def test_two_ranks_that_share_a_gpu_agree_with_one(gpu, rows, model):
    train("one", EXACT, CUDA, config=MODELS[model])
    train("two", EXACT, CUDA, config=MODELS[model], ranks=2)
    assert_same_parameters("one", "two", 1e-4)


@pytest.mark.slow
def test_ranks_that_learn_apart_do_so_as_on_the_processor(gpu, data):
    settings = "parallel.average_every=3", "parallel.outer_momentum=0.5", "parallel.shared_memory=false"
    assert_like_the_processor(*settings, config=DBN, ranks=2)


@pytest.mark.slow
def test_a_rank_without_rows_takes_part(gpu, data):
    assert_like_the_processor("batch_size=2", "tasks.alike={type='neighbours', array='class'}", config=DBN, ranks=3)


@pytest.mark.slow
def test_merged_members_go_on_as_one_network(gpu, rows):
    train("first", CUDA, config=MODELS["members"])
    assert_like_the_processor("init_from=first", "finetune.epochs=1", config=MODELS["members"])
    assert 'device = "cpu"' in Path("cpu/config.toml").read_text()


@pytest.mark.slow
def test_each_rank_takes_its_own_gpu(emulated_gpu, data):
    train("run", CUDA, ranks=2, env=os.environ | {"EMULATED_GPUS": "2", "EMULATED_GPU_LOG": "gpu.log"})
    assert {"queue on card 0", "queue on card 1"} <= set(Path("gpu.log").read_text().splitlines())


def test_rows_that_are_streamed_give_the_same(gpu, rows):
    assert_like_the_processor("data.memory=30kB", config=STEP_C)


@pytest.mark.parametrize("precision", ["auto", "bfloat16"])
def test_the_precision_is_the_one_that_was_asked_for(gpu, data, precision):
    train("exact", EXACT, CUDA)
    messages = train("rounded", f"precision={precision}", CUDA).stderr
    assert {"auto": "in TF32", "bfloat16": "in bfloat16"}[precision] in messages
    np.testing.assert_allclose(losses("rounded")[-1], losses("exact")[-1], rtol=0.02)
    assert losses("rounded") != losses("exact")


@pytest.mark.parametrize("model", ["steps A, B and C", slow("members"), slow("wide rows without labels")])
def test_a_run_resumes_to_the_same_bits(gpu, rows, model):
    settings = CUDA, "checkpoint.every_steps=7", "checkpoint.keep=99"
    train("whole", *settings, config=MODELS[model])
    for index in (0, len(checkpoints("whole")) - 2):
        resume_from("whole", index, *settings, config=MODELS[model])
        assert_same_parameters("whole", "resumed")
        assert losses("whole") == losses("resumed")


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_bits(gpu, data):
    settings = CUDA, "pretrain.epochs=150", "checkpoint.every_steps=100"
    train("whole", *settings)
    with subprocess.Popen([PROGRAM, *train_arguments("killed", *settings)], stderr=subprocess.DEVNULL) as job:
        wait_until(lambda: has_logged("killed", 30))
        job.kill()
    assert job.returncode == -signal.SIGKILL
    assert "Resuming" in train("killed", *settings).stderr
    assert_same_parameters("whole", "killed")


@pytest.mark.parametrize(("first", "then"), [("cpu", "cuda"), ("cuda", "cpu")])
def test_a_checkpoint_moves_between_gpu_and_processor(gpu, rows, first, then):
    settings = EXACT, "checkpoint.every_steps=7", "checkpoint.keep=99"
    train("whole", f"device={first}", *settings, config=MODELS["wide rows without labels"])
    resume_from("whole", 0, f"device={then}", *settings, config=MODELS["wide rows without labels"])
    assert_same_parameters("whole", "resumed", 1e-4)


@pytest.mark.parametrize("model", ["members", "a network without labels"])
def test_the_answers_are_those_of_the_processor(gpu, rows, model):
    train("run", config=MODELS[model])
    found = {}
    for device in ("cpu", "cuda"):
        flags = "--data", "data.h5", "--device", device
        run("embed", "run", *flags, "--out", "test.h5")
        run("embed", "run", *flags, "--split", "validation", "--views", "real,tags", "--out", "some.h5")
        nearest = json.loads(run("search", "run", *flags, "--query-split", "train", "--json").stdout)["results"]
        figures = evaluate("run", "--device", device, "--relevance", "class")["retrieval"]
        found[device] = arrays_in("test.h5")["embedding"], arrays_in("some.h5")["embedding"], nearest, figures["map"]
    for own, expected in zip(found["cuda"][:2], found["cpu"][:2], strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-5)
    cosines = [[[match["score"] for match in query["matches"]] for query in found[device][2]] for device in found]
    np.testing.assert_allclose(*cosines, atol=1e-5)
    assert found["cuda"][3] == pytest.approx(found["cpu"][3], abs=1e-4)


@pytest.mark.parametrize("verb", [["search", "--query-split", "train"], ["evaluate", "--relevance", "class"]])
def test_the_gallery_is_multiplied_on_the_gpu(emulated_gpu, data, verb):
    train("run", config=NETWORK)
    run(verb[0], "run", *verb[1:], "--device", "cuda", env=os.environ | {"EMULATED_GPU_LOG": "gpu.log"})
    assert f"product with {len(data['test']['class'])} columns" in Path("gpu.log").read_text()


def test_a_step_is_a_graph_of_few_turns_however_many_views_it_has(emulated_gpu, data):
    train("run", CUDA, "finetune.epochs=0", env=os.environ | {"EMULATED_GPU_LOG": "gpu.log"})
    graphs = [line.split()[1:] for line in Path("gpu.log").read_text().splitlines() if line.startswith("graph")]
    products = [[int(turn.split("+")[1]) for turn in graph] for graph in graphs]
    assert [0, 3, 0, 3, 0, 3, 0, 3, 0, 0] in products


@pytest.mark.parametrize(
    ("config", "settings", "name"),
    [
        (HARMONIUM, [], 'model = "mmh"'),
        (DBN, ["reproducible=true"], "reproducible"),
        (DBN, ["pretrain.persistent=true"], "pretrain.persistent"),
        (DBN, ["finetune.optimizer=cg"], "finetune.optimizer"),
        (DBN, ["parallel.wire=bfloat16"], "parallel.wire"),
        (DBN, ["views.count.type=ordinal"], 'views.count, whose type is "ordinal"'),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_a_gpu_lacks_is_refused_by_name(data, config, settings, name):
    message = error_of(train("run", CUDA, *settings, config=config, code=2))
    assert 'device = "cuda" cannot train' in message and name in message


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"MANYWING_CUDA_MODULE": "./absent.so"}, "needs the CUDA module"),
        ({"MANYWING_CUDA_MODULE": "libm.so.6"}, "is not the CUDA module"),
        ({"EMULATED_GPUS": "0"}, "needs a GPU"),
        ({"EMULATED_GPU_FAULT": "1"}, "gives wrong results"),
        ({"EMULATED_GPU_BYTES": "400000"}, "too little memory"),
    ],
)
def test_a_gpu_that_cannot_serve_is_refused_before_the_first_step(emulated_gpu, data, variables, cause):
    result = train("run", CUDA, "joint.hidden=[2000]", config=DBN, code=2, env=os.environ | variables)
    assert cause in error_of(result)
    assert not checkpoints("run") and not has_logged("run")


def test_rows_that_do_not_fit_on_the_gpu_are_sent_with_each_step(emulated_gpu):
    values = np.random.default_rng(1).normal(size=(3000, 100)).astype("f4")
    write_data("data.h5", {"train": {"real": values, "class": values[:, 0] > 0}})
    config = 'members = 1\ndata.file = "data.h5"\nviews.real = {type = "real", hidden = [4], bins = 0}\n'
    config += 'joint.hidden = [4]\ntasks.class.type = "multiclass"\nfinetune.epochs = 1\nimpute.rows = 0'
    train("held", CUDA, config=config)
    train("sent", CUDA, config=config, env=os.environ | {"EMULATED_GPU_BYTES": str(values.nbytes * 3 // 4)})
    assert_same_parameters("held", "sent")


def test_a_model_from_a_gpu_answers_where_there_is_none(emulated_gpu, data, monkeypatch):
    train("run", CUDA, config=NETWORK)
    monkeypatch.delenv("MANYWING_CUDA_MODULE")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    run("predict", "run", "--out", "answers.csv")
    assert 'use device = "cpu"' in error_of(run("predict", "run", "--device", "cuda", "--out", "more.csv", code=2))


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"SLURM_GPUS_ON_NODE": "4"}, "--ntasks=8 --cpus-per-task=8 --ntasks-per-node=4"),
        ({"SLURM_GPUS_ON_NODE": "4", "SLURM_NTASKS": "2"}, "--ntasks=2 --cpus-per-task=1"),
        ({}, "--ntasks=64 --cpus-per-task=1"),
    ],
)
def test_the_slurm_script_starts_a_rank_for_each_gpu(tmp_path, asked, expected):
    Path("srun").write_text('#!/bin/sh\necho "$@"\n')
    Path("srun").chmod(0o755)
    job = {"JOB_ID": "1", "JOB_NUM_NODES": "2", "CPUS_ON_NODE": "32", "TASKS_PER_NODE": "32(x2)"}
    variables = {f"SLURM_{name}": value for name, value in job.items()} | asked
    variables |= {"MANYWING": "manywing", "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    printed = run(ROOT / "launch/train.sbatch", "job.toml", "--out", "run", program="bash", env=variables).stdout
    assert f"{expected} manywing train job.toml" in printed


@pytest.mark.skipif(not (BUILD / "libmanywing_cuda.so").exists(), reason="built without CUDA")
def test_the_program_finds_its_module_and_needs_nothing_of_cuda_itself():
    assert "CUDA finds none" in run("doctor", env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}).stdout
    assert "libcu" not in run(PROGRAM, program="ldd").stdout.replace("libcurl", "")


def test_the_doctor_names_the_gpus(emulated_gpu):
    assert "A rank sees 2 GPUs: Emulated GPU" in run("doctor", env=os.environ | {"EMULATED_GPUS": "2"}).stdout


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["sample-bow", "sample-bow-tags", "sample-bow-best"])
def test_the_recipes_score_as_on_the_processor(gpu, real_data, recipe):
    sample = next((real_data / "nuswide-sample").glob("*.h5"))
    if gpu == "emulated" and recipe != "sample-bow":
        pytest.skip("the emulation is slow")
    brief = ["pretrain.epochs=3", "finetune.epochs=3"] if gpu == "emulated" else []
    for device in ("cpu", "cuda"):
        train(device, f"device={device}", f"data.file={sample}", *brief, config=RECIPES / f"{recipe}.toml")
    for name in ("mean_precision@100", "ndcg@10"):
        assert metrics("cuda")["retrieval"][name] == pytest.approx(metrics("cpu")["retrieval"][name], abs=0.005)
