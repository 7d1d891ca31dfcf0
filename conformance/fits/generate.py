"""Writes fits.json: small regressions, with what statsmodels, glum and SciPy make of them.

Run it with numpy, scipy, statsmodels and glum installed. Every input is exact in f32.
"""

import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import glum
import numpy as np
import scipy.linalg
import scipy.optimize
import scipy.special
import scipy.stats
import statsmodels.api as sm
from numpy.typing import NDArray
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

Array = NDArray[Any]
Results = dict[str, Any]
ROWS, PREDICTED, RIDGE = 230, 4, 30.0
CONTRASTS = np.array([[0, 1, -2.0], [0, 0, 1]])
LINKS, FAMILIES = sm.families.links, sm.families
NEWTON = {"method": "newton", "tol": 1e-12, "maxiter": 200, "disp": 0}


def exact(values: Array, step: float = 2.0**-8) -> Array:
    return np.asarray(np.round(values / step) * step)


def simulate() -> dict[str, Array]:
    rng = np.random.default_rng(1)
    # A year, a small measure and a group: columns as they come.
    x = np.c_[rng.integers(1990, 2021, ROWS), exact(rng.normal(size=ROWS)) / 1024, rng.random(ROWS) < 0.3]
    eta = (x - [2005, 0, 0]) @ [0.04, 500, -0.7]
    n, mean, share = rng.integers(1, 30, ROWS), np.exp(1 + eta), scipy.special.expit(eta)
    return {
        "x": x,
        "offset": exact(0.4 * rng.normal(size=ROWS)),
        "weights": rng.integers(0, 4, ROWS),
        "n": n,
        "real": exact(10 + 3 * eta + rng.normal(size=ROWS) * (2 + x[:, 2])),
        "binary": (rng.random(ROWS) < share) * 1,
        "successes": rng.binomial(n, share),
        "counts": rng.poisson(rng.gamma(2.5, mean / 2.5)),
        "positive": exact(rng.gamma(3, mean / 3)) + 2.0**-8,
        "share": exact(rng.beta(8 * share, 8 * (1 - share)), 2.0**-12).clip(2.0**-12, 1 - 2.0**-12),
        "class": np.digitize(eta + rng.logistic(size=ROWS), [-1.2, 0, 0.9]),
    }


DATA = simulate()


@dataclass
class Case:
    op: str
    y: str
    options: list[str] = field(default_factory=list)
    fixed: dict[str, float] = field(default_factory=dict)

    def column(self, name: str) -> Array:
        """Weights are frequencies, so the references get each row so many times."""
        return np.repeat(DATA[name], DATA["weights"] if "weights" in self.options else 1, axis=0)

    def design(self, columns: int) -> Array:
        x = self.column("x")[:, :columns]
        return x if "no intercept" in self.options else np.c_[np.ones(len(x)), x]

    @property
    def offset(self) -> Array:
        return self.column("offset") * ("offset" in self.options)

    @property
    def covariance(self) -> dict[str, str]:
        return {"cov_type": "HC0"} if "sandwich" in self.options else {}


def results(fit: Any, count: int, **others: Any) -> Results:
    """Those of the first `count` parameters, which are the coefficients."""
    contrasts = np.pad(CONTRASTS, [(0, 0), (0, len(fit.params) - 3)])
    use_f = isinstance(fit.model, sm.OLS)
    joint = fit.wald_test(contrasts, use_f=use_f, scalar=True)
    contrast = fit.t_test(contrasts[0])
    return {
        "estimates": fit.params[:count],
        "errors": fit.bse[:count],
        "p_values": fit.pvalues[:count],
        "upper_ends": fit.conf_int(0.1)[:count, 1],
        "contrast": [contrast.effect.item(), contrast.sd.item()],
        "wald_test": [joint.statistic, joint.pvalue],
        "log_likelihood": fit.llf,
    } | others


def with_dispersion(found: Results, estimate: float, error: float | None) -> Results:
    errors = found["errors"] if error is None else np.append(found["errors"], error)
    return found | {"estimates": np.append(found["estimates"], estimate), "errors": errors}


def glm(case: Case, x: Array, family: Any, scale: float = 1.0) -> Results:
    y = case.column(case.y)
    if case.y == "successes":
        y = np.c_[y, case.column("n") - y]
    model = sm.GLM(y, x, family, offset=case.offset)
    # Newton's method makes statsmodels report the observed information.
    fit = model.fit(model.fit(tol=1e-13).params, scale=scale, max_start_irls=0, **NEWTON, **case.covariance)
    means = fit.mu * (case.column("n") if case.y == "successes" else 1)
    return results(fit, x.shape[1], deviance=fit.deviance, aic=fit.aic, means=means)


def normal(case: Case, x: Array) -> Results:
    if case.fixed:
        return glm(case, x, FAMILIES.Gaussian(), case.fixed["sigma"] ** 2) | {
            "log_likelihood": scipy.stats.norm.logpdf(
                sm.OLS(case.column(case.y), x).fit().resid, scale=case.fixed["sigma"]
            ).sum(),
            "aic": None,
        }
    fit = sm.OLS(case.column(case.y) - case.offset, x).fit(use_t=True, **case.covariance)
    found = results(fit, x.shape[1], deviance=fit.ssr, aic=fit.aic + 2, means=fit.fittedvalues + case.offset)
    return with_dispersion(found, fit.scale**0.5, None)


def negative_binomial(case: Case, x: Array) -> Results:
    if case.fixed:
        return glm(case, x, FAMILIES.NegativeBinomial(alpha=1 / case.fixed["phi"]))
    y = case.column(case.y)
    start = sm.GLM(y, x, FAMILIES.NegativeBinomial(alpha=0.4), offset=case.offset).fit().params
    fit = sm.NegativeBinomial(y, x, offset=case.offset).fit(np.append(start, 0.4), **NEWTON, **case.covariance)
    alpha, means = fit.params[-1], fit.predict()
    deviance = FAMILIES.NegativeBinomial(alpha=alpha).deviance(y, means)
    # statsmodels' own AIC miscounts a model with no intercept.
    found = results(fit, x.shape[1], deviance=deviance, aic=2 * (len(fit.params) - fit.llf), means=means)
    return with_dispersion(found, 1 / alpha, fit.bse[-1] / alpha**2)


def gamma(case: Case, x: Array) -> Results:
    """statsmodels has no maximum likelihood shape, so that comes from its score equation."""
    family, rows = FAMILIES.Gamma(LINKS.Log()), len(x)
    mean_deviance = glm(case, x, family)["deviance"] / (2 * rows)
    shape = scipy.optimize.brentq(lambda a: np.log(a) - scipy.special.digamma(a) - mean_deviance, 0.1, 100, xtol=1e-14)
    found = glm(case, x, family, 1 / shape)
    error = None if case.covariance else (rows * (scipy.special.polygamma(1, shape) - 1 / shape)) ** -0.5
    return with_dispersion(found | {"aic": found["aic"] + 2}, shape, error)


def beta(case: Case, x: Array) -> Results:
    y = case.column(case.y)
    start = np.append(sm.GLM(y, x, FAMILIES.Binomial()).fit().params, 2)
    fit = BetaModel(y, x).fit(start, **NEWTON, **case.covariance)
    kappa = np.exp(fit.params[-1])
    return with_dispersion(results(fit, x.shape[1], aic=fit.aic, means=fit.predict()), kappa, kappa * fit.bse[-1])


def ordered(case: Case, x: Array) -> Results:
    """statsmodels differences this likelihood, so it gets standardised columns, and the results are mapped back."""
    x, count = x[:, 1:], x.shape[1] - 1
    centre, scale = x.mean(0), x.std(0)
    model = OrderedModel(case.column(case.y), (x - centre) / scale, offset=case.offset, distr="logit")
    fit = model.fit(**NEWTON | {"tol": 1e-9}, **case.covariance)
    slopes, gaps = fit.params[:count] / scale, np.append(1, np.exp(fit.params[count + 1 :]))
    jacobian = scipy.linalg.block_diag(np.diag(1 / scale), np.tril(np.tile(gaps, (len(gaps), 1))))
    jacobian[count:, :count] = centre / scale
    return {
        "estimates": np.append(slopes, model.transform_threshold_params(fit.params)[1:-1] + centre @ slopes),
        "errors": np.diag(jacobian @ fit.cov_params() @ jacobian.T) ** 0.5,
        "log_likelihood": fit.llf,
        "aic": fit.aic,
        "means": fit.predict(),
    }


def categorical(case: Case, x: Array) -> Results:
    fit = sm.MNLogit(case.column(case.y), x).fit(**NEWTON, **case.covariance)
    found = {"estimates": fit.params, "errors": fit.bse, "p_values": fit.pvalues}
    others = {"log_likelihood": fit.llf, "aic": fit.aic, "means": fit.predict()}
    return {name: values.T.ravel() for name, values in found.items()} | others


def binomial(link: Any) -> Callable[[Case, Array], Results]:
    return lambda case, x: glm(case, x, FAMILIES.Binomial(link))


# Each op, with its outcomes and its reference.
REFERENCES: dict[str, tuple[str, Callable[[Case, Array], Results]]] = {
    "normal_id_glm_lpdf": ("real", normal),
    "poisson_log_glm_lpmf": ("counts", lambda case, x: glm(case, x, FAMILIES.Poisson())),
    "neg_binomial_2_log_glm_lpmf": ("counts", negative_binomial),
    "bernoulli_logit_glm_lpmf": ("binary", binomial(LINKS.Logit())),
    "bernoulli_probit_glm_lpmf": ("binary", binomial(LINKS.Probit())),
    "bernoulli_cloglog_glm_lpmf": ("binary", binomial(LINKS.CLogLog())),
    "binomial_logit_glm_lpmf": ("successes", binomial(LINKS.Logit())),
    "gamma_log_glm_lpdf": ("positive", gamma),
    "beta_proportion_logit_glm_lpdf": ("share", beta),
    "ordered_logistic_glm_lpmf": ("class", ordered),
    "categorical_logit_glm_lpmf": ("class", categorical),
}


def ridge(case: Case) -> Results:
    family = {"real": "normal", "counts": "poisson", "binary": "binomial", "positive": "gamma"}[case.y]
    x = case.column("x")
    # glum penalises the mean of half the deviance.
    model = glum.GeneralizedLinearRegressor(
        family=family, alpha=RIDGE / len(x), l1_ratio=0, gradient_tol=1e-12, solver="irls-ls"
    )
    with warnings.catch_warnings():
        # For the normal family, glum takes one exact step and warns that it took only one.
        warnings.simplefilter("ignore" if family == "normal" else "error")
        model.fit(x, case.column(case.y), offset=case.offset)
    return {"estimates": np.append(model.intercept_, model.coef_)}


def cox_reid(case: Case) -> Results:
    y, x = case.column(case.y), case.design(3)
    standardised = np.c_[x[:, 0], scipy.stats.zscore(x[:, 1:])]

    def profile(dispersion: float) -> tuple[Array, float]:
        is_gamma = case.y == "positive"
        family = FAMILIES.Gamma(LINKS.Log()) if is_gamma else FAMILIES.NegativeBinomial(alpha=1 / dispersion)
        scale = 1 / dispersion if is_gamma else 1.0
        mean = sm.GLM(y, standardised, family, offset=case.offset).fit(tol=1e-14, tol_criterion="params").mu
        information = standardised.T * (family.weights(mean) / scale) @ standardised
        return mean, family.loglike(y, mean, scale=scale) - np.linalg.slogdet(information)[1] / 2

    # The root of a difference quotient is sharper than a search by values.
    def slope(dispersion: float) -> float:
        return profile(dispersion * 1.0002)[1] - profile(dispersion / 1.0002)[1]

    dispersion = scipy.optimize.brentq(slope, 0.5, 20, xtol=1e-12)
    coefficients = np.linalg.lstsq(x, np.log(profile(dispersion)[0]) - case.offset)[0]
    return {"estimates": np.append(coefficients, dispersion)}


def expected(case: Case) -> Results:
    if "ridge" in case.options:
        return ridge(case)
    if "Cox-Reid" in case.options:
        return cox_reid(case)
    reference = REFERENCES[case.op][1]
    found = reference(case, case.design(3))
    if not case.options and not case.fixed:
        reduced = reference(case, case.design(2))
        statistic = 2 * (found["log_likelihood"] - reduced["log_likelihood"])
        degrees = len(found["estimates"]) - len(reduced["estimates"])
        found["likelihood_ratio"] = [statistic, scipy.stats.chi2.sf(statistic, degrees)]
    return found | {"means": None if "weights" in case.options else found["means"][:PREDICTED].ravel()}


def cases() -> list[Case]:
    found = []
    for op, (y, _) in REFERENCES.items():
        # statsmodels takes no offset in these two.
        offset = [] if op.startswith(("beta", "categorical")) else ["offset"]
        found += [Case(op, y), Case(op, y, ["weights", "sandwich", *offset])]
        if op.startswith(("normal", "poisson", "bernoulli_logit", "gamma")):
            found.append(Case(op, y, ["ridge", "offset"]))
        if op.startswith(("neg_binomial", "gamma")):
            found.append(Case(op, y, ["Cox-Reid", "offset"]))
        if op.startswith(("normal", "neg_binomial", "categorical")):
            found.append(Case(op, y, ["no intercept", *offset]))
        if op.startswith(("normal", "neg_binomial")):
            found.append(Case(op, y, fixed={"sigma": 2.0} if y == "real" else {"phi": 1.5}))
    return found


def line(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=lambda array: array.tolist(), allow_nan=False)


def main() -> None:
    settings = {"ridge": RIDGE, "contrasts": CONTRASTS, "level": 0.9, "predicted": PREDICTED}
    arrays = [f'"{name}":{line(values.ravel())}' for name, values in DATA.items()]
    rows = [
        line(vars(case) | {"expected": {k: v for k, v in expected(case).items() if v is not None}}) for case in cases()
    ]
    parts = [line(settings)[:-1], '"data":{\n' + ",\n".join(arrays) + "}", '"cases":[\n' + ",\n".join(rows) + "]}\n"]
    Path(__file__).with_name("fits.json").write_text(",\n".join(parts))


if __name__ == "__main__":
    main()
