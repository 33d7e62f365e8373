"""What the benchmarks share."""

import argparse
import contextlib
import sys
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

import h5py

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import product  # noqa: E402

FULL_SHAPE = Path(__file__).with_name("full_shape.toml")
VIEWS = ("ch", "corr", "edh", "wt", "cm", "bow", "tags")
DBN = ("tasks.tags.type=multilabel", "finetune.epochs=2")
MMH = ("model=mmh", "tasks.class.type=multiclass")
NO_BASELINES = ('evaluate.relevance=""', "evaluate.baseline_rows=10")


@contextlib.contextmanager
def synthetic_file(rows, test_rows=0):
    """With a `class` of ten values besides: the row's first concept among the commonest nine, if any."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "synthetic.h5")
        product.run("generate", "--train-rows", rows, "--test-rows", test_rows, "--out", path)
        with h5py.File(path, "r+") as file:
            common = file["train/concepts"][:, :9]
            file["train/class"] = (common.argmax(axis=1) + 1) * common.any(axis=1)
        yield path


def write_fashion_mnist():
    product.run(product.ROOT / "datasets" / "fashion_mnist.py", "fashion.h5", program=sys.executable)
    return "fashion.h5"


def timed(work, *arguments, **options):
    """The seconds that it takes, and its result."""
    start = time.monotonic()
    result = work(*arguments, **options)
    return time.monotonic() - start, result


def peak_megabytes(ranks, *arguments):
    """Runs the program, and gives each rank's peak, rising. Memory that ranks share counts for each."""
    with tempfile.NamedTemporaryFile("r") as peaks:
        product.run(
            "-a",
            "-o",
            peaks.name,
            "-f",
            "%M",
            product.PROGRAM,
            *arguments,
            program="/usr/bin/time",
            ranks=ranks,
            timeout=None,
        )
        return sorted(int(line) / 1e3 for line in peaks)


def measured_run(data, ranks, *settings):
    """The seconds of each stage's last epoch, and each rank's peak memory."""
    with tempfile.TemporaryDirectory() as out:
        Path(out, "report.html").write_text("A file of this name spares the run its report.")
        arguments = product.train_arguments(out, f"data.file={data}", *settings, config=FULL_SHAPE)
        memory = peak_megabytes(ranks, *arguments)
        return {line["stage"]: line["seconds"] for line in product.log(out)}, memory


def epoch_seconds(data, ranks, *settings):
    return sum(measured_run(data, ranks, *settings)[0].values())


def alternate(description, title, one_round, usual=20):
    """`one_round` returns named figures. Its ratios are of runs next to each other, so slow spells cancel."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=usual, help=f"alternations (default {usual})")
    rounds = [one_round() for _ in range(max(2, parser.parse_args().rounds))]
    print(f"{title}; median (quartiles) of {len(rounds)} alternations")
    for name in rounds[0]:
        values = [one[name] for one in rounds]
        low, _, high = quantiles(values)
        # The quartiles of two values would lie beyond them.
        low, high = max(low, min(values)), min(high, max(values))
        print(f"  {name:<56}{median(values):8.3f}  ({low:.3f} to {high:.3f})")
