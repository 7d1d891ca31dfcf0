//! What is particular to the CPU's statistics: the long paths, and bad calls.

mod accuracy;
mod long;
mod misuse;

use ogive_core::{Array, DType, Element, with_element};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// An array from each element's index and a random number from -1 to 1.
fn array(dtype: DType, shape: &[usize], at: &dyn Fn(f64, f64) -> f64) -> Array {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let values: Vec<_> =
        (0..shape.iter().product()).map(|i: usize| at(i as f64, random.random_range(-1.0..1.0))).collect();
    with_element!(dtype, T => Array::from_vec(values.into_iter().map(<T as Element>::from_f64).collect(), shape).unwrap())
}

fn numbers(array: &Array) -> Vec<f64> {
    with_element!(ogive_core::Typed::dtype(array), T => array.values::<T>().iter().map(|&x| Element::to_f64(x)).collect())
}
