//! One row as traced numbers, which a family turns into its term and partials.

use super::Family;
use crate::op::formula::{X, log_density};
use crate::op::{ArgSet, Density, Rule};
use crate::program::Traced;
use crate::{DType, Num};

/// What the argument of an ordered family's cut points holds. Other families have `All`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Cuts {
    /// The whole row.
    All,
    /// The two around each term's class.
    OfEachTerm,
    /// For each class, the two around it and then the term of their gap with its slope. The gradient is that in the two.
    OfEachClass,
}

/// The numbers of one row, for a family's formula.
pub(super) struct Row {
    pub family: Family,
    pub len: usize,
    pub cuts: Cuts,
    /// The type that each argument was given in.
    pub dtypes: Vec<DType>,
    pub args: Vec<Vec<X>>,
    /// The parameters, if terms may be dropped.
    pub propto: Option<ArgSet>,
}

/// What a family makes of a [`Row`].
pub(super) struct Unrolled {
    pub value: X,
    /// For each argument up to the last that has a gradient, the partials along the row.
    pub partials: Vec<Vec<X>>,
    /// What must hold beside the arguments' domains.
    pub rules: Vec<Rule<Traced>>,
}

impl Row {
    /// An argument's number at a position. An argument with one number has it everywhere.
    pub fn at(&self, arg: usize, position: usize) -> X {
        self.args[arg][position % self.args[arg].len()]
    }

    /// An argument's numbers along the row.
    pub fn along(&self, arg: usize) -> Vec<X> {
        (0..self.len).map(|position| self.at(arg, position)).collect()
    }

    /// One of the terms that long rows are summed from, with its partials in its first two inputs. Those depend on
    /// the op's arguments in `sources`.
    pub fn term<D: Density<N>, const N: usize>(
        &self,
        mut inputs: [X; N],
        sources: [&[usize]; 2],
        rules: &mut Vec<Rule<Traced>>,
    ) -> [X; 3] {
        let domains =
            D::ARGS.iter().zip(inputs).map(|(arg, x)| Rule::new(0, "", arg.domain().holds(x, false)));
        rules.extend(domains.chain(D::rules(inputs)));
        let flags = |set: ArgSet| {
            std::array::from_fn(|i| {
                sources.get(i).is_some_and(|args| args.iter().any(|&arg| set.contains(arg)))
            })
        };
        (0..2).for_each(|index| inputs[index].0 = inputs[index].0.tracked(index));
        let value = log_density::<D, N>(inputs, self.propto.map(flags));
        [value.detach(), Num(value.0.derivative(0)), Num(value.0.derivative(1))]
    }
}

pub(super) fn sum(terms: impl IntoIterator<Item = X>) -> X {
    terms.into_iter().reduce(|sum, term| sum + term).expect("a row is not empty")
}
