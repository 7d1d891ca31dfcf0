//! The sums of a fit on a narrow design. A unit keeps a row, and its share of every sum, in registers.

use ogive_core::real::select;
use ogive_core::{Backend, DType, Element, Layout, MomentJob, Order, Result, Typed, View, with_element};

use crate::code::{
    Float, Int, Recorded, Slice, Strided, Team, UNIT_BITS, UNITS, Variable, cube, for_range, hoisting,
    reduce_scatter, when, words,
};
use crate::expression::Expression;
use crate::kernel::{Arguments, Kernel};
use crate::sum::{Accumulator, Sum};
use crate::{Buffer, Gpu, map};

/// The most bytes of sums that a unit's registers hold.
const MOST_BYTES: usize = 768;

/// The most rows that a unit takes, since it adds their products with the design plainly.
const MOST_STEPS: usize = 64;

/// The most partial sums that the host reads in a pass.
const MOST_PAIRS: usize = 1 << 21;

/// The sums, unless they are too many. A device without subgroups would take too long to add them up.
pub(crate) fn run(gpu: &Gpu, job: &MomentJob<'_, Buffer>) -> Result<Option<Vec<f64>>> {
    let (expression, quirks) = (Expression::Program(job.program), gpu.quirks()?);
    let (dtype, profile, design) = (expression.dtype(), expression.profile(), job.design);
    let (rows, responses, columns) = (job.inputs[0].shape()[0], job.responses.len(), design.factors.len());
    let len: usize = job.orders.iter().map(|order| order.sums(design.width())).sum();
    if !gpu.unrolls()
        || columns == 0
        || len * dtype.size() > MOST_BYTES
        || job.inputs.len() + 4 > quirks.max_buffers
    {
        return Ok(None);
    }
    // Neighbouring units take neighbouring responses, if there are enough, and a whole one each if it is short.
    let response_bits = if responses < 32 {
        0
    } else if rows > MOST_STEPS {
        5
    } else {
        UNIT_BITS
    };
    let (groups, lanes) = (responses.div_ceil(1 << response_bits), UNITS >> response_bits);
    let most = MOST_STEPS.min(quirks.max_rounds / (profile.rounds + 1)).max(1);
    let spans = if lanes == 1 { 1 } else { (2 * gpu.processors()).div_ceil(groups) };
    let steps = rows.div_ceil(lanes).div_ceil(spans).min(most);
    let spans = rows.div_ceil(lanes * steps);
    if spans.saturating_mul(responses * len) > MOST_PAIRS {
        return Ok(None);
    }

    let numbers = design.centres.iter().chain(&design.factors).chain(job.points);
    let numbers = with_element!(dtype, T => {
        gpu.upload(&View::from(&Vec::from_iter(numbers.map(|&number| T::from_f64(number)))[..]))?
    });
    let indices =
        gpu.upload(&View::from(&Vec::from_iter(job.responses.iter().map(|&index| index as u32))[..]))?;
    let pairs = gpu.allocate(dtype, &[spans, responses, len, 2])?;
    let mut arguments = Arguments::default();
    arguments.words([rows, responses, groups, lanes * steps]);
    [&numbers, &indices]
        .into_iter()
        .for_each(|array| arguments.input(&array.view(), &Layout::contiguous(&[])));
    [&job.x].into_iter().chain(&job.inputs).for_each(|input| arguments.input(input, input.layout()));
    arguments.output(&pairs);
    let kernel = Moments {
        expression,
        orders: job.orders.to_vec(),
        intercept: design.intercept,
        columns,
        run: gpu.run_length(job.x.data(), job.x.dtype(), job.x.layout()).min(1 << columns.trailing_zeros()),
        inputs: job.inputs.len(),
        scalars: job.scalars,
        response_bits,
        hoists: profile.hoists && steps >= map::HOISTING_STEPS,
    };
    gpu.run(kernel, groups * spans, arguments)?;

    let mut sums = vec![0.0; responses * len];
    for part in gpu.download(&pairs.view())?.view().to_f64().chunks(2 * sums.len()) {
        sums.iter_mut().zip(part.chunks(2)).for_each(|(sum, pair)| *sum += pair[0] + pair[1]);
    }
    Ok(Some(sums))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Moments {
    expression: Expression,
    orders: Vec<Order>,
    intercept: bool,
    /// Those of `x`, and the length of the aligned runs that a row lies in.
    columns: usize,
    run: usize,
    inputs: usize,
    scalars: usize,
    /// The low bits of a unit's position choose its response, and the rest its rows.
    response_bits: usize,
    hoists: bool,
}

impl Kernel for Moments {
    fn name(&self) -> String {
        format!("moments_{}", self.expression.name())
    }

    fn record(&self) {
        let (dtype, columns, width) =
            (self.expression.dtype(), self.columns, self.columns + usize::from(self.intercept));
        let [rows, responses, groups, span_len] = words();
        let ([numbers, indices], x) = ([(); 2].map(|()| Strided::next(0).slice), Strided::next(2));
        let inputs: Vec<_> = (0..self.inputs).map(|_| Strided::next(2)).collect();
        let (pairs, team, span) = (Slice::next(), Team::new(self.response_bits, UNIT_BITS), cube() / groups);
        let place = ((cube() % groups) << self.response_bits) + team.place();
        let (own, step) = (place.min(responses - 1), width + self.scalars);
        let load = |first: Int, count: usize| {
            Vec::from_iter((0..count).map(|at| Recorded::fixed(numbers.load(first + at, dtype))))
        };
        let (response, scaling, point) =
            (indices.get(own).bits(), load(Int::index(0), 2 * columns), load(own * step + 2 * columns, step));

        let zero = Recorded::literal(dtype, 0.0);
        let totals: Vec<_> = self.orders.iter().map(|&order| Totals::new(order, width, dtype)).collect();
        let walk = |row: Int| {
            let x = x.load_along(&[row, Int::index(0)], columns, self.run);
            let z: Vec<_> =
                (0..columns).map(|at| (x[at].float(dtype) - scaling[at]) * scaling[columns + at]).collect();
            let ones = || self.intercept.then(|| zero.lit(1.0)).into_iter();
            let product = ones()
                .chain(z.iter().copied())
                .zip(&point)
                .fold(zero, |sum, (z, &beta)| z.mul_add(beta, sum));
            // This is 0 if the row is finite, and NaN if not.
            let predictor = z.iter().fold(zero, |sum, z| z.mul_add(zero, sum)) + product;
            let given = inputs.iter().map(|input| input.load(&[row, response], dtype));
            let terms = self.expression.evaluate(&Vec::from_iter(
                [predictor].into_iter().chain(given).chain(point[width..].iter().copied()),
            ));
            let z: Vec<_> = ones().chain(z.iter().map(|&z| select(z.is_finite(), z, 0.0))).collect();
            totals.iter().zip(terms).for_each(|(totals, term)| totals.add(term, &z));
        };
        let first = span * span_len;
        hoisting(self.hoists, || {
            for_range(first + team.lane(), rows.min(first + span_len), team.lanes(), walk)
        });

        let sums: Vec<_> = totals.iter().flat_map(Totals::get).collect();
        let first = (span * responses + place) * sums.len();
        for (at, (leads, sum)) in reduce_scatter(sums, self.response_bits..UNIT_BITS, UNIT_BITS, Sum::merged)
            .into_iter()
            .enumerate()
        {
            when(leads & place.lt(responses), || sum.tidied().store(pairs, first + at));
        }
    }
}

/// A unit's sums of one output.
enum Totals {
    /// The log-likelihood is such a sum, and needs all its digits.
    Alone(Accumulator),
    WithDesign(Order, Variable<Vec<Float>>),
}

impl Totals {
    fn new(order: Order, width: usize, dtype: DType) -> Self {
        match order {
            Order::Zero => Self::Alone(Accumulator::empty(dtype)),
            _ => {
                Self::WithDesign(order, Variable::new(vec![Recorded::literal(dtype, 0.0); order.sums(width)]))
            }
        }
    }

    fn add(&self, term: Float, z: &[Float]) {
        match self {
            Self::Alone(sum) => sum.add(term),
            Self::WithDesign(order, sums) => {
                let of_row = |row: usize| {
                    if *order == Order::One {
                        vec![(term, z[row])]
                    } else {
                        let weighted = term * z[row];
                        z[..=row].iter().map(|&other| (weighted, other)).collect()
                    }
                };
                sums.update(|sums| {
                    (0..z.len()).flat_map(of_row).zip(sums).map(|((a, b), sum)| a.mul_add(b, sum)).collect()
                });
            }
        }
    }

    fn get(&self) -> Vec<Sum> {
        match self {
            Self::Alone(sum) => vec![sum.get()],
            Self::WithDesign(_, sums) => sums.get().into_iter().map(Sum::of).collect(),
        }
    }
}
