//! Reading a mapped file.

use crate::TraceHeader;
use crate::field::{Block, binary, trace};
use crate::layout::Layout;
use memmap2::Mmap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

const FOOT: f64 = 0.3048;

/// Why a file cannot be read. It names the file, and the header field with its bytes or the trace.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: String,
}

/// A SEG-Y file, mapped into memory. Methods that take a trace panic if it is not below [`Reader::traces`].
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: Mmap,
    layout: Layout,
}

fn map(path: &Path) -> io::Result<Mmap> {
    // Opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    // SAFETY: the map is only read, as plain bytes that may hold anything. `Reader::open` documents that the file
    // must not change meanwhile, which no program can enforce.
    unsafe { Mmap::map(&File::open(path)?) }
}

impl Reader {
    /// Maps a file and checks its headers against its size. The file must not change while the reader lives.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let error = |problem| Error { path: path.into(), problem };
        let file = map(path).map_err(|cause| error(cause.to_string()))?;
        let layout = Layout::of(&file).map_err(error)?;
        Ok(Self { path: path.into(), file, layout })
    }

    /// The number of traces, at least 1.
    pub fn traces(&self) -> usize {
        self.layout.traces
    }

    /// The number of samples in each trace, at least 1.
    pub fn samples(&self) -> usize {
        self.layout.samples
    }

    /// The sample interval in seconds, from the binary header or else the first trace's. It is an error if neither
    /// has one or they disagree. A file does not say that it is in depth: millimetres there come out as kilometres.
    pub fn interval(&self) -> Result<f64, Error> {
        let extended = self.head().get(binary::EXTENDED_INTERVAL);
        if self.layout.revision >= 2 && extended != 0. {
            let seconds = extended / 1e6;
            return (seconds.is_normal() && seconds > 0.)
                .then_some(seconds)
                .ok_or_else(|| self.error(format!("{} is {extended:e}", binary::EXTENDED_INTERVAL)));
        }
        let (file, own) = (self.head().get(binary::INTERVAL), self.headers(0).get(trace::INTERVAL));
        // The fields were signed before revision 2, so there a large value counts only if both hold it.
        let is_signed = self.layout.revision < 2 && file != own;
        let value = |field: u16| if is_signed { i32::from(field.cast_signed()) } else { field.into() };
        let (file, own) = (value(file), value(own));
        let problem = match (file > 0, own > 0) {
            (false, false) => "the file has no sample interval",
            (true, true) if file != own => "the headers disagree",
            _ => return Ok(f64::from(file.max(own)) / 1e6),
        };
        let fields = format!("{} is {file}, and trace 1's {} is {own}", binary::INTERVAL, trace::INTERVAL);
        Err(self.error(format!("{problem}: {fields}")))
    }

    /// A trace's header. It is an error if its coordinates are angles, or its sample count contradicts the file's.
    /// A count of 0 does not, nor does an old one that the traces kept when they were cropped.
    pub fn header(&self, trace: usize) -> Result<TraceHeader, Error> {
        let error = |problem| self.error(format!("trace {}: {problem}", trace + 1));
        let (own, samples) = (self.headers(trace).get(trace::SAMPLES), self.samples());
        // A count beyond 16 bits may have been cut down to them.
        if ![0, samples as u16, self.layout.stale_samples].contains(&own) {
            return Err(error(format!("{} is {own}, but the file's traces have {samples}", trace::SAMPLES)));
        }
        let unit = if self.head().get(binary::MEASUREMENT) == 2 { FOOT } else { 1. };
        TraceHeader::decode(self.headers(trace), self.layout.revision, unit).map_err(error)
    }

    /// A trace's inline and crossline numbers, whatever else its header holds.
    pub fn lines(&self, trace: usize) -> [i32; 2] {
        [trace::INLINE, trace::CROSSLINE].map(|field| self.headers(trace).get(field))
    }

    /// Fills `values` from a trace, starting at `first_sample`. What is too large for `f32` becomes infinite.
    ///
    /// # Panics
    /// If that runs past the end of the trace.
    pub fn read(&self, trace: usize, first_sample: usize, values: &mut [f32]) {
        let Layout { order, format, samples, headers, .. } = self.layout;
        assert!(first_sample.saturating_add(values.len()) <= samples, "a trace has only {samples} samples");
        (format.decode)(&self.record(trace)[headers + first_sample * format.size..], order, values);
    }

    fn head(&self) -> Block<'_> {
        Block(&self.file, self.layout.order)
    }

    fn headers(&self, trace: usize) -> Block<'_> {
        Block(&self.record(trace)[..self.layout.headers], self.layout.order)
    }

    fn record(&self, trace: usize) -> &[u8] {
        assert!(trace < self.traces(), "the file has only {} traces", self.traces());
        let stride = self.layout.stride();
        &self.file[self.layout.start + trace * stride..][..stride]
    }

    fn error(&self, problem: String) -> Error {
        Error { path: self.path.clone(), problem }
    }
}
