"""Fitting a rule on 50,000 rows by 1,000 classes in float32, and predicting as many new rows."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from mapie.classification import SplitConformalClassifier

import setrules
from benchmarks.curves import Given
from benchmarks.measure import peak_mb, timed
from benchmarks.rows import calibrated_rows

ROWS, CLASSES, COVERAGE = 50_000, 1_000, 0.9


def with_setrules(rule, p, labels, new):
    return setrules.fit_rule(p, labels, rule, coverage=COVERAGE).predict_set(new)


def with_mapie(p, labels, new):
    model = SplitConformalClassifier(Given().fit(p, labels), COVERAGE, "lac")
    return model.conformalize(p, labels).predict_set(new)[1][:, :, 0]


def run() -> Iterator[dict]:
    (p, labels), (new, _) = (calibrated_rows(ROWS, CLASSES, seed) for seed in (1, 2))
    row_sort = "one row sort", timed(partial(np.sort, p, axis=1), 3)[1]
    p, new = p.astype(np.float32), new.astype(np.float32)
    theirs, seconds = timed(partial(with_mapie, p, labels, new), 5)
    mapie = "MAPIE's lac", seconds
    for rule, (peer, peer_seconds), target in (
        ("lac", mapie, "2x"),
        ("ha", mapie, "2x"),
        ("raps", row_sort, "0.167x"),
    ):
        ours = partial(with_setrules, rule, p, labels, new)
        sets, seconds = timed(ours, 5)
        # MAPIE's score 1 - p rounds in float32, which moves the classes that lie next to the cut.
        differing = np.count_nonzero(sets != theirs) / np.count_nonzero(theirs)
        if rule == "lac" and differing > 1e-3:
            raise AssertionError(f"{differing:.2%} of the selected classes differ from MAPIE's.")
        yield {
            "case": f"fit and predict, {rule}",
            "peer": peer,
            "ours_seconds": seconds,
            "peer_seconds": peer_seconds,
            "ratio": peer_seconds / seconds,
            "target": target,
            "peak_mb": peak_mb(ours),
            "agreement": f"{differing:.3%} of selected classes differ" if rule == "lac" else "",
        }
    auto = partial(setrules.fit_rule, p, labels, coverage=COVERAGE, recalibrate="auto")
    triage = partial(setrules.fit_triage, p, labels, answer_error=0.3, list_error=0.5)
    for case, fit, target in (("ha after auto", auto, "60 s"), ("triage", triage, "1 s")):
        yield {"case": f"fit, {case}", "ours_seconds": timed(fit)[1], "target": target}
