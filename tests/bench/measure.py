"""What the benchmarks share."""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import product  # noqa: E402

FULL_SHAPE = Path(__file__).with_name("full_shape.toml")
VIEWS = ("ch", "corr", "edh", "wt", "cm", "bow", "tags")
DBN = ("tasks.tags.type=multilabel", "finetune.epochs=2")
NO_BASELINES = ('evaluate.relevance=""', "evaluate.baseline_rows=10")


def write_fashion_mnist():
    product.run(product.ROOT / "datasets" / "fashion_mnist.py", "fashion.h5", program=sys.executable)
    return "fashion.h5"


def last_epochs(*settings, config=FULL_SHAPE, ranks=None):
    """The seconds of each stage's last epoch."""
    shutil.rmtree("run", ignore_errors=True)
    Path("run").mkdir()
    Path("run/report.html").write_text("A file of this name spares the run its report.")
    product.train("run", *settings, *NO_BASELINES, config=config, ranks=ranks)
    return {line["stage"]: line["seconds"] for line in product.log("run")}


def seconds_of(work):
    """A short call is repeated. The pause lets the threads of the last contestant fall asleep."""
    time.sleep(0.15)
    start, calls = time.perf_counter(), 0
    while time.perf_counter() < start + 0.1:
        work()
        calls += 1
    return (time.perf_counter() - start) / calls


def print_heading(*columns):
    print(f"\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"


def ratio(pairs):
    """The median of the first times over the second. Each pair ran side by side, so slow spells cancel."""
    return f"{median(first / second for first, second in pairs):.2f}"


def race(rounds, cells, ours, peer_name="", peer=None):
    """Prints a row that starts with `cells`."""
    times = [(seconds_of(peer) if peer else 0, seconds_of(ours)) for _ in range(rounds)]
    print_row(*cells, duration(median(own for _, own in times)), peer_name, ratio(times) if peer else "")
