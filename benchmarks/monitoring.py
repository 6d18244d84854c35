"""`python -m benchmarks.monitoring [YEARS]`: false alarms in a year of daily checks, and delays.

Each year fits a new rule, and takes its promises and their bets from the library. Only the accounts
are kept here, for a whole year at once. Real rules keep a certified limit by a margin, so their
labels are drawn anew, with an error that only just keeps it.
"""

import math
import sys
import warnings
from typing import Any
from unittest import mock

import numpy as np

import setrules
from setrules.base.arrays import Bools, Floats, Ints
from setrules.fitting.calibration_summary import tops_of
from setrules.fitting.monitoring.betting import spent_on
from setrules.fitting.monitoring.check import Batch, Check
from setrules.fitting.monitoring.drift import drift
from setrules.fitting.monitoring.evidence import Promise

ALPHA = 0.05
DAYS = 365
ROWS_A_DAY = 50
CALIBRATION_ROWS = 1000
CLASSES = 5
ERROR = 0.05
CALM_DAYS = 100
YEARS_WITH_A_FAULT = 100
GROUP_SIZE = 4
MIX = np.array([0.6, 0.1, 0.1, 0.1, 0.1])
COVERAGES: dict[str, dict[str, Any]] = {
    "plain": {"break_ties": False},
    "tied votes": {"break_ties": False},
    "exact cut": {"break_ties": True},
    "per class": {"per_class": True},
    "subgroups": {},
    "groups": {},
    "class mix": {"class_mix": MIX},
    "cross-fitted": {"cross_fit": True, "recalibrate": "temperature"},
    "confidence": {"confidence": 0.9},
}
CERTIFIED = ("confidence", "limits", "triage")


def draw(kind: str, rng: np.random.Generator, n: int, is_later: bool) -> tuple[Floats, Ints]:
    """Labels, and probabilities that are their true posteriors under equal class shares."""
    labels = rng.choice(CLASSES, n, p=MIX if is_later and kind == "class mix" else None)
    p = rng.gamma(0.1 + np.eye(CLASSES)[labels])
    p /= p.sum(axis=1, keepdims=True)
    if kind == "tied votes":
        p = rng.multinomial(50, p) / 50
    return p, labels


def fitted(kind: str, rng: np.random.Generator) -> setrules.FittedRule:
    p, labels = draw(kind, rng, CALIBRATION_ROWS, is_later=False)
    if kind == "limits":
        return setrules.fit_limits(p, labels, error=ERROR, mean_size=3)
    if kind == "triage":
        return setrules.fit_triage(p, labels, answer_error=ERROR, list_error=0.15)
    keys: dict[str, Any] = {}
    if kind == "subgroups":
        keys["by"] = np.arange(len(p)) % 3
    if kind == "groups":  # whose rows are alike, the worst case
        rows = np.arange(len(p)).repeat(rng.integers(1, 2 * GROUP_SIZE, len(p)))
        p = p[rows]
        labels = labels[rows]
        keys["groups"] = rows
    return setrules.fit_rule(p, labels, "lac", coverage=1 - ERROR, **COVERAGES[kind], **keys)


def spoiled(labels: Ints, sets: Bools, among: Bools, error: float, draws: Floats) -> Ints:
    """The labels, with so many moved out of their sets that these rows have the `error`."""
    covered = sets[np.arange(len(labels)), labels]
    movable = among & covered & ~sets.all(axis=1)
    lacking = error * among.sum() - np.count_nonzero(among & ~covered)
    moved = movable & (draws < lacking / max(movable.sum(), 1))
    outside = np.where(sets, 0, np.random.default_rng(0).random(sets.shape)).argmax(axis=1)
    return np.where(moved, outside, labels)


def day_of_alarm(rule: setrules.FittedRule, p: Floats, labels: Ints, by: Any) -> float:
    rows, _ = rule._read(p, by=by)
    batch = Batch.checked(rows, labels, ids=None, groups=None, by=None)
    parts = {"selector": rule._selector, "record": rule._record, "classes": rule.classes}
    check = Check(**parts, alpha=ALPHA, with_curves=False, seed=0)
    _, promises = check._measured(batch, returning=np.zeros(len(p), dtype=bool))
    assert promises is not None
    return min(map(first_alarm, promises), default=math.inf)


def first_alarm(promise: Promise) -> float:
    """The account of `betting.Account`, with the promise's rows spread evenly over the year."""
    with mock.patch.object(Promise, "shuffled_values", lambda self, seed: self.values):
        gains = promise.log_gains({}, seed=0)
    day = np.arange(gains.shape[1]) * DAYS // gains.shape[1]
    is_new_day = np.diff(day, prepend=-1) > 0
    check = np.cumsum(is_new_day) - 1
    so_far = np.cumsum(gains, axis=1)
    spent = np.array([spent_on(number) for number in range(check[-1] + 1)])
    given = np.logaddexp.accumulate(np.log(spent) - (so_far - gains)[:, is_new_day], axis=1)
    capitals = np.exp(np.minimum(given[:, check] + so_far, 100))
    evidence = promise.share_of_alpha * (capitals.mean(axis=0) + 1 - np.cumsum(spent)[check])
    alarms = day[evidence >= 1 / ALPHA]
    return alarms[0] if len(alarms) else math.inf


def year(kind: str, rng: np.random.Generator, with_faults: bool) -> tuple[float, float, float]:
    """The day of the alarm if all is well, if the error doubles later, and if it does at once."""
    rule = fitted(kind, rng)
    n = DAYS * ROWS_A_DAY
    p, labels = draw(kind, rng, n, is_later=True)
    by = np.arange(n) % 3 if kind == "subgroups" else None
    sets = rule.predict_set(p, by=by)
    among = sets.sum(axis=1) == 1 if kind == "triage" else np.ones(n, dtype=bool)
    draws = rng.random(n)
    doubled = spoiled(labels, sets, among, 2 * ERROR, draws)
    if kind in CERTIFIED:
        faultless = np.where(among, p.argmax(axis=1), labels)
        labels = spoiled(faultless, sets, among, ERROR, draws)
    if not with_faults:
        return day_of_alarm(rule, p, labels, by), math.nan, math.nan
    doubled_later = np.where(np.arange(n) < CALM_DAYS * ROWS_A_DAY, labels, doubled)
    return (
        day_of_alarm(rule, p, labels, by),
        day_of_alarm(rule, p, doubled_later, by),
        day_of_alarm(rule, p, doubled, by),
    )


def drifts_in_a_year(kind: str, rng: np.random.Generator) -> bool:
    rule = fitted(kind, rng)
    days = np.split(draw(kind, rng, DAYS * ROWS_A_DAY, is_later=True)[0], DAYS)
    return any(
        drift(rule._record.summary, tops_of(p, None, 0), rule.classes, ALPHA, spent_on(day))[
            "drifted"
        ]
        for day, p in enumerate(days)
    )


def main(years: int) -> None:
    warnings.simplefilter("ignore", setrules.InputWarning)
    print(f"| promise | false alarm | days, from day {CALM_DAYS + 1} | days, from day 1 |")
    for kind in (*COVERAGES, "limits", "triage"):
        rng = np.random.default_rng(0)
        found = [year(kind, rng, with_faults=i < YEARS_WITH_A_FAULT) for i in range(years)]
        calm, later, at_once = np.transpose(found)
        delay = np.median(later[later >= CALM_DAYS]) - CALM_DAYS + 1
        false_alarms = np.isfinite(calm).mean()
        print(
            f"| {kind} | {false_alarms:.1%} | {delay:g} | {np.nanmedian(at_once) + 1:g} |",
            flush=True,
        )
    for kind in ("plain", "tied votes", "class mix"):
        rng = np.random.default_rng(0)
        false_alarms = np.mean([drifts_in_a_year(kind, rng) for _ in range(years // 4)])
        print(f"| drift, {kind} | {false_alarms:.1%} | | |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
