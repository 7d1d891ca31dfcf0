//! Quadrature over short ranges, where a difference of two integrals would cancel.

use crate::real::{Num, Real};

/// The positive nodes of the Gauss-Legendre rule with 8 points, and their weights.
const GAUSS_8: &[[f64; 2]] = &[
    [0.183_434_642_495_649_8, 0.362_683_783_378_362],
    [0.525_532_409_916_329, 0.313_706_645_877_887_27],
    [0.796_666_477_413_626_7, 0.222_381_034_453_374_48],
    [0.960_289_856_497_536_3, 0.101_228_536_290_376_26],
];
/// The same with 4 points, which are enough for f32.
const GAUSS_4: &[[f64; 2]] = &[
    [0.339_981_043_584_856_26, 0.652_145_154_862_546_1],
    [0.861_136_311_594_052_6, 0.347_854_845_137_453_85],
];

/// `[node, weight]` for each pair of nodes `±node` of a rule on `[-1, 1]`.
///
/// It is exact to the last place where the integrand has no singularity within 5 of the centre.
pub(crate) fn gauss_legendre<R: Real>(like: Num<R>) -> &'static [[f64; 2]] {
    like.by_precision(GAUSS_8, GAUSS_4)
}
