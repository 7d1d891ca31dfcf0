"""What may be passed for an array, and what comes back."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

from ogive import dist, special, stats

X = np.random.default_rng(0).uniform(0.5, 9, (6, 8))


def field():
    records = np.zeros(X.shape, [("flag", "u1"), ("x", "f8")])
    records["x"] = X
    return records["x"]


def read_only():
    x = X.copy()
    x.flags.writeable = False
    return x


FORMS = {
    "transposed": X.T,
    "reversed": X[::-1, ::-3],
    "broadcast": np.broadcast_to(X[0], (3, 8)),
    "empty": X[:0],
    "swapped": X.astype(X.dtype.newbyteorder()),
    "swapped integers": (X + 1).astype(np.dtype("i2").newbyteorder()),
    "unaligned": field(),
    "read-only": read_only(),
    "unmasked": np.ma.array(X),
    "objects": X.astype(object),
    "booleans": X > 0,
    "list": X.tolist(),
    "range": range(1, 5),
    "column": pd.Series(X[0], index=list("abcdefgh")),
    "nullable column": pd.Series([1, 2, 3], dtype="Int64"),
    "frame": pd.DataFrame(X),
}


@pytest.mark.parametrize("x", FORMS.values(), ids=FORMS)
def test_any_form(x):
    plain, result = np.array(x, float), special.lgamma(x)
    assert type(result) is np.ndarray and result.flags.writeable
    assert_allclose(result, scipy.special.gammaln(plain), rtol=1e-13, atol=1e-15, strict=True)
    assert_array_equal(stats.sort(x, 0), np.sort(plain, 0))


def test_a_strided_array_is_not_copied():
    x = np.ones((2000, 1000))[::-1, ::2].T
    tracemalloc.start()
    total, (_, peak) = stats.sum(x), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == x.size and peak < x.nbytes / 100


def test_a_result_outlives_later_ones():
    x = np.linspace(1, 2, 200_000)
    part = special.lgamma(x)[::1000]
    for shift in range(3):
        special.lgamma(x + shift + 5)
    assert_allclose(part, scipy.special.gammaln(x[::1000]), atol=1e-15)


@pytest.mark.parametrize(
    ("a", "b", "dtype"),
    [
        (np.float32([2]), 0.1, np.float32),
        (np.float16([2]), 0.1, np.float16),
        (np.float32([2]), np.int64([3]), np.float32),
        (np.float32([2]), np.float64(0.1), np.float64),
        (np.int8([2]), 3, np.float64),
        (np.int8([2]), 2**70, np.float64),
    ],
)
def test_a_python_number_takes_the_arrays_type(a, b, dtype):
    assert special.lbeta(a, b).dtype == dtype


def test_numbers_give_a_number():
    assert type(special.gammaln(3)) is np.float64
    assert type(stats.argmax([1, 5])) is np.int64


def test_large_counts_stay_exact_beside_f32():
    law = dist.Binomial(100_000_000, np.float32(1 - 2**-24))
    assert law.log_prob(99_999_997) == pytest.approx(dist.Binomial(10**8, 1 - 2**-24).log_prob(99_999_997), rel=1e-5)


@pytest.mark.parametrize(
    "x", ["1", None, 1j, ["a"], [1, None], np.array([1], "M8[s]"), np.zeros(1, "V2"), pd.Series(["1"]), {1.0}]
)
def test_other_types_are_refused(x):
    with pytest.raises(TypeError, match="must hold real numbers"):
        special.lgamma(x)


@pytest.mark.parametrize(("x", "message"), [(np.ma.array([1, 2], mask=[0, 1]), "masked"), ([[1], [1, 2]], "shape")])
def test_ambiguous_arrays_are_refused(x, message):
    with pytest.raises(ValueError, match=message):
        stats.sum(x)


def test_rows_in_another_order_are_refused():
    column = pd.Series([1.0, 2, 3])
    for call in special.xlogy, lambda a, b: dist.Normal(a, b).sample(), dist.Normal(column.to_numpy(), 1).log_interval:
        assert call(column, column + 1).shape == (3,)
        with pytest.raises(ValueError, match="indexes of two arguments differ"):
            call(column, column[::-1] + 5)
    model = dist.PoissonLog.glm(pd.DataFrame({"a": column}), 0, pd.Series({"a": 0.5}))
    assert model.log_prob(column).shape == (3,)
    with pytest.raises(ValueError, match="indexes"):
        model.log_prob(column[::-1])
