//! Each statistic of one row, from its definition.

use std::cmp::Ordering;

use ogive_core::stats::{Kind, Method, Ties};

use super::spec::Spec;
use crate::error::Truth;

/// What one row gives.
#[derive(Default)]
pub(super) struct Answer {
    pub values: Vec<Truth>,
    pub indices: Vec<usize>,
    /// For a statistic that picks: each value's number, a column, and the weight of that column in the value.
    picks: Vec<(usize, usize, Truth)>,
}

fn sum(terms: impl Iterator<Item = f64>) -> Truth {
    let mut sum = Truth::default();
    terms.for_each(|term| sum.add(1.0, Truth::exact(term)));
    sum
}

fn rounded(truth: Truth) -> f64 {
    if truth.value.is_finite() { truth.value + truth.remainder } else { truth.value }
}

/// The row in a unit in which its squares are normal numbers, and that unit: a power of two.
fn in_range(row: &[f64]) -> (Vec<f64>, f64) {
    let largest = row.iter().filter(|x| x.is_finite()).fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
    let unit = f64::from_bits(largest.to_bits() & f64::INFINITY.to_bits());
    (row.iter().map(|x| x / unit).collect(), unit)
}

/// The deviations from the mean, and the variance.
fn spread(row: &[f64], ddof: usize) -> (Vec<f64>, f64) {
    let mut deviations = row.to_vec();
    // The second round takes off what the first mean lost to rounding.
    for _ in 0..2 {
        let mean = rounded(sum(deviations.iter().copied())) / row.len() as f64;
        deviations.iter_mut().for_each(|x| *x -= mean);
    }
    let variance = rounded(sum(deviations.iter().map(|x| x * x))) / (row.len() - ddof) as f64;
    (deviations, variance)
}

/// Each element's share of the sum of exponentials, and the logarithm of that sum.
fn softmax(row: &[f64]) -> (Vec<f64>, f64) {
    let largest = row[extreme(row, true)];
    if !largest.is_finite() {
        return (vec![0.0; row.len()], largest);
    }
    let total = rounded(sum(row.iter().map(|x| (x - largest).exp())));
    (row.iter().map(|x| (x - largest).exp() / total).collect(), largest + total.ln())
}

fn extreme(row: &[f64], largest: bool) -> usize {
    let beats = |best, i| if largest { row[i] > row[best] } else { row[i] < row[best] };
    let first = || (0..row.len()).fold(0, |best, i| if beats(best, i) { i } else { best });
    row.iter().position(|x| x.is_nan()).unwrap_or_else(first)
}

fn logsumexp(row: &[f64]) -> Truth {
    let (shares, value) = softmax(row);
    let terms = row.iter().zip(shares).filter(|(_, share)| *share > 0.0);
    Truth { sensitivity: terms.map(|(x, share)| x.abs() * share).sum(), ..Truth::exact(value) }
}

/// That of each start of the row. A short one often has a term that dwarfs the rest, which `ln_1p` keeps.
fn logcumsumexp(row: &[f64]) -> Vec<Truth> {
    let of_start = |row: &[f64]| {
        let top = extreme(row, true);
        let others = (0..row.len()).filter(|&i| i != top).map(|i| (row[i] - row[top]).exp());
        let value = row[top] + if row[top].is_finite() { rounded(sum(others)).ln_1p() } else { 0.0 };
        Truth { value, ..logsumexp(row) }
    };
    (0..row.len()).map(|end| of_start(&row[..=end])).collect()
}

/// The order in which NaN is the largest.
pub(super) fn compare(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

fn argsort(row: &[f64], descending: bool) -> Vec<usize> {
    let mut order: Vec<_> = (0..row.len()).collect();
    order.sort_by(|&a, &b| if descending { compare(row[b], row[a]) } else { compare(row[a], row[b]) });
    order
}

/// The columns that are not NaN, in order; or none, if a NaN is not skipped.
fn ranked(spec: &Spec, row: &[f64]) -> Vec<usize> {
    let is_spoilt = !spec.skip_nan && row.iter().any(|x| x.is_nan());
    argsort(row, false).into_iter().filter(|&column| !(is_spoilt || row[column].is_nan())).collect()
}

fn ranks(spec: &Spec, row: &[f64]) -> Vec<Truth> {
    let (mut ranks, mut below) = (vec![Truth::exact(f64::NAN); row.len()], 0);
    for (distinct, tie) in ranked(spec, row).chunk_by(|&a, &b| row[a] == row[b]).enumerate() {
        for (place, &column) in tie.iter().enumerate() {
            let twice = match spec.ties {
                Ties::Min => 2 * (below + 1),
                Ties::Max => 2 * (below + tie.len()),
                Ties::Dense => 2 * (distinct + 1),
                Ties::Ordinal => 2 * (below + place + 1),
                _ => 2 * below + tie.len() + 1,
            };
            ranks[column] = Truth::exact(twice as f64 / 2.0);
        }
        below += tie.len();
    }
    ranks
}

fn false_discovery_control(spec: &Spec, row: &[f64]) -> Vec<Truth> {
    let (mut adjusted, order, mut least) =
        (vec![Truth::exact(f64::NAN); row.len()], ranked(spec, row), 1.0_f64);
    if order.iter().all(|&column| (0.0..=1.0).contains(&row[column])) {
        for (place, &column) in order.iter().enumerate().rev() {
            least = least.min(row[column] * order.len() as f64 / (place + 1) as f64);
            adjusted[column] = Truth::exact(least);
        }
    }
    adjusted
}

/// Where a quantile lies among `n` sorted values, counting from 0. `q` is a fraction of `unit`.
fn position(method: Method, q: f64, unit: f64, n: f64) -> f64 {
    let (of_all, of_gaps) = (n * q / unit, (n - 1.0) * q / unit);
    let position = match method {
        Method::InvertedCdf => of_all.ceil() - 1.0,
        Method::AveragedInvertedCdf => (of_all.ceil() + of_all.floor() - 1.0) / 2.0,
        Method::ClosestObservation => of_all.round_ties_even() - 1.0,
        Method::InterpolatedInvertedCdf => of_all - 1.0,
        Method::Hazen => of_all - 0.5,
        Method::Weibull => (n + 1.0) * q / unit - 1.0,
        Method::Linear => of_gaps,
        Method::MedianUnbiased => ((3.0 * n + 1.0) * q / unit - 2.0) / 3.0,
        Method::NormalUnbiased => (n + 0.25) * q / unit - 0.625,
        Method::Lower => of_gaps.floor(),
        Method::Higher => of_gaps.ceil(),
        Method::Midpoint => (of_gaps.floor() + of_gaps.ceil()) / 2.0,
        Method::Nearest => of_gaps.round_ties_even(),
        Method::NearestDown => (of_gaps - 0.5).ceil(),
        _ => unreachable!("{method} has no reference"),
    };
    position.clamp(0.0, n - 1.0)
}

impl Answer {
    /// `q_weight` is the epsilon of f64, in which `q` is given, over that of the result.
    pub fn of(spec: &Spec, row: &[f64], q_weight: f64) -> Self {
        let (mut answer, n) = (Self::default(), row.len() as f64);
        match spec.kind {
            Kind::Sum | Kind::Mean => {
                let (row, unit) = in_range(row);
                let (sum, count) = (sum(row.into_iter()), if spec.kind == Kind::Mean { n } else { 1.0 });
                let [value, sensitivity] = [rounded(sum), sum.sensitivity].map(|x| x / count * unit);
                answer.values.push(Truth { sensitivity, ..Truth::exact(value) });
            }
            Kind::Var | Kind::Std => {
                let (row, unit) = in_range(row);
                let variance = spread(&row, spec.ddof).1;
                let value = if spec.kind == Kind::Var { variance * unit } else { variance.sqrt() };
                answer.values.push(Truth::exact(value * unit));
            }
            Kind::LogSumExp => answer.values.push(logsumexp(row)),
            Kind::LogCumSumExp => answer.values = logcumsumexp(row),
            Kind::RankData => answer.values = ranks(spec, row),
            Kind::FalseDiscoveryControl => answer.values = false_discovery_control(spec, row),
            Kind::CumSum => answer.values = running(row.iter().copied()),
            Kind::Min | Kind::ArgMin => answer.pick(spec, row, vec![extreme(row, false)]),
            Kind::Max | Kind::ArgMax => answer.pick(spec, row, vec![extreme(row, true)]),
            Kind::Sort | Kind::ArgSort | Kind::TopK => {
                let mut order = argsort(row, spec.descending);
                order.truncate(spec.k.unwrap_or(row.len()));
                answer.pick(spec, row, order);
            }
            _ => answer.quantiles(spec, row, q_weight),
        }
        answer
    }

    fn pick(&mut self, spec: &Spec, row: &[f64], columns: Vec<usize>) {
        let value = |column: usize| if spec.kind.has_gradient() { row[column] } else { column as f64 };
        self.values = columns.iter().map(|&column| Truth::exact(value(column))).collect();
        self.picks =
            columns.iter().enumerate().map(|(number, &column)| (number, column, Truth::exact(1.0))).collect();
        self.indices = columns;
    }

    fn quantiles(&mut self, spec: &Spec, row: &[f64], q_weight: f64) {
        let (order, count) = (argsort(row, false), row.iter().filter(|x| !x.is_nan()).count());
        let unit = if spec.kind == Kind::Percentile { 100.0 } else { 1.0 };
        for (number, &q) in spec.q.as_deref().unwrap_or(&[0.5]).iter().enumerate() {
            let gives_nan = count == 0 || (count < row.len() && !spec.skip_nan);
            let position =
                if gives_nan { count as f64 } else { position(spec.method, q, unit, count as f64) };
            let (below, above, share) =
                (order[position as usize], order[position.ceil() as usize], position.fract());
            let (a, b, slack) = (row[below], row[above], (position + 1.0) * q_weight);
            self.values.push(match () {
                () if a == b || share == 0.0 => Truth::exact(a),
                () if !(a.is_finite() && b.is_finite()) => Truth::exact(a + b),
                () => Truth {
                    sensitivity: a.abs() * (1.0 - share)
                        + b.abs() * share
                        + (b / 2.0 - a / 2.0) * 2.0 * slack,
                    ..Truth::exact(a * (1.0 - share) + b * share)
                },
            });
            let weight = |value| Truth { sensitivity: slack, ..Truth::exact(value) };
            self.picks.extend([(number, below, weight(1.0 - share)), (number, above, weight(share))]);
        }
    }

    /// The gradient in a finite row, given the upstream gradient of each value.
    pub fn gradient(&self, spec: &Spec, row: &[f64], upstream: &[f64]) -> Vec<Truth> {
        let n = row.len() as f64;
        let scaled = |partial: f64, scale: f64| Truth {
            sensitivity: (upstream[0] * scale).abs(),
            ..Truth::exact(upstream[0] * partial)
        };
        match spec.kind {
            Kind::Sum => vec![scaled(1.0, 0.0); row.len()],
            Kind::Mean => vec![scaled(1.0 / n, 0.0); row.len()],
            Kind::Var | Kind::Std => {
                let (row, unit) = in_range(row);
                let (deviations, variance) = spread(&row, spec.ddof);
                let partial = |deviation: f64| match deviation / (n - spec.ddof as f64) {
                    share if spec.kind == Kind::Var => 2.0 * share * unit,
                    share if variance > 0.0 => share / variance.sqrt(),
                    _ => 0.0,
                };
                deviations.iter().map(|&x| scaled(partial(x), partial(variance.sqrt()))).collect()
            }
            Kind::LogSumExp => softmax(row).0.into_iter().map(|share| scaled(share, 0.0)).collect(),
            Kind::CumSum => running(upstream.iter().rev().copied()).into_iter().rev().collect(),
            Kind::LogCumSumExp => {
                let mut gradient = vec![Truth::default(); row.len()];
                for (end, &upstream) in upstream.iter().enumerate() {
                    let shares = gradient.iter_mut().zip(softmax(&row[..=end]).0);
                    shares.for_each(|(sum, share)| sum.add(upstream, Truth::exact(share)));
                }
                gradient
            }
            _ => {
                let mut gradient = vec![Truth::default(); row.len()];
                self.picks
                    .iter()
                    .for_each(|&(number, column, weight)| gradient[column].add(upstream[number], weight));
                gradient
            }
        }
    }
}

fn running(terms: impl Iterator<Item = f64>) -> Vec<Truth> {
    let mut sum = Truth::default();
    let step = |term| {
        sum.add(1.0, Truth::exact(term));
        sum
    };
    terms.map(step).collect()
}
