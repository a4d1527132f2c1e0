//! Reading a BP5 file or an SST stream.

use super::ffi::{Failure, Input};
use super::index::Index;
use crate::error::Cause;
use crate::format::{VERSION_ATTRIBUTE, check_version};
use crate::reader::{Contents, Opened, Source};
use crate::{Array, Element, Piece, Stamp};
use std::path::Path;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};
use tempfile::TempDir;

/// Long enough for a run that was started at the same time, and short enough for a misspelt name.
const TIME_TO_APPEAR: Duration = Duration::from_secs(30);

struct Steps {
    input: Input,
    state: State,
}

enum State {
    File { whole_frames: u64, _tidy_copy: Option<TempDir> },
    Streaming,
    Ended,
}

pub fn read_file(path: &Path) -> Result<Opened, Cause> {
    let index = Index::read(path)?;
    let whole_frames = index.whole_frames()?;
    let copy = index.tidy_copy(whole_frames)?;
    let input = Input::file(copy.as_ref().map_or(path, TempDir::path))?;
    Ok((
        contents(&input, Some(index.frames()))?,
        Box::new(Steps { input, state: State::File { whole_frames, _tidy_copy: copy } }),
    ))
}

pub fn read_stream(path: &Path, patience: Duration) -> Result<Opened, Cause> {
    let (start, time_to_appear) = (Instant::now(), patience.min(TIME_TO_APPEAR));
    while !path.exists() {
        if start.elapsed() > time_to_appear {
            return Err(format!("no run has started this stream in {time_to_appear:?}").into());
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    if !std::fs::read(path)?.starts_with(b"#ADIOS2-SST") {
        return Err("it is not the contact file of a stream".into());
    }
    // ADIOS2 has no limit on its wait for the writer's answer, so a thread that can be left behind does the waiting.
    let ((send, joined), name) = (channel(), path.with_extension(""));
    let join = move || {
        let mut input = Input::stream(&name).or(Err("the run that started it has ended, or cannot be reached"))?;
        if input.advance()? { Ok(input) } else { Err(Cause::from("it ended before it sent a frame")) }
    };
    std::thread::Builder::new().name("join stream".into()).spawn(move || drop(send.send(join())))?;
    let joined = joined.recv_timeout(patience.saturating_sub(start.elapsed()));
    let input = joined.map_err(|_| format!("it has sent no frame in {patience:?}"))??;
    Ok((contents(&input, None)?, Box::new(Steps { input, state: State::Streaming })))
}

fn contents(input: &Input, frames: Option<u64>) -> Result<Contents, Cause> {
    check_version(input.numbers(VERSION_ATTRIBUTE).map(|[version]| version))?;
    let attributes = input.texts()?;
    let text = |name: &str| attributes.iter().find(|(key, _)| key == name).map_or("", |(_, text)| text.as_str());
    // ADIOS2 sorts its variables, but the schema has them in the writer's order.
    let schema = roxmltree::Document::parse(text("vtk.xml")).or(Err("it lacks the attribute vtk.xml"))?;
    let names = schema.descendants().filter(|node| !node.has_children()).filter_map(|node| node.attribute("Name"));
    let (mut arrays, mut points) = (Vec::new(), [0; 3]);
    for name in names {
        let element;
        (element, points) = input.array(name)?;
        arrays.push(Array { name: name.into(), unit: text(&format!("{name}/units")).into(), element });
    }
    let (origin, [spacing]) = input.numbers("origin").zip(input.numbers("spacing")).ok_or("it lacks its grid")?;
    Ok(Contents { points, origin, spacing, arrays, attributes, frames })
}

impl Source for Steps {
    fn go_to(&mut self, frame: u64) -> Result<Option<Stamp>, Cause> {
        match self.state {
            State::File { whole_frames, .. } if frame >= whole_frames => {
                return Err(format!("it is cut short after {whole_frames} frames").into());
            }
            State::File { .. } => self.input.seek(frame),
            // Opening has taken the first step already.
            State::Streaming if frame == 0 => {}
            State::Streaming => {
                self.state = State::Ended;
                if !self.input.advance()? {
                    return Ok(None);
                }
                self.state = State::Streaming;
            }
            State::Ended => return Ok(None),
        }
        Ok(Some(Stamp { step: self.input.scalar("step")?, time: self.input.scalar("time")? }))
    }

    fn read(&mut self, Array { name, element, .. }: &Array, piece: &Piece, values: &mut [f64]) -> Result<(), Cause> {
        let outcome = if *element == Element::F64 {
            self.input.read(name, *element, piece, bytemuck::cast_slice_mut(values))
        } else {
            let mut narrow = vec![0u32; piece.len()];
            let bytes = bytemuck::cast_slice_mut(&mut narrow);
            self.input.read(name, *element, piece, bytes).map(|()| element.widen(bytes, values))
        };
        outcome.map_err(|failure| match (failure, &self.state) {
            (Failure::Library(_), State::File { .. }) => format!("the values of {name} are damaged").into(),
            (Failure::Library(_), _) => "its writer has gone".into(),
            (failure, _) => failure.into(),
        })
    }
}
