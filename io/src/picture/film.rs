//! An animated GIF of heatmaps, written frame by frame with one scale and one palette.

use super::canvas::{INK, TITLE, text_width};
use super::colour::ColourScale;
use super::heatmap::{Heatmap, NOT_FINITE, Room, SOLID};
use crate::error::Cause;
use gif::{Encoder, Frame, Repeat};
use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

/// The palette's shades from ink to paper, for text. The rest of its 256 colours are for the field.
const GREYS: usize = 30;
const SHADES: usize = 256 - GREYS - 2;
/// Later titles have longer times than the first.
const TITLE_GROWTH: &str = ".00000e-00";

pub struct Film<'a> {
    path: &'a Path,
    scale: ColourScale,
    palette: Palette,
    /// In hundredths of a second.
    delay: u16,
    /// From the first frame on.
    started: Option<(Encoder<BufWriter<File>>, Room)>,
}

impl<'a> Film<'a> {
    pub fn new(path: &'a Path, scale: ColourScale, fps: f64) -> Self {
        Self { path, palette: Palette::of(&scale), scale, delay: (100.0 / fps).round() as u16, started: None }
    }

    /// Every heatmap must show the same plane.
    pub fn add(&mut self, heatmap: &Heatmap) -> Result<(), Cause> {
        let first_room = || Room::Fixed { title: text_width(heatmap.title, TITLE) + text_width(TITLE_GROWTH, TITLE) };
        let room = self.started.as_ref().map_or_else(first_room, |(_, room)| *room);
        let canvas = heatmap.draw(&self.scale, room)?;
        let (width, height) = (canvas.size()[0].try_into()?, canvas.size()[1].try_into()?);
        let (encoder, _) = match &mut self.started {
            Some(started) => started,
            none => {
                let file = BufWriter::new(File::create(self.path)?);
                let mut encoder = Encoder::new(file, width, height, self.palette.colours.as_flattened())?;
                encoder.set_repeat(Repeat::Infinite)?;
                none.insert((encoder, room))
            }
        };
        let buffer = canvas.pixels().map(|colour| self.palette.nearest(colour)).collect();
        Ok(encoder.write_frame(&Frame { width, height, delay: self.delay, buffer, ..Frame::default() })?)
    }

    pub fn finish(self) -> Result<(), Cause> {
        self.started.map_or(Ok(()), |(encoder, _)| Ok(encoder.into_inner()?.flush()?))
    }
}

struct Palette {
    colours: Vec<[u8; 3]>,
    /// The pictures hold only a few thousand colours, mostly in runs.
    known: HashMap<[u8; 3], u8>,
    last: ([u8; 3], u8),
}

impl Palette {
    fn of(scale: &ColourScale) -> Self {
        let grey = |step| INK.into_array().map(|ink| ink + (usize::from(255 - ink) * step / (GREYS - 1)) as u8);
        let shades = (0..SHADES).map(|step| scale.colour_at(step as f32 / (SHADES - 1) as f32));
        let others = shades.chain([SOLID, NOT_FINITE]).map(|colour| colour.into_array());
        Self { colours: (0..GREYS).map(grey).chain(others).collect(), known: HashMap::new(), last: (grey(0), 0) }
    }

    fn nearest(&mut self, colour: [u8; 3]) -> u8 {
        if colour != self.last.0 {
            let distance = |&index: &u8| {
                let pairs = self.colours[usize::from(index)].into_iter().zip(colour);
                pairs.map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum::<u32>()
            };
            let search = || (0..=u8::MAX).min_by_key(distance).unwrap_or_default();
            self.last = (colour, *self.known.entry(colour).or_insert_with(search));
        }
        self.last.1
    }
}
