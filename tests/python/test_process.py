"""The package among threads, signals, terminals and MPI ranks."""

import os
import pty
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import manywing
import numpy as np
import pytest
from in_python import QUICK, assert_same_model, run_script, small_views, train_as_init_would, write_script
from product import ROOT, assert_same_parameters, has_logged, log, wait_until, write_data

START = f"""
import sys
sys.path.append({str(ROOT / "tests/support")!r})
import manywing
from in_python import small_views
views, y = small_views()
"""
ENDLESS = {"finetune.epochs": 10**6}


def test_threads_share_a_model_while_another_trains_and_saves():
    views, y = small_views(600)
    model = manywing.Classifier(settings=QUICK).fit(views, y).model_

    def answers(start):
        rows = {name: values[start:] for name, values in views.items() if name != ("tags", "real", "")[start % 3]}
        model.save(f"{start}.h5")
        vectors = manywing.load(f"{start}.h5").transform(rows, views=list(rows))
        return vectors, model.predict(rows, views=list(rows)), model.search(rows, views, query_views=list(rows)).rows

    expected = list(map(answers, range(12)))
    with ThreadPoolExecutor(4) as pool:
        training = pool.submit(manywing.Classifier(settings=QUICK).fit, views, y)
        np.testing.assert_equal(list(pool.map(answers, range(12))), expected)
    np.testing.assert_array_equal(training.result().transform(views), model.transform(views))


def interrupt_when(condition):
    """It would wait in vain if training held the GIL."""

    def watch():
        wait_until(condition)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=watch).start()
    return pytest.raises(KeyboardInterrupt)


def test_ctrl_c_stops_training_in_memory(capsys):
    classifier = manywing.Classifier(settings=ENDLESS, verbose=True)
    with interrupt_when(lambda: "epoch" in capsys.readouterr().err):
        classifier.fit(*small_views())
    assert not hasattr(classifier, "model_")


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_bits_of_an_unbroken_one(capsys):
    settings = {"finetune.schedule": "constant", "finetune.select": "last"}
    with interrupt_when(lambda: has_logged("run", 3)):
        manywing.Classifier(settings=settings | {"finetune.epochs": 1500}).fit(*small_views(), run="run")
    assert len(log("run")) < 1500
    classifier = manywing.Classifier(settings=settings | {"finetune.epochs": 1500}, verbose=True)
    classifier.fit(*small_views(), run="run")
    assert "Resuming" in capsys.readouterr().err
    assert_same_model(classifier.fit(*small_views()), "run")


def test_a_warning_of_the_core_is_pythons_and_may_stop_training():
    embedder = manywing.Embedder(settings=ENDLESS | {"views.real.transform": "pca:9"})
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="9 principal components of 6"):
        embedder.fit(small_views()[0])


def test_a_terminal_gets_a_bar_and_a_pipe_gets_nothing(capfd):
    manywing.Classifier(settings=QUICK).fit(*small_views())
    assert capfd.readouterr() == ("", "")
    reader, terminal = pty.openpty()
    script = write_script(START + f"manywing.Classifier(settings={ENDLESS}).fit(views, y)")
    with subprocess.Popen([sys.executable, script], stderr=terminal) as job:
        os.close(terminal)
        shown = b""
        try:
            while b"[....." not in shown:
                shown += os.read(reader, 1000)
        finally:
            job.kill()
    assert b"\rfinetune epoch" in shown


@pytest.mark.slow
@pytest.mark.parametrize("work", ["model.transform(views)", f"manywing.Classifier(settings={ENDLESS}).fit(views, y)"])
def test_python_exits_cleanly_while_a_daemon_thread_is_at_work(work):
    script = f"""
import threading, time
model = manywing.Classifier(settings={QUICK}).fit(views, y)
def serve():
    while True:
        {work}
threading.Thread(target=serve, daemon=True).start()
time.sleep(0.3)
"""
    assert run_script(START + script).stderr == ""


def test_training_alone_loads_no_mpi_and_shares_no_openblas():
    script = START + "manywing.Classifier().fit(views, y)\nprint(open('/proc/self/maps').read())"
    assert "libmpi" not in run_script(script).stdout
    linked = subprocess.check_output(["readelf", "--dynamic", manywing._core.__file__], text=True)
    assert "libhdf5" in linked and "openblas" not in linked


ON_RANKS = START + "from mpi4py import MPI\ncomm = MPI.COMM_WORLD\n"


@pytest.mark.slow
def test_two_ranks_of_python_give_the_bits_of_two_ranks_of_the_command():
    pytest.importorskip("mpi4py")
    views, y = small_views()
    write_data("data.h5", {"train": {**views, "y": y}})
    train_as_init_would("data.h5", ranks=2)
    script = """
from pathlib import Path
Path(f"rank{comm.rank}").mkdir()
manywing.Classifier().fit(views, y, comm=comm).save(f"rank{comm.rank}/model.h5")
manywing.Classifier().fit(views, y, comm=comm, run="folder" if comm.rank == 0 else None)
manywing.Classifier().fit(views, y, comm=comm.Split(comm.rank)).save(f"alone{comm.rank}.h5")
"""
    run_script(ON_RANKS + script, ranks=2)
    for folder in ("rank0", "rank1", "folder"):
        assert_same_parameters("run", folder)
    np.testing.assert_array_equal(*(manywing.load(f"alone{rank}.h5").transform(views) for rank in (0, 1)))


@pytest.mark.slow
def test_a_fault_or_an_interrupt_on_one_rank_is_raised_on_all_and_they_go_on():
    pytest.importorskip("mpi4py")
    script = f"""
import signal
def attempt(X, **settings):
    try:
        manywing.Classifier(settings=settings).fit(X, y, comm=comm)
    except (ValueError, KeyboardInterrupt) as error:
        print(repr(error), file=open(f"errors{{comm.rank}}", "a"))
attempt(views | {{"real": views["real"][comm.rank:]}})
attempt(views | {{"real": views["real"] + comm.rank}})
if comm.rank == 1:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(2)
attempt(views, **{ENDLESS})
attempt(views, **{QUICK})
"""
    run_script(ON_RANKS + script, ranks=2)
    for rank in (0, 1):
        short, other, stopped = Path(f"errors{rank}").read_text().splitlines()
        assert "has 129" in short and "Rank 1 has other data" in other and "KeyboardInterrupt" in stopped


@pytest.mark.parametrize("run", [None, "run"])
def test_the_child_of_a_fork_works_while_its_parent_trains(run):
    script = f"""
import multiprocessing, os, threading
is_training = threading.Event()
manywing._messages.Display.print = lambda self, line: "epoch" in line and is_training.set()
endless = manywing.Classifier(settings={ENDLESS}, verbose=True)
training = threading.Thread(target=lambda: endless.fit(views, y, run={run!r}), daemon=True)
training.start()
assert is_training.wait(60)
def work():
    manywing.Classifier(settings={QUICK}).fit(views, y).save("child.h5")
    manywing.load("child.h5").evaluate(views, y)
for _ in range(3):
    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
is_training.clear()
assert is_training.wait(60)
"""
    run_script(START + script)
