"""Each family, option and result, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from fits import ROWS, assert_same, simulate
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

import ogive
from ogive import _native

pytestmark = pytest.mark.filterwarnings("error::ogive.ConvergenceWarning")

LINKS = sm.families.links
PLAIN = {
    "bernoulli_logit": sm.families.Binomial(),
    "bernoulli_probit": sm.families.Binomial(LINKS.Probit()),
    "bernoulli_cloglog": sm.families.Binomial(LINKS.CLogLog()),
    "binomial_logit": sm.families.Binomial(),
    "poisson_log": sm.families.Poisson(),
}
SCALAR = [*PLAIN, "normal_id", "gamma_log", "beta_proportion_logit", "neg_binomial_2_log"]
FAMILIES = [*SCALAR, "ordered_logistic", "categorical_logit"]
NEWTON = {"method": "newton", "tol": 1e-11, "maxiter": 100, "disp": False}
OFFSET, WEIGHTS = np.linspace(-0.4, 0.3, ROWS), 1 + np.arange(ROWS) % 4


def close(found, wanted, tolerance=1e-6):
    assert_allclose(found, wanted, rtol=tolerance, atol=tolerance * 1e-3)


def glm(family, data, intercept=True, **options):
    y = np.column_stack([data["y"], data["n"] - data["y"]]) if "n" in data else data["y"]
    return sm.GLM(y, sm.add_constant(data["x"]) if intercept else data["x"], family, **options)


def agree(fit, theirs):
    close(fit.parameters.value, theirs.params)
    close(fit.covariance, theirs.cov_params(), 1e-5)
    close(fit.p_value, theirs.pvalues, 1e-4)
    close(np.transpose(fit.parameters.interval(0.9)), theirs.conf_int(0.1), 1e-5)
    close(fit.log_likelihood, theirs.llf, 1e-10)


def test_every_glm_of_the_catalogue_is_tested_here_and_listed():
    assert sorted(FAMILIES) == sorted(name.split("_glm_")[0] for name in _native.op_names() if "_glm_" in name)
    with pytest.raises(ValueError, match=f"no GLM 'logit', only {', '.join(sorted(FAMILIES))}$"):
        ogive.fit("logit", [0, 1], None)
    for name in "normal", "normal_id_glm_lpdf":
        assert ogive.fit(name, [1, 2, 4], None).family == "normal_id"


@pytest.mark.parametrize("family", PLAIN)
@pytest.mark.parametrize("intercept", [True, False])
def test_families_with_no_dispersion(family, intercept):
    data = simulate(family)
    fit = ogive.fit(family, **data, offset=OFFSET, weights=WEIGHTS, intercept=intercept)
    theirs = glm(PLAIN[family], data, intercept, offset=OFFSET, freq_weights=WEIGHTS).fit(**NEWTON)
    agree(fit, theirs)
    close([fit.deviance, fit.aic, fit.residual_degrees_of_freedom], [theirs.deviance, theirs.aic, theirs.df_resid])
    close([fit.alpha, fit.se_alpha], [theirs.params[0], theirs.bse[0]] if intercept else 0)
    close([fit.beta, fit.se_beta], [theirs.params[-3:], theirs.bse[-3:]])
    assert (fit.converged, fit.status, fit.observations) == (True, "converged", WEIGHTS.sum()) and fit.iterations > 0
    given = {"n": data["n"]} if "n" in data else {}
    close(fit.predict(data["x"], OFFSET, **given).mean, theirs.predict() * data.get("n", 1))


def test_the_normal_model_has_t_and_f_tests():
    data = simulate("normal_id")
    fit, theirs = ogive.fit("normal", **data), sm.OLS(data["y"], sm.add_constant(data["x"])).fit()
    close([fit.alpha, *fit.beta, fit.sigma], [*theirs.params, theirs.scale**0.5])
    close(fit.p_value[:4], theirs.pvalues)
    close(np.transpose(fit.parameters.interval())[:4], theirs.conf_int())
    close([fit.log_likelihood, fit.deviance], [theirs.llf, theirs.ssr])
    test = fit.wald_test(fit.names[1:4])
    close([test.statistic, test.p_value], [theirs.fvalue, theirs.f_pvalue])
    assert (test.degrees_of_freedom, test.residual_degrees_of_freedom) == (3, ROWS - 4)
    close(ogive.fit("normal", **data, sandwich=True).covariance[:4, :4], theirs.cov_HC0)


def test_the_negative_binomial():
    data = simulate("neg_binomial_2_log")
    fit = ogive.fit("neg_binomial_2_log", **data, offset=OFFSET)
    model = sm.NegativeBinomial(data["y"], sm.add_constant(data["x"]), offset=OFFSET)
    theirs = model.fit(model.fit(disp=False).params, **NEWTON)
    close([fit.alpha, *fit.beta, 1 / fit.phi], theirs.params)
    close([fit.se_alpha, *fit.se_beta, fit.se_phi / fit.phi**2], theirs.bse, 1e-5)
    close([fit.log_likelihood, fit.aic], [theirs.llf, theirs.aic])


def test_a_fixed_dispersion():
    data = simulate("neg_binomial_2_log")
    fit = ogive.fit("neg_binomial_2_log", **data, phi=2.5)
    agree(fit, glm(sm.families.NegativeBinomial(alpha=0.4), data).fit(**NEWTON))
    assert (fit.phi, fit.se_phi, len(fit.names)) == (2.5, 0, 4)
    mean = fit.predict(data["x"]).mean
    close(fit.distribution(data["x"]).variance, mean + mean**2 / 2.5)

    by_row = ogive.fit("neg_binomial_2_log", **data, phi=np.full(ROWS, 2.5))
    assert_same(by_row, fit)
    with pytest.raises(ValueError, match="given phi, so the new rows need it"):
        by_row.distribution(data["x"])


def test_cox_reid_maximises_the_adjusted_profile():
    data = simulate("neg_binomial_2_log", 40)

    def loss(ln_phi):
        theirs = glm(sm.families.NegativeBinomial(alpha=np.exp(-ln_phi)), data).fit(tol=1e-13)
        return 0.5 * np.linalg.slogdet(-theirs.model.hessian(theirs.params, observed=False))[1] - theirs.llf

    best = optimize.minimize_scalar(loss, (0, 1), tol=1e-7).x
    close(ogive.fit("neg_binomial_2_log", **data, cox_reid=True).phi, np.exp(best), 1e-5)


def test_the_gamma_model():
    data = simulate("gamma_log")
    fit = ogive.fit("gamma_log", **data)
    theirs = glm(sm.families.Gamma(LINKS.Log()), data).fit(scale=float(1 / fit.shape), **NEWTON)
    close([fit.alpha, *fit.beta, fit.deviance, fit.log_likelihood], [*theirs.params, theirs.deviance, theirs.llf])
    close([fit.se_alpha, *fit.se_beta], theirs.bse, 1e-5)
    close(fit.shape, stats.gamma.fit(data["y"] / theirs.mu, floc=0)[0])


def test_the_beta_model():
    data = simulate("beta_proportion_logit")
    fit, model = ogive.fit("beta_proportion_logit", **data), BetaModel(data["y"], sm.add_constant(data["x"]))
    theirs = model.fit(model.fit(disp=False).params, **NEWTON)
    close([fit.alpha, *fit.beta, np.log(fit.kappa), fit.log_likelihood], [*theirs.params, theirs.llf])
    close([fit.se_alpha, *fit.se_beta, fit.se_kappa / fit.kappa], theirs.bse, 1e-5)


def test_the_ordered_model():
    data = simulate("ordered_logistic")
    fit, model = ogive.fit("ordered_logistic", **data), OrderedModel(data["y"], data["x"], distr="logit")
    theirs = model.fit(method="newton", disp=False)
    close([*fit.beta, *fit.c], [*theirs.params[:3], *model.transform_threshold_params(theirs.params)[1:-1]], 1e-5)
    close([*fit.se_beta, fit.se_c[0], fit.log_likelihood], [*theirs.bse[:4], theirs.llf], 1e-4)
    close(fit.predict(data["x"]).probabilities, theirs.predict(), 1e-5)
    assert not hasattr(fit, "alpha")


def test_the_categorical_model():
    data = simulate("categorical_logit")
    fit = ogive.fit("categorical_logit", **data)
    theirs = sm.MNLogit(data["y"], sm.add_constant(data["x"])).fit(**NEWTON)
    close(np.vstack([fit.alpha, fit.beta]), np.column_stack([np.zeros(4), theirs.params]))
    close(np.vstack([fit.se_alpha, fit.se_beta])[:, 1:], theirs.bse)
    close(fit.predict(data["x"]).probabilities, theirs.predict())


def test_the_sandwich_and_the_ridge():
    data = simulate("neg_binomial_2_log")
    model = glm(sm.families.Poisson(), data)
    agree(ogive.fit("poisson_log", **data, sandwich=True), model.fit(cov_type="HC0", **NEWTON))
    fit = ogive.fit("poisson_log", **data, ridge=30)
    assert_allclose(model.score(fit.parameters.value), [0, *30 * fit.beta], atol=1e-7)
    theirs = model.fit_regularized(alpha=np.array([0, 30, 30, 30]) / ROWS, L1_wt=0)
    close(fit.parameters.value, theirs.params, 1e-3)


def test_contrasts_and_tests():
    data = simulate("poisson_log")
    fit, theirs = ogive.fit("poisson_log", **data, names="a b c".split()), glm(PLAIN["poisson_log"], data).fit(**NEWTON)
    test = theirs.t_test([0, 1, -2, 0])
    for own in fit.contrast({"a": 1, "b": -2}), fit.contrast([0, 1, -2]):
        close([own.value, own.standard_error, own.statistic], np.ravel([test.effect, test.sd[0], test.tvalue[0]]))
        close(own.interval(0.8), test.conf_int(0.2)[0])
    close(fit.estimate("c").p_value, theirs.pvalues[3], 1e-5)
    own, test = fit.wald_test(["c", {"a": 1, "b": 1}]), theirs.wald_test([[0, 0, 0, 1], [0, 1, 1, 0]], scalar=True)
    close([own.statistic, own.p_value, own.degrees_of_freedom], [test.statistic, test.pvalue, 2], 1e-5)
    for one in [0, 0, 0, 1], np.eye(4)[3], pd.Series({"c": 1}), pd.DataFrame({"c": [1]}):
        assert fit.wald_test(one).p_value == fit.wald_test("c").p_value
    null, statistic = ogive.fit("poisson_log", data["y"], None), 2 * (theirs.llf - theirs.llnull)
    own = fit.likelihood_ratio(null)
    close([own.statistic, own.p_value], [statistic, stats.chi2.sf(statistic, 3)])

    for call, message in [
        (lambda: null.likelihood_ratio(fit), "must have fewer"),
        (lambda: fit.estimate("d"), "no parameter d, only alpha, a, b, c"),
        (lambda: fit.contrast([1] * 5), "5 weights"),
        (lambda: fit.wald_test(["a", "a"]), "combination of the others"),
        (lambda: fit.parameters.interval(95), "between 0 and 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize("family", FAMILIES)
def test_the_fitted_distribution_has_the_fits_likelihood(family):
    data = simulate(family, responses=None if family not in SCALAR else 2)
    fit = ogive.fit(family, **data)
    y = data.pop("y")
    # The normal model's sigma is not at the maximum.
    given = {"sigma": fit.sigma * (1 - 4 / ROWS) ** 0.5} if family == "normal_id" else {}
    close(fit.distribution(**data, **given).log_likelihood(y, 0), fit.log_likelihood, 1e-10)


def test_many_responses_are_as_each_alone():
    data, family = simulate("neg_binomial_2_log", 80, 5), "neg_binomial_2_log"
    x, offset = data["x"], np.random.default_rng(1).normal(0, 0.1, (80, 5))
    for phi in None, np.arange(1.0, 6):
        fit = ogive.fit(family, **data, offset=offset, phi=phi)
        reduced = ogive.fit(family, data["y"], x[:, :1], offset, phi=phi)
        count = len(fit.names)
        assert (fit.beta.shape, fit.phi.shape, fit.covariance.shape) == ((3, 5), (5,), (count, count, 5))
        for at in 0, 3:
            alone = ogive.fit(family, data["y"][:, at], x, offset[:, at], phi=None if phi is None else phi[at])
            assert_same(fit[at], alone, 1e-13)
            for name in "alpha se_beta phi se_phi p_value aic converged status iterations".split():
                assert_array_equal(getattr(fit, name)[..., at], getattr(alone, name))
                assert_array_equal(getattr(fit[at], name), getattr(alone, name), strict=True)
            assert fit.contrast([0, 1, 1]).interval()[0][at] == alone.contrast([0, 1, 1]).interval()[0]
            assert fit.wald_test(np.eye(3)).p_value[at] == alone.wald_test(np.eye(3)).p_value
            assert fit.likelihood_ratio(reduced).p_value[at] == alone.likelihood_ratio(reduced[at]).p_value
            assert_array_equal(fit.predict(x, offset).variance[:, at], alone.predict(x, offset[:, at]).variance)
        assert_array_equal(fit[fit.alpha > fit.alpha.min()].phi, np.delete(fit.phi, fit.alpha.argmin()))
    assert ogive.fit(family, data["y"][:, :1], x).beta.shape == (3, 1)


def test_a_fit_that_did_not_converge_warns():
    x = np.arange(8.0)
    with pytest.warns(ogive.ConvergenceWarning, match="NOT CONVERGED: separated") as caught:
        fit = ogive.fit("bernoulli_logit", x > 3, x)
    assert caught[0].filename == __file__
    assert fit.converged is False and np.isnan(fit.se_beta).all()
    assert "NOT CONVERGED" in repr(fit) and "NOT CONVERGED" in fit.summary()
    with pytest.warns(ogive.ConvergenceWarning, match="out of steps"):
        assert ogive.fit("poisson_log", **simulate("poisson_log"), max_steps=1).iterations == 1

    y = np.column_stack([x, 0 * x, x + np.nan, x[::-1]])
    with pytest.warns(ogive.ConvergenceWarning, match=r"2 of 4 responses .* \(all zero: 1, invalid data: 1\)"):
        fit, reduced = ogive.fit("poisson_log", y, x), ogive.fit("poisson_log", y, None)
    assert fit.status.tolist() == ["converged", "all zero", "invalid data", "converged"]
    for result in fit.likelihood_ratio(reduced).p_value, fit.wald_test("beta[0]").p_value, fit.predict([1]).mean[0]:
        assert_array_equal(np.isnan(result), ~fit.converged)
    assert repr(fit) == "<ogive.Fit poisson_log: 2 of 4 responses converged; alpha, beta[0]>"


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"y": [1, 2, -3, 4]}, ValueError, r"y\[2\] is -3"),
        ({"y": [1, 2, 3]}, ValueError, "x has 4 rows"),
        ({"y": 1}, ValueError, "y has shape"),
        ({"y": [], "x": []}, ValueError, "0 rows"),
        ({"x": np.ones((4, 1, 1))}, ValueError, r"must be \[N, K\]"),
        ({"offset": [0, 1]}, ValueError, "offset has shape"),
        ({"beta": [1]}, ValueError, "beta cannot be given"),
        ({"cov_type": "HC0"}, TypeError, "'cov_type' is neither an option nor an argument of poisson_log"),
        ({"names": ["a", "b"]}, ValueError, "2 names"),
        ({"x": np.eye(4, 2), "names": ["a", "a"]}, ValueError, "2 columns called 'a'"),
        ({"ridge": -1}, ValueError, "ridge penalty is -1"),
        ({"max_steps": 0}, ValueError, "max_steps is 0"),
        ({"cox_reid": True}, ValueError, "needs one fitted dispersion"),
        ({"family": "binomial_logit"}, ValueError, "n is missing"),
        ({"family": "ordered_logistic", "y": np.eye(4)}, ValueError, "takes one response"),
    ],
)
def test_bad_input(changes, kind, message):
    with pytest.raises(kind, match=message):
        ogive.fit(**{"family": "poisson_log", "y": [1, 3, 7, 9], "x": [0, 0, 1, 1]} | changes)


def test_results_are_listed_and_cannot_be_changed():
    fit = ogive.fit("poisson_log", [1, 3, 7, 9], [0, 0, 1, 1])
    assert repr(fit).endswith("alpha=0.693147, beta[0]=1.38629>") and {"se_beta", "aic", "predict"} <= {*dir(fit)}
    assert repr(fit.summary()) == str(fit.summary()) and not hasattr(fit, "phi")
    with pytest.raises(ValueError, match="read-only"):
        fit.beta[0] = 0
