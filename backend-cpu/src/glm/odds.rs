//! The log odds against a class, `(m - own) + ln(sum(exp(other - m)))`, where `m` is the largest other logit.
//!
//! A block keeps those exponentials, as the gradient in each other logit is its share of their sum.

use fearless_simd::{Simd, SimdBase};
use ogive_core::{Num, Real, Typed, View};

use super::blocks::{BlockProgram, Plan, Predictors, Scratch};
use crate::InstructionSet;
use crate::access::{Sink, load};
use crate::lanes::{Lanes, Scalar};
use crate::machine::block_len;
use crate::simd::with_simd;
use crate::sum::Sum;

/// The logits of a block and of a task.
const BLOCK: usize = 1 << 12;
const TASK: usize = 1 << 16;
/// The most rows whose gradients are added plainly.
const PLAIN_ROWS: usize = 16;
/// Buffers are whole multiples of this, which every vector divides.
const PADDING: usize = 32;

pub(super) struct LogOdds<'a, F> {
    y: &'a View<'a>,
    /// Each term, with a block of it if all its rows are the same.
    terms: Vec<(&'a View<'a>, Option<Vec<F>>)>,
    classes: usize,
    block_len: usize,
    each: Option<Sink<'a, F>>,
    has_total: bool,
}

impl<'a, F: Scalar> LogOdds<'a, F> {
    pub fn new(y: &'a View<'a>, terms: &'a [View<'a>], each: Option<Sink<'a, F>>, has_total: bool) -> Self {
        let classes = terms[0].shape()[1];
        let block_len = (BLOCK / classes).clamp(1, block_len::<F>().min(y.shape()[0]));
        let repeated = |term: &View<'_>| {
            let mut values = vec![F::zeroed(); block_len * classes];
            load(term, 0, &mut values);
            values
        };
        let terms =
            terms.iter().map(|term| (term, (term.layout().strides()[0] == 0).then(|| repeated(term))));
        Self { y, terms: terms.collect(), classes, block_len, each, has_total }
    }

    /// Sets the odds, and leaves the exponentials in `logits` and their sums in `totals`.
    #[inline(always)]
    fn forward<S: Simd>(
        &self,
        simd: S,
        start: usize,
        [logits, totals, y, spare]: &mut [Vec<F>; 4],
        odds: &mut [F],
    ) {
        let (len, nan) = (odds.len() * self.classes, F::from_f64(f64::NAN));
        logits.resize(len.next_multiple_of(PADDING), F::zeroed());
        spare.resize(len, F::zeroed());
        load(self.terms[0].0, start * self.classes, &mut logits[..len]);
        // This turns an infinity into NaN.
        logits.iter_mut().for_each(|logit| *logit = *logit + *logit * F::zeroed());
        for (term, repeated) in &self.terms[1..] {
            if repeated.is_none() {
                load(term, start * self.classes, &mut spare[..len]);
            }
            let values = &repeated.as_ref().unwrap_or(spare)[..len];
            logits.iter_mut().zip(values).for_each(|(logit, &value)| *logit += value);
        }
        logits[len..].fill(F::zeroed());

        y.resize(odds.len(), F::zeroed());
        load(self.y, start, y);
        for ((row, &y), odds) in logits.chunks_exact_mut(self.classes).zip(&*y).zip(&mut *odds) {
            let class = self.class(y);
            let own = std::mem::replace(&mut row[class], F::from_f64(f64::NEG_INFINITY));
            let largest = largest(simd, row);
            let is_valid = class as f64 == y.to_f64() && own.to_f64() < f64::INFINITY;
            *odds = if is_valid { Real::sub(largest, own) } else { nan };
            // All the others may be masked.
            let centre = if largest.to_f64() > f64::NEG_INFINITY { largest } else { F::zeroed() };
            row.iter_mut().for_each(|logit| *logit = Real::sub(*logit, centre));
            // An infinite argument would leave the fast path of exp.
            row[class] = F::zeroed();
        }
        for chunk in logits.chunks_exact_mut(Lanes::<S, F, 2>::LEN) {
            Num(Lanes::<S, F, 2>::load(simd, chunk)).exp().0.store(chunk);
        }
        totals.clear();
        for (row, &y) in logits.chunks_exact_mut(self.classes).zip(&*y) {
            row[self.class(y)] = F::zeroed();
            let mut total = Sum::default();
            for terms in row.chunks(block_len::<F>()) {
                total.add_all(terms);
            }
            totals.push(F::from_f64(total.total()));
        }
        totals.resize(odds.len().next_multiple_of(PADDING), F::from_f64(1.0));
        let (lanes, mut logs) = (Lanes::<S, F, 1>::LEN, [F::zeroed(); PADDING]);
        for (odds, totals) in odds.chunks_mut(lanes).zip(totals.chunks_exact(lanes)) {
            Num(Lanes::<S, F, 1>::load(simd, totals)).ln().0.store(&mut logs);
            odds.iter_mut().zip(logs).for_each(|(odds, log)| *odds += log);
        }
    }

    /// Turns the exponentials into the gradients.
    #[inline(always)]
    fn backward(&self, [rows, totals, y, share]: &mut [Vec<F>; 4], slopes: &[F], sums: &mut [Sum]) {
        let rows = &mut rows[..slopes.len() * self.classes];
        for (((row, &slope), total), &y) in
            rows.chunks_exact_mut(self.classes).zip(slopes).zip(&*totals).zip(&*y)
        {
            if slope == F::zeroed() {
                row.fill(slope);
                continue;
            }
            let scale = Real::div(slope, F::from_f64(total.to_f64().max(1.0)));
            row.iter_mut().for_each(|term| *term *= scale);
            row[self.class(y)] = Real::neg(slope);
        }
        for rows in rows.chunks(PLAIN_ROWS * self.classes).filter(|_| self.has_total) {
            let share = &mut share[..self.classes];
            share.fill(F::zeroed());
            for row in rows.chunks_exact(self.classes) {
                share.iter_mut().zip(row).for_each(|(sum, &term)| *sum += term);
            }
            sums.iter_mut().zip(&*share).for_each(|(sum, &term)| sum.add(term));
        }
    }

    /// The nearest class.
    #[inline(always)]
    fn class(&self, y: F) -> usize {
        (y.to_f64() as usize).min(self.classes - 1)
    }
}

/// A NaN may be passed over, as it spoils the sum anyway.
#[inline(always)]
fn largest<S: Simd, F: Scalar>(simd: S, row: &[F]) -> F {
    let lanes = Lanes::<S, F, 1>::LEN;
    if row.len() < lanes {
        return row.iter().fold(row[0], |a, &b| if b.to_f64() > a.to_f64() { b } else { a });
    }
    let [mut largest] = Lanes::<S, F, 1>::load(simd, &row[row.len() - lanes..]).0;
    for chunk in row.chunks_exact(lanes) {
        largest = largest.max(Lanes::<S, F, 1>::load(simd, chunk).0[0]);
    }
    largest.reduce_max()
}

/// The sums are the total of the gradients.
impl<F: Scalar> Predictors<F> for LogOdds<'_, F> {
    fn plan(&self) -> Plan {
        let Self { block_len, classes, .. } = *self;
        // Enough rows that a task's sums are small beside them.
        let blocks = (TASK / classes).max(PLAIN_ROWS).div_ceil(block_len);
        Plan { rows: self.y.shape()[0], predictors: 1, block_len, blocks, sums: classes }
    }

    fn block(
        &self,
        set: InstructionSet,
        mut program: BlockProgram<'_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    ) {
        let (start, values) = (program.rows.start, &mut scratch.values);
        let odds = program.predictor(0);
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || self.forward(simd, start, values, odds)));
        program.run();
        let Some(slopes) = program.slopes(0) else { return };
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || self.backward(values, slopes, sums)));
        if let Some(each) = &self.each {
            let gradients = &values[0][..slopes.len() * self.classes];
            // SAFETY: no other block has these rows.
            unsafe { each.part(start * self.classes, gradients.len()) }.write_copy_of_slice(gradients);
        }
    }
}
