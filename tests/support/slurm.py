"""A real Slurm of one node on the loopback interface, whose files all stay in one folder."""

import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path

from product import PROGRAM, ROOT, wait_until

CONFIG = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket,cred_expire=5
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Slurm:
    def __init__(self, environment):
        self.environment = environment

    def __call__(self, *command, check=True, **variables):
        environment = {**self.environment, **variables}
        result = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, timeout=60)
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


@contextlib.contextmanager
def running_slurm(folder):
    host = socket.gethostname().split(".")[0]
    Path(folder, "slurm.conf").write_text(CONFIG.format(host=host, folder=folder, ports=(free_port(), free_port())))
    for name in ("state", "spool"):
        Path(folder, name).mkdir()
    key = Path(folder, "munge.key")
    key.write_bytes(os.urandom(128))
    key.chmod(0o600)
    variables = {
        "SLURM_CONF": f"{folder}/slurm.conf",
        "MANYWING": str(PROGRAM),
        "MANYWING_LAUNCH": str(ROOT / "launch"),
    }
    slurm = Slurm({**os.environ, **variables, "OMPI_MCA_pml": "ob1"})
    munge = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]
    daemons = []
    try:
        with Path(folder, "daemons.log").open("w") as output:
            for command in (
                ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *munge],
                ["slurmctld", "-D"],
                ["slurmd", "-D"],
            ):
                daemons.append(subprocess.Popen(command, env=slurm.environment, stdout=output, stderr=output))
                wait_until(Path(folder, "munge.socket").exists)
        wait_until(lambda: slurm("sinfo", "--noheader", "--format=%T", check=False) == "idle", pause=0.2)
        yield slurm
    finally:
        if len(daemons) == 3 and slurm("squeue", "--noheader", check=False):
            slurm("scancel", "--partition=all", check=False)
            time.sleep(3)
        for daemon in reversed(daemons):
            daemon.terminate()
            daemon.wait()
