//! Families of one count.

families! {
    /// One trial that gives 1 with probability `theta`, and otherwise 0.
    #[doc(alias = "bernoulli_lpmf")]
    Bernoulli(theta);

    /// One trial whose log odds are `eta`.
    #[doc(alias = "bernoulli_logit_lpmf")]
    BernoulliLogit(eta),
    /// Logistic regression, with `eta = alpha + x beta`.
    #[doc(alias = "bernoulli_logit_glm_lpmf")]
    glm([x], alpha, beta);

    /// One trial whose chance of a 1 is the standard normal cdf at `eta`.
    #[doc(alias = "bernoulli_probit_lpmf")]
    BernoulliProbit(eta),
    /// Probit regression, with `eta = alpha + x beta`.
    #[doc(alias = "bernoulli_probit_glm_lpmf")]
    glm([x], alpha, beta);

    /// One trial whose chance of a 1 is `1 - exp(-exp(eta))`.
    #[doc(alias = "bernoulli_cloglog_lpmf")]
    BernoulliCloglog(eta),
    /// Complementary log-log regression, with `eta = alpha + x beta`.
    #[doc(alias = "bernoulli_cloglog_glm_lpmf")]
    glm([x], alpha, beta);

    /// The number of successes in `n` trials, each with probability `theta`.
    #[doc(alias("binomial_lpmf", "binom"))]
    Binomial(n, theta);

    /// The number of successes in `n` trials, each with log odds `eta`.
    #[doc(alias = "binomial_logit_lpmf")]
    BinomialLogit(n, eta),
    /// Logistic regression on counts of successes, with `eta = alpha + x beta`.
    #[doc(alias = "binomial_logit_glm_lpmf")]
    glm(n, [x], alpha, beta);

    /// The binomial distribution whose probability has a beta distribution with shapes `alpha` and `beta`.
    #[doc(alias("beta_binomial_lpmf", "betabinom"))]
    BetaBinomial(n, alpha, beta);

    /// The Poisson distribution with mean `lambda`.
    #[doc(alias = "poisson_lpmf")]
    Poisson(lambda);

    /// The Poisson distribution with mean `exp(eta)`.
    #[doc(alias = "poisson_log_lpmf")]
    PoissonLog(eta),
    /// Poisson regression, with `eta = alpha + x beta`.
    #[doc(alias = "poisson_log_glm_lpmf")]
    glm([x], alpha, beta);

    /// The number of failures before the first success, in trials that each have probability `theta`.
    #[doc(alias("geometric_lpmf", "geom"))]
    Geometric(theta);

    /// The negative binomial distribution with shape `alpha` and mean `alpha / beta`.
    #[doc(alias("neg_binomial_lpmf", "nbinom", "NegativeBinomial"))]
    NegBinomial(alpha, beta);

    /// The negative binomial distribution with mean `mu` and variance `mu + mu^2 / phi`.
    #[doc(alias = "neg_binomial_2_lpmf")]
    NegBinomial2(mu, phi);

    /// The negative binomial distribution with mean `mu = exp(eta)` and variance `mu + mu^2 / phi`.
    #[doc(alias = "neg_binomial_2_log_lpmf")]
    NegBinomial2Log(eta, phi),
    /// Negative binomial regression, with `eta = alpha + x beta`.
    #[doc(alias = "neg_binomial_2_log_glm_lpmf")]
    glm([x], alpha, beta, phi);

    /// [`NegBinomial2Log`] mixed with extra zeros, whose log odds are `zi`.
    #[doc(alias("zero_inflated_neg_binomial_2_log_lpmf", "ZINB"))]
    ZeroInflatedNegBinomial2Log(eta, phi, zi);
}
