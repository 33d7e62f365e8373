"""Hosts in network namespaces, whose only link is a bridge in one more. It takes root and iproute2."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from product import MPI, PROGRAM, ROOT, kill_all

NAME = f"manywing{os.getpid()}"
SUBNET = "10.231.0"
# In place of ssh. Each host gets its own name and temporary folder: Open MPI tells hosts apart by them.
LOGIN = f"""#!/bin/sh
[ "$1" != -x ] || shift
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


@contextlib.contextmanager
def hosts_or_skip(count):
    with contextlib.ExitStack() as cleanup:
        try:
            cleanup.enter_context(hosts(count))
        except subprocess.CalledProcessError as error:
            pytest.skip(f"no network namespaces here: {error.stderr}")
        yield


def variables_for_tcp():
    """They make any MPI send over the bridge, and leave the processor to others while it waits."""
    of_open_mpi = {
        "pml": "ob1",
        "btl": "self,tcp",
        "btl_tcp_if_include": f"{SUBNET}.0/24",
        "oob_tcp_if_include": f"{SUBNET}.0/24",
        "mpi_yield_when_idle": 1,
    }
    of_open_mpi |= {f"btl_tcp_{limit}": 4 << 20 for limit in ("eager_limit", "rndv_eager_limit", "max_send_size")}
    of_mpich = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "eth0", "HYDRA_IFACE": "eth0"}
    return {f"OMPI_MCA_{name}": str(value) for name, value in of_open_mpi.items()} | of_mpich


def mpirun_over(*ranks_on_hosts, program=PROGRAM):
    """The arguments of `ip` that start the program with so many ranks on host 1, host 2 and so on."""
    login = Path("login").resolve()
    variables = variables_for_tcp()
    variables |= {"OMPI_MCA_plm_rsh_agent": login, "OMPI_MCA_plm_rsh_no_tree_spawn": 1, "OMPI_MCA_rtc": "^hwloc"}
    variables |= {"PRTE_MCA_plm_ssh_agent": login, "PRTE_MCA_plm_ssh_no_tree_spawn": 1}
    slots = ",".join(f"{SUBNET}.{host}:{ranks}" for host, ranks in enumerate(ranks_on_hosts, 1))
    options = ["--bind-to", "none", "-H", slots]
    if MPI == "mpich":
        options = ["-launcher", "ssh", "-launcher-exec", login, "-hosts", slots]
    command = ["netns", "exec", f"{NAME}-1", "env", *(f"{name}={value}" for name, value in variables.items())]
    return [*command, ROOT / "launch" / "on-ranks", str(sum(ranks_on_hosts)), *options, program]
