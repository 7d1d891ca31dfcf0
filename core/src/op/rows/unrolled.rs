//! The program of a whole row: its checks, its term, and the wanted gradients in each of its numbers.

use std::sync::LazyLock;

use super::row::{Cuts, Row, Unrolled, sum};
use super::{Family, categorical, counts, dirichlet, lkj, multi_normal, ordered};
use crate::op::ArgSet;
use crate::op::formula::{X, scaled, weight_partial};
use crate::op::programs::Programs;
use crate::program::Traced;
use crate::real::{Mask, select};
use crate::{DType, Program};

/// Everything that changes the program. It is one for [`Backend::rows`](crate::Backend::rows), whose inputs are
/// the given arguments but the design, then any upstream gradient, then any argument that has a row for each class.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    pub family: Family,
    pub dtype: DType,
    pub len: usize,
    pub cuts: Cuts,
    /// For each given argument, its type and its numbers in a row. `x` stands for `x beta`, and `beta` has none.
    pub args: Vec<Option<(DType, usize)>>,
    pub upstream: bool,
    pub propto: Option<ArgSet>,
    /// The outputs are the value this many times, then the `wanted` gradients, then with `slopes` that in `x beta`.
    pub values: usize,
    pub wanted: ArgSet,
    pub slopes: bool,
}

impl Variant {
    pub fn program(&self) -> &'static Program {
        static PROGRAMS: LazyLock<Programs<Variant>> = LazyLock::new(Programs::default);
        PROGRAMS.get(self, || {
            let inputs = self.args.iter().flatten().map(|&(_, width)| width).sum::<usize>();
            let inputs = inputs + usize::from(self.upstream);
            Program::trace(self.family.name(), self.dtype, inputs, |inputs| self.trace(inputs))
        })
    }

    fn trace(&self, inputs: &[X]) -> Vec<X> {
        let (specs, like, mut rest) = (self.family.args(), inputs[0], inputs.iter().copied());
        let x = self.family.design().map(|[x, _]| x);
        let mut args: Vec<_> = specs.iter().map(|(spec, _)| vec![like.lit(spec.default())]).collect();
        let mut holds: Vec<Mask<Traced>> = Vec::new();
        let by_class = (self.cuts == Cuts::OfEachClass).then(|| self.family.cuts());
        for index in
            x.into_iter().chain((0..specs.len()).filter(|&index| ![x, by_class].contains(&Some(index))))
        {
            let Some((dtype, width)) = self.args[index] else { continue };
            args[index] = rest.by_ref().take(width).collect();
            holds.extend(args[index].iter().map(|&x| specs[index].0.domain().holds(x, !dtype.is_float())));
        }
        let last = specs.len() - 1;
        let upstream = self.upstream.then(|| rest.next()).flatten();
        let (weight, upstream) = (args[last][0], upstream.unwrap_or(like.lit(1.0)));
        if let Some(index) = by_class {
            args[index] = rest.collect();
        }
        // No term is constant in its weight.
        let propto = self.propto.filter(|parameters| !parameters.contains(last));

        let dtypes = self.args.iter().map(|arg| arg.map_or(self.dtype, |(dtype, _)| dtype)).collect();
        let row = Row { family: self.family, len: self.len, cuts: self.cuts, dtypes, args, propto };
        let Unrolled { value, partials, rules } = match self.family {
            Family::Dirichlet => dirichlet::unrolled(&row),
            Family::MultiNormal => multi_normal::unrolled(&row),
            Family::Ordered | Family::OrderedGlm => ordered::unrolled(&row),
            Family::CategoricalGlm | Family::Categorical => categorical::unrolled(&row),
            Family::Multinomial | Family::MultinomialLogit | Family::DirichletMultinomial => {
                counts::unrolled(&row)
            }
            Family::Lkj => lkj::unrolled(&row),
        };
        let holds = holds.into_iter().chain(rules.iter().map(|rule| rule.holds));
        let verdict = select(holds.reduce(|a, b| a & b).expect("there is an argument"), 1.0, f64::NAN);
        let checked = |x: X| verdict * if propto.is_some_and(ArgSet::is_empty) { like.lit(0.0) } else { x };

        let gradient = |index: usize| {
            if index == last {
                return vec![scaled(upstream, weight_partial(weight, checked(value)))];
            }
            let along = partials[index].clone();
            let own = if row.args[index].len() == 1 { vec![sum(along)] } else { along };
            own.into_iter().map(|partial| scaled(scaled(weight, upstream), checked(partial))).collect()
        };
        let gradients = self.wanted.iter().chain(x.filter(|_| self.slopes)).flat_map(gradient);
        std::iter::repeat_n(scaled(weight, checked(value)), self.values).chain(gradients).collect()
    }
}
