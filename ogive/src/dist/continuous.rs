//! Families of one continuous outcome.

families! {
    /// The beta distribution on `[0, 1]`, with shapes `alpha` and `beta`.
    #[doc(alias = "beta_lpdf")]
    Beta(alpha, beta);
}
