from dataclasses import replace

import numpy as np
import pytest

from setrules.base.errors import InputError
from setrules.base.intervals import clopper_pearson
from setrules.base.posteriors import Posteriors, RowsOf, save_posteriors
from setrules.base.storage import write_arrays
from setrules.base.tables import read_table
from setrules.fitting.limits.problem import pose
from setrules.study.constraints.settings import Constraints
from setrules.study.constraints.steps import constrain, constraint_figures, constraint_tables
from setrules.study.constraints.summary import interval_over_cells, overall, split, trial_frame
from setrules.study.constraints.trials import excess, run_trials
from setrules.study.settings import parse_settings

SETTINGS = {
    "repeats": 10,
    "calibration_rows": 600,
    "confidence": 0.95,
    "error": 0.05,
    "class_error": 0.1,
    "size_allowance": 1.5,
    "rejection": 0.9,
}


def cell(scored, training):
    (probabilities, labels), n, m = scored, len(scored[1]), len(training[1])
    return Posteriors(
        tuple("abcd"[: probabilities.shape[1]]),
        *(probabilities, probabilities, labels, np.arange(n), np.zeros(n, dtype=int)),
        *(*training, n + np.arange(m), np.zeros(m, dtype=int)),
    )


def certified_error(posteriors, groups):
    trials = run_trials(posteriors, groups, Constraints(**SETTINGS), 0)
    records = [{"dataset": "d", "classifier": "c", **trial} for trial in trials]
    table = overall(trial_frame([{"trials": records}]))
    return table.query("limits == 'error' and calibration == 'certified'").set_index("source")


def test_a_shift_from_the_training_rows_shows_and_resampled_rows_are_immune(simulate):
    probabilities, labels = simulate(1500, 4)
    labels[:300] = np.random.default_rng(0).integers(4, size=300)
    table = certified_error(
        cell((probabilities, labels), simulate(1500, 4, seed=1)), np.arange(1500)
    )
    assert list(table.index) == ["scored", "training"]
    assert table.loc["training", "clearly_exceeded"] == 1
    assert table.loc["scored", "clearly_exceeded"] == 0
    assert table.loc["scored", "size_ratio"] > 1


def test_training_rows_that_repeat_the_scored_rows_need_no_copies(simulate):
    p, labels = simulate(300, 4)
    rows = np.r_[100:300, 0:100, 200:300, 0:200]
    whole = replace(cell((p, labels), (p[rows], labels[rows])), training_rows=rows)
    settings = Constraints(**SETTINGS | {"repeats": 1})
    expected, found = (
        list(run_trials(posteriors, np.arange(300), settings, 0))
        for posteriors in (whole, replace(whole, training_probabilities=RowsOf(p, rows)))
    )
    assert found == expected


def test_groups_that_differ_break_the_guarantee(simulate):
    probabilities, labels = simulate(1200, 4)
    labels[:600] = np.random.default_rng(0).integers(4, size=600)
    posteriors = cell((probabilities, labels), simulate(600, 4, seed=1))
    assert (
        certified_error(posteriors, np.arange(1200) // 600).loc["groups", "clearly_exceeded"] > 0.2
    )


def test_a_temperature_mends_overconfidence_and_the_split_tells_the_classifiers_apart(simulate):
    true, labels = simulate(3000, 4)
    sharp = true**4 / (true**4).sum(axis=1, keepdims=True)
    raw = cell((sharp, labels), (sharp, labels))
    settings = Constraints(**SETTINGS | {"repeats": 2})
    records = [
        {"dataset": "d", "classifier": name, **trial}
        for name, posteriors in {"raw": raw, "mended": replace(raw, probabilities=true)}.items()
        for trial in run_trials(posteriors, np.arange(3000), settings, 0)
    ]
    table = split(trial_frame([{"trials": records}])).query(
        "source == 'scored' and limits == 'error'"
    )
    assert set(zip(table["classifiers"], table["calibrated"], strict=True)) == {
        ("raw", False),
        ("mended", True),
    }
    error = table.set_index(["classifiers", "calibration"])["error"]
    assert error["raw", "plugin"] > 0.1
    assert error["raw", "recalibrated"] == pytest.approx(0.05, abs=0.015)
    # The temperature's penalty pulls it a little towards 1, so the two are not quite equal.
    assert error["raw", "recalibrated"] == pytest.approx(error["mended", "recalibrated"], abs=0.002)


@pytest.mark.parametrize("shape", [0.01, 1, 1000], ids=["always or never", "uneven", "alike"])
def test_the_interval_over_cells_covers_the_share_however_the_cells_differ(shape):
    rng, trials = np.random.default_rng(0), np.full(40, 20)
    samples = rng.binomial(20, rng.beta(0.7 * shape, 0.3 * shape, (400, 40)))
    low, high = np.transpose([interval_over_cells(hits, trials) for hits in samples])
    assert np.mean((low <= 0.7) & (high >= 0.7)) >= 0.93
    assert np.mean(high - low) < 1.3 * 2 * 1.96 * (samples.mean(axis=1) / 20).std()


def test_cells_that_all_agree_count_as_one_trial_each():
    assert interval_over_cells(np.full(5, 20), np.full(5, 20)) == clopper_pearson(5, 5)
    assert interval_over_cells(np.array([10]), np.array([20])) == clopper_pearson(0.5, 1)


@pytest.mark.parametrize(
    ("key", "value"),
    [("repeats", 10**9), ("error", 1e-320), ("class_error", 1e-200), ("confidence", 1 - 1e-16)],
)
def test_extreme_settings_are_refused(key, value):
    with pytest.raises(InputError, match=f"constraints.{key}"):
        parse_settings({"constraints": {key: value}})


@pytest.mark.parametrize(
    ("large", "verdict"), [(10, (False, False)), (12, (True, False)), (30, (True, True))]
)
def test_an_excess_is_clear_only_beyond_noise(large, verdict):
    sets = np.column_stack([np.ones(100, dtype=bool), np.arange(100) < large])
    assert excess(sets, np.zeros(100, dtype=int), pose("ab", mean_size=1.1)) == verdict
    assert excess(~sets, np.ones(100, dtype=int), pose("ab", error=0.1)) == verdict


@pytest.mark.parametrize("is_perfect", [False, True])
def test_the_steps_run_on_one_small_dataset_of_two_classes(simulate, tmp_path, is_perfect):
    probabilities, labels = simulate(30, 2)
    rows = (np.eye(2)[labels] if is_perfect else probabilities, labels)
    save_posteriors(tmp_path / "heldout.npz", cell(rows, rows))
    write_arrays(tmp_path / "prepared.npz", {"groups": np.arange(60)})
    trials = [tmp_path / "first.json", tmp_path / "second.json"]
    for path in trials:
        constrain.main(
            dataset="tiny",
            classifiers=["nb"],
            posteriors=[tmp_path / "heldout.npz"],
            prepared=tmp_path / "prepared.npz",
            seed=0,
            settings=SETTINGS | {"repeats": 2},
            trials=path,
        )
    assert trials[0].read_bytes() == trials[1].read_bytes()
    tables = [tmp_path / "constraints_cells.csv", tmp_path / "constraints.csv"]
    constraint_tables.main(trials=trials[:1], parzen=[], tables=tables)
    cells, summary = map(read_table, tables)
    assert (cells["too_few_rows"] + cells["unmet"] + cells["fitted"] == 2).all()
    assert (cells.query("calibration == 'certified'")["too_few_rows"] == 2).all()
    assert list(summary["cells"]) == [0 if is_perfect else 1] * 24
    figures = [tmp_path / f"{name}.png" for name in ("breaks", "sizes", "exchangeability")]
    constraint_figures.main(trials=trials[:1], figures=figures)
    assert all(path.with_suffix(".pdf").exists() for path in figures)
