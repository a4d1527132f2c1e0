//! What a trace header says, to and from its bytes.

use crate::field::{Block, Field, TRACE_HEADER, extension, trace};
use crate::text;

/// What a sensor measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    /// Trace identification code 11.
    Pressure = 11,
    /// Code 12.
    Vertical = 12,
    /// Code 13.
    CrossLine = 13,
    /// Code 14.
    InLine = 14,
}

/// Where and when a trace was recorded. Lengths are in metres, and depths are positive downwards.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TraceHeader {
    /// The field record number, bytes 9-12.
    pub shot: i32,
    /// The trace's number in that record, bytes 13-16.
    pub channel: i32,
    /// `None` for plain seismic data (codes 0 and 1 in bytes 29-30), and for a trace that is not live.
    pub component: Option<Component>,
    /// False for dead, dummy and auxiliary traces, and any code that is neither plain data nor a [`Component`].
    pub is_live: bool,
    /// x, y and depth: the source depth (bytes 49-52) less the surface elevation (bytes 45-48).
    pub source: [f64; 3],
    /// x, y and depth: minus the receiver's elevation (bytes 41-44), plus any depth in header extension 1.
    pub receiver: [f64; 3],
    /// x and y of the CDP, bytes 181-188.
    pub midpoint: [f64; 2],
    /// The inline (bytes 189-192) and crossline (bytes 193-196) numbers.
    pub lines: [i32; 2],
    /// The time of the first sample in seconds, bytes 109-110 scaled by bytes 215-216.
    pub delay: f64,
}

/// The scalars that the standard allows, finest first. A negative one divides.
pub(crate) const SCALARS: [i16; 9] = [-10_000, -1000, -100, -10, 1, 10, 100, 1000, 10_000];

/// A scalar as a multiplier and a divisor, so that decimal fractions round only once.
fn ratio(scalar: i16) -> (f64, f64) {
    if scalar < 0 { (1., -f64::from(scalar)) } else { (scalar.max(1).into(), 1.) }
}

/// The whole number that stands for `value` under `scalar`.
pub(crate) fn stored(value: f64, scalar: i16) -> f64 {
    let (times, over) = ratio(scalar);
    (value * over / times).round()
}

fn seconds(delay: f64, scalar: i16) -> f64 {
    let (times, over) = ratio(scalar);
    delay * times / (1e3 * over)
}

impl TraceHeader {
    /// From a trace's standard header and any additional ones. `unit` is the file's unit of length in metres.
    pub(crate) fn decode(header: Block, revision: u8, unit: f64) -> Result<Self, String> {
        if let code @ 2..=4 = header.get(trace::UNITS) {
            let angle = ["arc seconds", "degrees", "degrees, minutes and seconds"][code as usize - 2];
            return Err(format!("{} is {code}, {angle}; project the coordinates to metres or feet", trace::UNITS));
        }
        let next = header.0.get(TRACE_HEADER..2 * TRACE_HEADER);
        let next = next.filter(|bytes| text::is_extension_1(bytes)).map(|bytes| Block(bytes, header.1));
        let precise = |field: Field<f64>| match next.map_or(0., |next| next.get(field)) {
            value if value.is_finite() => Ok(value * unit),
            value => Err(format!("{field} of header extension 1 is {value}")),
        };
        let length = |scalar, field: Field<i32>, extended| {
            let (times, over) = ratio(header.get(scalar));
            precise(extended)
                .map(|value| if value == 0. { f64::from(header.get(field)) * times / over * unit } else { value })
        };
        let across = |field, extended| length(trace::COORDINATE_SCALAR, field, extended);
        let upright = |field, extended| length(trace::ELEVATION_SCALAR, field, extended);

        let code = header.get(trace::IDENTIFICATION);
        let components = [Component::Pressure, Component::Vertical, Component::CrossLine, Component::InLine];
        let component = components.into_iter().find(|&component| component as i16 == code);
        // Revision 0 leaves these bytes to the writer, so there they count only if they look like a scalar.
        let time_scalar =
            Some(header.get(trace::TIME_SCALAR)).filter(|scalar| revision > 0 || SCALARS.contains(scalar));
        Ok(Self {
            shot: header.get(trace::SHOT),
            channel: header.get(trace::CHANNEL),
            component,
            is_live: component.is_some() || matches!(code, 0 | 1),
            source: [
                across(trace::SOURCE_X, extension::SOURCE_X)?,
                across(trace::SOURCE_Y, extension::SOURCE_Y)?,
                upright(trace::SOURCE_DEPTH, extension::SOURCE_DEPTH)?
                    - upright(trace::SURFACE_ELEVATION, extension::SURFACE_ELEVATION)?,
            ],
            receiver: [
                across(trace::RECEIVER_X, extension::RECEIVER_X)?,
                across(trace::RECEIVER_Y, extension::RECEIVER_Y)?,
                precise(extension::RECEIVER_DEPTH)?
                    - upright(trace::RECEIVER_ELEVATION, extension::RECEIVER_ELEVATION)?,
            ],
            midpoint: [
                across(trace::MIDPOINT_X, extension::MIDPOINT_X)?,
                across(trace::MIDPOINT_Y, extension::MIDPOINT_Y)?,
            ],
            lines: [header.get(trace::INLINE), header.get(trace::CROSSLINE)],
            delay: seconds(header.get(trace::DELAY).into(), time_scalar.unwrap_or(1)),
        })
    }

    /// Fills in a standard header, with lengths under `scalar`.
    pub(crate) fn encode(&self, header: &mut [u8], scalar: i16) -> Result<(), String> {
        let Self { source, receiver, midpoint, .. } = *self;
        let mut set = |field: Field<i32>, value: f64, scalar| {
            let whole = stored(value, scalar);
            field.set(header, whole as i32);
            (whole.abs() <= i32::MAX.into()).ok_or_else(|| format!("{field} cannot hold {value} m"))
        };
        set(trace::SOURCE_X, source[0], scalar)?;
        set(trace::SOURCE_Y, source[1], scalar)?;
        // The standard's source depth is never negative.
        let (depth, elevation) = if source[2] < 0. { (0., -source[2]) } else { (source[2], 0.) };
        set(trace::SOURCE_DEPTH, depth, scalar)?;
        set(trace::SURFACE_ELEVATION, elevation, scalar)?;
        set(trace::RECEIVER_X, receiver[0], scalar)?;
        set(trace::RECEIVER_Y, receiver[1], scalar)?;
        set(trace::RECEIVER_ELEVATION, -receiver[2], scalar)?;
        set(trace::MIDPOINT_X, midpoint[0], scalar)?;
        set(trace::MIDPOINT_Y, midpoint[1], scalar)?;
        // No scalar applies to the offset.
        set(trace::OFFSET, (receiver[0] - source[0]).hypot(receiver[1] - source[1]), 1)?;
        trace::ELEVATION_SCALAR.set(header, scalar);
        trace::COORDINATE_SCALAR.set(header, scalar);
        trace::UNITS.set(header, 1);

        trace::SHOT.set(header, self.shot);
        trace::CHANNEL.set(header, self.channel);
        trace::IDENTIFICATION.set(header, if self.is_live { self.component.map_or(1, |it| it as i16) } else { 2 });
        trace::INLINE.set(header, self.lines[0]);
        trace::CROSSLINE.set(header, self.lines[1]);
        self.encode_delay(header)
    }

    fn encode_delay(&self, header: &mut [u8]) -> Result<(), String> {
        // Many programs ignore the time scalar, so it is 1 unless another comes nearer.
        let choices = [1].into_iter().chain(SCALARS).map(|scalar| (stored(1e3 * self.delay, scalar), scalar));
        let miss = |&(delay, scalar): &(f64, i16)| (seconds(delay, scalar) - self.delay).abs();
        let (delay, scalar) = choices
            .filter(|(delay, _)| delay.abs() <= i16::MAX.into())
            .min_by(|a, b| miss(a).total_cmp(&miss(b)))
            .ok_or_else(|| format!("{} cannot hold {} s", trace::DELAY, self.delay))?;
        trace::DELAY.set(header, delay as i16);
        trace::TIME_SCALAR.set(header, scalar);
        Ok(())
    }
}
