//! Synthetic turbulence at an inlet: a frozen random field, which the mean flow carries through the face.
//!
//! What a link gets depends only on the case, its place and the step. All that is kept between steps is a cache.

mod bulk;
mod field;
mod profile;

use crate::Flow;
use crate::case::{Face, Gusts};
use bulk::Bulk;
use field::{Field, Window};
use profile::Profile;
use rayon::prelude::*;
use rheon_kernels::AHEAD;
use rheon_runtime::device::simd::Float;
use std::array::from_fn;

/// The field is evaluated at key frames, between which it moves under half a cell and is interpolated.
const STEPS_PER_FRAME: f64 = 8.;
/// A cell averages its links, which takes about this much off the gusts, over the square of their length in cells.
/// It is fitted to the first layer of cells, at lengths of 4 to 12.
const SMOOTHING: f64 = 0.65;
const LINKS_PER_JOB: usize = 4096;

/// A block's part of an inlet with turbulence.
pub struct GustyInlet {
    field: Field,
    bulk: Bulk,
    /// The seconds from one key frame to the next.
    interval: f64,
    /// Of points half a cell apart, among which are the links' middles.
    window: Window,
    gusts: Vec<[f64; 3]>,
    links: Vec<Link>,
    /// At the links' middles.
    mean: [Profile; 3],
    /// The number of a key frame, and what the links get at it and at the next.
    frame: Option<u64>,
    frames: [Vec<f64>; 2],
}

struct Link {
    /// In the window.
    point: usize,
    /// From a gust of the field, at a mean speed of 1 m/s, to the change of the population.
    gains: [f64; 3],
}

/// About what the device's memory holds for each link of such an inlet.
pub fn gust_bytes_per_link(value_bytes: usize, on_gpu: bool) -> usize {
    if on_gpu { AHEAD * value_bytes } else { 3 * AHEAD * value_bytes + size_of::<Link>() + 6 * size_of::<f64>() }
}

impl GustyInlet {
    /// Each of one or more links is its cell in the whole grid, its velocity, and its gain for each component.
    pub fn new(
        flow: &Flow,
        face: &Face,
        gusts: Gusts,
        links: impl Iterator<Item = ([usize; 3], [isize; 3], [f64; 3])>,
        middles: &[Vec<f64>; 3],
    ) -> Self {
        let (field, interval) = (Field::new(&flow.grid, face, gusts), STEPS_PER_FRAME * flow.clock.dt);
        let intensity = gusts.intensity * (1. + SMOOTHING * (flow.grid.cell_size / gusts.length).powi(2));
        let in_face_axes = |(cell, velocity, gains): ([usize; 3], [isize; 3], [f64; 3])| {
            let halves = [1, 2]
                .map(|side| field.axes[side])
                .map(|axis| (2 * cell[axis] + 1).wrapping_add_signed(-velocity[axis]));
            (halves, field.axes.map(|axis| intensity * gains[axis]))
        };
        let links: Vec<_> = links.map(in_face_axes).collect();
        let [columns, rows] = from_fn(|side| {
            let places = || links.iter().map(|(halves, _)| halves[side]);
            places().min().expect("a link")..places().max().expect("a link") + 1
        });
        let filters = [(0, columns.clone()), (1, rows.clone())]
            .map(|(side, places)| places.map(|halves| field.across(side, halves)).collect());
        let link = |&([a, b], gains): &([usize; 2], _)| Link {
            point: (b - rows.start) * columns.len() + a - columns.start,
            gains,
        };
        Self {
            bulk: Bulk::new(flow, face, &field, interval),
            field,
            interval,
            window: Window { filters },
            gusts: vec![[0.; 3]; columns.len() * rows.len()],
            links: links.iter().map(link).collect(),
            mean: face.velocity().expect("an inlet").each_ref().map(|part| Profile::new(part, middles)),
            frame: None,
            frames: from_fn(|_| vec![0.; links.len()]),
        }
    }

    /// What each link gets at an instant, which is counted in steps. It uses the current pool of threads.
    pub fn fill<T: Float>(&mut self, instant: f64, out: &mut [T]) {
        let (frame, share) = ((instant / STEPS_PER_FRAME) as u64, (instant / STEPS_PER_FRAME).fract());
        if self.frame != Some(frame) {
            if self.frame.is_none_or(|known| known + 1 != frame) {
                self.push_frame(frame);
            }
            self.push_frame(frame + 1);
            self.frame = Some(frame);
        }
        let [before, after] = self.frames.each_ref().map(|values| values.par_chunks(LINKS_PER_JOB));
        out.par_chunks_mut(LINKS_PER_JOB).zip(before.zip(after)).for_each(|(out, (before, after))| {
            for (out, (before, after)) in out.iter_mut().zip(before.iter().zip(after)) {
                *out = T::from_f64(before + share * (after - before));
            }
        });
    }

    /// Makes this key frame the later of the two.
    fn push_frame(&mut self, frame: u64) {
        let along = self.field.along(-self.bulk.travelled(frame));
        let surplus = self.bulk.surplus(&self.field, &along);
        self.field.velocities(&along, &self.window, &mut self.gusts);
        self.frames.swap(0, 1);
        self.frames[1].par_chunks_mut(LINKS_PER_JOB).enumerate().for_each(|(job, out)| {
            let links = job * LINKS_PER_JOB..job * LINKS_PER_JOB + out.len();
            let [u, v, w] = self.mean.each_ref().map(|part| part.values(frame as f64 * self.interval, links.clone()));
            for (index, (out, Link { point, gains })) in out.iter_mut().zip(&self.links[links]).enumerate() {
                let speed = (u[index] * u[index] + v[index] * v[index] + w[index] * w[index]).sqrt();
                let [n, a, b] = self.gusts[*point];
                *out = speed * (gains[0] * (n - surplus) + gains[1] * a + gains[2] * b);
            }
        });
    }
}
