//! A dataset's settings, as ADIOS2 takes them.

use super::compressor::Compressor;
use super::ffi::{Failure, Group};
use crate::error::{Cause, Naming};
use crate::{Dataset, Error, Format, Reader, Settings};
use rheon_comm::World;

pub const COMPRESSION_ATTRIBUTE: &str = "rheon_compression";

/// What compresses the floats, as the dataset records it.
pub fn compression_name(settings: &Settings) -> &'static str {
    settings.compression.map_or("none", |compression| Compressor::preferred(compression).name())
}

/// ADIOS2 reads all the steps of an array in one way.
pub fn check_compression(kept: &Reader, settings: &Settings) -> Result<(), Cause> {
    match (kept.attribute(COMPRESSION_ATTRIBUTE).unwrap_or("none"), compression_name(settings)) {
        (old, new) if old == new => Ok(()),
        (old, new) => Err(format!("its compression is {old}, and cannot change to {new}").into()),
    }
}

/// The format's engine, then ADIOS2's other names for it.
fn engines(format: Format) -> &'static [&'static str] {
    if format == Format::Sst { &["SST"] } else { &["BP5", "BPFile", "FileStream", "BP"] }
}

pub fn check(name: &str, format: Format, settings: &Settings) -> Result<(), Error> {
    let config = settings.adios2_config.as_deref();
    if let Some(path) = config {
        if !path.extension().is_some_and(|ending| ending == "xml" || ending == "yaml") {
            return Err("the name of an ADIOS2 configuration ends in .xml or .yaml").reading(path);
        }
        std::fs::read(path).reading(path)?;
    }
    let refusal = |failure: Failure| match config {
        Some(path) => Error::Read { path: path.to_owned(), cause: failure.to_string() },
        None => Error::Refused(failure.to_string()),
    };
    let mut group = Group::new(name, config, &World::alone()).map_err(refusal)?;
    let (chosen, allowed) = (group.engine().map_err(refusal)?, engines(format));
    // The first two are what an IO has when its engine is not given.
    let is_allowed = ["", "File"].iter().chain(allowed).any(|engine| engine.eq_ignore_ascii_case(&chosen));
    if let (Some(config), false) = (config, is_allowed) {
        return Err(Error::Refused(format!(
            "{} gives the output {name:?} the engine {chosen}, but its format needs {}; only the format chooses that",
            config.display(),
            allowed[0]
        )));
    }
    let needed = settings.compression.into_iter().flat_map(|kind| [Compressor::preferred(kind), Compressor::BZip2]);
    match needed.map(Compressor::name).find(|name| !group.has_operator(name)) {
        Some(name) => Err(Error::Refused(format!(
            "this compression needs {name}, which this ADIOS2 was built without; use one that has it, or do without"
        ))),
        None => Ok(()),
    }
}

/// The group for a dataset that has passed [`check`], with `defaults` where its configuration is silent. Collective.
pub fn group(dataset: &Dataset, defaults: &[(&str, &str)], world: &World) -> Result<Group, Failure> {
    let mut group = Group::new(&dataset.name, dataset.settings.adios2_config.as_deref(), world)?;
    group.set_engine(engines(dataset.format)[0])?;
    for &(key, value) in defaults {
        // BP5 ignores case, and of two spellings takes the one that sorts last. Capitals sort first.
        let key = if dataset.format == Format::Bp5 { key.to_uppercase() } else { key.to_owned() };
        if group.parameter(&key)?.is_empty() {
            group.set_parameter(&key, value)?;
        }
    }
    Ok(group)
}
