//! The `.pvd` file, which lists the frames and their times.
//!
//! It must be whole at every moment, yet rewriting it for each frame would cost the square of their number. So two
//! drafts take turns: the one not on show gets the entries it lacks, and a hard link to it replaces the index.

use crate::format::LAYOUT_VERSION;
use crate::xml::prologue;
use quick_xml::escape::escape;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

const ENDING: &str = "  </Collection>\n</VTKFile>\n";

pub struct Index {
    path: PathBuf,
    folder: PathBuf,
    /// The first is the next to be shown.
    drafts: [Draft; 2],
}

impl Index {
    /// Starts an empty index at `path` of frames in `folder`, which lies beside it.
    pub fn create(path: &Path, folder: &Path, attributes: &[(String, String)]) -> io::Result<Self> {
        let drafts = [Draft::create(folder.join(".index-a"))?, Draft::create(folder.join(".index-b"))?];
        let mut index = Self { path: path.to_owned(), folder: folder.to_owned(), drafts };
        let mut text = prologue("Collection");
        let version = ("rheon_format_version".to_owned(), LAYOUT_VERSION.to_string());
        for (name, value) in [&version].into_iter().chain(attributes) {
            text += &format!("  <Attribute name=\"{}\">{}</Attribute>\n", escape(name), escape(value));
        }
        index.append(&(text + "  <Collection>\n"))?;
        Ok(index)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn add(&mut self, time: f64, file_name: &str) -> io::Result<()> {
        let file = format!("{}/{file_name}", self.folder.file_name().unwrap_or_default().display());
        self.append(&format!("    <DataSet timestep=\"{time:?}\" file=\"{}\"/>\n", escape(file)))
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
        fs::rename(&link, &self.path)?;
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

fn remove_if_present(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}
