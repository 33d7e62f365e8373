import os
import shutil
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
from hosts import NAME, bytes_sent_by, hosts_or_skip, ip, mpirun_over, processes_on
from product import assert_same_parameters, checkpoints, run, train, train_arguments, wait_until

pytestmark = [
    pytest.mark.release("cluster"),
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="needs root, and launch/setup cluster"),
]
# At the default rate, a very wide layer is unstable and magnifies every rounding.
GENTLE_SGD = ("finetune.optimizer=sgd", "finetune.learning_rate=0.001")


@pytest.fixture(autouse=True)
def _three_hosts(_in_own_folder):
    with hosts_or_skip(3):
        yield


def train_over(layout, out, *settings):
    """Returns the bytes that host 2 sent."""
    before = bytes_sent_by(2)
    run(*mpirun_over(*layout), *train_arguments(out, *settings), program="ip", timeout=100)
    return bytes_sent_by(2) - before


def assert_both_wires_give_one_ranks_result(layout, *settings):
    train("alone", *settings)
    for wire, tolerance in (("float32", 2e-6), ("bfloat16", 2e-4)):
        train_over(layout, wire, *settings, f"parallel.wire={wire}")
        assert_same_parameters("alone", wire, tolerance)


def test_cutting_off_one_of_three_hosts_ends_the_job_everywhere_and_it_resumes_on_two(data):
    settings = ("reproducible=true", "pretrain.epochs=150", "checkpoint.every_steps=100")
    train("unbroken", *settings)
    arguments = [*train_arguments("run", *settings), "--stall-timeout", "4"]
    with Path("errors").open("w") as errors:
        job = subprocess.Popen(["ip", *mpirun_over(1, 1, 1), *arguments], stdin=subprocess.DEVNULL, stderr=errors)
    wait_until(lambda: checkpoints("run") or job.poll() is not None, 60)
    assert all(map(processes_on, (1, 2, 3))), Path("errors").read_text()
    ip(f"-n {NAME}-hub link set port3 nomaster")
    cut = time.monotonic()
    assert job.wait(60) != 0
    wait_until(lambda: not any(map(processes_on, (1, 2, 3))), 60)
    print(f"no process was left {time.monotonic() - cut:.1f} s after the cut")
    assert "has waited 4 s for the other ranks while" in Path("errors").read_text()

    result = run(*mpirun_over(1, 1), *arguments, program="ip")
    assert "Resuming" in result.stderr and "2 ranks" in result.stderr
    assert_same_parameters("unbroken", "run")


@pytest.mark.parametrize("layout", [(2, 2), (4, 2), (2, 1)], ids=str)
def test_hosts_with_several_ranks_give_one_ranks_result(data, layout):
    for mode, tolerance in (("false", 2e-5), ("true", 0)):
        settings = (f"reproducible={mode}", "pretrain.epochs=1", "finetune.epochs=1")
        train(f"alone-{mode}", *settings)
        train_over(layout, f"spread-{mode}", *settings)
        assert_same_parameters(f"alone-{mode}", f"spread-{mode}", tolerance)


@pytest.mark.parametrize("units", [1200, 1700, 2000, 2400, 9000])
def test_the_ranks_of_a_host_agree_whether_their_unequal_slices_travel_in_pieces(data, units):
    """The widths lie around that at which a slice is first cut into pieces."""
    settings = (f"joint.hidden=[{units}]", "pretrain.epochs=0", *GENTLE_SGD)
    assert_both_wires_give_one_ranks_result((2, 2), *settings)


@pytest.mark.parametrize("layout", [(2, 2), (2, 1), (2, 2, 2)], ids=str)
def test_sparse_updates_between_hosts_give_one_ranks_result(data, layout):
    settings = ("joint.hidden=[4000]", "pretrain.epochs=0", *GENTLE_SGD, "finetune.sparse_updates=true")
    assert_both_wires_give_one_ranks_result(layout, *settings)


def test_hosts_average_as_single_ranks_do_and_send_far_less(data):
    settings = ("joint.hidden=[2000]", "pretrain.epochs=0", "finetune.optimizer=sgd")
    averaged = train_over((2, 2), "hosts", *settings, "parallel.average_every=12")
    train("ranks", *settings, "parallel.average_every=12", "parallel.shared_memory=false", ranks=2)
    assert_same_parameters("hosts", "ranks", tolerance=1e-5)
    assert averaged < train_over((2, 2), "every_step", *settings) / 3


@pytest.mark.parametrize("layout, copies", [((2, 2), 2), ((2, 1), 3)], ids=str)
def test_an_automatic_batch_counts_the_copies_that_the_hosts_really_keep(data, layout, copies):
    train_over(layout, "run", "batch_size=auto", "parallel.average_every=4", "pretrain.epochs=0", "finetune.epochs=1")
    chosen = tomllib.loads(Path("run/config.toml").read_text())["parallel"]
    assert chosen["outer_momentum"] == pytest.approx(1 - copies**-0.5, abs=0.005)
