//! A picture or a film of one plane of a dataset.

mod field;
mod plane;
mod spool;

use crate::error::Naming;
use crate::picture::{ColourScale, Film, Heatmap, Orientation};
use crate::{Error, Reader, Stamp};
use field::Field;
use plane::Plane;
use spool::Spool;
use std::path::PathBuf;

/// A stream may run for days, and nothing is drawn until its last frame has come.
const STREAM_FRAMES: u64 = 100;
/// GIF counts hundredths of a second, and viewers slow down a frame of less than two.
const RATES: std::ops::RangeInclusive<f64> = 0.01..=50.0;

/// What to draw.
#[derive(Clone, Debug)]
pub struct Request {
    /// `NAME.bp`, `NAME.pvd` or `NAME.sst`.
    pub input: PathBuf,
    /// A `.png` for one frame, or a `.gif` for many.
    pub output: PathBuf,
    /// An array, or a vector for its magnitude. By default the first field, and of vorticity its part normal to the
    /// plane.
    pub field: Option<String>,
    /// An axis, and a place along it in metres. By default the middle, across the thinnest axis.
    pub plane: Option<(usize, f64)>,
    /// A picture shows the nearest frame: by default the last, or a stream's next. A stream is awaited until it
    /// reaches this time. A film starts there.
    pub time: Option<f64>,
    /// The values at the ends of the colour bar.
    pub range: Option<[f64; 2]>,
    /// The most frames of a film. Those of a file are spread evenly, and those of a stream are the next to come,
    /// by default 100.
    pub frames: Option<u64>,
    /// A film's frames a second.
    pub fps: f64,
}

/// What [`draw`] has written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Drawn {
    /// 1 for a picture.
    pub frames: u64,
}

/// One frame's values on the plane.
struct Slice {
    time: f64,
    values: Vec<f32>,
    solid: Vec<bool>,
}

/// A field on a plane.
struct Subject {
    field: Field,
    plane: Plane,
}

/// Reads the dataset, waiting for a stream, and writes the picture or the film.
pub fn draw(request: &Request) -> Result<Drawn, Error> {
    let is_film = request.check().map_err(Error::Refused)?;
    let reader = Reader::open(&request.input)?;
    let refusal = |reason| Error::Refused(format!("{}: {reason}", request.input.display()));
    let plane = Plane::choose(&reader, request.plane).map_err(refusal)?;
    let field = Field::choose(reader.arrays(), request.field.as_deref(), plane.normal).map_err(refusal)?;
    let subject = Subject { field, plane };
    if is_film { film(request, reader, &subject) } else { picture(request, reader, &subject) }
}

impl Request {
    /// Returns whether a film is asked for.
    fn check(&self) -> Result<bool, String> {
        let is_film = match self.output.extension().map(|ending| ending.to_ascii_lowercase()) {
            Some(ending) if ending == "png" => false,
            Some(ending) if ending == "gif" => true,
            _ => return Err(format!("{} must end in .png or .gif", self.output.display())),
        };
        match *self {
            Self { range: Some([low, high]), .. } if !(low < high && (high - low).is_finite()) => {
                Err(format!("a range runs from a lower number to a higher, not from {low} to {high}"))
            }
            Self { time: Some(time), .. } if !time.is_finite() => Err(format!("{time} is not a time")),
            Self { frames: Some(0), .. } => Err("there must be at least one frame".into()),
            Self { frames: Some(2..), .. } if !is_film => Err("a .png holds one frame; a .gif holds more".into()),
            Self { fps, .. } if is_film && !RATES.contains(&fps) => {
                Err(format!("a GIF shows {} to {} frames a second, not {fps}", RATES.start(), RATES.end()))
            }
            _ => Ok(is_film),
        }
    }

    fn scale(&self, values: Vec<f32>, field: &Field) -> ColourScale {
        match self.range {
            Some(ends) => ColourScale::between(ends, values),
            None => ColourScale::fit(values, field.is_signed),
        }
    }
}

fn picture(request: &Request, mut reader: Reader, subject: &Subject) -> Result<Drawn, Error> {
    let stamp = match reader.frames() {
        Some(frames) => {
            let frame = request.time.map_or(Ok(frames - 1), |time| reader.nearest(time))?;
            reader.seek(frame)?
        }
        None => await_frame(&mut reader, request)?,
    };
    let slice = subject.read(&mut reader, stamp)?;
    let title = subject.title(slice.time);
    let heatmap = subject.heatmap(&slice, &title);
    heatmap.save_with(&request.output, &request.scale(heatmap.finite_values().collect(), &subject.field))?;
    Ok(Drawn { frames: 1 })
}

/// The colours must suit every frame, so all are read before the first is drawn.
fn film(request: &Request, mut reader: Reader, subject: &Subject) -> Result<Drawn, Error> {
    let path = &request.output;
    let mut spool = Spool::beside(path).writing(path)?;
    let mut keep = |slice: Slice| spool.push(&slice, subject.heatmap(&slice, "").finite_values()).writing(path);
    if let Some(frames) = reader.frames() {
        let first = request.time.map_or(Ok(0), |time| reader.nearest(time))?;
        let count = request.frames.unwrap_or(u64::MAX).min(frames - first);
        for number in 0..count {
            let stamp = reader.seek(first + number * (frames - 1 - first) / (count - 1).max(1))?;
            keep(subject.read(&mut reader, stamp)?)?;
        }
    } else {
        let stamp = await_frame(&mut reader, request)?;
        keep(subject.read(&mut reader, stamp)?)?;
        // The film ends with the stream, even if its writer was killed.
        let next = || reader.next_frame().ok()?.and_then(|stamp| subject.read(&mut reader, stamp).ok());
        std::iter::from_fn(next).take(request.frames.unwrap_or(STREAM_FRAMES) as usize - 1).try_for_each(keep)?;
    }
    drop(reader);

    let (frames, scale) = (spool.frames(), request.scale(spool.sample(), &subject.field));
    let mut film = Film::new(path, scale, request.fps);
    for slice in spool.slices(subject.plane.piece.len()).writing(path)? {
        let slice = slice.writing(path)?;
        film.add(&subject.heatmap(&slice, &subject.title(slice.time))).writing(path)?;
    }
    film.finish().writing(path)?;
    Ok(Drawn { frames })
}

/// Goes to a stream's first frame that is not before the time asked for.
fn await_frame(reader: &mut Reader, request: &Request) -> Result<Stamp, Error> {
    loop {
        let stamp = reader.next_frame()?.ok_or("it ended before the time asked for").reading(&request.input)?;
        if request.time.is_none_or(|time| stamp.time >= time - 1e-9 * time.abs()) {
            return Ok(stamp);
        }
    }
}

impl Subject {
    fn read(&self, reader: &mut Reader, Stamp { time, .. }: Stamp) -> Result<Slice, Error> {
        let piece = self.plane.piece;
        Ok(Slice {
            time,
            values: self.field.read(reader, piece)?,
            solid: field::read_solid(reader, piece, &self.field)?,
        })
    }

    fn title(&self, time: f64) -> String {
        format!("{} at {}t = {} s", self.field.name.replace('_', " "), self.plane.caption, rounded(time))
    }

    fn heatmap<'a>(&'a self, Slice { values, solid, .. }: &'a Slice, title: &'a str) -> Heatmap<'a> {
        let Plane { axes, min, max, size, .. } = self.plane;
        Heatmap {
            orientation: Orientation::Upright,
            title,
            label: &self.field.label,
            axes,
            min,
            max,
            size,
            values,
            solid,
            diverging: self.field.is_signed,
        }
    }
}

/// A number to six digits, without the zeros at its end.
fn rounded(number: f64) -> String {
    let number: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    if number == 0.0 || (1e-3..1e6).contains(&number.abs()) { format!("{number}") } else { format!("{number:e}") }
}
