//! VTK's compressed arrays: a header, then blocks that are compressed one by one.
//!
//! The header gives the number of blocks, their size, the size of a shorter last one, and each one's compressed size.

use flate2::bufread::{ZlibDecoder, ZlibEncoder};
use std::io::{self, Read};

pub const NAME: &str = "vtkZLibDataCompressor";
const BLOCK: usize = 1 << 16;
/// Higher levels take several times as long, and gain little on floats.
const LEVEL: u32 = 2;

/// The header and the blocks.
pub fn compress(bytes: &[u8]) -> io::Result<(Vec<u64>, Vec<u8>)> {
    let mut header = [bytes.len().div_ceil(BLOCK), BLOCK, bytes.len() % BLOCK].map(|number| number as u64).to_vec();
    let mut blocks = Vec::new();
    for block in bytes.chunks(BLOCK) {
        header.push(ZlibEncoder::new(block, flate2::Compression::new(LEVEL)).read_to_end(&mut blocks)? as u64);
    }
    Ok((header, blocks))
}

/// Reads parts of an array. Parts asked for in order have each block expanded once.
pub struct Blocks {
    size: u64,
    /// Of the whole array, expanded.
    pub length: u64,
    /// Where each starts in the file, and where the last ends.
    starts: Vec<u64>,
    expanded: Option<(usize, Vec<u8>)>,
}

impl Blocks {
    /// `fetch` gives a range of the file's bytes.
    pub fn at(start: u64, fetch: impl Fn(u64, u64) -> io::Result<Vec<u8>>) -> io::Result<Self> {
        let numbers =
            |at, count: u64| fetch(at, count.saturating_mul(8)).map(|bytes| bytemuck::pod_collect_to_vec(&bytes));
        let header: Vec<u64> = numbers(start, 3)?;
        let lengths = numbers(start + 24, header[0])?;
        let mut starts = vec![start + 24 + 8 * header[0]];
        for length in lengths {
            starts.push(starts[starts.len() - 1].saturating_add(length));
        }
        let length =
            header[0].saturating_sub(u64::from(header[2] > 0)).saturating_mul(header[1]).saturating_add(header[2]);
        Ok(Self { size: header[1].max(1), length, starts, expanded: None })
    }

    pub fn read(
        &mut self,
        from: u64,
        length: u64,
        fetch: impl Fn(u64, u64) -> io::Result<Vec<u8>>,
    ) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length as usize);
        while (bytes.len() as u64) < length {
            let at = from + bytes.len() as u64;
            let (number, offset) = ((at / self.size) as usize, (at % self.size) as usize);
            let rest = self.block(number, &fetch)?.get(offset..).filter(|rest| !rest.is_empty());
            let rest = rest.ok_or(io::ErrorKind::UnexpectedEof)?;
            bytes.extend(&rest[..rest.len().min(length as usize - bytes.len())]);
        }
        Ok(bytes)
    }

    fn block(&mut self, number: usize, fetch: impl Fn(u64, u64) -> io::Result<Vec<u8>>) -> io::Result<&[u8]> {
        let block = match self.expanded.take() {
            Some((held, block)) if held == number => block,
            _ => {
                let ends = self.starts.get(number..number + 2).ok_or(io::ErrorKind::UnexpectedEof)?;
                let mut block = Vec::with_capacity(BLOCK);
                ZlibDecoder::new(&fetch(ends[0], ends[1] - ends[0])?[..]).read_to_end(&mut block)?;
                block
            }
        };
        Ok(&self.expanded.insert((number, block)).1)
    }
}
