//! `header.json`: what a checkpoint holds, and how far the run's other files had got.

use crate::decomposition::Decomposition;
use crate::steadiness::Window;
use crate::{BadInput, Seconds, StateShape};
use anyhow::{Context, Result, ensure};
use rheon_io::Format;
use rheon_kernels::grid::Region;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

pub const FILE: &str = "header.json";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Header {
    pub state: StateShape,
    /// The start and size of each rank's block.
    blocks: Vec<[[usize; 3]; 2]>,
    pub progress: Progress,
}

/// All that a run needs to go on, besides its solver's state.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    pub step: u64,
    /// The resolved case.
    pub case: Value,
    /// By the outputs' names.
    pub outputs: BTreeMap<String, Series>,
    /// The length of each CSV file.
    pub tables: BTreeMap<String, u64>,
    pub window: Window,
    pub steady: bool,
    pub seconds: Seconds,
}

/// How far an output has got.
#[derive(Clone, Serialize, Deserialize)]
pub struct Series {
    /// The one that it was begun in.
    pub format: Format,
    /// How many have been written.
    pub frames: u64,
    /// That of the last frame.
    pub step: Option<u64>,
    /// Its fields and samples, which cannot change.
    pub contents: Value,
}

impl Header {
    pub fn new(state: StateShape, split: &Decomposition, progress: Progress) -> Self {
        let blocks = split.blocks().map(|block| block.region).map(|Region { start, size }| [start, size]);
        Self { state, blocks: blocks.collect(), progress }
    }

    pub fn blocks(&self) -> impl Iterator<Item = Region> {
        self.blocks.iter().map(|&[start, size]| Region { start, size })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let contents = json!(self);
        Ok(serde_json::to_vec_pretty(
            &json!({ "format_version": VERSION, "checksum": checksum(&contents), "contents": contents }),
        )?)
    }

    /// The error for a later format is [`BadInput`]; any other means damage.
    pub fn read(checkpoint: &Path) -> Result<Self> {
        let read = || -> Result<Value> { Ok(serde_json::from_slice(&std::fs::read(checkpoint.join(FILE))?)?) };
        let file = read().context(FILE)?;
        ensure!(file["checksum"] == checksum(&file["contents"]), "{FILE} fails its checksum");
        if file["format_version"] != VERSION {
            let (path, version) = (checkpoint.display(), &file["format_version"]);
            return Err(BadInput(format!(
                "{path} has format version {version}; resume it with the Rheon that wrote it"
            ))
            .into());
        }
        Self::deserialize(&file["contents"]).context(FILE)
    }
}

fn checksum(contents: &Value) -> String {
    format!("{:016x}", xxh3_64(contents.to_string().as_bytes()))
}
