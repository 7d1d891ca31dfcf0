import numpy as np
import pytest
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

from ogive import _native, stats

X = np.random.default_rng(0).normal(size=(4, 4, 6))
AXES = [None, 0, -1, (0, 2), (2, -3), (), np.int64(1)]
POOLED = ["sum", "mean", "var", "std", "min", "max", "median"]


def same(ours, theirs):
    assert (np.shape(ours), ours.dtype) == (np.shape(theirs), theirs.dtype)
    assert_allclose(ours, theirs, rtol=1e-12, atol=1e-14)


def test_every_statistic_has_a_function():
    assert all(getattr(stats, name).__doc__ for name in _native.statistic_names())
    own = {name for name, value in vars(stats).items() if getattr(value, "__module__", "") == stats.__name__}
    assert {*stats.__all__} == {name for name in own if not name.startswith("_")}


@pytest.mark.parametrize("name", POOLED)
@pytest.mark.parametrize("axis", AXES)
@pytest.mark.parametrize("keepdims", [False, True])
def test_reductions(name, axis, keepdims):
    for x in X, (X * 100).astype(np.int32):
        same(getattr(stats, name)(x, axis, keepdims=keepdims), getattr(np, name)(x, axis, keepdims=keepdims))


@pytest.mark.parametrize("name", [*POOLED, "argmin", "argmax", "cumsum"])
@pytest.mark.parametrize("axis", [None, 0, -1])
def test_with_and_without_nan(name, axis):
    x = X.copy()
    x[1, 2, 3] = x[0, 0, 0] = np.nan
    for prefix in "", "nan":
        same(getattr(stats, prefix + name)(x, axis), getattr(np, prefix + name)(x, axis))


@pytest.mark.parametrize("method", ["linear", "hazen", "nearest", "inverted_cdf", "median_unbiased"])
@pytest.mark.parametrize("q", [0.3, 1, [0.05, 0.5], np.array([0.9]), np.float32(0.25)])
@pytest.mark.parametrize("axis", [None, 1, (0, 2)])
def test_quantiles(method, q, axis):
    options = {"axis": axis, "method": method, "keepdims": axis == 1}
    same(stats.quantile(X, q, **options), np.quantile(X, np.float64(q), **options))
    same(stats.nanpercentile(X, np.multiply(q, 100), **options), np.percentile(X, np.float64(q) * 100, **options))


@pytest.mark.parametrize("axis", [0, 1, -2])
def test_a_vector_of_weights_lies_along_the_axis(axis):
    x, weights = X[..., :4], [1, 0, 3, 2]
    repeated = np.repeat(x, weights, axis)
    same(stats.mean(x, axis, weights=weights), repeated.mean(axis))
    same(stats.std(x, axis, weights=weights, ddof=1), repeated.std(axis, ddof=1))
    expected = np.quantile(repeated, 0.4, axis, method="inverted_cdf")
    same(stats.quantile(x, 0.4, axis, weights=weights, method="inverted_cdf"), expected)
    with pytest.raises(ValueError, match="weights has 1 axes"):
        stats.mean(x, weights=weights)


@pytest.mark.parametrize("axis", [None, 0, -1])
def test_along_one_axis(axis):
    tied, p = np.round(X), scipy.special.ndtr(X)
    same(stats.sort(X, axis), np.sort(X, axis))
    same(stats.argsort(tied, axis), np.argsort(tied, axis, kind="stable"))
    same(stats.logsumexp(X, axis), scipy.special.logsumexp(X, axis))
    same(stats.logcumsumexp(X, axis), np.log(np.cumsum(np.exp(X), axis)))
    same(stats.false_discovery_control(p, axis=axis), scipy.stats.false_discovery_control(p, axis=axis))
    for method in "average", "dense":
        assert_array_equal(stats.rankdata(tied, method, axis=axis), scipy.stats.rankdata(tied, method, axis=axis))


def test_topk():
    for largest, order in (True, np.argsort(-X)), (False, np.argsort(X)):
        values, indices = stats.topk(X, 2, largest=largest)
        same(indices, order[..., :2])
        same(values, np.take_along_axis(X, indices, -1))


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted_promotes_its_arguments(side):
    for values in [[0.5, 2, 9]], 2, np.float32(2.5):
        same(stats.searchsorted([1, 2, 2, 3], values, side), np.searchsorted([1, 2, 2, 3], values, side))


def test_booleans_are_counted():
    same(stats.sum(X > 0), np.sum(X > 0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.quantile(X, [0.5, 1.5]), r"quantile: q\[1\] is 1.5, but must be in \[0, 1\]"),
        (lambda: stats.quantile(X, [[0.5]]), "q must be a number, or a vector"),
        (lambda: stats.quantile(X, 0.5, method="best"), "there is no method best"),
        (lambda: stats.sum(X, 3), "axis 3 is out of range for rank 3"),
        (lambda: stats.var(X, ddof=-1), "ddof is -1"),
        (lambda: stats.topk(X, 7), "k is 7"),
        (lambda: stats.max([]), "axis 0 of x is empty"),
        (lambda: stats.sort(1.0), "out of range for rank 0"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
