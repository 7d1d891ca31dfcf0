//! Simulated outcomes.

use rand::{Rng, RngExt};
use rand_distr::{Gamma, Poisson};

/// A negative binomial count with mean `exp(eta)` and dispersion `phi`.
pub fn negative_binomial(rng: &mut impl Rng, eta: f64, phi: f64) -> i32 {
    let rate: f64 = rng.sample(Gamma::new(phi, eta.exp() / phi).expect("both are positive"));
    rng.sample::<f64, _>(Poisson::new(rate).expect("the rate is positive")) as i32
}
