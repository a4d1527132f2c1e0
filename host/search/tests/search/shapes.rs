//! Trees of every shape and volume, and the geometry of the shapes themselves.

use crate::on_each_device;
use fastrand::Rng;
use rheon_search::{
    Aabb, Bvh, Device, Float, Index, Kdop, NONE, Predicate, Ray, Real, Scalar, Shape, Sphere, Triangle, Volume,
};
use std::array::from_fn;

const ENDLESS: f64 = f64::INFINITY;

fn point<const D: usize>(random: &mut Rng, size: f64) -> [f64; D] {
    // Half are whole numbers, so that shapes often touch.
    let whole = random.bool();
    from_fn(|_| if whole { (size * random.f64()).round() } else { size * random.f64() })
}

fn near<T: Float, const D: usize>(random: &mut Rng, corner: [f64; D]) -> [T; D] {
    let step: [f64; D] = point(random, 2.);
    from_fn(|axis| T::of(corner[axis] + step[axis]))
}

fn check_queries<S: Shape<Scalar: Float>, V: Volume<Scalar = S::Scalar>, P: Predicate<S::Scalar> + Sync>(
    index: &Index<S, V>,
    shapes: &[S],
    queries: &[P],
) {
    let (all, nearest) = (index.all(queries).unwrap(), index.nearest(queries, 3).unwrap());
    for (row, query) in queries.iter().enumerate() {
        let entry = |(index, shape)| Some((S::Scalar::from_f64(query.measure(shape)?), index));
        let mut exact: Vec<(S::Scalar, u32)> = (0..).zip(shapes).filter_map(entry).collect();
        exact.sort_by(|a, b| a.partial_cmp(b).unwrap());
        let indices = || exact.iter().map(|&(_, index)| index);
        assert_eq!(all.indices_of(row), Vec::from_iter(indices()), "{} in {}, by {}", S::NAME, V::NAME, P::NAME);
        assert_eq!(nearest.indices_of(row), Vec::from_iter(indices().chain([NONE; 3]).take(3)));
        assert!(all.distances_of(row).iter().zip(&exact).all(|(&found, &(measure, _))| found == P::distance(measure)));
    }
}

fn check_shape<S: Shape<Scalar: Float>, const D: usize>(device: &Device, shape: impl Fn(&mut Rng, [f64; D]) -> S) {
    let random = &mut Rng::with_seed(5);
    let shapes: Vec<_> = (0..150).map(|_| point(random, 8.)).collect();
    let shapes: Vec<_> = shapes.into_iter().map(|corner| shape(random, corner)).collect();
    let corners: Vec<[f64; D]> = (0..24).map(|_| point(random, 9.)).collect();
    let boxes: Vec<_> = corners.iter().map(|&at| Aabb::new(at.map(Real::of), near(random, at))).collect();
    let spheres: Vec<_> = corners.iter().map(|&at| Sphere::new(at, [1., 2.5, ENDLESS][random.usize(..3)])).collect();
    let ray = |&at: &[f64; D]| Ray::new(at, point(random, 2.).map(|part| part - 1.), [3., ENDLESS][random.usize(..2)]);
    let rays: Vec<_> = corners.iter().map(ray).collect();
    let (boxed, cut) =
        (Index::new(device, &shapes).unwrap(), Index::<S, Kdop<_>>::with_volumes(device, &shapes).unwrap());
    check_queries(&boxed, &shapes, &boxes);
    check_queries(&boxed, &shapes, &spheres);
    check_queries(&boxed, &shapes, &rays);
    check_queries(&cut, &shapes, &boxes);
    check_queries(&cut, &shapes, &spheres);
    check_queries(&cut, &shapes, &rays);
}

fn check_shapes<T: Float, const D: usize>(device: &Device) {
    check_shape::<_, D>(device, |_, at| at.map(T::of));
    check_shape::<_, D>(device, |random, at| Aabb::new(at.map(T::of), near(random, at)));
    check_shape::<_, D>(device, |random, at| Sphere::new(at.map(T::of), T::of(random.f64())));
    check_shape::<_, D>(device, |random, at| Triangle::<T>::new(from_fn(|_| near(random, at))));
}

#[test]
fn every_tree_finds_what_a_look_at_each_shape_finds() {
    on_each_device(|device| {
        check_shapes::<f32, 2>(device);
        check_shapes::<f32, 3>(device);
        check_shapes::<f64, 2>(device);
        check_shapes::<f64, 3>(device);
    });
}

#[test]
fn a_triangle_is_as_near_as_its_nearest_sample_and_overlaps_the_boxes_that_hold_one() {
    const STEPS: u32 = 60;
    let random = &mut Rng::with_seed(6);
    for _ in 0..300 {
        let Triangle([a, b, c]) = Triangle::<f64>(from_fn(|_| point(random, 2.)));
        let shares =
            (0..=STEPS).flat_map(|u| (0..=STEPS - u).map(move |v| [u, v].map(|n| f64::from(n) / f64::from(STEPS))));
        let samples: Vec<[f64; 3]> =
            shares.map(|[u, v]| from_fn(|n| a[n] + u * (b[n] - a[n]) + v * (c[n] - a[n]))).collect();
        let (triangle, from, spacing) = (Triangle([a, b, c]), point(random, 2.), 3.5 / f64::from(STEPS));
        let least = samples.iter().map(|sample| sample.squared_distance(from)).fold(ENDLESS, f64::min).sqrt();
        assert!((-1e-12..spacing).contains(&(least - triangle.squared_distance(from).sqrt())));
        let holds_one = |half| samples.iter().any(|sample| sample.overlaps(&Aabb::point(from).grown(half)));
        let overlaps = triangle.overlaps(&Aabb::point(from).grown(0.4));
        assert!(if overlaps { holds_one(0.4 + spacing) } else { !holds_one(0.4 - 1e-12) });
    }
}

#[test]
fn rays_hit_where_geometry_says() {
    let ball = Sphere::new([1e9, 3., 0.], 5.);
    assert_eq!(ball.hit(&Ray::new([0.; 3], [2., 0., 0.], ENDLESS)), Some(0.5e9 - 2.));
    assert_eq!(ball.hit(&Ray::new([1e9, 0., 0.], [0., 0., 1.], ENDLESS)), Some(0.));
    assert_eq!(ball.hit(&Ray::new([0.; 3], [-1., 0., 0.], ENDLESS)), None);
    let flat = Triangle::new([[2., 0.], [0., 2.], [2., 2.]]);
    assert_eq!(flat.hit(&Ray::new([0., 0.5], [1., 0.], ENDLESS)), Some(1.5));
    assert_eq!(flat.hit(&Ray::segment([0., 0.5], [1.4, 0.5])), None);
    assert_eq!(flat.hit(&Ray::new([1.5, 1.5, 3.], [0., 0., -2.], ENDLESS)), Some(1.5));
    assert_eq!(flat.hit(&Ray::new([0.5, 0.5, 3.], [0., 0., -2.], ENDLESS)), None);
}

#[test]
fn no_ray_slips_between_the_faces_of_an_octahedron() {
    let corner = |axis: usize, signs: usize| from_fn(|n| if n == axis { [0.7, -1.3][signs >> axis & 1] } else { 0.1 });
    let faces: Vec<_> = (0..8).map(|signs| Triangle::<f64>(from_fn(|axis| corner(axis, signs)))).collect();
    let (tree, random) = (Bvh::<Triangle, Kdop>::with_volumes(&faces), &mut Rng::with_seed(7));
    for _ in 0..5000 {
        let (Triangle([a, b, _]), share, from) =
            (faces[random.usize(..8)], random.f64(), from_fn(|_| 0.2 * random.f64()));
        let to_edge: [f64; 3] = from_fn(|axis| a[axis] + share * (b[axis] - a[axis]) - from[axis]);
        assert!((tree.first(&Ray::new(from, to_edge, ENDLESS)).unwrap().1 - 1.).abs() < 1e-12);
    }
}
