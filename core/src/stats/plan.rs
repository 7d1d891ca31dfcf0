//! Checks a call, and works out its results' types and shapes.

use super::kernel::{RankRule, Reduction};
use super::{Kind, Method, Statistic, Ties};
use crate::{DType, Dims, Result, Typed, array::count, error::fail, resolve_axes};

/// What a [`Statistic`] will give for an input of some type and shape.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plan {
    /// The type of the value.
    pub dtype: DType,
    /// The shape of the value, and of any indices.
    pub shape: Dims,
    /// The type of the indices that come beside the value, if they were asked for.
    pub indices: Option<DType>,
    /// The axes worked over, in rising order.
    pub axes: Dims,
    /// The input's shape with those axes at length 1.
    pub(super) rows: Dims,
    /// The number of elements in a row.
    pub(super) length: usize,
}

impl Statistic {
    /// Checks the options against a type and a shape, and says what [`run`](Self::run) would give.
    pub fn plan(&self, x: &impl Typed) -> Result<Plan> {
        self.lay_out(x.dtype(), x.shape()).map_err(|error| error.within(self.kind.name()))
    }

    fn lay_out(&self, dtype: DType, input: &[usize]) -> Result<Plan> {
        self.check_options()?;
        let axes = match (self.kind.keeps_axis(), &self.axes[..]) {
            (true, []) => resolve_axes(&[-1], input.len())?,
            (true, [_, _, ..]) => fail!(Shape, "it works along one axis, but the axes are {:?}", self.axes),
            (_, axes) => resolve_axes(axes, input.len())?,
        };
        let length = count(&axes.iter().map(|&axis| input[axis]).collect::<Dims>()).unwrap_or(usize::MAX);
        self.check_length(length, &axes, input)?;

        let mut rows = Dims::from(input);
        axes.iter().for_each(|&axis| rows[axis] = 1);
        let mut shape = if self.kind.keeps_axis() {
            Dims::from(input)
        } else {
            let kept = |axis: &usize| self.keepdims || !axes.contains(axis);
            (0..input.len()).filter(kept).map(|axis| rows[axis]).collect()
        };
        if let Some(k) = self.k {
            shape[axes[0]] = k;
        }
        if self.several {
            shape.insert(0, self.quantiles().len());
        }
        let indices = self.with_indices.then_some(self.index_type);
        Ok(Plan { dtype: self.value_type(dtype), shape, indices, axes, rows, length })
    }

    fn check_options(&self) -> Result<()> {
        use Kind::*;
        if self.skip_nan && matches!(self.kind, Sort | ArgSort | TopK) {
            fail!(Argument, "it has no option skip_nan");
        }
        let options: [(_, _, &[Kind]); 7] = [
            ("ddof", self.ddof != 0, &[Var, Std]),
            ("descending", self.descending, &[Sort, ArgSort, TopK]),
            ("indices", self.with_indices, &[Sort, TopK]),
            ("k", self.k.is_some(), &[TopK]),
            ("q", self.q.is_some(), &[Quantile, Percentile]),
            ("method", self.method != Method::Linear, &[Median, Quantile, Percentile]),
            ("ties", self.ties != Ties::Average, &[RankData]),
        ];
        for (name, set, kinds) in options {
            match (set, kinds.contains(&self.kind)) {
                (true, false) => fail!(Argument, "it has no option {name}"),
                (false, true) if matches!(name, "k" | "q") => {
                    fail!(Argument, "the argument {name} is missing")
                }
                _ => {}
            }
        }
        let top = if self.kind == Percentile { 100.0 } else { 1.0 };
        if let Some((index, q)) = self.quantiles().iter().enumerate().find(|(_, q)| !(0.0..=top).contains(*q))
        {
            let index = if self.several { format!("[{index}]") } else { String::new() };
            fail!(Argument, "q{index} is {q}, but must be in [0, {top}]");
        }
        if !matches!(self.index_type, DType::I32 | DType::I64) {
            fail!(Argument, "the index type is {}, but must be i32 or i64", self.index_type);
        }
        if !self.float_type.is_float() {
            fail!(Argument, "the float type is {}, which is not one", self.float_type);
        }
        Ok(())
    }

    fn check_length(&self, length: usize, axes: &[usize], input: &[usize]) -> Result<()> {
        let has_identity = self.kind.keeps_axis() || matches!(self.kind, Kind::Sum | Kind::LogSumExp);
        if let Some(axis) = axes.iter().find(|&&axis| input[axis] == 0 && !has_identity) {
            fail!(Shape, "axis {axis} of x is empty, so there is no value");
        }
        if let Some(k) = self.k.filter(|&k| k > length) {
            fail!(Argument, "k is {k}, but axis {} has only {length} elements", axes[0]);
        }
        if self.ddof > 0 && self.ddof >= length {
            fail!(Argument, "ddof is {}, but must be below the {length} elements of a slice", self.ddof);
        }
        if self.with_indices || self.kind.gives_indices() {
            self.check_indices(length)?;
        }
        Ok(())
    }

    pub(super) fn check_indices(&self, length: usize) -> Result<()> {
        if self.index_type == DType::I32 && length > 1 << 31 {
            fail!(TooLarge, "a slice has {length} elements, too many for indices of type i32");
        }
        Ok(())
    }

    fn value_type(&self, input: DType) -> DType {
        use {DType::*, Kind::*};
        let float = self.float_for(input);
        match self.kind {
            Sum | CumSum if !input.is_float() => {
                let wide = input.size().max(self.index_type.size()) == 8;
                [[I32, I64], [U32, U64]][usize::from(matches!(input, U8 | U16 | U32 | U64))]
                    [usize::from(wide)]
            }
            Sum | CumSum | Mean | Var | Std | LogSumExp | LogCumSumExp | FalseDiscoveryControl => float,
            RankData => self.float_type,
            ArgMin | ArgMax | ArgSort => self.index_type,
            Median | Quantile | Percentile if self.method.interpolates() => float,
            Min | Max | Sort | TopK | Median | Quantile | Percentile => input,
        }
    }

    pub(super) fn float_for(&self, input: DType) -> DType {
        if input.is_float() { input } else { self.float_type }
    }

    pub(super) fn quantiles(&self) -> &[f64] {
        self.q.as_deref().unwrap_or(&[0.5])
    }

    pub(super) fn rule(&self) -> RankRule {
        RankRule { method: self.method, percent: self.kind == Kind::Percentile }
    }

    pub(super) fn reduction(&self) -> Option<Reduction> {
        Some(match self.kind {
            Kind::Sum => Reduction::Sum,
            Kind::Mean => Reduction::Mean,
            Kind::Var => Reduction::Var { ddof: self.ddof },
            Kind::Std => Reduction::Std { ddof: self.ddof },
            Kind::Min => Reduction::Min,
            Kind::Max => Reduction::Max,
            Kind::ArgMin => Reduction::ArgMin,
            Kind::ArgMax => Reduction::ArgMax,
            Kind::LogSumExp => Reduction::LogSumExp,
            _ => return None,
        })
    }
}
