//! Moving halo values between ranks: one message to and from each neighbour, edges and corners included.

use super::{Neighbour, Piece};
use crate::Place;
use crate::device::simd::Float;
use crate::device::{Buffer, Device, Fence, HostBuffer, Queue, Shared};
use anyhow::Result;
use rayon::prelude::*;
use rheon_comm::{Message, World};
use rheon_kernels::grid::Layout;
use rheon_kernels::halo::{Pack, Patch};
use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tracing::debug_span;

/// How a GPU's messages reach MPI.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Route {
    /// Directly if MPI says that it is CUDA-aware.
    #[default]
    Auto,
    /// MPI gets device pointers.
    Device,
    /// Through pinned host buffers.
    Host,
}

impl Route {
    /// Whether MPI is to get device pointers.
    pub fn is_direct(self, world: &World) -> bool {
        self == Self::Device || (self == Self::Auto && world.is_cuda_aware())
    }
}

/// The direction of an exchange.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// From the cells that ranks own to their neighbours' ghosts of them.
    Fill,
    /// From the ghosts back.
    Return,
}

/// The halo messages of one allocation, with their buffers.
pub struct Exchange<'a, T> {
    world: &'a World,
    device: &'a Device,
    time: &'a Mutex<Duration>,
    values: Shared<*mut T>,
    layout: Layout,
    ghosts: Packing<T>,
    owned: Packing<T>,
}

/// The messages that hold one set of pieces.
struct Packing<T> {
    patches: Vec<Patch>,
    patches_on_device: Buffer<Patch>,
    /// Each neighbour's part of `messages`.
    parts: Vec<(usize, Range<usize>)>,
    messages: Buffer<T>,
    staging: Option<HostBuffer>,
}

impl<'a, T: Float> Exchange<'a, T> {
    /// # Safety
    /// `values` must be device memory with this layout, which outlives the exchange and holds every piece.
    pub unsafe fn new(place: Place<'a>, values: *mut T, layout: Layout, neighbours: &[Neighbour]) -> Result<Self> {
        let staged = place.device.is_gpu() && !place.tuning.route.is_direct(place.world);
        let packing = |pieces: fn(&Neighbour) -> &[Piece]| -> Result<Packing<T>> {
            let (mut patches, mut parts, mut packed) = (Vec::new(), Vec::new(), 0);
            for neighbour in neighbours {
                let first = packed;
                for piece in pieces(neighbour) {
                    let start = layout.origin.strict_add_signed(layout.offset(piece.array, piece.start));
                    patches.push(Patch { start, size: piece.size, packed });
                    packed += piece.size.iter().product::<usize>();
                }
                parts.extend((first < packed).then_some((neighbour.rank, first..packed)));
            }
            Ok(Packing {
                patches_on_device: Buffer::from_slice(place.device, &patches)?,
                messages: Buffer::zeroed(place.device, packed)?,
                staging: staged.then(|| HostBuffer::new(place.device, packed * size_of::<T>())).transpose()?,
                patches,
                parts,
            })
        };
        let (ghosts, owned) = (packing(|neighbour| &neighbour.ghosts)?, packing(|neighbour| &neighbour.owned)?);
        // SAFETY: patches do not overlap where they are written.
        let values = unsafe { Shared::new(values) };
        Ok(Self { world: place.world, device: place.device, time: place.exchange_time, values, layout, ghosts, owned })
    }

    /// Whether it shares nothing with any other rank.
    pub fn is_empty(&self) -> bool {
        self.ghosts.parts.is_empty() && self.owned.parts.is_empty()
    }

    /// A whole exchange, in order with the work on the main queue.
    pub fn at_once(&self, way: Way) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.device.order(Queue::Main, Queue::Halo)?;
        self.finish(way, self.start(way)?)?;
        self.device.order(Queue::Halo, Queue::Main)
    }

    /// Queues the packing on the halo queue.
    pub fn start(&self, way: Way) -> Result<Fence> {
        let [outgoing, _] = self.packings(way);
        self.copy(outgoing, false)?;
        if let Some(staging) = &outgoing.staging {
            let messages = &outgoing.messages;
            // SAFETY: the two are the same length, and `finish` waits before it uses either.
            unsafe { self.device.copy(Queue::Halo, messages.pointer(), staging.pointer().cast(), messages.len())? };
        }
        self.device.fence(Queue::Halo)
    }

    /// Waits for the packing, trades the messages, and queues the unpacking on the halo queue.
    pub fn finish(&self, way: Way, packed: Fence) -> Result<()> {
        self.trade(way, packed)?;
        self.unpack(way)
    }

    /// The first half of `finish`, which leaves the values alone.
    pub fn trade(&self, way: Way, packed: Fence) -> Result<()> {
        let [outgoing, incoming] = self.packings(way);
        packed.wait()?;
        let start = Instant::now();
        // SAFETY: the halo queue is idle, and nothing else uses the messages.
        debug_span!("exchange").in_scope(|| unsafe { self.world.exchange(&outgoing.list(), &incoming.list()) });
        *self.time.lock().expect("no holder panics") += start.elapsed();
        if let Some(staging) = &incoming.staging {
            let messages = &incoming.messages;
            // SAFETY: the two are the same length, and the next `finish` waits before it uses either.
            unsafe { self.device.copy(Queue::Halo, staging.pointer().cast(), messages.pointer(), messages.len())? };
        }
        Ok(())
    }

    /// The second half.
    pub fn unpack(&self, way: Way) -> Result<()> {
        self.copy(self.packings(way)[1], true)
    }

    fn packings(&self, way: Way) -> [&Packing<T>; 2] {
        match way {
            Way::Fill => [&self.owned, &self.ghosts],
            Way::Return => [&self.ghosts, &self.owned],
        }
    }

    fn copy(&self, packing: &Packing<T>, unpack: bool) -> Result<()> {
        let pack = Pack {
            values: *self.values,
            layout: self.layout,
            patches: packing.patches_on_device.pointer(),
            patch_count: packing.patches.len(),
            messages: packing.messages.pointer(),
            unpack,
        };
        // SAFETY: `new` was promised that the pieces lie in the values, and it sized the messages for them.
        unsafe {
            let Device::Cpu(cpu) = self.device else {
                return self.device.for_each(Queue::Halo, pack, 0..packing.messages.len());
            };
            let pack = Shared::new(pack);
            cpu.install(|| {
                packing.patches.par_iter().for_each(|patch| {
                    let [length, rows, planes] = patch.size;
                    (0..rows * planes).for_each(|row| pack.copy(patch, row * length, length));
                });
            });
        }
        Ok(())
    }
}

impl<T: Float> Packing<T> {
    fn list(&self) -> Vec<Message> {
        let start = self.staging.as_ref().map_or(self.messages.pointer(), |staging| staging.pointer().cast());
        let message = |(peer, part): &(usize, Range<usize>)| Message {
            peer: *peer,
            start: start.wrapping_add(part.start).cast(),
            bytes: part.len() * size_of::<T>(),
        };
        self.parts.iter().map(message).collect()
    }
}
