"""The benchmark beside the other studies, with published, missing and the user's own data."""

import hashlib

import numpy as np
import pandas as pd

HALVES = """
def halves(p):
    return p[:, 1:] / 2
"""


def publish_network(project, logits, labels):
    """Add a dataset of stored scores to the catalogue and to the mirror."""
    folder = project.folder / "mirror/photos/photos_net"
    folder.mkdir(parents=True)
    entry = '\n[photos]\nurls = ["http://127.0.0.1:9/"]\ncredit = "Simulated."\nreader = "logits"\n'
    entry += 'models = ["net"]\n'
    for name, array in (("scores.npy", logits), ("targets.npy", labels)):
        np.save(folder / name, array)
        checksum = hashlib.sha256((folder / name).read_bytes()).hexdigest()
        entry += f'files."photos_net/{name}" = "{checksum}"\n'
    project.append("study/datasets/catalogue.toml", entry)


def test_it_runs_on_what_it_has_and_a_new_rule_trains_nothing(project, sample):
    p, labels = sample(400)
    publish_network(project, 2 * np.log(p), labels)
    pd.DataFrame(p, columns=list("abcd")).assign(label=np.array(list("abcd"))[labels]).to_csv(
        project.folder / "mine.csv", index=False
    )
    (project.folder / "my_rules.py").write_text(HALVES)
    datasets = ["vowel", "blobs", "photos", "cifar10", "mmlu"]
    project.configure(
        studies=["benchmark"],
        rules=["lac", "local", "my_rules.halves"],
        custom_posteriors={"cifar100": {"path": "mine.csv"}},
        benchmark={"datasets": datasets, "repeats": 1, "more_rules": []},
    )
    output = project.run().output
    assert "Missing datasets, left out: cifar10, mmlu." in output
    table = pd.read_csv(project.folder / "reports/tables/benchmark.csv")
    assert list(table.columns[:8]) == [
        *("dataset", "classifier", "method", "level"),
        *("coverage", "mean_size", "hard_coverage", "macro_coverage"),
    ]
    levels = table.groupby("dataset")["level"].max().to_dict()
    assert levels == {"vowel": 0.99, "blobs": 0.95, "photos": 0.99, "cifar100": 0.99}
    sizes = table.set_index(["method", "dataset", "classifier", "level"])["mean_size"]
    assert sizes["my_rules.halves+auto"].equals(sizes["ha+auto"])
    page = project.read("reports/report.html")
    for text in ("To add cifar10", "2 of 18 tasks had too few rows", "take no part: local."):
        assert text in page
    assert "Your rule my_rules.halves in the benchmark" in project.read("reports/summary.txt")

    chosen = {"methods": ["my_rules.halves+auto", "lac"], "levels": [0.9]}
    project.configure(benchmark=project.settings["benchmark"] | chosen, figure_width=3.25)
    assert project.plan().steps == {"benchmark_tables", "benchmark_figures", "report"}

    project.configure(rules=["lac", "cr", "my_rules.halves"])
    assert project.plan().steps == {"compete", "benchmark_tables", "benchmark_figures", "report"}
    planned = project.plan("selection").jobs
    assert "evaluate/vowel/lb" in planned
    assert not any("photos" in job for job in planned)
