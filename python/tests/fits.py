"""Simulated data for each GLM family, and a comparison of two fits."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

ROWS = 300


def simulate(family, rows=ROWS, responses=None, seed=0):
    """The arguments of a fit, on three columns."""
    rng = np.random.default_rng(seed)
    x = rng.normal([0, 3, -1], [1, 0.5, 2], (rows, 3))
    eta = x @ [0.5, -0.4, 0.15] + 1.5
    n = rng.integers(1, 9, rows)
    if responses is not None:
        eta = eta[:, None] + rng.uniform(0, 1, responses)
    p, mean = special.expit(eta), np.exp(eta)
    y = {
        "normal_id": lambda: rng.normal(eta, 1.5),
        "gamma_log": lambda: rng.gamma(3, mean / 3),
        "beta_proportion_logit": lambda: rng.beta(8 * p, 8 * (1 - p)),
        "bernoulli_logit": lambda: rng.binomial(1, p),
        "bernoulli_probit": lambda: rng.binomial(1, special.ndtr(eta)),
        "bernoulli_cloglog": lambda: rng.binomial(1, -np.expm1(-mean / 2)),
        "binomial_logit": lambda: rng.binomial(n, p.T).T,
        "poisson_log": lambda: rng.poisson(mean),
        "neg_binomial_2_log": lambda: rng.poisson(rng.gamma(1.5, mean / 1.5)),
        "ordered_logistic": lambda: np.digitize(rng.logistic(eta), [-1, 0.2, 1.5]),
        "categorical_logit": lambda: rng.gumbel(eta[..., None] * [0, 1, -0.5]).argmax(-1),
    }[family]()
    return {"y": y, "x": x} | ({"n": n} if family == "binomial_logit" else {})


def assert_same(found, wanted, tolerance=1e-7):
    assert found.names == wanted.names
    assert_array_equal(found.status, wanted.status, strict=True)
    assert_allclose(found.parameters.value, wanted.parameters.value, tolerance, tolerance, strict=True)
    for name in "covariance", "log_likelihood", "deviance", "observations":
        assert_allclose(getattr(found, name), getattr(wanted, name), tolerance, tolerance / 100, err_msg=name)
