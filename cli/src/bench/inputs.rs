//! Inputs, which are drawn on the device so that nothing large is uploaded.
//!
//! A sampler's kernel can take seconds to compile, so all inputs come from four families.

use ogive_core::density::{BernoulliLogit, NegBinomial2Log, Normal, Uniform};
use ogive_core::op::{self, Arg, Function};
use ogive_core::sample::{Key, Options, Sample, Sampler};
use ogive_core::{Array, Backend, DType, Element, Memory, Num, Op, Real, Result, Typed, View, with_element};

use super::rows::Law;

pub struct Inputs<'a, M: Memory> {
    pub backend: &'a dyn Backend<Memory = M>,
    pub dtype: DType,
    /// The number of arrays drawn so far, which seeds the next.
    drawn: u64,
}

impl<'a, M: Memory> Inputs<'a, M> {
    pub fn new(backend: &'a dyn Backend<Memory = M>, dtype: DType) -> Self {
        Self { backend, dtype, drawn: 0 }
    }

    pub fn number(&self, value: f64) -> Result<Array<M>> {
        with_element!(self.dtype, T => self.backend.upload(&View::scalar(&<T as Element>::from_f64(value))))
    }

    pub fn reals(&mut self, law: Law, shape: &[usize]) -> Result<Array<M>> {
        let (sampler, first, second) = match law {
            Law::Uniform(low, high) => (Uniform::sampler(), low, high),
            Law::Normal(mu, sigma) => (Normal::sampler(), mu, sigma),
            Law::LogUniform(low, high) => {
                let logs = self.reals(Law::Uniform(low.ln(), high.ln()), shape)?;
                return self.apply::<Exp>(&logs);
            }
        };
        self.draw(sampler, &[self.number(first)?.view(), self.number(second)?.view()], shape)
    }

    /// Negative binomial counts, in the shape of `eta`.
    pub fn counts(&mut self, eta: &Array<M>, phi: &Array<M>) -> Result<Array<M>> {
        self.draw(NegBinomial2Log::sampler(), &[eta.view(), phi.view()], eta.shape())
    }

    /// Outcomes of 0 or 1 from the logistic model whose predictor is the first column of `x`.
    pub fn successes(&mut self, x: &Array<M>) -> Result<Array<M>> {
        let eta = x.view().with(|layout| layout.with_axes(&[0]));
        self.draw(BernoulliLogit::sampler(), &[eta], &x.shape()[..1])
    }

    /// For each row, one of `count` equally likely classes.
    pub fn classes(&mut self, rows: usize, count: usize) -> Result<Array<M>> {
        let mut whole_below = |end| {
            let reals = self.reals(Law::Uniform(0.0, end), &[rows])?;
            self.apply::<Floor>(&reals)
        };
        let (whole, zeros) = (whole_below(count as f64)?, whole_below(1.0)?);
        let mut classes = self.backend.allocate(DType::I32, &[rows])?;
        self.backend.join_counts(&whole.view(), &zeros.view(), &mut classes)?;
        Ok(classes)
    }

    fn draw(&mut self, sampler: &Sampler, args: &[View<'_, M>], shape: &[usize]) -> Result<Array<M>> {
        self.drawn += 1;
        let args: Vec<_> = args.iter().cloned().map(Some).collect();
        let options = Options::default().shape(shape).count_type(DType::I32);
        let outputs = sampler.run(self.backend, Key::new(self.drawn), &args, None, &options)?;
        Ok(outputs.value.expect("the value is not skipped"))
    }

    fn apply<F: Function<1>>(&self, x: &Array<M>) -> Result<Array<M>> {
        let outputs =
            Op::function::<F, 1>().run(self.backend, &[Some(x.view())], None, &op::Options::default())?;
        Ok(outputs.value.expect("the value is not skipped"))
    }
}

struct Exp;

impl Function<1> for Exp {
    const NAME: &'static str = "exp";
    const ARGS: [Arg; 1] = [Arg::real("x")];

    fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
        x.exp()
    }
}

struct Floor;

impl Function<1> for Floor {
    const NAME: &'static str = "floor";
    const ARGS: [Arg; 1] = [Arg::real("x")];

    fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
        x.floor()
    }
}
