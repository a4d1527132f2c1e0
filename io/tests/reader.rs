//! Reading files back, with every setting.

mod common;

use common::*;
use rheon_io::{Compression, Format, Piece, Reader, Settings, check_output};
use std::fs;

fn compressed(compression: Compression) -> Settings {
    Settings { compression: Some(compression), ..Settings::default() }
}

#[test]
fn any_box_of_any_frame_comes_back() {
    for format in file_formats() {
        for settings in [Settings::default(), compressed(Compression::Lossless)] {
            let (dir, dataset) = (tempfile::tempdir().unwrap(), dataset(format, settings, 1));
            extend(dir.path(), &dataset, 0, 10..13).unwrap();
            let mut reader = Reader::open(&path(dir.path(), format)).unwrap();
            assert_eq!((reader.points(), reader.origin(), reader.spacing()), (POINTS, dataset.origin, 0.5));
            assert_eq!((reader.arrays(), reader.frames()), (&dataset.arrays[..], Some(3)));
            assert_eq!(reader.attribute("case"), Some(&*dataset.attributes[0].1));
            assert!(reader.read("density", WHOLE).is_err());
            for _ in 0..20 {
                let (frame, start) = (fastrand::u64(..3), POINTS.map(|points| fastrand::usize(..points)));
                let piece = Piece { start, size: [0, 1, 2].map(|axis| fastrand::usize(..=POINTS[axis] - start[axis])) };
                assert_eq!(reader.seek(frame).unwrap().step, 10 + frame);
                for array in &dataset.arrays {
                    assert!(reader.read(&array.name, piece).unwrap() == values(piece, 10 + frame), "{piece:?}");
                }
            }
            assert!(reader.seek(3).unwrap_err().to_string().contains("has 3 frames"));
            assert!(reader.read("speed", WHOLE).unwrap_err().to_string().contains("no array \"speed\""));
            assert!(reader.read("density", Piece { start: [1, 0, 0], ..WHOLE }).is_err());
        }
    }
}

#[test]
fn bad_files_are_named_with_their_fault() {
    for format in file_formats() {
        let dir = tempfile::tempdir().unwrap();
        let path = path(dir.path(), format);
        let fault = |expected: &str| {
            let error = Reader::open(&path).err().unwrap();
            assert!(error.is_bad_input() && error.to_string().contains(expected), "{error}");
        };
        fault("No such file");
        extend(dir.path(), &dataset(format, Settings::default(), 1), 0, 0..0).unwrap();
        fault("holds no");
        extend(dir.path(), &dataset(format, Settings::default(), 1), 0, 0..1).unwrap();
        let file = if format == Format::Vtk { path.clone() } else { path.join("md.0") };
        let sound = fs::read(&file).unwrap();
        let replace = |old: &[u8], new: &[u8]| {
            let mut bytes = sound.clone();
            while let Some(at) = bytes.windows(old.len()).position(|window| window == old) {
                bytes[at..][..new.len()].copy_from_slice(new);
            }
            fs::write(&file, bytes).unwrap();
        };
        replace(b"rheon_format", b"other_format");
        fault("Rheon did not write it");
        if format == Format::Vtk {
            replace(b"\">1<", b"\">2<");
            fault("format version 2");
        }
        fs::write(&file, &sound[..sound.len() / 2]).unwrap();
        fault("whole");
        if format == Format::Bp5 {
            fs::write(&file, &sound).unwrap();
            let layouts = fs::read(path.join("mmd.0")).unwrap();
            for length in (0..layouts.len()).step_by(97) {
                fs::write(path.join("mmd.0"), &layouts[..length]).unwrap();
                fault("volume.bp");
            }
            fs::write(path.join("md.idx"), [b'?'; 100]).unwrap();
            fault("not BP5");
        }
    }
    assert!(Reader::open("case.toml".as_ref()).err().unwrap().to_string().contains(".bp, .pvd or .sst"));
}

#[test]
fn impossible_settings_are_refused() {
    let refusal = |format, settings| check_output("volume", format, &settings).unwrap_err().to_string();
    let lossy = |tolerance| compressed(Compression::Lossy { tolerance });
    assert!(refusal(Format::Vtk, lossy(0.1)).contains("no lossy"));
    assert!(refusal(Format::Bp5, lossy(f64::NAN)).contains("positive"));
    let configured = Settings { adios2_config: Some("absent.xml".into()), ..Settings::default() };
    assert!(refusal(Format::Vtk, configured.clone()).contains("does nothing"));
    assert!(refusal(Format::Sst, configured).contains(if cfg!(feature = "adios2") {
        "absent.xml"
    } else {
        "no ADIOS2"
    }));
}

#[cfg(feature = "adios2")]
mod adios2 {
    use super::*;
    use rheon_comm::World;
    use rheon_io::{Dataset, Frame, Writer};
    use std::path::Path;

    fn configured(dir: &Path, io: &str) -> Settings {
        let file = dir.join("adios2.xml");
        fs::write(&file, format!("<?xml version=\"1.0\"?><adios-config><io name=\"volume\">{io}</io></adios-config>"))
            .unwrap();
        Settings { adios2_config: Some(file), ..Settings::default() }
    }

    fn with_parameter(dir: &Path, key: &str, value: &str) -> Dataset {
        let engine = format!(r#"<engine type="BP5"><parameter key="{key}" value="{value}"/></engine>"#);
        dataset(Format::Bp5, configured(dir, &engine), 1)
    }

    #[test]
    fn noise_of_any_shape_is_compressed_within_the_tolerance() {
        for points in [POINTS, [300, 200, 1], [1, 1, 500], [2, 2, 2], [5, 5, 900], [1; 3]] {
            for tolerance in [0.0, 1e-2, 1e-6, 1e-12] {
                let compression =
                    if tolerance > 0.0 { Compression::Lossy { tolerance } } else { Compression::Lossless };
                let (dir, piece) = (tempfile::tempdir().unwrap(), Piece { start: [0; 3], size: points });
                let dataset =
                    Dataset { points, pieces: vec![piece], ..dataset(Format::Bp5, compressed(compression), 1) };
                let double: Vec<_> = (0..piece.len()).map(|_| f64::from(fastrand::f32())).collect();
                let single: Vec<_> = double.iter().map(|&value| value as f32).collect();
                let whole: Vec<_> = (0..piece.len()).map(|_| fastrand::i32(..)).collect();
                let arrays =
                    [bytemuck::cast_slice(&single), bytemuck::cast_slice(&double), bytemuck::cast_slice(&whole)];
                let mut writer = Writer::create(dir.path(), dataset, &World::alone()).unwrap();
                writer.write(&Frame { step: 0, time: 0.0, arrays: &arrays }).unwrap();
                writer.close().unwrap();

                if tolerance == 1e-2 && [POINTS, [300, 200, 1]].contains(&points) {
                    assert!(fs::metadata(dir.path().join("volume.bp/data.0")).unwrap().len() < 8 * piece.len() as u64);
                }
                let mut reader = Reader::open(&path(dir.path(), Format::Bp5)).unwrap();
                reader.seek(0).unwrap();
                for name in ["pressure", "density"] {
                    let read = reader.read(name, piece).unwrap();
                    assert!(
                        read.iter().zip(&double).all(|(a, b)| (a - b).abs() <= tolerance),
                        "{points:?} {tolerance}"
                    );
                }
                assert!(reader.read("cell_type", piece).unwrap().into_iter().eq(whole.into_iter().map(f64::from)));
            }
        }
    }

    #[test]
    fn a_configuration_wins_in_any_spelling() {
        let dir = tempfile::tempdir().unwrap();
        let metadata = |key, value| {
            extend(dir.path(), &with_parameter(dir.path(), key, value), 0, 0..1).unwrap();
            fs::metadata(dir.path().join("volume.bp/md.0")).unwrap().len()
        };
        let without_statistics = metadata("verbose", "0");
        for key in ["StatsLevel", "statslevel", "STATSLEVEL"] {
            assert!(metadata(key, "1") > without_statistics, "{key}");
        }
    }

    #[test]
    fn a_configuration_cannot_lose_frames() {
        for (key, value) in [("AsyncWrite", "true"), ("AppendAfterSteps", "1")] {
            let dir = tempfile::tempdir().unwrap();
            let dataset = with_parameter(dir.path(), key, value);
            extend(dir.path(), &dataset, 0, 0..3).unwrap();
            let mut writer = Writer::resume(dir.path(), dataset, 3, &World::alone()).unwrap();
            for step in 3..5 {
                write(&mut writer, WHOLE, step).unwrap();
                writer.sync().unwrap();
                assert!(steps_in(&path(dir.path(), Format::Bp5)).into_iter().eq(0..=step), "{key}");
            }
        }
    }

    #[test]
    fn a_configuration_may_choose_a_compressor() {
        let dir = tempfile::tempdir().unwrap();
        let variable = r#"<variable name="density"><operation type="bzip2"/></variable>"#;
        for compression in [None, Some(Compression::Lossless)] {
            let settings = Settings { compression, ..configured(dir.path(), variable) };
            extend(dir.path(), &dataset(Format::Bp5, settings, 1), 0, 0..1).unwrap();
            assert_eq!(steps_in(&path(dir.path(), Format::Bp5)), [0]);
            assert!(fs::metadata(dir.path().join("volume.bp/data.0")).unwrap().len() < 12 * WHOLE.len() as u64);
        }
    }

    #[test]
    fn a_configuration_cannot_change_the_engine() {
        let dir = tempfile::tempdir().unwrap();
        let settings = configured(dir.path(), r#"<engine type="SST"/>"#);
        let error = check_output("volume", Format::Bp5, &settings).unwrap_err().to_string();
        assert!(error.contains("the engine SST"), "{error}");
        check_output("volume", Format::Sst, &settings).unwrap();
        check_output("another", Format::Bp5, &settings).unwrap();
        let other = configured(dir.path(), r#"<engine type="HDF5"/>"#);
        assert!(extend(dir.path(), &dataset(Format::Bp5, other, 1), 0, 0..1).unwrap_err().is_bad_input());
        assert!(
            check_output("volume", Format::Bp5, &configured(dir.path(), "<engine"))
                .unwrap_err()
                .to_string()
                .contains("adios2.xml")
        );
        assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);
    }
}
