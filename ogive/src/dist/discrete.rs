//! Families of one count.

families! {
    /// The negative binomial distribution with mean `mu = exp(eta)` and variance `mu + mu^2 / phi`.
    #[doc(alias = "neg_binomial_2_log_lpmf")]
    NegBinomial2Log(eta, phi),
    /// Negative binomial regression, with `eta = alpha + x beta`.
    #[doc(alias = "neg_binomial_2_log_glm_lpmf")]
    glm([x], alpha, beta, phi);
}
