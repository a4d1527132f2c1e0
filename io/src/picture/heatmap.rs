//! A picture of a field on a plane.

use super::axes::{self, Axis, Range};
use super::canvas::{Anchor, Area, Canvas, SMALL, TITLE, text_width};
use super::colour::ColourScale;
use crate::Error;
use crate::error::Naming;
use colorous::Color;
use std::path::Path;

pub const SOLID: Color = Color { r: 128, g: 128, b: 128 };
pub const NOT_FINITE: Color = Color { r: 255, g: 0, b: 255 };
/// The field fills this many pixels along one axis.
const LARGEST: [f64; 2] = [1400.0, 800.0];
/// A side that would be shorter is stretched, and its axis says so.
const SHORTEST: f64 = 80.0;
const MARGIN: f32 = 20.0;

/// The room for what changes from one picture of a plane to the next.
#[derive(Clone, Copy)]
pub enum Room {
    AsNeeded,
    /// For a title this wide, and for every note.
    Fixed {
        title: f32,
    },
}

/// How a picture lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Orientation {
    /// To scale, with the second axis upward.
    Upright,
    /// To scale, with depth downward.
    Section,
    /// With time downward, and each axis at a scale of its own.
    Record,
}

/// A field on a plane. Solid cells are drawn grey, and values that are not finite magenta.
#[derive(Clone, Copy, Debug)]
pub struct Heatmap<'a> {
    /// Drawn above the field.
    pub title: &'a str,
    /// For the colour bar, with the unit.
    pub label: &'a str,
    /// The titles of the horizontal and vertical axes, as they are to appear.
    pub axes: [&'a str; 2],
    /// The outer edges, in metres.
    pub min: [f64; 2],
    /// The edges opposite `min`, which must be greater.
    pub max: [f64; 2],
    /// The number of cells along each axis.
    pub size: [usize; 2],
    /// Which way the second axis points, and whether both have one scale.
    pub orientation: Orientation,
    /// The first axis varies fastest.
    pub values: &'a [f32],
    /// Laid out like `values`, or empty if nothing is solid.
    pub solid: &'a [bool],
    /// Whether the sign matters: the colours are then symmetric about zero. So they are, too, for values that
    /// lie well to both sides of it.
    pub diverging: bool,
}

impl Heatmap<'_> {
    /// Writes a PNG file.
    pub fn save(&self, path: &Path) -> Result<(), Error> {
        self.check().writing(path)?;
        self.save_with(path, &ColourScale::fit(self.finite_values().collect(), self.diverging))
    }

    pub(crate) fn save_with(&self, path: &Path, scale: &ColourScale) -> Result<(), Error> {
        self.draw(scale, Room::AsNeeded).writing(path)?.save(path).writing(path)
    }

    /// The values that the colours are to suit.
    pub(crate) fn finite_values(&self) -> impl Iterator<Item = f32> {
        self.fluid_values().filter(|value| value.is_finite())
    }

    fn check(&self) -> Result<(), String> {
        let Self { min, max, size, .. } = self;
        let (values, solid) = (self.values.len(), self.solid.len());
        if values == 0 || size[0].checked_mul(size[1]) != Some(values) || ![0, values].contains(&solid) {
            return Err(format!("{values} values and {solid} solid flags do not make a picture of {size:?} cells"));
        }
        if !(0..2).all(|axis| min[axis] < max[axis] && (max[axis] - min[axis]).is_finite()) {
            return Err(format!("there is no area from {min:?} to {max:?}"));
        }
        Ok(())
    }

    pub(super) fn draw(&self, scale: &ColourScale, room: Room) -> Result<Canvas, &'static str> {
        let ranges = [0, 1].map(|axis| Range::of([self.min[axis], self.max[axis]]));
        let pixels_per_metre = f64::min(LARGEST[0] / ranges[0].span(), LARGEST[1] / ranges[1].span());
        let true_sides = match self.orientation {
            Orientation::Record => LARGEST,
            _ => ranges.map(|range| (range.span() * pixels_per_metre).round()),
        };
        let [width, height] = true_sides.map(|side| side.max(SHORTEST) as f32);
        let (across, mut up) = (Axis::horizontal(ranges[0], width), Axis::vertical(ranges[1], height));
        let (pixels, is_flipped) = ([width as usize, height as usize], self.orientation != Orientation::Upright);
        up.ticks.iter_mut().filter(|_| is_flipped).for_each(|tick| tick.fraction = 1.0 - tick.fraction);

        let bar_width = (width * 0.6).clamp(480.0, 640.0).round();
        let beside = up.breadth() + MARGIN;
        let notes = self.notes(true_sides);
        let (title_width, note_lines) = match room {
            Room::AsNeeded => (text_width(self.title, TITLE), notes.len()),
            Room::Fixed { title } => (title, 1 + true_sides.iter().filter(|&&side| side < SHORTEST).count()),
        };
        let content = (width + 2.0 * beside).max(bar_width + 120.0).max(title_width + 2.0 * MARGIN);
        let middle = (content / 2.0).round();
        let field = Area { left: middle - (width / 2.0).round(), top: 66.0, width, height };
        let below = field.bottom() + axes::DEPTH + MARGIN;
        let bar = Area { left: middle - (bar_width / 2.0).round(), top: below, width: bar_width, height: 20.0 };
        let notes_top = bar.bottom() + axes::DEPTH + 12.0;

        let mut canvas = Canvas::new(content, notes_top + note_lines as f32 * 24.0)?;
        canvas.text(self.title, (middle, 32.0), TITLE, Anchor::Middle);
        canvas
            .shade(field, |[x, y]| self.colour_of([x, if is_flipped { pixels[1] - 1 - y } else { y }], pixels, scale));
        canvas.outline(field);
        across.draw_below(&mut canvas, field, self.axes[0]);
        up.draw_left(&mut canvas, field, self.axes[1], up.breadth());
        scale.draw_bar(&mut canvas, bar, self.label);
        for (line, note) in notes.iter().enumerate() {
            canvas.text(note, (middle, notes_top + line as f32 * 24.0), SMALL, Anchor::Middle);
        }
        Ok(canvas)
    }

    /// What the picture cannot say for itself.
    fn notes(&self, true_sides: [f64; 2]) -> Vec<String> {
        let stretched = self.axes.iter().zip(true_sides).filter(|&(_, side)| side < SHORTEST);
        let mut notes: Vec<_> = stretched.map(|(axis, _)| format!("Not to scale: {axis} is stretched.")).collect();
        if self.fluid_values().any(|value| !value.is_finite()) {
            notes.push("Magenta cells are not finite.".into());
        }
        notes
    }

    fn is_solid(&self, cell: usize) -> bool {
        self.solid.get(cell) == Some(&true)
    }

    fn fluid_values(&self) -> impl Iterator<Item = f32> {
        (0..self.values.len()).filter(|&cell| !self.is_solid(cell)).map(|cell| self.values[cell])
    }

    /// A pixel shows the mean of the cells it covers, so one that is not finite is never lost.
    fn colour_of(&self, pixel: [usize; 2], pixels: [usize; 2], scale: &ColourScale) -> Color {
        let [columns, rows] = [0, 1].map(|axis| {
            let [first, end] = [0, 1].map(|edge| (pixel[axis] + edge) * self.size[axis] / pixels[axis]);
            first..end.max(first + 1)
        });
        let covered = columns.len() * rows.len();
        let cells = rows.flat_map(|row| columns.clone().map(move |column| row * self.size[0] + column));
        let fluid = cells.filter(|&cell| !self.is_solid(cell)).map(|cell| f64::from(self.values[cell]));
        match fluid.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1)) {
            (sum, _) if !sum.is_finite() => NOT_FINITE,
            (_, count) if 2 * count <= covered => SOLID,
            (sum, count) => scale.colour(sum / count as f64),
        }
    }
}
