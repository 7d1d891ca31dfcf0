//! What the sums of ordered and of categorical outcomes share.

use super::block::Block;
use super::{Pass, Request, add, host};
use crate::fit::data::{Arrays, part};
use crate::fit::problem::Problem;
use crate::map_step::{MapStep, X};
use crate::op::{ArgRole, Domain};
use crate::real::select;
use crate::{Array, Memory, Order, Result, Typed, View, error::fail, setup};

/// A block with the arrays that go with it, which are all matrices.
pub(super) struct Classes<'a, M: Memory> {
    pub block: Block<'a, M>,
    pub y: View<'a, M>,
    pub offset: View<'a, M>,
    pub weights: View<'a, M>,
    /// A row with 0, 1 and so on, one for each class.
    pub indices: View<'a, M>,
}

impl<M: Memory> Classes<'_, M> {
    pub fn count(&self) -> usize {
        self.indices.shape()[1]
    }

    pub fn host(&self, array: &Array<M>) -> Result<Vec<f64>> {
        host(self.block.backend, array)
    }
}

/// At some parameters, the sums of [`Pass::Newton`] or [`Pass::Scores`], or for [`Pass::Totals`] the log-likelihood alone.
type Sums<M> = fn(&Classes<'_, M>, &[f64], Pass) -> Result<Vec<f64>>;

pub(super) fn sums<M: Memory>(
    arrays: &Arrays<'_, M>,
    problem: &Problem,
    request: &Request<'_>,
    newton: Sums<M>,
) -> Result<Vec<f64>> {
    let (&Arrays { backend, dtype, .. }, count) = (arrays, problem.classes);
    let [zero, one] =
        [setup::filled(backend, 0.0, dtype, &[1, 1])?, setup::filled(backend, 1.0, dtype, &[1, 1])?];
    let indices = setup::numbers(backend, dtype, (0..count).map(|class| class as f64))?.reshaped(&[1, count]);
    let all = [
        arrays.args[0].clone().expect("it was required"),
        arrays.with_role(ArgRole::Offset).unwrap_or(zero.view()),
        arrays.with_role(ArgRole::Weights).unwrap_or(one.view()),
    ];
    if ![1, count].contains(&all[1].shape()[1]) {
        fail!(Shape, "offset has {} columns, but y has {count} classes", all[1].shape()[1]);
    }
    let mut sums = vec![0.0; request.pass.len(problem)];
    for block in Block::all(arrays, &problem.design, count)? {
        let block = block?;
        let [y, offset, weights] = all.each_ref().map(|matrix| part(matrix, 0, block.rows.clone()));
        let classes = Classes { block, y, offset, weights, indices: indices.view() };
        let terms = match request.pass {
            Pass::Start => start(&classes, problem)?,
            // Every row can be certain, so the saturated log-likelihood is 0.
            Pass::Totals => {
                let value = newton(&classes, request.parameters, Pass::Totals)?[0];
                vec![value, -2.0 * value]
            }
            pass => newton(&classes, request.parameters, pass)?,
        };
        add(&mut sums, &terms);
    }
    Ok(sums)
}

/// Each row adds its terms at its own class, and any class may spoil the total.
static START: MapStep<[X; 5]> = MapStep::new("class_start", |x| {
    let [y, index, product, offset, weight] = [0, 1, 2, 3, 4].map(|at| x[at]);
    let is_valid = Domain::COUNT.holds(y, false)
        & product.is_finite()
        & !offset.is_nan()
        & Domain::POSITIVE.holds(weight, false);
    let own = |term: X| select(y.eq(index) & is_valid, term, 0.0);
    let total = select(is_valid | weight.eq(0.0), own(weight), f64::NAN);
    let shift = select(is_valid & offset.is_finite(), weight * offset, 0.0);
    [total, own(y.lit(1.0)), own(weight), shift, own(weight)]
});

fn start<M: Memory>(classes: &Classes<'_, M>, problem: &Problem) -> Result<Vec<f64>> {
    let (Classes { block, y, offset, weights, indices }, width) = (classes, problem.design.width());
    let product = block.predictors(&vec![0.0; width], width)?;
    let inputs = [y.clone(), indices.clone(), product.view(), offset.clone(), weights.clone()];
    let shapes = [[1, 1], [1, 1], [1, classes.count()], [1, classes.count()], [block.len(), 1]];
    let outputs = block.map(START.program(block.dtype, inputs.len()), &inputs, &shapes)?;
    let mut sums =
        outputs[..4].iter().map(|output| classes.host(output)).collect::<Result<Vec<_>>>()?.concat();
    sums.extend(block.moments(&outputs[4], Order::Two)?.concat());
    Ok(sums)
}
