"""Installs the peers in the build folder from conda-forge, which takes micromamba, and runs them."""

import json
import os
import subprocess
from pathlib import Path

from measure import product

# conda-forge's faiss does not load with the MKL that its PyTorch needs, so each script has an environment.
PACKAGES = {
    "peer_torch": ("pytorch-cpu",),
    "peer_jax": ("jax", "jaxlib=*=cpu*"),
    "peer_others": ("faiss-cpu", "scikit-learn", "libblas=*=*mkl", "mkl<2026"),
}
SHARES_WITH = {"peer_sparse": "peer_torch"}


def python_for(script):
    script = SHARES_WITH.get(script, script)
    prefix = product.BUILD / script
    if not (prefix / "bin" / "python").exists():
        packages = ("python=3.12", "h5py", "scipy", *PACKAGES[script])
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", *packages], check=True)
    return prefix / "bin" / "python"


class Peer:
    """A process that stays, asleep, between its turns."""

    def __init__(self, cleanup, script, *arguments, python=None):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        options["env"] = os.environ | {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ""}
        command = [python or python_for(script), Path(__file__).with_name(f"{script}.py"), *map(str, arguments)]
        self.job = cleanup.enter_context(subprocess.Popen(command, **options))

    def stages(self, name):
        """The seconds of each stage."""
        self.job.stdin.write(f"{name}\n")
        return json.loads(self.job.stdout.readline())

    def run(self, name):
        return sum(self.stages(name).values())
