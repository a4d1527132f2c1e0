//! Getting results from every thread of every rank to the root, in order and in bounded memory.

use crate::values::Values;
use anyhow::{Context, Result};
use rheon_comm::World;
use rheon_runtime::Agreement;
use std::borrow::Cow;
use std::ffi::CStr;
use std::io::{self, BufRead, BufWriter, Cursor, Read, Seek, Write};
use std::path::PathBuf;
use tempfile::SpooledTempFile;

/// The most that the root takes in at once.
const ROUND_BYTES: usize = 4 << 20;
const SPOOLED_BYTES: usize = 1 << 20;

/// Numbers as they lie in memory, and each text with its NUL.
pub fn encode<'v>(values: &'v Values) -> Cow<'v, [u8]> {
    match values {
        Values::Text(texts) => texts.iter().flat_map(|text| text.as_bytes_with_nul()).copied().collect(),
        _ => values.bytes().expect("stored numbers").into(),
    }
}

/// Adds what [`encode`] made of values of the same type.
pub fn decode(bytes: &[u8], into: &mut Values) {
    if let Values::Text(texts) = into {
        let text = |bytes| CStr::from_bytes_with_nul(bytes).expect("it ends at its NUL").to_owned();
        return texts.to_mut().extend(bytes.split_inclusive(|&byte| byte == 0).map(text));
    }
    let size = crate::store::Element::of(into).bytes();
    into.grow(bytes.len() / size).copy_from_slice(bytes);
}

/// Writes some numbers and then bytes, for [`read_parcel`].
pub fn write_parcel<const N: usize>(to: &mut impl Write, labels: [usize; N], bytes: &[u8]) -> io::Result<()> {
    to.write_all(bytemuck::cast_slice(&labels))?;
    to.write_all(&bytes.len().to_ne_bytes())?;
    to.write_all(bytes)
}

/// None at the end.
pub fn read_parcel<const N: usize>(from: &mut dyn BufRead) -> io::Result<Option<([usize; N], Vec<u8>)>> {
    if from.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let (mut labels, mut length) = ([0; N], [0; size_of::<usize>()]);
    from.read_exact(bytemuck::cast_slice_mut(&mut labels))?;
    from.read_exact(&mut length)?;
    let mut bytes = vec![0; usize::from_ne_bytes(length)];
    from.read_exact(&mut bytes)?;
    Ok(Some((labels, bytes)))
}

/// Bytes that wait for the root: in memory while they are few, and then in a file with no name.
pub struct Spooled {
    file: BufWriter<SpooledTempFile>,
    length: usize,
}

impl Spooled {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            file: BufWriter::with_capacity(1 << 16, tempfile::spooled_tempfile_in(SPOOLED_BYTES, folder)),
            length: 0,
        }
    }

    /// As [`funnel`], with a rank's `parts` in their order.
    pub fn funnel(world: &World, parts: Vec<Self>, consume: impl FnOnce(&mut dyn BufRead) -> Result<()>) -> Result<()> {
        let length = parts.iter().map(|part| part.length).sum();
        let join = |before: Box<dyn Read>, mut part: Self| -> io::Result<Box<dyn Read>> {
            part.file.rewind()?;
            Ok(Box::new(before.chain(part.file.into_inner()?)))
        };
        let own = parts.into_iter().try_fold(Box::new(io::empty()) as Box<dyn Read>, join);
        funnel(world, world.agree(own.context("cannot keep results beside --out"))?, length, consume)
    }
}

impl Write for Spooled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).inspect(|count| self.length += count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// Has the root `consume` the `length` bytes of every rank's `own`, as one stream in rank order. Collective.
pub fn funnel(
    world: &World,
    own: impl Read,
    length: usize,
    consume: impl FnOnce(&mut dyn BufRead) -> Result<()>,
) -> Result<()> {
    let (start, total) = (world.total_before(length), world.total(length));
    let mut stream = Funnel {
        world,
        own,
        own_bytes: start..start + length,
        total,
        passed: 0,
        round: Cursor::default(),
        failure: None,
    };
    let consumed = if world.is_root() { consume(&mut stream) } else { Ok(()) };
    while stream.passed < total {
        stream.next_round();
    }
    world.agree(stream.failure.map_or(Ok(()), |error| Err(error.into())))?;
    world.agree(consumed)
}

struct Funnel<'a, R> {
    world: &'a World,
    own: R,
    /// Where they lie in the stream.
    own_bytes: std::ops::Range<usize>,
    total: usize,
    passed: usize,
    round: Cursor<Vec<u8>>,
    /// It waits for the end, because the other ranks go on.
    failure: Option<io::Error>,
}

impl<R: Read> Funnel<'_, R> {
    fn next_round(&mut self) {
        let end = self.total.min(self.passed + ROUND_BYTES);
        let mut bytes = vec![0; end.min(self.own_bytes.end).saturating_sub(self.passed.max(self.own_bytes.start))];
        if let Err(error) = self.own.read_exact(&mut bytes) {
            self.failure.get_or_insert(error);
            bytes.clear();
        }
        let round = self.world.gather(&bytes).concat();
        // After a gap the stream would make no sense.
        self.round = Cursor::new(if round.len() == end - self.passed { round } else { Vec::new() });
        self.passed = end;
    }
}

impl<R: Read> BufRead for Funnel<'_, R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.round.fill_buf()?.is_empty() && self.passed < self.total {
            self.next_round();
            if self.round.get_ref().is_empty() {
                return Err(io::Error::other("a rank could not read its results back"));
            }
        }
        self.round.fill_buf()
    }

    fn consume(&mut self, bytes: usize) {
        self.round.consume(bytes);
    }
}

impl<R: Read> Read for Funnel<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.round.read(into)
    }
}
