import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from setrules.rules.builtin import papers
from setrules.rules.builtin.pe import pe
from setrules.rules.equivalence import equivalence

posteriors = st.one_of(
    st.floats(1e-3, 1),
    st.floats(-300, 0).map(lambda exponent: 10**exponent),
    st.floats(-16, -1).map(lambda exponent: 1 - 10**exponent),
)
lambdas = st.builds(
    lambda sign, exponent: sign * 10**exponent, st.sampled_from([-1, 1]), st.floats(-14, 1)
)


@settings(max_examples=300)
@given(posteriors, posteriors, lambdas)
def test_equals_the_printed_form_in_high_precision(a, b, lam):
    x, y = max(a, b), min(a, b)
    with mpmath.workdps(3200):
        base = 1 + (mpmath.mpf(y) ** lam - mpmath.mpf(x) ** lam)
        exact = float(base ** (1 / mpmath.mpf(lam)))
    assert equivalence(x, y, lam) == pytest.approx(exact, rel=1e-9, abs=1e-300)


@pytest.mark.parametrize(
    ("x", "y", "lam", "expected"),
    [
        (0.5, 0.3, -10, 0.3001818260273724),
        (0.5, 0.3, 1e-14, 0.6),
        (1e-35, 1e-40, -10, 1e-40),
        (1, 0.001, 10, 0.001),
        (1, 0, 3, 0),
        (0.5, 0, -1, 0),
        (0.5, 0, 0, 0),
        (0.5, 0, 1, 0.5),
        (0, 0, -2, 1),
        (0, 0, 0, 1),
        (0.3, 0.3, 2, 1),
        (0.3, 0.3, -np.inf, 0.3),
        (1, 0.2, np.inf, 0.2),
        (0.9, 0.1, np.inf, 1),
    ],
)
def test_known_values_and_limits(x, y, lam, expected):
    assert equivalence(x, y, lam) == pytest.approx(expected, rel=1e-12, abs=0)


@given(posteriors, posteriors)
def test_does_not_fall_as_lambda_grows(a, b):
    values = equivalence(max(a, b), min(a, b), np.r_[-np.inf, np.arange(-40, 41) / 4, np.inf])
    assert (values[1:] >= values[:-1] * (1 - 1e-9)).all()


@given(st.lists(st.one_of(posteriors, st.just(0.0)), min_size=2, max_size=8).filter(any))
def test_pe_has_ha_lc_and_horiuchi_as_special_cases(weights):
    p = np.sort(np.array([weights]) / sum(weights))[:, ::-1]
    ratio = [[y / x if x else 1 for x, y in zip(p[0, :-1], p[0, 1:], strict=True)]]
    np.testing.assert_array_equal(pe(p, -np.inf), papers.ha(p))
    np.testing.assert_array_equal(pe(p, 0), ratio)
    np.testing.assert_allclose(pe(p, 1e-15)[p[:, 1:] > 0], papers.lc(p)[p[:, 1:] > 0], atol=1e-9)
    np.testing.assert_allclose(pe(p, 1), papers.horiuchi(p), atol=1e-12)
