//! How much of its bounding box a mesh hides.

use super::Mesh;

const PIXELS: usize = 768;

impl Mesh {
    /// The share of its bounding box that the mesh covers, seen along `axis`.
    pub fn silhouette(&self, axis: usize) -> f64 {
        let (bounds, across) = (self.bounds(), [(axis + 1) % 3, (axis + 2) % 3]);
        let mut covered = vec![false; PIXELS * PIXELS];
        for face in 0..self.faces.len() {
            // Pixel centres are whole numbers.
            let [a, b, c] = self.triangle(face).map(|corner| {
                across.map(|axis| {
                    (corner[axis] - bounds.min[axis]) / (bounds.max[axis] - bounds.min[axis]) * PIXELS as f64 - 0.5
                })
            });
            let within = |low: f64, high: f64| low.ceil() as usize..PIXELS.min((high + 1.) as usize);
            for row in within(a[1].min(b[1]).min(c[1]), a[1].max(b[1]).max(c[1])) {
                let crossings = [(a, b), (b, c), (c, a)].into_iter().filter_map(|(from, to)| {
                    let share = (row as f64 - from[1]) / (to[1] - from[1]);
                    (0.0..=1.).contains(&share).then_some(from[0] + share * (to[0] - from[0]))
                });
                let (left, right) =
                    crossings.fold((f64::INFINITY, 0.), |(left, right), at| (at.min(left), at.max(right)));
                within(left, right).for_each(|column| covered[row * PIXELS + column] = true);
            }
        }
        covered.iter().filter(|&&covered| covered).count() as f64 / covered.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_triangles_count_once() {
        let mesh = Mesh::new(&[[[0., 0., 0.], [0., 4., 0.], [1., 0., 2.]], [[5., 0., 0.], [5., 4., 0.], [7., 4., 2.]]]);
        assert!((mesh.silhouette(0) - 0.75).abs() < 2e-3);
    }
}
