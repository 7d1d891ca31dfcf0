//! The moments pattern: a formula of each row's predictor, summed against the design while that is in the cache.
//!
//! How the work is cut depends on the design's size alone, so a response's sums are the same alone as among others.

mod by_responses;
mod by_rows;
mod design;
mod products;

use ogive_core::{Host, MomentJob, Typed};

use crate::Cpu;
use crate::access::Source;
use crate::lanes::Scalar;
use crate::machine::Role;

/// Fewer rows than this are too few to fill the machine's blocks, so its lanes are responses.
const FEW_ROWS: usize = 192;
/// With more columns, the sums of all lanes would not stay in the cache, and idle lanes would cost too much.
const FEW_COLUMNS: usize = 20;

pub(crate) fn run<F: Scalar>(cpu: &Cpu, job: &MomentJob<'_, Host>) -> Vec<f64> {
    let (rows, width) = (job.inputs[0].shape()[0], job.design.width());
    let len = job.orders.iter().map(|order| order.sums(width)).sum();
    let inputs = job.inputs.iter().map(|input| Source::new(input, &[1])).collect();
    let (call, mut sums) =
        (Call { cpu, job, inputs, rows, width, len }, vec![0.0; job.responses.len() * len]);
    if rows < FEW_ROWS && width <= FEW_COLUMNS {
        by_responses::run::<F>(&call, &mut sums)
    } else {
        by_rows::run::<F>(&call, &mut sums)
    }
    sums
}

struct Call<'a> {
    cpu: &'a Cpu,
    job: &'a MomentJob<'a, Host>,
    inputs: Vec<Source<'a>>,
    rows: usize,
    /// The columns of the standardised design.
    width: usize,
    /// The sums of one response.
    len: usize,
}

impl Call<'_> {
    /// The coefficients, then the scalars, of the response at this place in the job's list.
    fn point(&self, place: usize) -> &[f64] {
        let step = self.width + self.job.scalars;
        &self.job.points[place * step..][..step]
    }

    /// Of the program's inputs. `shared` is that of those with one value for all rows.
    fn roles(&self, shared: Role) -> Vec<Role> {
        let own =
            (0..self.inputs.len()).map(|input| if self.is_shared(input) { shared } else { Role::Varying });
        [Role::Varying].into_iter().chain(own).chain(vec![shared; self.job.scalars]).collect()
    }

    /// Whether an input is the same for all responses.
    fn is_one_column(&self, input: usize) -> bool {
        self.job.inputs[input].layout().strides()[1] == 0
    }

    /// Whether an input has one value for all rows.
    fn is_shared(&self, input: usize) -> bool {
        self.job.inputs[input].layout().strides()[0] == 0
    }
}
