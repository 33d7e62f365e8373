"""Three hosts in network namespaces, whose only link is a bridge in a fourth."""

import contextlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from product import PROGRAM, assert_same_parameters, checkpoints, kill_all, run, train, train_arguments, wait_until

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="needs root, and launch/setup cluster"),
]
NAME = f"manywing{os.getpid()}"
SUBNET = "10.231.0"
HOSTS = (1, 2, 3)
# In place of ssh. Each host gets its own temporary folder, as a real one has.
LOGIN = f"""#!/bin/sh
host=${{1##*.}}
shift
mkdir -p "$PWD/tmp$host"
TMPDIR="$PWD/tmp$host" exec ip netns exec {NAME}-$host sh -c "$*"
"""


def ip(*words):
    return subprocess.run(["ip", *" ".join(words).split()], check=True, capture_output=True, text=True).stdout


def processes():
    return [int(pid) for host in HOSTS for pid in ip(f"netns pids {NAME}-{host}").split()]


@pytest.fixture
def hosts():
    def remove(namespace):
        kill_all(map(int, ip(f"netns pids {namespace}").split()))
        ip(f"netns delete {namespace}")

    with contextlib.ExitStack() as cleanup:
        for name in ("hub", *HOSTS):
            try:
                ip(f"netns add {NAME}-{name}")
            except subprocess.CalledProcessError as error:
                pytest.skip(f"no network namespaces here: {error.stderr}")
            cleanup.callback(remove, f"{NAME}-{name}")
        ip(f"-n {NAME}-hub link add name switch up type bridge")
        for host in HOSTS:
            ip(f"-n {NAME}-hub link add name port{host} type veth peer name eth0 netns {NAME}-{host}")
            ip(f"-n {NAME}-hub link set port{host} master switch up")
            ip(f"-n {NAME}-{host} address add {SUBNET}.{host}/24 dev eth0")
            for device in ("lo", "eth0"):
                ip(f"-n {NAME}-{host} link set {device} up")
        Path("login").write_text(LOGIN)
        Path("login").chmod(0o755)
        yield


def mpirun(count):
    options = {
        "plm_rsh_agent": Path("login").resolve(),
        "plm_rsh_no_tree_spawn": 1,
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": f"{SUBNET}.0/24",
        "oob_tcp_if_include": f"{SUBNET}.0/24",
        "mpi_yield_when_idle": 1,
        "rtc": "^hwloc",
    }
    command = ["ip", "netns", "exec", f"{NAME}-1", "mpirun", "--allow-run-as-root", "--quiet", "--bind-to", "none"]
    command += ["-H", ",".join(f"{SUBNET}.{host}" for host in HOSTS[:count]), "-np", str(count)]
    return [*command, *(str(word) for option in options.items() for word in ("--mca", *option)), PROGRAM]


def test_cutting_off_one_of_three_hosts_ends_the_job_everywhere_and_it_resumes_on_two(hosts, data):
    settings = ("reproducible=true", "pretrain.epochs=150", "checkpoint.every_steps=100")
    train("unbroken", *settings)
    arguments = [*train_arguments("run", *settings), "--stall-timeout", "4"]
    with Path("errors").open("w") as errors:
        job = subprocess.Popen([*mpirun(3), *arguments], stdin=subprocess.DEVNULL, stderr=errors)
    wait_until(lambda: checkpoints("run") or job.poll() is not None, 60)
    assert all(ip(f"netns pids {NAME}-{host}") for host in HOSTS), Path("errors").read_text()
    ip(f"-n {NAME}-hub link set port3 nomaster")
    cut = time.monotonic()
    assert job.wait(60) != 0
    wait_until(lambda: not processes(), 60)
    print(f"no process was left {time.monotonic() - cut:.1f} s after the cut")
    assert "has waited 4 s for the other ranks while" in Path("errors").read_text()

    result = run(*mpirun(2)[1:], *arguments, program="ip")
    assert "Resuming" in result.stderr and "2 ranks" in result.stderr
    assert_same_parameters("unbroken", "run")
