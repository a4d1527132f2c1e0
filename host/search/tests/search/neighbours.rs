//! Neighbours among points.

use crate::{assert_near, on_each_device, scenes, squared};
use rheon_search::{CPU, Cloud, Device, Float, NONE, Rows, Sides};

fn by_distance<T: Float>(points: &[[T; 3]], from: [T; 3], sides: Sides) -> Vec<(f64, u32)> {
    let mut all: Vec<_> = (0..).zip(points).map(|(index, &point)| (squared(from, point, sides), index)).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
}

fn check_nearest<T: Float>(rows: &Rows<T>, k: usize, points: &[[T; 3]], queries: &[[T; 3]], sides: Sides, name: &str) {
    for (row, &query) in queries.iter().enumerate() {
        let (exact, mut indices) = (by_distance(points, query, sides), rows.indices_of(row).to_vec());
        assert_eq!(indices.len(), k);
        for (rank, (&index, &distance)) in indices.iter().zip(rows.distances_of(row)).enumerate() {
            assert_near(distance, exact.get(rank).map_or(f64::INFINITY, |(square, _)| square.sqrt()), name);
            let own = points.get(index as usize).map_or(f64::INFINITY, |&point| squared(query, point, sides).sqrt());
            assert_near(distance, own, name);
        }
        indices.sort_unstable();
        assert!(indices.windows(2).all(|pair| pair[0] < pair[1] || pair[0] == NONE), "{name}");
    }
}

fn check<T: Float>(device: &Device, count: usize) {
    for (name, points, sides, radius) in scenes::<T>(count + 30) {
        let (queries, points) = points.split_at(30);
        let cloud = Cloud::periodic(device, points, sides).unwrap();
        for k in [1, 7] {
            let rows = cloud.nearest(k).unwrap();
            check_nearest(&rows, k, points, points, sides, name);
            assert!((0..count).all(|point| rows.indices_of(point)[0] == point as u32), "{name}");
        }
        for k in [128, 129] {
            check_nearest(&cloud.nearest_to(queries, k).unwrap(), k, points, queries, sides, name);
        }
        let (within, pairs) = (cloud.within(radius).unwrap(), cloud.pairs(radius).unwrap());
        for (row, &point) in points.iter().enumerate() {
            let mut found = within.indices_of(row).to_vec();
            found.sort_unstable();
            let exact =
                (0..count as u32).filter(|&other| squared(point, points[other as usize], sides) <= radius * radius);
            assert_eq!(found, Vec::from_iter(exact), "{name}");
            assert!(within.distances_of(row).is_sorted());
            let is_listed = |other: &u32| found.binary_search(other).is_ok() && *other != row as u32;
            assert!(pairs.indices_of(row).iter().all(is_listed), "{name}");
        }
        assert_eq!(2 * pairs.indices.len() + count, within.indices.len(), "{name}");
    }
}

#[test]
fn single_precision_finds_what_brute_force_finds() {
    on_each_device(|device| [0, 1, 5, 300].into_iter().for_each(|count| check::<f32>(device, count)));
    check::<f32>(&CPU, 1500);
}

#[test]
fn double_precision_finds_what_brute_force_finds() {
    on_each_device(|device| [2, 33, 300].into_iter().for_each(|count| check::<f64>(device, count)));
}

#[test]
fn ties_go_to_the_lower_index() {
    on_each_device(|device| {
        let (_, points, sides, _) = scenes::<f32>(500).remove(1);
        let cloud = Cloud::new(device, &points).unwrap();
        for k in [10, 130] {
            let rows = cloud.nearest_to(&points[..50], k).unwrap();
            for (row, &query) in points[..50].iter().enumerate() {
                let exact = by_distance(&points, query, sides).into_iter().map(|(_, index)| index).take(k);
                assert_eq!(rows.indices_of(row), Vec::from_iter(exact));
            }
        }
    });
}

#[test]
fn a_refitted_tree_answers_for_the_new_places() {
    on_each_device(|device| {
        let scenes = scenes::<f64>(200);
        let mut cloud = Cloud::new(device, &scenes[0].1).unwrap();
        for (name, points, sides, _) in &scenes[1..5] {
            cloud.refit(points).unwrap();
            check_nearest(&cloud.nearest(4).unwrap(), 4, points, points, *sides, name);
        }
        assert!(cloud.refit(&[[0.; 3]]).unwrap_err().to_string().contains("200 shapes cannot be refitted to 1"));
    });
}

#[test]
fn points_outside_a_periodic_box_stand_for_their_images() {
    let cloud = Cloud::<f64>::periodic(&CPU, &[[0.25, 7.], [-4.125, 0.], [2.5, -2.]], [1., 1., f64::INFINITY]).unwrap();
    let rows = cloud.nearest_to(&[[3., 0.]], 3).unwrap();
    assert_eq!((&*rows.indices, &*rows.distances), (&[1, 0, 2][..], &[0.125, 0.25, 0.5][..]));
}

#[test]
fn what_cannot_be_measured_or_held_is_refused() {
    let refusal = |points: &[[f32; 2]]| Cloud::new(&CPU, points).err().unwrap().to_string();
    assert!(refusal(&[[0., 0.], [1., f32::NAN]]).starts_with("point 1, counted from 0, has the coordinate NaN"));
    assert!(refusal(&[[1e30, 0.]]).contains("within ±1e18"));
    let equal = Cloud::new(&CPU, &vec![[1f32; 3]; 1_000_000]).unwrap();
    assert!(equal.within(0.).err().unwrap().to_string().contains("1000000000000 entries"));
    assert!(equal.nearest(usize::MAX).is_err() && equal.within(f64::NAN).is_err());
}
