//! Valid arguments of all sizes. Half of the outcomes lie where their distribution has its mass.

use ogive_core::op::{Arg, ArgRole, Kind};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::arithmetic::Arithmetic;
use crate::kernel::Kernel;
use crate::law::Law;

/// The sizes that arguments have, if they are not 0.
#[derive(Clone, Copy)]
pub struct Range {
    /// They lie between 10 to the minus this and 10 to this.
    pub decades: f64,
    /// Whether they are exact in f32.
    pub is_f32: bool,
}

impl Range {
    pub const F32: Self = Self { decades: 12.0, is_f32: true };
    pub const F64: Self = Self { decades: 100.0, is_f32: false };

    /// The type's epsilon, its smallest normal number and its largest.
    pub fn limits(self) -> [f64; 3] {
        if self.is_f32 {
            [f32::EPSILON, f32::MIN_POSITIVE, f32::MAX].map(f64::from)
        } else {
            [f64::EPSILON, f64::MIN_POSITIVE, f64::MAX]
        }
    }

    /// An arithmetic whose errors are negligible beside the type's.
    pub fn reference(self) -> Arithmetic {
        if self.is_f32 { Arithmetic::F64 } else { Arithmetic::Wide }
    }

    /// With the digits that the type needs.
    pub fn show(self, x: f64) -> String {
        if self.is_f32 { format!("{:e}", x as f32) } else { format!("{x:e}") }
    }

    fn largest(self) -> f64 {
        10_f64.powf(self.decades)
    }

    fn round(self, x: f64) -> f64 {
        if self.is_f32 { f64::from(x as f32) } else { x }
    }
}

pub struct Points<'a> {
    kernel: &'a Kernel,
    law: Option<&'a Law>,
    range: Range,
    random: StdRng,
}

impl<'a> Points<'a> {
    pub fn new(kernel: &'a Kernel, law: Option<&'a Law>, range: Range, seed: u64) -> Self {
        let seed = kernel.op.name().bytes().fold(seed, |seed, byte| seed.wrapping_mul(257) ^ u64::from(byte));
        Self { kernel, law, range, random: StdRng::seed_from_u64(seed) }
    }

    pub fn draw(&mut self) -> Vec<f64> {
        loop {
            let mut point: Vec<_> = (0..self.kernel.args.len()).map(|index| self.number(index)).collect();
            self.relate(&mut point);
            for (x, arg) in point.iter_mut().zip(&self.kernel.args) {
                *x = self.range.round(if arg.is_discrete() { x.round() } else { *x });
            }
            if self.is_valid(&point) {
                return point;
            }
        }
    }

    /// A positive number: moderate, plain, near 1, or of any size.
    fn size(&mut self) -> f64 {
        let (random, decades) = (&mut self.random, self.range.decades);
        match random.random_range(0..16) {
            0 => [0.5, 1.0, 2.0, 3.0][random.random_range(0..4)],
            1 => 1.0 + self.sign() * self.fraction(),
            2..5 => 10_f64.powf(random.random_range(-1.0..1.0)),
            5..8 => 10_f64.powf(random.random_range(-3.0..3.0)),
            8..10 => 10_f64.powf(random.random_range(-12.0..12.0)),
            _ => 10_f64.powf(random.random_range(-decades..decades)),
        }
    }

    fn sign(&mut self) -> f64 {
        if self.random.random() { 1.0 } else { -1.0 }
    }

    /// A number from the type's epsilon to 1.
    fn fraction(&mut self) -> f64 {
        self.range.limits()[0].powf(self.random.random())
    }

    fn probability(&mut self) -> f64 {
        let size = self.size();
        if size > 1e15 { 1.0 - self.fraction() } else { size / (1.0 + size) }
    }

    fn number(&mut self, index: usize) -> f64 {
        match self.ends(index) {
            [_, 1.0] => self.probability(),
            [_, 0.0] => -self.size(),
            [f64::NEG_INFINITY, _] if self.random.random_bool(0.1) => 0.0,
            [f64::NEG_INFINITY, _] => self.sign() * self.size(),
            [low, _] => low + self.size(),
        }
    }

    /// The ends of an argument's domain, which a function does not declare. A cdf takes those of its density.
    fn ends(&self, index: usize) -> [f64; 2] {
        let (op, arg) = (self.kernel.op, self.kernel.args[index]);
        let declared = |arg: Arg| arg.domain().ends();
        match (op.name(), arg.name()) {
            _ if arg.role() == ArgRole::Outcome => {
                declared(self.law.and_then(|law| law.density.as_ref()).map_or(arg, |density| density.args[0]))
            }
            _ if op.kind() != Kind::Function => declared(arg),
            ("log1m_exp", _) => [f64::NEG_INFINITY, 0.0],
            ("logaddexp" | "owens_t", _) => declared(arg),
            ("zeta", "s") => [1.0, f64::INFINITY],
            (_, "p") => [0.0, 1.0],
            (name, "x") if name.contains("betainc") => [0.0, 1.0],
            (name, "x") if !name.contains("gammainc") => declared(arg),
            _ => [0.0, f64::INFINITY],
        }
    }

    /// Moves outcomes into the bulk or next to another argument, and narrows intervals.
    fn relate(&mut self, point: &mut [f64]) {
        let outcome = self.law.map_or(0, |law| law.outcome);
        let ends = if self.kernel.is_interval() { 2 } else { 1 };
        for index in outcome..outcome + ends {
            let other = point[self.random.random_range(0..point.len())];
            match (self.random.random_range(0..8), self.law) {
                (0..4, Some(law)) if self.kernel.args[index].name() != "p" => {
                    point[index] = law.quantile(&point[ends - 1..], self.probability(), self.range.largest());
                }
                (4, _) => point[index] = other * (1.0 + self.sign() * self.fraction()),
                _ => {}
            }
        }
        if ends == 2 {
            if self.random.random_bool(0.3) {
                let step = if self.kernel.args[0].is_discrete() { 1.0 } else { 0.0 };
                point[1] = point[0] + step + point[0].abs() * self.fraction();
            }
            point[..2].sort_by(f64::total_cmp);
        }
    }

    fn is_valid(&self, point: &[f64]) -> bool {
        let op = self.kernel.op;
        let named = |name| point[op.position(name).expect("the op has this argument")];
        let inside = |(index, &x): (usize, &f64)| {
            let ([low, high], largest) = (self.ends(index), self.range.largest());
            let in_range = x == 0.0 || (1.0 / largest..=largest).contains(&x.abs());
            in_range
                && (low < x && x < high || self.kernel.args[index].is_discrete() && (x == low || x == high))
        };
        let follows_rules = match op.name() {
            _ if self.kernel.is_interval() && point[0] == point[1] => false,
            // The very ends of a support are left to the tables' edge cases.
            "uniform_cdf" | "uniform_lcdf" | "uniform_lccdf" if point[1..].contains(&point[0]) => false,
            name if name.starts_with("pareto") && op.position("y").is_ok() && point[0] == point[1] => false,
            name if name.starts_with("uniform") => named("alpha") < named("beta"),
            "pareto_type_2_lpdf" => named("y") >= named("mu"),
            "binomial_lpmf" | "binomial_logit_lpmf" | "beta_binomial_lpmf" => named("y") <= named("n"),
            "lchoose" => named("k") <= named("n"),
            "lgamma" | "digamma" | "trigamma" | "polygamma" => named("x") > 0.0 || named("x").fract() != 0.0,
            _ => true,
        };
        follows_rules && point.iter().enumerate().all(inside)
    }
}
