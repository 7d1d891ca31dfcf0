//! Symmetric matrices on the host, stored as their lower triangle, a row after another.

/// The position of an element, from either side of the diagonal.
#[inline]
pub fn index(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

/// A row up to its diagonal.
#[inline]
pub fn row(matrix: &[f64], row: usize) -> &[f64] {
    &matrix[index(row, 0)..][..=row]
}

/// The whole matrix, in row-major order.
pub fn unpacked(matrix: &[f64], len: usize) -> impl Iterator<Item = f64> {
    (0..len * len).map(move |at| matrix[index(at / len, at % len)])
}

/// Over the shorter of the two.
#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let len = a.len().min(b.len());
    if len < 8 {
        return a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b);
    }
    long_dot(&a[..len], &b[..len])
}

#[inline(never)]
fn long_dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    // Sums side by side let the compiler use SIMD.
    let lanes = a.iter().zip(b).fold([0.0; 8], |sums, (a, b)| std::array::from_fn(|i| sums[i] + a[i] * b[i]));
    lanes.iter().sum::<f64>() + dot(a_rest, b_rest)
}

/// `L D L'`, with ones on the diagonal of `L`, where the pivots `D` are stored.
#[derive(Default)]
pub struct Factor {
    values: Vec<f64>,
    reciprocals: Vec<f64>,
}

/// The first pivot that was not clearly positive.
pub struct Breakdown {
    pub index: usize,
    /// Over the size of its diagonal element.
    pub pivot: f64,
}

impl Factor {
    /// Factors the first `len` rows. A pivot must be above `least` times its diagonal element.
    pub fn set(&mut self, matrix: &[f64], len: usize, least: f64) -> Result<(), Breakdown> {
        self.values.clear();
        self.values.extend_from_slice(&matrix[..index(len, 0)]);
        self.reciprocals.clear();
        for i in 0..len {
            let (mut done, own) = self.values.split_at_mut(index(i, 0));
            let (own, diagonal) = (&mut own[..i], matrix[index(i, i)]);
            for j in 0..i {
                let above = done.split_off_mut(..=j).expect("that row is done");
                own[j] -= dot(&own[..j], above);
            }
            let mut pivot = diagonal;
            for (element, reciprocal) in own.iter_mut().zip(&self.reciprocals) {
                pivot -= *element * reciprocal * *element;
                *element *= reciprocal;
            }
            if !(pivot > least * diagonal.abs() && pivot.is_finite()) {
                return Err(Breakdown {
                    index: i,
                    pivot: if pivot == 0.0 { 0.0 } else { pivot / diagonal.abs() },
                });
            }
            self.values[index(i, i)] = pivot;
            self.reciprocals.push(pivot.recip());
        }
        Ok(())
    }

    pub fn pivot(&self, at: usize) -> f64 {
        self.values[index(at, at)]
    }

    /// Multiplies `x` by the inverse of as many leading rows and columns as it has elements.
    pub fn solve(&self, x: &mut [f64]) {
        for i in 1..x.len() {
            x[i] -= dot(&x[..i], row(&self.values, i));
        }
        x.iter_mut().zip(&self.reciprocals).for_each(|(x, reciprocal)| *x *= reciprocal);
        for i in (1..x.len()).rev() {
            let known = x[i];
            x[..i].iter_mut().zip(row(&self.values, i)).for_each(|(x, l)| *x -= l * known);
        }
    }

    /// The whole inverse of the first `len` rows and columns, in row-major order.
    pub fn inverse(&self, len: usize) -> Vec<f64> {
        let mut inverse = vec![0.0; len * len];
        for (i, column) in inverse.chunks_exact_mut(len).enumerate() {
            column[i] = 1.0;
            self.solve(column);
        }
        inverse
    }

    /// The first column of `matrix`, whose factor this is, that the ones before it explain but for less than `least`.
    ///
    /// A pivot is what remains of a column after a regression on those. Its error grows with that regression's terms.
    pub fn dependent_column(&self, matrix: &[f64], len: usize, least: f64) -> Option<usize> {
        let mut regression = super::Vector::new();
        (1..len).find(|&i| {
            regression.clear();
            regression.extend_from_slice(&row(matrix, i)[..i]);
            self.solve(&mut regression);
            let terms = regression.iter().enumerate().map(|(j, slope)| slope * slope * matrix[index(j, j)]);
            self.pivot(i) <= least * terms.sum::<f64>()
        })
    }
}
