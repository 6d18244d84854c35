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
    cells = pd.read_csv(files("setrules.study.printed") / "le-capitaine-table2.csv")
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


@pytest.fixture
def case(cases):
    return lambda name: (cases / "reported" / f"rank-{name}.csv").read_text()


@pytest.mark.parametrize("name", ["error", "log_loss", "rmse", "ECE_mean", "testMAE", "set size"])
def test_a_score_named_like_a_loss_needs_its_direction(run, case, name):
    table = case("error-column").replace("error", name)
    with pytest.raises(InputError, match="--lower-is-better or --higher-is-better"):
        run(table)
    assert next(iter(run(table, "--lower-is-better", "--json")["ranks"])) == "temperature"
    assert next(iter(run(table, "--higher-is-better", "--json")["ranks"])) == "uncalibrated"


@pytest.mark.parametrize(
    "table",
    [
        "dataset,svm_error,knn_error\nx,.1,.2\ny,.2,.3\n",
        "RMSE,svm,knn\nx,.1,.2\ny,.2,.3\n",
        "dataset,metric,svm,knn\nx,brier,.1,.2\ny,brier,.2,.3\n",
        "dataset,model,neg_log_likelihood\nx,a,1\nx,b,2\ny,a,1\ny,b,2\n",
    ],
)
def test_a_loss_may_be_named_elsewhere(run, table):
    with pytest.raises(InputError, match="--lower-is-better"):
        run(table)


def test_scikit_learns_negated_losses_need_no_direction(run):
    table = "dataset,model,neg_log_loss\nx,a,-1\nx,b,-2\ny,a,-1\ny,b,-2\n"
    assert run(table, "--json")["ranks"] == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("metrics-as-methods", "not a method"),
        ("folds-as-methods", "a run, not a method"),
        ("leaderboard", "not a dataset.*--score birds,cars,food,pets,maps,signs"),
    ],
)
def test_other_numbers_are_not_ranked(run, case, name, message):
    with pytest.raises(InputError, match=message):
        run(case(name))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("leaderboard", ["--score", "birds,cars,food,pets,maps,signs"]),
        ("two-name-columns", []),
        ("no-dataset-column", []),
    ],
)
def test_leaderboards_and_bare_tables_are_ranked(run, case, name, options):
    ranks = run(case(name), *options, "--json")["ranks"]
    assert list(ranks.values()) == pytest.approx([13 / 12, 23 / 12, 3, 4])


@pytest.mark.parametrize(
    ("heading", "row"),
    [
        ("fold", "{}"),
        ("", "{}"),
        ("noise level", "0.{}"),
        ("n_train", "{}00"),
        ("dataset", "iris_seed{}"),
    ],
)
def test_folds_and_levels_get_ranks_and_no_test(run, heading, row):
    table = f"{heading},a,b\n" + "".join(f"{row.format(i)},.9,.8\n" for i in range(1, 9))
    result = run(table, "--json")
    assert result["ranks"] == {"a": 1, "b": 2}
    assert {result["p"], result["significant"], result["pairs"][0]["p_wilcoxon"]} == {None}
    assert "No test is made" in run(table)
    assert "Friedman" not in run(table)


def test_a_turned_table_of_folds_gets_files_without_a_test(run, tmp_path):
    run("model,fold1,fold2,fold3\na,.9,.8,.9\nb,.7,.7,.8\n", "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "friedman.csv")["p"].isna().all()
    assert pd.read_csv(tmp_path / "out" / "ranks.csv")["mean_rank"].tolist() == [1, 2]
