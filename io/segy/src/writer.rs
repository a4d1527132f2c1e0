//! Writing big-endian files of IEEE samples.

use crate::field::{FILE_HEADER, TEXT, TRACE_HEADER, binary, trace};
use crate::header::{SCALARS, stored};
use crate::{TraceHeader, text};
use std::io::{self, Write};

/// What the samples of a trace are spaced in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    /// Stored in microseconds.
    Time {
        /// Seconds.
        interval: f64,
    },
    /// Stored in millimetres.
    Depth {
        /// Metres.
        interval: f64,
    },
}

impl Axis {
    /// The interval in the file's unit, and that unit.
    fn stored(self) -> (f64, &'static str) {
        let (interval, unit) = match self {
            Self::Time { interval } => (interval * 1e6, "MICROSECONDS IN TIME"),
            Self::Depth { interval } => (interval * 1e3, "MILLIMETRES IN DEPTH"),
        };
        // Rounding error alone is no reason to leave revision 1.
        let is_whole = (interval - interval.round()).abs() <= 4. * f64::EPSILON * interval;
        (if is_whole { interval.round() } else { interval }, unit)
    }
}

/// Writes a file trace by trace, each in one call to `W`. It is revision 1 if that can hold it, and else 2.0.
#[derive(Debug)]
pub struct Writer<W: Write> {
    to: W,
    /// One trace's bytes. What all the headers share stays in place.
    record: Vec<u8>,
    scalar: i16,
    traces_per_ensemble: i32,
    written: i32,
}

fn invalid(problem: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, problem)
}

impl<W: Write> Writer<W> {
    /// Writes the file's headers. `reach` is the greatest absolute coordinate or depth that any trace will have: all
    /// are rounded to the finest power of ten that holds it, which is 0.1 mm up to 214 km. `description` goes into the
    /// textual header, which has room for 36 lines of 76 ASCII characters.
    pub fn new(
        mut to: W,
        axis: Axis,
        samples: usize,
        traces_per_ensemble: usize,
        reach: f64,
        description: &[String],
    ) -> io::Result<Self> {
        let (interval, unit) = axis.stored();
        if !((interval / 1e6).is_normal() && interval > 0.) {
            return Err(invalid(format!("the sample interval must be positive and finite, not {axis:?}")));
        }
        let count = i32::try_from(samples).ok().filter(|&count| count > 0);
        let count = count.ok_or_else(|| invalid(format!("a trace cannot have {samples} samples")))?;
        let traces_per_ensemble = i32::try_from(traces_per_ensemble)
            .map_err(|_| invalid(format!("an ensemble cannot have {traces_per_ensemble} traces")))?;
        let scalar = SCALARS.into_iter().find(|&scalar| stored(reach, scalar).abs() <= i32::MAX.into());
        let scalar = scalar.ok_or_else(|| invalid(format!("a trace header cannot hold a coordinate of {reach} m")))?;
        let is_revision_2 = [interval, count.into(), traces_per_ensemble.into()]
            .iter()
            .any(|&value: &f64| value.fract() != 0. || value > i16::MAX.into());

        let mut head = [0; FILE_HEADER];
        let notes = [format!("SAMPLE INTERVAL {interval} {unit}"), "LENGTHS IN METRES, IEEE SAMPLES".into()];
        let lines = notes.iter().chain(description).map(String::as_str);
        head[..TEXT].copy_from_slice(&text::compose(lines, is_revision_2));
        // For programs that know only the short fields: the nearest value, or none where it does not fit.
        let short = |value: f64| u16::try_from(value.round() as u64).unwrap_or(0);
        binary::ENSEMBLE.set(&mut head, traces_per_ensemble.try_into().unwrap_or(0));
        binary::INTERVAL.set(&mut head, short(interval));
        binary::SAMPLES.set(&mut head, short(count.into()));
        binary::FORMAT.set(&mut head, 5);
        binary::MEASUREMENT.set(&mut head, 1);
        binary::MAJOR.set(&mut head, if is_revision_2 { 2 } else { 1 });
        binary::FIXED_LENGTH.set(&mut head, 1);
        if is_revision_2 {
            binary::EXTENDED_ENSEMBLE.set(&mut head, traces_per_ensemble);
            binary::EXTENDED_SAMPLES.set(&mut head, count.cast_unsigned());
            binary::EXTENDED_INTERVAL.set(&mut head, interval);
            binary::BYTE_ORDER.set(&mut head, binary::MARKER);
            binary::FIRST_TRACE.set(&mut head, FILE_HEADER as u64);
        }
        to.write_all(&head)?;

        let mut record = vec![0; TRACE_HEADER + 4 * samples];
        trace::INTERVAL.set(&mut record, short(interval));
        trace::SAMPLES.set(&mut record, short(count.into()));
        Ok(Self { to, record, scalar, traces_per_ensemble, written: 0 })
    }

    /// Appends a trace, with its sequence numbers and its horizontal offset in whole metres. One that is not live is
    /// marked dead and loses its component. The delay is rounded to what 16 bits and a power of ten can hold.
    pub fn write(&mut self, header: &TraceHeader, values: &[f32]) -> io::Result<()> {
        let number = self.written.checked_add(1).ok_or_else(|| invalid("too many traces to number".into()))?;
        let error = |problem| invalid(format!("trace {number}: {problem}"));
        let (head, samples) = self.record.split_at_mut(TRACE_HEADER);
        let samples = samples.as_chunks_mut().0;
        if values.len() != samples.len() {
            return Err(error(format!("it has {} samples, but the file's have {}", values.len(), samples.len())));
        }
        header.encode(head, self.scalar).map_err(error)?;
        trace::IN_LINE.set(head, number);
        trace::IN_FILE.set(head, number);
        if self.traces_per_ensemble > 0 {
            trace::ENSEMBLE.set(head, self.written / self.traces_per_ensemble + 1);
            trace::IN_ENSEMBLE.set(head, self.written % self.traces_per_ensemble + 1);
        }
        samples.iter_mut().zip(values).for_each(|(bytes, value)| *bytes = value.to_be_bytes());
        self.to.write_all(&self.record)?;
        self.written = number;
        Ok(())
    }

    /// Flushes the destination and returns it. It is an error if there was no trace, as such a file cannot be read.
    pub fn finish(mut self) -> io::Result<W> {
        if self.written == 0 {
            return Err(invalid("a SEG-Y file needs at least one trace".into()));
        }
        self.to.flush()?;
        Ok(self.to)
    }
}
