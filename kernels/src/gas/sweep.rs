//! A step along one axis. Each lane marches along a segment of a pencil, and keeps a window of cells as it goes.
//!
//! If a cell's new density or pressure would not be positive, both its faces take a flux of first order instead. That
//! conserves all that the usual fluxes do. A cell that is still not positive is *repaired*, which does not.

use super::parabola::flattening;
use super::riemann::{hllc, rusanov};
use super::state::{DENSITY, ENERGY, Ideal, MATERIAL, PRESSURE, Pencils, VALUES, Values, is_positive, squared};
use super::tracing::{faces, parabolas};
use crate::strides::prefetch_line;
use crate::{Array, Kernel, MOST_LANES, Mask, Packetwise, Real, Scalar, atomic};

/// How far a sweep reads beyond a cell.
pub const GHOSTS: usize = 5;
/// A CPU asks for the cells this far ahead, as it cannot foresee steps across planes. It asks for the last lane's: if a
/// vector straddles two cache lines, the vector before it has brought the first.
const FORESIGHT: isize = 6;

/// An item is a segment of a pencil, the pencils counting fastest.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Sweep<T, const HAS_MATERIAL: bool> {
    /// With its ghosts along the axis filled.
    pub from: Pencils<T>,
    /// Laid out alike.
    pub to: [Array<T>; VALUES],
    /// The cells in a segment, at most a pencil's.
    pub segment: usize,
    /// The equation of state.
    pub gas: Ideal<T>,
    /// dt / dx.
    pub ratio: T,
    /// Whether to find the fastest signal.
    pub is_last: bool,
    /// Raised to the bits of that signal's speed as an `f64`; and the count of repairs.
    pub reports: Array<u64>,
}

impl<T: Scalar, const HAS_MATERIAL: bool> Sweep<T, HAS_MATERIAL> {
    /// How many there are to run: every segment of every pencil.
    pub fn items(&self) -> usize {
        self.from.count() * self.from.size[0].div_ceil(self.segment)
    }
}

impl<T: Scalar, const HAS_MATERIAL: bool> Kernel for Sweep<T, HAS_MATERIAL> {
    type Scalar = T;
    const NAME: &[&str] = &["gas_sweep", if HAS_MATERIAL { "material" } else { "plain" }, T::NAME];
    const ITEMS_PER_JOB: usize = 64;

    #[inline(always)]
    unsafe fn run(&self, item: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.packet::<T>(item) }
    }
}

/// Where each lane's segment lies. Lanes past the last item repeat it.
struct Lanes<const HAS_MATERIAL: bool> {
    offsets: [isize; MOST_LANES],
    /// A pencil's last segment is moved back to end with it, and so leaves its first cells to the one before.
    skipped: [isize; MOST_LANES],
    stride: isize,
    are_adjacent: bool,
    /// The most of `skipped`.
    all_store_from: isize,
}

impl<const HAS_MATERIAL: bool> Lanes<HAS_MATERIAL> {
    #[inline(always)]
    fn new<R: Real>(sweep: &Sweep<R::Scalar, HAS_MATERIAL>, first: usize) -> Self {
        let (pencils, segment, mut offsets, mut skipped) =
            (&sweep.from, sweep.segment, [0; MOST_LANES], [0; MOST_LANES]);
        for lane in 0..R::LANES {
            let item = if lane == 0 { first } else { (first + lane).min(sweep.items() - 1) };
            let own = item / pencils.count() * segment;
            let start = own.min(pencils.size[0] - segment);
            offsets[lane] = pencils.offset(item % pencils.count()) + start as isize * pencils.strides[0];
            skipped[lane] = if item == first + lane { own - start } else { segment } as isize;
        }
        let are_adjacent =
            (1..R::LANES).all(|lane| offsets[lane] == offsets[0] + lane as isize && skipped[lane] == skipped[0]);
        let all_store_from = (0..R::LANES).fold(0, |most, lane| skipped[lane].max(most));
        Self { offsets, skipped, stride: pencils.strides[0], are_adjacent, all_store_from }
    }

    #[inline(always)]
    fn offset(&self, lane: usize, cell: isize) -> isize {
        let offset = self.offsets[lane] + cell * self.stride;
        cfg_select! {
            target_arch = "nvptx64" => { crate::gpu::memory::opaque(offset) }
            _ => { offset }
        }
    }

    #[inline(always)]
    unsafe fn load<R: Real>(&self, arrays: &[Array<R::Scalar>; VALUES], cell: isize) -> Values<R> {
        let mut values = [R::of(0.); VALUES];
        let at = |array: usize, lane: usize| arrays[array].0.wrapping_offset(self.offset(lane, cell));
        // SAFETY: the caller's promise.
        unsafe {
            if self.are_adjacent {
                each_value!(N { if const { N != MATERIAL || HAS_MATERIAL } {
                    values[N] = R::load(at(N, 0));
                    prefetch_line::<false, _>(at(N, R::LANES - 1).wrapping_offset(FORESIGHT * self.stride));
                } });
            } else {
                each_value!(N { if const { N != MATERIAL || HAS_MATERIAL } { values[N] = R::from_lanes(|lane| *at(N, lane)) } });
            }
        }
        values
    }

    #[inline(always)]
    unsafe fn store<R: Real>(&self, arrays: &[Array<R::Scalar>; VALUES], cell: isize, values: Values<R>) {
        let at = |array: usize, lane: usize| arrays[array].0.wrapping_offset(self.offset(lane, cell));
        // SAFETY: the caller's promise.
        unsafe {
            if self.are_adjacent {
                each_value!(N { if const { N != MATERIAL || HAS_MATERIAL } && cell >= self.all_store_from {
                    values[N].store(at(N, 0));
                    prefetch_line::<false, _>(at(N, R::LANES - 1).wrapping_offset(FORESIGHT * self.stride));
                } });
                return;
            }
            let mut lanes = [[Real::of(0.); MOST_LANES]; VALUES];
            each_value!(N { lanes[N] = values[N].lanes() });
            for lane in (0..R::LANES).filter(|&lane| cell >= self.skipped[lane]) {
                each_value!(N { if const { N != MATERIAL || HAS_MATERIAL } { *at(N, lane) = lanes[N][lane] } });
            }
        }
    }
}

/// Of the middle one of five cells.
#[inline(always)]
fn flattening_of<R: Real>(cells: [Values<R>; 5]) -> R {
    let pressures =
        [cells[0][PRESSURE], cells[1][PRESSURE], cells[2][PRESSURE], cells[3][PRESSURE], cells[4][PRESSURE]];
    flattening(pressures, [cells[1][1], cells[3][1]])
}

#[inline(always)]
fn shifted<V: Copy>([_, a, b, c, d]: [V; 5], next: V) -> [V; 5] {
    [a, b, c, d, next]
}

impl<T: Scalar, const HAS_MATERIAL: bool> Packetwise for Sweep<T, HAS_MATERIAL> {
    #[inline(always)]
    unsafe fn packet<R: Real<Scalar = T>>(&self, first: usize) {
        let (lanes, gas, ratio, zero) = (Lanes::new::<R>(self, first), self.gas, R::splat(self.ratio), R::of(0.));
        // A CPU keeps the conserved values that it has gathered, and a GPU reads them again to save registers.
        let mut kept = [[zero; VALUES]; 8];
        // SAFETY: the caller's promise; no cell is more than `GHOSTS` beyond the segment.
        unsafe {
            // In the loop, the window holds the cells around `cell`.
            let (mut window, mut flattenings) = ([[zero; VALUES]; 5], [zero; 2]);
            for cell in -5..1 {
                let conserved = lanes.load(&self.from.arrays, cell);
                if R::LANES > 1 {
                    kept[cell as usize % 8] = conserved;
                }
                window = shifted(window, gas.primitive(conserved));
                flattenings = [flattenings[1], flattening_of(window)];
            }
            // These start as placeholders, on which no stored cell depends.
            let (mut face_before, mut flux_before, mut held) = (window[1], [zero; VALUES], [zero; VALUES]);
            let (mut held_is_bad, mut held_is_mended, mut fastest) = (zero.below(zero), zero.below(zero), zero);
            for cell in -2..self.segment as isize + 2 {
                let conserved = lanes.load(&self.from.arrays, cell + 3);
                // These come first, while the new cell is on its way from memory.
                let parabolas = parabolas(gas.gamma, window);
                let next_window = shifted(window, gas.primitive(conserved));
                let next_flattening = flattening_of(next_window);
                // The neighbour at the lower pressure is the one ahead of a shock.
                let ahead = R::select(window[3][PRESSURE].below(window[1][PRESSURE]), next_flattening, flattenings[0]);
                let [left, right] = faces(gas, window[2], parabolas, ratio, R::of(1.) - flattenings[1].greater(ahead));
                let mut updated = match R::LANES {
                    1 => lanes.load(&self.from.arrays, cell - 1),
                    _ => {
                        kept[(cell + 3) as usize % 8] = conserved;
                        kept[(cell - 1) as usize % 8]
                    }
                };
                let flux = hllc(gas, face_before, left);
                each_value!(N { updated[N] = ratio.mul_add(flux_before[N] - flux[N], updated[N]) });

                // `held` is two cells back and `updated` one, and `flux_before` passes between them.
                let is_bad = !is_positive(updated);
                let is_mended = held_is_bad | is_bad;
                if (is_mended | held_is_mended).any() && cell > 0 {
                    core::hint::cold_path();
                    // Read again, or it would take registers in every turn.
                    let oldest = gas.primitive(lanes.load(&self.from.arrays, cell - 2));
                    let safe = rusanov(gas, oldest, window[1]);
                    each_value!(N {
                        let change = ratio * (safe[N] - flux_before[N]);
                        held[N] = R::select(is_mended, held[N] - change, held[N]);
                        updated[N] = R::select(is_mended, updated[N] + change, updated[N]);
                    });
                    held = self.repaired(&lanes, cell - 2, held, oldest);
                }
                if cell >= 2 {
                    lanes.store(&self.to, cell - 2, held);
                    if self.is_last {
                        fastest = fastest.greater(gas.signal(gas.primitive(held)));
                    }
                }
                (window, flattenings) = (next_window, [flattenings[1], next_flattening]);
                (face_before, flux_before, held, held_is_bad, held_is_mended) =
                    (right, flux, updated, is_bad, is_mended);
            }
            let fastest = fastest.lanes()[..R::LANES].iter().fold(0., |most, lane| lane.to_f64().greater(most));
            atomic::raise(self.reports.at(0), fastest.to_bits());
        }
    }
}

impl<T: Scalar, const HAS_MATERIAL: bool> Sweep<T, HAS_MATERIAL> {
    /// A cell without pressure gets the least that its precision can hold, and one without mass what it had before.
    #[inline(always)]
    unsafe fn repaired<R: Real<Scalar = T>>(
        &self,
        lanes: &Lanes<HAS_MATERIAL>,
        cell: isize,
        mut new: Values<R>,
        before: Values<R>,
    ) -> Values<R> {
        let (is_bad, before) = (!is_positive(new), self.gas.conserved(before));
        let is_own = |lane: &usize| is_bad.bits() >> lane & 1 == 1 && cell >= lanes.skipped[*lane];
        if let repairs @ 1.. = (0..R::LANES).filter(is_own).count() {
            // SAFETY: the caller's promise.
            unsafe { atomic::claim(self.reports.at(1), repairs as u64) };
        }
        let least =
            (squared(new) / new[DENSITY]).mul_add(R::of(0.5 + 8. * T::EPSILON), R::of(T::EPSILON) * before[ENERGY]);
        new[ENERGY] = R::select(is_bad, least, new[ENERGY]);
        // What is not a number stays so, and ends the run.
        let is_empty = new[DENSITY].at_most(R::of(0.));
        each_value!(N { new[N] = R::select(is_empty, before[N], new[N]) });
        new
    }
}
