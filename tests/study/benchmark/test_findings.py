"""From trials to tables, advice and the page, on made-up results with known answers."""

import re
from collections import defaultdict
from io import BytesIO

import numpy as np
import pytest
from matplotlib.colors import to_rgba_array
from PIL import Image
from scipy.stats import wilcoxon

from setrules.base.tables import read_table, where, write_table
from setrules.curves.metrics import EVEN_COVERAGE
from setrules.plots.style import BLUE, GREY, ORANGE
from setrules.study.benchmark import advice
from setrules.study.benchmark.equivalence import below_within_above
from setrules.study.benchmark.figures import recalibration_figure
from setrules.study.benchmark.names import LEVELS
from setrules.study.benchmark.summary import all_tables
from setrules.study.report.opening import Opening
from setrules.study.report.page import decide_claims, exhibits_of, parts_of, render
from setrules.study.report.part import Run
from setrules.study.report.provenance import provenance
from setrules.study.report.rules import described_rules
from setrules.study.settings import Settings

EVEN = {"ha": 1, "ha+auto": 1, "cr": 1.2, "cr+auto": 1.2, "lac": 0.5, "lac+auto": 0.5}


def task(dataset, classifier, level, sizes, coverage=None):
    measures = dict.fromkeys(["empty", "single", *EVEN_COVERAGE], 0.5)
    trials = [
        {"method": name, "mean_size": size, "coverage": coverage or level, "map": "none"}
        | {"never_empty": "lac" not in name, "recalibrated": "+auto" in name, **measures}
        for name, size in sizes.items()
    ]
    cell = {"dataset": dataset, "classifier": classifier, "source": "texts", "given_rows": 9}
    return {**cell, "level": level, "trials": trials}


def tasks_with(ratios, datasets=20, noise=0.001):
    rng = np.random.default_rng(0)
    return [
        task(f"d{d}", "c", level, {k: 2 * v * rng.lognormal(0, noise) for k, v in sizes.items()})
        for d in range(datasets)
        for level, sizes in dict.fromkeys(LEVELS, EVEN | ratios).items()
    ]


def opening_and_page(tasks, folder, own=()):
    for name, frame in all_tables(tasks).items():
        write_table(folder / f"{name}.csv", frame)
    tables = {path.stem: read_table(path) for path in folder.glob("*.csv")}
    settings = Settings(studies=["benchmark"])
    Image.new("RGB", (4, 3)).save(blank := BytesIO(), "png")
    origin = provenance(settings.for_provenance(), [], [], [])
    origin["settings"]["custom_posteriors"] = {name: {} for name in own}
    rules, described = described_rules(settings.all_rules), [{"dataset": name} for name in own]
    run = Run(tables, defaultdict(blank.getvalue), origin, described, [], rules)
    claims = decide_claims(tables)
    opening = Opening.of(run, parts_of(run).values(), claims)
    return opening, render(run, opening, claims, exhibits_of(run))


@pytest.mark.parametrize(
    ("differences", "expected"),
    [
        ([-3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1.5, 2.5], [0.302, 0.692, 0.006]),
        ([-4, -3, -1, 0, 0, 2, 2, 3, 5, 6, 1, -2.5], [0.148, 0.219, 0.633]),
    ],
)
def test_the_bayesian_test_agrees_with_baycomp(differences, expected):
    """The values are from baycomp 1.0.3: SignedRankTest.probs(zeros, differences, rope=1)."""
    assert below_within_above(np.array(differences), 1) == pytest.approx(expected, abs=0.015)


def test_a_dataset_counts_once_however_many_models_it_has():
    tasks = [task("many", f"c{i}", 0.9, EVEN | {"ha+auto": 0.25}) for i in range(9)]
    tables = all_tables([*tasks, task("one", "c", 0.9, EVEN | {"ha+auto": 1.44})])
    row = where(tables["benchmark_leaderboard"], scope="90%", method="ha+auto").iloc[0]
    assert (row["datasets"], row["size_ratio"]) == (2, pytest.approx(0.6))
    pair = where(tables["benchmark_pairs"], scope="90%", first="ha+auto", second="ha").iloc[0]
    assert (pair["wins"], pair["losses"]) == (1, 1)


def test_p_values_are_scipys_and_are_corrected_for_every_rival():
    tables = all_tables(tasks_with({"ha+auto": 0.97}, noise=0.05))
    sizes = where(tables["benchmark"], level=0.95).pivot(index="dataset", columns="method")
    logs = np.log(sizes["mean_size"])
    pairs = where(tables["benchmark_pairs"], scope="95%", second="ha").set_index("first")
    for method, p in pairs["p_wilcoxon"].items():
        assert p == pytest.approx(wilcoxon(logs[method] - logs["ha"]).pvalue)
    assert pairs["p_wilcoxon_holm"].min() == pytest.approx(5 * pairs["p_wilcoxon"].min())


@pytest.mark.parametrize(
    ("ratios", "heading"),
    [
        ({}, "Use the rule ha"),
        ({"ha+auto": 0.995}, "Use the rule ha"),  # significant, but within the margin
        ({"ha+auto": 0.9}, "Use the rule ha with --recalibrate auto"),
        ({"ha+auto": 0.9, "cr+auto": 0.896}, "Use the rule ha with --recalibrate auto"),
        ({"ha+auto": 0.9, "cr+auto": 0.8}, "Use the rule cr with --recalibrate auto"),
        ({"ha+auto": 1.1, "cr": 0.9}, "Use the rule cr"),
    ],
)
def test_the_advice_follows_the_results_and_never_rests_on_empty_sets(tmp_path, ratios, heading):
    opening, page = opening_and_page(tasks_with(ratios), tmp_path)
    assert [given for given, _ in opening.advice] == [heading]
    assert heading in page
    assert "Every method meets its level" in page


def test_the_advice_states_the_gain_and_the_worst_loss(tmp_path):
    tasks = tasks_with({"ha+auto": 0.9}, noise=0)
    tasks[0] = task("d0", "c", 0.9, EVEN | {"ha+auto": 1.07})
    ((_, text),) = opening_and_page(tasks, tmp_path)[0].advice
    assert "10.0% smaller at 99%" in text
    assert "larger in 1 of 60 tasks, by 7% at worst" in text
    assert "not significant" not in text


def test_the_advice_names_a_level_at_which_its_gain_is_not_significant(tmp_path):
    tasks = [x for x in tasks_with({"ha+auto": 0.9}) if x["level"] < 0.99]
    tasks += [task(f"d{d}", "c", 0.99, EVEN | {"ha+auto": 1.01 ** (-1) ** d}) for d in range(20)]
    ((_, text),) = opening_and_page(tasks, tmp_path)[0].advice
    assert "At 99% alone, the gap is not significant." in text


def test_the_figure_counts_an_unchanged_size_as_no_gain():
    tasks = [task("d", str(x), 0.9, EVEN | {"ha+auto": x}) for x in (0.8, 1, 1.2)]
    (dots,) = recalibration_figure(all_tables(tasks)["benchmark_tasks"]).axes[0].collections
    assert dots.get_facecolors() == pytest.approx(to_rgba_array([BLUE, GREY, ORANGE], 0.75))


@pytest.mark.parametrize("datasets", [1, 3])
def test_too_few_datasets_give_a_finding_but_no_advice(tmp_path, datasets):
    opening, page = opening_and_page(tasks_with({"ha+auto": 0.9}, datasets, 0), tmp_path)
    assert not opening.advice
    assert "10.0% smaller than ha's" in opening.findings[0][0][1]
    assert "too few for a corrected test" in page


@pytest.mark.parametrize("tasks", [[], [task("d", "c", level, {}) for level in LEVELS]])
def test_a_run_with_nothing_to_measure_says_so(tmp_path, tasks):
    page = opening_and_page(tasks, tmp_path)[1]
    assert "no dataset with enough rows" in page
    assert ("3 of 3 tasks had too few rows" in page) == bool(tasks)


def test_a_method_that_misses_its_level_is_named():
    tasks = [task(f"d{d}", "c", 0.9, EVEN, coverage=0.88 + d / 1000) for d in range(5)]
    assert "ha at 90%" in advice.short_of_level(all_tables(tasks))


def test_alone_it_defines_its_baseline_and_cites_each_rule_that_takes_part(tmp_path):
    page = opening_and_page(tasks_with({"prevalence": 1.1}, datasets=2), tmp_path)[1]
    header, body = page.split("</header>")
    assert "<dt>ha</dt>" in header and "tests two papers" not in header
    rules = dict(re.findall(r"<dt>(\w+)</dt><dd>(.*)</dd>", body))
    assert set(rules) == {"ha", "cr", "lac", "prevalence"}
    assert "Ding" in rules["prevalence"]


def test_a_run_on_the_users_own_data_opens_with_what_a_guarantee_costs_there(tmp_path):
    tasks = [
        task("mine", model, level, EVEN | {"ha": size, "ha+auto": size - 0.5}) | {"accuracy": right}
        for model, right, sizes in (("weak", 0.5, (4, 5)), ("strong", 0.8, (2, 3)))
        for level, size in zip((0.9, 0.95), sizes, strict=True)
    ]
    tasks.append(task("tiny", "weak", 0.9, {}))
    opening, _ = opening_and_page(tasks, tmp_path, own=["mine", "tiny"])
    assert opening.own_first
    assert [text for _, text in opening.own] == [
        "To guarantee 90% and 95% coverage, with the most accurate classifier, strong, ha needs a "
        "mean set size of 2.00 and 3.00. After recalibration it needs 1.50 and 2.50.",
        "It has too few rows for a guaranteed coverage.",
    ]
