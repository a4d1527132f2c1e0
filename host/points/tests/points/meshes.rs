use crate::{assert_refused, assert_survives_damage, points_in, read, saved};
use rheon_points::{Coordinates, Request, Surface, read_points, read_surface, read_triangles};

const VERTICES: [[f64; 3]; 5] = [[9., 9., 9.], [0., 0., 0.], [1.5, 0., 0.], [1.5, 1., 0.], [0., 1., 0.]];

/// The vertices, each with its index as `Heat`, and a rectangle on the last four.
fn ply(format: &str, vertices: &[[f64; 3]], has_face: bool) -> Vec<u8> {
    let faces = if has_face { "element face 1\nproperty list uchar int vertex_indices\n" } else { "" };
    let properties = "property float x\nproperty float y\nproperty float z\nproperty uchar Heat\n";
    let header =
        format!("ply\nformat {format} 1.0\nelement vertex {}\n{properties}{faces}end_header\n", vertices.len());
    let ordered = if format.contains("big") { u32::to_be_bytes } else { u32::to_le_bytes };
    let vertex = |(heat, &[x, y, z]): (u8, &[f64; 3])| match format {
        "ascii" => format!("{x} {y} {z} {heat}\n").into_bytes(),
        _ => [[x, y, z].map(|at| ordered((at as f32).to_bits())).as_flattened(), &[heat]].concat(),
    };
    let face = match format {
        "ascii" => b"4 4 3 2 1\n".into(),
        _ => [&[4], [4, 3, 2, 1].map(ordered).as_flattened()].concat(),
    };
    header.bytes().chain((0..).zip(vertices).flat_map(vertex)).chain(face.into_iter().filter(|_| has_face)).collect()
}

#[test]
fn a_ply_file_gives_its_own_vertices_and_their_properties() {
    for format in ["ascii", "binary_little_endian", "binary_big_endian"] {
        for has_face in [false, true] {
            let file = saved("a.PLY", ply(format, &VERTICES, has_face));
            let found = read(&file.path, None, &["HEAT"]).unwrap();
            assert_eq!((found.points, found.values), (VERTICES.into(), vec![0., 1., 2., 3., 4.]));
            let coordinates = read_points(&file.path, &Request::default()).unwrap().coordinates;
            assert_eq!(matches!(coordinates, Coordinates::F32(_)), format != "ascii");
            let triangles = if has_face { vec![[4, 3, 2], [4, 2, 1]] } else { vec![] };
            let corners: Vec<_> = triangles.iter().map(|face| face.map(|corner| VERTICES[corner as usize])).collect();
            assert_eq!(read_triangles(&file.path).unwrap(), corners);
            assert_eq!(
                read_surface(&file.path).unwrap(),
                Surface { dimensions: 3, vertices: VERTICES.into(), triangles }
            );
            assert_refused(read(&file.path, None, &["red"]), &["no values called `red`", "x, y, z, heat"]);
        }
        assert_eq!(points_in("a.ply", ply(format, &[], false)).unwrap(), (3, vec![]));
        assert_refused(
            points_in("a.ply", ply(format, &[[0.; 3], [f64::NAN; 3]], false)),
            &["vertex 1, counted from 0"],
        );
        let sound = ply(format, &VERTICES, false);
        assert_refused(points_in("a.ply", &sound[..sound.len() - 3]), &["a.ply", "cut short"]);
        assert_survives_damage("a.ply", &ply(format, &VERTICES, true));
    }
    let text = String::from_utf8(ply("ascii", &VERTICES, false)).unwrap();
    assert_refused(points_in("a.ply", text.replace("vertex 5", "vertex 4")), &["line 13", "more rows"]);
    let (dimensions, flat) = points_in("a.ply", text.replace("float z", "float w")).unwrap();
    assert_eq!((dimensions, flat[0]), (2, [9., 9., 0.]));
}

#[test]
fn triangles_keep_the_order_of_their_file_and_a_surface_is_welded() {
    let file = saved("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 0 0\nf 3 2 1\nf 1 1 2\nf 1 4 3\n");
    let [a, b, c] = [[0., 0., 0.], [1., 0., 0.], [0., 1., 0.]];
    assert_eq!(read_triangles(&file.path).unwrap(), [[c, b, a], [a, a, b], [a, b, c]]);
    let welded = Surface { dimensions: 3, vertices: vec![c, b, a], triangles: vec![[0, 1, 2], [2, 1, 0]] };
    assert_eq!(read_surface(&file.path).unwrap(), welded);
    let points = Surface { dimensions: 2, vertices: vec![b, c], triangles: vec![] };
    assert_eq!(read_surface(&saved("a.csv", "x,y\n1,0\n0,1\n").path).unwrap(), points);
    assert_refused(read_surface(&saved("a.obj", "v 0 0 0\n").path), &["no triangles"]);
}
