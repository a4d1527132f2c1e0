//! Reading mesh files, good and bad.

mod common;

use rheon_geometry::{Bounds, Error, Mesh, Shape};
use rheon_kernels::grid::Region;
use std::array::from_fn;
use std::io::Write;
use std::path::PathBuf;

const STL: &str = "solid a\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1.5 0 0\nvertex 0 2 0\nendloop\n\
    endfacet\nendsolid a\nsolid b\nfacet normal nan nan nan\nouter loop\nvertex 1.5 0 0\nvertex 1.5 2 0\n\
    vertex 0 2 -0\nendloop\nendfacet\nendsolid b\n";
const OBJ: &str = "# a quad\nmtllib gone.mtl\nv 0 0 0\nv 1.5 0 0\nv 1.5 2 0\nv 0 2 0\nf 1/1/1 2//1 \\\n-2 -1\n";
const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 4\nproperty float x\nproperty float y\nproperty float z\n\
    element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1.5 0 0\n1.5 2 0\n0 2 0\n4 0 1 2 3\n";
const TEXTS: [(&str, &str); 3] = [("a.stl", STL), ("a.OBJ", OBJ), ("a.Ply", PLY)];

fn binary_ply(order: &str, bytes_of: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let header = PLY.split_inclusive("end_header\n").next().unwrap();
    let mut bytes = header.replace("ascii", &format!("binary_{order}_endian")).into_bytes();
    bytes.extend([0., 0., 0., 1.5, 0., 0., 1.5, 2., 0., 0., 2., 0.].map(f32::to_bits).map(bytes_of).as_flattened());
    bytes.push(4);
    bytes.extend([0, 1, 2, 3].map(bytes_of).as_flattened());
    bytes
}

fn binaries() -> [(&'static str, Vec<u8>); 3] {
    [
        ("a.stl", common::binary_stl(&common::patch([1, 1], |u, v| [1.5 * u, 2. * v, 0.]))),
        ("a.ply", binary_ply("little", u32::to_le_bytes)),
        ("a.ply", binary_ply("big", u32::to_be_bytes)),
    ]
}

fn read(name: &str, contents: impl AsRef<[u8]>) -> Result<Mesh, Error> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    Mesh::read(folder.path().join(name))
}

#[track_caller]
fn assert_reads_the_rectangle(name: &str, contents: impl AsRef<[u8]>) {
    let mesh = read(name, contents).unwrap();
    let bounds = Bounds { min: [0.; 3], max: [1.5, 2., 0.] };
    assert_eq!((mesh.triangles(), mesh.open_edges(), mesh.bounds()), (2, 4, bounds));
}

#[track_caller]
fn assert_refused(name: &str, contents: impl AsRef<[u8]>, cause: &str) {
    let message = read(name, contents).unwrap_err().to_string();
    assert!(message.contains(name) && message.contains(cause), "{message}");
}

#[test]
fn every_spelling_reads_the_same() {
    binaries().into_iter().for_each(|(name, bytes)| assert_reads_the_rectangle(name, bytes));
    for (name, text) in TEXTS {
        let numbers = ["1.5", "+.15E+001", "15e-1", "1.5D0"].map(|number| text.replace("1.5", number));
        let endings = ["\r\n", "\r", " \n\n\t"].map(|ending| text.replace('\n', ending));
        let others = [text.to_uppercase(), format!("\u{feff}{text}"), text.trim_end().into()];
        numbers.iter().chain(&endings).chain(&others).for_each(|text| assert_reads_the_rectangle(name, text));
        let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_reads_the_rectangle(name, utf16);
    }
}

#[test]
fn bad_files_are_refused_with_their_name_and_the_cause() {
    for (name, text) in TEXTS {
        assert_refused(name, "", "empty");
        assert_refused(name, text.replace("1.5", "1,5"), "\"1,5\" has a decimal comma");
        assert_refused(name, text.replace("1.5", "1e999"), "not a finite number");
        assert_refused(name, text.replace("1.5", "NaN"), "not a finite number");
    }
    assert_refused("a.step", STL, ".stl, .obj or .ply");
    assert_refused("a.stl", "solid a\nendsolid a\n", "no triangles");
    assert_refused("a.stl", common::binary_stl(&[[[f64::NAN; 3]; 3]]), "not a finite number");
    assert_refused("a.stl", [&[0; 80][..], &[255; 54]].concat(), "claims 4294967295 triangles");
    assert_refused("a.obj", "v 0 0 0\n", "no triangles");
    for index in ["0", "5", "-5"] {
        assert_refused("a.obj", OBJ.replace("-2", index), &format!("line 8: a face uses vertex {index}"));
    }
    assert_refused("a.ply", PLY.replace("2 3\n", "2 4\n"), "uses vertex 4");
    assert_refused("a.ply", PLY.replace("vertex 4", "vertex 999999999999"), "too small for the 999999999999");
    assert_refused("a.ply", PLY.replace("float z", "float w"), "lacks a finite x, y or z");
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let first_solid = STL.split_inclusive("endsolid").next().unwrap();
    let texts = [("a.stl", first_solid), ("a.ply", PLY.trim_end())].map(|(name, text)| (name, text.into()));
    for (name, bytes) in binaries().into_iter().chain(texts) {
        (0..bytes.len()).for_each(|length| assert_refused(name, &bytes[..length], ""));
    }
}

#[test]
fn damaged_files_never_panic() {
    let mut random = fastrand::Rng::with_seed(9);
    for (name, sound) in binaries().into_iter().chain(TEXTS.map(|(name, text)| (name, text.into()))) {
        for _ in 0..300 {
            let mut bytes: Vec<u8> = sound.clone();
            bytes[random.usize(..sound.len())] = if random.bool() { random.u8(..) } else { random.digit(10) as u8 };
            if let Ok(mesh) = read(name, bytes) {
                mesh.into_shape().classify(Region::whole([4; 3]));
            }
        }
    }
}

#[test]
fn a_concave_face_covers_only_itself() {
    let ell = "v 4 0 .5\nv 4 1 .5\nv 1 1 .5\nv 1 4 .5\nv 0 4 .5\nv 0 0 .5\nf 1 2 3 4 5 6";
    let sheet = read("ell.obj", ell).unwrap().into_shape();
    let blocks = |x, y| sheet.first_hit([x, y, 0.], [x, y, 1.]).is_some();
    assert!(blocks(3., 0.5) && blocks(0.5, 3.) && !blocks(1.5, 1.5));
}

fn samples() -> Option<PathBuf> {
    let folder = std::env::var_os("RHEON_TEST_DATA").map(|data| PathBuf::from(data).join("meshes"));
    if folder.is_none() {
        assert!(std::env::var_os("RHEON_TEST_NO_SKIP").is_none(), "RHEON_TEST_DATA is not set");
        // `eprintln!` would be captured.
        std::io::stderr().write_all(b"skipped: the sample meshes, as RHEON_TEST_DATA is not set\n").unwrap();
    }
    folder
}

#[test]
fn samples_load_and_the_closed_ones_fill_their_volume() {
    let Some(folder) = samples() else { return };
    let mut random = fastrand::Rng::with_seed(11);
    for (name, triangles, volume) in [
        ("plate_holes.STL", 1252, Some(767_362.1)),
        ("multibody.stl", 32, None),
        ("teapot.stl", 894, None),
        ("HalfDonut_ascii.stl", 288, Some(2.343_149)),
        ("HalfDonut_binary.stl", 288, Some(2.343_149)),
        ("Cube_leading_space.stl", 12, Some(8.)),
        ("Moon_Chinese.stl", 116, Some(0.888_722_6)),
        ("t_pipe_fluid.stl", 16304, Some(556.042_5)),
        ("negative_indices.obj", 12, Some(8.)),
        ("cube_blender_uv.ply", 12, Some(1.)),
        ("octagonal_pocket.ply", 3262, Some(0.000_250_352_9)),
    ] {
        let mesh = Mesh::read(folder.join(name)).unwrap();
        assert_eq!((mesh.triangles(), mesh.open_edges() > 0), (triangles, name == "teapot.stl"), "{name}");
        let Some(volume) = volume else { continue };
        let (cells, middle) = (300_000., mesh.bounds().centre());
        let scale = f64::cbrt(cells / volume);
        for _ in 0..3 {
            let place = common::placement(&mut random, [3000.; 3]);
            let onto_grid = |point: [f64; 3]| place(from_fn(|axis| scale * (point[axis] - middle[axis])));
            let shape = mesh.clone().transformed(onto_grid).into_shape();
            let marks = shape.classify(shape.bounds().cells_around(Region::whole([6000; 3])));
            let inside = marks.iter().filter(|mark| mark.inside).count() as f64;
            assert!((inside / cells - 1.).abs() < 0.01, "{name}: {inside} cells");
        }
    }
}
