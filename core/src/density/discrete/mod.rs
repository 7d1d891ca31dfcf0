//! Families of one count.

mod bernoulli;
mod bernoulli_cloglog;
mod bernoulli_logit;
mod bernoulli_probit;
pub(super) mod beta_binomial;
mod binomial;
mod binomial_logit;
mod geometric;
mod neg_binomial;
mod neg_binomial_2;
mod neg_binomial_2_log;
mod poisson;
mod poisson_log;
pub(crate) mod shared;
mod zero_inflated_neg_binomial_2_log;

pub use bernoulli::Bernoulli;
pub use bernoulli_cloglog::BernoulliCloglog;
pub use bernoulli_logit::BernoulliLogit;
pub use bernoulli_probit::BernoulliProbit;
pub use beta_binomial::BetaBinomial;
pub use binomial::Binomial;
pub use binomial_logit::BinomialLogit;
pub use geometric::Geometric;
pub use neg_binomial::NegBinomial;
pub use neg_binomial_2::NegBinomial2;
pub use neg_binomial_2_log::NegBinomial2Log;
pub use poisson::Poisson;
pub use poisson_log::PoissonLog;
pub use zero_inflated_neg_binomial_2_log::ZeroInflatedNegBinomial2Log;
