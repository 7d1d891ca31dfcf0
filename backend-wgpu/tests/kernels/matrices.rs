//! Matrix products and triangular systems.

use ogive_core::{Backend, DType, View};

use crate::{Order, Sample, assert_holds, floats, gpu, read, small};

#[test]
fn products_are_exact_for_every_kind_of_tile() {
    let gpu = gpu!();
    let shapes = [
        [1, 1, 1, 1],
        [7, 3, 4, 2],
        [1, 300, 50, 1],
        [1, 40, 1, 30],
        [3, 17, 33, 16],
        [2, 65, 20, 130],
        [1, 70, 9, 3],
        [2, 20, 3000, 10],
    ];
    for (dtype, [batch, m, k, n]) in
        floats(&gpu).into_iter().flat_map(|dtype| shapes.map(|shape| (dtype, shape)))
    {
        for order in [Order::Rows, Order::Columns, Order::Reversed] {
            let (a, b) = (
                Sample::small(&gpu, dtype, &[batch, m, k], order, 1),
                Sample::small(&gpu, dtype, &[k, n], order, 2),
            );
            let mut product = gpu.allocate(dtype, &[batch, m, n]).unwrap();
            gpu.matmul(&a.view(), &b.view().broadcast_to(&[batch, k, n]), &mut product).unwrap();
            let cell = |index: usize| {
                (0..k).map(|i| a.values[index / n * k + i] * b.values[i * n + index % n]).sum()
            };
            let expected: Vec<_> = (0..product.len()).map(cell).collect();
            assert_holds(&gpu, Some(&product), &expected, (dtype, k, order));
        }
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
fn triangular_systems_are_solved_from_either_end() {
    let gpu = gpu!();
    for (dtype, [systems, k]) in floats(&gpu)
        .into_iter()
        .flat_map(|dtype| [[1, 1], [300, 5], [40, 37], [2, 300]].map(|shape| (dtype, shape)))
    {
        for (transposed, order) in [(false, Order::Columns), (true, Order::Reversed)] {
            let mut lower = small(k * k, 1);
            for (index, row) in lower.chunks_mut(k).enumerate() {
                row[index] = 2.0;
                row[index + 1..].fill(f64::NAN);
            }
            let z = small(systems * k, 2);
            let side = |index: usize| {
                let (z, i) = (&z[index / k * k..], index % k);
                if transposed {
                    (i..k).map(|j| lower[j * k + i] * z[j]).sum()
                } else {
                    (0..=i).map(|j| lower[i * k + j] * z[j]).sum::<f64>()
                }
            };
            let b = Sample::new(&gpu, dtype, (0..z.len()).map(side).collect(), &[systems, k], order);
            let lower = Sample::new(&gpu, dtype, lower, &[k, k], order);
            let mut solution = gpu.allocate(dtype, &[systems, k]).unwrap();
            gpu.solve_triangular(
                &lower.view().broadcast_to(&[systems, k, k]),
                transposed,
                &b.view(),
                &mut solution,
            )
            .unwrap();
            assert_holds(&gpu, Some(&solution), &z, (dtype, transposed));
        }
    }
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
