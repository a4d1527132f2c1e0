//! `schema` and `completions`.

use crate::support::{Said, Scratch, lacks_modules, lacks_program};
use std::process::Command;

/// Defines `faults`, which gives the keys at which an independent validator objects to a case.
const VALIDATOR: &str = r#"
import json, pathlib, tomllib
from jsonschema import Draft7Validator

schema = json.loads(pathlib.Path("schema.json").read_text())
Draft7Validator.check_schema(schema)

def faults(file):
    errors = Draft7Validator(schema).iter_errors(tomllib.loads(pathlib.Path(file).read_text()))
    return [".".join(map(str, error.absolute_path)) for error in errors]
"#;

/// A folder with the schema and every bundled case.
fn schema_and_cases() -> (Scratch, Vec<String>) {
    let scratch = Scratch::new("");
    scratch.write("schema.json", scratch.rheon(["schema"]).succeed().out);
    let listed = scratch.rheon(["new"]).succeed().out;
    let files = Vec::from_iter(listed.lines().map(|line| format!("{}.toml", line.split(' ').next().unwrap())));
    for file in &files {
        scratch.rheon(["new", file]).succeed();
    }
    (scratch, files)
}

/// Each edit replaces text in a bundled case. The schema must object at its key alone, and `check` must agree.
fn assert_faults(edits: &[(&str, &str, &str, Option<&str>)]) {
    let ((scratch, _), mut script) = (schema_and_cases(), String::from(VALIDATOR));
    for (number, &(name, old, new, key)) in edits.iter().enumerate() {
        let case = std::fs::read_to_string(scratch.path(&format!("{name}.toml"))).unwrap();
        assert!(case.contains(old), "{name} has no {old}");
        let (file, case) = (format!("{number}.toml"), case.replacen(old, new, 1));
        scratch.write(&file, case);
        scratch.rheon(["check", &file]).exit(if key.is_some() { 2 } else { 0 });
        script += &format!("assert faults({file:?}) == {:?}, ({new:?}, faults({file:?}))\n", key.as_slice());
    }
    scratch.python(&script);
}

#[test]
fn the_reference_page_is_what_the_binary_prints() {
    let printed = Scratch::new("").rheon(["schema", "--markdown"]).succeed().out;
    assert!(
        printed == include_str!("../docs/case-reference.md"),
        "run rheon schema --markdown > docs/case-reference.md"
    );
    assert!(!printed.contains("|  |") && !printed.contains(": <br>"), "a key or a choice has no doc comment");
}

#[test]
fn every_bundled_case_fits_the_schema() {
    if lacks_modules("jsonschema, tomllib") {
        return;
    }
    let (scratch, files) = schema_and_cases();
    assert!(files.len() > 30);
    scratch.python(&format!("{VALIDATOR}\nfor file in {files:?}: assert not faults(file), (file, faults(file))"));
}

#[test]
fn the_schema_refuses_unknown_keys_and_wrong_types_as_check_does() {
    if lacks_modules("jsonschema, tomllib") {
        return;
    }
    assert_faults(&[
        ("cavity", "\nviscosity", "\nviscosty", Some("flow")),
        ("cavity", "[flow]", "[flow]\nwall_function = 'yes'", Some("flow.wall_function")),
        ("cavity", "[flow]", "[flow]\nlattice = 'D2Q8'", Some("flow.lattice")),
        ("cavity", "[flow]", "[statistic]\n[flow]", Some("")),
        ("cavity", "[boundary]", "[boundary]\nz = 'outflow'", Some("boundary.z")),
        ("cavity", "[flow]", "[[body]]\nsphere = { radius = 0.1 }\n[flow]", Some("body.0.sphere")),
        ("sod", "[gas]", "[gas]\nseed = 1.5", Some("gas.seed")),
        ("sod", "[gas]", "[statistics]\n[gas]", Some("")),
        ("seismic-shots", "[wave]", "[wave]\nfrequency = 1", Some("wave")),
        ("seismic-shots", "[wave]", "[wave]\nmask = true", Some("wave.mask")),
        ("sea-floor-em", "[wave]", "[wave]\nvp = 1500", Some("wave")),
    ]);
}

#[test]
fn the_schema_takes_other_spellings_and_forms_as_check_does() {
    if lacks_modules("jsonschema, tomllib") {
        return;
    }
    assert_faults(&[
        ("cavity", "[flow]", "[[body]]\nsphere = { centre = [0.5, 0.5], radius = 0.1 }\n[flow]", None),
        ("cavity", "[flow]", "[flow]\ncollision = 'regularized'", None),
        ("sod", "[gas]", "[gas]\ncfl = 0.5\nseed = 1e3", None),
        ("seismic-shots", "[wave]", "[wave]\nmemory = '1GiB'\ndisk = 1_000_000_000", None),
    ]);
}

#[test]
fn bash_completes_a_command_and_every_shell_has_a_script() {
    let scratch = Scratch::new("");
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = scratch.rheon(["completions", shell]).succeed().out;
        assert!(script.contains("wall-time"), "{shell}");
        scratch.write(shell, script);
    }
    if lacks_program("bash") {
        return;
    }
    let typed = "source ./bash; COMP_WORDS=(rheon ch) COMP_CWORD=1; _rheon rheon ch rheon; echo ${COMPREPLY[@]}";
    let ran = Command::new("bash").args(["-ec", typed]).current_dir(scratch.path("")).output().unwrap();
    assert_eq!(Said::of(ran, 0).out, "check\n");
}
