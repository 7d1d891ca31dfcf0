//! What the fits of all responses share: which parameters there are, and what they are called.

use crate::fit::problem::{Likelihood, Problem};
use crate::op::{ArgRole, ArgSet};
use crate::{Array, DType, Dims, Op};

#[derive(Debug)]
pub(in crate::fit) struct Description {
    pub op: &'static Op,
    pub dtype: DType,
    pub given: ArgSet,
    pub names: Vec<String>,
    /// The names of the columns of `x`.
    pub columns: Vec<String>,
    pub classes: usize,
    pub dispersions: usize,
    pub is_least_squares: bool,
    pub ridge: f64,
    pub cox_reid: bool,
    pub sandwich: bool,
    arguments: Vec<Argument>,
}

/// A fitted argument of the op.
#[derive(Debug)]
struct Argument {
    position: usize,
    shape: Dims,
    /// The parameter that each element is, unless it is held at 0.
    parameters: Vec<Option<usize>>,
}

impl Description {
    pub fn new(problem: &Problem) -> Self {
        let (model, columns, width) = (&problem.model, problem.shape.columns, problem.design.width());
        let (op, classes, first) = (model.op, problem.classes, usize::from(model.intercept));
        let argument = |role, shape: &[usize], parameters| {
            let position = op.position_of(role).expect("a GLM of this kind has one");
            Argument { position, shape: shape.into(), parameters }
        };
        let mut arguments = match problem.likelihood {
            Likelihood::Scalar(_) => vec![
                argument(ArgRole::Intercept, &[], vec![model.intercept.then_some(0)]),
                argument(ArgRole::Coefficients, &[columns], (first..width).map(Some).collect()),
            ],
            Likelihood::Ordered => vec![
                argument(ArgRole::Coefficients, &[columns], (0..columns).map(Some).collect()),
                argument(
                    ArgRole::Parameter,
                    &[classes - 1],
                    (columns..problem.coefficients).map(Some).collect(),
                ),
            ],
            Likelihood::Categorical => {
                let by_class =
                    |place: usize| (0..classes).map(move |class| Some(class.checked_sub(1)? * width + place));
                let intercepts = by_class(0).map(|parameter| parameter.filter(|_| model.intercept));
                vec![
                    argument(ArgRole::Intercept, &[classes], intercepts.collect()),
                    argument(
                        ArgRole::Coefficients,
                        &[columns, classes],
                        (first..width).flat_map(by_class).collect(),
                    ),
                ]
            }
        };
        let dispersion = |(parameter, &position)| Argument {
            position,
            shape: Dims::new(),
            parameters: vec![Some(parameter)],
        };
        arguments.extend((problem.coefficients..).zip(&problem.dispersions).map(dispersion));

        let column_names =
            model.names.clone().unwrap_or_else(|| (0..columns).map(|at| format!("beta[{at}]")).collect());
        let mut names = vec![String::new(); problem.len()];
        for Argument { position, shape, parameters } in &arguments {
            let arg = op.args()[*position];
            for (element, parameter) in
                parameters.iter().enumerate().filter_map(|(at, own)| Some((at, (*own)?)))
            {
                names[parameter] = match (arg.role(), shape.len()) {
                    (ArgRole::Coefficients, 1) => column_names[element].clone(),
                    (ArgRole::Coefficients, _) => {
                        format!("{}[{}]", column_names[element / classes], element % classes)
                    }
                    (_, 1) => format!("{}[{element}]", arg.name()),
                    _ => arg.name().into(),
                };
            }
        }
        Self {
            op,
            dtype: problem.shape.dtype,
            given: problem.shape.given,
            names,
            columns: column_names,
            classes,
            dispersions: problem.dispersions.len(),
            is_least_squares: problem.is_least_squares(),
            ridge: model.ridge,
            cox_reid: model.cox_reid,
            sandwich: model.sandwich,
            arguments,
        }
    }

    /// The argument of this name, from one number for each parameter.
    pub fn argument(&self, name: &str, numbers: &[f64]) -> Option<Array> {
        let argument =
            self.arguments.iter().find(|argument| self.op.args()[argument.position].name() == name)?;
        let values = argument.parameters.iter().map(|parameter| parameter.map_or(0.0, |at| numbers[at]));
        Array::from_vec(values.collect(), &argument.shape).ok()
    }
}
