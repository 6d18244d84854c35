import math

import numpy as np
import pytest

from setrules.study.report.verdicts import (
    Verdict,
    above,
    all_of,
    any_of,
    below,
    by_cases,
    verdict,
    within,
)


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((2, 1.5, 2.5), (True, False, False)),
        ((-0.5, 0.5), (False, True, True)),
        ((0.5, 1.5), (None, None, None)),
        ((-1.5, 0.5), (False, True, None)),
        ((2, math.nan, math.nan), (None, None, None)),
    ],
)
def test_an_interval_that_straddles_the_bound_leaves_the_condition_open(interval, expected):
    assert (above(interval, 1), below(interval, 1), within(interval, 1)) == expected


def test_one_condition_can_settle_several():
    assert (all_of([None, np.False_]), all_of([None, True]), all_of([True])) == (False, None, True)
    assert (any_of([None, np.True_]), any_of([None, False]), any_of([False])) == (True, None, False)


@pytest.mark.parametrize(
    ("cases", "expected"),
    [
        ([True, True], Verdict.REPRODUCED),
        ([True, None], Verdict.INCONCLUSIVE),
        ([False, None], Verdict.INCONCLUSIVE),
        ([True, True, None, False], Verdict.PARTLY),
        ([None, False, False], Verdict.NOT_REPRODUCED),
    ],
)
def test_open_cases_count_only_if_they_could_change_the_verdict(cases, expected):
    assert by_cases(cases) == expected


def test_a_verdict_is_definite_only_between_both_of_its_bounds():
    assert verdict(False, partly=True) == Verdict.PARTLY
    assert verdict(None, partly=True) == verdict(False, partly=None) == Verdict.INCONCLUSIVE
