//! The `.pvd` file, which lists the frames and their times.
//!
//! It must be whole at every moment, yet rewriting it for each frame would cost the square of their number. So two
//! drafts take turns: the one not on show gets the entries it lacks, and a hard link to it replaces the index.

use crate::disk::{self, remove_if_present};
use crate::error::Cause;
use crate::format::{LAYOUT_VERSION, VERSION_ATTRIBUTE, check_version};
use crate::xml::prologue;
use quick_xml::escape::escape;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const ENDING: &str = "  </Collection>\n</VTKFile>\n";

/// A frame in the index.
pub struct Entry {
    pub time: f64,
    /// Relative to the index.
    pub file: String,
}

impl Entry {
    fn line(&self) -> String {
        format!("    <DataSet timestep=\"{:?}\" file=\"{}\"/>\n", self.time, escape(&self.file))
    }
}

/// What an index says.
pub struct Listing {
    pub attributes: Vec<(String, String)>,
    pub entries: Vec<Entry>,
}

impl Listing {
    pub fn read(path: &Path) -> Result<Self, Cause> {
        let text = fs::read_to_string(path)?;
        let document = roxmltree::Document::parse(&text).map_err(|error| format!("it is not whole XML: {error}"))?;
        let tagged = |tag| document.descendants().filter(move |node| node.has_tag_name(tag));
        let attributes: Vec<(String, String)> = tagged("Attribute")
            .filter_map(|node| Some((node.attribute("name")?.into(), node.text().unwrap_or_default().into())))
            .collect();
        check_version(
            attributes.iter().find(|(name, _)| name == VERSION_ATTRIBUTE).and_then(|(_, text)| text.parse().ok()),
        )?;
        let entries = tagged("DataSet").map(|node| {
            Some(Entry { time: node.attribute("timestep")?.parse().ok()?, file: node.attribute("file")?.into() })
        });
        Ok(Self { attributes, entries: entries.collect::<Option<_>>().ok_or("a frame lacks its time or its file")? })
    }
}

pub struct Index {
    path: PathBuf,
    folder: PathBuf,
    /// The first is the next to be shown.
    drafts: [Draft; 2],
    /// Whether a checkpoint counts on the index, so that only a draft that is on the disk may replace it.
    durable: bool,
}

impl Index {
    /// Starts an index at `path` of the `kept` frames in `folder`, which lies beside it.
    pub fn create(path: &Path, folder: &Path, attributes: &[(String, String)], kept: &[Entry]) -> io::Result<Self> {
        let drafts = [Draft::create(folder.join(".index-a"))?, Draft::create(folder.join(".index-b"))?];
        let mut index = Self { path: path.to_owned(), folder: folder.to_owned(), drafts, durable: !kept.is_empty() };
        let mut text = prologue("Collection");
        let version = (VERSION_ATTRIBUTE.to_owned(), LAYOUT_VERSION.to_string());
        for (name, value) in [&version].into_iter().chain(attributes) {
            text += &format!("  <Attribute name=\"{}\">{}</Attribute>\n", escape(name), escape(value));
        }
        text += "  <Collection>\n";
        text.extend(kept.iter().map(Entry::line));
        index.append(&text)?;
        Ok(index)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn add(&mut self, time: f64, file_name: &str) -> io::Result<()> {
        let file = format!("{}/{file_name}", self.folder.file_name().unwrap_or_default().display());
        self.append(&Entry { time, file }.line())
    }

    pub fn sync(&mut self) -> io::Result<()> {
        self.durable = true;
        disk::sync(&self.folder)?;
        disk::sync_with_name(&self.path)
    }

    fn append(&mut self, text: &str) -> io::Result<()> {
        for draft in &mut self.drafts {
            draft.lacking += text;
        }
        let draft = &mut self.drafts[0];
        draft.catch_up()?;
        let link = self.folder.join(".index-next");
        remove_if_present(&link)?;
        // Some file systems have no hard links.
        fs::hard_link(&draft.path, &link).or_else(|_| fs::copy(&draft.path, &link).map(drop))?;
        if self.durable {
            disk::sync(&link)?;
        }
        fs::rename(&link, &self.path)?;
        if self.durable {
            // The other draft is written next, so the disk must no longer know it as the index.
            disk::sync_with_name(&self.path)?;
        }
        self.drafts.swap(0, 1);
        Ok(())
    }
}

struct Draft {
    path: PathBuf,
    /// Where [`ENDING`] starts.
    length: u64,
    lacking: String,
}

impl Draft {
    fn create(path: PathBuf) -> io::Result<Self> {
        // A killed run's draft may be its index under another name, so it must not be truncated.
        remove_if_present(&path)?;
        File::create(&path)?;
        Ok(Self { path, length: 0, lacking: String::new() })
    }

    fn catch_up(&mut self) -> io::Result<()> {
        // Opened afresh each time, as NFS shows writes to other machines only after a close.
        let mut file = File::options().write(true).open(&self.path)?;
        file.seek(SeekFrom::Start(self.length))?;
        file.write_all(format!("{}{ENDING}", self.lacking).as_bytes())?;
        self.length += self.lacking.len() as u64;
        self.lacking.clear();
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // One left behind does no harm.
        let _ = fs::remove_file(&self.path);
    }
}
