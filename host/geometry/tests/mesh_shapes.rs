//! What is inside a mesh, and which links it cuts.

mod common;

use common::{Triangles, cuboid, links, patch, placement, sphere, tube};
use fastrand::Rng;
use rheon_geometry::{Mesh, MeshShape, Point, Shape};
use rheon_kernels::grid::{Region, flatten};
use std::array::from_fn;
use std::f64::consts::PI;

const GRID: Region = Region { start: [0; 3], size: [40; 3] };
const MIDDLE: Point = [20.; 3];

fn shape(triangles: &Triangles) -> MeshShape {
    Mesh::new(triangles).into_shape()
}

fn centre(cell: [usize; 3]) -> Point {
    cell.map(|at| at as f64)
}

fn plus(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] + b[axis])
}

fn inside(shape: &MeshShape) -> Vec<bool> {
    shape.classify(GRID).iter().map(|mark| mark.inside).collect()
}

fn volume(shape: &MeshShape) -> usize {
    inside(shape).into_iter().filter(|&inside| inside).count()
}

/// The mesh in the middle of the grid: as it is, which lines it up with the cells, then turned at random.
fn poses(triangles: &Triangles) -> Vec<MeshShape> {
    let mut random = Rng::with_seed(7);
    let turned = (0..4).map(|_| Mesh::new(triangles).transformed(placement(&mut random, MIDDLE)));
    let upright = Mesh::new(triangles).transformed(|point| plus(point, MIDDLE));
    [upright].into_iter().chain(turned).map(Mesh::into_shape).collect()
}

/// In every pose, only cells at the surface may differ from those of the sound mesh.
#[track_caller]
fn assert_fills_like(flawed: &Triangles, sound: &Triangles) {
    for (pose, (flawed, sound)) in poses(flawed).iter().zip(poses(sound)).enumerate() {
        let pairs = inside(flawed).into_iter().zip(sound.classify(GRID));
        let wrong: Vec<_> = pairs.filter(|(inside, mark)| *inside != mark.inside).collect();
        assert!(wrong.iter().all(|(_, mark)| mark.near), "pose {pose}: wrong away from the surface");
        assert!(wrong.len() * 50 < volume(&sound), "pose {pose}: {} wrong cells", wrong.len());
    }
}

/// The cells that can be reached from `start` over links that hit nothing.
fn flood(shape: &MeshShape, start: [usize; 3]) -> Vec<bool> {
    let marks = shape.classify(GRID);
    let mut reached = vec![false; GRID.cells()];
    let mut pending = vec![start];
    reached[flatten(start, GRID.size)] = true;
    while let Some(cell) = pending.pop() {
        for step in links() {
            let to = plus(centre(cell), step);
            let next = to.map(|at| at as usize);
            let near = marks[flatten(cell, GRID.size)].near;
            if GRID.contains(next) && centre(next) == to && !(near && shape.first_hit(centre(cell), to).is_some()) {
                pending.extend((!std::mem::replace(&mut reached[flatten(next, GRID.size)], true)).then_some(next));
            }
        }
    }
    reached
}

#[track_caller]
fn assert_watertight(shape: &MeshShape) {
    assert!(flood(shape, [0; 3]).into_iter().zip(inside(shape)).all(|(reached, inside)| reached != inside));
}

#[test]
fn a_cube_through_cell_centres_is_watertight_and_has_its_volume() {
    let cube = shape(&cuboid([5.; 3], [15., 17., 25.]));
    assert_eq!(volume(&cube), 10 * 12 * 20);
    assert_watertight(&cube);
}

#[test]
fn a_body_far_from_the_origin_keeps_its_cells_and_wall_distances() {
    let cube = shape(&cuboid([9005.; 3], [9015.25; 3]));
    let marks = cube.classify(Region { start: [9000; 3], size: [20; 3] });
    assert_eq!(marks.iter().filter(|mark| mark.inside).count(), 11 * 11 * 11);
    assert!((cube.first_hit([9016., 9010., 9010.], [9015., 9011., 9009.]).unwrap() - 0.75).abs() < 1e-6);
}

#[test]
fn a_body_that_starts_at_the_plane_of_a_flat_case_fills_it() {
    let marks = shape(&cuboid([2.5, 2.5, 0.], [7.5, 7.5, 1.])).classify(Region::whole([10, 10, 1]));
    assert_eq!(marks.iter().filter(|mark| mark.inside).count(), 25);
}

#[test]
fn a_sphere_is_watertight_and_links_end_on_it() {
    for ball in poses(&sphere([0.; 3], 15., 80)) {
        assert!((volume(&ball) as f64 / (4. / 3. * PI * 15f64.powi(3)) - 1.).abs() < 0.01);
        assert_watertight(&ball);
        for (from, step) in GRID.iter().step_by(7).flat_map(|cell| links().map(move |step| (centre(cell), step))) {
            let Some(at) = ball.first_hit(from, plus(from, step)) else { continue };
            let radius = (0..3).map(|axis| (from[axis] + at * step[axis] - 20.).powi(2)).sum::<f64>().sqrt();
            assert!((radius - 15.).abs() < 0.01);
        }
    }
}

#[test]
fn near_marks_just_the_cells_that_reach_a_plane() {
    let height = |x: f64, y: f64| 9.123 + 0.31 * x + 0.17 * y;
    let plane = patch([1, 1], |u, v| [60. * u - 10., 60. * v - 10., height(60. * u - 10., 60. * v - 10.)]);
    for ([x, y, z], mark) in GRID.iter().map(centre).zip(shape(&plane).classify(GRID)) {
        assert_eq!(mark.near, (z - height(x, y)).abs() <= 1. + 0.31 + 0.17);
    }
}

#[test]
fn winding_and_duplicates_do_no_harm() {
    let mut random = Rng::with_seed(2);
    let ball = sphere([0.; 3], 15., 12);
    let mut messy: Triangles = ball.iter().flat_map(|&triangle| vec![triangle; random.usize(1..4)]).collect();
    messy.iter_mut().for_each(|triangle| random.shuffle(triangle));
    assert_eq!(Mesh::new(&messy).open_edges(), 0);
    assert_fills_like(&messy, &ball);
    assert_fills_like(&ball.repeat(2), &ball);
}

fn holed(triangles: &Triangles) -> Triangles {
    let mut random = Rng::with_seed(3);
    triangles.iter().copied().filter(|_| random.f64() > 0.03).collect()
}

#[test]
fn holes_do_no_harm() {
    for rings in [16, 100] {
        let ball = sphere([0.; 3], 15., rings);
        assert_fills_like(&holed(&ball), &ball);
    }
    let cube = cuboid([-10.; 3], [10.; 3]);
    assert_eq!(Mesh::new(&cube[2..]).open_edges(), 4);
    assert_fills_like(&cube[2..].to_vec(), &cube);
}

/// Each triangle shrinks about its middle, so that none shares an edge.
fn cracked(triangles: &Triangles, share: f64) -> Triangles {
    let shrunk = |&[a, b, c]: &[Point; 3]| {
        [a, b, c].map(|corner| from_fn(|axis| (1. - share) * corner[axis] + share * plus(plus(a, b), c)[axis] / 3.))
    };
    triangles.iter().map(shrunk).collect()
}

#[test]
fn slits_do_no_harm() {
    let (ball, cube, pipe) = (sphere([0.; 3], 15., 12), cuboid([-10.5; 3], [10.5; 3]), tube(8., 25., 1., 24));
    for (sound, share) in [(&ball, 1e-5), (&ball, 0.02), (&cube, 1e-5), (&cube, 0.02), (&pipe, 1e-5)] {
        assert_fills_like(&cracked(sound, share), sound);
    }
    assert_fills_like(&cracked(&holed(&sphere([0.; 3], 15., 60)), 0.01), &sphere([0.; 3], 15., 60));
    let apart = |triangle: &[Point; 3]| {
        let shift = 0.1f64.copysign(triangle.iter().map(|corner| corner[2]).sum());
        triangle.map(|corner| plus(corner, [0., 0., shift]))
    };
    assert_fills_like(&ball.iter().map(apart).collect(), &ball);

    for slit_pipe in [cracked(&pipe, 0.01), tube(8., 25., 0.99, 24)] {
        for (slit, sound) in poses(&slit_pipe).iter().zip(poses(&pipe)) {
            assert!((volume(slit) as f64 / volume(&sound) as f64 - 1.).abs() < 0.02);
        }
    }
}

#[test]
fn overlapping_and_touching_solids_are_a_union() {
    let block = |from: f64, to: f64| cuboid([from, -6.5, -6.5], [to, 6.5, 6.5]);
    let within = cuboid([-12.5, -3.5, -3.5], [0.5, 3.5, 3.5]);
    let whole = block(-12.5, 12.5);
    for parts in [
        [block(-12.5, 4.5), block(-4.5, 12.5), vec![]],
        [block(-12.5, -1.5), block(-1.5, 1.5), block(1.5, 12.5)],
        [whole.clone(), within, vec![]],
    ] {
        assert_fills_like(&parts.concat(), &whole);
    }

    let pair = shape(&[sphere([14.; 3], 9., 12), sphere([22.; 3], 10., 12)].concat());
    assert_watertight(&pair);
    // As a container, it has no wall between its parts.
    assert_eq!(flood(&pair, [10; 3]), inside(&pair));
}

#[test]
fn a_cavity_is_empty_and_an_island_in_it_is_solid() {
    let cube = |side: f64| cuboid([20. - side / 2.; 3], [20. + side / 2.; 3]);
    assert_eq!(volume(&shape(&[cube(20.), cube(30.)].concat())), 27_000 - 8000);
    assert_eq!(volume(&shape(&[cube(20.), cube(10.), cube(30.)].concat())), 27_000 - 8000 + 1000);
}

#[test]
fn a_fin_leaves_its_body_as_it_is() {
    let cube = cuboid([-8.5; 3], [8.5; 3]);
    let fin = patch([1, 1], |u, v| [8.5 + 4. * u, 8.5 + 4. * u, 17. * v - 8.5]);
    assert_fills_like(&[cube.clone(), fin].concat(), &cube);
}

#[test]
fn sheets_have_no_inside() {
    let flat = patch([30, 30], |u, v| [20. * u - 10., 20. * v - 10., 0.]);
    let wavy = patch([30, 30], |u, v| [20. * u - 10., 20. * v - 10., 3. * (9. * u).sin() * (7. * v).cos()]);
    let bowl: Triangles = sphere([0.; 3], 15., 12).into_iter().filter(|[a, b, c]| a[2] + b[2] + c[2] < 0.).collect();
    for sheet in [flat, wavy, bowl, tube(10., 25., 0.5, 12)] {
        for sheet in [cracked(&sheet, 0.01), sheet] {
            poses(&sheet).iter().for_each(|sheet| assert_eq!(volume(sheet), 0));
        }
    }
}

#[test]
fn a_sheet_through_cell_centres_separates_its_sides() {
    for [along_x, along_y] in [[0., 0.], [1., 0.], [1., -1.], [0.5, 0.]] {
        let height = |x: f64, y: f64| 20. + along_x * (x - 20.) + along_y * (y - 20.);
        let sheet = patch([64, 64], |u, v| [64. * u - 9., 64. * v - 9., height(64. * u - 9., 64. * v - 9.)]);
        for ([x, y, z], reached) in GRID.iter().map(centre).zip(flood(&shape(&sheet), [20, 20, 0])) {
            assert!(z == height(x, y) || reached == (z < height(x, y)));
        }
    }
}

#[test]
fn a_tube_has_an_inside_and_open_ends() {
    for length in [5., 25.] {
        for pipe in poses(&tube(10.2, length, 1., 96)) {
            assert!((volume(&pipe) as f64 / (PI * 10.2 * 10.2 * length) - 1.).abs() < 0.02);
            assert!(flood(&pipe, [20; 3])[0]);
        }
    }
}

#[test]
fn a_pipe_of_long_slivers_is_watertight() {
    let lid = |z: f64| {
        tube(8., 0., 1., 400)
            .into_iter()
            .step_by(2)
            .map(move |[a, b, _]| [a, b, [0.; 3]].map(|at| plus(at, [0., 0., z])))
    };
    let lids = lid(-14.).chain(lid(14.));
    poses(&lids.chain(tube(8., 28., 1., 400)).collect()).iter().for_each(assert_watertight);
}

#[test]
fn a_tee_with_open_ends_has_an_inside() {
    let block = |x: f64, y: f64| cuboid([9. * x - 4.5, 9. * y - 4.5, -4.5], [9. * x + 4.5, 9. * y + 4.5, 4.5]);
    let closed = [block(-1., 0.), block(0., 0.), block(1., 0.), block(0., 1.)].concat();
    let is_end = |triangle: &[Point; 3]| (0..2).any(|axis| triangle.iter().all(|corner| corner[axis].abs() == 13.5));
    let open: Triangles = closed.iter().copied().filter(|triangle| !is_end(triangle)).collect();
    assert_eq!(volume(&poses(&open)[0]), 4 * 9 * 9 * 9);
    assert_fills_like(&open, &closed);
}

#[test]
fn marks_do_not_depend_on_the_region() {
    let mut random = Rng::with_seed(5);
    let parts = [cracked(&sphere([-4.; 3], 11., 10), 0.05), cuboid([0.; 3], [11.; 3]), tube(5., 30., 1., 12)];
    for shape in poses(&parts.concat()) {
        let whole = shape.classify(GRID);
        for _ in 0..30 {
            let start = from_fn(|_| random.usize(..40));
            let size = start.map(|at| if random.bool() { 1 } else { random.usize(..=40 - at) });
            let region = Region { start, size };
            assert!(region.iter().map(|cell| whole[flatten(cell, GRID.size)]).eq(shape.classify(region)));
        }
    }
}
