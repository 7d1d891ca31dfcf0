//! Draws and their gradients against a family's cdf. The key is fixed, so a backend that passes always does.

use ogive_core::{DType, Memory};

use super::cases::{Law, cases, outcome_shape, shapes};
use super::{Verdict, draw, options, sampler};
use crate::cases::Numbers;
use crate::check::{Context, ensure};

/// The most standard errors that a share or a mean may be off by.
pub(super) const LIMIT: f64 = 5.0;
/// The first draws only choose the points at which the others are counted.
const PILOT: usize = 512;

pub(super) fn check<M: Memory>(context: &Context<'_, M>, family: &str, dtype: DType) -> Verdict {
    let (law, lists) = cases(family);
    lists.iter().try_for_each(|list| {
        one_case(context, family, dtype, law, list)
            .map_err(|stop| stop.during(format_args!("{family}{list:?}")))
    })
}

fn one_case<M: Memory>(
    context: &Context<'_, M>,
    family: &str,
    dtype: DType,
    law: Law,
    list: &[f64],
) -> Verdict {
    let (specs, is_discrete) = (sampler(family).args(), sampler(family).is_discrete());
    let [count, differentiated] = if context.settings.quick { [20_000, 300] } else { [100_000, 1500] };
    let mut rest = list.iter();
    let required = specs.iter().filter(|spec| !spec.is_optional()).enumerate();
    let args: Vec<_> = required
        .map(|(index, spec)| {
            let (own, shape) =
                (if spec.is_discrete() { DType::I32 } else { dtype }, shapes(family).get(index));
            Numbers::new(own, shape.unwrap_or(&&[][..]), |_| {
                *rest.next().expect("a case has every parameter")
            })
        })
        .collect();
    let parameters = args.iter().flat_map(|arg| arg.values.iter().copied()).collect();
    let case = Case { law, parameters, dtype, is_discrete };

    let row = outcome_shape(family);
    let (len, shape) = (row.iter().product::<usize>(), |count| [&[count], row].concat());
    let last_of_each =
        |draws: &Numbers| -> Vec<_> { draws.values.chunks(len).map(|row| row[len - 1]).collect() };
    let draws = last_of_each(
        &draw(context.backend, family, &args, None, &options(dtype, &shape(count)).checked())?[0],
    );
    case.check_draws(&draws)?;
    if is_discrete || args.is_empty() {
        return Ok(());
    }

    // Each draw gets parameters of its own, so that its gradient is not summed.
    let repeated = |arg: &Numbers| {
        let shape = [&[differentiated], &arg.shape[..]].concat();
        Numbers::new(dtype, &shape, |index| arg.values[index % arg.values.len()])
    };
    let upstream = Numbers::new(dtype, row, |index| f64::from(index == len - 1));
    let options = options(dtype, &shape(differentiated)).wanted((0..args.len()).collect());
    let results =
        draw(context.backend, family, &Vec::from_iter(args.iter().map(repeated)), Some(&upstream), &options)?;
    let (draws, mut position) = (last_of_each(&results[0]), 0);
    for (spec, gradients) in specs.iter().zip(&results[1..]) {
        let size = gradients.values.len() / differentiated;
        for element in 0..size {
            let slopes: Vec<_> = gradients.values[element..].iter().step_by(size).copied().collect();
            case.check_slopes(&draws, &slopes, position, spec.name())?;
            position += 1;
        }
    }
    Ok(())
}

struct Case {
    law: Law,
    parameters: Vec<f64>,
    dtype: DType,
    is_discrete: bool,
}

impl Case {
    fn cdf(&self, x: f64) -> f64 {
        self.law.cdf(x, &self.parameters, self.is_discrete)
    }

    fn support(&self) -> [f64; 2] {
        (self.law.support)(&[&[0.0], &self.parameters[..]].concat())
    }

    /// Whether `x` is so near an end of the support, or of the type's range, that rounding piles draws up there.
    fn is_at_an_end(&self, x: f64) -> bool {
        let (epsilon, least) = if self.dtype == DType::F64 { (1e-12, 1e-300) } else { (1e-5, 1e-35) };
        let is_near = |end: f64| end.is_finite() && (x - end).abs() < least + epsilon * end.abs();
        !self.is_discrete && (self.support().into_iter().any(is_near) || x.abs() * least > 1.0)
    }

    fn check_draws(&self, draws: &[f64]) -> Verdict {
        let [low, high] = self.support();
        let is_inside = |&x: &f64| low < x && x < high || self.is_discrete && (x == low || x == high);
        if let Some(x) = draws.iter().find(|x| !is_inside(x)) {
            return Err(crate::Stop::Failed(format!("the draw {x:?} is not inside the support")));
        }
        let (mut pilot, draws) = (draws[..PILOT].to_vec(), &draws[PILOT..]);
        pilot.sort_by(f64::total_cmp);
        let (median, quartile_gap) = (pilot[PILOT / 2], pilot[PILOT * 3 / 4] - pilot[PILOT / 4]);
        let ranks = (0..PILOT).filter(|&rank| rank % 16 == 0 || rank.min(PILOT - 1 - rank) < 4);
        let mut points: Vec<_> = ranks.map(|rank| pilot[rank]).filter(|&x| !self.is_at_an_end(x)).collect();
        points.dedup();
        ensure!(!points.is_empty(), "every draw is at an end of the support");
        let mut between = vec![0; points.len() + 1];
        draws.iter().for_each(|x| between[points.partition_point(|point| point < x)] += 1);
        let mut found = 0;
        for (&point, more) in points.iter().zip(between) {
            found += more;
            share(found, draws.len(), self.cdf(point), &format!("are at most {point:?}"))?;
        }
        if self.is_discrete && quartile_gap > 1000.0 {
            share(draws.iter().filter(|&&x| x % 2.0 == 1.0).count(), draws.len(), 0.5, "are odd")?;
        }
        if self.is_at_an_end(median) {
            return Ok(());
        }
        let low_pairs = draws.chunks_exact(2).filter(|pair| pair[0].max(pair[1]) <= median).count();
        share(low_pairs, draws.len() / 2, self.cdf(median).powi(2), "pairs are both at most the median")
    }

    /// Where a draw `x` moves as its law does, `density(x) slope + dF / dparameter` is 0. Any other valid path makes
    /// it 0 on average, with any weight that depends on `x`.
    fn check_slopes(&self, draws: &[f64], slopes: &[f64], position: usize, name: &str) -> Verdict {
        ensure!(slopes.iter().all(|slope| slope.is_finite()), "d_{name} is not finite");
        let (parameter, [low, high]) = (self.parameters[position], self.support());
        if parameter.is_infinite() {
            ensure!(slopes.iter().all(|&slope| slope == 0.0), "d_{name} is not 0 at infinity");
            return Ok(());
        }
        let size = if parameter == 0.0 { 1.0 } else { parameter.abs() };
        let [before, after] = [-1e-6, 1e-6].map(|step| {
            let mut moved = self.parameters.clone();
            moved[position] += step * size;
            moved
        });
        let (mut terms, mut magnitude) = (Vec::new(), 0.0);
        for (&x, slope) in draws.iter().zip(slopes).filter(|&(&x, _)| !self.is_at_an_end(x)) {
            let step = (1e-6 * x.abs().max(1.0)).min(1e-3 * (x - low).min(high - x));
            let ([left, right], at) =
                ([x - step, x + step].map(|x| self.cdf(x)), |p| self.law.cdf(x, p, false));
            let moved = (at(&after) - at(&before)) / 2e-6;
            terms.push([(right - left) / (2.0 * step) * slope * size + moved, left + right - 1.0]);
            magnitude += moved.abs();
        }
        for power in [0, 1] {
            let weighted = terms.iter().map(|[term, weight]| term * weight.powi(power));
            let (sum, error) = (weighted.clone().sum::<f64>(), weighted.map(|x| x * x).sum::<f64>().sqrt());
            let allowed = LIMIT * error + 1e-3 * magnitude + 1e-6 * terms.len() as f64;
            ensure!(sum.abs() <= allowed, "d_{name} is biased by {:.2e} of its size", sum / magnitude);
        }
        Ok(())
    }
}

/// Fails unless `found` of `count` fits this `chance`.
pub(super) fn share(found: usize, count: usize, chance: f64, what: &str) -> Verdict {
    let expected = count as f64 * chance;
    let error = (expected * (1.0 - chance) + 1.0).sqrt();
    ensure!(
        (found as f64 - expected).abs() <= LIMIT * error,
        "{found} of {count} {what}, not about {expected:.0}"
    );
    Ok(())
}
