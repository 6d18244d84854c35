import copy
import json
from pathlib import Path

import pandas as pd
import pytest

from setrules.base.storage import read_json, write_json
from setrules.base.tables import read_table, where, write_table
from setrules.study.published.results import published_results
from setrules.study.report.provenance import sha256

TABLES = ("nauc", "ranks", "classifiers", "simulation", "simulation_draws", "simulation_summary")


@pytest.fixture(scope="module")
def published():
    return published_results()


@pytest.fixture
def write_run(published):
    """Write some published tables as a run's, with other settings and only the rows given."""

    def write(folder=".", rows=None, **settings):
        provenance = copy.deepcopy(published.provenance)
        provenance["settings"] |= {"studies": ["selection", "simulation"], **settings}
        provenance["tables"] = {}
        for name in TABLES:
            table = published.tables[name]
            table = where(table, **{key: x for key, x in (rows or {}).items() if key in table})
            path = Path(folder, f"reports/tables/{name}.csv")
            write_table(path, table)
            provenance["tables"][name] = {"sha256": sha256(path), "seed": 0}
        write_json(Path(folder, "reports/provenance.json"), provenance)

    return write


@pytest.fixture
def verify(setrules):
    def run(*arguments, status=0):
        done = setrules("verify", *arguments)
        assert done.status == status, done
        return done

    return run


@pytest.fixture
def as_json(verify):
    return lambda *arguments, status=0: json.loads(verify(*arguments, "--json", status=status).out)


def alter(name, change):
    path = Path(f"reports/tables/{name}.csv")
    write_table(path, change(read_table(path)))


def with_value(table, column, value):
    return table.assign(**{column: table[column].astype(object).mask(table.index == 3, value)})


def test_the_published_values_agree_and_the_rest_is_named(write_run, as_json, verify):
    write_run()
    result = as_json()
    assert result["agrees"] and result["differing"] == 0 and result["compared"] > 5000
    assert set(result["tables"]) == set(TABLES)
    text = verify().out
    assert text.startswith("Agrees with the published results")
    assert "0.00005" in text and "the tables of benchmark" in text


@pytest.mark.parametrize(("shift", "differing"), [(1e-4, 1), (1e-5, 0)])
def test_one_value_may_move_by_less_than_a_printed_digit(write_run, as_json, shift, differing):
    write_run()
    alter("nauc", lambda table: with_value(table, "nauc", table["nauc"][3] + shift))
    result = as_json(status=differing)
    assert result["differing"] == differing and result["agrees"] == (not differing)
    assert [found["column"] for found in result["largest"]] == ["nauc"] * differing


@pytest.mark.parametrize(
    "change",
    [
        lambda table: with_value(table, "nauc", None),
        lambda table: with_value(table, "nauc", "high"),
        lambda table: with_value(table, "rule", "another"),
        lambda table: with_value(table, "dataset", "another"),
        lambda table: table.drop(index=3),
        lambda table: table.drop(columns="nauc"),
        lambda table: table[:0],
    ],
)
def test_any_other_change_of_a_table_is_a_difference(write_run, verify, change):
    write_run()
    alter("nauc", change)
    done = verify(status=1)
    assert done.out.startswith("Differs") and "- nauc.csv" in done.out and " in nauc." in done.out
    assert "nauc.csv" in done.err


def test_a_smaller_run_is_compared_by_its_cells_and_draws(write_run, as_json, published):
    simulation = published.provenance["settings"]["simulation"] | {"draws": 2}
    rows = {"dataset": ("dna", "vowel"), "rule": "ha", "draw": (0, 1)}
    write_run(rows=rows, datasets=["dna", "vowel"], rules=["ha"], simulation=simulation)
    alter("ranks", lambda table: table.assign(mean_rank=1))
    result = as_json()
    assert result["tables"] == ["nauc", "simulation", "simulation_draws"]
    assert "the rows of 7 datasets" in " ".join(result["not_compared"])


def test_a_missing_row_is_a_difference_in_a_run_with_fewer_rules(write_run, as_json):
    write_run(rows={"rule": "ha"}, rules=["ha"])
    alter("nauc", lambda table: table[1:])
    assert as_json(status=1)["largest"][0]["ours"] is None


@pytest.mark.parametrize(("digest", "status"), [("same", 1), ("other", 0)])
def test_an_own_rule_is_known_by_its_files_hashes_and_not_their_paths(
    write_run, as_json, digest, status
):
    for folder, files in ((".", {"w.txt": "same"}), ("other", {"../w.txt": digest})):
        write_run(folder, rows={"rule": "ha"}, rules=["ha", "mine.odds"])
        path = Path(folder, "reports/provenance.json")
        write_json(path, read_json(path) | {"own_code": {"modules": {}, "files": files}})
    # Only this run has a row of the own rule, which is a difference if the rule is compared.
    alter("nauc", lambda table: pd.concat([table, table[:1].assign(rule="mine.odds")]))
    assert as_json("other", status=status)["compared"] > 0


def test_a_classifier_with_other_settings_is_left_out(write_run, as_json, published):
    settings = published.provenance["settings"]["classifier_settings"]
    write_run(classifier_settings=settings | {"nb": {"calibration": "isotonic"}})
    alter("nauc", lambda x: x.assign(nauc=x["nauc"].mask(x["classifier"] == "nb", 0)))
    assert "the rows of the classifier nb" in " ".join(as_json()["not_compared"])


def test_nothing_compared_is_not_agreement(write_run, as_json):
    write_run(seed=1)
    result = as_json(status=2)
    assert not result["agrees"] and result["compared"] == 0
    assert "the settings seed" in " ".join(result["not_compared"])


def test_two_runs_with_settings_of_their_own_are_compared(write_run, as_json):
    write_run(seed=1)
    write_run("other", seed=1)
    assert as_json("other")["agrees"]
    alter("ranks", lambda table: with_value(table, "mean_rank", 99))
    assert as_json("other", status=1)["largest"][0]["ours"] == 99


def test_a_folder_without_a_whole_run_is_refused(write_run, verify):
    assert "no finished run" in verify(status=2).err
    write_run()
    assert "no finished run" in verify("elsewhere", status=2).err
    Path("reports/tables/ranks.csv").unlink()
    assert "ranks.csv is missing" in verify(status=2).err
