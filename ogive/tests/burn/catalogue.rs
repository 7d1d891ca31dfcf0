//! Every op of the catalogue is reachable from Burn, and takes its arguments in the right order.

use std::collections::BTreeSet;

use ogive::burn::prelude::*;
use ogive::dist::{self, Distribution};
use ogive::formula::{Cdf, Density, InverseCdf};
use ogive::slices::{Array, Cpu, Options};
use ogive::special;
use ogive_core::catalogue;

use crate::support::{Place, assert_close, values};

/// The names of the ops that have been checked.
#[derive(Default)]
struct Reached(BTreeSet<String>);

fn number(value: f64) -> Array {
    Array::from_vec(vec![value], &[]).unwrap()
}

fn vector(value: f64) -> Tensor<1> {
    Place::reference().tensor([value])
}

impl Reached {
    /// Holds a result from Burn to that of the named op on slices.
    fn arrays<const D: usize>(&mut self, name: &str, args: &[Array], actual: Tensor<D>) {
        let op = catalogue::find(name).unwrap_or_else(|| panic!("{name} is not in the catalogue"));
        let args: Vec<_> = args.iter().map(|arg| Some(arg.view())).collect();
        let expected = op.run(&Cpu::serial(), &args, None, &Options::default()).unwrap().value.unwrap();
        assert!(expected.values::<f64>().iter().all(|value| value.is_finite()), "{name} has a bad case");
        assert_eq!(values(actual), expected.values::<f64>(), "{name}");
        self.0.insert(name.to_owned());
    }

    fn numbers(&mut self, name: &str, points: &[f64], rest: &[f64], actual: Tensor<1>) {
        self.arrays(name, &points.iter().chain(rest).copied().map(number).collect::<Vec<_>>(), actual);
    }

    fn density<F: Density<N>, const N: usize>(&mut self, model: &Distribution<F, 1>, y: f64, rest: &[f64]) {
        let suffix = if F::ARGS[0].is_discrete() { "lpmf" } else { "lpdf" };
        for form in [model.log_prob(vector(y)), vector(model.log_prob_scalar(y))] {
            self.numbers(&format!("{}_{suffix}", F::NAME), &[y], rest, form);
        }
        if !F::ARGS[0].is_discrete() {
            let slope = |model: &Distribution<F, 1>| {
                let y = vector(y).require_grad();
                values(y.grad(&(model.log_likelihood(&y) + y.clone()).backward()).unwrap())
            };
            assert_close(&slope(&model.clone().propto()), &slope(model), 1e-14, F::NAME);
        }
    }

    fn cdf<F: Cdf<N>, const N: usize>(&mut self, model: &Distribution<F, 1>, y: f64, rest: &[f64]) {
        self.density(model, y, rest);
        let (at, copy, ends) = (&vector(y), || model.clone(), [y - 1.0, y]);
        let results = [
            ("cdf", &ends[1..], [model.cdf(at), model.try_cdf(at).unwrap()]),
            ("lcdf", &ends[1..], [model.log_cdf(at), copy().left_censored().log_prob(at)]),
            ("lccdf", &ends[1..], [model.log_survival(at), copy().right_censored().log_prob(at)]),
            (
                "linterval",
                &ends,
                [model.log_interval(y - 1.0, at), copy().interval_censored(at).log_prob(y - 1.0)],
            ),
        ];
        let scalars = [
            model.cdf_scalar(y),
            model.log_cdf_scalar(y),
            model.log_survival_scalar(y),
            model.log_interval_scalar(y - 1.0, y),
        ];
        for ((suffix, points, forms), scalar) in results.into_iter().zip(scalars) {
            forms
                .into_iter()
                .chain([vector(scalar)])
                .for_each(|form| self.numbers(&format!("{}_{suffix}", F::NAME), points, rest, form));
        }
    }

    fn inverse<F: InverseCdf<N>, const N: usize>(
        &mut self,
        model: &Distribution<F, 1>,
        y: f64,
        rest: &[f64],
    ) {
        self.cdf(model, y, rest);
        for form in [model.inverse_cdf(vector(0.3)), vector(model.inverse_cdf_scalar(0.3))] {
            self.numbers(&format!("{}_icdf", F::NAME), &[0.3], rest, form);
        }
    }
}

fn functions(reached: &mut Reached) {
    macro_rules! check {
        ($($name:ident($first:expr $(, $rest:expr)*))*) => {$(
            reached.numbers(stringify!($name), &[$first], &[$($rest),*], special::$name(vector($first) $(, $rest)*));
        )*};
    }
    check! {
        lgamma(2.5) digamma(2.5) trigamma(2.5) polygamma(2.0, 1.5) zeta(2.5, 1.5) lbeta(2.5, 1.5)
        log1p_exp(0.3) log1m_exp(-0.3) expit(0.3) logaddexp(0.3, 1.5) logit(0.3) xlogy(2.5, 1.5)
        lchoose(4.5, 1.5) owens_t(0.3, 1.5) i0(0.3) i1(0.3) i0e(0.3) i1e(0.3)
        erf(0.3) erfc(0.3) erfcx(0.3) ndtr(0.3) log_ndtr(0.3) ndtri(0.3)
        betainc(2.5, 1.5, 0.3) betaincc(2.5, 1.5, 0.3) betaincinv(2.5, 1.5, 0.3)
        log_betainc(2.5, 1.5, 0.3) log_betaincc(2.5, 1.5, 0.3)
        gammainc(2.5, 0.3) gammaincc(2.5, 0.3) gammaincinv(2.5, 0.3) log_gammainc(2.5, 0.3) log_gammaincc(2.5, 0.3)
    }
}

fn families(reached: &mut Reached) {
    macro_rules! check {
        ($level:ident at $y:literal: $($Family:ident($($parameter:expr),*))*) => {$(
            reached.$level(&dist::$Family::new($($parameter),*), $y, &[$($parameter),*]);
        )*};
    }
    check! { inverse at 0.7:
        StdNormal() Normal(0.2, 1.5) Lognormal(0.2, 1.5) Cauchy(0.2, 1.5) Logistic(0.2, 1.5) Gumbel(0.2, 1.5)
        DoubleExponential(0.2, 1.5) SkewDoubleExponential(0.2, 1.5, 0.4) StudentT(2.5, 0.2, 1.5)
        Exponential(1.5) Gamma(2.5, 1.5) InvGamma(2.5, 1.5) Weibull(2.5, 1.5) Frechet(2.5, 1.5) Rayleigh(1.5)
        ChiSquare(2.5) InvChiSquare(2.5) ScaledInvChiSquare(2.5, 1.5) Pareto(0.2, 1.5) ParetoType2(0.2, 1.5, 2.5)
        Beta(2.5, 1.5) BetaProportion(0.2, 1.5) Uniform(0.2, 1.5)
        HalfNormal(1.5) HalfCauchy(1.5) Loglogistic(2.5, 1.5)
    }
    check! { cdf at 0.7: ExpModNormal(0.2, 1.5, 2.5) }
    check! { density at 0.7: SkewNormal(0.2, 1.5, 2.5) GammaLog(0.2, 1.5) BetaProportionLogit(0.2, 1.5) }
    check! { cdf at 0.0: Bernoulli(0.2) BernoulliLogit(0.2) BernoulliProbit(0.2) BernoulliCloglog(0.2) }
    check! { cdf at 3.0:
        Binomial(7.0, 0.2) BinomialLogit(7.0, 0.2) Poisson(2.5) PoissonLog(0.2) NegBinomial(2.5, 1.5)
        NegBinomial2(2.5, 1.5) NegBinomial2Log(0.2, 1.5) ZeroInflatedNegBinomial2Log(0.2, 1.5, -0.4)
    }
    check! { density at 3.0: BetaBinomial(7.0, 2.5, 1.5) }
    check! { density at 0.7: VonMises(0.2, 1.5) }
    check! { cdf at 3.0: Geometric(0.2) }
}

fn regressions(reached: &mut Reached) {
    macro_rules! check {
        (at $y:literal: $($name:ident = $Family:ident($($before:expr)?; $($after:expr)?))*) => {$(
            let (x, beta) = (Place::reference().tensor::<2>([[0.7]]), vector(-0.4));
            let actual = dist::$Family::glm($($before,)? x, 0.2, beta $(, $after)?).log_prob($y);
            let (x, beta) = (number(0.7).reshaped(&[1, 1]), number(-0.4).reshaped(&[1]));
            let args = [number($y), $(number($before),)? x, number(0.2), beta $(, number($after))?];
            reached.arrays(stringify!($name), &args, actual);
        )*};
    }
    check! { at 0.7:
        normal_id_glm_lpdf = Normal(; 1.5)
        gamma_log_glm_lpdf = GammaLog(; 1.5)
        beta_proportion_logit_glm_lpdf = BetaProportionLogit(; 1.5)
    }
    check! { at 1.0:
        bernoulli_logit_glm_lpmf = BernoulliLogit(;)
        bernoulli_probit_glm_lpmf = BernoulliProbit(;)
        bernoulli_cloglog_glm_lpmf = BernoulliCloglog(;)
        binomial_logit_glm_lpmf = BinomialLogit(7.0;)
        poisson_log_glm_lpmf = PoissonLog(;)
        neg_binomial_2_log_glm_lpmf = NegBinomial2Log(; 1.5)
    }
}

fn rows(reached: &mut Reached) {
    fn both<const D: usize>(values: &[f64], shape: [usize; D]) -> (Tensor<D>, Array) {
        let tensor = Place::reference().tensor(TensorData::new(values.to_vec(), shape));
        (tensor, Array::from_vec(values.to_vec(), &shape).unwrap())
    }
    let (y, x) = (|| both(&[0.25, 0.75], [1, 2]), || both(&[0.7, 1.5], [1, 2]));
    let (square, pair, cuts) =
        (|| both(&[1.5, 0.0, 0.2, 0.5], [2, 2]), || both(&[0.2, -0.4], [2]), || both(&[-0.5, 1.5], [2]));

    reached.arrays("dirichlet_lpdf", &[y().1, x().1], dist::Dirichlet::new(x().0).log_prob(y().0));
    let actual = dist::MultiNormalCholesky::new(x().0, square().0).log_prob(y().0);
    reached.arrays("multi_normal_cholesky_lpdf", &[y().1, x().1, square().1], actual);
    let actual = dist::OrderedLogistic::new(pair().0, cuts().0).log_prob(1);
    reached.arrays("ordered_logistic_lpmf", &[number(1.0), pair().1, cuts().1], actual);
    let actual = dist::OrderedLogistic::glm(x().0, pair().0, cuts().0).log_prob(1);
    reached.arrays("ordered_logistic_glm_lpmf", &[number(1.0), x().1, pair().1, cuts().1], actual);
    let actual = dist::CategoricalLogit::glm(x().0, pair().0, square().0).log_prob(1);
    reached.arrays("categorical_logit_glm_lpmf", &[number(1.0), x().1, pair().1, square().1], actual);
    let actual = dist::Categorical::<1>::from_logits(x().0).log_prob(1);
    reached.arrays("categorical_logit_lpmf", &[number(1.0), x().1], actual);
    let counts = || both(&[1.0, 3.0], [1, 2]);
    let actual = dist::Multinomial::new(4, y().0).log_prob(counts().0);
    reached.arrays("multinomial_lpmf", &[counts().1, number(4.0), y().1], actual);
    let actual = dist::MultinomialLogit::new(4, x().0).log_prob(counts().0);
    reached.arrays("multinomial_logit_lpmf", &[counts().1, number(4.0), x().1], actual);
    let actual = dist::DirichletMultinomial::new(4, x().0).log_prob(counts().0);
    reached.arrays("dirichlet_multinomial_lpmf", &[counts().1, number(4.0), x().1], actual);
    let factor = || both(&[1.0, 0.0, 0.6, 0.8], [2, 2]);
    let actual = dist::LkjCorrCholesky::new(2.5).log_prob(factor().0);
    reached.arrays("lkj_corr_cholesky_lpdf", &[factor().1, number(2.5)], actual);
}

#[test]
fn every_op_is_reachable_from_burn() {
    let mut reached = Reached::default();
    for check in [functions, families, regressions, rows] {
        check(&mut reached);
    }
    let missing: Vec<_> = catalogue::ops().iter().filter(|op| !reached.0.contains(op.name())).collect();
    assert!(missing.is_empty(), "add these to the ogive crate, and to this test: {missing:?}");
}
