//! The crate from outside, as one test program.

mod damaged;
mod dialects;
mod round_trip;
mod samples;

use rheon_segy::{Axis, Error, Reader, TraceHeader, Writer};

/// Bytes in a trace of [`plain`].
const STRIDE: usize = 240 + 4 * 5;

/// A revision 1 file of three traces of five samples, 2 ms apart, that count from 0 to 14.
fn plain() -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), Axis::Time { interval: 0.002 }, 5, 3, 1e3, &[]).unwrap();
    for values in counting(15).chunks(5) {
        writer.write(&TraceHeader { is_live: true, ..Default::default() }, values).unwrap();
    }
    writer.finish().unwrap()
}

fn counting(count: u8) -> Vec<f32> {
    (0..count).map(f32::from).collect()
}

/// Bytes to put at a position, which counts from 1 as in the standard.
type Edit<'a> = (usize, &'a [u8]);

const REVISION_2: Edit = (3501, &[2]);

fn edited(mut file: Vec<u8>, edits: &[Edit]) -> Vec<u8> {
    for &(first_byte, bytes) in edits {
        file[first_byte - 1..][..bytes.len()].copy_from_slice(bytes);
    }
    file
}

/// All that a file holds.
#[derive(Debug)]
struct Contents {
    interval: Result<f64, Error>,
    headers: Vec<Result<TraceHeader, Error>>,
    values: Vec<f32>,
}

fn contents(reader: &Reader) -> Contents {
    let mut values = vec![0.; reader.traces() * reader.samples()];
    for (trace, values) in values.chunks_mut(reader.samples()).enumerate() {
        // In two parts, to cover reading from within a trace.
        let (early, late) = values.split_at_mut(trace % reader.samples());
        reader.read(trace, 0, early);
        reader.read(trace, early.len(), late);
        let lines = reader.lines(trace);
        assert!(reader.header(trace).ok().is_none_or(|header| header.lines == lines));
    }
    let headers = (0..reader.traces()).map(|trace| reader.header(trace)).collect();
    Contents { interval: reader.interval(), headers, values }
}

fn read(bytes: &[u8]) -> Result<Contents, Error> {
    let file = tempfile::NamedTempFile::with_suffix("-line.sgy").unwrap();
    std::fs::write(&file, bytes).unwrap();
    Reader::open(file.path()).map(|reader| contents(&reader))
}
