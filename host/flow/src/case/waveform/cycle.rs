//! Whether a waveform repeats, and with what period.

use super::WaveformTable;
use super::samples::Samples;
use rheon_case::Invalid;
use rheon_runtime::case::{positive, rounded};

/// Values this close, as a share of the range, are the same but for rounding.
const SAME: f64 = 1e-6;
/// Ends this far apart, as a share of the range, may not be those of a cycle.
const APART: f64 = 0.1;

/// If the samples repeat, makes the last one the first of the next cycle, and returns the period.
pub fn close(samples: &mut Samples, table: &WaveformTable, key: &str) -> Result<Option<f64>, Invalid> {
    let ([min, max], Samples { times, values }) = (samples.range(), samples);
    let last = times.len() - 1;
    let (span, interval, gap) =
        (times[last] - times[0], times[last] - times[last - 1], (values[last] - values[0]).abs());
    let steepest = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0., f64::max);
    let jumps = gap > APART * (max - min) && (gap > 2. * steepest || gap == max - min);
    let period = match (table.repeat, table.period) {
        (Some(false), None) => return Ok(None),
        (Some(false), Some(_)) => {
            return Err(Invalid::new(format!("{key}.period"), "means nothing with `repeat = false`").help("remove it"));
        }
        (_, Some(period)) => positive(format!("{key}.period"), period)?,
        (None, None) if jumps => {
            let [first, last] = [values[0], values[last]].map(|value| rounded(value, 4));
            return Err(Invalid::new(
                key,
                format!("{} starts at {first} but ends at {last}, unlike a cycle", table.file),
            )
            .help("add `repeat = false` to hold the last value, or `repeat = true` to start over all the same"));
        }
        _ if gap <= SAME * (max - min) => span,
        _ => span + interval,
    };
    // Times in a file are rounded, so a last row this near the period is at it.
    let slack = 0.1 * interval;
    if period < span - slack {
        let message = format!("is shorter than the {} s that {} spans", rounded(span, 6), table.file);
        return Err(
            Invalid::new(format!("{key}.period"), message).help("give it in seconds, and keep one cycle in the file")
        );
    }
    if period <= span + slack {
        times.pop();
        values.pop();
    }
    let end = times[0] + period;
    if !end.is_finite() || end <= times[times.len() - 1] {
        return Err(Invalid::new(key, format!("the times in {} are too large for their steps", table.file)));
    }
    times.push(end);
    values.push(values[0]);
    Ok(Some(period))
}
