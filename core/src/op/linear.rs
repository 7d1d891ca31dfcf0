//! The product `x beta` of a GLM, and the gradients in its factors.

use super::arrays::{self, Cast};
use super::{Arg, ArgRole, Domain, Function, Op};
use crate::real::{Num, Real, select};
use crate::{Array, Backend, DType, Dims, Layout, Memory, Result, Typed, View, error::fail};

pub(super) const X_ARG: Arg = Arg::data("x", Domain::FINITE).with_role(ArgRole::Design);
pub(super) const BETA_ARG: Arg = Arg::parameter("beta", Domain::FINITE).with_role(ArgRole::Coefficients);

/// The shape of the product: a vector or a number for a vector `beta`, else a stack of matrices.
pub(super) fn product_shape(x: &[usize], beta: &[usize]) -> Result<Dims> {
    match (x, beta) {
        (&[.., columns], &[length]) if x.len() <= 2 => {
            if columns != length {
                fail!(Shape, "x has {columns} columns, but beta has length {length}");
            }
            Ok(Dims::from(&x[..x.len() - 1]))
        }
        ([.., _, _], [.., _, _]) => arrays::product_shape(("x", x), ("beta", beta)),
        _ => fail!(
            Shape,
            "x has shape {x:?} and beta {beta:?}, but they must be [N, K] and [K], or [.., N, K] and [.., K, G]"
        ),
    }
}

pub(super) struct Linear<'a, M: Memory> {
    backend: &'a dyn Backend<Memory = M>,
    given: [View<'a, M>; 2],
    /// `x` and `beta` as matrices of the type computed in.
    matrices: [Cast<'a, M>; 2],
}

impl<'a, M: Memory> Linear<'a, M> {
    pub fn new(
        backend: &'a dyn Backend<Memory = M>,
        x: &View<'a, M>,
        beta: &View<'a, M>,
        dtype: DType,
    ) -> Result<Self> {
        let matrices =
            [Cast::new(backend, as_matrix(x, 0), dtype)?, Cast::new(backend, as_matrix(beta, 1), dtype)?];
        Ok(Self { backend, given: [x.clone(), beta.clone()], matrices })
    }

    pub fn matrices(&self) -> [View<'_, M>; 2] {
        self.matrices.each_ref().map(Cast::view)
    }

    /// In the shape that [`product_shape`] gives.
    pub fn product(&self) -> Result<Array<M>> {
        let [x, beta] = self.matrices();
        let shape = product_shape(self.given[0].shape(), self.given[1].shape())?;
        Ok(arrays::product(self.backend, &x, &beta)?.reshaped(&shape))
    }

    /// The `wanted` gradients in `x` and `beta`, from that in the product. With `masks`, rows of `x` whose slope is
    /// 0 may hold anything.
    pub fn gradients(
        &self,
        slope: Array<M>,
        wanted: [bool; 2],
        masks: bool,
    ) -> Result<[Option<Array<M>>; 2]> {
        let [x, beta] = self.matrices();
        let slope = slope.reshaped(&product_shape(x.shape(), beta.shape())?);
        let times = |a: &View<'_, M>, b: &View<'_, M>, factor: usize| {
            let product =
                arrays::product_summed_to(self.backend, a, b, self.matrices[factor].view().shape())?;
            Ok(product.reshaped(self.given[factor].shape()))
        };
        let usable = |factor| {
            Ok(if masks {
                Cast::Copied(without_faults(self.backend, &factor)?)
            } else {
                Cast::Borrowed(factor)
            })
        };
        let d_x = wanted[0].then(|| times(&slope.view(), &usable(beta)?.view().with(Layout::transposed), 0));
        let d_beta = wanted[1].then(|| times(&usable(x)?.view().with(Layout::transposed), &slope.view(), 1));
        Ok([d_x.transpose()?, d_beta.transpose()?])
    }

    /// `dx beta + x dbeta`, unless neither factor has a tangent.
    pub fn tangent(&self, [dx, dbeta]: &[Option<View<'_, M>>; 2]) -> Result<Option<Array<M>>> {
        let [x, beta] = &self.given;
        let by_x = dx.as_ref().map(|dx| self.of(dx, beta)?.product()).transpose()?;
        let by_beta = dbeta.as_ref().map(|dbeta| self.of(x, dbeta)?.product()).transpose()?;
        arrays::add(self.backend, [by_x, by_beta])
    }

    /// The `wanted` Hessian-vector products in `x` and `beta`, from that in `x beta`, `r`, and the `slope` there, `s`.
    ///
    /// They are `r beta' + s dbeta'` and `x' r + dx' s`. With no tangents, this is [`gradients`](Self::gradients).
    pub fn hessian_products(
        &self,
        [dx, dbeta]: &[Option<View<'_, M>>; 2],
        r: Option<Array<M>>,
        slope: impl FnOnce() -> Result<Array<M>>,
        wanted: [bool; 2],
        masks: bool,
    ) -> Result<[Option<Array<M>>; 2]> {
        let [in_x, in_beta] = r.map(|r| self.gradients(r, wanted, masks)).transpose()?.unwrap_or_default();
        let crossed = [wanted[0] && dbeta.is_some(), wanted[1] && dx.is_some()];
        if !crossed.contains(&true) {
            return Ok([in_x, in_beta]);
        }
        let moved =
            self.of(dx.as_ref().unwrap_or(&self.given[0]), dbeta.as_ref().unwrap_or(&self.given[1]))?;
        let [by_dbeta, by_dx] = moved.gradients(slope()?, crossed, masks)?;
        Ok([arrays::add(self.backend, [in_x, by_dbeta])?, arrays::add(self.backend, [in_beta, by_dx])?])
    }

    /// The product of two other factors, in the same type.
    fn of<'b>(&'b self, x: &View<'b, M>, beta: &View<'b, M>) -> Result<Linear<'b, M>> {
        Linear::new(self.backend, x, beta, self.matrices[0].view().dtype())
    }

    /// Fails if `x` or `beta` is not finite. A row of `x` is excused if all its weights are 0.
    pub fn check(&self, weights: Option<View<'_, M>>) -> Result<()> {
        let [x, beta] = self.given.clone();
        let weights =
            weights.map(|weights| if beta.shape().len() == 1 { as_matrix(&weights, 1) } else { weights });
        let rows = [&x.shape()[..x.shape().len() - 1], &[1]].concat();
        X_ARG.check(self.backend, &x, weights, &rows)?;
        BETA_ARG.check(self.backend, &beta, None, &[])
    }
}

/// A vector as a matrix with one row (`new_axis` 0) or one column (1). Other ranks are left alone.
fn as_matrix<'a, M: Memory>(view: &View<'a, M>, new_axis: usize) -> View<'a, M> {
    if view.shape().len() == 1 { view.with(|layout| layout.with_new_axis(new_axis)) } else { view.clone() }
}

/// `x` with 0 for what is not finite, which a product would spread even from a masked row.
fn without_faults<M: Memory>(backend: &dyn Backend<Memory = M>, x: &View<'_, M>) -> Result<Array<M>> {
    struct FiniteOrZero;
    impl Function<1> for FiniteOrZero {
        const NAME: &'static str = "finite_or_zero";
        const ARGS: [Arg; 1] = [Arg::real("x")];
        fn value<R: Real>([x]: [Num<R>; 1]) -> Num<R> {
            select(x.is_finite(), x, 0.0)
        }
    }
    arrays::apply(backend, Op::function::<FiniteOrZero, _>(), [x.clone()], x.dtype(), x.shape())
}
