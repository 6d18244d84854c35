import doctest
import subprocess
import sys
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from setrules.base.errors import InputError
from setrules.base.storage import read_arrays
from setrules.base.tables import read_table
from setrules.parzen.learning import Validation
from setrules.study.simulation import figures as plots
from setrules.study.simulation.experiment import METHODS
from setrules.study.simulation.gaussians import DEFAULT
from setrules.study.simulation.records import DrawRecord, unpack_draw
from setrules.study.simulation.steps import (
    simulate,
    simulate_bagging,
    simulation_figures,
    simulation_tables,
)
from setrules.study.simulation.tables import ScoredDraw, draws_table, mean_interval, share_interval

PROBLEM, SCENARIO = DEFAULT.problem, asdict(DEFAULT)
TINY = {"seed": 0, "rows_per_class": 30, "sigmas": [0.3, 0.6], "grid": 16}
GIVEN = {"scenario": SCENARIO, "sampling": TINY}
SUFFIXES = ("", "_theory", "_curves", "_multipliers", "_draws", "_summary")
PRINTED = pd.read_csv(files("setrules.study.printed") / "jrad-table1.csv")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    draws = [folder / f"{draw}.npz" for draw in range(2)]
    for draw, path in enumerate(draws):
        simulate.main(**GIVEN, draw=draw, truth_grid=60, replicates=2, result=path)
    bagging = [folder / f"{family}.npz" for family in ("cv", "bootstrap", "holdout")]
    for path, replicates in zip(bagging, (2, 2, 3), strict=True):
        simulate_bagging.main(**GIVEN, family=path.stem, replicates=replicates, result=path)
    tables = [folder / f"simulation{suffix}.csv" for suffix in SUFFIXES]
    simulation_tables.main(scenario=SCENARIO, draws=draws, bagging=bagging, tables=tables)
    return folder


def test_table_1_has_the_printed_rows_and_their_bagged_twins(folder):
    table = read_table(folder / "simulation.csv")
    header = "method,bagging,sigma,kappa_median,kappa_star,loss,p_error,p_indistinct"
    assert ",".join(table) == ",".join(PRINTED) == header
    assert table.loc[~table["bagging"], "method"].tolist() == PRINTED["method"].tolist()
    assert table.loc[table["bagging"], "method"].tolist() == list(METHODS)
    kappa = table.set_index("method")["kappa_star"]
    assert kappa["theory"] == pytest.approx(0.1157, abs=1e-4)
    assert kappa["all_data"] > kappa["theory"]


def test_the_printed_rows_other_than_the_holdouts_imply_one_mu():
    rows = PRINTED[PRINTED["method"] != "theory"]
    rates = rows[["loss", "p_error", "p_indistinct"]].to_numpy()
    gaps = (PROBLEM.kappa(rates, np.array([1.711, 0.285])) - rows["kappa_star"]).abs()
    assert (gaps < 1e-4).tolist() == (~rows["method"].str.startswith("holdout")).tolist()
    assert gaps.max() < 0.003


def test_table_1_is_of_the_first_of_the_repeated_draws(folder):
    table, draws, curves = (
        read_table(folder / f"simulation{suffix}.csv") for suffix in ("", "_draws", "_curves")
    )
    columns = ["method", "sigma", "kappa_median", "kappa_star"]
    pd.testing.assert_frame_equal(table[columns].head(7), draws[columns].head(7))
    bagged = curves.query("method == 'holdout_half_a' and replicates == 2")["kappa_median"]
    assert draws.query("draw == 0 and bagging")["kappa_median"].item() == bagged.min()


def test_selection_is_judged_by_the_true_rates_of_the_selected_sigma():
    true_rates = np.array([[0.10, 0.07, 0.08], [0.12, 0.05, 0.08], [0.15, 0.04, 0.08]])
    estimates = np.array([[0.08, 0.07, 0.08], [0.11, 0.05, 0.08], [0.14, 0.03, 0.08]])
    mu = np.array([[0.0, 0.0], [2.5, 0.0], [3.0, 0.0]])
    validations = {("cv_5", False): Validation(mu[None, None], estimates[None, None])}
    sample, sigmas = DEFAULT.sample(0, 0, 200), np.array([0.1, 0.4, 0.8])
    draws = [ScoredDraw(PROBLEM, DrawRecord(*sample, sigmas, true_rates, validations), [2.0, 0.0])]
    rows = draws_table(draws).set_index("method")
    # True kappa is .14, .12, .13; the estimate at the median mu is .13, .11, .09.
    expected = {"sigma": 0.8, "steps_off": 1, "bias": -0.04, "regret": 0.01, "broken": False}
    expected |= {"regret_extreme": 0.02, "curve_error": 0.02, "curve_bias": -0.02}
    assert rows.loc["cv_5", list(expected)].to_dict() == pytest.approx(expected)
    assert rows.loc[["scott", "hindsight"], "sigma"].tolist() == [0.4, 0.4]

    true_rates[2, 2] = 0.081
    assert draws_table(draws)["broken"].tolist() == [True, False, False]


@pytest.mark.parametrize("count", [0, 3, 10])
def test_intervals_equal_scipys(count):
    flags = np.arange(10) < count
    assert_allclose(share_interval(flags)[1:], stats.binomtest(count, 10).proportion_ci())
    values = np.random.default_rng(count).normal(size=7)
    assert_allclose(mean_interval(values)[1:], stats.ttest_1samp(values, 0).confidence_interval())


def test_one_draw_has_no_interval_for_a_mean():
    assert_allclose(mean_interval([0.3]), [0.3, np.nan, np.nan])


def test_another_format_is_refused(folder):
    with pytest.raises(InputError, match="not in format 1"):
        unpack_draw(read_arrays(folder / "0.npz") | {"format_version": np.array(2)})


def test_every_figure_says_that_the_gaussians_are_a_substitute(folder, monkeypatch):
    made = []
    monkeypatch.setattr(simulation_figures, "save_figure", lambda figure, _: made.append(figure))
    stems = "figure1_partition figure2_multipliers figure3_bootstrap figure4_holdout repeated_draws"
    simulation_figures.main(
        scenario=SCENARIO,
        first_draw=folder / "0.npz",
        tables=list(folder.glob("*.csv")),
        figures=[folder / f"{stem}.png" for stem in stems.split()],
    )
    assert ["substitute" in figure.get_supxlabel() for figure in made] == [True] * 5


def test_each_point_of_the_summary_figure_stands_beside_its_method(folder):
    summary = read_table(folder / "simulation_summary.csv").assign(regret=np.arange(10))
    figure = plots.repeats_figure(summary)
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    drawn = dict(zip(labels, figure.axes[1].collections[-1].get_offsets()[:, 0], strict=True))
    assert drawn["Holdout 1/2, first, bagged"] == summary.query("bagging")["regret"].item()
    assert drawn["Bootstrap 5"] == summary.query("method == 'bootstrap_5'")["regret"].item()


def test_the_frequent_jobs_import_numpy_alone():
    code = (
        "import sys; from setrules.study.simulation.steps import simulate, simulate_bagging;"
        "print(sorted({'scipy', 'pandas', 'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("name", ["simulation.md", "parzen.md"])
def test_the_examples_in_the_manual_run(name):
    page = Path(__file__).parents[3] / "docs" / name
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert failed == 0 < attempted
