//! Reductions and running sums.

use super::*;

fn running_sums(terms: impl Iterator<Item = f64>) -> Vec<f64> {
    let step = |(high, low): &mut (f64, f64), term: f64| {
        let sum = *high + term;
        *low += if high.abs() >= term.abs() { (*high - sum) + term } else { (term - sum) + *high };
        *high = sum;
        Some(if sum.is_finite() { sum + *low } else { sum })
    };
    terms.scan((0.0, 0.0), step).collect()
}

fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    *running_sums(terms).last().unwrap()
}

const SHAPES: [(&[usize], &[usize]); 7] = [
    (&[1000, 4], &[1]),
    (&[5, 1000], &[1]),
    (&[9003], &[0]),
    (&[2, 40_000], &[1]),
    (&[3000, 40], &[0]),
    (&[3, 5000, 3], &[1]),
    (&[70, 3, 100], &[0, 2]),
];

#[test]
fn extremes_prefer_the_first_nan() {
    crate::gpu!();
    for ((shape, axes), draw) in
        SHAPES.into_iter().flat_map(|case| [smooth, awkward].map(|draw| (case, draw)))
    {
        let case = Case::new(DType::F32, shape, axes, draw).strided();
        for (value, position, largest) in [(Kind::Min, Kind::ArgMin, false), (Kind::Max, Kind::ArgMax, true)]
        {
            let best =
                |row: &[f64]| row.iter().position(|x| x.is_nan()).unwrap_or_else(|| argsort(row, largest)[0]);
            case.check("value", &case.by_row(Statistic::new(value)), 0.0, |row| vec![row[best(row)]]);
            case.check("position", &case.by_row(Statistic::new(position)), 0.0, |row| vec![best(row) as f64]);
        }
    }
}

#[test]
fn sums_are_rounded_once() {
    crate::gpu!();
    for (dtype, (shape, axes)) in
        [DType::F32, DType::F64, DType::I32].into_iter().flat_map(|t| SHAPES.map(|s| (t, s)))
    {
        if gpu().supports(dtype) {
            for case in
                [Case::new(dtype, shape, axes, smooth), Case::new(dtype, shape, axes, smooth).strided()]
            {
                let found = case.by_row(Statistic::new(Kind::Sum));
                case.check("sum", &found, 1.0, |row| vec![sum(row.iter().copied())]);
                if axes.len() == 1 {
                    let found = case.by_row(Statistic::new(Kind::CumSum));
                    case.check("cumsum", &found, 1.0, |row| running_sums(row.iter().copied()));
                }
            }
        }
    }
}

#[test]
fn variance_ignores_a_huge_mean() {
    crate::gpu!();
    let far: fn(&mut StdRng) -> f64 = |random| 1e9 + smooth(random);
    let almost_constant = |random: &mut StdRng| 1e6 + f64::from(random.random_ratio(1, 2000)) / 16.0;
    for ((shape, axes), draw) in
        SHAPES.into_iter().flat_map(|case| [far, almost_constant].map(|draw| (case, draw)))
    {
        let case = Case::new(DType::F32, shape, axes, draw);
        case.check("var", &case.by_row(Statistic::new(Kind::Var).ddof(1)), 4.0, |row| {
            let mean = sum(row.iter().copied()) / row.len() as f64;
            vec![sum(row.iter().map(|x| (x - mean).powi(2))) / (row.len() - 1) as f64]
        });
    }
}

#[test]
fn logsumexp_keeps_small_terms_and_infinities() {
    crate::gpu!();
    let expected = |row: &[f64]| {
        let order = argsort(row, true);
        let (largest, rest) = (row[order[0]], order[1..].iter().map(|&j| (row[j] - row[order[0]]).exp()));
        vec![if largest.is_finite() { f64::from((largest + sum(rest).ln_1p()) as f32) } else { largest }]
    };
    let near: fn(&mut StdRng) -> f64 = |random| 5.0 + smooth(random) / 500.0;
    let wild = |random: &mut StdRng| awkward(random) + 3000.0;
    let draws =
        [near, wild, |random| if random.random_ratio(1, 3000) { 0.0 } else { -40.0 }, |_| -f64::INFINITY];
    for ((shape, axes), draw) in SHAPES.into_iter().flat_map(|case| draws.map(|draw| (case, draw))) {
        let case = Case::new(DType::F32, shape, axes, draw);
        case.check("logsumexp", &case.by_row(Statistic::new(Kind::LogSumExp)), 4.0, expected);
    }
}
