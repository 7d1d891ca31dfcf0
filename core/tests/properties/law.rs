//! The ops that describe one distribution.

use ogive_core::catalogue;

use crate::arithmetic::Arithmetic;
use crate::kernel::Kernel;

/// The cdf, its logarithm, that of its complement, and its inverse, of the laws that are special functions.
const FUNCTIONS: [[&str; 4]; 2] = [
    ["betainc", "log_betainc", "log_betaincc", "betaincinv"],
    ["gammainc", "log_gammainc", "log_gammaincc", "gammaincinv"],
];

pub struct Law {
    pub cdf: Kernel,
    pub lcdf: Kernel,
    pub lccdf: Kernel,
    pub icdf: Option<Kernel>,
    pub density: Option<Kernel>,
    /// The position of the outcome among the arguments.
    pub outcome: usize,
}

impl Law {
    /// The law that the op with this name belongs to, if it has a cdf among the main ops.
    pub fn of(name: &str) -> Option<Self> {
        let find =
            |name: &str| catalogue::ops().iter().copied().find(|op| op.name() == name).map(Kernel::new);
        let special = FUNCTIONS.iter().find(|names| name.contains(names[0]));
        let family = name.rsplit_once('_').map_or(name, |(family, _)| family);
        let of_family = |suffix| find(&format!("{family}_{suffix}"));
        let [cdf, lcdf, lccdf, icdf] =
            special.map_or_else(|| ["cdf", "lcdf", "lccdf", "icdf"].map(of_family), |names| names.map(find));
        let cdf = cdf?;
        let outcome = if special.is_some() { cdf.args.len() - 1 } else { 0 };
        let density = of_family("lpdf").or_else(|| of_family("lpmf"));
        Some(Self { cdf, lcdf: lcdf?, lccdf: lccdf?, icdf, density, outcome })
    }

    /// The arguments with `y` as the outcome.
    pub fn with_outcome(&self, point: &[f64], y: f64) -> Vec<f64> {
        let mut point = point.to_vec();
        point[self.outcome] = y;
        point
    }

    /// An outcome whose cdf is near `p`. Without an inverse, it is found by bisection of `asinh(y)`.
    pub fn quantile(&self, point: &[f64], p: f64, largest: f64) -> f64 {
        let at = |kernel: &Kernel, x| kernel.at(Arithmetic::F64, &self.with_outcome(point, x))[0];
        if let Some(icdf) = &self.icdf {
            return at(icdf, p);
        }
        let (mut y, mut step) = (0_f64, largest.asinh());
        for _ in 0..24 {
            step /= 2.0;
            y += if at(&self.cdf, y.sinh()) < p { step } else { -step };
        }
        y.sinh()
    }
}
