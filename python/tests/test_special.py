import numpy as np
import pytest
import scipy.special as sp
from numpy.testing import assert_allclose

from ogive import _native, special

BY_OTHER_NAMES = {
    "lgamma": sp.gammaln,
    "trigamma": lambda x: sp.polygamma(1, x),
    "lbeta": sp.betaln,
    "lchoose": lambda n, k: np.log(sp.binom(n, k)),
    "log1p_exp": lambda x: np.logaddexp(0, x),
    "log1m_exp": lambda x: np.log1p(-np.exp(x)),
    "logaddexp": np.logaddexp,
    "log_betainc": lambda *args: np.log(sp.betainc(*args)),
    "log_betaincc": lambda *args: np.log(sp.betaincc(*args)),
    "log_gammainc": lambda *args: np.log(sp.gammainc(*args)),
    "log_gammaincc": lambda *args: np.log(sp.gammaincc(*args)),
}
RANGES = {
    "polygamma": [None, (0.1, 9)],
    "zeta": [(1.1, 6), (0.1, 9)],
    "lchoose": [(5, 50), (0, 5)],
    "log1m_exp": [(-9, 0)],
}


@pytest.mark.parametrize("name", special.__all__)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 2e-5)])
def test_agrees_with_scipy(name, dtype, tolerance):
    function, random = getattr(special, name), np.random.default_rng(0)
    count = len(_native.describe(function.__name__)["args"])
    ranges = RANGES.get(name, [(0.2, 6)] * (count - 1) + [(0.01, 0.99)])
    args = [random.uniform(*ends, 200).astype(dtype) if ends else 2 for ends in ranges]
    expected = (BY_OTHER_NAMES.get(name) or getattr(sp, name))(*(np.float64(arg) for arg in args))
    assert function(*args).dtype == dtype
    assert_allclose(function(*args), expected, rtol=tolerance, atol=tolerance / 100)


def test_takes_keywords_and_gives_nan_outside_the_domain():
    assert special.betainc(x=0.25, a=1, b=1) == pytest.approx(0.25)
    assert np.isnan(special.betainc(1, 1, 2))
