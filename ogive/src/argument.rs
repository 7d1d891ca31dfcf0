//! What a function or a distribution accepts as an argument: a tensor or a plain number.
//!
//! These traits are sealed. They appear in signatures, and in the bounds of code that is generic over arguments.

use burn::tensor::Tensor;
use burn::tensor::kind::{Basic, BridgeTensor};
use ogive_core::op::{Function, Options};
use ogive_core::{Element, Op, Result};

use crate::{OrPanic, call};
pub(crate) use sealed::Input;
use sealed::{Form, Join, List, One, Plain};

/// A plain number: `f32`, `f64`, `i32`, `i64`, `u32`, `u64` or `usize`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plain number",
    note = "inside a formula, call the functions of `ogive::formula::special`, which take a `Num`"
)]
pub trait Number: sealed::Number {}

/// A [`Number`], or a tensor of rank `D` or a reference to one. The tensor may hold floats, integers or booleans.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a number nor a tensor of rank {D}")]
pub trait Operand<const D: usize>: One {}

/// A tuple of [`Operand`]s of rank `D`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a tuple of numbers and tensors of rank {D}")]
pub trait Operands<const D: usize>: List {}

/// A tuple of numbers and of tensors of one rank: the arguments of an elementwise function.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a tuple of numbers and of tensors of one rank")]
pub trait Arguments: List {
    /// A float tensor of that rank. For numbers alone it is `f32` if the last is one, and otherwise `f64`.
    type Output;
    #[doc(hidden)]
    type Form: Form<Output = Self::Output>;
}

mod sealed {
    use super::*;

    /// An argument with its Rust type erased.
    #[derive(Clone, Debug)]
    #[allow(clippy::large_enum_variant)]
    pub enum Input {
        Number(f64),
        Tensor(BridgeTensor),
    }

    pub trait Number: Copy {
        type Float: ogive_core::real::Float;
        fn to_f64(self) -> f64;
    }

    pub trait One {
        /// `Tensor<D>` or [`Plain`].
        type Form;
        fn input(self) -> Input;
    }

    pub trait List {
        const COUNT: usize;
        fn inputs(self) -> Vec<Input>;
    }

    /// How a function is computed, and what it returns.
    pub trait Form {
        type Output;
        fn apply<F: Function<N>, const N: usize>(inputs: Vec<Input>) -> Result<Self::Output>;
    }

    /// The form of numbers. Joining it does not depend on `T`, so a bare literal leaves no type undecided.
    pub struct Plain<T>(T);

    /// The form of two arguments together.
    pub trait Join<Next> {
        type Form;
    }
}

macro_rules! numbers {
    ($float:ty: $($type:ty),*) => {$(
        impl Number for $type {}
        impl sealed::Number for $type {
            type Float = $float;
            fn to_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}
numbers!(f32: f32);
numbers!(f64: f64, i32, i64, u32, u64, usize);

impl<T: Number, const D: usize> Operand<D> for T {}
impl<T: Number> One for T {
    type Form = Plain<T>;
    fn input(self) -> Input {
        Input::Number(self.to_f64())
    }
}

impl<const D: usize, K: Basic> Operand<D> for Tensor<D, K> {}
impl<const D: usize, K: Basic> One for Tensor<D, K> {
    type Form = Tensor<D>;
    fn input(self) -> Input {
        Input::Tensor(self.into_bridge())
    }
}

impl<const D: usize, K: Basic> Operand<D> for &Tensor<D, K> {}
impl<const D: usize, K: Basic> One for &Tensor<D, K> {
    type Form = Tensor<D>;
    fn input(self) -> Input {
        self.clone().input()
    }
}

impl<T, Next> Join<Next> for Plain<T> {
    type Form = Next;
}
impl<const D: usize, T> Join<Plain<T>> for Tensor<D> {
    type Form = Self;
}
impl<const D: usize> Join<Self> for Tensor<D> {
    type Form = Self;
}

impl<T: Number> Form for Plain<T> {
    type Output = T::Float;

    fn apply<F: Function<N>, const N: usize>(inputs: Vec<Input>) -> Result<T::Float> {
        Ok(F::at(std::array::from_fn(|index| match inputs[index] {
            Input::Number(number) => Element::from_f64(number),
            Input::Tensor(_) => unreachable!("a tensor gives another form"),
        })))
    }
}

impl<const D: usize> Form for Tensor<D> {
    type Output = Self;

    fn apply<F: Function<N>, const N: usize>(inputs: Vec<Input>) -> Result<Self> {
        let args = inputs.into_iter().map(Some).collect();
        call::evaluate(Op::function::<F, N>(), args, Options::default(), false).map(Self::from_bridge)
    }
}

impl<A: One<Form: Form>> Arguments for (A,) {
    type Output = <A::Form as Form>::Output;
    type Form = A::Form;
}

/// Implements the traits of tuples for these types, and for each shorter list.
macro_rules! tuples {
    () => {
        tuples!(@list);
    };
    (@list $($T:ident)*) => {
        impl<const RANK: usize, $($T: Operand<RANK>),*> Operands<RANK> for ($($T,)*) {}
        impl<$($T: One),*> List for ($($T,)*) {
            const COUNT: usize = <[&str]>::len(&[$(stringify!($T)),*]);
            #[allow(non_snake_case)]
            fn inputs(self) -> Vec<Input> {
                let ($($T,)*) = self;
                vec![$($T.input()),*]
            }
        }
    };
    ($A:ident) => {
        tuples!(@list $A);
        tuples!();
    };
    ($A:ident $($T:ident)+) => {
        impl<$A: One, $($T: One),+> Arguments for ($A, $($T),+)
        where
            ($($T,)+): Arguments,
            $A::Form: Join<<($($T,)+) as Arguments>::Form, Form: Form>,
        {
            type Output = <Self::Form as Form>::Output;
            type Form = <$A::Form as Join<<($($T,)+) as Arguments>::Form>>::Form;
        }
        tuples!(@list $A $($T)+);
        tuples!($($T)+);
    };
}
tuples!(A B C D E F G H I J);

/// Calls any [`Function`], such as one of your own, as the functions of [`special`](crate::special) are called.
pub trait Apply<const N: usize>: Function<N> + Sized {
    /// The function of a tuple of tensors and numbers, differentiable in each float tensor.
    ///
    /// # Panics
    /// Where [`try_apply`](Self::try_apply) fails.
    #[track_caller]
    fn apply<A: Arguments>(arguments: A) -> A::Output {
        Self::try_apply(arguments).or_panic()
    }

    /// Fails on shapes that do not broadcast, on mixed float types or devices, and on a type that the device lacks.
    fn try_apply<A: Arguments>(arguments: A) -> Result<A::Output> {
        const { assert!(A::COUNT == N, "the function has another number of arguments") };
        A::Form::apply::<Self, N>(arguments.inputs())
    }

    /// Each element's second derivatives in the named arguments, as a symmetric matrix of tensors of the function's
    /// shape. No gradient flows back through them.
    ///
    /// # Panics
    /// Where [`try_hessian`](Self::try_hessian) fails.
    #[track_caller]
    fn hessian<const D: usize, const K: usize>(
        arguments: impl Operands<D>,
        names: [&str; K],
    ) -> [[Tensor<D>; K]; K] {
        Self::try_hessian(arguments, names).or_panic()
    }

    /// The Hessian of the sum of the function in the named arguments, times a vector. No gradient flows back through it.
    ///
    /// That vector is given as a tangent for each of them, of the argument's shape, or of one element for a plain
    /// number. The result has the same order and shapes.
    ///
    /// # Panics
    /// Where [`try_hessian_vector`](Self::try_hessian_vector) fails.
    #[track_caller]
    fn hessian_vector<const D: usize, const K: usize>(
        arguments: impl Operands<D>,
        tangents: [(&str, &Tensor<D>); K],
    ) -> [Tensor<D>; K] {
        Self::try_hessian_vector(arguments, tangents).or_panic()
    }

    /// Fails as [`try_apply`](Self::try_apply) does, if no argument is a tensor, and on a name that is unknown or repeated.
    fn try_hessian<const D: usize, const K: usize>(
        arguments: impl Operands<D>,
        names: [&str; K],
    ) -> Result<[[Tensor<D>; K]; K]> {
        call::hessian(Op::function::<Self, N>(), counted::<N, _>(arguments), Options::default(), names)
    }

    /// Fails as [`try_hessian`](Self::try_hessian) does, and on a tangent of the wrong shape.
    fn try_hessian_vector<const D: usize, const K: usize>(
        arguments: impl Operands<D>,
        tangents: [(&str, &Tensor<D>); K],
    ) -> Result<[Tensor<D>; K]> {
        call::hessian_vector(
            Op::function::<Self, N>(),
            counted::<N, _>(arguments),
            Options::default(),
            tangents,
        )
    }
}

impl<F: Function<N>, const N: usize> Apply<N> for F {}

/// The arguments of a function that takes `N`.
fn counted<const N: usize, A: List>(arguments: A) -> Vec<Option<Input>> {
    const { assert!(A::COUNT == N, "the function has another number of arguments") };
    arguments.inputs().into_iter().map(Some).collect()
}

/// An operand with its Rust type erased.
pub(crate) fn input(operand: impl One) -> Input {
    operand.input()
}
