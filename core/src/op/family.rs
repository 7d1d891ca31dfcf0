//! What a fit needs to know of a [`Glm`], with its type erased.

use super::Glm;
use super::formula::{X, first};
use crate::program::Traced;
use crate::real::{Mask, Num};

/// Each function is the method of the same name, and takes the density's arguments.
pub(crate) struct Family {
    pub predictor: usize,
    pub least_squares: bool,
    pub mean: fn(&[X]) -> Option<X>,
    pub variance: fn(&[X]) -> Option<X>,
    pub link: fn(&[X], X) -> Option<X>,
    pub scale: fn(&[X]) -> X,
    pub plain_scale: fn(&[f64]) -> f64,
    /// Whether they are in their domains, and keep the rules.
    pub are_valid: fn(&[X]) -> Mask<Traced>,
}

impl Family {
    pub fn of<D: Glm<N>, const N: usize>() -> Self {
        Self {
            predictor: D::PREDICTOR,
            least_squares: D::LEAST_SQUARES,
            mean: |args| D::mean(first(args)),
            variance: |args| D::variance(first(args)),
            link: |args, mean| D::link(first(args), mean),
            scale: |args| D::scale(first(args)),
            plain_scale: |args| D::scale(std::array::from_fn(|index| Num(args[index]))).0,
            are_valid: |args| {
                let domains = D::ARGS.into_iter().zip(args).map(|(arg, &x)| arg.domain().holds(x, false));
                let rules = D::rules(first(args)).into_iter().map(|rule| rule.holds);
                domains.chain(rules).reduce(|a, b| a & b).expect("there is an argument")
            },
        }
    }

    /// Where the GLM's op has the density's argument at `index`. In the predictor's place it has three of its own.
    pub fn position_in_glm(&self, index: usize) -> Option<usize> {
        (index != self.predictor).then(|| if index < self.predictor { index } else { index + 2 })
    }
}
