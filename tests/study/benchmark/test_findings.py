"""From trials to tables, advice and the page, on made-up results with known answers."""

import re
from collections import defaultdict
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image
from scipy.stats import wilcoxon

from setrules.base.tables import read_table, where, write_table
from setrules.curves.metrics import EVEN_COVERAGE
from setrules.study.benchmark import exhibits
from setrules.study.benchmark.equivalence import below_within_above
from setrules.study.benchmark.examples import COLUMNS
from setrules.study.benchmark.figures import all_figures
from setrules.study.benchmark.floats import all_floats
from setrules.study.benchmark.lineup import lineup_of, measured_methods
from setrules.study.benchmark.names import LEVELS, latex_files
from setrules.study.benchmark.standings import Standings
from setrules.study.benchmark.summary import all_tables
from setrules.study.report.opening import Opening
from setrules.study.report.page import decide_claims, exhibits_of, parts_of, render
from setrules.study.report.part import Run
from setrules.study.report.provenance import provenance
from setrules.study.report.rules import described_rules
from setrules.study.settings import parse_settings

SIZES = {"ha": 1, "cr": 1.2, "lac": 0.5, "mine": 1.1}
AUTO = "Use the rule ha with --recalibrate auto for a proven coverage"
NO_GAIN = "Cross-fitting, which has no proof, gains nothing here"


def settings_with(**benchmark):
    return parse_settings(
        {
            "studies": ["benchmark"],
            "rules": ["cr", "lac"],
            "custom_rules": {"mine": {"rule": "topk"}},
            "benchmark": {"more_rules": [], **benchmark},
        }
    )


SETTINGS = settings_with()
EVEN = {method.name: SIZES[method.rule] for method in measured_methods(SETTINGS)}


def task(dataset, classifier, level, sizes, coverage=None):
    """A size is a number, or a list with one for each of two splits."""
    trials = {
        name: dict.fromkeys(["empty", "single", *EVEN_COVERAGE], 0.5)
        | {"mean_size": np.mean(size), "sizes": np.broadcast_to(size, 2), "mean_size_sd": 0.02}
        | {"coverage": coverage or level, "coverage_sd": 0.003, "exact_cuts": int(name == "cr")}
        | {"maps": {"none": 2}}
        for name, size in sizes.items()
    }
    facts = {"source": "texts", "classes": 3, "given_rows": 9, "judged_rows": 9, "accuracy": 0.5}
    cell = {"dataset": dataset, "classifier": classifier, "level": level}
    return {**cell, **facts, "repeats": 2, "trials": trials}


def tasks_with(ratios, datasets=12, noise=0.001):
    rng = np.random.default_rng(0)
    return [
        task(f"d{d}", "c", level, {k: 2 * v * rng.lognormal(0, noise) for k, v in sizes.items()})
        for d in range(datasets)
        for level, sizes in dict.fromkeys(LEVELS, EVEN | ratios).items()
    ]


def tables_of(tasks, settings=SETTINGS):
    example = ["d0", "c", 7, "cat: 60%, dog: 39%, hen: 1%", "{cat, dog}", "dog"]
    examples = pd.DataFrame([example] if tasks else [], columns=COLUMNS)
    return all_tables(tasks, lineup_of(settings)) | {"benchmark_examples": examples}


def opening_and_page(tasks, folder, own=(), settings=SETTINGS):
    for name, frame in tables_of(tasks, settings).items():
        write_table(folder / f"{name}.csv", frame)
    tables = {path.stem: read_table(path) for path in folder.glob("*.csv")}
    Image.new("RGB", (4, 3)).save(blank := BytesIO(), "png")
    origin = provenance(settings.for_provenance(), [], [], [])
    origin["settings"]["custom_posteriors"] = {name: {} for name in own}
    rules, described = described_rules(settings.all_rules), [{"dataset": name} for name in own]
    run = Run(tables, defaultdict(blank.getvalue), origin, described, [], rules)
    claims = decide_claims(tables)
    opening = Opening.of(run, parts_of(run).values(), claims)
    return opening, render(run, opening, claims, exhibits_of(run))


@pytest.fixture(autouse=True)
def few_samples(request, monkeypatch):
    """The made-up gaps are clear, so a few samples of the Bayesian test decide them."""
    if "baycomp" not in request.node.name:
        monkeypatch.setattr("setrules.study.benchmark.equivalence.SAMPLES", 200)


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
    tables = tables_of([*tasks, task("one", "c", 0.9, EVEN | {"ha+auto": 1.44})])
    row = where(tables["benchmark_leaderboard"], scope="90%", method="ha+auto").iloc[0]
    assert (row["datasets"], row["size_ratio"]) == (2, pytest.approx(0.6))
    pair = where(tables["benchmark_pairs"], scope="90%", first="ha+auto", second="ha").iloc[0]
    assert (pair["wins"], pair["losses"]) == (1, 1)


def test_p_values_are_scipys_and_are_corrected_for_every_rival_with_a_proof():
    tables = tables_of(tasks_with({"ha+auto": 0.97}, noise=0.05))
    sizes = where(tables["benchmark"], level=0.95).pivot(index="dataset", columns="method")
    logs = np.log(sizes["mean_size"])
    pairs = where(tables["benchmark_pairs"], scope="95%", second="ha").set_index("first")
    for method, p in pairs["p_wilcoxon"].items():
        assert p == pytest.approx(wilcoxon(logs[method] - logs["ha"]).pvalue)
    proven = pairs[~pairs.index.str.endswith("+cross")]
    assert proven["p_wilcoxon_holm"].min() == pytest.approx(7 * proven["p_wilcoxon"].min())


@pytest.mark.parametrize(
    ("ratios", "headings"),
    [
        # Significant, but within the margin.
        ({"ha+auto": 0.995}, ["Use the rule ha for a proven coverage"]),
        ({"ha+auto": 0.9, "cr+auto": 0.896}, [AUTO, NO_GAIN]),
        (
            {"ha+auto": 0.9, "cr+auto": 0.8},
            ["Use the rule cr with --recalibrate auto for a proven coverage", NO_GAIN],
        ),
        ({"ha+auto": 1.1, "cr": 0.9}, ["Use the rule cr for a proven coverage", NO_GAIN]),
        (
            {"ha+auto": 0.9, "ha+cross": 0.8},
            [AUTO, "Use the rule ha with --cross-fit if you need no proof"],
        ),
    ],
)
def test_the_advice_follows_the_results_and_never_rests_on_empty_sets(tmp_path, ratios, headings):
    opening, page = opening_and_page(tasks_with(ratios), tmp_path)
    assert [given for given, _ in opening.advice][: len(headings)] == headings
    assert headings[-1] in page
    assert "Every method meets its level" in page


def test_the_advice_states_the_gain_the_coverage_and_the_losses_beyond_noise(tmp_path):
    tasks = tasks_with({"ha+auto": 0.9}, noise=0)
    tasks[0] = task("d0", "c", 0.9, EVEN | {"ha+auto": [1.069, 1.071]})
    tasks[3] = task("d1", "c", 0.9, EVEN | {"ha+auto": [0.94, 1.1]})
    opening, page = opening_and_page(tasks, tmp_path)
    assert "9.3% smaller than ha's (95% interval" in opening.advice[0][1]
    assert "It covers 90.0, 95.0 and 99.0% for 90, 95 and 99%." in opening.advice[0][1]
    costs = dict(opening.findings[0])["What that costs"]
    assert "in 2 of 36 tasks, 1 of them beyond noise, and by 7.0% at worst" in costs
    assert "That happened in 36 of 576 fits with a proof. Tasks affected, by rule: cr 36." in page


def test_the_advice_names_a_level_at_which_its_gain_is_not_significant(tmp_path):
    tasks = [x for x in tasks_with({"ha+auto": 0.9}) if x["level"] < 0.99]
    tasks += [task(f"d{d}", "c", 0.99, EVEN | {"ha+auto": 1.01 ** (-1) ** d}) for d in range(12)]
    findings = dict(opening_and_page(tasks, tmp_path)[0].findings[0])
    assert "At 99% alone, the gap is not significant." in findings["Why these"]


@pytest.mark.parametrize("datasets", [1, 3])
def test_too_few_datasets_give_results_but_no_recommendation(tmp_path, datasets):
    opening, page = opening_and_page(tasks_with({"ha+auto": 0.9}, datasets, 0), tmp_path)
    assert "10.0% smaller than ha's" in dict(opening.advice)["With a proof of coverage"]
    assert "too few for a corrected test" in page
    assert "Use the rule" not in page


@pytest.mark.parametrize("tasks", [[], [task("d", "c", level, {}) for level in LEVELS]])
def test_a_run_with_nothing_to_measure_says_so(tmp_path, tasks):
    page = opening_and_page(tasks, tmp_path)[1]
    assert "no dataset with enough rows" in page
    assert ("3 of 3 tasks had too few rows" in page) == bool(tasks)


def test_a_task_is_left_out_only_if_a_method_that_is_shown_had_too_few_rows():
    without_cr = {name: size for name, size in EVEN.items() if name != "cr"}
    tasks = [task("d", "c", 0.9, EVEN), task("d", "c", 0.99, without_cr)]
    assert set(tables_of(tasks)["benchmark"]["level"]) == {0.9}
    chosen = tables_of(tasks, settings_with(methods=["ha", "lac"]))
    assert set(chosen["benchmark"]["level"]) == {0.9, 0.99}


def test_a_method_that_misses_its_level_is_named():
    tasks = [task(f"d{d}", "c", 0.9, EVEN, coverage=0.88 + d / 1000) for d in range(5)]
    assert "ha at 90%" in Standings(tables_of(tasks)).short_of_level()


def test_the_page_opens_with_rows_the_answer_and_the_leaderboard_and_links_each_dataset(tmp_path):
    page = opening_and_page(tasks_with({"ha+auto": 0.9}), tmp_path)[1]
    header, body = page.split("<header>")[1].split("</header>")
    places = [header.index(x) for x in ("{cat, dog}", AUTO, "<img", "#dataset-12", "<dt>ha</dt>")]
    assert places == sorted(places)
    assert "tests two papers" not in header
    assert "d11 with c: 3 classes" in body.split('id="dataset-12"')[1]
    rules = dict(re.findall(r"<dt>(\w+)</dt><dd>(.*)</dd>", body))
    assert set(rules) == {"ha", "cr", "lac", "mine"}
    assert "Sadinle" in rules["lac"]
    links = re.findall(r'<figcaption>.*href="tables/(.*)">CSV', body)
    assert len(links) == body.count("<table")
    assert all((tmp_path / link).exists() for link in links)


def test_a_users_rule_is_given_in_its_best_form_with_an_interval_beside_the_control(tmp_path):
    opening, _ = opening_and_page(tasks_with({"mine+auto": 0.8, "mine+cross": 0.7}), tmp_path)
    text = dict(opening.own)["Your rule mine in the benchmark"]
    assert "mine+auto, has sets 20.0% smaller than ha's (95% interval" in text
    assert "place 3 of 8 methods. The best of another rule is lac" in text


def test_a_run_on_the_users_own_data_opens_with_what_a_guarantee_costs_there(tmp_path):
    tasks = [
        task("own", model, level, EVEN | {"ha": size, "ha+auto": size - 0.5}) | {"accuracy": right}
        for model, right, sizes in (("weak", 0.5, (4, 5)), ("strong", 0.8, (2, 3)))
        for level, size in zip((0.9, 0.95), sizes, strict=True)
    ]
    tasks.append(task("tiny", "weak", 0.9, {}))
    opening, _ = opening_and_page(tasks, tmp_path, own=["own", "tiny"])
    assert opening.own_first
    assert [text for _, text in opening.own[:2]] == [
        "To guarantee 90% and 95% coverage, with the most accurate classifier, strong, ha needs a "
        "mean set size of 2.00 and 3.00. After recalibration it needs 1.50 and 2.50.",
        "It has too few rows for a guaranteed coverage.",
    ]


@pytest.mark.parametrize("methods", [["mine", "lac", "cr+auto"], ["lac"], ["lac+cross", "mine"]])
def test_exactly_the_chosen_methods_and_levels_are_shown_and_tested(tmp_path, methods):
    settings = settings_with(methods=methods, levels=[0.95])
    tasks = tasks_with({})
    tables = tables_of(tasks, settings)
    control = next(name for name in methods if name != "mine")
    assert list(tables["benchmark"]["method"].unique()) == methods
    assert set(tables["benchmark"]["level"]) == {0.95}
    assert set(tables["benchmark_pairs"]["first"]) == set(methods) - {control}
    assert set(tables["benchmark_pairs"]["second"]) <= {control}
    assert Standings(tables).board()["size_ratio"][control] == 1
    assert "ha+auto" not in opening_and_page(tasks, tmp_path, settings=settings)[1]


def test_the_table_by_dataset_has_means_deviations_and_the_best_with_a_proof_in_bold():
    sizes = [EVEN | {"cr": size, "ha+cross": 0.1} for size in (0.6, 1.0)]
    tables = tables_of([task("d", str(i), 0.9, x) for i, x in enumerate(sizes)])
    table = exhibits.by_dataset(tables, "90%", ["ha", "cr", "ha+cross"])
    assert table.rows == [["d", "1.00±0.01", "0.80±0.01", "0.10±0.01"], ["", *["90.0±0.2"] * 3]]
    assert table.bold == [(0, 2)]


@pytest.mark.parametrize(("datasets", "blocks", "kind"), [(5, 3, "table"), (31, 1, "table*")])
def test_each_file_is_one_float_whose_columns_wrap_rather_than_shrink(datasets, blocks, kind):
    settings = settings_with(methods=list(EVEN)[-10:])
    tables = tables_of(tasks_with({}, datasets), settings)
    floats = all_floats(tables, lineup_of(settings), width=3.25)
    assert {f"reports/latex/{name}.tex" for name in floats} <= set(latex_files(LEVELS))
    assert all(source.count(r"\caption") == 1 for source in floats.values())
    source = floats["by_dataset_95"]
    assert source.count(r"\toprule") == blocks
    assert rf"\begin{{{kind}}}" in source
    assert r"\textbf{mine+auto}" in source
    assert r"\textbf{mine+auto}" in floats["leaderboard"]


def test_in_a_column_the_figures_keep_their_type_size_and_their_methods_names():
    settings = settings_with(methods=["mine+auto", "ha", "cr+auto", "lac", "ha+cross"])
    figures = all_figures(tables_of(tasks_with({}), settings), width=3.25)
    for name in ("leaderboard", "ranks_95"):
        figure = figures[name]
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        texts = {x.get_text(): x for x in figure.findobj(Text) if x.get_text() and x.get_visible()}
        assert figure.get_figwidth() == 3.25
        assert min(text.get_fontsize() for text in texts.values()) >= 7
        assert set(settings.benchmark.methods) <= set(texts)
        assert texts["mine+auto"].get_color() != texts["ha"].get_color()
        drawn = figure.get_tightbbox(canvas.get_renderer())
        assert 0 <= drawn.x0 < drawn.x1 <= 3.25
