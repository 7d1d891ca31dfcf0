# Written by generate.py from Ogive's catalogue. Do not edit.
"""Distributions and generalised linear models, with Stan's names and parameters."""

import operator

from .._arrays import Operand
from ._distribution import Distribution, Regression

__all__ = [
    "Bernoulli",
    "BernoulliCloglog",
    "BernoulliLogit",
    "BernoulliProbit",
    "Beta",
    "BetaBinomial",
    "BetaProportion",
    "BetaProportionLogit",
    "Binomial",
    "BinomialLogit",
    "CategoricalLogit",
    "Cauchy",
    "ChiSquare",
    "Dirichlet",
    "DirichletMultinomial",
    "Distribution",
    "DoubleExponential",
    "ExpModNormal",
    "Exponential",
    "Frechet",
    "Gamma",
    "GammaLog",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "InvChiSquare",
    "InvGamma",
    "LkjCorrCholesky",
    "Logistic",
    "Loglogistic",
    "Lognormal",
    "MultiNormalCholesky",
    "Multinomial",
    "MultinomialLogit",
    "NegBinomial",
    "NegBinomial2",
    "NegBinomial2Log",
    "Normal",
    "OrderedLogistic",
    "Pareto",
    "ParetoType2",
    "Poisson",
    "PoissonLog",
    "Rayleigh",
    "Regression",
    "ScaledInvChiSquare",
    "SkewDoubleExponential",
    "SkewNormal",
    "StdNormal",
    "StudentT",
    "Uniform",
    "VonMises",
    "Weibull",
    "ZeroInflatedNegBinomial2Log",
]


class StdNormal(Distribution):
    """The normal distribution with mean 0 and standard deviation 1.

    An outcome is a number. It has no mean, mode, entropy or divergence.
    """

    _family, _density, _names = "std_normal", "std_normal_lpdf", ()


class Normal(Distribution):
    """The normal distribution with mean `mu` and standard deviation `sigma`.

    An outcome is a number.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    """

    _family, _density, _names = "normal", "normal_lpdf", ("mu", "sigma")

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self.mu = mu
        self.sigma = sigma

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, sigma: Operand, *, offset: Operand | None = None) -> Regression:
        """Linear regression, with `mu = alpha + x beta`."""
        return Regression("normal_id_glm_lpdf", Normal, offset, x=x, alpha=alpha, beta=beta, sigma=sigma)


class HalfNormal(Distribution):
    """The absolute value of a normal variable with mean 0 and standard deviation `sigma`.

    An outcome is at least 0.

    Parameters
    ----------
    sigma : positive and finite
    """

    _family, _density, _names = "half_normal", "half_normal_lpdf", ("sigma",)

    def __init__(self, sigma: Operand) -> None:
        self.sigma = sigma


class Lognormal(Distribution):
    """The distribution whose logarithm is normal, with mean `mu` and standard deviation `sigma`.

    An outcome is at least 0.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    """

    _family, _density, _names = "lognormal", "lognormal_lpdf", ("mu", "sigma")

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self.mu = mu
        self.sigma = sigma


class SkewNormal(Distribution):
    """The skew normal distribution with location `xi`, scale `omega` and shape `alpha`.

    An outcome is a number. It has no mode, entropy or divergence.

    Parameters
    ----------
    xi : finite
    omega : positive and finite
    alpha : finite
    """

    _family, _density, _names = "skew_normal", "skew_normal_lpdf", ("xi", "omega", "alpha")

    def __init__(self, xi: Operand, omega: Operand, alpha: Operand) -> None:
        self.xi = xi
        self.omega = omega
        self.alpha = alpha


class ExpModNormal(Distribution):
    """The sum of a normal variable and an exponential one with rate `lambda`.

    An outcome is a number. It has no mode, entropy or divergence.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    lambda_ : positive and finite
    """

    _family, _density, _names = "exp_mod_normal", "exp_mod_normal_lpdf", ("mu", "sigma", "lambda_")

    def __init__(self, mu: Operand, sigma: Operand, lambda_: Operand) -> None:
        self.mu = mu
        self.sigma = sigma
        self.lambda_ = lambda_


class Cauchy(Distribution):
    """The Cauchy distribution with location `mu` and scale `sigma`.

    An outcome is a number. It has no mean.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    """

    _family, _density, _names = "cauchy", "cauchy_lpdf", ("mu", "sigma")

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self.mu = mu
        self.sigma = sigma


class HalfCauchy(Distribution):
    """The absolute value of a Cauchy variable with location 0 and scale `sigma`.

    An outcome is at least 0. It has no mean.

    Parameters
    ----------
    sigma : positive and finite
    """

    _family, _density, _names = "half_cauchy", "half_cauchy_lpdf", ("sigma",)

    def __init__(self, sigma: Operand) -> None:
        self.sigma = sigma


class StudentT(Distribution):
    """Student's t distribution with `nu` degrees of freedom, location `mu` and scale `sigma`.

    An outcome is a number. It has no divergence.

    Parameters
    ----------
    nu : positive
    mu : finite
    sigma : positive and finite
    """

    _family, _density, _names = "student_t", "student_t_lpdf", ("nu", "mu", "sigma")

    def __init__(self, nu: Operand, mu: Operand, sigma: Operand) -> None:
        self.nu = nu
        self.mu = mu
        self.sigma = sigma


class Logistic(Distribution):
    """The logistic distribution with location `mu` and scale `sigma`.

    An outcome is finite. It has no divergence.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    """

    _family, _density, _names = "logistic", "logistic_lpdf", ("mu", "sigma")

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self.mu = mu
        self.sigma = sigma


class Loglogistic(Distribution):
    """The log-logistic distribution with scale `alpha`, which is its median, and shape `beta`.

    An outcome is at least 0 and finite. It has no divergence.

    Parameters
    ----------
    alpha : positive and finite
    beta : positive and finite
    """

    _family, _density, _names = "loglogistic", "loglogistic_lpdf", ("alpha", "beta")

    def __init__(self, alpha: Operand, beta: Operand) -> None:
        self.alpha = alpha
        self.beta = beta


class DoubleExponential(Distribution):
    """The Laplace distribution with location `mu` and scale `sigma`.

    An outcome is finite.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    """

    _family, _density, _names = "double_exponential", "double_exponential_lpdf", ("mu", "sigma")

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self.mu = mu
        self.sigma = sigma


class SkewDoubleExponential(Distribution):
    """The asymmetric Laplace distribution with scale `sigma`, whose quantile at `tau` is `mu`.

    An outcome is a number. It has no divergence.

    Parameters
    ----------
    mu : finite
    sigma : positive and finite
    tau : in (0, 1)
    """

    _family, _density, _names = "skew_double_exponential", "skew_double_exponential_lpdf", ("mu", "sigma", "tau")

    def __init__(self, mu: Operand, sigma: Operand, tau: Operand) -> None:
        self.mu = mu
        self.sigma = sigma
        self.tau = tau


class Gumbel(Distribution):
    """The Gumbel distribution of maxima, with location `mu` and scale `beta`.

    An outcome is a number.

    Parameters
    ----------
    mu : finite
    beta : positive and finite
    """

    _family, _density, _names = "gumbel", "gumbel_lpdf", ("mu", "beta")

    def __init__(self, mu: Operand, beta: Operand) -> None:
        self.mu = mu
        self.beta = beta


class Exponential(Distribution):
    """The exponential distribution with rate `beta`.

    An outcome is at least 0.

    Parameters
    ----------
    beta : positive and finite
    """

    _family, _density, _names = "exponential", "exponential_lpdf", ("beta",)

    def __init__(self, beta: Operand) -> None:
        self.beta = beta


class Gamma(Distribution):
    """The gamma distribution with shape `alpha` and rate `beta`.

    An outcome is at least 0 and finite.

    Parameters
    ----------
    alpha : positive and finite
    beta : positive and finite
    """

    _family, _density, _names = "gamma", "gamma_lpdf", ("alpha", "beta")

    def __init__(self, alpha: Operand, beta: Operand) -> None:
        self.alpha = alpha
        self.beta = beta


class GammaLog(Distribution):
    """The gamma distribution with mean `mu = exp(eta)` and variance `mu^2 / shape`.

    An outcome is positive and finite. It has no cdf or quantile.

    Parameters
    ----------
    eta : finite
    shape : positive and finite
    """

    _family, _density, _names = "gamma_log", "gamma_log_lpdf", ("eta", "shape")

    def __init__(self, eta: Operand, shape: Operand) -> None:
        self.eta = eta
        self.shape = shape

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, shape: Operand, *, offset: Operand | None = None) -> Regression:
        """Gamma regression, with `eta = alpha + x beta`."""
        return Regression("gamma_log_glm_lpdf", GammaLog, offset, x=x, alpha=alpha, beta=beta, shape=shape)


class ChiSquare(Distribution):
    """The chi-square distribution with `nu` degrees of freedom.

    An outcome is at least 0 and finite.

    Parameters
    ----------
    nu : positive and finite
    """

    _family, _density, _names = "chi_square", "chi_square_lpdf", ("nu",)

    def __init__(self, nu: Operand) -> None:
        self.nu = nu


class InvGamma(Distribution):
    """The inverse gamma distribution with shape `alpha` and scale `beta`.

    An outcome is at least 0.

    Parameters
    ----------
    alpha : positive and finite
    beta : positive and finite
    """

    _family, _density, _names = "inv_gamma", "inv_gamma_lpdf", ("alpha", "beta")

    def __init__(self, alpha: Operand, beta: Operand) -> None:
        self.alpha = alpha
        self.beta = beta


class InvChiSquare(Distribution):
    """The reciprocal of a chi-square variable with `nu` degrees of freedom.

    An outcome is at least 0.

    Parameters
    ----------
    nu : positive and finite
    """

    _family, _density, _names = "inv_chi_square", "inv_chi_square_lpdf", ("nu",)

    def __init__(self, nu: Operand) -> None:
        self.nu = nu


class ScaledInvChiSquare(Distribution):
    """The inverse gamma distribution with shape `nu / 2` and scale `nu s^2 / 2`.

    An outcome is at least 0.

    Parameters
    ----------
    nu : positive and finite
    s : positive and finite
    """

    _family, _density, _names = "scaled_inv_chi_square", "scaled_inv_chi_square_lpdf", ("nu", "s")

    def __init__(self, nu: Operand, s: Operand) -> None:
        self.nu = nu
        self.s = s


class Weibull(Distribution):
    """The Weibull distribution with shape `alpha` and scale `sigma`.

    An outcome is at least 0 and finite.

    Parameters
    ----------
    alpha : positive and finite
    sigma : positive and finite
    """

    _family, _density, _names = "weibull", "weibull_lpdf", ("alpha", "sigma")

    def __init__(self, alpha: Operand, sigma: Operand) -> None:
        self.alpha = alpha
        self.sigma = sigma


class Frechet(Distribution):
    """The Fréchet distribution with shape `alpha` and scale `sigma`.

    An outcome is at least 0.

    Parameters
    ----------
    alpha : positive and finite
    sigma : positive and finite
    """

    _family, _density, _names = "frechet", "frechet_lpdf", ("alpha", "sigma")

    def __init__(self, alpha: Operand, sigma: Operand) -> None:
        self.alpha = alpha
        self.sigma = sigma


class Rayleigh(Distribution):
    """The Rayleigh distribution with scale `sigma`.

    An outcome is at least 0.

    Parameters
    ----------
    sigma : positive and finite
    """

    _family, _density, _names = "rayleigh", "rayleigh_lpdf", ("sigma",)

    def __init__(self, sigma: Operand) -> None:
        self.sigma = sigma


class Pareto(Distribution):
    """The Pareto distribution from `y_min` up, with shape `alpha`.

    An outcome is a number.

    Parameters
    ----------
    y_min : positive and finite
    alpha : positive and finite
    """

    _family, _density, _names = "pareto", "pareto_lpdf", ("y_min", "alpha")
    _ends = ("y_min", None)

    def __init__(self, y_min: Operand, alpha: Operand) -> None:
        self.y_min = y_min
        self.alpha = alpha


class ParetoType2(Distribution):
    """The Lomax distribution with location `mu`, scale `lambda` and shape `alpha`.

    An outcome is a number. It has no divergence.

    Parameters
    ----------
    mu : finite
    lambda_ : positive and finite
    alpha : positive and finite
    """

    _family, _density, _names = "pareto_type_2", "pareto_type_2_lpdf", ("mu", "lambda_", "alpha")
    _ends = ("mu", None)

    def __init__(self, mu: Operand, lambda_: Operand, alpha: Operand) -> None:
        self.mu = mu
        self.lambda_ = lambda_
        self.alpha = alpha


class Beta(Distribution):
    """The beta distribution on `[0, 1]`, with shapes `alpha` and `beta`.

    An outcome is in [0, 1].

    Parameters
    ----------
    alpha : positive and finite
    beta : positive and finite
    """

    _family, _density, _names = "beta", "beta_lpdf", ("alpha", "beta")

    def __init__(self, alpha: Operand, beta: Operand) -> None:
        self.alpha = alpha
        self.beta = beta


class BetaProportion(Distribution):
    """The beta distribution with mean `mu`, whose shapes sum to `kappa`.

    An outcome is in [0, 1].

    Parameters
    ----------
    mu : in (0, 1)
    kappa : positive and finite
    """

    _family, _density, _names = "beta_proportion", "beta_proportion_lpdf", ("mu", "kappa")

    def __init__(self, mu: Operand, kappa: Operand) -> None:
        self.mu = mu
        self.kappa = kappa


class BetaProportionLogit(Distribution):
    """The beta distribution whose mean has the logit `eta`, and whose shapes sum to `kappa`.

    An outcome is in (0, 1). It has no cdf or quantile.

    Parameters
    ----------
    eta : finite
    kappa : positive and finite
    """

    _family, _density, _names = "beta_proportion_logit", "beta_proportion_logit_lpdf", ("eta", "kappa")

    def __init__(self, eta: Operand, kappa: Operand) -> None:
        self.eta = eta
        self.kappa = kappa

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, kappa: Operand, *, offset: Operand | None = None) -> Regression:
        """Beta regression, with `eta = alpha + x beta`."""
        return Regression(
            "beta_proportion_logit_glm_lpdf", BetaProportionLogit, offset, x=x, alpha=alpha, beta=beta, kappa=kappa
        )


class Uniform(Distribution):
    """The uniform distribution from `alpha` to `beta`.

    An outcome is a number. It has no mode.

    Parameters
    ----------
    alpha : finite
    beta : finite
    """

    _family, _density, _names = "uniform", "uniform_lpdf", ("alpha", "beta")
    _ends = ("alpha", "beta")

    def __init__(self, alpha: Operand, beta: Operand) -> None:
        self.alpha = alpha
        self.beta = beta


class VonMises(Distribution):
    """The von Mises distribution of an angle in radians, with direction `mu` and concentration `kappa`.

    An outcome is finite. It has no cdf, quantile or divergence.

    Parameters
    ----------
    mu : finite
    kappa : at least 0 and finite
    """

    _family, _density, _names = "von_mises", "von_mises_lpdf", ("mu", "kappa")

    def __init__(self, mu: Operand, kappa: Operand) -> None:
        self.mu = mu
        self.kappa = kappa


class Bernoulli(Distribution):
    """One trial that gives 1 with probability `theta`, and otherwise 0.

    An outcome is 0 or 1.

    Parameters
    ----------
    theta : in [0, 1]
    """

    _family, _density, _names = "bernoulli", "bernoulli_lpmf", ("theta",)

    def __init__(self, theta: Operand) -> None:
        self.theta = theta


class BernoulliLogit(Distribution):
    """One trial whose log odds are `eta`.

    An outcome is 0 or 1.

    Parameters
    ----------
    eta : a number
    """

    _family, _density, _names = "bernoulli_logit", "bernoulli_logit_lpmf", ("eta",)

    def __init__(self, eta: Operand) -> None:
        self.eta = eta

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, *, offset: Operand | None = None) -> Regression:
        """Logistic regression, with `eta = alpha + x beta`."""
        return Regression("bernoulli_logit_glm_lpmf", BernoulliLogit, offset, x=x, alpha=alpha, beta=beta)


class BernoulliProbit(Distribution):
    """One trial whose chance of a 1 is the standard normal cdf at `eta`.

    An outcome is 0 or 1.

    Parameters
    ----------
    eta : a number
    """

    _family, _density, _names = "bernoulli_probit", "bernoulli_probit_lpmf", ("eta",)

    def __init__(self, eta: Operand) -> None:
        self.eta = eta

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, *, offset: Operand | None = None) -> Regression:
        """Probit regression, with `eta = alpha + x beta`."""
        return Regression("bernoulli_probit_glm_lpmf", BernoulliProbit, offset, x=x, alpha=alpha, beta=beta)


class BernoulliCloglog(Distribution):
    """One trial whose chance of a 1 is `1 - exp(-exp(eta))`.

    An outcome is 0 or 1.

    Parameters
    ----------
    eta : a number
    """

    _family, _density, _names = "bernoulli_cloglog", "bernoulli_cloglog_lpmf", ("eta",)

    def __init__(self, eta: Operand) -> None:
        self.eta = eta

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, *, offset: Operand | None = None) -> Regression:
        """Complementary log-log regression, with `eta = alpha + x beta`."""
        return Regression("bernoulli_cloglog_glm_lpmf", BernoulliCloglog, offset, x=x, alpha=alpha, beta=beta)


class Binomial(Distribution):
    """The number of successes in `n` trials, each with probability `theta`.

    An outcome is a whole number of at least 0.

    Parameters
    ----------
    n : a whole number of at least 0
    theta : in [0, 1]
    """

    _family, _density, _names = "binomial", "binomial_lpmf", ("n", "theta")
    _ends = (None, "n")

    def __init__(self, n: Operand, theta: Operand) -> None:
        self.n = n
        self.theta = theta


class BinomialLogit(Distribution):
    """The number of successes in `n` trials, each with log odds `eta`.

    An outcome is a whole number of at least 0.

    Parameters
    ----------
    n : a whole number of at least 0
    eta : a number
    """

    _family, _density, _names = "binomial_logit", "binomial_logit_lpmf", ("n", "eta")
    _ends = (None, "n")

    def __init__(self, n: Operand, eta: Operand) -> None:
        self.n = n
        self.eta = eta

    @staticmethod
    def glm(n: Operand, x: Operand, alpha: Operand, beta: Operand, *, offset: Operand | None = None) -> Regression:
        """Logistic regression on counts of successes, with `eta = alpha + x beta`."""
        return Regression("binomial_logit_glm_lpmf", BinomialLogit, offset, n=n, x=x, alpha=alpha, beta=beta)


class BetaBinomial(Distribution):
    """The binomial distribution whose probability has a beta distribution with shapes `alpha` and `beta`.

    An outcome is a whole number of at least 0. It has no entropy or divergence.

    Parameters
    ----------
    n : a whole number of at least 0
    alpha : positive and finite
    beta : positive and finite
    """

    _family, _density, _names = "beta_binomial", "beta_binomial_lpmf", ("n", "alpha", "beta")
    _ends = (None, "n")

    def __init__(self, n: Operand, alpha: Operand, beta: Operand) -> None:
        self.n = n
        self.alpha = alpha
        self.beta = beta


class Poisson(Distribution):
    """The Poisson distribution with mean `lambda`.

    An outcome is a whole number of at least 0.

    Parameters
    ----------
    lambda_ : at least 0
    """

    _family, _density, _names = "poisson", "poisson_lpmf", ("lambda_",)

    def __init__(self, lambda_: Operand) -> None:
        self.lambda_ = lambda_


class PoissonLog(Distribution):
    """The Poisson distribution with mean `exp(eta)`.

    An outcome is a whole number of at least 0.

    Parameters
    ----------
    eta : a number
    """

    _family, _density, _names = "poisson_log", "poisson_log_lpmf", ("eta",)

    def __init__(self, eta: Operand) -> None:
        self.eta = eta

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, *, offset: Operand | None = None) -> Regression:
        """Poisson regression, with `eta = alpha + x beta`."""
        return Regression("poisson_log_glm_lpmf", PoissonLog, offset, x=x, alpha=alpha, beta=beta)


class Geometric(Distribution):
    """The number of failures before the first success, in trials that each have probability `theta`.

    An outcome is a whole number of at least 0.

    Parameters
    ----------
    theta : in (0, 1]
    """

    _family, _density, _names = "geometric", "geometric_lpmf", ("theta",)

    def __init__(self, theta: Operand) -> None:
        self.theta = theta


class NegBinomial(Distribution):
    """The negative binomial distribution with shape `alpha` and mean `alpha / beta`.

    An outcome is a whole number of at least 0. It has no entropy or divergence.

    Parameters
    ----------
    alpha : positive and finite
    beta : positive
    """

    _family, _density, _names = "neg_binomial", "neg_binomial_lpmf", ("alpha", "beta")

    def __init__(self, alpha: Operand, beta: Operand) -> None:
        self.alpha = alpha
        self.beta = beta


class NegBinomial2(Distribution):
    """The negative binomial distribution with mean `mu` and variance `mu + mu^2 / phi`.

    An outcome is a whole number of at least 0. It has no entropy or divergence.

    Parameters
    ----------
    mu : at least 0 and finite
    phi : positive
    """

    _family, _density, _names = "neg_binomial_2", "neg_binomial_2_lpmf", ("mu", "phi")

    def __init__(self, mu: Operand, phi: Operand) -> None:
        self.mu = mu
        self.phi = phi


class NegBinomial2Log(Distribution):
    """The negative binomial distribution with mean `mu = exp(eta)` and variance `mu + mu^2 / phi`.

    An outcome is a whole number of at least 0. It has no entropy or divergence.

    Parameters
    ----------
    eta : finite or -inf
    phi : positive
    """

    _family, _density, _names = "neg_binomial_2_log", "neg_binomial_2_log_lpmf", ("eta", "phi")

    def __init__(self, eta: Operand, phi: Operand) -> None:
        self.eta = eta
        self.phi = phi

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, phi: Operand, *, offset: Operand | None = None) -> Regression:
        """Negative binomial regression, with `eta = alpha + x beta`."""
        return Regression("neg_binomial_2_log_glm_lpmf", NegBinomial2Log, offset, x=x, alpha=alpha, beta=beta, phi=phi)


class ZeroInflatedNegBinomial2Log(Distribution):
    """`NegBinomial2Log` mixed with extra zeros, whose log odds are `zi`.

    An outcome is a whole number of at least 0. It has no mode, entropy or divergence.

    Parameters
    ----------
    eta : finite or -inf
    phi : positive
    zi : a number
    """

    _family, _density, _names = (
        "zero_inflated_neg_binomial_2_log",
        "zero_inflated_neg_binomial_2_log_lpmf",
        ("eta", "phi", "zi"),
    )

    def __init__(self, eta: Operand, phi: Operand, zi: Operand) -> None:
        self.eta = eta
        self.phi = phi
        self.zi = zi


class Dirichlet(Distribution):
    """The Dirichlet distribution on the last dimension, with concentrations `alpha`.

    An outcome is a vector along the last axis; each element is in [0, 1]. It has no cdf, quantile, mean, mode,
    entropy or divergence.

    Parameters
    ----------
    alpha : a vector along the last axis; each element is positive and finite
    """

    _family, _density, _names = "dirichlet", "dirichlet_lpdf", ("alpha",)

    def __init__(self, alpha: Operand) -> None:
        self.alpha = alpha


class MultiNormalCholesky(Distribution):
    """The normal distribution on the last dimension, with mean `mu` and covariance `L L'` for a lower triangular
    `L`.

    An outcome is a vector along the last axis; each element is finite. It has no cdf, quantile, mean, mode,
    entropy or divergence.

    Parameters
    ----------
    mu : a vector along the last axis; each element is finite
    L : a matrix in the last two axes; each element is finite
    """

    _family, _density, _names = "multi_normal_cholesky", "multi_normal_cholesky_lpdf", ("mu", "L")

    def __init__(self, mu: Operand, L: Operand) -> None:
        self.mu = mu
        self.L = L


class OrderedLogistic(Distribution):
    """The class, from 0 to J, that a logistic variable with location `eta` falls in among J rising cut points `c`.

    An outcome is a whole number of at least 0. It has no cdf, quantile, mean, mode, entropy or divergence.

    Parameters
    ----------
    eta : finite
    c : a vector along the last axis; each element is finite
    """

    _family, _density, _names = "ordered_logistic", "ordered_logistic_lpmf", ("eta", "c")

    def __init__(self, eta: Operand, c: Operand) -> None:
        self.eta = eta
        self.c = c

    @staticmethod
    def glm(x: Operand, beta: Operand, c: Operand, *, offset: Operand | None = None) -> Regression:
        """Ordinal regression, with `eta = x beta`. `x` is `[N, K]`, `beta` is `[K]` and `c` is `[J]`."""
        return Regression("ordered_logistic_glm_lpmf", OrderedLogistic, offset, x=x, beta=beta, c=c)


class CategoricalLogit(Distribution):
    """A class from 0 to C - 1. `CategoricalLogit.glm` is its regression.

    An outcome is a whole number of at least 0. It has no cdf, quantile, mean, mode, entropy or divergence.

    Parameters
    ----------
    beta : a vector along the last axis; each element is finite or -inf
    """

    _family, _density, _names = "categorical_logit", "categorical_logit_lpmf", ("beta",)

    def __init__(self, beta: Operand) -> None:
        self.beta = beta

    @staticmethod
    def glm(x: Operand, alpha: Operand, beta: Operand, *, offset: Operand | None = None) -> Regression:
        """A class from 0 to C - 1, whose probabilities are the softmax of a linear predictor."""
        return Regression("categorical_logit_glm_lpmf", CategoricalLogit, offset, x=x, alpha=alpha, beta=beta)


class Multinomial(Distribution):
    """The count of each class in `n` trials, with the probabilities `theta`.

    An outcome is a vector along the last axis; each element is a whole number of at least 0. It has no cdf,
    quantile, mean, mode, entropy or divergence.

    Parameters
    ----------
    n : a whole number of at least 0
    theta : a vector along the last axis; each element is in [0, 1]
    """

    _family, _density, _names = "multinomial", "multinomial_lpmf", ("n", "theta")

    def __init__(self, n: Operand, theta: Operand) -> None:
        self.n = n
        self.theta = theta


class MultinomialLogit(Distribution):
    """The `Multinomial` distribution whose probabilities are the softmax of `gamma`, where -inf masks a class.

    An outcome is a vector along the last axis; each element is a whole number of at least 0. It has no cdf,
    quantile, mean, mode, entropy or divergence.

    Parameters
    ----------
    n : a whole number of at least 0
    gamma : a vector along the last axis; each element is finite or -inf
    """

    _family, _density, _names = "multinomial_logit", "multinomial_logit_lpmf", ("n", "gamma")

    def __init__(self, n: Operand, gamma: Operand) -> None:
        self.n = n
        self.gamma = gamma


class DirichletMultinomial(Distribution):
    """The `Multinomial` distribution whose probabilities have a `Dirichlet` distribution with `alpha`.

    An outcome is a vector along the last axis; each element is a whole number of at least 0. It has no cdf,
    quantile, mean, mode, entropy or divergence.

    Parameters
    ----------
    n : a whole number of at least 0
    alpha : a vector along the last axis; each element is positive and finite
    """

    _family, _density, _names = "dirichlet_multinomial", "dirichlet_multinomial_lpmf", ("n", "alpha")

    def __init__(self, n: Operand, alpha: Operand) -> None:
        self.n = n
        self.alpha = alpha


class LkjCorrCholesky(Distribution):
    """The Cholesky factor of a correlation matrix whose density is proportional to its determinant to the power `eta
    - 1`.

    An outcome is a matrix in the last two axes; each element is finite. It has no cdf, quantile, mean, mode,
    entropy or divergence.

    Parameters
    ----------
    dim : the size of a draw
    eta : positive and finite
    """

    _family, _density, _names = "lkj_corr_cholesky", "lkj_corr_cholesky_lpdf", ("eta",)

    def __init__(self, dim: int, eta: Operand) -> None:
        self.dim = operator.index(dim)
        self.eta = eta

    def _draw_axes(self) -> list[int]:
        return [self.dim] * 2
