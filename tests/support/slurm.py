"""A real Slurm whose files all stay in one folder: one node on the loopback interface, or one on each test host."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

from hosts import NAME, SUBNET, variables_for_tcp
from product import MPI, PROGRAM, ROOT, wait_until

CONFIG = """
ClusterName=test
SlurmctldHost={first_name}({first_address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
{listening}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
{nodes}
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Slurm:
    def __init__(self, environment, on_first_node):
        self.environment = environment
        self.on_first_node = on_first_node

    def __call__(self, *command, check=True, **variables):
        environment = {**self.environment, **variables}
        command = [*self.on_first_node, *map(str, command)]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
        assert not check or result.returncode == 0, result.stderr
        return result.stdout.strip()

    def submit(self, script, *arguments, options=(), **variables):
        return self(
            "sbatch", "--parsable", "--output=job.out", *options, ROOT / "launch" / script, *arguments, **variables
        )

    def field(self, job, name):
        return dict(word.split("=", 1) for word in self("scontrol", "show", "job", job).split() if "=" in word)[name]

    def wait_for(self, job):
        wait_until(lambda: job not in self("squeue", "--noheader", "--format=%F").split(), 180, pause=0.3)


def on_host(number):
    """What goes before a command to run it on that host of hosts.py, under the host's name."""
    # `ip netns exec` would hide the control groups, which slurmd looks for.
    enter = ["nsenter", f"--net=/run/netns/{NAME}-{number}", "unshare", "--uts"]
    return [*enter, "sh", "-c", f'hostname host{number}; exec "$@"', "-"]


@contextlib.contextmanager
def running_slurm(folder, hosts=0):
    """`hosts` of hosts.py must exist, and become its nodes."""
    nodes = [(f"host{number}", f"{SUBNET}.{number}", on_host(number)) for number in range(1, hosts + 1)]
    nodes = nodes or [(socket.gethostname().split(".")[0], "127.0.0.1", [])]
    first_name, first_address, on_first_node = nodes[0]
    config = CONFIG.format(
        first_name=first_name,
        first_address=first_address,
        folder=folder,
        ports=(free_port(), free_port()),
        listening="" if hosts else "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny",
        nodes="\n".join(f"NodeName={name} NodeAddr={address} CPUs=2 Gres=gpu:2" for name, address, _ in nodes),
    )
    Path(folder, "slurm.conf").write_text(config)
    # Slurm takes any file for a GPU.
    Path(folder, "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-1]\n")
    for name in ("gpu0", "gpu1"):
        Path(folder, name).touch()
    for name in ("state", *(f"spool-{name}" for name, _, _ in nodes)):
        Path(folder, name).mkdir()
    key = Path(folder, "munge.key")
    key.write_bytes(os.urandom(128))
    key.chmod(0o600)
    variables = {
        "SLURM_CONF": f"{folder}/slurm.conf",
        "SLURM_MPI_TYPE": "pmi2" if MPI == "mpich" else "pmix",
        "MANYWING": str(PROGRAM),
        "MANYWING_LAUNCH": str(ROOT / "launch"),
    }
    slurm = Slurm(os.environ | variables | (variables_for_tcp() if hosts else {"OMPI_MCA_pml": "ob1"}), on_first_node)
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]
    daemons = []
    try:
        with Path(folder, "daemons.log").open("w") as output:
            for command in (
                ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge],
                [*on_first_node, "slurmctld", "-D"],
                *([*on_node, "slurmd", "-D"] for _, _, on_node in nodes),
            ):
                daemons.append(subprocess.Popen(command, env=slurm.environment, stdout=output, stderr=output))
                wait_until(Path(folder, "munge.socket").exists)
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T", check=False) == "idle", pause=0.2)
        yield slurm
    finally:
        if len(daemons) == 2 + len(nodes) and slurm("squeue", "--noheader", check=False):
            slurm("scancel", "--partition=all", check=False)
            time.sleep(3)
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
