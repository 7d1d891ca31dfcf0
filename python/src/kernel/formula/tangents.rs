//! An op's derivatives along tangents, composed from its gradients and Hessian-vector products.

use ogive_core::op::{Arg, ArgRole, Function, Options};
use ogive_core::real::select;
use ogive_core::{Array, Num, Op, Real, Result, Typed, View};

use super::{Formula, has_rows};
use crate::error::fail;
use crate::kernel::{Context, Direction};

impl Formula {
    /// The derivative of the value along one or two directions: a sum of slopes times tangents.
    pub(super) fn along<'a>(
        &self,
        context: &Context,
        args: &[Option<View<'a>>],
        directions: &[Direction<'a>],
    ) -> Result<Array> {
        let (op, by_term) = (self.op()?, !self.is_total());
        let terms = op.plan(args, &self.options(false))?.terms;
        if by_term && has_rows(op) {
            return self.along_by_weights(context, args.to_vec(), &terms, directions[0].clone());
        }
        // An argument with an element for each term has a slope for each.
        let spread = |view: &View<'a>| view.broadcast_to(if by_term { &terms } else { view.shape() });
        let spread =
            |views: &[Option<View<'a>>]| Vec::from_iter(views.iter().map(|view| view.as_ref().map(spread)));
        let (outer, inner) = (&directions[0], directions.get(1).map(|direction| spread(direction)));
        let moved = (0..outer.len()).filter(|&index| outer[index].is_some()).collect();
        let options = self.options(false).wanted(moved).skip_value();
        let slopes = self.slopes(context, &spread(args), None, inner.as_ref(), &options)?;
        self.sum_of_products(context, slopes.into_iter().zip(outer.iter().flatten().cloned()))
    }

    /// A term's derivative is that of the gradient in its weight, so no argument has to be repeated for each row.
    fn along_by_weights(
        &self,
        context: &Context,
        mut args: Vec<Option<View<'_>>>,
        terms: &[usize],
        mut tangents: Direction<'_>,
    ) -> Result<Array> {
        let position = self.op()?.position_of(ArgRole::Weights).expect("a likelihood takes weights");
        args.resize(position + 1, None);
        tangents.resize(position + 1, None);
        let one = View::scalar(&1_f32);
        let weights = args[position].replace(one.broadcast_to(terms)).unwrap_or(one);
        let options = self.options(false).wanted([position].into_iter().collect()).skip_value();
        let mut pairs = Vec::new();
        if let Some(tangent) = tangents[position].take() {
            pairs.push((self.slopes(context, &args, None, None, &options)?.remove(0), tangent));
        }
        if tangents.iter().any(Option::is_some) {
            pairs.push((self.slopes(context, &args, None, Some(&tangents), &options)?.remove(0), weights));
        }
        self.sum_of_products(context, pairs.into_iter())
    }

    /// A cdf `F` has no Hessian of its own, but its gradient is `F` times that of `ln F`, which has one.
    pub(super) fn hessian_vector_of_cdf<'a>(
        &self,
        context: &Context,
        args: &[Option<View<'a>>],
        upstream: Option<&View<'_>>,
        tangents: &Direction<'a>,
        options: &Options,
    ) -> Result<Vec<Option<Array>>> {
        let ln = Self { name: self.name.replace("_cdf", "_lcdf"), ..self.clone() };
        let of_ln = |factor: Array, direction| {
            let upstream = upstream.cloned().unwrap_or(View::scalar(&1_f32));
            let upstream = apply::<Product>(context, factor.view(), upstream, &Options::default())?;
            ln.slopes(context, args, Some(&upstream.view()), direction, options)
        };
        let curved =
            of_ln(self.slopes(context, args, None, None, &Options::default())?.remove(0), Some(tangents))?;
        let scaled = of_ln(self.along(context, args, std::slice::from_ref(tangents))?, None)?;
        curved.into_iter().zip(scaled).map(|(a, b)| add(context, a, b).map(Some)).collect()
    }

    fn sum_of_products<'a>(
        &self,
        context: &Context,
        pairs: impl Iterator<Item = (Array, View<'a>)>,
    ) -> Result<Array> {
        let products = pairs.map(|(slope, factor)| {
            self.shaped(apply::<Product>(context, slope.view(), factor, &self.options(false))?)
        });
        let Some(sum) = products.reduce(|sum, product| add(context, sum?, product?)) else {
            fail!(Argument, "a direction has no tangent");
        };
        sum
    }
}

fn apply<F: Function<2>>(context: &Context, a: View<'_>, b: View<'_>, options: &Options) -> Result<Array> {
    let outputs = Op::function::<F, 2>().run(&context.cpu, &[Some(a), Some(b)], None, options)?;
    Ok(outputs.value.expect("it is not skipped"))
}

fn add(context: &Context, a: Array, b: Array) -> Result<Array> {
    apply::<Sum>(context, a.view(), b.reshaped(a.shape()).view(), &Options::default())
}

/// A slope times a tangent. As with an upstream gradient, a tangent of 0 gives 0 whatever the slope is.
struct Product;

impl Function<2> for Product {
    const NAME: &'static str = "product";
    const ARGS: [Arg; 2] = [Arg::real("slope"), Arg::real("tangent")];

    fn value<R: Real>([slope, tangent]: [Num<R>; 2]) -> Num<R> {
        select(tangent.eq(0.0), 0.0, slope * tangent)
    }
}

struct Sum;

impl Function<2> for Sum {
    const NAME: &'static str = "sum";
    const ARGS: [Arg; 2] = [Arg::real("a"), Arg::real("b")];

    fn value<R: Real>([a, b]: [Num<R>; 2]) -> Num<R> {
        a + b
    }
}
