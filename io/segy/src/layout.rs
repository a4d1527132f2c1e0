//! Finding the traces in a file, and checking what its headers claim against its size.

use crate::field::{Block, FILE_HEADER, Order, TEXT, TRACE_HEADER, binary, trace};
use crate::format::Format;
use crate::text;

/// Where the traces lie and how they are stored. There is at least one, and all lie within the file.
#[derive(Debug)]
pub struct Layout {
    pub order: Order,
    pub revision: u8,
    pub format: Format,
    pub samples: usize,
    /// A sample count that the trace headers repeat although it is not their length, or else 0.
    pub stale_samples: u16,
    pub traces: usize,
    /// Bytes before the first trace.
    pub start: usize,
    /// Bytes before the samples in each trace.
    pub headers: usize,
}

impl Layout {
    /// The layout of `file`, or what is wrong with it.
    pub fn of(file: &[u8]) -> Result<Self, String> {
        if file.len() < FILE_HEADER {
            let size = file.len();
            return Err(format!(
                "the file has {size} bytes, too few for the textual and binary headers (bytes 1-3600)"
            ));
        }
        let order = order(file)?;
        let head = Block(file, order);
        let code = head.get(binary::FORMAT);
        let format = Format::of(code)
            .ok_or_else(|| format!("{} is {code}; 1-3, 5-12, 15 and 16 can be read", binary::FORMAT))?;
        let revision = revision(head);
        let start = start(head, revision)?;
        let body = &file[start..end(head, revision, start)?];
        if body.len() < TRACE_HEADER {
            return Err(format!("trace 1 is cut short: its header has {} of {TRACE_HEADER} bytes", body.len()));
        }
        let headers = headers(head, revision, body.len())?;
        let (samples, field) = samples(head, revision, Block(body, order))?;
        let mut layout = Self { order, revision, format, samples, stale_samples: 0, traces: 0, start, headers };
        layout.traces = layout.count(head, body, &field)?;
        layout.stale_samples = layout.stale_samples(body).unwrap_or(0);
        Ok(layout)
    }

    /// Bytes from one trace to the next.
    pub fn stride(&self) -> usize {
        self.stride_with(self.samples)
    }

    fn stride_with(&self, samples: usize) -> usize {
        samples.saturating_mul(self.format.size).saturating_add(self.headers)
    }

    /// Cropping tools often leave the old count in each trace. The second header shows which count is true: it is
    /// where the first one's count comes again, and the nearer place if it does so at both.
    fn stale_samples(&self, body: &[u8]) -> Option<u16> {
        let count = |at: usize| Some(Block(body.get(at..)?.get(..TRACE_HEADER)?, self.order).get(trace::SAMPLES));
        let own = count(0)?;
        let (stride, own_stride) = (self.stride(), self.stride_with(own.into()));
        (count(stride)? == own && (stride < own_stride || count(own_stride) != Some(own))).then_some(own)
    }

    /// The number of traces in `body`. `field` names where the sample count came from.
    fn count(&self, head: Block, body: &[u8], field: &str) -> Result<usize, String> {
        let (samples, stride) = (self.samples, self.stride());
        let (whole, rest) = (body.len() / stride, body.len() % stride);
        let (claimed, trailers) =
            if self.revision >= 2 { (head.get(binary::TRACES), head.get(binary::TRAILERS)) } else { (0, 0) };
        if claimed == 0 && trailers < 0 {
            return Err(format!("{} is {trailers}, unknown, and so is the {}", binary::TRAILERS, binary::TRACES));
        }
        // Other data may follow a stated number of traces, but not just more traces.
        if (1..=whole as u64).contains(&claimed) && (rest > 0 || trailers < 0) {
            return Ok(claimed as usize);
        }
        if rest == 0 && (claimed == 0 || claimed == whole as u64) {
            return Ok(whole);
        }
        if rest == 0 {
            let state = if claimed > whole as u64 { "missing" } else { "not counted" };
            let (field, trace) = (binary::TRACES, claimed.min(whole as u64) + 1);
            return Err(format!("{field} is {claimed}, but the file holds {whole}: trace {trace} is {state}"));
        }
        let own = Block(body, self.order).get(trace::SAMPLES).into();
        if own != 0 && body.len().is_multiple_of(self.stride_with(own)) {
            let fits = trace::SAMPLES;
            return Err(format!("{field} is {samples}, but the file's size fits trace 1's {fits}, {own}"));
        }
        Err(format!(
            "trace {} is cut short, with {rest} of {stride} bytes: the file is truncated, its traces differ in length, \
             or {field} = {samples} or {} = {} is wrong",
            whole + 1,
            binary::FORMAT,
            head.get(binary::FORMAT),
        ))
    }
}

fn order(file: &[u8]) -> Result<Order, String> {
    let big = Block(file, Order::Big);
    match big.get(binary::BYTE_ORDER) {
        binary::MARKER => Ok(Order::Big),
        0x0403_0201 => Ok(Order::Little),
        0x0201_0403 => {
            Err(format!("{} says that bytes are swapped in pairs, which cannot be read", binary::BYTE_ORDER))
        }
        // Every format code fits in the low byte.
        _ if (1..=16).contains(&big.get(binary::FORMAT).swap_bytes()) => Ok(Order::Little),
        _ => Ok(Order::Big),
    }
}

/// The major revision. Bytes that a later one assigns may hold anything in an earlier one.
fn revision(head: Block) -> u8 {
    match (head.get(binary::MAJOR), head.get(binary::MINOR)) {
        _ if head.get(binary::BYTE_ORDER) == binary::MARKER => 2,
        // Some writers take the two bytes for one number.
        (major @ 1..=2, _) | (0, major @ 1..=2) => major,
        _ => 0,
    }
}

fn start(head: Block, revision: u8) -> Result<usize, String> {
    let size = head.0.len();
    let offset = head.get(binary::FIRST_TRACE);
    if revision >= 2 && offset != 0 {
        if !(FILE_HEADER as u64..=size as u64).contains(&offset) {
            return Err(format!(
                "{} is {offset}, outside {FILE_HEADER} to {size}, the file's size",
                binary::FIRST_TRACE
            ));
        }
        return Ok(offset as usize);
    }
    let records = head.0[FILE_HEADER..].as_chunks::<TEXT>().0;
    // Also in revision 0, which is how segyio labels files that have them.
    let count = match head.get(binary::TEXTS) {
        -1 => {
            let last = records.iter().take(i16::MAX as usize).position(text::is_end);
            1 + last.ok_or_else(|| format!("{} is -1, but no ((SEG: EndText)) ends them", binary::TEXTS))?
        }
        count @ 0.. if count as usize <= records.len() => count as usize,
        count => return Err(format!("{} is {count}, but the file has room for {}", binary::TEXTS, records.len())),
    };
    Ok(FILE_HEADER + count * TEXT)
}

/// Where the trailer records begin, if their number is known, or else the end of the file.
fn end(head: Block, revision: u8, start: usize) -> Result<usize, String> {
    let room = (head.0.len() - start) / TEXT;
    match if revision >= 2 { head.get(binary::TRAILERS) } else { 0 } {
        -1 => Ok(head.0.len()),
        count @ 0.. if count as usize <= room => Ok(head.0.len() - count as usize * TEXT),
        count => Err(format!("{} is {count}, but the file has room for {room}", binary::TRAILERS)),
    }
}

fn headers(head: Block, revision: u8, body: usize) -> Result<usize, String> {
    let (count, field) = match (revision, head.get(binary::MAJOR), head.get(binary::MINOR)) {
        (..2, ..) => return Ok(TRACE_HEADER),
        // Revision 2.1 gave half of the field to the survey type.
        (_, 2, 1..) => (head.get(binary::ADDITIONAL_2_1).into(), binary::ADDITIONAL_2_1.to_string()),
        _ => (head.get(binary::ADDITIONAL) as usize, binary::ADDITIONAL.to_string()),
    };
    if count >= body / TRACE_HEADER {
        return Err(format!("{field} is {count}, but only {body} bytes are left for trace 1"));
    }
    Ok((1 + count) * TRACE_HEADER)
}

/// The samples in a trace, and the field that says so.
fn samples(head: Block, revision: u8, first: Block) -> Result<(usize, String), String> {
    match (head.get(binary::EXTENDED_SAMPLES), head.get(binary::SAMPLES), first.get(trace::SAMPLES)) {
        (count @ 1.., ..) if revision >= 2 => Ok((count as usize, binary::EXTENDED_SAMPLES.to_string())),
        (_, count @ 1.., _) => Ok((count.into(), binary::SAMPLES.to_string())),
        (.., count @ 1..) => Ok((count.into(), format!("trace 1's {}", trace::SAMPLES))),
        _ => Err(format!("{} is 0, and so is trace 1's {}", binary::SAMPLES, trace::SAMPLES)),
    }
}
