//! The log odds against a class, `(m - own) + ln(sum(exp(other - m)))`, where `m` is the largest other logit.
//!
//! A block keeps those exponentials, as the gradient in each other logit is its share of their sum.

use fearless_simd::{Simd, SimdBase};
use ogive_core::{Num, Real, Typed, View};

use super::blocks::{BlockProgram, Plan, Predictors, Scratch};
use crate::InstructionSet;
use crate::access::{Buffers, Source, load, loaded};
use crate::lanes::{Lanes, Scalar, VectorMask};
use crate::machine::block_len;
use crate::simd::{fetch, with_simd};
use crate::sum::{Sum, accumulate, add_each};

/// The logits of a block and of a task.
const BLOCK: usize = 1 << 13;
const TASK: usize = 1 << 16;
/// The most terms that are added plainly.
const PLAIN_TERMS: usize = 16;
/// Buffers reach this far past their last row, which no group of vectors exceeds.
const PADDING: usize = 64;

pub(super) struct LogOdds<'a, F> {
    y: &'a View<'a>,
    /// Each term, with a block of it if all its rows are the same.
    terms: Vec<(Source<'a>, Option<Vec<F>>)>,
    classes: usize,
    block_len: usize,
    has_total: bool,
}

impl<'a, F: Scalar> LogOdds<'a, F> {
    pub fn new(y: &'a View<'a>, terms: &'a [View<'a>], has_total: bool) -> Self {
        let classes = terms[0].shape()[1];
        let block_len = (BLOCK / classes).clamp(1, block_len::<F>().min(y.shape()[0]));
        let repeated = |term: &View<'_>| loaded(&term.with(|layout| layout.narrowed(0, 0..block_len)));
        let terms = terms
            .iter()
            .map(|term| (Source::flat(term), (term.layout().strides()[0] == 0).then(|| repeated(term))));
        Self { y, terms: terms.collect(), classes, block_len, has_total }
    }

    /// Adds up the terms of the `logits` from `start` on.
    #[inline(always)]
    fn sum_terms(&self, start: usize, logits: &mut [F], spare: &mut [F], buffers: &mut Buffers) {
        for (index, (term, repeated)) in self.terms.iter().enumerate() {
            let values = match repeated.as_deref().or(term.lend(0, start..start + logits.len())) {
                Some(values) => values,
                None => {
                    term.load(0, start, &mut spare[..logits.len()], buffers);
                    &*spare
                }
            };
            for (logit, &value) in logits.iter_mut().zip(values) {
                // This turns an infinity in the first term into NaN.
                *logit = if index == 0 { value + value * F::zeroed() } else { *logit + value };
            }
        }
    }

    /// Sets the odds, and leaves the exponentials and their `totals`. It fetches the `upcoming` bytes meanwhile.
    #[inline(always)]
    fn forward<S: Simd>(
        &self,
        simd: S,
        start: usize,
        Scratch { values: [logits, exponentials, totals, y, _], buffers }: &mut Scratch<F>,
        odds: &mut [F],
        upcoming: [(*const u8, usize); 2],
    ) {
        let (classes, len, row) = (self.classes, odds.len() * self.classes, Row::new(simd, self.classes));
        let (zero, lowest) = (F::zeroed(), F::from_f64(f64::NEG_INFINITY));
        logits.resize(len + PADDING, zero);
        exponentials.resize(len + PADDING, zero);
        self.sum_terms(start * classes, &mut logits[..len], exponentials, buffers);

        // Single numbers are changed in loops of their own: a vector load right after such a store would stall.
        y.resize(odds.len(), zero);
        load(self.y, start, y);
        for (index, (&y, own)) in y.iter().zip(&mut *odds).enumerate() {
            let logit = std::mem::replace(&mut logits[index * classes + self.class(y)], lowest);
            let is_valid = self.class(y) as i64 as f64 == y.to_f64() && logit.to_f64() < f64::INFINITY;
            *own = if is_valid { logit } else { F::from_f64(f64::NAN) };
        }
        for (index, odds) in odds.iter_mut().enumerate() {
            let (logits, to) = (&logits[index * classes..], &mut exponentials[index * classes..]);
            let largest = row.largest(logits);
            *odds = Real::sub(largest, *odds);
            // All the others may be masked.
            row.map(logits, to, if largest > lowest { largest } else { zero }, Real::sub);
        }
        exponentials[len..].fill(zero);
        // An infinite argument would leave the fast path of exp.
        self.set_own(exponentials, y, |_| zero);
        let (group, mut done) = (Lanes::<S, F, 4>::LEN, 0);
        for chunk in exponentials[..len.next_multiple_of(group)].chunks_exact_mut(group) {
            for (next, bytes) in upcoming {
                if done < bytes {
                    fetch(next.wrapping_add(done), size_of_val(chunk));
                }
            }
            done += size_of_val(chunk);
            Num(Lanes::<S, F, 4>::load(simd, chunk)).exp().0.store(chunk);
        }
        self.set_own(exponentials, y, |_| zero);

        totals.clear();
        totals.resize(odds.len() + PADDING, F::from_f64(1.0));
        for (index, total) in totals[..odds.len()].iter_mut().enumerate() {
            *total = row.total(&exponentials[index * classes..]);
        }
        let (lanes, mut logs) = (Lanes::<S, F, 1>::LEN, [zero; PADDING]);
        for (odds, totals) in odds.chunks_mut(lanes).zip(totals.chunks_exact(lanes)) {
            Num(Lanes::<S, F, 1>::load(simd, totals)).ln().0.store(&mut logs);
            odds.iter_mut().zip(&logs).for_each(|(odds, &log)| *odds += log);
        }
    }

    /// Leaves the gradients in place of the logits.
    #[inline(always)]
    fn backward<S: Simd>(
        &self,
        simd: S,
        [gradients, exponentials, totals, y, _]: &mut [Vec<F>; 5],
        slopes: &[F],
    ) {
        let (classes, row) = (self.classes, Row::new(simd, self.classes));
        for (index, (&slope, &total)) in slopes.iter().zip(&*totals).enumerate() {
            let (terms, to) = (&exponentials[index * classes..], &mut gradients[index * classes..]);
            if slope == F::zeroed() {
                to[..classes].fill(slope);
            } else {
                row.map(terms, to, Real::div(slope, Real::max(F::from_f64(1.0), total)), Real::mul);
            }
        }
        self.set_own(gradients, y, |index| Real::sub(F::zeroed(), slopes[index]));
    }

    /// Sets the number of each row's own class.
    #[inline(always)]
    fn set_own(&self, rows: &mut [F], y: &[F], value: impl Fn(usize) -> F) {
        for (index, &y) in y.iter().enumerate() {
            rows[index * self.classes + self.class(y)] = value(index);
        }
    }

    /// `y`, if it is a class, and otherwise any class.
    #[inline(always)]
    fn class(&self, y: F) -> usize {
        (y.to_f64() as i64 as usize).min(self.classes - 1)
    }
}

/// Works on the row at the start of a slice, in whole vectors. The last of them reaches into what follows.
#[derive(Clone, Copy)]
struct Row<S: Simd, F: Scalar> {
    simd: S,
    /// Where the last vector starts.
    last: usize,
    /// Its lanes that are part of the row.
    inside: [VectorMask<S, F>; 1],
}

impl<S: Simd, F: Scalar> Row<S, F> {
    const LANES: usize = Lanes::<S, F, 1>::LEN;

    #[inline(always)]
    fn new(simd: S, len: usize) -> Self {
        let last = (len - 1) / Self::LANES * Self::LANES;
        let places = Lanes::<S, F, 1>([SimdBase::from_fn(simd, |lane| F::from_f64(lane as f64))]);
        Self { simd, last, inside: Real::lt(places, Real::lit(places, (len - last) as f64)) }
    }

    #[inline(always)]
    fn last_vector(self, row: &[F], padding: f64) -> Lanes<S, F, 1> {
        let vector = Lanes::load(self.simd, &row[self.last..]);
        Real::select(self.inside, vector, Real::lit(vector, padding))
    }

    /// A NaN may be passed over, as it spoils the sum anyway.
    #[inline(always)]
    fn largest(self, row: &[F]) -> F {
        let [mut largest] = self.last_vector(row, f64::NEG_INFINITY).0;
        for chunk in row[..self.last].chunks_exact(Self::LANES) {
            largest = largest.max(Lanes::<S, F, 1>::load(self.simd, chunk).0[0]);
        }
        largest.reduce_max()
    }

    #[inline(always)]
    fn total(self, row: &[F]) -> F {
        let mut rest = self.last_vector(row, 0.0);
        let mut parts = row[..self.last].chunks_exact(PLAIN_TERMS * Self::LANES);
        for chunk in parts.remainder().chunks_exact(Self::LANES) {
            rest = Real::add(rest, Lanes::load(self.simd, chunk));
        }
        let (mut high, mut low) = (Num(rest), Num(Real::lit(rest, 0.0)));
        for part in &mut parts {
            let sum = Lanes::<S, F, PLAIN_TERMS>::load(self.simd, part).added();
            accumulate(&mut high, &mut low, Num(sum));
        }
        (high + low).0.total()
    }

    /// Writes `operation(x, operand)` for each `x` of the row. What follows in `to` is spoilt, so rows go in order.
    #[inline(always)]
    fn map(
        self,
        row: &[F],
        to: &mut [F],
        operand: F,
        operation: impl Fn(Lanes<S, F, 1>, Lanes<S, F, 1>) -> Lanes<S, F, 1>,
    ) {
        let (end, operand) = (self.last + Self::LANES, Lanes::splat(self.simd, operand));
        for (from, to) in row[..end].chunks_exact(Self::LANES).zip(to[..end].chunks_exact_mut(Self::LANES)) {
            operation(Lanes::load(self.simd, from), operand).store(to);
        }
    }

    /// Sets `sums` to the sum of `count` rows that are `step` apart.
    #[inline(always)]
    fn add_rows(self, rows: &[F], count: usize, step: usize, sums: &mut [F]) {
        for at in (0..=self.last).step_by(Self::LANES) {
            let mut sum = Lanes::<S, F, 1>::load(self.simd, &rows[at..]);
            for row in 1..count {
                sum = Real::add(sum, Lanes::load(self.simd, &rows[row * step + at..]));
            }
            sum.store(&mut sums[at..]);
        }
    }
}

/// The sums are the total of the gradients.
impl<F: Scalar> Predictors<F> for LogOdds<'_, F> {
    fn plan(&self) -> Plan {
        let Self { block_len, classes, .. } = *self;
        // Enough rows that a task's sums are small beside them.
        let blocks = (TASK / classes).max(PLAIN_TERMS).div_ceil(block_len);
        Plan { rows: self.y.shape()[0], predictors: 1, block_len, blocks, sums: classes }
    }

    fn block(
        &self,
        set: InstructionSet,
        mut program: BlockProgram<'_, '_, F>,
        scratch: &mut Scratch<F>,
        sums: &mut [Sum],
    ) {
        let (rows, classes) = (program.rows.clone(), self.classes);
        let (first, len) = (rows.start * classes, rows.len() * classes);
        // The next block's products and this block's gradients.
        let written = program.each.as_ref().map_or((std::ptr::null(), 0), |each| each.upcoming(first, len));
        let (upcoming, odds) = ([self.terms[0].0.upcoming(first + len, len), written], program.predictor(0));
        with_simd!(set, simd => simd.vectorize(#[inline(always)] || self.forward(simd, rows.start, scratch, odds, upcoming)));
        program.run(&mut scratch.buffers);
        let Some(slopes) = program.slopes(0) else { return };

        with_simd!(set, simd => simd.vectorize(#[inline(always)] || self.backward(simd, &mut scratch.values, slopes)));
        let [gradients, .., share] = &mut scratch.values;
        share.resize(classes + PADDING, F::zeroed());
        for top in (0..rows.len()).step_by(PLAIN_TERMS).filter(|_| self.has_total) {
            let (some, count) = (&gradients[top * classes..], PLAIN_TERMS.min(rows.len() - top));
            with_simd!(set, simd => simd.vectorize(#[inline(always)] || Row::new(simd, classes).add_rows(some, count, classes, share)));
            add_each(set, sums, &share[..classes]);
        }
        if let Some(each) = program.each {
            each.append(&gradients[..len], &mut scratch.buffers);
        }
    }
}
