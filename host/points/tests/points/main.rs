//! Files as other programs write them, read back.

mod meshes;
mod npy;
mod outputs;
mod tables;

use rheon_points::{Error, Points, Request, read_points};
use std::fmt::Debug;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// A file that is removed when this is dropped.
struct Saved {
    path: PathBuf,
    _dir: TempDir,
}

fn saved(name: &str, bytes: impl AsRef<[u8]>) -> Saved {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    Saved { path, _dir: dir }
}

#[derive(Debug, PartialEq)]
struct Read {
    dimensions: usize,
    points: Vec<[f64; 3]>,
    values: Vec<f64>,
    names: Vec<String>,
}

/// Reads a whole file, and checks that its shares add up to the same.
fn read(path: &Path, time: Option<f64>, columns: &[&str]) -> Result<Read, Error> {
    let columns: Vec<_> = columns.iter().map(|&name| name.to_owned()).collect();
    let part = |share| -> Result<_, Error> {
        let Points { dimensions, coordinates, values, names } =
            read_points(path, &Request { share, time, columns: &columns })?;
        Ok(Read { dimensions, points: coordinates.into_f64(), values, names })
    };
    let whole = part(None)?;
    for count in [2, 7] {
        let (mut points, mut values) = (Vec::new(), Vec::new());
        for share in (0..count).map(|number| part(Some((number, count))).unwrap()) {
            assert_eq!((share.dimensions, &share.names), (whole.dimensions, &whole.names));
            assert!(whole.points.len() < 100 || share.points.len() * count < whole.points.len() * 5 / 4);
            points.extend(share.points);
            values.extend(share.values);
        }
        assert!(points == whole.points && format!("{values:?}") == format!("{:?}", whole.values));
    }
    Ok(whole)
}

fn points_in(name: &str, bytes: impl AsRef<[u8]>) -> Result<(usize, Vec<[f64; 3]>), Error> {
    read(&saved(name, bytes).path, None, &[]).map(|read| (read.dimensions, read.points))
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, Error>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message} lacks one of {parts:?}");
}

/// Each file that is `sound` but for one byte, or cut short, gives finite points or is refused by name.
fn assert_survives_damage(name: &str, sound: &[u8]) {
    let (mut random, file) = (fastrand::Rng::with_seed(3), saved(name, ""));
    for round in 0..400 {
        let (mut bytes, at) = (sound.to_vec(), random.usize(..sound.len()));
        match round % 3 {
            0 => bytes.truncate(at),
            1 => bytes[at] = random.u8(..),
            _ => bytes[at] = random.choice(*b"0129,;\"# \n\r").unwrap(),
        }
        std::fs::write(&file.path, bytes).unwrap();
        match read_points(&file.path, &Request { share: Some((round % 2, 2)), ..Request::default() }) {
            Ok(points) => assert!(points.coordinates.into_f64().as_flattened().iter().all(|at| at.is_finite())),
            Err(error) => assert!(error.to_string().contains(name), "{error}"),
        }
    }
}

#[test]
fn impossible_requests_are_refused() {
    let file = saved("a.csv", "1,2\n");
    assert_refused(
        read_points(&file.path, &Request { share: Some((2, 2)), ..Request::default() }),
        &["no share 2 of 2"],
    );
    assert_refused(read(&file.path, Some(f64::NAN), &[]), &["time NaN"]);
    assert_refused(read(&file.path.with_file_name("b.csv"), None, &[]), &["b.csv", "No such file"]);
    assert_refused(points_in("a.xlsx", "1,2\n"), &["a.xlsx", "help: the name must end in"]);
}
