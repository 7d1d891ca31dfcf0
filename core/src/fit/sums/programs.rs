//! What each pass computes for one row, in a family with one predictor.

use super::Pass;
use crate::fit::problem::Bounds;
use crate::map_step::X;
use crate::op::{Arg, ArgRole, ArgSet, Family};
use crate::program::derivative_of;
use crate::real::select;
use crate::{DType, Interner, Num, Op, Order, Program};

/// The program of a pass, and the orders of its outputs.
///
/// It takes the product of the design by the coefficients, the op's `given` arguments, then the other dispersions.
pub(super) fn of(op: &'static Op, pass: Pass, dtype: DType, given: ArgSet) -> &'static (Program, Vec<Order>) {
    type Key = (usize, Pass, DType, ArgSet);
    static PROGRAMS: Interner<Key, (Program, Vec<Order>)> = Interner::new();
    PROGRAMS.get(&(std::ptr::from_ref(op).addr(), pass, dtype, given), || {
        let family = op.family().expect("it has one predictor");
        let is_fitted = |&index: &usize| family.position_in_glm(index).is_some_and(|at| !given.contains(at));
        let fitted: Vec<_> = (0..specs(op).len()).filter(is_fitted).collect();
        let mut orders = Vec::new();
        let program = Program::trace(op.name(), dtype, 1 + given.iter().count() + fitted.len(), |inputs| {
            let row = Row::new(op, dtype, given, fitted, inputs);
            let outputs = match pass {
                Pass::Start => row.start(),
                Pass::Scoring => row.scoring(),
                Pass::Newton | Pass::Scores => row.newton(pass == Pass::Scores),
                Pass::WorkingWeights => vec![(Order::Two, row.working_weight())],
                Pass::Totals => row.totals(),
            };
            orders.extend(outputs.iter().map(|&(order, _)| order));
            outputs.into_iter().map(|(_, term)| select(row.weight.eq(0.0), 0.0, row.weight * term)).collect()
        });
        (program, orders)
    })
}

impl Op {
    /// The program and orders of a Newton pass, from the predictor, `y` and any dispersions. CUDA's check compiles it.
    #[doc(hidden)]
    pub fn newton_program(&'static self, dtype: DType) -> &'static (Program, Vec<Order>) {
        of(self, Pass::Newton, dtype, [0].into_iter().collect())
    }
}

/// The mean and the variance, from the density's arguments, if the family states them.
pub fn moment_programs(op: &'static Op, dtype: DType) -> &'static [Option<Program>; 2] {
    static PROGRAMS: Interner<(usize, DType), [Option<Program>; 2]> = Interner::new();
    PROGRAMS.get(&(std::ptr::from_ref(op).addr(), dtype), || {
        let (family, count) = (op.family().expect("it has one predictor"), specs(op).len());
        [family.mean, family.variance].map(|moment| {
            let program = Program::trace(op.name(), dtype, count, |args| Vec::from_iter(moment(args)));
            Some(program).filter(|program| program.outputs() > 0)
        })
    })
}

/// The density's arguments, from its predictor and from those of its GLM by position.
pub fn density_args<T: Clone>(op: &'static Op, predictor: T, mut of_glm: impl FnMut(usize) -> T) -> Vec<T> {
    let family = op.family().expect("it has one predictor");
    (0..specs(op).len())
        .map(|index| family.position_in_glm(index).map_or(predictor.clone(), &mut of_glm))
        .collect()
}

/// The density's arguments but its weights.
fn specs(op: &'static Op) -> &'static [Arg] {
    op.base_density().and_then(|density| density.args().split_last()).expect("a GLM has a density").1
}

struct Row {
    op: &'static Op,
    family: &'static Family,
    dtype: DType,
    /// The density's, and the positions among them of the fitted dispersions.
    args: Vec<X>,
    fitted: Vec<usize>,
    product: X,
    offset: X,
    weight: X,
}

impl Row {
    fn new(op: &'static Op, dtype: DType, given: ArgSet, fitted: Vec<usize>, inputs: &[X]) -> Self {
        let (product, (values, dispersions)) = (inputs[0], inputs[1..].split_at(given.iter().count()));
        let value = |position| given.iter().position(|index| index == position).map(|at| values[at]);
        let [offset, weight] = [ArgRole::Offset, ArgRole::Weights].map(|role| {
            let position = op.position_of(role).expect("a GLM has both");
            value(position).unwrap_or(product.lit(op.args()[position].default()))
        });
        let mut dispersions = dispersions.iter().copied();
        let args = density_args(op, product + offset, |at| {
            value(at).or_else(|| dispersions.next()).expect("counted")
        });
        Self {
            op,
            family: op.family().expect("it has one predictor"),
            dtype,
            args,
            fitted,
            product,
            offset,
            weight,
        }
    }

    fn with(&self, index: usize, value: X) -> Vec<X> {
        let mut args = self.args.clone();
        args[index] = value;
        args
    }

    /// The log density at a predictor, its gradient in the `wanted` arguments, then its Hessian's upper triangle.
    fn derivatives(&self, predictor: X, wanted: ArgSet) -> Vec<X> {
        let program = self.op.base_density().expect("a GLM has one").curvature_program(self.dtype, wanted);
        let args: Vec<_> = self.with(self.family.predictor, predictor).iter().map(|arg| arg.0).collect();
        program.evaluate(&args).into_iter().map(Num).collect()
    }

    /// At a predictor: the working weight `W = mean'^2 / variance`, and the quasi-score `(y - mean) mean' / variance`.
    fn working(&self, predictor: X) -> Option<[X; 2]> {
        let at = |predictor| self.with(self.family.predictor, predictor);
        let (mean, variance) = ((self.family.mean)(&at(predictor))?, (self.family.variance)(&at(predictor))?);
        let [_, slope] =
            derivative_of(predictor, |moved| (self.family.mean)(&at(moved)).expect("it has one"));
        let ratio = slope / variance;
        Some([slope * ratio, (self.args[0] - mean) * ratio].map(finite_or_zero))
    }

    /// The observed information serves a family that does not state its moments.
    fn working_weight(&self) -> X {
        let (index, predictor) = (self.family.predictor, self.args[self.family.predictor]);
        self.working(predictor)
            .map_or_else(|| -self.derivatives(predictor, [index].into_iter().collect())[2], |[w, _]| w)
    }

    /// A predictor at which this row is likely.
    fn guess(&self) -> X {
        let (y, specs) = (self.args[0], specs(self.op));
        let (outcome, bounds) = (specs[0], Bounds::of(&specs[self.family.predictor]));
        let plain = y.lit(bounds.at(0.0)[0]);
        // A count may lie on an end of the mean's range, where the link is infinite.
        let inside =
            |middle: X| if outcome.is_discrete() { y + (0.5 * (middle - y)).max(-0.5).min(0.5) } else { y };
        let middle = (self.family.mean)(&self.with(self.family.predictor, plain));
        let linked = middle.and_then(|middle| (self.family.link)(&self.args, inside(middle)));
        // Without a link, the usual one for such outcomes is assumed.
        linked.unwrap_or_else(|| match (Bounds::of(&outcome).0, bounds.0) {
            ([0.0, f64::INFINITY], [f64::NEG_INFINITY, f64::INFINITY]) => inside(y.lit(1.0)).ln(),
            (of_y, own) if of_y == own && own[1].is_infinite() => inside(y.lit(1.0)),
            _ => plain,
        })
    }

    fn start(&self) -> Vec<(Order, X)> {
        let (y, guess, index) = (self.args[0], self.guess(), self.family.predictor);
        let [weight, score] = self.working(guess).unwrap_or([y.lit(1.0), y.lit(0.0)]);
        let target = weight * (guess - self.offset) + score;
        let [weight, target] = [weight, target].map(|term| select(target.is_finite(), term, 0.0));

        let spec = specs(self.op)[index];
        let is_valid = (self.family.are_valid)(&self.with(index, y.lit(Bounds::of(&spec).at(0.0)[0])))
            & self.product.is_finite()
            & spec.domain().of_predictor().holds(self.offset, false)
            & self.weight.gt(0.0)
            & self.weight.is_finite();
        let scalars = [select(is_valid, 1.0, f64::NAN), 1.0 / self.weight, y.abs()];
        scalars
            .map(|term| (Order::Zero, term))
            .into_iter()
            .chain([(Order::One, target), (Order::Two, weight)])
            .collect()
    }

    /// For a family with moments and one fitted dispersion.
    fn scoring(&self) -> Vec<(Order, X)> {
        let (index, mean) = (self.fitted[0], (self.family.mean)(&self.args).expect("it has one"));
        let residual = self.args[0] - mean;
        let pearson = derivative_of(self.args[index], |dispersion| {
            residual / (self.family.variance)(&self.with(index, dispersion)).expect("it has one") * residual
        });
        let [weight, score] = self.working(self.args[self.family.predictor]).expect("it has moments");
        let scalars = pearson.map(finite_or_zero).into_iter().chain([weight]).map(|term| (Order::Zero, term));
        scalars.chain([(Order::One, score), (Order::Two, weight)]).collect()
    }

    fn newton(&self, of_scores: bool) -> Vec<(Order, X)> {
        let parameters = [&[self.family.predictor], &self.fitted[..]].concat();
        let (wanted, count): (ArgSet, _) = (parameters.iter().copied().collect(), parameters.len());
        let all = self.derivatives(self.args[self.family.predictor], wanted);
        let place =
            |parameter: usize| wanted.iter().take_while(|&index| index < parameters[parameter]).count();
        let slope = |a: usize| all[1 + place(a)];
        let information = |a: usize, b: usize| {
            let (row, column) = (place(a).min(place(b)), place(a).max(place(b)));
            if of_scores {
                slope(a) * slope(b)
            } else {
                -all[1 + count + row * count - row * (row + 1) / 2 + column]
            }
        };
        // The predictor comes first, and each factor of it brings one of the design.
        let order = |factors: &[usize]| {
            [Order::Zero, Order::One, Order::Two][factors.iter().filter(|&&a| a == 0).count()]
        };
        let score = (0..count).map(|a| (order(&[a]), slope(a)));
        let triangle = (0..count).flat_map(|a| (0..=a).map(move |b| (a, b)));
        let triangle = triangle.map(|(a, b)| (order(&[a, b]), information(a, b)));
        [(Order::Zero, all[0])].into_iter().chain(score).chain(triangle).collect()
    }

    fn totals(&self) -> Vec<(Order, X)> {
        let at = |predictor| self.derivatives(predictor, ArgSet::NONE)[0];
        let value = at(self.args[self.family.predictor]);
        let deviance = (self.family.link)(&self.args, self.args[0])
            .map_or(value.lit(f64::NAN), |saturated| {
                2.0 * (self.family.scale)(&self.args) * (at(saturated) - value)
            });
        vec![(Order::Zero, value), (Order::Zero, deviance)]
    }
}

/// A row whose mean is on an end of its range has no variance, and adds nothing.
fn finite_or_zero(x: X) -> X {
    select(x.is_finite(), x, 0.0)
}
