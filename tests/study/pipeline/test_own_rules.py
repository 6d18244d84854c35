import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import setrules

PAGE = (Path(__file__).parents[3] / "docs/own-rules.md").read_text("utf-8")
MODULE = re.search(r"`my_rules.py`:\s+```python\n(.*?)```", PAGE, re.DOTALL)[1]
CONFIG = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])

WARY = """

class Wary:
    def fit(self, probabilities, labels, features):
        self.seen_ = {row.tobytes() for row in features}

    def scores(self, probabilities, features):
        assert self.seen_.isdisjoint(row.tobytes() for row in features)
        return probabilities
"""


def test_the_documented_rule_and_its_variants_take_part(project):
    (project.folder / "my_rules.py").write_text(MODULE + WARY)
    project.configure(datasets=["blobs"], rules=["lac", "raps", "my_rules.Wary"], **CONFIG)
    project.run("selection_tables")
    table = pd.read_csv(project.folder / "reports/tables/nauc.csv")
    assert set(table.query("protocol == 'paper'")["rule"]) == {"lac", "raps", "strong_raps"}
    heldout = table.query("protocol == 'heldout' and classifier == 'nb'").set_index("rule")
    assert set(heldout.index) == {"lac", "raps", "my_rules.Wary", *CONFIG["custom_rules"]}
    assert heldout["accuracy"].nunique() == 1
    assert heldout["nauc"]["my_rules.Wary"] == heldout["nauc"]["lac"]
    assert heldout["nauc"]["weighted"] != heldout["nauc"]["half_weighted"]

    (project.folder / "my_rules.py").write_text(MODULE.replace("+ 1", "+ 2") + WARY)
    assert project.plan("selection_tables").steps == {"learn", "evaluate", "tabulate"}


def test_a_new_built_in_rule_is_one_file_and_reruns_nothing_until_it_is_listed(project):
    definition = "from setrules.rules.learned import ClassRule\n"
    definition += "from setrules.rules.registry import define\n"
    definition += MODULE.replace("class ", '@define(ClassRule, "", name="weighted")\nclass ')
    (project.package / "rules/builtin/weighted.py").write_text(definition)
    assert not project.plan("tables").jobs
    project.configure(rules=["ha", "weighted"], rule_settings={"weighted": {"power": "5e-1"}})
    project.run("data/results/blobs/nb.json")
    assert "weighted" in project.json("data/results/blobs/nb.json")["shapes"]


@pytest.mark.parametrize("dataset", ["vowel", "blobs"])
def test_compare_and_the_pipeline_give_the_same_figures(base, dataset):
    cached = setrules.load_posteriors(base.folder / f"data/posteriors/{dataset}/nb/heldout.npz")
    rules = ["chow", "cr", "ha", "lac"]
    compared = setrules.compare_rules(cached.probabilities, cached.labels, rules, replicates=100)
    query = f"dataset == '{dataset}' and classifier == 'nb' and protocol == 'heldout'"
    nauc, points = (
        pd.read_csv(base.folder / f"reports/tables/{name}.csv").query(query).set_index("rule")
        for name in ("nauc", "operating_points")
    )
    for rule, figures in compared["rules"].items():
        ours = [compared["accuracy"], *(figures[area] for area in nauc.columns[-3:])]
        np.testing.assert_allclose(nauc.loc[rule].iloc[-4:].astype(float), ours, rtol=1e-10)
        for size, coverage in figures["coverage_at_size"].items():
            assert points.loc[rule, f"coverage_at_{size}"] == pytest.approx(coverage, rel=1e-10)
