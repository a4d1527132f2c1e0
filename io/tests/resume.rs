//! Going on with a dataset, after kills too.

mod common;

use common::*;
use rheon_comm::Session;
use rheon_io::{Compression, Format, Reader, Settings, Writer};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

fn plain(format: Format) -> rheon_io::Dataset {
    dataset(format, Settings::default(), 1)
}

/// Every file of the datasets in a folder.
fn files(dir: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let within =
        |path: PathBuf| if path.is_dir() { files(&path) } else { vec![(path.clone(), fs::read(path).unwrap())] };
    paths.into_iter().flat_map(within).collect()
}

#[test]
#[ignore = "a role"]
fn writer() {
    let Some([dir, format, kept, end, config]) = orders() else { return };
    let session = Session::start().unwrap();
    let world = session.world();
    let format = if format == "Vtk" { Format::Vtk } else { Format::Bp5 };
    let settings = Settings { adios2_config: (!config.is_empty()).then(|| config.into()), ..Settings::default() };
    let dataset = dataset(format, settings, world.size());
    let (piece, kept) = (dataset.pieces[world.rank()], kept.parse().unwrap());
    say("ready");
    let mut writer = Writer::resume(dir.as_ref(), dataset, kept, &world).unwrap();
    for step in kept..end.parse().unwrap() {
        write(&mut writer, piece, step).unwrap();
        if step % 3 == 2 {
            writer.sync().unwrap();
        }
        say(step + 1);
    }
    writer.close().unwrap();
}

fn start_writer(dir: &Path, format: Format, ranks: usize, [kept, end]: [u64; 2], config: &str) -> Actor {
    let orders = [dir.to_str().unwrap(), &format!("{format:?}"), &kept.to_string(), &end.to_string(), config];
    Actor::start("writer", ranks, &orders)
}

#[test]
fn later_frames_are_dropped_and_their_room_is_freed() {
    for format in file_formats() {
        for compression in [None, Some(Compression::Lossless)] {
            let dir = tempfile::tempdir().unwrap();
            let mut dataset = dataset(format, Settings { compression, ..Settings::default() }, 1);
            let bytes = || files(dir.path()).iter().map(|(_, bytes)| bytes.len()).sum::<usize>();
            extend(dir.path(), &dataset, 0, 0..9).unwrap();
            let full = bytes();
            dataset.attributes[0].1 = "a later end".into();
            extend(dir.path(), &dataset, 2, 20..21).unwrap();
            extend(dir.path(), &dataset, 3, 30..31).unwrap();
            assert_eq!(steps_in(&path(dir.path(), format)), [0, 1, 20, 30]);
            assert_eq!(Reader::open(&path(dir.path(), format)).unwrap().attribute("case"), Some("a later end"));
            assert!(bytes() < full * 2 / 3);
            extend(dir.path(), &dataset, 0, 40..41).unwrap();
            assert_eq!(steps_in(&path(dir.path(), format)), [40]);
            assert!(bytes() < full / 3);
        }
    }
}

#[test]
fn a_dataset_that_falls_short_is_refused_and_left_alone() {
    for format in file_formats() {
        let dir = tempfile::tempdir().unwrap();
        let refusal = |dataset: &_, kept| {
            let before = files(dir.path());
            let error = extend(dir.path(), dataset, kept, 0..1).unwrap_err().to_string();
            assert!(files(dir.path()) == before && error.starts_with("cannot resume"), "{error}");
            error
        };
        let mut dataset = plain(format);
        assert!(refusal(&dataset, 2).contains("it is gone, and should hold 2 frames"));
        extend(dir.path(), &dataset, 0, 0..3).unwrap();
        assert!(refusal(&dataset, 4).contains("it holds 3 frames, and should hold 4"));
        if format == Format::Bp5 {
            dataset.settings.compression = Some(Compression::Lossless);
            assert!(refusal(&dataset, 2).contains("cannot change"));
        }
        dataset.arrays.pop();
        assert!(refusal(&dataset, 2).contains("other arrays"));

        let last = dir.path().join(if format == Format::Vtk { "volume.vtk/000002.vti" } else { "volume.bp/data.0" });
        let bytes = fs::read(&last).unwrap();
        fs::write(&last, &bytes[..bytes.len() - 5000]).unwrap();
        assert!(refusal(&plain(format), 3).contains("cut short"));
        extend(dir.path(), &plain(format), 2, 2..4).unwrap();
        assert_eq!(steps_in(&path(dir.path(), format)), [0, 1, 2, 3]);
    }
}

#[test]
fn a_kill_at_any_moment_loses_no_frame() {
    let rounds = std::env::var("RHEON_TEST_KILLS").map_or(40, |rounds| rounds.parse().unwrap());
    for format in file_formats() {
        let (dir, mut kept) = (tempfile::tempdir().unwrap(), 0);
        for _ in 0..rounds {
            let mut writer = start_writer(dir.path(), format, 1, [kept, kept + 50], "");
            writer.hear().unwrap();
            // From 0.1 ms to 0.1 s, to hit the opening as often as the writing.
            std::thread::sleep(Duration::from_secs_f64(1e-4 * 1e3f64.powf(fastrand::f64())));
            writer.process.kill().unwrap();
            let written = std::iter::from_fn(|| writer.hear()).last().map_or(kept, |count| count.parse().unwrap());
            drop(writer);
            if written > 0 || Reader::open(&path(dir.path(), format)).is_ok() {
                let steps = steps_in(&path(dir.path(), format));
                assert!(steps.len() as u64 >= written && steps.iter().copied().eq(0..steps.len() as u64), "{steps:?}");
            }
            kept = fastrand::u64(..=written.min(12));
        }
        extend(dir.path(), &plain(format), kept, kept..14).unwrap();
        assert!(steps_in(&path(dir.path(), format)).into_iter().eq(0..14));
    }
}

#[test]
#[cfg(feature = "adios2")]
fn torn_bookkeeping_is_passed_over() {
    let dir = tempfile::tempdir().unwrap();
    let folder = path(dir.path(), Format::Bp5);
    extend(dir.path(), &plain(Format::Bp5), 0, 0..3).unwrap();
    for (name, from) in [("md.idx", 64), ("mmd.0", 0), ("md.0", 0)] {
        let bytes = fs::read(folder.join(name)).unwrap();
        fs::write(folder.join(name), [&bytes, &bytes[from..from + 21]].concat()).unwrap();
    }
    assert_eq!(steps_in(&folder), [0, 1, 2]);
    extend(dir.path(), &plain(Format::Bp5), 3, 3..5).unwrap();
    assert_eq!(steps_in(&folder), [0, 1, 2, 3, 4]);
}

#[test]
#[cfg(feature = "mpi")]
fn the_ranks_may_change() {
    for format in file_formats() {
        let dir = tempfile::tempdir().unwrap();
        // Some of the runs have their ranks share one data file.
        let config = dir.path().join("adios2.yaml");
        fs::write(&config, "- IO: volume\n  Engine:\n    Type: BP5\n    NumAggregators: 1\n").unwrap();
        let config = if format == Format::Bp5 { config.to_str().unwrap() } else { "" };
        for (ranks, frames) in [(2, [0, 4]), (4, [3, 7]), (1, [3, 6]), (3, [5, 9]), (2, [6, 7])] {
            start_writer(dir.path(), format, ranks, frames, if ranks == 2 { config } else { "" }).finish();
            assert!(steps_in(&path(dir.path(), format)).into_iter().eq(0..frames[1]));
        }
        if format == Format::Vtk {
            assert_eq!(files(&dir.path().join("volume.vtk")).len(), 3 * 3 + 2 + 3 + 3);
        }
    }
}
