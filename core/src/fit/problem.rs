//! A model on data of a known shape: which parameters there are, and in what coordinates they are searched.
//!
//! A *point* has the coefficients of the standardised design, then each *dispersion* on a scale with no bounds. That
//! word serves for any other parameter of a family. Cut points count as coefficients.

use super::Model;
use super::survey::{Shape, Survey};
use crate::op::{Arg, ArgRole, Family};
use crate::special::expit;
use crate::{DType, Num, Op, Result, Standardisation, error::fail};

/// Factoring the information of more parameters would take minutes for each step.
const MAX_PARAMETERS: usize = 5000;

#[derive(Clone, Copy)]
pub(super) enum Likelihood {
    Scalar(&'static Family),
    Ordered,
    Categorical,
}

impl Likelihood {
    pub fn of(op: &'static Op) -> Result<Self> {
        Ok(match op.family() {
            Some(family) => Self::Scalar(family),
            None if std::ptr::eq(op, Op::ordered_logistic_glm()) => Self::Ordered,
            None if std::ptr::eq(op, Op::categorical_logit_glm()) => Self::Categorical,
            None => fail!(Argument, "only a GLM can be fitted, and this op is not one"),
        })
    }

    /// Whether [`Data`](super::Data) may hold this argument beside `x`.
    pub fn can_be_given(self, arg: Arg) -> bool {
        match arg.role() {
            ArgRole::Design | ArgRole::Intercept | ArgRole::Coefficients => false,
            role => role != ArgRole::Parameter || matches!(self, Self::Scalar(_)),
        }
    }
}

/// The ends of a parameter's domain.
#[derive(Clone, Copy)]
pub(super) struct Bounds(pub [f64; 2]);

impl Bounds {
    pub fn of(arg: &Arg) -> Self {
        Self(arg.domain().ends())
    }

    pub fn are_infinite(self) -> bool {
        self.0.iter().all(|end| end.is_infinite())
    }

    /// The parameter at the coordinate `t`, which is its log or its logit if it is bounded, and two derivatives in `t`.
    pub fn at(self, t: f64) -> [f64; 3] {
        let [low, high] = self.0;
        match self.0.map(f64::is_finite) {
            [true, true] => {
                let [p, q] = [t, -t].map(|t| expit(Num(t)).0);
                [low + (high - low) * p, (high - low) * p * q, (high - low) * p * q * (q - p)]
            }
            [true, false] => [t.exp()].map(|gap| [low + gap, gap, gap])[0],
            [false, true] => [(-t).exp()].map(|gap| [high - gap, gap, -gap])[0],
            [false, false] => [t, 1.0, 0.0],
        }
    }
}

pub struct Problem {
    pub(super) model: Model,
    pub(super) likelihood: Likelihood,
    pub(super) shape: Shape,
    pub(super) rows: usize,
    pub(super) design: Standardisation,
    /// Of an ordered or a categorical outcome.
    pub(super) classes: usize,
    pub(super) coefficients: usize,
    /// The op's arguments that are fitted dispersions.
    pub(super) dispersions: Vec<usize>,
    pub(super) bounds: Vec<Bounds>,
}

impl Problem {
    /// With no check of whether it can be solved.
    pub(super) fn with_design(
        model: &Model,
        shape: Shape,
        rows: usize,
        design: Standardisation,
    ) -> Result<Self> {
        let (likelihood, args) = (Likelihood::of(model.op)?, model.op.args());
        let is_fitted = |&index: &usize| {
            let arg = args[index];
            arg.role() == ArgRole::Parameter && likelihood.can_be_given(arg) && !shape.given.contains(index)
        };
        let dispersions: Vec<_> = (0..args.len()).filter(is_fitted).collect();
        if let Some(&index) = dispersions.iter().find(|&&index| args[index].is_discrete()) {
            fail!(Argument, "{} takes whole numbers, so it must be given", args[index].name());
        }
        let bounds = dispersions.iter().map(|&index| Bounds::of(&args[index])).collect();
        let (model, coefficients) = (model.clone(), design.width());
        Ok(Self { model, likelihood, shape, rows, design, classes: 0, coefficients, dispersions, bounds })
    }

    pub fn new(model: &Model, survey: &Survey) -> Result<Self> {
        let design = survey.standardisation(model.intercept);
        let mut problem = Self::with_design(model, survey.shape.clone(), survey.rows, design)?;
        let (rows, columns, width) = (survey.rows, survey.shape.columns, problem.design.width());
        if !matches!(problem.likelihood, Likelihood::Scalar(_)) {
            problem.classes = (survey.classes as usize).max(2);
            problem.coefficients = match problem.likelihood {
                Likelihood::Ordered if !model.intercept => {
                    fail!(Argument, "the cut points cannot be left out")
                }
                Likelihood::Ordered => columns.saturating_add(problem.classes - 1),
                _ => width.saturating_mul(problem.classes - 1),
            };
        }
        if rows == 0 || survey.shape.responses == 0 {
            fail!(Shape, "there are {rows} rows and {} responses to fit", survey.shape.responses);
        }
        if !(model.ridge >= 0.0 && model.ridge.is_finite()) {
            fail!(Argument, "the ridge penalty is {}, but must be at least 0 and finite", model.ridge);
        }
        if width > rows && model.ridge == 0.0 {
            let intercept = if model.intercept { " and the intercept" } else { "" };
            fail!(
                Shape,
                "the {columns} columns of x{intercept} outnumber its {rows} rows, so the fit needs a ridge penalty"
            );
        }
        if width == 0 {
            fail!(Shape, "x has no columns, so the model needs an intercept");
        }
        if problem.coefficients > MAX_PARAMETERS {
            let classes = if problem.classes > 0 {
                format!(" and y has {} classes", problem.classes)
            } else {
                String::new()
            };
            fail!(
                TooLarge,
                "x has {columns} columns{classes}, but a fit takes at most {MAX_PARAMETERS} coefficients"
            );
        }
        if let Some(names) = model.names.as_ref().filter(|names| names.len() != columns) {
            fail!(Shape, "there are {} names, but x has {columns} columns", names.len());
        }
        if model.cox_reid && problem.dispersions.len() != 1 {
            let count = problem.dispersions.len();
            fail!(Argument, "the Cox-Reid adjustment needs one fitted dispersion, but there are {count}");
        }
        // For least squares, the usual degrees of freedom are that adjustment.
        problem.model.cox_reid &= !problem.is_least_squares();
        Ok(problem)
    }

    /// The number of parameters.
    pub(super) fn len(&self) -> usize {
        self.coefficients + self.dispersions.len()
    }

    pub(super) fn epsilon(&self) -> f64 {
        if self.shape.dtype == DType::F32 { f32::EPSILON.into() } else { f64::EPSILON }
    }

    /// The share of its terms by which a sum may be off.
    pub(super) fn rounding(&self) -> f64 {
        16.0 * self.epsilon()
    }

    /// Whether it is the normal model with its `sigma` fitted.
    pub(super) fn is_least_squares(&self) -> bool {
        matches!(self.likelihood, Likelihood::Scalar(family) if family.least_squares)
            && self.dispersions.len() == 1
    }

    /// The column of `x` that a coefficient multiplies, if any.
    pub(super) fn column(&self, coefficient: usize) -> Option<usize> {
        match self.likelihood {
            Likelihood::Ordered => Some(coefficient).filter(|&column| column < self.shape.columns),
            _ => (coefficient % self.design.width()).checked_sub(self.design.intercept.into()),
        }
    }

    /// Each dispersion at a point, with two derivatives in its coordinate.
    pub(super) fn dispersions_at<'a>(&'a self, point: &'a [f64]) -> impl Iterator<Item = [f64; 3]> + 'a {
        self.bounds.iter().zip(&point[self.coefficients..]).map(|(bounds, &t)| bounds.at(t))
    }

    /// Turns the coefficients of a point into those of the columns as they came. It is a linear map.
    pub(super) fn unstandardise(&self, point: &mut [f64]) {
        let coefficients = &mut point[..self.coefficients];
        if let Likelihood::Ordered = self.likelihood {
            let (slopes, cuts) = coefficients.split_at_mut(self.shape.columns);
            let shift = self.design.undo(slopes);
            return cuts.iter_mut().for_each(|cut| *cut -= shift);
        }
        for predictor in coefficients.chunks_exact_mut(self.design.width()) {
            let (intercept, slopes) = predictor.split_at_mut(self.design.intercept.into());
            let shift = self.design.undo(slopes);
            intercept.iter_mut().for_each(|intercept| *intercept += shift);
        }
    }
}
