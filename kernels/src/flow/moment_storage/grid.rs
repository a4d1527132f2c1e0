//! Where a cell's moments lie in memory, and in what form.
//!
//! A cell is a few *words* of the arithmetic's type, each one moment or two in 16 bits. A row holds them in groups:
//! the first group of all its cells, then the second. On a CPU a group is one word, so that a vector holds
//! neighbouring cells. On a GPU it is as many as one instruction moves.

use crate::flow::moments::{Cube, at, at_mut};
use crate::flow::{Lattice, Moments};
use crate::half::Draw;
use crate::strides::{Strides, prefetch_line};
use crate::{Real, Scalar};

/// The orders of the stored moments; part of the checkpoint format. Two dimensions have the first six.
const ORDERS: [[usize; 3]; 10] =
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [2, 0, 0], [0, 2, 0], [1, 1, 0], [0, 0, 1], [0, 0, 2], [1, 0, 1], [0, 1, 1]];
/// The places of the first moments among them.
const MOMENTUM: [usize; 3] = [1, 2, 6];

/// An `f16` holds a moment times this, which puts its range at 4e-9 to 4. Past that it is infinite.
const HALF_SCALE: f64 = 16384.;

/// A cell's words, and then unused places.
pub type Words<R> = [R; 10];

/// How many words a cell has: one for each moment, or for each two if they are in 16 bits.
pub const fn stored_words(dimensions: usize, half: bool) -> usize {
    (if dimensions == 2 { 6 } else { 10 }) >> half as usize
}

/// The most words in a group.
pub const fn widest_group(word_bytes: usize, on_gpu: bool) -> usize {
    if on_gpu { 16 / word_bytes } else { 1 }
}

/// The first word and the width of the group that holds `word`, of so many `words`.
#[inline(always)]
pub const fn group(word: usize, words: usize, widest: usize) -> (usize, usize) {
    let width = match words {
        _ if (word | (widest - 1)) < words => widest,
        _ if word | 1 < words => 2,
        _ => 1,
    };
    (word & !(width - 1), width)
}

/// One row of cells, or a list of them.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MomentRow<T> {
    /// The first word of the first cell.
    pub start: *mut T,
    /// From one word of a cell to the next, if groups are one word wide.
    pub pitch: isize,
    /// Whether each word, an `f32`, holds two moments.
    pub half: bool,
}

impl<T: Scalar> MomentRow<T> {
    /// Of a state that has no moments.
    pub const NONE: Self = Self { start: core::ptr::null_mut(), pitch: 0, half: false };
    const WIDEST: usize = widest_group(size_of::<T>(), cfg!(target_arch = "nvptx64"));

    #[inline(always)]
    fn is_half(&self) -> bool {
        size_of::<T>() == 4 && self.half
    }

    /// The stored density of the fluid at rest. A step works in these units, and so needs no conversion.
    #[inline(always)]
    pub(super) fn scale<R: Real<Scalar = T>>(&self) -> R {
        R::of(if self.is_half() { HALF_SCALE } else { 1. })
    }

    /// The row that starts so many words on.
    #[inline(always)]
    pub(super) fn shifted(self, words: isize) -> Self {
        Self { start: self.start.wrapping_offset(words), ..self }
    }

    /// The address of one of the `words` of cell `x`.
    #[inline(always)]
    pub fn word(&self, word: usize, words: usize, x: isize) -> *mut T {
        let (first, width) = group(word, words, Self::WIDEST);
        self.start.wrapping_offset(first as isize * self.pitch + x * width as isize + (word - first) as isize)
    }

    /// The first `count` words, a constant, of `R::LANES` cells in the row that lies `shift` bytes on.
    /// `SHARED` is a GPU's shared memory.
    #[inline(always)]
    pub(super) unsafe fn read_words<R: Real<Scalar = T>, const SHARED: bool>(
        &self,
        count: usize,
        x: isize,
        shift: isize,
    ) -> Words<R> {
        let mut words = [R::of(0.); 10];
        let mut _words = Strides::new(self.start.wrapping_offset(x).wrapping_byte_offset(shift), self.pitch);
        up_to!(WORD < 10, {
            if WORD < count
                && let (WORD, _width) = group(WORD, count, Self::WIDEST)
            {
                // SAFETY: the caller names cells of the row.
                unsafe {
                    cfg_select! {
                        target_arch = "nvptx64" => {{
                            let at = self.word(WORD, count, x).wrapping_byte_offset(shift);
                            let values = crate::gpu::memory::load::<T, SHARED>(at, _width);
                            unroll!(N in [0, 1, 2, 3] {
                                if N < _width { words[(WORD + N) % 10] = R::splat(values[N]) }
                            });
                        }}
                        _ => { words[WORD] = R::load(_words.next()) }
                    }
                }
            }
        });
        words
    }

    #[inline(always)]
    pub(super) unsafe fn write_words<R: Real<Scalar = T>, const SHARED: bool>(
        &self,
        count: usize,
        x: isize,
        shift: isize,
        words: &Words<R>,
    ) {
        let mut _words = Strides::new(self.start.wrapping_offset(x).wrapping_byte_offset(shift), self.pitch);
        up_to!(WORD < 10, {
            if WORD < count
                && let (WORD, _width) = group(WORD, count, Self::WIDEST)
            {
                // SAFETY: the caller names cells of the row.
                unsafe {
                    cfg_select! {
                        target_arch = "nvptx64" => {{
                            let value = |n: usize| words[(WORD + n) % 10].lanes()[0];
                            let values = [value(0), value(1), value(2), value(3)];
                            let at = self.word(WORD, count, x).wrapping_byte_offset(shift);
                            crate::gpu::memory::store::<T, SHARED>(at, _width, values);
                        }}
                        _ => { words[WORD].store(_words.next()) }
                    }
                }
            }
        });
    }

    #[inline(always)]
    pub(super) unsafe fn read<L: Lattice, R: Real<Scalar = T>>(&self, x: isize, shift: isize) -> Words<R> {
        // SAFETY: the caller names cells of the row.
        unsafe {
            match self.is_half() {
                true => self.read_words::<R, false>(const { stored_words(L::DIMENSIONS, true) }, x, shift),
                false => self.read_words::<R, false>(const { stored_words(L::DIMENSIONS, false) }, x, shift),
            }
        }
    }

    /// Their excess is times the scale.
    #[inline(always)]
    pub(super) fn moments<L: Lattice, R: Real<Scalar = T>>(&self, words: &Words<R>) -> Moments<R> {
        Moments::from_scaled::<L>(&self.decode::<L, R>(words), self.scale())
    }

    #[inline(always)]
    fn decode<L: Lattice, R: Real<Scalar = T>>(&self, words: &Words<R>) -> Cube<R> {
        let (mut moments, mut raw) = (*words, [[[R::of(0.); 3]; 3]; 3]);
        if self.is_half() {
            up_to!(WORD < stored_words(L::DIMENSIONS, true), {
                [moments[2 * WORD % 10], moments[(2 * WORD + 1) % 10]] = words[WORD].unpack_halves();
            });
        }
        up_to!(N < stored_words(L::DIMENSIONS, false), { *at_mut(&mut raw, const { ORDERS[N] }) = moments[N] });
        raw
    }

    /// The raw moments of `R::LANES` cells.
    ///
    /// # Safety
    /// They must be readable.
    #[inline(always)]
    pub unsafe fn load<L: Lattice, R: Real<Scalar = T>>(&self, x: isize) -> Cube<R> {
        // SAFETY: the caller's promise.
        let scaled = self.decode::<L, R>(&unsafe { self.read::<L, R>(x, 0) });
        if self.is_half() { times(&scaled, 1. / HALF_SCALE) } else { scaled }
    }

    /// The first moments alone.
    ///
    /// # Safety
    /// As for [`Self::load`].
    #[inline(always)]
    pub(in crate::flow) unsafe fn momentum<L: Lattice, R: Real<Scalar = T>>(&self, x: isize) -> [R; 3] {
        // SAFETY: the caller's promise.
        unsafe {
            if self.is_half() {
                let raw = self.load::<L, R>(x);
                return [raw[1][0][0], raw[0][1][0], raw[0][0][1]];
            }
            let words = const { stored_words(L::DIMENSIONS, false) };
            triple!(A => if A < L::DIMENSIONS { R::load(self.word(MOMENTUM[A], words, x)) } else { R::of(0.) })
        }
    }

    /// `key` is the first cell's, from the step's `Dither`.
    ///
    /// # Safety
    /// `R::LANES` cells must be writable.
    #[inline(always)]
    pub unsafe fn store<L: Lattice, R: Real<Scalar = T>>(&self, x: isize, raw: &Cube<R>, key: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.store_scaled::<L, R>(x, 0, &if self.is_half() { times(raw, HALF_SCALE) } else { *raw }, key) }
    }

    #[inline(always)]
    pub(super) unsafe fn store_scaled<L: Lattice, R: Real<Scalar = T>>(
        &self,
        x: isize,
        shift: isize,
        raw: &Cube<R>,
        key: u32,
    ) {
        let mut words = [R::of(0.); 10];
        up_to!(N < stored_words(L::DIMENSIONS, false), { words[N] = at(raw, const { ORDERS[N] }) });
        if !self.is_half() {
            // SAFETY: the caller's promise.
            return unsafe {
                self.write_words::<R, false>(const { stored_words(L::DIMENSIONS, false) }, x, shift, &words)
            };
        }
        let draw = Draw::new::<R>(key);
        up_to!(N < stored_words(L::DIMENSIONS, false), { words[N] = draw.round::<R, N>(words[N]) });
        up_to!(WORD < stored_words(L::DIMENSIONS, true), {
            words[WORD] = R::pack_halves([words[2 * WORD % 10], words[(2 * WORD + 1) % 10]]);
        });
        // SAFETY: the caller's promise.
        unsafe { self.write_words::<R, false>(const { stored_words(L::DIMENSIONS, true) }, x, shift, &words) }
    }

    /// Asks a CPU for the first or the second half of a vector's words. All at once would fill its queue of misses.
    #[inline(always)]
    pub(in crate::flow) fn prefetch<L: Lattice>(&self, x: isize, second: bool) {
        let first = isize::from(second) * stored_words(L::DIMENSIONS, true) as isize;
        let mut words = Strides::new(self.start.wrapping_offset(first * self.pitch + x), self.pitch);
        if !(second && self.is_half()) {
            up_to!(WORD < stored_words(L::DIMENSIONS, true), { prefetch_line::<true, T>(words.next()) });
        }
    }
}

#[inline(always)]
fn times<R: Real>(raw: &Cube<R>, factor: f64) -> Cube<R> {
    triple!(A => triple!(B => triple!(C => raw[A][B][C] * R::of(factor))))
}

/// The rows of a block. Its ghost cells lie at -1 and at its size.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MomentGrid<T> {
    /// The row at y = 0 and z = 0.
    pub first: MomentRow<T>,
    /// In words, between rows and between planes.
    pub strides: [isize; 2],
}

impl<T: Scalar> MomentGrid<T> {
    /// Of a state that has no moments.
    pub const NONE: Self = Self { first: MomentRow::NONE, strides: [0; 2] };

    /// Counted from the block's first; ghost rows too.
    #[inline(always)]
    pub fn row(&self, y: i32, z: i32) -> MomentRow<T> {
        self.first.shifted(y as isize * self.strides[0] + z as isize * self.strides[1])
    }

    /// # Safety
    /// The grid must hold the cell.
    #[inline(always)]
    pub unsafe fn load<L: Lattice>(&self, [x, y, z]: [i32; 3]) -> Cube<T> {
        // SAFETY: the caller's promise.
        unsafe { self.row(y, z).load::<L, T>(x as isize) }
    }

    /// # Safety
    /// The grid must hold the cell.
    #[inline(always)]
    pub unsafe fn store<L: Lattice>(&self, [x, y, z]: [i32; 3], raw: &Cube<T>, key: u32) {
        // SAFETY: the caller's promise.
        unsafe { self.row(y, z).store::<L, T>(x as isize, raw, key) }
    }
}
