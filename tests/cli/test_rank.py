import json
from importlib.resources import files

import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from setrules.base.errors import InputError
from setrules.cli.rank import OUTPUTS, rank

app = typer.Typer()
app.command()(rank)


@pytest.fixture
def run(tmp_path):
    def run(table, *options):
        path = tmp_path / "scores.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(), encoding="utf-8")
        result = CliRunner().invoke(app, [str(path), *map(str, options)], catch_exceptions=False)
        assert result.exit_code == 0
        if "--json" in options:
            return json.loads(result.stdout, parse_constant=pytest.fail)
        return result.stdout

    return run


@pytest.fixture(scope="module")
def qb():
    cells = pd.read_csv(files("setrules.study.reference") / "le-capitaine-table2.csv")
    return cells.query("classifier == 'QB'").pivot(index="dataset", columns="rule", values="nauc")


def test_json_gives_nemenyis_cd_and_with_a_control_bonferroni_dunns(run, qb):
    result = run(qb, "--json")
    assert result["ranks"]["PE*"] == 1
    found = [result[key] for key in ("chi2", "f", "cd")]
    assert found == pytest.approx([40.3810, 23.7203, 3.0024], abs=5e-5)
    assert 0 < result["p"] < 1e-10
    controlled = run(qb, "--control", "PE*", "--json")
    assert controlled["cd"] == pytest.approx(2.6867, abs=5e-5)
    assert controlled["groups"] == [["PE*", "PE", "LC"]]


def test_the_conclusion_names_who_is_better_worse_and_undecided(run, qb):
    assert (
        "PE* is better than Ha, CR, Entropy and Horiuchi. It cannot be told apart from PE and LC."
    ) in run(qb, "--control", "PE*")
    assert "Ha is worse than PE*. It cannot be" in run(qb, "--control", "Ha")


def test_the_conclusion_says_when_wilcoxons_test_has_too_few_datasets(run, qb):
    assert "needs more than 9 datasets" in run(qb)  # 21 pairs, and p is at least 2 / 2**9
    assert "separates 6 of 6 pairs" in run(qb, "--control", "PE*")


def test_errors_rank_as_the_scores_do_and_keep_their_own_sign(run, qb):
    scores, errors = run(qb, "--json"), run(100 - qb, "--lower-is-better", "--json")
    assert (errors["ranks"], errors["p"]) == (scores["ranks"], scores["p"])
    gain = scores["pairs"][0]["mean_difference"]
    assert gain > 0
    assert errors["pairs"][0]["mean_difference"] == pytest.approx(-gain)


def test_columns_in_another_order_give_the_same_text_and_files(run, qb, tmp_path):
    scores = qb.assign(twin=qb["LC"])
    assert run(scores, "--out", tmp_path / "a") == run(
        scores.iloc[:, ::-1], "--out", tmp_path / "b"
    )
    assert {path.name for path in (tmp_path / "a").iterdir()} == set(OUTPUTS)
    for name in OUTPUTS:
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_methods_that_all_tie_have_no_winner(run):
    result = run("dataset,a,b,c\nx,1,1,1\ny,2,2,2\n", "--json")
    assert (result["chi2"], result["f"], result["p"]) == (0, 0, 1)
    assert "none comes out ahead" in result["conclusion"]


def test_one_order_in_every_row_gives_null_for_f_and_says_why(run):
    table = "dataset,a,b,c\nx,3,2,1\ny,6,5,4\nz,9,8,7\n"
    result = run(table, "--json")
    assert (result["chi2"], result["f"], result["p"]) == (6, None, pytest.approx(1 / 36))
    assert "F is infinite" in result["note"]
    assert result["note"] in run(table)


def test_no_method_is_called_better_unless_friedmans_test_finds_a_difference(run):
    text = run("dataset,a,b\nw,2,1\nx,2,1\ny,2,1\nz,2,1\n")
    assert "finds no difference" in text
    assert "counts only after" in text
    assert "better than" not in text


def test_names_stay_text(run, tmp_path):
    names = ["=1+1", "[bold]x", r"$\nosuch$", "007"]
    table = pd.DataFrame([[4, 3, 2, 1], [4, 3, 1, 2], [4, 2, 3, 1]], list("xyz"), names)
    text = run(table.rename_axis("dataset"), "--control", "007", "--out", tmp_path / "out")
    assert all(f"007 vs {name}" in text for name in names[:3])
    written = pd.read_csv(tmp_path / "out" / "ranks.csv", dtype=str)
    assert written["method"].tolist() == ["'=1+1", *names[1:]]


def test_many_methods_show_only_the_pairs_of_the_best(run, qb):
    text = run(qb.assign(low=1.0, lower=0.0))
    assert "all 36 pairs" in text
    assert text.count(" vs ") == text.count("PE* vs ") == 8


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("dataset,first,second\nx,1,2\ny,,3\n", [], "row 3.*first"),
        ("dataset,a,b\nx,1,2\n", [], "at least 2 datasets"),
        ("dataset,svm,knn\nx,1,2\ny,2,1\n", ["--control", "SVM"], "Did you mean 'svm'"),
        ("dataset,a,b\nx,1,2\ny,2,1\n", ["--alpha", "5"], "alpha"),
        (pd.DataFrame(1.5, ["x", "y"], [f"m{i}" for i in range(201)]), [], "limit is 200"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(run, tmp_path, table, options, message):
    with pytest.raises(InputError, match=message):
        run(table, *options, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_output_never_replaces_the_input(tmp_path):
    path = tmp_path / "ranks.csv"
    path.write_text("dataset,a,b\nx,1,2\ny,2,1\n")
    for out, message in ((tmp_path, "is an input"), (path, "is a file")):
        with pytest.raises(InputError, match=message):
            rank(path, out=out)
