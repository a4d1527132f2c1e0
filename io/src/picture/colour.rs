//! From a field's values to colours, and the bar that explains them.

use super::axes::{Axis, Range};
use super::canvas::{Area, Canvas};
use colorous::Color;

pub struct ColourScale {
    range: Range,
    diverging: bool,
    /// Whether any values lie below the range, and above it.
    exceeded: [bool; 2],
}

impl ColourScale {
    /// A scale for the bulk of some finite values. The few extreme ones, as at a wall, take its end colours.
    pub fn fit(mut values: Vec<f32>, diverging: bool) -> Self {
        let [min, max] = [0.0, 1.0].map(|fraction| quantile(&mut values, fraction));
        let (whole, bulk) = if diverging {
            values.iter_mut().for_each(|value| *value = value.abs());
            let [all, most] = [1.0, 0.99].map(|fraction| quantile(&mut values, fraction));
            ([-all, all], [-most, most])
        } else {
            ([min, max], [0.002, 0.998].map(|fraction| quantile(&mut values, fraction)))
        };
        // An end is cut off only where that gains contrast, and not if the extremes are all there is to see.
        let span = bulk[1] - bulk[0];
        let is_cut = |end: usize| span > 0.0 && (whole[end] - bulk[end]).abs() > 0.1 * span;
        let range = Range::of([0, 1].map(|end| if is_cut(end) { bulk[end] } else { whole[end] }));
        Self { range, diverging, exceeded: [min < range.min, max > range.max] }
    }

    pub fn colour(&self, value: f64) -> Color {
        self.colour_at(self.range.fraction(value))
    }

    fn colour_at(&self, fraction: f32) -> Color {
        match self.diverging {
            true => colorous::RED_BLUE.eval_continuous((1.0 - fraction).into()),
            false => colorous::VIRIDIS.eval_continuous(fraction.into()),
        }
    }

    /// Draws a horizontal bar, pointed at an end that values go beyond.
    pub fn draw_bar(&self, canvas: &mut Canvas, bar: Area, label: &str) {
        canvas.shade(bar, |[column, _]| self.colour_at((column as f32 + 0.5) / bar.width));
        for ((end, tip), exceeded) in [(0.0, -0.03), (1.0, 1.03)].into_iter().zip(self.exceeded) {
            if exceeded {
                canvas.polygon(&[bar.at(end, 0.0), bar.at(tip, 0.5), bar.at(end, 1.0)], self.colour_at(end));
            }
        }
        canvas.outline(bar);
        Axis::horizontal(self.range, bar.width).draw_below(canvas, bar, label);
    }
}

fn quantile(values: &mut [f32], fraction: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    (*values.select_nth_unstable_by((fraction * last as f64).round() as usize, f32::total_cmp).1).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_extreme_cells_do_not_set_the_range() {
        let values = [vec![-2.0; 500], vec![1.0; 499], vec![1e6]].concat();
        let diverging = ColourScale::fit(values.clone(), true);
        assert_eq!((diverging.range, diverging.exceeded), (Range { min: -2.0, max: 2.0 }, [false, true]));
        assert_eq!(ColourScale::fit(values, false).range, Range { min: -2.0, max: 1.0 });
    }

    #[test]
    fn a_lone_feature_does() {
        let values = [vec![0.0; 999], vec![3.0]].concat();
        assert_eq!(ColourScale::fit(values, true).range, Range { min: -3.0, max: 3.0 });
    }
}
