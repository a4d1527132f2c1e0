//! The velocities and pressures on the domain's faces, as terms that are added to arriving populations.
//!
//! An expression is split into products of a shape and an amplitude, so that a step needs one number for each.
//! What does not split is filled in on the host, some steps ahead.

use super::Setup;
use super::gusts::GustyInlet;
use super::list::{List, Order};
use crate::Flow;
use crate::case::{Face, not_finite};
use anyhow::Result;
use rayon::prelude::*;
use rheon_case::Expr;
use rheon_kernels::flow::{Drive, DrivenLink, Lattice, Populations};
use rheon_kernels::{AHEAD, Put};
use rheon_runtime::BadInput;
use rheon_runtime::device::simd::Float;
use rheon_runtime::device::{Buffer, Device, Fence, HostBuffer, Queue};
use std::array::from_fn;
use std::ops::Range;

const POINTS_PER_JOB: usize = 4096;

pub struct Term<T> {
    pub links: List<DrivenLink>,
    /// For each link; and if `feed` is there, for each prepared step.
    shape: Buffer<T>,
    amplitude: Expr,
    /// In steps, from the instant at which the face acts to the arrival.
    delay: f64,
    /// For each prepared step.
    amplitudes: Buffer<[T; AHEAD]>,
    feed: Option<Feed>,
}

struct Feed {
    source: Source,
    /// Used in turn, so that the host fills one while the device still reads the other.
    buffers: [(HostBuffer, Fence); 2],
}

enum Source {
    Expression(Expr, Crossings),
    Gusts(Box<GustyInlet>),
}

/// The links that one component of a face's condition acts on.
#[derive(Clone)]
struct Crossings {
    key: String,
    links: Vec<([usize; 3], usize)>,
    /// From the expression's value to the change of the population.
    gains: Vec<f64>,
    /// The middle of each link.
    points: [Vec<f64>; 3],
}

pub fn terms<L: Lattice, T: Float>(setup: &Setup) -> Result<Vec<Term<T>>> {
    let (flow, mut terms) = (setup.flow, Vec::new());
    for face in flow.boundary.faces() {
        let push = |axis: usize, arriving: usize, crossed: [Option<&Face>; 3]| {
            6. * L::W[arriving] * L::C[arriving][axis] as f64 * share(face, axis, crossed) / flow.units.velocity()
        };
        for (axis, velocity) in face.velocity().into_iter().flatten().enumerate() {
            let gain = |arriving: usize, crossed: [Option<&Face>; 3]| push(axis, arriving, crossed);
            add_terms::<L, T>(setup, face, velocity, ("velocity", 0., 0.5), gain, &mut terms)?;
        }
        if let Some(gusts) = face.turbulence {
            let crossings =
                Crossings::new::<L>(setup, face, "turbulence", |arriving, crossed| push(face.axis, arriving, crossed));
            let link = |&(cell, arriving): &([usize; 3], usize)| {
                let (cell, velocity) = (setup.global(cell), L::C[arriving]);
                (cell, velocity, from_fn(|axis| push(axis, arriving, flow.upstream(cell, velocity).crossed)))
            };
            if !crossings.links.is_empty() {
                let inlet = GustyInlet::new(flow, face, gusts, crossings.links.iter().map(link), &crossings.points);
                terms.push(Term::fed(setup, &crossings, Source::Gusts(Box::new(inlet)), 0.5)?);
            }
        }
        if let Some(pressure) = face.pressure() {
            let gain = |arriving: usize, crossed: [Option<&Face>; 3]| {
                let faces = || crossed.into_iter().flatten();
                let outlets = faces().filter(|face| face.pressure().is_some()).count() as f64;
                let open = faces().all(|face| face.velocity().is_none());
                f64::from(open) * 2. * L::W[arriving] / outlets / flow.units.pressure()
            };
            add_terms::<L, T>(setup, face, pressure, ("pressure", flow.units.ambient_pressure, 1.), gain, &mut terms)?;
        }
    }
    Ok(terms)
}

/// How much of a face's velocity along `axis` a link takes.
///
/// A link through an edge takes each normal component from the face that it is normal to, and the mean of the
/// rest. That gives inlets their exact flow rate, and keeps the mass of a box with a moving lid.
fn share(face: &Face, axis: usize, crossed: [Option<&Face>; 3]) -> f64 {
    match crossed[axis].filter(|normal| normal.pressure().is_none()) {
        Some(normal) => f64::from(normal.axis == face.axis),
        None => 1. / crossed.into_iter().flatten().filter(|face| face.velocity().is_some()).count() as f64,
    }
}

fn add_terms<L: Lattice, T: Float>(
    setup: &Setup,
    face: &Face,
    expression: &Expr,
    (name, level, delay): (&str, f64, f64),
    gain: impl Fn(usize, [Option<&Face>; 3]) -> f64,
    terms: &mut Vec<Term<T>>,
) -> Result<()> {
    if expression.as_constant() == Some(level) {
        return Ok(());
    }
    let (place, crossings) = (setup.place, Crossings::new::<L>(setup, face, name, gain));
    if crossings.links.is_empty() {
        return Ok(());
    }

    // The level comes off before anything is rounded to the run's precision.
    let relative = Expr::with_curves(&format!("({expression}) - ({level:?})"), &expression.curves())?;
    let separated = if level == 0. { expression } else { &relative }.separate();
    for (shape, amplitude) in separated.products {
        let mut values = vec![T::of(0.); crossings.links.len()];
        crossings.fill(setup.flow, place.device, &shape, 0., &mut values)?;
        terms.push(Term::new(setup, &crossings.links, Buffer::from_slice(place.device, &values)?, amplitude, delay)?);
    }
    if let Some(expression) = separated.rest {
        terms.push(Term::fed(setup, &crossings, Source::Expression(expression, crossings.clone()), delay)?);
    }
    Ok(())
}

impl Crossings {
    fn new<L: Lattice>(
        setup: &Setup,
        face: &Face,
        name: &str,
        gain: impl Fn(usize, [Option<&Face>; 3]) -> f64,
    ) -> Self {
        let (flow, order) = (setup.flow, Order::new(setup));
        let key = format!("{}.{name}", face.key);
        let mut crossings = Self { key, links: Vec::new(), gains: Vec::new(), points: Default::default() };
        let mut cells: Vec<_> = setup.fluid_on(face).collect();
        cells.sort_by_key(|&cell| order.group(cell));
        for cell in cells {
            let (global, cut) = (setup.global(cell), setup.voxels.cut_at(cell));
            for arriving in (1..L::Q).filter(|arriving| cut >> arriving & 1 == 0) {
                let upstream = flow.upstream(global, L::C[arriving]);
                let gain = gain(arriving, upstream.crossed);
                if upstream.crosses(face) && gain != 0. {
                    crossings.links.push((cell, arriving));
                    crossings.gains.push(gain);
                    // An outlet's ghost cell lies straight beyond the upstream cell.
                    let place = |axis: usize| match face.pressure() {
                        Some(_) if axis != face.axis => upstream.cell[axis] as f64,
                        _ => global[axis] as f64 - 0.5 * L::C[arriving][axis] as f64,
                    };
                    (0..3).for_each(|axis| crossings.points[axis].push(flow.grid.coordinate(axis, place(axis))));
                }
            }
        }
        crossings
    }

    fn fill<T: Float>(&self, flow: &Flow, device: &Device, expression: &Expr, time: f64, out: &mut [T]) -> Result<()> {
        let job = |(number, out): (usize, &mut [T])| {
            let links = number * POINTS_PER_JOB..number * POINTS_PER_JOB + out.len();
            let [x, y, z] = self.points.each_ref().map(|along| &along[links.clone()]);
            let mut values = vec![0.; out.len()];
            expression.eval_many(x, y, z, time, &mut values);
            for ((out, value), link) in out.iter_mut().zip(values).zip(links) {
                if !value.is_finite() {
                    let point = from_fn(|axis| self.points[axis][link]);
                    return Err(BadInput(format!("{} {}", self.key, not_finite(&flow.grid, point, time))));
                }
                *out = T::from_f64(self.gains[link] * value);
            }
            Ok(())
        };
        Ok(device.host().install(|| out.par_chunks_mut(POINTS_PER_JOB).enumerate().try_for_each(job))?)
    }
}

impl<T: Float> Term<T> {
    fn new(
        setup: &Setup,
        links: &[([usize; 3], usize)],
        shape: Buffer<T>,
        amplitude: Expr,
        delay: f64,
    ) -> Result<Self> {
        let link = |&(cell, arriving)| (cell, DrivenLink { site: setup.site(cell), arriving });
        let links = List::new(setup, links.iter().map(link))?;
        Ok(Self { links, shape, amplitude, delay, amplitudes: Buffer::zeroed(setup.place.device, 1)?, feed: None })
    }

    fn fed(setup: &Setup, crossings: &Crossings, source: Source, delay: f64) -> Result<Self> {
        let (device, length) = (setup.place.device, AHEAD * crossings.links.len());
        let buffer = || anyhow::Ok((HostBuffer::new(device, length * size_of::<T>())?, device.fence(Queue::Main)?));
        let feed = Some(Feed { source, buffers: [buffer()?, buffer()?] });
        Ok(Self { feed, ..Self::new(setup, &crossings.links, Buffer::zeroed(device, length)?, 1.0.into(), delay)? })
    }

    /// A term whose shape a kernel is to write. The links are each a cell and an arriving direction, in a list's order.
    pub fn blank(setup: &Setup, links: &[([usize; 3], usize)]) -> Result<Self> {
        Self::new(setup, links, Buffer::zeroed(setup.place.device, links.len())?, 1.0.into(), 0.)
    }

    pub fn shape(&self) -> *mut T {
        self.shape.pointer()
    }

    /// Gets ready for the arrivals of at most `AHEAD` steps.
    pub fn prepare(&mut self, flow: &Flow, device: &Device, steps: Range<u64>) -> Result<()> {
        let (count, mut values) = (steps.clone().count(), [T::of(0.); AHEAD]);
        let instants = steps.map(|step| (step as f64 - self.delay).max(0.));
        let times = instants.clone().map(|instant| instant * flow.clock.dt);
        values
            .iter_mut()
            .zip(times.clone())
            .for_each(|(value, time)| *value = T::from_f64(self.amplitude.eval([0.; 3], time)));
        // SAFETY: the buffer holds them, and steps before this read it on the same queue.
        unsafe { device.for_each(Queue::Main, Put { values, to: self.amplitudes.pointer() }, 0..1)? };
        let Some(Feed { source, buffers }) = &mut self.feed else { return Ok(()) };

        buffers.swap(0, 1);
        let (buffer, read) = &mut buffers[0];
        read.wait()?;
        let (start, length) = (buffer.pointer().cast::<T>(), count * self.links.items.len());
        // SAFETY: the buffer holds `AHEAD` steps, and its last copy is over.
        let rows = unsafe { std::slice::from_raw_parts_mut(start, length) }.chunks_mut(self.links.items.len());
        match source {
            Source::Expression(expression, crossings) => {
                times.zip(rows).try_for_each(|(time, row)| crossings.fill(flow, device, expression, time, row))?;
            }
            Source::Gusts(inlet) => {
                device.host().install(|| instants.zip(rows).for_each(|(instant, row)| inlet.fill(instant, row)));
            }
        }
        // SAFETY: the shape is as long, and the fence guards the buffer.
        unsafe { device.copy(Queue::Main, start, self.shape.pointer(), length)? };
        *read = device.fence(Queue::Main)?;
        Ok(())
    }

    /// The kernel for prepared step number `ahead`.
    #[inline(always)]
    pub fn kernel(&self, populations: Populations<T>, ahead: usize) -> Drive<T> {
        let row = if self.feed.is_some() { ahead * self.links.items.len() } else { 0 };
        let shape = self.shape.pointer().wrapping_add(row);
        Drive {
            populations,
            links: self.links.items.pointer(),
            shape,
            amplitude: self.amplitudes.pointer().cast::<T>().wrapping_add(ahead),
        }
    }
}
