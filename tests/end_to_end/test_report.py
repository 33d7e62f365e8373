import base64
import csv
import re
import shutil
import subprocess
import zlib
from html.parser import HTMLParser
from pathlib import Path
from statistics import mean, stdev

import numpy as np
import pytest
from product import ROOT, arrays_in, error_of, metrics, run, small_arrays, train, train_arguments, write_data
from sklearn.metrics import confusion_matrix, f1_score

HOSTILE = "<script>console.log(1)</script><img src=x onerror='a'>&"
SECTIONS = [
    "Map of the embedding",
    "What drives class",
    "The strongest columns of each class",
    "Answers against the truth",
    "Results",
    "F1 of each label",
    "Example queries",
    "Learning curves",
    "Where the time went",
]


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]


@pytest.fixture
def hostile_run(data):
    data["test"]["ids"] = [f"{HOSTILE}{row}" for row in range(60)]
    data["test"]["thumbnails"] = np.full((60, 1, 1, 3), [10, 20, 30], "u1")
    data["names"] = {"labels": [HOSTILE, "b", "c", "d"], "tags": [f"{HOSTILE}{tag}" for tag in range(40)]}
    write_data("data.h5", data)
    train("run", f'views."{HOSTILE.replace("/", "")}"={{type = "real", array = "real"}}')


def test_the_page_has_every_section_needs_no_other_file_and_keeps_names_as_text(hostile_run):
    text = Path("run/report.html").read_text()
    page = Page(text)
    assert [part for part in page.texts if part in SECTIONS] == SECTIONS and HOSTILE in map(str.strip, page.texts)
    assert f"{metrics('run')['retrieval']['map']:.3f}" in page.texts
    assert not page.all("script") and not re.search(r"\b(nan|inf)\b", text)
    assert all(
        value.startswith("data:") for _, one in page.elements for key, value in one.items() if key in ("src", "href")
    )
    png = base64.b64decode(page.all("img")[0]["src"].split(",")[1])
    assert zlib.decompressobj().decompress(png.split(b"IDAT")[1])[1:] == bytes([10, 20, 30])


def test_the_map_keeps_classes_apart_and_its_points_can_be_saved():
    arrays = small_arrays(300, 1)
    arrays["real"] = np.eye(11)[arrays["class"]] + 0.05 * np.random.default_rng(1).normal(size=(300, 11))
    write_data("data.h5", {"train": arrays, "test": arrays | {"ids": [f"=A{row}" for row in range(300)]}})
    train("run", "pretrain.epochs=0", "finetune.epochs=30", "finetune.learning_rate=0.01", "evaluate.relevance=class")
    run("report", "run", "--map", "map.csv")
    rows = list(csv.DictReader(Path("map.csv").read_text().splitlines()))
    assert list(rows[0]) == ["id", "map:x", "map:y", "label", "cluster", "split"] and rows[-1]["id"] == "'=A299"
    points, labels = np.array([[row["map:x"], row["map:y"]] for row in rows], float), np.tile(arrays["class"], 2)
    assert [row["label"] for row in rows] == [f"class={label}" for label in labels]
    distances = np.linalg.norm(points[:300, None] - points[:300], axis=2) + 1e9 * np.eye(300)
    assert np.mean(labels[distances.argmin(axis=1)] == labels[:300]) > 0.95

    page = Page(Path("run/report.html").read_text())
    dots = sum(path["d"].count("h0") for path in page.all("path") if "class" not in path)
    assert dots == 3 * 600 and {"by label", "by cluster", "by split"} <= set(page.texts)
    Path("map.csv").write_text("mine")
    assert "--force" in error_of(run("report", "run", "--map", "map.csv", code=2))


def test_the_confusion_matrix_counts_what_predict_gives(data):
    train("run", 'tasks.class={type = "multiclass"}')
    run("predict", "run", "--out", "out.h5")
    expected = confusion_matrix(data["test"]["class"], arrays_in("out.h5")["class/prediction"].astype(int))
    text = Path("run/report.html").read_text()
    table = re.search("<table class='confusion'>.*?</table>", text, re.DOTALL)[0]
    lines = [re.findall(r"<td[^>]*>(.*?)</td>", line)[1:] for line in table.split("<tr>")[2:]]
    assert [[int(cell or 0) for cell in line] for line in lines] == expected.tolist()
    assert "class: reliability" in text


def test_f1_of_each_label_is_scikit_learns(data):
    train("run")
    run("predict", "run", "--out", "out.h5")
    expected = f1_score(data["test"]["labels"], arrays_in("out.h5")["labels/prediction"], average=None)
    assert metrics("run")["labels"]["labels"]["f1"] == pytest.approx(expected)


def test_runs_that_differ_only_in_seed_share_a_row_with_mean_and_deviation(data):
    runs = {"a1": ("seed=1",), "a2": ("seed=2",), "=b": ("joint.hidden=[5, 4]",)}
    for name, settings in runs.items():
        train(name, *settings)
    first, second = csv.DictReader(run("report", *runs, "--csv").stdout.splitlines())
    assert list(first)[:4] == ["runs", "seeds", "joint.hidden", "retrieval.mean_precision@100 mean"]
    assert [list(row.values())[:3] for row in (first, second)] == [["a1 a2", "2", "[12]"], ["'=b", "1", "[5, 4]"]]
    values = [metrics(name)["retrieval"]["map"] for name in ("a1", "a2")]
    assert [float(first[f"retrieval.map {kind}"]) for kind in ("mean", "deviation")] == pytest.approx(
        [mean(values), stdev(values)], abs=1e-6
    )
    run("report", *runs)
    assert {"Side by side", "joint.hidden"} <= set(Page(Path("report.html").read_text()).texts)


def test_a_report_does_without_data_or_an_end_and_spares_others_pages(data):
    run(*train_arguments("run"), "--time-limit", "0", code=75)
    run("report", "run")
    assert "has not finished" in Path("run/report.html").read_text()
    Path("run/report.html").write_text("mine")
    assert "left as it is" in train("run").stderr
    assert "Give --out" in error_of(run("report", "run", code=2)) and Path("run/report.html").read_text() == "mine"
    Path("data.h5").rename("moved.h5")
    for flags, has_map in (((), False), (("--data", "moved.h5"), True)):
        run("report", "run", "--out", "page.html", *flags)
        assert ("Map of the embedding" in Path("page.html").read_text()) == has_map


def console_of(page):
    """Opens a page where no host name resolves. Returns its console's lines, and what it then holds."""
    flags = (
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--enable-logging=stderr",
        "--disable-background-networking",
    )
    command = ["chromium", *flags, "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=profile", "--dump-dom"]
    result = subprocess.run([*command, Path(page).resolve().as_uri()], capture_output=True, text=True, timeout=120)
    return [line for line in result.stderr.splitlines() if ":CONSOLE" in line], result.stdout


@pytest.mark.release("browser")
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs launch/setup release")
def test_the_page_opens_offline_in_chromium_with_a_silent_console(hostile_run):
    lines, document = console_of("run/report.html")
    assert lines == [] and set(SECTIONS) <= set(Page(document).texts)
    Path("broken.html").write_text(Path("run/report.html").read_text().replace(" d='M", " d='x", 1))
    assert console_of("broken.html")[0]


@pytest.mark.slow
@pytest.mark.skipif(not Path("/usr/share/datasets/fashion-mnist").exists(), reason="needs launch/setup slow")
def test_the_fashion_mnist_pipeline_leads_to_a_report_with_pictures():
    run("data.h5", "--rows", 1000, program=ROOT / "datasets/fashion_mnist.py")
    config = run("init", "data.h5").stdout
    assert re.findall(r'^\w+\.type = "(\w+)"', config, re.MULTILINE) == [
        "count",
        "binary",
        "real",
        "multiclass",
    ]
    train("run", config=config, ranks=2)
    assert metrics("run")["retrieval"]["map"] > metrics("run")["baseline"]["map"]
    assert len(Page(Path("run/report.html").read_text()).all("img")) == 6 * 9
