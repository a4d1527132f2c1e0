//! Callbacks on a tree of boxes.

use fastrand::Rng;
use rheon_search::{Aabb, Bvh, Predicate, Ray, Shape};
use std::array::from_fn;
use std::ops::ControlFlow;

/// Whole numbers make many boxes flat, equal or touching.
fn point(random: &mut Rng) -> [f64; 3] {
    from_fn(|_| f64::from(random.i8(-6..=6)))
}

fn any_box(random: &mut Rng) -> Aabb {
    let min = point(random);
    let mut bounds = Aabb { min, max: min.map(|at| at + f64::from(random.u8(0..3))) };
    for axis in 0..3 {
        match random.u8(0..60) {
            0 => bounds.min[axis] = f64::NEG_INFINITY,
            1 => bounds.max[axis] = f64::INFINITY,
            2 => (bounds.min[axis], bounds.max[axis]) = (f64::NEG_INFINITY, f64::INFINITY),
            _ => (),
        }
    }
    bounds
}

fn found(tree: &Bvh, predicate: &impl Predicate<f64>) -> Vec<usize> {
    let mut items = Vec::new();
    tree.for_each(predicate, |item| items.push(item));
    items.sort_unstable();
    items
}

#[test]
fn boxes_and_segments_find_every_box_they_touch_once() {
    let mut random = Rng::with_seed(1);
    for count in [0, 1, 2, 3, 100, 9000] {
        let boxes: Vec<_> = (0..count).map(|_| any_box(&mut random)).collect();
        let tree = Bvh::new(&boxes);
        let those = |wanted: &dyn Fn(&Aabb) -> bool| (0..count).filter(|&at| wanted(&boxes[at])).collect::<Vec<_>>();
        for _ in 0..30 {
            let query = any_box(&mut random);
            assert_eq!(found(&tree, &query), those(&|bounds| bounds.overlaps(&query)));

            // With steps of at most 4, a segment reaches a whole number only at a multiple of 1/12.
            let (from, step): (_, [f64; 3]) = (point(&mut random), from_fn(|_| f64::from(random.i8(-4..=4))));
            let along = |twelfths: u8| Aabb::point(from_fn(|axis| from[axis] + step[axis] * f64::from(twelfths) / 12.));
            let touched = those(&|bounds| (0..=12).any(|twelfths| bounds.overlaps(&along(twelfths))));
            assert_eq!(found(&tree, &Ray::segment(from, along(12).min)), touched);
        }
    }
}

#[test]
fn an_endless_ray_misses_what_lies_beside_or_behind_it() {
    let tree = Bvh::new(&[[9e9, 0., 0.], [5., 1., 0.], [-1., 0., 0.]].map(Aabb::point));
    assert_eq!(found(&tree, &Ray::new([0.; 3], [1., 0., 0.], f64::INFINITY)), [0]);
}

#[test]
fn a_search_among_equal_points_stops_when_told() {
    let place = Aabb::point([1f32; 3]);
    let mut calls = 0;
    let outcome = Bvh::new(&vec![place; 200_000]).try_for_each(&place, |item| {
        calls += 1;
        ControlFlow::Break(item)
    });
    assert_eq!((outcome, calls), (ControlFlow::Break(0), 1));
}

#[test]
fn each_overlapping_pair_is_visited_once() {
    let mut random = Rng::with_seed(2);
    let boxes: Vec<_> = (0..400).map(|_| any_box(&mut random)).collect();
    let pairs = std::sync::Mutex::new(Vec::new());
    Bvh::new(&boxes).for_each_pair(|bounds| *bounds, |a, b| pairs.lock().unwrap().push([a.min(b), a.max(b)]));
    let mut pairs = pairs.into_inner().unwrap();
    pairs.sort_unstable();
    let all = (0..400).flat_map(|a| (a + 1..400).map(move |b| [a, b]));
    assert_eq!(pairs, Vec::from_iter(all.filter(|&[a, b]| boxes[a].overlaps(&boxes[b]))));
}
