//! A first look at the data: its shape, where its columns lie, and what is wrong with it.

use std::slice::from_ref;

use super::data::{Arrays, part};
use super::problem::Likelihood;
use super::sums::{add, host};
use crate::map_step::{MapStep, X};
use crate::op::{Arg, ArgRole, ArgSet, Domain, Options};
use crate::real::select;
use crate::stats::{Kind, Statistic};
use crate::{DType, Layout, Memory, Result, Standardisation, Typed, View, error::fail, setup};

/// So many evenly spaced rows tell well enough where the columns lie.
const SAMPLE: usize = 2048;
/// With weights every row is looked at, this many at a time.
const BLOCK: usize = 1 << 20;

/// What all chunks of a fit share.
#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub columns: usize,
    pub responses: usize,
    pub dtype: DType,
    /// The op's arguments that the data hold, apart from `x`.
    pub given: ArgSet,
}

impl Shape {
    pub(super) fn of<M: Memory>(arrays: &Arrays<'_, M>) -> Self {
        let (columns, given) = (arrays.x.shape()[1], arrays.given());
        Self { columns, responses: arrays.responses, dtype: arrays.dtype, given }
    }

    pub fn require(&self, other: &Self) -> Result<()> {
        if other.given != self.given {
            fail!(Argument, "it has other arrays than the first chunk");
        }
        if other != self {
            let [own, first] = [other, self].map(|shape| {
                format!("{} columns and {} responses in {}", shape.columns, shape.responses, shape.dtype)
            });
            fail!(Shape, "it has {own}, but the first chunk has {first}");
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Survey {
    pub shape: Shape,
    pub rows: usize,
    /// One more than the highest outcome, if outcomes are classes.
    pub classes: f64,
    /// For each column, of the values that were looked at: their number, that times their centre, and the sum of their sizes.
    pub totals: [Vec<f64>; 3],
}

static IS_COUNTED: MapStep = MapStep::new("is_counted", |x| select(x[0].gt(0.0), 1.0, 0.0));

static COLUMN_TOTALS: MapStep<[X; 3]> = MapStep::new("column_totals", |x| {
    [x[0].lit(1.0), x[0], x[0].abs()].map(|term| select(x[0].is_finite() & x[1].gt(0.0), term, 0.0))
});

/// From a value, whether it counts, the centre so far and the mean size: a weight, and that times the way to the value.
static TOWARDS_MEDIAN: MapStep<[X; 2]> = MapStep::new("towards_median", |x| {
    let gap = x[0] - x[2];
    let weight = x[3] / (gap.abs() + x[3] * gap.epsilon());
    [weight, weight * gap].map(|term| select((weight * gap).is_finite() & x[1].gt(0.0), term, 0.0))
});

static CLASS: MapStep = MapStep::new("class", |x| select(x[0].is_finite() & x[1].gt(0.0), x[0], 0.0));

impl Survey {
    /// Of rows that have not been looked at.
    pub(super) fn blank(shape: Shape, rows: usize) -> Self {
        Self { totals: [(); 3].map(|()| vec![0.0; shape.columns]), shape, rows, classes: 0.0 }
    }

    pub(super) fn of<M: Memory>(arrays: &Arrays<'_, M>) -> Result<Self> {
        arrays.require_data()?;
        let (shape, rows, &Arrays { backend, dtype, .. }) = (Shape::of(arrays), arrays.rows(), arrays);
        let has_classes = !matches!(arrays.likelihood, Likelihood::Scalar(_));
        let mut survey = Self::blank(shape, rows);
        let (one, weights) =
            (setup::filled(backend, 1.0, dtype, &[1, 1])?, arrays.with_role(ArgRole::Weights));
        for start in (0..rows).step_by(BLOCK) {
            let range = start..rows.min(start + BLOCK);
            let count =
                |own: View<'_, M>| IS_COUNTED.run(backend, from_ref(&own), dtype, &[own.shape()[0], 1]);
            let counted =
                weights.as_ref().map(|weights| count(part(weights, 0, range.clone()))).transpose()?;
            let all = [part(&arrays.x, 0, range.clone()), counted.as_ref().unwrap_or(&one).view()];
            let sample =
                all.each_ref().map(|matrix| matrix.with(|layout| every(layout, (rows / SAMPLE) | 1)));
            let totals = column_totals(arrays, if weights.is_some() { &all } else { &sample }, &sample)?;
            survey.totals.iter_mut().zip(&totals).for_each(|(sums, terms)| add(sums, terms));
            if has_classes {
                let y = part(arrays.args[0].as_ref().expect("it was required"), 0, range);
                let classes = CLASS.run(backend, &[y.clone(), all[1].clone()], dtype, y.shape())?;
                let highest = Statistic::new(Kind::Max).run(backend, &classes.view())?.value;
                survey.classes = survey.classes.max(host(backend, &highest)?[0].floor() + 1.0);
            }
        }
        Ok(survey)
    }

    pub fn merge(&mut self, other: &Self) -> Result<()> {
        self.shape.require(&other.shape)?;
        (self.rows, self.classes) = (self.rows + other.rows, self.classes.max(other.classes));
        self.totals.iter_mut().zip(&other.totals).for_each(|(sums, terms)| add(sums, terms));
        Ok(())
    }

    pub fn standardisation(&self, intercept: bool) -> Standardisation {
        let [counts, sums, sizes] = &self.totals;
        let is_f32 = self.shape.dtype == DType::F32;
        let means = |totals: &[f64]| {
            let mean = |(total, count): (&f64, &f64)| Some(total / count).filter(|mean| mean.is_finite());
            totals.iter().zip(counts).map(mean).collect::<Vec<_>>()
        };
        let centre = |mean: Option<f64>| {
            mean.filter(|_| intercept).map_or(0.0, |mean| if is_f32 { (mean as f32).into() } else { mean })
        };
        let most = if is_f32 { 120.0 } else { 1000.0 };
        let factor = |size: Option<f64>| {
            size.filter(|&size| size > 0.0)
                .map_or(1.0, |size| (-size.log2().round()).clamp(-most, most).exp2())
        };
        Standardisation {
            intercept,
            centres: means(sums).into_iter().map(centre).collect(),
            factors: means(sizes).into_iter().map(factor).collect(),
        }
    }
}

/// [`Survey::totals`] of some `rows`, each with whether it counts. A `sample` of them moves each mean towards the median.
///
/// A far outlier ends up with next to no information. A mean that it had dragged along would leave the other rows
/// nearly collinear with the intercept.
fn column_totals<M: Memory>(
    arrays: &Arrays<'_, M>,
    rows: &[View<'_, M>],
    sample: &[View<'_, M>],
) -> Result<[Vec<f64>; 3]> {
    let (&Arrays { backend, dtype, .. }, shape) = (arrays, [1, arrays.x.shape()[1]]);
    let totals = COLUMN_TOTALS.run_all(backend, rows, dtype, &shape)?;
    let [counts, sums, sizes] =
        [host(backend, &totals[0])?, host(backend, &totals[1])?, host(backend, &totals[2])?];
    let means = |totals: &[f64]| {
        totals.iter().zip(&counts).map(|(total, count)| total / count.max(1.0)).collect::<Vec<_>>()
    };
    let (mut centres, size) = (means(&sums), setup::numbers(backend, dtype, means(&sizes).into_iter())?);
    // Weiszfeld's iteration. Each round divides an outlier's pull by the number of rows.
    for _ in 0..3 {
        let centre = setup::numbers(backend, dtype, centres.iter().copied())?;
        let totals = TOWARDS_MEDIAN.run_all(
            backend,
            &[sample, &[centre.view(), size.view()]].concat(),
            dtype,
            &shape,
        )?;
        let moves = host(backend, &totals[1])?
            .into_iter()
            .zip(host(backend, &totals[0])?)
            .map(|(pull, weight)| pull / weight);
        centres
            .iter_mut()
            .zip(moves)
            .filter(|(_, way)| way.is_finite())
            .for_each(|(centre, way)| *centre += way);
    }
    let sums = centres.iter().zip(&counts).map(|(centre, count)| centre * count).collect();
    Ok([counts, sums, sizes])
}

/// Every `step`th row of a matrix.
fn every(layout: &Layout, step: usize) -> Layout {
    let (shape, strides) = (layout.shape(), layout.strides());
    Layout::new(
        &[shape[0].div_ceil(step), shape[1]],
        &[strides[0] * step as isize, strides[1]],
        layout.offset(),
    )
}

/// See [`Chunk::explain`](super::Chunk::explain).
pub(super) fn explain<M: Memory>(arrays: &Arrays<'_, M>) -> Result<()> {
    let Arrays { backend, op, dtype, .. } = *arrays;
    let weights = arrays.with_role(ArgRole::Weights);
    Arg::data("x", Domain::FINITE).check(backend, &arrays.x, weights.clone(), &[arrays.rows(), 1])?;
    // Vectors are reported as vectors.
    let is_vector = arrays.original.iter().flatten().all(|values| values.shape().len() < 2);
    let args = if is_vector { &arrays.original } else { &arrays.args };
    let last = args.len() - 1;
    let check =
        |arg: Arg, values: &View<'_, M>| arg.check(backend, values, args[last].clone(), values.shape());
    if let Some(weights) = &args[last] {
        Arg::data("weights", Domain::NON_NEGATIVE).check(backend, weights, None, &[])?;
    }
    for (index, (&arg, values)) in op.args().iter().zip(args).enumerate().take(last) {
        // A categorical offset has more columns than the weights.
        let by_class = index > 0 && matches!(arrays.likelihood, Likelihood::Categorical);
        match values {
            Some(values) if by_class => arg.check(backend, values, weights.clone(), &[arrays.rows(), 1])?,
            Some(values) => check(arg, values)?,
            None => {}
        }
    }
    let Likelihood::Scalar(family) = arrays.likelihood else { return Ok(()) };

    // The rules between arguments are checked with the fitted ones at plain values.
    let density = op.base_density().expect("a GLM has one");
    let plain = |arg: &Arg| setup::filled(backend, super::problem::Bounds::of(arg).at(0.0)[0], dtype, &[]);
    let plain = density.args().iter().map(plain).collect::<Result<Vec<_>>>()?;
    let own = (0..plain.len() - 1).map(|index| {
        let given = family.position_in_glm(index).and_then(|position| args[position].clone());
        given.or(Some(plain[index].view()))
    });
    let own: Vec<_> = own.chain([args[last].clone()]).collect();
    density.run(backend, &own, None, &Options::default().sum(&[]).checked())?;

    let (y, outcomes) = (op.args()[0], args[0].as_ref().expect("it was required"));
    let inside = match y.domain().ends() {
        _ if y.is_discrete() => return Ok(()),
        [0.0, 1.0] => Domain::OPEN_UNIT,
        [0.0, _] => Domain::POSITIVE,
        _ => Domain::FINITE,
    };
    check(Arg::data(y.name(), inside), outcomes)
}
