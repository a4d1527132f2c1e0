//! What is accepted, and the limits.

use std::fs;
use std::path::Path;

use rheon_case::{MAX_FILE_BYTES, Source, closest};

use crate::schema::{CASE, Face, Kind, Lattice, read, refusal, source};

#[test]
fn numbers_may_be_written_either_way() {
    let (flow, _) = read("[flow]\nviscosity = 2\nsteps = 1e6\nstride = 2.0", &[]).unwrap();
    assert_eq!((flow.viscosity, flow.steps, flow.stride.map(usize::from)), (2.0, 1_000_000, Some(2)));
}

#[test]
fn choices_match_in_any_letter_case() {
    for wall in ["'WALL'", "{ type = 'Wall' }"] {
        let (flow, _) = read(&format!("[flow]\nlattice = 'd3q19'\nname = 'WALL'\nwall = {wall}"), &[]).unwrap();
        assert_eq!((flow.lattice, flow.wall, &*flow.name), (Some(Lattice::D3Q19), Some(Face(Kind::Wall)), "WALL"));
    }
}

#[test]
fn a_file_from_windows_reads_like_any_other() {
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for text in [CASE, "[flo]\n", "[flow]\nsteps = 'many'\n"] {
        assert_eq!(read(&from_windows(text), &[]), read(text, &[]));
    }
}

#[test]
fn paths_start_at_the_case_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("case.toml");
    fs::write(&path, CASE).unwrap();
    let from_file = Source::read(&path, &[]).unwrap();
    assert_eq!(from_file.folder(), folder.path());
    assert!(from_file.has("flow") && from_file.has("body[0].sphere") && !from_file.has("gas"));
    assert_eq!(source(CASE, &[]).unwrap().folder(), Path::new("."));
}

#[test]
fn unreadable_files_are_named_with_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("case.toml");
    let check = |cause: &str| {
        let message = Source::read(&path, &[]).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{}: {cause}", path.display())), "{message}");
    };
    check("cannot read the case file: ");
    fs::write(&path, b"\x89PNG\0\0").unwrap();
    check("this is not text");
    fs::File::create(&path).unwrap().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    check("a case file may hold at most 16 MiB");
}

#[test]
fn a_file_in_utf_16_or_with_a_comment_in_another_encoding_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let wide = "\u{feff}# 20 °C\r\nsize = 3\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [wide, b"# 20 \xb0C\nsize = 3\n".to_vec()] {
        fs::write(folder.path().join("case.toml"), bytes).unwrap();
        assert_eq!(Source::read(&folder.path().join("case.toml"), &[]).unwrap().required("size"), Ok(3));
    }
}

#[test]
fn deep_nesting_is_refused_briefly() {
    let dotted = ["a"; 70].join(".");
    let both = format!("{}1{}", format!("{{{dotted} = ").repeat(70), "}".repeat(70));
    for value in ["[".repeat(100_000), format!("{}{}", "[".repeat(40), "]".repeat(40)), both] {
        assert!(refusal(&format!("[flow]\nname = {value}"), &[]).len() < 700);
        assert!(refusal("[flow]", &[&format!("flow.steps={value}")]).len() < 700);
    }
    assert!(refusal(CASE, &[&format!("{}=1", ["a"; 100_000].join("."))]).ends_with("nested more than 32 levels deep"));
}

#[test]
fn closest_finds_typos_and_nothing_far_fetched() {
    let choices = ["body", "boundary", "reference_velocity", "viscosity", "center", "x_min", "x_max"];
    for (word, meant) in [
        ("viscostiy", "viscosity"),
        ("VISCOSITY", "viscosity"),
        ("bodies", "body"),
        ("boundaries", "boundary"),
        ("centre", "center"),
        ("xmax", "x_max"),
        ("velocity", "reference_velocity"),
    ] {
        assert_eq!(closest(word, choices), Some(meant));
    }
    for word in ["", "nu", "temperature"] {
        assert_eq!(closest(word, choices), None);
    }
}
