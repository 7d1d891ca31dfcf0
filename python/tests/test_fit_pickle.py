"""The stored form of a fit."""

import copy
import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fits import assert_same, simulate
from numpy.testing import assert_allclose, assert_array_equal

import ogive

pytestmark = pytest.mark.filterwarnings("ignore::ogive.ConvergenceWarning")

X = pd.DataFrame({"treated": [0, 0, 0, 1, 1, 1]})
Y = pd.DataFrame({"up": [1, 2, 3, 5, 8, 11], "silent": 0})


def fixtures():
    """What the files in `fixtures/` were made from, each by the release that brought its version. Never remake one."""
    return [
        ogive.fit("neg_binomial_2_log", Y, X, np.zeros(6), phi=[4.0, 5.0]),
        ogive.fit("normal", Y.up, X, weights=np.ones(6), cox_reid=True, max_steps=50),
        ogive.fit("categorical_logit", [0, 1, 2, 2, 0, 1, 1, 2], [0, 0, 0, 0, 1, 1, 1, 1], sandwich=True),
        ogive.fit("poisson_log", Y.up.to_numpy(), np.float32([[1, 2]] * 6), intercept=False),
        ogive.fit("ordered_logistic", [0, 1, 2, 0, 1, 2], X, ridge=0.5),
    ]


def test_version_1_opens():
    stored = pickle.loads((Path(__file__).parent / "fixtures/fits-1.pickle").read_bytes())
    for old, new in zip(stored, fixtures(), strict=True):
        assert_same(old, new)
    counts, normal, classes, deficient, ordered = stored
    assert counts.status.tolist() == ["converged", "all zero"] and counts.phi.tolist() == [4, 5]
    assert_allclose(counts["up"].distribution(X[2:4], 0).variance, [2 + 2**2 / 4, 8 + 8**2 / 4])
    assert_allclose(
        [normal.estimate("treated").value, normal.sigma, normal.residual_degrees_of_freedom], [6, 5**0.5, 4]
    )
    assert_allclose(classes.predict([1]).probabilities, [[0.25, 0.5, 0.25]])
    assert "sandwich" in classes.summary() and "ridge penalty 0.5" in ordered.summary()
    assert "in f32, column 1 of x" in deficient.summary()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_everything_works_after_loading(protocol):
    data = simulate("neg_binomial_2_log", 80, 4)
    full, reduced = ogive.fit("neg_binomial_2_log", **data), ogive.fit("neg_binomial_2_log", data["y"], None)
    for fit in full, *fixtures():
        loaded = pickle.loads(pickle.dumps(fit, protocol))
        assert_same(loaded, fit, 0)
        assert (loaded.summary(), repr(loaded), loaded.responses) == (fit.summary(), repr(fit), fit.responses)
        pd.testing.assert_frame_equal(loaded.to_frame(), fit.to_frame(), check_exact=True)
    loaded = copy.deepcopy(full)
    assert_array_equal(loaded.likelihood_ratio(reduced).p_value, full.likelihood_ratio(reduced).p_value)
    assert_array_equal(loaded.distribution(data["x"]).cdf(1), full.distribution(data["x"]).cdf(1))


def test_a_pickle_names_only_the_public_class():
    dated = ogive.fit("poisson_log", Y.set_axis(pd.date_range("2020", periods=2), axis=1), X)
    steps = pickletools.genops(pickle.dumps([*fixtures(), dated], 3))
    assert {argument for step, argument, _ in steps if "GLOBAL" in step.name} == {"ogive Fit"}


def load(state):
    ogive.Fit.__new__(ogive.Fit).__setstate__(state)


def test_a_newer_version_is_refused():
    with pytest.raises(ValueError, match="version 2 of the format.*upgrade Ogive"):
        load(fixtures()[0].__getstate__() | {"version": 2})


def test_a_damaged_state_is_refused():
    state = fixtures()[0].__getstate__()
    changes = [
        *({name: 1.5} for name in state),
        *({name: value[:-cut]} for name, value in state.items() if isinstance(value, bytes | list) for cut in (1, 8)),
        {"status": [0, 7]},
        {"status": [0, -1]},
        {"status": [0, 4], "dependent_column": [0, 1]},
        {"is_matrix": False},
        {"fixed": {"phi": b""}},
        {"fixed": {"alpha": bytes(16)}},
        *({"model": state["model"] | own} for own in [{"op": "erf"}, {"op": "?"}, {"names": []}, {"ridge": -1.0}]),
        *({"shape": state["shape"] | own} for own in [{"columns": 2**60}, {"responses": 2**63}, {"responses": 0}]),
        *({"shape": state["shape"] | own} for own in [{"dtype": "text"}, {"given": ["y", "beta"]}, {"given": ["?"]}]),
    ]
    without = [{name: value for name, value in state.items() if name != gone} for gone in state]
    for damaged in [*(state | change for change in changes), *without, None, []]:
        with pytest.raises(ValueError, match="the stored fit is damaged"):
            load(damaged)
