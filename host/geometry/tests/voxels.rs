//! Reading voxel images and laying them on the grid.

use png::ColorType;
use rheon_geometry::{Shape, Solid, VoxelOptions, Voxels};
use rheon_kernels::grid::Region;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::tempdir;

const SIZE: [usize; 3] = [4, 3, 11];

fn is_grain([x, y, z]: [usize; 3]) -> bool {
    (x + 2 * y + z * z) % 5 < 2
}

fn grains() -> Vec<bool> {
    Region::whole(SIZE).iter().map(is_grain).collect()
}

fn write(path: PathBuf, bytes: &[u8]) -> PathBuf {
    fs::write(&path, bytes).unwrap();
    path
}

fn npy(kind: &str, fortran: &str, shape: &str, values: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{kind}', 'fortran_order': {fortran}, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), values].concat()
}

fn png(width: usize, colour: ColorType, samples: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width as u32, (samples.len() / width / colour.samples()) as u32);
    encoder.set_color(colour);
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    bytes
}

fn inside(shape: &impl Shape, region: Region) -> Vec<bool> {
    shape.classify(region).iter().map(|mark| mark.inside).collect()
}

fn cells(path: &Path, options: VoxelOptions) -> Vec<bool> {
    let voxels = Voxels::open(path, &options).unwrap();
    let region = Region::whole(voxels.size());
    inside(&voxels.into_shape([-0.5; 3], 1.), region)
}

#[track_caller]
fn assert_refused(path: &Path, options: VoxelOptions, cause: &str) {
    let message = Voxels::open(path, &options).err().expect("a refusal").to_string();
    assert!(message.contains(path.to_str().unwrap()) && message.contains(cause), "{message}");
}

#[test]
fn npy_reads_in_any_type_and_order() {
    let folder = tempdir().unwrap();
    let ones: [(&str, &[u8]); 7] = [
        ("|b1", &[1]),
        ("|i1", &[255]),
        (">u2", &[0, 1]),
        ("<i8", &1i64.to_le_bytes()),
        ("<f2", &[0, 0x3c]),
        (">f4", &1f32.to_be_bytes()),
        ("<f8", &1f64.to_le_bytes()),
    ];
    let z_first: Vec<_> = Region::whole([11, 3, 4]).iter().map(|[z, y, x]| is_grain([x, y, z])).collect();
    for (kind, one) in ones {
        for (fortran, grains_in_order) in [("False", &grains()), ("True", &z_first)] {
            let value = |&grain: &bool| one.iter().map(move |byte| byte * u8::from(grain));
            let values: Vec<_> = grains_in_order.iter().flat_map(value).collect();
            let path = write(folder.path().join("a.NPY"), &npy(kind, fortran, "11, 3, 4", &values));
            assert_eq!(cells(&path, VoxelOptions::default()), grains(), "{kind}");
            let solid = Some(Solid::Value(if kind == "|i1" { -1. } else { 1. }));
            assert_eq!(cells(&path, VoxelOptions { solid, shape: None }), grains(), "{kind}");
        }
    }
}

#[test]
fn bad_npy_is_refused() {
    let folder = tempdir().unwrap();
    for (bytes, cause) in [
        (vec![], "empty"),
        (b"PK\x03\x04 an archive".to_vec(), "bad npy header"),
        (npy("|u1", "False", "2, 2", &[0; 3]), "cut short"),
        (npy("|u1", "False", "99999, 99999, 99999", &[0; 3]), "cut short"),
        (npy("|u1", "False", "0, 2", &[]), "no voxels"),
        (npy("|u1", "False", "4,", &[0; 4]), "2 or 3 axes"),
        (npy("<c8", "False", "1, 1", &[0; 8]), "<c8"),
        (npy("<f4", "False", "1, 1", &f32::NAN.to_le_bytes()), "NaN"),
        (npy("|u1", "False", "2, 2", &[0, 1, 2, 1]), "values 0, 1, 2;"),
        (npy("|u1", "False", "2, 2", &[2, 1, 2, 1]), "values 1, 2;"),
        (npy("|u1", "False", "16, 16", &Vec::from_iter(0..=255)), "values 0, 1, 2, 3, 4, 5, 6, ..., 255;"),
    ] {
        assert_refused(&write(folder.path().join("a.npy"), &bytes), VoxelOptions::default(), cause);
    }
}

#[test]
fn raw_bytes_need_their_shape() {
    let folder = tempdir().unwrap();
    let path = write(folder.path().join("a.raw"), &Vec::from_iter(grains().iter().map(|&grain| 9 - u8::from(grain))));
    let options = |shape, solid| VoxelOptions { shape, solid: Some(solid) };
    assert_eq!(cells(&path, options(Some(SIZE), Solid::Below(9.))), grains());
    assert_refused(&path, options(None, Solid::Above(8.)), "need `shape");
    assert_refused(&path, options(Some([4, 3, 10]), Solid::Above(8.)), "[4, 3, 11] would fit");
    assert_refused(&path, options(Some(SIZE), Solid::Value(1.)), "holds only 8, 9");
}

#[test]
fn a_stack_goes_by_the_numbers_of_its_slices() {
    let folder = tempdir().unwrap();
    assert_refused(folder.path(), VoxelOptions::default(), "no .png files");
    for z in 0..SIZE[2] {
        let pixel = |[x, row, _]: [usize; 3]| 255 * u8::from(is_grain([x, 2 - row, z]));
        let pixels: Vec<_> = Region::whole([4, 3, 1]).iter().map(pixel).collect();
        write(folder.path().join(format!("slice{z}.png")), &png(4, ColorType::Grayscale, &pixels));
    }
    write(folder.path().join("._slice1.png"), b"a resource fork");
    assert_eq!(cells(folder.path(), VoxelOptions::default()), grains());

    write(folder.path().join("slice5.png"), &png(3, ColorType::Grayscale, &[0; 12]));
    assert_refused(folder.path(), VoxelOptions::default(), "slice5.png: this slice has 3 x 4 pixels");
    write(folder.path().join("slice5.png"), &png(4, ColorType::Grayscale, &[0; 12])[..45]);
    assert_refused(folder.path(), VoxelOptions::default(), "slice5.png: the PNG is cut short");
}

#[test]
fn a_mask_is_solid_where_it_is_dark_at_any_z() {
    let folder = tempdir().unwrap();
    let [black, clear, dark, light] = [[0, 0, 0, 255], [0; 4], [200, 0, 0, 255], [0, 0, 0, 100]];
    let path = write(folder.path().join("a.png"), &png(2, ColorType::Rgba, &[black, clear, light, dark].concat()));
    let mask = Voxels::open(&path, &VoxelOptions::default()).unwrap();
    assert!(mask.is_flat() && mask.size() == [2, 2, 1]);
    let region = Region { start: [0, 0, 700], size: [2, 2, 3] };
    assert_eq!(inside(&mask.into_shape([-0.5; 3], 1.), region), [false, true, true, false].repeat(3));

    let labels = write(path, &png(2, ColorType::Grayscale, &[0, 1]));
    assert_refused(&labels, VoxelOptions::default(), "values 0, 1;");
}

#[test]
fn a_cell_takes_the_voxel_that_holds_its_centre() {
    let folder = tempdir().unwrap();
    let path = write(folder.path().join("a.raw"), &Vec::from_iter(grains().into_iter().map(u8::from)));
    let voxels = Voxels::open(path, &VoxelOptions { shape: Some(SIZE), solid: None }).unwrap();
    let region = Region { start: [1, 0, 2], size: [12, 12, 30] };
    let expected = |cell: [usize; 3]| {
        let voxel = cell.map(|at| at.wrapping_sub(3) / 2);
        Region::whole(SIZE).contains(voxel) && is_grain(voxel)
    };
    assert_eq!(inside(&voxels.into_shape([2.5; 3], 2.), region), Vec::from_iter(region.iter().map(expected)));
}
