//! Families of one continuous outcome.

families! {
    /// The normal distribution with mean 0 and standard deviation 1.
    #[doc(alias = "std_normal_lpdf")]
    StdNormal();

    /// The normal distribution with mean `mu` and standard deviation `sigma`.
    #[doc(alias("normal_lpdf", "norm", "Gaussian"))]
    Normal(mu, sigma),
    /// Linear regression, with `mu = alpha + x beta`.
    #[doc(alias = "normal_id_glm_lpdf")]
    glm([x], alpha, beta, sigma);

    /// The distribution whose logarithm is normal, with mean `mu` and standard deviation `sigma`.
    #[doc(alias("lognormal_lpdf", "lognorm"))]
    Lognormal(mu, sigma);

    /// The Cauchy distribution with location `mu` and scale `sigma`.
    #[doc(alias = "cauchy_lpdf")]
    Cauchy(mu, sigma);

    /// The logistic distribution with location `mu` and scale `sigma`.
    #[doc(alias = "logistic_lpdf")]
    Logistic(mu, sigma);

    /// The Laplace distribution with location `mu` and scale `sigma`.
    #[doc(alias("double_exponential_lpdf", "Laplace"))]
    DoubleExponential(mu, sigma);

    /// Student's t distribution with `nu` degrees of freedom, location `mu` and scale `sigma`.
    #[doc(alias = "student_t_lpdf")]
    StudentT(nu, mu, sigma);

    /// The skew normal distribution with location `xi`, scale `omega` and shape `alpha`.
    #[doc(alias("skew_normal_lpdf", "skewnorm"))]
    SkewNormal(xi, omega, alpha);

    /// The sum of a normal variable and an exponential one with rate `lambda`.
    #[doc(alias("exp_mod_normal_lpdf", "exponnorm"))]
    ExpModNormal(mu, sigma, lambda);

    /// The asymmetric Laplace distribution with scale `sigma`, whose quantile at `tau` is `mu`.
    #[doc(alias("skew_double_exponential_lpdf", "laplace_asymmetric"))]
    SkewDoubleExponential(mu, sigma, tau);

    /// The Gumbel distribution of maxima, with location `mu` and scale `beta`.
    #[doc(alias("gumbel_lpdf", "gumbel_r"))]
    Gumbel(mu, beta);

    /// The exponential distribution with rate `beta`.
    #[doc(alias("exponential_lpdf", "expon"))]
    Exponential(beta);

    /// The gamma distribution with shape `alpha` and rate `beta`.
    #[doc(alias = "gamma_lpdf")]
    Gamma(alpha, beta);

    /// The gamma distribution with mean `mu = exp(eta)` and variance `mu^2 / shape`.
    #[doc(alias = "gamma_log_lpdf")]
    GammaLog(eta, shape),
    /// Gamma regression, with `eta = alpha + x beta`.
    #[doc(alias = "gamma_log_glm_lpdf")]
    glm([x], alpha, beta, shape);

    /// The inverse gamma distribution with shape `alpha` and scale `beta`.
    #[doc(alias("inv_gamma_lpdf", "invgamma", "InverseGamma"))]
    InvGamma(alpha, beta);

    /// The chi-square distribution with `nu` degrees of freedom.
    #[doc(alias("chi_square_lpdf", "chi2"))]
    ChiSquare(nu);

    /// The reciprocal of a chi-square variable with `nu` degrees of freedom.
    #[doc(alias = "inv_chi_square_lpdf")]
    InvChiSquare(nu);

    /// The inverse gamma distribution with shape `nu / 2` and scale `nu s^2 / 2`.
    #[doc(alias = "scaled_inv_chi_square_lpdf")]
    ScaledInvChiSquare(nu, s);

    /// The Weibull distribution with shape `alpha` and scale `sigma`.
    #[doc(alias("weibull_lpdf", "weibull_min"))]
    Weibull(alpha, sigma);

    /// The Fréchet distribution with shape `alpha` and scale `sigma`.
    #[doc(alias("frechet_lpdf", "invweibull"))]
    Frechet(alpha, sigma);

    /// The Rayleigh distribution with scale `sigma`.
    #[doc(alias = "rayleigh_lpdf")]
    Rayleigh(sigma);

    /// The Pareto distribution from `y_min` up, with shape `alpha`.
    #[doc(alias = "pareto_lpdf")]
    Pareto(y_min, alpha);

    /// The Lomax distribution with location `mu`, scale `lambda` and shape `alpha`.
    #[doc(alias("pareto_type_2_lpdf", "lomax"))]
    ParetoType2(mu, lambda, alpha);

    /// The beta distribution on `[0, 1]`, with shapes `alpha` and `beta`.
    #[doc(alias = "beta_lpdf")]
    Beta(alpha, beta);

    /// The beta distribution with mean `mu`, whose shapes sum to `kappa`.
    #[doc(alias = "beta_proportion_lpdf")]
    BetaProportion(mu, kappa);

    /// The beta distribution whose mean has the logit `eta`, and whose shapes sum to `kappa`.
    #[doc(alias = "beta_proportion_logit_lpdf")]
    BetaProportionLogit(eta, kappa),
    /// Beta regression, with `eta = alpha + x beta`.
    #[doc(alias = "beta_proportion_logit_glm_lpdf")]
    glm([x], alpha, beta, kappa);

    /// The uniform distribution from `alpha` to `beta`.
    #[doc(alias = "uniform_lpdf")]
    Uniform(alpha, beta);

    /// The absolute value of a normal variable with mean 0 and standard deviation `sigma`.
    #[doc(alias("half_normal_lpdf", "halfnorm"))]
    HalfNormal(sigma);

    /// The absolute value of a Cauchy variable with location 0 and scale `sigma`.
    #[doc(alias = "half_cauchy_lpdf")]
    HalfCauchy(sigma);

    /// The log-logistic distribution with scale `alpha`, which is its median, and shape `beta`.
    #[doc(alias("loglogistic_lpdf", "fisk"))]
    Loglogistic(alpha, beta);

    /// The von Mises distribution of an angle in radians, with direction `mu` and concentration `kappa`.
    ///
    /// Its density has the period `2 pi`, and its draws lie within `pi` of `mu`.
    #[doc(alias = "von_mises_lpdf")]
    VonMises(mu, kappa);
}
