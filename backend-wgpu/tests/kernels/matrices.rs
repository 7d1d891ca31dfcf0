//! Matrix products in every shape of tile, and those products and systems that are too long for one loop of a software driver.

use ogive_core::{Backend, DType, View};

use crate::{Order, Sample, assert_holds, floats, gpu, read};

#[test]
fn every_tile_gives_exact_products() {
    let gpu = gpu!();
    let cases =
        [([131, 37, 132], Order::Rows), ([20, 700, 67], Order::Columns), ([70, 9, 18], Order::Reversed)];
    for (dtype, ([m, k, n], order)) in
        floats(&gpu).into_iter().flat_map(|dtype| cases.map(|case| (dtype, case)))
    {
        let [a, b] =
            [([m, k], 0), ([k, n], 1)].map(|(shape, seed)| Sample::small(&gpu, dtype, &shape, order, seed));
        let mut product = gpu.allocate(dtype, &[m, n]).unwrap();
        gpu.matmul(&a.view(), &b.view(), &mut product).unwrap();
        let cell =
            |at: usize| (0..k).map(|term| a.values[at / n * k + term] * b.values[term * n + at % n]).sum();
        assert_holds(&gpu, Some(&product), &Vec::from_iter((0..m * n).map(cell)), (dtype, m, k, n));
    }
}

#[test]
fn the_error_of_a_long_product_does_not_grow() {
    let (gpu, k) = (gpu!(), 100_000);
    let [a, b] = [0.1_f32, 1.0].map(|x| gpu.upload(&View::scalar(&x)).unwrap());
    let mut product = gpu.allocate(DType::F32, &[9, 9]).unwrap();
    gpu.matmul(&a.view().broadcast_to(&[9, k]), &b.view().broadcast_to(&[k, 9]), &mut product).unwrap();
    let exact = k as f64 * f64::from(0.1_f32);
    assert!(read(&gpu, &product).iter().all(|sum| (sum / exact - 1.0).abs() < 2.0 * f64::from(f32::EPSILON)));
}

#[test]
fn a_large_system_is_solved_over_several_launches() {
    let (gpu, k) = (gpu!(), 3000);
    let one = gpu.upload(&View::scalar(&1.0_f32)).unwrap();
    let b = Sample::new(&gpu, DType::F32, (1..=k).map(|i| i as f64).collect(), &[k], Order::Rows);
    let mut solution = gpu.allocate(DType::F32, &[k]).unwrap();
    gpu.solve_triangular(&one.view().broadcast_to(&[k, k]), false, &b.view(), &mut solution).unwrap();
    assert_holds(&gpu, Some(&solution), &vec![1.0; k], ());
}
