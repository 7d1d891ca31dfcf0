//! Sorts and selection.

use super::*;

fn supported() -> impl Iterator<Item = DType> {
    DType::ALL.iter().copied().filter(|&dtype| gpu().supports(dtype))
}

#[test]
fn sorts_are_stable_around_every_tile_size() {
    crate::gpu!();
    let tiles = if gpu().quirks().unwrap().features.subgroup > 1 { [4096, 2560] } else { [2048; 2] };
    for (dtype, tile) in [DType::F32, DType::F64].into_iter().zip(tiles).filter(|t| gpu().supports(t.0)) {
        for length in [1, 4, 32, 33, tile / 2, tile / 2 + 1, tile, tile + 1, 3 * tile] {
            let rows = (tile / length + 2).min(300);
            Case::new(dtype, &[rows, length], &[1], awkward).check_sorted(
                Statistic::new(Kind::Sort),
                false,
                length,
            );
            let columns = Case::new(dtype, &[length, 4], &[0], awkward).strided();
            columns.check_sorted(Statistic::new(Kind::Sort).index_type(DType::I32), true, length);
        }
    }
}

#[test]
fn every_type_is_ordered() {
    crate::gpu!();
    for dtype in supported().filter(|&dtype| dtype != DType::F32) {
        for length in [20, 100, 9000] {
            let case = Case::new(dtype, &[2, length], &[1], awkward);
            case.check_sorted(Statistic::new(Kind::Sort), true, length);
            case.check_sorted(Statistic::new(Kind::TopK).k(17), false, 17);
            case.check_quantiles(&[0.0, 0.3, 0.5, 1.0], true);
        }
    }
}

#[test]
fn values_or_indices_alone_use_their_own_scratch() {
    crate::gpu!();
    let case = Case::new(DType::F32, &[2, 7000, 2], &[1], awkward);
    let order = |row: &[f64]| argsort(row, false).into_iter();
    case.check("sort", &case.by_row(Statistic::new(Kind::Sort)), 0.0, |row| {
        order(row).map(|j| row[j]).collect()
    });
    case.check("argsort", &case.by_row(Statistic::new(Kind::ArgSort)), 0.0, |row| {
        order(row).map(|j| j as f64).collect()
    });
}

#[test]
fn interleaved_rows_are_packed_and_unpacked() {
    crate::gpu!();
    for shape in [[1, 4200, 10], [2, 4200, 34]] {
        let case = Case::new(DType::F32, &shape, &[1], awkward).strided();
        case.check_sorted(Statistic::new(Kind::Sort), false, 4200);
        case.check_sorted(Statistic::new(Kind::TopK).k(40), true, 40);
        case.check_quantiles(&[0.1, 0.9], true);
    }
}

#[test]
fn top_k_takes_the_first_of_tied_elements() {
    crate::gpu!();
    let case = Case::new(DType::F32, &[2, 20_000], &[1], awkward);
    for k in [1, 700, 4097, 19_999] {
        case.check_sorted(Statistic::new(Kind::TopK).k(k), true, k);
    }
}

#[test]
fn quantiles_are_picked_by_every_route() {
    crate::gpu!();
    let many = |count: u32| (0..count).map(|i| f64::from(i) / f64::from(count - 1)).collect::<Vec<_>>();
    for (length, q) in
        [(5, 3), (1023, 3), (1024, 16), (32_768, 17), (32_769, 33), (70_001, 2), (70_000, 5), (6000, 65)]
    {
        Case::new(DType::F32, &[2, length], &[1], smooth).check_quantiles(&many(q), false);
        let case = Case::new(DType::F32, &[length, 3], &[0], awkward).strided();
        case.check_quantiles(&many(q), true);
        case.check_quantiles(&many(q), false);
    }
    Case::new(DType::F32, &[90, 2, 100], &[0, 2], |_| 2.5).check_quantiles(&[0.7, 0.1, 0.7], false);
    Case::new(DType::F32, &[2000], &[0], |_| f64::NAN).check_quantiles(&[0.5], true);
}

#[test]
fn a_cube_takes_several_tiles_when_rows_are_many() {
    crate::gpu!();
    // Rows of several tiles, which take no memory: each is the last one's, moved along by an element.
    let (rows, length) = (100, 45_000);
    let case = Case::new(DType::U32, &[rows + length], &[0], smooth);
    let layout = Layout::new(&[rows, length], &[1, 1], 0);
    let top = Statistic::new(Kind::TopK).k(30).axes(&[1]).run(&gpu(), &case.device.view().with(|_| layout));
    let (x, top) = (case.host.values::<u32>(), download(&top.unwrap().value));
    for row in (0..rows).step_by(50) {
        let mut expected = x[row..][..length].to_vec();
        expected.sort_by_key(|&x| std::cmp::Reverse(x));
        assert_eq!(top.values::<u32>()[30 * row..][..30], expected[..30], "row {row}");
    }
}
