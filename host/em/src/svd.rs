//! Singular vectors by Jacobi's one-sided rotations, which keep the small ones accurate on a stretched axis.

use ndarray::{Array2, Zip, s};

/// Convergence is quadratic, and takes about a third of these.
const MOST_SWEEPS: usize = 40;

/// Rotates pairs of rows until all are orthogonal. Each is then a right singular vector times its singular value.
pub(crate) fn orthogonalise_rows(matrix: &mut Array2<f64>) {
    for _ in 0..MOST_SWEEPS {
        let mut squares: Vec<_> = matrix.rows().into_iter().map(|row| row.dot(&row)).collect();
        let mut worst = 0.0_f64;
        for i in 0..squares.len() {
            // Taking the longest row first saves sweeps.
            let longest = (i..squares.len()).fold(i, |best, j| if squares[j] > squares[best] { j } else { best });
            if longest != i {
                let (a, b) = matrix.multi_slice_mut((s![i, ..], s![longest, ..]));
                Zip::from(a).and(b).for_each(std::mem::swap);
                squares.swap(i, longest);
            }
            let length = matrix.ncols();
            let (head, tail) = matrix.as_slice_mut().expect("rows are contiguous").split_at_mut((i + 1) * length);
            let a = &mut head[i * length..];
            for (j, b) in (i + 1..).zip(tail.chunks_exact_mut(length)) {
                let overlap = ndarray::aview1(a).dot(&ndarray::aview1(b));
                let cosine = overlap.abs() / (squares[i] * squares[j]).sqrt();
                worst = worst.max(cosine);
                if cosine > 1e-15 {
                    let half_gap = (squares[j] - squares[i]) / (2.0 * overlap);
                    let tan = half_gap.signum() / (half_gap.abs() + (1.0 + half_gap * half_gap).sqrt());
                    let cos = 1.0 / (1.0 + tan * tan).sqrt();
                    for (a, b) in a.iter_mut().zip(b) {
                        (*a, *b) = (cos * (*a - tan * *b), cos * (*b + tan * *a));
                    }
                    squares[i] -= tan * overlap;
                    squares[j] += tan * overlap;
                }
            }
        }
        if worst < 1e-12 {
            return;
        }
    }
}
