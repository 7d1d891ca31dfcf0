"""Data frames, other libraries' arrays and sparse arrays in a fit."""

import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from fits import assert_same, simulate
from numpy.testing import assert_array_equal
from scipy import sparse

import ogive
from ogive._fit import tables

DATA = simulate("poisson_log", 60, 3)
NAMES = ["age", "dose", "income"]
X = pd.DataFrame(DATA["x"], [f"p{at}" for at in range(60)], NAMES)
Y = pd.DataFrame(DATA["y"], X.index, ["visits", "falls", "calls"])


def poisson(y=Y.visits, x=X, **options):
    return ogive.fit("poisson_log", y, x, **options)


def test_names_reach_the_summary_and_the_frame():
    fit = poisson()
    assert_same(fit, poisson(DATA["y"][:, 0], DATA["x"], names=NAMES), 1e-12)
    assert all(name in fit.summary() for name in [*NAMES, "visits"])
    row, own = fit.to_frame(0.5).loc["dose"], fit.estimate("dose")
    assert row.tolist() == [fit.beta[1], fit.se_beta[1], own.statistic, own.p_value, *own.interval(0.5), "converged"]
    assert poisson(x=X.dose).names == poisson(x={"dose": X.dose}).names == ["alpha", "dose"]


def test_a_polars_frame_keeps_its_names():
    x = pl.DataFrame({name: column.to_numpy() for name, column in X.items()})
    fit = poisson(pl.Series(Y.visits.to_numpy()), x)
    assert fit.names == ["alpha", *NAMES]
    assert_array_equal(fit.predict(x.select(NAMES[::-1])).mean, fit.predict(X).mean)
    for column, message in (
        (pl.lit("low"), "'dose' of x holds text"),
        (pl.col("dose").shift(), "'dose' of x has a missing"),
    ):
        with pytest.raises(ValueError, match=message):
            poisson(x=x.with_columns(dose=column))


def test_so_do_the_names_of_responses():
    with pytest.warns(ogive.ConvergenceWarning, match="response 'never'.*all zero"):
        fit = poisson(Y.assign(never=0))
    assert fit.responses == [*Y, "never"] and "'falls'" in fit.summary() and "never" in fit.summary()
    frame = fit.to_frame()
    pd.testing.assert_frame_equal(frame.loc["falls"], poisson(Y.falls).to_frame())
    assert frame.status["never", "age"] == "all zero"
    assert fit["falls"].alpha == fit.alpha[1] and fit[["calls", 0]].responses == ["calls", "visits"]
    with pytest.raises(KeyError, match="no response is called other"):
        fit["other"]


def test_new_rows_are_matched_by_name():
    fit = poisson()
    wanted = fit.predict(DATA["x"]).mean
    assert_array_equal(fit.predict(X[NAMES[::-1]].assign(note="text")).mean, wanted)
    assert_array_equal(fit.distribution({name: X[name] for name in NAMES[::-1]}).eta, fit.predict(X).predictor)
    for rows in X.drop(columns="dose"), X.age:
        with pytest.raises(ValueError, match="x has no columns called 'dose'"):
            fit.predict(rows)
    with pytest.raises(ValueError, match="2 columns called 'age'"):
        poisson(x=X[["age", "age"]])


def test_labels_that_disagree_are_refused():
    for changes in {"y": Y.visits[::-1]}, {"offset": X.age.reset_index(drop=True)}, {"weights": Y.falls[::-1]}:
        with pytest.raises(ValueError, match=f"indexes of x and {next(iter(changes))} differ"):
            poisson(**changes)
    with pytest.raises(ValueError, match="indexes of the column 'a' of x and the column 'b' of x differ"):
        poisson(x={"a": X.age, "b": X.dose[::-1]})
    with pytest.raises(ValueError, match="indexes of x and offset differ"):
        poisson(offset=X.age).predict(X, X.age[::-1])
    phi = pd.Series([1.0, 2, 3], Y.columns)
    assert ogive.fit("neg_binomial_2_log", Y, X, 0 * Y, phi=phi)["calls"].phi == 3
    for changes in {"phi": phi[::-1]}, {"offset": Y.iloc[:, ::-1]}:
        with pytest.raises(ValueError, match=f"{next(iter(changes))} has other responses"):
            ogive.fit("neg_binomial_2_log", Y, X, **changes)
    with pytest.raises(ValueError, match="other responses"):
        poisson(Y).likelihood_ratio(poisson(Y.iloc[:, ::-1], None))


@pytest.mark.parametrize(
    ("blank", "dtype"), [(np.nan, float), (None, object), (pd.NA, object), (pd.NA, "Int64"), (pd.NA, "boolean")]
)
def test_a_missing_value_names_its_column(blank, dtype):
    column = pd.Series([blank if at == 7 else at % 2 for at in range(60)], X.index, dtype, "gaps")
    for name, value in ("x", X.assign(gaps=column)), ("y", Y.assign(gaps=column)), ("y", column), ("offset", column):
        with pytest.raises(ValueError, match=f"column 'gaps' of {name} has a missing value at 'p7'"):
            poisson(**{name: value})
    rest = X.assign(gaps=column).drop("p7")
    assert_same(poisson(x=X.assign(gaps=column), weights=X.index != "p7"), poisson(Y.visits[rest.index], rest))


def test_missing_values_outside_frames():
    x = np.ma.masked_equal([[1, 2], [2, 9], [3, 5], [4, 4]], 9)
    for form in x, x.tolist():
        with pytest.raises(ValueError, match="column 1 of x has a missing value at 1"):
            poisson([1, 2, 3, 4], form)
    with pytest.raises(ValueError, match="column 'b' of x has a missing value"):
        poisson([1, 2, 3, 4], x.astype(float).filled(np.nan), names=["a", "b"])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (pd.array(["a", "b"] * 30, "string"), "holds text"),
        (np.array([1, "2"] * 30, object), "holds text"),
        (pd.Categorical([1, 2] * 30), "is categorical"),
        (pd.date_range("2020", periods=60), "holds datetime"),
        (pd.date_range("2020", periods=60, tz="UTC"), "holds datetime"),
        (pd.to_timedelta(range(60), "D"), "holds timedelta"),
        (np.arange(60) * 1j, "holds complex"),
    ],
)
def test_a_column_that_is_not_numbers_is_named(column, message):
    with pytest.raises(ValueError, match=f"column 'odd' of x {message}"):
        poisson(x=X.assign(odd=column))


def test_boolean_and_nullable_columns():
    x = X.assign(old=X.age > 0, high=(X.dose > 3).astype("boolean"), income=X.income.astype("Float64"))
    assert_same(poisson(Y.astype("Int64"), x), poisson(Y, x.astype(float)), 1e-12)
    assert_same(poisson(x=x[["old", "age"]]), poisson(x=x[["old", "age"]].astype(float)), 1e-12)


def test_a_column_of_ones():
    with pytest.raises(ValueError, match="column 'const' of x is all ones.*intercept=False"):
        poisson(x=X.assign(const=1))
    assert poisson(x=X.assign(const=1), intercept=False).beta[3] == pytest.approx(poisson().alpha)
    with pytest.warns(ogive.ConvergenceWarning, match=r"rank deficient.*\(twice\)"):
        poisson(x=X.assign(twice=2 * X.age))


def test_tensors_and_jax_arrays_are_read():
    import jax.numpy as jnp
    import torch

    y, x = DATA["y"], DATA["x"].astype(np.float32)
    assert_same(poisson(torch.tensor(y), torch.tensor(x, requires_grad=True)), poisson(y, x), 0)
    assert_same(poisson(jnp.array(y), jnp.array(x)), poisson(y, x), 0)
    assert_same(poisson(y, torch.tensor(x).bfloat16()), poisson(y, jnp.array(x, jnp.bfloat16)), 0)
    with pytest.raises(ValueError, match="x is on the device meta, but a fit runs on the CPU"):
        poisson(y, torch.tensor(x, device="meta"))


def test_python_does_no_work_for_each_response():
    def lines(responses):
        y, events = pd.DataFrame(np.tile(DATA["y"][:12, :1], responses)).add_prefix("g"), []

        def trace(*_):
            events.append(None)
            return trace

        before = sys.gettrace()
        sys.settrace(trace)
        try:
            fit = poisson(y, DATA["x"][:12, :1], progress=False)
            fit.to_frame(), fit.summary(), fit.wald_test("alpha"), fit.predict([1.0]), fit.__getstate__()
        finally:
            sys.settrace(before)
        return len(events)

    lines(10)
    assert lines(1000) < lines(10) + 900


@pytest.mark.parametrize("form", ["csr_array", "csc_matrix", "coo_matrix", "dok_array"])
@pytest.mark.filterwarnings("ignore::ogive.ConvergenceWarning")
def test_sparse_counts_and_designs(form, monkeypatch):
    data, form = simulate("poisson_log", 50, 11), getattr(sparse, form)
    y, x = data["y"], np.maximum(data["x"], 0)
    # A whole chunk of responses is invalid, and that is no error.
    y[0, 2:4], y[:, 7] = -1, 0
    options = {"offset": np.linspace(0, 1, 50), "phi": np.arange(1.0, 12)}
    wanted = ogive.fit("neg_binomial_2_log", y, x, **options)
    for block in tables.BLOCK, 100:
        monkeypatch.setattr(tables, "BLOCK", block)
        for arrays in (form(y), x), (y, form(x)), (form(y), form(x)):
            assert_same(ogive.fit("neg_binomial_2_log", *arrays, **options), wanted)
    assert_array_equal(wanted.predict(form(x), 0).mean, wanted.predict(x, 0).mean)
    with pytest.raises(ValueError, match=r"y\[0, 0\] is -1"):
        poisson(form(-1 + 0 * y), x)
    with pytest.raises(ValueError, match="column 3 of x is all ones"):
        poisson(y[:, 0], form(np.column_stack([x, np.ones(50)])))


def test_sparse_counts_are_never_dense_at_once(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK", 5000)
    y, reports = sparse.random_array((500, 200), density=0.03, rng=0).ceil(), []
    tracemalloc.start()
    try:
        fit = poisson(y, None, progress=reports.append)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 500 * 200 * 8 / 2
    assert np.exp(fit.alpha) == pytest.approx(y.mean(0))
    finished = [report.finished for report in reports]
    assert finished == sorted(finished) and {10, 190, 200} <= {*finished}


def test_responses_are_selected_by_what_pandas_gives():
    y = pd.DataFrame({"p": [1, 2], "q": [3, 4], "r": [5, 6]})
    fit = ogive.fit("poisson_log", y, None)
    mask = (fit.to_frame().estimate.droplevel("parameter") > 1)[::-1]
    for chosen in y.columns[1:], np.array(["q", "r"]), ("q", "r"), mask, fit.alpha > 1, slice(1, None):
        assert fit[chosen].responses == ["q", "r"]
    assert "q" in fit and "s" not in fit
