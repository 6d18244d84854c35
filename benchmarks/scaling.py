"""How time and memory grow with ten times the rows, or ten times the classes."""

import contextlib
import io
import math
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from sklearn.naive_bayes import GaussianNB

from benchmarks.measure import peak_mb, timed
from benchmarks.rows import calibrated_rows
from setrules import InputWarning, SetClassifier, compare_rules, curve, fit_rule, fit_triage
from setrules.cli.main import app

BASE = (10_000, 10)
LARGER = {"rows": (100_000, 10), "classes": (10_000, 100)}


def command(*arguments):
    """In this process, so that start-up does not flatter the growth."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        if app([str(argument) for argument in arguments], standalone_mode=False):
            raise AssertionError(f"setrules {arguments[0]} failed.")


def library_cases(p, labels):
    """More rows also bring more groups and more subgroups."""
    rows = np.arange(len(p))
    fit = partial(fit_rule, p, labels, "ha", coverage=0.9)
    compare = partial(compare_rules, p, labels, coverages=0.9)
    rule, flatter = fit(), np.sqrt(p) / np.sqrt(p).sum(axis=1, keepdims=True)
    features = np.log(p[:, :10])
    by_folds = SetClassifier(GaussianNB(), "ha", coverage=0.9, cv=5)
    return {
        "curve": lambda: curve(p, labels, "aps").nauc,
        "recalibrate auto": partial(fit, recalibrate="auto"),
        "triage": partial(fit_triage, p, labels, answer_error=0.1, list_error=0.2),
        "check": partial(rule.check, p, labels),
        "groups": partial(fit, groups=rows // 5),
        "by": lambda: fit(by=rows // 200).predict_set(p, by=rows // 200),
        "cv": lambda: by_folds.fit(features, labels).predict_set(features),
        "compare at a coverage": compare,
        "compare models": partial(compare_rules, {"a": p, "b": flatter}, labels, ["ha", "raps"]),
        "compare prevalence": partial(compare, ["prevalence"]),
        "compare tuned rules": partial(compare, ["raps_tuned", "saps_tuned"]),
    }


def measure(folder, n, c):
    probabilities, labels = calibrated_rows(n, c)
    names = np.array([f"c{column}" for column in range(c)])
    file, rule = folder / "rows.csv", folder / "rule.json"
    pyarrow.csv.write_csv(pa.table([*probabilities.T, names[labels]], [*names, "label"]), file)
    command("fit", file, "--rule", "aps", "--coverage", 0.95, "--out", rule)
    cases = library_cases(probabilities, labels) | {
        "setrules compare": partial(command, "compare", file, "--json"),
        "setrules predict": partial(command, "predict", rule, file, "--out", folder / "sets.csv"),
    }
    return {name: (timed(case, repeats=2)[1], peak_mb(case)) for name, case in cases.items()}


def run() -> list[dict]:
    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(action="ignore", category=InputWarning),
    ):
        base = measure(Path(folder), *BASE)
        for grown, (n, c) in LARGER.items():
            allowed = 10 * math.log(n * c) / math.log(math.prod(BASE))
            for name, (seconds, memory) in measure(Path(folder), n, c).items():
                rows.append(
                    {
                        "case": f"{name}, ten times the {grown}: {n:,} x {c}",
                        "peer": f"itself at {BASE[0]:,} x {BASE[1]}",
                        "ours_seconds": seconds,
                        "peer_seconds": base[name][0],
                        "ratio": seconds / base[name][0],
                        "target": f"at most {allowed:.0f}x as long",
                        "peak_mb": memory,
                        "agreement": f"memory grew {memory / base[name][1]:.1f}x",
                    }
                )
    return rows
