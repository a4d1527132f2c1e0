//! The markers and moments of shapes, against exact ones.

mod common;

use common::{Triangles, cuboid, patch, placement, sphere, tube};
use fastrand::Rng;
use rheon_geometry::{Bounds, Cuboid, Cylinder, Markers, Mesh, Point, Shape, Sphere};
use std::array::from_fn;
use std::f64::consts::PI;

type Matrix = [Point; 3];

fn minus(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] - b[axis])
}

fn dot(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| a[axis] * b[axis]).sum()
}

fn length(vector: Point) -> f64 {
    dot(vector, vector).sqrt()
}

fn gap(points: &[Point], to: Point) -> f64 {
    points.iter().map(|&point| length(minus(point, to))).fold(f64::INFINITY, f64::min)
}

/// The signed distance to a box, from how far a point lies beyond each pair of its faces.
fn beyond(excess: Point) -> f64 {
    length(excess.map(|part| part.max(0.))) + excess.into_iter().fold(f64::MIN, f64::max).min(0.)
}

#[derive(Clone, Copy)]
struct Pose {
    centre: Point,
    axes: Matrix,
}

impl Pose {
    fn upright(random: &mut Rng, dimensions: usize) -> Self {
        let centre = from_fn(|axis| if axis < dimensions { 40. * random.f64() - 10. } else { 0. });
        Self { centre, axes: [[1., 0., 0.], [0., 1., 0.], [0., 0., 1.]] }
    }

    fn turned(random: &mut Rng, dimensions: usize) -> Self {
        let (upright, (sin, cos)) = (Self::upright(random, dimensions), (PI * random.f64()).sin_cos());
        let flat = [[cos, sin, 0.], [-sin, cos, 0.], [0., 0., 1.]];
        Self { axes: if dimensions == 2 { flat } else { upright.axes.map(placement(random, [0.; 3])) }, ..upright }
    }

    fn place(&self, local: Point) -> Point {
        from_fn(|axis| self.centre[axis] + dot(local, self.axes.map(|row| row[axis])))
    }

    fn local(&self, point: Point) -> Point {
        self.axes.map(|axis| dot(axis, minus(point, self.centre)))
    }

    fn mesh(&self, triangles: &Triangles) -> impl Shape + use<> {
        Mesh::new(triangles).transformed(|point| self.place(point)).into_shape()
    }
}

/// A body about its centroid, along its principal axes.
struct Exact {
    volume: f64,
    area: f64,
    /// The mean square of each coordinate.
    spread: Point,
    distance: Box<dyn Fn(Point) -> f64>,
}

impl Exact {
    fn ball(radius: f64, dimensions: usize) -> Self {
        let volume = if dimensions == 2 { PI * radius.powi(2) } else { 4. / 3. * PI * radius.powi(3) };
        let (area, spread) = (volume * dimensions as f64 / radius, [radius * radius / (dimensions + 2) as f64; 3]);
        Self { volume, area, spread, distance: Box::new(move |point| length(point) - radius) }
    }

    fn brick(half: Point, dimensions: usize) -> Self {
        let volume: f64 = half[..dimensions].iter().map(|half| 2. * half).product();
        let area = half[..dimensions].iter().map(|half| volume / half).sum();
        let distance = Box::new(move |point: Point| beyond(minus(point.map(f64::abs), half)));
        Self { volume, area, spread: half.map(|half| half * half / 3.), distance }
    }

    fn rod(half: f64, radius: f64) -> Self {
        let (volume, across) = (2. * PI * radius * radius * half, radius * radius / 4.);
        let distance = Box::new(move |[x, y, z]: Point| beyond([x.abs() - half, y.hypot(z) - radius, -1e3]));
        Self { volume, area: volume * (2. / radius + 1. / half), spread: [half * half / 3., across, across], distance }
    }
}

/// How far the markers are from the offset surface, and how far any point of it is from a marker.
fn misfit(surface: &[Point], distance: &dyn Fn(Point) -> f64, depth: f64, dimensions: usize) -> [f64; 2] {
    let mut random = Rng::with_seed(1);
    let mut widest = 0f64;
    for _ in 0..1500 {
        let near = surface[random.usize(..surface.len())];
        let mut point: Point = from_fn(|axis| near[axis] + f64::from(axis < dimensions) * (4. * random.f64() - 2.));
        for _ in 0..6 {
            let moved = |axis, by| distance(from_fn(|a| point[a] + f64::from(a == axis) * by));
            let slope: Point = from_fn(|axis| (moved(axis, 1e-6) - moved(axis, -1e-6)) / 2e-6);
            point = minus(point, slope.map(|part| part * (distance(point) + depth)));
        }
        if (distance(point) + depth).abs() < 1e-3 {
            widest = widest.max(gap(surface, point));
        }
    }
    [surface.iter().map(|&point| (distance(point) + depth).abs()).fold(0., f64::max), widest]
}

/// `limits` are those of `misfit`.
#[track_caller]
fn check(shape: &dyn Shape, pose: Pose, exact: &Exact, dimensions: usize, depth: f64, limits: [f64; 2]) -> Markers {
    let markers = shape.markers(dimensions, depth).unwrap();
    let surface: Vec<_> = markers.surface.iter().map(|&point| pose.local(point)).collect();
    let interior: Vec<_> = markers.interior.iter().map(|&(point, volume)| (pose.local(point), volume)).collect();
    let [offset, hole] = misfit(&surface, &exact.distance, depth, dimensions);
    let density = surface.len() as f64 / exact.area;
    assert!(offset < limits[0] && hole < limits[1] && density < 1.4, "{offset} off, hole {hole}, density {density}");
    assert!(
        dimensions == 3
            || markers.surface.iter().chain(markers.interior.iter().map(|(at, _)| at)).all(|at| at[2] == 0.)
    );

    let sum = |of: &dyn Fn(Point) -> f64| interior.iter().map(|&(point, volume)| volume * of(point)).sum::<f64>();
    let centroid = pose.local(markers.centroid);
    assert!((markers.volume / exact.volume - 1.).abs() < 0.003 && length(centroid) < 0.01);
    assert!((sum(&|_| 1.) / markers.volume - 1.).abs() < 1e-10);
    assert!(length(minus(from_fn(|axis| sum(&|point| point[axis]) / markers.volume), centroid)) < 1e-10);
    for axis in if dimensions == 2 { 2..3 } else { 0..3 } {
        let moment = exact.volume * (exact.spread[(axis + 1) % 3] + exact.spread[(axis + 2) % 3]);
        let momentum = markers.inertia.map(|row| dot(row, pose.axes[axis]) / moment);
        assert!(length(minus(momentum, pose.axes[axis])) < 0.006, "{momentum:?}");
        assert!((sum(&|point| dot(point, point) - point[axis].powi(2)) / moment - 1.).abs() < 0.035);
    }
    markers
}

#[track_caller]
fn assert_mirrored(markers: &Markers, pose: Pose, axes: usize) {
    for points in [markers.surface.clone(), markers.interior.iter().map(|&(point, _)| point).collect()] {
        let points: Vec<_> = points.into_iter().map(|point| pose.local(point)).collect();
        for (axis, mut point) in (0..axes).cycle().zip(points.iter().copied().step_by(7)) {
            point[axis] *= -1.;
            assert!(gap(&points, point) < 1e-8);
        }
    }
}

/// The dimensions, the depth and the half widths of a box.
fn trials(random: &mut Rng, count: usize) -> Vec<(usize, f64, Point)> {
    let trial = |trial: usize| {
        let dimensions = 2 + trial % 2;
        let half = from_fn(|axis| if axis < dimensions { 5. + 5. * random.f64().powi(2) } else { 1e3 });
        (dimensions, [0.6, 0., 0.3][trial % 3], half)
    };
    (0..count).map(trial).collect()
}

#[test]
fn primitives_are_covered_symmetrically_and_have_their_moments() {
    let random = &mut Rng::with_seed(2);
    for (dimensions, depth, half @ [radius, reach, _]) in trials(random, 24) {
        let check = |shape: &dyn Shape, pose, exact| check(shape, pose, &exact, dimensions, depth, [1e-9, 0.68]);
        let pose = Pose::upright(random, dimensions);
        let ball = Sphere { centre: pose.centre, radius };
        assert_mirrored(&check(&ball, pose, Exact::ball(radius, dimensions)), pose, 3);
        let brick = Cuboid(Bounds { min: minus(pose.centre, half), max: pose.place(half) });
        assert_mirrored(&check(&brick, pose, Exact::brick(half, dimensions)), pose, 3);

        let along_z = Pose { axes: [2, 0, 1].map(|axis| pose.axes[axis]), ..pose };
        let poses = [(Pose::turned(random, dimensions), 1), (pose, 3), (along_z, 3)];
        for (pose, mirrors) in poses.into_iter().take(dimensions) {
            let rod = Cylinder { from: pose.place([-reach, 0., 0.]), to: pose.place([reach, 0., 0.]), radius };
            let exact = if dimensions == 2 { Exact::brick([reach, radius, 1e3], 2) } else { Exact::rod(reach, radius) };
            assert_mirrored(&check(&rod, pose, exact), pose, mirrors);
        }
    }
}

#[test]
fn meshes_are_covered_and_have_their_moments_whatever_their_triangles() {
    let random = &mut Rng::with_seed(3);
    for (dimensions, depth, half @ [radius, reach, _]) in trials(random, 6) {
        for pose in [Pose::upright(random, dimensions), Pose::turned(random, dimensions)] {
            let check = |triangles, exact| check(&pose.mesh(&triangles), pose, &exact, dimensions, depth, [0.02, 0.85]);
            check(sphere([0.; 3], radius, 80), Exact::ball(radius, dimensions));
            check(cuboid(half.map(|at| -at), half), Exact::brick(half, dimensions));
            if dimensions == 3 {
                let open = tube(radius, 2. * reach, 1., 200).into_iter();
                check(open.map(|face| face.map(|[x, y, z]| [z, x, y])).collect(), Exact::rod(reach, radius));
            }
        }
    }
}

#[test]
fn overlapping_solids_are_covered_in_their_concave_edges_and_not_within() {
    let random = &mut Rng::with_seed(4);
    for dimensions in [2, 3] {
        let (pose, arms) = (Pose::turned(random, dimensions), [[8., 3., 4.], [3., 8., 4.]]);
        let cross = pose.mesh(&arms.iter().flat_map(|&half: &Point| cuboid(half.map(|at| -at), half)).collect());
        let distance = move |point: Point| {
            let [x, y, z] = point.map(f64::abs);
            let outline = beyond([x - 8., y - 8., -1e3]).max(-beyond([3. - x, 3. - y, -1e3]));
            beyond([outline, z - 4., -1e3])
        };
        let markers = cross.markers(dimensions, 0.6).unwrap();
        let surface: Vec<_> = markers.surface.iter().map(|&point| pose.local(point)).collect();
        let [offset, hole] = misfit(&surface, &distance, 0.6, dimensions);
        assert!(offset < 0.02 && hole < 0.85, "{offset} off, hole {hole}");
        assert!((markers.volume / [156., 1248.][dimensions - 2] - 1.).abs() < 0.003);
    }
}

#[test]
fn a_cavity_has_no_volume_and_its_wall_moves_outwards() {
    let hollow = Mesh::new(&[sphere([0.; 3], 8., 60), sphere([1., 0., 0.], 5., 60)].concat()).into_shape();
    let markers = hollow.markers(3, 0.4).unwrap();
    let distance = |point| (length(point) - 8.).max(5. - length(minus(point, [1., 0., 0.])));
    let [offset, hole] = misfit(&markers.surface, &distance, 0.4, 3);
    assert!(offset < 0.02 && hole < 0.85, "{offset} off, hole {hole}");
    assert!((markers.volume / (4. / 3. * PI * 387.) - 1.).abs() < 0.003);
    assert!(length(minus(markers.centroid, [-125. / 387., 0., 0.])) < 0.01);
}

#[test]
fn sheets_and_thin_plates_get_one_layer_in_their_middle() {
    let random = &mut Rng::with_seed(5);
    for (dimensions, half) in [(2, 0.), (3, 0.), (2, 0.2), (3, 0.2)] {
        let (upright, turned) = (Pose::upright(random, dimensions), Pose::turned(random, dimensions));
        let (min, max) = ([-6., -half, -5.], [6., half, 5.]);
        let sheet = patch([1, 1], |u, v| [12. * u - 6., 0., 10. * v - 5.]);
        let mesh = turned.mesh(&if half == 0. { sheet } else { cuboid(min, max) });
        let brick = Cuboid(Bounds { min: upright.place(min), max: upright.place(max) });
        for (shape, pose) in [(&mesh as &dyn Shape, turned), (&brick, upright)] {
            let markers = shape.markers(dimensions, 0.5).unwrap();
            let surface: Vec<_> = markers.surface.iter().map(|&point| pose.local(point)).collect();
            let area = [12., 120.][dimensions - 2];
            assert!(surface.iter().all(|point| point[1].abs() < 0.01), "{surface:?}");
            assert!((surface.len() as f64) < 1.45 * area, "{}", surface.len());
            for _ in 0..300 {
                let z = if dimensions == 3 { 9. * random.f64() - 4.5 } else { 0. };
                assert!(gap(&surface, [11. * random.f64() - 5.5, 0., z]) < 0.85);
            }
            assert!((markers.volume - 2. * half * area).abs() <= 0.01 * half * area);
            assert_eq!(markers.interior.is_empty(), half == 0.);
        }
    }
}

#[test]
fn a_body_smaller_than_a_cell_keeps_a_marker_and_its_volume() {
    let mesh = Mesh::new(&sphere([3.; 3], 0.2, 40)).into_shape();
    for shape in [&mesh as &dyn Shape, &Sphere { centre: [3.; 3], radius: 0.2 }] {
        let markers = shape.markers(3, 0.5).unwrap();
        assert!(markers.surface.len() == 1 && gap(&markers.surface, [3.; 3]) < 0.02, "{:?}", markers.surface);
        assert!((markers.volume / Exact::ball(0.2, 3).volume - 1.).abs() < 0.01);
    }
    assert!(mesh.markers(2, 0.5).is_some_and(|off_plane| off_plane.surface.is_empty() && off_plane.volume == 0.));
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let pose = Pose::turned(&mut Rng::with_seed(6), 3);
    let triangles = [sphere([0.; 3], 5., 30), cuboid([0.; 3], [7.; 3])].concat();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| pose.mesh(&triangles).markers(3, 0.4))
    });
    assert!(one == three);
}
