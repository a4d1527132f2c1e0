use crate::{assert_refused, assert_survives_damage, points_in, read, saved};
use rheon_points::{Coordinates, Request, npy_header, read_matrix, read_points};

/// As `numpy.save` writes it, with the values at a multiple of 64 bytes.
fn npy(kind: &str, is_fortran: bool, shape: &str, body: &[u8]) -> Vec<u8> {
    let order = if is_fortran { "True" } else { "False" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}, }}");
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), body].concat()
}

fn doubles(shape: &str, values: &[f64]) -> Vec<u8> {
    npy("<f8", false, shape, &values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())
}

#[test]
fn every_type_order_and_dimension_gives_the_same_points() {
    type Encode = fn(u8) -> Vec<u8>;
    let kinds: [(&str, Encode); 7] = [
        ("<f4", |value| f32::from(value).to_le_bytes().into()),
        (">f4", |value| f32::from(value).to_be_bytes().into()),
        ("<f8", |value| f64::from(value).to_le_bytes().into()),
        (">f8", |value| f64::from(value).to_be_bytes().into()),
        ("<i8", |value| i64::from(value).to_le_bytes().into()),
        (">i4", |value| i32::from(value).to_be_bytes().into()),
        ("|u1", |value| vec![value]),
    ];
    let layouts: [(&str, bool, &[u8], _, _); 6] = [
        ("(2, 3)", false, &[1, 2, 3, 4, 5, 6], 3, [[1., 2., 3.], [4., 5., 6.]]),
        ("(2, 3)", true, &[1, 4, 2, 5, 3, 6], 3, [[1., 2., 3.], [4., 5., 6.]]),
        ("(2, 2)", false, &[1, 2, 4, 5], 2, [[1., 2., 0.], [4., 5., 0.]]),
        ("(2, 2)", true, &[1, 4, 2, 5], 2, [[1., 2., 0.], [4., 5., 0.]]),
        ("(2, 1)", false, &[1, 4], 1, [[1., 0., 0.], [4., 0., 0.]]),
        ("(2,)", false, &[1, 4], 1, [[1., 0., 0.], [4., 0., 0.]]),
    ];
    for (kind, encode) in kinds {
        for (shape, is_fortran, values, dimensions, points) in layouts {
            let body: Vec<_> = values.iter().copied().flat_map(encode).collect();
            let file = saved("a.NPY", npy(kind, is_fortran, shape, &body));
            let found = read(&file.path, None, &[]).unwrap();
            assert_eq!((found.dimensions, found.points), (dimensions, points.into()), "{kind} {shape}");
            let coordinates = read_points(&file.path, &Request::default()).unwrap().coordinates;
            assert_eq!(matches!(coordinates, Coordinates::F32(_)), kind.ends_with("f4"));
            let second = read_matrix(&file.path, Some((1, 2))).unwrap();
            assert_eq!((second.width, &second.values[..]), (dimensions, &points[1][..dimensions]));
        }
    }
}

#[test]
fn values_that_are_not_aligned_are_read() {
    let mut bytes = doubles("(1, 3)", &[1., 2., 3.]);
    bytes[8] -= 1;
    bytes.remove(120);
    assert_eq!(points_in("a.npy", bytes).unwrap().1, [[1., 2., 3.]]);
}

#[test]
fn arrays_with_no_rows_are_empty_input() {
    for (shape, dimensions, width) in [("(0,)", 3, 1), ("(0, 2)", 2, 2), ("(0, 3)", 3, 3), ("(0, 6)", 3, 6)] {
        assert_eq!(points_in("a.npy", doubles(shape, &[])).unwrap(), (dimensions, vec![]));
        let matrix = read_matrix(&saved("a.npy", doubles(shape, &[])).path, None).unwrap();
        assert_eq!((matrix.width, matrix.values.len()), (width, 0));
    }
}

#[test]
fn the_first_row_that_is_not_finite_is_named_in_any_share() {
    let mut values = vec![0.5; 60_000];
    (values[3 * 15_000 + 1], values[3 * 19_000]) = (f64::INFINITY, f64::NAN);
    let file = saved("a.npy", doubles("(20000, 3)", &values));
    for share in [None, Some((1, 2))] {
        let points = read_points(&file.path, &Request { share, ..Request::default() });
        assert_refused(points, &["a.npy", "row 15000, counted from 0, has y = inf"]);
        assert_refused(read_matrix(&file.path, share), &["row 19000, counted from 0, has NaN in column 0"]);
    }
}

#[test]
fn wrong_shapes_and_damaged_files_are_refused() {
    for (bytes, part) in [
        (doubles("(3, 5)", &[0.; 15]), "points.T"),
        (doubles("(5, 4)", &[0.; 20]), "shape (5, 4)"),
        (doubles("(2, 2, 3)", &[0.; 12]), "reshape"),
        (doubles("()", &[0.]), "shape ()"),
        (doubles("(99999999999999, 3)", &[0.; 3]), "cut short"),
        (doubles("(9223372036854775807, 3)", &[0.; 3]), "too large"),
        (npy("<c16", false, "(1,)", &[0; 16]), "integers or floats"),
        (b"x,y\n1,2\n".into(), "bad npy header"),
    ] {
        assert_refused(points_in("a.npy", bytes), &["a.npy", part]);
    }
    let sound = doubles("(2, 3)", &[1.; 6]);
    assert_refused(read(&saved("a.npy", &sound).path, None, &["mass"]), &["no values called `mass`"]);
    assert_survives_damage("a.npy", &sound);
}

#[test]
fn values_after_a_header_make_a_file() {
    let bytes = [&npy_header::<i64>(&[2, 2]), bytemuck::cast_slice(&[1i64, -2, 3, 4])].concat();
    assert_eq!(read_matrix(&saved("a.npy", bytes).path, None).unwrap().values, [1., -2., 3., 4.]);
}
