//! Tests and intervals.

use super::{Fit, Status};
use crate::density::StudentT;
use crate::fit::newton::packed::{Factor, dot};
use crate::op::{Cdf, InverseCdf};
use crate::special::{betainc, gammaincc};
use crate::{Num, Result, error::fail};

/// A parameter or a contrast, with its Wald test against 0.
///
/// The test is a z test, or in the normal model with its `sigma` fitted, a t test.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The estimate itself.
    pub value: f64,
    /// Its standard error.
    pub standard_error: f64,
    /// The one over the other.
    pub statistic: f64,
    /// The two-sided p-value.
    pub p_value: f64,
    /// Those of the t test, and infinity for a z test.
    pub degrees_of_freedom: f64,
}

impl Estimate {
    /// With its test.
    #[doc(hidden)]
    pub fn new(value: f64, standard_error: f64, degrees_of_freedom: f64) -> Self {
        let statistic = value / standard_error;
        let below = match -statistic.abs() {
            y if y.is_finite() => StudentT::tails([y, degrees_of_freedom, 0.0, 1.0].map(Num)).lower.0,
            y => y.exp(),
        };
        Self { value, standard_error, statistic, p_value: 2.0 * below, degrees_of_freedom }
    }

    /// The Wald interval with this coverage, such as 0.95. It is NaN unless `level` is between 0 and 1.
    pub fn interval(&self, level: f64) -> [f64; 2] {
        if !(level > 0.0 && level < 1.0 && self.degrees_of_freedom > 0.0) {
            return [f64::NAN; 2];
        }
        let critical =
            StudentT::inverse_cdf([0.5 * (1.0 - level), self.degrees_of_freedom, 0.0, 1.0].map(Num)).0;
        [critical, -critical].map(|critical| self.value + critical * self.standard_error)
    }
}

/// A chi-square test, or an F test, of several restrictions at once.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Test {
    /// The chi-square or the F statistic.
    pub statistic: f64,
    /// The number of restrictions.
    pub degrees_of_freedom: f64,
    /// Those of an F test's denominator, and infinity for a chi-square test.
    pub residual_degrees_of_freedom: f64,
    /// The chance of a statistic as large.
    pub p_value: f64,
}

impl Fit {
    /// The parameter with one of the [`names`](Self::names).
    pub fn estimate(&self, name: &str) -> Result<Estimate> {
        Ok(self.estimate_at(self.position(name)?))
    }

    /// Where that parameter is.
    #[doc(hidden)]
    pub fn position(&self, name: &str) -> Result<usize> {
        let mut found = (0..self.estimates.len()).filter(|&index| self.names()[index] == name);
        match (found.next(), found.next()) {
            (Some(index), None) => Ok(index),
            (None, _) => fail!(Argument, "there is no parameter {name}, only {}", self.names().join(", ")),
            _ => fail!(Argument, "several parameters are called {name}"),
        }
    }

    /// Every parameter, with its test.
    pub fn parameters(&self) -> Vec<Estimate> {
        (0..self.estimates.len()).map(|index| self.estimate_at(index)).collect()
    }

    /// The sum of the parameters, each times its weight. Those past the last weight get 0.
    pub fn contrast(&self, weights: &[f64]) -> Result<Estimate> {
        self.require_weights(weights)?;
        Ok(self.wald(weighted(weights, &self.estimates), self.covariance_of(weights, weights)))
    }

    /// The Wald test that all of some [contrasts](Self::contrast) are 0. It is an F test where theirs are t tests.
    pub fn wald_test(&self, contrasts: &[impl AsRef<[f64]>]) -> Result<Test> {
        let contrasts: Vec<_> = contrasts.iter().map(AsRef::as_ref).collect();
        contrasts.iter().try_for_each(|weights| self.require_weights(weights))?;
        let pairs =
            contrasts.iter().enumerate().flat_map(|(i, a)| contrasts[..=i].iter().map(move |b| (a, b)));
        let covariance: Vec<_> = pairs.map(|(a, b)| self.covariance_of(a, b)).collect();
        let (count, mut factor) = (contrasts.len(), Factor::default());
        if covariance.iter().any(|element| element.is_nan()) {
            return Ok(self.test(f64::NAN, count as f64));
        }
        if count == 0 || factor.set(&covariance, count, 1e-14).is_err() {
            fail!(Argument, "there must be some contrasts, and none may be a combination of the others");
        }
        let values: Vec<_> = contrasts.iter().map(|weights| weighted(weights, &self.estimates)).collect();
        let mut solved = values.clone();
        factor.solve(&mut solved);
        Ok(self.test(dot(&values, &solved), count as f64))
    }

    /// The likelihood-ratio test of a `reduced` model, which must be nested in this one and fitted to the same rows.
    ///
    /// It is a chi-square test. A separated fit or a dispersion at its limit may take part, as its likelihood has a
    /// limit. With any other status but convergence, the result is NaN.
    pub fn likelihood_ratio(&self, reduced: &Self) -> Result<Test> {
        let (own, other) = (self.estimates.len(), reduced.estimates.len());
        if [self, reduced].iter().any(|fit| fit.description.ridge > 0.0 || fit.description.cox_reid) {
            fail!(
                Argument,
                "a likelihood ratio needs maxima, so no ridge penalty and no Cox-Reid adjustment"
            );
        }
        if own <= other {
            fail!(
                Argument,
                "the reduced model has {other} parameters, but must have fewer than the {own} of the full one"
            );
        }
        if (self.observations / reduced.observations - 1.0).abs() > 1e-6 {
            fail!(Argument, "the fits have {} and {} observations", self.observations, reduced.observations);
        }
        let at_top = |fit: &Self| {
            matches!(fit.status, Status::Converged | Status::Separated | Status::DispersionAtLimit)
        };
        let gain = if at_top(self) && at_top(reduced) {
            self.log_likelihood - reduced.log_likelihood
        } else {
            f64::NAN
        };
        // Rounding can leave a gain of 0 a little below it.
        if gain < -0.01 - 1e-5 * self.log_likelihood.abs() {
            fail!(Argument, "the reduced model is more likely than the full one, so it is not nested in it");
        }
        Ok(chi_square(if gain < 0.0 { 0.0 } else { 2.0 * gain }, (own - other) as f64))
    }

    fn estimate_at(&self, index: usize) -> Estimate {
        self.wald(self.estimates[index], self.covariance[index * (self.estimates.len() + 1)])
    }

    fn require_weights(&self, weights: &[f64]) -> Result<()> {
        if weights.len() > self.estimates.len() {
            fail!(
                Shape,
                "a contrast has {} weights, but there are {} parameters",
                weights.len(),
                self.estimates.len()
            );
        }
        Ok(())
    }

    fn covariance_of(&self, a: &[f64], b: &[f64]) -> f64 {
        weighted(
            a,
            &self
                .covariance
                .chunks_exact(self.estimates.len())
                .map(|row| weighted(b, row))
                .collect::<Vec<_>>(),
        )
    }

    fn wald(&self, value: f64, variance: f64) -> Estimate {
        let degrees_of_freedom = if self.description.is_least_squares {
            self.residual_degrees_of_freedom()
        } else {
            f64::INFINITY
        };
        Estimate::new(value, variance.sqrt(), degrees_of_freedom)
    }

    fn test(&self, statistic: f64, count: f64) -> Test {
        if !self.description.is_least_squares {
            return chi_square(statistic, count);
        }
        let residual = self.residual_degrees_of_freedom();
        let p_value =
            betainc(Num(0.5 * residual), Num(0.5 * count), Num(residual / (statistic + residual))).0;
        Test {
            statistic: statistic / count,
            degrees_of_freedom: count,
            residual_degrees_of_freedom: residual,
            p_value,
        }
    }
}

/// A weight of 0 leaves its value out, even if that is NaN.
fn weighted(weights: &[f64], values: &[f64]) -> f64 {
    weights
        .iter()
        .zip(values)
        .filter(|&(&weight, _)| weight != 0.0)
        .map(|(weight, value)| weight * value)
        .sum()
}

fn chi_square(statistic: f64, degrees_of_freedom: f64) -> Test {
    Test {
        statistic,
        degrees_of_freedom,
        residual_degrees_of_freedom: f64::INFINITY,
        p_value: gammaincc(Num(0.5 * degrees_of_freedom), Num(0.5 * statistic)).0,
    }
}
