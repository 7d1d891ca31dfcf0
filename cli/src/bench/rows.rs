//! What is timed.

use ogive_core::stats::{Kind, Statistic};

use Job::{Counts, Draw, Fit, Formula, Glm, Stat};
use Law::{LogUniform, Normal, Uniform};

#[derive(Clone, Copy)]
pub struct Row {
    pub op: &'static str,
    /// Of the largest input, at a scale of 1.
    pub shape: &'static [usize],
    /// What the shape leaves unsaid.
    pub note: &'static str,
    pub job: Job,
}

#[derive(Clone, Copy)]
pub enum Job {
    /// A function's value, or a density's total with all gradients. Each argument has its law.
    Formula(&'static [Law]),
    /// The same for the negative binomial, with counts from the model, and perhaps one `phi` for each column.
    Counts { eta: Law, by_column: bool },
    /// The total with the gradients in all parameters, and any axis of responses or classes.
    Glm(Family, &'static [usize]),
    /// Of normal numbers, with the options that this sets.
    Stat(Kind, fn(Statistic) -> Statistic),
    /// From the normal family.
    Draw,
    /// A logistic regression.
    Fit,
}

#[derive(Clone, Copy)]
pub enum Family {
    NegBinomial,
    Bernoulli,
    Categorical,
}

/// How the elements of an input are spread.
#[derive(Clone, Copy)]
pub enum Law {
    Uniform(f64, f64),
    LogUniform(f64, f64),
    Normal(f64, f64),
}

pub const STANDARD: Law = Normal(0.0, 1.0);

const K: usize = 1000;
const M: usize = K * K;
const NB: &str = "neg_binomial_2_log_lpmf";
const NB_GLM: &str = "neg_binomial_2_log_glm_lpmf";
const SHAPES: Law = LogUniform(0.3, 50.0);

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    row("lgamma", &[16 * M], "", Formula(&[LogUniform(0.01, 1e3)])),
    row("digamma", &[16 * M], "", Formula(&[LogUniform(0.01, 1e3)])),
    row("log_ndtr", &[16 * M], "", Formula(&[Uniform(-10.0, 5.0)])),
    row("betainc", &[4 * M], "", Formula(&[SHAPES, SHAPES, Uniform(0.0, 1.0)])),
    row("gammainc", &[4 * M], "", Formula(&[SHAPES, LogUniform(0.1, 60.0)])),
    row("normal_lpdf", &[16 * M], "", Formula(&[STANDARD, STANDARD, LogUniform(0.5, 2.0)])),
    row("beta_lpdf", &[16 * M], "", Formula(&[Uniform(0.01, 0.99), LogUniform(0.1, 50.0), LogUniform(0.1, 50.0)])),
    row(NB, &[16 * M], "", Counts { eta: Uniform(-2.0, 5.0), by_column: false }),
    row(NB, &[8192, 2048], "phi by column", Counts { eta: Uniform(-5.0, 2.0), by_column: true }),
    row(NB_GLM, &[10 * K, 10], "", Glm(Family::NegBinomial, &[])),
    row(NB_GLM, &[8 * M, 12], "", Glm(Family::NegBinomial, &[])),
    row(NB_GLM, &[500 * K, 200], "", Glm(Family::NegBinomial, &[])),
    row(NB_GLM, &[20 * K, 5000], "", Glm(Family::NegBinomial, &[])),
    row(NB_GLM, &[8192, 20], "2048 responses", Glm(Family::NegBinomial, &[2048])),
    row("bernoulli_logit_glm_lpmf", &[2 * M, 50], "", Glm(Family::Bernoulli, &[])),
    row("categorical_logit_glm_lpmf", &[100 * K, 256], "100 classes", Glm(Family::Categorical, &[100])),
    row("sum", &[128 * M], "", Stat(Kind::Sum, |s| s)),
    row("sum", &[64 * K, 1000], "axis 0", Stat(Kind::Sum, |s| s.axes(&[0]))),
    row("var", &[64 * K, 1000], "axis 1", Stat(Kind::Var, |s| s.axes(&[1]))),
    row("logsumexp", &[64 * K, 1000], "axis 1", Stat(Kind::LogSumExp, |s| s.axes(&[1]))),
    row("cumsum", &[32 * M], "", Stat(Kind::CumSum, |s| s.axes(&[0]))),
    row("sort", &[16 * M], "", Stat(Kind::Sort, |s| s)),
    row("sort", &[16 * K, 1000], "axis 1", Stat(Kind::Sort, |s| s.axes(&[1]))),
    row("argsort", &[16 * M], "", Stat(Kind::ArgSort, |s| s)),
    row("topk", &[512, 32 * K], "k = 50", Stat(Kind::TopK, |s| s.k(50).descending(true).with_indices(true))),
    row("quantile", &[16 * M], "median", Stat(Kind::Quantile, |s| s.q(0.5))),
    row("quantile", &[4000, 4000], "axis 0, 3 q", Stat(Kind::Quantile, |s| s.axes(&[0]).qs(&[0.05, 0.5, 0.95]))),
    row("sample", &[16 * M], "normal", Draw),
    row("fit", &[M, 10], "logistic", Fit),
];

const fn row(op: &'static str, shape: &'static [usize], note: &'static str, job: Job) -> Row {
    Row { op, shape, note, job }
}

impl Row {
    /// The shape with its first axis scaled. The others choose the kernel, so they stay.
    pub fn scaled(&self, scale: f64) -> Vec<usize> {
        // With few observations the classes may be separated, and a fit has no maximum.
        let least = if matches!(self.job, Fit) { 1000 } else { 1 };
        let first = ((self.shape[0] as f64 * scale).round() as usize).max(least);
        [&[first], &self.shape[1..]].concat()
    }

    /// Such as `64k x 1000, axis 0`.
    pub fn size(&self, scale: f64) -> String {
        let length = |&len: &usize| match len {
            _ if len.is_multiple_of(M) => format!("{}M", len / M),
            _ if len.is_multiple_of(K) && len >= 10 * K => format!("{}k", len / K),
            _ => len.to_string(),
        };
        let shape = self.scaled(scale).iter().map(length).collect::<Vec<_>>().join(" x ");
        if self.note.is_empty() { shape } else { format!("{shape}, {}", self.note) }
    }
}
