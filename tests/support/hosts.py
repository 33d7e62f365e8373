"""Hosts in network namespaces, whose only link is a bridge in one more. It takes root and iproute2."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from product import PROGRAM, kill_all

NAME = f"manywing{os.getpid()}"
SUBNET = "10.231.0"
# In place of ssh. Each host gets its own name and temporary folder: Open MPI tells hosts apart by them.
LOGIN = f"""#!/bin/sh
host=${{1##*.}}
shift
mkdir -p "$PWD/tmp$host"
TMPDIR="$PWD/tmp$host" exec ip netns exec {NAME}-$host unshare --uts sh -c "hostname host$host; $*"
"""


def ip(*words):
    return subprocess.run(["ip", *" ".join(words).split()], check=True, capture_output=True, text=True).stdout


def processes_on(host):
    return [int(pid) for pid in ip(f"netns pids {NAME}-{host}").split()]


def bytes_sent_by(host):
    return json.loads(ip(f"-n {NAME}-{host} -json -stats link show eth0"))[0]["stats64"]["tx"]["bytes"]


@contextlib.contextmanager
def hosts(count, rate=None):
    """They are numbered from 1. `rate`, such as "1gbit", limits what each sends."""

    def remove(host):
        kill_all(processes_on(host))
        ip(f"netns delete {NAME}-{host}")

    with contextlib.ExitStack() as cleanup:
        for host in ("hub", *range(1, count + 1)):
            ip(f"netns add {NAME}-{host}")
            cleanup.callback(remove, host)
        ip(f"-n {NAME}-hub link add name switch up type bridge")
        for host in range(1, count + 1):
            ip(f"-n {NAME}-hub link add name port{host} type veth peer name eth0 netns {NAME}-{host}")
            ip(f"-n {NAME}-hub link set port{host} master switch up")
            ip(f"-n {NAME}-{host} address add {SUBNET}.{host}/24 dev eth0")
            for device in ("lo", "eth0"):
                ip(f"-n {NAME}-{host} link set {device} up")
            if rate:
                ip(f"netns exec {NAME}-{host} tc qdisc add dev eth0 root tbf rate {rate} burst 128kb latency 20ms")
        Path("login").write_text(LOGIN)
        Path("login").chmod(0o755)
        yield


def mpirun_over(*ranks_on_hosts, program=PROGRAM):
    """The arguments of `ip` that start the program with so many ranks on host 1, host 2 and so on."""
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
    options |= {f"btl_tcp_{limit}": 4 << 20 for limit in ("eager_limit", "rndv_eager_limit", "max_send_size")}
    command = ["netns", "exec", f"{NAME}-1", "mpirun", "--allow-run-as-root", "--quiet", "--bind-to", "none"]
    command += ["-H", ",".join(f"{SUBNET}.{host}:{ranks}" for host, ranks in enumerate(ranks_on_hosts, 1))]
    command += ["-np", str(sum(ranks_on_hosts))]
    return [*command, *(str(word) for option in options.items() for word in ("--mca", *option)), program]
