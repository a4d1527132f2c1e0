//! DBSCAN, spanning trees and HDBSCAN*.

use crate::{assert_near, on_each_device, scenes, squared};
use rheon_search::{CPU, Cloud, Device, Float, NONE, Sides};

/// As Ester et al. describe it, taking the points in their order.
fn plain_dbscan<T: Float>(points: &[[T; 3]], sides: Sides, eps: f64, min_points: usize) -> Vec<u32> {
    let near =
        |&from| Vec::from_iter((0..points.len()).filter(|&other| squared(from, points[other], sides) <= eps * eps));
    let (neighbours, mut labels, mut next): (Vec<_>, _, _) =
        (points.iter().map(near).collect(), vec![NONE; points.len()], 0);
    for seed in (0..points.len()).filter(|&seed| neighbours[seed].len() >= min_points) {
        let mut open = Vec::from_iter((labels[seed] == NONE).then_some(seed));
        next += open.len() as u32;
        while let Some(point) = open.pop() {
            if labels[point] == NONE {
                labels[point] = next - 1;
                open.extend(neighbours[point].iter().filter(|_| neighbours[point].len() >= min_points));
            }
        }
    }
    labels
}

fn check_dbscan<T: Float>(device: &Device, count: usize) {
    for (name, points, sides, eps) in scenes::<T>(count) {
        let cloud = Cloud::periodic(device, &points, sides).unwrap();
        for (eps, min_points) in [(eps, 1), (eps, 2), (eps, 4), (3. * eps, count / 8 + 1), (1e3, count + 1)] {
            let exact = plain_dbscan(&points, sides, eps, min_points);
            assert_eq!(*cloud.dbscan(eps, min_points).unwrap(), exact, "{name}, {eps}, {min_points}");
        }
    }
}

#[test]
fn dbscan_gives_the_plain_algorithm_s_labels() {
    on_each_device(|device| {
        [0, 1, 400].into_iter().for_each(|count| check_dbscan::<f32>(device, count));
        check_dbscan::<f64>(device, 300);
    });
    check_dbscan::<f32>(&CPU, 2500);
}

/// Prim's, from the lightest.
fn plain_weights(count: usize, weight: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let (mut outside, mut last): (Vec<_>, _) = ((1..count).map(|point| (f64::INFINITY, point)).collect(), 0);
    let mut weights = Vec::new();
    while !outside.is_empty() {
        outside.iter_mut().for_each(|(least, point)| *least = least.min(weight(last, *point)));
        let nearest = (0..outside.len()).min_by(|&a, &b| outside[a].0.total_cmp(&outside[b].0)).unwrap();
        let (least, point) = outside.swap_remove(nearest);
        weights.push(least);
        last = point;
    }
    weights.sort_by(f64::total_cmp);
    weights
}

fn check_trees<T: Float>(device: &Device, count: usize) {
    for (name, points, sides, _) in scenes::<T>(count) {
        let cloud = Cloud::periodic(device, &points, sides).unwrap();
        for min_points in [1, 4, 130] {
            let core = |&from| {
                let mut squares: Vec<_> = points.iter().map(|&to| squared(from, to, sides)).collect();
                *squares.select_nth_unstable_by(min_points.min(count) - 1, f64::total_cmp).1
            };
            let cores: Vec<_> = points.iter().map(core).collect();
            let weight = |a: usize, b: usize| squared(points[a], points[b], sides).max(cores[a]).max(cores[b]).sqrt();
            let (tree, exact) = (cloud.reachability_tree(min_points).unwrap(), plain_weights(count, weight));
            assert_eq!(tree.edges.len(), exact.len());
            let mut sets = disjoint::DisjointSet::with_len(count);
            for ((&[a, b], &found), exact) in tree.edges.iter().zip(tree.weights.iter()).zip(exact) {
                assert!(a < b && sets.join(a as usize, b as usize), "{name}: a cycle");
                assert_near(found, exact, name);
                assert_near(found, weight(a as usize, b as usize), name);
            }
            let on_cpu = Cloud::periodic(&CPU, &points, sides).unwrap().reachability_tree(min_points).unwrap();
            assert_eq!(*tree.edges, *on_cpu.edges, "{name}");
        }
    }
}

#[test]
fn spanning_trees_have_prim_s_weights_and_the_same_edges_on_each_device() {
    on_each_device(|device| {
        [0, 1, 2, 250].into_iter().for_each(|count| check_trees::<f32>(device, count));
        check_trees::<f64>(device, 120);
    });
    check_trees::<f32>(&CPU, 2500);
}

#[test]
fn hdbscan_parts_clumps_of_different_densities_from_noise() {
    let row = |start: f64, step: f64| (0..20).map(move |number| [start + step * f64::from(number), 0.]);
    let points: Vec<_> = row(500., 4.).chain([[-1e4, 0.]]).chain(row(0., 0.125)).chain([[300., 0.]; 20]).collect();
    let (labels, _) = Cloud::new(&CPU, &points).unwrap().hdbscan(5, 3).unwrap();
    assert_eq!(labels, [&[0; 20][..], &[NONE], &[1; 20], &[2; 20]].concat());
}

/// Each would take hours if it looked at all pairs.
#[test]
fn a_million_equal_or_aligned_or_nested_points_are_no_trouble() {
    const COUNT: usize = 1_000_000;
    let scene = |point: fn(f64) -> [f64; 3]| Vec::from_iter((0..COUNT).map(|number| point(number as f64)));
    let scenes = [
        (scene(|_| [7.; 3]), 1, 0.),
        (scene(|number| [number; 3]), COUNT, 3f64.sqrt() * (COUNT - 1) as f64),
        (
            scene(|number| [1e15 * (number % 2.), (number / 2.).floor() / 1024., 0.]),
            2,
            1e15 + (COUNT - 2) as f64 / 1024.,
        ),
    ];
    for (points, clusters, weight) in scenes {
        let cloud = Cloud::new(&CPU, &points).unwrap();
        assert_eq!(cloud.dbscan(1., 1).unwrap().iter().max(), Some(&(clusters as u32 - 1)));
        assert!(cloud.dbscan(1e20, COUNT).unwrap().iter().all(|&label| label == 0));
        assert!((cloud.spanning_tree().unwrap().weights.iter().sum::<f64>() - weight).abs() <= 1e-9 * weight);
        assert_eq!(cloud.nearest(3).unwrap().indices_of(COUNT - 1)[0] as usize, COUNT - 1);
        let far: Vec<_> = points.iter().map(|&[x, y, _]| [x + 1e7, y + 2e7, 3e7]).collect();
        assert_eq!(cloud.nearest_to(&far, 1).unwrap().indices.len(), COUNT);
    }
}

/// These too would take hours.
#[test]
fn equal_points_just_out_of_reach_or_amid_a_ring_are_no_trouble() {
    const HALF: usize = 500_000;
    let cloud = Cloud::new(&CPU, &[[0.3], [0.4]].repeat(HALF)).unwrap();
    assert_eq!(*cloud.dbscan(0.1, 5).unwrap(), [0, 1].repeat(HALF));
    assert_eq!(*cloud.dbscan(0., HALF).unwrap(), [0, 1].repeat(HALF));
    let ring = (0..HALF).map(|number| (std::f64::consts::TAU * number as f64 / HALF as f64).sin_cos().into());
    let points: Vec<[f64; 2]> = ring.chain(vec![[0.; 2]; HALF]).collect();
    let weight: f64 = Cloud::new(&CPU, &points).unwrap().spanning_tree().unwrap().weights.iter().sum();
    assert!((weight - 1. - std::f64::consts::TAU).abs() < 1e-4, "{weight}");
}

#[test]
fn rounding_neither_joins_tiny_gaps_nor_moves_a_point_on_a_periodic_face() {
    let tiny = Cloud::new(&CPU, &[[0f32], [1e-25], [1.001e-25], [1.]]).unwrap();
    assert_eq!(*tiny.dbscan(1e-27, 2).unwrap(), [NONE, 0, 0, NONE]);
    let wrapped = Cloud::periodic(&CPU, &[[-1e-17], [0.3]], [1.; 3]).unwrap();
    assert_eq!(*wrapped.dbscan(0.3, 2).unwrap(), [0, 0]);
}
