import csv
import html
import os

import numpy as np

DATASET = "crème & <Brûlée> $1_a"
CLASSIFIER = 'l\'arbre "maison" $x$'
POSTERIORS = "réseau, 50%"

MODELS = """
from sklearn.tree import DecisionTreeClassifier

from my_constants import LEAF


class Tree(DecisionTreeClassifier):
    def fit(self, features, labels):
        self.min_samples_leaf = LEAF
        return super().fit(features, labels)
"""


def write_own_files(folder):
    random = np.random.default_rng(1)
    labels = np.arange(60) % 3
    colours = ["", *random.choice(["red", "blue"], 59)]
    rows = [f"{random.normal(y)},{colours[i]},{i // 6},{'abc'[y]}" for i, y in enumerate(labels)]
    (folder / "my {data}.csv").write_text("\n".join(["size,colour,batch,kind", *rows]) + "\n")
    rows = [",".join(map(str, [*random.dirichlet(1 + 2 * np.eye(3)[y]), "abc"[y]])) for y in labels]
    (folder / "network.csv").write_text("\n".join(["a,b,c,label", *rows]) + "\n")
    (folder / "my_models.py").write_text(MODELS)
    (folder / "my_constants.py").write_text("LEAF = 5\n")
    (folder / "my_rules.py").write_text("def squared(p):\n    return p[:, 1:] ** 2\n")


def test_own_data_models_and_rules_reach_the_report_and_are_tracked_by_content(project):
    folder = project.folder
    write_own_files(folder)
    project.configure(
        studies=["selection"],
        datasets=[],
        classifiers=["nb"],
        rules=["chow", "ha", "my_rules.squared"],
        custom_datasets={DATASET: {"path": "my {data}.csv", "label": "kind", "group": "batch"}},
        custom_classifiers={CLASSIFIER: {"estimator": "my_models.Tree"}},
        custom_posteriors={POSTERIORS: {"path": "network.csv"}},
    )
    project.run("all", "constraint_tables")
    assert DATASET in project.read("reports/tables/constraints_cells.csv")
    rows = list(csv.DictReader(project.read("reports/tables/nauc.csv").splitlines()))
    cells = {(DATASET, "nb"), (DATASET, CLASSIFIER), (POSTERIORS, "external")}
    assert {
        (r["dataset"], r["classifier"]) for r in rows if r["rule"] == "my_rules.squared"
    } == cells
    page = project.read("reports/report.html")
    assert "<Brûlée>" not in page
    assert all(name in html.unescape(page) for name in (DATASET, CLASSIFIER, POSTERIORS))

    # New dates on everything, and new content in a module that the estimator's module imports.
    for path in folder.glob("*.*"):
        os.utime(path)
    (folder / "my_constants.py").write_text("LEAF = 10\n")
    jobs = project.plan("selection_tables").jobs
    cell = f"{DATASET}/{CLASSIFIER}"
    assert jobs == {f"train/{cell}", f"learn/{cell}", f"evaluate/{cell}", "tabulate"}

    # New content under an old date.
    (folder / "my_constants.py").write_text("LEAF = 5\n")
    (folder / "my_rules.py").write_text("def squared(p):\n    return p[:, 1:] ** 2 / 2\n")
    network = folder / "network.csv"
    network.write_text(network.read_text() + "0.2,0.3,0.5,c\n")
    os.utime(network, (1e9, 1e9))
    run = project.plan("selection_tables")
    assert {job for job in run.jobs if job.startswith(("prepare", "train"))} == {
        f"prepare_posteriors/{POSTERIORS}",
        f"train/{POSTERIORS}/external",
    }
    assert {f"evaluate/{dataset}/{classifier}" for dataset, classifier in cells} <= run.jobs
