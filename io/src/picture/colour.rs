//! From a field's values to colours, and the bar that explains them.

use super::axes::{Axis, Range};
use super::canvas::{Area, Canvas};
use colorous::Color;

/// An end of the range counts as zero within this fraction of the other end.
const NEAR_ZERO: f64 = 0.1;

pub struct ColourScale {
    range: Range,
    diverging: bool,
    /// Whether any values lie below the range, and above it.
    exceeded: [bool; 2],
}

impl ColourScale {
    /// A scale for the bulk of some finite values. The few extreme ones, as at a wall, take its end colours.
    /// Values that lie well to both sides of zero get diverging colours in any case.
    pub fn fit(mut values: Vec<f32>, diverging: bool) -> Self {
        let [min, max] = [0.0, 1.0].map(|fraction| quantile(&mut values, fraction));
        let bulk = [0.002, 0.998].map(|fraction| quantile(&mut values, fraction));
        // A field that is declared signed, such as vorticity, has the longest tails.
        let share = if diverging { 0.99 } else { 0.998 };
        let diverging = diverging || straddles_zero(bulk);
        let (whole, bulk) = if diverging {
            values.iter_mut().for_each(|value| *value = value.abs());
            let [all, most] = [1.0, share].map(|fraction| quantile(&mut values, fraction));
            ([-all, all], [-most, most])
        } else {
            ([min, max], bulk)
        };
        // An end is cut off only where that gains contrast, and not if the extremes are all there is to see.
        let span = bulk[1] - bulk[0];
        let is_cut = |end: usize| span > 0.0 && (whole[end] - bulk[end]).abs() > 0.1 * span;
        let [low, high] = [0, 1].map(|end| if is_cut(end) { bulk[end] } else { whole[end] });
        let reaches_zero = !diverging && (0.0..NEAR_ZERO * high).contains(&min);
        let range = Range::of([if reaches_zero { 0.0 } else { low }, high]);
        Self { range, diverging, exceeded: [min < range.min, max > range.max] }
    }

    /// A scale with given ends, for some finite values.
    pub fn between(ends: [f64; 2], mut values: Vec<f32>) -> Self {
        let ([min, max], range) = ([0.0, 1.0].map(|fraction| quantile(&mut values, fraction)), Range::of(ends));
        Self { range, diverging: straddles_zero(ends), exceeded: [min < range.min, max > range.max] }
    }

    pub fn colour(&self, value: f64) -> Color {
        self.colour_at(self.range.fraction(value))
    }

    /// The colour at a fraction of the way along the bar.
    pub fn colour_at(&self, fraction: f32) -> Color {
        match self.diverging {
            true => {
                let Range { min, max } = self.range;
                let value = min + f64::from(fraction) * self.range.span();
                colorous::RED_BLUE.eval_continuous(0.5 - 0.5 * value / max.max(-min))
            }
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

fn straddles_zero([low, high]: [f64; 2]) -> bool {
    f64::min(-low, high) > NEAR_ZERO * f64::max(-low, high)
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
        let raised = values.iter().map(|value| value + 5.0).collect();
        assert_eq!(ColourScale::fit(raised, false).range, Range { min: 3.0, max: 6.0 });
    }

    #[test]
    fn zero_is_an_end_of_a_magnitude_and_the_middle_of_a_signed_field() {
        let fit = |values: [f32; 2]| ColourScale::fit(values.into(), false);
        assert_eq!(fit([0.01, 1.0]).range, Range { min: 0.0, max: 1.0 });
        assert_eq!(fit([-0.5, 1.0]).range, Range { min: -1.0, max: 1.0 });
        assert!(fit([-0.5, 1.0]).diverging && !fit([-0.01, 1.0]).diverging && !fit([0.0, 0.0]).diverging);
        let lopsided = ColourScale::between([-1.0, 3.0], Vec::new());
        assert_eq!(lopsided.colour(0.0).into_array(), fit([-1.0, 1.0]).colour(0.0).into_array());
    }

    #[test]
    fn a_lone_feature_does() {
        let values = [vec![0.0; 999], vec![3.0]].concat();
        assert_eq!(ColourScale::fit(values, true).range, Range { min: -3.0, max: 3.0 });
    }
}
