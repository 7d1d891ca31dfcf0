import pickle

import numpy as np
import pytest
import scipy.stats
from families import FAMILIES, REGRESSIONS, SAME_IN_SCIPY, in_scipy, parameters, regression
from numpy.testing import assert_allclose, assert_array_equal

from ogive import _native, dist

IN_SCIPY = [family for family in FAMILIES if family._family in SAME_IN_SCIPY]
SCALAR = [family for family in IN_SCIPY if _native.describe(family._density)["kind"] == "Density"]


def has(family, suffix):
    return f"{family._family}_{suffix}" in _native.op_names()


@pytest.mark.parametrize("family", IN_SCIPY)
def test_log_prob_agrees_with_scipy(family):
    values = {name: value if name == "L" else value[0] for name, value in parameters(family).items()}
    ours, theirs = family(**values), in_scipy(family, values)
    for y in ours.sample(5, seed=1):
        expected = theirs.logpmf(y) if hasattr(theirs, "logpmf") else theirs.logpdf(y)
        assert_allclose(ours.log_prob(y), expected, rtol=1e-11)


@pytest.mark.parametrize("family", [family for family in SCALAR if has(family, "cdf")])
def test_cdfs_and_quantiles_agree_with_scipy(family):
    ours, theirs = family(**parameters(family)), in_scipy(family, parameters(family))
    p = np.array([[0.013], [0.35], [0.81]])
    y = theirs.ppf(p)
    pairs = [(ours.cdf(y), theirs.cdf(y)), (ours.log_cdf(y), theirs.logcdf(y)), (ours.log_survival(y), theirs.logsf(y))]
    pairs += [(ours.inverse_cdf(p), y), (ours.inverse_log_cdf(np.log(p)), y)]
    pairs += [(ours.inverse_survival(p), theirs.isf(p)), (ours.inverse_log_survival(np.log(p)), theirs.isf(p))]
    pairs += [(np.exp(ours.log_interval(y[0] - 1, y[2])), theirs.cdf(y[2]) - theirs.cdf(y[0] - 1))]
    for got, expected in pairs:
        assert_allclose(got, expected, rtol=1e-8, atol=1e-14)


@pytest.mark.parametrize("family", [family for family in SCALAR if has(family, "mean") and family is not dist.VonMises])
def test_moments_agree_with_scipy(family):
    ours, theirs = family(**parameters(family)), in_scipy(family, parameters(family))
    assert_allclose(ours.mean, theirs.mean(), rtol=1e-10)
    is_finite = np.isfinite(theirs.var())
    assert_allclose(ours.variance[is_finite], theirs.var()[is_finite], rtol=1e-9)


def test_mode_entropy_and_divergence():
    gamma = dist.Gamma(3.0, 2.0)
    assert (gamma.mode, gamma.entropy()) == pytest.approx((1, scipy.stats.gamma(3, scale=0.5).entropy()))
    assert dist.Normal(1, 1).kl_divergence(dist.Normal(0, 1)) == pytest.approx(0.5)
    with pytest.raises(TypeError, match="not Gamma and Normal"):
        gamma.kl_divergence(dist.Normal(0, 1))
    with pytest.raises(NotImplementedError, match="cauchy_mean"):
        _ = dist.Cauchy(0, 1).mean


@pytest.mark.parametrize("family", FAMILIES)
def test_draws_have_the_shape_before_the_batch(family):
    law = pickle.loads(pickle.dumps(family(**parameters(family))))
    draws, one = law.sample((5, 4), seed=3), law.sample(seed=3)
    assert draws.shape == (5, 4, *np.shape(one))
    assert draws.dtype == (np.int64 if family._density.endswith("lpmf") else np.float64)
    terms = law.log_prob(draws)
    assert terms.shape == ((5, 4, 2) if family._names else (5, 4)) and np.isfinite(terms).all()
    assert_allclose(law.log_likelihood(draws), terms.sum())


def test_draws_follow_the_law():
    assert scipy.stats.kstest(dist.Gamma(0.3, 2).sample(20_000, seed=1), "gamma", (0.3, 0, 0.5)).pvalue > 1e-3


def test_seeds():
    def draws(seed):
        return tuple(dist.StdNormal().sample(3, seed=seed))

    generator = np.random.default_rng(0)
    assert draws(2**64 - 1) == draws(np.uint64(2**64 - 1))
    assert draws(generator) == draws(np.random.default_rng(0))
    assert len({draws(seed) for seed in (1, 2, 2**63, None, None, generator, generator)}) == 7
    with pytest.raises(ValueError, match="the seed is -1"):
        draws(-1)


def test_sums_and_weights():
    y, weights = np.arange(12).reshape(3, 4), np.array([1, 0, 2.5, 1])
    law = dist.NegBinomial2Log([0.1, np.nan, 0.3, 2], 3)
    terms = dist.NegBinomial2Log([0.1, 0, 0.3, 2], 3).log_prob(y) * weights
    for axis in None, 0, -1, (0, 1), ():
        for keepdims in False, True:
            total = law.log_likelihood(y, axis, keepdims=keepdims, weights=weights)
            assert_allclose(total, terms.sum(axis, keepdims=keepdims), strict=True)


@pytest.mark.parametrize("family", REGRESSIONS)
@pytest.mark.parametrize("offset", [None, 0.25])
def test_a_regression_is_its_family_at_the_predictor(family, offset):
    values = regression(family)
    model = family.glm(**values, offset=offset)
    predictor = values["x"] @ values["beta"] + values.get("alpha", 0) + (offset or 0)
    law = family(
        *(predictor if name == "x" else value for name, value in values.items() if name not in ("alpha", "beta"))
    )
    y, weights = law.sample(seed=0), np.arange(6)
    assert_array_equal(model.distribution().sample(seed=0), y)
    assert_allclose(model.log_prob(y), law.log_prob(y))
    assert_allclose(model.log_likelihood(y, weights=weights), law.log_prob(y) @ weights)


def test_a_predictor_is_made_in_floats():
    assert dist.Normal.glm(np.int8([[100]]), 0, np.int8([2]), 1).distribution().mean == 200
    assert dist.Normal.glm([[True, True]], 0, [True, True], 1).distribution().mean == 2
    assert dist.Normal.glm(np.float32([[1]]), 0.5, np.float32([2]), 1).distribution().mean.dtype == np.float32


def test_a_missing_attribute_says_where_it_is():
    with pytest.raises(AttributeError, match="only with a tensor"):
        _ = dist.Normal(0, 1).batch_shape
    with pytest.raises(AttributeError, match=r"ask its `distribution\(\)`"):
        dist.PoissonLog.glm([[1]], 0, [1]).sample()


def test_the_negative_binomial_holds_near_the_poisson():
    assert dist.NegBinomial2(3.0, 1e18).log_prob(5) == pytest.approx(scipy.stats.poisson(3).logpmf(5), rel=1e-14)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dist.Normal(0, [1, -2]).log_prob(0), r"normal_lpdf: sigma\[1\] is -2, but must be positive"),
        (lambda: dist.Poisson(1).log_prob(0.5), "y is 0.5, but must be a whole number"),
        (lambda: dist.Normal([0, 0], 1).log_prob([1, 2, 3]), r"mu has shape \[2\], which does not broadcast"),
        (lambda: dist.Gamma(-1, 1).sample(), "alpha is -1"),
        (lambda: dist.Gamma(1, 1).sample(-2), "negative length"),
        (lambda: dist.Gamma(1, 1).sample((2**40, 2**20)), "do not fit in memory"),
        (lambda: dist.PoissonLog.glm(np.ones((4, 2)), 0, [1, 2, 3]).log_likelihood(1), "beta"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
