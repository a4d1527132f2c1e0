//! Line plots, stacked over one horizontal axis.

use super::axes::{self, Axis, Range};
use super::canvas::{Anchor, Area, Canvas, Point, SMALL, TITLE, text_width};
use crate::Error;
use crate::error::Naming;
use colorous::Color;
use std::path::Path;

const GRID: Color = Color { r: 228, g: 228, b: 232 };
const PANEL_WIDTH: f32 = 1000.0;
const PANEL_HEIGHT: f32 = 260.0;
const TOP: f32 = 66.0;
const GAP: f32 = 26.0;
const LEGEND_ROW: f32 = 24.0;
const LINE_WIDTH: f32 = 2.0;

/// One line. It breaks at points that are not finite.
#[derive(Clone, Debug)]
pub struct Series<'a> {
    /// For the legend, which leaves out an empty name.
    pub name: &'a str,
    /// Across and up, in the order in which they are joined.
    pub points: Vec<(f64, f64)>,
}

/// Lines that share a vertical axis.
#[derive(Clone, Debug)]
pub struct Panel<'a> {
    /// The axis's title, with the unit.
    pub label: &'a str,
    /// Each gets the next of ten colours.
    pub series: Vec<Series<'a>>,
}

/// Writes a PNG file of panels, one above another.
pub fn save_plot(path: &Path, title: &str, x_label: &str, panels: &[Panel]) -> Result<(), Error> {
    draw(title, x_label, panels).writing(path)?.save(path).writing(path)
}

fn draw(title: &str, x_label: &str, panels: &[Panel]) -> Result<Canvas, &'static str> {
    if panels.is_empty() {
        return Err("there is nothing to plot");
    }
    let x_range = Range::of(panels.iter().flat_map(Panel::points).map(|point| point.0));
    let across = Axis::horizontal(x_range, PANEL_WIDTH);
    let breadth = panels.iter().map(|panel| panel.axis().breadth()).fold(0.0, f32::max);
    let names = panels.iter().flat_map(|panel| &panel.series).map(|series| text_width(series.name, SMALL));
    let legend_width = names.fold(0.0, f32::max) + 70.0;
    let area_of = |index: usize| Area {
        left: breadth + 16.0,
        top: TOP + index as f32 * (PANEL_HEIGHT + GAP),
        width: PANEL_WIDTH,
        height: PANEL_HEIGHT,
    };
    let last = area_of(panels.len() - 1);

    let mut canvas = Canvas::new(last.right() + legend_width, last.bottom() + axes::DEPTH + 8.0)?;
    canvas.text(title, (last.at(0.5, 0.0).0, 32.0), TITLE, Anchor::Middle);
    for (index, panel) in panels.iter().enumerate() {
        let (area, up, y_range) = (area_of(index), panel.axis(), panel.range());
        for tick in &across.ticks {
            canvas.rule(area.at(tick.fraction, 0.0), area.at(tick.fraction, 1.0), GRID);
        }
        for tick in &up.ticks {
            canvas.rule(area.at(0.0, tick.fraction), area.at(1.0, tick.fraction), GRID);
        }
        for (series, colour) in panel.coloured_series() {
            series.draw(&mut canvas, colour, |&(x, y)| area.at(x_range.fraction(x), y_range.fraction(y)));
        }
        canvas.outline(area);
        up.draw_left(&mut canvas, area, panel.label, breadth);
        panel.draw_legend(&mut canvas, area);
    }
    across.draw_below(&mut canvas, last, x_label);
    Ok(canvas)
}

impl Panel<'_> {
    fn points(&self) -> impl Iterator<Item = &(f64, f64)> {
        self.series.iter().flat_map(|series| &series.points)
    }

    fn range(&self) -> Range {
        Range::of(self.points().map(|point| point.1)).padded(0.06)
    }

    fn axis(&self) -> Axis {
        Axis::vertical(self.range(), PANEL_HEIGHT)
    }

    fn coloured_series(&self) -> impl Iterator<Item = (&Series<'_>, Color)> {
        self.series.iter().zip(colorous::CATEGORY10.into_iter().cycle())
    }

    /// Names as many lines as have a colour of their own.
    fn draw_legend(&self, canvas: &mut Canvas, area: Area) {
        let distinct = self.coloured_series().take(colorous::CATEGORY10.len());
        for (row, (series, colour)) in distinct.filter(|(series, _)| !series.name.is_empty()).enumerate() {
            let (x, y) = (area.right() + 16.0, area.top + (row as f32 + 0.5) * LEGEND_ROW);
            canvas.line(&[(x, y), (x + 26.0, y)], 2.0 * LINE_WIDTH, colour);
            canvas.text(series.name, (x + 34.0, y), SMALL, Anchor::Start);
        }
    }
}

impl Series<'_> {
    fn draw(&self, canvas: &mut Canvas, colour: Color, place: impl Fn(&(f64, f64)) -> Point) {
        for run in self.points.split(|(x, y)| !x.is_finite() || !y.is_finite()) {
            match run.iter().map(&place).collect::<Vec<_>>()[..] {
                [alone] => canvas.dot(alone, 2.0 * LINE_WIDTH, colour),
                ref points => canvas.line(&thinned(points), LINE_WIDTH, colour),
            }
        }
    }
}

/// The same line to the eye, with at most four points in a column of pixels.
fn thinned(points: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for column in points.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        match *column {
            [first, _, _, _, .., last] => {
                let heights = || column.iter().map(|point| point.1);
                let (top, bottom) = (heights().fold(first.1, f32::min), heights().fold(first.1, f32::max));
                let (near, far) = if first.1 < last.1 { (top, bottom) } else { (bottom, top) };
                kept.extend([first, (first.0, near), (last.0, far), last]);
            }
            _ => kept.extend(column),
        }
    }
    kept
}
