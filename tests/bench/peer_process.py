"""Installs the peers in the build folder from conda-forge, which takes micromamba, and runs them."""

import json
import os
import subprocess
from pathlib import Path

from measure import product

# conda-forge's faiss does not load with the MKL that its PyTorch needs, so each script has an environment.
PACKAGES = {"peer_torch": ("pytorch-cpu",), "peer_others": ("faiss-cpu", "scikit-learn", "libblas=*=*mkl", "mkl<2026")}
SHARES_WITH = {"peer_sparse": "peer_torch"}


def python_for(script):
    script = SHARES_WITH.get(script, script)
    prefix = product.BUILD / script
    if not (prefix / "bin" / "python").exists():
        packages = ("python=3.12", "h5py", "scipy", *PACKAGES[script])
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
    return prefix / "bin" / "python"


class Peer:
    """Processes that stay, asleep, between their turns."""

    def __init__(self, cleanup, script, *argument_lists):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        options["env"] = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "PYTHONDONTWRITEBYTECODE": "1"}
        command = [python_for(script), Path(__file__).with_name(f"{script}.py")]
        self.jobs = [
            cleanup.enter_context(subprocess.Popen([*command, *map(str, more)], **options)) for more in argument_lists
        ]

    def stages(self, name):
        """The seconds of each stage, and the megabytes of all processes together."""
        for job in self.jobs:
            job.stdin.write(f"{name}\n")
        answers = [json.loads(job.stdout.readline()) for job in self.jobs]
        return answers[0]["seconds"], sum(answer["megabytes"] for answer in answers)

    def run(self, name):
        seconds, megabytes = self.stages(name)
        return sum(seconds.values()), megabytes
