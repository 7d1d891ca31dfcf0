//! What is particular to the CPU: packed control flow, shared terms, and the prepared GLM.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use ogive_core::density::NegBinomial2Log;
use ogive_core::op::{Arg, Function, Options};
use ogive_core::real::{Float, Num, Real, branch, repeat_while, select};
use ogive_core::{Op, View};
use ogive_cpu::{Cpu, InstructionSet};
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// Loops inside branches inside a loop, with state that is swapped, repeated and passed through.
/// It has no `mul_add`, so every instruction set must give the bits that plain numbers do.
struct Tangle;

impl Function<2> for Tangle {
    const NAME: &'static str = "tangle";
    const ARGS: [Arg; 2] = [Arg::real("x"), Arg::real("k")];

    fn value<R: Real>([x, k]: [Num<R>; 2]) -> Num<R> {
        let shared = repeat_while(99, k + 1.0, |t| t.gt(1.5), |t| t.sqrt());
        let round = |[n, a, b, _]: [Num<R>; 4]| {
            let halve = || [repeat_while(99, a, |t| t.gt(k + 1.0), |t| t * 0.5), b];
            let grow = || {
                branch(b.lt(a), || [a * 3.0 + shared, k], || [x.lit(7.0), (0..40).fold(b, |t, _| t / 1.01)])
            };
            let [a, b] = branch(a.gt(20.0), halve, grow);
            [n - 1.0, b + n, a, a]
        };
        let [_, a, b, c] = repeat_while(30, [x.floor(), x, k, x], |[n, ..]| n.gt(0.0), round);
        select(x.lt(0.25), k, a - b * shared + c)
    }
}

fn tangles_agree<F: Float>() {
    let mut rng = StdRng::seed_from_u64(1);
    let (rows, columns) = (37, 301);
    // Past 31 the loop reaches its cap.
    let x: Vec<_> = (0..rows * columns).map(|_| F::from_f64(rng.random::<f64>().powi(3) * 34.0)).collect();
    let mut counts: Vec<i32> = x.iter().map(|_| rng.random_range(0..50)).collect();
    counts[5000] = 1 << 20;
    let x_view = View::from_slice(&x, &[rows, columns]).unwrap();
    for shape in [[rows, columns], [1, columns], [rows, 1], [1, 1]] {
        let k = View::from_slice(&counts[..shape[0] * shape[1]], &shape).unwrap();
        let spread = k.broadcast_to(&[rows, columns]).to_f64();
        for set in InstructionSet::available() {
            let args = [Some(x_view.clone()), Some(k.clone())];
            let outputs =
                Op::function::<Tangle, _>().run(&Cpu::new().using(set), &args, None, &Options::default());
            for ((&found, &x), &k) in
                outputs.unwrap().value.unwrap().values::<F>().iter().zip(&x).zip(&spread)
            {
                let expected = Tangle::at([x, F::from_f64(k)]);
                let both_nan = found.to_f64().is_nan() && expected.to_f64().is_nan();
                assert!(
                    found == expected || both_nan,
                    "{set}, k of {shape:?}: {found:?}, not {expected:?}, at {x:?}, {k}"
                );
            }
        }
    }
}

#[test]
fn an_element_does_not_depend_on_its_neighbours() {
    tangles_agree::<f32>();
    tangles_agree::<f64>();
}

struct Counting;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

// SAFETY: it only counts, and leaves the work to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Data {
    y: Vec<i32>,
    x: Vec<f64>,
    offset: Vec<f64>,
    shape: [usize; 2],
}

impl Data {
    fn new(rows: usize, columns: usize) -> Self {
        let mut rng = StdRng::seed_from_u64(2);
        let mut reals = |len| (0..len).map(|_| rng.random_range(-0.5..0.5)).collect::<Vec<f64>>();
        let y = reals(rows).iter().map(|u| (12.0 * u).exp() as i32).collect();
        Self { y, x: reals(rows * columns), offset: reals(rows), shape: [rows, columns] }
    }

    fn views(&self) -> [(&'static str, View<'_>); 3] {
        let x = View::from_slice(&self.x, &self.shape).unwrap();
        [("y", self.y[..].into()), ("x", x), ("offset", self.offset[..].into())]
    }
}

fn glm() -> &'static Op {
    Op::glm::<NegBinomial2Log, _>()
}

/// Handing work to another thread allocates too, so this also shows that none is woken.
#[test]
fn a_small_prepared_glm_allocates_nothing() {
    let data = Data::new(1000, 10);
    let mut model = Cpu::new().prepare_glm(glm(), &data.views(), &Options::default()).unwrap();
    let (mut parameters, mut gradient) = ([0.1; 12], [0.0; 12]);
    let before = ALLOCATIONS.get();
    for (alpha, phi) in [(1.0, 2.5), (230.0, 0.01), (-900.0, 1e300)] {
        (parameters[0], parameters[11]) = (alpha, phi);
        assert!(model.value_and_grad(&parameters, &mut gradient).unwrap() < 0.0);
    }
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn a_prepared_glm_equals_the_op() {
    for (rows, columns) in [(0, 2), (1, 1), (17, 0), (1000, 10), (9001, 3), (700, 45)] {
        let data = Data::new(rows, columns);
        let parameters: Vec<_> = (0..columns + 2).map(|index| 0.3 + 0.01 * index as f64).collect();
        for options in [Options::default(), Options::default().propto(glm().parameters())] {
            let mut model = Cpu::new().prepare_glm(glm(), &data.views(), &options).unwrap();
            let mut gradient = vec![f64::NAN; model.parameters()];
            let value = model.value_and_grad(&parameters, &mut gradient).unwrap();

            let [y, x, offset] = data.views().map(|(_, view)| view);
            let (alpha, phi) = (View::scalar(&parameters[0]), View::scalar(&parameters[columns + 1]));
            let args = [y, x, alpha, parameters[1..=columns].into(), phi, offset].map(Some);
            let outputs =
                glm().run(&Cpu::new(), &args, None, &options.sum(&[]).wanted(glm().parameters())).unwrap();
            let arrays = outputs.value.iter().chain(outputs.gradients.iter().flatten());
            for (found, expected) in
                [value].iter().chain(&gradient).zip(arrays.flat_map(|array| array.view().to_f64()))
            {
                assert!(
                    (found - expected).abs() <= 1e-13 * (expected.abs() + rows as f64),
                    "{rows} x {columns}: {found}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn a_prepared_glm_names_bad_data_and_bad_parameters() {
    let mut data = Data::new(20, 2);
    let prepare = |views: &[(&str, View<'_>)]| {
        Cpu::serial().prepare_glm::<f64>(glm(), views, &Options::default()).map(|_| ())
    };
    let message = |result: ogive_core::Result<()>| {
        result.unwrap_err().to_string().replace("neg_binomial_2_log_glm_lpmf: ", "")
    };
    assert_eq!(message(prepare(&data.views()[..1])), "the argument x is missing");

    let mut model = Cpu::serial().prepare_glm(glm(), &data.views(), &Options::default()).unwrap();
    let error = model.value_and_grad(&[0.0, 0.0, 0.0, -1.0], &mut [0.0; 4]).unwrap_err();
    assert!(error.is_domain());
    assert_eq!(message(Err(error)), "phi is -1, but must be positive");
    assert!(!model.value_and_grad(&[0.0; 3], &mut [0.0; 4]).unwrap_err().is_domain());
    assert!(model.value_and_grad(&[0.0, 0.0, 0.0, 1.0], &mut [0.0; 4]).is_ok());
    drop(model);

    data.x[7] = f64::NAN;
    assert_eq!(message(prepare(&data.views())), "x[3, 1] is NaN, but must be finite");
    data.y[4] = -2;
    assert_eq!(message(prepare(&data.views())), "y[4] is -2, but must be a whole number of at least 0");
}

#[test]
fn a_zero_weight_masks_its_response_and_its_upstream_gradient() {
    let (y, x, beta) = ([1, 2], [0.5], [0.25, f64::NAN]);
    let (weights, upstream) = ([1.0, 0.0], [1.0, f64::INFINITY]);
    let gradients = |responses: usize| {
        let row = |values: &'_ [f64]| {
            ogive_core::Array::from_vec(values[..responses].to_vec(), &[1, responses]).unwrap()
        };
        let [beta, weights, upstream] = [&beta, &weights, &upstream].map(|values| row(values));
        let (y, x) = (
            View::from_slice(&y[..responses], &[1, responses]).unwrap(),
            View::from_slice(&x, &[1, 1]).unwrap(),
        );
        let args = [
            Some(y),
            Some(x),
            Some(View::scalar(&0.1)),
            Some(beta.view()),
            Some(View::scalar(&2.0)),
            None,
            Some(weights.view()),
        ];
        let options = Options::default().checked().wanted([1, 2, 4].into_iter().collect());
        let outputs = glm().run(&Cpu::new(), &args, Some(&upstream.view()), &options).unwrap();
        Vec::from_iter(outputs.gradients.iter().flatten().map(|gradient| gradient.view().get(0)))
    };
    assert!(gradients(2).iter().zip(gradients(1)).all(|(masked, alone)| (masked - alone).abs() < 1e-15));
}

#[test]
fn propto_in_the_weights_drops_nothing() {
    let args = [View::scalar(&3), View::scalar(&0.5), View::scalar(&2.0), View::scalar(&1.5)].map(Some);
    let value = |options| {
        Op::density::<NegBinomial2Log, _>()
            .run(&Cpu::new(), &args, None, &options)
            .unwrap()
            .value
            .unwrap()
            .view()
            .get(0)
    };
    assert_eq!(value(Options::default().propto([3].into_iter().collect())), value(Options::default()));
}
