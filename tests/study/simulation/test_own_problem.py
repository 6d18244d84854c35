"""The simulated problem as a setting, from its checks to the report."""

import html
import re
from collections import defaultdict

import pytest
from PIL import Image

from setrules.base.errors import InputError
from setrules.base.tables import read_table
from setrules.study.report.opening import Opening
from setrules.study.report.page import decide_claims, exhibits_of, parts_of, render
from setrules.study.report.part import Run
from setrules.study.report.provenance import provenance
from setrules.study.settings import parse_settings
from setrules.study.simulation.declaration import TABLES
from setrules.study.simulation.figures import partition_figure
from setrules.study.simulation.gaussians import DEFAULT, Scenario
from setrules.study.simulation.settings import SCENARIO
from setrules.study.simulation.steps import simulate, simulate_bagging, simulation_tables

FOUR = {"means": [[0, 0], [2, 0], [0, 2], [2, 2]], "covariances": [[1, 1]] * 4}
APART = {"means": [[0, 0], [20, 0]], "covariances": [[1, 1], [[2, 1], [1, 2]]]}


def scenario_of(given):
    return parse_settings({"simulation": given}).simulation.model_dump(include=SCENARIO)


def test_variances_and_text_from_the_command_line_give_the_default_problem():
    variances = [["1.4", "1.1"], [1.1, 1.3], [[0.75, 0], [0, 1]]]
    assert Scenario(**scenario_of({"covariances": variances})) == DEFAULT


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"means": [[0, 0], [1, 1]]}, "2 means and 3 covariances"),
        ({"means": [[0, 0, 0]] * 3}, "two features"),
        ({"means": [[0, 0]] * 6}, "at most 5"),
        ({"means": [[0, 0], [1, 1], [300, 0]]}, r"Raise grid and truth_grid to \d+"),
        ({"means": [[0, 0], [1, 1], [1e5, 0]]}, "Bring the means"),
        ({"covariances": [[[1, 2], [2, 1]]] * 3}, "positive definite"),
        ({"covariances": [[[1, 0.5], [0, 1]]] * 3}, "symmetric"),
        ({"covariances": [[1, 0]] * 3}, "positive definite"),
        ({"covariances": [[1e300, 1]] * 3}, "simulation.covariances"),
        ({"max_error": 5}, "simulation.max_error"),
        ({"max_indistinct": 1e-320}, "simulation.max_indistinct"),
        ({"sigmas": [k / 100 for k in range(1, 102)]}, "at most 100"),
        ({"sigmas": list(range(1, 11)), "draws": 10**9}, "simulation.draws"),
        ({"replicates": 10**9}, "simulation.replicates"),
        ({"holdout_replicates": 10**9}, "simulation.holdout_replicates"),
        (FOUR | {"rows_per_class": 2000, "grid": 1000}, "Lower one of them"),
    ],
)
def test_an_absurd_problem_is_refused_by_name(given, message):
    with pytest.raises(InputError, match=message):
        scenario_of(given)


@pytest.mark.parametrize(("classes", "error"), [(FOUR, 0.12), (APART, 0)])
def test_the_tables_and_the_page_are_of_the_given_problem(classes, error, tmp_path):
    given = classes | {"max_error": 0.12, "max_indistinct": 0.25, "sigmas": [0.3, 0.6]}
    scenario = scenario_of(given)
    sampling = {"seed": 0, "rows_per_class": 20, "sigmas": [0.3, 0.6], "grid": 16}
    tiny = {"scenario": scenario, "sampling": sampling}
    simulate.main(**tiny, draw=0, truth_grid=30, replicates=1, result=tmp_path / "0.npz")
    bagging = [tmp_path / family for family in ("cv", "bootstrap", "holdout")]
    for path in bagging:
        simulate_bagging.main(**tiny, family=path.name, replicates=1, result=path)
    paths = [tmp_path / f"{name}.csv" for name in TABLES]
    draws = [tmp_path / "0.npz"] * 20
    simulation_tables.main(scenario=scenario, draws=draws, bagging=bagging, tables=paths)
    tables = {path.stem: read_table(path) for path in paths}
    assert tables["simulation_theory"]["p_error"].item() == pytest.approx(error, abs=1e-9)

    Image.new("RGB", (4, 3)).save(tmp_path / "blank.png")
    settings = parse_settings({"studies": ["simulation"], "simulation": given})
    origin = provenance(settings.for_provenance(), [], [], [])
    run = Run(tables, defaultdict((tmp_path / "blank.png").read_bytes), origin, [], [], {})
    claims = decide_claims(tables)
    opening = Opening.of(run, parts_of(run).values(), claims)
    page = html.unescape(render(run, opening, claims, exhibits_of(run)))
    assert "at most 12% errors and 25% indistinct answers" in page
    assert "not the paper's" in page
    assert "may lie outside them" in page  # of two candidates, each is at an end
    assert not re.search(r"were fitted to|fitted to its|>printed<|\bnan\b|\binf\b", page)


def test_the_partitions_legend_names_the_answers_that_occur():
    scenario = Scenario(**scenario_of(FOUR))
    figure = partition_figure(scenario, scenario.sample(0, 0, 20), [1.0, 0.1])
    names = [text.get_text() for text in figure.axes[1].get_legend().get_texts()]
    assert names[:5] == ["{1}", "{2}", "{3}", "{4}", "2 classes"]
