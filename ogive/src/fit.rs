//! Maximum likelihood fits of GLMs to tensors, with standard errors and tests.
//!
//! A [`Model`] says what to fit, [`Data`] holds the tensors, and a [`Fit`] has the results of one response, on the host.
//!
//! ```
//! use ogive::burn::prelude::*;
//! use ogive::dist::PoissonLog;
//! use ogive::fit::Data;
//!
//! let device = Device::flex();
//! let x = Tensor::<2>::from_floats([[0.0], [0.0], [1.0], [1.0]], &device);
//! let y = Tensor::<1, Int>::from_ints([1, 3, 7, 9], &device);
//!
//! let fit = PoissonLog::model().fit(&Data::new(y, x))?;
//! assert!(fit.converged());
//! assert!((fit.estimate("beta[0]")?.value - 4_f64.ln()).abs() < 1e-5);
//! # Ok::<_, ogive::Error>(())
//! ```

use std::cell::{Cell, RefCell};

use burn::tensor::Tensor;
use burn::tensor::kind::Basic;
use ogive_core::fit::{self, Chunk};
pub use ogive_core::fit::{Estimate, Fit, Model, Progress, Rows, Status, Test};
use ogive_core::op::ArgRole;
use ogive_core::{Array, Backend, Error, ErrorKind, Memory, Op, Result, View};

use crate::argument::{Input, input};
use crate::call::{User, lend};

/// Rows to fit or to predict at: a design `x` of shape `[N, K]`, with no column of ones, and what goes with it.
///
/// `y` is `[N]`, or `[N, G]` for G responses. The other tensors broadcast to `[N, G]`. A vector among them has a value
/// for each row, but with a matrix `y` that of a fixed parameter has one for each response. All are on one device, and
/// those of floats have one type, which the fit computes in. No gradient flows back to them.
#[derive(Clone, Debug)]
pub struct Data {
    named: Vec<(String, Input)>,
}

/// The fitted distribution at some rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// `alpha + x beta + offset`, which is `[N, 1]`, or `[N, C]` for C categories.
    pub predictor: Tensor<2>,
    /// The mean of the outcome, if the family states it.
    pub mean: Option<Tensor<1>>,
    /// Its variance, likewise.
    pub variance: Option<Tensor<1>>,
    /// For an ordered or a categorical outcome, the probability of each class, `[N, C]`.
    pub probabilities: Option<Tensor<2>>,
}

impl Data {
    /// The outcomes `y` and the design `x`.
    pub fn new<const D: usize>(y: Tensor<D, impl Basic>, x: Tensor<2, impl Basic>) -> Self {
        Self::at(x).given("y", y)
    }

    /// New rows, with no outcomes, to [`predict`](Self::predict) at.
    pub fn at(x: Tensor<2, impl Basic>) -> Self {
        Self { named: Vec::new() }.given("x", x)
    }

    /// Adds a known term to the linear predictor, such as the logarithm of an exposure.
    #[must_use]
    pub fn offset<const D: usize>(self, offset: Tensor<D, impl Basic>) -> Self {
        self.given("offset", offset)
    }

    /// How many times each row counts. A row whose weight is 0 may hold anything.
    #[must_use]
    pub fn weights<const D: usize>(self, weights: Tensor<D, impl Basic>) -> Self {
        self.given("weights", weights)
    }

    /// Any other argument of the GLM: the trials `n`, or a parameter such as `phi`, which is then held fixed.
    #[must_use]
    pub fn given<const D: usize>(mut self, name: &str, values: Tensor<D, impl Basic>) -> Self {
        self.named.push((name.into(), input(values)));
        self
    }

    /// [`given`](Self::given) with one number for all rows.
    #[must_use]
    pub fn fixed(mut self, name: &str, value: f64) -> Self {
        self.named.push((name.into(), Input::Number(value)));
        self
    }

    /// The fitted distribution at these rows, which need whatever the fit was given but `y` and the weights.
    ///
    /// For its log probabilities, cdf and quantiles, call a family's [`fitted`](crate::formula::Family::fitted).
    pub fn predict(&self, fit: &Fit) -> Result<Prediction> {
        let present = Cell::new([false; 3]);
        let mut tensors =
            lend(fit.op(), self.arguments(fit.op())?, Predict { fit, present: &present })?.into_iter();
        let predictor = Tensor::from_bridge(tensors.next().expect("there is always a predictor"));
        let [mean, variance, probabilities] =
            present.get().map(|is_present| is_present.then(|| tensors.next()).flatten());
        let [mean, variance] = [mean, variance].map(|moment| moment.map(Tensor::from_bridge));
        Ok(Prediction { predictor, mean, variance, probabilities: probabilities.map(Tensor::from_bridge) })
    }

    /// In the order of the op's arguments.
    pub(crate) fn arguments(&self, op: &'static Op) -> Result<Vec<Option<Input>>> {
        let mut args = vec![None; op.args().len()];
        for (name, values) in &self.named {
            if args[if name == "y" { 0 } else { op.position(name)? }].replace(values.clone()).is_some() {
                return Err(Error::new(ErrorKind::Argument, format_args!("{name} is given twice")));
            }
        }
        Ok(args)
    }
}

impl Rows for Data {
    fn lend(&self, op: &'static Op, user: &mut dyn FnMut(&dyn Chunk) -> Result<()>) -> Result<()> {
        lend(op, self.arguments(op)?, Visit { op, user: RefCell::new(user) }).map(drop)
    }
}

fn arrays<'a, M: Memory>(
    op: &Op,
    backend: &'a dyn Backend<Memory = M>,
    args: &[Option<View<'a, M>>],
) -> Result<fit::Data<'a, M>> {
    let given = op.args().iter().zip(args).filter_map(|(arg, values)| Some((arg, values.clone()?)));
    let (design, others): (Vec<_>, Vec<_>) = given.partition(|(arg, _)| arg.role() == ArgRole::Design);
    let (_, x) =
        design.into_iter().next().ok_or_else(|| Error::new(ErrorKind::Argument, "it is not a GLM"))?;
    Ok(others
        .into_iter()
        .fold(fit::Data::at(backend, x), |data, (arg, values)| data.given(arg.name(), values)))
}

struct Visit<F> {
    op: &'static Op,
    user: RefCell<F>,
}

impl<F: FnMut(&dyn Chunk) -> Result<()>> User for Visit<F> {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
    ) -> Result<Vec<Array<M>>> {
        self.user.borrow_mut()(&arrays(self.op, backend, args)?).map(|()| Vec::new())
    }
}

/// Gives the predictor, then those of the other three arrays that it marks as `present`.
struct Predict<'a> {
    fit: &'a Fit,
    present: &'a Cell<[bool; 3]>,
}

impl User for Predict<'_> {
    fn run<M: Memory>(
        &self,
        backend: &dyn Backend<Memory = M>,
        args: &[Option<View<'_, M>>],
    ) -> Result<Vec<Array<M>>> {
        let fit::Prediction { predictor, mean, variance, probabilities, .. } =
            self.fit.predict(&arrays(self.fit.op(), backend, args)?)?;
        let others = [mean, variance, probabilities];
        self.present.set(others.each_ref().map(Option::is_some));
        Ok([predictor].into_iter().chain(others.into_iter().flatten()).collect())
    }
}
