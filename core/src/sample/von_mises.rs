//! Von Mises angles.

use super::random::{Random, X, first_accepted};
use crate::density::Cauchy;
use crate::op::InverseCdf;
use crate::real::{repeat_while, select};
use crate::special::bessel_ratio_deficit;
use crate::special::quadrature::gauss_legendre;

/// So many panels give the slope of a draw to about 1e-11 in f64.
const PANELS: u32 = 8;

impl Random<'_> {
    /// An angle about 0, by Best and Fisher's rejection from a wrapped Cauchy law: "Efficient simulation of the von Mises
    /// distribution" (1979).
    ///
    /// The tangent of half such a proposal is a Cauchy variable. In those terms nothing cancels, for any `kappa`.
    pub(crate) fn von_mises(&mut self, kappa: X) -> X {
        let own = kappa.detach();
        // Their `kappa (r - 1)`.
        let gap = 0.5 + 0.5 / ((4.0 * own).mul_add(own, 1.0).sqrt() + 2.0 * own);
        let scale = (0.5 * gap).sqrt() / gap.mul_add(0.5, own).sqrt();
        let [tangent] = first_accepted([self.uniform(), self.uniform()], [], |[u, v], []| {
            let t = scale * u.symmetric(|p| Cauchy::inverse_cdf([p, p.lit(0.0), p.lit(1.0)]));
            let c = gap + 2.0 * (own * t * t / t.mul_add(t, 1.0));
            ((2.0 * v.tail()).le(c * (1.0 - c).exp()), [t])
        });
        (2.0 * tangent.atan()).with_partials([kappa], || [slope(tangent.abs(), own).copysign(-tangent)])
    }
}

/// How fast the angle `x = 2 atan(tangent)` falls with `kappa`, at a fixed cdf `F`. That is `(dF / dkappa) / density`.
///
/// It is the integral of `(cos(t) - I1 / I0) exp(kappa (cos(t) - cos(x)))` from 0 to `x`, and minus that from `x` to pi.
/// The one whose integrand keeps its sign is taken, over `u = tan(t / 4)`, which needs no sines.
fn slope(tangent: X, kappa: X) -> X {
    let versine = |u: X| 2.0 * (2.0 * u / u.mul_add(u, 1.0)).powi(2);
    let start = tangent / (1.0 + tangent.mul_add(tangent, 1.0).sqrt());
    let (at_start, mean) = (versine(start), bessel_ratio_deficit(kappa));
    // From here on the exponential is below epsilon.
    let square = (0.5 * (at_start - kappa.epsilon().ln() / kappa.abs())).min(1.0);
    let end = select(at_start.lt(mean), 0.0, square.sqrt() / (1.0 + (1.0 - square).sqrt()));

    let half_width = (end - start) * (0.5 / f64::from(PANELS));
    let integrand =
        |u: X| (versine(u) - mean) * (kappa * (at_start - versine(u))).exp() * (4.0 / u.mul_add(u, 1.0));
    let add_panel = |[panel, sum]: [X; 2]| {
        let centre = panel.mul_add(2.0, 1.0).mul_add(half_width, start);
        let nodes =
            gauss_legendre(kappa).iter().flat_map(|&[node, weight]| [[node, weight], [-node, weight]]);
        let add =
            |sum, [node, weight]: [f64; 2]| integrand(half_width.mul_add(node, centre)).mul_add(weight, sum);
        [panel + 1.0, nodes.fold(sum, add)]
    };
    let [_, sum] =
        repeat_while(PANELS, [kappa.lit(0.0); 2], |[panel, _]| panel.lt(f64::from(PANELS)), add_panel);
    sum * half_width
}
