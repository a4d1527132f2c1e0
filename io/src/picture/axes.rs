//! Ranges of numbers, and the ticks that mark them.

use super::canvas::{Anchor, Area, Canvas, INK, LABEL, SMALL, text_width};

/// The room that a horizontal axis takes under its area.
pub const DEPTH: f32 = 66.0;
const TICK: f32 = 6.0;
/// Larger numbers are drawn as this, so that differences stay finite.
const HUGE: f64 = 1e300;

/// A finite range that is wide enough to divide by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub min: f64,
    pub max: f64,
}

impl Range {
    /// The range of the finite values, opened up if they are all the same.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite()).map(|value| value.clamp(-HUGE, HUGE));
        let ends = finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (min, max) = ends.unwrap_or_default();
        match min.abs().max(max.abs()) {
            size if size < 1.0 / HUGE => Self { min: -1.0, max: 1.0 },
            size if max - min < 1e-12 * size => Self { min: min - 0.1 * size, max: max + 0.1 * size },
            _ => Self { min, max },
        }
    }

    pub fn span(self) -> f64 {
        self.max - self.min
    }

    pub fn padded(self, fraction: f64) -> Self {
        Self { min: self.min - fraction * self.span(), max: self.max + fraction * self.span() }
    }

    /// How far along the range a value lies, from 0 to 1.
    pub fn fraction(self, value: f64) -> f32 {
        ((value - self.min) / self.span()).clamp(0.0, 1.0) as f32
    }

    /// Round numbers in the range, with at most `most` steps to its whole length.
    fn ticks(self, most: f64) -> Vec<Tick> {
        let least = self.span() / most.max(1.0);
        let decade = least.log10().floor() as i32;
        let steps = [(1.0, 0), (2.0, 0), (5.0, 0), (1.0, 1)].map(|(digit, more)| (digit, decade + more));
        let steps = steps.map(|(digit, decade)| (digit * 10f64.powi(decade), decade));
        let (step, last_digit) = steps.into_iter().find(|&(step, _)| step >= least * 0.999).unwrap_or(steps[3]);
        // The slack keeps a tick that rounding has put just outside.
        let multiples = (self.min / step - 1e-6).ceil() as i64..=(self.max / step + 1e-6).floor() as i64;
        let first_digit = self.min.abs().max(self.max.abs()).log10().floor() as i32;
        let label = |value: f64| match first_digit {
            -3..=5 => format!("{value:.*}", (-last_digit).max(0) as usize),
            _ if value == 0.0 => "0".into(),
            _ => format!("{value:.*e}", (first_digit - last_digit).max(0) as usize),
        };
        let values = multiples.map(|multiple| multiple as f64 * step);
        values.map(|value| Tick { fraction: self.fraction(value), label: label(value).replace('-', "−") }).collect()
    }
}

pub struct Tick {
    pub fraction: f32,
    label: String,
}

/// The ticks along one side of an area.
pub struct Axis {
    pub ticks: Vec<Tick>,
}

impl Axis {
    pub fn horizontal(range: Range, pixels: f32) -> Self {
        let dense = Self { ticks: range.ticks((pixels / 70.0).into()) };
        Self { ticks: range.ticks((pixels / (dense.widest_label() + 40.0).max(70.0)).into()) }
    }

    pub fn vertical(range: Range, pixels: f32) -> Self {
        // A short axis has its ticks closer, so that it gets more than one.
        Self { ticks: range.ticks((pixels / (pixels / 6.0).clamp(20.0, 60.0)).into()) }
    }

    pub fn widest_label(&self) -> f32 {
        self.ticks.iter().map(|tick| text_width(&tick.label, SMALL)).fold(0.0, f32::max)
    }

    /// The room that a vertical axis takes beside its area.
    pub fn breadth(&self) -> f32 {
        self.widest_label() + 50.0
    }

    pub fn draw_below(&self, canvas: &mut Canvas, area: Area, title: &str) {
        for tick in &self.ticks {
            let (x, y) = area.at(tick.fraction, 0.0);
            canvas.rule((x, y), (x, y + TICK), INK);
            canvas.text(&tick.label, (x, y + TICK + 13.0), SMALL, Anchor::Middle);
        }
        canvas.text(title, (area.at(0.5, 0.0).0, area.bottom() + 46.0), LABEL, Anchor::Middle);
    }

    /// `breadth` is the room to fill, which stacked axes share so that their titles line up.
    pub fn draw_left(&self, canvas: &mut Canvas, area: Area, title: &str, breadth: f32) {
        for tick in &self.ticks {
            let (x, y) = area.at(0.0, tick.fraction);
            canvas.rule((x - TICK - 1.0, y), (x - 1.0, y), INK);
            canvas.text(&tick.label, (x - TICK - 5.0, y), SMALL, Anchor::End);
        }
        canvas.text(title, (area.left - breadth + 16.0, area.at(0.0, 0.5).1), LABEL, Anchor::Upward);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ends: [f64; 2], most: f64) -> String {
        Range::of(ends).ticks(most).into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn ticks_are_round_and_distinct_at_any_scale() {
        assert_eq!(labels([0.0, 0.3], 3.0), "0.0 0.1 0.2 0.3");
        assert_eq!(labels([-25.0, 25.0], 3.0), "−20 0 20");
        assert_eq!(labels([0.0, 4e-6], 2.0), "0 2e−6 4e−6");
        assert_eq!(labels([101324.99, 101325.01], 2.0), "101324.99 101325.00 101325.01");
        assert_eq!(labels([5.0, 5.0], 2.0), "4.5 5.0 5.5");
        assert_eq!(labels([f64::NAN, f64::INFINITY], 2.0), "−1 0 1");
        assert_eq!(labels([f64::MIN, f64::MAX], 2.0), "−1e300 0 1e300");
    }
}
