//! `rheon new`.

use super::print;
use crate::arguments::New;
use anyhow::{Context, Result};
use include_dir::{Dir, include_dir};
use rheon_runtime::BadInput;
use serde_json::{Value, json};
use std::io::{ErrorKind, Write};

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");

/// Each case's name and text.
fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    CASES.files().filter_map(|file| Some((file.path().to_str()?.strip_suffix(".toml")?, file.contents_utf8()?)))
}

pub fn new(arguments: &New) -> Result<()> {
    let Some(wanted) = arguments.name.as_deref().map(|name| name.trim_end_matches(".toml")) else {
        let about = |text: &'static str| text.lines().next().unwrap_or_default().trim_start_matches("# ");
        if arguments.report.json {
            let cases: Value = cases().map(|(name, text)| (name, about(text))).collect();
            return print(format_args!("{:#}", json!({ "cases": cases })));
        }
        return cases().try_for_each(|(name, text)| print(format_args!("{name:<22}{}", about(text))));
    };
    let Some((name, text)) = cases().find(|(name, _)| name.eq_ignore_ascii_case(wanted)) else {
        let names = cases().map(|(name, _)| name).collect::<Vec<_>>().join(", ");
        return Err(BadInput(format!("there is no case called `{wanted}`\nhelp: the cases are {names}")).into());
    };
    let path = format!("{name}.toml");
    let mut file = std::fs::File::create_new(&path).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            BadInput(format!("cannot create {path}, as it exists\nhelp: move it, or work in another folder"))
        }
        _ => BadInput(format!("cannot create {path}: {error}")),
    })?;
    file.write_all(text.as_bytes()).with_context(|| format!("cannot write {path}"))?;
    tracing::info!("wrote {path}; next: rheon run {path}");
    if arguments.report.json { print(format_args!("{:#}", json!({ "written": [path] }))) } else { Ok(()) }
}
